#include "encoding/transcode.h"

static const ul_encoding *const encodings[] = {
    [UNLAY_PLAIN] = &ul_plain,
    [UNLAY_PLAIN_DICTIONARY] = &ul_dictionary_indices,
    [UNLAY_RLE] = &ul_rle_booleans,
    [UNLAY_DELTA_BINARY_PACKED] = &ul_delta_binary_packed,
    [UNLAY_DELTA_LENGTH_BYTE_ARRAY] = &ul_delta_length_byte_array,
    [UNLAY_DELTA_BYTE_ARRAY] = &ul_delta_byte_array,
    [UNLAY_RLE_DICTIONARY] = &ul_dictionary_indices,
    [UNLAY_BYTE_STREAM_SPLIT] = &ul_byte_stream_split,
    [UNLAY_ALP] = &ul_alp_floats,
};

static const ul_encoding *find(unlay_encoding encoding)
{
    return (size_t)encoding < UL_COUNT(encodings) ? encodings[encoding] : NULL;
}

unlay_status ul_values_open(ul_values *values, unlay_encoding encoding, ul_span in, size_t entries, unlay_error *error)
{
    const ul_encoding *found = find(encoding);
    const char *name = unlay_encoding_name((int)encoding);
    if (!found)
        return ul_fail(error, UNLAY_ERR_UNSUPPORTED, "values in encoding %s (%d) are not supported", name,
                       (int)encoding);
    if (!(found->types >> values->physical & 1))
        return ul_corrupt(error, "encoding %s cannot hold %s values", name, unlay_physical_name((int)values->physical));
    values->encoding = found;
    values->in = in;
    values->at = 0;
    values->entries = entries;
    values->longest_prefix = 0;
    return found->open ? found->open(values, error) : UNLAY_OK;
}

void ul_values_release(ul_values *values) { ul_builder_release(&values->joined); }

unlay_status ul_values_skip_by_reading(ul_values *values, size_t n, unlay_error *error)
{
    uint64_t room[UL_BLOCK];
    ul_block unused;
    for (size_t step; n; n -= step) {
        step = ul_min(n, UL_BLOCK);
        UL_TRY(ul_values_read(values, step, (uint8_t *)room, &unused, error));
    }
    return UNLAY_OK;
}

bool ul_encoding_can_write(unlay_encoding encoding, unlay_physical physical)
{
    const ul_encoding *found = find(encoding);
    return found && encoding != UNLAY_ALP && found->types >> physical & 1;
}

unlay_status ul_values_transcode(unlay_encoding encoding, const ul_plain_values *values, ul_builder *out,
                                 unlay_error *error)
{
    return encodings[encoding]->transcode(values, out, error);
}
