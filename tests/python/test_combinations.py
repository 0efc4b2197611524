"""Random folders of nested tables, read to a changed schema with many options at once, against plain Python."""

import operator
import os
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import unlay
from random_tables import drawer, random_field, random_settings
from reading import LAYOUTS, map_leaves, reach, read

types = pa.types
SEEDS = int(os.environ.get("UNLAY_TEST_SEEDS", "60"))
MISSING = [
    *(pa.int16(), pa.bool_(), pa.string(), pa.null(), pa.dictionary(pa.int32(), pa.string()), pa.list_(pa.int8())),
    pa.list_(pa.field("item", pa.string(), False), 2),
    pa.struct([pa.field("a", pa.dictionary(pa.int32(), pa.int64()), False), ("b", pa.map_(pa.int8(), pa.int8()))]),
]
COMPARISONS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, ">=": operator.ge}


def stored_field(rng, name):
    """Python's own types cannot hold every time."""
    field = random_field(rng, name, rng.randint(0, 3))
    return field.with_type(map_leaves(field.type, lambda leaf: pa.int32() if types.is_temporal(leaf) else leaf))


def wanted_field(rng, field, values):
    """A field that these values can be read as."""
    kind, present = field.type, [value for value in values if value is not None]
    if types.is_struct(kind):
        kept = [wanted_field(rng, f, [value[f.name] for value in present]) for f in kind if rng.random() < 0.7]
        kept += [pa.field(f"new{n}", rng.choice(MISSING)) for n in range(rng.randint(not kept, 1))]
        kind = pa.struct(rng.sample(kept, len(kept)))
    elif types.is_map(kind):
        item = wanted_field(rng, kind.item_field, [item for value in present for _, item in value])
        kind = pa.map_(kind.key_field, item)
    elif types.is_nested(kind):
        item = wanted_field(rng, kind.value_field, [item for value in present for item in value])
        sizes = {len(value) for value in present} or {2}
        is_fixed = len(sizes) == 1 and 0 not in sizes and rng.random() < 0.7
        kind = pa.list_(item, *sizes) if is_fixed else rng.choice([pa.list_, pa.large_list])(item)
    elif types.is_null(kind):
        return field.with_type(rng.choice(MISSING))
    elif not types.is_boolean(kind):
        if types.is_integer(kind):
            kind = rng.choice([kind, pa.decimal128(25, 2), pa.decimal256(50, 0), pa.string_view(), pa.string()])
        if rng.random() < 0.3 and not types.is_float16(kind):
            kind = pa.dictionary(pa.int32(), kind)
    return pa.field(field.name, kind, len(present) < len(values) or rng.random() < 0.5)


def converted(value, kind):
    if value is None:
        return None
    if types.is_struct(kind):
        return {field.name: converted(value.get(field.name), field.type) for field in kind}
    if types.is_map(kind):
        return [(key, converted(item, kind.item_type)) for key, item in value]
    if types.is_nested(kind):
        return [converted(item, kind.value_type) for item in value]
    if types.is_dictionary(kind):
        return converted(value, kind.value_type)
    return str(value) if kind in (pa.string(), pa.string_view()) else value


def paths(kind, above=()):
    for field in kind:
        yield (*above, field.name)
        if types.is_struct(field.type):
            yield from paths(field.type, (*above, field.name))


def random_filter(rng, schema, rows, depth):
    """SQL text, and a function that gives a row's True, False or None."""
    if depth and rng.random() < 0.7:
        texts, tests = zip(*(random_filter(rng, schema, rows, depth - 1) for _ in range(2)), strict=True)
        decides, negated = rng.random() < 0.5, rng.random() < 0.3

        def joined(row):
            truths = [test(row) for test in tests]
            return decides != negated if decides in truths else None if None in truths else decides == negated

        return f"{'NOT ' * negated}({(' OR ' if decides else ' AND ').join(texts)})", joined
    path = rng.choice([("id",), ("k",), *paths(schema)])
    value = reach(rng.choice(rows), path)
    if type(value) not in (int, str) or rng.random() < 0.2:
        negated = rng.random() < 0.5
        return f"{'.'.join(path)} IS {'NOT ' * negated}NULL", lambda row: (reach(row, path) is None) != negated
    sign, compare = rng.choice(list(COMPARISONS.items()))
    return (
        f"{'.'.join(path)} {sign} {value!r}",
        lambda row: None if reach(row, path) is None else compare(reach(row, path), value),
    )


def write_folder(rng, folder):
    fields = [pa.field("id", pa.int64()), *(stored_field(rng, f"c{n}") for n in range(rng.randint(1, 3)))]
    drawers, rows = {field.name: drawer(rng, field) for field in fields[1:]}, []
    count, most = rng.choice([(1, 600), (3, 200), (21, 30)])  # many files are worth threads
    for file in range(count):
        own = [{"id": len(rows) + n} | {name: draw() for name, draw in drawers.items()} for n in range(most - file)]
        table = pa.Table.from_pylist(own, pa.schema(fields))
        (folder / f"k={10 + file}").mkdir()
        pq.write_table(table, folder / f"k={10 + file}" / "x.parquet", **random_settings(rng, table))
        rows += [row | {"k": 10 + file, "#": n} for n, row in enumerate(table.to_pylist())]
    return [*fields, pa.field("k", pa.int32())], rows


@pytest.mark.parametrize("seed", range(SEEDS))
def test_options_together(tmp_path, seed):
    rng = random.Random(seed)
    fields, stored = write_folder(rng, tmp_path)
    wanted = [wanted_field(rng, field, [row[field.name] for row in stored]) for field in fields]
    schema = pa.schema([*wanted, ("new", rng.choice(MISSING))])
    table = [converted(row, pa.struct([*schema, ("#", pa.int64())])) for row in stored]
    for _ in range(5):
        text, test = random_filter(rng, schema, table, 2) if rng.random() < 0.8 else (None, lambda row: True)
        options = {
            "schema": schema,
            "filter": text,
            "columns": rng.sample(schema.names, rng.randint(0, len(schema))),
            "row_numbers": "#",
            "strings": rng.choice(list(LAYOUTS)),
            "batch_rows": rng.choice([None, None, 3, 64]),
            "batch_bytes": rng.choice([None, None, 1, 2000]),
            "threads": rng.choice([1, 4]),
        }
        names = [*options["columns"], "#"]
        want = [(n, {name: row[name] for name in names}) for n, row in enumerate(table) if test(row)]
        pieces = unlay.splits(tmp_path, rng.choice([1, 20_000]), **options)
        assert [row for piece in pieces for row in read(piece).to_pylist()] == [row for _, row in want], options
        edges = sorted(rng.choices(range(len(table) + 9), k=6))
        ranges = [range(*edges[n : n + 2]) for n in (0, 2, 4)]
        options |= {"rows": ranges, "limit": rng.choice([None, 1, 7, 100])}
        want = [row for n, row in want if any(n in each for each in ranges)][: options["limit"]]
        assert read(tmp_path, **options).to_pylist() == want, options
