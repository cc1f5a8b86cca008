"""`rivals=`: the prices and promotions of the other series in a group, as predictors of each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tercet.decisions import group_numbers
from tercet.errors import DataError, OptionError
from tercet.options import listed
from tercet.tables import Batch


@dataclass(frozen=True)
class Rivalry:
    """The columns that group the series, and the predictors that act on rivals, each with whether it is a price."""

    columns: tuple[str, ...]
    levers: tuple[tuple[int, bool], ...]

    @classmethod
    def of(cls, batch: Batch, columns: tuple[str, ...]) -> Self:
        if len(batch.layout.targets) > 1:
            raise OptionError("rivals= needs one target, with a series for each item")
        if not (levers := batch.panel.levers(_groups(batch, columns))):
            raise DataError(
                f"rivals= names {listed(columns)}, but no price or promotion that is known ahead differs between "
                "the series of one group: pass their future values, or name them in known="
            )
        return cls(columns, tuple(levers))

    def applied(self, batch: Batch, threads: int | None) -> Batch:
        """Only the panel gains the predictors."""
        return replace(batch, panel=batch.panel.with_rivals(_groups(batch, self.columns), self.levers, threads))


def _groups(batch: Batch, names: tuple[str, ...]) -> list[int]:
    """A series with a blank has no rivals."""
    columns = [batch.attribute(name) for name in names]
    lone = [place if None in values else -1 for place, values in enumerate(zip(*columns, strict=True))]
    groups: list[int] = np.asarray(group_numbers([*columns, lone], len(batch.panel))).tolist()
    return groups
