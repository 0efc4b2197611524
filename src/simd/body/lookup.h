/* Dictionary lookup. Scalar loads beat the gather instructions; only a table in registers beats them. */
#pragma once

#include "base/widths.h"
#include "simd/kernels.h"

UL_INLINE uint32_t largest(const uint8_t *numbers, size_t n, size_t width)
{
    size_t i = 0;
    uint32_t most = 0;
#ifdef VEC
    if (n * width >= VEC) {
        /* The last vector overlaps the one before, and two chains hide the latency. */
        vu8 even = v_load(numbers), odd = v_load(numbers + n * width - VEC);
        size_t at = 0;
        for (; at + 2 * VEC <= n * width; at += 2 * VEC) {
            even = v_max(even, v_load(numbers + at), width);
            odd = v_max(odd, v_load(numbers + at + VEC), width);
        }
        if (at + VEC <= n * width) even = v_max(even, v_load(numbers + at), width);
        even = v_max(even, odd, width);
        for (size_t half = WORDS / 2; half; half /= 2)
            even = v_max(even, (vu8)v_permute((vu32)even, v_count32() ^ (uint32_t)half), width);
        for (size_t shift = 16; width == 1 && shift >= 8; shift /= 2) even = v_max(even, (vu8)((vu32)even >> shift), 1);
        most = width == 1 ? even[0] : ((vu32)even)[0];
        i = n;
    }
#endif
    if (width == 1) {
        uint8_t byte = (uint8_t)most;
        for (; i < n; i++) byte = numbers[i] > byte ? numbers[i] : byte;
        return byte;
    }
    for (; i < n; i++) most = ul_load32(numbers + 4 * i) > most ? ul_load32(numbers + 4 * i) : most;
    return most;
}

static uint32_t kernel_largest(ul_indices numbers)
{
    return numbers.width == 1 ? largest(numbers.data, numbers.n, 1) : largest(numbers.data, numbers.n, 4);
}

#ifdef VEC
/* Returns how many values it made. */
UL_INLINE size_t lookup_in_registers(uint8_t *out, ul_table table, const uint8_t *indices, size_t n, size_t width)
{
    size_t i = 0;
    if (width == 1 && table.count <= 4 * VEC) {
        uint8_t entries[4 * VEC] = {0};
        memcpy(entries, table.entries, table.count);
        for (; i + VEC <= n; i += VEC) {
            const vu8 index = v_load(indices + i), within = index & 15;
            vu8 found = {0};
            for (size_t at = 0; at < table.count; at += 16)
                found |= v_shuffle(v_load_lanes(entries + at, 0), within) & (vu8)(index - within == (uint8_t)at);
            v_store(out + i, found);
        }
    } else if ((width == 4 || width == 8 || (width == 16 && VEC == 64)) &&
               table.count * width <= (size_t)TABLE_WORDS * 4) {
        vu32 held[TABLE_WORDS / WORDS] = {{0}};
        memcpy(held, table.entries, table.count * width);
        const uint32_t words = (uint32_t)width / 4;
        const bool is_first_half = table.count * words <= TABLE_WORDS / 2;
        for (; i + WORDS <= n; i += WORDS) {
            const vu32 first = v_widen8(indices + i) * words;
            for (size_t part = 0; part < words; part++) {
                const vu32 word = v_count32() + (uint32_t)(part * WORDS);
                const vu32 index = words == 1 ? first : v_permute(first, word / words) + word % words;
                v_store(out + i * width + part * VEC, (vu8)v_permute_table(held, index, is_first_half));
            }
        }
    }
    return i;
}
#endif

UL_INLINE void lookup_each(uint8_t *out, const uint8_t *entries, const uint8_t *in, size_t n, size_t width,
                           size_t index_width)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < n; i++)
        ul_move_value(out + i * width, entries + ul_load(in + i * index_width, index_width) * width, width);
}

UL_INLINE void lookup(uint8_t *out, ul_table table, ul_indices indices, size_t width, size_t index_width)
{
    const uint8_t *entries = table.entries, *in = indices.data;
    size_t i = 0;
#ifdef VEC
    if (index_width == 1) i = lookup_in_registers(out, table, in, indices.n, width);

#endif
    lookup_each(out + i * width, entries, in + i * index_width, indices.n - i, width, index_width);
}

static void kernel_lookup(void *out, ul_table table, ul_indices indices)
{
#define LOOKUP(size) (indices.width == 1 ? lookup(out, table, indices, size, 1) : lookup(out, table, indices, size, 4))
    BY_WIDTH(table.width, LOOKUP)
}

UL_INLINE void fill(uint8_t *out, size_t n, const uint8_t *value, size_t width)
{
#ifdef VEC
    if ((width == 4 || width == 8 || width == 16) && n * width >= VEC) {
        const vu8 copies = width == 4   ? (vu8)v_all32(ul_load32(value))
                           : width == 8 ? (vu8)((vu64){0} + ul_load64(value))
                                        : v_load_lanes(value, 0);
        /* The first and the last store overlap those between, which are aligned if the values are. */
        v_store(out, copies);
        for (size_t at = VEC - (uintptr_t)out % VEC / width * width; at + VEC <= n * width; at += VEC)
            v_store(out + at, copies);
        v_store(out + n * width - VEC, copies);
        return;
    }
#endif
    for (size_t i = 0; i < n; i++) ul_move_value(out + i * width, value, width);
}

static void kernel_fill(void *out, size_t n, const uint8_t *value, size_t width)
{
#define FILL_WITH(size) fill(out, n, value, size)
    BY_WIDTH(width, FILL_WITH)
}
