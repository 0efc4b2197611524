/* Every fault, through datasets. */
#include "datasets.h"
#include "scan/store.h"

#define YEARS UNLAY_DATA_DIR "/trips"

typedef struct {
    const char *path;
    unlay_dataset_options opening;
    unlay_scan_options options;
    uint64_t split_size; /* 0 to scan it whole */
} reading;

typedef struct {
    unlay_context *context;
    const unlay_scan_options *options;
    uint64_t hash;
    unlay_status status;
    unlay_error error;
} reader;

static void add_rows(reader *into, unlay_dataset *dataset)
{
    digest found;
    into->status = digest_dataset(dataset, *into->options, &found, &into->error);
    require(into->status || found.rows, "the job is too easy");
    mix(&into->hash, found.all);
}

static bool add_split(void *user, unlay_bytes split)
{
    reader *into = user;
    unlay_dataset *dataset;
    into->status = unlay_dataset_open_split(into->context, split, NULL, &dataset, &into->error);
    if (!into->status) add_rows(into, dataset);
    unlay_dataset_close(dataset);
    return !into->status;
}

static unlay_status read_table(unlay_context *context, const void *input, uint64_t *hash, unlay_error *error)
{
    reading job = *(const reading *)input;
    job.opening.struct_size = sizeof job.opening;
    job.options.struct_size = sizeof job.options;
    reader rows = {.context = context, .options = &job.options};
    unlay_dataset *dataset;
    int64_t count = 0;
    unlay_status status = unlay_dataset_open(context, NAMES(job.path), &job.opening, &dataset, error);
    if (!status) status = unlay_dataset_count_rows(dataset, &count, error);
    if (!status && job.split_size)
        status = unlay_dataset_split(dataset, &job.options, job.split_size, add_split, &rows, error);
    else if (!status) add_rows(&rows, dataset);
    unlay_dataset_close(dataset);
    *hash = rows.hash + (uint64_t)count;
    if (rows.status) *error = rows.error;
    return rows.status ? rows.status : status;
}

/* A failed read must not pass for a damaged file. */
static const unlay_dataset_options merging = {.merge_schema = true, .ignore_corrupt_files = true};

Test(dataset_faults, merging_and_partitions)
{
    const reading job = {YEARS, merging,
                         .options = {.filter = "year > 2000 AND (year = 2023 OR tip > 1)",
                                     .columns = NAMES("year", "tip", "zone"),
                                     .dictionary = NAMES("year")}};
    sweep((sweep_plan){"one thread", read_table, &job, .place = YEARS});
    sweep((sweep_plan){"three threads", read_table, &job, .place = YEARS, .threads = 3});
}

Test(dataset_faults, a_glob_and_typed_partitions)
{
    const reading job = {YEARS "/../trips/year={2023,2024}/*.parquet",
                         {.base_path = YEARS, .partition_schema = WANTED(COLUMN("year", "u"))},
                         .options = {.columns = NAMES("year", "riders"),
                                     .rows = {&(unlay_row_range){900, 1100}, 1},
                                     .row_numbers = "row"}};
    sweep((sweep_plan){"a glob", read_table, &job, .place = "/trips"});
}

Test(dataset_faults, splits)
{
    const reading by_file = {YEARS, merging, {.columns = NAMES("year", "tip")}, 1};
    const reading by_group = {GROUPS_TABLE,
                              .options = {.filter = "added IS NULL AND riders LIKE '4%'",
                                          .time_zone = "Asia/Tokyo",
                                          .schema = WANTED(COLUMN("riders", "u"), COLUMN("pickup", "tdD"),
                                                           COLUMN("added", "vu"), COLUMN("fare", "d:27,9"))},
                              .split_size = 25000};
    sweep((sweep_plan){"by file", read_table, &by_file, .place = YEARS});
    sweep((sweep_plan){.name = "by row group", read_table, &by_group});
}

/* A store in which every path is the same file. It is listed as so large that threads share it. */
static int describe(void *user, const char *path, unlay_entry *out)
{
    (void)user, (void)path;
    *out = (unlay_entry){.size = 3 * UL_MIB};
    return callback_fault();
}

static int list(void *user, const char *folder, bool (*add)(void *, const unlay_entry *), void *sink)
{
    (void)user, (void)folder, (void)add, (void)sink;
    return ENOTDIR;
}

static int open_in_store(void *user, const char *path, unlay_reader *out)
{
    (void)path;
    *out = (unlay_reader){store_read, NULL, user, ((store *)user)->bytes.size};
    return callback_fault();
}

static unlay_status sum_rows(unlay_context *context, const void *from, uint64_t *sum, unlay_error *error)
{
    const unlay_dataset_options opening = {sizeof opening,
                                           .filesystem = {describe, list, open_in_store, .user = (void *)from}};
    const unlay_scan_options options = {sizeof options, .columns = NAMES("shared"), .row_numbers = "row"};
    unlay_dataset *dataset;
    unlay_cursor *cursor = NULL;
    unlay_status status = unlay_dataset_open(context, NAMES("key/1", "key/2"), &opening, &dataset, error);
    if (!status) status = unlay_cursor_open_dataset(dataset, &options, &cursor, error);
    for (unlay_value row; !status && !(status = unlay_cursor_next(cursor, &row, error)) && row.array;) {
        const unlay_value number = unlay_value_child(&row, 1);
        *sum += (uint64_t)unlay_value_int(&number);
    }
    unlay_cursor_close(cursor);
    unlay_dataset_close(dataset);
    return status;
}

Test(dataset_faults, a_cursor_over_files_that_threads_share)
{
    const fenced bytes = load_file(UNLAY_DATA_DIR "/checksums.snappy.parquet");
    store from = {.bytes = fenced_span(bytes)};
    cr_expect_eq(sweep((sweep_plan){"a store", sum_rows, &from, .place = "key/", .threads = 3}), 2000 * 1999);
    fenced_free(bytes);
}
