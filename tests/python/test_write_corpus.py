"""Every public table that unlay reads, written again, has the same values for unlay and for other readers."""

import collections
import json
import re
import runpy

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import unlay
from reading import CORPUS, needs_corpus

pytestmark = needs_corpus

# Its Arrow schema tags made-up bytes as geometries. They are written as such, and DuckDB parses them.
MISLABELLED = ("duckdb", "apache+parquet-testing/unknown-logical-type.parquet")
# Its variant's metadata is optional, against the format, and is written as required.
CORRECTED = "duckdb+duckdb/variant_timestamp_micros_positive.parquet"


def by_duckdb(path):
    return pa.table(duckdb.read_parquet(str(path)))


READERS = {
    "pyarrow": lambda path: pq.ParquetFile(path, page_checksum_verification=True).read(),
    "duckdb": by_duckdb,
    "polars": lambda path: pl.read_parquet(path).to_arrow(),
}


def public_tables():
    for line in (CORPUS / "expected.jsonl").read_text().splitlines():
        case = json.loads(line)
        try:
            yield case["file"], pa.table(unlay.read(CORPUS / case["file"], **case.get("options", {})))
        except unlay.Error:
            continue


def outcome(reader, path, digests):
    """What a reader gets from a file: its rows and digests, or else None."""
    try:
        table = reader(path)
        return table.num_rows, digests(table)
    except (Exception, pl.exceptions.PanicException):
        return None


def has_newer_annotation(path):
    """pyarrow's own rewrite drops these, so it shows nothing about which readers know them."""
    return re.search(r"\((Variant|Geometry|Geography)\b", str(pq.read_metadata(path).schema))


def verdict(reader, table, original, ours, digests):
    """Whether a peer gets the table back from our file, and if not, whether it has an excuse."""

    def gets_back(part, write):
        scratch = ours.with_name("scratch.parquet")
        try:
            write(part, scratch)
        except pa.ArrowException:
            return False
        return outcome(reader, scratch, digests) == (part.num_rows, digests(part))

    got = outcome(reader, ours, digests)
    if got == (table.num_rows, digests(table)):
        return "equal"
    if has_newer_annotation(ours):
        return "as from the original" if got == outcome(reader, original, digests) else "WRONG"
    parts = [table, *(table.select([n]) for n in range(table.num_columns))]
    is_ours = any(not gets_back(part, unlay.write) and gets_back(part, pq.write_table) for part in parts)
    return "WRONG" if is_ours else "as from pyarrow's rewrite"


def test_every_table_is_read_back(tmp_path):
    """pytest -s shows the counts."""
    digests = runpy.run_path(str(CORPUS.parent / "yardstick" / "digest.py"))["table_digests"]
    ours, files = tmp_path / "out.parquet", collections.defaultdict(list)
    for name, table in public_tables():
        unlay.write(table, ours)
        again = pa.table(unlay.read(ours))
        is_same = (again.num_rows, digests(again)) == (table.num_rows, digests(table))
        is_same &= again.schema == table.schema or name == CORRECTED
        files["unlay", "equal" if is_same else "WRONG"].append(name)
        for peer, reader in READERS.items():
            files[peer, verdict(reader, table, CORPUS / name, ours, digests)].append(name)
    for (peer, found), names in sorted(files.items()):
        print(f"{peer}: {len(names)} {found}")
    wrong = {(peer, name) for peer in ["unlay", *READERS] for name in files[peer, "WRONG"]}
    assert wrong <= {MISLABELLED}
    assert len(files["unlay", "equal"]) > 700
