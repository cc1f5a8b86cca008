"""Forecasts on Spark and Dask that equal those of one machine.

The rows are shuffled into parts that each hold whole series (`parts`). The parts then send the driver small
summaries, from which it settles all that holds for the whole table (`survey`), and each is forecast by the same
core as any other table (`job`). An engine only moves bytes and runs functions (`engine`).
"""

import sys
from typing import Any

from tercet.cluster.engine import Engine
from tercet.errors import DataError

_MODULES = {"Spark": "pyspark.sql", "Dask": "dask.dataframe"}


def engine_for(data: Any, future: Any) -> Engine[Any] | None:
    """The engine that holds these tables, or None if they are on this machine."""
    name = _engine_name(data)
    if future is not None and (other := _engine_name(future)) != name:
        first, second = ("data", "future") if name else ("future", "data")
        raise DataError(f"{first} is a {name or other} DataFrame, but {second} is not: make them the same kind")
    if name == "Spark":
        from tercet.cluster.spark import SparkEngine

        return SparkEngine(data, future)
    if name == "Dask":
        from tercet.cluster.dask import DaskEngine

        return DaskEngine(data, future)
    return None


def _engine_name(table: Any) -> str | None:
    classes = {name: getattr(sys.modules.get(module), "DataFrame", ()) for name, module in _MODULES.items()}
    return next((name for name, frame in classes.items() if isinstance(table, frame)), None)
