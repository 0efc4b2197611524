/* The libraries allocate outside the pool. A refusal there is still an error that says so. */
#include <malloc.h>
#include <sys/resource.h>

#include "../support/common.h"
#include "codec/cipher.h"
#include "codec/codec.h"

#define PAGE (100 * UL_KIB)

static uint8_t page[PAGE], packed[2 * PAGE], unpacked[PAGE];
static size_t packed_size;
static unlay_error error;

/* Runs `job` when malloc has only `spare` bytes left to give. */
static inline unlay_status starved(unlay_status (*job)(void), size_t spare)
{
    struct rlimit usual;
    getrlimit(RLIMIT_DATA, &usual);
    void *volatile reserve = malloc(spare);
    void **taken = NULL;
    setrlimit(RLIMIT_DATA, &(struct rlimit){1, usual.rlim_max});
    for (size_t size = UL_KIB, total = 0; size && total < 64 * UL_MIB; size -= 8)
        for (void **block; total < 64 * UL_MIB && (block = malloc(size)); taken = block, total += size) *block = taken;
    free(reserve);
    const unlay_status status = job();
    setrlimit(RLIMIT_DATA, &usual);
    for (void **next; taken; taken = next) {
        next = *taken;
        free(taken);
    }
    return status;
}

static inline void starve_by_degrees(unlay_status (*job)(void))
{
    if (!mallinfo2().arena) cr_skip_test("a sanitizer has taken malloc's place");
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    assert_ok(job());
    expect_failure(starved(job, 1), UNLAY_ERR_MEMORY, "memory");
    const size_t held = mallinfo2().uordblks;
    unlay_status status = UNLAY_ERR_MEMORY;
    for (size_t spare = 2 * UL_KIB; status == UNLAY_ERR_MEMORY && spare < 32 * UL_MIB; spare *= 2)
        status = starved(job, spare);
    assert_ok(status);
    cr_expect_lt(mallinfo2().uordblks, held + 64 * UL_KIB);
}

#ifdef UL_WITH_BROTLI
static unlay_status pack_brotli(void)
{
    return ul_compress(NULL, UNLAY_BROTLI, 5, (ul_span){page, PAGE}, packed, &packed_size, &error);
}

static unlay_status unpack_brotli(void)
{
    return ul_decompress(NULL, UNLAY_BROTLI, (ul_span){packed, packed_size}, unpacked, PAGE, &error);
}

Test(no_memory, brotli_neither_exits_nor_blames_the_data)
{
    fill_compressible(page, PAGE, &(uint64_t){1});
    starve_by_degrees(pack_brotli);
    starve_by_degrees(unpack_brotli);
    cr_expect_arr_eq(unpacked, page, PAGE);
}
#endif

#ifdef UL_WITH_LZ4
#include <lz4frame.h>

static unlay_status unpack_lz4(void)
{
    return ul_decompress(NULL, UNLAY_LZ4, (ul_span){packed, packed_size}, unpacked, PAGE, &error);
}

Test(no_memory, lz4_frames)
{
    packed_size = LZ4F_compressFrame(packed, sizeof packed, page, PAGE, NULL);
    starve_by_degrees(unpack_lz4);
}
#endif

#ifdef UL_WITH_OPENSSL
static unlay_status seal(void)
{
    ul_ciphers ciphers = {0};
    const ul_cipher_job job = {.key = &(unlay_key){.size = 16}, .nonce = page, .in = {page, 10}, .out = packed};
    const unlay_status status = ul_gcm_encrypt(&ciphers, &job, unpacked, &error);
    ul_ciphers_release(&ciphers);
    return status;
}

Test(no_memory, ciphers) { starve_by_degrees(seal); }
#endif
