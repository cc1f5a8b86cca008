"""JSON and JSON Lines, as a table. `json_parts` finds the rows, and `json_columns` turns them into columns."""

import json
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import polars as pl

from tercet.errors import DataError, LimitError
from tercet.io import layout
from tercet.io.formats import json_parts
from tercet.io.formats.json_columns import Builder, texts
from tercet.io.layout import Grid, Spelling
from tercet.io.limits import COLUMN_BYTES, Room

START = re.compile(rb'\s*+(\{\s*+["}]|\[\s*+([\[\]{]|-?[\d.]++\s*+,))')

_SPACE = re.compile(r"\s*")
_TIME_NAME = re.compile(r"(?i)ds|index|date|time|date.?time|timestamp|column_1")
# pandas and JavaScript write stamps as milliseconds since 1970. These are the years 1973 to 2286.
_EPOCH_MILLISECONDS = (10**11, 10**13)
# What Python takes for each value, for each object or list, and at most for each byte of their text.
_VALUE_BYTES, _CONTAINER_BYTES, _TEXT_BYTES = 100, 400, 6


def read(text: bytes, key: str | None, spelling: Spelling, room: Room) -> pl.DataFrame:
    containers = text.count(b"{") + text.count(b"[")
    values = text.count(b",") + containers
    parsed = values * _VALUE_BYTES + containers * _CONTAINER_BYTES + len(text) * _TEXT_BYTES
    room = room.after(parsed, f"{len(text):,} bytes of JSON with {values:,} values")
    try:
        columns = json_parts.table(_parse(text.decode()), key, Builder(room, values))
        room.check(len(columns) * COLUMN_BYTES, f"{len(columns):,} keys")
        cells = pl.DataFrame(
            [pl.Series(str(place), texts(column), pl.String) for place, column in enumerate(columns.values())]
        )
    except json.JSONDecodeError as error:
        raise DataError(f"the JSON is faulty on line {error.lineno}, column {error.colno} ({error.msg})") from error
    except UnicodeError as error:
        raise DataError("the JSON holds text that is not Unicode") from error
    except RecursionError:
        raise LimitError("the JSON is nested too deeply: give a list of records") from None
    rows = Grid.of(cells)
    if not len(rows):
        raise DataError("the JSON holds no table: give a list of records, or an object of columns of one length")
    header = layout.header_of(list(columns), rows)
    table = layout.table_under(header, rows, replace(spelling, usual_decimal="."), room)
    return table.with_columns(_from_epoch(column) for column in table.iter_columns() if _is_epoch(column))


def _parse(text: str) -> Any:
    """The one value in the text, or the list of them that JSON Lines are."""
    # Numbers stay as they are spelled, to be typed like the cells of any other file.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_object)
    values, place = [], len(text) - len(text.lstrip())
    while place < len(text):
        value, place = decoder.raw_decode(text, place)
        values.append(value)
        space = _SPACE.match(text, place)
        place = space.end() if space else place
    return values[0] if len(values) == 1 else values


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep only the last value of a key that comes twice."""
    found = dict(pairs)
    if len(found) < len(pairs) and (lost := [key for key, value in pairs if found[key] != value]):
        count = Counter(key for key, _ in pairs)[lost[0]]
        raise DataError(f"an object has the key {lost[0][:40]!r} {count} times: give each value its own key")
    return found


def _is_epoch(column: pl.Series) -> bool:
    if not (_TIME_NAME.fullmatch(column.name) and column.dtype.is_integer()):
        return False
    # Digits such as 202403011330 are a stamp too, but not of whole seconds.
    return bool((column.is_between(*_EPOCH_MILLISECONDS) & (column % 1000 == 0)).all())


def _from_epoch(column: pl.Series) -> pl.Series:
    return layout.days_if_midnights((column * 1000).cast(pl.Datetime("us")))
