/* A vector as an ArrowArray. */
#pragma once

#include "decode/array.h"
#include "decode/vector.h"

typedef struct {
    ul_vector vector;
    struct ArrowArray dictionary; /* the chunk's, once dictionary output has needed it */
    bool is_decrypted;
    bool is_refused; /* the cast does not take all of the dictionary */
} ul_leaf_output;

/* Moves the vector's values into `out`, which the caller releases also after a failure. Its levels stay. */
unlay_status ul_leaf_array(ul_leaf_output *leaf, bool as_dictionary, struct ArrowArray *out, unlay_error *error);
