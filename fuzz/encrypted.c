/* An encrypted file. No search finds a true tag, so the linker swaps AES for a cipher that leaves the text as it is,
 * and whose tag covers only the key and the module's place. Every module's plaintext is then open to mutation. */
#include "codec/cipher.h"
#include "target.h"

unlay_status copy_text(ul_ciphers *ciphers, const ul_cipher_job *job,
                       unlay_error *error) __asm__("__wrap_ul_ctr_apply");
unlay_status make_tag(ul_ciphers *ciphers, const ul_cipher_job *job, uint8_t *tag,
                      unlay_error *error) __asm__("__wrap_ul_gcm_encrypt");
unlay_status check_tag(ul_ciphers *ciphers, const ul_cipher_job *job, const uint8_t *tag, bool *is_authentic,
                       unlay_error *error) __asm__("__wrap_ul_gcm_decrypt");
unlay_status fill_alike(uint8_t *out, size_t size, unlay_error *error) __asm__("__wrap_ul_random_fill");

unlay_status copy_text(ul_ciphers *ciphers, const ul_cipher_job *job, unlay_error *error)
{
    (void)ciphers, (void)error;
    uint8_t nonce[UL_NONCE_SIZE];
    memcpy(nonce, job->nonce, sizeof nonce);
    if (job->out != job->in.data) ul_copy(job->out, job->in.data, job->in.size);
    return UNLAY_OK;
}

unlay_status make_tag(ul_ciphers *ciphers, const ul_cipher_job *job, uint8_t *tag, unlay_error *error)
{
    ul_store(tag, ul_hash((ul_span){job->key->bytes, job->key->size}, 1), 8);
    ul_store(tag + 8, ul_hash(job->aad[1], ul_hash(job->aad[0], 1)), 8);
    return copy_text(ciphers, job, error);
}

unlay_status check_tag(ul_ciphers *ciphers, const ul_cipher_job *job, const uint8_t *tag, bool *is_authentic,
                       unlay_error *error)
{
    uint8_t expected[UL_TAG_SIZE];
    UL_TRY(make_tag(ciphers, job, expected, error));
    *is_authentic = !memcmp(tag, expected, sizeof expected);
    return UNLAY_OK;
}

unlay_status fill_alike(uint8_t *out, size_t size, unlay_error *error)
{
    (void)error;
    memset(out, 'r', size);
    return UNLAY_OK;
}

/* Only the ids of one letter have keys, and they are of all three sizes. */
static int find_key(void *user, const char *file, unlay_bytes id, unlay_key *out)
{
    (void)user, (void)file;
    if (id.size == 1) *out = (unlay_key){{id.data[0]}, 16 + 8 * (size_t)(id.data[0] % 3)};
    return 0;
}

static void read_input(unlay_context *context, ul_span input, raw_bytes *seen)
{
    uint64_t choices = ul_hash(input, 1);
    unlay_file_options options = {.struct_size = sizeof options, .skip_locked_columns = choose(&choices, 2)};
    if (choose(&choices, 16)) options.keys.find = find_key;
    if (!choose(&choices, 8)) options.aad_prefix = ul_span_of("table");
    unlay_file *file;
    unlay_error error;
    if (!went_well(unlay_file_open_memory(context, input, &options, &file, &error), &error, seen)) return;
    read_file(file, choices, seen);
    unlay_file_close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    on_every_tier(read_input, (ul_span){data, size});
    return 0;
}

void make_seeds(void)
{
    static const _Alignas(4) char own_key[] = "\1\0\0\0\14\0\0\0unlay:key_id\1\0\0\0c";
    for (uint64_t i = 0; i < 4 * SAMPLE_COLUMNS; i++) {
        uint64_t choices = ~i;
        sample wanted = some_sample(i % SAMPLE_COLUMNS, 12, i);
        unlay_write_options *options = &wanted.options;
        options->keys.find = find_key;
        options->footer_key = "f";
        options->cipher = choose(&choices, 2) ? UNLAY_AES_GCM : UNLAY_AES_GCM_CTR;
        options->plaintext_footer = choose(&choices, 2);
        if (choose(&choices, 2)) wanted.first_metadata = own_key;
        options->clear_untagged = wanted.first_metadata && choose(&choices, 2);
        if (!choose(&choices, 4)) options->aad_prefix = ul_span_of("table");
        options->no_stored_aad_prefix = options->aad_prefix.size && choose(&choices, 2);
        add_sample_seed(wanted);
    }
}
