"""The look that all plots share."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tercet.options import printable
from tercet.plot.colours import FAINT, GREY, INK
from tercet.plot.rows import Times

WIDTH, ROW = 9.0, 0.3  # inches
_LEGEND_ROW = 0.2


class Picture(Figure):
    """A figure that a notebook shows, though pyplot, which would keep it alive, does not know of it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def figure(height: float) -> Picture:
    return Picture(figsize=(WIDTH, height), layout="constrained")


def add_axes(picture: Figure, title: str, place: tuple[int, int, Any] = (1, 1, 1), grid: Any = "y") -> Axes:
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
    picture = titled_figure(title, 1.2 + ROW * max(len(names), 3))
    axes = add_axes(picture, "", grid="x")
    name_rows(axes, names)
    return picture, axes


def titled_figure(title: str, height: float) -> Picture:
    picture = figure(height)
    picture.suptitle(label(title, 100), x=0.01, ha="left", fontsize=11, color=INK)
    return picture


def name_rows(axes: Axes, names: Sequence[object]) -> None:
    axes.set_yticks(range(len(names)), [label(name, 56) for name in names])
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def mark_time(axes: Axes, times: Times, across: int = 1) -> None:
    """Ticks on the local clock, for one of `across` plots side by side."""
    axes.margins(x=0.01)
    if times.stamps.dtype.kind == "M":
        # Without a zone matplotlib would take that of its settings, though it read the stamps as UTC.
        zone = times.zone or "UTC"
        locator = dates.AutoDateLocator(zone, minticks=3, maxticks=14 // across)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))  # type: ignore[no-untyped-call]
        axes.xaxis.get_offset_text().set_fontsize(9)


def legend(picture: Figure, handles: Sequence[Any], names: Iterable[object]) -> None:
    texts = [label(name, 36) for name in names]
    columns = max(1, 110 // (max(map(len, texts), default=0) + 8))
    # The plot keeps its height, however many rows the legend takes.
    picture.set_figheight(picture.get_figheight() + _LEGEND_ROW * -(-len(texts) // columns))
    picture.legend(handles, texts, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)


def label(text: object, longest: int = 60) -> str:
    """A user's text on one line. A long one loses words from its middle, since names often differ only at their end."""
    line = " ".join(printable(str(text)).split())
    if len(line) <= longest:
        return literal(line)
    head, tail = longest - longest // 3 - 1, len(line) - longest // 3
    borders = [found.start() for found in re.finditer(r"(?<=[^\W_])[\W_]|(?<=[\W_])[^\W_]", line)]
    head = max((border for border in borders if border <= head), default=head)
    tail = min((border for border in borders if border >= tail), default=tail)
    return literal(f"{line[:head]}…{line[tail:]}")


def literal(text: str) -> str:
    """matplotlib reads what stands between two dollar signs as a formula."""
    return text.replace("$", r"\$")
