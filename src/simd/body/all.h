/* Every kernel, written once. A body has a vector loop, present if the tier defines VEC, and then a
 * portable loop, which is both the careful tail and the whole of the scalar tier. */
#pragma once

#include "simd/body/compare.h"
#include "simd/body/delta.h"
#include "simd/body/levels.h"
#include "simd/body/lookup.h"
#include "simd/body/numbers.h"
#include "simd/body/pack.h"
#include "simd/body/snappy.h"
#include "simd/body/split.h"
#include "simd/body/spread.h"
#include "simd/body/strings.h"
#include "simd/body/unpack.h"
#include "simd/body/unsplit.h"
#include "simd/body/utf8.h"
#include "simd/tiers.h"

#define FILL(name) table->name = kernel_##name;
