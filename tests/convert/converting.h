/* One conversion of a few values, with both ends fenced. */
#pragma once

#include "../support/common.h"
#include "convert/convert.h"

static unlay_error error;

static inline unlay_status convert_values(unlay_column column, ul_physical_values in, void *out)
{
    ul_kernels kernels;
    ul_zone_cache zones = {0};
    ul_arena arena = {0};
    ul_conversion how;
    ul_kernels_pick(&kernels, NULL);
    assert_ok(ul_pool_create(&(unlay_context_options){0}, &arena.pool, &error));
    unlay_status status = ul_conversion_init(&how, &column, &kernels, &zones, &arena, &error);
    if (status == UNLAY_OK) {
        const fenced from = fenced_copy(in.data, in.n * how.in_width), to = fenced_new(in.n * how.out_width);
        const fenced text = fenced_copy(in.text.data, in.text.size);
        if (how.run) status = how.run(&how, to.data, (ul_physical_values){from.data, in.n, fenced_span(text)}, &error);
        ul_copy(out, how.run ? to.data : from.data, to.size);
        fenced_free(from);
        fenced_free(to);
        fenced_free(text);
    }
    ul_arena_release(&arena);
    ul_pool_close(arena.pool);
    return status;
}

static inline unlay_status convert(unlay_column column, const void *in, size_t n, void *out)
{
    return convert_values(column, (ul_physical_values){.data = in, .n = n}, out);
}

static inline unlay_column timestamps(unlay_physical physical, unlay_unit unit)
{
    return (unlay_column){.physical = physical, .type = {.id = UNLAY_TYPE_TIMESTAMP, .unit = unit}};
}

static inline unlay_status convert_int96(unlay_column column, int32_t day, int64_t nanos, int64_t *out)
{
    uint8_t value[12];
    memcpy(value, &nanos, 8);
    memcpy(value + 8, &day, 4);
    return convert(column, value, 1, out);
}
