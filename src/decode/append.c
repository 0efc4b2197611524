#include "decode/append.h"

/* Strings of this length are worth a call each. */
#define LONG_STRING (2 * UL_KIB)
#define STREAMED_PIECE (3 * UL_KIB)

/* Fills the open `slots` from dense values, and closes them. */
static unlay_status place(ul_vector *vector, uint8_t *slots, const void *dense, ul_shape shape, unlay_error *error)
{
    if (shape.valid)
        vector->column->kernels->spread(slots, shape.valid, shape.slots,
                                        (ul_table){dense, shape.values, ul_vector_width(vector)}, 0);
    return ul_vector_close_slots(vector, shape.valid ? slots : dense, shape, error);
}

unlay_status ul_append_fixed(ul_vector *vector, ul_workspace *workspace, const ul_block *block, ul_shape shape,
                             unlay_error *error)
{
    const ul_conversion *conversion = &vector->column->conversion;
    uint8_t *slots;
    UL_TRY(ul_vector_open_slots(vector, shape.slots, &slots, error));
    if (!conversion->run || !shape.values) return place(vector, slots, block->data, shape, error);
    if (shape.valid)
        UL_TRY(ul_builder_reserve(&workspace->converted, vector->column->pool, shape.values * conversion->out_width,
                                  error));
    uint8_t *dense = shape.valid ? workspace->converted.data : slots;
    UL_TRY_TIMED(
        workspace, convert_ns,
        conversion->run(conversion, dense, (ul_physical_values){block->data, shape.values, block->text}, error));
    return place(vector, slots, dense, shape, error);
}

static unlay_status reserve_text(ul_vector *vector, uint64_t more, unlay_error *error)
{
    if (vector->column->layout == UL_LAYOUT_LARGE ? more > UINT32_MAX : vector->text.size + more > INT32_MAX)
        return ul_fail(error, UNLAY_ERR_LIMIT,
                       "a row's strings do not fit the 2 GiB of a vector; read them with strings=\"large\"");
    return ul_vector_reserve(vector, &vector->text, more, error);
}

/* Copies a block's n strings to the end of the vector's text. */
static unlay_status copy_text(ul_vector *vector, const ul_block *block, size_t n, ul_lengths lengths,
                              unlay_error *error)
{
    const ul_ref *refs = (const void *)block->data;
    const size_t total = lengths.total;
    ul_builder *text = &vector->text;
    if (!total) return UNLAY_OK;
    UL_TRY(reserve_text(vector, total, error));
    uint8_t *end = ul_builder_end(text);
    if (block->is_adjacent) {
        ul_vector_put(vector, end, block->text.data + refs->start, total);
    } else if (total >= n * LONG_STRING) {
        for (size_t i = 0; i < n; end += refs[i++].length)
            ul_vector_put(vector, end, block->text.data + refs[i].start, refs[i].length);
    } else {
        uint8_t *out = ul_vector_stage(vector, end, total, true);
        const size_t room = text->owner ? total + UL_SLACK : text->capacity - text->size;
        /* Staged text leaves in pieces, so that one drains to memory while the next is made. */
        const size_t piece = out == end ? n : n * STREAMED_PIECE / total + 1;
        for (size_t i = 0, made = 0, sent = 0; i < n; i += piece) {
            made += vector->column->kernels->copy_strings(out + made, room - made, refs + i, ul_min(piece, n - i),
                                                          lengths.longest, block->text);
            if (made < total && made - sent < STREAMED_PIECE / 2) continue;
            const size_t whole = made < total ? made - (uintptr_t)(end + made) % 64 : total;
            ul_vector_put(vector, end + sent, out + sent, whole - sent);
            sent = whole;
        }
    }
    text->size += total;
    return UNLAY_OK;
}

