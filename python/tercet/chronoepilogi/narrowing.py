"""`Zoo(select=True)`: each series' past-only predictors, narrowed to a Markov boundary."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.tables import Batch


@dataclass(frozen=True)
class Narrowing:
    """For the series with these `keys`: [series, predictors] masks of those it chose from, and of those it kept."""

    keys: NDArray[np.uint64]
    candidates: NDArray[np.bool_]
    kept: NDArray[np.bool_]

    @classmethod
    def of(cls, batch: Batch, autoregressive: bool, threads: int | None, earlier: Self | None = None) -> Self:
        """The choice for each series of a batch. One that an `earlier` choice covers keeps that."""
        keys, candidates = batch.panel.keys(), _past_only(batch)
        kept, undecided = np.zeros_like(candidates), candidates.copy()
        if earlier is not None:
            _, here, there = np.intersect1d(keys, earlier.keys, return_indices=True)
            candidates[here], kept[here], undecided[here] = earlier.candidates[there], earlier.kept[there], False
        if undecided.any():
            kept |= _core.narrow(batch.panel, undecided.ravel(), autoregressive, threads).reshape(kept.shape)
        return cls(keys, candidates, kept)

    @classmethod
    def keeping(cls, batch: Batch, names: Sequence[str]) -> Self:
        """The same choice for every series."""
        candidates = _past_only(batch)
        is_named = np.array([each.name in names for each in batch.layout.predictors], bool)
        return cls(batch.panel.keys(), candidates, candidates & is_named)

    def applied(self, batch: Batch) -> Batch:
        """The batch that this was made of, with the predictors that were not kept empty.

        One whose future values have come since the choice is no longer past-only, and stays.
        """
        emptied = self.candidates & ~self.kept & (batch.reaches() <= 0)
        return replace(batch, panel=_core.empty_predictors(batch.panel, emptied.ravel()))

    def table(self, batch: Batch) -> Any:
        """A row for each predictor that a series kept."""
        series, columns = np.nonzero(self.kept)
        names = np.array([each.name for each in batch.layout.predictors], str)
        return batch.table(series, None, {"column": names[columns]})

    def to_text(self) -> str:
        return base64.b64encode(np.packbits([self.candidates, self.kept]).tobytes()).decode()

    @classmethod
    def from_text(cls, text: str, batch: Batch) -> Self:
        """The inverse of `to_text`, for the batch that it was made of. Other text is a `ValueError`."""
        series, width = len(batch.panel), len(batch.layout.predictors)
        bits = np.unpackbits(np.frombuffer(base64.b64decode(text, validate=True), np.uint8))
        candidates, kept = bits[: 2 * series * width].astype(bool).reshape(2, series, width)
        return cls(batch.panel.keys(), candidates, kept)


def _past_only(batch: Batch) -> NDArray[np.bool_]:
    ahead = (batch.layout.holiday, *batch.issued_names)
    is_ahead = np.array([each.known or each.name in ahead for each in batch.layout.predictors], bool)
    return np.asarray((batch.reaches() <= 0) & ~is_ahead)
