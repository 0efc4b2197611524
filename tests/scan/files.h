/* The files that the scan tests read. */
#pragma once

#include <glob.h>

#include "digest.h"

#define TRIPS UNLAY_DATA_DIR "/trips.parquet"
#define NESTED UNLAY_DATA_DIR "/nested.none.parquet"

static inline void release_nothing(struct ArrowSchema *schema) { schema->release = NULL; }

// clang-format off
#define COLUMN(column, type) \
    &(struct ArrowSchema){.name = (column), .format = (type), .flags = ARROW_FLAG_NULLABLE, .release = release_nothing}
#define WANTED(...) \
    &(struct ArrowSchema){.format = "+s", .children = (struct ArrowSchema *[]){__VA_ARGS__}, \
                          .n_children = UL_COUNT(((struct ArrowSchema *[]){__VA_ARGS__})), .release = release_nothing}
// clang-format on

static inline void for_files(const char *pattern, void (*check)(const char *path))
{
    glob_t found;
    require(glob(pattern, 0, NULL, &found) == 0, "no file matches %s", pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) check(found.gl_pathv[i]);
    globfree(&found);
}

static inline void for_sample_files(void (*check)(const char *path)) { for_files(UNLAY_DATA_DIR "/*.parquet", check); }

static inline fenced load_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, "cannot open %s", path);
    const fenced bytes = fenced_new((size_t)ftell(file));
    rewind(file);
    require(fread(bytes.data, 1, bytes.size, file) == bytes.size, "cannot read %s", path);
    fclose(file);
    return bytes;
}

static inline unlay_context *new_context(unlay_context_options options)
{
    unlay_context *context;
    unlay_error error;
    options.struct_size = sizeof options;
    assert_ok(unlay_context_create(&options, &context, &error));
    return context;
}

/* In a context of its own, which goes with the file. */
static inline unlay_file *open_file(const char *path, unlay_context_options options)
{
    unlay_context *context = new_context(options);
    unlay_file *file;
    unlay_error error;
    assert_ok(unlay_file_open(context, path, NULL, &file, &error));
    unlay_context_close(context);
    return file;
}

static inline unlay_scan *open_scan(unlay_file *file, unlay_scan_options options)
{
    unlay_scan *scan;
    unlay_error error;
    options.struct_size = sizeof options;
    assert_ok(unlay_scan_open(file, &options, &scan, &error));
    return scan;
}

/* What a plain read on one thread gives. */
static inline uint64_t plain_hash(const char *path)
{
    unlay_file *file = open_file(path, (unlay_context_options){0});
    unlay_error error;
    uint64_t hash = 0;
    assert_ok(hash_file(file, (unlay_scan_options){0}, &hash, &error));
    unlay_file_close(file);
    return hash;
}

static inline void expect_hash(unlay_file *file, unlay_scan_options options, uint64_t wanted, const char *what)
{
    unlay_error error;
    uint64_t hash = 0;
    require(hash_file(file, options, &hash, &error) == UNLAY_OK, "%s: %s", what, error.message);
    require(hash == wanted, "%s: the rows differ from a plain read's", what);
}

/* Drops one batch. Sets *ended instead if there is none. */
static inline unlay_status pass_batch(unlay_scan *scan, bool *ended, unlay_error *error)
{
    struct ArrowArray batch;
    const unlay_status status = unlay_scan_next(scan, &batch, error);
    *ended = status != UNLAY_OK || !batch.release;
    if (!*ended) batch.release(&batch);
    return status;
}

static inline unlay_status pass_all(unlay_scan *scan, unlay_error *error)
{
    unlay_status status = UNLAY_OK;
    for (bool ended = false; !ended;) status = pass_batch(scan, &ended, error);
    return status;
}
