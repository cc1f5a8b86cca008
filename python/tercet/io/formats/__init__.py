"""A file's bytes go in, and its table comes out. The first bytes tell the format, and each has a module."""

import codecs

import polars as pl

from tercet import _core
from tercet.errors import DataError, OptionError
from tercet.io.formats import archives, columnar, delimited, records, tsf, workbook
from tercet.io.layout import Spelling


def read(
    content: bytes, sheet: str | None, separator: str | None, encoding: str | None, spelling: Spelling
) -> pl.DataFrame:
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


def _to_utf8(content: bytes, encoding: str | None) -> bytes:
    try:
        text = _core.to_utf8(content) if encoding is None else content.decode(encoding).encode()
    except (LookupError, TypeError, ValueError) as error:
        raise OptionError(f"encoding={encoding!r} does not fit: {error}") from error
    if b"\0" in text:
        raise DataError("this is not text, a workbook, Parquet or Arrow: unpack it, or pass encoding=")
    return text.removeprefix(codecs.BOM_UTF8)
