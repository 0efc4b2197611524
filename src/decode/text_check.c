#include "decode/text_check.h"

static ul_text_class classify(const ul_kernels *kernels, ul_span text, const ul_ref *first, const ul_ref *last)
{
    return kernels->classify_text(
        (ul_span){text.data + first->start, (size_t)last->start + last->length - first->start});
}

/* Valid as a whole, strings that lie end to end are each valid unless one starts inside a character. */
static bool adjacent_valid(const ul_kernels *kernels, ul_span text, const ul_ref *refs, size_t n)
{
    const ul_text_class whole = classify(kernels, text, refs, refs + n - 1);
    for (size_t i = 0; whole == UL_TEXT_UTF8 && i < n; i++)
        if (refs[i].length && (text.data[refs[i].start] & 0xc0) == 0x80) return false;
    return whole != UL_TEXT_INVALID;
}

/* Whether the only bytes above ASCII are in the lengths between the strings. */
static bool prefixed_ascii(const ul_kernels *kernels, ul_span text, const ul_ref *refs, size_t n)
{
    uint32_t in_lengths = 0;
    for (size_t i = 1; i < n; i++) in_lengths += (refs[i].length >> 7 & 0x01010101) * 0x01010101 >> 24;
    uint64_t unused[UL_BLOCK / 8];
    size_t found = 0;
    for (size_t at = refs->start, end = (size_t)refs[n - 1].start + refs[n - 1].length; at < end && found <= in_lengths;
         at += 8 * sizeof unused)
        found += kernels->mark(unused, text.data + at, ul_min(end - at, 8 * sizeof unused), 0x80, 0xff);
    return found == in_lengths;
}

/* A length whose four bytes are ASCII keeps its neighbours apart, so it can be checked along with them. */
static bool prefixed_valid(const ul_kernels *kernels, ul_span text, const ul_ref *refs, size_t n, uint32_t longest)
{
    if (longest >= 0x80 && n >= 64 && prefixed_ascii(kernels, text, refs, n)) return true;
    size_t first = 0;
    for (size_t i = 1; longest >= 0x80 && i < n; i++) {
        if (!(refs[i].length & 0x80808080)) continue;
        if (!classify(kernels, text, refs + first, refs + i - 1)) return false;
        first = i;
    }
    return classify(kernels, text, refs + first, refs + n - 1) != UL_TEXT_INVALID;
}

unlay_status ul_text_check(const ul_kernels *kernels, const ul_block *block, size_t n, uint32_t longest,
                           unlay_error *error)
{
    const ul_ref *refs = (const void *)block->data;
    if (!longest || (block->is_adjacent ? adjacent_valid(kernels, block->text, refs, n)
                                        : prefixed_valid(kernels, block->text, refs, n, longest)))
        return UNLAY_OK;
    return ul_fail(error, UNLAY_ERR_VALUE,
                   "text is not valid UTF-8; name the column in the binary option to read its bytes");
}
