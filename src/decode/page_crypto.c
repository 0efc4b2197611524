#include "decode/page_crypto.h"

#include "format/page_header.h"

unlay_status ul_page_decrypt_header(ul_page *page, const ul_seal *seal, ul_span stored, bool is_first, ul_pool *pool,
                                    ul_workspace *workspace, unlay_error *error)
{
    ul_slice plain = {0};
    /* Footers do not reliably say whether there is a dictionary, and a header authenticates only as what it is. */
    ul_module module = {seal, UL_MODULE_DICTIONARY_HEADER, page->data_ordinal};
    unlay_status status =
        is_first ? ul_module_decrypt(&workspace->ciphers, module, stored, pool, &plain, error) : UNLAY_ERR_CORRUPT;
    module.type = UL_MODULE_DATA_HEADER;
    if (status == UNLAY_ERR_CORRUPT)
        status = ul_module_decrypt(&workspace->ciphers, module, stored, pool, &plain, error);
    size_t size = 0;
    if (!status) status = ul_page_header_parse(ul_slice_span(plain), &page->header, &size, error);
    ul_slice_release(&plain);
    return status || size ? status : ul_corrupt(error, "the page header ends too soon");
}

unlay_status ul_page_decrypt(ul_page *page, const ul_seal *seal, unlay_codec codec, ul_pool *pool,
                             ul_workspace *workspace, unlay_error *error)
{
    unlay_page *header = &page->header;
    const ul_span stored = ul_slice_span(page->stored);
    const ul_module module = {seal,
                              header->kind == UNLAY_DICTIONARY_PAGE ? UL_MODULE_DICTIONARY_PAGE : UL_MODULE_DATA_PAGE,
                              page->data_ordinal};
    if (header->has_checksum) UL_TRY(ul_checksum_verify(stored, header->checksum, error));
    header->has_checksum = false;

    /* parquet-java leaves the levels of a v2 page in the clear, before the module. Levels can look like the page's
     * length, and a nonce cannot be made to, so the test is of what follows them. */
    const ul_span rest = ul_span_from(stored, ul_min(ul_page_level_bytes(header), stored.size));
    const size_t clear = ul_module_size(rest) == rest.size ? stored.size - rest.size : 0;
    const size_t overhead = ul_module_overhead(module), size = stored.size - overhead;
    const bool is_compressed = codec != UNLAY_UNCOMPRESSED && !header->is_uncompressed;
    /* Nothing authenticates which cipher an encrypted footer names, but the two differ in their overhead. */
    if (stored.size < clear + overhead || (!is_compressed && size != header->uncompressed_size))
        return ul_corrupt(error, "the encrypted page has a wrong length");

    uint8_t *plain;
    UL_TRY(ul_buffer_new(pool, size, &plain, error));
    ul_copy(plain, stored.data, clear);
    const unlay_status status =
        ul_module_decrypt_into(&workspace->ciphers, module, ul_span_from(stored, clear), plain + clear, error);
    ul_slice_release(&page->stored);
    page->stored = (ul_slice){plain, size, plain};
    return status;
}
