"""Times unlay beside the other Parquet readers that are installed, on your own files.

    python bench/compare.py trips.parquet more/ --threads 1 --chart compare.svg

"scan" decodes a file batch by batch and drops each batch. "load" decodes all of it into memory. Both start from
the path, with the file in the page cache. unlay's values are checked against pyarrow's before anything is timed.
"""

from __future__ import annotations

import argparse
import collections
import importlib.metadata
import importlib.util
import math
import multiprocessing
import os
import platform
import statistics
import struct
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any

JOBS = ("scan", "load")
BATCH_ROWS = 32_768
MIN_RUNS = 5
WORST_LISTED = 10

Jobs = dict[str, Callable[[], object]]


def discard(batches: Iterable[object]) -> None:
    collections.deque(batches, maxlen=0)


def unlay_jobs(path: str, options: argparse.Namespace) -> Jobs:
    import unlay

    return {
        "scan": lambda: discard(unlay.scan(path, threads=options.threads, strings=options.strings or "view")),
        "load": lambda: unlay.read(path, threads=options.threads, strings=options.strings),
    }


def pyarrow_jobs(path: str, options: argparse.Namespace) -> Jobs:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pa.set_cpu_count(options.threads)
    many = options.threads > 1
    return {
        "scan": lambda: discard(pq.ParquetFile(path, memory_map=True).iter_batches(BATCH_ROWS, use_threads=many)),
        "load": lambda: pq.ParquetFile(path, memory_map=True).read(use_threads=many),
    }


def polars_jobs(path: str, options: argparse.Namespace) -> Jobs:
    os.environ["POLARS_MAX_THREADS"] = str(options.threads)  # read once, on import
    import polars as pl

    pl.scan_parquet(path, glob=False).collect_schema()  # on a type that it lacks, its batches would just end
    return {
        "scan": lambda: discard(pl.scan_parquet(path, glob=False).collect_batches()),
        "load": lambda: pl.read_parquet(path, glob=False),
    }


def duckdb_jobs(path: str, options: argparse.Namespace) -> Jobs:
    import duckdb

    database = duckdb.connect(config={"threads": options.threads})
    return {
        # A profiled query runs in full and returns no rows, so no conversion to Arrow is charged to the scan.
        "scan": lambda: database.execute("EXPLAIN ANALYZE SELECT * FROM read_parquet($1)", [path]).fetchall(),
        "load": lambda: database.read_parquet(path).to_arrow_table(),
    }


def datafusion_jobs(path: str, options: argparse.Namespace) -> Jobs:
    os.environ["TOKIO_WORKER_THREADS"] = str(options.threads)
    import datafusion

    session = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(options.threads))

    def rows() -> Any:
        return session.read_parquet(path, file_extension=Path(path).suffix)

    return {"scan": lambda: discard(rows().execute_stream()), "load": lambda: rows().collect()}


def carquet_jobs(path: str, options: argparse.Namespace) -> Jobs:
    import carquet

    return {
        "scan": lambda: discard(carquet.ParquetFile(path, num_threads=options.threads).iter_batches(BATCH_ROWS)),
        "load": lambda: carquet.ParquetFile(path, num_threads=options.threads).read(),
    }


READERS = {
    "unlay": unlay_jobs,
    "polars": polars_jobs,
    "pyarrow": pyarrow_jobs,
    "duckdb": duckdb_jobs,
    "datafusion": datafusion_jobs,
    "carquet": carquet_jobs,
}


def best_of(run: Callable[[], object], seconds: float, to_beat: float = math.inf) -> float:
    """A job whose second run still takes twice `to_beat` is given no more."""
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < 2 or (min(times) < 2 * to_beat and (len(times) < MIN_RUNS or time.perf_counter() < deadline)):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        del result
    return min(times)


def best_seconds(reader: str, job: str, path: str, options: argparse.Namespace, to_beat: float) -> float:
    return best_of(READERS[reader](path, options)[job], options.seconds, to_beat)


