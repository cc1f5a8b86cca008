"""Series that ended long before their panel, whose own next steps lie in the past."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tercet import options
from tercet.tables import Batch

# With fewer series at its last stamp, a table has no end of its own, and holds histories from different times.
_LEAST_SHARE_AT_END = 0.25
_NAMED = 10


class Endings(NamedTuple):
    """Of a table or a part of it: its number of series, how many reach the table's end, and those that ended."""

    series: int
    at_end: int
    ended: tuple[str, ...]

    def plus(self, other: "Endings") -> "Endings":
        return Endings(self.series + other.series, self.at_end + other.at_end, self.ended + other.ended)

    @property
    def has_common_end(self) -> bool:
        return self.at_end >= _LEAST_SHARE_AT_END * self.series

    def notices(self) -> list[str]:
        if not self.ended:
            return []
        names = options.first_few(sorted(self.ended), _NAMED)
        return [
            f"{len(self.ended):,} series ended long before the others, and are not forecast: {names}. To forecast "
            "them, pass start=, or missing_rows='zero'"
        ]


def without_ended_steps(batch: Batch) -> tuple[Batch, Endings]:
    """Those that ended get no steps, but stay for what the others can learn from them."""
    panel, layout = batch.panel, batch.layout
    if batch.names_its_stamps or layout.grid.step_seconds is None:
        return batch, Endings(len(panel), len(panel), ())
    first, end = panel.steps()
    lag = layout.end - (panel.origins() + first - 1)
    ended = np.flatnonzero(lag > np.maximum(end - first, layout.grid.longest_delay)).tolist()
    endings = Endings(len(panel), int((lag <= 0).sum()), tuple(map(panel.label, ended)))
    return replace(batch, panel=panel.without_steps(ended)) if ended else batch, endings


def current(batch: Batch) -> tuple[Batch, list[str]]:
    """`without_ended_steps` of a whole table, and what the user should know of it."""
    shortened, endings = without_ended_steps(batch)
    return (shortened, endings.notices()) if endings.has_common_end else (batch, [])
