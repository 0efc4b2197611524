#include "decode/distinct.h"

#include "base/hash.h"
#include "decode/append.h"

/* `width` is 0 for strings. */
UL_INLINE ul_span bytes_of(const ul_vector *vector, size_t slot, size_t width)
{
    return width ? (ul_span){vector->values.data + slot * width, width} : ul_vector_string(vector, slot);
}

/* Most strings that are worth a dictionary take two words, and then no call. */
UL_INLINE bool is_same(ul_span a, ul_span b)
{
    if (a.size != b.size || a.size < 8 || a.size > 16) return ul_span_equal(a, b);
    return ul_load64(a.data) == ul_load64(b.data) && ul_load64(a.data + a.size - 8) == ul_load64(b.data + a.size - 8);
}

/* `first_slots` holds each slot plus 1, so that 0 is a free place. */
UL_INLINE unlay_status number_slots(const ul_vector *from, size_t width, uint32_t *first_slots, size_t mask,
                                    ul_vector *entries, uint32_t *out, unlay_error *error)
{
    const ul_vector vector = *from; /* which no store can change */
    for (size_t slot = 0; slot < vector.length; slot++) {
        out[slot] = 0;
        if (vector.null_count && !ul_bit((const void *)vector.validity.data, slot)) continue;
        const ul_span bytes = bytes_of(&vector, slot, width);
        /* The table's address is a seed that a file cannot know. */
        size_t place = ul_hash(bytes, (uintptr_t)first_slots) & mask, found;
        while ((found = first_slots[place]) && !is_same(bytes, bytes_of(&vector, found - 1, width)))
            place = (place + 1) & mask;
        if (found) {
            out[slot] = out[found - 1];
            continue;
        }
        first_slots[place] = (uint32_t)slot + 1;
        out[slot] = (uint32_t)entries->length;
        UL_TRY(ul_append_slots(entries, from, slot, (ul_shape){1, 1, NULL}, error));
    }
    return UNLAY_OK;
}

unlay_status ul_distinct(const ul_vector *vector, ul_vector *entries, ul_builder *indices, unlay_error *error)
{
    ul_pool *pool = vector->column->pool;
    const size_t mask = ul_low_bits(ul_bit_width(vector->length) + 1);
    uint32_t *first_slots;
    UL_TRY(ul_builder_reserve(indices, pool, 4 * vector->length, error));
    UL_TRY(ul_buffer_zeroed(pool, 4 * (mask + 1), &first_slots, error));
    uint32_t *out = (void *)indices->data;
    indices->size = 4 * vector->length;
    entries->dictionary = ul_buffer_retain(vector->dictionary);

    const size_t width = vector->column->layout == UL_LAYOUT_FIXED ? vector->column->width : 0;
    const unlay_status status = width == 4   ? number_slots(vector, 4, first_slots, mask, entries, out, error)
                                : width == 8 ? number_slots(vector, 8, first_slots, mask, entries, out, error)
                                : width      ? number_slots(vector, width, first_slots, mask, entries, out, error)
                                             : number_slots(vector, 0, first_slots, mask, entries, out, error);
    ul_buffer_release(first_slots);
    return status;
}
