/* Casts from and to strings and bytes. */
#include <stdlib.h>

#include "base/text.h"
#include "convert/cast_parts.h"
#include "convert/print.h"

_Static_assert(UL_CAST_TEXT_ROOM >= UNLAY_SCALAR_TEXT_SIZE, "room for any scalar");

/* The usual widths take no call. */
UL_INLINE void store_low_bytes(uint8_t *out, ul_u128 bits, size_t width)
{
    if (width == 4) ul_store(out, (uint64_t)bits, 4);
    else if (width == 8) ul_store(out, (uint64_t)bits, 8);
    else memcpy(out, &bits, width);
}

/* digits / 10^places */
typedef struct {
    int64_t digits;
    int places;
} short_number;

/* Most numbers are a few digits, perhaps with a minus and a point. False for any other text. */
UL_INLINE bool parse_short(ul_span text, short_number *out)
{
    if (!text.size || text.size > 18) return false;
    const bool is_negative = text.data[0] == '-';
    const uint8_t *at = text.data + is_negative, *const end = text.data + text.size, *point = end - 1;
    int64_t digits = 0;
    for (; at < end; at++) {
        if (*at - (unsigned)'0' < 10) digits = 10 * digits + (*at - '0');
        else if (*at == '.' && point == end - 1 && at < point) point = at;
        else return false;
    }
    *out = (short_number){digits * (1 - 2 * is_negative), (int)(end - 1 - point)};
    return digits || !is_negative; /* which leaves out -0 and a lone minus */
}

/* False if it takes more than one operation, or does not fit. */
UL_INLINE bool store_short(const ul_cast_side *to, uint8_t *out, short_number number)
{
    if (to->is_float) {
        /* Dividing two numbers that the type holds gives the nearest value. */
        const bool holds_both = to->width == 8 ? !(llabs(number.digits) >> 53)
                                               : to->width == 4 && !(llabs(number.digits) >> 24) && number.places <= 10;
        if (!holds_both) return false;
        const double real = (double)number.digits / (double)(int64_t)ul_power_of_ten(number.places);
        store_low_bytes(out, ul_real_to_float(real, to->width), to->width);
        return true;
    }
    const int64_t gain = (to->type.id == UNLAY_TYPE_DECIMAL ? (int64_t)to->type.scale : 0) - number.places;
    if (gain < 0 || gain > 18 || to->width > 16) return false;
    const ul_i128 count = (ul_i128)number.digits * (int64_t)ul_power_of_ten((int)gain);
    if (count < ul_wide_cut(to->low) || count > ul_wide_cut(to->high)) return false;
    store_low_bytes(out, (ul_u128)count, to->width);
    return true;
}

static ul_cast_outcome read_number(const ul_cast *cast, uint8_t *out, ul_span text)
{
    short_number small;
    if (parse_short(text, &small) && store_short(&cast->to, out, small)) return UL_CAST_FITS;
    ul_number number;
    double real;
    if (ul_parse_number(text, &number)) return ul_cast_store_number(cast, out, &number);
    if (!cast->to.is_float || !ul_parse_special_real(text, &real)) return UL_CAST_UNREADABLE;
    ul_store(out, ul_real_to_float(real, cast->to.width), cast->to.width);
    return UL_CAST_FITS;
}

static ul_cast_outcome read_bool(uint8_t *out, ul_span text)
{
    *out = ul_text_is_word(text, "true") || ul_span_is(text, "1");
    return *out || ul_text_is_word(text, "false") || ul_span_is(text, "0") ? UL_CAST_FITS : UL_CAST_UNREADABLE;
}

static ul_cast_outcome read_moment(const ul_cast *cast, uint8_t *out, ul_span text)
{
    const unlay_type *type = &cast->to.type;
    ul_moment moment;
    if (!(type->id == UNLAY_TYPE_TIME ? ul_parse_time : ul_parse_timestamp)(text, &moment)) return UL_CAST_UNREADABLE;
    const ul_i128 nanoseconds = (ul_i128)moment.seconds * UL_NANOS_PER_SECOND + moment.nanoseconds;
    return ul_cast_store_count(cast, out, ul_ticks_of(nanoseconds, type));
}

