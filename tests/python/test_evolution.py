"""Files of every age of a table, read to its latest schema, against an oracle in plain Python.

A field has an identity, which its renames keep and which is its field id. Values are made as dicts by identity, so
the oracle needs no matching of its own.
"""

import dataclasses
import itertools
import operator
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import failure, found, reach, read, written

LEAVES = {
    "int32": (pa.int32(), [-7, 0, 1, 2]),
    "int64": (pa.int64(), [-7, 0, 1, 2**40]),
    "string": (pa.string(), ["", "a", "b", "a text that is longer than a view"]),
    "bool": (pa.bool_(), [False, True]),
}
COMPARISONS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, ">=": operator.ge}


@dataclasses.dataclass(frozen=True)
class Field:
    id: int
    name: str
    kind: str
    children: tuple = ()


class History:
    """Makes a schema and its changes, of the kinds that one way of matching can follow."""

    def __init__(self, rng, mode):
        self.rng, self.mode, self.ids = rng, mode, itertools.count(1)

    def field(self, depth, kind=None):
        number = next(self.ids)
        kind = kind or self.rng.choice([*LEAVES, *(["struct", "struct", "struct", "list", "map"] * (depth < 3))])
        count = self.rng.randint(1, 3) if kind == "struct" else kind in ("list", "map")
        return Field(number, f"f{number}", kind, tuple(self.field(depth + 1) for _ in range(count)))

    def changed(self, field, depth=0):
        rng, kind = self.rng, field.kind
        children = [self.changed(child, depth + 1) for child in field.children]
        if kind == "int32" and rng.random() < 0.3:
            kind = "int64"
        if kind == "struct":
            by_position = self.mode == "position" and depth == 0
            if not by_position:
                children = [child for child in children if rng.random() < 0.8]
            if not children or rng.random() < 0.6:
                children.append(self.field(depth + 1))
            if not by_position:
                rng.shuffle(children)
            names = [child.name for child in children]
            if self.mode == "field_id" or by_position:  # names move to other fields, too
                names = [name if rng.random() < 0.5 else f"r{next(self.ids)}" for name in names]
                rng.shuffle(names)
            elif self.mode == "case":
                names = [name.swapcase() if rng.random() < 0.5 else name for name in names]
            children = [dataclasses.replace(child, name=name) for child, name in zip(children, names, strict=True)]
        return dataclasses.replace(field, kind=kind, children=tuple(children))


def arrow(field, name=None):
    if field.kind == "struct":
        kind = pa.struct([arrow(child) for child in field.children])
    elif field.kind == "list":
        kind = pa.list_(arrow(field.children[0], "element"))
    elif field.kind == "map":
        kind = pa.map_(pa.string(), arrow(field.children[0], "value"))
    else:
        kind = LEAVES[field.kind][0]
    return pa.field(name or field.name, kind, metadata={"PARQUET:field_id": str(field.id)})


def make_value(rng, field, nulls=0.2):
    if rng.random() < nulls:
        return None
    if field.kind == "struct":
        return {child.id: make_value(rng, child) for child in field.children}
    if field.children:
        return [make_value(rng, field.children[0]) for _ in range(rng.randrange(4))]
    return rng.choice(LEAVES[field.kind][1])


def seen_as(field, value):
    if value is None or not field.children:
        return value
    if field.kind == "struct":
        return {child.name: seen_as(child, value.get(child.id)) for child in field.children}
    items = [seen_as(field.children[0], item) for item in value]
    return items if field.kind == "list" else [(f"k{i}", item) for i, item in enumerate(items)]


def paths(field, above=()):
    """Each field that can be reached through structs alone."""
    for child in field.children if field.kind == "struct" else ():
        yield (*above, child.name), child
        yield from paths(child, (*above, child.name))


