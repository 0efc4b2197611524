#include "schema/merge.h"

#include <stdio.h>

#include "base/lookup.h"
#include "base/type.h"
#include "schema/metadata.h"
#include "schema/widen.h"

#define LONGEST_PATH 256

/* What the schemas so far say of one field. */
typedef struct ul_merged {
    const char *name;
    ul_span metadata; /* the first schema's, or that of the first in which it is encrypted */
    ul_widening widening;
    bool is_in_12_bytes;
    const char *extension; /* NULL once two disagree */
    ul_span extension_metadata;
    size_t typed;       /* the schemas that have it, other than as the null type */
    size_t last_schema; /* the latest that has it, counted from 1 */

    struct ul_merged *parent, *next, *first_child, *last_child;
    size_t child_count;
    ul_lookup members; /* a struct's children by name */
} node;

typedef struct {
    ul_merge *merge;
    const char *file;
    unlay_error *error;
} adding;

static ul_sighting sighting_of(const ul_field *field, const char *file)
{
    return (ul_sighting){field->base.type, field->is_int96, file};
}

bool ul_fields_can_merge(const ul_field *a, const ul_field *b)
{
    const ul_sighting of_a = sighting_of(a, NULL), of_b = sighting_of(b, NULL);
    return ul_sightings_agree(&of_a, &of_b);
}

static bool is_entries(const node *at)
{
    return at->parent && at->parent->widening.extremes[UL_FIRST_TYPE]->type.id == UNLAY_TYPE_MAP;
}

static void append_path(const node *at, char path[LONGEST_PATH])
{
    const bool is_nested = at->parent && at->parent->parent;
    if (is_nested) append_path(at->parent, path);
    const size_t used = strlen(path);
    snprintf(path + used, LONGEST_PATH - used, "%s%s", is_nested ? "." : "", at->name);
}

static unlay_status fail_conflict(const adding *a, const node *at, const ul_sighting *earlier, const ul_sighting *seen)
{
    char path[LONGEST_PATH] = "", one[UL_TYPE_TEXT], other[UL_TYPE_TEXT];
    append_path(at, path);
    return ul_fail(
        a->error, UNLAY_ERR_VALUE,
        "column %s is %s in %.700s and %s in %.700s, and no type holds both; name one with the schema option", path,
        ul_type_text(&earlier->type, one), earlier->file, ul_type_text(&seen->type, other), seen->file);
}

static unlay_status fail_duplicate(const adding *a, const node *at)
{
    char path[LONGEST_PATH] = "";
    append_path(at, path);
    return ul_fail(a->error, UNLAY_ERR_VALUE, "%.700s: several columns are named %s, and merge_schema goes by name",
                   a->file, path);
}

static unlay_status new_node(const adding *a, node *parent, const ul_field *field, node **out)
{
    ul_arena *arena = a->merge->arena;
    UL_TRY(ul_arena_new(arena, 1, sizeof **out, out, a->error));
    node *made = *out;
    UL_TRY(ul_arena_text(arena, ul_span_of(field->base.name), &made->name, a->error));
    if (field->metadata.size) UL_TRY(ul_arena_copy(arena, field->metadata, &made->metadata, a->error));
    if (!parent) return UNLAY_OK;
    made->parent = parent;
    *(parent->child_count++ ? &parent->last_child->next : &parent->first_child) = made;
    parent->last_child = made;
    return UNLAY_OK;
}

static unlay_status find_member(const adding *a, node *parent, const ul_field *field, node **out)
{
    *out = ul_lookup_find(&parent->members, ul_span_of(field->base.name));
    if (*out) return (*out)->last_schema == a->merge->schemas ? fail_duplicate(a, *out) : UNLAY_OK;
    UL_TRY(new_node(a, parent, field, out));
    return ul_lookup_add(&parent->members, a->merge->arena, ul_span_of((*out)->name), *out, a->error);
}

