/* The format strings of the Arrow C interface. */
#include "schema/field.h"

/* By type, and then by unlay_strings. */
// clang-format off
static const char *const whole[UNLAY_TYPE_OTHER + 1][3] = {
    [UNLAY_TYPE_NULL] = {"n"}, [UNLAY_TYPE_BOOL] = {"b"},
    [UNLAY_TYPE_INT8] = {"c"}, [UNLAY_TYPE_INT16] = {"s"}, [UNLAY_TYPE_INT32] = {"i"}, [UNLAY_TYPE_INT64] = {"l"},
    [UNLAY_TYPE_UINT8] = {"C"}, [UNLAY_TYPE_UINT16] = {"S"}, [UNLAY_TYPE_UINT32] = {"I"}, [UNLAY_TYPE_UINT64] = {"L"},
    [UNLAY_TYPE_FLOAT16] = {"e"}, [UNLAY_TYPE_FLOAT32] = {"f"}, [UNLAY_TYPE_FLOAT64] = {"g"},
    [UNLAY_TYPE_DATE] = {"tdD"}, [UNLAY_TYPE_INTERVAL] = {"tin"},
    [UNLAY_TYPE_STRING] = {"u", "U", "vu"}, [UNLAY_TYPE_BINARY] = {"z", "Z", "vz"},
    [UNLAY_TYPE_STRUCT] = {"+s"}, [UNLAY_TYPE_LIST] = {"+l", "+L"}, [UNLAY_TYPE_MAP] = {"+m"}};
// clang-format on

/* How the others start. Spark's year-month and day-time intervals are one count of one unit, like a duration. */
static const struct {
    const char *start;
    unlay_type_id id;
} others[] = {{"d:", UNLAY_TYPE_DECIMAL},      {"td", UNLAY_TYPE_DATE},     {"tt", UNLAY_TYPE_TIME},
              {"ts", UNLAY_TYPE_TIMESTAMP},    {"tD", UNLAY_TYPE_DURATION}, {"ti", UNLAY_TYPE_DURATION},
              {"w:", UNLAY_TYPE_FIXED_BINARY}, {"+v", UNLAY_TYPE_LIST},     {"+w:", UNLAY_TYPE_FIXED_LIST}};

unlay_type_id ul_type_of_format(const char *format)
{
    if (!format) return UNLAY_TYPE_OTHER;
    const ul_span text = ul_span_of(format);
    for (size_t id = 0; id < UL_COUNT(whole); id++)
        for (size_t i = 0; i < UL_COUNT(*whole) && whole[id][i]; i++)
            if (ul_span_starts(text, whole[id][i])) return (unlay_type_id)id;
    for (size_t i = 0; i < UL_COUNT(others); i++)
        if (ul_span_starts(text, others[i].start)) return others[i].id;
    return UNLAY_TYPE_OTHER;
}

const char *ul_format_of_type(unlay_type_id id, unlay_strings strings)
{
    return (size_t)strings < UL_COUNT(*whole) && whole[id][strings] ? whole[id][strings] : whole[id][0];
}
