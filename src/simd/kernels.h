/* The table of kernels, picked once for a context. A kernel touches no byte outside the spans and
 * counts that it is given, though it may scribble on the part of an output that it does not report. */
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
    /* n values of `width` bits from the start of `in`, which holds at least that many. */
    void (*unpack8)(uint8_t *out, size_t n, ul_span in, unsigned width);
    void (*unpack32)(uint32_t *out, size_t n, ul_span in, unsigned width);
    /* Whole runs of the RLE/bit-packing hybrid, for as long as they are short and fit `room` values; the
     * caller deals with the run that stops it. Advances `in` and returns the values made. width > 0.
     * `out` has UL_RUNS_SPILL more bytes. */
    size_t (*runs8)(uint8_t *out, size_t room, ul_span *in, unsigned width);
    size_t (*runs32)(uint32_t *out, size_t room, ul_span *in, unsigned width);
    /* The miniblocks at the start of `in`, which holds them, as wrapping numbers of 4 or 8 bytes. */
    void (*unpack_deltas)(void *out, size_t size, const ul_miniblocks *run, ul_span in);
    /* Each sum is `last` plus the numbers, of 4 or 8 bytes, up to it, wrapping. Returns the last. `out` may be them. */
    uint64_t (*running_sum)(void *out, ul_table numbers, uint64_t last);
    /* Byte b of value i is in[b * stride + i]. */
    void (*unsplit)(uint8_t *out, size_t n, const uint8_t *in, size_t stride, size_t width);

    uint32_t (*largest)(ul_indices numbers);
    /* Every index is below table.count. */
    void (*lookup)(void *out, ul_table table, ul_indices indices);
    /* Puts the `dense` values at the set ones of n bits. The other slots get `fill` if they are
     * 1 or 4 bytes wide, and zeros otherwise. */
    void (*spread)(void *out, const uint64_t *bits, size_t n, ul_table dense, uint32_t fill);
    /* Keeps the values whose bit is set, and returns their count. `out` has room for all of them. */
    size_t (*select)(void *out, const uint64_t *bits, ul_table values);

    /* memcpy that leaves the caches alone. Other threads are sure to see it only after a call with size 0. */
    void (*stream)(void *out, const void *in, size_t size);

    /* Sets bit i if low <= levels[i] <= high, clears the rest of the last word, and returns the count. */
    size_t (*mark)(uint64_t *bits, const uint8_t *levels, size_t n, uint8_t low, uint8_t high);
    size_t (*count_bits)(const uint64_t *bits, size_t n);
    /* `select` for n bits. `out` may be `bits`. */
    size_t (*select_bits)(uint64_t *out, const uint64_t *bits, const uint64_t *keep, size_t n);
    /* For each set bit of `starts`, the count of `items` before it. Both have `words` words. */
    void (*list_offsets)(uint32_t *out, size_t lists, const uint64_t *starts, const uint64_t *items, size_t words);

    /* Sets the bit of each value, of 1, 2, 4, 8 or 16 bytes, that is in the interval, and leaves the others. */
    void (*mark_interval)(uint64_t *bits, ul_table values, const ul_interval *interval);
    /* Where a needle, which is short but not empty, first is in the text, or the text's size. */
    size_t (*find)(ul_span text, ul_span needle);

    /* Big-endian two's complement of 1 to 16 bytes, to little-endian of 16. */
    void (*decimal_from_bytes)(void *out, size_t n, const uint8_t *in, size_t width);
    /* Signed integers of 4 or 8 bytes, to 16. */
    void (*decimal_from_int)(void *out, size_t n, const uint8_t *in, size_t width);
    /* The reverse of those two. They return false if a value does not fit. */
    bool (*decimal_to_bytes)(uint8_t *out, size_t n, const void *in, size_t width);
    bool (*decimal_to_int)(uint8_t *out, size_t n, const void *in, size_t width);
    /* The low 1 or 2 bytes of 4. */
    void (*narrow)(void *out, size_t n, const uint8_t *in, size_t width);
    /* Returns false, with `out` undefined, unless every value is ordinary: a Julian day below 2^26
     * and a whole number of microseconds from 0 to 2^47 nanoseconds. */
    bool (*int96_micros)(void *out, size_t n, const uint8_t *in);

    ul_text_class (*classify_text)(ul_span text);
    /* Finds n length-prefixed strings from *at on and advances it; false if one runs past the end. */
    bool (*split_strings)(ul_ref *out, size_t n, ul_span text, size_t *at);
    ul_lengths (*measure)(const ul_ref *refs, size_t n);
    /* Views whose long strings lie in `buffer`, in which `text` starts at `shift` (wrapping). The
     * strings are in the order of their starts. */
    void (*make_views)(ul_view *out, const ul_ref *refs, size_t n, ul_span text, uint32_t buffer, uint32_t shift);
    /* Copies strings, none longer than `longest`, end to end, and returns their bytes. */
    size_t (*copy_strings)(uint8_t *out, size_t room, const ul_ref *refs, size_t n, uint32_t longest, ul_span text);
    /* `out` starts with a string of `first` bytes. Each of n more is the first prefixes[i] bytes of the
     * one before, which has that many, and then the next suffix from `text`, for refs[i].length in all. */
    void (*join_prefixes)(uint8_t *out, size_t room, size_t first, const uint32_t *prefixes, const ul_ref *refs,
                          size_t n, uint32_t longest, ul_span text);

    /* n numbers, a multiple of 8, that fit `width` bits, from 1 to 32. It may write 8 bytes more than they take. */
    void (*pack32)(uint8_t *out, const uint32_t *in, size_t n, unsigned width);
    /* Sets bit i if number i + 1 is there and equals number i, and clears the rest of the last word. */
    void (*mark_repeats)(uint64_t *bits, ul_indices numbers);
    /* Of signed integers of 4 or 8 bytes, each with the bits of `flip` flipped, and if it was negative the others too.
     */
    ul_extremes (*extremes)(ul_table values, int64_t flip, int64_t flip_if_negative);

    /* Steps 1 to UL_SNAPPY_LANES running lanes until at least one is done or damaged. */
    void (*snappy)(ul_snappy_lane *const *lanes, size_t count);

    const char *tier;
} ul_kernels;

/* The best tier that the CPU has and that is not above `cap`, which may be NULL. A cap from another
 * architecture gives scalar. False if `cap` names no tier. */
bool ul_kernels_pick(ul_kernels *out, const char *cap);
