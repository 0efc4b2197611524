/* Jansson reports few of its failures to allocate as that. */
#include "base/json.h"
#include "runtime/context.h"
#include "support/faults.h"

static void *allocate(size_t size)
{
    if (!fault_strikes(FAULT_MEMORY)) return malloc(size);
    errno = ENOMEM;
    return NULL;
}

static unlay_status parse_and_print(unlay_context *context, const void *text, uint64_t *is_same, unlay_error *error)
{
    json_t *value;
    UL_TRY(ul_json_parse(ul_span_of(text), &value, error));
    ul_arena arena = {.pool = context->pool};
    ul_span printed = {0};
    const unlay_status status = value ? ul_json_print(value, &arena, &printed, error) : UNLAY_OK;
    *is_same = ul_span_is(printed, text);
    json_decref(value);
    ul_arena_release(&arena);
    return status;
}

Test(json, a_lack_of_memory_does_not_pass_for_bad_text)
{
    json_set_alloc_funcs(allocate, free);
    cr_expect(sweep((sweep_plan){.name = "JSON", parse_and_print, "[\"short\",[1,\"b\"]]"}));
}
