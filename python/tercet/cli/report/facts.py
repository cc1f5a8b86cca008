"""All that the page says, asked of the model once for the whole panel and then sorted by series."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

import tercet
from tercet import decisions
from tercet.backtest.result import NAIVE
from tercet.cli.arguments import in_flags
from tercet.cli.report.clock import Clock
from tercet.errors import TercetError
from tercet.forecaster import Forecaster
from tercet.plot.colours import Palette
from tercet.plot.rows import Key, Rows, series_name
from tercet.tables import Batch, Floats, Ints

ALARM_LEVEL = 99.9
# A view takes about 13 kB, so these bound the page at some 15 MB.
MOST_SERIES, MOST_SUMS, WORST_KEPT = 1000, 100, 200
# A large panel gets few windows, and one fit that is updated at the others.
_LARGE_PANEL, _FEW_WINDOWS = 100, 3

# A record of fewer scored rows is shown, but no verdict is drawn from it.
_LEAST_ROWS = 10
_DESCRIBING_COLUMNS = 3

_TOTAL = "total"

_T = TypeVar("_T")


class Request(NamedTuple):
    """`fitted_on` is None for a saved model. `newer` has the keywords that its `predict` gets."""

    title: str
    model: Forecaster
    fitted_on: Any
    newer: dict[str, Any]
    levels: list[float]
    hierarchy: list[list[str]] | None
    warnings: list[str]


class Line(NamedTuple):
    positions: Ints
    values: Floats

    def between(self, first: int, end: int) -> Line:
        rows = slice(*np.searchsorted(self.positions, [first, end]))
        return Line(self.positions[rows], self.values[rows])


class Timed(NamedTuple):
    """Rows of a result, with their places on the grid."""

    rows: Rows
    positions: Ints


class Event(NamedTuple):
    """A run of anomalies, with its mean values and its greatest score."""

    series: int
    kind: str
    points: Line
    actual: float
    expected: float
    score: float


class Record(NamedTuple):
    """A backtest of one series or sum. `own` and `naive` are its scores by name."""

    points: Timed
    own: dict[str, float]
    naive: dict[str, float]

    @property
    def is_telling(self) -> bool:
        return self.own["rows"] >= _LEAST_ROWS

    @property
    def over_naive(self) -> float:
        return self.own["mae"] / self.naive["mae"] if self.naive["mae"] > 0 and self.is_telling else np.nan


@dataclass
class Subject:
    """A series, or a sum of the series that `members` lists. `period` is one row, on the whole horizon."""

    name: str
    anchor: str
    members: list[int]
    is_sum: bool
    history: Line
    forecast: Timed
    period: Rows | None
    record: Record | None
    description: str = ""


@dataclass
class Answers:
    """The forecast, its total or mean, and the backtest of either a panel's series or its sums."""

    forecasts: dict[Key, Timed]
    periods: dict[Key, Rows]
    records: dict[Key, Record]
    backtest: Any


