/* Finding length-prefixed strings. Each length says where the next one is, so one walk waits on every
 * load. Several walks are therefore started at guesses further on, and each is believed only if the
 * walk before it lands exactly on its start. */
#pragma once

#include "simd/kernels.h"

#define WALKS 4
#define WALK_MOST 640
#define WALK_SAMPLE 64

/* The caller has checked that the four bytes at `at` are there. */
UL_INLINE size_t take_string(ul_ref *out, const uint8_t *text, size_t at)
{
    const uint64_t length = ul_load32(text + at);
    ul_store(out, (at + 4) | length << 32, 8);
    return at + 4 + length;
}

/* Up to `most` strings that start before `limit`; returns their count. */
UL_INLINE size_t walk(ul_ref *out, size_t most, const uint8_t *text, size_t *position, size_t limit)
{
    size_t at = *position, i = 0;
    for (; i < most && at < limit; i++) at = take_string(&out[i], text, at);
    *position = at;
    return i;
}

/* Finds some of the n strings, which have about `average` bytes each, and returns how many. */
static size_t walk_together(ul_ref *out, size_t n, const uint8_t *text, size_t *position, size_t limit, size_t average)
{
    const size_t stride = ul_min(ul_min(n / WALKS, WALK_MOST * 7 / 8) * average, (limit - *position) / WALKS);
    size_t starts[WALKS + 1] = {*position};
    for (size_t k = 1; k < WALKS; k++) {
        /* In text, only a length has two zero bytes, and they are its last if it is below 65,536. */
        size_t at = *position + k * stride;
        const size_t last = at + ul_min(stride, 300 + 4 * average);
        while (at + 1 < last && (ul_load32(text + at) > UINT16_MAX || !text[at + 4])) at++;
        if (at + 1 >= last) return 0;
        starts[k] = at;
    }
    starts[WALKS] = *position + WALKS * stride;

    ul_ref found[WALKS - 1][WALK_MOST];
    size_t a = starts[0], b = starts[1], c = starts[2], d = starts[3], steps = 0;
    for (const size_t most = ul_min(n, WALK_MOST);
         steps < most && a < starts[1] && b < starts[2] && c < starts[3] && d < starts[4]; steps++) {
        a = take_string(&out[steps], text, a);
        b = take_string(&found[0][steps], text, b);
        c = take_string(&found[1][steps], text, c);
        d = take_string(&found[2][steps], text, d);
    }
    size_t made = steps;
    *position = a;
    for (size_t k = 1; k < WALKS; k++) {
        made += walk(out + made, n - made, text, position, starts[k]);
        const size_t taken = ul_min(steps, n - made);
        if (*position != starts[k] || !taken) break;
        memcpy(out + made, found[k - 1], taken * sizeof *out);
        made += taken;
        *position = (size_t)out[made - 1].start + out[made - 1].length;
    }
    return made;
}

static bool kernel_split_strings(ul_ref *out, size_t n, ul_span text, size_t *position)
{
    const size_t limit = text.size < 4 ? 0 : text.size - 3, first = *position;
    size_t made = walk(out, ul_min(n, WALK_SAMPLE), text.data, position, limit);
    if (n - made >= 4 * WALK_SAMPLE && *position < limit)
        made += walk_together(out + made, n - made, text.data, position, limit,
                              (*position - first + WALK_SAMPLE / 2) / WALK_SAMPLE);
    made += walk(out + made, n - made, text.data, position, limit);
    return made == n && *position <= text.size;
}
