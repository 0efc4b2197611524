#include "codec/libraries.h"

#ifdef UL_WITH_BROTLI
#include <brotli/decode.h>
#endif
#ifdef UL_WITH_LIBDEFLATE
#include <libdeflate.h>
#endif
#ifdef UL_WITH_LZ4
#include <lz4.h>
#include <lz4frame.h>
#endif
#ifdef UL_WITH_SNAPPY
#include <snappy-c.h>
#endif
#ifdef UL_WITH_ZSTD
#include <zstd.h>
#endif

#define SOUND_IF(condition) ((condition) ? UNLAY_OK : UNLAY_ERR_CORRUPT)

void ul_codecs_release(ul_codecs *codecs)
{
#ifdef UL_WITH_ZSTD
    ZSTD_freeDCtx(codecs->zstd);
    ZSTD_freeCCtx(codecs->zstd_out);
#endif
#ifdef UL_WITH_LIBDEFLATE
    libdeflate_free_decompressor(codecs->deflate);
    libdeflate_free_compressor(codecs->deflate_out);
#endif
    *codecs = (ul_codecs){0};
}

#ifdef UL_WITH_SNAPPY
unlay_status ul_snappy_decompress(ul_codecs *codecs, ul_span in, uint8_t *out, size_t size)
{
    (void)codecs;
    size_t made = size;
    return SOUND_IF(snappy_uncompress((const char *)in.data, in.size, (char *)out, &made) == SNAPPY_OK && made == size);
}
#endif

#ifdef UL_WITH_ZSTD
unlay_status ul_zstd_decompress(ul_codecs *codecs, ul_span in, uint8_t *out, size_t size)
{
    if (!codecs->zstd) codecs->zstd = ZSTD_createDCtx();
    if (!codecs->zstd) return UNLAY_ERR_MEMORY;
    return SOUND_IF(ZSTD_decompressDCtx(codecs->zstd, out, size, in.data, in.size) == size);
}
#endif

#ifdef UL_WITH_BROTLI
unlay_status ul_brotli_decompress(ul_codecs *codecs, ul_span in, uint8_t *out, size_t size)
{
    (void)codecs;
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    if (!state) return UNLAY_ERR_MEMORY;
    const BrotliDecoderResult result = BrotliDecoderDecompressStream(state, &in.size, &in.data, &size, &out, NULL);
    const BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(state);
    BrotliDecoderDestroyInstance(state);
    if (code <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES && code >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES)
        return UNLAY_ERR_MEMORY;
    return SOUND_IF(result == BROTLI_DECODER_RESULT_SUCCESS && !size);
}
#endif

#ifdef UL_WITH_LIBDEFLATE
static bool starts_gzip_member(ul_span in) { return ul_span_starts(in, "\x1f\x8b"); }

unlay_status ul_gzip_decompress(ul_codecs *codecs, ul_span in, uint8_t *out, size_t size)
{
    if (!codecs->deflate) codecs->deflate = libdeflate_alloc_decompressor();
    if (!codecs->deflate) return UNLAY_ERR_MEMORY;
    /* Some writers put a zlib wrapper where the format asks for gzip's. */
    if (!starts_gzip_member(in))
        return SOUND_IF(libdeflate_zlib_decompress(codecs->deflate, in.data, in.size, out, size, NULL) ==
                        LIBDEFLATE_SUCCESS);
    size_t filled = 0;
    while (starts_gzip_member(in)) {
        size_t used, made;
        if (libdeflate_gzip_decompress_ex(codecs->deflate, in.data, in.size, out + filled, size - filled, &used,
                                          &made) != LIBDEFLATE_SUCCESS)
            return UNLAY_ERR_CORRUPT;
        in = ul_span_from(in, used);
        filled += made;
    }
    return SOUND_IF(filled == size);
}
#endif

#ifdef UL_WITH_LZ4
/* The bytes made, or a negative number. */
static int lz4_block(ul_span in, uint8_t *out, size_t room)
{
    return LZ4_decompress_safe((const char *)in.data, (char *)out, (int)in.size, (int)room);
}

unlay_status ul_lz4_raw_decompress(ul_codecs *codecs, ul_span in, uint8_t *out, size_t size)
{
    (void)codecs;
    return SOUND_IF(lz4_block(in, out, size) == (int)size);
}

static bool take_hadoop_length(ul_span *in, size_t *length)
{
    if (in->size < 4) return false;
    *length = __builtin_bswap32(ul_load32(in->data));
    *in = ul_span_from(*in, 4);
    return true;
}

/* Each block is its uncompressed length, and then as many length-prefixed pieces as fill it. */
static bool lz4_hadoop(ul_span in, uint8_t *out, size_t size)
{
    size_t filled = 0, block, piece;
    while (in.size) {
        if (!take_hadoop_length(&in, &block) || block > size - filled) return false;
        for (const size_t end = filled + block; filled < end;) {
            if (!take_hadoop_length(&in, &piece) || piece > in.size) return false;
            const int made = lz4_block((ul_span){in.data, piece}, out + filled, end - filled);
            if (made < 0) return false;
            in = ul_span_from(in, piece);
            filled += (size_t)made;
        }
    }
    return filled == size;
}

static unlay_status lz4_frame(ul_span in, uint8_t *out, size_t size)
{
    LZ4F_dctx *state;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&state, LZ4F_VERSION))) return UNLAY_ERR_MEMORY;
    size_t made = size;
    const size_t missing = LZ4F_decompress(state, out, &made, in.data, &in.size, NULL);
    LZ4F_freeDecompressionContext(state);
    /* The numbers of its errors are not in the stable interface. */
    if (!strcmp(LZ4F_getErrorName(missing), "ERROR_allocation_failed")) return UNLAY_ERR_MEMORY;
    return SOUND_IF(missing == 0 && made == size);
}

/* Writers never agreed on what this codec means, and the footer does not say which they meant. */
unlay_status ul_lz4_legacy_decompress(ul_codecs *codecs, ul_span in, uint8_t *out, size_t size)
{
    if (lz4_hadoop(in, out, size)) return UNLAY_OK;
    if (ul_span_starts(in, "\x04\x22\x4d\x18")) return lz4_frame(in, out, size);
    return ul_lz4_raw_decompress(codecs, in, out, size);
}
#endif
