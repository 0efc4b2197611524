/* The writer as an embedder drives it: its sink, threads, failures and ownership. */
#include "../scan/ledger.h"
#include "../support/executor.h"
#include "base/pool.h"

static unlay_error error;

/* The batches of a file, lent to writers by a release that counts. */
typedef struct {
    struct ArrowSchema schema;
    struct ArrowArray batches[64];
    size_t count;
    uint64_t hash;
} table;

typedef struct {
    const table *rows;
    unlay_write_options options;
    const char *path;       /* NULL for a sink */
    size_t cancelling_call; /* of the sink, counted from 1 */

    unlay_writer *writer;
    pthread_t caller;
    size_t calls, lent, released;
    bool left_the_caller;
    uint8_t *bytes;
    size_t size;
} attempt;

static void load_some(table *out, const char *path, unlay_scan_options options)
{
    unlay_file *file = open_file(path, (unlay_context_options){0});
    options.batch_rows = strcmp(path, TRIPS) ? 70 : 7000;
    unlay_scan *scan = open_scan(file, options);
    *out = (table){0};
    assert_ok(hash_file(file, options, &out->hash, &error));
    assert_ok(unlay_scan_schema(scan, &out->schema, &error));
    for (;; out->count++) {
        require(out->count < UL_COUNT(out->batches), "%s has too many batches", path);
        assert_ok(unlay_scan_next(scan, &out->batches[out->count], &error));
        if (!out->batches[out->count].release) break;
    }
    unlay_scan_close(scan);
    unlay_file_close(file);
}

static void load(table *out, const char *path) { load_some(out, path, (unlay_scan_options){0}); }

static void unload(table *rows)
{
    for (size_t i = 0; i < rows->count; i++) rows->batches[i].release(&rows->batches[i]);
    rows->schema.release(&rows->schema);
}

static void give_back(struct ArrowArray *batch)
{
    attempt *it = batch->private_data;
    it->left_the_caller |= !pthread_equal(it->caller, pthread_self());
    it->released++;
    batch->release = NULL;
}

static unlay_status write_batch(attempt *it, size_t index)
{
    struct ArrowArray batch = it->rows->batches[index];
    batch.release = give_back;
    batch.private_data = it;
    it->lent++;
    const unlay_status status = unlay_writer_write(it->writer, &batch, &error);
    require(!batch.release, "the writer did not take the batch");
    return status;
}

static void *cancel(void *writer)
{
    unlay_writer_cancel(writer);
    return NULL;
}

static int collect(void *user, const uint8_t *bytes, size_t size)
{
    attempt *it = user;
    it->left_the_caller |= !pthread_equal(it->caller, pthread_self());
    if (callback_fault()) return FAULT_ERRNO;
    if (++it->calls == it->cancelling_call) {
        pthread_t other;
        require(!pthread_create(&other, NULL, cancel, it->writer) && !pthread_join(other, NULL), "no thread");
    }
    uint8_t *grown = realloc(it->bytes, it->size + size + 1);
    if (!grown) return ENOMEM;
    it->bytes = grown;
    memcpy(grown + it->size, bytes, size);
    it->size += size;
    return 0;
}

/* The context is closed at once, since a writer keeps what it needs. */
static unlay_status begin(attempt *it, unlay_context *context)
{
    const struct ArrowSchema *schema = &it->rows->schema;
    it->options.struct_size = sizeof it->options;
    it->caller = pthread_self();
    const unlay_status status =
        it->path
            ? unlay_writer_open(context, it->path, schema, &it->options, &it->writer, &error)
            : unlay_writer_open_sink(context, &(unlay_sink){collect, it}, schema, &it->options, &it->writer, &error);
    unlay_context_close(context);
    return status;
}

static void end(attempt *it)
{
    unlay_writer_close(it->writer);
    require(it->released == it->lent, "%zu batches were released %zu times", it->lent, it->released);
    require(!it->left_the_caller, "a callback ran on another thread");
}