/* Adds the offsets of strings of these lengths, which lie end to end from `base` in the vector's text. */
static unlay_status append_offsets(ul_vector *vector, uint32_t *lengths, size_t base, ul_shape shape,
                                   unlay_error *error)
{
    const ul_kernels *kernels = vector->column->kernels;
    _Alignas(64) uint32_t spread[UL_BLOCK];
    uint8_t *slots;
    UL_TRY(ul_vector_open_slots(vector, shape.slots, &slots, error));
    if (shape.valid) kernels->spread(spread, shape.valid, shape.slots, (ul_table){lengths, shape.values, 4}, 0);
    const ul_table of_slots = {shape.valid ? spread : lengths, shape.slots, 4};
    if (vector->column->layout == UL_LAYOUT_OFFSETS) {
        kernels->running_sum(slots, of_slots, base);
    } else {
        kernels->running_sum(lengths, of_slots, 0);
        for (size_t i = 0; i < shape.slots; i++) ul_store(slots + 8 * i, base + lengths[i], 8);
    }
    return ul_vector_close_slots(vector, slots, shape, error);
}

static unlay_status borrow_page(ul_vector *vector, ul_slice page, uint32_t *buffer, unlay_error *error)
{
    const ul_slice *pages = (const void *)vector->pages.data;
    const size_t count = vector->pages.size / sizeof page;
    if (!count || pages[count - 1].data != page.data) {
        UL_TRY(ul_builder_append(&vector->pages, vector->column->pool, &page, sizeof page, error));
        ul_buffer_retain(page.owner);
    }
    *buffer = (uint32_t)(UL_FIRST_PAGE_BUFFER + vector->pages.size / sizeof page - 1);
    return UNLAY_OK;
}

static unlay_status append_views(ul_vector *vector, const ul_block *block, ul_lengths lengths, void *page,
                                 ul_shape shape, unlay_error *error)
{
    const ul_ref *refs = (const void *)block->data;
    const size_t base = vector->text.size;
    ul_span text = block->text;
    ul_ref moved[UL_BLOCK];
    uint32_t buffer = 0, shift = 0;
    if (lengths.longest <= UL_VIEW_INLINE && (block->is_adjacent || block->text_is_page || !shape.values)) {
        /* The views hold it all, and the strings are in order. */
    } else if (page && vector->column->views_borrow) {
        UL_TRY(borrow_page(vector, (ul_slice){text.data, text.size, page}, &buffer, error));
        vector->borrowed_bytes += lengths.total;
    } else if (block->is_adjacent) {
        UL_TRY(copy_text(vector, block, shape.values, lengths, error));
        shift = (uint32_t)base - refs->start;
    } else {
        UL_TRY(copy_text(vector, block, shape.values, lengths, error));
        for (size_t i = 0, at = base; i < shape.values; at += refs[i++].length)
            moved[i] = (ul_ref){(uint32_t)at, refs[i].length};
        refs = moved;
        if (vector->text.data) text = (ul_span){vector->text.data, vector->text.size};
    }
    _Alignas(64) ul_view scratch[UL_BLOCK];
    uint8_t *slots;
    UL_TRY(ul_vector_open_slots(vector, shape.slots, &slots, error));
    ul_view *dense = shape.valid ? scratch : (void *)slots;
    vector->column->kernels->make_views(dense, refs, shape.values, text, buffer, shift);
    return place(vector, slots, dense, shape, error);
}

unlay_status ul_append_strings(ul_vector *vector, const ul_block *block, ul_lengths lengths, void *page, ul_shape shape,
                               unlay_error *error)
{
    if (vector->column->layout == UL_LAYOUT_VIEWS) return append_views(vector, block, lengths, page, shape, error);
    const size_t base = vector->text.size;
    _Alignas(64) uint32_t each[UL_BLOCK];
    for (size_t i = 0; i < shape.values; i++) each[i] = ((const ul_ref *)(const void *)block->data)[i].length;
    UL_TRY(copy_text(vector, block, shape.values, lengths, error));
    return append_offsets(vector, each, base, shape, error);
}

/* The indices at another width, in `room` unless they have it already. They fit. */
static ul_indices resize(ul_indices indices, size_t width, void *restrict room)
{
    if (indices.width == width) return indices;
    if (width == 4)
        for (size_t i = 0; i < indices.n; i++) ((uint32_t *)room)[i] = ((const uint8_t *)indices.data)[i];
    else
        for (size_t i = 0; i < indices.n; i++) ((uint8_t *)room)[i] = (uint8_t)((const uint32_t *)indices.data)[i];
    return (ul_indices){room, indices.n, width};
}

