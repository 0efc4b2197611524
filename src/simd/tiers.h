/* Each tier compiles the bodies in body/ over its own header in ops/, and fills in its part of the table. */
#pragma once

#include "simd/kernels.h"

#define UL_KERNELS(X)                                                                                                  \
    X(unpack8)                                                                                                         \
    X(unpack32)                                                                                                        \
    X(runs8)                                                                                                           \
    X(runs32)                                                                                                          \
    X(unpack_deltas)                                                                                                   \
    X(running_sum)                                                                                                     \
    X(unsplit)                                                                                                         \
    X(largest)                                                                                                         \
    X(lookup)                                                                                                          \
    X(spread)                                                                                                          \
    X(select)                                                                                                          \
    X(stream)                                                                                                          \
    X(mark)                                                                                                            \
    X(count_bits)                                                                                                      \
    X(select_bits)                                                                                                     \
    X(list_offsets)                                                                                                    \
    X(decimal_from_bytes)                                                                                              \
    X(decimal_from_int)                                                                                                \
    X(decimal_to_bytes)                                                                                                \
    X(decimal_to_int)                                                                                                  \
    X(narrow)                                                                                                          \
    X(int96_micros)                                                                                                    \
    X(classify_text)                                                                                                   \
    X(split_strings)                                                                                                   \
    X(measure)                                                                                                         \
    X(make_views)                                                                                                      \
    X(copy_strings)                                                                                                    \
    X(join_prefixes)                                                                                                   \
    X(snappy)                                                                                                          \
    X(mark_interval)                                                                                                   \
    X(find) X(pack32) X(mark_repeats) X(extremes)

void ul_kernels_fill_scalar(ul_kernels *table);
void ul_kernels_fill_avx2(ul_kernels *table);
void ul_kernels_fill_avx512(ul_kernels *table);
void ul_kernels_fill_neon(ul_kernels *table);
