"""Each limit lets through what is at it and names itself past it, and memory does not follow a file's size."""

import base64
import pickle
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import unlay
from craft import Page, Raw, RowGroup, build, group, leaf, single, thrift
from reading import failure, read, written
from test_cli import run

# Three columns, three levels deep as Parquet stores a list, and a largest page of ten required doubles.
SCHEMA = pa.schema([("a", pa.int8()), pa.field("b", pa.float64(), False), ("c", pa.list_(pa.int8()))])
TABLE = pa.table([range(10), range(10), [[]] * 10], SCHEMA)
FILE = written(TABLE, compression="none", use_dictionary=False)
FILTER = "((a >= 0) AND b >= 0)"
NEEDS = {
    "footer_bytes": pq.read_metadata(pa.BufferReader(FILE)).serialized_size,
    "columns": 3,
    "schema_depth": 3,
    "page_bytes": 80,
    "filter_bytes": len(FILTER),
    "filter_depth": 2,
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "0.parquet").write_bytes(FILE)
    return tmp_path / "0.parquet"


@pytest.mark.parametrize(("name", "need"), NEEDS.items())
def test_at_a_limit_and_past_it(path, name, need):
    (split,) = unlay.splits(path, limits={name: need})
    for source in FILE, path, path.parent, split:
        assert read(source, filter=FILTER, limits={name: need}).columns == TABLE.columns
        assert f"{name}={need - 1}" in failure(source, "limit", filter=FILTER, limits={name: need - 1})
    assert run("check", path, "--filter", FILTER, "--limits", f"{name}={need}").returncode == 0
    refused = run(
        "check", path, "--filter", FILTER, "--limits", f"{name}={need - 1}", "--limits", "memory_bytes=9999999"
    )
    assert refused.returncode == 1
    assert f"{name}={need - 1}" in refused.stderr


def test_a_page_counts_at_its_uncompressed_size():
    file = written(pa.table({"s": ["x" * 100_000]}), compression="zstd")
    assert "page_bytes=50000" in failure(file, "limit", limits={"page_bytes": 50_000})


def test_a_null_of_a_huge_fixed_size():
    wide = leaf("n", "FIXED_LEN_BYTE_ARRAY", type_length=2**30)
    as_list = group("n", group("list", leaf("element", "INT32"), "REPEATED"), converted_type="LIST")
    stored = base64.b64encode(pa.schema({"n": pa.list_(pa.int32(), 2**28)}).serialize())
    for file in single(wide, Page([None])), single(as_list, Page([None]), metadata={"ARROW:schema": stored}):
        assert f"{2**30} bytes; limits allow fixed_bytes={2**26}" in failure(file, "limit")
    failure(single(wide, Page([None])), "limit", columns=[], filter="n IS NULL")


@pytest.mark.parametrize("kind", [pa.binary(12), pa.list_(pa.int32(), 3)], ids=str)
def test_at_the_limit_on_a_fixed_size(kind):
    table = pa.table({"n": pa.nulls(2, kind)})
    assert read(written(table), limits={"fixed_bytes": 12}) == table
    assert "fixed_bytes=11" in failure(written(table), "limit", limits={"fixed_bytes": 11})


def test_a_split_carries_its_limits(path):
    (split,) = pickle.loads(pickle.dumps(unlay.splits(path, limits={"page_bytes": 79})))
    assert "page_bytes=79" in failure(split, "limit")


def test_a_file_past_a_limit_is_not_ignored_as_corrupt(path):
    failure(path.parent, "limit", ignore_corrupt_files=True, limits={"columns": 2})


def test_memory_counts_only_the_call_that_limits_it():
    file = written(pa.table({"n": range(1_000_000)}), row_group_size=10_000)
    held, limits = read(file), {"memory_bytes": 4 << 20}
    assert sum(batch.num_rows for batch in unlay.scan(file, limits=limits, threads=1)) == held.num_rows
    assert "memory_bytes=4194304" in failure(file, "limit", limits=limits)