static unlay_status look_up_codes(ul_vector *vector, ul_table codes, ul_indices indices, ul_shape shape,
                                  unlay_error *error)
{
    const size_t base = vector->text.size, total = indices.n * codes.width;
    _Alignas(64) uint32_t lengths[UL_BLOCK];
    for (size_t i = 0; i < indices.n; i++) lengths[i] = (uint32_t)codes.width;
    UL_TRY(reserve_text(vector, total, error));
    uint8_t *end = ul_builder_end(&vector->text), *out = ul_vector_stage(vector, end, total, true);
    vector->column->kernels->lookup(out, codes, indices);
    ul_vector_put(vector, end, out, total);
    vector->text.size += total;
    return append_offsets(vector, lengths, base, shape, error);
}

static unlay_status look_up_strings(ul_vector *vector, const ul_dictionary *dictionary, ul_indices indices,
                                    ul_shape shape, unlay_error *error)
{
    const ul_kernels *kernels = vector->column->kernels;
    if (dictionary->codes.count && indices.n) return look_up_codes(vector, dictionary->codes, indices, shape, error);
    _Alignas(64) ul_ref refs[UL_BLOCK];
    kernels->lookup(refs, dictionary->table, indices);
    const ul_block block = {.data = (const uint8_t *)refs,
                            .text = {dictionary->text.data, dictionary->text.size + UL_SLACK}};
    return ul_append_strings(vector, &block, kernels->measure(refs, indices.n), NULL, shape, error);
}

static unlay_status look_up_fixed(ul_vector *vector, const ul_dictionary *dictionary, ul_indices indices,
                                  ul_shape shape, unlay_error *error)
{
    const ul_kernels *kernels = vector->column->kernels;
    _Alignas(64) uint32_t wide[UL_BLOCK], scratch[2 * UL_BLOCK];
    uint8_t *slots;
    UL_TRY(ul_vector_open_slots(vector, shape.slots, &slots, error));
    /* Few values are looked up and then spread. Many are cheaper to spread as indices. */
    if (shape.valid && 3 * shape.values < 2 * shape.slots && shape.values * dictionary->table.width <= sizeof scratch) {
        kernels->lookup(scratch, dictionary->table, indices);
        return place(vector, slots, scratch, shape, error);
    }
    if (shape.valid) {
        if (dictionary->count > UINT8_MAX) indices = resize(indices, 4, wide);
        kernels->spread(scratch, shape.valid, shape.slots, (ul_table){indices.data, indices.n, indices.width},
                        (uint32_t)dictionary->count);
        indices = (ul_indices){scratch, shape.slots, indices.width};
    }
    ul_table entries = dictionary->table;
    entries.count -= !shape.valid; /* without the empty entry, more tables fit in registers */
    kernels->lookup(slots, entries, indices);
    return ul_vector_close_slots(vector, slots, shape, error);
}

static void hold(ul_vector *vector, ul_dictionary *dictionary)
{
    if (!vector->dictionary) vector->dictionary = ul_buffer_retain(dictionary);
}

unlay_status ul_append_indices(ul_vector *vector, ul_dictionary *dictionary, ul_indices indices, ul_shape shape,
                               unlay_error *error)
{
    if (vector->holds_indices || vector->column->views_borrow) hold(vector, dictionary);
    if (vector->holds_indices) {
        _Alignas(64) uint32_t wide[UL_BLOCK];
        uint8_t *slots;
        UL_TRY(ul_vector_open_slots(vector, shape.slots, &slots, error));
        return place(vector, slots, resize(indices, vector->index_width, shape.valid ? wide : (void *)slots).data,
                     shape, error);
    }
    return vector->column->layout == UL_LAYOUT_FIXED || vector->column->views_borrow
               ? look_up_fixed(vector, dictionary, indices, shape, error)
               : look_up_strings(vector, dictionary, indices, shape, error);
}

