"""The size of Parquet's text in the DELTA_BYTE_ARRAY encoding, which a footer need not tell.

Each text repeats the start of the one before, so a page can grow to the square of its size. A page begins with the
lengths of those prefixes, written just as a column of whole numbers is. So polars can sum them without making any text.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

from tercet.io.formats import thrift
from tercet.io.formats.footers import DELTA_BYTE_ARRAY, PARQUET
from tercet.io.formats.thrift import Long

# Fields and their values go by their numbers in parquet.thrift.
_INT32, _REPEATED, _DELTA_BINARY_PACKED = 1, 2, 5
# For each version of a data page: the field of its own header, and that of the encoding there.
_HEADERS = {5: 2, 8: 4}


def total_bytes(content: bytes, leaf: dict[int, Any], details: dict[int, Any]) -> int:
    """Those of all prefixes in one chunk of a column."""
    pages = list(_pages_as_numbers(content, details))
    values = sum(count for count, _, _ in pages)
    if not values or len(details[3]) > 1 or leaf[3] == _REPEATED:
        # Nested text is taken at its worst: no text is longer than its page.
        return sum(count * size for count, size, _ in pages)
    body, rows = b"".join(page for _, _, page in pages), Long(values)
    size, start = Long(len(body)), Long(len(PARQUET))
    chunk = {1: _INT32, 2: [_DELTA_BINARY_PACKED], 3: [b"n"], 4: details[4], 5: rows, 6: size, 7: size, 9: start}
    schema = [{4: b"root", 5: 1}, {1: _INT32, 3: leaf[3], 4: b"n"}]
    footer = thrift.written({1: 1, 2: schema, 3: rows, 4: [{1: [{2: start, 3: chunk}], 2: size, 3: rows}]})
    lengths = pl.read_parquet(PARQUET + body + footer + len(footer).to_bytes(4, "little") + PARQUET)["n"]
    return int(lengths.cast(pl.Int64).abs().sum())


def _pages_as_numbers(content: bytes, details: dict[int, Any]) -> Iterator[tuple[int, int, bytes]]:
    """For each page in that encoding: its count of values, its unpacked size, and itself under a header of numbers."""
    at = details.get(11) or details[9]
    end = at + details[7]
    while at < end:
        header, start = thrift.read_struct(content, at)
        at = start + max(header[3], 0)
        for version, encoding in _HEADERS.items():
            if (own := header.get(version)) and own[encoding] == DELTA_BYTE_ARRAY:
                # Statistics are of the texts.
                plain = {number: value for number, value in own.items() if not isinstance(value, dict)}
                fields = {1: header[1], 2: header[2], 3: header[3], version: plain | {encoding: _DELTA_BINARY_PACKED}}
                yield own[1], header[2], thrift.written(fields) + content[start:at]
