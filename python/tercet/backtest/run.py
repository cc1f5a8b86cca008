"""Replays a table's history, cutoff by cutoff."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tercet import _core
from tercet import options as checks
from tercet.backtest.entrants import Entrant, enter, read_for
from tercet.backtest.result import NAIVE, Backtest, Points
from tercet.backtest.windows import MAX_WINDOWS, Replay, Schedule, Span, check_delays
from tercet.errors import DataError, OptionError, TercetWarning
from tercet.progress import progress_bar
from tercet.tables import Cut, column_name
from tercet.tables.frame import Floats, Ints

Window = tuple[Points, dict[str, Floats]]


def backtest(
    model: Any,
    data: Any,
    windows: int | None = None,
    step: Any = None,
    level: Sequence[float] | float | None = (80,),
    *,
    cutoffs: Any = None,
    refit: bool | int = True,
    delay: Mapping[Any, Any] | None = None,
    align: str = "panel",
    season: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Backtest:
    """Forecast from earlier cutoffs with only what was known then, and score the forecasts.

    Args:
        model: A `Zoo`, a `Tetragon`, a function of `(history, future)`, or a dict of several by name. None is changed.
        windows: How many cutoffs. By default ten, or as many as leave a third of the history before the first.
        step: The steps or span between cutoffs; by default the horizon.
        cutoffs: The last known stamps, in place of `windows` and `step`.
        refit: True fits at every cutoff, False only at the first, and `n` at every n-th.
        delay: For some predictors, the steps or span by which each arrives late.
        align: "panel" cuts all series at the same stamps. "series" counts back from each one's own end.
        season: The period of the naive forecast and of MASE; by default a day, else a week, else a year.
        progress: Whether long work shows a bar, on a terminal or in a notebook.
        options: For all models: `horizon`, `gap`, `known`, and those that say how the table is read, such as `target`.
    """
    levels, delays, every = checks.levels(level), _delays(delay), _refit(refit)
    by_series = checks.choice("align", align, ("panel", "series")) == "series"
    if cutoffs is not None and (windows is not None or step is not None or by_series):
        raise OptionError("cutoffs= takes the place of windows=, step= and align=: give one or the other")
    windows = None if windows is None else checks.whole_number("windows", windows, high=MAX_WINDOWS, limit=True)
    step, progress = checks.span("step", step), checks.flag("progress", progress)
    entrants = enter(model, options)
    batches = read_for(entrants, data)
    check_delays(delays, list(batches.values()))
    batch, common = batches[entrants[0].name], entrants[0].options
    period = batch.layout.grid.season if season is None else checks.whole_number("season", season)

    schedule = Schedule(batch.layout.grid, common.horizon, common.gap)
    offsets = (batch.panel.origins() - batch.layout.end) * by_series
    start = int((batch.panel.starts() - offsets).min())
    at = (
        schedule.regular(start, batch.layout.end, windows, step)
        if cutoffs is None
        else schedule.explicit(batch, cutoffs)
    )
    schedule.check_size(at, len(batch.panel))
    replays = {
        each: Replay(batches[each.name], schedule, delays, offsets, each.options.max_categories) for each in entrants
    }

    parts = []
    with progress_bar(len(at), progress, "windows") as report:
        for turn, cutoff in enumerate(at):
            made = {each.name: each.forecast(replay, cutoff, levels, every, turn) for each, replay in replays.items()}
            parts.append(_observed(made, cutoff + offsets, levels, period))
            if report:
                report(turn + 1)
    points, values = _joined(parts)
    _check_scored(points, len(batch.panel), by_series or cutoffs is not None)
    columns = {each.name: each.name if isinstance(model, Mapping) else "forecast" for each in entrants}
    return Backtest(batch, levels, points, values, columns, _reach(replays, at[-1]))


def _delays(delay: object) -> dict[str, Span]:
    if not isinstance(delay, Mapping | None):
        raise OptionError(f"delay must be a dict such as {{'price': '2h'}}, not {checks.shown(delay)}")
    return {column_name(name): checks.span("delay", span, low=0) or 0 for name, span in (delay or {}).items()}


def _refit(refit: object) -> int:
    """The number of windows that one fit serves."""
    if isinstance(refit, bool | np.bool_):
        return 1 if refit else MAX_WINDOWS
    return checks.whole_number("refit", refit)


def _observed(made: Mapping[str, tuple[Cut, Floats]], cutoffs: Ints, levels: Sequence[float], season: int) -> Window:
    """One window's points that have an actual value, and every model's forecasts of them."""
    from statistics import NormalDist

    cut, _ = next(iter(made.values()))
    series, positions, _ = cut.batch.forecast_rows()
    series = cut.kept[series]
    naive, deviation, scale = _core.seasonal_naive(cut.batch.panel, season)
    widths = [0, *(side * NormalDist().inv_cdf(0.5 + level / 200) for level in levels for side in (-1, 1))]
    values = {name: forecast for name, (_, forecast) in made.items()} | {NAIVE: naive + np.outer(widths, deviation)}
    seen = ~np.isnan(cut.actual)
    points = Points(series[seen], cutoffs[series[seen]], positions[seen], cut.actual[seen], scale[seen])
    return points, {name: forecast[:, seen] for name, forecast in values.items()}


def _joined(parts: Sequence[Window]) -> Window:
    """All windows, sorted by series, cutoff and time."""
    columns: list[Any] = [np.concatenate(column) for column in zip(*(points for points, _ in parts), strict=True)]
    order = np.argsort(columns[0], kind="stable")
    values = {name: np.hstack([values[name] for _, values in parts])[:, order] for name in parts[0][1]}
    return Points(*(column[order] for column in columns)), values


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


def _reach(replays: Mapping[Entrant, Replay], cutoff: int) -> list[tuple[str, str, int, int, str]]:
    return [(entrant.name, *row) for entrant, replay in replays.items() for row in replay.reach_rows(cutoff)]
