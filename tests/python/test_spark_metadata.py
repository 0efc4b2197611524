"""The schema that Spark stores in the footer, and binary_as_string."""

import datetime
import json

import pyarrow as pa
import pytest
from craft.file import Page, build, group, leaf, single, text
from reading import CORPUS, failure, needs_corpus, read, values, written

KEY = "org.apache.spark.sql.parquet.row.metadata"
STYLES = {"scala": {"separators": (",", ":")}, "sorted": {"sort_keys": True}, "indented": {"indent": 2}}


def field(name, kind, **metadata):
    return {"name": name, "type": kind, "nullable": True, "metadata": metadata}


def struct(*fields):
    return {"type": "struct", "fields": fields}


def array(item):
    return {"type": "array", "elementType": item, "containsNull": True}


def key(*fields, style="scala"):
    return {KEY: json.dumps(struct(*fields), **STYLES[style])}


def schema_of(elements, metadata, **options):
    return read(build(elements, metadata=metadata), **options).schema


def bare(name, repetition="OPTIONAL"):
    return leaf(name, "BYTE_ARRAY", repetition)


NESTED = (
    group("s", bare("x") + bare("y"))
    + group("l", group("list", leaf("element", "INT32"), "REPEATED"), converted_type="LIST")
    + group("m", group("key_value", bare("key", "REQUIRED") + leaf("value", "INT32"), "REPEATED"), converted_type="MAP")
)
NESTED_TYPES = [
    pa.struct({"x": pa.string(), "y": pa.binary()}),
    pa.list_(pa.int8()),
    pa.map_(pa.string(), pa.int16()),
]


@pytest.mark.parametrize(
    ("physical", "spark", "stored", "kind", "value"),
    [
        ("BYTE_ARRAY", "string", "é".encode(), pa.string(), "é"),
        ("BYTE_ARRAY", "varchar(5)", b"a", pa.string(), "a"),
        ("BYTE_ARRAY", "char(1)", b"a", pa.string(), "a"),
        ("BYTE_ARRAY", "binary", b"\xff", pa.binary(), b"\xff"),
        ("INT32", "byte", -128, pa.int8(), -128),
        ("INT32", "short", -300, pa.int16(), -300),
        ("INT32", "interval year to month", 14, pa.int32(), 14),
        ("INT64", "interval day to second", -1500000, pa.duration("us"), datetime.timedelta(seconds=-1.5)),
        ("INT64", "interval hour", 3600 * 10**6, pa.duration("us"), datetime.timedelta(hours=1)),
        ("INT64", "interval month", 1, pa.int64(), 1),
        ("INT64", "short", 2**40, pa.int64(), 2**40),
        ("INT32", "string", 7, pa.int32(), 7),
        ("INT32", {"type": "udt", "class": "org.example.Small", "sqlType": "short"}, 7, pa.int16(), 7),
    ],
)
def test_a_leaf_takes_the_type_that_fits_it(physical, spark, stored, kind, value):
    file = single(leaf("c", physical, "REQUIRED"), Page([stored]), metadata=key(field("c", spark)))
    assert read(file).schema.types == [kind]
    assert values(file) == [value]


def test_an_annotation_wins():
    elements = leaf("a", "INT32", converted_type="DATE") + text("b") + leaf("c", "BYTE_ARRAY", converted_type="BSON")
    metadata = key(field("a", "byte"), field("b", "binary"), field("c", "string"))
    assert schema_of(elements, metadata).types == [pa.date32(), pa.string(), pa.binary()]


@pytest.mark.parametrize("style", STYLES)
def test_nested_types(style):
    point = {"type": "udt", "class": "org.example.Point", "sqlType": struct(field("x", "string"), field("y", "binary"))}
    pairs = {"type": "map", "keyType": "string", "valueType": "short", "valueContainsNull": True}
    metadata = key(field("s", point), field("l", array("byte")), field("m", pairs), style=style)
    assert schema_of(NESTED, metadata).types == NESTED_TYPES
    assert schema_of(NESTED, metadata, columns=["m", "s.x"]).types == [NESTED_TYPES[2], pa.struct({"x": pa.string()})]


def test_the_text_form_of_spark_1_1():
    old = (
        "StructType(ArrayBuffer(StructField(s,StructType(List(StructField(x,StringType,true), "
        "StructField(y,BinaryType,true))),true), StructField(l,ArrayType(ByteType,true),true), "
        "StructField(m,MapType(StringType,ShortType,true),true), StructField(d,DecimalType(9,2),true)))"
    )
    elements = NESTED + leaf("d", "INT32", converted_type="DECIMAL", precision=9, scale=2)
    assert schema_of(elements, {KEY: old}).types == [*NESTED_TYPES, pa.decimal128(9, 2)]


