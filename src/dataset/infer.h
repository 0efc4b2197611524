/* A dataset's schema, from its files' footers. */
#pragma once

#include "dataset/dataset.h"
#include "scan/file_schema.h"

/* With merge_schema off it reads one footer: the first _common_metadata, else the first _metadata, else `first`, which
 * is a data file, or the next readable one after it. The result has no partition columns, is not tied to a file and
 * lives in `arena`. All of it is nullable but maps' entries and keys. */
unlay_status ul_infer_schema(unlay_dataset *dataset, size_t first, bool binary_as_string, const ul_columns_used *used,
                             ul_arena *arena, ul_field *out, unlay_error *error);
