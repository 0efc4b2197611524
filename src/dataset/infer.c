#include "dataset/infer.h"

#include "base/lookup.h"
#include "dataset/table_metadata.h"
#include "runtime/parallel.h"
#include "schema/identity.h"
#include "schema/merge.h"

/* Footers that are being read or await their turn. Each holds a descriptor. */
#define MOST_OPEN 32
#define OPEN_PER_THREAD 8

/* Past this, a new schema is not remembered, and so is merged again each time that it comes. */
#define IDENTITY_BUDGET (64 * UL_MIB)

typedef struct {
    bool is_read;
    unlay_file *file; /* NULL if it has nothing to add */
    ul_builder identity;
} footer;

typedef struct {
    unlay_dataset *dataset;
    unlay_scan_options options;
    const ul_columns_used *used;
    size_t first;
    ul_arena arena;
    ul_merge merge;

    bool has_looked;
    ul_lookup int96_units; /* the first data file's leaves by path, for summary files */

    /* Footers are read in any order, but merged in turn, so that no result or error depends on the threads. */
    ul_data_files list;
    bool is_summary;
    size_t window;
    unlay_status status; /* of merging, which only ever fails before the first footer that could not be read */
    unlay_error error;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t turned;
    footer footers[MOST_OPEN];
    size_t turn, failed;
    bool is_merging;
    ul_lookup identities;
    size_t identity_bytes;
} inference;

static unlay_status blame(const unlay_file *file, unlay_status status, unlay_error *error)
{
    if (status) ul_error_place(error, "%s", file->name);
    return status;
}

static unlay_status look_at_units(inference *in, const unlay_file *file, unlay_error *error)
{
    ul_schema schema;
    UL_TRY(blame(file, ul_file_schema(file, &in->options, in->used, &in->arena, &schema, error), error));
    for (size_t i = 0; i < schema.leaf_count; i++) {
        ul_leaf *leaf = &schema.leaves[i];
        const ul_span path = ul_span_of(leaf->description.name);
        if (leaf->field->is_int96 && leaf->description.type.unit && !ul_lookup_find(&in->int96_units, path))
            UL_TRY(ul_lookup_add(&in->int96_units, &in->arena, path, &leaf->description, error));
    }
    return UNLAY_OK;
}

static unlay_status look_at_first_file(inference *in, unlay_error *error)
{
    const ul_data_files data = in->dataset->listing.data;
    unlay_file *file = NULL;
    in->has_looked = true;
    for (size_t i = in->first; i < data.count && !file; i++)
        UL_TRY(ul_dataset_open_file(in->dataset, &data.files[i], &file, error));
    if (!file) return UNLAY_OK;
    const unlay_status status = look_at_units(in, file, error);
    unlay_file_close(file);
    return status;
}

/* A summary file has no pages to show an INT96 column's unit. */
static unlay_status summary_schema(inference *in, const unlay_file *file, ul_arena *arena, ul_schema *out,
                                   unlay_error *error)
{
    UL_TRY(blame(file, ul_schema_build(out, &file->footer, &in->options, arena, error), error));
    for (size_t i = 0; i < out->leaf_count; i++) {
        ul_field *field = out->leaves[i].field;
        if (field->base.type.id != UNLAY_TYPE_TIMESTAMP || field->base.type.unit) continue;
        if (!in->has_looked) UL_TRY(look_at_first_file(in, error));
        const unlay_column *seen = ul_lookup_find(&in->int96_units, ul_span_of(out->leaves[i].description.name));
        field->base.type.unit = seen ? seen->type.unit : UNLAY_MICROSECONDS;
    }
    return UNLAY_OK;
}

static unlay_status add_schema(inference *in, const unlay_file *file, const char *path, unlay_error *error)
{
    ul_arena arena = {.pool = in->arena.pool};
    ul_schema schema;
    unlay_status status =
        in->is_summary ? summary_schema(in, file, &arena, &schema, error)
                       : blame(file, ul_file_schema(file, &in->options, in->used, &arena, &schema, error), error);
    if (!status) status = ul_merge_add(&in->merge, &schema.root, path, error);
    ul_arena_release(&arena);
    return status;
}

