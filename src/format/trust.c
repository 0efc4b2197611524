/* Which of a leaf's statistics mean something. */
#include "format/statistics.h"

ul_sort ul_sort_of(const ul_element *leaf)
{
    static const ul_sort by_physical[] = {UL_SORT_SIGNED, UL_SORT_SIGNED, UL_SORT_SIGNED, UL_SORT_INT96,
                                          UL_SORT_FLOAT,  UL_SORT_FLOAT,  UL_SORT_BYTES,  UL_SORT_BYTES};
    if (ul_element_is_bare(leaf)) return by_physical[leaf->physical];
    const ul_logical_form *form = ul_logical_find(&leaf->annotation, leaf->physical, leaf->type_length);
    if (!form || leaf->has_unknown_annotation) return UL_SORT_NONE;
    return form->kind == UL_LOGICAL_INTEGER && !leaf->annotation.is_signed ? UL_SORT_UNSIGNED : form->sort;
}

static bool is_declared(ul_sort sort, ul_column_order order)
{
    if (sort == UL_SORT_INT96) return order == UL_ORDER_INT96;
    return order == UL_ORDER_OF_TYPE || (sort == UL_SORT_FLOAT && order == UL_ORDER_IEEE_754);
}

static ul_bounds_trust trust_in_writer(ul_sort sort, uint32_t quirks)
{
    switch (sort) {
    case UL_SORT_NONE: return UL_TRUST_NEVER;
    case UL_SORT_FLOAT: return quirks & UL_QUIRK_WRONG_FLOAT_BOUNDS ? UL_TRUST_NEVER : UL_TRUST_ALWAYS;
    case UL_SORT_DECIMAL_BYTES: return quirks & UL_QUIRK_WRONG_FIXED_DECIMAL_BOUNDS ? UL_TRUST_NEVER : UL_TRUST_ALWAYS;
    case UL_SORT_UNSIGNED:
    case UL_SORT_BYTES: return quirks & UL_QUIRK_WRONG_UNSIGNED_BOUNDS ? UL_TRUST_IF_EQUAL : UL_TRUST_ALWAYS;
    default: return UL_TRUST_ALWAYS;
    }
}

/* The deprecated bounds compare numbers, and the bytes of an array, as signed. */
static ul_bounds_trust trust_in_legacy(const ul_element *leaf, ul_sort sort, uint32_t quirks)
{
    if (sort == UL_SORT_INT96 || !trust_in_writer(sort, quirks)) return UL_TRUST_NEVER;
    if (leaf->physical >= UNLAY_BYTE_ARRAY)
        return quirks & UL_QUIRK_WRONG_LEGACY_BYTE_BOUNDS ? UL_TRUST_NEVER : UL_TRUST_IF_EQUAL;
    return sort == UL_SORT_UNSIGNED ? UL_TRUST_IF_EQUAL : UL_TRUST_ALWAYS;
}

static size_t bound_width(const ul_element *leaf, ul_sort sort)
{
    static const size_t widths[] = {1, 4, 8, 12, 4, 8, 0};
    if (leaf->physical != UNLAY_FIXED_LEN_BYTE_ARRAY) return widths[leaf->physical];
    return sort == UL_SORT_BYTES ? 0 : (size_t)leaf->type_length;
}

ul_trust ul_trust_of(const ul_footer *footer, size_t column)
{
    const ul_element *leaf = footer->schema.leaves[column];
    const ul_column_order order = footer->column_orders.size ? footer->column_orders.data[column] : UL_ORDER_UNKNOWN;
    const ul_sort sort = ul_sort_of(leaf);
    const uint32_t quirks = footer->quirks;

    bool is_repeated = leaf->repetition == UL_REPEATED, parents_are_required = true;
    for (const ul_element *above = leaf->parent; above->parent; above = above->parent) {
        is_repeated |= above->repetition == UL_REPEATED;
        parents_are_required &= above->repetition == UL_REQUIRED;
    }
    /* Writers differ on whether a null parent counts, and some take a list's rows for its values. */
    const bool is_required = parents_are_required && leaf->repetition == UL_REQUIRED;
    const ul_bounds_trust bounds = is_declared(sort, order) ? trust_in_writer(sort, quirks) : UL_TRUST_NEVER;
    const bool is_merged_well = sort == UL_SORT_SIGNED || !(quirks & UL_QUIRK_MERGES_BOUNDS_WRONGLY);
    return (ul_trust){
        .sort = sort,
        .width = bound_width(leaf, sort),
        .bounds = is_merged_well ? bounds : UL_TRUST_NEVER,
        .legacy_bounds = is_merged_well ? trust_in_legacy(leaf, sort, quirks) : UL_TRUST_NEVER,
        .page_bounds = bounds,
        .dictionary_spoils_bounds =
            quirks & UL_QUIRK_WRONG_DICTIONARY_BOUNDS ||
            (quirks & UL_QUIRK_WRONG_STRING_DICTIONARY_BOUNDS && leaf->physical == UNLAY_BYTE_ARRAY),
        .is_required = is_required,
        .shows_no_nulls = !is_repeated && parents_are_required && !(quirks & UL_QUIRK_TOO_FEW_NULLS),
        .shows_only_nulls = !is_repeated && !is_required && !(quirks & UL_QUIRK_TOO_MANY_NULLS),
    };
}
