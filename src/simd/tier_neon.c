#include "simd/kernels.h"

#ifdef __aarch64__
#include "simd/ops/neon.h"
#include "simd/tier.h"

void ul_kernels_fill_neon(ul_kernels *table) { fill_tier(table, "neon", VEC); }
#endif
