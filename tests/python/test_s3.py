"""s3fs against moto's S3 server on loopback."""

import pickle
import traceback

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import unlay
from stores import s3_server
from test_stores import BIG, ROWS, SAME_SIZE, TABLE, failure, parquet, read

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server():
    with s3_server() as server:
        yield server


@pytest.fixture
def s3(server):
    import s3fs

    s3 = s3fs.S3FileSystem(**server.options, skip_instance_cache=True)
    s3.call_s3("create_bucket", Bucket="lake")
    s3.pipe_file("lake/big.parquet", BIG)
    for fault in "ignore_pins", "short", "denied":
        server.control(f"{fault}=0")
    server.take_requests()
    return s3


def test_files_folders_globs_and_splits(server, s3):
    assert read("s3://lake/big.parquet", storage_options=server.options) == TABLE
    assert server.take_requests()[0] == ["HEAD"] + ["GET"] * 5
    assert read("lake/big.parquet", filesystem=s3, filter="id = 40000") == TABLE[40000:40001]
    assert len(server.take_requests()[0]) <= 4

    s3.pipe({f"lake/set/day={day}/a b+é.parquet": parquet(TABLE[day : day + 1]) for day in range(3)})
    for marker in "set/", "set/day=1/", "set/_SUCCESS":
        s3.call_s3("put_object", Bucket="lake", Key=marker, Body=b"")
    for source in "s3://lake/set", "s3://lake/set/", "s3://lake/set/*/*.parquet":
        table = read(source, storage_options=server.options)
        assert table.select(["id", "day"]).to_pydict() == {"id": [0, 1, 2], "day": [0, 1, 2]}
    splits = pickle.loads(pickle.dumps(unlay.splits("s3://lake/big.parquet", 1 << 20, storage_options=server.options)))
    assert pa.concat_tables(map(read, splits)) == TABLE
    assert "dummy-secret" not in repr(splits)


def test_errors(server, s3):
    for url in "s3://lake/absent.parquet", "s3://absent/a.parquet":
        error = failure(unlay.read, url, storage_options=server.options)
        assert isinstance(error, FileNotFoundError)
        assert url in str(error)
    error = failure(unlay.read, "s3://ann:hunter2@lake/big.parquet", storage_options=server.options)
    assert "hunter2" not in "".join(traceback.format_exception(error, limit=0))
    s3.call_s3("put_object", Bucket="lake", Key="odd//a.parquet", Body=BIG)
    assert "two slashes" in str(failure(unlay.read, "lake/odd", filesystem=s3))
    assert isinstance(failure(unlay.write, TABLE[:1], "absent/a.parquet", filesystem=s3), unlay.WriteError)


@pytest.mark.parametrize(
    ("fault", "kind", "named"), [("short", OSError, "gave 4 bytes"), ("denied", PermissionError, "no entry")]
)
def test_a_fault_after_the_footer_is_reported(server, s3, fault, kind, named):
    scan = unlay.scan("lake/big.parquet", filesystem=s3)
    server.control(f"{fault}=1")
    with pytest.raises(kind, match=f"lake/big.parquet: cannot read.*{named}"):
        list(scan)


def test_a_body_that_breaks_off_is_asked_for_again(server, s3):
    server.control("broken=2")
    assert read("lake/big.parquet", filesystem=s3) == TABLE


@pytest.mark.parametrize("ignore_pins", [0, 1])
@pytest.mark.parametrize("replacement", [SAME_SIZE, BIG[:1000]], ids=["same size", "shorter"])
def test_an_object_that_changes_is_reported(server, s3, ignore_pins, replacement):
    server.control(f"ignore_pins={ignore_pins}")
    splits = unlay.splits("lake/big.p*", filesystem=s3)
    batches = iter(unlay.scan("lake/big.parquet", filesystem=s3, threads=1))
    assert pa.table(next(batches)) == TABLE[:30_000]
    s3.pipe_file("lake/big.parquet", replacement)
    assert "has changed" in str(failure(list, batches))
    assert "has changed" in str(failure(unlay.read, pickle.loads(pickle.dumps(splits[0]))))


def test_cached_listings_are_not_believed(s3):
    for rows in 1, 2:
        s3.call_s3("put_object", Bucket="lake", Key=f"stale/{rows}.parquet", Body=parquet(TABLE[:rows]))
        assert len(read(f"lake/stale/{rows}.parquet", filesystem=s3)) == rows
        s3.ls("lake/stale")
    s3.call_s3("put_object", Bucket="lake", Key="stale/1.parquet", Body=BIG)
    assert unlay.count_rows("lake/stale", filesystem=s3) == ROWS + 2


@pytest.mark.parametrize("copies", [1, 3], ids=["one request", "in parts"])
def test_write_is_whole_or_nothing(server, s3, copies):
    def batches():
        yield from table.to_batches()
        raise LookupError("no more")

    table = pa.concat_tables([TABLE] * copies)
    options = {"storage_options": server.options | {"default_block_size": 5 << 20}, "row_group_rows": 30_000}
    for name in "big", "new":
        data = pa.RecordBatchReader.from_batches(table.schema, batches())
        assert "no more" in str(failure(unlay.write, data, f"s3://lake/{name}.parquet", **options))
    assert (s3.exists("lake/new.parquet"), s3.cat_file("lake/big.parquet")) == (False, BIG)
    assert s3.list_multipart_uploads("lake") == []
    unlay.write(table, "s3://lake/big.parquet", **options)
    assert pq.read_table(pa.py_buffer(s3.cat_file("lake/big.parquet"))) == table
