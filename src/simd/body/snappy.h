/* Snappy. One stream is bound by the latency from a tag to the next, so several are stepped in one
 * loop, each element as the same wide move from a selected source. */
#pragma once

#include "simd/body/strings.h"

/* A tier that permutes 64 bytes also has a wide step, which takes every copy, even one that overlaps its source. */
#define SNAPPY_MOVE(wide) ((size_t)((wide) ? 64 : 32))
#if defined(VEC) && VEC == 64
#define HAS_WIDE_STEP 1
#else
#define HAS_WIDE_STEP 0
#endif

typedef struct {
    const uint8_t *in;
    uint8_t *out;
} snappy_position;

typedef struct {
    uint8_t length, advance;
    uint16_t offset_mask;
    uint16_t offset_high;
    uint16_t least_offset; /* for a quick step; above every offset if the tag has none */
} snappy_tag;

#define TAG_KIND(t) ((t)&3)
#define TAG_LENGTH(t) (TAG_KIND(t) == 1 ? 4 + ((t) >> 2 & 7) : ((t) >> 2) + 1)
#define TAG_IS_SLOW(t, wide) (TAG_KIND(t) == 3 || TAG_LENGTH(t) > (!(wide) ? 32 : TAG_KIND(t) ? 64 : 60))
#define TAG_ADVANCE(t) (TAG_KIND(t) ? TAG_KIND(t) + 1 : TAG_LENGTH(t) + 1)
#define TAG_MASK(t, wide) (TAG_IS_SLOW(t, wide) || !TAG_KIND(t) ? 0 : TAG_KIND(t) == 1 ? 0xff : 0xffff)
#define TAG_HIGH(t) (TAG_KIND(t) == 1 ? (t) >> 5 << 8 : 0)
#define TAG_LEAST(t, wide) (TAG_IS_SLOW(t, wide) || ((wide) && TAG_KIND(t)) ? 1 : TAG_KIND(t) ? TAG_LENGTH(t) : 0)
#define TAG(t, wide) [t] = {TAG_LENGTH(t), TAG_ADVANCE(t), TAG_MASK(t, wide), TAG_HIGH(t), TAG_LEAST(t, wide)}

/* F(n, with) for 4, 16 or 64 numbers from `n` on. */
#define EACH4(F, n, with) F(n, with), F((n) + 1, with), F((n) + 2, with), F((n) + 3, with)
#define EACH16(F, n, with) EACH4(F, n, with), EACH4(F, (n) + 4, with), EACH4(F, (n) + 8, with), EACH4(F, (n) + 12, with)
#define EACH64(F, n, with)                                                                                             \
    EACH16(F, n, with), EACH16(F, (n) + 16, with), EACH16(F, (n) + 32, with), EACH16(F, (n) + 48, with)
#define TAGS(wide) EACH64(TAG, 0, wide), EACH64(TAG, 64, wide), EACH64(TAG, 128, wide), EACH64(TAG, 192, wide)

static const snappy_tag snappy_tags[2][256] = {{TAGS(0)}, {TAGS(1)}};

#ifdef VEC
/* Row n repeats the first n bytes, and row 0 takes the bytes as they are. */
#define MODULO(i, n) ((i) % ((n) ? (n) : 64))
#define REPEAT(n) [n] = {EACH64(MODULO, 0, n)}
#define REPEAT8(n)                                                                                                     \
    REPEAT(n), REPEAT((n) + 1), REPEAT((n) + 2), REPEAT((n) + 3), REPEAT((n) + 4), REPEAT((n) + 5), REPEAT((n) + 6),   \
        REPEAT((n) + 7)
static const _Alignas(64) uint8_t snappy_repeats[64][64] = {REPEAT8(0),  REPEAT8(8),  REPEAT8(16), REPEAT8(24),
                                                            REPEAT8(32), REPEAT8(40), REPEAT8(48), REPEAT8(56)};
#endif

