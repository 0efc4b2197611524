#include "convert/store.h"

#include <inttypes.h>

#include "convert/kinds.h"
#include "convert/wide.h"

static unlay_status widen(const ul_storing *how, uint8_t *restrict out, const uint8_t *restrict in, size_t n,
                          unlay_error *error)
{
    typedef int16_t loose_i16 __attribute__((aligned(1)));
    typedef uint16_t loose_u16 __attribute__((aligned(1)));
    typedef int32_t loose_i32 __attribute__((aligned(1)));
    (void)error;
#define WIDEN(type)                                                                                                    \
    for (size_t i = 0; i < n; i++) ((loose_i32 *)out)[i] = (int32_t)((const type *)in)[i]
    if (how->type.id == UNLAY_TYPE_INT8) WIDEN(int8_t);
    else if (how->type.id == UNLAY_TYPE_UINT8) WIDEN(uint8_t);
    else if (how->type.id == UNLAY_TYPE_INT16) WIDEN(loose_i16);
    else WIDEN(loose_u16);
    return UNLAY_OK;
}

/* The kernels start from 16 bytes, so narrower decimals are widened first. */
static bool resize_by_kernels(const ul_storing *how, uint8_t *out, const uint8_t *in, size_t n)
{
    const ul_kernels *kernels = how->kernels;
    const size_t from = how->in_width, to = how->out_width;
    const bool is_big_endian = how->physical == UNLAY_FIXED_LEN_BYTE_ARRAY;
    ul_i128 room[512];
    for (size_t step; n; n -= step, in += step * from, out += step * to) {
        step = from == 16 ? n : ul_min(n, UL_COUNT(room));
        if (from < 16) kernels->decimal_from_int(room, step, in, from);
        const void *wide = from == 16 ? (const void *)in : room;
        if (!(is_big_endian ? kernels->decimal_to_bytes : kernels->decimal_to_int)(out, step, wide, to)) return false;
    }
    return true;
}

static bool resize_decimals(const ul_storing *how, uint8_t *out, const uint8_t *in, size_t n)
{
    const size_t from = how->in_width, to = how->out_width;
    const bool is_big_endian = how->physical == UNLAY_FIXED_LEN_BYTE_ARRAY;
    if (from <= 16 && to <= 16) return resize_by_kernels(how, out, in, n);
    for (size_t i = 0; i < n; i++, in += from, out += to) {
        if (to < from && !ul_wide_fits(ul_wide_load(in, from, true), to, true)) return false;
        const uint8_t sign = in[from - 1] & 0x80 ? 0xff : 0;
        for (size_t b = 0; b < to; b++) out[is_big_endian ? to - 1 - b : b] = b < from ? in[b] : sign;
    }
    return true;
}

static unlay_status store_decimals(const ul_storing *how, uint8_t *out, const uint8_t *in, size_t n, unlay_error *error)
{
    if (resize_decimals(how, out, in, n)) return UNLAY_OK;
    char type[UL_TYPE_TEXT];
    return ul_fail(error, UNLAY_ERR_VALUE, "a value has too many digits for %s, and does not fit in its %zu bytes",
                   ul_type_text(&how->type, type), how->out_width);
}

static unlay_status refuse_time(const ul_storing *how, int64_t ticks, const char *problem, const char *stored,
                                unlay_error *error)
{
    char type[UL_TYPE_TEXT];
    return ul_fail(error, UNLAY_ERR_VALUE, "the %s value %" PRId64 " %s %s", ul_type_text(&how->type, type), ticks,
                   problem, stored);
}

UL_INLINE unlay_status rescale(const ul_storing *how, uint8_t *out, const uint8_t *in, size_t n, int64_t factor,
                               int64_t divisor, unlay_error *error)
{
    const char *unit = how->type.id == UNLAY_TYPE_DATE ? "days" : unlay_unit_name((int)how->stored_unit);
    const size_t from = how->in_width, to = how->out_width;
    for (size_t i = 0; i < n; i++) {
        const int64_t ticks = from == 8 ? ul_load_signed(in + 8 * i, 8) : ul_load_signed(in + 4 * i, 4);
        int64_t stored;
        if (ticks % divisor) return refuse_time(how, ticks, "has digits finer than the stored unit,", unit, error);
        if (__builtin_mul_overflow(ticks / divisor, factor, &stored) || (to == 4 && stored != (int32_t)stored))
            return refuse_time(how, ticks, "is out of range for the stored unit,", unit, error);
        if (to == 8) ul_store(out + 8 * i, (uint64_t)stored, 8);
        else ul_store(out + 4 * i, (uint64_t)stored, 4);
    }
    return UNLAY_OK;
}

