/* What the libFuzzer targets share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unlay/unlay.h>

#include "base/hash.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *what)
{
    if (holds) return;
    (void)fprintf(stderr, "%s\n", what);
    abort();
}

/* On the best tier, or the scalar one. */
static inline unlay_context *context_of(bool is_scalar)
{
    static unlay_context *contexts[2];
    const unlay_context_options options = {
        .struct_size = sizeof options, .limits.memory_bytes = 64 * UL_MIB, .cpu = is_scalar ? "scalar" : NULL};
    require(contexts[is_scalar] || !unlay_context_create(&options, &contexts[is_scalar], NULL), "no context");
    return contexts[is_scalar];
}
