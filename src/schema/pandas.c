#include "schema/pandas.h"

#include "base/json.h"
#include "base/lookup.h"

#define KEY "pandas"

#ifdef UL_WITH_JANSSON
/* A column keeps its entry, since the index may be named by it. */
static unlay_status forget(const ul_draft *draft, const ul_lookup *names, ul_span text, ul_span *out)
{
    json_t *pandas, *column;
    UL_TRY(ul_json_parse(text, &pandas, draft->error));
    if (!pandas) return UNLAY_OK;
    json_t *untyped = json_pack("{s:s,s:s,s:n}", "pandas_type", "object", "numpy_type", "object", "metadata");
    const json_t *columns = json_object_get(pandas, "columns");
    bool has_memory = true;
    for (size_t i = 0; has_memory && (column = json_array_get(columns, i)); i++) {
        const char *name = json_string_value(json_object_get(column, "field_name"));
        if (!name) name = json_string_value(json_object_get(column, "name"));
        if (name && ul_lookup_find(names, ul_span_of(name))) has_memory = json_object_update(column, untyped) == 0;
    }
    const unlay_status status =
        has_memory ? ul_json_print(pandas, draft->arena, out, draft->error) : ul_json_out_of_memory(draft->error);
    json_decref(untyped);
    json_decref(pandas);
    return status;
}
#endif

unlay_status ul_pandas_forget_retyped(ul_draft *draft)
{
    ul_field *root = &draft->root->field;
    const ul_span text = ul_field_value(root, KEY);
    ul_lookup names = {0};
    for (size_t i = 0; text.data && i < root->base.child_count; i++) {
        ul_node *column = (ul_node *)root->base.children[i];
        const ul_span name = ul_span_of(column->field.base.name);
        if (column->is_retyped && !ul_lookup_find(&names, name))
            UL_TRY(ul_lookup_add(&names, draft->arena, name, column, draft->error));
    }
    if (!names.count) return UNLAY_OK;
    ul_span kept = {0}; /* what cannot be edited is left out */
#ifdef UL_WITH_JANSSON
    UL_TRY(forget(draft, &names, text, &kept));
#endif
    return ul_metadata_replace(&root->metadata, KEY, kept, draft->arena, draft->error);
}
