"""The terms of a fitted Zoo's models, and their shares."""

from __future__ import annotations

import re
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from tercet.errors import OptionError
from tercet.options import printable
from tercet.plot import canvas
from tercet.plot.colours import BLUE, INK
from tercet.plot.rows import Rows, ranked_sums, with_rest
from tercet.plot.series import OneSeries
from tercet.plot.tiles import Tile, squarify
from tercet.plot.words import number, situation

MOST_BARS = 20
_MOST_IN_A_LEGEND = 9
_LEAST_SHARE = 1e-9
_MAP = Tile(0, 0, 630, 330)  # in points, which the axes come close to, so that text can be fitted to a tile
_TYPE_SIZES = (11, 9.5, 8, 7)


def treemap(zoo: Any, model: int | None = None, *, series: object = None) -> Figure:
    """One model as tiles. A term's area is its share, and its colour the column that it comes from.

    `model` is a number from `zoo.situations()`, by default the middle one, constants aside. `series` is an id, by
    default the first.
    """
    one = OneSeries.of(zoo, series)
    terms, palette = one_model(one.rows(one.zoo.terms()), model), one.palette
    picture = canvas.figure(5.1)
    title = ", ".join(filter(None, [f"Model {terms['model'][0]:.0f}: {situation(terms)}", on_scale(one)]))
    axes = canvas.add_axes(picture, one.titled(title))
    axes.set(xlim=(0, _MAP.width), ylim=(_MAP.height, 0))
    axes.set_axis_off()
    if not _varying(terms).any():
        constant = number(terms["coefficient"].sum())
        axes.text(0.5, 0.5, f"The constant {constant}", ha="center", size=14, color=INK, transform=axes.transAxes)
        return picture
    terms = terms.take(terms["share"] > _LEAST_SHARE)
    terms = terms.take(np.argsort(-terms["share"], kind="stable"))
    names, sources = terms.text("term"), terms.text("column")
    for row, tile in enumerate(squarify(terms["share"].tolist(), _MAP)):
        figures = [f"{terms['share'][row]:.1%}", f"coef. {number(terms['coefficient'][row])}"]
        _draw_tile(axes, tile, palette.of(sources[row]), printable(names[row]), figures)
    columns = list(ranked_sums(list(map(palette.legend_name, sources)), terms["share"]))[:_MOST_IN_A_LEGEND]
    canvas.legend(picture, [Patch(color=palette.of(column)) for column in columns], columns)
    return picture


