/* DELTA_LENGTH_BYTE_ARRAY, and DELTA_BYTE_ARRAY, whose suffixes are stored that way. */
#include "encoding/delta.h"
#include "encoding/values.h"

typedef struct {
    ul_delta lengths, prefixes;
} streams;
UL_ENCODING_STATE(streams);

/* Opens a stream of lengths at the front of the page and moves the page past it. */
static unlay_status open_stream(ul_values *values, ul_delta *stream, unlay_error *error)
{
    UL_TRY(ul_delta_open(stream, values->in, 4, error));
    if (ul_delta_left(stream) > values->entries)
        return ul_corrupt(error, "%zu string lengths in a page of %zu values", ul_delta_left(stream), values->entries);
    return ul_delta_following(stream, &values->in, error);
}

static unlay_status open_lengths(ul_values *values, unlay_error *error)
{
    return open_stream(values, &state_of(values)->lengths, error);
}

static unlay_status take_text(ul_values *values, uint64_t size, unlay_error *error)
{
    if (size > values->in.size - values->at)
        return ul_corrupt(error, "delta-encoded strings run past the end of the page");
    values->at += size;
    return UNLAY_OK;
}

/* Strings of these lengths end to end from `start`. The refs are right if the end, which it returns, fits 32 bits. */
static uint64_t place_strings(const ul_kernels *kernels, ul_ref *restrict refs, const uint32_t *lengths, size_t n,
                              size_t start, uint32_t *longest)
{
    _Alignas(64) uint32_t ends[UL_BLOCK];
    const uint64_t end = kernels->running_sum(ends, (ul_table){lengths, n, 4}, start);
    for (size_t i = 0; i < n; i++) refs[i] = (ul_ref){ends[i] - lengths[i], lengths[i]};
    *longest = kernels->largest((ul_indices){lengths, n, 4});
    return start + n * *longest <= UINT32_MAX ? end : start + kernels->measure(refs, n).total;
}

static unlay_status read_lengths(ul_values *values, size_t n, uint8_t *room, ul_block *out, unlay_error *error)
{
    _Alignas(64) uint32_t lengths[UL_BLOCK];
    uint32_t longest;
    UL_TRY(ul_delta_read(&state_of(values)->lengths, values->kernels, lengths, n, error));
    const uint64_t end = place_strings(values->kernels, (void *)room, lengths, n, values->at, &longest);
    out->text = values->in;
    out->text_is_page = out->is_adjacent = true;
    return take_text(values, end - values->at, error);
}

static unlay_status open_prefixed(ul_values *values, unlay_error *error)
{
    UL_TRY(open_stream(values, &state_of(values)->prefixes, error));
    UL_TRY(open_lengths(values, error));
    if (!values->prefixes_cross_pages) values->latest_length = 0;

    /* A small page can grow to a great many bytes, so readers need a bound before they take a block.
     * No prefix is longer than all the text, which is close enough for a small page. */
    values->longest_prefix = values->latest_length + values->in.size;
    if (values->longest_prefix <= 4 * UL_KIB) return UNLAY_OK;
    _Alignas(64) uint32_t prefixes[UL_BLOCK];
    ul_delta walk = state_of(values)->prefixes;
    values->longest_prefix = 0;
    for (size_t n; (n = ul_min(ul_delta_left(&walk), UL_BLOCK));) {
        UL_TRY(ul_delta_read(&walk, values->kernels, prefixes, n, error));
        values->longest_prefix = ul_max(values->longest_prefix, values->kernels->largest((ul_indices){prefixes, n, 4}));
    }
    return UNLAY_OK;
}

/* The next n strings' places if they were joined behind what they need of the latest one, which is moved to the front.
 */
