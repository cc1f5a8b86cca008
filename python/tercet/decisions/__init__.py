"""Forecasts that decisions can use, from any algorithm: quantiles, sample paths, totals over time, hierarchies."""

from tercet.decisions.paths import MAX_PATHS, sample_table
from tercet.decisions.request import Request
from tercet.decisions.rows import Forecast, Rows, Warn, forecast_series, warn_user, without_gaps

__all__ = [
    "MAX_PATHS",
    "Forecast",
    "Request",
    "Rows",
    "Warn",
    "forecast_series",
    "sample_table",
    "warn_user",
    "without_gaps",
]
