#include "encoding/delta.h"
#include "encoding/values.h"

UL_ENCODING_STATE(ul_delta);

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

/* Takes as many of the block's miniblocks as have `wanted` values, and at least one. Their values take `bytes`. */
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
    return ul_delta_open(state_of(values), values->in, values->width, error);
}

static unlay_status read_values(ul_values *values, size_t n, uint8_t *room, ul_block *out, unlay_error *error)
{
    (void)out;
    return ul_delta_read(state_of(values), values->kernels, room, n, error);
}

const ul_encoding ul_delta_integers = {UL_TYPE(INT32) | UL_TYPE(INT64), open_values, read_values,
                                       ul_values_skip_by_reading};
