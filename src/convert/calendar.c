/* From the hybrid Julian calendar of java.util to the proleptic Gregorian one, keeping the date and time that
 * the writer saw. The results are Spark's. */
#include <inttypes.h>

#include "convert/kinds.h"
#include "convert/zone.h"

#define FIRST_GREGORIAN_DAY (-141427) /* 1582-10-15 */
#define JULIAN_MARCH_OF_YEAR_0 (-719470)
#define GREGORIAN_MARCH_OF_YEAR_0 (-719468)

int64_t ul_days_from_civil(int64_t year, int64_t month, int64_t day)
{
    year -= month <= 2;
    const int64_t leap_days = ul_floor_div(year, 4) - ul_floor_div(year, 100) + ul_floor_div(year, 400);
    return GREGORIAN_MARCH_OF_YEAR_0 + 365 * year + leap_days + (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
}

/* Years start in March here, so that a leap day ends its year, its century and its 400 years. */
ul_civil ul_civil_from_days(int64_t days)
{
    const int64_t quarters = 4 * (days - GREGORIAN_MARCH_OF_YEAR_0) + 3, century = ul_floor_div(quarters, 146097);
    const unsigned of_century = (unsigned)(quarters - century * 146097) | 3, of_year = of_century % 1461 / 4;
    const unsigned month = (5 * of_year + 2) / 153;
    return (ul_civil){100 * century + of_century / 1461 + (month >= 10), (month + 2) % 12 + 1,
                      of_year - (153 * month + 2) / 5 + 1};
}

/* With years that start in March, a 29 February that only the Julian calendar has becomes 1 March. */
static int64_t rebase_days(int64_t days)
{
    if (days >= FIRST_GREGORIAN_DAY) return days;
    const int64_t century = ul_floor_div(days - JULIAN_MARCH_OF_YEAR_0, 36525);
    return days + 2 - century + (century >> 2);
}

/* Whether a value is below `limit`, or so large that the difference wraps. Gathering sign bits needs no
 * compare, so that it vectorises on any CPU; the fixed inner count lets compilers do so at -O2. */
UL_INLINE bool any_below(const uint8_t *values, size_t n, size_t width, int64_t limit)
{
    enum { STEP = 16 };
    uint64_t signs = 0;
    size_t i = 0;
    for (; i + STEP <= n; i += STEP)
        for (size_t j = 0; j < STEP; j++) signs |= ul_load(values + (i + j) * width, width) - (uint64_t)limit;
    for (; i < n; i++) signs |= ul_load(values + i * width, width) - (uint64_t)limit;
    /* A difference that wraps the other way is impossible, because `limit` is negative. */
    return signs >> (8 * width - 1) & 1;
}

unlay_status ul_dates_rebase(const ul_conversion *how, uint8_t *out, ul_physical_values in, unlay_error *error)
{
    (void)how;
    (void)error;
    ul_copy(out, in.data, 4 * in.n);
    if (!any_below(out, in.n, 4, FIRST_GREGORIAN_DAY)) return UNLAY_OK;
    for (size_t i = 0; i < in.n; i++) ul_store(out + 4 * i, (uint64_t)rebase_days(ul_load_signed(out + 4 * i, 4)), 4);
    return UNLAY_OK;
}

bool ul_timestamps_look_old(const uint8_t *values, size_t n, unlay_unit unit)
{
    return any_below(values, n, 8, UL_CALENDARS_AGREE * ul_ticks_per_second(unit));
}

/* Before 1900, java.util gives a zone its modern standard offset, and java.time its true one. */
unlay_status ul_seconds_rebase(const ul_zone *zone, int64_t *seconds, unlay_error *error)
{
    static const ul_zone utc = {.name = "UTC", .is_known = true};
    if (!zone) zone = &utc;
    if (!zone->is_known)
        return ul_fail(
            error, UNLAY_ERR_UNSUPPORTED,
            "a timestamp before 1900 must be rebased in the writer's time zone \"%.*s\", which this system's "
            "zone data lacks; install it, or read with calendar=\"stored\"",
            UL_SHOW(ul_span_of(zone->name)));
    const int64_t written = *seconds + zone->standard_offset, days = ul_floor_div(written, UL_SECONDS_PER_DAY);
    const int64_t local = written + (rebase_days(days) - days) * UL_SECONDS_PER_DAY;
    /* Of a local time that came twice Spark takes the later, unless java.util's offset changes within a day. */
    const int64_t next_day = *seconds + UL_SECONDS_PER_DAY;
    const bool later =
        next_day < UL_CALENDARS_AGREE || ul_zone_period_at(zone, next_day).offset == zone->standard_offset;
    *seconds = local - ul_zone_offset_of_local(zone, local, later);
    return UNLAY_OK;
}

unlay_status ul_timestamps_rebase(const ul_conversion *how, uint8_t *out, ul_physical_values in, unlay_error *error)
{
    ul_copy(out, in.data, 8 * in.n);
    if (!ul_timestamps_look_old(out, in.n, how->type.unit)) return UNLAY_OK;
    const int64_t per_second = ul_ticks_per_second(how->type.unit);
    for (size_t i = 0; i < in.n; i++) {
        const int64_t stored = ul_load_signed(out + 8 * i, 8), seconds = ul_floor_div(stored, per_second);
        if (seconds >= UL_CALENDARS_AGREE) continue;
        int64_t rebased = seconds;
        const bool has_room = seconds > INT64_MIN / 2; /* for the offsets; only a count of seconds can lack it */
        if (has_room) UL_TRY(ul_seconds_rebase(how->zone, &rebased, error));
        const ul_i128 ticks = stored + (ul_i128)(rebased - seconds) * per_second;
        if (!has_room || !ul_fits_int64(ticks))
            return ul_fail(error, UNLAY_ERR_VALUE,
                           "the timestamp %" PRId64 " %s is too old to be rebased; read with calendar=\"stored\"",
                           stored, unlay_unit_name((int)how->type.unit));
        ul_store(out + 8 * i, (uint64_t)ticks, 8);
    }
    return UNLAY_OK;
}
