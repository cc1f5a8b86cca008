"""Delimited text: its separator, and its cells."""

import csv
import io
import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl

from tercet.errors import DataError, LimitError
from tercet.io import layout
from tercet.io.formats import clean
from tercet.io.layout import Grid, Spelling
from tercet.io.limits import CELL_BYTES, COLUMN_BYTES, MAX_LINE_BYTES, Room, check_columns, most_empty_cells

_SEPARATORS = ["\t", ";", "|", ","]  # The comma comes last, since it may also be a decimal mark.
_QUOTED = re.compile(r'(?<![^\t;|,\n])"(?:[^"]++|"")*+"(?![^\t;|,\n])')
_SNIFFED_LINES = 100
# Up to this width, even a file of empty lines makes few cells for each of its bytes.
_NARROW = 32
# The first lines show the separator, the header and the types. Below this size, they are the whole file.
_SAMPLE_BYTES = 1 << 16
# One line of a wide table can fill the sample.
_FURTHER_LINES = 5
_LINE_END = re.compile(rb"\r\n?|\n")
_TEXT_COPIES, _LONG_CELL_COPIES = 4, 10
_BLOCK_BYTES = 1 << 18
_BATCH_CELLS = 1 << 20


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


def read(text: bytes, separator: str | None, spelling: Spelling, room: Room) -> pl.DataFrame:
    _check_line_lengths(text)
    start = _Start.of(text, separator, spelling)
    lines = max(_count(text, "\n"), _count(text, "\r") if b"\r" in text else 0) + 1
    _check_empty_cells(text, lines, start)
    room = room.after(start.width * COLUMN_BYTES, f"{start.width:,} columns")
    if len(start.sample) < len(text) and (table := _read_if_clean(text, start, room)) is not None:
        return table
    needed = lines * start.width * CELL_BYTES + len(text) * _TEXT_COPIES
    room.check(needed, f"{lines:,} lines of {start.width:,} fields")
    return layout.table_in(_split(text, start.separator, start.width), start.spelling, room)


def read_in_place(
    path: Path, first_lines: bytes, separator: str | None, spelling: Spelling, room: Room
) -> pl.DataFrame | None:
    """A clean file, without the copy of it that would take as long as all threads take to parse it."""
    start = _Start.of(first_lines, separator, spelling)
    is_whole_sample = len(start.sample) < len(first_lines)
    if not is_whole_sample or start.width > _NARROW:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        _check_line_lengths(text)
    return _read_if_clean(path, start, room)


def _read_if_clean(source: bytes | Path, start: _Start, room: Room) -> pl.DataFrame | None:
    """A fault in the sample is left for the reading of the whole text to name: the sample may end within quotes."""
    try:
        first_rows = _split(start.sample, start.separator, start.width)
        header = layout.find_header(first_rows)
        under = first_rows[header.first_row :]
        first = layout.first_data_row(header, under)
        # The slow way tells of any numbers that stand between the header and the table.
        if header.across or any(layout.is_figure(cell) for row in under[:first].rows() for cell in row):
            return None
        types = clean.plain_types(under[first:], start.spelling)
    except DataError:
        return None
    if not types:
        return None
    skipped = under.lines[first] - 1
    # A title with a line break in it, or lines that end in a lone return, would put the count of lines out.
    top = start.sample.split(b"\n", skipped + 1)[: skipped + 1]
    if any(line.count(b'"') % 2 or b"\r" in line[:-1] for line in top):
        return None
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    row_bytes = clean.row_bytes(start.width, types)
    # Lines need no counting if there is room even for one in each byte.
    if size * (row_bytes + 1) > room.memory:
        lines = _count(source, "\n")
        room.check(
            size + lines * row_bytes + _quoted_bytes(source) * _LONG_CELL_COPIES,
            f"{lines:,} lines of {start.width:,} fields",
        )
    rows = clean.scan(source, start.separator, skipped, first_rows.cells.columns, types)
    return None if rows is None else layout.table_under(header, rows, start.spelling, room)


def _sample(text: bytes) -> bytes:
    end = _SAMPLE_BYTES
    for _ in range(_FURTHER_LINES):
        line_end = _LINE_END.search(text, end)
        if line_end is None:
            return text
        end = line_end.end()
    return text[:end]


def _sniff(lines: list[str]) -> str:
    """The separator. Titles and empty lines that hold none are kept from the sniffer, which wants even rows."""
    # The sniffer is misled by what stands in quotes, such as the spaces and commas of " $1,200.00 ".
    lines = _QUOTED.sub("", "".join(lines)).replace('"', "").replace("'", "").split("\n")
    lines = [line for line in lines if re.search("[\t;|,]", line) and not line.startswith(("# ", "sep="))]
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    if len(present) < 2:
        return present[0] if present else ","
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
        raise LimitError(f"a cell is too long, or its quote is not closed ({error})") from error
    check_columns(width)
    return max(width, 1)


def _count(source: bytes | Path, mark: str) -> int:
    return int(_block_counts(source, mark).sum())


def _block_counts(source: bytes | Path, mark: str) -> npt.NDArray[np.int64]:
    """Several times as fast as `bytes.count`."""
    codes = np.frombuffer(source, np.uint8) if isinstance(source, bytes) else np.memmap(source, mode="r")
    blocks = (codes[start : start + _BLOCK_BYTES] for start in range(0, len(codes), _BLOCK_BYTES))
    return np.array([np.count_nonzero(block == ord(mark)) for block in blocks], np.int64)


def _quoted_bytes(source: bytes | Path) -> int:
    """Those in very long quotes, or after one that is left open."""
    quotes = _block_counts(source, '"')
    return _BLOCK_BYTES * int(np.count_nonzero((quotes == 0) & (quotes.cumsum() % 2 == 1)))


def _check_line_lengths(text: bytes | mmap.mmap) -> None:
    start = 0
    while (end := start + MAX_LINE_BYTES) < len(text):
        start = text.rfind(b"\n", start, end) + 1 or text.rfind(b"\r", start, end) + 1
        if not start:
            raise LimitError(
                f"a line is longer than {MAX_LINE_BYTES >> 20} MiB, which is the limit: write a long table"
            )


def _check_empty_cells(text: bytes, lines: int, start: _Start) -> None:
    if start.width <= _NARROW:
        return
    filled = _count(text, start.separator) + lines
    if lines * start.width - filled > (limit := most_empty_cells(filled)):
        raise LimitError(f"short rows leave out over {limit:,} cells, which is the limit: write a long table")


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
        rows, schema = _split_leniently(text, separator, width), dict.fromkeys(names, pl.String)
        # Python's lists take many times what polars does.
        batches = iter(lambda: list(islice(rows, _BATCH_CELLS // width)), [])
        return Grid.of(pl.concat(pl.DataFrame(batch, schema, orient="row") for batch in batches))


def _split_leniently(text: bytes, separator: str, width: int) -> Iterator[list[str]]:
    """Slower than polars, but it takes a quote within a field for an inch mark, and it names a faulty line."""
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(text), "utf-8"), delimiter=separator, strict=True)
    line, follows_gap = 1, False
    try:
        for row in reader:
            if any(row[width:]):
                if follows_gap and layout.is_header(row):
                    raise layout.second_table(line, row)
                raise DataError(
                    f"line {line} has {len(row)} fields, not {width}: put values that hold {separator!r} in quotes"
                )
            yield row[:width] + [""] * (width - len(row))
            line, follows_gap = reader.line_num + 1, not any(row)
    except csv.Error as error:
        raise DataError(f"a quote on line {line} is not closed at the end of its field: close or remove it") from error