def flat_parts(array: Any) -> Iterator[Any]:
    """An array as flat ones that compare equal whatever layout or time unit a reader chose."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind, types = array.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        yield from flat_parts(array.storage)
    elif types.is_dictionary(kind):
        yield from flat_parts(array.dictionary_decode())
    elif types.is_map(kind):
        entries = pa.list_(kind.field(0))
        yield from flat_parts(
            pa.Array.from_buffers(entries, len(array), array.buffers()[:2], -1, array.offset, [array.values])
        )
    elif types.is_struct(kind):
        yield array.is_valid()
        for child in array.flatten():
            yield from flat_parts(child)
    elif types.is_nested(kind):
        yield pc.list_value_length(array).cast(pa.int64())
        yield from flat_parts(array.flatten())
    elif types.is_floating(kind):
        yield array.view(pa.type_for_alias(f"int{kind.bit_width}"))  # so that NaN equals itself
    elif types.is_decimal(kind):
        yield array.cast(pa.decimal256(kind.precision, kind.scale), safe=False)
    elif types.is_interval(kind):  # pyarrow leaves these as they are stored
        stored = [span and struct.pack("<3I", *span[:2], span[2] // 10**6) for span in array.to_pylist()]
        yield pa.array(stored, pa.large_binary())
    elif types.is_timestamp(kind):
        yield array.cast(pa.timestamp(kind.unit))
    elif "string" in str(kind) or "binary" in str(kind):
        yield array.cast(pa.large_binary())
    else:
        yield array


def same_values(ours: Any, theirs: Any) -> bool:
    if len(ours) != len(theirs):
        return False
    start = 0
    for chunk in ours.chunks:
        for piece in theirs.slice(start, len(chunk)).chunks:
            mine, chunk = chunk[: len(piece)], chunk[len(piece) :]
            start += len(piece)
            for left, right in zip(flat_parts(mine), flat_parts(piece), strict=True):
                if not left.equals(right if right.type == left.type else right.cast(left.type)):
                    return False
    return True


def columns_that_differ(path: str, options: argparse.Namespace) -> list[str]:
    """Compares a column at a time, to bound memory. pyarrow never rebases calendars, so here unlay does not."""
    import pyarrow as pa
    import pyarrow.parquet as pq
    import unlay

    file, differing = pq.ParquetFile(path, coerce_int96_timestamp_unit="us"), []
    settings = {"threads": options.threads, "strings": options.strings, "calendar": "stored", "int96_unit": "us"}
    for name in file.schema_arrow.names:
        if not same_values(pa.table(unlay.read(path, columns=[name], **settings))[name], file.read([name])[name]):
            differing.append(name)
    return differing


class Processes:
    """A process for each reader, so that none shares another's threads or memory, all on the same cores."""

    def __init__(self, threads: int) -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
        self.running = collections.defaultdict(lambda: ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))

    def call(self, name: str, label: str, function: Callable[..., Any], *arguments: object) -> Any:
        """None if the call fails."""
        try:
            return self.running[name].submit(function, *arguments).result()
        except Exception as error:  # each reader has its own exceptions, and one may crash
            print(f"{label} failed: {error!r:.300}", file=sys.stderr)
            if isinstance(error, BrokenProcessPool):
                del self.running[name]
            return None


@dataclass
class Result:
    file: str
    job: str
    seconds: dict[str, float | None]  # by reader

    @property
    def ratio(self) -> float | None:
        """How many times as fast as the fastest other reader unlay is."""
        ours = self.seconds["unlay"]
        others = [seconds for reader, seconds in self.seconds.items() if seconds and reader != "unlay"]
        return min(others) / ours if ours and others else None


def print_row(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)


def print_heading(readers: list[str], options: argparse.Namespace) -> None:
    import unlay

    versions = ", ".join(f"{reader} {importlib.metadata.version(reader)}" for reader in readers if reader != "unlay")
    setup = f"{platform.machine()}, {unlay.kernel_tier()}, strings={options.strings or 'view in a scan'}"
    print(f"unlay {unlay.__version__} ({setup}), {versions}.")
    print(f"Threads: {options.threads}. Best times in ms; the ratio is the fastest other reader's time over unlay's.\n")
    print_row(["file", "job", *readers, "ratio"])
    print_row(["---", "---", *["---:"] * (len(readers) + 1)])


def print_result(result: Result) -> None:
    times = [
        f"{seconds * 1000:.{1 if seconds >= 0.01 else 3}f}" if seconds else "failed"
        for seconds in result.seconds.values()
    ]
    print_row([result.file, result.job, *times, f"{result.ratio:.2f}x" if result.ratio else "-"])


def print_summary(results: list[Result]) -> None:
    print()
    for job in JOBS:
        if ratios := [result.ratio for result in results if result.job == job and result.ratio]:
            slower = sum(ratio < 1 for ratio in ratios)
            print(f"- {job}: geometric mean {statistics.geometric_mean(ratios):.2f}x, {slower} of {len(ratios)} slower")
    timed = sorted((result for result in results if result.ratio), key=lambda result: result.ratio)
    print("- worst:", ", ".join(f"{row.job} of {row.file} {row.ratio:.2f}x" for row in timed[:WORST_LISTED]))


