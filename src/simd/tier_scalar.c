#include "simd/tier.h"

void ul_kernels_fill_scalar(ul_kernels *table) { fill_tier(table, "scalar", 0); }
