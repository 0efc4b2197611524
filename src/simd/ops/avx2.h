#pragma once

#include <immintrin.h>

#define VEC 32
#define TABLE_WORDS 16
#include "simd/ops/vector.h"

#define M(v) ((__m256i)(v))

UL_INLINE vu8 v_load_lanes(const uint8_t *from, size_t stride)
{
    return (vu8)_mm256_loadu2_m128i((const void *)(from + stride), (const void *)from);
}

UL_INLINE vu8 v_shuffle(vu8 v, vu8 index) { return (vu8)_mm256_shuffle_epi8(M(v), M(index)); }
UL_INLINE uint64_t v_at_most(vu8 v, vu8 limit) { return (uint32_t)_mm256_movemask_epi8(M(v <= limit)); }
UL_INLINE vu8 v_max(vu8 a, vu8 b, size_t width)
{
    return (vu8)(width == 1 ? _mm256_max_epu8(M(a), M(b)) : _mm256_max_epu32(M(a), M(b)));
}
UL_INLINE vu8 v_load_strings(const uint8_t *text, const ul_ref *refs)
{
    return (vu8)_mm256_loadu2_m128i((const void *)(text + refs[1].start), (const void *)(text + refs[0].start));
}
UL_INLINE bool v_any(vu8 v) { return !_mm256_testz_si256(M(v), M(v)); }
UL_INLINE vu8 v_sub_floor(vu8 a, vu8 b) { return (vu8)_mm256_subs_epu8(M(a), M(b)); }
UL_INLINE vu64 v_low64(vu8 a, vu8 b) { return (vu64)_mm256_unpacklo_epi64(M(a), M(b)); }
UL_INLINE vu64 v_high64(vu8 a, vu8 b) { return (vu64)_mm256_unpackhi_epi64(M(a), M(b)); }
UL_INLINE vu32 v_widen8(const uint8_t *from) { return (vu32)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from)); }
UL_INLINE vu32 v_permute(vu32 v, vu32 index) { return (vu32)_mm256_permutevar8x32_epi32(M(v), M(index)); }

UL_INLINE vu64 v_widen32(vu32 v, bool upper)
{
    return (vu64)_mm256_cvtepu32_epi64(upper ? _mm256_extracti128_si256(M(v), 1) : _mm256_castsi256_si128(M(v)));
}

UL_INLINE uint64_t v_lane_bits(vu8 v, size_t width)
{
    const __m128i halves = _mm_packs_epi16(_mm256_castsi256_si128(M(v)), _mm256_extracti128_si256(M(v), 1));
    return (uint32_t)(width == 1   ? _mm256_movemask_epi8(M(v))
                      : width == 2 ? _mm_movemask_epi8(halves)
                      : width == 4 ? _mm256_movemask_ps((__m256)v)
                                   : _mm256_movemask_pd((__m256d)v));
}

UL_INLINE vu32 v_running_sum(vu32 v)
{
    v += (vu32)_mm256_slli_si256(M(v), 4);
    v += (vu32)_mm256_slli_si256(M(v), 8);
    return v + (vu32)_mm256_shuffle_epi32(_mm256_permute2x128_si256(M(v), M(v), 0x08), 0xff);
}

UL_INLINE vu32 v_permute_table(const vu32 *table, vu32 index, bool is_first_half)
{
    if (is_first_half) return v_permute(table[0], index);
    return (vu32)_mm256_blendv_ps((__m256)v_permute(table[0], index), (__m256)v_permute(table[1], index),
                                  (__m256)(index << 28));
}

#include "simd/ops/lanes.h"

#define HAS_STREAM 1

UL_INLINE void v_stream(void *to, vu8 v) { _mm256_stream_si256(to, M(v)); }
UL_INLINE void v_stream_fence(void) { _mm_sfence(); }
