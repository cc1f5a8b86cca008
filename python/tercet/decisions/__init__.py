"""Forecasts that decisions can use, from any algorithm: quantiles, sample paths, totals over time, hierarchies."""

from tercet.decisions.ended import Endings, current, without_ended_steps
from tercet.decisions.hierarchy import Branch, Nodes, Summed, Window, in_window, reconciled
from tercet.decisions.overrides import Overrides
from tercet.decisions.parts import Parts
from tercet.decisions.paths import MAX_PATHS, ensemble_table, sample_table
from tercet.decisions.request import CoreRequest, Request
from tercet.decisions.rows import (
    Forecast,
    Rows,
    SourceOf,
    Warn,
    forecast_series,
    require_observed_part,
    warn_user,
    without_gaps,
)
from tercet.decisions.steps import Steps, cells_at
from tercet.decisions.tree import Tree, group_numbers

__all__ = [
    "MAX_PATHS",
    "Branch",
    "CoreRequest",
    "Endings",
    "Forecast",
    "Nodes",
    "Overrides",
    "Parts",
    "Request",
    "Rows",
    "SourceOf",
    "Steps",
    "Summed",
    "Tree",
    "Warn",
    "Window",
    "cells_at",
    "current",
    "ensemble_table",
    "forecast_series",
    "group_numbers",
    "in_window",
    "reconciled",
    "require_observed_part",
    "sample_table",
    "warn_user",
    "without_ended_steps",
    "without_gaps",
]