def make_filter(rng, root, depth=0):
    """SQL, and a function that gives True, False or None for a row."""
    if depth < 2 and rng.random() < 0.4:
        (left, first), (right, second) = make_filter(rng, root, depth + 1), make_filter(rng, root, depth + 1)
        word, decisive = rng.choice([("AND", False), ("OR", True)])
        negated = rng.random() < 0.4

        def joined(row):
            both = (first(row), second(row))
            result = decisive if decisive in both else None if None in both else not decisive
            return None if result is None else result != negated

        return f"{'NOT ' * negated}({left} {word} {right})", joined

    path, field = rng.choice(list(paths(root)))

    if field.children or rng.random() < 0.3:
        present = rng.random() < 0.5
        return f"{'.'.join(path)} IS {'NOT ' * present}NULL", lambda row: (reach(row, path) is not None) == present
    sign, literal = rng.choice(list(COMPARISONS)), rng.choice(LEAVES[field.kind][1])
    return (
        f"{'.'.join(path)} {sign} {literal!r}",
        lambda row: None if reach(row, path) is None else COMPARISONS[sign](reach(row, path), literal),
    )


@pytest.mark.parametrize("mode", ["name", "case", "field_id", "position"])
@pytest.mark.parametrize("seed", range(40))
def test_random_histories(tmp_path, mode, seed):
    rng = random.Random(f"{mode} {seed}")
    history = History(rng, mode)
    root, stored = history.field(0, "struct"), []
    for age in range(4):
        rows = [make_value(rng, root, 0) for _ in range(rng.choice([0, 1, 20, 70]))]
        table = pa.Table.from_pylist([seen_as(root, row) for row in rows], pa.schema(arrow(root).type))
        layout = {"use_dictionary": rng.random() < 0.5, "store_schema": rng.random() < 0.5, "write_page_index": True}
        pq.write_table(table, tmp_path / f"{age}.parquet", row_group_size=rng.choice([3, 100]), **layout)
        stored += rows
        root = history.changed(root)

    wanted, rows = pa.schema(arrow(root).type), [seen_as(root, row) for row in stored]
    options = {"schema": wanted, "match": "name" if mode == "case" else mode}
    whole = read(tmp_path, **options)
    assert whole.schema == wanted
    assert whole.to_pylist() == rows
    for _ in range(6):
        condition, test = make_filter(rng, root)
        columns = rng.sample(wanted.names, rng.randint(1, len(wanted)))
        how = {"threads": rng.choice([1, 3]), "batch_rows": rng.choice([None, 2]), "pruning": rng.random() < 0.8}
        got = read(tmp_path, filter=condition, columns=columns, **options, **how).to_pylist()
        assert got == [{name: row[name] for name in columns} for row in rows if test(row)], (condition, columns, how)


def test_a_struct_whose_wanted_children_are_all_missing_keeps_its_nullness():
    stored = {"s": [{"old": [1, 2]}, None, {"old": None}], "l": [[{"old": 1}, None], None, []]}
    new = pa.struct({"new": pa.int32()})
    source, wanted = written(pa.table(stored)), pa.schema({"s": new, "l": pa.list_(new)})
    empty = {"new": None}
    assert read(source, schema=wanted).to_pydict() == {"s": [empty, None, empty], "l": [[empty, None], None, []]}
    assert read(source, schema=wanted, filter="s IS NULL", columns=["s.new"]).to_pylist() == [{"s": None}]
    assert len(read(source, schema=wanted, filter="s.new IS NULL", columns=[])) == 3


@pytest.mark.parametrize(("condition", "rows"), [("s.a = 2", [2]), ("s IS NULL", [1]), ("s.t IS NULL", [1, 2])])
def test_a_filter_matches_only_the_fields_that_it_tests(condition, rows):
    file = written(pa.table({"s": [{"a": 1, "b": [1], "t": {"c": [1]}}, None, {"a": 2}]}))
    wanted = pa.schema({"s": pa.struct({"a": pa.int64(), "b": pa.string(), "t": pa.struct({"c": pa.string()})})})
    assert found(file, condition, schema=wanted) == rows


