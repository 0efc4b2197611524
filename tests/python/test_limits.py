"""Each limit lets through what is at it and names itself past it, and a false claim of size costs no memory."""

import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import unlay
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
