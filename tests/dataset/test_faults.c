/* Every fault, through datasets. Those of a caller's store are in test_listing.c. */
#include "datasets.h"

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
