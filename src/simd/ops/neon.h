#pragma once

#include <arm_neon.h>

#define VEC 16
#define TABLE_WORDS 16
#include "simd/ops/vector.h"

#define Q8(v) ((uint8x16_t)(v))
#define Q32(v) ((uint32x4_t)(v))

UL_INLINE vu8 v_load_lanes(const uint8_t *from, size_t stride) { return (void)stride, v_load(from); }
UL_INLINE vu8 v_shuffle(vu8 v, vu8 index) { return (vu8)vqtbl1q_u8(Q8(v), Q8(index)); }
UL_INLINE vu8 v_max(vu8 a, vu8 b, size_t width)
{
    return width == 1 ? (vu8)vmaxq_u8(Q8(a), Q8(b)) : (vu8)vmaxq_u32(Q32(a), Q32(b));
}
UL_INLINE vu8 v_load_strings(const uint8_t *text, const ul_ref *refs) { return v_load(text + refs[0].start); }
UL_INLINE bool v_any(vu8 v) { return vmaxvq_u32(Q32(v)) != 0; }
UL_INLINE vu8 v_sub_floor(vu8 a, vu8 b) { return (vu8)vqsubq_u8(Q8(a), Q8(b)); }
UL_INLINE vu64 v_low64(vu8 a, vu8 b) { return (vu64)vzip1q_u64((uint64x2_t)a, (uint64x2_t)b); }
UL_INLINE vu64 v_high64(vu8 a, vu8 b) { return (vu64)vzip2q_u64((uint64x2_t)a, (uint64x2_t)b); }
UL_INLINE vu32 v_widen8(const uint8_t *from)
{
    return (vu32)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(ul_load32(from)))));
}
UL_INLINE vu64 v_widen32(vu32 v, bool upper)
{
    return (vu64)vmovl_u32(upper ? vget_high_u32(Q32(v)) : vget_low_u32(Q32(v)));
}

UL_INLINE uint64_t v_at_most(vu8 v, vu8 limit)
{
    const uint8x16_t weights = Q8((vu8)(v <= limit) & (v_all8(1) << (v_count8() & 7)));
    return (uint64_t)vaddv_u8(vget_low_u8(weights)) | (uint64_t)vaddv_u8(vget_high_u8(weights)) << 8;
}

UL_INLINE uint64_t v_lane_bits(vu8 v, size_t width)
{
    if (width == 1) return v_at_most(~v, v_all8(0));
    if (width == 2) return vaddvq_u16((uint16x8_t)((vu16)v & (vu16){1, 2, 4, 8, 16, 32, 64, 128}));
    return vaddvq_u32(Q32((vu32)v & (width == 4 ? (vu32){1, 2, 4, 8} : (vu32){1, 0, 2, 0})));
}

UL_INLINE vu32 v_running_sum(vu32 v)
{
    v += (vu32)vextq_u32(vdupq_n_u32(0), Q32(v), 3);
    return v + (vu32)vextq_u32(vdupq_n_u32(0), Q32(v), 2);
}

UL_INLINE vu8 word_bytes(vu32 index) { return (vu8)(index * 0x04040404 + 0x03020100); }
UL_INLINE vu32 v_permute(vu32 v, vu32 index) { return (vu32)v_shuffle((vu8)v, word_bytes(index)); }

UL_INLINE vu32 v_permute_table(const vu32 *table, vu32 index, bool is_first_half)
{
    (void)is_first_half;
    const uint8x16x4_t bytes = {{Q8(table[0]), Q8(table[1]), Q8(table[2]), Q8(table[3])}};
    return (vu32)vqtbl4q_u8(bytes, Q8(word_bytes(index)));
}

#include "simd/ops/lanes.h"
