/* The common casts, as short loops over a block that stays in the first-level cache: widen to 64 bits, shift by the
 * zone, scale, check, narrow. They only say whether all went well; cast_value.c deals with a block that did not. */
#include "convert/cast_parts.h"

#define LOOSE(type, name) typedef type name __attribute__((aligned(1)))
LOOSE(int16_t, loose_i16);
LOOSE(uint16_t, loose_u16);
LOOSE(int32_t, loose_i32);
LOOSE(uint32_t, loose_u32);
LOOSE(int64_t, loose_i64);
LOOSE(ul_i128, loose_i128);
LOOSE(float, loose_float);
LOOSE(double, loose_double);

#define COPY(to_type, out, from_type, in, n)                                                                           \
    for (size_t i = 0; i < (n); i++) ((to_type *)(out))[i] = (to_type)((const from_type *)(in))[i]

#define INT128_LARGEST ((ul_i128)(~(ul_u128)0 >> 1))

static ul_i128 least(ul_i128 a, ul_i128 b) { return a < b ? a : b; }
static ul_i128 greatest(ul_i128 a, ul_i128 b) { return a > b ? a : b; }

/* An exact division of 128 bits by 10^k is a shift by k and a product with the inverse of 5^k, modulo 2^128. Any other
 * dividend gives a quotient too large to be true. */
static void plan_wide_division(ul_cast_loops *loops, uint64_t digits)
{
    const ul_u128 odd = loops->factor >> digits;
    loops->bits = (unsigned)digits;
    loops->inverse = odd;
    for (int i = 0; i < 6; i++) loops->inverse *= 2 - odd * loops->inverse;
    loops->high = least(loops->high, INT128_LARGEST / (ul_i128)loops->factor);
    loops->low = greatest(loops->low, -INT128_LARGEST / (ul_i128)loops->factor);
}

/* Granlund and Montgomery's reciprocal, for dividends of 63 bits. */
static void plan_division(ul_cast_loops *loops)
{
    loops->bits = ul_bit_width((uint64_t)loops->factor) - 1;
    loops->inverse = ((ul_u128)1 << (64 + loops->bits)) / loops->factor + 1;
}

/* A float first becomes a count with this many places, which leaves room for the whole digits of most values. */
static uint64_t places_of_reals(const ul_cast *cast)
{
    return cast->from.is_float ? ul_min(cast->digits, cast->from.width == 8 ? 6 : 2) : 0;
}

/* Of the size of a count that is read. While its step is wider than a float's, no other count gives the same float, so
 * it has the digits that the float prints as. */
static size_t count_bits(const ul_cast *cast)
{
    if (!cast->from.is_float) return 8 * cast->from.width - !ul_type_is_unsigned(cast->from.type.id);
    return cast->from.width == 4 && cast->to.type.id == UNLAY_TYPE_DECIMAL ? 23 : 51;
}

/* The loops take a decimal of 32 bytes as one of 16. */
static ul_cast halved(ul_cast cast)
{
    cast.from.width = ul_min(cast.from.width, 16);
    cast.to.width = ul_min(cast.to.width, 16);
    if (!ul_wide_fits(cast.to.high, 16, true))
        cast.to.high = ul_wide_of(INT128_LARGEST), cast.to.low = ul_wide_of(-INT128_LARGEST);
    return cast;
}

