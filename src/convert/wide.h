/* Two's complement integers that hold every decimal, with room to spare. */
#pragma once

#include "base/bits.h"

#define UL_WIDE_LIMBS 5

typedef struct {
    uint64_t limbs[UL_WIDE_LIMBS]; /* least significant first */
} ul_wide;

/* From `size` little-endian bytes, 1 to 32. */
UL_INLINE ul_wide ul_wide_load(const void *from, size_t size, bool is_signed)
{
    ul_wide value;
    memset(&value, is_signed && ((const uint8_t *)from)[size - 1] & 0x80 ? 0xff : 0, sizeof value);
    memcpy(&value, from, size);
    return value;
}

UL_INLINE ul_wide ul_wide_of(ul_i128 number) { return ul_wide_load(&number, sizeof number, true); }
UL_INLINE ul_i128 ul_wide_cut(ul_wide value) { return (ul_i128)((ul_u128)value.limbs[1] << 64 | value.limbs[0]); }
UL_INLINE bool ul_wide_is_negative(ul_wide value) { return value.limbs[UL_WIDE_LIMBS - 1] >> 63; }
UL_INLINE bool ul_wide_equal(ul_wide a, ul_wide b) { return !memcmp(&a, &b, sizeof a); }
UL_INLINE bool ul_wide_is_zero(ul_wide value) { return ul_wide_equal(value, (ul_wide){{0}}); }

/* Whether a number that is not negative is too large for every type. */
UL_INLINE bool ul_wide_is_huge(ul_wide value) { return value.limbs[UL_WIDE_LIMBS - 1]; }

UL_INLINE bool ul_wide_fits(ul_wide value, size_t size, bool is_signed)
{
    return ul_wide_equal(ul_wide_load(&value, size, is_signed), value);
}

UL_INLINE bool ul_wide_is_below(ul_wide a, ul_wide b)
{
    size_t at = UL_WIDE_LIMBS - 1;
    if (a.limbs[at] != b.limbs[at]) return (int64_t)a.limbs[at] < (int64_t)b.limbs[at];
    while (at && a.limbs[at] == b.limbs[at]) at--;
    return a.limbs[at] < b.limbs[at];
}

/* Divides a number that is not negative, and returns the remainder. */
UL_INLINE uint64_t ul_wide_divide(ul_wide *value, uint64_t divisor)
{
    uint64_t rest = 0;
    for (size_t i = UL_WIDE_LIMBS; i--;) {
        const ul_u128 part = (ul_u128)rest << 64 | value->limbs[i];
        value->limbs[i] = (uint64_t)(part / divisor);
        rest = (uint64_t)part - value->limbs[i] * divisor;
    }
    return rest;
}

/* value * factor + addend, wrapping. */
UL_INLINE ul_wide ul_wide_scale(ul_wide value, uint64_t factor, uint64_t addend)
{
    for (size_t i = 0; i < UL_WIDE_LIMBS; i++) {
        const ul_u128 product = (ul_u128)value.limbs[i] * factor + addend;
        value.limbs[i] = (uint64_t)product;
        addend = (uint64_t)(product >> 64);
    }
    return value;
}

/* -value - 1 */
UL_INLINE ul_wide ul_wide_invert(ul_wide value)
{
    for (size_t i = 0; i < UL_WIDE_LIMBS; i++) value.limbs[i] = ~value.limbs[i];
    return value;
}

UL_INLINE ul_wide ul_wide_next(ul_wide value) { return ul_wide_scale(value, 1, 1); }
UL_INLINE ul_wide ul_wide_negate(ul_wide value) { return ul_wide_next(ul_wide_invert(value)); }
UL_INLINE ul_wide ul_wide_magnitude(ul_wide value)
{
    return ul_wide_is_negative(value) ? ul_wide_negate(value) : value;
}
