"""A file goes in, and its table comes out. The first bytes tell the format, and each has a module."""

import codecs
from pathlib import Path

import polars as pl

from tercet import _core
from tercet.errors import DataError, OptionError
from tercet.io.formats import archives, columnar, delimited, records, tsf, workbook
from tercet.io.layout import Spelling
from tercet.io.paths import reading

# Enough to hold the sample of a delimited text.
_FIRST_BYTES = 1 << 17


def read(
    path: Path, sheet: str | None, separator: str | None, encoding: str | None, spelling: Spelling
) -> pl.DataFrame:
    with reading(path) as file:
        if encoding is None and path.is_file():
            lines = file.read(_FIRST_BYTES).rpartition(b"\n")[0].removeprefix(codecs.BOM_UTF8)
            if (
                _is_delimited_utf8(lines)
                and (table := delimited.read_in_place(path, lines, separator, spelling)) is not None
            ):
                return table
            file.seek(0)
        content = file.read()
    content, sheet = archives.unpack(content, sheet)
    if content.startswith(columnar.SIGNATURES):
        return columnar.read(content)
    if content.startswith(workbook.SIGNATURES):
        return workbook.read(content, sheet, spelling)
    text = _to_utf8(content, encoding)
    if separator is None and records.START.match(text):
        return records.read(text, spelling)
    if separator is None and tsf.START.match(text):
        return tsf.read(text)
    return delimited.read(text, separator, spelling)


def _is_delimited_utf8(lines: bytes) -> bool:
    """Every binary format has a zero byte or invalid UTF-8 near its start."""
    if len(lines) < _FIRST_BYTES // 2 or b"\0" in lines or records.START.match(lines) or tsf.START.match(lines):
        return False
    return lines.decode(errors="ignore").encode() == lines


def _to_utf8(content: bytes, encoding: str | None) -> bytes:
    try:
        text = _core.to_utf8(content) if encoding is None else content.decode(encoding).encode()
    except (LookupError, TypeError, ValueError) as error:
        raise OptionError(f"encoding={encoding!r} does not fit: {error}") from error
    if b"\0" in text:
        raise DataError("this is not text, a workbook, Parquet or Arrow: unpack it, or pass encoding=")
    return text.removeprefix(codecs.BOM_UTF8)
