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

_INDEX_AS_KEY = re.compile(rb'"primaryKey":\s*\[\s*"index"\s*\]')
_SPACE = re.compile(r"\s*")
_TIME_NAME = re.compile(r"(?i)^(ds|index|column_1|\d+)$|date|time|stamp|day|week|month|period|(_a|(?-i:A))t$")
# pandas and JavaScript write stamps as milliseconds since 1970. The furthest is weeks to centuries from then.
_EPOCH_MILLISECONDS = (10**9, 10**13)
_MINUTE, _DAY = 60_000, 86_400_000
# So many amounts are not all whole minutes by chance.
_SURE_VALUES = 12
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
    table = table.with_columns(_from_epoch(column) for column in table.iter_columns() if _is_epoch(column))
    return _without_row_numbers(table, _INDEX_AS_KEY.search(text) is not None)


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
    if not column.dtype.is_integer() or not _EPOCH_MILLISECONDS[0] < column.abs().max() < _EPOCH_MILLISECONDS[1]:  # type: ignore[operator]
        return False
    if (column % _DAY == 0).all() or ((column % _MINUTE == 0).all() and column.n_unique() >= _SURE_VALUES):
        return True
    # Digits such as 202403011330 are a stamp too, but not of whole seconds. Seconds since 1970 are fewer than these.
    is_far = (column.abs() > 10 * _EPOCH_MILLISECONDS[0]).all()
    return bool(_TIME_NAME.search(column.name) and is_far and (column % 1000 == 0).all())


def _without_row_numbers(table: pl.DataFrame, is_key: bool) -> pl.DataFrame:
    """pandas writes its own as a column `index`. `is_key` says that the file calls it that."""
    if "index" not in table or not table["index"].dtype.is_integer() or table.width == 1:
        return table
    counts_up = table["index"].equals(pl.int_range(table.height, eager=True))
    is_dated = any(kind.is_temporal() for kind in table.dtypes)
    return table.drop("index") if counts_up or (is_key and is_dated) else table


def _from_epoch(column: pl.Series) -> pl.Series:
    return layout.days_if_midnights((column * 1000).cast(pl.Datetime("us")))
