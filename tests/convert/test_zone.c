/* The rule at the end of a zone's file, against the C library's reading of the same text. */
#include <time.h>

#include "../support/arena.h"
#include "convert/zone.h"

#define LISTED_UNTIL 1000000000
#define YEAR INT64_C(31556952)

TestSuite(zone, .init = open_arena, .fini = close_arena);

/* A slim file: an empty first block, one transition, and the rule. */
static const ul_zone *zone_with(const char *rule)
{
    const uint8_t header[44] = {'T', 'Z', 'i', 'f', '3'};
    uint8_t block[44 + 9 + 6] = {'T', 'Z', 'i', 'f', '3', [35] = 1, [39] = 1};
    ul_store(block + 44, __builtin_bswap64(LISTED_UNTIL), 8);
    char folder[] = "/tmp/unlay-zones-XXXXXX", path[64];
    require(mkdtemp(folder), "cannot make a folder");
    snprintf(path, sizeof path, "%s/Slim", folder);
    FILE *file = fopen(path, "wb");
    require(file, "cannot open %s", path);
    fwrite(header, 1, sizeof header, file);
    fwrite(block, 1, sizeof block, file);
    fprintf(file, "\n%s\n", rule);
    fclose(file);
    setenv("TZDIR", folder, 1);
    const ul_zone *zone;
    assert_ok(ul_zone_find(&(ul_zone_cache){0}, "Slim", &arena, &zone, &error));
    unlink(path);
    rmdir(folder);
    return zone;
}

static long system_offset(time_t instant)
{
    struct tm fields;
    return localtime_r(&instant, &fields)->tm_gmtoff;
}

Test(zone, rules_hold_for_thousands_of_years)
{
    static const char *const rules[] = {"EST5EDT,M3.2.0,M11.1.0",
                                        "IST-1GMT0,M10.5.0,M3.5.0/1",
                                        "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
                                        "IST-2IDT,M3.4.4/26,M10.5.0",
                                        "<-02>2<-01>,M3.5.0/-1,M10.5.0/0",
                                        "<+0330>-3:30<+0430>,J79/24,J263/24",
                                        "AAA+3BBB,59/1:02:03,M12.5.6/-48",
                                        "AAA0BBB,J59,J60/12"};
    for (size_t i = 0; i < UL_COUNT(rules); i++) {
        const ul_zone *zone = zone_with(rules[i]);
        cr_assert(zone->is_known, "%s", rules[i]);
        setenv("TZ", rules[i], 1);
        tzset();
        for (int64_t at = LISTED_UNTIL + YEAR; at < 2000 * YEAR;) {
            const ul_zone_period period = ul_zone_period_at(zone, at);
            require(period.first <= at && at <= period.last && period.last - period.first < YEAR &&
                        period.offset == system_offset(period.first) && period.offset == system_offset(period.last),
                    "%s at %lld", rules[i], (long long)at);
            at = period.last + 1;
        }
        cr_expect_eq(ul_zone_period_at(zone, INT64_MAX).last, INT64_MAX);
    }
}

/* RFC 8536, section 3.3.1. */
Test(zone, saving_can_last_all_year)
{
    const ul_zone *zone = zone_with("EST5EDT,0/0,J365/25");
    for (int64_t at = LISTED_UNTIL + YEAR; at < 1000 * YEAR; at = ul_zone_period_at(zone, at).last + 1)
        require(ul_zone_period_at(zone, at).offset == -4 * 3600, "at %lld", (long long)at);
}

Test(zone, a_damaged_rule_makes_the_zone_unknown)
{
    static const char *const rules[] = {"EST", "<EST5", "EST5EDT", "EST5EDT,M13.1.0,M11.1.0", "EST5EDT,J0,J9", "EST99"};
    for (size_t i = 0; i < UL_COUNT(rules); i++) cr_expect_not(zone_with(rules[i])->is_known, "%s", rules[i]);
    cr_expect(zone_with("")->is_known);
}
