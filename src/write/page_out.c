#include "write/page_out.h"

#include "format/page_header.h"

static unlay_status check_size(size_t size, unlay_error *error)
{
    if (size <= INT32_MAX) return UNLAY_OK;
    return ul_fail(error, UNLAY_ERR_LIMIT, "a page of %zu bytes is over the format's limit of 2 GiB", size);
}

/* Writes the body at `to` and sets what the header says of it. */
static unlay_status store_body(ul_codecs *codecs, const ul_write_layout *layout, ul_span plain, uint8_t *to,
                               unlay_page *header, unlay_error *error)
{
    const size_t levels = header->repetition_bytes + header->definition_bytes;
    const ul_span values = ul_span_from(plain, levels);
    size_t size;
    ul_copy(to, plain.data, levels);
    UL_TRY(ul_compress(codecs, layout->codec, layout->options.compression_level, values, to + levels, &size, error));
    header->is_uncompressed = header->kind == UNLAY_DATA_PAGE_V2 && size >= values.size;
    if (header->is_uncompressed && layout->codec != UNLAY_UNCOMPRESSED)
        ul_copy(to + levels, values.data, size = values.size);
    header->body = (ul_span){to, levels + size};
    return check_size(header->body.size, error);
}

static unlay_status make_header(const unlay_page *header, const ul_plain_page *page, ul_pool *pool, ul_builder *out,
                                unlay_error *error)
{
    out->size = 0;
    return ul_page_header_write(header, page->entries - page->values, page->rows, pool, out, error);
}

unlay_status ul_page_pack(ul_page_packer *packer, const ul_write_layout *layout, const ul_plain_page *page,
                          ul_pool *pool, ul_builder *out, uint64_t *uncompressed_size, unlay_error *error)
{
    enum { MOST_OVERHEAD = 192 }; /* the header, and what encryption adds to it and to the body */
    const bool is_v2 = page->kind == UNLAY_DATA_PAGE_V2, is_dictionary = page->kind == UNLAY_DICTIONARY_PAGE;
    UL_TRY(check_size(page->body.size, error));
    if (page->entries > INT32_MAX)
        return ul_fail(error, UNLAY_ERR_LIMIT, "a page of %zu values is over the format's limit of 2^31",
                       page->entries);
    unlay_page header = {.kind = page->kind,
                         .encoding = page->encoding,
                         .definition_encoding = UNLAY_RLE,
                         .repetition_encoding = UNLAY_RLE,
                         .entries = (uint32_t)page->entries,
                         .definition_bytes = is_v2 ? (uint32_t)page->definition_bytes : 0,
                         .repetition_bytes = is_v2 ? (uint32_t)page->repetition_bytes : 0,
                         .has_checksum = !layout->options.no_checksums,
                         .checksum = INT32_MAX,
                         .uncompressed_size = (uint32_t)page->body.size,
                         .body = page->body};

    const ul_seal seal = ul_layout_seal(layout, page->row_group, page->leaf);
    const ul_module of_header = {&seal, is_dictionary ? UL_MODULE_DICTIONARY_HEADER : UL_MODULE_DATA_HEADER,
                                 page->ordinal};
    const ul_module of_body = {&seal, is_dictionary ? UL_MODULE_DICTIONARY_PAGE : UL_MODULE_DATA_PAGE, page->ordinal};

    /* The header's length depends on the stored body. A draft nearly always has the same, so the body seldom moves. */
    ul_builder *head = &packer->scratch;
    UL_TRY(make_header(&header, page, pool, head, error));
    UL_TRY(ul_builder_reserve(out, pool, MOST_OVERHEAD + ul_compress_bound(page->body.size), error));
    uint8_t *start = ul_builder_end(out);
    const size_t body_at = out->size + head->size + (seal.key ? ul_module_overhead(of_header) : 0);
    UL_TRY(store_body(&packer->codecs, layout, page->body, out->data + body_at, &header, error));
    out->size = body_at + header.body.size;
    UL_TRY(ul_module_seal(&packer->ciphers, of_body, pool, out, body_at, error));
    header.body.size = out->size - body_at;
    UL_TRY(ul_page_header_check_size(&header, pool, error));
    header.has_checksum = header.has_checksum && ul_checksum(header.body, &header.checksum);
    UL_TRY(make_header(&header, page, pool, head, error));
    UL_TRY(ul_module_seal(&packer->ciphers, of_header, pool, head, 0, error));
    if (header.body.data != start + head->size) memmove(start + head->size, header.body.data, header.body.size);
    memcpy(start, head->data, head->size);
    out->size = (size_t)(start - out->data) + head->size + header.body.size;
    *uncompressed_size += head->size + page->body.size;
    return UNLAY_OK;
}

void ul_page_packer_release(ul_page_packer *packer)
{
    ul_codecs_release(&packer->codecs);
    ul_ciphers_release(&packer->ciphers);
    ul_builder_release(&packer->scratch);
}