ul_cast_loops ul_cast_plan_loops(const ul_cast *whole)
{
    const ul_cast half = halved(*whole), *cast = &half;
    const ul_cast_side *from = &cast->from, *to = &cast->to;
    if (from->is_float && to->is_float) return (ul_cast_loops){.is_usable = from->width + to->width == 12};
    if (from->is_float && (from->width == 2 || cast->divides)) return (ul_cast_loops){0};
    const bool is_wide = from->width == 16 && !to->is_float;
    const uint64_t most_digits = to->is_float ? 22 : is_wide || (to->width == 16 && !cast->divides) ? 38 : 18;
    if (cast->digits > most_digits) return (ul_cast_loops){0};

    ul_cast_loops loops = {
        .is_usable = true, .low = ul_wide_cut(to->low), .high = ul_wide_cut(to->high), .factor = cast->extra};
    for (uint64_t i = places_of_reals(cast); i < cast->digits; i++) loops.factor *= 10;
    if (to->is_float) {
        const bool may_round = from->type.id == UNLAY_TYPE_DECIMAL && !cast->is_exact;
        loops.is_usable = to->width > 2 && (!cast->digits || (cast->divides && may_round));
        loops.high = ((ul_i128)1 << (to->width == 8 || may_round ? 51 : 24)) - 1;
        loops.low = -loops.high;
        loops.divisor = (double)loops.factor;
    } else if (!cast->divides) {
        loops.low /= (ul_i128)loops.factor;
        loops.high /= (ul_i128)loops.factor;
    } else if (is_wide) {
        plan_wide_division(&loops, cast->digits);
    } else {
        plan_division(&loops);
    }
    if (is_wide) return loops;

    /* A stored decimal may have more digits than its type allows, so this goes by the width. */
    const bool is_unsigned = ul_type_is_unsigned(from->type.id);
    ul_i128 high = least(ul_low_bits(count_bits(cast)), INT64_MAX), low = is_unsigned ? 0 : ~high;
    if (cast->divides && !to->is_float) high /= (ul_i128)loops.factor, low = is_unsigned ? 0 : ~high;
    loops.needs_check = from->is_float || low < loops.low || high > loops.high;
    loops.low = greatest(loops.low, low);
    loops.high = least(loops.high, high);
    return loops;
}

/* Sign bits need no 64-bit compare, so this vectorises on any CPU. As low <= high, a value outside always sets one.
 * A difference that wraps can set one for a value inside, which costs time and nothing else. */
static bool all_inside(const loose_i64 *values, size_t n, int64_t low, int64_t high)
{
    uint64_t signs = 0;
    for (size_t i = 0; i < n; i++)
        signs |= ((uint64_t)values[i] - (uint64_t)low) | ((uint64_t)high - (uint64_t)values[i]);
    return !(signs >> 63);
}

static bool halve(loose_i64 *out, const loose_i64 *in, size_t n)
{
    int64_t excess = 0;
    for (size_t i = 0; i < n; i++) {
        out[i] = in[2 * i];
        excess |= in[2 * i + 1] ^ in[2 * i] >> 63;
    }
    return !excess;
}

/* The values, in `room` or where they are; NULL if one needs more than 64 bits. */
static const loose_i64 *widen(const ul_cast_side *from, loose_i64 *restrict room, const uint8_t *restrict in, size_t n)
{
    const bool is_unsigned = ul_type_is_unsigned(from->type.id);
    const loose_i64 *words = (const loose_i64 *)in;
    if (from->width == 16) return halve(room, words, n) ? room : NULL;
    if (from->width == 8) return !is_unsigned || all_inside(words, n, 0, INT64_MAX) ? words : NULL;
    if (from->width == 4 && is_unsigned) COPY(loose_i64, room, loose_u32, in, n);
    else if (from->width == 4) COPY(loose_i64, room, loose_i32, in, n);
    else if (from->width == 2 && is_unsigned) COPY(loose_i64, room, loose_u16, in, n);
    else if (from->width == 2) COPY(loose_i64, room, loose_i16, in, n);
    else if (is_unsigned) COPY(loose_i64, room, uint8_t, in, n);
    else COPY(loose_i64, room, int8_t, in, n); // NOLINT(bugprone-signed-char-misuse): a number, not a character
    return room;
}

static void narrow(uint8_t *out, size_t width, const loose_i64 *values, size_t n)
{
    if (width == 1) COPY(uint8_t, out, loose_i64, values, n);
    else if (width == 2) COPY(loose_u16, out, loose_i64, values, n);
    else if (width == 4) COPY(loose_u32, out, loose_i64, values, n);
    else if (width == 16) COPY(loose_i128, out, loose_i64, values, n);
    else if (out != (const uint8_t *)values) memcpy(out, values, 8 * n);
}

