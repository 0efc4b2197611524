/* A caller's allocator that keeps accounts, and refuses in a sweep. */
#pragma once

#include <stdatomic.h>

#include "../support/faults.h"
#include "files.h"

typedef struct {
    atomic_size_t calls, held, peak;
} ledger;

static inline void *ledger_allocate(void *user, size_t size)
{
    ledger *accounts = user;
    accounts->calls++;
    if (fault_strikes(FAULT_MEMORY)) return NULL;
    const size_t held = atomic_fetch_add(&accounts->held, size) + size;
    for (size_t peak = accounts->peak; peak < held && !atomic_compare_exchange_weak(&accounts->peak, &peak, held);) {
    }
    return aligned_alloc(64, size);
}

static inline void ledger_free(void *user, void *memory, size_t size)
{
    free(memory);
    ((ledger *)user)->held -= size;
}

/* The pool's limit is explicit because builds with a sanitizer keep nothing by default. */
static inline unlay_context_options charged_to(ledger *accounts)
{
    return (unlay_context_options){.struct_size = sizeof(unlay_context_options),
                                   .allocator = {ledger_allocate, ledger_free, accounts},
                                   .pool_limit = 256 * UL_MIB};
}
