"""Corners of each encoding that common writers do not reach."""

import random
import struct

import numpy as np
import pyarrow as pa
import pytest
from craft import Dictionary, Page, group, leaf, single, text
from craft import values as encode
from reading import column, failure, values


@pytest.mark.parametrize("width", range(33))
def test_dictionary_indices_of_every_width(width):
    rng = random.Random(width)
    entries = [7 * n for n in range(min(2**width, 300))]
    packed = [rng.randrange(len(entries)) for _ in range(1048)]
    last = len(entries) - 1
    runs = encode.packed_run(packed, width) + encode.repeated_run(last, 37, width) + encode.packed_run([last], width)
    indices = packed + [last] * 38
    page = Page(indices, "RLE_DICTIONARY", data=bytes([width]) + runs)
    assert values(single(leaf("n", "INT64"), Dictionary(entries), page)) == [entries[i] for i in indices]


def test_padding_of_the_last_run_is_not_an_index():
    page = Page([1, 0, 1], "RLE_DICTIONARY", data=b"\x03" + encode.packed_run([1, 0, 1, 7, 7, 7, 7, 7], 3))
    assert values(single(text("s"), Dictionary(["a", "b"]), page)) == ["b", "a", "b"]


def test_runs_longer_than_the_page():
    levels = encode.with_length(encode.repeated_run(1, 100, 1))
    page = Page([1] * 3, "RLE_DICTIONARY", levels=levels, data=b"\x01" + encode.repeated_run(1, 100, 1))
    assert values(single(text("s"), Dictionary(["a", "b"]), page, Page([None, "c"]))) == ["b", "b", "b", None, "c"]


def test_encodings_change_within_a_chunk():
    pages = [
        Dictionary(["a", "b"], "PLAIN_DICTIONARY"),
        Page([1, None, 0], "PLAIN_DICTIONARY"),
        Page(["plain", None]),
        Page([0, 0], "RLE_DICTIONARY", version=2),
        Page(["delta", "deltas"], "DELTA_BYTE_ARRAY"),
        Page(["", "length"], "DELTA_LENGTH_BYTE_ARRAY"),
    ]
    want = ["b", None, "a", "plain", None, "a", "a", "delta", "deltas", "", "length"]
    for strings in ("offsets", "large", "view"):
        assert values(single(text("s"), *pages), strings=strings) == want


@pytest.mark.parametrize(("physical", "bits"), [("INT32", 32), ("INT64", 64)])
@pytest.mark.parametrize(("block", "miniblocks"), [(128, 4), (128, 1), (1024, 4), (384, 4)])
def test_deltas_of_every_width_wrap(physical, bits, block, miniblocks):
    rng, half, numbers = random.Random(bits), 1 << bits - 1, [0]
    for width in range(bits + 1):
        for _ in range(block):
            numbers.append((numbers[-1] + rng.getrandbits(width) - (1 << width >> 1) + half) % (2 * half) - half)
    numbers += [-half, half - 1, -half]
    page = Page(numbers, "DELTA_BINARY_PACKED", data=encode.delta(numbers, bits, block, miniblocks))
    assert values(single(leaf("n", physical, "REQUIRED"), page)) == numbers


@pytest.mark.parametrize("count", [1, 2, 32, 33, 34, 128, 129, 130])
def test_delta_strings_that_end_at_the_edge_of_a_block(count):
    words = [f"key{n * n}" for n in range(count)]
    for encoding in ("DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"):
        assert values(single(text("s"), Page(words, encoding))) == words


@pytest.mark.parametrize("encoding", ["PLAIN", "BYTE_STREAM_SPLIT", "DELTA_BYTE_ARRAY"])
@pytest.mark.parametrize("size", [1, 2, 3, 4, 8, 12, 16, 33])
def test_fixed_length_bytes(encoding, size):
    rng = random.Random(size)
    want = [None if n % 7 == 3 else bytes(rng.choices(b"ab", k=size)) for n in range(150)]
    assert values(single(leaf("b", "FIXED_LEN_BYTE_ARRAY", type_length=size), Page(want, encoding))) == want


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("encoding", ["PLAIN", "RLE"])
def test_booleans(encoding, version):
    pages = [[True, None, False] * 11, [True] * 70, [None], [False] * 9]
    file = single(leaf("b", "BOOLEAN"), *(Page(each, encoding, version=version) for each in pages))
    assert values(file) == [value for page in pages for value in page]