UL_INLINE bool shift_each(const ul_zone *zone, loose_i64 *out, const loose_i64 *in, size_t n, int64_t second)
{
    bool wraps = false;
    for (size_t i = 0; i < n; i++) {
        int64_t local;
        wraps |= __builtin_add_overflow(in[i], ul_zone_offset_at(zone, ul_floor_div(in[i], second)) * second, &local);
        out[i] = local;
    }
    return !wraps;
}

/* Instants that come in order mostly share the period of the first. */
static bool shift_to_zone(const ul_cast *cast, loose_i64 *out, const loose_i64 *in, size_t n)
{
    if (!n) return true;
    const int64_t second = ul_ticks_per_second(cast->from.type.unit);
    const ul_zone_period period = ul_zone_period_at(cast->zone, ul_floor_div(in[0], second));
    const ul_i128 first = greatest((ul_i128)period.first * second, INT64_MIN / 2);
    const ul_i128 last = least(((ul_i128)period.last + 1) * second - 1, INT64_MAX / 2);
    if (first > last || !all_inside(in, n, (int64_t)first, (int64_t)last))
        return second == 1000000 ? shift_each(cast->zone, out, in, n, 1000000)
                                 : shift_each(cast->zone, out, in, n, second);
    const int64_t shift = period.offset * second;
    for (size_t i = 0; i < n; i++) out[i] = in[i] + shift;
    return true;
}

/* Rounds down, since the floor of a negative quotient is the complement of the complement's. */
UL_INLINE bool divide(const ul_cast_loops *loops, loose_i64 *out, const loose_i64 *in, size_t n, bool floors)
{
    const uint64_t inverse = (uint64_t)loops->inverse, factor = (uint64_t)loops->factor;
    const unsigned bits = loops->bits;
    uint64_t rests = 0;
    for (size_t i = 0; i < n; i++) {
        const uint64_t value = (uint64_t)in[i], sign = (uint64_t)(in[i] >> 63);
        const uint64_t quotient = (uint64_t)((ul_u128)(value ^ sign) * inverse >> 64) >> bits ^ sign;
        rests |= value - quotient * factor;
        out[i] = (int64_t)quotient;
    }
    return floors || !rests;
}

static void multiply(loose_i64 *out, const loose_i64 *in, size_t n, uint64_t factor)
{
    for (size_t i = 0; i < n; i++) out[i] = (int64_t)((uint64_t)in[i] * factor);
}

/* Not inlined, or gcc forgets that both factors have 64 bits. */
__attribute__((noinline)) static void multiply_to_wide(loose_i128 *out, const loose_i64 *in, size_t n, int64_t factor)
{
    for (size_t i = 0; i < n; i++) out[i] = (ul_i128)in[i] * factor;
}

/* An integer below 2^51 becomes a double when it is added to the bits of 1.5 * 2^52, which vectorises on any CPU. */
UL_INLINE double real_of(int64_t count)
{
    return ul_double_of_bits((uint64_t)count + UINT64_C(0x4338000000000000)) - 0x1.8p52;
}

/* The reverse, proved by going back. It holds only for counts within the bits of count_bits. */
UL_INLINE bool count_reals(const ul_cast *cast, loose_i64 *restrict out, const uint8_t *restrict in, size_t n,
                           size_t width)
{
    const double unit = (double)ul_power_of_ten((int)places_of_reals(cast));
    uint64_t changes = 0;
    for (size_t i = 0; i < n; i++) {
        const double real =
            (width == 8 ? ((const loose_double *)in)[i] : ((const loose_float *)in)[i]) + 0.0; /* no -0 */
        out[i] = (int64_t)(ul_load64(&(double){real * unit + 0x1.8p52}) - UINT64_C(0x4338000000000000));
        const double back = unit == 1 ? real_of(out[i]) : real_of(out[i]) / unit;
        changes |= ul_load64(&(double){width == 8 ? back : (float)back}) ^ ul_load64(&real);
    }
    return !changes;
}

