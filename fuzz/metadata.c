/* The footer, statistics, page headers, page index and bloom filter header of a file, with no value decoded. Each
 * parser gets a copy of just its own bytes, and must keep what its header promises. */
#include "format/bloom.h"
#include "format/page_header.h"
#include "format/page_index.h"
#include "format/shape.h"
#include "scan/file.h"
#include "target.h"

static bool lies_within(uint64_t offset, uint64_t size, uint64_t end) { return size <= end && offset <= end - size; }

static ul_span copy_range(ul_span file, ul_range range)
{
    require(!range.size || lies_within(range.offset, range.size, file.size), "a range lies outside the file");
    return copy_of((ul_span){range.size ? file.data + range.offset : file.data, range.size});
}

static void check_summary(ul_summary summary, const ul_trust *trust)
{
    require(!summary.min.data == !summary.max.data, "one bound is missing");
    if (!summary.min.data) return;
    require(!trust->width || (summary.min.size == trust->width && summary.max.size == trust->width),
            "a bound has a wrong size");
    require(ul_bounds_are_ordered(summary.min, summary.max, trust->sort), "the bounds are out of order");
}

static void check_page_index(ul_span file, const ul_chunk *chunk, const ul_trust *trust, ul_arena *arena)
{
    const ul_span offsets = copy_range(file, chunk->offset_index), bounds = copy_range(file, chunk->column_index);
    ul_offset_index index = {0};
    ul_summary *summaries = NULL;
    if (!ul_offset_index_parse(offsets, &chunk->info, arena, &index, NULL) && index.count)
        (void)ul_column_index_parse(bounds, &index, trust, arena, &summaries, NULL);
    for (uint64_t i = 0, end = chunk->info.offset; i < index.count; i++) {
        const ul_page_location *page = &index.pages[i];
        require(page->offset >= end && page->first_row < page[1].first_row &&
                    lies_within(page->offset, page->size, chunk->info.offset + chunk->info.compressed_size),
                "a page is out of its place");
        end = page->offset + page->size;
        if (summaries) check_summary(summaries[i], trust);
    }
    free_copy(offsets);
    free_copy(bounds);
}

static void check_bloom_filter(ul_span file, ul_range filter)
{
    const ul_span head = copy_range(file, filter);
    const ul_range blocks = ul_bloom_locate(head, filter);
    const ul_range block = blocks.size ? ul_bloom_block(blocks, ul_hash(head, 1)) : (ul_range){filter.offset, 0};
    require(lies_within(block.offset - filter.offset, block.size, filter.size), "a block lies outside its filter");
    free_copy(head);
}

/* A header that is cut must ask for more bytes, since pages are read a piece at a time. */
static void check_page_headers(ul_span file, const unlay_chunk_info *chunk)
{
    const ul_span pages = copy_range(file, (ul_range){chunk->offset, chunk->compressed_size});
    unlay_page page, again;
    for (ul_span rest = pages; !unlay_page_parse(rest, &page, NULL);) {
        size_t size = (size_t)(page.body.data - rest.data);
        const ul_span cut = copy_of((ul_span){rest.data, ul_hash(rest, 1) % size});
        rest = ul_span_from(rest, size + page.body.size);
        require(page.entries <= INT32_MAX && page.uncompressed_size <= INT32_MAX, "a page's count is too large");
        require(!ul_page_header_parse(cut, &again, &size, NULL) && !size, "a cut page header is not seen as such");
        free_copy(cut);
    }
    free_copy(pages);
}

/* Skipping by likeness must end where the walk does. */
static void check_shapes(ul_span bytes)
{
    ul_shapes shapes = {0};
    for (ul_thrift walked = ul_thrift_over(bytes); !walked.fault;) {
        ul_thrift matched = walked;
        ul_thrift_skip(&walked, UL_THRIFT_STRUCT);
        ul_shapes_skip(&shapes, &matched);
        require(walked.fault == matched.fault && (walked.fault || walked.at == matched.at), "a shape misleads");
    }
}

static void check_footer(ul_span file, const ul_footer *footer, ul_arena *arena)
{
    ul_chunk chunk;
    unlay_error error;
    for (size_t group = 0; group < footer->info.row_groups; group++)
        for (size_t column = 0; column < ul_min(footer->info.columns, footer->row_groups[group].chunk_count + 1);
             column++) {
            if (!went_well(ul_footer_chunk(footer, group, column, arena, &chunk, &error), &error, &(raw_bytes){0}))
                continue;
            const ul_trust trust = ul_trust_of(footer, column);
            check_summary(ul_chunk_summary(&chunk, &trust), &trust);
            check_page_index(file, &chunk, &trust, arena);
            check_bloom_filter(file, chunk.bloom_filter);
            check_page_headers(file, &chunk.info);
        }
    if (footer->info.row_groups && footer->row_groups->chunk_count)
        check_shapes(ul_span_from(ul_slice_span(footer->bytes), footer->row_groups->chunks[0]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const ul_span input = {data, size};
    unlay_file *file;
    unlay_error error;
    raw_bytes seen = {0};
    if (!went_well(unlay_file_open_memory(best_context(), input, NULL, &file, &error), &error, &seen)) return 0;
    check_footer(input, &file->footer, &file->arena);
    read_schema(file);
    unlay_file_close(file);
    return 0;
}

void make_seeds(void)
{
    for (size_t i = 0; i < 4 * SAMPLE_COLUMNS; i++) {
        sample wanted = some_sample(i % SAMPLE_COLUMNS, 3, i);
        wanted.columns = 1 + i % 4;
        wanted.options.no_arrow_schema = true;
        add_sample_seed(wanted);
    }
}
