"""A file goes in, and its table comes out. The first bytes tell the format, and each has a module."""

import codecs
from pathlib import Path

import polars as pl

from tercet import _core
from tercet.errors import DataError, OptionError
from tercet.io.formats import archives, columnar, delimited, records, tsf, workbook
from tercet.io.layout import Spelling
from tercet.io.limits import Room
from tercet.io.paths import reading

# Enough to hold the sample of a delimited text.
_FIRST_BYTES = 1 << 17
# A byte may become three of UTF-8, which are copied once.
_DECODING_BYTES = 6


def read(
    path: Path, sheet: str | None, separator: str | None, encoding: str | None, spelling: Spelling
) -> pl.DataFrame:
    with reading(path) as file:
        if path.is_file():
            size = path.stat().st_size
            room = Room.of(size)
            lines = file.read(_FIRST_BYTES).rpartition(b"\n")[0].removeprefix(codecs.BOM_UTF8)
            if (
                encoding is None
                and _is_delimited_utf8(lines)
                and (table := delimited.read_in_place(path, lines, separator, spelling, room)) is not None
            ):
                return table
            room.check(size, "the file")
            file.seek(0)
        content = file.read()
    room = Room.of(len(content))
    content, sheet = archives.unpack(content, sheet, room)
    if content.startswith(columnar.SIGNATURES):
        return columnar.read(content, room)
    if content.startswith(workbook.SIGNATURES):
        return workbook.read(content, sheet, spelling, room)
    room.check(len(content) * (1 if content.isascii() else _DECODING_BYTES), "the text")
    text = _to_utf8(content, encoding)
    if separator is None and records.START.match(text, 0, _FIRST_BYTES):
        return records.read(text, sheet, spelling, room)
    if separator is None and tsf.START.match(text, 0, _FIRST_BYTES):
        return tsf.read(text, room)
    return delimited.read(text, separator, spelling, room)


def _is_delimited_utf8(lines: bytes) -> bool:
    """Every binary format has a zero byte or invalid UTF-8 near its start."""
    if len(lines) < _FIRST_BYTES // 2 or b"\0" in lines or records.START.match(lines) or tsf.START.match(lines):
        return False
    return lines.decode(errors="ignore").encode() == lines


def _to_utf8(content: bytes, encoding: str | None) -> bytes:
    try:
        text = _core.to_utf8(content) if encoding is None else content.decode(encoding).encode()
    except DataError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise OptionError(f"encoding={encoding!r} does not fit: {error}") from error
    if b"\0" in text:
        raise DataError("this is not text, a workbook, Parquet or Arrow: unpack it, or pass encoding=")
    return text.removeprefix(codecs.BOM_UTF8)
