"""What unlay writes holds the values that it was given, however Arrow held them."""

import datetime
import io
import math
import operator
import random
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import unlay
from random_layouts import MOST_VALUES, random_batches
from random_tables import CODECS, ENCODINGS, INTEGERS, drawer, random_field
from reading import LAYOUTS, dissect, plain_type, read, written


def write(data, **options):
    file = io.BytesIO()
    unlay.write(data, file, **options)
    return file.getvalue()


def by_pyarrow(data):
    return pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True).read()


def footer(data):
    return pq.read_metadata(pa.BufferReader(data))


def assert_equal_values(got, want):
    """The same fields and values, in whatever layouts."""
    shapes = [[(field.name, plain_type(field.type), field.nullable) for field in table.schema] for table in (got, want)]
    assert shapes[0] == shapes[1]
    assert got.num_rows == want.num_rows
    if got.num_rows:
        for column, actual, wanted in zip(got.column_names, got.columns, want.columns, strict=True):
            for (name, ours), (_, theirs) in zip(dissect(actual), dissect(wanted), strict=True):
                assert ours.equals(theirs), column + name


def assert_reads_back(data, want):
    assert_equal_values(read(data), want)
    assert_equal_values(by_pyarrow(data), want)


def assert_statistics_are_pyarrows(data):
    """But for long bounds, which unlay cuts, and zeros, whose signs compare equal."""
    file = pq.ParquetFile(pa.BufferReader(data))
    for n in range(min(file.num_row_groups, 3)):
        groups = (
            file.metadata.row_group(n),
            footer(written(file.read_row_group(n), store_decimal_as_integer=True)).row_group(0),
        )
        for leaf in range(file.metadata.num_columns):
            ours, theirs = (group.column(leaf).statistics for group in groups)
            if theirs is None:
                continue
            assert (ours.null_count, ours.has_min_max) == (theirs.null_count, theirs.has_min_max)
            if theirs.has_min_max:
                for bound, exact, holds in (
                    (ours.min_raw, theirs.min_raw, operator.le),
                    (ours.max_raw, theirs.max_raw, operator.ge),
                ):
                    is_long = isinstance(exact, bytes) and len(exact) > 64
                    assert holds(bound, exact) if is_long else bound == exact


