/* A page's definition or repetition levels, as RLE or the old BIT_PACKED. */
#pragma once

#include "encoding/hybrid.h"

typedef struct {
    ul_hybrid runs;
    const uint8_t *old; /* BIT_PACKED bytes, or NULL */
    size_t old_bit;
    uint8_t max;
} ul_levels;

/* Takes a v1 page's levels off the front of `in`. There are none if `max` is 0. */
unlay_status ul_levels_open_v1(ul_levels *out, ul_span *in, unlay_encoding encoding, uint8_t max, size_t count,
                               unlay_error *error);
ul_levels ul_levels_open_v2(ul_span in, uint8_t max);

/* The caller takes no more than the page's count. No level that is returned is above the maximum.
 * `out` has UL_RUNS_SPILL more bytes. */
unlay_status ul_levels_read(ul_levels *levels, const ul_kernels *kernels, uint8_t *out, size_t n, unlay_error *error);

/* Passes over the next n levels if it can tell at once that all are `level`. */
bool ul_levels_skip_if_all(ul_levels *levels, uint8_t level, size_t n);
