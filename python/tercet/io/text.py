"""Delimited text as a grid of cells."""

from __future__ import annotations

import csv
import io
import re
from itertools import islice

import charset_normalizer
import polars as pl

from tercet.errors import DataError, OptionError

_SEPARATORS = ["\t", ";", "|", ","]  # The comma comes last, since it may also be a decimal mark.
_QUOTED = re.compile(r'(?<![^\t;|,\n])"(?:[^"]|"")*"(?![^\t;|,\n])')
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 1 << 16


def decode(content: bytes, encoding: str | None) -> str:
    """The text, with `\\n` for every kind of line end."""
    if encoding is None:
        readings = charset_normalizer.from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"])
        # The library ranks by likeness to prose, which a table is not. Valid UTF-8 is no accident.
        best = max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset, default=None)
        text = None if best is None else str(best)
    else:
        try:
            text = content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, TypeError, ValueError) as error:
            raise OptionError(f"encoding={encoding!r} does not fit: {error}") from error
    if text is None or "\0" in text:
        raise DataError(
            "this is not Parquet, Excel, or text in UTF-8, UTF-16 or Windows-1252: unpack it, or pass encoding="
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def sniff(text: str) -> str:
    """The separator. Titles and empty lines that hold none are kept from the sniffer, which wants even rows."""
    # The sniffer is misled by what stands in quotes, such as the spaces and commas of " $1,200.00 ".
    lines = _QUOTED.sub('""', "\n".join(_sample(text))).split("\n")
    lines = [line for line in lines if re.search("[\t;|,]", line) and not line.startswith(("# ", "sep="))]
    if not lines:
        return ","
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    try:
        return sniffer.sniff("\n".join(lines), "".join(_SEPARATORS)).delimiter
    except csv.Error as error:
        raise DataError("the rows differ in length, so their separator is unclear: pass separator=") from error


def split(text: str, separator: str) -> pl.DataFrame:
    """Every cell as text, one row for each line, title and header included."""
    try:
        width = max(map(len, csv.reader(_sample(text), delimiter=separator)))
    except csv.Error as error:
        raise DataError(f"the text is not a table: {error}") from error
    # polars takes the width from the first line, which may be a short title.
    ruler = separator.join(map(str, range(max(width, 1))))
    try:
        return pl.read_csv(f"{ruler}\n{text}".encode(), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise DataError(_fault(text, separator, width) or str(error).splitlines()[0]) from error


def _sample(text: str) -> list[str]:
    end = text.find("\n", _SAMPLE_CHARACTERS)
    for _ in range(5):  # A few lines more, as one line of a wide table can fill the sample.
        end = end if end < 0 else text.find("\n", end + 1)
    return list(islice((text if end < 0 else text[:end]).split("\n"), _SAMPLE_LINES))


def _fault(text: str, separator: str, width: int) -> str | None:
    """The first malformed line, which polars' errors do not name."""
    rows, line = csv.reader(io.StringIO(text), delimiter=separator, strict=True), 1
    try:
        for row in rows:
            if len(row) > width:
                return f"line {line} has {len(row)} fields, not {width}: put values that hold {separator!r} in quotes"
            line = rows.line_num + 1
    except csv.Error:
        return f"a quote on line {line} is not closed at the end of its field: close or remove it"
    return None
