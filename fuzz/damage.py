#!/usr/bin/env python3
"""Runs `unlay check` on randomly damaged copies of Parquet files. Each run must exit 0, or 1 with a message."""

import argparse
import collections
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ADDRESS_SPACE = 4 << 30
SECONDS = 5
SIZES = range(100, 400_000)
# Its 4 KB rightly hold more than 2 GiB of text.
TOO_LARGE = "large_string_map"
SOUND, REFUSED = "read", "refused with a message"


def damage(data: bytearray, rng: random.Random) -> bytearray:
    """Half of the changes fall in the footer."""
    footer = min(len(data), int.from_bytes(data[-8:-4], "little") + 8)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        at = len(data) - 1 - rng.randrange(rng.choice([footer, len(data)]))
        flipped = bytes([data[at] ^ 1 << rng.randrange(8)])
        byte = bytes([rng.choice([0, 127, 128, 255, rng.randrange(256)])])
        word = rng.choice([b"\xff\xff\xff\x7f", b"\xfe\xff\xff\xff", rng.randbytes(4)])
        change = rng.choices([flipped, byte, word], [10, 7, 3])[0][: len(data) - at]
        data[at : at + len(change)] = change
    return data


def check(unlay: Path, file: Path) -> str:
    def cap_memory() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))

    try:
        run = subprocess.run([unlay, "check", file], capture_output=True, timeout=SECONDS, preexec_fn=cap_memory)
    except subprocess.TimeoutExpired:
        return f"took more than {SECONDS} seconds"
    if run.returncode == 1:
        return REFUSED if run.stderr.strip() else "failed with no message"
    return f"exited with {run.returncode}" if run.returncode else SOUND


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unlay", type=Path, help="the command, built with no sanitizer")
    parser.add_argument("folder", type=Path, help="holds the files to damage")
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first copy's seed")
    given = parser.parse_args()
    files = sorted(
        file
        for file in given.folder.rglob("*.parquet")
        if file.is_file() and file.stat().st_size in SIZES and TOO_LARGE not in file.name
    )
    scratch = Path(tempfile.mkdtemp(prefix="unlay-damaged-"))
    outcomes: collections.Counter[str] = collections.Counter()
    for seed in range(given.first, given.first + given.count):
        rng = random.Random(seed)
        source, copy = rng.choice(files), scratch / f"{seed}.parquet"
        copy.write_bytes(damage(bytearray(source.read_bytes()), rng))
        outcome = check(given.unlay.resolve(), copy)
        outcomes[outcome] += 1
        if outcome in (SOUND, REFUSED):
            copy.unlink()
        else:
            print(f"{copy}, from {source}: {outcome}", flush=True)
    print(f"{given.count} damaged copies of {len(files)} files:", ", ".join(f"{n} {o}" for o, n in outcomes.items()))
    if any(scratch.iterdir()):
        return 1
    scratch.rmdir()
    return 0


if __name__ == "__main__":
    sys.exit(main())
