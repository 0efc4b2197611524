/* ALP: floats as small integers times a power of ten, in vectors, with exceptions for those that are not. */
#include "encoding/values.h"

#define HEADER_SIZE 7

typedef struct {
    size_t count, vector_size;
    size_t decoded_end; /* the position after the vector that is at hand, in the spare room of `joined` */
} alp_state;
UL_ENCODING_STATE(alp_state);

/* The format fixes the arithmetic, to the bit. Those that FLOAT uses round to the same through a double. */
static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                              1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
static const double tenths[] = {1e-0,  1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,  1e-8, 1e-9,
                                1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17, 1e-18};

static unlay_status cut_short(unlay_error *error) { return ul_corrupt(error, "ALP data ends early"); }

static unlay_status open_alp(ul_values *values, unlay_error *error)
{
    *state_of(values) = (alp_state){0};
    if (!values->in.size) return UNLAY_OK; /* a page of nulls need not have the header */
    if (values->in.size < HEADER_SIZE) return cut_short(error);
    const uint8_t *header = values->in.data;
    if (header[0] || header[1])
        return ul_fail(error, UNLAY_ERR_UNSUPPORTED, "ALP in mode %u with integer encoding %u is not supported",
                       header[0], header[1]);
    const size_t count = ul_load32(header + 3);
    if (header[2] < 3 || header[2] > 15 || count > values->entries)
        return ul_corrupt(error, "ALP cannot have %zu values in vectors of 2^%u in a page of %zu", count, header[2],
                          values->entries);
    values->in = ul_span_from(values->in, HEADER_SIZE);
    *state_of(values) = (alp_state){.count = count, .vector_size = (size_t)1 << header[2]};
    return UNLAY_OK;
}

/* Integers to floats, in place. */
UL_INLINE void scale(uint8_t *out, size_t n, size_t size, double up, double down)
{
    for (size_t i = 0; i < n; i++) {
        const int64_t integer = ul_load_signed(out + i * size, size);
        if (size == 4) memcpy(out + 4 * i, &(float){(float)(int32_t)integer * (float)up * (float)down}, 4);
        else memcpy(out + 8 * i, &(double){(double)integer * up * down}, 8);
    }
}

/* A vector is decoded whole, since its exceptions come in any order. */
static unlay_status decode_vector(ul_values *values, size_t index, unlay_error *error)
{
    alp_state *alp = state_of(values);
    const size_t size = values->width, n = ul_min(alp->vector_size, alp->count - index * alp->vector_size);
    if (values->in.size / 4 <= index) return cut_short(error);
    const size_t offset = ul_load32(values->in.data + 4 * index), start = offset + 5 + size;
    if (start > values->in.size) return cut_short(error);
    const uint8_t *header = values->in.data + offset;
    const unsigned exponent = header[0], factor = header[1], width = header[4 + size];
    if (exponent > (size == 4 ? 10 : 18) || factor > exponent || width > 8 * size)
        return ul_corrupt(error, "an ALP vector cannot have exponent %u, factor %u and %u bits", exponent, factor,
                          width);
    const ul_span in = ul_span_from(values->in, start);
    const size_t packed = (n * width + 7) / 8, exceptions = ul_load(header + 2, 2);
    if (exceptions > n || packed + exceptions * (2 + size) > in.size) return cut_short(error);

    UL_TRY(ul_builder_reserve(&values->joined, values->pool, n * size, error));
    uint8_t *out = values->joined.data;
    values->kernels->unpack_deltas(out, size, &(ul_miniblocks){header + 4 + size, 1, n, ul_load(header + 4, size)}, in);
    if (size == 4) scale(out, n, 4, tens[factor], tenths[exponent]);
    else scale(out, n, 8, tens[factor], tenths[exponent]);
    for (size_t i = 0; i < exceptions; i++) {
        const size_t position = ul_load(in.data + packed + 2 * i, 2);
        if (position >= n) return ul_corrupt(error, "an ALP exception lies outside its vector");
        memcpy(out + position * size, in.data + packed + 2 * exceptions + i * size, size);
    }
    alp->decoded_end = index * alp->vector_size + n;
    return UNLAY_OK;
}

static unlay_status skip_alp(ul_values *values, size_t n, unlay_error *error)
{
    if (n > state_of(values)->count - values->at) return cut_short(error);
    values->at += n;
    return UNLAY_OK;
}

static unlay_status read_alp(ul_values *values, size_t n, uint8_t *room, ul_block *out, unlay_error *error)
{
    (void)out;
    const alp_state *alp = state_of(values);
    const size_t size = values->width;
    UL_TRY(skip_alp(values, n, error));
    for (size_t at = values->at - n, step; at < values->at; at += step, room += step * size) {
        if (at >= alp->decoded_end) UL_TRY(decode_vector(values, at / alp->vector_size, error));
        step = ul_min(values->at, alp->decoded_end) - at;
        memcpy(room, values->joined.data + at % alp->vector_size * size, step * size);
    }
    return UNLAY_OK;
}

const ul_encoding ul_alp = {UL_TYPE(FLOAT) | UL_TYPE(DOUBLE), open_alp, read_alp, skip_alp};
