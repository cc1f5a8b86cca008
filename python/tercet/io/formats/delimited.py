"""Delimited text: its separator, and its cells."""

import csv
import io
import re
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

import polars as pl

from tercet.errors import DataError, LimitError
from tercet.io import layout
from tercet.io.formats import clean
from tercet.io.layout import Grid, Spelling
from tercet.io.limits import MAX_EMPTY_CELLS
from tercet.limits import MAX_COLUMNS

_SEPARATORS = ["\t", ";", "|", ","]  # The comma comes last, since it may also be a decimal mark.
_QUOTED = re.compile(r'(?<![^\t;|,\n])"(?:[^"]|"")*"(?![^\t;|,\n])')
_SNIFFED_LINES = 100
# Up to this width, even a file of empty lines makes few cells for each of its bytes.
_NARROW = 32
# The first lines show the separator, the header and the types. Below this size, they are the whole file.
_SAMPLE_BYTES = 1 << 16
# One line of a wide table can fill the sample.
_FURTHER_LINES = 5


@dataclass(frozen=True)
class _Start:
    """The first lines of a text, and what they show."""

    sample: bytes
    separator: str
    width: int
    spelling: Spelling

    @classmethod
    def of(cls, text: bytes, separator: str | None, spelling: Spelling) -> Self:
        sample = _sample(text)
        lines = list(islice(io.StringIO(sample.decode(), newline=None), _SNIFFED_LINES))
        separator = separator or _sniff(lines)
        # Where commas part the fields, the decimal mark is a point unless a number shows otherwise.
        spelling = replace(spelling, usual_decimal="." if separator == "," else None)
        return cls(sample, separator, _width(lines, separator), spelling)


def read(text: bytes, separator: str | None, spelling: Spelling) -> pl.DataFrame:
    start = _Start.of(text, separator, spelling)
    if len(start.sample) < len(text):
        _check_empty_cells(text, start.separator, start.width)
        if (table := _read_if_clean(text, start)) is not None:
            return table
    return layout.table_in(_split(text, start.separator, start.width), start.spelling)


def read_in_place(path: Path, first_lines: bytes, separator: str | None, spelling: Spelling) -> pl.DataFrame | None:
    """A clean file, without the copy of it that would take as long as all threads take to parse it."""
    start = _Start.of(first_lines, separator, spelling)
    is_whole_sample = len(start.sample) < len(first_lines)
    return _read_if_clean(path, start) if is_whole_sample and start.width <= _NARROW else None


def _read_if_clean(source: bytes | Path, start: _Start) -> pl.DataFrame | None:
    """A fault in the sample is left for the reading of the whole text to name: the sample may end within quotes."""
    try:
        first_rows = _split(start.sample, start.separator, start.width)
        header = layout.find_header(first_rows)
        types = {} if header.across else clean.plain_types(first_rows[header.first_row :], start.spelling)
    except DataError:
        return None
    if not types:
        return None
    skipped = first_rows.lines[header.first_row] - 1
    # A title with a line break in it would put the count of lines out.
    if any(line.count(b'"') % 2 or b"\r" in line[:-1] for line in start.sample.split(b"\n", skipped + 1)[:-1]):
        return None
    rows = clean.scan(source, start.separator, skipped, first_rows.cells.columns, types)
    return None if rows is None else layout.table_under(header, rows, start.spelling)


def _sample(text: bytes) -> bytes:
    end = _SAMPLE_BYTES
    for _ in range(_FURTHER_LINES):
        line_end = re.compile(rb"\r\n?|\n").search(text, end)
        if line_end is None:
            return text
        end = line_end.end()
    return text[:end]


def _sniff(lines: list[str]) -> str:
    """The separator. Titles and empty lines that hold none are kept from the sniffer, which wants even rows."""
    # The sniffer is misled by what stands in quotes, such as the spaces and commas of " $1,200.00 ".
    lines = _QUOTED.sub("", "".join(lines)).replace('"', "").replace("'", "").split("\n")
    lines = [line for line in lines if re.search("[\t;|,]", line) and not line.startswith(("# ", "sep="))]
    if not lines:
        return ","
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    try:
        return sniffer.sniff("\n".join(lines), "".join(_SEPARATORS)).delimiter
    except csv.Error as error:
        # Series of different lengths make uneven rows, and so do two tables.
        in_most = [mark for mark in _SEPARATORS if 2 * sum(mark in line for line in lines) > len(lines)]
        if len(in_most) == 1:
            return in_most[0]
        raise DataError("the rows differ in length, so their separator is unclear: pass separator=") from error


def _width(lines: list[str], separator: str) -> int:
    try:
        width = max(map(len, csv.reader(lines, delimiter=separator)), default=0)
    except csv.Error as error:
        raise DataError(f"the text is not a table: {error}") from error
    if width > MAX_COLUMNS:
        raise LimitError(f"a row has {width:,} fields, and the limit is {MAX_COLUMNS:,}")
    return max(width, 1)


def _check_empty_cells(text: bytes, separator: str, width: int) -> None:
    if width * len(text) <= MAX_EMPTY_CELLS or width <= _NARROW:
        return
    rows = max(text.count(b"\n"), text.count(b"\r"))
    if rows * (width - 1) - text.count(separator.encode()) > MAX_EMPTY_CELLS:
        raise LimitError(f"short rows leave out over {MAX_EMPTY_CELLS:,} cells, which is the limit: write a long table")


def _split(text: bytes, separator: str, width: int) -> Grid:
    """Every cell as text, title and header included."""
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # polars takes the width from the first line, which may be a short title.
    names = list(map(str, range(width)))
    try:
        ruler = separator.join(names).encode()
        return Grid.of(pl.read_csv(b"\n".join([ruler, text]), separator=separator, infer_schema=False))
    except pl.exceptions.PolarsError:
        rows = _split_leniently(text.decode(), separator, width)
        return Grid.of(pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row"))


def _split_leniently(text: str, separator: str, width: int) -> list[list[str]]:
    """Slower than polars, but it takes a quote within a field for an inch mark, and it names a faulty line."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    rows: list[list[str]] = []
    line = 1
    try:
        for row in reader:
            if any(row[width:]):
                if not any(rows[-1] if rows else "-") and layout.is_header(row):
                    raise layout.second_table(line, row)
                raise DataError(
                    f"line {line} has {len(row)} fields, not {width}: put values that hold {separator!r} in quotes"
                )
            rows.append(row[:width] + [""] * (width - len(row)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"a quote on line {line} is not closed at the end of its field: close or remove it") from error
    return rows