@pytest.mark.parametrize("style", STYLES)
def test_field_metadata(style):
    odd = '"metadata":{}},{"name":"é\\'
    others = {"n": 2**40, "on": True, "attr": {"vals": ["a", 1.5, None]}}
    metadata = key(
        field(odd, "long"),
        field("a", "long", comment=odd, **others),
        field("s", struct(field("b", "long", comment="inner"))),
        style=style,
    )
    schema = schema_of(leaf(odd, "INT64") + leaf("a", "INT64", field_id=4) + group("s", leaf("b", "INT64")), metadata)
    got = {name.decode(): value.decode() for name, value in schema.field("a").metadata.items()}
    assert (got.pop("comment"), got.pop("PARQUET:field_id")) == (odd, "4")
    assert {name: json.loads(value) for name, value in got.items()} == others
    assert schema.field("s").type.field("b").metadata == {b"comment": b"inner"}
    assert not schema.field(odd).metadata
    assert not schema.field("s").metadata


def test_a_key_that_arrow_passed_on_cannot_narrow_or_override():
    fields = [pa.field("a", pa.int32(), metadata={"comment": "new"})]
    schema = pa.schema(fields, key(field("a", "byte", comment="old", unit="m")))
    got = read(written(pa.table([[1000]], schema=schema)))
    assert got["a"].to_pylist() == [1000]
    assert got.field("a").metadata == {b"comment": b"new", b"unit": b"m"}


@pytest.mark.parametrize(
    "wrong",
    [
        field("other", struct(field("x", "string"), field("y", "string"))),
        field("s", struct(field("x", "string"), field("z", "string"))),
        field("s", struct(field("x", "string"))),
        field("s", struct(field("x", "string"), field("y", array("string")))),
        field("s", array("string")),
        field("s", "string", comment="no"),
        field("s", None, comment="no"),
        ["string"],
    ],
)
def test_a_column_that_disagrees_keeps_its_parquet_type(wrong):
    schema = schema_of(group("s", bare("x") + bare("y")) + bare("t"), key(wrong, field("t", "string")))
    assert schema.types == [pa.struct({"x": pa.binary(), "y": pa.binary()}), pa.string()]
    assert not schema.field("s").metadata


@pytest.mark.parametrize(
    "value",
    [
        "",
        "string",
        key()[KEY],
        key(field("c", "string"), field("d", "string"))[KEY],
        key(field("c", "string"))[KEY].replace("true", "yes"),
        '{"fields":[{"name":"c","type":"string","deep":' + "[" * 100_000 + "]" * 100_000 + "}]}",
    ],
    ids=["empty", "no schema", "too few", "too many", "not JSON", "too deep"],
)
def test_an_unreadable_key_is_ignored(value):
    assert schema_of(bare("c"), {KEY: value}).types == [pa.binary()]


def test_binary_as_string_takes_only_bare_byte_arrays():
    variant = group("v", bare("metadata", "REQUIRED") + bare("value", "REQUIRED"), logicalType={"VARIANT": {}})
    elements = (
        bare("a")
        + group("s", bare("b"))
        + leaf("bson", "BYTE_ARRAY", converted_type="BSON")
        + leaf("fixed", "FIXED_LEN_BYTE_ARRAY", type_length=2)
        + variant
        + group("f", bare("inline"), logicalType={"FILE": {}})
    )
    types = schema_of(elements, None, binary_as_string=True).types
    assert types[:2] == [pa.string(), pa.struct({"b": pa.string()})]
    assert types[2:] == schema_of(elements, None).types[2:]


@pytest.mark.parametrize("options", [{"binary_as_string": True}, {}])
def test_the_text_is_validated(options):
    file = single(
        bare("c", "REQUIRED"), Page([b"ok", b"\xff"]), metadata=None if options else key(field("c", "string"))
    )
    assert "UTF-8" in failure(file, "value", **options)
    assert values(file, binary=["c"], **options) == [b"ok", b"\xff"]


@needs_corpus
def test_a_file_that_spark_wrote():
    (path,) = CORPUS.glob("**/*69b4a452-aeac-4ffa-bf5c-a0c2833d05eb.c000.zstd.parquet")
    schema = read(path).schema
    for each in json.loads(schema.metadata[KEY.encode()])["fields"]:
        got = schema.field(each["name"]).metadata
        assert got[b"delta.columnMapping.id"] == str(each["metadata"]["delta.columnMapping.id"]).encode()
