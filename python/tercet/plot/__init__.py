"""Plots. Each returns its matplotlib figure, which a notebook shows and `savefig` writes."""

from tercet.plot.bands import forecast
from tercet.plot.changes import compare
from tercet.plot.comparisons import backtest, classes, search
from tercet.plot.decisions import hierarchy, paths, totals
from tercet.plot.explanations import effects, response, waterfall
from tercet.plot.faults import anomalies
from tercet.plot.terms import importance, treemap

__all__ = [
    "anomalies",
    "backtest",
    "classes",
    "compare",
    "effects",
    "forecast",
    "hierarchy",
    "importance",
    "paths",
    "response",
    "search",
    "totals",
    "treemap",
    "waterfall",
]
