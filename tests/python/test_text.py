"""String layouts, and the check that text is UTF-8."""

import pyarrow as pa
import pytest
from craft import Dictionary, Page, RowGroup, build, group, single, text
from reading import LAYOUTS, assert_same, column, failure, read, values, written

ENCODINGS = ["PLAIN", "RLE_DICTIONARY", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
BAD = {
    "stray continuation": b"\x80",
    "cut short": b"\xe2\x82",
    "overlong": b"\xc0\xaf",
    "overlong in three bytes": b"\xe0\x9f\xbf",
    "surrogate": b"\xed\xa0\x80",
    "past the last code point": b"\xf4\x90\x80\x80",
    "no such byte": b"\xff",
}

each_encoding = pytest.mark.parametrize("encoding", ENCODINGS)
each_layout = pytest.mark.parametrize("strings", LAYOUTS)


def file_of(words, encoding):
    if encoding == "RLE_DICTIONARY":
        return single(text("comment"), Dictionary(words), Page(list(range(len(words))), encoding))
    return single(text("comment"), Page(words, encoding))


def assert_refused(words, encoding, strings):
    file = file_of(words, encoding)
    message = failure(file, "value", "corrupt", strings=strings)
    assert all(part in message for part in ("comment", "UTF-8", "binary")), message
    as_binary = column(file, binary=["comment"], strings=strings)
    assert as_binary.type == LAYOUTS[strings][1]
    assert as_binary.to_pylist() == words


@each_layout
@each_encoding
def test_every_length_in_every_layout(encoding, strings):
    # From 128 up, a PLAIN length holds bytes that are not text.
    words = [("añ€😀" * size).encode()[:size].decode(errors="ignore").encode().ljust(size) for size in range(300)]
    words += [b"x" * size for size in (0x80C2, 0xFFFF, 0x10000)] + [b"\0", "\uffff\U0010ffff".encode()]
    got = column(file_of(words, encoding), strings=strings)
    assert got.type == LAYOUTS[strings][0]
    assert got.to_pylist() == [word.decode() for word in words]


@each_layout
@each_encoding
@pytest.mark.parametrize("bad", BAD.values(), ids=BAD)
def test_bad_text(bad, encoding, strings):
    assert_refused([b"fine", b"a" + bad + b"b", "é".encode()], encoding, strings)


@each_layout
@each_encoding
def test_bad_byte_at_any_place(encoding, strings):
    for before in (0, 11, 12, 27, 31, 32, 59, 63, 64, 127, 128, 5000):
        assert_refused([b"x" * before + b"\xc3"], encoding, strings)
        assert_refused([b"ok"] * (before % 1500) + [b"x" * before + b"\xff" + b"y" * 130, b"z"], encoding, strings)
        assert_refused([b"x" * 200] * (before % 1500) + [b"\x80" + b"y" * 100] + [b"z" * 255] * 70, encoding, strings)


@each_layout
@each_encoding
@pytest.mark.parametrize("padding", [0, 13, 128, 0xA9 - 1])
def test_character_split_across_two_values(padding, encoding, strings):
    for character, cut in [("é", 1), ("€", 1), ("€", 2), ("😀", 3)]:
        head, tail = b"x" * padding + character.encode()[:cut], character.encode()[cut:] + b"y" * padding
        assert_refused([head, tail], encoding, strings)
        assert_refused([head, b"", tail], encoding, strings)


@each_layout
def test_next_length_does_not_complete_a_character(strings):
    assert_refused([b"caf\xc3", b"x" * 0xA9], "PLAIN", strings)


@each_layout
def test_length_does_not_begin_a_character(strings):
    assert_refused([b"\xa9" + b"x" * (0xC3 - 1)], "PLAIN", strings)


@each_layout
def test_shared_prefix_may_end_inside_a_character(strings):
    assert values(file_of(["é", "è", "€", "₭"], "DELTA_BYTE_ARRAY"), strings=strings) == ["é", "è", "€", "₭"]
    assert_refused(["é".encode(), b"\xc3"], "DELTA_BYTE_ARRAY", strings)
    assert_refused(["é".encode(), b"\xc3a"], "DELTA_BYTE_ARRAY", strings)


def test_dictionary_output_is_checked_too():
    assert "UTF-8" in failure(file_of([b"\xff"], "RLE_DICTIONARY"), "value", "corrupt", dictionary=["comment"])


def test_binary_reaches_into_a_struct_and_leaves_the_rest():
    file = build(group("s", text("bad") + text("good")), RowGroup(Page([b"\xff"]), Page(["é"])))
    assert "s.bad" in failure(file, "value", "corrupt")
    assert values(file, binary=["s.bad"]) == [{"bad": b"\xff", "good": "é"}]


@each_layout
@pytest.mark.parametrize("stored", LAYOUTS)
def test_layout_is_the_callers_choice_at_every_depth(stored, strings):
    words = ["", None, "twelve bytes", "thirteen byte"]
    table = pa.table(
        {
            "text": words,
            "bytes": pa.array(words, pa.binary()),
            "list": [words, None, [], words[::-1]],
            "map": pa.array([[("a key of some length", word)] for word in words], pa.map_(pa.string(), pa.binary())),
        }
    )
    source = table.set_column(0, "text", table["text"].cast(LAYOUTS[stored][0]))
    assert_same(read(written(source), strings=strings), table, strings)


@each_layout
@pytest.mark.parametrize("length", [1, 3, 10, 20, 32, 33])
@pytest.mark.parametrize("last_two", [0, 1], ids=["all alike", "alike on average"])
def test_a_dictionary_of_strings_of_one_length(length, last_two, strings):
    words = [str(n)[::-1].ljust(length, "-")[:length] for n in range(300)] + ["a" * (length - last_two)]
    words += ["b" * (length + last_two)]
    expected = words * 10 + [None, *words] * 10 + [None] * 5000
    assert column(written(pa.table({"text": expected})), strings=strings).to_pylist() == expected
