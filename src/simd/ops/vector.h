/* Vectors of VEC bytes, with the compiler's own operators. A tier adds what those cannot say:
 *
 *   v_load_lanes(p, stride)   16-byte lane k from p + k * stride
 *   v_load_strings(p, refs)   lane k from p + refs[k].start
 *   v_max(a, b, width)        of unsigned bytes or words
 *   v_shuffle(v, index)       bytes within each lane; an index of 0x80 gives 0
 *   v_picker, v_pick          bytes from the VEC at p, where lane k draws on the 16 at k * stride
 *   v_at_most(v, limit)       a bit for each byte
 *   v_lane_bits(v, width)     a bit for each 1, 2, 4 or 8 bytes, which are all ones or all zeros
 *   v_any, v_sub_floor        whether a bit is set; byte subtraction that stops at 0
 *   v_low64, v_high64         the lanes' low or high halves of two vectors, interleaved
 *   v_widen8, v_widen32       bytes at p to words; one half of the words to 64 bits
 *   v_running_sum             of the words
 *   v_permute(v, index)       words across the vector
 *   v_permute_table           words from TABLE_WORDS held in vectors, or sooner from the first half
 *   v_spread, v_select        MOVE_LANES(width) values of 1, 4 or 8 bytes, by a mask
 */
#pragma once

#include "simd/kernels.h"

typedef uint8_t vu8 __attribute__((vector_size(VEC)));
typedef int8_t vi8 __attribute__((vector_size(VEC)));
typedef uint16_t vu16 __attribute__((vector_size(VEC)));
typedef int16_t vi16 __attribute__((vector_size(VEC)));
typedef int32_t vi32 __attribute__((vector_size(VEC)));
typedef uint32_t vu32 __attribute__((vector_size(VEC)));
typedef uint64_t vu64 __attribute__((vector_size(VEC)));
typedef int64_t vi64 __attribute__((vector_size(VEC)));
typedef double vf64 __attribute__((vector_size(VEC)));

#define WORDS ((size_t)VEC / 4)

typedef vu8 loose_vu8 __attribute__((aligned(1), may_alias));

UL_INLINE vu8 v_load(const void *from) { return *(const loose_vu8 *)from; }
UL_INLINE void v_store(void *to, vu8 v) { *(loose_vu8 *)to = v; }
UL_INLINE vu8 v_all8(uint8_t value) { return (vu8){0} + value; }
UL_INLINE vu32 v_all32(uint32_t value) { return (vu32){0} + value; }

#define COUNT4(n) (n), (n) + 1, (n) + 2, (n) + 3
#define COUNT16(n) COUNT4(n), COUNT4((n) + 4), COUNT4((n) + 8), COUNT4((n) + 12)

static const uint8_t counting8[] = {COUNT16(0), COUNT16(16), COUNT16(32), COUNT16(48)};
static const uint32_t counting32[] = {COUNT16(0)};

static const uint8_t doubled_bits[16] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                         0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};

UL_INLINE vu8 v_count8(void) { return v_load(counting8); }
UL_INLINE vu32 v_count32(void) { return (vu32)v_load(counting32); }
