#pragma once

#include "decode/page_reader.h"

/* Takes the reader's next wanted page, decompressed; the caller releases it. Errors name the column and
 * the page. */
unlay_status ul_inflate_next(ul_page_reader *reader, ul_workspace *workspace, ul_page *out, bool *found,
                             unlay_error *error);

/* For a prepared page that has no reader. */
unlay_status ul_inflate_alone(ul_page *page, const ul_column *column, ul_workspace *workspace, unlay_error *error);
