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
from tercet.plot.canvas import BLUE, COLOURS, GREY, INK
from tercet.plot.rows import Rows, ask

_MOST_ROWS = 30
_MOST_MEMBERS = 6


def backtest(result: Any, score: str = "mae") -> Figure:
    """Each model's `score`, which is a column of `result.scores`, by the number of steps ahead."""
    scores = Rows.of(ask(result, "scores_by_step", "what tercet.backtest returns"))
    score = options.choice("score", score, scores.names[2:])
    picture = canvas.figure(3.8)
    axes = canvas.add_axes(picture, f"Backtest: {score} by step")
    lines = {}
    for (model,), colour in zip(scores.keys(["model"]), cycle(COLOURS)):
        own = scores.where(["model"], [model])
        style: dict[str, Any] = {"color": GREY, "ls": "--"} if model == NAIVE else {"color": colour, "lw": 2}
        lines[model] = axes.plot(own["step"], own[score], marker="." * (len(own) <= 30), **style)[0]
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
    texts = [canvas.number(value) + weight for value, weight in zip(shown[score], weights, strict=True)]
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
    groups = [members.where(["class"], key) for key in members.keys(["class"])]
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
