"""Thrift's compact protocol, in which Parquet writes its footer and the headers of its pages."""

from typing import Any


class Long(int):
    """A number that is written as one of 64 bits."""


def read_struct(content: bytes, at: int) -> tuple[dict[int, Any], int]:
    """A struct in Thrift's compact protocol, and where it ends."""
    fields, number = {}, 0
    while head := content[at]:
        at += 1
        if head >> 4:
            number += head >> 4
        else:
            number, at = _value(content, at, 4)
        # A flag's value is in its head.
        kind = head & 15
        fields[number], at = _value(content, at, kind) if kind > 2 else (kind == 1, at)
    return fields, at + 1


def _value(content: bytes, at: int, kind: int) -> tuple[Any, int]:
    """Whole numbers, bytes, lists and structs. All else is passed over."""
    if 4 <= kind <= 6:
        zigzag, at = _varint(content, at)
        return (zigzag >> 1) ^ -(zigzag & 1), at
    if kind == 8:
        length, at = _varint(content, at)
        return content[at : at + length], at + length
    if kind == 12:
        return read_struct(content, at)
    if kind in (9, 10):
        head, items = content[at], []
        count, at = _varint(content, at + 1) if head >> 4 == 15 else (head >> 4, at + 1)
        if count > len(content) - at:
            raise ValueError("a list in its footer runs past the end")
        for _ in range(count):
            item, at = _value(content, at, head & 15)
            items.append(item)
        return items, at
    return None, at + {1: 1, 2: 1, 3: 1, 7: 8}[kind]


def _varint(content: bytes, at: int) -> tuple[int, int]:
    if content[at] < 128:
        return content[at], at + 1
    value = 0
    for place in range(10):
        value |= (content[at + place] & 127) << 7 * place
        if content[at + place] < 128:
            return value, at + place + 1
    raise ValueError("a number in its footer has no end")


def written(fields: dict[int, Any]) -> bytes:
    """A struct of flags, whole numbers from 0, bytes, structs, and lists that are not empty."""
    parts = []
    for number, value in fields.items():
        kind, content = (2 - value, b"") if isinstance(value, bool) else _written(value)
        parts += [bytes([kind]), _as_varint(2 * number), content]
    return b"".join(parts) + b"\0"


def _written(value: Any) -> tuple[int, bytes]:
    """A value's kind, and its bytes."""
    if isinstance(value, int):
        return 6 if isinstance(value, Long) else 5, _as_varint(2 * value)
    if isinstance(value, bytes):
        return 8, _as_varint(len(value)) + value
    if isinstance(value, dict):
        return 12, written(value)
    kinds, items = zip(*map(_written, value), strict=True)
    return 9, bytes([0xF0 | kinds[0]]) + _as_varint(len(items)) + b"".join(items)


def _as_varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _as_varint(value >> 7)
