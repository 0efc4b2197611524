/* One tier's build of every kernel. A body has a vector loop, present if the tier defines VEC, and then a portable
 * loop, which is both the careful tail and the whole of the scalar tier. */
#pragma once

#include "simd/kernels.h"

#include "simd/table.h"

/* A kernel that gains nothing from vectors of `bytes` stays as the tier below filled it in. */
UL_INLINE void fill_tier(ul_kernels *table, const char *tier, size_t bytes)
{
    table->tier = tier;
#define KERNEL(name, widest, ...)                                                                                      \
    if (bytes <= (widest)) table->name = kernel_##name;
#include "simd/table.h"
}
