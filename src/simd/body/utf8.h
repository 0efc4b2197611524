/* UTF-8 validation. The vector loop is the three-table method of Keiser and Lemire: each way for two
 * neighbouring bytes to be wrong has a bit, which is set only if all three of their telling nibbles allow it. */
#pragma once

#include "base/text.h"
#include "simd/kernels.h"

#ifdef VEC
enum {
    CUT = 1,         /* a lead, then no continuation */
    STRAY = 2,       /* ASCII, then a continuation */
    LONG_3 = 4,      /* E0, then 80 to 9F */
    PAST_END = 8,    /* F4 or above, then 90 to BF */
    SURROGATE = 16,  /* ED, then A0 to BF */
    LONG_2 = 32,     /* C0 or C1, then a continuation */
    FOUR_80 = 64,    /* F0, or F5 or above, then 80 to 8F */
    CONTINUES = 128, /* two continuations, which is right only as a third or fourth byte */
    ANY_LOW = CUT | STRAY | CONTINUES,
    ANY_CONTINUATION = STRAY | LONG_2 | CONTINUES,
    HIGH_LOW = ANY_LOW | PAST_END | FOUR_80
};

/* The faults that end in the vector at `text`, which has three readable bytes before it. */
UL_INLINE vu8 utf8_faults(const uint8_t *text)
{
    // clang-format off
    static const uint8_t first_high[16] = {
        STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY,
        CONTINUES, CONTINUES, CONTINUES, CONTINUES,
        CUT | LONG_2, CUT, CUT | LONG_3 | SURROGATE, CUT | PAST_END | FOUR_80};
    static const uint8_t first_low[16] = {
        ANY_LOW | LONG_2 | LONG_3 | FOUR_80, ANY_LOW | LONG_2, ANY_LOW, ANY_LOW,
        ANY_LOW | PAST_END, HIGH_LOW, HIGH_LOW, HIGH_LOW,
        HIGH_LOW, HIGH_LOW, HIGH_LOW, HIGH_LOW, HIGH_LOW, HIGH_LOW | SURROGATE, HIGH_LOW, HIGH_LOW};
    static const uint8_t second_high[16] = {
        CUT, CUT, CUT, CUT, CUT, CUT, CUT, CUT,
        ANY_CONTINUATION | LONG_3 | FOUR_80, ANY_CONTINUATION | LONG_3 | PAST_END,
        ANY_CONTINUATION | SURROGATE | PAST_END, ANY_CONTINUATION | SURROGATE | PAST_END,
        CUT, CUT, CUT, CUT};
    // clang-format on
    const vu8 first = v_load(text - 1);
    const vu8 pair = v_shuffle(v_load_lanes(first_high, 0), first >> 4) &
                     v_shuffle(v_load_lanes(first_low, 0), first & 15) &
                     v_shuffle(v_load_lanes(second_high, 0), v_load(text) >> 4);
    const vu8 must_continue =
        v_sub_floor(v_load(text - 2), v_all8(0xe0 - 0x80)) | v_sub_floor(v_load(text - 3), v_all8(0xf0 - 0x80));
    return pair ^ (must_continue & 0x80);
}

/* The same for up to VEC bytes at an end of the text, with zeros in place of what is outside. */
UL_INLINE vu8 utf8_edge_faults(ul_span text, size_t at)
{
    uint8_t padded[3 + VEC] = {0};
    const size_t before = ul_min(at, 3);
    memcpy(padded + 3 - before, text.data + at - before, before + ul_min(text.size - at, VEC));
    return utf8_faults(padded + 3);
}
#endif

static ul_text_class kernel_classify_text(ul_span text)
{
    size_t at = 0;
#ifdef VEC
    const size_t stride = (size_t)4 * VEC;
    for (; at + stride <= text.size; at += stride) {
        vu8 seen = {0};
        for (size_t k = 0; k < stride; k += VEC) seen |= v_load(text.data + at + k);
        if (v_any(seen & 0x80)) break;
    }
    if (at + stride > text.size && text.size >= VEC) {
        vu8 seen = {0};
        for (size_t k = 0; k < stride; k += VEC) seen |= v_load(text.data + ul_min(at + k, text.size - VEC));
        if (!v_any(seen & 0x80)) return UL_TEXT_ASCII;
    }
#endif
    while (at + 8 <= text.size && !(ul_load64(text.data + at) & 0x8080808080808080)) at += 8;
    while (at < text.size && text.data[at] < 0x80) at++;
    if (at == text.size) return UL_TEXT_ASCII;
    text = ul_span_from(text, at);
#ifdef VEC
    vu8 faults = utf8_edge_faults(text, 0);
    for (at = VEC; at + VEC <= text.size; at += VEC) faults |= utf8_faults(text.data + at);
    if (at <= text.size) faults |= utf8_edge_faults(text, at);
    return v_any(faults) ? UL_TEXT_INVALID : UL_TEXT_UTF8;
#else
    for (size_t length; text.size; text = ul_span_from(text, length))
        if (!(length = ul_utf8_length(text))) return UL_TEXT_INVALID;
    return UL_TEXT_UTF8;
#endif
}
