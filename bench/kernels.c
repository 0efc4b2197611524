/* Times each kernel on each tier of this CPU, in cache, and prints nanoseconds a value. */
#include <stdio.h>
#include <time.h>

#include "simd/kernel_cases.h"

enum { VALUES = 2048, CALLS = 50, ROUNDS = 60 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double best_time(const kernel_case *kernel, const ul_kernels *tier, size_t width)
{
    call c = {.n = VALUES, .width = width, .guard_front = true, .seed = 1};
    kernel->prepare(&c);
    double best = 1e30;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now_ns();
        for (int i = 0; i < CALLS; i++) kernel->run(&c, tier);
        const double took = (now_ns() - start) / CALLS / VALUES;
        if (took < best) best = took;
    }
    call_release(&c);
    return best;
}

int main(int argc, char **argv)
{
    ul_kernels tiers[4];
    const size_t tier_count = usable_tiers(tiers);
    printf("%-20s %5s", "kernel", "width");
    for (size_t tier = 0; tier < tier_count; tier++) printf(" %8s", tiers[tier].tier);
    puts("");
    for (size_t k = 0; k < UL_COUNT(kernel_cases); k++) {
        const kernel_case *kernel = kernel_cases[k];
        if (argc > 1 && !strstr(kernel->name, argv[1])) continue;
        for (size_t i = 0; i < 1 + (size_t)(kernel->timed_widths[0] != kernel->timed_widths[1]); i++) {
            printf("%-20s %5zu", kernel->name, kernel->timed_widths[i]);
            for (size_t tier = 0; tier < tier_count; tier++)
                printf(" %8.3f", best_time(kernel, &tiers[tier], kernel->timed_widths[i]));
            puts("");
        }
    }
    return 0;
}
