/* The schemas that writers store in the footer, laid over a sound file. An input is a byte that picks the file, Spark's
 * text with a terminator, and Arrow's flatbuffer. */
#include "scan/file.h"
#include "schema/flatbuffer.h"
#include "schema/metadata.h"
#include "target.h"

static ul_span sample_file(size_t column, bool for_spark)
{
    sample wanted = {column, 2, 6, .first_metadata = "\1\0\0\0\1\0\0\0k\1\0\0\0v"};
    wanted.options.compression = UNLAY_COMPRESS_NONE;
    wanted.options.timestamps = (unlay_timestamps)(column % 2);
    wanted.options.spark_version = for_spark ? "3.5.0" : NULL;
    return write_sample(wanted);
}

static unlay_file *open_sample(unlay_context *context, size_t column)
{
    static ul_span files[SAMPLE_COLUMNS];
    unlay_file *file;
    if (!files[column].data) files[column] = sample_file(column, false);
    require(!unlay_file_open_memory(context, files[column], NULL, &file, NULL), "no sample");
    return file;
}

static ul_span to_base64(ul_span bytes)
{
    static const uint8_t digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t size = (bytes.size + 2) / 3 * 4;
    uint8_t *text = fresh_memory(size);
    for (size_t i = 0; i < size; i++) {
        const size_t at = 6 * i / 8;
        const unsigned next = at + 1 < bytes.size ? bytes.data[at + 1] : 0;
        text[i] = at < bytes.size ? digits[((unsigned)bytes.data[at] << 8 | next) >> (10 - 6 * i % 8) & 63] : '=';
    }
    return (ul_span){text, size};
}

/* Rows take far longer than the parsers do. */
static bool reads_rows(ul_span input) { return ul_hash(input, 2) % 16 == 0; }

static void read_input(unlay_context *context, ul_span input, raw_bytes *seen)
{
    const size_t length = strnlen((const char *)input.data + 1, input.size - 1);
    const unlay_key_value pairs[] = {
        {ul_span_of(UL_SPARK_SCHEMA), copy_of((ul_span){input.data + 1, length})},
        {ul_span_of(UL_STORED_SCHEMA), to_base64(ul_span_from(input, ul_min(length + 2, input.size)))}};
    unlay_file *file = open_sample(context, input.data[0] % SAMPLE_COLUMNS);
    file->footer.info.metadata = pairs;
    file->footer.info.metadata_count = pairs[1].value.size ? 2 : 1;
    if (reads_rows(input)) read_file(file, ul_hash(input, 1), seen);
    else read_schema(file);
    unlay_file_close(file);
    for (size_t i = 0; i < UL_COUNT(pairs); i++) free_copy(pairs[i].value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const ul_span input = {data, size};
    if (size && reads_rows(input)) on_every_tier(read_input, input);
    else if (size) read_input(best_context(), input, NULL);
    return 0;
}

void make_seeds(void)
{
    for (uint8_t column = 0; column < SAMPLE_COLUMNS; column++) {
        unlay_file *file = open_sample(best_context(), column);
        const ul_span stored = ul_footer_value(&file->footer, UL_STORED_SCHEMA);
        uint8_t message[4096] = {column};
        ul_flat flat = ul_flat_over(stored);
        ul_flat_read(&flat, 0, message + 2, flat.size);
        add_seed((ul_span){message, 2 + flat.size}, (ul_span){0});
        unlay_file_close(file);

        const ul_span for_spark = sample_file(column, true);
        if (!unlay_file_open_memory(best_context(), for_spark, NULL, &file, NULL)) {
            add_seed((ul_span){&column, 1}, ul_footer_value(&file->footer, UL_SPARK_SCHEMA));
            unlay_file_close(file);
        }
        free_copy(for_spark);
    }
    add_seed(ul_span_of("\4"), ul_span_of("StructType(List(StructField(int16,ByteType,true), "
                                          "StructField(uint16,ArrayType(ShortType,true),false)))"));
}
