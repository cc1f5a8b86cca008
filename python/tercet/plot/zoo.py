"""What a fitted Zoo learned."""

from __future__ import annotations

import re
import textwrap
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
from tercet.plot.canvas import BLUE, COLOURS, GREEN, GREY, INK, RED
from tercet.plot.rows import Rows, ask, totals
from tercet.plot.tiles import Tile, squarify

_MOST_BARS = 20
_OTHERS = "all others"
_ADJUSTMENTS = ("(scale)", "(mean)", "(median)", "(bound)")
_MAP = Tile(0, 0, 630, 330)  # in points, which the axes come close to, so that text can be fitted to a tile


def treemap(zoo: Any, model: int | None = None, *, series: object = None) -> Figure:
    """One model as tiles. A term's area is its share, and its colour the column that it comes from.

    `model` is a number from `zoo.situations()`, by default the middle one, constants aside. `series` is an id, by
    default the first.
    """
    name, terms = one_model(Rows.of(ask(zoo, "terms")()), model, series)
    picture = canvas.figure(5.1)
    title = f"Model {terms['model'][0]:.0f}: {situation(terms)}"
    axes = canvas.add_axes(picture, _titled(name, ", ".join(filter(None, [title, _on_scale(zoo, series)]))))
    axes.set(xlim=(0, _MAP.width), ylim=(_MAP.height, 0))
    axes.set_axis_off()
    if not _varying(terms).any():
        constant = canvas.number(terms["coefficient"].sum())
        axes.text(0.5, 0.5, f"The constant {constant}", ha="center", size=14, color=INK, transform=axes.transAxes)
        return picture
    terms = terms.take(terms["share"] > 1e-9)
    terms = terms.take(np.argsort(-terms["share"], kind="stable"))
    names, sources = terms.text("term"), terms.text("column")
    columns, _ = totals(sources, terms["share"])
    colours = dict(zip(columns, COLOURS, strict=False))
    for row, tile in enumerate(squarify(terms["share"].tolist(), _MAP)):
        colour = colours.get(sources[row], GREY)
        figures = [f"{terms['share'][row]:.1%}", f"coef. {canvas.number(terms['coefficient'][row])}"]
        _draw_tile(axes, tile, colour, printable(names[row]), figures)
    colours |= {_OTHERS: GREY} if len(columns) > len(colours) else {}
    canvas.legend(picture, [Patch(color=colour) for colour in colours.values()], colours)
    return picture


