"""Tables are written once, in pandas, and each test then runs on every kind of table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tercet
from tercet.tables import Batch, History, TableOptions, ingest

CONVERT = {
    "pandas": lambda table: table,
    "polars": pl.from_pandas,
    "pyarrow": lambda table: pa.Table.from_pandas(table, preserve_index=False),
}


@dataclass(frozen=True)
class Kept(Batch):
    """The batch of a history, which takes more rows."""

    history: History | None = None

    @classmethod
    def of(cls, history):
        return cls(**vars(history.batch), history=history)

    def merged(self, rows, **options):
        return self.of(self.history.joined(rows, **options))


class Kind:
    def __init__(self, name):
        self.name = name

    def of(self, table):
        return CONVERT[self.name](table) if isinstance(table, pd.DataFrame) else table

    def back(self, table):
        assert type(table).__module__.startswith(self.name)
        return table if self.name == "pandas" else table.to_pandas()

    def read(self, data, future=None, **options):
        options.setdefault("needs_horizon", False)
        return ingest(self.of(data), self.of(future), TableOptions(**options))

    def keep(self, data, future=None, **options):
        """As `read`, and as a fitted model keeps it."""
        options.setdefault("needs_horizon", False)
        return Kept.of(History.read(self.of(data), self.of(future), TableOptions(**options)))

    def keys(self, batch):
        """The ids and stamps that a batch forecasts."""
        values = np.zeros((1, len(batch.forecast_rows()[0])))
        return self.back(batch.forecast_table(values, [])).drop(columns="forecast")


class Forecaster:
    """One algorithm on one kind of table. Every forecast is checked to be finite and nested."""

    def __init__(self, model, kind):
        self.model, self.kind = model, kind

    def __call__(self, data, horizon=None, future=None, level=(80,), **options):
        kind = self.kind
        table = tercet.forecast(
            kind.of(data), horizon, future=kind.of(future), level=level, model=self.model, **options
        )
        table = kind.back(table)
        bands = [f"forecast-lo-{each}" for each in sorted(level, reverse=True)]
        bands += ["forecast", *(f"forecast-hi-{each}" for each in sorted(level))]
        assert np.isfinite(table[bands].to_numpy()).all()
        assert (np.diff(table[bands].to_numpy(), axis=1) >= 0).all()
        return table


@pytest.fixture(params=list(CONVERT))
def kind(request):
    return Kind(request.param)


@pytest.fixture(params=["zoo-pandas", "zoo-polars", "zoo-pyarrow", "tetragon-pandas", "tetragon-polars"])
def forecast(request):
    model, kind = request.param.split("-")
    return Forecaster(model, Kind(kind))


@pytest.fixture
def zoo(kind):
    return Forecaster("zoo", kind)


@pytest.fixture
def pandas():
    """For what the core alone decides, or only pandas can hold."""
    return Kind("pandas")
