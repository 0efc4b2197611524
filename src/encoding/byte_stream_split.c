#include "encoding/values.h"

static unlay_status open_split(ul_values *values, unlay_error *error)
{
    if (!values->width || values->in.size % values->width || values->in.size / values->width > values->entries)
        return ul_corrupt(error, "%zu bytes of BYTE_STREAM_SPLIT do not fit up to %zu values of %zu bytes",
                          values->in.size, values->entries, values->width);
    return UNLAY_OK;
}

static unlay_status skip_split(ul_values *values, size_t n, unlay_error *error)
{
    if ((values->at + n) * values->width > values->in.size)
        return ul_corrupt(error, "BYTE_STREAM_SPLIT data ends early");
    values->at += n;
    return UNLAY_OK;
}

static unlay_status read_split(ul_values *values, size_t n, uint8_t *room, ul_block *out, unlay_error *error)
{
    (void)out;
    UL_TRY(skip_split(values, n, error));
    values->kernels->unsplit(room, n, values->in.data + values->at - n, values->in.size / values->width, values->width);
    return UNLAY_OK;
}

const ul_encoding ul_byte_stream_split = {UL_TYPE(INT32) | UL_TYPE(INT64) | UL_TYPE(FLOAT) | UL_TYPE(DOUBLE) |
                                              UL_TYPE(FIXED_LEN_BYTE_ARRAY),
                                          open_split, read_split, skip_split};
