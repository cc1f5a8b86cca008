"""Charts over time, as SVG that is small and quick enough for each of a thousand series.

Shapes are stretched to the page's width. Text and dots are placed by percent, so they keep their size.
"""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import pairwise

import numpy as np
from matplotlib.ticker import MaxNLocator

from tercet.cli.report.clock import Clock
from tercet.tables import Floats, Ints

_WIDTH, _HEIGHT = 2000, 500
# A longer line is drawn through the least and the greatest value of each of half as many stretches.
_MOST_POINTS = 800
_ROUND_NUMBERS = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])


class Chart:
    """Collects shapes, which are drawn in the order of the calls."""

    def __init__(self, clock: Clock, positions: Sequence[Ints], values: Sequence[Floats]) -> None:
        """Room for all these positions and values."""
        at, seen = np.concatenate(positions), np.concatenate(values)
        seen = seen[np.isfinite(seen)]
        low, high = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 1.0)
        # A flat line gets room around it, and an axis that nearly reaches 0 starts there.
        margin = (abs(low) / 10 or 1) * (high - low <= 1e-9 * abs(high))
        low, high = 0 if 0 <= low < high / 3 else low - margin * (low != 0), high + margin
        self._marks = np.asarray(_ROUND_NUMBERS.tick_values(low, high), float)
        self._low = max(self._marks[0], low - (high - low) / 12)
        self._high = min(self._marks[-1], high + (high - low) / 8)
        self._clock, self._first, self._last = clock, int(at.min()), int(at.max())
        self._background = ""
        self._shapes: list[str] = []
        self._labels: list[str] = []
        self._legend: dict[str, str] = {}

    def _x(self, positions: Floats | Ints) -> Ints:
        along = (positions - self._first + 0.5) / (self._last - self._first + 1)
        return np.asarray(np.rint(along * _WIDTH), np.int64)

    def _y(self, values: Floats) -> Ints:
        return np.asarray(np.rint((self._high - values) / (self._high - self._low) * _HEIGHT), np.int64)

    def shade(self, first: int) -> None:
        """Tints the background from this position on."""
        left = self._x(np.array([first - 0.5]))[0]
        self._background = f'<path class=ahead d="M{left} 0H{_WIDTH}V{_HEIGHT}H{left}"/>'

    def line(self, positions: Ints, values: Floats, style: str, name: str) -> None:
        """It breaks at blanks, and where positions jump. `style` is a class of the style sheet."""
        seen = np.isfinite(values)
        positions, values = positions[seen], values[seen]
        if not len(values):
            return
        stride = -(-2 * len(values) // _MOST_POINTS) if len(values) > _MOST_POINTS else 1
        jumps = np.flatnonzero(np.abs(np.diff(positions) - 1) >= stride) + 1
        strokes = []
        for start, end in pairwise([0, *jumps.tolist(), len(values)]):
            kept = start + _extremes(values[start:end], stride)
            strokes.append(_path(self._x(positions[kept]), self._y(values[kept])))
        self._shapes.append(f'<path class={style} d="{"".join(strokes)}"/>')
        self._legend[name] = f"<i class={style}></i>"

    def band(self, positions: Ints, low: Floats, high: Floats, name: str) -> None:
        stride = -(-2 * len(low) // _MOST_POINTS)
        jumps = np.flatnonzero(np.abs(np.diff(positions) - 1) >= stride) + 1
        outlines = []
        for start, end in pairwise([0, *jumps.tolist(), len(low)]):
            starts = np.arange(0, end - start, stride)
            at = positions[start:end][starts].astype(float)
            lows, highs = np.fmin.reduceat(low[start:end], starts), np.fmax.reduceat(high[start:end], starts)
            if len(at) == 1:
                at, lows, highs = at + np.array([-0.4, 0.4]), lows.repeat(2), highs.repeat(2)
            outlines.append(_path(self._x(np.r_[at, at[::-1]]), self._y(np.r_[highs, lows[::-1]])))
        self._shapes.append(f'<path class=band d="{"".join(outlines)}"/>')
        self._legend[name] = "<i class=band></i>"

    def bars(self, edges: Floats, bottoms: Floats, tops: Floats, colour: str, name: str) -> None:
        """A bar between each two of `edges`, which are positions."""
        x, lows, highs = self._x(edges), self._y(bottoms).tolist(), self._y(tops).tolist()
        gap = max(1, int(x[1] - x[0]) // 10)
        sides = zip((x[:-1] + gap).tolist(), (np.diff(x) - 2 * gap).tolist(), lows, highs, strict=True)
        if shapes := "".join(f"M{left} {low}V{high}h{width}V{low}" for left, width, low, high in sides if low != high):
            self._shapes.append(f'<path fill={colour} d="{shapes}"/>')
            self._legend[name] = f'<i style="background:{colour}"></i>'

    def stroke(self, positions: Ints, values: Floats, colour: str, name: str) -> None:
        """A thick line over a stretch that stands out, or a dot for one point."""
        kept = _extremes(values, -(-2 * len(values) // _MOST_POINTS))
        shape = _path(self._x(positions[kept]), self._y(values[kept]))
        self._shapes.append(f'<path class={"spot" if len(kept) == 1 else "run"} stroke={colour} d="{shape}"/>')
        self._legend[name] = f'<i class=spot style="background:{colour}"></i>'

    def label(self, position: float, value: float, text: str, anchor: str, *, above: bool) -> None:
        """`anchor` is the part of the text that lies at the position: its "start", "middle" or "end"."""
        x, y = self._x(np.array([position]))[0] / _WIDTH, self._y(np.array([value]))[0] / _HEIGHT
        place = f"x={x:.1%} y={y:.1%} dy={-6 if above else 15} text-anchor={anchor}"
        self._labels.append(f"<text {place}>{escape(text)}</text>")

    def html(self, description: str, size: str = "") -> str:
        """`size` is a class of the style sheet."""
        marks = self._marks[(self._marks >= self._low) & (self._marks <= self._high)]
        heights = self._y(marks).tolist()
        grid = "".join(f"M0 {y}H{_WIDTH}" for y in heights)
        left = "".join(
            f"<text y={y / _HEIGHT:.1%}>{text}</text>" for y, text in zip(heights, _axis(marks), strict=True)
        )
        ticks = self._clock.ticks(self._first, self._last)
        across = (self._x(np.array(list(ticks))) / _WIDTH).tolist()
        below = "".join(f"<text x={x:.1%} y=100%>{text}</text>" for x, text in zip(across, ticks.values(), strict=True))
        legend = "".join(f"<span>{swatch}{escape(name)}</span>" for name, swatch in self._legend.items())
        return (
            f'<figure class="{size}"><svg role=img aria-label="{escape(description)}">'
            f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" preserveAspectRatio=none>{self._background}'
            f'<path class=grid d="{grid}"/>{"".join(self._shapes)}</svg>'
            f"<g class=left>{left}</g><g class=below>{below}</g><g class=labels>{''.join(self._labels)}</g></svg>"
            f"<figcaption>{legend}</figcaption></figure>"
        )


def sparkline(past: Floats, ahead: Floats) -> str:
    """A series' shape, in the room of a table's cell."""
    values = np.r_[past, ahead]
    low, spread = np.nanmin(values), np.ptp(values[np.isfinite(values)]) or 1.0
    x, y = np.linspace(0, 240, len(values)).round().astype(np.int64), np.rint(40 - 40 * (values - low) / spread)
    strokes = []
    for style, rows in (("actual", np.flatnonzero(np.isfinite(past))), ("forecast", np.arange(len(past), len(values)))):
        if len(rows):
            kept = rows[_extremes(values[rows], -(-len(values) // 60))]
            strokes.append(f'<path class={style} d="{_path(x[kept], y[kept].astype(np.int64))}"/>')
    return f'<svg class=spark viewBox="0 0 240 40">{"".join(strokes)}</svg>'


def _extremes(values: Floats, stride: int) -> Ints:
    """The rows of the least and the greatest of every `stride` values."""
    if stride <= 2:
        return np.arange(len(values))
    blocks = np.pad(values, (0, -len(values) % stride), "edge").reshape(-1, stride)
    starts = np.arange(0, len(values), stride)
    return np.unique(np.r_[starts + blocks.argmin(axis=1), starts + blocks.argmax(axis=1)])


def _path(x: Ints, y: Ints) -> str:
    """In steps from the first point, which are short to write. A lone point is a step of nothing."""
    steps = " ".join(map(str, np.c_[np.diff(x), np.diff(y)].ravel().tolist())) or "0 0"
    return f"M{x[0]} {y[0]}l{steps.replace(' -', '-')}"


def _axis(marks: Floats) -> list[str]:
    """Round numbers, with as many digits as tell them apart."""
    largest = float(np.abs(marks).max(initial=0))
    size, letter = next((each for each in ((1e9, "bn"), (1e6, "m")) if 1e4 > largest / each[0] >= 1), (1, ""))
    return [f"{mark / size + 0:,.8g}{letter * bool(mark)}".replace("-", "−") for mark in marks.tolist()]