def random_options(rng, table):
    options = {
        "compression": rng.choice(CODECS),
        "page_version": rng.choice([1, 2]),
        "page_rows": rng.choice([1, 7, 100, None]),
        "page_bytes": rng.choice([1, 64, 1000, None, None]),
        "row_group_rows": max(1, table.num_rows // rng.choice([1, 1, 2, 5])),
        "row_group_bytes": rng.choice([3000, None, None]),
        "dictionary": rng.random() < 0.8,
        "dictionary_bytes": rng.choice([1, 30, 300, None]),
        "statistics": rng.random() < 0.9,
        "page_index": rng.random() < 0.8,
        "checksums": rng.random() < 0.8,
    }
    flat = [leaf for leaf in footer(write(table.slice(0, 0))).schema if not leaf.max_repetition_level]
    chosen = [leaf for leaf in flat if rng.random() < 0.4]
    return options | {
        "encodings": {leaf.path: rng.choice(["PLAIN", *ENCODINGS[leaf.physical_type]]) for leaf in chosen},
        "bloom_filters": [leaf.path for leaf in flat if leaf.physical_type != "BOOLEAN" and rng.random() < 0.2],
    }


@pytest.mark.parametrize("seed", range(150))
def test_random_tables_in_random_layouts(seed):
    rng = random.Random(seed)
    plain = pa.schema([random_field(rng, f"c{n}", rng.randint(0, 3)) for n in range(rng.randint(1, 4))])
    rows = rng.choice([0, 1, 9, 70, 70, 300, 300, 300] + [2500] * (seed % 4 == 0))
    columns = [[draw() for _ in range(rows)] for draw in [drawer(rng, field, MOST_VALUES) for field in plain]]
    want = pa.table(columns, schema=plain)
    schema, batches = random_batches(rng, plain, columns)
    options = random_options(rng, want)

    def ours(**more):
        return write(pa.RecordBatchReader.from_batches(schema, batches), **options, **more)

    data = ours(threads=1)
    assert ours(threads=3) == data
    assert_equal_values(read(data), want)
    # pyarrow cannot restore nested dictionaries or null fixed-size lists, so it reads both files without their schemas.
    theirs = written(want, store_schema=False, store_decimal_as_integer=True)
    bare = ours(arrow_schema=False)
    assert_equal_values(by_pyarrow(bare), by_pyarrow(theirs))
    if options["statistics"]:
        assert_statistics_are_pyarrows(bare)


@pytest.mark.parametrize("encoding", sorted({name for names in ENCODINGS.values() for name in names}))
@pytest.mark.parametrize("page_version", [1, 2])
def test_an_encoding_covers_the_leaves_of_a_nested_column(encoding, page_version):
    values = {"RLE": [True, False], "DELTA_BINARY_PACKED": [-(2**63), 2**63 - 1], "BYTE_STREAM_SPLIT": [0.5, -1e300]}
    first, second = values.get(encoding, ["prefix", "prefixed"])
    table = pa.table({"x": [[first, None, second], None, [], [second] * 300] * 10})
    data = write(table, encodings={"x": encoding}, page_version=page_version, page_rows=7)
    chunk = footer(data).row_group(0).column(0)
    assert encoding in chunk.encodings
    assert not chunk.has_dictionary_page
    assert_reads_back(data, table)


def test_threads_give_the_same_bytes_for_a_table_that_is_worth_sharing():
    rng = random.Random(1)
    table = pa.table({f"c{n}": [str(rng.randrange(10**n)) for _ in range(20_000)] for n in range(1, 8)})
    table = pa.concat_tables([table] * 10)
    data = write(table, threads=1, row_group_rows=70_000)
    assert write(table, threads=3, row_group_rows=70_000) == data
    assert_reads_back(data, table)


def test_a_sliced_struct_array_is_a_batch():
    rows = pa.array([{"a": n, "b": [str(n)] * (n % 3)} for n in range(100)]).slice(13, 50)
    assert_reads_back(write(rows), pa.Table.from_struct_array(rows))


def test_a_batch_with_a_null_row_is_refused():
    with pytest.raises(unlay.Error, match="null"):
        write(pa.array([{"a": 1}, None]))


@pytest.mark.parametrize("index", INTEGERS, ids=str)
def test_each_batch_has_its_own_dictionary(index):
    top = min(2 ** (index.bit_width - pa.types.is_signed_integer(index)), 70_000) - 1
    first = pa.DictionaryArray.from_arrays(pa.array([top, None, 0], index), [str(n) for n in range(top + 1)])
    second = pa.DictionaryArray.from_arrays(pa.array([0, 1, 2, 0], index), ["x", None, "0"])
    data = write(pa.table({"x": pa.chunked_array([first, second])}))
    want = [str(top), None, "0", "x", None, "0", "x"]
    assert read(data)["x"].to_pylist() == by_pyarrow(data)["x"].to_pylist() == want
    statistics = footer(data).row_group(0).column(0).statistics
    assert (statistics.min, statistics.max, statistics.null_count) == ("0", "x", 2)


def test_a_dictionary_of_booleans():
    data = write(pa.table({"x": pa.array([True, None, False, True]).dictionary_encode()}))
    for table in read(data), by_pyarrow(data), pl.read_parquet(data).to_arrow():
        assert table["x"].to_pylist() == [True, None, False, True]


@pytest.mark.parametrize("make", [int, float, str], ids=["int", "float", "str"])
def test_a_full_dictionary_gives_way_to_plain_pages(make):
    table = pa.table({"x": [make(n % 10) for n in range(50_000)] + [make(n) for n in range(50_000)]})
    data = write(table, dictionary_bytes=4096, compression="none")
    chunk = footer(data).row_group(0).column(0)
    assert {"RLE_DICTIONARY", "PLAIN"} <= set(chunk.encodings)
    assert chunk.data_page_offset - chunk.dictionary_page_offset < 100_000
    assert_reads_back(data, table)


@pytest.mark.parametrize("strings", LAYOUTS)
@pytest.mark.parametrize("options", [{}, {"dictionary": False}, {"encodings": {"x": "DELTA_BYTE_ARRAY"}}], ids=str)
def test_strings_much_larger_than_a_page(strings, options):
    values = ["é" * (3 << 20), "", None, "z" * (2 << 20), "é" * (3 << 20), "short"]
    table = pa.table({"x": pa.array(values, LAYOUTS[strings][0])})
    data = write(table, **options)
    assert footer(data).serialized_size < 2000
    assert_reads_back(data, table)
    assert len(unlay.read(data, filter="x > 'é'")) == 2


def test_one_list_much_larger_than_a_page():
    table = pa.table({"x": [[1], [n if n % 7 else None for n in range(300_000)], None, [2]]})
    assert_reads_back(write(table, page_bytes=1000), table)


def test_floats_keep_their_bits():
    bits = [0x7FF8000000000001, 0xFFF8000000000000, 0x8000000000000000, 0, 0x7FF0000000000000, 1] * 50
    data = write(pa.table({"x": pa.array(bits, pa.uint64()).view(pa.float64())}))
    for table in read(data), by_pyarrow(data):
        assert table["x"].chunk(0).view(pa.uint64()).to_pylist() == bits


def test_bounds_leave_out_nan_and_hold_both_zeros():
    data = write(pa.table({"x": [math.nan, 0.0, None, 0.0], "y": [-0.0, -1.0, -1.0, -0.0], "nan": [math.nan] * 4}))
    _, y, nan = (footer(data).row_group(0).column(n).statistics for n in range(3))
    assert (y.min, str(y.max)) == (-1.0, "0.0")
    assert not nan.has_min_max
    assert len(unlay.read(data, filter="x > 5")) == 1


def test_a_polars_frame():
    frame = pl.DataFrame(
        {
            "text": ["a long string, which is not inline", None, "b", "c"],
            "category": pl.Series(["x", "y", None, "x"], dtype=pl.Categorical),
            "enum": pl.Series(["x", "y", None, "x"], dtype=pl.Enum(["y", "x"])),
            "lists": [[1], None, [], [2, None]],
            "pairs": pl.Series([[1, 2], None, [3, None], [5, 6]], dtype=pl.Array(pl.Int8, 2)),
            "record": [{"a": 1, "b": "x"}, None, {"a": None, "b": None}, {"a": 4, "b": ""}],
            "when": pl.Series([0, 1, None, 3], dtype=pl.Datetime("us", "Europe/Oslo")),
            "money": [Decimal("1.25"), None, Decimal("-3.50"), Decimal("0.00")],
            "nothing": [None] * 4,
        }
    )
    for given in frame, pl.concat([frame, frame], rechunk=False).slice(1, 6):
        data = write(given)
        assert pl.read_parquet(data).to_dicts() == given.to_dicts()
        assert read(data).to_pylist() == pa.table(given).to_pylist()


def test_a_duckdb_query(tmp_path):
    query = """select i, i::varchar as text, if(i % 3 = 0, null, [i, null]) as list, {'a': i / 7} as record,
        map {i: 'x'} as map, (i / 8)::decimal(12, 3) as money, date '2000-01-01' + i::int as day,
        (['a', 'b'][i % 3])::enum('a', 'b') as choice, to_days(i::int) as span from range(5000) t(i)"""
    unlay.write(duckdb.sql(query), tmp_path / "out.parquet")
    assert duckdb.read_parquet(str(tmp_path / "out.parquet")).fetchall() == duckdb.sql(query).fetchall()
    assert read(tmp_path / "out.parquet").to_pylist() == pa.table(duckdb.sql(query)).to_pylist()


def test_a_pandas_frame_comes_back_with_its_index():
    frame = pd.DataFrame(
        {
            "number": pd.array([1, None, 3], dtype="Int16"),
            "text": ["a", None, "c"],
            "category": pd.Categorical(["x", "y", "x"]),
            "when": pd.to_datetime([0, 10**18, None], utc=True).tz_convert("Asia/Tokyo"),
            "span": [datetime.timedelta(1), None, datetime.timedelta(0, 1)],
        },
        index=pd.Index([10, 5, 7], name="id"),
    )
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(write(frame))), frame)


