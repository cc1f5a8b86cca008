"""The `.tsf` files of the Monash forecasting archive: a header, and then a line for each series."""

import re
from dataclasses import dataclass, field

import polars as pl

from tercet.errors import DataError
from tercet.io import layout
from tercet.io.limits import CELL_BYTES, COLUMN_BYTES, Room

START = re.compile(rb"(?:#[^\r\n]*+|\s)*+@(relation|attribute)\s")

_UNITS = {
    "second": "s",
    "minute": "m",
    "hour": "h",
    "day": "d",
    "week": "w",
    "month": "mo",
    "quarter": "q",
    "year": "y",
}
_FREQUENCY = re.compile(rf"(?:([1-9]\d{{0,3}})_)?({'|'.join(_UNITS)})(?:s|ly)?")
_IRREGULAR = {"daily": "day", "half_hourly": "30_minutes"}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_MONTHS = {"mo": 1, "q": 3, "y": 12}
_LAST_YEAR = 9998
_KINDS = ("string", "numeric", "date")
# What Python takes for a line, and what an attribute takes beside each value.
_LINE_BYTES, _ATTRIBUTE_BYTES = 500, 8
_TEXT_COPIES = 6


@dataclass
class _Header:
    attributes: dict[str, str] = field(default_factory=dict)
    """The kind of each, by name."""
    frequency: str | None = None


def read(text: bytes, room: Room) -> pl.DataFrame:
    """A long table: `unique_id`, `ds`, `y` and any other attributes. Without dates, `ds` counts from 1."""
    count, breaks = text.count(b",") + text.count(b":"), max(text.count(b"\n"), text.count(b"\r"))
    taken = count * CELL_BYTES + breaks * _LINE_BYTES + len(text) * _TEXT_COPIES
    room = room.after(taken, f"{count:,} values on {breaks + 1:,} lines")
    numbered = enumerate((line.decode().strip() for line in text.splitlines()), 1)
    lines = [(number, line) for number, line in numbered if line and not line.startswith("#")]
    start = next((place + 1 for place, (_, line) in enumerate(lines) if line.lower() == "@data"), len(lines))
    if start == len(lines):
        raise DataError("there are no rows of data after a line @data")
    header = _header(lines[: start - 1])
    room.check(len(header.attributes) * (COLUMN_BYTES + count * _ATTRIBUTE_BYTES), "the values' attributes")
    numbers = [number for number, _ in lines[start:]]
    *fields, values = _fields(lines[start:], len(header.attributes))
    attributes = [
        _attribute(name, kind, cells, numbers)
        for (name, kind), cells in zip(header.attributes.items(), fields, strict=True)
    ]
    rows = _values(values, numbers)
    starts = next((column for column in attributes if column.dtype == pl.Datetime), None)
    times = rows["step"] + 1
    if starts is not None and header.frequency is not None:
        times = _stamps(starts.gather(rows["series"]), rows["step"], header.frequency)
    labels = pl.DataFrame([column for column in attributes if column is not starts])
    if "series_name" in labels and "unique_id" not in labels:
        labels = labels.rename({"series_name": "unique_id"})
    return layout.long_table(layout.with_series_names(labels, len(numbers)), rows["series"], times, rows["y"])


def _header(lines: list[tuple[int, str]]) -> _Header:
    header = _Header()
    for number, line in lines:
        key, *words = line.split()
        if key == "@attribute" and len(words) == 2 and words[1] in _KINDS and words[0] not in header.attributes:
            header.attributes[words[0]] = words[1]
        elif key == "@frequency" and len(words) == 1:
            header.frequency = words[0].lower()
        elif key in ("@attribute", "@frequency") or not key.startswith("@"):
            raise DataError(f"line {number} does not belong in the header of a .tsf file: {line[:40]!r}")
    return header


def _fields(lines: list[tuple[int, str]], attributes: int) -> list[pl.Series]:
    rows = [line.split(":") for _, line in lines]
    for (number, _), row in zip(lines, rows, strict=True):
        if len(row) != attributes + 1:
            raise DataError(f"line {number} should have {attributes + 1} parts between colons, and has {len(row)}")
    return [pl.Series(cells, dtype=pl.String).str.strip_chars() for cells in zip(*rows, strict=True)]


def _attribute(name: str, kind: str, cells: pl.Series, lines: list[int]) -> pl.Series:
    column = cells
    if kind == "numeric":
        column = cells.cast(pl.Float64, strict=False)
    elif kind == "date":
        column = cells.str.to_datetime("%Y-%m-%d %H-%M-%S", time_unit="us", strict=False)
        column = column.scatter((~cells.str.contains(r"^[0-9]{4}-") | (column.dt.year() < 1)).arg_true(), None)
    if column.has_nulls():
        row = column.is_null().arg_true()[0]
        raise DataError(f"line {lines[row]} has {cells[row][:40]!r} for '{name}', which should be {kind}")
    return column.alias(name)


def _values(lists: pl.Series, lines: list[int]) -> pl.DataFrame:
    """Each value `y`, with the index of its `series` and its `step` in that."""
    rows = lists.str.split(",").to_frame("y").with_row_index("series")
    rows = rows.with_columns(step=pl.int_ranges(pl.col("y").list.len())).explode("y", "step")
    cells = rows["y"].str.strip_chars()
    values = cells.cast(pl.Float64, strict=False)
    faults = (values.is_null() & (cells != "?")).arg_true()
    if len(faults):
        row = faults[0]
        raise DataError(f"line {lines[rows['series'][row]]} has {cells[row][:40]!r} for a value: write a number or ?")
    return rows.with_columns(y=values.fill_nan(None))


def _stamps(starts: pl.Series, steps: pl.Series, frequency: str) -> pl.Series:
    found = _FREQUENCY.fullmatch(_IRREGULAR.get(frequency, frequency))
    if found is None:
        raise DataError(f"the frequency {frequency[:40]!r} is unknown: write one such as daily or 10_minutes")
    counts, unit = steps * int(found[1] or 1), _UNITS[found[2]]
    years = counts * _MONTHS[unit] // 12 if unit in _MONTHS else counts * _SECONDS[unit] // (365 * _SECONDS["d"])
    if (starts.dt.year() + years > _LAST_YEAR).any():
        raise DataError(f"the stamps run past the year {_LAST_YEAR}: correct the frequency or the start")
    if unit in _MONTHS:
        return layout.days_if_midnights(starts.dt.offset_by(counts.cast(pl.String) + unit))
    return layout.days_if_midnights((starts.cast(pl.Int64) + counts * _SECONDS[unit] * 10**6).cast(starts.dtype))
