#pragma once

#include "base/bits.h"

/* Copies one value. An unusual width takes two moves that overlap, which is far quicker than a call. */
UL_INLINE void ul_move_value(uint8_t *to, const uint8_t *from, size_t width)
{
#define UL_MOVE_ENDS(piece) (memcpy(to, from, piece), memcpy(to + width - (piece), from + width - (piece), piece))
    if (__builtin_constant_p(width) || width < 2 || width > 32) memcpy(to, from, width);
    else if (width >= 16) UL_MOVE_ENDS(16);
    else if (width >= 8) UL_MOVE_ENDS(8);
    else if (width >= 4) UL_MOVE_ENDS(4);
    else UL_MOVE_ENDS(2);
}

/* Runs CALL(width) with the usual widths of a value as constants. */
#define BY_WIDTH(width, CALL)                                                                                          \
    switch (width) {                                                                                                   \
    case 1: CALL(1); break;                                                                                            \
    case 2: CALL(2); break;                                                                                            \
    case 4: CALL(4); break;                                                                                            \
    case 8: CALL(8); break;                                                                                            \
    case 16: CALL(16); break;                                                                                          \
    case 32: CALL(32); break;                                                                                          \
    default: CALL(width); break;                                                                                       \
    }