@pytest.mark.parametrize("encoding", ["PLAIN", "BYTE_STREAM_SPLIT", "RLE_DICTIONARY"])
def test_floats_keep_their_bits(encoding):
    patterns = [0, -(2**63), 0x7FF0 << 48, 0x7FF8 << 48, (0x7FF0 << 48) + 1, -1, 1]
    if encoding == "RLE_DICTIONARY":
        pages = [Dictionary(patterns, data=struct.pack("<7q", *patterns)), Page(list(range(7)), encoding)]
    else:
        pages = [Page(patterns, encoding, data=encode.encode(encoding, "INT64", patterns))]
    assert column(single(leaf("x", "DOUBLE"), *pages)).combine_chunks().view(pa.int64()).to_pylist() == patterns


def test_bit_packed_levels_start_at_the_high_bit():
    assert encode.pack_high_first(range(8), 3) == bytes([0b00000101, 0b00111001, 0b01110111])
    want = [1, 2, None, 3, None, None, None, None, None, 4, 5]
    assert values(single(leaf("n", "INT32"), Page(want, level_encoding="BIT_PACKED"))) == want


def test_bit_packed_levels_of_a_list():
    schema = group("a", group("list", leaf("element", "INT32"), "REPEATED"), converted_type="LIST")
    page = Page(
        [1, 2, 3, 4], definitions=[3, 3, 0, 1, 2, 3, 3], repetitions=[0, 1, 0, 0, 0, 1, 0], level_encoding="BIT_PACKED"
    )
    assert values(single(schema, page)) == [[1, 2], None, [], [None, 3], [4]]


def test_bit_packed_is_named_for_levels_that_a_column_lacks():
    assert values(single(leaf("n", "INT32", "REQUIRED"), Page([1, 2], level_encoding="BIT_PACKED"))) == [1, 2]


ALP_EXAMPLE = encode.alp([encode.alp_vector("DOUBLE", [15000, 15000, 25000, 3335], 4, 3, {1: -np.inf})], 4)


def test_alp_example_of_the_specification():
    assert len(ALP_EXAMPLE) == 7 + 4 + 31
    want = [1500.0, -np.inf, None, 2500.0, 333.5]
    pages = Page(want, "ALP", data=ALP_EXAMPLE), Page([None], "ALP", data=b"")
    assert values(single(leaf("x", "DOUBLE"), *pages)) == [*want, None]


@pytest.mark.parametrize(
    ("physical", "real", "bits", "most"), [("FLOAT", np.float32, 32, 10), ("DOUBLE", np.float64, 64, 18)]
)
@pytest.mark.parametrize("log_size", [3, 7])
def test_alp_of_every_width_and_scale(physical, real, bits, most, log_size):
    rng, vectors, want = random.Random(bits), [], []
    scales = [(exponent, factor) for exponent in range(most + 1) for factor in range(exponent + 1)]
    for n, (exponent, factor) in enumerate(scales, 1):
        width, size = n % (bits + 1), 5 if n == len(scales) else 1 << log_size
        integers = [rng.getrandbits(width) - (1 << width >> 1) for _ in range(size)]
        exceptions = {position: position / 4 for position in rng.sample(range(size), n % 4)}
        vectors.append(encode.alp_vector(physical, integers, exponent, factor, exceptions))
        scaled = np.array(integers).astype(real) * real(f"1e{factor}") * real(f"1e-{exponent}")
        want += [exceptions.get(position, value) for position, value in enumerate(scaled.tolist())]
    file = single(leaf("x", physical), Page(want, "ALP", data=encode.alp(vectors, len(want), log_size)))
    assert values(file) == want
    assert values(file, rows=[(3, 5), (400, 500)]) == want[3:5] + want[400:500]


@pytest.mark.parametrize(
    ("at", "byte"),
    [(0, 1), (1, 1), (2, 2), (2, 16), (3, 3), (3, 5), (7, 30), (11, 19), (12, 5), (13, 2), (13, 5), (23, 65), (32, 4)],
)
def test_damaged_alp(at, byte):
    page = Page([0] * 4, "ALP", data=ALP_EXAMPLE[:at] + bytes([byte]) + ALP_EXAMPLE[at + 1 :])
    assert "ALP" in failure(single(leaf("x", "DOUBLE"), page), "unsupported" if at < 2 else "corrupt")


def test_alp_that_is_cut_short():
    for size in range(len(ALP_EXAMPLE)):
        assert "ALP" in failure(single(leaf("x", "DOUBLE"), Page([0] * 4, "ALP", data=ALP_EXAMPLE[:size])), "corrupt")
