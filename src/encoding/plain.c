#include "encoding/values.h"

static unlay_status cut_short(unlay_error *error)
{
    return ul_corrupt(error, "PLAIN values run past the end of the page");
}

/* `at` counts bits for booleans and bytes for the rest. */
static unlay_status skip_plain(ul_values *values, size_t n, unlay_error *error)
{
    if (values->physical == UNLAY_BYTE_ARRAY) return ul_values_skip_by_reading(values, n, error);
    const size_t end = values->in.size * (values->physical == UNLAY_BOOLEAN ? 8 : 1);
    if (n * values->width > end - values->at) return cut_short(error);
    values->at += n * values->width;
    return UNLAY_OK;
}

static unlay_status read_plain(ul_values *values, size_t n, uint8_t *room, ul_block *out, unlay_error *error)
{
    if (values->physical == UNLAY_BYTE_ARRAY) {
        out->text = values->in;
        out->text_is_page = true;
        return values->kernels->split_strings((ul_ref *)(void *)room, n, values->in, &values->at) ? UNLAY_OK
                                                                                                  : cut_short(error);
    }
    size_t at = values->at;
    UL_TRY(skip_plain(values, n, error));
    if (values->physical != UNLAY_BOOLEAN) {
        out->data = values->in.data + at;
        return UNLAY_OK;
    }
    for (; n && at % 8; n--, at++) *room++ = values->in.data[at / 8] >> (at % 8) & 1;
    values->kernels->unpack8(room, n, ul_span_from(values->in, at / 8), 1);
    return UNLAY_OK;
}

const ul_encoding ul_plain = {UL_ALL_TYPES, NULL, read_plain, skip_plain};
