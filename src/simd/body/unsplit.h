/* BYTE_STREAM_SPLIT. */
#pragma once

#include "simd/kernels.h"

/* With a constant width the compilers turn this into byte interleaves. */
UL_INLINE void unsplit(uint8_t *restrict out, size_t n, const uint8_t *restrict in, size_t stride, size_t width)
{
    for (size_t i = 0; i < n; i++)
        for (size_t b = 0; b < width; b++) out[i * width + b] = in[b * stride + i];
}

/* Any other width is made of pieces, the last of which overlaps the one before. */
UL_INLINE void unsplit_in_pieces(uint8_t *out, size_t n, const uint8_t *in, size_t stride, size_t width, size_t piece)
{
    enum { STRIP = 256 };
    _Alignas(64) uint8_t pieces[STRIP * 8];
    for (size_t first = 0; first < n; first += STRIP)
        for (size_t next = 0; next < width; next += piece) {
            const size_t count = ul_min(n - first, STRIP), b = ul_min(next, width - piece);
            unsplit(pieces, count, in + b * stride + first, stride, piece);
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++) memcpy(out + (first + i) * width + b, pieces + i * piece, piece);
        }
}

static void kernel_unsplit(uint8_t *out, size_t n, const uint8_t *in, size_t stride, size_t width)
{
    switch (width) {
    case 2: unsplit(out, n, in, stride, 2); break;
    case 4: unsplit(out, n, in, stride, 4); break;
    case 8: unsplit(out, n, in, stride, 8); break;
    case 16: unsplit(out, n, in, stride, 16); break;
    default:
        if (width > 8) unsplit_in_pieces(out, n, in, stride, width, 8);
        else if (width > 4) unsplit_in_pieces(out, n, in, stride, width, 4);
        else unsplit(out, n, in, stride, width);
    }
}
