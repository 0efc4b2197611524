#include "simd/kernels.h"

#ifdef __x86_64__
#include "simd/ops/avx512.h"
#include "simd/tier.h"

void ul_kernels_fill_avx512(ul_kernels *table) { fill_tier(table, "avx512", VEC); }
#endif
