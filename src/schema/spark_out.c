/* Fields as the JSON of a Spark StructType. */
#include <stdio.h>

#include "base/builder.h"
#include "base/json.h"
#include "base/text.h"
#include "schema/serialize.h"

#define SPARK_FIELD_ID "parquet.field.id"
#define SPARK_MOST_DIGITS 38

/* After a failure every call does nothing. */
typedef struct {
    ul_builder text;
    ul_pool *pool;
    unlay_error *error;
    unlay_status status;
} printer;

const char *ul_spark_type_name(const ul_field *leaf)
{
    const unlay_type *type = &leaf->base.type;
    switch (type->id) {
    case UNLAY_TYPE_BOOL: return "boolean";
    case UNLAY_TYPE_INT8: return "byte";
    case UNLAY_TYPE_INT16: return "short";
    case UNLAY_TYPE_INT32: return "integer";
    case UNLAY_TYPE_INT64: return "long";
    case UNLAY_TYPE_FLOAT32: return "float";
    case UNLAY_TYPE_FLOAT64: return "double";
    case UNLAY_TYPE_DECIMAL: return type->precision <= SPARK_MOST_DIGITS ? "decimal" : NULL;
    case UNLAY_TYPE_DATE: return "date";
    case UNLAY_TYPE_TIMESTAMP: return type->time_zone || leaf->is_int96 ? "timestamp" : "timestamp_ntz";
    case UNLAY_TYPE_DURATION: return type->unit == UNLAY_MICROSECONDS ? "interval day to second" : NULL;
    case UNLAY_TYPE_STRING: return "string";
    case UNLAY_TYPE_BINARY:
    case UNLAY_TYPE_FIXED_BINARY: return "binary";
    default: return NULL;
    }
}

static void put(printer *p, const char *text)
{
    if (!p->status) p->status = ul_builder_append(&p->text, p->pool, text, strlen(text), p->error);
}

static void put_number(printer *p, int32_t number)
{
    char text[sizeof "-2147483648"];
    snprintf(text, sizeof text, "%d", number);
    put(p, text);
}

static void put_string(printer *p, ul_span text)
{
    put(p, "\"");
    if (!p->status) p->status = ul_builder_reserve(&p->text, p->pool, UL_JSON_ESCAPE_ROOM * text.size, p->error);
    if (!p->status) p->text.size += ul_json_escape((char *)ul_builder_end(&p->text), text);
    put(p, "\"");
}

/* JSON holds only text, and Spark wants its id as a number. */
static bool is_for_spark(unlay_key_value pair)
{
    return !ul_span_is(pair.key, UL_EXTENSION_NAME) && !ul_span_is(pair.key, UL_EXTENSION_METADATA) &&
           !ul_span_is(pair.key, UL_FIELD_ID) && !ul_span_is(pair.key, SPARK_FIELD_ID) && ul_text_is_utf8(pair.key) &&
           ul_text_is_utf8(pair.value);
}

static void put_metadata(printer *p, const ul_field *field)
{
    int64_t id = UL_NO_FIELD_ID;
    if (!p->status) p->status = ul_field_id(field, &id, p->error);
    bool follows = id != UL_NO_FIELD_ID;
    put(p, follows ? "{\"" SPARK_FIELD_ID "\":" : "{");
    if (follows) put_number(p, (int32_t)id);
    unlay_key_value pair;
    for (size_t offset = 0; ul_metadata_next(field->metadata, &offset, &pair);) {
        if (!is_for_spark(pair)) continue;
        if (follows) put(p, ",");
        put_string(p, pair.key);
        put(p, ":");
        put_string(p, pair.value);
        follows = true;
    }
    put(p, "}");
}

static void put_type(printer *p, const ul_field *field);

/* A type, and under `label` whether it allows nulls. */
static void put_nullable_type(printer *p, const ul_field *field, const char *label)
{
    put_type(p, field);
    put(p, ",");
    put_string(p, ul_span_of(label));
    put(p, field->base.nullable ? ":true" : ":false");
}

static void put_struct(printer *p, const ul_field *parent)
{
    put(p, "{\"type\":\"struct\",\"fields\":[");
    for (size_t i = 0; i < parent->base.child_count; i++) {
        const ul_field *field = ul_field_child(parent, i);
        put(p, i ? ",{\"name\":" : "{\"name\":");
        put_string(p, ul_span_of(field->base.name));
        put(p, ",\"type\":");
        put_nullable_type(p, field, "nullable");
        put(p, ",\"metadata\":");
        put_metadata(p, field);
        put(p, "}");
    }
    put(p, "]}");
}

static void put_type(printer *p, const ul_field *field)
{
    const unlay_type *type = &field->base.type;
    switch (type->id) {
    case UNLAY_TYPE_STRUCT:
        if (ul_variant_metadata(field)) put(p, "\"variant\"");
        else put_struct(p, field);
        break;
    case UNLAY_TYPE_LIST:
    case UNLAY_TYPE_FIXED_LIST:
        put(p, "{\"type\":\"array\",\"elementType\":");
        put_nullable_type(p, ul_field_child(field, 0), "containsNull");
        put(p, "}");
        break;
    case UNLAY_TYPE_MAP:
        put(p, "{\"type\":\"map\",\"keyType\":");
        put_type(p, ul_field_child(ul_field_child(field, 0), 0));
        put(p, ",\"valueType\":");
        put_nullable_type(p, ul_field_child(ul_field_child(field, 0), 1), "valueContainsNull");
        put(p, "}");
        break;
    case UNLAY_TYPE_DECIMAL:
        put(p, "\"decimal(");
        put_number(p, type->precision);
        put(p, ",");
        put_number(p, type->scale);
        put(p, ")\"");
        break;
    default: put_string(p, ul_span_of(ul_spark_type_name(field)));
    }
}

unlay_status ul_spark_write(const ul_field *root, ul_arena *arena, ul_span *out, unlay_error *error)
{
    printer p = {.pool = arena->pool, .error = error};
    put_struct(&p, root);
    if (!p.status) p.status = ul_arena_copy(arena, (ul_span){p.text.data, p.text.size}, out, error);
    ul_builder_release(&p.text);
    return p.status;
}
