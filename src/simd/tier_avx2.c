#include "simd/kernels.h"

#ifdef __x86_64__
#include "simd/ops/avx2.h"
#include "simd/tier.h"

void ul_kernels_fill_avx2(ul_kernels *table) { fill_tier(table, "avx2", VEC); }
#endif
