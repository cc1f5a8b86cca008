"""One forecast on a cluster, from start to end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self

import numpy as np

from tercet.cluster.engine import Engine
from tercet.cluster.parts import Part, concat, split, take
from tercet.cluster.sharing import learn_shared
from tercet.cluster.survey import Reader, survey
from tercet.cluster.tasks import Parts, without_row_numbers
from tercet.decisions import Branch, Endings, Request, Window, in_window, warn_user, without_ended_steps, without_gaps
from tercet.errors import TercetError
from tercet.forecaster import Forecaster
from tercet.tables import Batch, Skipped, TableOptions, find_ids, open_table, report_skipped, warn_of

_NO_SERIES = Endings(0, 0, ())


@dataclass(frozen=True)
class Note:
    """What the driver hears of a part. One with no series to forecast has neither a first row nor a branch."""

    skipped: tuple[Skipped, ...]
    reading_notices: tuple[str, ...]
    forecast_notices: Sequence[str] = ()
    first_row: Any = None
    branch: Branch | None = None
    endings: Endings = _NO_SERIES

    @classmethod
    def of(cls, batch: Batch) -> Self:
        return cls(batch.skipped, batch.notices)


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to forecast a part. The methods that take a part and its cores are tasks.

    Attributes:
        window: For a hierarchy, the stamps that all series are forecast for.
        shared: What the series have learnt from each other.
        has_common_end: Whether series that ended long before the table's end are left out.
    """

    reader: Reader
    model: Forecaster
    request: Request
    window: Window | None = None
    shared: bytes | None = None
    has_common_end: bool = True

    def own_window(self, part: Part, cores: int) -> Window | None:
        batch = self.reader.batch(part, cores)
        return None if batch is None or not len(batch.panel) else Window.of(batch, self.request)

    def series_to_fit(self, part: Part, cores: int) -> Batch | None:
        """As the model gets them: the request may move their steps, and a hierarchy leaves out those that ended."""
        batch = self.reader.batch(part, cores)
        if batch is None or not len(batch.panel):
            return None
        if self.window is None:
            return without_gaps(self._current(batch)[0], self.request)
        batch = in_window(batch, self.window)
        first, end = batch.panel.steps()
        current = np.flatnonzero(end > first).tolist()
        return batch.select(current) if current else None

    def table(self, part: Part, cores: int) -> tuple[Note, Any] | None:
        if (batch := self.reader.batch(part, cores)) is None:
            return None
        if not len(batch.panel):
            return Note.of(batch), None
        notices: list[str] = []
        batch, endings = self._current(batch)
        table = self._model_on(cores)._forecast_part(batch, self.request, self.shared, notices.extend)
        frame, note = open_table(table), replace(Note.of(batch), forecast_notices=notices, endings=endings)
        return (replace(note, first_row=take(frame, [0])), table) if frame.rows else (note, None)

    def branch(self, part: Part, cores: int) -> Note | None:
        if (batch := self.reader.batch(part, cores)) is None:
            return None
        if self.window is None or not len(batch.panel):
            return Note.of(batch)
        branch = self._model_on(cores)._branch(batch, self.request, self.window, self.shared)
        return replace(Note.of(batch), branch=branch)

    def _current(self, batch: Batch) -> tuple[Batch, Endings]:
        return without_ended_steps(batch) if self.has_common_end else (batch, _NO_SERIES)

    def _model_on(self, cores: int) -> Forecaster:
        return self.model._copy_with({"threads": self.model._threads or cores})


def forecast(engine: Engine[Any], model: Forecaster, options: TableOptions, request: Request) -> Any:
    """The forecast is made before this returns, so its errors and warnings come from the call."""
    try:
        parts, ids = _shuffle(engine, options)
        reader, strangers = survey(parts, ids, options)
        plan = Plan(reader, model, request)
        if request.hierarchy is not None:
            plan = replace(plan, window=max(parts.ask(plan.own_window), default=None))
        plan = replace(plan, shared=learn_shared(parts, plan.series_to_fit, model))
        if request.hierarchy is not None:
            return _forecast_hierarchy(parts, plan, strangers)
        return _forecast_series(parts, plan, strangers)
    except TercetError as error:
        raise type(error)(without_row_numbers(str(error))) from None
    finally:
        engine.release()


def _shuffle(engine: Engine[Any], options: TableOptions) -> tuple[Parts, tuple[str, ...]]:
    outlines = [open_table(engine.outline(table)) for table in engine.tables]
    ids = find_ids(outlines[0], options)
    for outline in outlines:
        # An id of a type that cannot serve is refused here, and not in the midst of the shuffle.
        for name in outline.places.keys() & ids:
            outline.column(name).distinct()
    count = engine.count_parts() if ids else 1
    return Parts(engine, engine.shuffle(partial(split, ids, count), count)), ids


def _forecast_series(parts: Parts, plan: Plan, strangers: list[str]) -> Any:
    """Each part's forecast stays where it was made."""
    notes, made = parts.make_tables(plan.table)
    endings = reduce(Endings.plus, (note.endings for note in notes), _NO_SERIES)
    if endings.ended and not endings.has_common_end:
        # Only all parts together can tell, and it is too rare to be worth a pass of its own.
        plan = replace(plan, has_common_end=False)
        return _forecast_series(
            parts, replace(plan, shared=learn_shared(parts, plan.series_to_fit, plan.model)), strangers
        )
    first_rows = concat([note.first_row for note in notes])
    _report_reading(notes, strangers, plan.reader.options, any_kept=first_rows is not None)
    notices = {notice for note in notes for notice in note.forecast_notices}
    warn_user(endings.notices())
    # As on one machine: what holds for all series, and then each series' own by its id.
    warn_user(sorted(notices, key=lambda notice: (notice.startswith("series "), notice)))
    return parts.table(made, take(open_table(first_rows), []))


def _forecast_hierarchy(parts: Parts, plan: Plan, strangers: list[str]) -> Any:
    """Sums span the parts, so the driver forecasts them, and reconciles them with the parts' own forecasts."""
    notes = list(parts.ask(plan.branch))
    branches = [note.branch for note in notes if note.branch is not None]
    _report_reading(notes, strangers, plan.reader.options, any_kept=bool(branches))
    return parts.spread(plan.model._reconciled_table(branches, plan.request))


def _report_reading(notes: list[Note], strangers: list[str], options: TableOptions, any_kept: bool) -> None:
    skipped = [Skipped(each.key, without_row_numbers(each.reason)) for note in notes for each in note.skipped]
    if skipped or not any_kept:
        report_skipped(tuple(sorted(skipped, key=_id_order)), any_kept)
    notices = {without_row_numbers(notice) for note in notes for notice in note.reading_notices}
    warn_of(sorted(notices), strangers, options)


def _id_order(skipped: Skipped) -> list[tuple[bool, str, Any]]:
    return [(value is None, type(value).__name__, value) for value in skipped.key]
