/* JSON through Jansson, which allocates for itself as the codec libraries do. */
#pragma once

#include "base/arena.h"

#define UL_JSON_ESCAPE_ROOM 6 /* for each byte */

/* Writes what goes between a string's quotes, with no terminator, and returns its size. */
size_t ul_json_escape(char *out, ul_span text);

#ifdef UL_WITH_JANSSON
#include <jansson.h>

/* Its tree takes many times the memory of the text, outside the context's limit. */
#define UL_LONGEST_JSON (4 * UL_MIB)

/* *out is NULL if the text is not JSON or is too long. The caller gives it to json_decref. */
unlay_status ul_json_parse(ul_span text, json_t **out, unlay_error *error);

/* With no spaces, in `arena`. */
unlay_status ul_json_print(const json_t *value, ul_arena *arena, ul_span *out, unlay_error *error);

/* Empty unless the value is a string. */
UL_INLINE ul_span ul_json_string(const json_t *value)
{
    return (ul_span){(const uint8_t *)json_string_value(value), json_string_length(value)};
}

unlay_status ul_json_out_of_memory(unlay_error *error);
#endif