/* Goes on after a failure, which each later call must repeat without a word to the sink. */
static unlay_status write_all(attempt *it, unlay_context *context)
{
    unlay_status status = begin(it, context);
    require(!status == (it->writer != NULL), "a writer and a failure, or neither");
    for (size_t i = 0; it->writer && i <= it->rows->count; i++) {
        const unlay_error before = error;
        const size_t calls = it->calls;
        const unlay_status next = i < it->rows->count ? write_batch(it, i) : unlay_writer_finish(it->writer, &error);
        require(!status || (next == status && !strcmp(error.message, before.message) && it->calls == calls),
                "after \"%s\" came \"%s\"", before.message, next ? error.message : "success");
        status = next;
    }
    end(it);
    return status;
}

static attempt written(const table *rows, unlay_write_options options)
{
    attempt it = {.rows = rows, .options = options};
    assert_ok(write_all(&it, new_context((unlay_context_options){0})));
    return it;
}

static bool has_same_bytes(const attempt *a, const attempt *b)
{
    return a->size == b->size && a->bytes && b->bytes && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static void read_back(const char *path)
{
    table rows;
    load(&rows, path);
    const attempt it = written(&rows, (unlay_write_options){.row_group_rows = 150, .page_rows = 40});
    unlay_context *context = new_context((unlay_context_options){0});
    unlay_file *file;
    assert_ok(unlay_file_open_memory(context, (unlay_bytes){it.bytes, it.size}, NULL, &file, &error));
    expect_hash(file, (unlay_scan_options){0}, rows.hash, path);
    unlay_file_close(file);
    unlay_context_close(context);
    free(it.bytes);
    unload(&rows);
}

Test(writer, a_sink_gets_a_file_of_the_same_rows) { for_sample_files(read_back); }

Test(writer, threads_and_executors_give_the_same_bytes)
{
    table rows;
    load(&rows, TRIPS);
    const attempt alone = written(&rows, (unlay_write_options){0});
    for (unsigned manner = 0; manner <= MANNERS; manner++) {
        static executor tasks;
        tasks = (executor){.manner = manner, .lock = PTHREAD_MUTEX_INITIALIZER};
        ledger accounts = {0};
        unlay_context_options settings = charged_to(&accounts);
        if (manner < MANNERS) settings.executor = (unlay_executor){submit, &tasks};
        attempt it = {.rows = &rows, .options.threads = 3};
        assert_ok(write_all(&it, new_context(settings)));
        finish_tasks(&tasks, 0);
        cr_expect(manner == MANNERS || tasks.offered > 0);
        cr_expect(has_same_bytes(&it, &alone), "manner %u", manner);
        cr_expect_eq(accounts.held, 0);
        free(it.bytes);
    }
    free(alone.bytes);
    unload(&rows);
}

static unlay_status write_to_sink(unlay_context *context, const void *input, uint64_t *hash, unlay_error *failure)
{
    attempt it = *(const attempt *)input;
    const unlay_status status = write_all(&it, ul_buffer_retain(context));
    *hash = hash_bytes((ul_span){it.bytes, it.size});
    *failure = error;
    free(it.bytes);
    return status;
}

static void sweep_sink(const char *path, unlay_scan_options taken, unlay_write_options options)
{
    table rows;
    load_some(&rows, path, taken);
    options.name = "the sink";
    sweep((sweep_plan){path, write_to_sink, &(attempt){.rows = &rows, .options = options}, .place = options.name,
                       .threads = options.threads});
    unload(&rows);
}

#define FIRST(rows) .has_limit = true, .limit = (rows)

Test(writer, any_fault_with_each_type_and_encoding)
{
    const unlay_column_encoding encodings[] = {{"id", UNLAY_DELTA_BINARY_PACKED},
                                               {"lengths", UNLAY_DELTA_LENGTH_BYTE_ARRAY},
                                               {"prefixes", UNLAY_DELTA_BYTE_ARRAY},
                                               {"split32", UNLAY_BYTE_STREAM_SPLIT},
                                               {"flags", UNLAY_RLE}};
    sweep_sink(UNLAY_DATA_DIR "/types.none.parquet", (unlay_scan_options){FIRST(20)},
               (unlay_write_options){.compression = UNLAY_COMPRESS_SNAPPY, .timestamps = UNLAY_TIMESTAMPS_INT96});
    sweep_sink(UNLAY_DATA_DIR "/encodings.none.parquet",
               (unlay_scan_options){.columns = NAMES("id", "lengths", "prefixes", "split32", "flags"), FIRST(80)},
               (unlay_write_options){.encodings = encodings, .encoding_count = UL_COUNT(encodings), .v2_pages = true});
}

Test(writer, any_fault_with_nesting_and_dictionaries)
{
    sweep_sink(NESTED, (unlay_scan_options){.columns = NAMES("items", "counts", "triple"), FIRST(80)},
               (unlay_write_options){.compression = UNLAY_COMPRESS_LZ4,
                                     .page_rows = 40,
                                     .dictionary_bytes = 50,
                                     .spark_version = "3.5.1",
                                     .legacy_format = true});
    sweep_sink(UNLAY_DATA_DIR "/polars.zstd.parquet",
               (unlay_scan_options){.columns = NAMES("pickup", "zone", "payment"),
                                    .dictionary = NAMES("zone"),
                                    .strings = UNLAY_STRINGS_VIEW,
                                    FIRST(80)},
               (unlay_write_options){
                   .compression = UNLAY_COMPRESS_GZIP, .row_group_rows = 50, .bloom_filters = NAMES("zone", "pickup")});
}

Test(writer, any_fault_on_several_threads)
{
    sweep_sink(TRIPS, (unlay_scan_options){.columns = NAMES("km", "fare"), FIRST(25000)},
               (unlay_write_options){.threads = 3, .compression = UNLAY_COMPRESS_NONE, .no_dictionary = true});
}

/* The old file is empty. */
static unlay_status replace_file(unlay_context *context, const void *input, uint64_t *hash, unlay_error *failure)
{
    attempt it = *(const attempt *)input;
    char folder[] = "/tmp/unlay-writer-XXXXXX", path[64];
    require(mkdtemp(folder), "no folder");
    snprintf(path, sizeof path, "%s/out.parquet", folder);
    FILE *old = fopen(it.path = path, "wb");
    require(old && !fclose(old), "no file");
    const unlay_status status = write_all(&it, ul_buffer_retain(context));
    const fenced bytes = load_file(path);
    require(!bytes.size == (status && !strstr(error.message, "the new file is in place")), "%zu bytes after: %s",
            bytes.size, status ? error.message : "success");
    *hash = hash_bytes(fenced_span(bytes));
    *failure = error;
    fenced_free(bytes);
    require(!unlink(path) && !rmdir(folder), "something else was left in %s", folder);
    return status;
}

Test(writer, any_fault_leaves_the_old_file_or_the_new)
{
    table rows;
    load_some(&rows, TRIPS, (unlay_scan_options){.columns = NAMES("km"), FIRST(20000)});
    const unlay_write_options options = {.compression = UNLAY_COMPRESS_NONE, .no_dictionary = true, .page_rows = 5000};
    const attempt wanted = written(&rows, options);
    cr_expect_eq(sweep((sweep_plan){"a file", replace_file, &(attempt){.rows = &rows, .options = options},
                                    .place = "/out.parquet"}),
                 hash_bytes((ul_span){wanted.bytes, wanted.size}));
    free(wanted.bytes);
    unload(&rows);
}

Test(writer, a_cancelling_sink_ends_the_write_and_leaks_nothing)
{
    table rows;
    load(&rows, TRIPS);
    for (uint32_t threads = 1; threads <= 3; threads += 2) {
        const unlay_write_options options = {
            .compression = UNLAY_COMPRESS_NONE, .threads = threads, .row_group_rows = 25000};
        size_t nth = 0;
        for (unlay_status status = UNLAY_ERR_CANCELLED; status;) {
            ledger accounts = {0};
            attempt it = {.rows = &rows, .options = options, .cancelling_call = ++nth};
            status = write_all(&it, new_context(charged_to(&accounts)));
            /* Only the last bytes come too late. */
            require(status ? status == UNLAY_ERR_CANCELLED : it.calls <= nth, "call %zu: %s", nth,
                    status ? error.message : "it was not cancelled");
            require(accounts.held == 0, "call %zu: %zu bytes leaked", nth, (size_t)accounts.held);
            free(it.bytes);
        }
        cr_expect_gt(nth, 1);
    }
    unload(&rows);
}

Test(writer, batches_are_held_only_until_their_row_group_is_written)
{
    table rows;
    load(&rows, NESTED);
    ledger accounts = {0};
    attempt it = {.rows = &rows, .options.row_group_rows = 3 * (size_t)rows.batches[0].length};
    assert_ok(begin(&it, new_context(charged_to(&accounts))));
    for (size_t lent = 1; lent <= 10; lent++) {
        assert_ok(write_batch(&it, 0));
        cr_expect_eq(it.released, lent / 3 * 3);
    }
    end(&it);
    cr_expect_eq(accounts.held, 0);
    free(it.bytes);
    unload(&rows);
}

Test(writer, a_batch_of_another_schema_or_after_the_end_is_refused)
{
    table rows, others;
    load(&rows, NESTED);
    load(&others, UNLAY_DATA_DIR "/types.none.parquet");
    attempt mixed = {.rows = &rows}, late = {.rows = &rows};
    assert_ok(begin(&mixed, new_context((unlay_context_options){0})));
    mixed.rows = &others;
    expect_failure(write_batch(&mixed, 0), UNLAY_ERR_ARGUMENT, "schema");
    expect_failure(unlay_writer_finish(mixed.writer, &error), UNLAY_ERR_ARGUMENT, "schema");
    cr_expect_eq(unlay_writer_finish(mixed.writer, NULL), UNLAY_ERR_ARGUMENT);
    end(&mixed);

    assert_ok(begin(&late, new_context((unlay_context_options){0})));
    assert_ok(unlay_writer_finish(late.writer, &error));
    expect_failure(write_batch(&late, 0), UNLAY_ERR_ARGUMENT, "finished");
    end(&late);
    free(mixed.bytes);
    free(late.bytes);
    unload(&rows);
    unload(&others);
}

Test(writer, a_file_appears_only_when_it_is_finished)
{
    char folder[] = "/tmp/unlay-writer-XXXXXX", path[64];
    cr_assert(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/out.parquet", folder);
    table rows;
    load(&rows, NESTED);
    unlay_context *context = new_context((unlay_context_options){0});
    for (int finishes = 0; finishes < 2; finishes++) {
        attempt it = {.rows = &rows, .caller = pthread_self()};
        const unlay_write_options options = {
            .struct_size = sizeof options, .compression = UNLAY_COMPRESS_NONE, .row_group_rows = 10};
        assert_ok(unlay_writer_open(context, path, &rows.schema, &options, &it.writer, &error));
        for (size_t i = 0; i < rows.count; i++) assert_ok(write_batch(&it, i));
        cr_expect_neq(access(path, F_OK), 0);
        if (finishes) assert_ok(unlay_writer_finish(it.writer, &error));
        end(&it);
    }
    cr_expect_eq(plain_hash(path), rows.hash);
    cr_expect(unlink(path) == 0 && rmdir(folder) == 0, "something else was left in %s", folder);
    unlay_context_close(context);
    unload(&rows);
}
