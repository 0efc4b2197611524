/* Snappy's compressors start afresh after every 64 KiB, so a long stream can be decoded as several lanes. */
#pragma once

#include "simd/kernels.h"

/* Decodes the rest of a running lane that way. It stays running if it is too short or has no such joints. */
void ul_snappy_run_in_parts(const ul_kernels *kernels, ul_snappy_lane *lane);
