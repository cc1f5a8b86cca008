"""Backtests: how a model would have done."""

from tercet.backtest.result import Backtest
from tercet.backtest.run import backtest

__all__ = ["Backtest", "backtest"]
