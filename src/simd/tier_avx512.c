#include "simd/tiers.h"

#ifdef __x86_64__
#include "simd/ops/avx512.h"

/* Only the kernels that measure at least 15% faster than with AVX2 are used. */
#pragma GCC diagnostic ignored "-Wunused-function"
#include "simd/body/all.h"

void ul_kernels_fill_avx512(ul_kernels *table)
{
    FILL(unpack8)
    FILL(unpack32)
    FILL(runs8)
    FILL(runs32)
    FILL(unpack_deltas)
    FILL(running_sum)
    FILL(unsplit)
    FILL(largest)
    FILL(lookup)
    FILL(spread)
    FILL(select)
    FILL(mark)
    FILL(count_bits)
    FILL(list_offsets)
    FILL(decimal_from_bytes)
    FILL(decimal_from_int)
    FILL(narrow)
    FILL(int96_micros)
    FILL(classify_text)
    FILL(measure)
    FILL(make_views)
    FILL(join_prefixes)
    FILL(snappy)
    FILL(extremes)
    table->tier = "avx512";
}
#endif
