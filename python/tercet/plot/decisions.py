"""Sample paths, totals over time, and hierarchies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tercet import options
from tercet.errors import DataError, OptionError
from tercet.plot import bands, canvas
from tercet.plot.bands import HIGH, LOW, QUANTILE, Drawn
from tercet.plot.colours import BLUE, COLOURS, GREY, INK, ORANGE, WHITE, blend
from tercet.plot.rows import Key, Rows, ranked_sums, series_name, sum_by_time, with_rest
from tercet.plot.words import number, stamp_text
from tercet.tables import Floats, column_name
from tercet.zoo import Zoo

_MOST_PATHS = 200
_MOST_ROWS = 30


def paths(
    table: Any, history: Any = None, *, n: int = 30, series: Any = None, target: Any = None, last: int | None = None
) -> Figure:
    """The first `n` paths of what `sample` returned, or of a fitted Zoo. The other arguments are as in `forecast`."""
    n = options.whole_number("n", n, 1, _MOST_PATHS, limit=True)
    if isinstance(table, Zoo):
        panels = bands.zoo_panels(table, lambda zoo: zoo.sample(n), history, series, target)
    else:
        rows = Rows.of(table)
        if rows.names[-2:] != ["path", "value"] or len(rows.names) < 3 or not len(rows):
            raise DataError("this plot takes a fitted Zoo, or a table that sample() returned")
        rows = rows.take(np.isin(rows["path"], np.unique(rows["path"])[:n]))
        panels = bands.table_panels(rows, rows.before("path"), history, series, target)
    return bands.draw_panels(panels, _draw_paths, last)


def _draw_paths(axes: Axes, stamps: NDArray[Any], ahead: Rows) -> Drawn:
    """One path stands out, since a bundle hides how a single future moves."""
    numbers, values = ahead["path"], ahead["value"]
    first, *others = (numbers == number for number in np.unique(numbers))
    marker = "." if first.sum() == 1 else ""
    pale = [axes.plot(stamps[own], values[own], color=BLUE, lw=0.7, alpha=0.22, marker=marker)[0] for own in others]
    drawn: Drawn = {"One path": axes.plot(stamps[first], values[first], color=BLUE, lw=1.6, marker=marker)[0]}
    return drawn | ({f"{len(pale)} more": pale[0]} if pale else {})


def totals(table: Any, *, series: Any = None) -> Figure:
    """A forecast that was made with `over=`, as bars with their bands.

    It has a bar for each period of one series: the first, or `series`. With one period, it has one for each of the
    first 30 series, or for those that `series` lists.
    """
    rows = Rows.of(table)
    *ids, time = bands.forecast_keys(rows)
    groups = rows.groups(ids)
    if all(len(own) == 1 for own in groups.values()):
        wanted = series if isinstance(series, list) else [series]
        keys = list(groups) if series is None else [rows.one_series(ids, each)[0] for each in wanted]
        shown = Rows.joined([groups[key] for key in keys[:_MOST_ROWS]])
        starts = set(shown.text(time))
        title = f"From {stamp_text(min(starts))}" if len(starts) == 1 else "Over the period"
        if len(shown) < len(keys):
            title += f", {len(shown)} of {len(keys):,} series"
        return _bars(title, [series_name(key) or "Forecast" for key in keys[:_MOST_ROWS]], shown)
    key, own = rows.one_series(ids, series)
    if len(own) > _MOST_ROWS:
        return bands.draw_panels([bands.Panel(key, time, own, None)], bands.draw_forecast, None)
    return _bars(series_name(key) or "Each period", [f"From {stamp_text(text)}" for text in own.text(time)], own)


def _bars(title: str, names: Sequence[str], shown: Rows) -> Figure:
    picture, axes = canvas.row_axes(title, names)
    places, ends = np.arange(len(shown)), shown["forecast"]
    drawn: Drawn = {"Forecast": axes.barh(places, shown["forecast"], 0.7, color=blend(BLUE, WHITE))}
    levels = bands.levels_of(shown)
    for rank, level in enumerate(levels):
        edges = shown[LOW + level], shown[HIGH + level]
        drawn[f"{level}% band"] = axes.hlines(places, *edges, color=INK, lw=2.4 / (1 + rank))
        ends = np.maximum(ends, edges[1])
    quantiles = [name for name in shown.names if name.startswith(QUANTILE)]
    for name in quantiles:
        drawn[bands.quantile_label(quantiles)] = axes.scatter(shown[name], places, 22, ORANGE, marker="D", zorder=3)
        ends = np.maximum(ends, shown[name])
    for place, end, value in zip(places.tolist(), np.maximum(ends, 0), shown["forecast"], strict=True):
        axes.annotate(number(value), (end, place), (6, 0), textcoords="offset points", va="center", size=9, color=INK)
    axes.margins(x=0.1)
    canvas.legend(picture, list(drawn.values()), drawn)
    return picture


def hierarchy(
    table: Any, history: Any = None, *, by: Any = None, target: Any = None, last: int | None = None
) -> Figure:
    """A forecast that was made with `hierarchy=`: the total and its bands, over the parts that add up to it.

    `by` is a level's column, or a list of its columns. By default it is the first level. The other arguments are as in
    `forecast`.
    """
    rows = Rows.of(table)
    *ids, time = bands.forecast_keys(rows)
    groups = rows.groups(ids)
    everything = ("",) * len(ids)
    if not ids or everything not in groups:
        raise DataError("this plot takes a forecast that was made with hierarchy=")
    parts = {key: groups[key] for key in _level(list(groups), ids, by)}
    total, given = groups[everything], None if history is None else Rows.of(history, "history")
    times = total.times(time)
    last = max(2 * len(total), 24) if last is None else options.whole_number("last", last, 0)
    picture = canvas.figure(4.4)
    columns = [name for name, value in zip(ids, next(iter(parts)), strict=True) if value]
    axes = canvas.add_axes(picture, f"The total, by {' and '.join(columns)}")
    layers = _layers(parts)
    colours = [blend(colour, WHITE) for colour in (*COLOURS[1:], GREY)]
    named = {name: _summed([parts[key] for key in keys], time, times.stamps) for name, keys in layers.items()}
    stack = axes.stackplot(times.stamps, *named.values(), colors=colours, lw=0)
    drawn = bands.draw_forecast(axes, times.stamps, total)
    if given is not None:
        past = bands.past_of(given, ids, everything, time, target)
        drawn = {"Actual": bands.draw_history(axes, past, times.stamps, last)} | drawn
    canvas.mark_time(axes, times)
    canvas.legend(picture, [*drawn.values(), *stack], [*drawn, *named])
    return picture


def _level(keys: list[Key], ids: Sequence[str], by: Any) -> list[Key]:
    """The sums of one level. It is known by the columns that it does not sum over."""
    levels: dict[frozenset[str], list[Key]] = {}
    for key in filter(any, keys):
        levels.setdefault(frozenset(name for name, value in zip(ids, key, strict=True) if value), []).append(key)
    if by is None:
        return next(iter(levels.values()))
    wanted = frozenset(map(column_name, by if isinstance(by, list | tuple) else [by]))
    if wanted not in levels:
        raise OptionError(f"by={options.shown(by)} is no level: choose from {options.listed(map(sorted, levels))}")
    return levels[wanted]


def _layers(parts: dict[Key, Rows]) -> dict[str, list[Key]]:
    """The largest parts one by one, and the rest together."""
    keys = {series_name(key): key for key in parts}
    sizes = ranked_sums(list(keys), np.array([parts[key]["forecast"].sum() for key in keys.values()]))
    shown = with_rest(sizes, len(COLOURS))
    rest = [key for name, key in keys.items() if name not in shown]
    return {name: [keys[name]] if name in keys else rest for name in shown}


def _summed(members: Sequence[Rows], time: str, stamps: NDArray[Any]) -> Floats:
    rows = Rows.joined(members)
    own, sums = sum_by_time(rows.times(time).stamps, rows["forecast"])
    values = np.zeros(len(stamps))
    values[np.isin(stamps, own)] = sums[np.isin(own, stamps)]
    return values
