#include "codec/libraries.h"

#ifdef UL_WITH_BROTLI
#include <brotli/encode.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/queue.h>
#endif
#ifdef UL_WITH_LIBDEFLATE
#include <libdeflate.h>
#endif
#ifdef UL_WITH_LZ4
#include <lz4.h>
#include <lz4hc.h>
#endif
#ifdef UL_WITH_SNAPPY
#include <snappy-c.h>
#endif
#ifdef UL_WITH_ZSTD
#include <zstd.h>
#endif

#ifdef UL_WITH_SNAPPY
size_t ul_snappy_compress(ul_codecs *codecs, int32_t level, ul_span in, uint8_t *out)
{
    (void)codecs, (void)level;
    size_t size = ul_compress_bound(in.size);
    return snappy_compress((const char *)in.data, in.size, (char *)out, &size) == SNAPPY_OK ? size : 0;
}
#endif

#ifdef UL_WITH_ZSTD
size_t ul_zstd_compress(ul_codecs *codecs, int32_t level, ul_span in, uint8_t *out)
{
    if (!codecs->zstd_out) codecs->zstd_out = ZSTD_createCCtx();
    if (!codecs->zstd_out) return 0;
    const size_t size = ZSTD_compressCCtx(codecs->zstd_out, out, ul_compress_bound(in.size), in.data, in.size, level);
    return ZSTD_isError(size) ? 0 : size;
}
#endif

#ifdef UL_WITH_BROTLI
/* Brotli's encoder calls exit() if it is refused memory. So its allocator jumps out instead, and lists what to free. */
typedef struct brotli_block {
    _Alignas(max_align_t) LIST_ENTRY(brotli_block) links;
} brotli_block;

typedef struct {
    LIST_HEAD(, brotli_block) blocks;
    jmp_buf no_memory;
} brotli_heap;

static void *brotli_allocate(void *opaque, size_t size)
{
    brotli_heap *heap = opaque;
    brotli_block *block = malloc(sizeof *block + size);
    if (!block) longjmp(heap->no_memory, 1);
    LIST_INSERT_HEAD(&heap->blocks, block, links);
    return block + 1;
}

static void brotli_free(void *opaque, void *memory)
{
    (void)opaque;
    if (!memory) return;
    brotli_block *block = (brotli_block *)memory - 1;
    LIST_REMOVE(block, links);
    free(block);
}

__attribute__((noinline)) static size_t brotli_run(brotli_heap *heap, int32_t level, ul_span in, uint8_t *out)
{
    size_t room = ul_compress_bound(in.size), size = 0;
    BrotliEncoderState *state = BrotliEncoderCreateInstance(brotli_allocate, brotli_free, heap);
    BrotliEncoderSetParameter(state, BROTLI_PARAM_QUALITY, (uint32_t)level);
    BrotliEncoderSetParameter(state, BROTLI_PARAM_SIZE_HINT, (uint32_t)in.size);
    BrotliEncoderCompressStream(state, BROTLI_OPERATION_FINISH, &in.size, &in.data, &room, &out, &size);
    return BrotliEncoderIsFinished(state) ? size : 0;
}

/* Apart from its caller, whose variables a jump would leave undefined. */
static size_t brotli_try(brotli_heap *heap, int32_t level, ul_span in, uint8_t *out)
{
    if (setjmp(heap->no_memory)) return 0;
    return brotli_run(heap, level, in, out);
}

size_t ul_brotli_compress(ul_codecs *codecs, int32_t level, ul_span in, uint8_t *out)
{
    (void)codecs;
    brotli_heap heap = {0};
    const size_t size = brotli_try(&heap, level, in, out);
    for (brotli_block *block = LIST_FIRST(&heap.blocks), *next; block; block = next) {
        next = LIST_NEXT(block, links);
        free(block);
    }
    return size;
}
#endif

#ifdef UL_WITH_LIBDEFLATE
size_t ul_gzip_compress(ul_codecs *codecs, int32_t level, ul_span in, uint8_t *out)
{
    if (!codecs->deflate_out || codecs->deflate_level != level) {
        libdeflate_free_compressor(codecs->deflate_out);
        codecs->deflate_out = libdeflate_alloc_compressor(level);
        codecs->deflate_level = level;
    }
    if (!codecs->deflate_out) return 0;
    return libdeflate_gzip_compress(codecs->deflate_out, in.data, in.size, out, ul_compress_bound(in.size));
}
#endif

#ifdef UL_WITH_LZ4
size_t ul_lz4_raw_compress(ul_codecs *codecs, int32_t level, ul_span in, uint8_t *out)
{
    (void)codecs;
    const int size = (int)in.size, room = LZ4_compressBound(size);
    return (size_t)(level < 3 ? LZ4_compress_default((const char *)in.data, (char *)out, size, room)
                              : LZ4_compress_HC((const char *)in.data, (char *)out, size, room, level));
}
#endif
