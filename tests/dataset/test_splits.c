#include "datasets.h"

static unlay_error error;

typedef struct {
    unlay_context *context;
    unlay_status status;
} reading;

static bool read_split(void *user, unlay_bytes split)
{
    reading *job = user;
    unlay_dataset *dataset;
    digest found = {0};
    job->status = unlay_dataset_open_split(job->context, split, NULL, &dataset, &error);
    if (job->status == UNLAY_OK) job->status = digest_dataset(dataset, (unlay_scan_options){0}, &found, &error);
    unlay_dataset_close(dataset);
    return job->status == UNLAY_OK;
}

static bool damage_split(void *context, unlay_bytes split)
{
    for (size_t at = 0; at < split.size; at++) {
        reading job = {.context = context};
        const fenced cut = fenced_copy(split.data, at), changed = fenced_copy(split.data, split.size);
        require(!read_split(&job, fenced_span(cut)) && job.status == UNLAY_ERR_ARGUMENT, "cut at %zu", at);
        changed.data[at] ^= (uint8_t)(1 << at % 8);
        require(read_split(&job, fenced_span(changed)) || *error.message, "byte %zu", at);
        fenced_free(cut);
        fenced_free(changed);
    }
    return false;
}

Test(splits, damaged_ones_are_refused_or_read_safely)
{
    unlay_context *context = new_context((unlay_context_options){0});
    unlay_dataset *dataset = open_dataset(GROUPS_TABLE);
    cr_expect_eq(unlay_dataset_split(dataset, NULL, 1, damage_split, context, &error), UNLAY_ERR_CANCELLED);
    unlay_dataset_close(dataset);
    unlay_context_close(context);
}
