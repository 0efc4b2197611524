#include "simd/kernels.h"

bool ul_kernels_pick(ul_kernels *out, const char *cap)
{
    const bool avx512 = !cap || !strcmp(cap, "avx512"), avx2 = avx512 || !strcmp(cap, "avx2");
    const bool neon = !cap || !strcmp(cap, "neon");
    if (!avx2 && !neon && strcmp(cap, "scalar") != 0) return false;

    ul_kernels_fill_scalar(out);
#if defined(__x86_64__)
#define HAS(feature) __builtin_cpu_supports(feature)
    __builtin_cpu_init();
    if (!avx2 || !HAS("avx2") || !HAS("bmi") || !HAS("bmi2") || !HAS("popcnt")) return true;
    ul_kernels_fill_avx2(out);
    if (avx512 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512vbmi") &&
        HAS("avx512vbmi2") && HAS("avx512vpopcntdq"))
        ul_kernels_fill_avx512(out);
#elif defined(__aarch64__)
    if (neon) ul_kernels_fill_neon(out);
#endif
    return true;
}
