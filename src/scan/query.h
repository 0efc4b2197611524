/* What a scan asks for, whatever the file. Read-only once it is set up. */
#pragma once

#include "filter/condition.h"
#include "schema/match.h"

/* The caller, every file that will be read, or only some of them. */
typedef enum { UL_SCHEMA_GIVEN, UL_SCHEMA_OF_ALL, UL_SCHEMA_OF_SOME } ul_schema_source;

typedef struct {
    unlay_context *context;
    ul_arena arena;
    size_t batch_rows, batch_bytes;
    bool has_batch_size; /* the caller gave one, in rows or in bytes */
    bool keeps_batches;

    ul_field result;
    bool numbers_rows; /* in the last column */

    unlay_row_ranges rows; /* sorted, apart and not empty */
    bool has_rows;         /* or a bitmap */
    const uint64_t *row_bitmap;
    size_t row_count; /* known if has_rows */
    uint64_t limit;
    bool prunes;
    const unlay_predicate *predicate;  /* NULL if there is no filter; gone once the scan is open */
    unlay_scan_options tested_options; /* likewise: they build the schema of the filter's columns */
    const ul_condition *condition;

    /* For files that are matched to `result` and `tested`, which are then projections. */
    ul_field tested;
    ul_match_options match;
    const char *time_zone;
    ul_span key; /* those four, as bytes */
} ul_query;

/* Takes in the options that need no schema. Release it also after a failure. */
unlay_status ul_query_start(ul_query *query, unlay_context *context, const unlay_scan_options *options,
                            unlay_error *error);
void ul_query_release(ul_query *query);

/* Takes in the row bitmap, now that the rows are known. */
unlay_status ul_query_count_rows(ul_query *query, const unlay_scan_options *options, int64_t rows, unlay_error *error);

/* Sets `result`, adding the row numbers to `root`, and binds the filter to `tested`. */
unlay_status ul_query_settle(ul_query *query, const unlay_scan_options *options, ul_field *root, const ul_field *tested,
                             unlay_error *error);

/* Settles it on a schema that is not tied to a file and that outlives it. */
unlay_status ul_query_project(ul_query *query, const unlay_scan_options *options, const ul_field *whole,
                              ul_schema_source source, unlay_error *error);