/* A number between two words. */
static bool take_part(ul_span *text, const char *before, ul_number *out, const char *after)
{
    return ul_take_text(text, before) && ul_number_take(text, out) && ul_take_text(text, after);
}

static ul_cast_outcome read_duration(const ul_cast *cast, uint8_t *out, ul_span text)
{
    const bool is_negative = ul_take_text(&text, "-");
    ul_number seconds;
    if (!take_part(&text, "PT", &seconds, "S") || text.size) return UL_CAST_UNREADABLE;
    seconds.is_negative ^= is_negative;
    return ul_cast_store_count(cast, out, ul_number_scale(&seconds, ul_unit_digits(cast->to.type.unit)));
}

static ul_cast_outcome read_interval(uint8_t *out, ul_span text)
{
    static const struct {
        const char *before, *after;
        size_t width;
        int32_t scale;
    } parts[] = {{"P", "M", 4, 0}, {"", "D", 4, 0}, {"T", "S", 8, 9}};
    for (size_t i = 0; i < UL_COUNT(parts); out += parts[i++].width) {
        ul_number number;
        if (!take_part(&text, parts[i].before, &number, parts[i].after)) return UL_CAST_UNREADABLE;
        const ul_rounded count = ul_number_scale(&number, parts[i].scale);
        if (!ul_wide_fits(count.floor, parts[i].width, true)) return UL_CAST_OUT_OF_RANGE;
        if (!count.is_exact) return UL_CAST_INEXACT;
        memcpy(out, &count.floor, parts[i].width);
    }
    return text.size ? UL_CAST_UNREADABLE : UL_CAST_FITS;
}

static ul_cast_outcome read_text(const ul_cast *cast, uint8_t *out, ul_span text)
{
    switch (cast->to.type.id) {
    case UNLAY_TYPE_BOOL: return read_bool(out, text);
    case UNLAY_TYPE_DATE:
    case UNLAY_TYPE_TIME:
    case UNLAY_TYPE_TIMESTAMP: return read_moment(cast, out, text);
    case UNLAY_TYPE_DURATION: return read_duration(cast, out, text);
    case UNLAY_TYPE_INTERVAL: return read_interval(out, text);
    case UNLAY_TYPE_FIXED_BINARY:
        if (text.size != cast->to.width) return UL_CAST_UNREADABLE;
        ul_copy(out, text.data, text.size);
        return UL_CAST_FITS;
    default: return read_number(cast, out, text);
    }
}

unlay_status ul_cast_from_text(const ul_cast *cast, uint8_t *out, ul_span text, unlay_error *error)
{
    const ul_cast_outcome outcome = read_text(cast, out, text);
    return outcome == UL_CAST_FITS ? UNLAY_OK : ul_cast_refuse(cast, outcome, text, error);
}

unlay_status ul_cast_to_text(const ul_cast *cast, const uint8_t *value, char room[UL_CAST_TEXT_ROOM], ul_span *out,
                             unlay_error *error)
{
    if (cast->from.type.id != UNLAY_TYPE_FIXED_BINARY) {
        const ul_print_style style = {.is_sql = true, .offset = ul_cast_offset(cast, value)};
        *out = (ul_span){(const uint8_t *)room, (size_t)(ul_print_scalar(room, &cast->from.type, value, style) - room)};
        return UNLAY_OK;
    }
    *out = (ul_span){value, cast->from.width};
    for (size_t at = 0; at < out->size && cast->to.type.id == UNLAY_TYPE_STRING;) {
        const size_t length = ul_utf8_length(ul_span_from(*out, at));
        if (!length) return ul_cast_refuse(cast, UL_CAST_UNREADABLE, *out, error);
        at += length;
    }
    return UNLAY_OK;
}