/* Dividing two exact doubles gives the nearest one. */
static bool store_reals(const ul_cast *cast, uint8_t *out, const loose_i64 *counts, size_t n)
{
    const double divisor = cast->loops.divisor;
    double room[UL_CAST_BLOCK];
    loose_double *reals = cast->to.width == 8 ? (loose_double *)out : room;
    if (cast->divides)
        for (size_t i = 0; i < n; i++) reals[i] = real_of(counts[i]) / divisor;
    else
        for (size_t i = 0; i < n; i++) reals[i] = real_of(counts[i]);
    if (cast->to.width == 8) return true;

    /* Rounding twice can err only where the first lands halfway between two floats. */
    uint32_t ties = 0;
    for (size_t i = 0; i < n; i++) {
        ties |= (uint32_t)ul_load64(&room[i]) << 3 == UINT32_C(1) << 31;
        ((loose_float *)out)[i] = (float)room[i];
    }
    return !ties;
}

static bool cast_counts(const ul_cast *cast, uint8_t *out, const uint8_t *in, size_t n)
{
    const ul_cast_loops *loops = &cast->loops;
    const ul_cast_side *to = &cast->to;
    int64_t block[UL_CAST_BLOCK];
    loose_i64 *room = to->width == 8 && !to->is_float ? (loose_i64 *)out : block;
    const loose_i64 *counts = room;
    if (!cast->from.is_float) counts = widen(&cast->from, room, in, n);
    else if (!(cast->from.width == 8 ? count_reals(cast, room, in, n, 8) : count_reals(cast, room, in, n, 4)))
        return false;
    if (!counts) return false;
    if (cast->zone) {
        if (!shift_to_zone(cast, room, counts, n)) return false;
        counts = room;
    }
    if (cast->divides && !to->is_float) {
        if (!(cast->floors ? divide(loops, room, counts, n, true) : divide(loops, room, counts, n, false)))
            return false;
        counts = room;
    }
    if (loops->needs_check && !all_inside(counts, n, (int64_t)loops->low, (int64_t)loops->high)) return false;
    if (to->is_float) return store_reals(cast, out, counts, n);

    if (cast->divides || loops->factor == 1) {
        narrow(out, to->width, counts, n);
    } else if (to->width < 16) {
        multiply(room, counts, n, (uint64_t)loops->factor);
        narrow(out, to->width, room, n);
    } else if (loops->factor <= INT64_MAX) {
        multiply_to_wide((loose_i128 *)out, counts, n, (int64_t)loops->factor);
    } else {
        const ul_i128 factor = (ul_i128)loops->factor;
        for (size_t i = 0; i < n; i++) ((loose_i128 *)out)[i] = counts[i] * factor;
    }
    return true;
}

/* Decimals of 16 bytes seldom need more than 8, and one pass can take that on trust. It gathers the counts' bits, which
 * overstates the largest by less than a factor of two. Its callers fix what they can, so that the rest folds away. */
UL_INLINE bool scale_halves(const ul_cast_loops *loops, uint8_t *restrict out, size_t width,
                            const loose_i64 *restrict in, size_t n, int64_t factor, bool divides)
{
    const unsigned bits = loops->bits & 63;
    uint64_t excess = 0, ends = 0, sizes = 0;
    for (size_t i = 0; i < n; i++) {
        const int64_t value = in[2 * i];
        const int64_t count = divides ? (int64_t)((uint64_t)(value >> bits) * (uint64_t)factor) : value;
        const ul_i128 scaled = divides ? count : (ul_i128)count * factor;
        excess |= (uint64_t)(in[2 * i + 1] ^ value >> 63);
        ends |= (uint64_t)value;
        sizes |= (uint64_t)(count ^ count >> 63);
        ul_store(out + width * i, (uint64_t)scaled, 8);
        if (width == 16)
            ul_store(out + width * i + 8, (uint64_t)(divides || factor == 1 ? count >> 63 : scaled >> 64), 8);
    }
    if (divides && (ends & ul_low_bits(bits) || sizes >= INT64_MAX / loops->factor)) return false;
    return !excess && sizes < loops->high && ~(ul_i128)sizes >= loops->low;
}