def one_model(terms: Rows, model: int | None) -> Rows:
    """The rows of one model among those of a series."""
    if model is None:
        varying = _varying(terms)
        models = np.unique(terms["model"][varying | ~varying.any()])
        model = int(models[len(models) // 2])
    if not isinstance(model, int | np.integer) or model not in terms["model"]:
        first, last = terms["model"].min(), terms["model"].max()
        raise OptionError(f"model={model!r} is not one of the models {first:.0f} to {last:.0f}")
    return terms.take(terms["model"] == model)


def _varying(terms: Rows) -> NDArray[np.bool_]:
    return (terms["share"] > _LEAST_SHARE) & ~np.isin(terms.text("dictionary"), "intercept")


def on_scale(one: OneSeries) -> str:
    """Such as "on the log scale", or nothing where a series' terms are in the target's own units."""
    scale = one.rows(one.zoo.situations()).text("scale")[0]
    return "" if scale == "linear" else f"on the {scale} scale"


def _draw_tile(axes: Axes, tile: Tile, colour: str, term: str, figures: list[str]) -> None:
    patch = axes.add_patch(Rectangle(tile[:2], tile.width, tile.height, fc=colour, ec="white", lw=1.5))
    ink = "white" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) < 0.56 else INK
    size, lines = _fit_text(tile, term, figures)
    text = canvas.literal("\n".join(lines))
    axes.text(tile.x + 4, tile.y + 5, text, va="top", size=size, color=ink, clip_on=True).set_clip_path(patch)


def _fit_text(tile: Tile, term: str, figures: list[str]) -> tuple[float, list[str]]:
    """The largest type in which the term fits, with as many of its figures as there is room for. Else its share."""
    tries = [*product([term], (2, 1, 0), _TYPE_SIZES), ("", 1, _TYPE_SIZES[-1])]
    for text, count, size in tries:
        letters, room = int((tile.width - 7) / (0.6 * size)), int((tile.height - 6) / (1.4 * size))
        lines = [*_wrap(text, letters), *figures[:count]]
        if len(lines) <= room and max(map(len, lines), default=0) <= letters:
            return size, lines
    return _TYPE_SIZES[-1], []


def _wrap(term: str, letters: int) -> list[str]:
    """Lines break at spaces, and if need be before a bracket, but never inside a name."""
    lines = [""]
    for word in term.split():
        parts = [word] if len(word) <= letters else re.split(r"(?<=\w)(?=\()", word)
        for place, part in enumerate(parts):
            joined = lines[-1] + " " * (place == 0 and bool(lines[-1])) + part
            lines[-1:] = [joined] if len(joined) <= letters or not lines[-1] else [lines[-1], part]
    return list(filter(None, lines))


def importance(zoo: Any, by: str = "column", *, series: object = None) -> Figure:
    """What the forecasts rest on.

    `by` is `"column"` or `"dictionary"` for bars, or `"time_of_day"` or `"step"` for each column's share across the
    day or the horizon. `"situation"` takes the day if the models follow it, and the horizon otherwise.
    """
    across = ("situation", "time_of_day", "step")
    if by not in ("column", "dictionary", *across):
        raise OptionError(f"by={by!r} must be 'column', 'dictionary', 'situation', 'time_of_day' or 'step'")
    one = OneSeries.of(zoo, series)
    shares = one.rows(one.zoo.importance(by="situation" if by in across else by))
    if by in across:
        return _shares_across(one, shares, by)
    sums = with_rest(ranked_sums(shares.text(by), shares["share"]), MOST_BARS)
    picture, axes = canvas.row_axes(one.titled(f"Importance by {by}"), list(sums))
    colours = list(map(one.palette.of, sums)) if by == "column" else BLUE
    bars = axes.barh(range(len(sums)), list(sums.values()), color=colours, height=0.7)
    axes.bar_label(bars, [f"{value:.1%}" for value in sums.values()], padding=3, size=9, color=INK)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.margins(x=0.08)
    return picture


def _shares_across(one: OneSeries, shares: Rows, by: str) -> Figure:
    clock = [text.removeprefix("any") for text in shares.text("time_of_day")]
    if by == "time_of_day" and not any(clock):
        raise OptionError("these models do not depend on the time of day: use by='step'")
    daily = any(clock) and by != "step"
    if daily:
        shares = shares.take(np.array(clock) != "")
    ticks, slots = np.unique(
        list(filter(None, clock)) if daily else shares["first_step"].astype(int), return_inverse=True
    )
    palette = one.palette
    sources = list(map(palette.legend_name, shares.text("column")))
    columns = list(with_rest(ranked_sums(sources, shares["share"]), _MOST_IN_A_LEGEND))
    layers = np.zeros((len(columns), len(ticks)))
    places = np.array([columns.index(source) if source in columns else -1 for source in sources])
    np.add.at(layers, (places, slots), shares["share"])
    layers /= np.maximum(layers.sum(axis=0), 1e-300)
    picture = canvas.figure(4)
    axes = canvas.add_axes(picture, one.titled(f"Importance across the {'day' if daily else 'horizon'}"))
    bars = [
        axes.bar(range(len(ticks)), layer, 0.92, bottom=top - layer, color=palette.of(column), ec="white", lw=0.4)
        for layer, top, column in zip(layers, layers.cumsum(axis=0), columns, strict=True)
    ]
    every = 1 + (len(ticks) - 1) // 12
    axes.set_xticks(range(0, len(ticks), every), [str(tick) for tick in ticks[::every]])
    axes.set(ylim=(0, 1), xmargin=0.01, xlabel="" if daily else "First step that the model forecasts")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(picture, bars, columns)
    return picture