def not_null(kind):
    return pa.field("item", kind, nullable=False)


def null_behind_an_index():
    return pa.DictionaryArray.from_arrays(pa.array([0, 1], pa.int8()), ["a", None])


@pytest.mark.parametrize(
    ("array", "nullable"),
    [
        (pa.array([1, None]), False),
        (pa.array([[1], None]), False),
        (pa.array([{"a": 1}, None]), False),
        (null_behind_an_index(), False),
    ]
    + [
        (pa.Array.from_buffers(kind, 1, buffers, children=[pa.array([None, 1])]), True)
        for kind, buffers in [
            (pa.struct([not_null(pa.int64())]), [None]),
            (pa.list_(not_null(pa.int64()), 2), [None]),
            (pa.list_(not_null(pa.int64())), [None, pa.array([0, 2], pa.int32()).buffers()[1]]),
        ]
    ],
    ids=["flat", "list", "struct", "dictionary", "in a struct", "in a fixed list", "in a list"],
)
def test_a_null_in_a_field_that_is_not_null_is_refused(array, nullable, tmp_path):
    batch = pa.record_batch([array], schema=pa.schema([pa.field("strict", array.type, nullable)]))
    with pytest.raises(unlay.DataError, match=r"strict.*null"):
        unlay.write(batch, tmp_path / "out.parquet")
    assert not list(tmp_path.iterdir())


