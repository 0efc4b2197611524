/* A leaf's logical type to its physical type and annotation. */
#include "base/json.h"
#include "base/type.h"
#include "schema/metadata.h"
#include "write/layout_parts.h"

static void store_as(ul_element *element, unlay_physical physical, ul_annotation note)
{
    element->physical = (int32_t)physical;
    element->annotation = note;
}

static void store_fixed(ul_element *element, int32_t length)
{
    element->physical = UNLAY_FIXED_LEN_BYTE_ARRAY;
    element->type_length = length;
}

/* By the first row of the table of logical types that suits the field, if any does. */
static void store_listed(const ul_field *field, bool needs_extension, ul_element *element)
{
    const unlay_type *type = &field->base.type;
    for (const ul_logical_form *form = ul_logical_forms; form->kind; form++) {
        if (form->type != type->id || (type->id == UNLAY_TYPE_FIXED_BINARY && form->length != type->size)) continue;
        if (form->extension ? !ul_field_extends(field, form->extension) : needs_extension) continue;
        store_as(element, form->physical, (ul_annotation){.kind = form->kind});
        element->type_length = form->length;
        return;
    }
}

static void store_integer(ul_element *element, const unlay_type *type)
{
    const uint8_t bits = (uint8_t)(8 * ul_type_width(type));
    const ul_annotation note = {.kind = UL_LOGICAL_INTEGER, .bits = bits, .is_signed = !ul_type_is_unsigned(type->id)};
    store_as(element, bits == 64 ? UNLAY_INT64 : UNLAY_INT32, note.is_signed && bits >= 32 ? (ul_annotation){0} : note);
}

static unlay_status store_decimal(ul_element *element, const unlay_type *type, bool is_legacy, unlay_error *error)
{
    if (type->scale < 0 || type->scale > type->precision)
        return ul_fail(error, UNLAY_ERR_ARGUMENT,
                       "a Parquet decimal's scale lies between 0 and its precision, and this is decimal(%d, %d)",
                       type->precision, type->scale);
    /* A digit takes log2(10) bits, and the sign one more. */
    const int32_t bits = type->precision * 3321929 / 1000000 + 2;
    if (is_legacy || type->precision > ul_decimal_digits(8)) store_fixed(element, (bits + 7) / 8);
    else element->physical = type->precision > ul_decimal_digits(4) ? UNLAY_INT64 : UNLAY_INT32;
    element->annotation =
        (ul_annotation){.kind = UL_LOGICAL_DECIMAL, .precision = type->precision, .scale = type->scale};
    return UNLAY_OK;
}

static void store_time(ul_element *element, const unlay_type *type, unlay_timestamps timestamps)
{
    ul_annotation note = {.kind = UL_LOGICAL_TIME,
                          .unit = type->unit == UNLAY_SECONDS ? UNLAY_MILLISECONDS : type->unit};
    if (type->id == UNLAY_TYPE_TIME) {
        store_as(element, note.unit == UNLAY_MILLISECONDS ? UNLAY_INT32 : UNLAY_INT64, note);
    } else if (timestamps == UNLAY_TIMESTAMPS_INT96) {
        element->physical = UNLAY_INT96;
    } else {
        if (timestamps)
            note.unit = timestamps == UNLAY_TIMESTAMPS_MILLISECONDS ? UNLAY_MILLISECONDS : UNLAY_MICROSECONDS;
        note.kind = UL_LOGICAL_TIMESTAMP;
        note.is_utc = type->time_zone;
        store_as(element, UNLAY_INT64, note);
    }
}

