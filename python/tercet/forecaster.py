"""What every forecaster can do. The backtest, the cluster, the command line and the adapters need nothing else."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.progress import Progress
from tercet.storage import Saveable
from tercet.tables import Batch, TableOptions


class Forecaster(Saveable):
    """The base of `Zoo` and `Tetragon`. An algorithm gives the hooks, whose names start with an underscore."""

    _table_options: TableOptions
    _threads: int | None
    _progress: bool

    @abstractmethod
    def get_params(self) -> dict[str, Any]:
        """The options, as plain values that build an equal model."""

    def update(self, rows: Any) -> Self:
        """Add new or corrected rows, and refresh the model with no new search. If it fails, nothing changes."""
        return self._update_batch(self._stored.merged(rows))

    @property
    def _stored(self) -> Batch:
        """The history that a fitted model holds."""
        raise NotImplementedError

    @abstractmethod
    def _fit_batch(self, batch: Batch, progress: Progress = None) -> Self:
        """As `fit`, on a table that is read already."""

    def _update_batch(self, batch: Batch) -> Self:
        """As `update`, given the whole history as it now stands."""
        raise NotImplementedError

    def _learn_shared(self, sample: Batch) -> bytes | None:
        """What the series of a panel learn from each other, for `_source` on each part of it."""
        return None

    def _source(self, batch: Batch, shared: bytes | None = None) -> _core.Source:
        """Fits each series of the batch when its forecast is asked for, and keeps nothing."""
        raise NotImplementedError

    def _fitted_source(self, batch: Batch) -> _core.Source:
        """The fitted model, applied to a batch that was read as the fit's was."""
        raise NotImplementedError

    @abstractmethod
    def _forecast_values(self, batch: Batch, levels: Sequence[float], progress: Progress = None) -> NDArray[np.float64]:
        """Fit and forecast in one pass that keeps nothing."""

    @abstractmethod
    def _predict_values(self, batch: Batch, levels: Sequence[float]) -> NDArray[np.float64]:
        """The fitted model's forecast of a batch."""