@dataclass
class Facts:
    request: Request
    batch: Batch
    clock: Clock
    keys: list[Key]
    subjects: list[Subject] = field(default_factory=list)
    backtest: Any = None
    # Why a part of the page is absent, by its name.
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def is_panel(self) -> bool:
        return len(self.keys) > 1

    @property
    def whole(self) -> Subject | None:
        """The only series, or the total of all."""
        first = self.subjects[0]
        return first if first.anchor == _TOTAL or not self.is_panel else None

    @property
    def target(self) -> str:
        targets = self.batch.layout.targets
        return targets[0] if len(targets) == 1 else "each column"

    @property
    def zoo(self) -> tercet.Zoo | None:
        """Only a Zoo explains itself and finds anomalies."""
        return self.request.model if isinstance(self.request.model, tercet.Zoo) else None

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.batch.layout)

    @cached_property
    def series(self) -> dict[int, Subject]:
        """The series that have a view, by their index."""
        return {each.members[0]: each for each in self.subjects if not each.is_sum}

    @cached_property
    def how(self) -> str:
        """Sales and counts are added up over the horizon. Other targets may be prices, so they are averaged."""
        options = self.batch.options
        if options.aggregate == "sum" or options.missing_rows == "zero" or options.active is not None:
            return "sum"
        sample = np.concatenate([self.history(index).values for index in range(min(len(self.keys), _LARGE_PANEL))])
        sample = sample[np.isfinite(sample)]
        return "sum" if ((sample >= 0) & (sample == sample.round())).all() else "mean"

    @cached_property
    def recent(self) -> int:
        """The steps of history before a forecast: three horizons, or a week of hours or seven weeks of days."""
        first, end = self.batch.panel.steps()
        return max(3 * int((end - first).max()), min(7 * self.batch.layout.grid.season, 168), 30)

    @property
    def watched(self) -> int:
        """The last steps, in which anomalies still matter."""
        return 2 * self.recent

    def history(self, index: int) -> Line:
        return _line(self._starts[index], self.batch.panel.values(index, None))

    @cached_property
    def _starts(self) -> Ints:
        return self.batch.panel.starts()

    @cached_property
    def contributions(self) -> dict[int, Timed]:
        zoo = self.zoo
        return {} if zoo is None else self._by_series("why", lambda: zoo.explain(by="column", **self.request.newer))

    @cached_property
    def effects(self) -> dict[int, Rows]:
        return {} if self.zoo is None else self._indexed(self.grouped(self.zoo.effects()))

    @cached_property
    def terms(self) -> dict[int, Rows]:
        return {} if self.zoo is None else self._indexed(self.grouped(self.zoo.terms()))

    @cached_property
    def events(self) -> dict[int, list[Event]]:
        zoo, data = self.zoo, self.request.newer.get("data")
        found = {} if zoo is None else self._by_series("wrong", lambda: zoo.anomalies(data, ALARM_LEVEL))
        ends = self.batch.panel.origins()
        return {index: _events(index, timed, ends[index] - self.watched) for index, timed in found.items()}

    @cached_property
    def breaks(self) -> dict[int, Timed]:
        return {} if self.zoo is None else self._indexed(self.timed(self.zoo.breaks()))

    def attempt(self, part: str, work: Callable[[], _T]) -> _T | None:
        """The rest of the page is worth having where, say, the history is too short for a backtest."""
        try:
            return work()
        except TercetError as error:
            self.failures.setdefault(part, in_flags(str(error)))
            return None

    def grouped(self, result: Any, ids: int | None = None) -> dict[Key, Rows]:
        """A result's rows, by its first `ids` columns."""
        rows = Rows.of(result)
        groups = rows.groups(rows.names[: len(self.keys[0]) if ids is None else ids])
        return {key: own.past_ids(self.batch) for key, own in groups.items()}

    def timed(self, result: Any, ids: int | None = None) -> dict[Key, Timed]:
        groups = self.grouped(result, ids)
        if not groups:
            return {}
        positions = self.clock.positions(next(iter(groups.values())))
        return {key: Timed(rows, positions[rows.chosen]) for key, rows in groups.items()}

    def _by_series(self, part: str, ask: Callable[[], Any]) -> dict[int, Timed]:
        result = self.attempt(part, ask)
        return {} if result is None else self._indexed(self.timed(result))

    def _indexed(self, groups: dict[Key, _T]) -> dict[int, _T]:
        return {index: groups[key] for index, key in enumerate(self.keys) if key in groups}


def gather(request: Request) -> Facts:
    newer = request.newer
    starts = {name: value for name, value in newer.items() if name == "start"}
    batch = request.model._held.updated(newer.get("data"), newer.get("future"), None, **starts)
    keys: list[Key] = [()]
    if batch.layout.key_names:
        columns = Rows.of(batch.plain_table(batch.key_columns(np.arange(len(batch.panel)))))
        keys = list(zip(*map(columns.text, columns.names), strict=True))
    facts = Facts(request, batch, Clock(batch), keys)
    series = _answers(facts, request.hierarchy)
    sums = series if request.hierarchy is not None else None
    # The columns of a wide table may well be in different units.
    if sums is None and facts.is_panel and len(batch.layout.targets) == 1:
        sums = facts.attempt("total", lambda: _answers(facts, []))
    facts.subjects = [*(_sums(facts, sums) if sums else []), *_series(facts, series)]
    facts.backtest = series.backtest
    return facts


def _answers(facts: Facts, hierarchy: list[list[str]] | None) -> Answers:
    request = facts.request
    options: dict[str, Any] = {"level": request.levels, "hierarchy": hierarchy}
    table = request.model.predict(**request.newer, **options)
    ids = len(Rows.of(table).before("forecast")) - 1
    periods = facts.attempt(
        "period", lambda: request.model.predict(over="all", how=facts.how, **request.newer, **options)
    )
    result = facts.attempt("record", lambda: _backtest(facts, options))
    return Answers(
        facts.timed(table, ids),
        {} if periods is None else facts.grouped(periods, ids),
        {} if result is None else _records(facts, result, ids),
        result,
    )