#ifdef UL_WITH_JANSSON
static unlay_status read_crs(const json_t *metadata, ul_arena *arena, ul_span *out, unlay_error *error)
{
    const json_t *crs = json_object_get(metadata, "crs");
    if (json_is_object(crs)) return ul_json_print(crs, arena, out, error);
    /* No CRS is an unknown one to GeoArrow, but longitude and latitude to Parquet. */
    const bool is_srid =
        !json_is_string(crs) || ul_span_is(ul_json_string(json_object_get(metadata, "crs_type")), "srid");
    const ul_span prefix = ul_span_of(is_srid ? "srid:" : ""),
                  name = json_is_string(crs) ? ul_json_string(crs) : ul_span_of("0");
    if (ul_span_is(name, "OGC:CRS84")) return UNLAY_OK;
    uint8_t *text;
    UL_TRY(ul_arena_new(arena, prefix.size + name.size, 1, &text, error));
    ul_copy(text, prefix.data, prefix.size);
    ul_copy(text + prefix.size, name.data, name.size);
    *out = (ul_span){text, prefix.size + name.size};
    return UNLAY_OK;
}

/* With metadata that Parquet cannot say, the column stays plain bytes, and only the Arrow schema tags it. */
static unlay_status annotate_geospatial(ul_span text, ul_arena *arena, ul_annotation *note, unlay_error *error)
{
    static const char *const names[] = {UL_EDGE_NAMES};
    json_t *metadata;
    UL_TRY(ul_json_parse(text.size ? text : ul_span_of("{}"), &metadata, error));
    const ul_span edges = ul_json_string(json_object_get(metadata, "edges"));
    if (json_is_object(metadata) && (!edges.size || ul_span_is(edges, "planar"))) note->kind = UL_LOGICAL_GEOMETRY;
    for (size_t i = 0; i < UL_COUNT(names); i++)
        if (ul_span_is(edges, names[i])) *note = (ul_annotation){.kind = UL_LOGICAL_GEOGRAPHY, .edges = (int32_t)i};
    const unlay_status status = note->kind ? read_crs(metadata, arena, &note->crs, error) : UNLAY_OK;
    json_decref(metadata);
    return status;
}
#else
static unlay_status annotate_geospatial(ul_span text, ul_arena *arena, ul_annotation *note, unlay_error *error)
{
    (void)text, (void)arena, (void)note;
    return ul_fail(error, UNLAY_ERR_UNSUPPORTED, "a geospatial column needs a build with UNLAY_WITH_JANSSON on");
}
#endif

/* Bytes are annotated only if an extension says what they are. */
static unlay_status store_bytes(const ul_field *field, ul_arena *arena, ul_element *element, unlay_error *error)
{
    const bool is_fixed = field->base.type.id == UNLAY_TYPE_FIXED_BINARY;
    if (is_fixed) store_fixed(element, field->base.type.size);
    else element->physical = UNLAY_BYTE_ARRAY;
    store_listed(field, true, element);
    if (is_fixed || !ul_field_extends(field, UL_GEOSPATIAL_EXTENSION)) return UNLAY_OK;
    return annotate_geospatial(ul_field_value(field, UL_EXTENSION_METADATA), arena, &element->annotation, error);
}

unlay_status ul_layout_type(const ul_field *field, unlay_timestamps timestamps, bool is_legacy, ul_arena *arena,
                            ul_element *element, unlay_error *error)
{
    const unlay_type *type = &field->base.type;
    switch (type->id) {
    case UNLAY_TYPE_NULL: store_as(element, UNLAY_INT32, (ul_annotation){.kind = UL_LOGICAL_NULL}); break;
    case UNLAY_TYPE_BOOL: element->physical = UNLAY_BOOLEAN; break;
    case UNLAY_TYPE_FLOAT32: element->physical = UNLAY_FLOAT; break;
    case UNLAY_TYPE_FLOAT64: element->physical = UNLAY_DOUBLE; break;
    case UNLAY_TYPE_DECIMAL: return store_decimal(element, type, is_legacy, error);
    case UNLAY_TYPE_TIME:
    case UNLAY_TYPE_TIMESTAMP: store_time(element, type, timestamps); break;
    case UNLAY_TYPE_DURATION: element->physical = UNLAY_INT64; break;
    case UNLAY_TYPE_BINARY:
    case UNLAY_TYPE_FIXED_BINARY: return store_bytes(field, arena, element, error);
    default:
        if (ul_type_is_integer(type->id)) store_integer(element, type);
        else store_listed(field, false, element);
    }
    return UNLAY_OK;
}
