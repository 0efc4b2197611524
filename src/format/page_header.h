#pragma once

#include <unlay/page.h>

#include "base/builder.h"

/* Every encoding's number is below this, so a set of them is one word. */
#define UL_ENCODING_NUMBERS 32

/* Parses the header at the start of `in`, sets *header_size, and sets page->body.size but not its data.
 * If `in` ends inside the header it succeeds with *header_size 0. A kind that it does not know becomes
 * UNLAY_INDEX_PAGE, which readers pass over. Counts and sizes are at most INT32_MAX. */
unlay_status ul_page_header_parse(ul_span in, unlay_page *page, size_t *header_size, unlay_error *error);

/* Appends the header of a data or dictionary page, which has body.size but need not have its data. Only a v2 page
 * states its nulls and rows. The caller has checked that counts and sizes are at most INT32_MAX. */
unlay_status ul_page_header_write(const unlay_page *page, size_t nulls, size_t rows, ul_pool *pool, ul_builder *to,
                                  unlay_error *error);

/* Against the limit on a page's bytes, both as stored and uncompressed. */
unlay_status ul_page_header_check_size(const unlay_page *header, const ul_pool *pool, unlay_error *error);