/* The usual divisors are constants. */
static unlay_status change_unit(const ul_storing *how, uint8_t *out, const uint8_t *in, size_t n, unlay_error *error)
{
    const int64_t from = ul_ticks_per_second(how->type.unit), to = ul_ticks_per_second(how->stored_unit);
    if (to >= from) return rescale(how, out, in, n, to / from, 1, error);
    return from / to == 1000 ? rescale(how, out, in, n, 1, 1000, error) : rescale(how, out, in, n, 1, from / to, error);
}

static unlay_status store_days(const ul_storing *how, uint8_t *out, const uint8_t *in, size_t n, unlay_error *error)
{
    return rescale(how, out, in, n, 1, UL_SECONDS_PER_DAY * ul_ticks_per_second(UNLAY_MILLISECONDS), error);
}

/* Readers disagree on the sign of the day, so none before the first Julian one, in 4713 BC, is written. */
UL_INLINE unlay_status int96_from(unlay_unit unit, const ul_storing *how, uint8_t *out, const uint8_t *in, size_t n,
                                  unlay_error *error)
{
    const int64_t per_second = ul_ticks_per_second(unit), per_day = UL_SECONDS_PER_DAY * per_second;
    for (size_t i = 0; i < n; i++, out += 12) {
        const int64_t ticks = ul_load_signed(in + 8 * i, 8), rest = ticks % per_day;
        const int64_t day = ul_floor_div(ticks, per_day) + UL_EPOCH_JULIAN_DAY;
        if (day < 0 || day > INT32_MAX) return refuse_time(how, ticks, "is out of range for", "INT96", error);
        ul_store(out, (uint64_t)((rest < 0 ? rest + per_day : rest) * (UL_NANOS_PER_SECOND / per_second)), 8);
        ul_store(out + 8, (uint64_t)day, 4);
    }
    return UNLAY_OK;
}

static unlay_status store_int96(const ul_storing *how, uint8_t *out, const uint8_t *in, size_t n, unlay_error *error)
{
    switch (how->type.unit) {
    case UNLAY_SECONDS: return int96_from(UNLAY_SECONDS, how, out, in, n, error);
    case UNLAY_MILLISECONDS: return int96_from(UNLAY_MILLISECONDS, how, out, in, n, error);
    case UNLAY_MICROSECONDS: return int96_from(UNLAY_MICROSECONDS, how, out, in, n, error);
    default: return int96_from(UNLAY_NANOSECONDS, how, out, in, n, error);
    }
}

static unlay_status store_intervals(const ul_storing *how, uint8_t *out, const uint8_t *in, size_t n,
                                    unlay_error *error)
{
    (void)how;
    for (size_t i = 0; i < n; i++, in += 16, out += 12) {
        const int64_t months = ul_load_signed(in, 4), days = ul_load_signed(in + 4, 4);
        const int64_t nanos = ul_load_signed(in + 8, 8), millis = nanos / 1000000;
        const char *problem = (months | days | nanos) < 0 ? "negative parts"
                              : nanos % 1000000           ? "digits finer than milliseconds"
                              : millis > UINT32_MAX       ? "room for 2^32 milliseconds"
                                                          : NULL;
        if (problem)
            return ul_fail(error, UNLAY_ERR_VALUE,
                           "an interval of %" PRId64 " months, %" PRId64 " days and %" PRId64
                           " ns cannot be stored: Parquet's INTERVAL has no %s",
                           months, days, nanos, problem);
        memcpy(out, in, 8);
        ul_store(out + 8, (uint64_t)millis, 4);
    }
    return UNLAY_OK;
}

static ul_store_values *pick(const ul_storing *how)
{
    const unlay_type *type = &how->type;
    const bool is_resized = how->in_width != how->out_width;
    switch (type->id) {
    case UNLAY_TYPE_DECIMAL: return is_resized || how->physical == UNLAY_FIXED_LEN_BYTE_ARRAY ? store_decimals : NULL;
    case UNLAY_TYPE_INTERVAL: return store_intervals;
    case UNLAY_TYPE_DATE: return is_resized ? store_days : NULL;
    case UNLAY_TYPE_TIME:
    case UNLAY_TYPE_TIMESTAMP:
        return how->physical == UNLAY_INT96 ? store_int96 : how->stored_unit != type->unit ? change_unit : NULL;
    default: return ul_type_is_integer(type->id) && is_resized ? widen : NULL;
    }
}

void ul_storing_init(ul_storing *how, const unlay_type *type, unlay_physical physical, size_t type_length,
                     unlay_unit stored_unit, const ul_kernels *kernels)
{
    *how = (ul_storing){.kernels = kernels,
                        .type = *type,
                        .physical = physical,
                        .stored_unit = stored_unit == UNLAY_UNIT_AUTO ? type->unit : stored_unit,
                        .in_width = type->id == UNLAY_TYPE_DATE && type->unit ? 8 : ul_type_width(type),
                        .out_width = physical == UNLAY_BYTE_ARRAY ? 0 : ul_physical_width(physical, type_length)};
    how->run = pick(how);
}
