/* What the conversions share. */
#pragma once

#include "base/type.h"
#include "convert/convert.h"

/* The bytes of a value in a block; 0 if there is no such type. */
UL_INLINE size_t ul_physical_width(unlay_physical physical, size_t type_length)
{
    switch (physical) {
    case UNLAY_BOOLEAN: return 1;
    case UNLAY_INT32:
    case UNLAY_FLOAT: return 4;
    case UNLAY_INT64:
    case UNLAY_DOUBLE: return 8;
    case UNLAY_INT96: return 12;
    case UNLAY_BYTE_ARRAY: return sizeof(ul_ref);
    case UNLAY_FIXED_LEN_BYTE_ARRAY: return type_length;
    }
    return 0;
}

/* 10^n, for n up to 19. */
UL_INLINE uint64_t ul_power_of_ten(int n)
{
    // clang-format off
    static const uint64_t powers[] = {
        1U, 10U, 100U, 1000U, 10000U, 100000U, 1000000U, 10000000U, 100000000U, 1000000000U, 10000000000U,
        100000000000U, 1000000000000U, 10000000000000U, 100000000000000U, 1000000000000000U, 10000000000000000U,
        100000000000000000U, 1000000000000000000U, 10000000000000000000U};
    // clang-format on
    return powers[n];
}

#define UL_SECONDS_PER_DAY INT64_C(86400)
#define UL_NANOS_PER_SECOND INT64_C(1000000000)
#define UL_EPOCH_JULIAN_DAY 2440588

/* 1900-01-01T00:00:00Z. From here on, Java's old and new calendars agree in every zone. */
#define UL_CALENDARS_AGREE INT64_C(-2208988800)

UL_INLINE int64_t ul_ticks_per_second(unlay_unit unit)
{
    return unit == UNLAY_SECONDS        ? 1
           : unit == UNLAY_MILLISECONDS ? 1000
           : unit == UNLAY_MICROSECONDS ? 1000000
                                        : UL_NANOS_PER_SECOND;
}

/* The digits of a second's fraction. */
UL_INLINE int32_t ul_unit_digits(unlay_unit unit) { return 3 * ((int32_t)unit - UNLAY_SECONDS); }

/* What 1 means in a date, a time, a timestamp or a duration. */
UL_INLINE int64_t ul_tick_nanoseconds(const unlay_type *type)
{
    return type->id == UNLAY_TYPE_DATE ? UL_SECONDS_PER_DAY * UL_NANOS_PER_SECOND
                                       : UL_NANOS_PER_SECOND / ul_ticks_per_second(type->unit);
}

/* Days since 1970 of a proleptic Gregorian date. Months and days count from 1. */
int64_t ul_days_from_civil(int64_t year, int64_t month, int64_t day);

typedef struct {
    int64_t year;
    unsigned month, day;
} ul_civil;

ul_civil ul_civil_from_days(int64_t days);

UL_INLINE bool ul_fits_int64(ul_i128 value) { return value >= INT64_MIN && value <= INT64_MAX; }

/* Whether any of n timestamps may lie before UL_CALENDARS_AGREE. It errs only towards true. */
bool ul_timestamps_look_old(const uint8_t *values, size_t n, unlay_unit unit);

/* Moves an instant before UL_CALENDARS_AGREE to the one that shows the same date and time in the proleptic
 * Gregorian calendar. A NULL zone is UTC. */
unlay_status ul_seconds_rebase(const ul_zone *zone, int64_t *seconds, unlay_error *error);
