"""Parquet's structures in the Thrift compact protocol.

A struct is a dict keyed by the names in parquet.thrift. None leaves a field out, an enum is its name or any
number, and a key that is a number adds a field that the format does not define.
"""

from typing import NamedTuple

TRUE, FALSE, I8, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)
SCALARS = {"i8": I8, "i16": I16, "i32": I32, "i64": I64, "binary": BINARY, "bool": TRUE}

# Names and fields are listed by number, and "-" holds the place of one that is not used.
ENUMS = {
    "Type": "BOOLEAN INT32 INT64 INT96 FLOAT DOUBLE BYTE_ARRAY FIXED_LEN_BYTE_ARRAY",
    "Repetition": "REQUIRED OPTIONAL REPEATED",
    "Converted": """UTF8 MAP MAP_KEY_VALUE LIST ENUM DECIMAL DATE TIME_MILLIS TIME_MICROS TIMESTAMP_MILLIS
        TIMESTAMP_MICROS UINT_8 UINT_16 UINT_32 UINT_64 INT_8 INT_16 INT_32 INT_64 JSON BSON INTERVAL""",
    "Encoding": """PLAIN - PLAIN_DICTIONARY RLE BIT_PACKED DELTA_BINARY_PACKED DELTA_LENGTH_BYTE_ARRAY
        DELTA_BYTE_ARRAY RLE_DICTIONARY BYTE_STREAM_SPLIT ALP""",
    "Codec": "UNCOMPRESSED SNAPPY GZIP LZO BROTLI LZ4 ZSTD LZ4_RAW",
    "PageType": "DATA_PAGE INDEX_PAGE DICTIONARY_PAGE DATA_PAGE_V2",
    "BoundaryOrder": "UNORDERED ASCENDING DESCENDING",
}
STRUCTS = {
    "Empty": "",
    "FileMetaData": """version:i32 schema:[SchemaElement] num_rows:i64 row_groups:[RowGroup]
        key_value_metadata:[KeyValue] created_by:binary column_orders:[ColumnOrder]""",
    "KeyValue": "key:binary value:binary",
    "ColumnOrder": "TYPE_ORDER:Empty IEEE_754_TOTAL_ORDER:Empty INT96_TIMESTAMP_ORDER:Empty",
    "SchemaElement": """type:Type type_length:i32 repetition_type:Repetition name:binary num_children:i32
        converted_type:Converted scale:i32 precision:i32 field_id:i32 logicalType:LogicalType""",
    "LogicalType": """STRING:Empty MAP:Empty LIST:Empty ENUM:Empty DECIMAL:Decimal DATE:Empty TIME:Time TIMESTAMP:Time
        - INTEGER:Integer UNKNOWN:Empty JSON:Empty BSON:Empty UUID:Empty FLOAT16:Empty VARIANT:Variant
        GEOMETRY:Geospatial GEOGRAPHY:Geospatial FILE:Empty""",
    "Decimal": "scale:i32 precision:i32",
    "Time": "isAdjustedToUTC:bool unit:TimeUnit",
    "TimeUnit": "MILLIS:Empty MICROS:Empty NANOS:Empty",
    "Integer": "bitWidth:i8 isSigned:bool",
    "Variant": "specification_version:i8",
    "Geospatial": "crs:binary algorithm:i32",
    "RowGroup": """columns:[ColumnChunk] total_byte_size:i64 num_rows:i64 sorting_columns:[SortingColumn]
        file_offset:i64 total_compressed_size:i64 ordinal:i16""",
    "SortingColumn": "column_idx:i32 descending:bool nulls_first:bool",
    "ColumnChunk": """file_path:binary file_offset:i64 meta_data:ColumnMetaData offset_index_offset:i64
        offset_index_length:i32 column_index_offset:i64 column_index_length:i32""",
    "ColumnMetaData": """type:Type encodings:[Encoding] path_in_schema:[binary] codec:Codec num_values:i64
        total_uncompressed_size:i64 total_compressed_size:i64 key_value_metadata:[KeyValue] data_page_offset:i64
        index_page_offset:i64 dictionary_page_offset:i64 statistics:Statistics encoding_stats:[PageEncodingStats]
        bloom_filter_offset:i64 bloom_filter_length:i32 size_statistics:SizeStatistics""",
    "Statistics": """max:binary min:binary null_count:i64 distinct_count:i64 max_value:binary min_value:binary
        is_max_value_exact:bool is_min_value_exact:bool nan_count:i64""",
    "SizeStatistics": """unencoded_byte_array_data_bytes:i64 repetition_level_histogram:[i64]
        definition_level_histogram:[i64]""",
    "PageEncodingStats": "page_type:PageType encoding:Encoding count:i32",
    "PageHeader": """type:PageType uncompressed_page_size:i32 compressed_page_size:i32 crc:i32
        data_page_header:DataPageHeader index_page_header:Empty dictionary_page_header:DictionaryPageHeader
        data_page_header_v2:DataPageHeaderV2""",
    "DataPageHeader": """num_values:i32 encoding:Encoding definition_level_encoding:Encoding
        repetition_level_encoding:Encoding statistics:Statistics""",
    "DataPageHeaderV2": """num_values:i32 num_nulls:i32 num_rows:i32 encoding:Encoding
        definition_levels_byte_length:i32 repetition_levels_byte_length:i32 is_compressed:bool statistics:Statistics""",
    "DictionaryPageHeader": "num_values:i32 encoding:Encoding is_sorted:bool",
    "BloomFilterHeader": "numBytes:i32 algorithm:BloomAlgorithm hash:BloomHash compression:BloomCompression",
    "BloomAlgorithm": "BLOCK:Empty",
    "BloomHash": "XXHASH:Empty",
    "BloomCompression": "UNCOMPRESSED:Empty",
    "OffsetIndex": "page_locations:[PageLocation] unencoded_byte_array_data_bytes:[i64]",
    "PageLocation": "offset:i64 compressed_page_size:i32 first_row_index:i64",
    "ColumnIndex": """null_pages:[bool] min_values:[binary] max_values:[binary] boundary_order:BoundaryOrder
        null_counts:[i64] repetition_level_histograms:[i64] definition_level_histograms:[i64] nan_counts:[i64]""",
}
FIELDS = {
    struct: {
        field.split(":")[0]: (number, field.split(":")[1])
        for number, field in enumerate(fields.split(), 1)
        if field != "-"
    }
    for struct, fields in STRUCTS.items()
}