def one_model(terms: Rows, model: int | None, series: object) -> tuple[str, Rows]:
    """The series' name, and the rows of one of its models."""
    name, terms = terms.one_series(terms.before("model"), series)
    if model is None:
        varying = _varying(terms)
        models = np.unique(terms["model"][varying | ~varying.any()])
        model = int(models[len(models) // 2])
    if not isinstance(model, int | np.integer) or model not in terms["model"]:
        first, last = terms["model"].min(), terms["model"].max()
        raise OptionError(f"model={model!r} is not one of the models {first:.0f} to {last:.0f}")
    return name, terms.take(terms["model"] == model)


def _varying(terms: Rows) -> NDArray[np.bool_]:
    return (terms["share"] > 1e-9) & ~np.isin(terms.text("dictionary"), "intercept")


def situation(terms: Rows) -> str:
    """When a model is used, in words."""
    first, last = terms.text("first_step")[0], terms.text("last_step")[0]
    time_of_day, day_type = terms.text("time_of_day")[0], terms.text("day_type")[0]
    steps = f"step {first}" if first == last else f"steps {first} to {last}"
    return ", ".join(
        filter(None, ["" if time_of_day == "any" else time_of_day, "" if day_type == "any" else day_type, steps])
    )


def _on_scale(zoo: Any, series: object) -> str:
    """Such as "on the log scale", or nothing where a series' terms are in the target's own units."""
    models = Rows.of(zoo.situations())
    scale = models.one_series(models.before("model"), series)[1].text("scale")[0]
    return "" if scale == "linear" else f"on the {scale} scale"


def _titled(series: str, title: str) -> str:
    return f"{series}  ·  {title}" if series else title


def _draw_tile(axes: Axes, tile: Tile, colour: str, term: str, figures: list[str]) -> None:
    patch = axes.add_patch(Rectangle(tile[:2], tile.width, tile.height, fc=colour, ec="white", lw=1.5))
    ink = "white" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) < 0.56 else INK
    if fitting := _fit_text(tile, term, figures):
        size, lines = fitting
        text = canvas.literal("\n".join(lines))
        axes.text(tile.x + 4, tile.y + 5, text, va="top", size=size, color=ink, clip_on=True).set_clip_path(patch)


def _fit_text(tile: Tile, term: str, figures: list[str]) -> tuple[float, list[str]] | None:
    """The largest type in which the term fits unbroken, with as many of its figures as there is room for."""
    for count, size in product((2, 1, 0), (11, 9.5, 8, 7)):
        letters, room = int((tile.width - 7) / (0.6 * size)), int((tile.height - 6) / (1.4 * size))
        lines = [*_wrap(term, letters), *figures[:count]]
        if len(lines) <= room and max(map(len, lines)) <= letters:
            return size, lines
    if letters < 9 or room < 1:
        return None
    return size, textwrap.wrap(term, letters, max_lines=room, placeholder="…")


def _wrap(term: str, letters: int) -> list[str]:
    """Lines break at spaces, and if need be before a bracket or after an underscore."""
    lines = [""]
    for word in term.split():
        parts = [word] if len(word) <= letters else re.split(r"(?<=\w)(?=\()|(?<=_)", word)
        for place, part in enumerate(parts):
            joined = lines[-1] + " " * (place == 0 and bool(lines[-1])) + part
            lines[-1:] = [joined] if len(joined) <= letters or not lines[-1] else [lines[-1], part]
    return lines


def importance(zoo: Any, by: str = "column", *, series: object = None) -> Figure:
    """What the forecasts rest on.

    `by` is `"column"` or `"dictionary"` for bars, or `"time_of_day"` or `"step"` for each column's share across the
    day or the horizon. `"situation"` takes the day if the models follow it, and the horizon otherwise.
    """
    across = ("situation", "time_of_day", "step")
    if by not in ("column", "dictionary", *across):
        raise OptionError(f"by={by!r} must be 'column', 'dictionary', 'situation', 'time_of_day' or 'step'")
    shares = Rows.of(ask(zoo, "importance")(by="situation" if by in across else by))
    name, shares = shares.one_series(shares.before("model" if by in across else by), series)
    if by in across:
        return _shares_across(name, shares, by)
    names, values = _with_rest(*totals(shares.text(by), shares["share"]))
    picture, axes = canvas.row_axes(_titled(name, f"Importance by {by}"), names)
    bars = axes.barh(range(len(names)), values, color=BLUE, height=0.7)
    axes.bar_label(bars, [f"{value:.1%}" for value in values], padding=3, size=9, color=INK)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.margins(x=0.08)
    return picture


def _with_rest(names: list[str], values: list[float], most: int = _MOST_BARS) -> tuple[list[str], list[float]]:
    if len(names) <= most:
        return names, values
    return [*names[: most - 1], f"{len(names) - most + 1} others"], [*values[: most - 1], sum(values[most - 1 :])]


def _shares_across(name: str, shares: Rows, by: str) -> Figure:
    clock = [text.removeprefix("any") for text in shares.text("time_of_day")]
    if by == "time_of_day" and not any(clock):
        raise OptionError("these models do not depend on the time of day: use by='step'")
    daily = any(clock) and by != "step"
    if daily:
        shares = shares.take(np.array(clock) != "")
    ticks, slots = np.unique(
        list(filter(None, clock)) if daily else shares["first_step"].astype(int), return_inverse=True
    )
    sources = shares.text("column")
    columns, _ = _with_rest(*totals(sources, shares["share"]), most=len(COLOURS))
    layers = np.zeros((len(columns), len(ticks)))
    places = np.array([columns.index(source) if source in columns else -1 for source in sources])
    np.add.at(layers, (places, slots), shares["share"])
    layers /= np.maximum(layers.sum(axis=0), 1e-300)
    picture = canvas.figure(4)
    axes = canvas.add_axes(picture, _titled(name, f"Importance across the {'day' if daily else 'horizon'}"))
    bars = [
        axes.bar(range(len(ticks)), layer, 0.92, bottom=top - layer, color=colour)
        for layer, top, colour in zip(layers, layers.cumsum(axis=0), COLOURS, strict=False)
    ]
    every = 1 + (len(ticks) - 1) // 12
    axes.set_xticks(range(0, len(ticks), every), [str(tick) for tick in ticks[::every]])
    axes.set(ylim=(0, 1), xmargin=0.01, xlabel="" if daily else "First step that the model forecasts")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(picture, bars, columns)
    return picture


def waterfall(
    zoo: Any, step: int = 1, *, by: str = "term", series: object = None, data: Any = None, future: Any = None
) -> Figure:
    """How the forecast's `step`-th point adds up, by `"term"` or `"column"`. `data` and `future` go to `explain`.

    A model on another scale than the target's, such as its logarithm, is drawn on that scale.
    """
    parts = Rows.of(ask(zoo, "explain")(data=data, future=future, by=by))
    *ids, time = parts.before("model" if by == "term" else "column")
    name, parts = parts.one_series(ids, series)
    stamps = list(dict.fromkeys(parts.text(time)))
    if not isinstance(step, int | np.integer) or not 1 <= step <= len(stamps):
        raise OptionError(f"step={step!r} must be a whole number from 1 to {len(stamps)}")
    parts = parts.take(np.array(parts.text(time)) == stamps[step - 1])
    stamp = stamps[step - 1].removesuffix(" 00:00:00")
    title, total = f"The forecast for {stamp}", "Forecast"
    if "(scale)" in parts.text("column"):
        # The step back to the target's units would dwarf every term.
        title, total = f"{title} is {canvas.number(parts['contribution'].sum())}", f"Sum, {_on_scale(zoo, series)}"
        parts = parts.take(~np.isin(parts.text("column"), _ADJUSTMENTS))
    names, values = _with_rest(*totals(parts.text(by), parts["contribution"]))
    ends = np.cumsum(values)
    picture, axes = canvas.row_axes(_titled(name, title), [*names, total])
    colours = [*(GREEN if value >= 0 else RED for value in values), BLUE]
    bars = axes.barh(range(len(names) + 1), [*values, ends[-1]], 0.7, left=[*(ends - values), 0], color=colours)
    texts = [*(canvas.number(value, "+") for value in values), canvas.number(ends[-1])]
    axes.bar_label(bars, texts, padding=3, size=9, color=INK)
    axes.vlines(ends, np.arange(len(ends)) + 0.35, np.arange(len(ends)) + 0.65, color=GREY, lw=0.8)
    axes.use_sticky_edges = False
    axes.margins(x=0.1)
    return picture


def response(zoo: Any, column: str, *, series: object = None) -> Figure:
    """A predictor's fitted effect on the forecast, over the values that it took."""
    curve = Rows.of(ask(zoo, "response")(column))
    name, curve = curve.one_series(curve.before("value"), series)
    title = _titled(name, f"Effect of {column} on the forecast")
    if not curve["effect"].any():
        title = _titled(name, f"No model uses {column}")
    if curve.frame.content("value") not in ("float", "integer"):
        picture, axes = canvas.row_axes(title, curve.text("value"))
        axes.barh(range(len(curve)), curve["effect"], color=BLUE, height=0.7)
        return picture
    picture = canvas.figure(4)
    axes = canvas.add_axes(picture, title)
    axes.axhline(0, color=GREY, lw=0.8)
    axes.plot(curve["value"], curve["effect"], color=BLUE, lw=2, marker="o" if len(curve) < 10 else "")
    axes.set_xlabel(canvas.label(column))
    return picture
