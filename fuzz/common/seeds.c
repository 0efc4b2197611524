/* First inputs, cut from the sample data by the project's own writer. `--seeds=FOLDER` puts them there. */
#include "../target.h"

static const char *folder;

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    for (int i = 1; i < *count; i++)
        if (ul_span_starts(ul_span_of((*arguments)[i]), "--seeds=")) folder = strchr((*arguments)[i], '=') + 1;
    if (folder) make_seeds();
    return 0;
}

void add_seed(ul_span head, ul_span rest)
{
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/seed-%016zx", folder, (size_t)ul_hash(rest, ul_hash(head, 1)));
    FILE *file = fopen(path, "wb");
    require(file, "a seed cannot be written");
    if (head.size) (void)fwrite(head.data, 1, head.size, file);
    if (rest.size) (void)fwrite(rest.data, 1, rest.size, file);
    require(!fclose(file), "a seed cannot be written");
}

static int write_stream(void *stream, const uint8_t *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) < size;
}

/* A scan of the wanted columns, which are counted through the sample files. */
static unlay_scan *scan_sample(const sample *wanted)
{
    static const char *const paths[] = {UNLAY_DATA_DIR "/types.none.parquet", UNLAY_DATA_DIR "/nested.none.parquet",
                                        UNLAY_DATA_DIR "/encodings.none.parquet"};
    unlay_scan *scan = NULL;
    for (size_t i = 0, first = wanted->column; !scan && i < UL_COUNT(paths); i++) {
        unlay_file *file;
        unlay_scan *whole;
        require(!unlay_file_open(best_context(), paths[i], NULL, &file, NULL), "no sample file");
        require(!unlay_scan_open(file, NULL, &whole, NULL), "no sample file");
        const unlay_field *root = unlay_scan_fields(whole);
        const char *names[SAMPLE_COLUMNS];
        unlay_scan_options options = {
            .struct_size = sizeof options, .columns.names = names, .has_limit = true, .limit = wanted->rows};
        for (size_t at = first; at < ul_min(root->child_count, first + wanted->columns); at++)
            names[options.columns.count++] = root->children[at]->name;
        if (options.columns.count) (void)unlay_scan_open(file, &options, &scan, NULL);
        first -= root->child_count;
        unlay_scan_close(whole);
        unlay_file_close(file);
    }
    require(scan, "no sample column");
    return scan;
}

ul_span write_sample(sample wanted)
{
    unlay_scan *scan = scan_sample(&wanted);
    struct ArrowSchema schema;
    require(!unlay_scan_schema(scan, &schema, NULL), "no sample schema");
    struct ArrowSchema *first = schema.children[0];
    const unlay_column_encoding encoding = {first->name, wanted.encoding};
    if (wanted.first_metadata) first->metadata = wanted.first_metadata;
    wanted.options.struct_size = sizeof wanted.options;
    wanted.options.encodings = &encoding;
    wanted.options.encoding_count = wanted.encoding != UNLAY_PLAIN;
    wanted.options.bloom_filters = (unlay_names){&first->name, wanted.has_bloom_filter};

    char *bytes;
    size_t size;
    const unlay_sink sink = {write_stream, open_memstream(&bytes, &size)};
    unlay_writer *writer = NULL;
    struct ArrowArray batch;
    unlay_status status = unlay_writer_open_sink(best_context(), &sink, &schema, &wanted.options, &writer, NULL);
    while (!status && !(status = unlay_scan_next(scan, &batch, NULL)) && batch.release)
        status = unlay_writer_write(writer, &batch, NULL);
    if (!status) status = unlay_writer_finish(writer, NULL);
    unlay_writer_close(writer);
    schema.release(&schema);
    unlay_scan_close(scan);
    require(!fclose(sink.user), "no memory for a sample");
    return (ul_span){(const uint8_t *)bytes, status ? 0 : size};
}

void add_sample_seed(sample wanted)
{
    const ul_span file = write_sample(wanted);
    add_seed(file, (ul_span){0});
    free_copy(file);
}

sample some_sample(size_t column, size_t rows, uint64_t choices)
{
    static const unlay_encoding encodings[] = {UNLAY_RLE, UNLAY_DELTA_BINARY_PACKED, UNLAY_DELTA_LENGTH_BYTE_ARRAY,
                                               UNLAY_DELTA_BYTE_ARRAY, UNLAY_BYTE_STREAM_SPLIT};
    sample made = {column, choose(&choices, 4) ? 1 : 2, rows, .options.page_rows = 1 + rows / 3};
    unlay_write_options *options = &made.options;
    if (choose(&choices, 2)) made.encoding = CHOOSE_FROM(&choices, encodings);
    made.has_bloom_filter = !choose(&choices, 4);
    options->compression = choose(&choices, 4) ? UNLAY_COMPRESS_NONE : (unlay_compression)choose(&choices, 6);
    options->row_group_rows = choose(&choices, 4) ? 0 : 1 + rows / 2;
    options->dictionary_bytes = choose(&choices, 4) ? 0 : 40;
    options->v2_pages = choose(&choices, 2);
    options->no_dictionary = !choose(&choices, 4);
    options->no_page_index = !choose(&choices, 3);
    options->no_checksums = choose(&choices, 8);
    options->no_arrow_schema = choose(&choices, 4);
    options->legacy_format = !choose(&choices, 4);
    options->timestamps = (unlay_timestamps)choose(&choices, 2);
    options->spark_version = choose(&choices, 8) ? NULL : "2.4.0";
    return made;
}
