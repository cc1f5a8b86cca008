"""History with a forecast and its bands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tercet import options
from tercet.errors import DataError, LimitError, OptionError
from tercet.forecaster import Forecaster
from tercet.plot import canvas
from tercet.plot.colours import BLUE, INK, ORANGE
from tercet.plot.rows import Key, Rows, series_name, sum_by_time
from tercet.plot.series import OneSeries
from tercet.snapshots import snapshot
from tercet.tables import Floats, column_name
from tercet.zoo import Zoo

DEFAULT_PANELS, MAX_PANELS = 6, 40
LOW, HIGH, QUANTILE = "forecast-lo-", "forecast-hi-", "forecast-q-"

# What a legend lists: an artist for each name.
Drawn = dict[str, Any]


class Past(NamedTuple):
    """The observed values of one series, in the order of time."""

    name: str
    stamps: NDArray[Any]
    values: Floats


class Panel(NamedTuple):
    """What one plot of a figure shows."""

    key: Key
    time: str
    ahead: Rows
    past: Past | None


def forecast(
    table: Any, history: Any = None, *, series: Any = None, target: Any = None, last: int | None = None
) -> Figure:
    """A forecast with its bands, after the end of its history. A panel gets a plot for each series.

    Args:
        table: What `forecast` or `predict` returned; or a fitted model, which is then asked for both tables.
        history: The data that was forecast. Actual values within the forecast's span are drawn too.
        series: An id or a list of them, each a tuple where there are several id columns. By default the first six.
            In a hierarchy, None stands for a column that was summed over.
        target: The column of `history` to draw, where that is in doubt.
        last: How many rows of history to show. By default five times the forecast's, and at least 100.
    """
    if isinstance(table, Forecaster):
        panels = zoo_panels(table, lambda zoo: zoo.predict(level=(80, 95)), history, series, target)
    else:
        rows = Rows.of(table)
        panels = table_panels(rows, forecast_keys(rows), history, series, target)
    return draw_panels(panels, draw_forecast, last)


def forecast_keys(rows: Rows) -> list[str]:
    """The id columns of a forecast, and then its time column."""
    if "forecast" not in rows.names[1:] or "cutoff" in rows.names or not len(rows):
        raise DataError("this plot takes a table that forecast() or predict() returned")
    return rows.before("forecast")


def zoo_panels(zoo: Forecaster, ask: Callable[[Zoo], Any], history: Any, series: Any, target: Any) -> list[Panel]:
    """`ask` gives the table to draw, from a zoo of one series."""
    zoo = snapshot(zoo)
    if series is None:
        chosen = [OneSeries.at(zoo, index) for index in range(min(len(zoo._stored.panel), DEFAULT_PANELS))]
    else:
        chosen = [OneSeries.named(zoo, each) for each in _wanted(series)]
    layout, panels = zoo._stored.layout, []
    given = None if history is None else Rows.of(history, "history")
    for one in chosen:
        past = Rows.of(one.zoo._observed()) if given is None else given
        name = one.target if target is None and one.target in past.names else target
        panels.append(
            Panel(one.key, one.time, Rows.of(ask(one.zoo)), past_of(past, layout.key_names, one.key, one.time, name))
        )
    return panels


def table_panels(rows: Rows, keys: Sequence[str], history: Any, series: Any, target: Any) -> list[Panel]:
    *ids, time = keys
    if series is None:
        chosen = list(rows.groups(ids).items())[:DEFAULT_PANELS]
    else:
        chosen = [rows.one_series(ids, each) if each is not None else _total(rows, ids) for each in _wanted(series)]
    past = None if history is None else Rows.of(history, "history")
    return [
        Panel(key, time, own, None if past is None else past_of(past, ids, key, time, target)) for key, own in chosen
    ]


def _total(rows: Rows, ids: Sequence[str]) -> tuple[Key, Rows]:
    return rows.one_series(ids, (None,) * len(ids))


def _wanted(series: Any) -> list[Any]:
    wanted = series if isinstance(series, list) else [series]
    if not 0 < len(wanted) <= MAX_PANELS:
        raise LimitError(f"one figure holds 1 to {MAX_PANELS} series, not {len(wanted):,}")
    return wanted


def past_of(history: Rows, ids: Sequence[str], key: Key, time: str, target: Any) -> Past:
    """The history of one series, or of a hierarchy's sum."""
    if ids and ids[-1] not in history.names and key[-1] in history.names:
        ids, key, target = ids[:-1], key[:-1], key[-1]  # The data was wide.
    name = _target(history, [*ids, time]) if target is None else column_name(target)
    named = {column: value for column, value in zip(ids, key, strict=True) if value}
    history.frame.require([*named, name], "which the forecast is of", "history")
    own = history.where(list(named), list(named.values()))
    stamps = own.times(time).stamps if time in history.names else np.arange(len(own), dtype=float)
    if len(named) < len(ids):
        return Past(name, *sum_by_time(stamps, own[name]))
    order = np.argsort(stamps, kind="stable")
    return Past(name, stamps[order], own[name][order])


