"""The look that all plots share."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tercet.options import printable

COLOURS = ("#2563a8", "#e08a2e", "#3d9970", "#c2484d", "#8566b3", "#2fa3b5", "#a67c52", "#d377a8", "#8d9a2f")
BLUE, ORANGE, GREEN, RED = COLOURS[:4]
INK, GREY, FAINT = "#22272e", "#8b939e", "#e4e7eb"
WIDTH = 9.0
_LEGEND_ROW = 0.2


class Picture(Figure):
    """A figure that a notebook shows, though pyplot, which would keep it alive, does not know of it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def figure(height: float) -> Picture:
    return Picture(figsize=(WIDTH, height), layout="constrained")


def add_axes(picture: Figure, title: str, place: tuple[int, int, int] = (1, 1, 1), grid: Any = "y") -> Axes:
    axes = picture.add_subplot(*place)
    axes.set_title(label(title, 100 // place[1]), loc="left", fontsize=11, color=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(color=GREY, labelcolor=INK, labelsize=9)
    axes.grid(axis=grid, color=FAINT)
    axes.set_axisbelow(True)
    return axes


def row_axes(title: str, names: Sequence[object]) -> tuple[Picture, Axes]:
    """Axes with a named row for each of `names`, from the top down."""
    picture = figure(1.2 + 0.3 * max(len(names), 3))
    axes = add_axes(picture, "", grid="x")
    picture.suptitle(label(title, 100), x=0.01, ha="left", fontsize=11, color=INK)
    axes.set_yticks(range(len(names)), [label(name, 56) for name in names])
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    return picture, axes


def legend(picture: Figure, handles: Sequence[Any], names: Iterable[object]) -> None:
    texts = [label(name, 36) for name in names]
    columns = max(1, 110 // (max(map(len, texts), default=0) + 8))
    # The plot keeps its height, however many rows the legend takes.
    picture.set_figheight(picture.get_figheight() + _LEGEND_ROW * -(-len(texts) // columns))
    picture.legend(handles, texts, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)


def label(text: object, longest: int = 60) -> str:
    """A user's text on one line, shortened in the middle, since names often differ only at their end."""
    line = " ".join(printable(str(text)).split())
    if len(line) > longest:
        line = f"{line[: longest - longest // 3 - 1]}…{line[-(longest // 3) :]}"
    return literal(line)


def literal(text: str) -> str:
    """matplotlib reads what stands between two dollar signs as a formula."""
    return text.replace("$", r"\$")


def number(value: float, sign: str = "") -> str:
    text = f"{value:{sign},.0f}" if 1000 <= abs(value) < 1e9 else f"{value:{sign}.3g}"
    return text.replace("-", "−")