def test_an_exact_name_wins_and_two_loose_ones_are_an_error():
    source = written(pa.table({"ab": [1], "AB": [2]}))
    assert read(source, schema=pa.schema({"AB": pa.int64()})).to_pylist() == [{"AB": 2}]
    assert "Ab" in failure(source, "argument", "value", schema=pa.schema({"Ab": pa.int64()}))


def test_a_name_does_not_revive_a_dropped_field_id():
    source = written(pa.table([[1], [2]], pa.schema([arrow(Field(1, "a", "int64")), arrow(Field(2, "b", "int64"))])))
    wanted = pa.schema([arrow(Field(3, "a", "int64")), ("b", pa.int64())])
    assert read(source, schema=wanted, match="field_id").to_pylist() == [{"a": None, "b": 2}]


def test_not_null_is_checked():
    def required(name):
        return pa.schema([pa.field(name, pa.int64(), nullable=False)])

    source = written(pa.table({"full": [1, 2], "holed": [1, None]}))
    assert read(source, schema=required("full")) == pa.table([[1, 2]], required("full"))
    assert "holed" in failure(source, "value", schema=required("holed"))
    assert "absent" in failure(source, "argument", "value", schema=required("absent"))


def test_the_wanted_layouts_are_kept_unless_strings_is_given(tmp_path):
    kinds = [pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string()), pa.large_list(pa.string())]
    wanted = pa.schema(zip("abcd", kinds, strict=True))
    columns = {"a": ["x", None], "b": ["y" * 20, None], "c": ["z", None], "d": [["w"], None]}
    pq.write_table(pa.table(columns), tmp_path / "1.parquet")
    pq.write_table(pa.table({"other": [0]}), tmp_path / "2.parquet")
    table = read(tmp_path, schema=wanted)
    assert table.schema == wanted
    assert table.to_pydict() == {name: [*values, None] for name, values in columns.items()}
    assert read(tmp_path, schema=wanted, strings="view").field("a").type == pa.string_view()


@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize(
    ("stored", "kind"),
    [
        (pa.array([1, None, 2, 1001], pa.timestamp("ms")), pa.timestamp("s")),
        (pa.array(["0", None, "00", "1"]), pa.int64()),
    ],
)
def test_a_converted_dictionary_has_each_value_once(stored, kind, use_dictionary):
    file = written(pa.table({"x": stored}), use_dictionary=use_dictionary)
    (chunk,) = read(file, schema=pa.schema({"x": pa.dictionary(pa.int32(), kind)}))["x"].chunks
    assert (chunk.dictionary, chunk.indices.to_pylist()) == (pa.array([0, 1], kind), [0, None, 0, 1])


@pytest.mark.parametrize("pruning", [True, False])
@pytest.mark.parametrize("dictionary", [[], ["x"]])
def test_a_dictionary_entry_that_no_row_has_need_not_convert(pruning, dictionary):
    options = {"schema": pa.schema({"x": pa.int8()}), "filter": "x = 1", "pruning": pruning, "dictionary": dictionary}
    unused, used = (pa.DictionaryArray.from_arrays([0, last], ["1", "2", "other"]) for last in (1, 2))
    assert read(written(pa.table({"x": unused})), **options).to_pylist() == [{"x": 1}]
    assert '"other"' in failure(written(pa.table({"x": used})), "value", **options)


@pytest.mark.parametrize("stated", ["", "x", "1.5", "2147483648", "1" * 30])
def test_a_field_id_is_a_32_bit_number(stated):
    file = written(pa.table([[1]], pa.schema([pa.field("x", pa.int64(), metadata={"PARQUET:field_id": "1"})])))
    wanted = pa.schema([pa.field("x", pa.int64(), metadata={"PARQUET:field_id": stated})])
    assert "for a field id" in failure(file, "argument", schema=wanted, match="field_id")
