/* The RLE/bit-packing hybrid, which carries levels, dictionary indices and booleans. */
#pragma once

#include "base/error.h"
#include "simd/kernels.h"

typedef struct {
    ul_span in; /* after the current run */
    unsigned width;
    size_t left;           /* values in the current run */
    uint32_t value;        /* of a repeated run */
    const uint8_t *packed; /* the current group of eight in a packed run; NULL in a repeated one */
    size_t group_used;
} ul_hybrid;

/* width <= 32. */
ul_hybrid ul_hybrid_open(ul_span in, unsigned width);

/* Takes a stream with a 4-byte length off the front of `in`. */
unlay_status ul_hybrid_open_prefixed(ul_hybrid *out, ul_span *in, unsigned width, unlay_error *error);

/* Values of `size` bytes, 1 or 4, and up to UL_RUNS_SPILL bytes of no meaning after them. A repeated value
 * can be wider than the width, so check their range. */
unlay_status ul_hybrid_read(ul_hybrid *hybrid, const ul_kernels *kernels, void *out, size_t size, size_t n,
                            unlay_error *error);
unlay_status ul_hybrid_skip(ul_hybrid *hybrid, size_t n, unlay_error *error);

/* Writes the entries that the next indices stand for, up to n, for as long as those are in range and in long repeated
 * runs. Returns how many. */
size_t ul_hybrid_look_up_runs(ul_hybrid *hybrid, const ul_kernels *kernels, ul_table table, uint8_t *out, size_t n);

/* Whether the next n values are all in one repeated run of `value`. */
bool ul_hybrid_repeats(ul_hybrid *hybrid, uint32_t value, size_t n);
