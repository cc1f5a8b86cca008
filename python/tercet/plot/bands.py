"""History with a forecast and its bands."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tercet import options
from tercet.errors import DataError, LimitError, OptionError
from tercet.plot import canvas
from tercet.plot.canvas import BLUE, INK
from tercet.plot.rows import Rows, find_key, series_name
from tercet.tables import column_name
from tercet.tables.roles import require_columns
from tercet.zoo import Zoo

DEFAULT_PANELS, MAX_PANELS = 6, 40
_LOW = "forecast-lo-"


def forecast(
    table: Any, history: Any = None, *, series: Any = None, target: Any = None, last: int | None = None
) -> Figure:
    """A forecast with its bands, after the end of its history. A panel gets a plot for each series.

    Args:
        table: What `forecast` or `predict` returned; or a fitted `Zoo`, which is then asked for both tables.
        history: The data that was forecast. Actual values within the forecast's span are drawn too.
        series: An id or a list of them, each a tuple where there are several id columns. By default the first six.
        target: The column of `history` to draw, where that is in doubt.
        last: How many rows of history to show. By default five times the forecast's, and at least 100.
    """
    if isinstance(table, Zoo):
        table, history = table.predict(level=(80, 95)), table.history() if history is None else history
    rows, past = Rows.of(table), None if history is None else Rows.of(history, "history")
    if "forecast" not in rows.names[1:] or "cutoff" in rows.names or not len(rows):
        raise DataError("this plot takes a fitted Zoo, or a table that forecast() or predict() returned")
    *ids, time = rows.before("forecast")
    keys = _chosen(rows.keys(ids), series)
    last = None if last is None else options.whole_number("last", last, 0)
    across = 1 if len(keys) <= 3 else 2
    down = -(-len(keys) // across)
    picture = canvas.figure(1.4 + 2.3 * down)
    for place, key in enumerate(keys):
        ahead = rows.where(ids, key)
        name, times, values = ("", None, None) if past is None else _history(past, ids, key, time, target)
        axes = canvas.add_axes(picture, series_name(key) or name, (down, across, place + 1))
        stamps, zone = ahead.times(time)
        drawn = _draw_forecast(axes, stamps, ahead)
        if times is not None and values is not None:
            line = _draw_history(axes, times, values, stamps, max(5 * len(ahead), 100) if last is None else last)
            drawn = {"Actual": line, **drawn}
        _mark_time(axes, stamps, zone, across)
    canvas.legend(picture, list(drawn.values()), drawn)
    return picture


def _chosen(keys: list[tuple[str, ...]], series: Any) -> list[tuple[str, ...]]:
    if series is None:
        return keys[:DEFAULT_PANELS]
    wanted = series if isinstance(series, list) else [series]
    if not 0 < len(wanted) <= MAX_PANELS:
        raise LimitError(f"one figure holds 1 to {MAX_PANELS} series, not {len(wanted):,}")
    return [find_key(keys, each) for each in wanted]


def _history(
    past: Rows, ids: Sequence[str], key: Sequence[str], time: str, target: Any
) -> tuple[str, NDArray[Any], NDArray[Any]]:
    """One series' column name, stamps and values."""
    if ids and ids[-1] not in past.names and key[-1] in past.names:
        ids, key, target = ids[:-1], key[:-1], key[-1]  # The data was wide.
    name = _target(past, [*ids, time]) if target is None else column_name(target)
    require_columns(past.frame, [*ids, name], "which the forecast is of", "history")
    own = past.where(ids, key)
    return name, own.times(time)[0] if time in past.names else np.arange(len(own), dtype=float), own[name]


def _target(past: Rows, keys: Sequence[str]) -> str:
    numeric = [name for name in past.names if name not in keys and past.frame.content(name) in ("float", "integer")]
    if "y" not in numeric and len(numeric) != 1:
        raise OptionError(f"choose the column of history to draw with target=: it has {options.listed(past.names)}")
    return "y" if "y" in numeric else numeric[0]


def _draw_forecast(axes: Axes, stamps: NDArray[Any], ahead: Rows) -> dict[str, Any]:
    lone = len(stamps) == 1
    drawn: dict[str, Any] = {"Forecast": axes.plot(stamps, ahead["forecast"], color=BLUE, lw=1.8, marker="o" * lone)[0]}
    levels = [name.removeprefix(_LOW) for name in ahead.names if name.startswith(_LOW)]
    for rank, level in enumerate(sorted(levels, key=float)):
        edges = ahead[_LOW + level], ahead[f"forecast-hi-{level}"]
        shade = 0.1 + 0.16 / (1 + rank) ** 2 if len(levels) < 4 else 0.5 / len(levels)
        band = axes.fill_between(stamps, *edges, color=BLUE, alpha=shade, lw=8 * lone)
        drawn[f"{level}% band"] = band
    return drawn


def _draw_history(axes: Axes, times: NDArray[Any], values: NDArray[Any], stamps: NDArray[Any], last: int) -> Any:
    if times.dtype.kind != stamps.dtype.kind:
        raise DataError("the times of history are not like those of the forecast: pass the data that was forecast")
    order = np.argsort(times, kind="stable")
    times, values = times[order], values[order]
    shown = slice(max(0, int(np.searchsorted(times, stamps[0])) - last), np.searchsorted(times, stamps[-1], "right"))
    return axes.plot(times[shown], values[shown], color=INK, lw=1, marker="." * (len(times[shown]) < 40))[0]


def _mark_time(axes: Axes, stamps: NDArray[Any], zone: datetime.tzinfo | None, across: int) -> None:
    axes.margins(x=0.01)
    if stamps.dtype.kind == "M":
        locator = dates.AutoDateLocator(zone, minticks=3, maxticks=14 // across)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))  # type: ignore[no-untyped-call]
        axes.xaxis.get_offset_text().set_fontsize(9)
