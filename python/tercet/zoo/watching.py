"""`Zoo.watch`: the events of a feed, which keep their numbers from call to call."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from tercet import _core, options
from tercet.tables import Batch, frame_class

# Chance passes it in one row of 100,000, which is a year of five-minute rows.
PAGING_LEVEL = 99.999


class Alerting(NamedTuple):
    """What counts as an event."""

    level: float
    direction: str
    min_steps: int

    @classmethod
    def of(cls, level: Any, direction: Any, min_duration: Any, batch: Batch) -> Self:
        span, layout = options.span("min_duration", min_duration) or 1, batch.layout
        steps = layout.grid.count("min_duration", str(span), layout.end)
        return cls(options.levels([level])[0], options.choice("direction", direction, ("both", "up", "down")), steps)


class Event(NamedTuple):
    """Times are positions on the grid. `last` is that of its latest alarm."""

    number: int
    opened: int
    last: int
    is_open: bool
    kind: str
    score: float
    explanation: str


class _Found(NamedTuple):
    """An event as the core sees it now, which knows nothing of earlier calls."""

    raised: int
    resumed: int
    event: Event


@dataclass(frozen=True)
class Journal:
    """The latest event of each series that has had one, by the series' key."""

    latest: dict[int, Event] = field(default_factory=dict)

    def to_json(self) -> list[list[Any]]:
        return [[key, *event] for key, event in self.latest.items()]

    @classmethod
    def from_json(cls, saved: Iterable[Any]) -> Self:
        types = (int, int, int, bool, str, float, str)
        plain = {int(key): [kind(value) for kind, value in zip(types, values, strict=True)] for key, *values in saved}
        return cls({key: Event(*values) for key, values in plain.items()})

    def with_news(self, batch: Batch, firsts: list[int], report: _core.Report) -> tuple[Self, Any]:
        """Also gives the table of the events that changed. `firsts` has each series' first new position."""
        found: list[list[_Found]] = [[] for _ in firsts]
        for series, each in _found(report):
            found[series].append(each)
        latest, news = dict(self.latest), []
        for series, key in enumerate(batch.panel.keys().tolist()):
            for event in _changed(latest.get(key), found[series], firsts[series]):
                latest[key] = event
                news.append((series, event))
        return type(self)(latest), _table(batch, news)


def _found(report: _core.Report) -> Iterator[tuple[int, _Found]]:
    def plain(column: Any) -> list[Any]:
        return [column[1][code] for code in column[0].tolist()] if isinstance(column, tuple) else list(column.tolist())

    rows = zip(report.series.tolist(), report.positions.tolist(), *map(plain, report.columns.values()), strict=True)
    for series, raised, resumed, last, is_open, *finding in rows:
        yield series, _Found(raised, resumed, Event(0, resumed, last, bool(is_open), *finding))


def _changed(known: Event | None, found: list[_Found], first: int) -> Iterator[Event]:
    """A refit may change what the core makes of earlier rows, but what has been told stands."""
    number = 0 if known is None else known.number
    if known is not None and known.is_open:
        same = next((each for each in found if each.raised < first and each.event.last >= known.opened), None)
        found = [each for each in found if each is not same]
        if same is None:
            yield known._replace(is_open=False)
        elif same.event.last >= first:
            yield same.event._replace(number=number, opened=known.opened, score=max(known.score, same.event.score))
        elif not same.event.is_open:
            yield known._replace(is_open=False)
    for each in found:
        if each.resumed <= each.event.last:
            number += 1
            yield each.event._replace(number=number)


def _table(batch: Batch, news: list[tuple[int, Event]]) -> Any:
    frame, series, events = frame_class(batch.layout.kind), [each[0] for each in news], [each[1] for each in news]

    def stamps(positions: list[int], are_known: list[bool]) -> Any:
        column = frame.table({"time": batch.time_column(series, positions)})["time"]
        return frame.take_or_blank(getattr(column, "array", column), np.where(are_known, np.arange(len(news)), -1))

    def texts(values: list[str]) -> Any:
        return frame.take(frame.from_values(values or [""]), np.arange(len(values)))

    columns = {
        "event": np.array([event.number for event in events], np.int64),
        "opened": batch.time_column(series, [event.opened for event in events]),
        "closed": stamps([event.last + 1 for event in events], [not event.is_open for event in events]),
        "kind": texts([event.kind for event in events]),
        "score": np.array([event.score for event in events], float),
        "explanation": texts([event.explanation for event in events]),
    }
    return batch.table(series, None, columns)
