/* Finding, viewing and copying strings. Short ones move as whole chunks, with no branch on their length. */
#pragma once

#include "simd/kernels.h"

#if defined(VEC) && VEC > 16
#define CHUNK 32
#else
#define CHUNK 16
#endif

typedef uint8_t chunk __attribute__((vector_size(CHUNK)));
typedef chunk loose_chunk __attribute__((aligned(1), may_alias));

UL_INLINE chunk load_chunk(const uint8_t *from) { return *(const loose_chunk *)from; }
UL_INLINE void store_chunk(uint8_t *to, chunk bytes) { *(loose_chunk *)to = bytes; }

static ul_lengths kernel_measure(const ul_ref *refs, size_t n)
{
    uint64_t total = 0;
    uint32_t longest = 0;
    for (size_t i = 0; i < n; i++) {
        total += refs[i].length;
        longest = refs[i].length > longest ? refs[i].length : longest;
    }
    return (ul_lengths){total, longest};
}

UL_INLINE void make_view(ul_view *out, ul_ref ref, ul_span text, uint32_t buffer, uint32_t shift)
{
    uint8_t edge[16];
    const uint8_t *string = text.data + ref.start;
    if (UL_UNLIKELY((size_t)ref.start + 16 > text.size)) {
        memset(edge, 0, sizeof edge);
        ul_copy(edge, string, ul_min(ref.length, UL_VIEW_INLINE));
        string = edge;
    }
    const uint64_t is_long = 0 - (uint64_t)(ref.length > UL_VIEW_INLINE);
    const size_t inner = ul_min(ref.length, UL_VIEW_INLINE), prefix = ul_min(inner, 4), rest = 4 * (inner - prefix);
    const uint64_t held = ul_load64(string + 4) & ~(UINT64_MAX << rest << rest);
    ul_store(out, ref.length | (ul_load32(string) & ul_low_bits(8 * prefix)) << 32, 8);
    ul_store(&out->buffer, (held & ~is_long) | ((buffer | (uint64_t)(ref.start + shift) << 32) & is_long), 8);
}

static void kernel_make_views(ul_view *out, const ul_ref *refs, size_t n, ul_span text, uint32_t buffer, uint32_t shift)
{
    size_t i = 0;
#ifdef VEC
    /* A lane is a view. Its string is loaded from four bytes early, which puts the bytes in their place. */
    const size_t lanes = VEC / 16;
    const vu32 word = v_count32() & 3, own_ref = v_count32() >> 2 << 1;
    const vu32 is_length = (vu32)(word == 0), is_place = (vu32)(word >= 2);
    const vu32 place = ((vu32)(word == 2) & buffer) | ((vu32)(word == 3) & shift);
    const vu8 in_string = (v_count8() & 15) - 4;
    for (; i < n && refs[i].start < 4; i++) make_view(&out[i], refs[i], text, buffer, shift);
    size_t end = n;
    while (end > i && (size_t)refs[end - 1].start + UL_VIEW_INLINE > text.size) end--;
    for (; i + lanes <= end && i + 2 * lanes <= n; i += lanes) {
        const vu32 pairs = (vu32)v_load(&refs[i]);
        const vu32 length = v_permute(pairs, own_ref + 1), start = v_permute(pairs, own_ref);
        const vu32 is_long = (vu32)(length > UL_VIEW_INLINE);
        const vu8 held = v_shuffle((vu8)((length & ~is_long) | (is_long & 4)), v_count8() & 12);
        const vu32 bytes = (vu32)(v_load_strings(text.data - 4, &refs[i]) & (vu8)(in_string < held));
        v_store(&out[i],
                (vu8)(bytes | (length & is_length) | (((start & (vu32)(word == 3)) + place) & is_long & is_place)));
    }
#endif
    for (; i < n; i++) make_view(&out[i], refs[i], text, buffer, shift);
}