static unlay_status add_extension(const adding *a, node *at, const ul_field *field)
{
    const char *name = field->base.extension;
    const ul_span metadata = name ? ul_field_value(field, UL_EXTENSION_METADATA) : (ul_span){0};
    if (name && !at->typed) {
        UL_TRY(ul_arena_text(a->merge->arena, ul_span_of(name), &at->extension, a->error));
        return ul_arena_copy(a->merge->arena, metadata, &at->extension_metadata, a->error);
    }
    if (at->extension &&
        (!name || strcmp(name, at->extension) != 0 || !ul_span_equal(metadata, at->extension_metadata)))
        at->extension = NULL;
    return UNLAY_OK;
}

static unlay_status add_field(const adding *a, node *at, const ul_field *field)
{
    at->last_schema = a->merge->schemas;
    if (ul_field_value(field, UL_KEY_ID).data && !ul_field_value(&(ul_field){.metadata = at->metadata}, UL_KEY_ID).data)
        UL_TRY(ul_arena_copy(a->merge->arena, field->metadata, &at->metadata, a->error));
    if (field->base.type.id == UNLAY_TYPE_NULL) return UNLAY_OK;
    const ul_sighting seen = sighting_of(field, a->file), *earlier = ul_widening_conflict(&at->widening, &seen);
    if (earlier) return fail_conflict(a, at, earlier, &seen);
    UL_TRY(ul_widening_add(&at->widening, &seen, a->merge->arena, a->error));
    UL_TRY(add_extension(a, at, field));
    at->typed++;
    at->is_in_12_bytes |= field->is_in_12_bytes;

    /* Writers rename the inner fields of lists and maps, so those go by position. */
    const bool by_name = seen.type.id == UNLAY_TYPE_STRUCT && !is_entries(at) && !a->merge->is_alone;
    node *child = at->first_child;
    for (size_t i = 0; i < field->base.child_count; i++, child = child->next) {
        if (by_name) UL_TRY(find_member(a, at, ul_field_child(field, i), &child));
        else if (!child) UL_TRY(new_node(a, at, ul_field_child(field, i), &child));
        UL_TRY(add_field(a, child, ul_field_child(field, i)));
    }
    return UNLAY_OK;
}

unlay_status ul_merge_add(ul_merge *merge, const ul_field *root, const char *file, unlay_error *error)
{
    const adding a = {merge, file, error};
    if (!merge->schemas++) UL_TRY(new_node(&a, NULL, root, &merge->root));
    return add_field(&a, merge->root, root);
}

/* Sets *varies unless the field has one type, all the way down, wherever its parent is. */
static unlay_status finish(const node *at, ul_arena *arena, ul_field *out, bool *varies, unlay_error *error)
{
    const ul_sighting result = ul_widening_result(&at->widening);
    const bool is_key = at->parent && is_entries(at->parent) && at == at->parent->first_child;
    *out = (ul_field){.base = {.type = result.type, .nullable = at->parent && !is_entries(at) && !is_key},
                      .is_int96 = result.is_int96,
                      .is_in_12_bytes = at->is_in_12_bytes};
    unlay_field *base = &out->base;
    UL_TRY(ul_arena_text(arena, ul_span_of(at->name), &base->name, error));
    if (result.type.time_zone)
        UL_TRY(ul_arena_text(arena, ul_span_of(result.type.time_zone), &base->type.time_zone, error));

    bool differs = at->widening.types_differ;
    if (at->child_count) UL_TRY(ul_field_add_children(out, at->child_count, arena, error));
    const node *child = at->first_child;
    for (size_t i = 0; child; i++, child = child->next)
        UL_TRY(finish(child, arena, ul_field_child(out, i), &differs, error));
    *varies |= differs || (at->parent && at->typed && at->typed != at->parent->typed);

    /* An extension type is defined over one storage type. */
    if (at->extension && !differs) UL_TRY(ul_arena_text(arena, ul_span_of(at->extension), &base->extension, error));
    return ul_metadata_retag(at->metadata, base->extension, at->extension_metadata, arena, &out->metadata, error);
}

unlay_status ul_merge_finish(const ul_merge *merge, ul_arena *arena, ul_field *out, bool *varies, unlay_error *error)
{
    *varies = false;
    return finish(merge->root, arena, out, varies, error);
}
