/* Globs, partition folders and splits. An input is lines: a path or a glob to open, a filter, and the paths in a store
 * whose files are all alike. If it starts as a split does, it is opened as one. */
#include <errno.h>

#include "target.h"

#define MOST_LINES 12
/* Each can double a glob's patterns, which takes long to reach their limit. */
#define MOST_COMMAS 5

typedef struct {
    char *lines[MOST_LINES];
    size_t count;
} store;

enum { OPENED, FILTER, FIRST_FILE };

static ul_span sample_file(void)
{
    static ul_span file;
    if (!file.data) file = write_sample((sample){0, 1, 3, .options.compression = UNLAY_COMPRESS_NONE});
    return file;
}

/* What follows the folder in the path, or NULL. */
static const char *below(const char *path, const char *folder)
{
    const size_t size = strlen(folder);
    if (strncmp(path, folder, size) != 0) return NULL;
    return !size || folder[size - 1] == '/' ? path + size : path[size] == '/' ? path + size + 1 : NULL;
}

static int describe(void *user, const char *path, unlay_entry *out)
{
    const store *self = user;
    for (size_t i = FIRST_FILE; i < self->count; i++) {
        *out = (unlay_entry){.is_folder = below(self->lines[i], path), .size = sample_file().size};
        if (out->is_folder || !strcmp(self->lines[i], path)) return 0;
    }
    return ENOENT;
}

static int list(void *user, const char *folder, bool (*add)(void *sink, const unlay_entry *entry), void *sink)
{
    const store *self = user;
    char *names[MOST_LINES];
    size_t count = 0;
    for (size_t i = FIRST_FILE, goes_on = true; goes_on && i < self->count; i++) {
        const char *rest = below(self->lines[i], folder);
        if (!rest) continue;
        char *name = names[count++] = strndup(rest, strcspn(rest, "/"));
        size_t first = 0;
        while (strcmp(names[first], name) != 0) first++;
        if (names[first] == name) goes_on = add(sink, &(unlay_entry){name, rest[strlen(name)], sample_file().size});
    }
    while (count) free(names[--count]);
    return 0;
}

static int read_ranges(void *user, const unlay_read_range *ranges, size_t count)
{
    (void)user;
    for (size_t i = 0; i < count; i++) ul_copy(ranges[i].into, sample_file().data + ranges[i].offset, ranges[i].size);
    return 0;
}

static int open_file(void *user, const char *path, unlay_reader *out)
{
    (void)user, (void)path;
    *out = (unlay_reader){.read = read_ranges, .size = sample_file().size};
    return 0;
}

static unlay_dataset_options options_over(store *files)
{
    return (unlay_dataset_options){sizeof(unlay_dataset_options),
                                   .filesystem = {describe, list, open_file, NULL, files}};
}

static bool read_dataset(unlay_dataset *dataset, const unlay_scan_options *options, raw_bytes *seen)
{
    unlay_scan *scan;
    unlay_error error;
    if (!went_well(unlay_dataset_scan(dataset, options, &scan, &error), &error, seen)) return false;
    read_scan(scan, seen);
    return true;
}

static bool read_split(unlay_context *context, ul_span split, raw_bytes *seen)
{
    const unlay_dataset_options options = options_over(&(store){0});
    unlay_dataset *dataset;
    unlay_error error;
    if (!went_well(unlay_dataset_open_split(context, split, &options, &dataset, &error), &error, seen)) return false;
    read_dataset(dataset, NULL, seen);
    unlay_dataset_close(dataset);
    return true;
}

typedef bool split_taker(void *seen, unlay_bytes split);

static bool reopen(void *seen, unlay_bytes split)
{
    require(read_split(best_context(), split, seen), "a split that was just cut cannot be opened");
    return true;
}

static void read_lines(unlay_context *context, ul_span input, split_taker *take, raw_bytes *seen)
{
    char *text = strndup((const char *)input.data, input.size);
    store files = {0};
    for (char *rest = text; rest && files.count < MOST_LINES;) files.lines[files.count++] = strsep(&rest, "\n");
    uint64_t choices = ul_hash(input, 1);
    unlay_dataset_options options = options_over(&files);
    options.base_path = choose(&choices, 4) ? NULL : "/t";
    options.merge_schema = !choose(&choices, 4);
    unlay_scan_options scan = {.struct_size = sizeof scan, .strings = (unlay_strings)choose(&choices, 3)};
    if (files.count > FILTER && *files.lines[FILTER]) scan.filter = files.lines[FILTER];
    const unlay_names paths = {(const char *const *)&files.lines[OPENED], 1};
    unlay_dataset *dataset = NULL;
    unlay_error error;
    if (went_well(unlay_dataset_open(context, paths, &options, &dataset, &error), &error, seen) &&
        read_dataset(dataset, &scan, seen) && take)
        went_well(unlay_dataset_split(dataset, &scan, UL_MIB, take, seen, &error), &error, seen);
    unlay_dataset_close(dataset);
    free(text);
}

static void read_input(unlay_context *context, ul_span input, raw_bytes *seen)
{
    if (input.size > 1 && ul_span_starts(ul_span_from(input, 1), "unlay split")) read_split(context, input, seen);
    else read_lines(context, input, input.size % 4 ? NULL : reopen, seen);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t commas = 0;
    for (size_t i = 0; i < size && data[i] != '\n'; i++) commas += data[i] == ',';
    if (commas <= MOST_COMMAS) on_every_tier(read_input, (ul_span){data, size});
    return 0;
}

static bool add_split(void *seen, unlay_bytes split)
{
    (void)seen;
    add_seed(split, (ul_span){0});
    return true;
}

void make_seeds(void)
{
    static const char *const inputs[] = {
        "/t\nyear > 2023\n/t/year=2023/a\n/t/year=2024/b.parquet\n/t/_SUCCESS\n/t/year=__HIVE_DEFAULT_PARTITION__/c",
        "/t/**/[a-c]?{x,y{1,2}}*\n\n/t/city=S%C3%A3o Paulo/n=1.5/a1x\n/t/city=007/n=-2e3/b2y1\n/t/.hidden/c",
        "/t/*/[!_]\\**\nday IS NULL OR at < '2021-01-01'\n/t/day=2020-02-29/a*/at=2020-01-01 10%3A00%3A00.5/f",
        "/t/\nbig <> 1\n/t/big=123456789012345678901234567890/ok=true/f\n/t/big=1/ok=false/f\n/t/_metadata",
        "/t\n\n/t/metadata/v1.metadata.json\n/t/id=1/f\n/t/_common_metadata\n/t/_delta_log_/0"};
    for (size_t i = 0; i < UL_COUNT(inputs); i++) {
        add_seed(ul_span_of(inputs[i]), (ul_span){0});
        read_lines(best_context(), ul_span_of(inputs[i]), add_split, &(raw_bytes){0});
    }
}
