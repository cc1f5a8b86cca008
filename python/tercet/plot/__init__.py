"""Plots. Each returns its matplotlib figure, which a notebook shows and `savefig` writes."""

from tercet.plot.bands import forecast
from tercet.plot.comparisons import backtest, classes, search
from tercet.plot.zoo import importance, response, treemap, waterfall

__all__ = ["backtest", "classes", "forecast", "importance", "response", "search", "treemap", "waterfall"]
