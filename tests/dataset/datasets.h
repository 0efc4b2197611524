/* Datasets over the sample files. */
#pragma once

#include "../scan/ledger.h"

/* Globs, so that the one file is matched to a table's schema like any other. */
#define TYPES_TABLE UNLAY_DATA_DIR "/types.none.parque?"
#define GROUPS_TABLE UNLAY_DATA_DIR "/checksums.snappy.parque?"

static inline unlay_dataset *open_dataset(const char *path)
{
    unlay_context *context = new_context((unlay_context_options){0});
    unlay_dataset *dataset;
    unlay_error error;
    assert_ok(unlay_dataset_open(context, (unlay_names){&path, 1}, NULL, &dataset, &error));
    unlay_context_close(context);
    return dataset;
}

static inline unlay_status digest_dataset(unlay_dataset *dataset, unlay_scan_options options, digest *out,
                                          unlay_error *error)
{
    unlay_scan *scan;
    options.struct_size = sizeof options;
    *out = (digest){0};
    unlay_status status = unlay_dataset_scan(dataset, &options, &scan, error);
    if (status == UNLAY_OK) status = digest_scan(scan, out, error);
    node_free(&out->root);
    unlay_scan_close(scan);
    return status;
}
