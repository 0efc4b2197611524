/* A DELTA_BINARY_PACKED stream, of values or of the lengths of strings. */
#pragma once

#include "base/error.h"
#include "simd/kernels.h"

#define UL_DELTA_GROUP 32

typedef struct {
    ul_span in;
    size_t size; /* of a value: 4 or 8 */
    size_t miniblocks, miniblock_values;
    size_t packed_left;    /* deltas not yet unpacked */
    const uint8_t *widths; /* of the block's miniblocks that are still to come */
    size_t widths_left, miniblock_left;
    uint64_t step, last;
    /* Deltas are unpacked from whole bytes, so a read that ends inside a group leaves the rest here. */
    size_t spare_at, spare_end;
    uint8_t spare[UL_DELTA_GROUP * 8];
} ul_delta;

unlay_status ul_delta_open(ul_delta *delta, ul_span in, size_t size, unlay_error *error);
unlay_status ul_delta_read(ul_delta *delta, const ul_kernels *kernels, void *out, size_t n, unlay_error *error);

UL_INLINE size_t ul_delta_left(const ul_delta *delta)
{
    return delta->packed_left + delta->spare_end - delta->spare_at;
}

/* The bytes that follow a stream that has just been opened. */
unlay_status ul_delta_following(const ul_delta *delta, ul_span *out, unlay_error *error);
