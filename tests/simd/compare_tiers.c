/* Every kernel of every tier against the scalar one, at every width and at awkward lengths. */
#include <stdio.h>

#include "simd/kernel_cases.h"

static bool agree(const call *a, const call *b)
{
    return a->result == b->result && ul_span_equal((ul_span){a->out, a->out_size}, (ul_span){b->out, b->out_size}) &&
           ul_span_equal((ul_span){a->out2, a->out2_size}, (ul_span){b->out2, b->out2_size});
}

static call make_call(const kernel_case *kernel, const ul_kernels *tier, size_t n, size_t width)
{
    call c = {.n = n, .width = width, .guard_front = (n + width) % 5 == 0, .seed = n * 1000 + width};
    kernel->prepare(&c);
    kernel->run(&c, tier);
    return c;
}

int main(void)
{
    static const size_t lengths[] = {0,  1,  2,  3,   7,   8,   9,   15,  16,  17,  31,  32,   33,  63,
                                     64, 65, 67, 100, 127, 128, 129, 255, 256, 257, 511, 1000, 2047};
    ul_kernels tiers[4];
    const size_t tier_count = usable_tiers(tiers);
    size_t passed = 0, failed = 0;
    for (size_t k = 0; k < UL_COUNT(kernel_cases); k++) {
        const kernel_case *kernel = kernel_cases[k];
        for (size_t width = kernel->least_width; width <= kernel->most_width; width++)
            for (size_t i = 0; i < UL_COUNT(lengths); i++) {
                call expected = make_call(kernel, &tiers[0], lengths[i], width);
                for (size_t tier = 1; tier < tier_count; tier++) {
                    call got = make_call(kernel, &tiers[tier], lengths[i], width);
                    if (agree(&expected, &got)) passed++;
                    else if (failed++ < 20)
                        printf("%s on %s differs at width %zu, length %zu\n", kernel->name, tiers[tier].tier, width,
                               lengths[i]);
                    call_release(&got);
                }
                call_release(&expected);
            }
    }
    for (size_t tier = 0; tier < tier_count; tier++)
        printf("%s%s", tiers[tier].tier, tier + 1 < tier_count ? ", " : "\n");
    printf("%zu passed, %zu failed\n", passed, failed);
    return failed != 0;
}
