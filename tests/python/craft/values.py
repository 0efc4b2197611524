"""Parquet's encodings, written for clarity."""

import itertools
import os.path
import struct

from craft.thrift import varint, zigzag

LAYOUTS = {"INT32": "<i", "INT64": "<q", "FLOAT": "<f", "DOUBLE": "<d"}


def as_bytes(value):
    return value.encode() if isinstance(value, str) else value


def with_length(data):
    return struct.pack("<I", len(data)) + data


def pack(values, width):
    """Low bits first, padded to a whole byte."""
    number = sum(value << i * width for i, value in enumerate(values))
    return number.to_bytes((len(values) * width + 7) // 8, "little")


def pack_high_first(values, width):
    """The deprecated BIT_PACKED encoding."""
    bits = "".join(format(value, f"0{width}b") for value in values)
    return bytes(int(bits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8))


def repeated_run(value, count, width):
    return varint(count << 1) + value.to_bytes((width + 7) // 8, "little")


def packed_run(values, width):
    padded = list(values) + [0] * (-len(values) % 8)
    return varint(len(padded) // 8 << 1 | 1) + pack(padded, width)


def hybrid(values, width):
    if not values:
        return b""
    return repeated_run(values[0], len(values), width) if len(set(values)) == 1 else packed_run(values, width)


def plain(physical, values):
    """An INT96 is a pair of Julian day and nanoseconds."""
    if physical == "BOOLEAN":
        return pack(values, 1)
    if physical == "INT96":
        return b"".join(struct.pack("<qi", nanoseconds, day) for day, nanoseconds in values)
    if physical == "BYTE_ARRAY":
        return b"".join(with_length(as_bytes(value)) for value in values)
    if physical == "FIXED_LEN_BYTE_ARRAY":
        return b"".join(map(as_bytes, values))
    return b"".join(struct.pack(LAYOUTS[physical], value) for value in values)


def delta(values, bits=32, block=128, miniblocks=4, unused_widths=(0,)):
    """`unused_widths` are given to the last block's miniblocks that hold no value."""
    half, size = 1 << bits - 1, block // miniblocks
    steps = [(after - before + half) % (2 * half) - half for before, after in itertools.pairwise(values)]
    out = varint(block) + varint(miniblocks) + varint(len(values)) + zigzag(values[0] if values else 0)
    for start in range(0, len(steps), block):
        least = min(steps[start : start + block])
        rises = [step - least for step in steps[start : start + block]]
        parts = [rises[at : at + size] for at in range(0, len(rises), size)]
        widths = [max(part).bit_length() for part in parts]
        out += zigzag(least) + bytes(widths)
        out += bytes(itertools.islice(itertools.cycle(unused_widths), miniblocks - len(parts)))
        for part, width in zip(parts, widths, strict=True):
            out += pack(part + [0] * (size - len(part)), width)
    return out


def delta_lengths(values, **layout):
    data = [as_bytes(value) for value in values]
    return delta([len(value) for value in data], **layout) + b"".join(data)


def delta_strings(values, previous=b"", **layout):
    data = [as_bytes(value) for value in values]
    shared = [len(os.path.commonprefix(pair)) for pair in itertools.pairwise([previous, *data])]
    suffixes = [value[size:] for value, size in zip(data, shared, strict=True)]
    return delta(shared, **layout) + delta_lengths(suffixes, **layout)


def alp(vectors, count, log_size=3):
    """An ALP page of encoded vectors."""
    offsets = itertools.accumulate(map(len, vectors[:-1]), initial=4 * len(vectors))
    return struct.pack(f"<3BI{len(vectors)}I", 0, 0, log_size, count, *offsets) + b"".join(vectors)


def alp_vector(physical, integers, exponent=0, factor=0, exceptions=None):
    """`exceptions` maps positions to values."""
    least, exceptions = min(integers), exceptions or {}
    width = (max(integers) - least).bit_length()
    out = struct.pack("<BBH" + ("iB" if physical == "FLOAT" else "qB"), exponent, factor, len(exceptions), least, width)
    out += pack([integer - least for integer in integers], width)
    return out + struct.pack(f"<{len(exceptions)}H", *exceptions) + plain(physical, exceptions.values())


def encode(encoding, physical, values):
    """Under a dictionary encoding the values are the indices."""
    match encoding:
        case "PLAIN":
            return plain(physical, values)
        case "RLE":
            return with_length(hybrid(values, 1))
        case "PLAIN_DICTIONARY" | "RLE_DICTIONARY":
            width = max(values, default=0).bit_length()
            return bytes([width]) + hybrid(values, width)
        case "DELTA_BINARY_PACKED":
            return delta(values, bits=32 if physical == "INT32" else 64)
        case "DELTA_LENGTH_BYTE_ARRAY":
            return delta_lengths(values)
        case "DELTA_BYTE_ARRAY":
            return delta_strings(values)
        case "BYTE_STREAM_SPLIT":
            return bytes(itertools.chain(*zip(*(plain(physical, [value]) for value in values), strict=True)))
    raise ValueError(f"cannot write {encoding}")
