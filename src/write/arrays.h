/* Reading a caller's Arrow arrays. A slot is a position in an array's buffers, its offset included. */
#pragma once

#include "schema/field.h"

UL_INLINE bool ul_arrow_bit(const void *bits, size_t slot) { return ((const uint8_t *)bits)[slot / 8] >> slot % 8 & 1; }

/* NULL if no slot is null, and also for the null type. */
UL_INLINE const uint8_t *ul_arrow_validity(const struct ArrowArray *array)
{
    return array->null_count && array->n_buffers ? array->buffers[0] : NULL;
}

UL_INLINE size_t ul_arrow_number(const unlay_field *field, const uint8_t *numbers, size_t slot)
{
    return field->strings == UNLAY_STRINGS_LARGE ? ul_load64(numbers + 8 * slot) : ul_load32(numbers + 4 * slot);
}

/* Where a slot's bytes or items start. */
UL_INLINE size_t ul_arrow_offset(const unlay_field *field, const struct ArrowArray *array, size_t slot)
{
    if (field->type.id == UNLAY_TYPE_FIXED_LIST) return slot * (size_t)field->type.size;
    return ul_arrow_number(field, array->buffers[1], slot);
}

/* Checks that a batch has the schema's shape, and finds about how many bytes it holds. */
unlay_status ul_batch_check(const ul_field *root, const struct ArrowArray *batch, double *bytes, unlay_error *error);

/* About the bytes of the dictionaries that an array does not share with the one `before`. Both have been checked. */
double ul_new_dictionary_bytes(const ul_field *field, const struct ArrowArray *array, const struct ArrowArray *before);
