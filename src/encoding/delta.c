#include "encoding/transcode.h"

static unlay_status cut_short(unlay_error *error) { return ul_corrupt(error, "DELTA_BINARY_PACKED data ends early"); }

unlay_status ul_delta_open(ul_delta *delta, ul_span in, size_t size, unlay_error *error)
{
    *delta = (ul_delta){.in = in, .size = size};
    if (!in.size) return UNLAY_OK; /* a page of nulls need not have the header */
    uint64_t block_values, miniblocks, count, first;
    if (!ul_take_varint(&in, &block_values) || !ul_take_varint(&in, &miniblocks) || !ul_take_varint(&in, &count) ||
        !ul_take_varint(&in, &first))
        return cut_short(error);
    if (count > INT32_MAX || (count > 1 && (!miniblocks || !block_values || block_values > INT32_MAX ||
                                            block_values % miniblocks || block_values / miniblocks % 8)))
        return ul_corrupt(error, "DELTA_BINARY_PACKED cannot have %zu values in blocks of %zu with %zu miniblocks",
                          (size_t)count, (size_t)block_values, (size_t)miniblocks);
    delta->in = in;
    if (!count) return UNLAY_OK;
    delta->miniblocks = miniblocks;
    delta->miniblock_values = count > 1 ? block_values / miniblocks : 0;
    delta->packed_left = count - 1;
    delta->spare_end = 1; /* the first value, as its difference from 0 */
    ul_store(delta->spare, (uint64_t)ul_unzigzag(first), 8);
    return UNLAY_OK;
}

static unlay_status next_block(ul_delta *delta, unlay_error *error)
{
    uint64_t step;
    if (!ul_take_varint(&delta->in, &step) || delta->in.size < delta->miniblocks) return cut_short(error);
    delta->step = (uint64_t)ul_unzigzag(step);
    delta->widths = delta->in.data;
    delta->widths_left = delta->miniblocks;
    delta->in = ul_span_from(delta->in, delta->miniblocks);
    return UNLAY_OK;
}

/* Takes as many of the block's miniblocks as have `wanted` values, and at least one. `bytes` are those of their values.
 */
UL_INLINE unlay_status take_miniblocks(ul_delta *delta, size_t wanted, ul_miniblocks *out, size_t *bytes,
                                       unlay_error *error)
{
    if (!delta->widths_left) UL_TRY(next_block(delta, error));
    const size_t values = ul_min(delta->miniblock_values, delta->packed_left);
    const size_t count = delta->widths_left * values <= ul_min(wanted, delta->packed_left) ? delta->widths_left : 1;
    *out = (ul_miniblocks){delta->widths, count, values, delta->step};
    size_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        /* Some writers use 33 bits for INT32; the sums wrap to the right values. */
        if (out->widths[i] > 64)
            return ul_corrupt(error, "a DELTA_BINARY_PACKED miniblock is %u bits wide", out->widths[i]);
        bits += out->widths[i];
    }
    delta->widths += count;
    delta->widths_left -= count;
    *bytes = (bits * values + 7) / 8;
    return *bytes > delta->in.size ? cut_short(error) : UNLAY_OK;
}

/* Part of the miniblock that is under way: a multiple of 8 values, or the rest of the stream. */
static void unpack_part(ul_delta *delta, const ul_kernels *kernels, void *out, size_t n)
{
    const ul_miniblocks part = {delta->widths - 1, 1, n, delta->step};
    kernels->unpack_deltas(out, delta->size, &part, delta->in);
    delta->in = ul_span_from(delta->in, n * *part.widths / 8);
    delta->miniblock_left -= n;
    delta->packed_left -= n;
}

unlay_status ul_delta_read(ul_delta *delta, const ul_kernels *kernels, void *values, size_t n, unlay_error *error)
{
    if (n > ul_delta_left(delta)) return cut_short(error);
    uint8_t *out = values;
    for (size_t left = n, made; left; left -= made, out += made * delta->size) {
        made = 0;
        if (delta->spare_at < delta->spare_end) {
            made = ul_min(left, delta->spare_end - delta->spare_at);
            memcpy(out, delta->spare + delta->spare_at * delta->size, made * delta->size);
            delta->spare_at += made;
        } else if (!delta->miniblock_left) {
            ul_miniblocks run;
            size_t bytes;
            UL_TRY(take_miniblocks(delta, left, &run, &bytes, error));
            if (run.values > left) {
                delta->miniblock_left = run.values;
                continue;
            }
            kernels->unpack_deltas(out, delta->size, &run, delta->in);
            delta->in = ul_span_from(delta->in, bytes);
            delta->packed_left -= made = run.count * run.values;
        } else if (left >= ul_min(delta->miniblock_left, UL_DELTA_GROUP)) {
            made = left >= delta->miniblock_left ? delta->miniblock_left : left - left % UL_DELTA_GROUP;
            unpack_part(delta, kernels, out, made);
        } else {
            delta->spare_at = 0;
            delta->spare_end = ul_min(UL_DELTA_GROUP, delta->miniblock_left);
            unpack_part(delta, kernels, delta->spare, delta->spare_end);
        }
    }
    delta->last = kernels->running_sum(values, (ul_table){values, n, delta->size}, delta->last);
    return UNLAY_OK;
}

