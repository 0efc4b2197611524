/* DELTA_BINARY_PACKED: miniblocks to differences, and differences to values. */
#pragma once

#include "simd/body/unpack.h"

#ifdef VEC
/* Returns how many it made. A value can reach into a ninth byte, which a second load from one byte on brings. */
UL_INLINE size_t unpack_longs(uint8_t *out, size_t n, ul_span in, unsigned width, uint64_t step, size_t size)
{
    typedef uint32_t halves __attribute__((vector_size(VEC / 2), aligned(1), may_alias));
    enum { LONGS = VEC / 8, VECTORS = 8 / LONGS };
    size_t strides[VECTORS];
    vu8 pickers[VECTORS];
    vu64 shifts[VECTORS];
    for (size_t part = 0; part < VECTORS; part++) {
        const vu32 bit = (v_count32() >> 1) * width + (uint32_t)(part * LONGS * width % 8);
        strides[part] = (part * LONGS * width % 8 + 2 * (size_t)width) / 8;
        pickers[part] = v_picker((vu8)((bit >> 3) * 0x01010101) + (v_count8() & 7), strides[part]);
        shifts[part] = (vu64)bit & 7;
    }
    size_t i = 0;
    for (size_t at = 0; i + 8 <= n && at + 64 + VEC <= in.size; at += width)
        for (size_t part = 0; part < VECTORS; part++, i += LONGS) {
            const uint8_t *from = in.data + at + part * LONGS * width / 8;
            const vu64 low = (vu64)v_pick(from, pickers[part], strides[part]) >> shifts[part];
            const vu64 high = (vu64)v_pick(from + 1, pickers[part], strides[part]) << (8 - shifts[part]);
            const vu64 values = ((low | high) & ul_low_bits(width)) + step;
            if (size == 8) v_store(out + 8 * i, (vu8)values);
            else *(halves *)(out + 4 * i) = __builtin_convertvector(values, halves);
        }
    return i;
}
#endif

UL_INLINE void unpack_miniblock(uint8_t *out, size_t n, ul_span in, unsigned width, uint64_t step, size_t size)
{
    size_t i = 0;
#ifdef VEC
    if (width <= WIDEST_STEP) {
        const unpacker u = unpacker_for(width, 4);
        for (size_t at = 0; i + STEP(4) <= n && at + STEP_READS <= in.size; at += STEP(4) / 8 * width)
            for (size_t part = 0; part < PARTS; part++, i += WORDS) {
                const vu32 words = unpack_words(&u, in.data + at, part);
                if (size == 4) {
                    v_store(out + 4 * i, (vu8)(words + (uint32_t)step));
                } else {
                    v_store(out + 8 * i, (vu8)(v_widen32(words, false) + step));
                    v_store(out + 8 * i + VEC, (vu8)(v_widen32(words, true) + step));
                }
            }
    } else {
        i = unpack_longs(out, n, in, width, step, size);
    }
#endif
    for (; i < n; i++) ul_store(out + i * size, step + (width ? packed_value(in, i * width, width) : 0), size);
}

UL_INLINE void unpack_deltas(uint8_t *out, ul_miniblocks run, ul_span in, size_t size)
{
    for (size_t k = 0; k < run.count; k++, out += run.values * size) {
        unpack_miniblock(out, run.values, in, run.widths[k], run.step, size);
        in = ul_span_from(in, run.values * run.widths[k] / 8);
    }
}

static void kernel_unpack_deltas(void *out, size_t size, const ul_miniblocks *run, ul_span in)
{
    if (size == 4) unpack_deltas(out, *run, in, 4);
    else unpack_deltas(out, *run, in, 8);
}

UL_INLINE uint64_t running_sum(uint8_t *out, const uint8_t *in, size_t n, size_t size, uint64_t last)
{
    size_t i = 0;
#ifdef VEC
    /* The total goes from vector to vector by one addition, so that the shuffles wait for nothing. */
    vu32 total = v_all32((uint32_t)last);
    for (; size == 4 && i + WORDS <= n; i += WORDS) {
        const vu32 sums = v_running_sum((vu32)v_load(in + 4 * i));
        v_store(out + 4 * i, (vu8)(sums + total));
        total += v_permute(sums, v_all32(WORDS - 1));
    }
    if (size == 4) last = total[0];
#endif
#pragma GCC unroll 8
    for (; i < n; i++) ul_store(out + i * size, last += ul_load(in + i * size, size), size);
    return last;
}

static uint64_t kernel_running_sum(void *out, ul_table numbers, uint64_t last)
{
    return numbers.width == 4 ? (uint32_t)running_sum(out, numbers.entries, numbers.count, 4, last)
                              : running_sum(out, numbers.entries, numbers.count, 8, last);
}
