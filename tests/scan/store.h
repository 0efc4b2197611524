/* A caller's read callback that keeps accounts, and fails in a sweep. */
#pragma once

#include "ledger.h"

typedef struct {
    ul_span bytes;
    atomic_size_t calls, bytes_read, closes;
} store;

static inline int store_read(void *user, const unlay_read_range *ranges, size_t count)
{
    store *from = user;
    from->calls++;
    for (size_t i = 0, end = 0; i < count; end = ranges[i].offset + ranges[i].size, i++) {
        if (ranges[i].offset < end || ranges[i].offset + ranges[i].size > from->bytes.size) return EINVAL;
        ul_copy(ranges[i].into, from->bytes.data + ranges[i].offset, ranges[i].size);
        from->bytes_read += ranges[i].size;
    }
    return callback_fault();
}

static inline void store_close(void *user) { ((store *)user)->closes++; }
