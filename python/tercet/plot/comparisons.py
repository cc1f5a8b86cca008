"""Models, settings and series side by side."""

from __future__ import annotations

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tercet import options
from tercet.backtest.result import NAIVE
from tercet.errors import DataError
from tercet.plot import canvas
from tercet.plot.colours import BLUE, COLOURS, GREY, INK
from tercet.plot.rows import Rows, ask, series_name
from tercet.plot.words import number

_MOST_ROWS = 30
_MOST_MEMBERS = 6


def backtest(result: Any, score: str = "mae", by: Any = "step") -> Figure:
    """Each model's `score`, which is a column of `result.scores`.

    `by` is `"step"` for the number of steps ahead, `"series"` for the worst ones, `"level"` for a hierarchy's levels,
    or an id or attribute column.
    """
    overall = Rows.of(ask(result, "scores", "what tercet.backtest returns"))
    score, models = options.choice("score", score, overall.names[1:]), overall.text("model")
    colours = dict(zip(models, cycle(COLOURS))) | {NAIVE: GREY}
    if by == "step":
        return _scores_by_step(Rows.of(result.scores_by_step), score, colours)
    tables = {"series": "scores_by_series", "level": "scores_by_level"}
    scores = Rows.of(getattr(result, tables[by]) if isinstance(by, str) and by in tables else result.scores_by(by))
    groups = scores.groups(scores.names[: -len(overall.names)])
    keys = list(groups)[: _MOST_ROWS // 2]
    title = f"Backtest: {score} by {by}"
    if len(keys) < len(groups):
        title += f", {len(keys)} of {len(groups):,}"
    picture, axes = canvas.row_axes(title, [series_name(key) for key in keys])
    picture.set_figheight(1.2 + canvas.ROW * max(len(keys) * (len(models) + 1) / 2, 3))
    height, bars = 0.8 / len(models), []
    for place, model in enumerate(models):
        values = np.array([groups[key][score][place] for key in keys])
        rows = np.arange(len(keys)) - 0.4 + (place + 0.5) * height
        bars.append(axes.barh(rows, np.nan_to_num(values), height, color=colours[model]))
        axes.bar_label(bars[-1], list(map(number, values)), padding=3, size=8, color=INK)
    axes.margins(x=0.1)
    canvas.legend(picture, bars, models)
    return picture


def _scores_by_step(scores: Rows, score: str, colours: dict[str, str]) -> Figure:
    picture = canvas.figure(3.8)
    axes = canvas.add_axes(picture, f"Backtest: {score} by step")
    lines = {}
    for (model,), own in scores.groups(["model"]).items():
        style: dict[str, Any] = {"ls": "--"} if model == NAIVE else {"lw": 2}
        marker = "." * (len(own) <= 30)
        lines[model] = axes.plot(own["step"], own[score], color=colours[model], marker=marker, **style)[0]
    axes.set_xlabel("Steps after the cutoff", fontsize=9)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if score != "bias":
        axes.set_ylim(bottom=0)
    canvas.legend(picture, list(lines.values()), lines)
    return picture


def search(tetragon: Any, score: str = "mase") -> Figure:
    """The best settings that a Tetragon tried, by their `score` in validation. Those that it blends are blue."""
    ask(tetragon, "exploration", "a fitted Tetragon")
    tried = Rows.of(tetragon.history)
    parts = tried.before("pred_score")
    score = options.choice("score", score, tried.names[len(parts) :])
    shown = tried.take(np.arange(min(len(tried), _MOST_ROWS)))
    varied = [part for part in parts if len(set(tried.text(part))) > 1] or parts
    names = [" ".join(words) for words in zip(*map(shown.text, varied), strict=True)]
    picture, axes = canvas.row_axes(f"The best {len(shown)} of {len(tried)} settings ({', '.join(varied)})", names)
    values = np.nan_to_num(shown[score], nan=0, posinf=0, neginf=0)
    bars = axes.barh(range(len(shown)), values, 0.7, color=np.where(shown["weight"] > 0, BLUE, GREY))
    weights = [f"   weight {weight:.0%}" if weight >= 0.005 else "" for weight in shown["weight"]]
    texts = [number(value) + weight for value, weight in zip(shown[score], weights, strict=True)]
    axes.bar_label(bars, texts, padding=3, size=9, color=INK)
    axes.margins(x=0.25)
    axes.set_xlabel(score, fontsize=9)
    return picture


def classes(selection: Any) -> Figure:
    """A ChronoEpilogi's classes, each in a colour: any one member of a class can stand for it."""
    ask(selection, "get_equivalence_classes", "a fitted ChronoEpilogi")
    members = Rows.of(selection.summary())
    if not len(members):
        raise DataError("no series was selected, so there are no classes to draw")
    groups = list(members.groups(["class"]).values())
    names, strengths, notes = [], [], []
    colours: list[str] = []
    for group, colour in zip(groups[:_MOST_ROWS], cycle(COLOURS)):
        shown = group.take(np.arange(min(len(group), _MOST_MEMBERS)))
        names += shown.text("member")
        strengths += (-shown["log_p_value"] / np.log(10)).tolist()
        notes += [f"lag {lag}" if lag else "" for lag in shown.text("best_lag")]
        if len(group) > len(shown):
            names.append(f"and {len(group) - len(shown):,} more in this class")
            strengths.append(0.0)
            notes.append("")
        colours += [colour] * (len(names) - len(colours))
    picture, axes = canvas.row_axes(f"{len(groups)} classes of series that can stand in for each other", names)
    bars = axes.barh(range(len(names)), np.nan_to_num(strengths, posinf=0), 0.7, color=colours)
    axes.bar_label(bars, notes, padding=3, size=9, color=INK)
    axes.margins(x=0.15)
    axes.set_xlabel("Evidence: −log₁₀ of the p-value", fontsize=9)
    return picture
