#include "encoding/hybrid.h"

ul_hybrid ul_hybrid_open(ul_span in, unsigned width)
{
    /* With no bits every value is 0, whatever runs the writer spelled out or left out. */
    return (ul_hybrid){.in = in, .width = width, .left = width ? 0 : SIZE_MAX};
}

unlay_status ul_hybrid_open_prefixed(ul_hybrid *out, ul_span *in, unsigned width, unlay_error *error)
{
    if (in->size < 4 || ul_load32(in->data) > in->size - 4)
        return ul_corrupt(error, "RLE data runs past the end of the page");
    const size_t size = ul_load32(in->data);
    *out = ul_hybrid_open((ul_span){in->data + 4, size}, width);
    *in = ul_span_from(*in, 4 + size);
    return UNLAY_OK;
}

static bool next_run(ul_hybrid *hybrid)
{
    ul_span in = hybrid->in;
    uint64_t header;
    if (!ul_take_varint(&in, &header) || header > UINT32_MAX) return false;
    const size_t count = header >> 1;
    size_t bytes;
    if (header & 1) {
        /* Some writers leave out the padding of the last run. */
        bytes = ul_min(count * hybrid->width, in.size);
        hybrid->left = bytes == count * hybrid->width ? count * 8 : bytes * 8 / hybrid->width;
        hybrid->packed = in.data;
        hybrid->group_used = 0;
    } else {
        bytes = (hybrid->width + 7) / 8;
        if (bytes > in.size) return false;
        hybrid->left = count;
        hybrid->packed = NULL;
        hybrid->value = 0;
        for (size_t i = 0; i < bytes; i++) hybrid->value |= (uint32_t)in.data[i] << 8 * i;
    }
    hybrid->in = ul_span_from(in, bytes);
    return true;
}

static void advance(ul_hybrid *hybrid, size_t n)
{
    hybrid->left -= n;
    if (!hybrid->packed) return;
    hybrid->packed += (hybrid->group_used + n) / 8 * hybrid->width;
    hybrid->group_used = (hybrid->group_used + n) % 8;
}

static void unpack(const ul_hybrid *hybrid, const ul_kernels *kernels, void *out, size_t size, size_t n)
{
    const ul_span in = {hybrid->packed, (size_t)(hybrid->in.data + hybrid->in.size - hybrid->packed)};
    /* Whole vectors are quicker than an exact count. */
    const size_t whole =
        (n * size + UL_RUNS_SPILL - 1) / UL_RUNS_SPILL * (size == 1 ? UL_RUNS_SPILL : UL_RUNS_SPILL / 4);
    if (whole * hybrid->width <= 8 * in.size) n = whole;
    if (size == 1) kernels->unpack8(out, n, in, hybrid->width);
    else kernels->unpack32(out, n, in, hybrid->width);
}

/* Takes up to n values from the current run and returns how many. */
static size_t read_in_run(ul_hybrid *hybrid, const ul_kernels *kernels, uint8_t *out, size_t size, size_t n)
{
    n = ul_min(n, hybrid->left);
    const uint32_t value = hybrid->value;
    if (!hybrid->packed && size == 1) {
        memset(out, (int)value, n);
    } else if (!hybrid->packed) {
        for (size_t i = 0; i < n; i++) ul_store(out + 4 * i, value, 4);
    } else if (!hybrid->group_used) {
        unpack(hybrid, kernels, out, size, n);
    } else {
        uint32_t group[UL_RUNS_SPILL / 4];
        n = ul_min(n, 8 - hybrid->group_used);
        unpack(hybrid, kernels, group, size, hybrid->group_used + n);
        memcpy(out, (uint8_t *)group + hybrid->group_used * size, n * size);
    }
    advance(hybrid, n);
    return n;
}

static unlay_status ends_early(unlay_error *error, size_t missing)
{
    return ul_corrupt(error, "RLE data ends at least %zu values early", missing);
}

unlay_status ul_hybrid_read(ul_hybrid *hybrid, const ul_kernels *kernels, void *values, size_t size, size_t n,
                            unlay_error *error)
{
    uint8_t *out = values;
    while (n) {
        size_t made;
        if (hybrid->left) {
            made = read_in_run(hybrid, kernels, out, size, n);
        } else {
            made = size == 1 ? kernels->runs8(out, n, &hybrid->in, hybrid->width)
                             : kernels->runs32((uint32_t *)(void *)out, n, &hybrid->in, hybrid->width);
            if (made < n && !next_run(hybrid)) return ends_early(error, n - made);
        }
        out += made * size;
        n -= made;
    }
    return UNLAY_OK;
}

unlay_status ul_hybrid_skip(ul_hybrid *hybrid, size_t n, unlay_error *error)
{
    while (n) {
        if (!hybrid->left && !next_run(hybrid)) return ends_early(error, n);
        const size_t step = ul_min(n, hybrid->left);
        advance(hybrid, step);
        n -= step;
    }
    return UNLAY_OK;
}

bool ul_hybrid_repeats(ul_hybrid *hybrid, uint32_t value, size_t n)
{
    if (!hybrid->left && !next_run(hybrid)) return false;
    return !hybrid->packed && hybrid->value == value && hybrid->left >= n;
}

size_t ul_hybrid_look_up_runs(ul_hybrid *hybrid, const ul_kernels *kernels, ul_table table, uint8_t *out, size_t n)
{
    enum { MEAN_RUN = 32, SPARE_RUNS = 4 };
    size_t made = 0;
    for (size_t runs = 0; made < n && runs < SPARE_RUNS + made / MEAN_RUN; runs++) {
        if ((!hybrid->left && !next_run(hybrid)) || hybrid->packed || hybrid->value >= table.count) break;
        const size_t count = ul_min(hybrid->left, n - made);
        kernels->fill(out + made * table.width, count, (const uint8_t *)table.entries + hybrid->value * table.width,
                      table.width);
        hybrid->left -= count;
        made += count;
    }
    return made;
}