/* Each string moves in pieces of `piece` bytes, and in one if `is_one_piece`. */
UL_INLINE size_t copy_strings(uint8_t *out, size_t room, const ul_ref *refs, size_t n, ul_span text, size_t piece,
                              bool is_one_piece)
{
    const size_t in_limit = text.size - ul_min(text.size, piece), out_limit = room - ul_min(room, piece);
    size_t at = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < n; i++) {
        const size_t start = refs[i].start, length = refs[i].length, reach = is_one_piece ? 0 : length;
        if (UL_LIKELY(reach <= 512 && start + reach < in_limit && at + reach < out_limit)) {
            size_t k = 0;
            do {
                if (piece < CHUNK) memcpy(out + at, text.data + start, piece);
                for (size_t part = k; part + CHUNK <= k + piece; part += CHUNK)
                    store_chunk(out + at + part, load_chunk(text.data + start + part));
            } while ((k += piece) < reach);
        } else {
            ul_copy(out + at, text.data + start, length);
        }
        at += length;
    }
    return at;
}

static size_t kernel_copy_strings(uint8_t *out, size_t room, const ul_ref *refs, size_t n, uint32_t longest,
                                  ul_span text)
{
    if (longest <= 8) return copy_strings(out, room, refs, n, text, 8, true);
    if (longest <= 16) return copy_strings(out, room, refs, n, text, 16, true);
    if (longest <= 32) return copy_strings(out, room, refs, n, text, 32, true);
    if (longest <= 64) return copy_strings(out, room, refs, n, text, 64, true);
    if (longest <= 96) return copy_strings(out, room, refs, n, text, 96, true);
    return copy_strings(out, room, refs, n, text, 128, false);
}

#define MOST_CHUNKS (128 / CHUNK)

/* The last string stays in `chunks` registers, which hold the longest: loading it back would wait for its stores. */
UL_INLINE void join_prefixes(uint8_t *out, size_t room, size_t first, const uint32_t *prefixes, const ul_ref *refs,
                             size_t n, ul_span text, size_t chunks)
{
    const size_t held = chunks * CHUNK;
    uint8_t ramp[2 * MOST_CHUNKS * CHUNK], padded[MOST_CHUNKS * CHUNK] = {0};
    memset(ramp, 255, held);
    memset(ramp + held, 0, held);
    size_t previous = 0, at = first, suffix_at = 0;
    for (size_t i = 0; i < n;) {
        const size_t shared = prefixes[i], suffix = refs[i].length - shared;
        ul_copy(out + at, out + previous, shared);
        ul_copy(out + at + shared, text.data + suffix_at, suffix);
        previous = at;
        at += refs[i++].length;
        suffix_at += suffix;
        if (!chunks || suffix_at < held) continue;
        chunk last[MOST_CHUNKS];
        memcpy(padded, out + previous, at - previous);
        for (size_t k = 0; k < chunks; k++) last[k] = load_chunk(padded + k * CHUNK);
        /* No string takes more than `held` bytes on either side, so bounds are checked for many at once. */
        for (size_t end; (end = ul_min(n, i + ul_min(text.size - suffix_at, room - at) / ul_max(held, 1))) > i;)
            for (; i < end; i++) {
                const size_t prefix = prefixes[i];
                suffix_at -= prefix;
                for (size_t k = 0; k < chunks; k++) {
                    const chunk kept = load_chunk(ramp + held - prefix + k * CHUNK);
                    last[k] = (last[k] & kept) | (load_chunk(text.data + suffix_at + k * CHUNK) & ~kept);
                    store_chunk(out + at + k * CHUNK, last[k]);
                }
                previous = at;
                at += refs[i].length;
                suffix_at += refs[i].length;
            }
    }
}

static void kernel_join_prefixes(uint8_t *out, size_t room, size_t first, const uint32_t *prefixes, const ul_ref *refs,
                                 size_t n, uint32_t longest, ul_span text)
{
#define JOIN(chunks) join_prefixes(out, room, first, prefixes, refs, n, text, chunks)
    if (longest <= CHUNK) JOIN(1);
    else if (longest <= 2 * CHUNK) JOIN(2);
    else if (longest <= MOST_CHUNKS * CHUNK) JOIN(MOST_CHUNKS);
    else JOIN(0);
}
