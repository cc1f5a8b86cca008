"""Forecast time series, explain each forecast, and find the series that matter."""

import importlib
from typing import TYPE_CHECKING

from tercet import datasets, kernels
from tercet._core import __version__
from tercet.backtest import Backtest, backtest
from tercet.chronoepilogi import Association, ChronoEpilogi, LearningModel, PartialCorrelation
from tercet.comparison import compare
from tercet.errors import (
    DataError,
    FileError,
    FormatError,
    LimitError,
    NotFittedError,
    OptionError,
    TercetError,
    TercetWarning,
)
from tercet.forecasting import forecast
from tercet.io import read
from tercet.storage import load
from tercet.tetragon import Tetragon
from tercet.zoo import Zoo

if TYPE_CHECKING:
    from tercet import plot
else:

    def __getattr__(name: str) -> object:
        # matplotlib is slow to import.
        if name == "plot":
            return importlib.import_module("tercet.plot")
        raise AttributeError(f"module 'tercet' has no attribute '{name}'")


__all__ = [
    "Association",
    "Backtest",
    "ChronoEpilogi",
    "DataError",
    "FileError",
    "FormatError",
    "LearningModel",
    "LimitError",
    "NotFittedError",
    "OptionError",
    "PartialCorrelation",
    "TercetError",
    "TercetWarning",
    "Tetragon",
    "Zoo",
    "__version__",
    "backtest",
    "compare",
    "datasets",
    "forecast",
    "kernels",
    "load",
    "plot",
    "read",
]
