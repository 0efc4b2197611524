#pragma once

#include <immintrin.h>

#define VEC 64
#define TABLE_WORDS 64
#include "simd/ops/vector.h"

#define M(v) ((__m512i)(v))
#define MOVE_LANES(width) (VEC / (width))

UL_INLINE vu8 v_load_lanes(const uint8_t *from, size_t stride)
{
    const __m256i low = _mm256_loadu2_m128i((const void *)(from + stride), (const void *)from);
    const __m256i high = _mm256_loadu2_m128i((const void *)(from + 3 * stride), (const void *)(from + 2 * stride));
    return (vu8)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

UL_INLINE vu8 v_picker(vu8 index, size_t stride) { return (void)stride, index; }

UL_INLINE vu8 v_pick(const uint8_t *from, vu8 picker, size_t stride)
{
    return (void)stride, (vu8)_mm512_permutexvar_epi8(M(picker), M(v_load(from)));
}

UL_INLINE vu8 v_shuffle(vu8 v, vu8 index) { return (vu8)_mm512_shuffle_epi8(M(v), M(index)); }
UL_INLINE uint64_t v_at_most(vu8 v, vu8 limit) { return _mm512_cmple_epu8_mask(M(v), M(limit)); }
UL_INLINE vu8 v_max(vu8 a, vu8 b, size_t width)
{
    return (vu8)(width == 1 ? _mm512_max_epu8(M(a), M(b)) : _mm512_max_epu32(M(a), M(b)));
}

UL_INLINE vu8 v_load_strings(const uint8_t *text, const ul_ref *refs)
{
    __m512i v = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)(text + refs[0].start)));
    for (size_t k = 1; k < 4; k++)
        v = _mm512_mask_broadcast_i32x4(v, (__mmask16)(15 << 4 * k),
                                        _mm_loadu_si128((const void *)(text + refs[k].start)));
    return (vu8)v;
}

UL_INLINE uint64_t v_lane_bits(vu8 v, size_t width)
{
    return width == 1   ? _mm512_movepi8_mask(M(v))
           : width == 2 ? _mm512_movepi16_mask(M(v))
           : width == 4 ? _mm512_movepi32_mask(M(v))
                        : _mm512_movepi64_mask(M(v));
}

UL_INLINE bool v_any(vu8 v) { return _mm512_test_epi64_mask(M(v), M(v)) != 0; }
UL_INLINE vu8 v_sub_floor(vu8 a, vu8 b) { return (vu8)_mm512_subs_epu8(M(a), M(b)); }
UL_INLINE vu64 v_low64(vu8 a, vu8 b) { return (vu64)_mm512_unpacklo_epi64(M(a), M(b)); }
UL_INLINE vu64 v_high64(vu8 a, vu8 b) { return (vu64)_mm512_unpackhi_epi64(M(a), M(b)); }
UL_INLINE vu32 v_widen8(const uint8_t *from) { return (vu32)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from)); }
UL_INLINE vu32 v_permute(vu32 v, vu32 index) { return (vu32)_mm512_permutexvar_epi32(M(index), M(v)); }

UL_INLINE vu64 v_widen32(vu32 v, bool upper)
{
    return (vu64)_mm512_cvtepu32_epi64(upper ? _mm512_extracti64x4_epi64(M(v), 1) : _mm512_castsi512_si256(M(v)));
}

UL_INLINE vu32 v_running_sum(vu32 v)
{
    const __m512i zero = _mm512_setzero_si512();
    v += (vu32)_mm512_alignr_epi32(M(v), zero, 15);
    v += (vu32)_mm512_alignr_epi32(M(v), zero, 14);
    v += (vu32)_mm512_alignr_epi32(M(v), zero, 12);
    return v + (vu32)_mm512_alignr_epi32(M(v), zero, 8);
}

UL_INLINE vu32 v_permute_table(const vu32 *table, vu32 index, bool is_first_half)
{
    const __m512i low = _mm512_permutex2var_epi32(M(table[0]), M(index), M(table[1]));
    if (is_first_half) return (vu32)low;
    return (vu32)_mm512_mask_blend_epi32(_mm512_test_epi32_mask(M(index), M(v_all32(32))), low,
                                         _mm512_permutex2var_epi32(M(table[2]), M(index), M(table[3])));
}

/* Both work in registers: the forms that expand from or compress to memory are microcoded on Zen 4. */
UL_INLINE void v_spread(uint8_t *out, const uint8_t *in, uint64_t mask, size_t width, uint32_t fill)
{
    const __m512i v = M(v_load(in));
    v_store(out, (vu8)(width == 1   ? _mm512_mask_expand_epi8(M(v_all8((uint8_t)fill)), mask, v)
                       : width == 4 ? _mm512_mask_expand_epi32(M(v_all32(fill)), (__mmask16)mask, v)
                                    : _mm512_maskz_expand_epi64((__mmask8)mask, v)));
}

UL_INLINE void v_select(uint8_t *out, const uint8_t *in, uint64_t mask, size_t width)
{
    const __m512i v = M(v_load(in));
    v_store(out, (vu8)(width == 1   ? _mm512_mask_compress_epi8(v, mask, v)
                       : width == 4 ? _mm512_mask_compress_epi32(v, (__mmask16)mask, v)
                                    : _mm512_mask_compress_epi64(v, (__mmask8)mask, v)));
}

/* Optional operations, which the bodies otherwise build from the ones above. */
#define HAS_BIT_FIELDS 1

/* Each byte is the 8 bits of its 64-bit word that start at its `position`. */
UL_INLINE vu8 v_bit_fields(vu8 v, vu8 position) { return (vu8)_mm512_multishift_epi64_epi8(M(position), M(v)); }

#define HAS_POPCOUNT 1

UL_INLINE vu32 v_popcount(vu32 v) { return (vu32)_mm512_popcnt_epi32(M(v)); }

#define HAS_STREAM 1

UL_INLINE void v_stream(void *to, vu8 v) { _mm512_stream_si512(to, M(v)); }
UL_INLINE void v_stream_fence(void) { _mm_sfence(); }
