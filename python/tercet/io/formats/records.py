"""JSON and JSON Lines, in the shapes that programs and web services write."""

import json
import re
from dataclasses import replace
from typing import Any

import polars as pl

from tercet.errors import DataError, LimitError
from tercet.io import layout
from tercet.io.layout import Grid, Spelling
from tercet.io.limits import MAX_EMPTY_CELLS
from tercet.limits import MAX_COLUMNS

START = re.compile(rb'\s*(\{\s*["}]|\[\s*([\[\]{]|-?[\d.]+\s*,))')

Columns = dict[str, list[Any]]

# Numbers stay as they are spelled, to be typed like the cells of any other file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_SPACE = re.compile(r"\s*")
_TIME_NAME = re.compile(r"(?i)ds|index|date|time|date.?time|timestamp|column_1")
# pandas and JavaScript write stamps as milliseconds since 1970. These are the years 1973 to 2286.
_EPOCH_MILLISECONDS = (10**11, 10**13)


def read(text: bytes, spelling: Spelling) -> pl.DataFrame:
    try:
        columns = _largest_table(_parse(text.decode()))
        cells = pl.DataFrame(
            [pl.Series(str(place), _texts(values), pl.String) for place, values in enumerate(columns.values())]
        )
    except json.JSONDecodeError as error:
        raise DataError(f"the JSON is faulty on line {error.lineno}, column {error.colno} ({error.msg})") from error
    except (RecursionError, UnicodeError) as error:
        raise DataError("the JSON is nested too deeply, or holds text that is not Unicode") from error
    rows = Grid.of(cells)
    if not len(rows):
        raise DataError("the JSON holds no table: give a list of records, or an object of columns of one length")
    header = layout.header_of(list(columns), rows)
    table = layout.table_under(header, rows, replace(spelling, usual_decimal="."))
    return table.with_columns(_from_epoch(column) for column in table.iter_columns() if _is_epoch(column))


def _parse(text: str) -> Any:
    """The one value in the text, or the list of them that JSON Lines are."""
    values, place = [], len(text) - len(text.lstrip())
    while place < len(text):
        value, place = _DECODER.raw_decode(text, place)
        values.append(value)
        space = _SPACE.match(text, place)
        place = space.end() if space else place
    return values[0] if len(values) == 1 else values


def _largest_table(value: Any) -> Columns:
    """Services wrap their table in notes about it, so all that are nested in `value` compete by their cells."""
    own = _as_table(value)
    if own and _is_flat(own):
        return own
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    nested = [_largest_table(part) for part in parts if isinstance(part, dict | list)]
    return max([own, *nested], key=lambda table: sum(map(len, table.values())))


def _is_flat(table: Columns) -> bool:
    return not any(isinstance(cell, dict | list) for values in table.values() for cell in values[:2])


def _as_table(value: Any) -> Columns:
    if isinstance(value, list):
        return _from_list(value, None)
    if not isinstance(value, dict) or not value:
        return {}
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        columns = _from_list(value["data"], list(map(str, value["columns"])))
        return _with_index(value.get("index"), columns)
    # Keys that are dates or row numbers, each with its record or its value.
    if all(map(layout.is_figure, value)):
        return _with_index(list(value), _from_list(list(value.values()), None))
    parts = list(value.values())
    if all(isinstance(part, dict) and part and all(map(layout.is_figure, part)) for part in parts):
        index = list(dict.fromkeys(key for part in parts for key in part))
        _check_size(len(index), len(parts), sum(map(len, parts)))
        return _with_index(index, {name: [part.get(key) for key in index] for name, part in value.items()})
    lists = {name: part for name, part in value.items() if isinstance(part, list) and part}
    return lists if len(set(map(len, lists.values()))) == 1 and _is_flat(lists) else {}


def _from_list(rows: list[Any], names: list[str] | None) -> Columns:
    if all(isinstance(row, dict) for row in rows):
        records = list(map(_flattened, rows))
    elif all(isinstance(row, list) for row in rows):
        if names is None and layout.is_header(_texts(rows[0])):
            names, rows = _texts(rows[0]), rows[1:]
        names = names or [f"column_{place + 1}" for place in range(max(map(len, rows), default=0))]
        records = [dict(zip(names, row, strict=False)) for row in rows]
    else:
        return {"y": rows}
    names = list(dict.fromkeys(name for record in records for name in record))
    _check_size(len(records), len(names), sum(map(len, records)))
    return {name: [record.get(name) for record in records] for name in names}


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """{"a": {"b": 1}} gives the column `a.b`."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{inner}": cell for inner, cell in _flattened(value).items()}
        else:
            flat[name] = value
    return flat


def _with_index(index: Any, columns: Columns) -> Columns:
    """Row numbers are left out, as in any other file."""
    if not isinstance(index, list) or any(len(values) != len(index) for values in columns.values()):
        return columns
    return columns if index[:1] in (["0"], ["1"]) else {"index": index} | columns


def _check_size(rows: int, columns: int, cells: int) -> None:
    if columns > MAX_COLUMNS or rows * columns - cells > MAX_EMPTY_CELLS:
        raise LimitError(
            f"{rows:,} records have {columns:,} different keys, and the limits are {MAX_COLUMNS:,} keys and "
            f"{MAX_EMPTY_CELLS:,} absent values: give each record the same keys"
        )


def _texts(values: list[Any]) -> list[str]:
    return [value if isinstance(value, str) else "" if value is None else json.dumps(value) for value in values]


def _is_epoch(column: pl.Series) -> bool:
    if not (_TIME_NAME.fullmatch(column.name) and column.dtype.is_integer()):
        return False
    # Digits such as 202403011330 are a stamp too, but not of whole seconds.
    return bool((column.is_between(*_EPOCH_MILLISECONDS) & (column % 1000 == 0)).all())


def _from_epoch(column: pl.Series) -> pl.Series:
    return layout.days_if_midnights((column * 1000).cast(pl.Datetime("us")))
