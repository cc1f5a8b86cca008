"""The table of `events=`, as plain values that can be hashed, pickled and saved with a model's other options."""

from functools import cached_property
from typing import Any, NamedTuple

from tercet import _core, options
from tercet.errors import DataError, OptionError
from tercet.tables.backends import listed_columns
from tercet.tables.cells import plain_value, value_text

NAME = "name"
WINDOW = ("before", "after")


class Event(NamedTuple):
    """One row, with its date as local days since 1970."""

    day: int
    name: str
    before: int
    after: int


class Events(dict[str, tuple[Any, ...]]):
    """Each column's values, with dates as ISO text. It is never changed."""

    def __hash__(self) -> int:  # type: ignore[override]
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.items()))

    def __reduce__(self) -> Any:
        # Without the hash, which differs from one process to the next.
        return Events, (dict(self),)

    def __repr__(self) -> str:
        return f"<{len(self[NAME]):,} events>"


def plain_events(table: Any) -> Events | None:
    """Any kind of table, a dict of columns or a list of records, checked as far as that needs no data."""
    if table is None or isinstance(table, Events):
        return table
    try:
        columns = {name: list(map(plain_value, column)) for name, column in listed_columns(table, "events").items()}
    except DataError as error:
        raise OptionError(str(error)) from None
    if not any(columns.values()):
        return None
    if NAME not in columns or len(columns.keys() - {NAME, *WINDOW}) == 0:
        raise OptionError(
            f"events needs a column '{NAME}' and one of dates, and may have 'before', 'after' and id columns: its "
            f"columns are {options.listed(columns)}"
        )
    columns[NAME] = ["" if name is None else value_text(name).strip() for name in columns[NAME]]
    if "" in columns[NAME]:
        raise OptionError(f"row {columns[NAME].index('')} of events has no name: give it one")
    for side in columns.keys() & WINDOW:
        days = {count: _days(side, count) for count in set(columns[side])}
        columns[side] = [days[count] for count in columns[side]]
    return Events({name: tuple(values) for name, values in columns.items()})


def _days(side: str, count: Any) -> int:
    return 0 if count is None else options.whole_number(f"'{side}' in events", count, 0, _core.MAX_EVENT_DAYS)
