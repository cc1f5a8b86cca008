"""The limits on a table's size. The core holds those on the grid and the forecast."""

from tercet._core import MAX_FORECAST_ROWS, MAX_STEPS

MAX_ROWS = 2_000_000_000
MAX_COLUMNS = 100_000
MAX_LEVELS = 100
# The rows of a forecast times its columns.
MAX_FORECAST_VALUES = 500_000_000
MAX_THREADS = 1024

__all__ = [
    "MAX_COLUMNS",
    "MAX_FORECAST_ROWS",
    "MAX_FORECAST_VALUES",
    "MAX_LEVELS",
    "MAX_ROWS",
    "MAX_STEPS",
    "MAX_THREADS",
]
