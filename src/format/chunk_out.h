/* Writes a column chunk's entry in the footer. */
#pragma once

#include "format/footer.h"
#include "format/page_header.h"

/* Whatever has a size of 0 is absent. */
typedef struct {
    uint64_t offset, dictionary_size, compressed_size, uncompressed_size;
    uint64_t entries, string_bytes;
    unlay_page_kind data_page_kind;
    uint32_t data_pages[UL_ENCODING_NUMBERS]; /* by encoding */
    ul_range bloom_filter, column_index, offset_index;
    ul_span statistics; /* the struct, encoded */
} ul_chunk_entry;

typedef struct {
    ul_seal seal;
    ul_span key_id;
    bool has_footer_key, has_plaintext_footer;
    ul_ciphers *ciphers;
} ul_chunk_secret;

/* A ColumnChunk, as an item of a list. It is in the clear if the seal has no key. */
void ul_chunk_write(ul_thrift_out *out, const ul_chunk_entry *chunk, const ul_element *leaf, unlay_codec codec,
                    const ul_chunk_secret *secret);
