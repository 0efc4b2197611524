/* Every kernel. Included plainly, this gives their bodies, for a tier to compile. Included with KERNEL defined, it
 * gives a row for each: KERNEL(name, widest, result, parameters...), whose body is the function kernel_<name>. `widest`
 * is 64 bytes if the kernel measures at least 15% faster with AVX-512 than with AVX2, and 32 otherwise.
 *
 * A kernel touches no byte outside the spans and counts that it is given, though it may scribble on the part of an
 * output that it does not report. */
#ifndef KERNEL
#include "simd/body/compare.h"
#include "simd/body/delta.h"
#include "simd/body/levels.h"
#include "simd/body/lookup.h"
#include "simd/body/numbers.h"
#include "simd/body/pack.h"
#include "simd/body/snappy.h"
#include "simd/body/split.h"
#include "simd/body/spread.h"
#include "simd/body/strings.h"
#include "simd/body/unpack.h"
#include "simd/body/unsplit.h"
#include "simd/body/utf8.h"
#else

/* n values of `width` bits from the start of `in`, which holds at least that many. */
KERNEL(unpack8, 64, void, uint8_t *out, size_t n, ul_span in, unsigned width)
KERNEL(unpack32, 64, void, uint32_t *out, size_t n, ul_span in, unsigned width)
/* Whole runs of the RLE/bit-packing hybrid, for as long as they are short and fit `room` values; the
 * caller deals with the run that stops it. Advances `in` and returns the values made. width > 0.
 * `out` has UL_RUNS_SPILL more bytes. */
KERNEL(runs8, 64, size_t, uint8_t *out, size_t room, ul_span *in, unsigned width)
KERNEL(runs32, 64, size_t, uint32_t *out, size_t room, ul_span *in, unsigned width)
/* The miniblocks at the start of `in`, which holds them, as wrapping numbers of 4 or 8 bytes. */
KERNEL(unpack_deltas, 64, void, void *out, size_t size, const ul_miniblocks *run, ul_span in)
/* Each sum is `last` plus the numbers, of 4 or 8 bytes, up to it, wrapping. Returns the last. `out` may be them. */
KERNEL(running_sum, 64, uint64_t, void *out, ul_table numbers, uint64_t last)
/* Byte b of value i is in[b * stride + i]. */
KERNEL(unsplit, 64, void, uint8_t *out, size_t n, const uint8_t *in, size_t stride, size_t width)

KERNEL(largest, 64, uint32_t, ul_indices numbers)
/* Every index is below table.count. */
KERNEL(lookup, 64, void, void *out, ul_table table, ul_indices indices)
/* n copies of a value. */
KERNEL(fill, 64, void, void *out, size_t n, const uint8_t *value, size_t width)
/* Puts the `dense` values at the set ones of n bits. The other slots get `fill` if they are
 * 1 or 4 bytes wide, and zeros otherwise. */
KERNEL(spread, 64, void, void *out, const uint64_t *bits, size_t n, ul_table dense, uint32_t fill)
/* Keeps the values whose bit is set, and returns their count. `out` has room for all of them. */
KERNEL(select, 64, size_t, void *out, const uint64_t *bits, ul_table values)

/* memcpy that leaves the caches alone. Other threads are sure to see it only after a call with size 0. */
KERNEL(stream, 32, void, void *out, const void *in, size_t size)

/* Sets bit i if low <= levels[i] <= high, clears the rest of the last word, and returns the count. */
KERNEL(mark, 64, size_t, uint64_t *bits, const uint8_t *levels, size_t n, uint8_t low, uint8_t high)
KERNEL(count_bits, 64, size_t, const uint64_t *bits, size_t n)
/* `select` for n bits. `out` may be `bits`. */
KERNEL(select_bits, 32, size_t, uint64_t *out, const uint64_t *bits, const uint64_t *keep, size_t n)
/* For each set bit of `starts`, the count of `items` before it. Both have `words` words. */
KERNEL(list_offsets, 64, void, uint32_t *out, size_t lists, const uint64_t *starts, const uint64_t *items, size_t words)

/* Sets the bit of each value, of 1, 2, 4, 8 or 16 bytes, that is in the interval, and leaves the others. */
KERNEL(mark_interval, 32, void, uint64_t *bits, ul_table values, const ul_interval *interval)
/* Where a needle, which is short but not empty, first is in the text, or the text's size. */
KERNEL(find, 32, size_t, ul_span text, ul_span needle)

/* Big-endian two's complement of 1 to 16 bytes, to little-endian of 16. */
KERNEL(decimal_from_bytes, 64, void, void *out, size_t n, const uint8_t *in, size_t width)
/* Signed integers of 4 or 8 bytes, to 16. */
KERNEL(decimal_from_int, 64, void, void *out, size_t n, const uint8_t *in, size_t width)
/* The reverse of those two. They return false if a value does not fit. */
KERNEL(decimal_to_bytes, 32, bool, uint8_t *out, size_t n, const void *in, size_t width)
KERNEL(decimal_to_int, 32, bool, uint8_t *out, size_t n, const void *in, size_t width)
/* The low 1 or 2 bytes of 4. */
KERNEL(narrow, 64, void, void *out, size_t n, const uint8_t *in, size_t width)
/* Returns false, with `out` undefined, unless every value is ordinary: a Julian day below 2^26
 * and a whole number of microseconds from 0 to 2^47 nanoseconds. */
KERNEL(int96_micros, 64, bool, void *out, size_t n, const uint8_t *in)

KERNEL(classify_text, 64, ul_text_class, ul_span text)
/* Finds n length-prefixed strings from *at on and advances it; false if one runs past the end. */
KERNEL(split_strings, 32, bool, ul_ref *out, size_t n, ul_span text, size_t *at)
KERNEL(measure, 64, ul_lengths, const ul_ref *refs, size_t n)
/* Views whose long strings lie in `buffer`, in which `text` starts at `shift` (wrapping). The
 * strings are in the order of their starts. */
KERNEL(make_views, 64, void, ul_view *out, const ul_ref *refs, size_t n, ul_span text, uint32_t buffer, uint32_t shift)
/* Copies strings, none longer than `longest`, end to end, and returns their bytes. */
KERNEL(copy_strings, 32, size_t, uint8_t *out, size_t room, const ul_ref *refs, size_t n, uint32_t longest,
       ul_span text)
/* `out` starts with a string of `first` bytes. Each of n more is the first prefixes[i] bytes of the
 * one before, which has that many, and then the next suffix from `text`, for refs[i].length in all. */
KERNEL(join_prefixes, 64, void, uint8_t *out, size_t room, size_t first, const uint32_t *prefixes, const ul_ref *refs,
       size_t n, uint32_t longest, ul_span text)

/* n numbers, a multiple of 8, that fit `width` bits, from 1 to 32. It may write 8 bytes more than they take. */
KERNEL(pack32, 32, void, uint8_t *out, const uint32_t *in, size_t n, unsigned width)
/* Sets bit i if number i + 1 is there and equals number i, and clears the rest of the last word. */
KERNEL(mark_repeats, 32, void, uint64_t *bits, ul_indices numbers)
/* Of signed integers of 4 or 8 bytes, each with the bits of `flip` flipped, and if it was negative the others too. */
KERNEL(extremes, 64, ul_extremes, ul_table values, int64_t flip, int64_t flip_if_negative)

/* Steps 1 to UL_SNAPPY_LANES running lanes until at least one is done or damaged. */
KERNEL(snappy, 64, void, ul_snappy_lane *const *lanes, size_t count)

#undef KERNEL
#endif
