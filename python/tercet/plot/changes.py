"""What changed between two forecasts."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

import tercet
from tercet.errors import OptionError
from tercet.plot import canvas
from tercet.plot.colours import BLUE, GREY
from tercet.plot.explanations import draw_waterfall
from tercet.plot.rows import Rows, ranked_sums, with_rest
from tercet.plot.terms import MOST_BARS
from tercet.plot.words import number

_RISE, _FALL = BLUE, "#d55e00"


def compare(old: Any, new: Any = None) -> Figure:
    """From the total of one zoo's forecast to that of another's. `old` alone is a result of `tercet.compare`."""
    rows = Rows.of(old if new is None else tercet.compare(old, new))
    if not {"column", "old", "change"} <= set(rows.names):
        raise OptionError("plot.compare takes two fitted Zoos, or the table that tercet.compare gave")
    # A hierarchy has every amount once at each level, so one level is enough.
    blanks = np.array([rows.frame.column(name).distinct()[0] < 0 for name in rows.before("column")])
    rows = rows.take((blanks == blanks[:, :1]).all(axis=0))
    changes = with_rest(ranked_sums(rows.text("column"), rows["change"]), MOST_BARS)
    title = f"The forecast changed by {number(rows['change'].sum(), '+')}"
    picture, axes = canvas.row_axes(title, ["Old forecast", *changes, "New forecast"])
    colours = [GREY, *(_RISE if change >= 0 else _FALL for change in changes.values())]
    draw_waterfall(axes, [float(rows["old"].sum()), *changes.values()], colours, starts_with_level=True)
    return picture