@pytest.mark.parametrize("name", ["footer_bytes", "columns", "schema_depth", "page_bytes", "memory_bytes"])
def test_the_writer_keeps_to_the_limits(tmp_path, name):
    with pytest.raises(unlay.Error, match=f"{name}=2") as caught:
        unlay.write(TABLE, tmp_path / "out.parquet", limits={name: 2})
    assert (caught.value.code, list(tmp_path.iterdir())) == ("limit", [])


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("rows", 1, "filter_depth, memory_bytes"),
        ("schema_depth", 256, "255"),
        ("filter_depth", 501, "500"),
        ("columns", 0, "1"),
    ],
)
def test_bad_limits(path, name, value, said):
    assert said in failure(FILE, "argument", limits={name: value})
    refused = run("meta", path, "--limits", f"{name}={value}")
    assert (refused.returncode, said in refused.stderr) == (2, True)


DEEPEST = """
import concurrent.futures, sys, threading, unlay

def use(folder):
    condition, path = "n = 1", ".".join("x" * 255)
    for i in range(500):
        condition = f"{path if i == 0 else 'm'} > 0 OR n = {i} AND NOT ({condition})"
    rows = unlay.read(folder, filter=condition, merge_schema=True, threads=1)
    unlay.write(rows, folder + "/_copy", threads=1)
    (split,) = unlay.splits(folder + "/_copy", columns=[path], schema=rows.schema, threads=1)
    assert len(unlay.read(split)) == 2 and repr(rows)

threading.stack_size(1 << 20)
concurrent.futures.ThreadPoolExecutor().submit(use, sys.argv[1]).result()
"""


def test_the_deepest_schema_and_filter_fit_the_promised_stack(tmp_path):
    schema = leaf("x", "INT32")
    for _ in range(254):
        schema = group("x", schema)
    schema += leaf("m", "INT32") + leaf("n", "INT32")
    (tmp_path / "0.parquet").write_bytes(build(schema, RowGroup(*[Page([1, 2])] * 3)))
    subprocess.run([sys.executable, "-c", DEEPEST, tmp_path], check=True)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("group_rows", [2000, 2_000_000], ids=["1,000 row groups", "one huge row group"])
def test_memory_follows_pages_and_batches(tmp_path, group_rows, threads):
    path = tmp_path / "16 MB.parquet"
    options = {"compression": "none", "use_dictionary": False, "data_page_size": 50_000}
    pq.write_table(pa.table({"n": np.arange(2_000_000)}), path, row_group_size=group_rows, **options)
    scan = unlay.scan(path, threads=threads, batch_rows=2000, read_ahead=100_000, limits={"memory_bytes": 4 << 20})
    rows = 0
    for batch in scan:
        time.sleep(0.05 if rows == 0 else 0)  # time for the other threads to run ahead
        rows += batch.num_rows
    assert rows == 2_000_000


def test_only_the_columns_that_are_read_get_metadata():
    """10,000 columns by 100 row groups: beside the footer there is room for a few bytes for each chunk."""
    schema = [element for i in range(10_000) for element in leaf(f"c{i}", "INT32")]

    def repeated(fields):
        row_group = thrift.encode("RowGroup", fields["row_groups"][0])
        return {"row_groups": Raw(thrift.LIST, b"\xfc" + thrift.varint(100) + row_group * 100), "num_rows": 100}

    file = build(schema, RowGroup(*[Page([7])] * 10_000), footer=repeated)
    table = read(file, columns=["c9999", "c0"], threads=1, limits={"memory_bytes": 8 << 20})
    assert table.to_pydict() == {"c9999": [7] * 100, "c0": [7] * 100}


def test_a_footer_of_over_100_megabytes():
    file = single(
        leaf("n", "INT32"), Page([1]), footer={99: Raw(thrift.BINARY, thrift.varint(1 << 27) + bytes(1 << 27))}
    )
    assert read(file).to_pydict() == {"n": [1]}
