/* Snappy is fastest on several pages at once, so the page that is needed is given company: the next
 * ones of its column, or of others in its team. Those stop where they are when it is done. A long page with
 * little company is cut into parts. */
#include "decode/inflate.h"

#include "codec/snappy_parts.h"

#define MOST_BYTES_AHEAD (8 * UL_MIB)
#define SMALL_PAGE (2 * UL_KIB)
#define READERS_ASKED 24

typedef struct {
    ul_snappy_lane *lanes[UL_SNAPPY_LANES];
    size_t count;
} company;

/* Such a page is long literals, which copy as fast alone. */
static bool is_dense(const ul_page *page) { return page->stored.size >= page->plain.size - page->plain.size / 32; }

static void admit(company *group, ul_page *page)
{
    if (!page->is_plain && !is_dense(page) && page->lane.state == UL_LANE_RUNNING && group->count < UL_SNAPPY_LANES)
        group->lanes[group->count++] = &page->lane;
}

static unlay_status recruit(company *group, ul_page_reader *reader, size_t most_queued, ul_workspace *workspace,
                            unlay_error *error)
{
    if (reader->codec != UNLAY_SNAPPY || (!reader->queued && reader->offset >= reader->end)) return UNLAY_OK;
    UL_TRY(ul_page_reader_widen(reader, error));
    for (size_t i = 0; i < reader->queued; i++) admit(group, ul_page_reader_queued(reader, i));
    /* With a selection, a page of unknown rows may turn out not to be needed. */
    while (group->count < UL_SNAPPY_LANES && reader->queued < most_queued &&
           reader->team->bytes_ahead < MOST_BYTES_AHEAD && !(reader->selection && reader->row < 0)) {
        ul_page *page;
        UL_TRY(ul_page_reader_fetch(reader, workspace, &page, error));
        if (!page) break;
        admit(group, page);
    }
    return UNLAY_OK;
}

static unlay_status inflate_in_company(ul_page_reader *reader, ul_workspace *workspace, unlay_error *error)
{
    for (bool was_cut = false; ul_page_reader_queued(reader, 0)->lane.state == UL_LANE_RUNNING;) {
        company group = {.count = 0};
        UL_TRY(recruit(&group, reader, UL_PAGE_QUEUE, workspace, error));
        ul_page_reader *other = reader->next_in_team;
        for (size_t asked = 0; other != reader && asked < READERS_ASKED && group.count < UL_SNAPPY_LANES;
             asked++, other = other->next_in_team)
            UL_TRY(recruit(&group, other, UL_PAGE_QUEUE, workspace, error));
        const uint64_t start = ul_now_ns();
        if (group.count <= UL_SNAPPY_LANES / 2 && !was_cut) {
            ul_snappy_run_in_parts(reader->column->kernels, group.lanes[0]);
            was_cut = true;
        } else {
            reader->column->kernels->snappy(group.lanes, group.count);
        }
        workspace->counters.decompress_ns += ul_now_ns() - start;
    }
    return UNLAY_OK;
}

static unlay_status inflate_first(ul_page_reader *reader, ul_workspace *workspace, unlay_error *error)
{
    ul_page *page = ul_page_reader_queued(reader, 0);
    if (page->is_plain) return UNLAY_OK;
    const bool is_begun = page->lane.out != page->lane.out_start;
    if (reader->codec == UNLAY_SNAPPY && reader->team &&
        (is_begun || (!is_dense(page) && page->plain.size >= SMALL_PAGE)))
        UL_TRY(inflate_in_company(reader, workspace, error));
    page = ul_page_reader_queued(reader, 0);
    if ((page->is_plain = page->lane.state == UL_LANE_DONE)) return UNLAY_OK;
    /* A page that the lanes found damaged goes to the library too, which words the error. */
    const uint64_t start = ul_now_ns();
    const unlay_status status = ul_page_inflate(page, reader->codec, workspace, error);
    workspace->counters.decompress_ns += ul_now_ns() - start;
    return ul_page_failed(reader->column, page->ordinal, status, error);
}

unlay_status ul_inflate_alone(ul_page *page, const ul_column *column, ul_workspace *workspace, unlay_error *error)
{
    if (column->description.codec == UNLAY_SNAPPY && !page->is_plain && !is_dense(page)) {
        ul_snappy_run_in_parts(column->kernels, &page->lane);
        page->is_plain = page->lane.state == UL_LANE_DONE;
    }
    return ul_page_inflate(page, column->description.codec, workspace, error);
}

unlay_status ul_inflate_next(ul_page_reader *reader, ul_workspace *workspace, ul_page *out, bool *found,
                             unlay_error *error)
{
    ul_page *page = ul_page_reader_queued(reader, 0);
    if (!reader->queued) UL_TRY(ul_page_reader_fetch(reader, workspace, &page, error));
    *found = page;
    if (!page) return UNLAY_OK;
    UL_TRY(inflate_first(reader, workspace, error));
    page = ul_page_reader_queued(reader, 0);
    if (reader->leaves_in) UL_TRY(ul_page_cache_put(reader->leaves_in, page, reader->column->pool, error));
    *out = *page;
    reader->head++;
    reader->queued--;
    if (reader->team) reader->team->bytes_ahead -= out->plain.size;
    return UNLAY_OK;
}
