#include "decode/array.h"

#include <unlay/scan.h>

/* An array's private data: these arrays in one buffer, in this order. */
typedef struct {
    struct ArrowArray dictionary;
    void **owners;
    int64_t *sizes;
    bool is_decrypted;
} node;

static void release(struct ArrowArray *array)
{
    node *own = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++) ul_array_release(array->children[i]);
    ul_array_release(&own->dictionary);
    for (int64_t i = 0; i < array->n_buffers; i++) ul_buffer_release(own->owners[i]);
    ul_buffer_release(own);
    array->release = NULL;
}

unlay_status ul_array_new(struct ArrowArray *out, ul_pool *pool, size_t length, size_t buffer_count, size_t child_count,
                          unlay_error *error)
{
    node *own;
    UL_TRY(ul_buffer_zeroed(
        pool, sizeof *own + 3 * sizeof(void *) * buffer_count + (sizeof(void *) + sizeof *out) * child_count, &own,
        error));
    own->owners = (void **)(own + 1);
    own->sizes = (int64_t *)(own->owners + buffer_count);
    const void **buffers = (const void **)(own->sizes + buffer_count);
    struct ArrowArray **children = (struct ArrowArray **)(buffers + buffer_count);
    for (size_t i = 0; i < child_count; i++) children[i] = (struct ArrowArray *)(children + child_count) + i;
    if (buffer_count > 3) buffers[buffer_count - 1] = own->sizes + 2;
    *out = (struct ArrowArray){.length = (int64_t)length,
                               .n_buffers = (int64_t)buffer_count,
                               .n_children = (int64_t)child_count,
                               .buffers = buffers,
                               .children = children,
                               .release = release,
                               .private_data = own};
    return UNLAY_OK;
}

void ul_array_set(struct ArrowArray *array, size_t position, ul_slice buffer)
{
    /* Not every consumer takes a null pointer for an empty buffer, and no strings still have one offset. */
    static const _Alignas(64) uint8_t zeros[64];
    node *own = array->private_data;
    ul_buffer_release(own->owners[position]);
    own->owners[position] = buffer.owner;
    own->sizes[position] = (int64_t)buffer.size;
    array->buffers[position] = buffer.data || !position ? buffer.data : zeros;
}

struct ArrowArray *ul_array_dictionary(struct ArrowArray *array)
{
    return array->dictionary = &((node *)array->private_data)->dictionary;
}

void ul_array_mark_decrypted(struct ArrowArray *array) { ((node *)array->private_data)->is_decrypted = true; }

bool ul_array_is_decrypted(const struct ArrowArray *array)
{
    return array->release == release && ((const node *)array->private_data)->is_decrypted;
}

unlay_status unlay_batch_share(const struct ArrowArray *batch, struct ArrowArray *out, unlay_error *error)
{
    if (batch->release != release)
        return ul_fail(error, UNLAY_ERR_ARGUMENT, "the array is released, or unlay did not make it");
    const node *own = batch->private_data;
    const size_t buffers = (size_t)batch->n_buffers;
    UL_TRY(ul_array_new(out, ul_buffer_pool(own), (size_t)batch->length, buffers, (size_t)batch->n_children, error));
    out->null_count = batch->null_count;
    out->offset = batch->offset;
    if (own->is_decrypted) ul_array_mark_decrypted(out);
    for (size_t i = 0; i < buffers - (buffers > 3); i++)
        ul_array_set(out, i, (ul_slice){batch->buffers[i], (size_t)own->sizes[i], ul_buffer_retain(own->owners[i])});
    unlay_status status =
        batch->dictionary ? unlay_batch_share(batch->dictionary, ul_array_dictionary(out), error) : UNLAY_OK;
    for (int64_t i = 0; !status && i < batch->n_children; i++)
        status = unlay_batch_share(batch->children[i], out->children[i], error);
    if (status) release(out);
    return status;
}