def _target(history: Rows, keys: Sequence[str]) -> str:
    others = [name for name in history.names if name not in keys]
    numeric = [name for name in others if history.frame.column(name).content in ("float", "integer")]
    if "y" not in numeric and len(numeric) != 1:
        raise OptionError(f"choose the column of history to draw with target=: it has {options.listed(history.names)}")
    return "y" if "y" in numeric else numeric[0]


def draw_panels(panels: Sequence[Panel], draw: Callable[[Axes, NDArray[Any], Rows], Drawn], last: int | None) -> Figure:
    """A plot for each series: its history, and what `draw` makes of its stamps and rows ahead."""
    last = None if last is None else options.whole_number("last", last, 0)
    across = 1 if len(panels) <= 3 else 2
    down = -(-len(panels) // across)
    picture = canvas.figure(1.4 + 2.3 * down)
    for place, (key, time, ahead, past) in enumerate(panels):
        axes = canvas.add_axes(picture, series_name(key) or (past.name if past else ""), (down, across, place + 1))
        times = ahead.times(time)
        drawn = draw(axes, times.stamps, ahead)
        if past is not None:
            steps = np.unique(times.stamps)
            drawn = {
                "Actual": draw_history(axes, past, steps, max(5 * len(steps), 100) if last is None else last)
            } | drawn
        canvas.mark_time(axes, times, across)
    canvas.legend(picture, list(drawn.values()), drawn)
    return picture


def levels_of(rows: Rows) -> list[str]:
    """The bands of a forecast, narrowest first."""
    return sorted((name.removeprefix(LOW) for name in rows.names if name.startswith(LOW)), key=float)


def draw_forecast(axes: Axes, stamps: NDArray[Any], ahead: Rows) -> Drawn:
    lone = len(stamps) == 1
    drawn: Drawn = {"Forecast": axes.plot(stamps, ahead["forecast"], color=BLUE, lw=1.8, marker="o" * lone)[0]}
    levels = levels_of(ahead)
    for rank, level in enumerate(levels):
        shade = 0.1 + 0.16 / (1 + rank) ** 2 if len(levels) < 4 else 0.5 / len(levels)
        edges = ahead[LOW + level], ahead[HIGH + level]
        drawn[f"{level}% band"] = axes.fill_between(stamps, *edges, color=BLUE, alpha=shade, lw=8 * lone)
    if quantiles := [name for name in ahead.names if name.startswith(QUANTILE)]:
        lines = [
            axes.plot(stamps, ahead[name], color=ORANGE, lw=1, ls="--", marker="_" * lone)[0] for name in quantiles
        ]
        drawn[quantile_label(quantiles)] = lines[0]
    return drawn


def quantile_label(columns: Sequence[str]) -> str:
    return ", ".join(f"{name.removeprefix(QUANTILE)}%" for name in columns) + " quantile"


def draw_history(axes: Axes, past: Past, stamps: NDArray[Any], last: int) -> Any:
    """The `last` rows before some stamps, and any among them."""
    if past.stamps.dtype.kind != stamps.dtype.kind:
        raise DataError("the times of history are not like those of the forecast: pass the data that was forecast")
    first = max(0, int(np.searchsorted(past.stamps, stamps[0])) - last)
    shown = slice(first, np.searchsorted(past.stamps, stamps[-1], "right"))
    values = past.values[shown]
    return axes.plot(past.stamps[shown], values, color=INK, lw=1, marker="." * (len(values) < 40))[0]