UL_INLINE bool scale_small(const ul_cast *cast, uint8_t *out, size_t width, const loose_i64 *in, size_t n)
{
    const ul_cast_loops *loops = &cast->loops;
    if (loops->factor > INT64_MAX) return false;
    if (cast->divides) return scale_halves(loops, out, width, in, n, (int64_t)loops->inverse, true);
    if (loops->factor == 1) return scale_halves(loops, out, width, in, n, 1, false);
    return scale_halves(loops, out, width, in, n, ul_load_signed(&loops->factor, 8), false);
}

static bool scale_large(const ul_cast *cast, uint8_t *out, size_t width, const loose_i128 *in, size_t n)
{
    const ul_cast_loops loops = cast->loops;
    const ul_u128 low = (ul_u128)loops.low, span = (ul_u128)loops.high - low;
    const bool divides = cast->divides;
    uint64_t ends = 0;
    for (size_t i = 0; i < n; i++) {
        const ul_u128 value = (ul_u128)in[i];
        const ul_u128 scaled = divides ? (ul_u128)(in[i] >> (loops.bits & 63)) * loops.inverse : value * loops.factor;
        if ((divides ? scaled : value) - low > span) return false;
        ends |= (uint64_t)value;
        ul_store(out + width * i, (uint64_t)scaled, 8);
        if (width == 16) ul_store(out + width * i + 8, (uint64_t)(scaled >> 64), 8);
    }
    return !(ends & ul_low_bits(loops.bits));
}

static bool cast_wide_counts(const ul_cast *cast, uint8_t *out, const uint8_t *in, size_t n)
{
    const loose_i64 *halves = (const loose_i64 *)in;
    const loose_i128 *counts = (const loose_i128 *)in;
    if (cast->to.width == 16) return scale_small(cast, out, 16, halves, n) || scale_large(cast, out, 16, counts, n);
    int64_t block[UL_CAST_BLOCK];
    uint8_t *room = cast->to.width == 8 ? out : (uint8_t *)block;
    if (!scale_small(cast, room, 8, halves, n) && !scale_large(cast, room, 8, counts, n)) return false;
    narrow(out, cast->to.width, (const loose_i64 *)room, n);
    return true;
}

static bool cast_floats(const ul_cast *cast, uint8_t *restrict out, const uint8_t *restrict in, size_t n)
{
    if (cast->to.width == 8) {
        COPY(loose_double, out, loose_float, in, n);
        return true;
    }
    /* The usual NaN comes back with the same bits, too. */
    uint64_t changes = 0;
    for (size_t i = 0; i < n; i++) {
        const float single = (float)((const loose_double *)in)[i];
        changes |= ul_load64(&(double){single}) ^ ul_load64(in + 8 * i);
        ((loose_float *)out)[i] = single;
    }
    return !changes;
}

static bool cast_as_halves(const ul_cast *cast, uint8_t *out, const uint8_t *in, size_t n)
{
    const ul_cast half = halved(*cast);
    ul_i128 from[UL_CAST_BLOCK];
    if (cast->from.width == 32) {
        const loose_i128 *parts = (const loose_i128 *)in;
        ul_i128 excess = 0;
        for (size_t i = 0; i < n; i++) excess |= parts[2 * i + 1] ^ (from[i] = parts[2 * i]) >> 127;
        if (excess) return false;
        in = (const uint8_t *)from;
    }
    if (cast->to.width < 32) return ul_cast_block(&half, out, in, n);
    /* The halves are made in the second half of `out`, and spread from the front. */
    loose_i128 *wide = (loose_i128 *)out;
    if (!ul_cast_block(&half, out + 16 * n, in, n)) return false;
    for (size_t i = 0; i < n; i++) {
        const ul_i128 count = wide[n + i];
        wide[2 * i] = count;
        wide[2 * i + 1] = count >> 127;
    }
    return true;
}

bool ul_cast_block(const ul_cast *cast, uint8_t *out, const uint8_t *in, size_t n)
{
    if (!cast->loops.is_usable) return false;
    if (cast->from.width == 32 || cast->to.width == 32) return cast_as_halves(cast, out, in, n);
    if (cast->from.is_float && cast->to.is_float) return cast_floats(cast, out, in, n);
    if (cast->from.width == 16 && !cast->to.is_float) return cast_wide_counts(cast, out, in, n);
    return cast_counts(cast, out, in, n);
}
