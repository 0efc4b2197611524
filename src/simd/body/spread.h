/* Moving values: apart over nulls, together for a selection, and out to memory. */
#pragma once

#include "base/widths.h"
#include "simd/kernels.h"

#define MOVES_AS_VECTOR(width) ((width) == 1 || (width) == 4 || (width) == 8)

#ifdef VEC
/* A value of 16 bytes moves as two of 8. */
#define SPREAD_LANES(width) ((width) == 16 ? MOVE_LANES(8) / 2 : MOVE_LANES(width))

/* Spreads from slot *at on, while whole vectors of slots and of `readable` values are left. Returns those taken. */
UL_INLINE size_t spread_vectors(uint8_t *out, const uint64_t *bits, size_t *at, size_t n, const uint8_t *in,
                                size_t readable, uint32_t fill, size_t width)
{
    const size_t lanes = SPREAD_LANES(width);
    size_t i = *at, taken = 0;
    for (; i + 64 <= n && taken + 64 <= readable; i += 64) {
        const uint64_t word = bits[i / 64];
#pragma GCC unroll 16
        for (size_t k = 0; k < 64; k += lanes) {
            const uint64_t mask = word >> k & ul_low_bits(lanes);
            v_spread(out + (i + k) * width, in + taken * width, width == 16 ? doubled_bits[mask] : mask,
                     ul_min(width, 8), width >= 8 ? 0 : fill);
            taken += ul_popcount(mask);
        }
    }
    *at = i;
    return taken;
}
#endif

UL_INLINE void spread(uint8_t *out, const uint64_t *bits, size_t n, ul_table dense, uint32_t fill, size_t width)
{
    const uint8_t *in = dense.entries;
    size_t i = 0, taken = 0;
#ifdef VEC
    if (dense.count > (width > 4 ? n / 16 : 0) && (MOVES_AS_VECTOR(width) || (width == 16 && VEC == 64))) {
        taken = spread_vectors(out, bits, &i, n, in, dense.count, fill, width);
        /* The last values may be spread far, so they go on from a copy with room behind it. */
        _Alignas(64) uint8_t rest[128 * 16];
        if (i + 64 <= n) {
            memcpy(rest, in + taken * width, (dense.count - taken) * width);
            taken += spread_vectors(out, bits, &i, n, rest, 128, fill, width);
        }
    }
#endif
    if (width == 4)
        for (size_t k = i; k < n; k++) ul_store(out + 4 * k, fill, 4);
    else memset(out + i * width, width == 1 ? (int)fill : 0, (n - i) * width);
    for (size_t take; i < n; i += take) {
        take = ul_min(n - i, 64 - i % 64);
        for (uint64_t word = ul_bits_get(bits, i, take); word; word &= word - 1)
            ul_move_value(out + (i + ul_first_bit(word)) * width, in + taken++ * width, width);
    }
}

static void kernel_spread(void *out, const uint64_t *bits, size_t n, ul_table dense, uint32_t fill)
{
#define SPREAD(size) spread(out, bits, n, dense, fill, size)
    BY_WIDTH(dense.width, SPREAD)
}

UL_INLINE size_t select_values(uint8_t *out, const uint64_t *bits, ul_table values, size_t width)
{
    const uint8_t *in = values.entries;
    size_t kept = 0, i = 0;
#ifdef VEC
    /* The way is chosen once, since a choice for each word would be mispredicted. */
    size_t total = 0;
    for (size_t k = 0; k < values.count / 64; k++) total += ul_popcount(bits[k]);
    const size_t lanes = MOVES_AS_VECTOR(width) ? MOVE_LANES(width) : 1;
    for (; lanes > 1 && 4 * lanes * total >= values.count && i + lanes <= values.count; i += lanes) {
        const uint64_t mask = ul_load((const uint8_t *)bits + i / 8, (lanes + 7) / 8) >> (i % 8) & ul_low_bits(lanes);
        v_select(out + kept * width, in + i * width, mask, width);
        kept += ul_popcount(mask);
    }
#endif
    for (size_t take; i < values.count; i += take) {
        take = ul_min(values.count - i, 64 - i % 64);
        uint64_t word = ul_bits_get(bits, i, take);
        if (word == UINT64_MAX) {
            memcpy(out + kept * width, in + i * width, 64 * width);
            kept += 64;
            continue;
        }
        /* Most words of a sparse selection have at most two bits, which are taken with no branch. */
        for (size_t k = 0; width <= 16 && take == 64 && k < 2; k++, word &= word - 1) {
            ul_move_value(out + kept * width, in + (i + ul_first_bit(word | UINT64_C(1) << 63)) * width, width);
            kept += word != 0;
        }
        for (; word; word &= word - 1)
            ul_move_value(out + kept++ * width, in + (i + ul_first_bit(word)) * width, width);
    }
    return kept;
}

static size_t kernel_select(void *out, const uint64_t *bits, ul_table values)
{
    size_t kept;
#define SELECT(size) kept = select_values(out, bits, values, size)
    BY_WIDTH(values.width, SELECT)
    return kept;
}

static void kernel_stream(void *to, const void *from, size_t size)
{
    uint8_t *out = to;
    const uint8_t *in = from;
    size_t at = 0;
#ifdef HAS_STREAM
    if (!size) v_stream_fence();
    at = ul_min(size, (0 - (uintptr_t)out) % 64);
    ul_copy(out, in, at);
    for (; at + 64 <= size; at += 64)
        for (size_t k = 0; k < 64; k += VEC) v_stream(out + at + k, v_load(in + at + k));
#endif
    if (at < size) memcpy(out + at, in + at, size - at);
}