static unlay_status lay_out(ul_values *values, size_t n, uint32_t *restrict prefixes, ul_ref *refs, uint64_t *end,
                            uint32_t *longest, unlay_error *error)
{
    _Alignas(64) uint32_t room[16 + UL_BLOCK];
    uint32_t *lengths = room + 16, *previous = lengths - 1, signs = 0;
    UL_TRY(ul_delta_read(&state_of(values)->prefixes, values->kernels, prefixes, n, error));
    UL_TRY(ul_delta_read(&state_of(values)->lengths, values->kernels, lengths, n, error));
    uint64_t taken = 0;
    for (size_t i = 0; i < n; i++) {
        signs |= lengths[i] | prefixes[i];
        taken += lengths[i];
        lengths[i] += prefixes[i];
    }
    *previous = (uint32_t)values->latest_length;
    for (size_t i = 0; i < n; i++) signs |= lengths[i] | (previous[i] - prefixes[i]);
    if (signs >> 31) {
        for (size_t i = 0; i < n; i++)
            if (prefixes[i] > previous[i])
                return ul_corrupt(error, "a DELTA_BYTE_ARRAY prefix of %u bytes follows a value of %u", prefixes[i],
                                  previous[i]);
        return ul_corrupt(error, "a DELTA_BYTE_ARRAY value has a negative length, or one of 2 GiB or more");
    }
    ul_builder *joined = &values->joined;
    if (*prefixes) memmove(joined->data, ul_builder_end(joined) - values->latest_length, *prefixes);
    joined->size = *prefixes;
    *end = place_strings(values->kernels, refs, lengths, n, joined->size, longest);
    return take_text(values, taken, error);
}

static unlay_status read_prefixed(ul_values *values, size_t n, uint8_t *room, ul_block *out, unlay_error *error)
{
    _Alignas(64) uint32_t prefixes[UL_BLOCK];
    ul_ref fixed[UL_BLOCK];
    const bool is_fixed = values->physical == UNLAY_FIXED_LEN_BYTE_ARRAY;
    ul_ref *refs = is_fixed ? fixed : (ul_ref *)(void *)room;
    const ul_span suffixes = ul_span_from(values->in, values->at);
    uint64_t end;
    uint32_t longest;
    UL_TRY(lay_out(values, n, prefixes, refs, &end, &longest, error));
    if (end > UINT32_MAX) return ul_fail(error, UNLAY_ERR_LIMIT, "neighbouring DELTA_BYTE_ARRAY values exceed 4 GiB");
    const bool is_misfit = is_fixed && (longest != values->width || end - *prefixes != n * longest);
    for (size_t i = 0; is_misfit && i < n; i++)
        if (refs[i].length != values->width)
            return ul_corrupt(error, "a value of %u bytes where the schema says %zu", refs[i].length, values->width);

    ul_builder *joined = &values->joined;
    const size_t first = joined->size;
    UL_TRY(ul_builder_reserve(joined, values->pool, end - first + UL_SLACK, error));
    values->kernels->join_prefixes(joined->data, joined->capacity, first, prefixes, refs, n, longest, suffixes);
    joined->size = end;
    values->latest_length = refs[n - 1].length;
    if (is_fixed) out->data = joined->data + first;
    out->text = (ul_span){joined->data, end};
    out->is_adjacent = true;
    return UNLAY_OK;
}

/* Each suffix is written over the one string that is kept. */
static unlay_status skip_prefixed(ul_values *values, size_t n, unlay_error *error)
{
    _Alignas(64) uint32_t prefixes[UL_BLOCK];
    ul_ref refs[UL_BLOCK];
    for (size_t step; n; n -= step) {
        step = ul_min(n, UL_BLOCK);
        size_t at = values->at;
        uint64_t end;
        uint32_t longest;
        UL_TRY(lay_out(values, step, prefixes, refs, &end, &longest, error));
        if (values->latest_length + values->at - at > INT32_MAX)
            return ul_fail(error, UNLAY_ERR_LIMIT, "neighbouring DELTA_BYTE_ARRAY values exceed 2 GiB");
        for (size_t i = 0; i < step; i++) {
            values->joined.size = prefixes[i];
            UL_TRY(ul_builder_append(&values->joined, values->pool, values->in.data + at, refs[i].length - prefixes[i],
                                     error));
            at += refs[i].length - prefixes[i];
        }
        values->latest_length = values->joined.size;
    }
    return UNLAY_OK;
}

const ul_encoding ul_delta_lengths = {UL_TYPE(BYTE_ARRAY), open_lengths, read_lengths, ul_values_skip_by_reading};
const ul_encoding ul_delta_prefixes = {UL_TYPE(BYTE_ARRAY) | UL_TYPE(FIXED_LEN_BYTE_ARRAY), open_prefixed,
                                       read_prefixed, skip_prefixed};
