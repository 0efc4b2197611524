#include "encoding/levels.h"

ul_levels ul_levels_open_v2(ul_span in, uint8_t max)
{
    return (ul_levels){.runs = ul_hybrid_open(in, ul_bit_width(max)), .max = max};
}

unlay_status ul_levels_open_v1(ul_levels *out, ul_span *in, unlay_encoding encoding, uint8_t max, size_t count,
                               unlay_error *error)
{
    *out = ul_levels_open_v2(*in, max);
    if (!max) return UNLAY_OK;
    if (encoding == UNLAY_RLE) return ul_hybrid_open_prefixed(&out->runs, in, out->runs.width, error);
    if (encoding != UNLAY_BIT_PACKED)
        return ul_corrupt(error, "levels cannot have encoding %s (%d)", unlay_encoding_name((int)encoding),
                          (int)encoding);
    const size_t size = (count * out->runs.width + 7) / 8;
    if (size > in->size) return ul_corrupt(error, "BIT_PACKED levels run past the end of the page");
    out->old = in->data;
    *in = ul_span_from(*in, size);
    return UNLAY_OK;
}

/* Unlike every other encoding, this one packs from the most significant bit down. */
static void read_old(ul_levels *levels, uint8_t *out, size_t n)
{
    const size_t width = levels->runs.width;
    for (size_t i = 0; i < n; i++, levels->old_bit += width) {
        const uint8_t *at = levels->old + levels->old_bit / 8;
        const size_t end = levels->old_bit % 8 + width, pair = (size_t)at[0] << 8 | (end > 8 ? at[1] : 0);
        out[i] = (uint8_t)(pair >> (16 - end) & ul_low_bits(width));
    }
}

unlay_status ul_levels_read(ul_levels *levels, const ul_kernels *kernels, uint8_t *out, size_t n, unlay_error *error)
{
    if (levels->old) read_old(levels, out, n);
    else UL_TRY(ul_hybrid_read(&levels->runs, kernels, out, 1, n, error));
    const uint32_t largest = kernels->largest((ul_indices){out, n, 1});
    if (largest > levels->max)
        return ul_corrupt(error, "a level is %u where the schema allows %u", largest, levels->max);
    return UNLAY_OK;
}

bool ul_levels_skip_if_all(ul_levels *levels, uint8_t level, size_t n)
{
    return !levels->old && ul_hybrid_repeats(&levels->runs, level, n) && !ul_hybrid_skip(&levels->runs, n, NULL);
}
