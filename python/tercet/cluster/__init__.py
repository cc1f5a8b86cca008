"""Forecasts on Spark and Dask that equal those of one machine.

The rows are shuffled into parts that each hold whole series (`parts`). The parts then send the driver small
summaries, from which it settles all that holds for the whole table (`survey`), and a sample of series to learn
from (`sharing`). Each is forecast by the same core as any other table (`job`). An engine only moves bytes and runs
functions (`engine`).
"""

import sys
from importlib import import_module
from typing import Any, NamedTuple

from tercet.cluster.engine import Engine
from tercet.errors import DataError


class _Kind(NamedTuple):
    """A kind of table that lives on a cluster. Its engine is imported only once such a table is met."""

    name: str
    library: str
    module: str
    engine_class: str

    @property
    def engine(self) -> type[Engine[Any]]:
        engine: type[Engine[Any]] = getattr(import_module(f"tercet.cluster.{self.module}"), self.engine_class)
        return engine


_KINDS = (
    _Kind("Spark", "pyspark.sql", "spark", "SparkEngine"),
    # Before pyspark 4, this is no subclass of the one above.
    _Kind("Spark", "pyspark.sql.connect.dataframe", "spark", "SparkEngine"),
    _Kind("pandas-on-Spark", "pyspark.pandas", "spark", "PandasOnSparkEngine"),
    _Kind("Dask", "dask.dataframe", "dask", "DaskEngine"),
)


def engine_for(data: Any, future: Any) -> Engine[Any] | None:
    """The engine that holds these tables, or None if they are on this machine."""
    kind = _kind_of(data)
    if future is not None and (other := _kind_of(future)) != kind:
        first, second, known = ("data", "future", kind) if kind else ("future", "data", other)
        raise DataError(f"{first} is a {known and known.name} DataFrame, but {second} is not: make them the same kind")
    return None if kind is None else kind.engine(data, future)


def on_this_machine(table: Any) -> Any:
    """A small table, such as that of `events=`, fetched from its cluster if it is on one."""
    kind = _kind_of(table)
    return table if kind is None else kind.engine(table, None).fetch()


def _kind_of(table: Any) -> _Kind | None:
    for kind in _KINDS:
        if isinstance(table, getattr(sys.modules.get(kind.library), "DataFrame", ())):
            return kind
    return None
