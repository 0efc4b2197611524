#include "codec/cipher.h"

#include <errno.h>
#include <sys/random.h>

unlay_status ul_random_fill(uint8_t *out, size_t size, unlay_error *error)
{
    return getentropy(out, size) ? ul_fail_os(error, errno, "get random bytes from the system") : UNLAY_OK;
}

#ifdef UL_WITH_OPENSSL
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>

void ul_ciphers_release(ul_ciphers *ciphers)
{
    EVP_CIPHER_CTX_free(ciphers->gcm.context);
    EVP_CIPHER_CTX_free(ciphers->ctr.context);
    *ciphers = (ul_ciphers){0};
}

unlay_status ul_ciphers_check(unlay_error *error)
{
    (void)error;
    return UNLAY_OK;
}

/* The thread's queue of errors is shared with the embedder, who would find ours in it. */
static unlay_status library_failed(unlay_error *error)
{
    const unsigned long code = ERR_peek_last_error();
    const char *reason = ERR_reason_error_string(code);
    ERR_clear_error();
    if (!code || ERR_GET_REASON(code) == ERR_GET_REASON(ERR_R_MALLOC_FAILURE))
        return ul_fail(error, UNLAY_ERR_MEMORY, "out of memory for AES");
    return ul_fail(error, UNLAY_ERR_UNSUPPORTED, "OpenSSL cannot run AES: %s", reason ? reason : "no reason is given");
}

static const EVP_CIPHER *algorithm_of(bool is_gcm, size_t key_size)
{
    if (key_size == 16) return is_gcm ? EVP_aes_128_gcm() : EVP_aes_128_ctr();
    if (key_size == 24) return is_gcm ? EVP_aes_192_gcm() : EVP_aes_192_ctr();
    return is_gcm ? EVP_aes_256_gcm() : EVP_aes_256_ctr();
}

static bool feed(EVP_CIPHER_CTX *context, uint8_t *out, ul_span in)
{
    return !in.size || EVP_CipherUpdate(context, out, &(int){0}, in.data, (int)in.size) == 1;
}

/* Does all of a job but its end. Naming an algorithm makes OpenSSL look it up under a lock, so that is done seldom. */
static EVP_CIPHER_CTX *run(ul_ciphers *ciphers, bool is_gcm, bool encrypts, const ul_cipher_job *job)
{
    void **context = is_gcm ? &ciphers->gcm.context : &ciphers->ctr.context;
    size_t *key_size = is_gcm ? &ciphers->gcm.key_size : &ciphers->ctr.key_size;
    const EVP_CIPHER *algorithm = *key_size == job->key->size ? NULL : algorithm_of(is_gcm, job->key->size);
    uint8_t iv[16] = {[15] = 1}; /* GCM takes only the nonce; CTR counts from 1 */
    memcpy(iv, job->nonce, UL_NONCE_SIZE);
    *key_size = 0;
    if (!*context) *context = EVP_CIPHER_CTX_new();
    if (!*context || EVP_CipherInit_ex(*context, algorithm, NULL, job->key->bytes, iv, encrypts) != 1) return NULL;
    *key_size = job->key->size;
    if (is_gcm && !(feed(*context, NULL, job->aad[0]) && feed(*context, NULL, job->aad[1]))) return NULL;
    return feed(*context, job->out, job->in) ? *context : NULL;
}

static bool finish(EVP_CIPHER_CTX *context)
{
    uint8_t nothing[EVP_MAX_BLOCK_LENGTH];
    return EVP_CipherFinal_ex(context, nothing, &(int){0}) == 1;
}

unlay_status ul_gcm_encrypt(ul_ciphers *ciphers, const ul_cipher_job *job, uint8_t *tag, unlay_error *error)
{
    EVP_CIPHER_CTX *context = run(ciphers, true, true, job);
    if (!context || !finish(context) || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, UL_TAG_SIZE, tag) != 1)
        return library_failed(error);
    return UNLAY_OK;
}

unlay_status ul_gcm_decrypt(ul_ciphers *ciphers, const ul_cipher_job *job, const uint8_t *tag, bool *is_authentic,
                            unlay_error *error)
{
    EVP_CIPHER_CTX *context = run(ciphers, true, false, job);
    if (!context || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, UL_TAG_SIZE, (void *)tag) != 1)
        return library_failed(error);
    *is_authentic = finish(context);
    return UNLAY_OK;
}

unlay_status ul_ctr_apply(ul_ciphers *ciphers, const ul_cipher_job *job, unlay_error *error)
{
    return run(ciphers, false, true, job) ? UNLAY_OK : library_failed(error);
}

bool ul_tags_equal(const uint8_t *a, const uint8_t *b) { return CRYPTO_memcmp(a, b, UL_TAG_SIZE) == 0; }
void ul_wipe(void *secret, size_t size) { OPENSSL_cleanse(secret, size); }

#else
/* No key is ever asked for, as that starts with ul_ciphers_check. */

void ul_ciphers_release(ul_ciphers *ciphers) { (void)ciphers; }

unlay_status ul_ciphers_check(unlay_error *error)
{
    return ul_fail(error, UNLAY_ERR_UNSUPPORTED, "encryption needs a build with UNLAY_WITH_OPENSSL on");
}

unlay_status ul_gcm_encrypt(ul_ciphers *ciphers, const ul_cipher_job *job, uint8_t *tag, unlay_error *error)
{
    (void)tag;
    return ul_ctr_apply(ciphers, job, error);
}

unlay_status ul_gcm_decrypt(ul_ciphers *ciphers, const ul_cipher_job *job, const uint8_t *tag, bool *is_authentic,
                            unlay_error *error)
{
    (void)tag, (void)is_authentic;
    return ul_ctr_apply(ciphers, job, error);
}

unlay_status ul_ctr_apply(ul_ciphers *ciphers, const ul_cipher_job *job, unlay_error *error)
{
    (void)ciphers, (void)job;
    return ul_ciphers_check(error);
}

bool ul_tags_equal(const uint8_t *a, const uint8_t *b) { return memcmp(a, b, UL_TAG_SIZE) == 0; }
void ul_wipe(void *secret, size_t size) { memset(secret, 0, size); }
#endif
