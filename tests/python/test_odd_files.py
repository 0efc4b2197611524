"""Files that real writers produce and that the format's text does not lead one to expect."""

import gzip
import struct

import pyarrow as pa
import pytest
from craft import Chunk, Dictionary, Page, Raw, RowGroup, build, leaf, single, text, thrift
from craft import values as encode
from reading import column, failure, read, values

NUMBER = leaf("n", "INT32")
REQUIRED = leaf("n", "INT32", "REQUIRED")
LOOKUP = [Dictionary([10, 20, 30]), Page([2, None, 0, 1], "RLE_DICTIONARY")]


@pytest.mark.parametrize("compress", [lambda data: b"", None], ids=["no bytes", "empty stream"])
@pytest.mark.parametrize("codec", ["SNAPPY", "ZSTD", "GZIP"])
def test_v2_page_of_nulls_alone(codec, compress):
    assert values(single(NUMBER, Page([None] * 3, version=2, compress=compress), codec=codec)) == [None] * 3


@pytest.mark.parametrize("version", [1, 2])
def test_pages_with_no_entries(version):
    pages = [Page(each, version=version) for each in ([], [1, None], [], [], [3], [])]
    assert values(single(NUMBER, *pages)) == [1, None, 3]


@pytest.mark.parametrize("encoding", ["RLE_DICTIONARY", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"])
def test_page_of_nulls_needs_no_value_header(encoding):
    pages = [Dictionary([])] if encoding == "RLE_DICTIONARY" else []
    assert values(single(text("s"), *pages, Page([None] * 3, encoding, data=b""))) == [None] * 3


def test_v2_page_stored_without_the_codec():
    stored = Page([1, None], version=2, compress=bytes, detail={"is_compressed": False})
    assert values(single(NUMBER, stored, Page([3], version=2), codec="SNAPPY")) == [1, None, 3]


@pytest.mark.parametrize("offset", [None, 0])
@pytest.mark.parametrize("offset_index", [None, {}])
def test_dictionary_page_at_the_data_page_offset(offset, offset_index):
    meta = {"dictionary_page_offset": offset, "data_page_offset": 4}
    assert values(single(NUMBER, *LOOKUP, meta=meta, offset_index=offset_index)) == [30, None, 10, 20]


def test_dictionary_offset_of_zero_with_no_dictionary():
    assert values(single(NUMBER, Page([1, 2]), meta={"dictionary_page_offset": 0})) == [1, 2]


def test_field_with_no_repetition_is_required():
    table = read(single(leaf("n", "INT32", None), Page([1, 2])))
    assert table.schema == pa.schema([pa.field("n", pa.int32(), nullable=False)])
    assert table["n"].to_pylist() == [1, 2]


def test_footer_omits_an_encoding_that_pages_use():
    pages = [*LOOKUP, Page([5, 6], "DELTA_BINARY_PACKED")]
    assert values(single(NUMBER, *pages, meta={"encodings": ["PLAIN"]})) == [30, None, 10, 20, 5, 6]


@pytest.mark.parametrize("writer", ["parquet-mr", "parquet-mr version 1.2.8 (build 0)"])
def test_chunk_size_leaves_out_the_dictionary_header(writer):
    header = len(single(NUMBER, LOOKUP[0]).partition(encode.plain("INT32", [10]))[0]) - len(b"PAR1")
    chunk = Chunk(LOOKUP, meta=lambda true: {"total_compressed_size": true["total_compressed_size"] - header})
    file = build(NUMBER, RowGroup(chunk), RowGroup(chunk), footer={"created_by": writer})
    assert values(file) == [30, None, 10, 20] * 2


def test_empty_thrift_list_with_no_element_type():
    empty = Raw(thrift.LIST, b"\0")
    chunk = Chunk([Page([1])], meta={"encodings": empty, "key_value_metadata": empty})
    assert values(build(NUMBER, RowGroup(chunk, sorting_columns=empty), footer={"key_value_metadata": empty})) == [1]


def test_unknown_thrift_fields_are_skipped():
    unknown = {
        40: Raw(thrift.TRUE, b""),
        41: Raw(thrift.DOUBLE, bytes(8)),
        42: Raw(thrift.LIST, b"\x31\x01\x02\x01"),
        43: Raw(thrift.MAP, b"\x01\x85\x01k\x02"),
        44: Raw(thrift.MAP, b"\0"),
        45: Raw(thrift.SET, b"\x23\x07\x08"),
        3000: Raw(thrift.STRUCT, b"\x1c\x18\x02hi\0\0"),
    }
    page = Page([1, None], header=unknown, detail=unknown)
    assert values(single([NUMBER[0] | unknown], page, meta=unknown, fields=unknown, footer=unknown)) == [1, None]


def test_page_header_with_large_statistics():
    bounds = {"statistics": {"min_value": "a" * 300_000, "max_value": "z" * 300_000}}
    assert values(single(text("s"), Page(["m"], detail=bounds), Page(["n"], detail=bounds))) == ["m", "n"]


def test_index_page_is_passed_over():
    index = Page(data=b"unused", header={"type": "INDEX_PAGE", "data_page_header": None, "index_page_header": {}})
    assert values(single(NUMBER, Page([1]), index, Page([2]))) == [1, 2]


def test_statistics_and_page_index_do_not_change_a_full_read():
    low, high = encode.plain("INT32", [100]), encode.plain("INT32", [200])
    statistics = {"min_value": low, "max_value": high, "null_count": 0}
    index = {"null_pages": [False], "min_values": [low], "max_values": [high], "boundary_order": "ASCENDING"}
    page = Page([7, None], detail={"statistics": statistics})
    assert values(single(NUMBER, page, meta={"statistics": statistics}, column_index=index, offset_index={})) == [
        7,
        None,
    ]


@pytest.mark.parametrize("logical", [{99: Raw(thrift.STRUCT, b"\0")}, {"UUID": {}}], ids=["unknown", "UUID"])
def test_logical_type_with_no_meaning_gives_physical_values(logical):
    file = build(leaf("n", "INT32", logicalType=logical) + text("s"), RowGroup(Page([1, 2]), Page(["a", None])))
    assert read(file) == pa.table({"n": pa.array([1, 2], pa.int32()), "s": ["a", None]})


def test_more_row_groups_than_an_ordinal_can_count():
    file = build(REQUIRED, *(RowGroup(Page([n])) for n in range(40_000)))
    assert column(file).to_pylist() == list(range(40_000))


def test_unused_miniblocks_take_no_bytes():
    unused = {"unused_widths": (255, 77, 9)}
    numbers = encode.delta([1, 2, 4, 5], **unused)
    assert bytes([1, 255, 77, 9]) in numbers
    assert values(single(NUMBER, Page([1, 2, 4, 5], "DELTA_BINARY_PACKED", data=numbers))) == [1, 2, 4, 5]
    words = ["a", "ab", "abcd", "abcde"]
    for encoding, data in [
        ("DELTA_LENGTH_BYTE_ARRAY", encode.delta_lengths(words, **unused)),
        ("DELTA_BYTE_ARRAY", encode.delta_strings(words, **unused)),
    ]:
        assert values(single(text("s"), Page(words, encoding, data=data))) == words


def lz4_block(data):
    return pa.compress(data, "lz4_raw", asbytes=True)


def hadoop_block(*pieces):
    blocks = [lz4_block(piece) for piece in pieces]
    return struct.pack(">I", sum(map(len, pieces))) + b"".join(struct.pack(">I", len(each)) + each for each in blocks)


def in_pieces(data):
    return [data[at : at + 128 * 1024] for at in range(0, len(data), 128 * 1024)]


@pytest.mark.parametrize(
    "compress",
    [
        lambda data: b"".join(map(hadoop_block, in_pieces(data))),
        lambda data: hadoop_block(*in_pieces(data)),
        lz4_block,
    ],
    ids=["several blocks", "several pieces", "bare"],
)
def test_old_lz4_codec(compress):
    numbers = [n * n % 1009 for n in range(300 * 1024 // 4)]
    assert values(single(REQUIRED, Page(numbers, compress=compress), codec="LZ4")) == numbers


def test_gzip_page_of_two_members():
    page = Page([1, 2, 3], compress=lambda data: gzip.compress(data[:8]) + gzip.compress(data[8:]))
    assert values(single(REQUIRED, page, codec="GZIP")) == [1, 2, 3]


def test_no_columns():
    assert read(build([])).shape == (0, 0)


@pytest.mark.parametrize("row_groups", [[], [RowGroup(Chunk([]))], [RowGroup(Page([]))]])
def test_no_rows(row_groups):
    assert read(build(NUMBER, *row_groups)) == pa.table({"n": pa.array([], pa.int32())})


def test_empty_row_group_between_others():
    assert values(build(NUMBER, RowGroup(Page([1])), RowGroup(Chunk([])), RowGroup(Page([2])))) == [1, 2]


def test_duplicate_names():
    table = read(build(NUMBER + text("n") + NUMBER, RowGroup(Page([1]), Page(["two"]), Page([3]))))
    assert table.column_names == ["n", "n", "n"]
    assert [each.to_pylist() for each in table.columns] == [[1], ["two"], [3]]


def test_metadata_key_with_no_value():
    assert values(single(NUMBER, Page([1]), metadata={"key": None}, footer={"created_by": None})) == [1]


@pytest.mark.parametrize("writer", ["parquet-mr version 1.7.0 (build 0)", None])
def test_delta_prefixes_that_cross_pages(writer):
    first = Page(["car", "cart"], "DELTA_BYTE_ARRAY")
    nulls = Page([None], "DELTA_BYTE_ARRAY")
    last = Page(["carton", "cat"], "DELTA_BYTE_ARRAY", data=encode.delta_strings(["carton", "cat"], b"cart"))
    file = single(text("s"), first, nulls, last, footer={"created_by": writer})
    assert values(file) == ["car", "cart", None, "carton", "cat"]


def test_lzo_is_refused_by_name_and_other_columns_are_read():
    file = build(NUMBER + text("s"), RowGroup(Chunk([Page([1], compress=bytes)], codec="LZO"), Page(["a"])))
    assert "LZO" in failure(file, "unsupported")
    assert values(file, columns=["s"]) == ["a"]


def test_encoding_and_codec_from_the_future():
    assert "encoding" in failure(single(NUMBER, Page([1], 25, data=bytes(4))), "unsupported")
    assert "codec" in failure(single(NUMBER, Page([1], compress=bytes), codec=25), "unsupported")


def test_int32_deltas_worked_out_in_64_bits():
    # DuckDB does not let the differences wrap, so the least is below -2**31 and a miniblock is 33 bits wide.
    numbers = [2**31 - 1, -(2**31), 2**31 - 1, 0, -5] * 30
    assert values(single(NUMBER, Page(numbers, "DELTA_BINARY_PACKED", data=encode.delta(numbers, bits=64)))) == numbers
