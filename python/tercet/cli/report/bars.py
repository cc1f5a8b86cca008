"""Charts with a named row for each bar. They are HTML, so that the browser wraps long names between words."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from tercet.plot.colours import BLUE, LEVEL, Palette
from tercet.plot.explanations import level_first, waterfall_range
from tercet.plot.rows import with_rest
from tercet.plot.words import number

_MOST_PARTS = 9
# A part under this share of the forecast is not worth a row of its own.
_LEAST_PART = 5e-4


class Bar(NamedTuple):
    name: str
    start: float
    end: float
    colour: str
    figure: str
    whisker: tuple[float, float] | None = None


def waterfall(parts: dict[str, float], palette: Palette) -> str:
    """`parts` are ranked, and add up to the forecast."""
    least = _LEAST_PART * sum(map(abs, parts.values()))
    visible = sum(abs(value) > least for value in parts.values())
    shown = with_rest(level_first(parts), min(visible + 1, _MOST_PARTS))
    bars, end = [], 0.0
    for name, value in shown.items():
        if abs(value) > least or name == LEVEL:
            figure = number(value, "" if name == LEVEL else "+")
            bars.append(Bar(name, end, end + value, palette.of(name), figure))
        end += value
    bars.append(Bar("Forecast", 0, end, BLUE, number(end)))
    return chart(bars, *waterfall_range(np.array([bar.end for bar in bars])), kind="sum")


def around_zero(bars: Sequence[Bar]) -> str:
    """With 0 in the middle. One vague interval is cut short, or it would squeeze all the bars."""
    widest = max(abs(end) for bar in bars for end in (bar.end, *(bar.whisker or ())))
    reach = min(widest, 1.5 * max(abs(bar.end) for bar in bars))
    return chart(bars, -reach, reach, kind="signed")


def chart(bars: Sequence[Bar], low: float, high: float, kind: str) -> str:
    def extent(ends: Sequence[float]) -> str:
        left, right = (min(max((end - low) / (high - low or 1), 0), 1) for end in sorted(ends))
        return f"left:{left:.1%};width:{right - left:.1%}"

    rows = []
    for bar in bars:
        is_cut = " class=cut" if min(bar.start, bar.end) < low else ""
        whisker = f'<u style="{extent(bar.whisker)}"></u>' if bar.whisker else ""
        shape = f'<i{is_cut} style="{extent((bar.start, bar.end))};background:{bar.colour}"></i>{whisker}'
        rows.append(f"<span>{escape(bar.name)}</span><p>{shape}</p><b>{escape(bar.figure)}</b>")
    return f'<div class="bars {kind}">{"".join(rows)}</div>'