/* Any one element, with every bound checked. Returns a null position if it is damaged. */
static __attribute__((noinline)) snappy_position snappy_careful_step(snappy_position p, const ul_snappy_lane *lane)
{
    const snappy_position damaged = {NULL, NULL};
    const size_t tag = *p.in++, kind = TAG_KIND(tag), room = (size_t)(lane->out_end - p.out);
    size_t length = snappy_tags[0][tag].length, left = (size_t)(lane->in_end - p.in);
    const size_t extra = kind ? (size_t)1 << (kind - 1) : length > 60 ? length - 60 : 0;
    if (extra > left) return damaged;
    const size_t number = left >= 4 ? ul_load32(p.in) & ul_low_bits(8 * extra) : ul_load(p.in, extra);
    p.in += extra;
    left -= extra;
    if (!kind) {
        if (extra) length = number + 1;
        if (length > left || length > room) return damaged;
        memcpy(p.out, p.in, length);
        return (snappy_position){p.in + length, p.out + length};
    }
    const size_t offset = number | snappy_tags[0][tag].offset_high;
    if (!offset || offset > (size_t)(p.out - lane->out_start) || length > room) return damaged;
    const uint8_t *from = p.out - offset;
    if (room < 64 + 16) {
        for (size_t i = 0; i < length; i++) p.out[i] = from[i];
    } else if (offset >= 16) {
        for (size_t i = 0; i < 64; i += 16) memcpy(p.out + i, from + i, 16);
    } else {
        /* A short pattern is laid out once, then stored at steps that are whole repeats of it. */
        uint8_t pattern[16];
#ifdef VEC
        const vu8 repeated = v_shuffle(v_load_lanes(from, 0), v_load_lanes(snappy_repeats[offset], 0));
        memcpy(pattern, &repeated, 16);
#else
        for (size_t i = 0; i < 16; i++) pattern[i] = i < offset ? from[i] : pattern[i - offset];
#endif
        static const uint8_t strides[16] = {0, 16, 16, 15, 16, 15, 12, 14, 16, 9, 10, 11, 12, 13, 14, 15};
        for (size_t i = 0; i < length; i += strides[offset]) memcpy(p.out + i, pattern, 16);
    }
    return (snappy_position){p.in, p.out + length};
}

UL_INLINE size_t snappy_offset(const snappy_tag *tag, size_t after)
{
    return (after & tag->offset_mask) | tag->offset_high;
}

/* One element with a move and a byte of room on both sides; false if it needs a careful step. */
UL_INLINE bool snappy_quick_step(snappy_position *p, const ul_snappy_lane *lane, bool wide)
{
    const snappy_tag *tag = &snappy_tags[wide][*p->in];
    const size_t offset = snappy_offset(tag, ul_load32(p->in + 1));
    const uintptr_t earlier = (uintptr_t)p->out - offset;
    if (UL_UNLIKELY(offset < tag->least_offset) || UL_UNLIKELY(earlier < (uintptr_t)lane->out_start)) return false;
    const uint8_t *literal = p->in + 1, *from = p->out - offset;
    /* Hidden from the optimiser, which would otherwise make an unpredictable branch of the choice. */
    __asm__("" : "+r"(literal), "+r"(from));
    from = offset ? from : literal;
    chunk moved[SNAPPY_MOVE(false) / CHUNK];
    for (size_t i = 0; !wide && i < UL_COUNT(moved); i++) memcpy(&moved[i], from + i * CHUNK, CHUNK);
    for (size_t i = 0; !wide && i < UL_COUNT(moved); i++) memcpy(p->out + i * CHUNK, &moved[i], CHUNK);
#if HAS_WIDE_STEP
    if (wide) v_store(p->out, v_pick(from, v_load(snappy_repeats[offset & (0 - (size_t)(offset < 64))]), 0));
#endif
    p->in += tag->advance;
    p->out += tag->length;
    return true;
}

/* How many quick steps are sure to stay inside both buffers. */
UL_INLINE size_t snappy_safe_steps(snappy_position p, const ul_snappy_lane *lane, bool wide)
{
    const size_t least = ul_min((size_t)(lane->in_end - p.in), (size_t)(lane->out_end - p.out));
    return least / (2 * SNAPPY_MOVE(wide));
}

