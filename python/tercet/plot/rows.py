"""A result table of any kind, as the arrays and names that a plot needs."""

from __future__ import annotations

import datetime
import zoneinfo
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tercet.errors import OptionError
from tercet.options import listed, shown
from tercet.tables import BLANK, Batch, Floats, Frame, Ints, open_table, read_numbers, read_time, value_text

# A series' value of each id column, as text. It is empty in a column that a hierarchy sums over.
Key = tuple[str, ...]


class Labels(NamedTuple):
    """A column as its distinct texts, of which the last is the empty one of a blank, and each row's among them."""

    texts: list[str]
    codes: NDArray[Any]


class Times(NamedTuple):
    """Datetimes or numbers. If there is a zone, the datetimes are in UTC."""

    stamps: NDArray[Any]
    zone: datetime.tzinfo | None


class _Columns:
    """Reads each column of a table once, however many series are taken from it."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.numbers = cache(partial(_numbers, frame))
        self.labels = cache(partial(_labels, frame))
        self.times = cache(partial(_times, frame))


def _numbers(frame: Frame, name: str) -> Floats:
    return read_numbers(frame.column(name))


def _labels(frame: Frame, name: str) -> Labels:
    codes, values = frame.column(name).distinct()
    return Labels([*map(value_text, values), ""], codes.astype(np.int64) % (len(values) + 1))


def _times(frame: Frame, name: str) -> Times:
    ticks, time = read_time(frame.column(name), None)
    if not time.unit:
        return Times(np.where(ticks == BLANK, np.nan, ticks), None)
    stamps = ticks.view(f"datetime64[{time.unit}]").astype("datetime64[us]")
    if time.zone and time.zone[0] in "+-":
        return Times(stamps, datetime.datetime.strptime(time.zone, "%z").tzinfo)
    return Times(stamps, zoneinfo.ZoneInfo(time.zone) if time.zone else None)


@dataclass(frozen=True)
class Rows:
    """Some rows of a table. Indexing gives a column of numbers."""

    columns: _Columns
    chosen: Ints
    # The table's names for those of its own columns that share a name with an id.
    headings: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Any, role: str = "the table") -> Self:
        frame = open_table(table, role)
        return cls(_Columns(frame), np.arange(frame.rows))

    def __len__(self) -> int:
        return len(self.chosen)

    def __getitem__(self, name: str) -> Floats:
        return self.columns.numbers(self.headings.get(name, name))[self.chosen]

    @property
    def frame(self) -> Frame:
        return self.columns.frame

    @property
    def names(self) -> list[str]:
        return list(self.frame.places)

    def before(self, name: str) -> list[str]:
        """The columns in front of one: the ids, in a result."""
        return self.names[: self.frame.places[name]]

    def take(self, rows: NDArray[Any]) -> Rows:
        return replace(self, chosen=self.chosen[rows])

    @staticmethod
    def joined(parts: Sequence[Rows]) -> Rows:
        """Parts of one table, in turn."""
        return replace(parts[0], chosen=np.concatenate([part.chosen for part in parts]))

    def past_ids(self, batch: Batch) -> Rows:
        """These rows of a result, where a name such as "model" means the result's own column, and never an id."""
        return replace(self, headings={name: batch.heading(name) for name in batch.layout.key_names})

    def labels(self, name: str) -> Labels:
        texts, codes = self.columns.labels(self.headings.get(name, name))
        return Labels(texts, codes[self.chosen])

    def table(self) -> Any:
        """These rows as a table of the kind that they came from."""
        frame = self.frame
        return frame.table({name: frame.column(name).take(self.chosen) for name in self.names})

    def text(self, name: str) -> list[str]:
        """A column as text, which is empty for a blank."""
        texts, codes = self.labels(name)
        return [texts[code] for code in codes.tolist()]

    def times(self, name: str) -> Times:
        stamps, zone = self.columns.times(name)
        return Times(stamps[self.chosen], zone)

    def groups(self, ids: Sequence[str]) -> dict[Key, Rows]:
        """Each series' rows, in the table's order. A table with no ids has one series."""
        columns = [self.labels(name) for name in ids]
        group = np.zeros(len(self), np.int64)
        for texts, codes in columns:
            group = np.unique(group * len(texts) + codes, return_inverse=True)[1]
        order = np.argsort(group, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(group[order])) + 1) if len(self) else []
        members.sort(key=lambda rows: rows[0])
        return {tuple(texts[codes[rows[0]]] for texts, codes in columns): self.take(rows) for rows in members}

    def where(self, ids: Sequence[str], key: Sequence[str]) -> Rows:
        matches = np.ones(len(self), bool)
        for name, wanted in zip(ids, key, strict=True):
            texts, codes = self.labels(name)
            matches &= np.array([text == wanted for text in texts])[codes]
        return self.take(matches)

    def one_series(self, ids: Sequence[str], series: object) -> tuple[Key, Rows]:
        """The key and rows of `series`, or of the first."""
        if series is None:
            first = self.take(np.arange(min(len(self), 1)))
            key = next(iter(first.groups(ids)), ("",) * len(ids))
            return key, self.where(ids, key)
        given = series if isinstance(series, tuple) else (series,)
        key = tuple("" if part is None else value_text(part) for part in given)
        if len(key) == len(ids) and len(own := self.where(ids, key)):
            return key, own
        choices = listed(
            tuple(part or None for part in each) if len(ids) > 1 else each[0] for each in self.groups(ids) if each
        )
        raise OptionError(f"there is no series {shown(series)}: " + (f"choose from {choices}" if choices else "no ids"))


def series_name(key: Key) -> str:
    return " / ".join(filter(None, key)) or ("Total" if key else "")


def ask(source: Any, name: str, kind: str) -> Any:
    """An attribute of what a plot was given, or an error that says what to give."""
    if not hasattr(type(source), name):
        raise OptionError(f"this plot takes {kind}, not {type(source).__name__}")
    return getattr(source, name)


def ranked_sums(names: Sequence[str], values: Floats) -> dict[str, float]:
    """Each name's sum, largest first whatever its sign."""
    sums = dict.fromkeys(names, 0.0)
    for name, value in zip(names, values.tolist(), strict=True):
        sums[name] += value
    return dict(sorted(sums.items(), key=lambda item: -abs(item[1])))


def with_rest(sums: dict[str, float], most: int) -> dict[str, float]:
    """At most so many entries, of which the last holds all that did not fit."""
    if len(sums) <= most:
        return sums
    items = list(sums.items())
    return dict(items[: most - 1]) | {f"{len(items) - most + 1} others": sum(value for _, value in items[most - 1 :])}


def sum_by_time(stamps: NDArray[Any], values: Floats) -> tuple[NDArray[Any], Floats]:
    """Several series as one, which is blank only where they all are."""
    distinct, slots = np.unique(stamps, return_inverse=True)
    observed = np.bincount(slots, ~np.isnan(values), len(distinct))
    return distinct, np.where(observed > 0, np.bincount(slots, np.nan_to_num(values), len(distinct)), np.nan)
