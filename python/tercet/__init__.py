"""Forecast time series, explain each forecast, and find the series that matter."""

from tercet import datasets
from tercet._core import __version__
from tercet.chronoepilogi import Association, ChronoEpilogi, LearningModel, PartialCorrelation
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
from tercet.storage import load
from tercet.tetragon import Tetragon
from tercet.zoo import Zoo

__all__ = [
    "Association",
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
    "datasets",
    "forecast",
    "load",
]
