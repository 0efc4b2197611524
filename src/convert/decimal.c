/* Unscaled decimals, to little-endian two's complement of the wanted width. */
#include "convert/kinds.h"

static unlay_status too_wide(const ul_conversion *how, unlay_error *error)
{
    return ul_fail(error, UNLAY_ERR_VALUE, "a decimal value does not fit in %zu bytes", how->out_width);
}

unlay_status ul_decimal_from_integers(const ul_conversion *how, uint8_t *out, ul_physical_values in, unlay_error *error)
{
    const size_t from = how->in_width, to = how->out_width;
    if (to == 16) {
        how->kernels->decimal_from_int(out, in.n, in.data, from);
        return UNLAY_OK;
    }
    for (size_t i = 0; i < in.n; i++, out += to) {
        const int64_t value = from == 4 ? ul_load_signed(in.data + 4 * i, 4) : ul_load_signed(in.data + 8 * i, 8);
        if (to == 4) {
            if (value < INT32_MIN || value > INT32_MAX) return too_wide(how, error);
            ul_store(out, (uint64_t)value, 4);
        } else {
            ul_store(out, (uint64_t)value, 8);
            for (size_t at = 8; at < to; at += 8) ul_store(out + at, (uint64_t)(value >> 63), 8);
        }
    }
    return UNLAY_OK;
}

/* False if `value` does not fit. No bytes at all are zero, as in other readers. */
static bool from_big_endian(uint8_t *out, size_t width, ul_span value)
{
    const uint8_t sign = value.size && value.data[0] & 0x80 ? 0xff : 0;
    for (; value.size > width; value = ul_span_from(value, 1))
        if (value.data[0] != sign || (value.data[1] ^ sign) & 0x80) return false;
    memset(out, sign, width);
    for (size_t i = 0; i < value.size; i++) out[i] = value.data[value.size - 1 - i];
    return true;
}

/* 17 to 32 bytes to 32, a word at a time. */
UL_INLINE void from_long_big_endian(uint8_t *out, const uint8_t *in, size_t size)
{
    const int64_t top = (int64_t)__builtin_bswap64(ul_load64(in));
    const size_t whole = (size - 1) / 8;
    ul_store(out + 24, (uint64_t)(top >> 63), 8);
    for (size_t k = 0; k < 3; k++)
        ul_store(out + 8 * k, k < whole ? __builtin_bswap64(ul_load64(in + size - 8 * k - 8)) : 0, 8);
    ul_store(out + 8 * whole, (uint64_t)(top >> 8 * (8 * whole + 8 - size)), 8);
}

unlay_status ul_decimal_from_fixed(const ul_conversion *how, uint8_t *out, ul_physical_values in, unlay_error *error)
{
    const size_t from = how->in_width, to = how->out_width;
    if (to == 16 && from <= 16) {
        how->kernels->decimal_from_bytes(out, in.n, in.data, from);
        return UNLAY_OK;
    }
    if (from > 16 && from <= to) {
        for (size_t i = 0; i < in.n; i++) from_long_big_endian(out + 32 * i, in.data + i * from, from);
        return UNLAY_OK;
    }
    for (size_t i = 0; i < in.n; i++)
        if (!from_big_endian(out + i * to, to, (ul_span){in.data + i * from, from})) return too_wide(how, error);
    return UNLAY_OK;
}

unlay_status ul_decimal_from_variable(const ul_conversion *how, uint8_t *out, ul_physical_values in, unlay_error *error)
{
    const size_t to = how->out_width;
    for (size_t i = 0; i < in.n; i++, out += to) {
        ul_ref ref;
        memcpy(&ref, in.data + i * sizeof ref, sizeof ref);
        const ul_span value = {in.text.data + ref.start, ref.length};
        if (to == 16 && value.size >= 1 && value.size <= 8 && in.text.size - ref.start >= 8) {
            /* The usual case in one load: the shift drops the bytes that follow and extends the sign. */
            const ul_i128 wide = (int64_t)__builtin_bswap64(ul_load64(value.data)) >> (64 - 8 * value.size);
            memcpy(out, &wide, sizeof wide);
        } else if (!from_big_endian(out, to, value)) {
            return too_wide(how, error);
        }
    }
    return UNLAY_OK;
}