def draw_chart(results: list[Result], readers: list[str], options: argparse.Namespace) -> None:
    """A panel for each job, with each reader's speed as a multiple of the fastest reader other than unlay."""
    from matplotlib.figure import Figure

    files = list(dict.fromkeys(result.file for result in results))
    figure = Figure(figsize=(2 + 4 * len(options.jobs), 1.5 + 0.7 * len(files)), layout="constrained")
    panels = figure.subplots(1, len(options.jobs), sharey=True, squeeze=False)[0]
    height = 0.8 / len(readers)
    for panel, job in zip(panels, options.jobs, strict=True):
        rows = [result for result in results if result.job == job and result.ratio]
        for position, reader in enumerate(readers):
            places = [files.index(row.file) - 0.4 + (position + 0.5) * height for row in rows]
            speeds = [row.ratio * row.seconds["unlay"] / (row.seconds[reader] or float("inf")) for row in rows]
            bars = panel.barh(places, speeds, height, label=reader, alpha=1 if reader == "unlay" else 0.5)
            if reader == "unlay":
                panel.bar_label(bars, fmt="%.1fx", padding=3)
        panel.axvline(1, color="grey", linewidth=0.8, linestyle=":")
        panel.margins(x=0.12)
        panel.set(title=f"{job}, threads: {options.threads}", xlabel="speed (fastest other reader = 1)")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(files)), files, parse_math=False)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(readers), frameon=False)
    figure.savefig(options.chart, dpi=150)


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="Parquet files, or folders of *.parquet")
    parser.add_argument("--threads", type=int, default=1, help="for every reader (default 1)")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--peers", nargs="+", choices=list(READERS)[1:], help="default: all that are installed")
    parser.add_argument("--strings", choices=["offsets", "large", "view"], help="default: view in a scan, else offsets")
    parser.add_argument("--seconds", type=float, default=1, help=f"to repeat each job for, past {MIN_RUNS} runs")
    parser.add_argument("--chart", type=Path, help="an .svg or .png file to draw; needs matplotlib")
    options = parser.parse_args()
    options.paths = [
        file for path in options.paths for file in (sorted(path.glob("*.parquet")) if path.is_dir() else [path])
    ]
    options.peers = options.peers or list(filter(is_installed, list(READERS)[1:]))
    needed = ["unlay", "pyarrow", *options.peers, *(["matplotlib"] if options.chart else [])]
    if missing := [module for module in dict.fromkeys(needed) if not is_installed(module)]:
        parser.error(f"not installed: {', '.join(missing)}")
    if absent := [str(path) for path in options.paths if not path.is_file()]:
        parser.error(f"no such file: {', '.join(absent)}")
    if not options.paths:
        parser.error("no *.parquet file in the folder")
    if options.threads < 1:
        parser.error("--threads must be at least 1")
    if options.chart and (options.chart.suffix not in (".svg", ".png") or not options.chart.parent.is_dir()):
        parser.error("--chart must be an .svg or .png file in a folder that exists")
    return options


def main() -> int:
    options = parse_options()
    readers, results, status = ["unlay", *options.peers], [], 0
    names_differ = len({path.name for path in options.paths}) == len(options.paths)
    processes = Processes(options.threads)
    print_heading(readers, options)
    for path in options.paths:
        differing = processes.call("check", f"checking {path}", columns_that_differ, str(path), options)
        if differing != []:
            cause = f"unlay and pyarrow differ in {', '.join(differing)}" if differing else "it could not be checked"
            print(f"{path} is not timed: {cause}", file=sys.stderr)
            status = 1
            continue
        for job in options.jobs:
            seconds: dict[str, float | None] = dict.fromkeys(readers)
            for reader in readers:
                to_beat = min(filter(None, map(seconds.get, options.peers)), default=math.inf)
                arguments = reader, job, str(path), options, to_beat
                seconds[reader] = processes.call(reader, f"{reader}'s {job} of {path}", best_seconds, *arguments)
            results.append(Result(path.name if names_differ else str(path), job, seconds))
            print_result(results[-1])
    print_summary(results)
    if options.chart and results:
        draw_chart(results, readers, options)
    return status


if __name__ == "__main__":
    sys.exit(main())
