"""Anomalies on the history that they were found in."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tercet import options
from tercet.plot import canvas
from tercet.plot.colours import GREY, KINDS
from tercet.plot.series import OneSeries
from tercet.plot.words import counted


def anomalies(
    zoo: Any, data: Any = None, level: float = 99, *, series: object = None, last: int | None = None
) -> Figure:
    """What `zoo.anomalies(data, level)` finds, in a colour for each kind, on the `last` rows that it scores."""
    one = OneSeries.of(zoo, series)
    data = one.own(data)
    found = one.rows(one.zoo.anomalies(data, level))
    observed = one.rows(one.zoo.history() if data is None else one.zoo.fitted(data))
    if last is not None:
        observed = observed.take(np.arange(len(observed))[-options.whole_number("last", last) :])
    times = observed.times(one.time)
    if len(found) and len(observed):
        found = found.take(found.times(one.time).stamps >= times.stamps[0])
    events = len(set(found.text("event")))
    picture = canvas.figure(3.8)
    axes = canvas.add_axes(picture, one.titled(f"{counted(events, 'event')} at level {level:g}"))
    values = observed[one.target if data is None else "actual"]
    drawn: dict[str, Any] = {"Actual": axes.plot(times.stamps, values, color=GREY, lw=0.9)[0]}
    for kind, colour in KINDS.items():
        own = found.where(["kind"], [kind])
        if len(own):
            size = 30 if kind == "spike" else 9
            drawn[kind] = axes.scatter(own.times(one.time).stamps, own["actual"], size, colour, lw=0, zorder=3)
    canvas.mark_time(axes, times)
    canvas.legend(picture, list(drawn.values()), drawn)
    return picture