/* Steps until some lane is near an end or is damaged, and returns that one. The lanes are written out
 * by name, since compilers keep an array of positions in memory. */
UL_INLINE size_t snappy_run(ul_snappy_lane *lanes, size_t count, bool wide)
{
#define EACH_LANE(F) F(0) F(1) F(2) F(3)
#define LOAD(i) snappy_position p##i = {lanes[(i) < count ? (i) : 0].in, lanes[(i) < count ? (i) : 0].out};
#define BOUND(i)                                                                                                       \
    if ((i) < count && !(steps = ul_min(steps, snappy_safe_steps(p##i, &lanes[i], wide)))) {                           \
        stopped = i;                                                                                                   \
        break;                                                                                                         \
    }
#define ADVANCE(i)                                                                                                     \
    if ((i) < count && UL_UNLIKELY(!snappy_quick_step(&p##i, &lanes[i], wide))) {                                      \
        const snappy_position next = snappy_careful_step(p##i, &lanes[i]);                                             \
        if (!next.in) {                                                                                                \
            stopped = i;                                                                                               \
            goto save;                                                                                                 \
        }                                                                                                              \
        p##i = next;                                                                                                   \
        if (snappy_safe_steps(next, &lanes[i], wide) < steps) steps = 1;                                               \
    }
#define SAVE(i)                                                                                                        \
    if ((i) < count) lanes[i].in = p##i.in, lanes[i].out = p##i.out;
    size_t stopped;
    EACH_LANE(LOAD)
    for (;;) {
        size_t steps = SIZE_MAX;
        EACH_LANE(BOUND)
        do {
            EACH_LANE(ADVANCE)
        } while (--steps);
    }
save:
    EACH_LANE(SAVE)
    return stopped;
}

/* Takes a lane to its end. A tail that ends in long copies can still be long, but each step moves much. */
static void snappy_finish(ul_snappy_lane *lane)
{
    snappy_position p = {lane->in, lane->out};
    while (p.in && p.in != lane->in_end) p = snappy_careful_step(p, lane);
    lane->state = p.in && p.out == lane->out_end ? UL_LANE_DONE : UL_LANE_DAMAGED;
}

/* The wide step is the slower one, unless it spares many careful steps, as on sorted numbers that repeat. */
UL_INLINE bool snappy_wants_wide(const ul_snappy_lane *lanes, size_t count)
{
    enum { SAMPLE = 64 };
    size_t spared = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t size = (size_t)(lanes[i].in_end - lanes[i].in);
        for (size_t at = 0, seen = 0; seen < SAMPLE && at + 5 <= size; seen++) {
            const snappy_tag *wide = &snappy_tags[1][lanes[i].in[at]], *narrow = &snappy_tags[0][lanes[i].in[at]];
            const size_t number = ul_load32(lanes[i].in + at + 1);
            if (snappy_offset(wide, number) < wide->least_offset) break;
            spared += snappy_offset(narrow, number) < narrow->least_offset;
            at += wide->advance;
        }
    }
    return 8 * spared > SAMPLE * count;
}

static void kernel_snappy(ul_snappy_lane *const *given, size_t count)
{
    ul_snappy_lane lanes[UL_SNAPPY_LANES];
    if (!count) return;
    for (size_t i = 0; i < count; i++) lanes[i] = *given[i];
#define RUN_LANES(wide)                                                                                                \
    (count == 1   ? snappy_run(lanes, 1, wide)                                                                         \
     : count == 2 ? snappy_run(lanes, 2, wide)                                                                         \
     : count == 3 ? snappy_run(lanes, 3, wide)                                                                         \
                  : snappy_run(lanes, 4, wide))

    snappy_finish(&lanes[HAS_WIDE_STEP && snappy_wants_wide(lanes, count) ? RUN_LANES(true) : RUN_LANES(false)]);
    for (size_t i = 0; i < count; i++) *given[i] = lanes[i];
}