unlay_status ul_append_runs(ul_vector *vector, ul_dictionary *dictionary, ul_hybrid *indices, size_t *n,
                            unlay_error *error)
{
    const ul_column *column = vector->column;
    if (vector->holds_indices || (column->layout != UL_LAYOUT_FIXED && !column->views_borrow)) return UNLAY_OK;
    uint8_t *slots;
    UL_TRY(ul_vector_open_slots(vector, *n, &slots, error));
    const ul_table entries = {dictionary->table.entries, dictionary->count, dictionary->table.width};
    const size_t made = ul_hybrid_look_up_runs(indices, column->kernels, entries, slots, *n);
    if (!made) return UNLAY_OK;
    if (column->views_borrow) hold(vector, dictionary);
    *n -= made;
    return ul_vector_close_slots(vector, slots, (ul_shape){made, made, NULL}, error);
}

/* How many of a dictionary's strings are sure to fit the 32 bits that a block's text is counted in. */
static size_t block_of(const ul_dictionary *dictionary)
{
    return ul_min(UL_BLOCK, UL_GIB / ul_max(dictionary->longest, 1) + 1);
}

unlay_status ul_append_dictionary(ul_vector *vector, ul_dictionary *dictionary, size_t from, size_t n,
                                  unlay_error *error)
{
    uint32_t indices[UL_BLOCK];
    for (size_t step; n; n -= step, from += step) {
        step = ul_min(n, UL_BLOCK);
        for (size_t i = 0; i < step; i++) indices[i] = (uint32_t)(from + i);
        UL_TRY(
            ul_append_indices(vector, dictionary, (ul_indices){indices, step, 4}, (ul_shape){step, step, NULL}, error));
    }
    return UNLAY_OK;
}

unlay_status ul_append_slots(ul_vector *vector, const ul_vector *from, size_t first, ul_shape shape, unlay_error *error)
{
    const size_t width = ul_vector_width(vector);
    const bool has_offsets = ul_vector_has_offsets(vector);
    uint8_t *slots;
    UL_TRY(ul_vector_open_slots(vector, shape.slots, &slots, error));
    if (!has_offsets) ul_copy(slots, from->values.data + first * width, shape.slots * width);
    for (size_t i = 0; !vector->holds_indices && vector->column->layout != UL_LAYOUT_FIXED && i < shape.slots; i++) {
        const ul_span string = ul_vector_string(from, first + i);
        if (!has_offsets) {
            ul_view *view = (ul_view *)(void *)slots + i;
            if (view->length <= UL_VIEW_INLINE || view->buffer == UL_DICTIONARY_BUFFER) continue;
            view->buffer = 0;
            view->start = (uint32_t)vector->text.size;
        }
        UL_TRY(reserve_text(vector, string.size, error));
        UL_TRY(ul_builder_append(&vector->text, vector->column->pool, string.data, string.size, error));
        if (has_offsets) ul_store(slots + i * width, vector->text.size, width);
    }
    return ul_vector_close_slots(vector, slots, shape, error);
}

unlay_status ul_vector_resolve(ul_vector *vector, unlay_error *error)
{
    if (!vector->holds_indices) return UNLAY_OK;
    ul_builder indices = vector->values, validity = vector->validity;
    const size_t length = vector->length, width = vector->index_width;
    vector->values = vector->validity = (ul_builder){0};
    vector->length = vector->null_count = 0;
    vector->holds_indices = false;
    unlay_status status = UNLAY_OK;
    for (size_t at = 0, n; !status && at < length; at += n) {
        uint64_t valid[UL_BLOCK_WORDS];
        uint32_t dense[UL_BLOCK];
        n = ul_min(length - at, block_of(vector->dictionary));
        ul_bits_append(valid, 0, (const void *)validity.data, at, n);
        const size_t count =
            vector->column->kernels->select(dense, valid, (ul_table){indices.data + width * at, n, width});
        status = ul_append_indices(vector, vector->dictionary, (ul_indices){dense, count, width},
                                   (ul_shape){n, count, count < n ? valid : NULL}, error);
    }
    ul_builder_release(&indices);
    ul_builder_release(&validity);
    return status;
}
