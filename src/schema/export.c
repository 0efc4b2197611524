/* Fields as ArrowSchema structs. A schema is one buffer, to which each struct holds a reference, so that a
 * consumer can move any child out and release the rest. */
#include <stdio.h>

#include "schema/field.h"

#define LONGEST_FORMAT 32 /* a time zone aside */

/* The start of the buffer. The structs and pointers follow, and then the text unless it is borrowed. */
typedef struct {
    void *text_owner;
} block;

typedef struct {
    size_t nodes, text;
} needs;

typedef struct {
    block *owner;
    struct ArrowSchema *nodes;
    struct ArrowSchema **pointers;
    char *text;
} writer;

static void release_block(void *buffer) { ul_buffer_release(((block *)buffer)->text_owner); }

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    if (schema->dictionary && schema->dictionary->release) schema->dictionary->release(schema->dictionary);
    schema->release = NULL;
    ul_buffer_release(schema->private_data);
}

static unlay_status start(writer *w, ul_pool *pool, needs need, void *text_owner, unlay_error *error)
{
    const size_t size = sizeof(block) + need.nodes * (sizeof *w->nodes + sizeof(void *)) + need.text;
    UL_TRY(ul_buffer_new(pool, size, &w->owner, error));
    w->owner->text_owner = ul_buffer_retain(text_owner);
    ul_buffer_on_last_release(w->owner, release_block);
    w->nodes = (struct ArrowSchema *)(w->owner + 1);
    w->pointers = (struct ArrowSchema **)(w->nodes + need.nodes);
    w->text = (char *)(w->pointers + need.nodes);
    return UNLAY_OK;
}

/* Makes `out` a member of the block, with room for its children. */
static void adopt(writer *w, struct ArrowSchema *out)
{
    out->release = release_schema;
    out->private_data = ul_buffer_retain(w->owner);
    out->children = w->pointers;
    for (int64_t i = 0; i < out->n_children; i++) *w->pointers++ = w->nodes++;
}

static const char *put_text(writer *w, const void *text, size_t size)
{
    const char *copy = memcpy(w->text, text, size);
    w->text += size;
    return copy;
}

static size_t format_room(const unlay_type *type)
{
    return LONGEST_FORMAT + (type->time_zone ? strlen(type->time_zone) : 0);
}

static const char *put_format(writer *w, const unlay_field *field)
{
    const unlay_type *type = &field->type;
    const char *plain = ul_format_of_type(type->id, field->strings);
    if (plain) return plain;
    char *out = w->text;
    const size_t room = format_room(type);
    const char unit = UL_UNIT_LETTERS[type->unit];
    w->text += room;
    switch (type->id) {
    case UNLAY_TYPE_DECIMAL:
        if (type->size == 16) snprintf(out, room, "d:%d,%d", type->precision, type->scale);
        else snprintf(out, room, "d:%d,%d,%d", type->precision, type->scale, 8 * type->size);
        break;
    case UNLAY_TYPE_TIME: snprintf(out, room, "tt%c", unit); break;
    case UNLAY_TYPE_DURATION: snprintf(out, room, "tD%c", unit); break;
    case UNLAY_TYPE_TIMESTAMP: snprintf(out, room, "ts%c:%s", unit, type->time_zone ? type->time_zone : ""); break;
    case UNLAY_TYPE_FIXED_LIST: snprintf(out, room, "+w:%d", type->size); break;
    default: snprintf(out, room, "w:%d", type->size);
    }
    return out;
}

static void measure_field(const ul_field *field, needs *need)
{
    need->nodes += field->base.child_count + field->base.is_dictionary;
    need->text +=
        strlen(field->base.name) + 1 + field->metadata.size + format_room(&field->base.type) + sizeof(int32_t);
    for (size_t i = 0; i < field->base.child_count; i++) measure_field(ul_field_child(field, i), need);
}

/* Consumers may read the first count in place, so it is aligned. */
static const char *put_metadata(writer *w, ul_span metadata)
{
    if (!metadata.size) return NULL;
    w->text += -(uintptr_t)w->text % sizeof(int32_t);
    return put_text(w, metadata.data, metadata.size);
}

static void export_field(writer *w, const ul_field *field, struct ArrowSchema *out)
{
    const unlay_field *base = &field->base;
    *out = (struct ArrowSchema){.flags = base->nullable ? ARROW_FLAG_NULLABLE : 0,
                                .n_children = (int64_t)base->child_count};
    out->format = put_format(w, base);
    out->name = put_text(w, base->name, strlen(base->name) + 1);
    out->metadata = put_metadata(w, field->metadata);
    adopt(w, out);
    for (size_t i = 0; i < base->child_count; i++) export_field(w, ul_field_child(field, i), out->children[i]);
    if (!base->is_dictionary) return;
    out->dictionary = w->nodes++;
    *out->dictionary = (struct ArrowSchema){.format = out->format, .name = "", .flags = ARROW_FLAG_NULLABLE};
    adopt(w, out->dictionary);
    out->format = "i";
}

unlay_status ul_schema_export(const ul_field *root, ul_pool *pool, struct ArrowSchema *out, unlay_error *error)
{
    needs need = {0};
    measure_field(root, &need);
    writer w = {0};
    out->release = NULL;
    UL_TRY(start(&w, pool, need, NULL, error));
    export_field(&w, root, out);
    ul_buffer_release(w.owner);
    return UNLAY_OK;
}

/* False if any part of the schema is not the block's own. */
static bool measure_schema(const struct ArrowSchema *schema, const void *owner, needs *need)
{
    if (schema->release != release_schema || schema->private_data != owner) return false;
    need->nodes += (size_t)schema->n_children + (schema->dictionary != NULL);
    for (int64_t i = 0; i < schema->n_children; i++)
        if (!measure_schema(schema->children[i], owner, need)) return false;
    return !schema->dictionary || measure_schema(schema->dictionary, owner, need);
}

static void share_schema(writer *w, const struct ArrowSchema *schema, struct ArrowSchema *out)
{
    *out = *schema;
    adopt(w, out);
    for (int64_t i = 0; i < schema->n_children; i++) share_schema(w, schema->children[i], out->children[i]);
    if (!schema->dictionary) return;
    out->dictionary = w->nodes++;
    share_schema(w, schema->dictionary, out->dictionary);
}

unlay_status unlay_schema_share(const struct ArrowSchema *schema, struct ArrowSchema *out, unlay_error *error)
{
    needs need = {0};
    if (!schema || !out || schema == out || !measure_schema(schema, schema->private_data, &need))
        return ul_fail(error, UNLAY_ERR_ARGUMENT, "only a whole, unreleased schema that unlay made can be shared");
    block *source = schema->private_data;
    writer w = {0};
    out->release = NULL;
    UL_TRY(start(&w, ul_buffer_pool(source), need, source->text_owner ? source->text_owner : source, error));
    share_schema(&w, schema, out);
    ul_buffer_release(w.owner);
    return UNLAY_OK;
}
