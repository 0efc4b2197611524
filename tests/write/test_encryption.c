/* Encrypted files through the C interface: faults, the key callback, and what is left in memory. */
#include "base/pool.h"
#include "scan/store.h"

static unlay_error error;
static const uint8_t secret[32] = "a key that must not be left here";
static const char *const filtered[] = {"id"};

typedef struct {
    atomic_size_t calls;
    int problem;
} service;

static int find_key(void *user, const char *file, unlay_bytes id, unlay_key *out)
{
    service *keys = user;
    keys->calls++;
    require(strcmp(file, "ours") == 0, "asked for %s", file);
    out->size = ul_span_is(id, "kf") ? 16 : 32;
    memcpy(out->bytes, secret, out->size);
    return keys->problem;
}

static int to_stream(void *user, const uint8_t *bytes, size_t size)
{
    return fwrite(bytes, 1, size, user) == size ? callback_fault() : EIO;
}

static void keep_array(struct ArrowArray *array) { array->release = NULL; }

enum { FEW_ROWS = 300, ROWS_FOR_THREADS = 54000 };

/* The columns `id`, which has the key "kc", and `rest` both hold the row's number. */
static unlay_status write_file(unlay_context *context, unlay_write_options options, service *keys, FILE *out)
{
    static const char tag[] = "\1\0\0\0\14\0\0\0unlay:key_id\2\0\0\0kc";
    const bool is_large = unlay_context_threads(context) > 1;
    const int64_t rows = is_large ? ROWS_FOR_THREADS : FEW_ROWS;
    static int64_t values[ROWS_FOR_THREADS];
    for (int64_t i = 0; i < rows; i++) values[i] = i;
    struct ArrowSchema id = {.format = "l", .name = "id", .metadata = tag, .release = release_nothing};
    struct ArrowSchema rest = {.format = "l", .name = "rest", .release = release_nothing}, *fields[] = {&id, &rest};
    const struct ArrowSchema schema = {.format = "+s", .n_children = 2, .children = fields, .release = release_nothing};
    const void *buffers[] = {NULL, values};
    struct ArrowArray column = {.length = rows, .n_buffers = 2, .buffers = buffers, .release = keep_array};
    struct ArrowArray *columns[] = {&column, &column};
    struct ArrowArray batch = {.length = rows,
                               .n_buffers = 1,
                               .buffers = buffers,
                               .n_children = 2,
                               .children = columns,
                               .release = keep_array};

    options = (unlay_write_options){.struct_size = sizeof options,
                                    .name = "ours",
                                    .row_group_rows = (size_t)rows * 2 / 3,
                                    .page_rows = (size_t)rows / 6,
                                    .compression = UNLAY_COMPRESS_NONE,
                                    .no_dictionary = is_large,
                                    .bloom_filters = {filtered, !is_large},
                                    .keys = {find_key, keys},
                                    .footer_key = "kf",
                                    .aad_prefix = ul_span_of("prefix"),
                                    .cipher = options.cipher,
                                    .plaintext_footer = options.plaintext_footer};
    unlay_writer *writer = NULL;
    unlay_status status =
        unlay_writer_open_sink(context, &(unlay_sink){to_stream, out}, &schema, &options, &writer, &error);
    if (!status) status = unlay_writer_write(writer, &batch, &error);
    if (!status) status = unlay_writer_finish(writer, &error);
    unlay_writer_close(writer);
    return status;
}

static unlay_status read_file(unlay_context *context, ul_span bytes, service *keys)
{
    const unlay_file_options opening = {.struct_size = sizeof opening, .name = "ours", .keys = {find_key, keys}};
    const unlay_scan_options scanning = {.struct_size = sizeof scanning, .filter = "id = 170"};
    const unlay_reader reader = {store_read, NULL, &(store){.bytes = bytes}, bytes.size};
    unlay_file *file = NULL;
    unlay_scan *scan = NULL;
    struct ArrowArray batch = {0};
    unlay_status status = unlay_file_open_reader(context, &reader, &opening, &file, &error);
    if (!status) status = unlay_scan_open(file, &scanning, &scan, &error);
    if (!status) status = unlay_scan_next(scan, &batch, &error);
    if (!status) {
        require(batch.release && batch.length == 1, "not one row");
        const struct ArrowArray *rest = batch.children[1];
        require(((const int64_t *)rest->buffers[1])[rest->offset] == 170, "the wrong row");
        batch.release(&batch);
        status = pass_all(scan, &error);
    }
    unlay_scan_close(scan);
    unlay_file_close(file);
    return status;
}

/* It closes the context. */
static unlay_status round_trip(unlay_context *context, unlay_write_options options, service *writing, service *reading)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    unlay_status status = write_file(context, options, writing, out);
    fclose(out);
    if (!status) status = read_file(context, (ul_span){(uint8_t *)bytes, size}, reading);
    unlay_context_close(context);
    free(bytes);
    return status;
}

static const unlay_write_options kinds[] = {{.cipher = UNLAY_AES_GCM},
                                            {.cipher = UNLAY_AES_GCM_CTR, .plaintext_footer = true}};

static void free_if_wiped(void *user, void *memory, size_t size)
{
    for (size_t i = 0; i + 16 <= size; i += 8)
        require(memcmp((uint8_t *)memory + i, secret, 16) != 0, "a key is left in freed memory");
    ledger_free(user, memory, size);
}

/* So that only what the library stored can be found in it. */
static void *allocate_zeros(void *user, size_t size)
{
    void *memory = ledger_allocate(user, size);
    return memory ? memset(memory, 0, size) : NULL;
}

static unlay_status count_requests(unlay_context *context, const void *kind, uint64_t *requests, unlay_error *failure)
{
    service keys = {0};
    const unlay_status status = round_trip(ul_buffer_retain(context), *(const unlay_write_options *)kind, &keys, &keys);
    *requests = keys.calls;
    *failure = error;
    return status;
}

Test(encryption, any_fault_is_reported_and_leaves_no_memory_or_key)
{
    for (size_t kind = 0; kind < UL_COUNT(kinds); kind++)
        sweep((sweep_plan){"a round trip", count_requests, &kinds[kind], .place = "ours",
                           .allocator = {.allocate = allocate_zeros, free_if_wiped}});
    sweep((sweep_plan){"on threads", count_requests, kinds, .place = "ours", .threads = 2});
}

Test(encryption, each_key_is_asked_for_once)
{
    service writing = {0}, reading = {0};
    assert_ok(round_trip(new_context((unlay_context_options){0}), kinds[0], &writing, &reading));
    cr_expect_eq(writing.calls, 2);
    cr_expect_eq(reading.calls, 2);
}

Test(encryption, a_failed_callback_gives_its_errno)
{
    expect_failure(
        round_trip(new_context((unlay_context_options){0}), kinds[1], &(service){0}, &(service){.problem = EACCES}),
        UNLAY_ERR_KEY, "cannot get key \"kf\"");
    cr_expect_eq(error.os_error, EACCES);
}
