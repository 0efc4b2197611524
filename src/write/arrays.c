#include "write/arrays.h"

#include "base/type.h"
#include "simd/kernels.h"

/* What holding an array costs, however short it is. */
#define BYTES_OF_AN_ARRAY 256

static bool is_list_view(const unlay_field *field) { return ((const ul_field *)field)->is_list_view; }

static bool has_shape(const unlay_field *field, bool as_indices, const struct ArrowArray *array)
{
    const unlay_type_id id = field->type.id;
    if (!array || array->length < 0 || array->offset < 0 || array->n_children != (int64_t)field->child_count ||
        as_indices != (array->dictionary != NULL))
        return false;
    if (!as_indices && id == UNLAY_TYPE_NULL) return true;
    const int64_t buffers = as_indices                                               ? 2
                            : id == UNLAY_TYPE_STRUCT || id == UNLAY_TYPE_FIXED_LIST ? 1
                            : ul_type_is_string(id) || is_list_view(field)           ? 3
                                                                                     : 2;
    if (buffers == 3 && field->strings == UNLAY_STRINGS_VIEW ? array->n_buffers < 3 : array->n_buffers != buffers)
        return false;
    return buffers == 1 || !array->length || (array->buffers[1] && (!is_list_view(field) || array->buffers[2]));
}

/* Of `count` rows from `first` on. */
static unlay_status check(const unlay_field *field, bool as_indices, const struct ArrowArray *array, size_t first,
                          size_t count, double *bytes, unlay_error *error)
{
    if (!has_shape(field, as_indices, array) || first > (size_t)array->length || count > (size_t)array->length - first)
        return ul_fail(error, UNLAY_ERR_ARGUMENT,
                       "the batch's array for \"%.200s\" does not fit the schema, or is too short", field->name);
    const unlay_type_id id = field->type.id;
    first += (size_t)array->offset;
    *bytes += BYTES_OF_AN_ARRAY + (double)count * (double)(as_indices              ? 4
                                                           : ul_type_is_string(id) ? (size_t)4 << field->strings
                                                                                   : ul_type_width(&field->type));
    /* Batches often share a dictionary, so each is charged for no more entries than it can use. */
    if (as_indices)
        return check(field, false, array->dictionary, 0, ul_min(count, (size_t)array->dictionary->length), bytes,
                     error);
    if (ul_type_is_string(id) && field->strings == UNLAY_STRINGS_VIEW) {
        uint64_t total = 0;
        for (size_t i = first; i < first + count; i++)
            total += ul_load32((const uint8_t *)array->buffers[1] + i * sizeof(ul_view));
        *bytes += (double)total;
    } else if (is_list_view(field)) {
        /* Its items may lie anywhere, so as many from the start stand for them. */
        size_t items = 0;
        for (size_t i = first; i < first + count; i++) items += ul_arrow_number(field, array->buffers[2], i);
        *bytes += 8 * (double)count;
        first = 0;
        count = array->children[0] ? ul_min(items, (size_t)array->children[0]->length) : 0;
    } else if (count && id != UNLAY_TYPE_STRUCT && (ul_type_is_string(id) || ul_type_is_container(id))) {
        const size_t start = ul_arrow_offset(field, array, first), end = ul_arrow_offset(field, array, first + count);
        *bytes += ul_type_is_string(id) ? (double)(end - start) : 4 * (double)count;
        first = start;
        count = end - start;
    }
    for (size_t i = 0; i < field->child_count; i++)
        UL_TRY(check(field->children[i], field->children[i]->is_dictionary, array->children[i], count ? first : 0,
                     count, bytes, error));
    return UNLAY_OK;
}

unlay_status ul_batch_check(const ul_field *root, const struct ArrowArray *batch, double *bytes, unlay_error *error)
{
    *bytes = 0;
    UL_TRY(check(&root->base, false, batch, 0, (size_t)batch->length, bytes, error));
    const uint8_t *validity = ul_arrow_validity(batch);
    for (int64_t row = 0; validity && row < batch->length; row++)
        if (!ul_arrow_bit(validity, (size_t)(batch->offset + row)))
            return ul_fail(error, UNLAY_ERR_VALUE, "a whole row is null, which Parquet cannot hold");
    return UNLAY_OK;
}

double ul_new_dictionary_bytes(const ul_field *field, const struct ArrowArray *array, const struct ArrowArray *before)
{
    const struct ArrowArray *entries = array->dictionary;
    double bytes = 0;
    if (entries && field->base.type.id != UNLAY_TYPE_NULL && entries->buffers[1] != before->dictionary->buffers[1])
        (void)check(&field->base, false, entries, 0, (size_t)entries->length, &bytes, NULL);
    for (size_t i = 0; i < field->base.child_count; i++)
        bytes += ul_new_dictionary_bytes(ul_field_child(field, i), array->children[i], before->children[i]);
    return bytes;
}
