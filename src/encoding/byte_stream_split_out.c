/* Writes BYTE_STREAM_SPLIT. */
#include "encoding/transcode.h"

/* A block at a time, so that it is in the cache for every stream but the first. */
UL_INLINE void split(uint8_t *restrict out, const uint8_t *restrict in, size_t n, size_t width)
{
    for (size_t first = 0; first < n; first += UL_BLOCK) {
        const size_t end = ul_min(n, first + UL_BLOCK);
        for (size_t b = 0; b < width; b++)
            for (size_t i = first; i < end; i++) out[b * n + i] = in[i * width + b];
    }
}

unlay_status ul_byte_stream_split_write(const ul_plain_values *values, ul_builder *out, unlay_error *error)
{
    const size_t n = values->count, width = values->width;
    UL_TRY(ul_builder_reserve(out, values->pool, n * width, error));
    if (width == 4) split(ul_builder_end(out), values->bytes.data, n, 4);
    else if (width == 8) split(ul_builder_end(out), values->bytes.data, n, 8);
    else split(ul_builder_end(out), values->bytes.data, n, width);
    out->size += n * width;
    return UNLAY_OK;
}
