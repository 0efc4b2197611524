/* A chunk's dictionary, converted once so that a lookup gives final values. */
#pragma once

#include "decode/column.h"
#include "decode/workspace.h"

/* A pool buffer, read-only once made. */
typedef struct {
    size_t count;
    /* One more entry than `count`: the last is all zeros and is what nulls look up. Strings are views if
     * the column's views borrow, else refs. */
    ul_table table;
    ul_slice text;
    uint32_t longest;
    /* If all are strings of the same small length, such as flags, codes and dates: those, end to end. */
    ul_table codes;

} ul_dictionary;

/* The position of a dictionary's text among the buffers of a vector of views. */
#define UL_DICTIONARY_BUFFER 1

unlay_status ul_dictionary_new(const ul_column *column, ul_workspace *workspace, ul_slice page, size_t count,
                               ul_dictionary **out, unlay_error *error);
