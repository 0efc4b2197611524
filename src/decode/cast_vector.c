#include "decode/cast_vector.h"

#include "decode/append.h"

#define BLOCK_BYTES (64 * UL_MIB)

static bool is_valid(const ul_vector *vector, size_t slot)
{
    return !vector->null_count || ul_bit((const void *)vector->validity.data, slot);
}

static unlay_status cast_to_fixed(const ul_vector *from, size_t first, ul_shape shape, ul_vector *out,
                                  unlay_error *error)
{
    const ul_column *column = from->column;
    const size_t width = out->column->width;
    uint8_t *slots;
    UL_TRY(ul_vector_open_slots(out, shape.slots, &slots, error));
    if (column->layout == UL_LAYOUT_FIXED)
        UL_TRY(ul_cast_values(column->cast, slots, from->values.data + first * column->width, shape.slots, error));
    for (size_t i = 0; column->layout != UL_LAYOUT_FIXED && i < shape.slots; i++) {
        if (is_valid(from, first + i))
            UL_TRY(ul_cast_from_text(column->cast, slots + i * width, ul_vector_string(from, first + i), error));
        else memset(slots + i * width, 0, width);
    }
    return ul_vector_close_slots(out, slots, shape, error);
}

static unlay_status cast_to_text(const ul_vector *from, size_t first, ul_shape shape, ul_builder *text, ul_vector *out,
                                 unlay_error *error)
{
    const ul_column *column = from->column;
    ul_ref refs[UL_BLOCK];
    size_t count = text->size = 0;
    UL_TRY(ul_builder_reserve(text, column->pool, 1, error));
    for (size_t slot = first; slot < first + shape.slots; slot++) {
        if (!is_valid(from, slot)) continue;
        UL_TRY(ul_builder_reserve(text, column->pool, UL_CAST_TEXT_ROOM, error));
        char *room = (char *)ul_builder_end(text);
        ul_span string;
        UL_TRY(ul_cast_to_text(column->cast, from->values.data + slot * column->width, room, &string, error));
        refs[count++] = (ul_ref){(uint32_t)text->size, (uint32_t)string.size};
        if (string.data == (uint8_t *)room) text->size += string.size;
        else UL_TRY(ul_builder_append(text, column->pool, string.data, string.size, error));
    }
    const ul_block block = {.data = (const uint8_t *)refs, .text = {text->data, text->size}, .is_adjacent = true};
    return ul_append_strings(out, &block, column->kernels->measure(refs, count), NULL, shape, error);
}

unlay_status ul_cast_vector(const ul_vector *from, ul_vector *out, unlay_error *error)
{
    const ul_column *column = from->column;
    *out = (ul_vector){.column = column->result};
    ul_builder text = {0};
    unlay_status status =
        ul_builder_reserve(&out->values, column->pool, (from->length + 1) * out->column->width, error);
    for (size_t at = 0, n; !status && at < from->length; at += n) {
        n = ul_min(from->length - at, ul_min(UL_BLOCK, BLOCK_BYTES / column->width + 1));
        uint64_t valid[UL_BLOCK_WORDS];
        ul_shape shape = {n, n, NULL};
        if (from->null_count) {
            ul_bits_append(valid, 0, (const void *)from->validity.data, at, n);
            shape = (ul_shape){n, column->kernels->count_bits(valid, n), valid};
        }
        status = out->column->layout == UL_LAYOUT_FIXED ? cast_to_fixed(from, at, shape, out, error)
                                                        : cast_to_text(from, at, shape, &text, out, error);
    }
    ul_builder_release(&text);
    if (status) ul_error_place(error, "column %s", column->description.name);
    return status;
}
