/* Writes the three DELTA encodings. */
#include "encoding/delta.h"
#include "encoding/transcode.h"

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

/* Appends a stream of values that are 4 or 8 bytes wide. */
static unlay_status write_stream(const ul_kernels *kernels, ul_table values, ul_pool *pool, ul_builder *out,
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

unlay_status ul_delta_integers_write(const ul_plain_values *values, ul_builder *out, unlay_error *error)
{
    return write_stream(values->kernels, (ul_table){values->bytes.data, values->count, values->width}, values->pool,
                        out, error);
}

/* Takes a PLAIN value off the front of `in`. */
UL_INLINE ul_span take_plain(const uint8_t **in, size_t width)
{
    const ul_span value = width ? (ul_span){*in, width} : (ul_span){*in + 4, ul_load32(*in)};
    *in = value.data + value.size;
    return value;
}

static size_t common_prefix(ul_span a, ul_span b)
{
    const size_t most = ul_min(a.size, b.size);
    size_t at = 0;
    for (; at + 8 <= most; at += 8) {
        const uint64_t changes = ul_load64(a.data + at) ^ ul_load64(b.data + at);
        if (changes) return at + ul_first_bit(changes) / 8;
    }
    while (at < most && a.data[at] == b.data[at]) at++;
    return at;
}

/* `lengths` has room for two numbers for each value. Without prefixes, a suffix is the whole string. */
static unlay_status write_suffixes(const ul_plain_values *values, bool is_prefixed, uint32_t *lengths, ul_builder *out,
                                   unlay_error *error)
{
    const size_t n = values->count, width = values->width;
    const uint8_t *in = values->bytes.data;
    uint32_t *prefixes = lengths + n;
    ul_span previous = {0};
    size_t total = 0;
    for (size_t i = 0; i < n; i++) {
        const ul_span value = take_plain(&in, width);
        const size_t shared = is_prefixed ? common_prefix(previous, value) : 0;
        prefixes[i] = (uint32_t)shared;
        total += lengths[i] = (uint32_t)(value.size - shared);
        previous = value;
    }
    if (is_prefixed) UL_TRY(write_stream(values->kernels, (ul_table){prefixes, n, 4}, values->pool, out, error));
    UL_TRY(write_stream(values->kernels, (ul_table){lengths, n, 4}, values->pool, out, error));
    UL_TRY(ul_builder_reserve(out, values->pool, total, error));
    in = values->bytes.data;
    for (size_t i = 0; i < n; i++) {
        take_plain(&in, width);
        memcpy(ul_builder_end(out), in - lengths[i], lengths[i]);
        out->size += lengths[i];
    }
    return UNLAY_OK;
}

static unlay_status write_strings(const ul_plain_values *values, bool is_prefixed, ul_builder *out, unlay_error *error)
{
    uint32_t *numbers;
    UL_TRY(ul_buffer_new(values->pool, 2 * values->count * sizeof *numbers, &numbers, error));
    const unlay_status status = write_suffixes(values, is_prefixed, numbers, out, error);
    ul_buffer_release(numbers);
    return status;
}

unlay_status ul_delta_lengths_write(const ul_plain_values *values, ul_builder *out, unlay_error *error)
{
    return write_strings(values, false, out, error);
}

unlay_status ul_delta_prefixes_write(const ul_plain_values *values, ul_builder *out, unlay_error *error)
{
    return write_strings(values, true, out, error);
}
