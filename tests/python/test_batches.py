"""Where batches end, and files whose values are far larger than they are."""

import gc

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import unlay
from craft import Chunk, Dictionary, Page, RowGroup, build, group, single, text
from reading import CORPUS, DATA, LAYOUTS, batches, needs_corpus, read, stream, written

MIB = 1 << 20


def sizes(source, **options):
    return [batch.num_rows for batch in batches(source, **options)]


@pytest.mark.parametrize("threads", [1, 3])
def test_batch_rows_and_row_groups_end_batches(threads):
    file = written(
        pa.table({"n": range(250), "l": [[n] * 3 for n in range(250)]}), row_group_size=100, max_rows_per_page=7
    )
    assert sizes(file, threads=threads) == [100, 100, 50]
    assert sizes(file, threads=threads, batch_rows=40) == [40, 40, 20, 40, 40, 20, 40, 10]
    assert sizes(file, threads=threads, batch_rows=1) == [1] * 250


SHAPES = {
    "numbers": lambda: pa.table({name: range(5000) for name in "abcdefgh"}),
    "text": lambda: pa.table({"s": [f"{n:0500}" for n in range(1000)]}),
    "repeated text": lambda: pa.table({"s": ["x" * 500] * 1000}),
    "text that grows": lambda: pa.table({"s": ["x"] * 3000 + [f"{n:02000}" for n in range(200)]}),
    "lists that grow": lambda: pa.table({"l": [[1]] * 3000 + [list(range(500))] * 100}),
    "several columns": lambda: pa.table({name: [f"{n:0200}" for n in range(500)] for name in "abcdef"}),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize("threads", [1, 3])
def test_batch_bytes_ends_batches(shape, use_dictionary, threads):
    table, limit = SHAPES[shape](), 32_000
    got = batches(written(table, use_dictionary=use_dictionary), batch_bytes=limit, threads=threads)
    assert pa.Table.from_batches(got) == table
    # The margin is for bitmaps and the row that crosses the limit.
    assert max(batch.nbytes for batch in got) <= 1.2 * limit
    assert len(got) <= 10 * table.nbytes / limit


def test_whichever_limit_comes_first():
    file = written(pa.table({"s": ["x"] * 100 + ["y" * 10_000] * 100}), row_group_size=100)
    got = sizes(file, batch_rows=50, batch_bytes=45_000)
    assert got[:2] == [50, 50]
    assert sum(got[2:]) == 100
    assert max(got[2:]) <= 5


@pytest.mark.parametrize("strings", LAYOUTS)
def test_batch_holds_at_least_one_row(strings):
    file = written(pa.table({"s": ["x" * 1000, None, "y"], "l": [list(range(1000)), [], None]}))
    assert sizes(file, batch_bytes=1, strings=strings) == [1, 1, 1]


def test_batches_outlive_their_scan():
    path = DATA / "trips.parquet"
    kept = list(stream(path, strings="view", batch_rows=1000, dictionary=["zone"]))
    before = [batch.slice(0, 20).to_pylist() for batch in kept]
    gc.collect()
    read(DATA / "checksums.snappy.parquet", strings="view")
    read(path, strings="view", batch_rows=999)
    assert [batch.slice(0, 20).to_pylist() for batch in kept] == before


def huge_strings(shape):
    def chunk(entry, repetitions):
        return Chunk([Dictionary([entry]), Page([0] * 3000, "RLE_DICTIONARY", repetitions=repetitions)])

    value = "ab" * (MIB // 2)
    if shape == "flat":
        return build(text("s"), RowGroup(chunk(value, None)))
    if shape == "list":
        return build(text("s", "REPEATED"), RowGroup(chunk(value, None)))
    pairs = group("key_value", text("key", "REQUIRED") + text("value"), "REPEATED")
    return build(group("s", pairs, converted_type="MAP"), RowGroup(chunk("k", None), chunk(value, None)))


@pytest.mark.parametrize(
    ("shape", "strings"), [("flat", "offsets"), ("list", "offsets"), ("map", "large"), ("flat", "view")]
)
def test_three_gibibytes_of_one_string(shape, strings):
    rows = 0
    for batch in stream(huge_strings(shape), strings=strings, threads=1):
        array = batch["s"]
        words = array if shape == "flat" else array.values if shape == "list" else array.items
        assert (len(words), words.null_count) == (batch.num_rows, 0)
        assert words[-1].as_py() == "ab" * (MIB // 2)
        if strings != "view":
            assert pc.binary_length(words).to_pylist() == [MIB] * batch.num_rows
            assert batch.nbytes < 70 * MIB
        rows += batch.num_rows
    assert rows == 3000


def test_string_larger_than_a_batch():
    word = "z" * (3 * MIB)
    got = batches(single(text("s"), Page(["a", word, "b"])), batch_bytes=MIB)
    assert [value for batch in got for value in batch["s"].to_pylist()] == ["a", word, "b"]


@needs_corpus
def test_map_with_two_gibibytes_of_keys():
    lengths = []
    for batch in stream(CORPUS / "apache+parquet-testing" / "large_string_map.brotli.parquet", threads=1):
        lengths += pc.binary_length(batch[0].keys).to_pylist()
        del batch
    assert lengths == [2**30, 2**30]


ADDED = {
    "a partition": {"columns": ["n", "k"]},
    "a partition alone": {"columns": ["k"]},
    "row numbers": {"columns": ["n"], "row_numbers": "#"},
    "a missing column": {"schema": pa.schema({"n": pa.int8(), "new": pa.binary(100)})},
    "a missing field in a list": {"schema": pa.schema({"l": pa.list_(pa.struct({"new": pa.binary(100)}))})},
    "a wider type": {"schema": pa.schema({"n": pa.decimal256(70, 2)})},
    "text from a number": {"schema": pa.schema({"n": pa.string()})},
}


@pytest.mark.parametrize("what", ADDED)
def test_batch_bytes_counts_what_is_not_stored(tmp_path, what):
    (folder := tmp_path / f"k={'x' * 200}").mkdir()
    table = pa.table({"n": pa.array([-100] * 5000, pa.int8()), "l": [[{"a": 1}] * 10] * 5000})
    (folder / "x.parquet").write_bytes(written(table))
    got = batches(tmp_path, batch_bytes=10_000, **ADDED[what])
    assert pa.Table.from_batches(got) == read(tmp_path, **ADDED[what])
    assert max(batch.nbytes for batch in got) <= 10_200  # the margin is for bitmaps


def test_long_values_make_short_batches_unless_a_size_is_given(tmp_path):
    table = pa.table({"text": [f"{row:010}" * 1000 for row in range(1000)]})
    pq.write_table(table, tmp_path / "long.parquet", use_dictionary=False)
    lengths = [batch.num_rows for batch in unlay.scan(tmp_path / "long.parquet")]
    assert sum(lengths) == 1000
    assert 50 <= max(lengths) <= 200
    for size in ({"batch_rows": 1000}, {"batch_bytes": 64 << 20}):
        assert [batch.num_rows for batch in unlay.scan(tmp_path / "long.parquet", **size)] == [1000]


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY", None])
@pytest.mark.parametrize(("length", "last"), [(20, "z"), (300, "z"), (300, "é"), (5000, "z")])
def test_a_load_too_large_for_the_cache(tmp_path, encoding, length, last):
    entries = pa.array([None] + [f"{n}{'ab' * (n * 37 % length)}{last}" for n in range(499)])
    table = pa.table({"text": entries.take([n * n % 500 for n in range(997)] * (20_000 // length + 1))})
    pq.write_table(table, tmp_path / "large.parquet", use_dictionary=not encoding, column_encoding=encoding)
    for strings in ("offsets", "view"):
        assert pa.table(unlay.read(tmp_path / "large.parquet", strings=strings)).cast(table.schema).equals(table)
