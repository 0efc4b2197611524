/* A page's physical values, a block at a time, whatever their encoding. */
#pragma once

#include "base/builder.h"
#include "encoding/delta.h"
#include "encoding/hybrid.h"

/* The most values in one read. A block's indices, values and bitmaps stay in the first-level cache. */
#define UL_BLOCK ((size_t)2048)

typedef struct ul_values ul_values;
typedef struct ul_plain_values ul_plain_values;

typedef struct {
    const uint8_t *data; /* values; a ul_ref each for BYTE_ARRAY; indices; a byte for each boolean */
    size_t width;
    /* BYTE_ARRAY only. */
    ul_span text;
    bool text_is_page; /* so it stays in place after the next read */
    bool is_adjacent;  /* the strings lie end to end, and not each behind its length */
} ul_block;

typedef struct {
    unsigned types; /* a bit for each physical type that it can hold */
    unlay_status (*open)(ul_values *values, unlay_error *error);
    /* 0 < n <= UL_BLOCK. `room` holds n values, or n indices of 4 bytes; for indices and booleans it has
     * UL_RUNS_SPILL more bytes. `out` comes in describing `room`; an encoding that has the values elsewhere points it
     * there. */
    unlay_status (*read)(ul_values *values, size_t n, uint8_t *room, ul_block *out, unlay_error *error);
    unlay_status (*skip)(ul_values *values, size_t n, unlay_error *error);
    /* NULL for those that a writer does not make out of PLAIN values. */
    unlay_status (*transcode)(const ul_plain_values *values, ul_builder *out, unlay_error *error);
} ul_encoding;

#define UL_TYPE(name) (1u << UNLAY_##name)
#define UL_ALL_TYPES 0xffu

typedef struct {
    size_t count, vector_size;
    size_t decoded_end; /* the position after the vector that is at hand */
} ul_alp;

struct ul_values {
    /* Set once, by the owner. */
    const ul_kernels *kernels;
    ul_pool *pool;
    unlay_physical physical;
    size_t width; /* of a block's item */
    bool prefixes_cross_pages;

    const ul_encoding *encoding;
    ul_span in;
    size_t at;
    size_t entries;        /* the page's count, which its values cannot exceed */
    size_t longest_prefix; /* bytes that a value can have beyond those it takes from the page */
    union {
        ul_hybrid hybrid;
        ul_delta delta;
        ul_alp alp;
        struct {
            ul_delta lengths, prefixes;
        } strings;
    } state;

    /* DELTA_BYTE_ARRAY's strings, which end with the latest one; or ALP's vector, which is not counted in the size. */
    ul_builder joined;
    size_t latest_length;
};

extern const ul_encoding ul_plain, ul_rle_booleans, ul_dictionary_indices, ul_delta_binary_packed,
    ul_delta_length_byte_array, ul_delta_byte_array, ul_byte_stream_split, ul_alp_floats;

unlay_status ul_values_open(ul_values *values, unlay_encoding encoding, ul_span in, size_t entries, unlay_error *error);
void ul_values_release(ul_values *values);

UL_INLINE unlay_status ul_values_read(ul_values *values, size_t n, uint8_t *room, ul_block *out, unlay_error *error)
{
    *out = (ul_block){.data = room, .width = values->width};
    return values->encoding->read(values, n, room, out, error);
}

/* For encodings in which each value depends on the one before. Items are at most 8 bytes wide. */
unlay_status ul_values_skip_by_reading(ul_values *values, size_t n, unlay_error *error);

UL_INLINE bool ul_encoding_is_dictionary(unlay_encoding encoding)
{
    return encoding == UNLAY_RLE_DICTIONARY || encoding == UNLAY_PLAIN_DICTIONARY;
}