static unlay_status take_first_readable(inference *in, ul_data_files list, const char *kind, unlay_error *error)
{
    for (size_t i = 0; i < list.count && !in->merge.schemas; i++) {
        unlay_file *file;
        UL_TRY(ul_dataset_open_file(in->dataset, &list.files[i], &file, error));
        if (!file) continue;
        ul_log(in->dataset->context, UNLAY_LOG_DEBUG,
               "the schema is that of %s: the first %s%s, as merge_schema is off", list.files[i].path,
               i ? "readable " : "", kind);
        const unlay_status status = add_schema(in, file, list.files[i].path, error);
        unlay_file_close(file);
        UL_TRY(status);
    }
    return UNLAY_OK;
}

static unlay_status take_one(inference *in, unlay_error *error)
{
    const ul_listing *listing = &in->dataset->listing;
    in->merge.is_alone = in->is_summary = true;
    UL_TRY(take_first_readable(in, listing->common, "_common_metadata", error));
    UL_TRY(take_first_readable(in, listing->metadata, "_metadata", error));
    in->is_summary = false;
    const ul_data_files rest = {listing->data.files + in->first, listing->data.count - in->first};
    UL_TRY(take_first_readable(in, rest, in->first ? "data file that the filter leaves" : "data file", error));
    return take_first_readable(in, (ul_data_files){listing->data.files, in->first}, "data file", error);
}

static ul_span identity_of(const footer *read) { return (ul_span){read->identity.data, read->identity.size}; }

static void release_footer(footer *read)
{
    unlay_file_close(read->file);
    ul_builder_release(&read->identity);
    read->file = NULL;
}

static unlay_status remember(inference *in, ul_span identity, unlay_error *error)
{
    if (identity.size > IDENTITY_BUDGET - in->identity_bytes) return UNLAY_OK;
    in->identity_bytes += identity.size;
    UL_TRY(ul_arena_copy(&in->arena, identity, &identity, error));
    pthread_mutex_lock(&in->lock);
    const unlay_status status = ul_lookup_add(&in->identities, &in->arena, identity, in, error);
    pthread_mutex_unlock(&in->lock);
    return status;
}

static unlay_status merge_if_new(inference *in, const footer *read, const char *path, unlay_error *error)
{
    if (!read->file || ul_lookup_find(&in->identities, identity_of(read))) return UNLAY_OK;
    ul_log(in->dataset->context, UNLAY_LOG_DEBUG, "merging the schema of %s", path);
    UL_TRY(add_schema(in, read->file, path, error));
    /* A file with no rows cannot show the INT96 units of others like it. */
    return read->file->footer.info.rows || in->is_summary ? remember(in, identity_of(read), error) : UNLAY_OK;
}

/* Merges the footers whose turn has come, unless another thread is at it. Called with the lock. */
static void take_turns(inference *in)
{
    if (in->is_merging) return;
    in->is_merging = true;
    while (in->turn < in->failed && in->footers[in->turn % MOST_OPEN].is_read) {
        footer *read = &in->footers[in->turn % MOST_OPEN];
        pthread_mutex_unlock(&in->lock);
        in->status = merge_if_new(in, read, in->list.files[in->turn].path, &in->error);
        release_footer(read);
        pthread_mutex_lock(&in->lock);
        read->is_read = false;
        if (in->status) in->failed = in->turn;
        else if (++in->turn % OPEN_PER_THREAD == 0) pthread_cond_broadcast(&in->turned);
    }
    in->is_merging = false;
}

static unlay_status read_footer(inference *in, size_t item, footer *out, unlay_error *error)
{
    UL_TRY(ul_dataset_open_file(in->dataset, &in->list.files[item], &out->file, error));
    if (!out->file) return UNLAY_OK;
    UL_TRY(ul_schema_identity(&out->file->footer, in->dataset->context->pool, &out->identity, error));
    pthread_mutex_lock(&in->lock);
    const bool is_known = ul_lookup_find(&in->identities, identity_of(out));
    pthread_mutex_unlock(&in->lock);
    if (is_known) release_footer(out);
    return UNLAY_OK;
}

