/* The last steps for a block: conversion, lookup, spreading over nulls and the string layouts. Each
 * takes shape.values items and adds shape.slots slots, at most UL_BLOCK. */
#pragma once

#include "decode/vector.h"

/* Physical values of a column that is not a string. They may already be in place. */
unlay_status ul_append_fixed(ul_vector *vector, ul_workspace *workspace, const ul_block *block, ul_shape shape,
                             unlay_error *error);

/* `page` is what owns the block's text if views may borrow it, or NULL. */
unlay_status ul_append_strings(ul_vector *vector, const ul_block *block, ul_lengths lengths, void *page, ul_shape shape,
                               unlay_error *error);

/* The indices are in range. */
unlay_status ul_append_indices(ul_vector *vector, ul_dictionary *dictionary, ul_indices indices, ul_shape shape,
                               unlay_error *error);

/* The first of the next n values, none null, if their indices are in long runs. Takes those from `n`. */
unlay_status ul_append_runs(ul_vector *vector, ul_dictionary *dictionary, ul_hybrid *indices, size_t *n,
                            unlay_error *error);

/* Entries [from, from + n) of a dictionary, as values. n can be any number. */
unlay_status ul_append_dictionary(ul_vector *vector, ul_dictionary *dictionary, size_t from, size_t n,
                                  unlay_error *error);

/* Slots of a vector of the same form and dictionary, nulls included. Nothing of its pages is borrowed. */
unlay_status ul_append_slots(ul_vector *vector, const ul_vector *from, size_t first, ul_shape shape,
                             unlay_error *error);

/* Turns a vector's indices into values. */
unlay_status ul_vector_resolve(ul_vector *vector, unlay_error *error);