class Raw(NamedTuple):
    """A field's wire type and bytes, written as they are."""

    wire_type: int
    data: bytes


def varint(number):
    out = bytearray()
    while number >= 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes(out) + bytes([number])


def zigzag(number):
    return varint(2 * number if number >= 0 else -2 * number - 1)


def wire_type(kind):
    return SCALARS.get(kind) or (LIST if kind[0] == "[" else I32 if kind in ENUMS else STRUCT)


def encode(kind, value):
    if isinstance(value, Raw):
        return value.data
    if kind in STRUCTS:
        return encode_struct(FIELDS[kind], value)
    if kind[0] == "[":
        item, size = kind[1:-1], len(value)
        header = bytes([min(size, 15) << 4 | wire_type(item)]) + (varint(size) if size >= 15 else b"")
        return header + b"".join(encode(item, each) for each in value)
    if kind == "binary":
        data = value.encode() if isinstance(value, str) else value
        return varint(len(data)) + data
    if kind == "bool":
        return bytes([TRUE if value else FALSE])
    if kind == "i8":
        return value.to_bytes(1, "little", signed=True)
    return zigzag(ENUMS[kind].split().index(value) if isinstance(value, str) else value)


def encode_struct(fields, values):
    numbered = {
        (key, None) if isinstance(key, int) else fields[key]: value
        for key, value in values.items()
        if value is not None
    }
    out, last = bytearray(), 0
    for (number, kind), value in sorted(numbered.items()):
        if isinstance(value, Raw):
            wire, data = value
        elif kind == "bool":
            wire, data = TRUE if value else FALSE, b""
        else:
            wire, data = wire_type(kind), encode(kind, value)
        out += bytes([(number - last) << 4 | wire]) if number - last < 16 else bytes([wire]) + zigzag(number)
        out += data
        last = number
    return bytes(out) + b"\0"


def read_varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 | read_varint(stream) << 7


def decode(kind, stream):
    """Strictly: a field that the format lacks, or has with another type, is an error."""
    if kind in STRUCTS:
        return decode_struct(FIELDS[kind], stream)
    if kind[0] == "[":
        size, wire = divmod(stream.read(1)[0], 16)
        assert wire == wire_type(kind[1:-1])
        return [decode(kind[1:-1], stream) for _ in range(size if size < 15 else read_varint(stream))]
    if kind == "binary":
        return stream.read(read_varint(stream))
    if kind == "bool":
        return {TRUE: True, FALSE: False}[stream.read(1)[0]]
    if kind == "i8":
        return int.from_bytes(stream.read(1), "little", signed=True)
    half, is_negative = divmod(read_varint(stream), 2)
    number = -half - 1 if is_negative else half
    return ENUMS[kind].split()[number] if kind in ENUMS else number


def decode_struct(fields, stream):
    known = {number: (name, kind) for name, (number, kind) in fields.items()}
    values, number = {}, 0
    while header := stream.read(1)[0]:
        step, wire = divmod(header, 16)
        number = number + step if step else decode("i16", stream)
        name, kind = known[number]
        assert (TRUE if wire == FALSE else wire) == wire_type(kind), name
        values[name] = wire == TRUE if kind == "bool" else decode(kind, stream)
    return values
