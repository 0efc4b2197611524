/* A whole file. Its hash picks the way to read it, so that the input is nothing but the file. */
#include "target.h"

static void read_input(unlay_context *context, ul_span input, raw_bytes *seen)
{
    unlay_file *file;
    unlay_error error;
    if (!went_well(unlay_file_open_memory(context, input, NULL, &file, &error), &error, seen)) return;
    read_file(file, ul_hash(input, 1), seen);
    unlay_file_close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    on_every_tier(read_input, (ul_span){data, size});
    return 0;
}

void make_seeds(void)
{
    for (size_t i = 0; i < 12 * SAMPLE_COLUMNS; i++)
        add_sample_seed(some_sample(i % SAMPLE_COLUMNS, i % 4 ? 20 : 140, i));
}
