#include "decode/dictionary.h"

#include "base/widths.h"
#include "decode/text_check.h"

#define LONGEST_CODE 32

static void destroy(void *dictionary) { ul_slice_release(&((ul_dictionary *)dictionary)->text); }

static unlay_status convert_block(ul_dictionary *dictionary, const ul_column *column, const ul_block *block, size_t n,
                                  uint8_t *out, unlay_error *error)
{
    const ul_conversion *conversion = &column->conversion;
    if (conversion->run)
        return conversion->run(conversion, out, (ul_physical_values){block->data, n, block->text}, error);
    const ul_ref *refs = (const void *)block->data;
    if (column->layout != UL_LAYOUT_FIXED) {
        const uint32_t longest = column->kernels->measure(refs, n).longest;
        if (conversion->type.id == UNLAY_TYPE_STRING) UL_TRY(ul_text_check(column->kernels, block, n, longest, error));
        if (longest > dictionary->longest) dictionary->longest = longest;
    }
    if (column->views_borrow) column->kernels->make_views((void *)out, refs, n, block->text, UL_DICTIONARY_BUFFER, 0);
    else ul_copy(out, block->data, n * block->width);
    return UNLAY_OK;
}

/* The length that each string must have if all have the same; 0 if they cannot, or it is too long to matter. */
static size_t code_length(const ul_column *column, size_t page_size, size_t count)
{
    if (column->layout == UL_LAYOUT_FIXED || column->layout == UL_LAYOUT_VIEWS || !count || page_size % count) return 0;
    return page_size / count - 4 <= LONGEST_CODE ? page_size / count - 4 : 0;
}

static void pack_codes(ul_dictionary *dictionary, uint8_t *room, size_t length)
{
    const ul_ref *refs = dictionary->table.entries;
    for (size_t i = 0; i < dictionary->count; i++) {
        if (refs[i].length != length) return;
        ul_move_value(room + i * length, dictionary->text.data + refs[i].start, length);
    }
    dictionary->codes = (ul_table){room, dictionary->count, length};
}

static unlay_status fill(ul_dictionary *dictionary, const ul_column *column, ul_workspace *workspace, ul_slice page,
                         unlay_error *error)
{
    if (column->layout != UL_LAYOUT_FIXED) {
        ul_builder copy = {0};
        if (!page.owner) UL_TRY(ul_builder_append(&copy, column->pool, page.data, page.size, error));
        page = dictionary->text = page.owner ? ul_slice_share(page, 0, page.size) : ul_builder_take(&copy);
    }
    ul_values values = {
        .kernels = column->kernels, .physical = column->conversion.physical, .width = column->conversion.in_width};
    UL_TRY(ul_values_open(&values, UNLAY_PLAIN, ul_slice_span(page), dictionary->count, error));
    UL_TRY(ul_builder_reserve(&workspace->stored, column->pool, UL_BLOCK * sizeof(ul_ref), error));
    uint8_t *out = (uint8_t *)dictionary->table.entries;
    for (size_t left = dictionary->count, n; left; left -= n, out += n * dictionary->table.width) {
        ul_block block;
        n = ul_min(left, UL_BLOCK);
        UL_TRY(ul_values_read(&values, n, workspace->stored.data, &block, error));
        UL_TRY_TIMED(workspace, convert_ns, convert_block(dictionary, column, &block, n, out, error));
    }
    memset(out, 0, dictionary->table.width);
    const size_t length = code_length(column, page.size, dictionary->count);
    if (length) pack_codes(dictionary, out + dictionary->table.width, length);
    return UNLAY_OK;
}

unlay_status ul_dictionary_new(const ul_column *column, ul_workspace *workspace, ul_slice page, size_t count,
                               ul_dictionary **out, unlay_error *error)
{
    const unlay_physical physical = column->conversion.physical;
    const size_t least_bits = physical == UNLAY_BOOLEAN      ? 1
                              : physical == UNLAY_BYTE_ARRAY ? 32
                                                             : 8 * column->conversion.in_width;
    if (least_bits && count > page.size * 8 / least_bits)
        return ul_corrupt(error, "%zu dictionary values cannot fit %zu bytes", count, page.size);

    const size_t width = column->layout == UL_LAYOUT_FIXED || column->views_borrow ? column->width : sizeof(ul_ref);
    const size_t header = ul_round_up(sizeof(ul_dictionary), 64);
    ul_dictionary *dictionary;
    const size_t codes = count * code_length(column, page.size, count);
    UL_TRY(ul_buffer_new(column->pool, header + (count + 1) * width + codes, &dictionary, error));
    *dictionary = (ul_dictionary){.count = count, .table = {(uint8_t *)dictionary + header, count + 1, width}};
    ul_buffer_on_last_release(dictionary, destroy);
    const unlay_status status = fill(dictionary, column, workspace, page, error);
    if (status) ul_buffer_release(dictionary);
    else *out = dictionary;
    return status;
}
