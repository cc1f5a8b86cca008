"""What the footer of a Parquet or Arrow file says of its size, which polars does not tell before it reads all."""

import struct
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from tercet.io.formats import thrift

PARQUET, ARROW = b"PAR1", b"ARROW1"
# The marker before the length of each message, since Arrow 0.15. A stream has only messages, and no footer.
ARROW_STREAM = b"\xff" * 4
_DICTIONARY = 2

# polars holds each text, and each place in a list, in so many bytes.
_VIEW_BYTES = 16
# By Parquet's number for each physical type. The last two are text, and bytes of a fixed length.
_VALUE_BYTES = (1, 4, 8, 12, 4, 8, _VIEW_BYTES, _VIEW_BYTES)
_TEXT = 6
DELTA_BYTE_ARRAY = 7
# polars holds these in fewer bytes than Parquet's types have.
_NARROW_BYTES: dict[Any, int] = {pl.Int8: 1, pl.UInt8: 1, pl.Int16: 2, pl.UInt16: 2, pl.Categorical: 4, pl.Enum: 4}
# What polars adds to each value of Arrow's buffers.
_ADDED_BYTES: dict[Any, int] = {pl.String: _VIEW_BYTES, pl.Binary: _VIEW_BYTES, pl.Categorical: 4, pl.Enum: 4}
# Rows share the texts of a dictionary, but making categories goes through each row's. So a part of that counts.
_SHARED_TEXT = 16


@dataclass
class Claim:
    """What a file holds once it is unpacked."""

    values: int = 0
    kept: int = 0
    """The bytes of the table."""
    passing: int = 0
    """The most bytes that one piece takes beside those, while it is unpacked."""
    end: int = 0
    """Where the last of the values lies in the file."""
    prefixed: list[tuple[dict[int, Any], dict[int, Any]]] = field(default_factory=list)
    """The column and the details of each chunk whose texts repeat the starts of others, which `kept` leaves out."""


def footer_start(content: bytes) -> int:
    """Both formats end in their footer, its length and their signature."""
    signature = PARQUET if content.startswith(PARQUET) else ARROW
    end = len(content) - len(signature) - 4
    start = end - int.from_bytes(content[end : end + 4], "little")
    if start < len(signature) or not content.endswith(signature):
        raise ValueError("its end is missing")
    return start


def schema_span(content: bytes) -> slice:
    """The bytes that hold the schema: the footer, or a stream's first message."""
    if content.startswith(ARROW_STREAM):
        return slice(0, 8 + struct.unpack_from("<I", content, 4)[0])
    return slice(footer_start(content), len(content))


def _blocks(content: bytes) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
    """The start, the header's size and the body's size of each dictionary, and of each batch of rows."""
    if not content.startswith(ARROW_STREAM):
        footer = _Flat(content, footer_start(content))
        return footer.structs(2, "<qi4xq"), footer.structs(3, "<qi4xq")
    dictionaries: list[tuple[int, ...]] = []
    batches: list[tuple[int, ...]] = []
    start = schema_span(content).stop
    while start < len(content) and (length := struct.unpack_from("<I", content, start + 4)[0]):
        message = _Flat(content, start + 8)
        block = start, 8 + length, max(message.number(3), 0)
        (dictionaries if content[message.field(1)] == _DICTIONARY else batches).append(block)
        start = sum(block)
    if not 0 <= len(content) - start <= 8:
        raise ValueError("its end is missing, or other bytes follow it")
    return dictionaries, batches


def of_parquet(content: bytes, schema: pl.Schema) -> Claim:
    """Fields go by their numbers in parquet.thrift."""
    footer, _ = thrift.read_struct(content, footer_start(content))
    leaves = [element for element in footer[2] if 1 in element]
    narrow = {name.encode(): _NARROW_BYTES.get(dtype.base_type()) for name, dtype in schema.items()}
    claim = Claim()
    for group in footer[4]:
        for leaf, chunk in zip(leaves, group[1], strict=True):
            details = chunk[3]
            path, values, unpacked = details[3], max(details[5], group[3], 0), max(details[6], 0)
            width = narrow.get(path[0]) or max(_VALUE_BYTES[leaf[1]], leaf.get(2, 0))
            width += _VIEW_BYTES // 2 * (len(path) - 1)
            if leaf[1] == _TEXT and details.get(11):
                page, _ = thrift.read_struct(content, details[11])
                width += max(page[2], 0) // max(page.get(7, {}).get(1, values), 1) // _SHARED_TEXT
            if leaf[1] == _TEXT and DELTA_BYTE_ARRAY in details[2]:
                claim.prefixed.append((leaf, details))
            claim.values += values
            claim.kept += values * width + (unpacked if leaf[1] == _TEXT else 0)
            claim.passing = max(claim.passing, 2 * unpacked, values * width)
            claim.end = max(claim.end, (details.get(11) or details[9]) + details[7])
    return claim


def of_arrow(content: bytes, schema: pl.Schema) -> Claim:
    """Fields go by their places in File.fbs and Message.fbs."""
    claim = Claim()
    row_bytes = sum(_ADDED_BYTES.get(dtype.base_type(), 0) for dtype in schema.values())
    dictionaries, batches = _blocks(content)
    for place, (start, header_size, body_size) in enumerate(dictionaries + batches):
        batch = _Flat(content, start + (8 if content.startswith(ARROW_STREAM, start) else 4)).table(2)
        if place < len(dictionaries):
            batch = batch.table(1)
        lengths, body = [length for length, _ in batch.structs(1, "<QQ")], start + header_size
        sizes = [
            max(size, struct.unpack_from("<q", content, body + offset)[0]) if size and batch.field(3) else size
            for offset, size in batch.structs(2, "<QQ")
        ]
        rows = max(batch.number(0), 0)
        nested = max(sum(lengths) - rows * len(schema), 0)
        # A column of nulls has no buffer, and takes a bit for each.
        size = sum(sizes) + rows * row_bytes + nested * _VIEW_BYTES + sum(lengths) // 8
        claim.values += sum(lengths)
        claim.kept += size
        claim.passing = max(claim.passing, sum(sizes) if batch.field(3) else 0)
        claim.end = max(claim.end, body + body_size)
    return claim


class _Flat:
    """The FlatBuffers table that the offset at `pointer` leads to."""

    def __init__(self, content: bytes, pointer: int) -> None:
        self._content = content
        self._start = pointer + self._number("<I", pointer)

    def _number(self, layout: str, at: int) -> int:
        return int(struct.unpack_from(layout, self._content, at)[0])

    def field(self, place: int) -> int:
        """Where a field lies, or 0 if it is absent."""
        slots, slot = self._start - self._number("<i", self._start), 4 + 2 * place
        offset = self._number("<H", slots + slot) if slot < self._number("<H", slots) else 0
        return offset and self._start + offset

    def number(self, place: int) -> int:
        return self.field(place) and self._number("<q", self.field(place))

    def table(self, place: int) -> "_Flat":
        return _Flat(self._content, self.field(place))

    def structs(self, place: int, layout: str) -> list[tuple[int, ...]]:
        if not (pointer := self.field(place)):
            return []
        start = pointer + self._number("<I", pointer) + 4
        end = start + self._number("<I", start - 4) * struct.calcsize(layout)
        return list(struct.iter_unpack(layout, self._content[start:end]))
