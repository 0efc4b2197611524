/* What the tests of several layers share. */
#pragma once

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unlay/unlay.h>

#include "base/bits.h"

/* Both need an `unlay_error error` in scope, which the call is given. */
#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        if ((call) != UNLAY_OK) cr_assert_fail("%s: %s", #call, error.message);                                        \
    } while (0)

#define expect_failure(call, wanted, text)                                                                             \
    do {                                                                                                               \
        error.message[0] = 0;                                                                                          \
        const unlay_status got_ = (call);                                                                              \
        cr_expect(got_ == (wanted) && strstr(error.message, text), "%s gave %s: %s", #call, unlay_status_name(got_),   \
                  error.message);                                                                                      \
    } while (0)

/* Criterion reports even a passing assertion to its runner, which is too slow for an inner loop. */
#define require(condition, ...)                                                                                        \
    do {                                                                                                               \
        if (!(condition)) cr_assert_fail(__VA_ARGS__);                                                                 \
    } while (0)

/* ThreadSanitizer is slow, and can find nothing in work on one thread. */
#ifdef __SANITIZE_THREAD__
#define LOOKS_FOR_RACES true
#else
#define LOOKS_FOR_RACES false
#endif

#define NAMES(...) ((unlay_names){(const char *[]){__VA_ARGS__}, UL_COUNT(((const char *[]){__VA_ARGS__}))})

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*state ^ *state >> 31) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline size_t random_below(uint64_t *state, size_t limit) { return (next_random(state) >> 20) % limit; }

/* Memory whose last byte is followed by an unreadable page. */
typedef struct {
    uint8_t *data;
    size_t size;
    void *mapping;
    size_t mapped;
} fenced;

static inline fenced fenced_new(size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), room = ul_round_up(size, page);
    uint8_t *mapping = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mapping != MAP_FAILED && mprotect(mapping + room, page, PROT_NONE) == 0, "cannot map %zu bytes", size);
    return (fenced){mapping + room - size, size, mapping, room + page};
}

static inline fenced fenced_copy(const void *bytes, size_t size)
{
    const fenced copy = fenced_new(size);
    ul_copy(copy.data, bytes, size);
    return copy;
}

static inline ul_span fenced_span(fenced memory) { return (ul_span){memory.data, memory.size}; }
static inline void fenced_free(fenced memory) { munmap(memory.mapping, memory.mapped); }

/* Fresh bytes, long repeats, repeats at short distances and runs: what makes a compressor use every kind of token. */
static inline void fill_compressible(uint8_t *out, size_t size, uint64_t *seed)
{
    for (size_t at = 0; at < size;) {
        const size_t length = ul_min(size - at, 1 + random_below(seed, random_below(seed, 16) ? 20 : 400));
        const size_t reach = ul_min(at, (size_t)1 << random_below(seed, 17));
        const size_t distance = reach && random_below(seed, 3) ? 1 + random_below(seed, reach) : 0;
        for (const size_t end = at + length; at < end; at++)
            out[at] = distance ? out[at - distance] : (uint8_t)random_below(seed, 256);
    }
}
