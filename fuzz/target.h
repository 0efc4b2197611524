/* What the libFuzzer targets share. */
#pragma once

#include <stdio.h>
#include <unlay/unlay.h>

#include "support/valid.h"

/* Each target defines these two. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void make_seeds(void);

/* Writes an input that is the two parts joined. */
void add_seed(ul_span head, ul_span rest);

static inline void require(bool holds, const char *what)
{
    if (holds) return;
    (void)fprintf(stderr, "%s\n", what);
    abort();
}

static inline void require_no(const char *fault) { require(!fault, fault); }

/* A choice below `count`, the next of a series that `state` decides. */
static inline size_t choose(uint64_t *state, size_t count)
{
    *state = ul_mix(*state, 0x2545f4914f6cdd1d);
    return *state % count;
}

#define CHOOSE_FROM(state, array) (array)[choose(state, UL_COUNT(array))]

/* Memory with the pattern of the tier that is being run. */
void *fresh_memory(size_t size);

/* A copy that ends where ASan can tell. */
static inline ul_span copy_of(ul_span bytes)
{
    uint8_t *copy = fresh_memory(bytes.size);
    ul_copy(copy, bytes.data, bytes.size);
    return (ul_span){copy, bytes.size};
}

static inline void free_copy(ul_span bytes) { free((void *)bytes.data); }

/* On the best tier. */
unlay_context *best_context(void);

/* Every tier must see the same bytes. Each one's fresh memory has a pattern of its own, so none is left unset. */
void on_every_tier(void (*read)(unlay_context *context, ul_span input, raw_bytes *seen), ul_span input);

/* Whether a call succeeded. If not, its message must be one line of text. */
bool went_well(unlay_status status, const unlay_error *error, raw_bytes *seen);

/* Validates the schema and the first batches, and closes the scan. */
void read_scan(unlay_scan *scan, raw_bytes *seen);

/* Validates the schema alone. */
void read_schema(unlay_file *file);

/* Scans in one of many ways: plainly, with a filter, by ranges of rows, to other types. */
void read_file(unlay_file *file, uint64_t choices, raw_bytes *seen);

#define SAMPLE_COLUMNS 45

/* A file, to be freed, with the first rows of adjacent columns of the sample data; empty if the writer refuses. */
typedef struct {
    size_t column, columns, rows;
    unlay_write_options options;
    unlay_encoding encoding;    /* of the first column; PLAIN leaves the choice to the writer */
    const char *first_metadata; /* of the first field, in Arrow's encoding */
    bool has_bloom_filter;
} sample;

ul_span write_sample(sample wanted);
void add_sample_seed(sample wanted);

/* A sample whose other members `choices` decide. */
sample some_sample(size_t column, size_t rows, uint64_t choices);