unlay_status ul_delta_following(const ul_delta *delta, ul_span *out, unlay_error *error)
{
    /* The last miniblock is padded whole; those after it take no bytes, whatever their widths say. */
    ul_delta walk = *delta;
    while (walk.packed_left) {
        ul_miniblocks run;
        size_t bytes;
        UL_TRY(take_miniblocks(&walk, SIZE_MAX, &run, &bytes, error));
        if (run.values < walk.miniblock_values) bytes = walk.miniblock_values / 8 * *run.widths;
        walk.in = ul_span_from(walk.in, ul_min(bytes, walk.in.size));
        walk.packed_left -= run.count * run.values;
    }
    *out = walk.in;
    return UNLAY_OK;
}

static unlay_status open_values(ul_values *values, unlay_error *error)
{
    return ul_delta_open(&values->state.delta, values->in, values->width, error);
}

static unlay_status read_values(ul_values *values, size_t n, uint8_t *room, ul_block *out, unlay_error *error)
{
    (void)out;
    return ul_delta_read(&values->state.delta, values->kernels, room, n, error);
}

/* The blocks that are written: the smallest that the format allows. */
enum { MINIBLOCKS = 4, BLOCK_VALUES = MINIBLOCKS * UL_DELTA_GROUP };

/* A group of numbers of 33 to 64 bits. It may write 8 bytes past them. */
static void pack_wide(uint8_t *out, const uint64_t *in, unsigned width)
{
    uint64_t held = 0;
    for (size_t i = 0, bits = 0; i < UL_DELTA_GROUP; i++) {
        held |= in[i] << bits;
        if (bits + width >= 64) {
            ul_store(out, held, 8);
            out += 8;
            held = in[i] >> 1 >> (63 - bits);
        }
        bits = (bits + width) % 64;
    }
    ul_store(out, held, 8);
}

static unsigned pack_miniblock(const ul_kernels *kernels, uint8_t *out, const uint64_t *offsets)
{
    uint64_t all = 0;
    uint32_t narrow[UL_DELTA_GROUP];
    for (size_t i = 0; i < UL_DELTA_GROUP; i++) {
        all |= offsets[i];
        narrow[i] = (uint32_t)offsets[i];
    }
    const unsigned width = ul_bit_width(all);
    if (width > 32) pack_wide(out, offsets, width);
    else if (width) kernels->pack32(out, narrow, UL_DELTA_GROUP, width);
    return width;
}

/* The n deltas between n + 1 values. They wrap at the values' own size, so none is packed wider. Returns the end. */
UL_INLINE uint8_t *write_block(const ul_kernels *kernels, uint8_t *out, const uint8_t *in, size_t n, size_t size)
{
    uint64_t offsets[BLOCK_VALUES];
    int64_t step = INT64_MAX;
    for (size_t i = 0; i < n; i++) {
        const uint64_t wrapped = ul_load(in + (i + 1) * size, size) - ul_load(in + i * size, size);
        const int64_t delta = size == 4 ? (int32_t)wrapped : (int64_t)wrapped;
        offsets[i] = (uint64_t)delta;
        step = delta < step ? delta : step;
    }
    for (size_t i = 0; i < n; i++) offsets[i] -= (uint64_t)step;
    memset(offsets + n, 0, (BLOCK_VALUES - n) * sizeof *offsets);

    uint8_t *widths = out + ul_put_varint(out, ul_zigzag(step));
    out = widths + MINIBLOCKS;
    for (size_t i = 0; i < MINIBLOCKS; i++) {
        widths[i] = (uint8_t)pack_miniblock(kernels, out, offsets + i * UL_DELTA_GROUP);
        out += widths[i] * UL_DELTA_GROUP / 8;
    }
    return out;
}

unlay_status ul_delta_write(const ul_kernels *kernels, ul_table values, ul_pool *pool, ul_builder *out,
                            unlay_error *error)
{
    const uint8_t *in = values.entries;
    const size_t size = values.width, most_block = UL_VARINT_ROOM + MINIBLOCKS + BLOCK_VALUES * size;
    UL_TRY(
        ul_builder_reserve(out, pool, 4 * UL_VARINT_ROOM + (values.count / BLOCK_VALUES + 1) * most_block + 8, error));
    uint8_t *at = ul_builder_end(out);
    at += ul_put_varint(at, BLOCK_VALUES);
    at += ul_put_varint(at, MINIBLOCKS);
    at += ul_put_varint(at, values.count);
    at += ul_put_varint(at, values.count ? ul_zigzag(ul_load_signed(in, size)) : 0);
    for (size_t i = 0; i + 1 < values.count; i += BLOCK_VALUES) {
        const size_t n = ul_min(values.count - 1 - i, BLOCK_VALUES);
        at = size == 4 ? write_block(kernels, at, in + 4 * i, n, 4) : write_block(kernels, at, in + 8 * i, n, 8);
    }
    out->size = (size_t)(at - out->data);
    return UNLAY_OK;
}

static unlay_status write_values(const ul_plain_values *values, ul_builder *out, unlay_error *error)
{
    return ul_delta_write(values->kernels, (ul_table){values->bytes.data, values->count, values->width}, values->pool,
                          out, error);
}

const ul_encoding ul_delta_binary_packed = {UL_TYPE(INT32) | UL_TYPE(INT64), open_values, read_values,
                                            ul_values_skip_by_reading, write_values};
