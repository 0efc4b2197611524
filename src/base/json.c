#include "base/json.h"

#include <errno.h>

size_t ul_json_escape(char *out, ul_span text)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t c = text.data[i];
        if (c < ' ') {
            const char code[UL_JSON_ESCAPE_ROOM] = {
                '\\', 'u', '0', '0', (char)('0' + c / 16), "0123456789abcdef"[c % 16]};
            memcpy(out + size, code, sizeof code);
            size += sizeof code;
            continue;
        }
        if (c == '"' || c == '\\') out[size++] = '\\';
        out[size++] = (char)c;
    }
    return size;
}

#ifdef UL_WITH_JANSSON
unlay_status ul_json_out_of_memory(unlay_error *error)
{
    return ul_fail(error, UNLAY_ERR_MEMORY, "out of memory for the JSON in a footer");
}

unlay_status ul_json_parse(ul_span text, json_t **out, unlay_error *error)
{
    *out = NULL;
    if (text.size > UL_LONGEST_JSON) return UNLAY_OK;
    json_error_t why = {0};
    errno = 0;
    *out = json_loadb((const char *)text.data, text.size, JSON_ALLOW_NUL, &why);
    /* Most of its failures to allocate leave no message, and a string's is called an invalid token. */
    if (*out || (errno != ENOMEM && *why.text && json_error_code(&why) != json_error_out_of_memory)) return UNLAY_OK;
    return ul_json_out_of_memory(error);
}

unlay_status ul_json_print(const json_t *value, ul_arena *arena, ul_span *out, unlay_error *error)
{
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY, size = json_dumpb(value, NULL, 0, flags);
    char *text;
    UL_TRY(ul_arena_new(arena, size, 1, &text, error));
    *out = (ul_span){(const uint8_t *)text, size};
    return size && json_dumpb(value, text, size, flags) == size ? UNLAY_OK : ul_json_out_of_memory(error);
}
#endif
