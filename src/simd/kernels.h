/* The kernels of table.h, as picked once for a context, and the types that they take. */
#pragma once

#include "base/bitmap.h"

/* A string within some text. */
typedef struct {
    uint32_t start, length;
} ul_ref;

/* Arrow's string view. Up to 12 bytes stand in place of the last three members. */
typedef struct {
    uint32_t length;
    uint8_t prefix[4];
    uint32_t buffer, start;
} ul_view;

#define UL_VIEW_INLINE 12

typedef struct {
    const void *entries;
    size_t count, width;
} ul_table;

/* `n` unsigned numbers of 1 or 4 bytes. */
typedef struct {
    const void *data;
    size_t n, width;
} ul_indices;

typedef struct {
    uint64_t total;
    uint32_t longest;
} ul_lengths;

/* Miniblocks of `values` packed numbers each, a multiple of 8 unless there is one, to which `step` is added. */
typedef struct {
    const uint8_t *widths; /* at most 64 bits */
    size_t count, values;
    uint64_t step;
} ul_miniblocks;

/* The integers from `low` to `low + span`, wrapping at the values' width, which `span` fits. Floats count as
 * the integer that has their sign and the rest of their bits, but a NaN is always positive. */
typedef struct {
    ul_u128 low, span;
    uint64_t infinity; /* its bits if the values are floats, else 0 */
} ul_interval;

typedef struct {
    int64_t least, most;
} ul_extremes;

typedef enum { UL_TEXT_INVALID, UL_TEXT_UTF8, UL_TEXT_ASCII } ul_text_class;

/* A Snappy stream, past its length prefix, that can be decoded in stages. */
typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_start, *out_end;
    enum { UL_LANE_RUNNING, UL_LANE_DONE, UL_LANE_DAMAGED } state;
} ul_snappy_lane;

#define UL_SNAPPY_LANES 4
#define UL_RUNS_SPILL 64

typedef struct {
#define KERNEL(name, widest, result, ...) result (*name)(__VA_ARGS__);
#include "simd/table.h"
    const char *tier;
} ul_kernels;

/* The best tier that the CPU has and that is not above `cap`, which may be NULL. A cap from another
 * architecture gives scalar. False if `cap` names no tier. */
bool ul_kernels_pick(ul_kernels *out, const char *cap);

/* Each tier_*.c compiles the bodies over its own header in ops/, and fills in its part of the table. */
void ul_kernels_fill_scalar(ul_kernels *table);
void ul_kernels_fill_avx2(ul_kernels *table);
void ul_kernels_fill_avx512(ul_kernels *table);
void ul_kernels_fill_neon(ul_kernels *table);
