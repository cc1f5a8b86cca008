"""One series of a fitted Zoo, cut out so that its plot costs the same in a panel of any size."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tercet.errors import OptionError
from tercet.plot.colours import Palette
from tercet.plot.rows import Key, Rows, series_name
from tercet.snapshots import snapshot
from tercet.zoo import Zoo


@dataclass(frozen=True)
class OneSeries:
    zoo: Zoo
    key: Key

    @classmethod
    def of(cls, zoo: object, series: object) -> Self:
        """The series with this id, or the first."""
        if not isinstance(zoo, Zoo):
            raise OptionError(f"this plot takes a fitted Zoo, not {type(zoo).__name__}")
        return cls.named(zoo, series)

    @classmethod
    def named(cls, zoo: Any, series: object) -> Self:
        """As `of`, for plots that suit any forecaster."""
        if series is None:
            return cls.at(zoo, 0)
        zoo = snapshot(zoo)
        batch = zoo._stored
        keys = Rows.of(batch.plain_table(batch.key_columns(np.arange(len(batch.panel))) or {"": [0]}))
        return cls.at(zoo, int(keys.one_series(batch.layout.key_names, series)[1].chosen[0]))

    @classmethod
    def at(cls, zoo: Any, index: int) -> Self:
        zoo = snapshot(zoo)
        batch = zoo._stored
        keys = Rows.of(batch.plain_table(batch.key_columns([index]) or {"": [0]}))
        return cls(zoo._only(index), keys.one_series(batch.layout.key_names, None)[0])

    @property
    def time(self) -> str:
        """The name of the time column in results."""
        return self.zoo._stored.layout.time_name

    @property
    def target(self) -> str:
        """The name of the observed values in `history()`."""
        targets = self.zoo._stored.layout.targets
        return targets[0] if len(targets) == 1 else "y"

    @property
    def palette(self) -> Palette:
        return Palette(self.zoo._stored.layout)

    def titled(self, title: str) -> str:
        return f"{series_name(self.key)}  ·  {title}" if self.key else title

    def own(self, table: Any) -> Any:
        """This series' rows of a user's table, or the others would be taken for new series, and fitted."""
        ids = self.zoo._stored.layout.ids
        if table is None or not ids:
            return table
        rows = Rows.of(table)
        shared = {name: value for name, value in zip(ids, self.key, strict=False) if name in rows.names}
        own = rows.where(list(shared), list(shared.values()))
        return table if len(own) in (0, len(rows)) else own.table()

    def rows(self, result: Any) -> Rows:
        """This series' rows of a result. One from a wide table has those of the other targets too."""
        rows = Rows.of(result)
        return rows.where(rows.names[: len(self.key)], self.key).past_ids(self.zoo._stored)
