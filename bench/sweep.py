"""Makes a file for each cell of the sweep, to be timed by compare.py.

    python bench/sweep.py cells/ [--only nulls] [--seed 1]
    python bench/compare.py cells/ --seconds 0

Each axis is varied around one uncompressed, nullable column of random values in pyarrow's default layout. Files by
other writers need those installed: pyspark (with Java), duckdb, polars, datafusion and tpchgen-cli.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ROWS = 2_000_000
TEXT_BYTES = 32 << 20
DICTIONARY = "RLE_DICTIONARY"
FLOAT_ENCODINGS = ("PLAIN", DICTIONARY, "BYTE_STREAM_SPLIT")
INTEGER_ENCODINGS = (*FLOAT_ENCODINGS, "DELTA_BINARY_PACKED")
FIXED_ENCODINGS = (*FLOAT_ENCODINGS, "DELTA_BYTE_ARRAY")
STRING_ENCODINGS = ("PLAIN", DICTIONARY, "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY")


class Values:
    """Random columns."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def integers(self, n, kind=None, low=0, high=1 << 40):
        kind = kind or pa.int64()
        return pa.array(self.random.integers(low, high, n).astype(f"int{kind.bit_width}")).view(kind)

    def floats(self, n, width=64):
        return pa.array(self.random.normal(size=n).astype(f"float{width}"))

    def decimals(self, n, digits):
        kind = pa.decimal128(digits, 2) if digits <= 38 else pa.decimal256(digits, 2)
        words = np.zeros((n, kind.bit_width // 64), np.int64)
        words[:, 0] = self.random.integers(-(10 ** min(digits, 18)) + 1, 10 ** min(digits, 18), n)
        words[:, 1:] = words[:, :1] >> 63
        return pa.Array.from_buffers(kind, n, [None, pa.py_buffer(words)])

    def fixed(self, n, size):
        return pa.Array.from_buffers(pa.binary(size), n, [None, pa.py_buffer(self.random.bytes(n * size))])

    def offsets(self, n, mean):
        return np.r_[0, self.random.integers(mean - mean // 2, mean + mean // 2 + 1, n).cumsum()].astype(np.int32)

    def strings(self, n, length=16):
        offsets = self.offsets(n, length)
        letters = self.random.integers(ord("a"), ord("z") + 1, offsets[-1], np.uint8)
        return pa.StringArray.from_buffers(n, pa.py_buffer(offsets), pa.py_buffer(letters))

    def sentences(self, n):
        words = self.strings(2000, 6)
        ranks = (self.random.random((5, n)) ** 3 * len(words)).astype(np.int32)
        return pc.binary_join_element_wise(*map(words.take, ranks), " ")

    def drawn(self, n, entries, run=1):
        return entries.take(self.random.integers(0, len(entries), n // run + 1).repeat(run)[:n])

    def with_nulls(self, column, percent):
        return pc.if_else(self.random.random(len(column)) < percent / 100, None, column)

    def lists(self, items, mean):
        offsets = self.offsets(len(items) // mean, mean)
        return pa.ListArray.from_arrays(offsets[offsets <= len(items)], items)

    def orders(self, n):
        """A table with a column of each usual kind."""
        return pa.table({
            "id": np.arange(n) * 3,
            "customer": self.integers(n, pa.int32(), high=100_000),
            "placed": pc.cumulative_sum(self.integers(n, high=10**6)).view(pa.timestamp("us")),
            "price": self.drawn(n, self.decimals(50_000, 7)),
            "weight": self.with_nulls(self.floats(n), 10),
            "country": self.drawn(n, self.strings(40, 8)),
            "is_paid": self.random.random(n) < 0.9,
            "note": self.with_nulls(self.sentences(n), 30),
        })  # fmt: skip


def write(data, path, encoding=None, compression="none", **options):
    table = data if isinstance(data, pa.Table) else pa.table({"value": data})
    if encoding == DICTIONARY:
        options |= {"dictionary_pagesize_limit": 1 << 30}
    elif encoding:
        options |= {"use_dictionary": False, "column_encoding": encoding}
    pq.write_table(table, path, compression=compression, **options)


def types(values):
    """For each type: how to make n values, its encodings, and the writer's options."""

    def integers(kind, low, high):
        return partial(values.integers, kind=kind, low=low, high=high), INTEGER_ENCODINGS, {}

    def decimals(digits):
        return partial(values.decimals, digits=digits)

    instants = integers(pa.timestamp("us", "UTC"), 16 * 10**14, 17 * 10**14)
    return {
        "bool": (lambda n: pa.array(values.random.random(n) < 0.5), ("PLAIN", "RLE"), {}),
        "int8": integers(pa.int8(), -100, 100),
        "uint16": integers(pa.uint16(), 0, 30_000),
        "int32": integers(pa.int32(), -(10**6), 10**6),
        "int64": integers(pa.int64(), 0, 1 << 40),
        "date": integers(pa.date32(), 0, 20_000),
        "time": integers(pa.time64("us"), 0, 864 * 10**8),
        "timestamp": instants,
        "int96": (instants[0], ("PLAIN", DICTIONARY), {"use_deprecated_int96_timestamps": True, "store_schema": False}),
        "float16": (partial(values.floats, width=16), FIXED_ENCODINGS, {}),
        "float32": (partial(values.floats, width=32), FLOAT_ENCODINGS, {}),
        "float64": (values.floats, FLOAT_ENCODINGS, {}),
        "decimal9-int32": (decimals(9), INTEGER_ENCODINGS, {"store_decimal_as_integer": True}),
        "decimal18-int64": (decimals(18), INTEGER_ENCODINGS, {"store_decimal_as_integer": True}),
        "decimal12": (decimals(12), FIXED_ENCODINGS, {}),
        "decimal38": (decimals(38), FIXED_ENCODINGS, {}),
        "decimal60": (decimals(60), FIXED_ENCODINGS, {}),
        "fixed5": (partial(values.fixed, size=5), FIXED_ENCODINGS, {}),
        "uuid": (lambda n: values.fixed(n, 16).cast(pa.uuid()), FIXED_ENCODINGS, {}),
        "string": (values.strings, STRING_ENCODINGS, {}),
        "accented": (lambda n: pc.replace_substring(values.strings(n), "e", "é"), STRING_ENCODINGS, {}),
        "binary": (lambda n: values.strings(n).view(pa.binary()), STRING_ENCODINGS, {}),
        "json": (lambda n: values.integers(n).cast(pa.string()).cast(pa.json_()), STRING_ENCODINGS, {}),
        "null": (pa.nulls, (None,), {}),
    }


def write_type(values, name, encoding, path, nulls=0):
    make, _, options = types(values)[name]
    column = values.drawn(ROWS, make(1000)) if encoding == DICTIONARY else make(ROWS)
    write(values.with_nulls(column, nulls) if nulls else column, path, encoding, **options)


def write_dictionary(values, name, size, run, path):
    write(values.drawn(ROWS, types(values)[name][0](size), run), path, DICTIONARY, row_group_size=ROWS)


def write_length(values, length, encoding, path):
    rows = min(ROWS, TEXT_BYTES // length)
    entries = values.strings(min(rows // 4, 1000) if encoding == DICTIONARY else rows, length)
    write(values.drawn(rows, entries) if encoding == DICTIONARY else entries, path, encoding)


def shapes(values):
    def record():
        return pa.StructArray.from_arrays(
            [values.with_nulls(values.integers(ROWS), 10), values.drawn(ROWS, values.strings(100))],
            ["a", "b"],
            mask=pa.array(values.random.random(ROWS) < 0.05),
        )

    def pairs():
        keys = values.lists(values.strings(7, 6).take(np.arange(ROWS) % 7), 4)
        return pa.MapArray.from_arrays(keys.offsets, keys.values, values.floats(ROWS))

    def embeddings():
        return pa.FixedSizeListArray.from_arrays(values.floats(768 * 10_000, 32), 768)

    return {
        "list-of-1": lambda: values.lists(values.integers(ROWS), 1),
        "list-of-4": lambda: values.lists(values.integers(ROWS), 4),
        "list-of-1000": lambda: values.lists(values.integers(ROWS), 1000),
        "list-mostly-null": lambda: values.with_nulls(values.lists(values.integers(4 * ROWS), 4), 90),
        "list-of-strings": lambda: values.lists(values.strings(ROWS), 4),
        "list-of-lists": lambda: values.lists(values.lists(values.lists(values.integers(ROWS), 3), 3), 3),
        "struct": record,
        "list-of-structs": lambda: values.lists(record(), 4),
        "map": pairs,
        "embeddings": lambda: embeddings().cast(pa.list_(pa.float32())),
        "embeddings-fixed": embeddings,
    }


def contents(values):
    """Columns that compress as real ones do."""
    return {
        "sorted": lambda: pc.cumulative_sum(values.integers(ROWS, high=50)),
        "prices": lambda: pc.round(pc.exp(pc.add(values.floats(ROWS), 6)), 2),
        "labels": lambda: values.drawn(ROWS, values.strings(300)),
        "sentences": lambda: values.sentences(ROWS // 2),
    }


def write_made(make, path, **options):
    write(make(), path, **options)


def write_layout(values, rows, path, **options):
    write(values.orders(rows), path, **options)


def by_spark(values, version, path):
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = spark.config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1").getOrCreate()
    with tempfile.TemporaryDirectory() as folder:
        write(values.orders(ROWS // 2), f"{folder}/in.parquet")
        rows = spark.read.parquet(f"{folder}/in.parquet")
        rows = rows.withColumn("placed", rows.placed.cast("timestamp"))
        rows.coalesce(1).write.option("parquet.writer.version", version).parquet(f"{folder}/out")
        shutil.move(next(Path(folder).glob("out/*.parquet")), path)


def by_duckdb(values, version, path, columns="*"):
    import duckdb

    database = duckdb.connect()
    database.register("orders", values.orders(ROWS // 2))
    database.execute(f"COPY (SELECT {columns} FROM orders) TO $1 (PARQUET_VERSION {version})", [str(path)])


def by_polars(values, path):
    import polars

    polars.from_arrow(values.orders(ROWS // 2)).write_parquet(path)


def by_arrow_rs(values, path):
    import datafusion

    datafusion.SessionContext().from_arrow(values.orders(ROWS // 2)).write_parquet(path)


def by_tpchgen(table, scale, path):
    with tempfile.TemporaryDirectory() as folder:
        command = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([command, "parquet", "-s", str(scale), "-T", table, "-o", folder], check=True)
        shutil.move(f"{folder}/{table}.parquet", path)


def cells(values):
    """Yields each cell's name, as axis and parts, and the function that writes it to a path."""
    for name, (_, encodings, _) in types(values).items():
        for encoding in encodings:
            yield ("type", name, encoding or "PLAIN"), partial(write_type, values, name, encoding)
    yield ("type", "interval", "PLAIN"), partial(by_duckdb, values, "V1", columns="to_seconds(id) AS value")
    for percent in (1, 50, 99):
        for name in ("bool", "int32", "int64", "decimal12", "string"):
            for encoding in types(values)[name][1][:2]:
                yield ("nulls", percent, name, encoding), partial(write_type, values, name, encoding, nulls=percent)
    for name in ("int32", "int64", "string"):
        for size in (2, 16, 256, 4096, 65_536, 1_000_000):
            yield ("dictionary", size, name), partial(write_dictionary, values, name, size, 1)
        for run in (4, 16, 256, 65_536):
            yield ("runs", run, name), partial(write_dictionary, values, name, 1000, run)
    for length in (1, 8, 32, 256, 4096, 65_536, 1_000_000):
        for encoding in STRING_ENCODINGS:
            yield ("length", length, encoding), partial(write_length, values, length, encoding)
    for name, make in shapes(values).items():
        yield ("nesting", name), partial(write_made, make)
    for codec in ("none", "snappy", "zstd"):
        for size in (4 << 10, 64 << 10, 1 << 20, 8 << 20):
            options = {"data_page_size": size, "max_rows_per_page": ROWS, "write_batch_size": 100}
            yield ("page", size, codec), partial(write_layout, values, ROWS // 2, compression=codec, **options)
    for codec in ("none", "snappy"):
        for size, rows in ((100, 100_000), (2000, 500_000), (100_000, 1_000_000), (10_000_000, 10_000_000)):
            yield ("group", size, codec), partial(write_layout, values, rows, compression=codec, row_group_size=size)
    for codec in ("snappy", "lz4", "zstd", "gzip", "brotli"):
        for name, make in contents(values).items():
            yield ("codec", codec, name), partial(write_made, make, compression=codec)
    for version in ("v1", "v2"):
        yield ("writer", "spark", version), partial(by_spark, values, version)
        yield ("writer", "duckdb", version), partial(by_duckdb, values, version.upper())
    yield ("writer", "polars"), partial(by_polars, values)
    yield ("writer", "arrow-rs"), partial(by_arrow_rs, values)
    for table, scale in (("lineitem", 0.2), ("orders", 0.5), ("customer", 2), ("part", 2), ("partsupp", 0.5)):
        yield ("tpch", table), partial(by_tpchgen, table, scale)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="make the files whose names have this part")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for parts, make in cells(Values(options.seed)):
        name = ".".join(map(str, parts)).lower()
        if options.only in name:
            print(name, flush=True)
            make(options.folder / f"{name}.parquet")


if __name__ == "__main__":
    main()
