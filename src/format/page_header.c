#include "format/page_header.h"

#include "base/limits.h"
#include "format/thrift_out.h"

#define ABSENT (-1)

/* What the three kinds of page say about their contents. */
typedef struct {
    int32_t entries, encoding;
    int32_t definition_encoding, repetition_encoding;
    int32_t definition_bytes, repetition_bytes;
    bool is_uncompressed;
} contents;

static void parse_v1(ul_thrift *in, contents *out)
{
    for (ul_thrift_field field = {0}; ul_thrift_next(in, &field);) switch (field.key) {
        case UL_FIELD(1, INT): out->entries = ul_thrift_int32(in); break;
        case UL_FIELD(2, INT): out->encoding = ul_thrift_int32(in); break;
        case UL_FIELD(3, INT): out->definition_encoding = ul_thrift_int32(in); break;
        case UL_FIELD(4, INT): out->repetition_encoding = ul_thrift_int32(in); break;
        default: ul_thrift_skip(in, field.type);
        }
}

static void parse_dictionary(ul_thrift *in, contents *out)
{
    for (ul_thrift_field field = {0}; ul_thrift_next(in, &field);) switch (field.key) {
        case UL_FIELD(1, INT): out->entries = ul_thrift_int32(in); break;
        case UL_FIELD(2, INT): out->encoding = ul_thrift_int32(in); break;
        default: ul_thrift_skip(in, field.type);
        }
}

static void parse_v2(ul_thrift *in, contents *out)
{
    for (ul_thrift_field field = {0}; ul_thrift_next(in, &field);) switch (field.key) {
        case UL_FIELD(1, INT): out->entries = ul_thrift_int32(in); break;
        case UL_FIELD(4, INT): out->encoding = ul_thrift_int32(in); break;
        case UL_FIELD(5, INT): out->definition_bytes = ul_thrift_int32(in); break;
        case UL_FIELD(6, INT): out->repetition_bytes = ul_thrift_int32(in); break;
        case UL_FIELD(7, BOOL): out->is_uncompressed = !ul_thrift_bool(field); break;
        default: ul_thrift_skip(in, field.type);
        }
}

static unlay_status describe(unlay_page *page, const contents *found, unlay_error *error)
{
    if (found->entries < 0) return ul_corrupt(error, "the page header's value count is missing or negative");
    if (found->encoding < 0) return ul_corrupt(error, "the page header's encoding is missing or negative");
    if (found->definition_bytes < 0 || found->repetition_bytes < 0)
        return ul_corrupt(error, "the page header gives its levels a negative size");
    page->entries = (uint32_t)found->entries;
    page->encoding = (unlay_encoding)found->encoding;
    page->definition_encoding = (unlay_encoding)found->definition_encoding;
    page->repetition_encoding = (unlay_encoding)found->repetition_encoding;
    page->definition_bytes = (uint32_t)found->definition_bytes;
    page->repetition_bytes = (uint32_t)found->repetition_bytes;
    page->is_uncompressed = found->is_uncompressed;
    return UNLAY_OK;
}

unlay_status ul_page_header_parse(ul_span bytes, unlay_page *page, size_t *header_size, unlay_error *error)
{
    *page = (unlay_page){0};
    *header_size = 0;
    if (!bytes.size) return UNLAY_OK;

    ul_thrift in = ul_thrift_over(bytes);
    int32_t kind = ABSENT, uncompressed_size = ABSENT, stored_size = ABSENT;
    contents v1 = {ABSENT, ABSENT, UNLAY_RLE, UNLAY_RLE, 0, 0, false}, dictionary = v1, v2 = v1;
    for (ul_thrift_field field = {0}; ul_thrift_next(&in, &field);) switch (field.key) {
        case UL_FIELD(1, INT): kind = ul_thrift_int32(&in); break;
        case UL_FIELD(2, INT): uncompressed_size = ul_thrift_int32(&in); break;
        case UL_FIELD(3, INT): stored_size = ul_thrift_int32(&in); break;
        case UL_FIELD(4, INT):
            page->checksum = (uint32_t)ul_thrift_int(&in);
            page->has_checksum = true;
            break;
        case UL_FIELD(5, STRUCT): parse_v1(&in, &v1); break;
        case UL_FIELD(7, STRUCT): parse_dictionary(&in, &dictionary); break;
        case UL_FIELD(8, STRUCT): parse_v2(&in, &v2); break;
        default: ul_thrift_skip(&in, field.type);
        }
    if (in.fault == UL_THRIFT_CUT) return UNLAY_OK;
    if (in.fault) return ul_corrupt(error, "the page header is not valid Thrift");
    if (kind < 0 || uncompressed_size < 0 || stored_size < 0)
        return ul_corrupt(error, "the page header's type or size is missing or negative");

    page->kind = kind <= UNLAY_DATA_PAGE_V2 ? (unlay_page_kind)kind : UNLAY_INDEX_PAGE;
    page->uncompressed_size = (uint32_t)uncompressed_size;
    page->body.size = (size_t)stored_size;
    if (page->kind != UNLAY_INDEX_PAGE)
        UL_TRY(describe(page, kind == UNLAY_DATA_PAGE ? &v1 : kind == UNLAY_DATA_PAGE_V2 ? &v2 : &dictionary, error));
    *header_size = bytes.size - ul_thrift_left(&in);
    return UNLAY_OK;
}

static void write_contents(ul_thrift_out *out, const unlay_page *page, size_t nulls, size_t rows)
{
    ul_thrift_begin(out, page->kind == UNLAY_DATA_PAGE ? 5 : page->kind == UNLAY_DICTIONARY_PAGE ? 7 : 8);
    ul_thrift_put_i32(out, 1, (int32_t)page->entries);
    if (page->kind == UNLAY_DATA_PAGE_V2) {
        ul_thrift_put_i32(out, 2, (int32_t)nulls);
        ul_thrift_put_i32(out, 3, (int32_t)rows);
        ul_thrift_put_i32(out, 4, (int32_t)page->encoding);
        ul_thrift_put_i32(out, 5, (int32_t)page->definition_bytes);
        ul_thrift_put_i32(out, 6, (int32_t)page->repetition_bytes);
        ul_thrift_put_bool(out, 7, !page->is_uncompressed);
    } else {
        ul_thrift_put_i32(out, 2, (int32_t)page->encoding);
    }
    if (page->kind == UNLAY_DATA_PAGE) {
        ul_thrift_put_i32(out, 3, (int32_t)page->definition_encoding);
        ul_thrift_put_i32(out, 4, (int32_t)page->repetition_encoding);
    }
    ul_thrift_end(out);
}

unlay_status ul_page_header_write(const unlay_page *page, size_t nulls, size_t rows, ul_pool *pool, ul_builder *to,
                                  unlay_error *error)
{
    ul_thrift_out out = ul_thrift_into(to, pool, error);
    ul_thrift_begin(&out, UL_ITEM);
    ul_thrift_put_i32(&out, 1, (int32_t)page->kind);
    ul_thrift_put_i32(&out, 2, (int32_t)page->uncompressed_size);
    ul_thrift_put_i32(&out, 3, (int32_t)page->body.size);
    if (page->has_checksum) ul_thrift_put_i32(&out, 4, (int32_t)page->checksum);
    write_contents(&out, page, nulls, rows);
    ul_thrift_end(&out);
    return out.status;
}

unlay_status ul_page_header_check_size(const unlay_page *header, const ul_pool *pool, unlay_error *error)
{
    const size_t size = ul_max(header->body.size, header->uncompressed_size);
    return ul_limit_check(pool, page_bytes, size, error, "the page has %zu bytes", size);
}
