"""Replays a table's history, cutoff by cutoff."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tercet import options as checks
from tercet.backtest.entrants import Entrant, dated, enter, enter_column, read_for
from tercet.backtest.result import NAIVE, Backtest
from tercet.backtest.schedule import MAX_WINDOWS, Origin, Schedule, Span
from tercet.backtest.table import Table
from tercet.backtest.targets import Points, Targets, Whole
from tercet.backtest.windows import Replay, check_delays
from tercet.decisions import Nodes, Request
from tercet.errors import DataError, OptionError, TercetWarning
from tercet.progress import Progress, progress_bar
from tercet.tables import Batch, Clock, Floats, Ints, TableOptions, column_name, column_names, readable_again

# A series that has been silent for this many horizons and seasons at a cutoff has ended.
_SILENT_HORIZONS, _SILENT_SEASONS = 10, 7


class Scored(NamedTuple):
    """Points that were forecast and then observed, and every model's forecasts of them."""

    points: Points
    values: dict[str, Floats]

    def take(self, rows: Ints) -> Scored:
        return Scored(self.points.take(rows), {name: values[:, rows] for name, values in self.values.items()})


def backtest(
    model: Any,
    data: Any,
    windows: int | None = None,
    step: Any = None,
    level: Sequence[float] | float | None = (80,),
    *,
    future: Any = None,
    cutoffs: Any = None,
    refit: bool | int | None = None,
    update: bool = False,
    delay: Mapping[Any, Any] | None = None,
    align: str = "panel",
    season: int | None = None,
    quantiles: Any = None,
    over: Any = None,
    how: str = "sum",
    hierarchy: Any = None,
    compare: Any = None,
    progress: bool = True,
    **options: Any,
) -> Backtest:
    """Forecast from earlier cutoffs with only what was known then, and score the forecasts.

    Args:
        model: A `Zoo`, a `Tetragon`, a function of `(history, future)`, or a dict of several by name. None is changed.
        windows: How many cutoffs. By default ten, or as many as leave a third of the history before the first.
        step: The steps or span between cutoffs; by default the horizon.
        future: With `issued=`, the predictors' forecasts. Each cutoff reads those that had been issued by then.
        cutoffs: The last known stamps, in place of `windows` and `step`.
        refit: True, the default, fits at every cutoff, False only at the first, and `n` at every n-th.
        update: Whether a model is updated at the cutoffs between its fits. An update is a fit, so this fits at all.
        delay: For some predictors, the steps or span by which each arrives late.
        align: "panel" cuts all series at the same stamps. "series" counts back from each one's own end.
        season: The period of the naive forecast and of MASE; by default a day, else a week, else a year.
        quantiles, over, how, hierarchy: As in `tercet.forecast`.
        compare: Columns of the table that hold other forecasts, such as a plan, to score beside the models.
        progress: Whether long work shows a bar, on a terminal or in a notebook.
        options: For all models: `horizon`, `gap`, `start`, `known`, `predictors`, `issued`, `exclude`, `active`, and
            those that say how the table is read, such as `target`.
    """
    request = Request.of(level, quantiles, over, how, hierarchy)
    delays, every, progress = _delays(delay), _fit_every(refit, update), checks.flag("progress", progress)
    windows = None if windows is None else checks.whole_number("windows", windows, high=MAX_WINDOWS, limit=True)
    step, by_series = checks.span("step", step), checks.choice("align", align, ("panel", "series")) == "series"
    if cutoffs is not None and (windows is not None or step is not None or by_series):
        raise OptionError("cutoffs= takes the place of windows=, step= and align=: give one or the other")
    data, options = dated(model, readable_again(data), options)
    entrants = enter(model, options)
    if by_series and (hierarchy is not None or entrants[0].options.start is not None):
        raise OptionError("hierarchy= and start= need all series cut at the same stamps: leave out align='series'")
    if future is not None and not any(each.options.issued for each in entrants):
        raise OptionError("a backtest reads future= as it was issued: name its column of issue times in issued=")
    if by_series and future is not None:
        raise OptionError("issued= needs all series cut at the same stamps: leave out align='series'")
    plans = column_names("compare", compare) or ()
    if clash := {NAIVE, *(each.name for each in entrants)}.intersection(plans):
        raise OptionError(f"compare= names {checks.listed(clash)}, as a model is called: rename one of them")
    batches = read_for(entrants, data, readable_again(future, "future"), plans)
    check_delays(delays, list(batches.values()))
    batch = batches[entrants[0].name]
    season = batch.layout.grid.season if season is None else checks.whole_number("season", season)

    offsets = (batch.panel.origins() - batch.layout.end) * by_series
    schedule = _schedule(batch, entrants[0].options, offsets)
    origins = schedule.regular(windows, step) if cutoffs is None else schedule.explicit(batch, cutoffs)
    patience = _patience(schedule, origins[-1], request)
    # A sum is scored where its silent series have ended. To wait for them as a forecast does would leave no score.
    whole = Whole.of(batch, request, max(schedule.lead(origins[-1]), batch.layout.grid.season))
    schedule.check_size(origins, len(batch.panel) + (whole.tree.sums if whole.tree else 0))
    replays = {
        each: Replay(Table(batches[each.name], data), schedule, delays, offsets, patience, each.options.max_categories)
        for each in entrants
    }
    reach = [row for each, replay in replays.items() for row in replay.reach_rows(each.name, origins[-1])]
    replays |= {enter_column(name, data, batch): replays[entrants[0]] for name in plans}
    with progress_bar(len(origins), progress, "windows") as report:
        scored = _replay(replays, origins, whole, request, every, season, report)
    _check_scored(scored.points, len(batch.panel), by_series or cutoffs is not None)
    columns = {each.name: each.name if isinstance(model, Mapping) else "forecast" for each in entrants}
    columns |= {name: name for name in plans}
    nodes = Nodes.of(batch, whole.tree) if whole.tree else None
    return Backtest(batch, nodes, request, scored.points, scored.values, columns, reach)