/* Every earlier item has started, so the wait ends. */
static unlay_status merge_file(void *user, size_t item, size_t worker, unlay_error *error)
{
    (void)worker;
    inference *in = user;
    pthread_mutex_lock(&in->lock);
    while (item < in->failed && item >= in->turn + in->window) pthread_cond_wait(&in->turned, &in->lock);
    const bool is_needed = item < in->failed;
    pthread_mutex_unlock(&in->lock);
    if (!is_needed) return UNLAY_OK;

    footer read = {.is_read = true};
    const unlay_status status = read_footer(in, item, &read, error);
    if (status) release_footer(&read);
    pthread_mutex_lock(&in->lock);
    if (status) in->failed = ul_min(in->failed, item);
    else in->footers[item % MOST_OPEN] = read;
    const size_t turn = in->turn;
    take_turns(in);
    if (in->turn != turn || in->failed != SIZE_MAX) pthread_cond_broadcast(&in->turned);
    pthread_mutex_unlock(&in->lock);
    return status;
}

static unlay_status merge_list(inference *in, ul_data_files list, bool is_summary, unlay_error *error)
{
    const unlay_context *context = in->dataset->context;
    const size_t threads = ul_min(ul_context_threads(context, in->dataset->options.threads), MOST_OPEN);
    in->list = list;
    in->is_summary = is_summary;
    in->window = ul_min(OPEN_PER_THREAD * threads, MOST_OPEN);
    in->turn = 0;
    in->failed = SIZE_MAX;
    const unlay_status status = ul_parallel_for(context, threads, list.count, merge_file, in, error);
    for (size_t i = 0; i < MOST_OPEN; i++) release_footer(&in->footers[i]);
    if (in->status && error) *error = in->error;
    return in->status ? in->status : status;
}

static unlay_status merge_all(inference *in, unlay_error *error)
{
    const ul_listing *listing = &in->dataset->listing;
    const size_t summaries = listing->metadata.count + listing->common.count;
    const bool skips_data = in->dataset->options.respect_summary_files && summaries;
    ul_log(in->dataset->context, UNLAY_LOG_DEBUG,
           "the schema is merged from %zu data files and %zu summary files, as merge_schema%s on",
           skips_data ? 0 : listing->data.count, summaries, skips_data ? " and respect_summary_files are" : " is");
    in->merge.is_alone = listing->data.count + summaries == 1;
    if (!skips_data) UL_TRY(merge_list(in, listing->data, false, error));
    UL_TRY(merge_list(in, listing->metadata, true, error));
    UL_TRY(merge_list(in, listing->common, true, error));
    if (!skips_data || in->merge.schemas) return UNLAY_OK;
    ul_log(in->dataset->context, UNLAY_LOG_DEBUG, "no summary file is readable, so the data files are merged");
    return merge_list(in, listing->data, false, error);
}

static unlay_status infer(inference *in, ul_arena *arena, ul_field *out, unlay_error *error)
{
    const ul_data_files data = in->dataset->listing.data;
    UL_TRY(in->dataset->options.merge_schema ? merge_all(in, error) : take_one(in, error));
    if (!in->merge.schemas)
        return ul_corrupt(error,
                          "no file gives a schema: ignore_corrupt_files left out all that were tried, from %.700s on",
                          data.files->path);
    bool is_reshaped;
    UL_TRY(ul_merge_finish(&in->merge, arena, out, &is_reshaped, error));
    if (data.count == 1 && !is_reshaped) return UNLAY_OK;
    return ul_table_metadata(&out->metadata, is_reshaped, arena, error);
}

unlay_status ul_infer_schema(unlay_dataset *dataset, size_t first, bool binary_as_string, const ul_columns_used *used,
                             ul_arena *arena, ul_field *out, unlay_error *error)
{
    inference in = {.dataset = dataset,
                    .options = {.struct_size = sizeof in.options, .binary_as_string = binary_as_string},
                    .used = used,
                    .first = dataset->options.merge_schema ? 0 : first,
                    .arena.pool = dataset->context->pool,
                    .merge.arena = &in.arena,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .turned = PTHREAD_COND_INITIALIZER};
    const unlay_status status = infer(&in, arena, out, error);
    pthread_cond_destroy(&in.turned);
    pthread_mutex_destroy(&in.lock);
    ul_arena_release(&in.arena);
    return status;
}
