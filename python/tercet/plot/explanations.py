"""Why a Zoo forecasts what it does, in the target's units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tercet.errors import OptionError
from tercet.plot import canvas
from tercet.plot.colours import BLUE, GREY, INK, LEVEL, Palette
from tercet.plot.rows import Rows, ranked_sums, with_rest
from tercet.plot.series import OneSeries
from tercet.plot.terms import MOST_BARS, on_scale
from tercet.plot.words import effect_size, number, stamp_text
from tercet.tables import Floats, column_name

UNITS = {"percent": "Change in percent", "units": "Change in the target's units", "elasticity": "Elasticity"}
_ADJUSTMENTS = ("(scale)", "(mean)", "(median)", "(bound)", "(capacity)", LEVEL)
# Beside a level that is this many times all that moves it, the moves would be too thin to read from an axis at 0.
_DWARFING = 3
_MOST_EFFECTS = 12


def waterfall(
    zoo: Any, step: int = 1, *, by: str = "column", series: object = None, data: Any = None, future: Any = None
) -> Figure:
    """How the forecast's `step`-th point adds up. `data` and `future` go to `explain`.

    `by="column"` is in the target's units. `by="term"` is on the model's scale, such as the target's logarithm.
    """
    one = OneSeries.of(zoo, series)
    parts = one.rows(one.zoo.explain(data=one.own(data), future=one.own(future), by=by))
    stamps = parts.groups([one.time])
    if not isinstance(step, int | np.integer) or not 1 <= step <= len(stamps):
        raise OptionError(f"step={step!r} must be a whole number from 1 to {len(stamps)}")
    (stamp,), parts = list(stamps.items())[step - 1]
    title, total = f"The forecast for {stamp_text(stamp)}", "Forecast"
    if by == "term" and (scale := on_scale(one)):
        # The step back to the target's units would dwarf every term, and effects have a scale of their own.
        is_effect = np.isin(parts.text("term"), one.rows(one.zoo.effects()).text("effect"))
        title = f"{title} is {number(parts['contribution'].sum())}"
        total = f"Sum before effects, {scale}" if is_effect.any() else f"Sum, {scale}"
        parts = parts.take(~is_effect & ~np.isin(parts.text("column"), _ADJUSTMENTS))
    sums = with_rest(level_first(ranked_sums(parts.text(by), parts["contribution"])), MOST_BARS)
    columns, palette = dict(zip(parts.text(by), parts.text("column"), strict=True)), one.palette
    picture, axes = canvas.row_axes(one.titled(title), [*sums, total])
    colours = [palette.of(columns.get(name, name)) for name in sums]
    draw_waterfall(axes, list(sums.values()), colours, starts_with_level=LEVEL in sums)
    return picture


def level_first(sums: dict[str, float]) -> dict[str, float]:
    return {name: sums[name] for name in sorted(sums, key=lambda name: name != LEVEL)}


def waterfall_range(ends: Floats) -> tuple[float, float]:
    """The span to draw, given the running totals. It leaves 0 out only where the first of them dwarfs the moves."""
    low, high = float(ends.min()), float(ends.max())
    if 0 < _DWARFING * (high - low) < low:
        return low - (high - low) / 2, high
    return min(low, 0), max(high, 0)


def draw_waterfall(axes: Axes, amounts: Sequence[float], colours: Sequence[str], *, starts_with_level: bool) -> None:
    values = np.array(amounts)
    ends = values.cumsum()
    widths, starts = [*values, ends[-1]], [*(ends - values), 0]
    axes.barh(range(len(widths)), widths, 0.7, left=starts, color=[*colours, BLUE])
    texts = [
        *(number(value, "+" if row or not starts_with_level else "") for row, value in enumerate(values)),
        number(ends[-1]),
    ]
    for row, (text, start, width) in enumerate(zip(texts, starts, widths, strict=True)):
        right = max(start, start + width)
        axes.annotate(text, (right, row), (4, 0), textcoords="offset points", va="center", size=9, color=INK)
    axes.vlines(ends, np.arange(len(ends)) + 0.35, np.arange(len(ends)) + 0.65, color=GREY, lw=0.8)
    low, high = waterfall_range(ends)
    axes.set_xlim(low, high + 0.12 * (high - low or 1))


def effects(zoo: Any, *, series: object = None) -> Figure:
    """The largest of `zoo.effects()` with their intervals, in a plot for each unit."""
    one = OneSeries.of(zoo, series)
    listed = one.rows(one.zoo.effects())
    groups = {unit: _largest(own, _MOST_EFFECTS) for (unit,), own in listed.groups(["unit"]).items()}
    if not groups:
        picture = canvas.titled_figure(one.titled("Effects"), 1.5)
        picture.text(0.5, 0.4, "No holiday, event or predictor has an effect of its own", ha="center", color=INK)
        return picture
    heights = [len(own) + 0.5 for own in groups.values()]
    picture = canvas.titled_figure(
        one.titled("Effects, with 95% intervals"), 0.5 + 0.6 * len(groups) + canvas.ROW * sum(heights)
    )
    grid = picture.add_gridspec(len(groups), height_ratios=heights)
    for place, (unit, own) in enumerate(groups.items()):
        axes = canvas.add_axes(picture, "", grid="x")
        axes.set_subplotspec(grid[place])
        _draw_effects(axes, own, unit, one.palette)
    return picture


def _largest(listed: Rows, most: int) -> Rows:
    """The effects of greatest size, from the greatest gain to the greatest loss."""
    kept = listed.take(np.argsort(-np.abs(listed["size"]), kind="stable")[:most])
    return kept.take(np.argsort(-kept["size"], kind="stable"))


def _draw_effects(axes: Axes, own: Rows, unit: str, palette: Palette) -> None:
    rows, sizes = np.arange(len(own)), own["size"]
    canvas.name_rows(axes, own.text("effect"))
    axes.barh(rows, sizes, 0.7, color=[palette.of(column) for column in own.text("column")])
    axes.hlines(rows, own["lo"], own["hi"], color=INK, lw=1)
    axes.axvline(0, color=GREY, lw=0.8)
    for row, size, right in zip(rows.tolist(), sizes, np.maximum(own["hi"], 0), strict=True):
        text = effect_size(size, unit)
        axes.annotate(text, (right, row), (5, 0), textcoords="offset points", va="center", size=9, color=INK)
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    axes.set_xlabel(UNITS.get(unit, unit), fontsize=9)


def response(zoo: Any, column: str, *, series: object = None) -> Figure:
    """A predictor's fitted effect on the forecast, over the values that it took."""
    one = OneSeries.of(zoo, series)
    curve, colour = one.rows(one.zoo.response(column)), one.palette.of(column_name(column))
    title = one.titled(f"Effect of {column} on the forecast" if curve["effect"].any() else f"No model uses {column}")
    if curve.frame.column("value").content not in ("float", "integer"):
        picture, axes = canvas.row_axes(title, curve.text("value"))
        axes.barh(range(len(curve)), curve["effect"], color=colour, height=0.7)
        return picture
    picture = canvas.figure(4)
    axes = canvas.add_axes(picture, title)
    axes.axhline(0, color=GREY, lw=0.8)
    axes.plot(curve["value"], curve["effect"], color=colour, lw=2, marker="o" if len(curve) < 10 else "")
    axes.set_xlabel(canvas.label(column))
    return picture