def _delays(delay: object) -> dict[str, Span]:
    if not isinstance(delay, Mapping | None):
        raise OptionError(f"delay must be a dict such as {{'price': '2h'}}, not {checks.shown(delay)}")
    return {column_name(name): checks.span("delay", span, low=0) or 0 for name, span in (delay or {}).items()}


def _fit_every(refit: object, update: object) -> int:
    """The cutoffs from one fit to the next."""
    if refit is None or isinstance(refit, bool | np.bool_):
        every = 1 if refit is None or refit else MAX_WINDOWS
    else:
        every = checks.whole_number("refit", refit)
    return 1 if checks.flag("update", update) else every


def _schedule(batch: Batch, options: TableOptions, offsets: Ints) -> Schedule:
    grid, start = batch.layout.grid, None
    if found := Clock.of(batch.layout).start(options.start):
        stamp, is_wall_time = found
        start = grid.floor(stamp - 1, is_wall_time) + 1
    first = int((batch.panel.starts() - offsets).min())
    return Schedule(grid, options.horizon, options.gap, start, first, batch.layout.end)


def _patience(schedule: Schedule, origin: Origin, request: Request) -> int:
    """How long a series may be silent and still be forecast. A hierarchy waits as it does in a forecast."""
    lead, grid = schedule.lead(origin), schedule.grid
    if request.hierarchy is not None:
        return max(lead, grid.longest_delay)
    return _SILENT_HORIZONS * lead + _SILENT_SEASONS * grid.season


def _replay(
    replays: Mapping[Entrant, Replay],
    origins: Sequence[Origin],
    whole: Whole,
    request: Request,
    refit: int,
    season: int,
    report: Progress,
) -> Scored:
    """All windows, sorted by series, cutoff and time."""
    first, parts = next(iter(replays.values())), []
    for turn, origin in enumerate(origins):
        values = {each.name: each.forecast(replay, origin, request, refit, turn) for each, replay in replays.items()}
        points, values[NAIVE] = Targets(first.cut(origin), request).observe(whole, first.cutoffs(origin), season)
        parts.append(Scored(points, values).take(np.flatnonzero(~np.isnan(points.actual))))
        if report:
            report(turn + 1)
    points = Points.joined([part.points for part in parts])
    values = {name: np.hstack([part.values[name] for part in parts]) for name in parts[0].values}
    return Scored(points, values).take(np.argsort(points.series, kind="stable"))


def _check_scored(points: Points, series: int, chosen: bool) -> None:
    scored = np.count_nonzero(np.bincount(points.series))
    if not scored:
        raise DataError("no window holds an observed value to score: use more windows, or other cutoffs")
    if 2 * scored < series and not chosen:
        message = (
            f"only {scored:,} of {series:,} series have values in the windows, which lie at the end of the whole "
            "table: align='series' counts back from each series' own end"
        )
        warnings.warn(message, TercetWarning, stacklevel=3)
