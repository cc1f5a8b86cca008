"""Forecast time series, explain each forecast, and find the series that matter."""

from tercet._core import __version__
from tercet.errors import (
    DataError,
    FormatError,
    LimitError,
    NotFittedError,
    OptionError,
    TercetError,
    TercetWarning,
)

__all__ = [
    "DataError",
    "FormatError",
    "LimitError",
    "NotFittedError",
    "OptionError",
    "TercetError",
    "TercetWarning",
    "__version__",
]