def _backtest(facts: Facts, options: dict[str, Any]) -> Any:
    """The same steps as the forecast's, with the same predictors known, whether they came in `data` or `future`."""
    batch, request = facts.batch, facts.request
    firsts, ends = batch.panel.steps()
    gap, horizon = int(firsts.min()) - 1, int((ends - firsts).max())
    reaches = zip(batch.layout.predictors, batch.reaches().T, strict=True)
    known = [each.name for each, reach in reaches if each.known or (reach >= ends - 1).all()]
    schedule: dict[str, Any] = {}
    if len(batch.panel) > _LARGE_PANEL:
        history = batch.layout.end - int(batch.panel.starts().min())
        windows = min(max(history // (2 * (gap + horizon)), 1), _FEW_WINDOWS)
        schedule = {"windows": windows, "refit": False}
    data = batch if request.fitted_on is None else request.fitted_on
    return tercet.backtest(request.model, data, horizon=horizon, gap=gap, known=known, **schedule, **options)


def _records(facts: Facts, result: Any, ids: int) -> dict[Key, Record]:
    scores, records = facts.grouped(result.scores_by_series, ids), {}
    for key, points in facts.timed(result.forecasts, ids).items():
        rows = scores[key]
        naive = rows.text("model").index(NAIVE)
        figures = {name: rows[name] for name in rows.names[rows.names.index("mae") :]}
        own, other = ({name: float(values[row]) for name, values in figures.items()} for row in (1 - naive, naive))
        records[key] = Record(points, own, other)
    return records


def _sums(facts: Facts, answers: Answers) -> list[Subject]:
    """They lead the result, in the order of the tree. A series that ended long ago counts only in their history."""
    request = decisions.Request.of(hierarchy=facts.request.hierarchy or [])
    summed = decisions.Summed.of(decisions.in_window(facts.batch, decisions.Window.of(facts.batch, request)), request)
    current = summed.without_ended()
    panel, subjects = current.sums.panel, []
    for node, key in enumerate(list(answers.forecasts)[: min(current.tree.sums, MOST_SUMS)]):
        members = summed.current[(current.tree.parents == node).any(axis=1)].tolist()
        history = _line(panel.starts()[node], panel.values(node, None))
        found = answers.forecasts[key], answers.periods.get(key), answers.records.get(key)
        kept = current.tree.levels[current.tree.node_levels[node]]
        name = ", ".join(
            f"{column}: {text}" for column, text in zip(current.tree.columns, key, strict=True) if column in kept
        )
        subjects.append(
            Subject(name or series_name(key), f"t{node}" if kept else _TOTAL, members, True, history, *found)
        )
    return subjects


def _line(first: int, values: Floats) -> Line:
    return Line(first + np.arange(len(values)), values)


def _series(facts: Facts, answers: Answers) -> list[Subject]:
    ids = len(facts.keys[0])
    wide = {key[:ids]: key for key in answers.forecasts}
    keys = {index: wide[key] for index, key in enumerate(facts.keys) if key in wide}
    subjects, descriptions = [], _descriptions(facts.batch)
    for index in _shown(keys, answers):
        key = keys[index]
        found = answers.forecasts[key], answers.periods.get(key), answers.records.get(key)
        name, history = series_name(key[:ids]), facts.history(index)
        subjects.append(Subject(name, f"s{index}", [index], False, history, *found, descriptions[index]))
    return subjects


def _descriptions(batch: Batch) -> list[str]:
    """Each series' attributes that are text, those that tell most series apart first."""
    columns = [batch.attribute(name) for name in batch.layout.attributes]
    texts = [values for values in columns if any(isinstance(value, str) for value in values)]
    texts = sorted(texts, key=lambda values: -len(set(values)))[:_DESCRIBING_COLUMNS]
    return [", ".join(str(values[index]) for values in texts if values[index]) for index in range(len(batch.panel))]


def _shown(keys: dict[int, Key], answers: Answers) -> Sequence[int]:
    """All the series, or in a vast panel the worst and the largest."""
    if len(keys) <= MOST_SERIES:
        return list(keys)
    ratios = {index: answers.records[key].over_naive for index, key in keys.items() if key in answers.records}
    worst = sorted(ratios, key=lambda index: -np.nan_to_num(ratios[index]))[:WORST_KEPT]
    largest = sorted(keys, key=lambda index: -np.abs(answers.forecasts[keys[index]].rows["forecast"]).sum())
    return sorted(list(dict.fromkeys([*worst, *largest]))[:MOST_SERIES])


def _events(series: int, found: Timed, since: int) -> list[Event]:
    """The runs that reach past a position."""
    rows, events = found.rows, []
    numbers, actual, scores = rows["event"], rows["actual"], np.abs(rows["score"])
    for number in np.unique(numbers[found.positions > since]):
        run = np.flatnonzero((numbers == number) & (found.positions > since))
        worst = run[scores[run].argmax()]
        kind, points = rows.take(worst[None]).text("kind")[0], Line(found.positions[run], actual[run])
        events.append(Event(series, kind, points, actual[run].mean(), rows["expected"][run].mean(), scores[worst]))
    return events
