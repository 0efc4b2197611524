/* A page's PLAIN values in another encoding. */
#pragma once

#include "encoding/values.h"

typedef struct {
    const ul_kernels *kernels;
    ul_pool *pool;
    unlay_physical physical;
    size_t width; /* of a value; 0 for BYTE_ARRAY */
    ul_span bytes;
    size_t count; /* may be 0 */
} ul_plain_values;

typedef unlay_status ul_transcoder(const ul_plain_values *values, ul_builder *out, unlay_error *error);

/* Whether a writer can store the type so, without a dictionary. */
bool ul_encoding_can_write(unlay_encoding encoding, unlay_physical physical);

/* Appends them in such an encoding, other than PLAIN and RLE, which the writer makes itself. */
unlay_status ul_values_transcode(unlay_encoding encoding, const ul_plain_values *values, ul_builder *out,
                                 unlay_error *error);
