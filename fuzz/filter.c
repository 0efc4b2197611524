/* A filter's text, on a file that has every type. If accepted it must run, and pruning must not change its rows. */
#include "target.h"

/* -1 if the filter is refused. */
static int64_t count_rows(const char *filter, bool no_pruning)
{
    static unlay_file *file;
    require(file || !unlay_file_open(best_context(), UNLAY_DATA_DIR "/types.none.parquet", NULL, &file, NULL),
            "no sample file");
    const unlay_scan_options options = {
        .struct_size = sizeof options, .columns = {&filter, 0}, .filter = filter, .no_pruning = no_pruning};
    unlay_scan *scan;
    unlay_error error;
    if (unlay_scan_open(file, &options, &scan, &error)) return -1;
    int64_t rows = 0;
    for (struct ArrowArray batch;; batch.release(&batch)) {
        require(!unlay_scan_next(scan, &batch, &error), error.message);
        if (!batch.release) break;
        rows += batch.length;
    }
    unlay_scan_close(scan);
    return rows;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *filter = strndup((const char *)data, size);
    require(count_rows(filter, false) == count_rows(filter, true), "pruning changes the rows");
    free(filter);
    return 0;
}

void make_seeds(void)
{
    static const char *const filters[] = {
        "int8 > 5 AND NOT (float16 = 'NaN' OR decimal60 BETWEEN -1e30 AND 2.5)",
        "string LIKE '%a_b%' ESCAPE 'x' OR binary IN (X'00ff', 'a', NULL)",
        "date < DATE '2020-01-01' OR int96 >= TIMESTAMP '2020-01-01 01:02:03.4+01:00' OR time_ms = TIME '01:02'",
        "uuid = '00112233-4455-6677-8899-aabbccddeeff' AND \"bool\" AND uint64 IS NOT NULL AND 1.5e-3 <> float32"};
    for (size_t i = 0; i < UL_COUNT(filters); i++) add_seed(ul_span_of(filters[i]), (ul_span){0});
}
