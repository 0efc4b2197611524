/* Times a scan, the row cursor and the page API on each flat column of some files, from memory, and prints
 * nanoseconds of CPU time a row. All three must find the same rows and nulls. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <unlay/unlay.h>

#include "base/source.h"
#include "base/type.h"
#include "runtime/context.h"

enum { BATCH = 4096, ROUNDS = 5 };

typedef struct {
    unlay_context *context;
    unlay_file *file;
    unlay_bytes bytes;
    size_t column;
    const unlay_field *field;
    unlay_scan_options options;
} job;

typedef struct {
    size_t rows, nulls;
} tally;

static unlay_error error;

static void must(unlay_status status)
{
    if (!status) return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static tally by_scan(const job *work)
{
    tally seen = {0};
    unlay_scan *scan;
    must(unlay_scan_open(work->file, &work->options, &scan, &error));
    for (struct ArrowArray batch; must(unlay_scan_next(scan, &batch, &error)), batch.release; batch.release(&batch)) {
        seen.rows += (size_t)batch.length;
        seen.nulls += (size_t)batch.children[0]->null_count;
    }
    unlay_scan_close(scan);
    return seen;
}

static tally by_cursor(const job *work)
{
    const unlay_type_id id = work->field->type.id;
    tally seen = {0};
    unlay_cursor *cursor;
    must(unlay_cursor_open(work->file, &work->options, &cursor, &error));
    for (unlay_value row; must(unlay_cursor_next(cursor, &row, &error)), row.array; seen.rows++) {
        const unlay_value value = unlay_value_child(&row, 0);
        if (unlay_value_is_null(&value)) seen.nulls++;
        else if (ul_type_is_float(id)) unlay_value_double(&value);
        else if (ul_type_is_string(id) || id == UNLAY_TYPE_DECIMAL) unlay_value_bytes(&value);
        else unlay_value_int(&value);
    }
    unlay_cursor_close(cursor);
    return seen;
}

static bool grow(unlay_vector *vector, size_t needed)
{
    uint8_t *data = realloc(vector->data, 2 * needed);
    if (data) vector->data = data, vector->data_capacity = 2 * needed;
    return data;
}

static void read_pages(unlay_decoder *decoder, unlay_bytes rest, unlay_vector *vector, tally *seen)
{
    for (unlay_page page; rest.size; rest = ul_span_from(rest, (size_t)(page.body.data - rest.data) + page.body.size)) {
        must(unlay_page_parse(rest, &page, &error));
        must(unlay_decoder_push(decoder, &page, &error));
        while (unlay_decoder_remaining(decoder)) {
            vector->length = vector->entries = vector->null_count = vector->data_size = 0;
            must(unlay_decoder_read(decoder, ul_min(unlay_decoder_remaining(decoder), BATCH), NULL, vector, &error));
            seen->rows += vector->length;
            seen->nulls += vector->null_count;
        }
    }
}

static tally by_pages(const job *work)
{
    static uint64_t values[4 * (BATCH + 1)], validity[BATCH / 64];
    unlay_vector vector = {.capacity = BATCH, .values = values, .validity = validity, .grow = grow};
    unlay_decoder *decoder = NULL;
    tally seen = {0};
    for (size_t group = 0; group < unlay_file_describe(work->file)->row_groups; group++) {
        unlay_chunk_info chunk;
        must(unlay_file_chunk(work->file, group, work->column, &chunk, &error));
        const unlay_column column = {.struct_size = sizeof column,
                                     .physical = unlay_file_column(work->file, work->column, (char[1]){0}, 1),
                                     .codec = chunk.codec,
                                     .max_definition = work->field->nullable,
                                     .type = work->field->type};
        if (!decoder) must(unlay_decoder_create(work->context, &column, &decoder, &error));
        read_pages(decoder, (unlay_bytes){work->bytes.data + chunk.offset, chunk.compressed_size}, &vector, &seen);
    }
    unlay_decoder_close(decoder);
    free(vector.data);
    return seen;
}

static double best_time(tally (*level)(const job *), const job *work)
{
    const tally expected = by_scan(work), seen = level(work);
    if (seen.rows != expected.rows || seen.nulls != expected.nulls) must(ul_corrupt(&error, "the levels disagree"));
    double best = 1e30;
    for (int round = 0; round < ROUNDS; round++) {
        const clock_t start = clock();
        level(work);
        const double took = (double)(clock() - start) / CLOCKS_PER_SEC;
        if (took < best) best = took;
    }
    return 1e9 * best / (double)seen.rows;
}

static void time_file(job work)
{
    unlay_scan *scan;
    must(unlay_file_open_memory(work.context, work.bytes, NULL, &work.file, &error));
    must(unlay_scan_open(work.file, NULL, &scan, &error));
    const unlay_field *root = unlay_scan_fields(scan);
    /* Past a nested column, fields and leaves are no longer in step. */
    for (; work.column < root->child_count && !(work.field = root->children[work.column])->child_count; work.column++) {
        work.options = (unlay_scan_options){.struct_size = sizeof work.options, .columns = {&work.field->name, 1}};
        printf("  %-24s %8.2f %8.2f", work.field->name, best_time(by_scan, &work), best_time(by_cursor, &work));
        /* The file API does not give the length that the page API needs. */
        if (unlay_file_column(work.file, work.column, (char[1]){0}, 1) == UNLAY_FIXED_LEN_BYTE_ARRAY) puts("");
        else printf(" %8.2f\n", best_time(by_pages, &work));
    }
    unlay_scan_close(scan);
    unlay_file_close(work.file);
}

int main(int argc, char **argv)
{
    unlay_context *context;
    must(unlay_context_create(NULL, &context, &error));
    printf("%-26s %8s %8s %8s\n", "column", "scan", "cursor", "pages");
    for (int i = 1; i < argc; i++) {
        ul_source source = {0};
        ul_slice bytes;
        must(ul_source_open(&source, argv[i], &error));
        must(ul_source_read(&source, context->pool, (ul_range){0, source.reader.size}, (ul_span){0}, &bytes, &error));
        puts(argv[i]);
        time_file((job){.context = context, .bytes = ul_slice_span(bytes)});
        ul_slice_release(&bytes);
        ul_source_close(&source);
    }
    unlay_context_close(context);
    return 0;
}
