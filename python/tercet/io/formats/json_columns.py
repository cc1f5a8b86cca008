"""JSON's records and rows as columns, which are counted before they are made."""

import json
from itertools import chain, zip_longest
from typing import Any

from tercet.errors import DataError, LimitError
from tercet.io import layout
from tercet.io.limits import CELL_BYTES, Room, most_empty_cells

Columns = dict[str, list[Any]]

_LONGEST_NAME = 1000


class Builder:
    """Makes the columns of one file, which has `values` in all."""

    def __init__(self, room: Room, values: int) -> None:
        self._room, self._values = room, values
        self._cells = 0

    def reserve(self, rows: int, columns: int) -> None:
        self._room.check_keys(columns)
        self._cells += rows * columns
        if self._cells - self._values > most_empty_cells(self._values):
            raise LimitError(
                f"{rows:,} records have {columns:,} different keys, which leaves out more values than the limit of "
                f"{most_empty_cells(self._values):,}: give each record the same keys"
            )
        self._room.check(self._cells * CELL_BYTES // 2, f"{self._cells:,} cells")

    def from_records(self, records: list[dict[str, Any]], prefix: str = "") -> Columns:
        """{"a": {"b": 1}} gives the column `a.b`."""
        keys = dict.fromkeys(chain.from_iterable(records))
        self.reserve(len(records), len(keys))
        columns: Columns = {}
        for key in keys:
            name, cells = prefix + key, [record.get(key) for record in records]
            if len(name) > _LONGEST_NAME:
                raise LimitError(
                    f"the keys {name[:40]!r}... make a name of over {_LONGEST_NAME:,} letters: shorten them"
                )
            found = {name: cells}
            if dict in set(map(type, cells)):
                inner = self.from_records([cell if type(cell) is dict else {} for cell in cells], f"{name}.")
                plain = [None if type(cell) is dict else cell for cell in cells]
                found = inner if plain.count(None) == len(plain) else {name: plain} | inner
            if twice := found.keys() & columns.keys():
                raise DataError(f"2 columns are named '{min(twice)}': give each its own name")
            columns |= found
            self._room.check_keys(len(columns))
        return columns

    def from_rows(self, rows: list[list[Any]], names: list[str] | None) -> Columns:
        if names is None and layout.is_header(texts(rows[0])):
            names, rows = texts(rows[0]), rows[1:]
        width = max(map(len, rows), default=0)
        self.reserve(len(rows), width)
        names = names or [f"column_{place + 1}" for place in range(width)]
        columns = dict(zip(names, map(list, zip_longest(*rows)), strict=False))
        if len(columns) < width:
            raise DataError(f"a row has {width} values under {len(set(names))} names: give each column its own name")
        return columns


def texts(values: list[Any]) -> list[str]:
    return [value if type(value) is str else "" if value in (None, []) else json.dumps(value) for value in values]