def test_a_null_map_key_is_refused():
    """pyarrow builds no map with a null among its keys, but does not look into their dictionary."""
    maps = pa.MapArray.from_arrays([0, 2], null_behind_an_index(), pa.array([1, 2]))
    with pytest.raises(unlay.DataError, match=r"prices.*null"):
        write(pa.table({"prices": maps}))


@pytest.mark.parametrize(
    "array",
    [
        pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
        pa.array([{}], pa.struct([])),
    ],
    ids=["union", "empty struct"],
)
def test_a_type_that_parquet_lacks_is_refused_before_a_byte_is_written(array):
    file = io.BytesIO()
    with pytest.raises(unlay.Error, match="odd"):
        unlay.write(pa.table({"fine": [1], "odd": array}), file)
    assert file.getvalue() == b""


@pytest.mark.parametrize("kind", [pa.ListViewArray, pa.LargeListViewArray])
def test_list_views_may_overlap_and_come_in_any_order(kind):
    def views(items):
        starts, sizes = [0, 3, 0, 1, 5, 2, 1], [1, 2, 4, 3, 0, 2, 1]
        return kind.from_arrays(starts, sizes, items.slice(1), mask=pa.array([n == 5 for n in range(7)]))

    flat = views(pa.array(["cut", "a", None, "c", "d", "e"]))
    table = pa.table({"flat": flat, "nested": views(flat)}).slice(1)
    data = write(table)
    assert (
        read(data).to_pylist() == by_pyarrow(data).to_pylist() == pl.read_parquet(data).to_dicts() == table.to_pylist()
    )


def test_date64_is_stored_as_whole_days():
    days = pa.array([-(2**31), None, -1, 2**31 - 1], pa.date32())
    assert_reads_back(write(pa.table({"x": days.cast(pa.date64())})), pa.table({"x": days}))
    for value, problem in [(-1, "finer"), (2**31 * 86_400_000, "out of range")]:
        with pytest.raises(unlay.DataError, match=f"{problem}.*days"):
            write(pa.table({"x": pa.array([value]).view(pa.date64())}))


@pytest.mark.parametrize("array", [pa.array([0], pa.date64()), pa.array([[1]], pa.list_view(pa.int8()))], ids=len)
def test_types_that_are_only_written_lose_their_extension_and_cannot_be_asked_for(array):
    data = write(pa.table({"x": pa.opaque(array.type, "some", "one").wrap_array(array)}))
    assert not isinstance(by_pyarrow(data)["x"].type, pa.BaseExtensionType)
    with pytest.raises(unlay.ArgumentError, match="returns no date64 and no list view"):
        read(data, schema=pa.schema({"x": array.type}))


@pytest.mark.parametrize(("shared", "row_groups"), [(True, 1), (False, 4)])
def test_a_dictionary_counts_towards_the_row_group_unless_it_is_shared(shared, row_groups):
    entries = [pa.repeat(n, 10_000) for n in range(12)]
    chunks = [pa.DictionaryArray.from_arrays([n], entries[0 if shared else n]) for n in range(12)]
    assert (
        footer(write(pa.table({"x": pa.chunked_array(chunks)}), row_group_bytes=200_000)).num_row_groups == row_groups
    )


@pytest.mark.parametrize("limit", [{"row_group_rows": 40_000}, {"row_group_bytes": 320_000}], ids=str)
def test_a_long_stream_is_held_a_row_group_at_a_time(limit):
    start, held = pa.total_allocated_bytes(), []

    def batches():
        for n in range(300):
            held.append(pa.total_allocated_bytes() - start)
            yield pa.record_batch({"x": pa.repeat(n, 10_000)})

    unlay.release_memory()
    data = write(pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches()), **limit)
    assert max(held) <= 6 * 80_000
    assert unlay.release_memory() < 8 << 20  # all that the writer had at once, against 24 MB of rows
    assert pa.total_allocated_bytes() == start
    assert footer(data).num_rows == 3_000_000
