"""The table of a backtest, as it would have been read at a cutoff."""

from dataclasses import replace
from typing import Any

import numpy as np

from tercet import _core
from tercet.tables import Batch, Ints, open_table, read_numbers
from tercet.tables.ingestion import Ingestion


class Table:
    """Whether a code such as 999 is a blank depends on its series' other values, and later ones must not tell."""

    def __init__(self, batch: Batch, data: Any) -> None:
        """`batch` is what the whole of `data` gave."""
        self.batch = batch
        self._data = data if not isinstance(data, Batch) and _holds_codes(data, batch) else None

    def as_read_at(self, cutoffs: Ints, reach: Ints) -> Batch:
        """All rows, with codes judged by what was known at each series' cutoff. `reach` is as for `Batch.cut`."""
        batch, layout = self.batch, self.batch.layout
        if self._data is None:
            return batch
        (ids, targets), first = batch.panel.identities(), len(layout.targets)
        width = first + len(layout.predictors) + (layout.capacity is not None)
        known = np.full((len(batch.ids.names), width), np.iinfo(np.int64).max)
        known[ids, targets] = cutoffs
        known[ids, first : first + len(layout.predictors)] = cutoffs[:, None] + reach
        read = Ingestion(replace(batch.options, issued=None), None, known_until=known.ravel().tolist()).read(
            self._data, None
        )
        return replace(Batch(**vars(read)), options=batch.options, issues=batch.issues)


def _holds_codes(data: Any, batch: Batch) -> bool:
    frame, layout = open_table(data), batch.layout
    names = [*layout.targets, *(each.name for each in layout.predictors if each.kind == "numeric")]
    return any(_core.are_codes(read_numbers(frame.column(name), skip=True)).any() for name in names)
