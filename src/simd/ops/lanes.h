/* What tiers with no byte permute across lanes and no expand or compress share. */
#pragma once

/* For each 8-bit mask, a byte a lane: where spreading takes it from (0x80: nowhere), and selecting. */
#define RANK(m, i) ((uint64_t)__builtin_popcount((m) & ((1 << (i)) - 1)))
#define SPREAD_LANE(m, i) (((m) >> (i)&1 ? RANK(m, i) : 0x80) << 8 * (i))
#define SELECT_LANE(m, i) ((uint64_t)(((m) >> (i)&1) * (i)) << 8 * RANK(m, i))
#define ORDER(F, m) (F(m, 0) | F(m, 1) | F(m, 2) | F(m, 3) | F(m, 4) | F(m, 5) | F(m, 6) | F(m, 7))
#define ORDER4(F, m) ORDER(F, m), ORDER(F, (m) + 1), ORDER(F, (m) + 2), ORDER(F, (m) + 3)
#define ORDER16(F, m) ORDER4(F, m), ORDER4(F, (m) + 4), ORDER4(F, (m) + 8), ORDER4(F, (m) + 12)
#define ORDER64(F, m) ORDER16(F, m), ORDER16(F, (m) + 16), ORDER16(F, (m) + 32), ORDER16(F, (m) + 48)
#define ORDER256(F) ORDER64(F, 0), ORDER64(F, 64), ORDER64(F, 128), ORDER64(F, 192)

static const uint64_t spread_order[256] = {ORDER256(SPREAD_LANE)};
static const uint64_t select_order[256] = {ORDER256(SELECT_LANE)};

#define MOVE_LANES(width) ((width) == 1 ? 8 : VEC / (width))

UL_INLINE vu8 v_picker(vu8 index, size_t stride) { return index - ((vu8)(v_count8() >= 16) & (uint8_t)stride); }
UL_INLINE vu8 v_pick(const uint8_t *from, vu8 picker, size_t stride)
{
    return v_shuffle(v_load_lanes(from, stride), picker);
}

UL_INLINE void move_lanes(uint8_t *out, const uint8_t *in, const uint64_t *orders, uint64_t mask, size_t width,
                          uint32_t fill)
{
    if (width == 1) {
        const vu8 order = (vu8)(vu64){orders[mask]};
        const vu8 moved = v_shuffle((vu8)(vu64){ul_load64(in)}, order) | ((vu8)((vi8)order < 0) & (uint8_t)fill);
        ul_store(out, ((vu64)moved)[0], 8);
        return;
    }
    const vu32 order = v_widen8((const uint8_t *)&orders[width == 8 ? doubled_bits[mask] : mask]);
    const vu32 empty = (vu32)(order == 0x80);
    v_store(out, (vu8)((v_permute((vu32)v_load(in), order) & ~empty) | (empty & fill)));
}

UL_INLINE void v_spread(uint8_t *out, const uint8_t *in, uint64_t mask, size_t width, uint32_t fill)
{
    move_lanes(out, in, spread_order, mask, width, fill);
}

UL_INLINE void v_select(uint8_t *out, const uint8_t *in, uint64_t mask, size_t width)
{
    move_lanes(out, in, select_order, mask, width, 0);
}
