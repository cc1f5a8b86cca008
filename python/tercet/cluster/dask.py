"""Dask as an engine. Only imported once the user has imported dask.dataframe."""

import sys
from collections.abc import Callable
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
from dask.system import CPU_COUNT

from tercet.cluster.engine import Engine, Split, Work

# Dask runs a task on each of a worker's threads.
_CORES_A_TASK = 1
# Untyped, as far as mypy can tell.
_dask: Any = dask
_dd: Any = dd


class DaskEngine(Engine[list[Any]]):
    """Each part is a delayed list of pieces. The scheduler builds anew any that a dying worker takes with it."""

    def outline(self, table: Any) -> Any:
        return table._meta

    def fetch(self) -> Any:
        return self.data.compute()

    def count_parts(self) -> int:
        return int(max(self.data.npartitions, _threads()))

    def shuffle(self, split: Split, count: int) -> list[Any]:
        sides = [
            table.map_partitions(_split, split, bool(is_future), meta=_pieces([]))
            for is_future, table in enumerate(self.tables)
        ]
        together = _dd.concat(sides).set_index("part", divisions=[*range(count), count - 1])
        return _persist([_dask.delayed(_listed)(part) for part in together.to_delayed()])

    def send(self, parts: list[list[bytes]]) -> list[Any]:
        return [_dask.delayed(pieces, traverse=False) for pieces in parts]

    def keep(self, held: list[Any], work: Work) -> list[Any]:
        return _persist(_each(held, _work, work))

    def collect(self, held: list[Any], work: Work) -> list[bytes]:
        return [piece for pieces in _dask.compute(*_each(held, _work, work)) for piece in pieces]

    def table(self, held: list[Any], unpack: Callable[[list[bytes]], Any], like: Any) -> Any:
        source = self.data._meta.dtypes
        # Ids keep the type that they came with, and so any categories that Dask knows of.
        ids = [name for name in like.columns if name in source and _keeps_type(source[name], like[name].dtype)]
        like = like.astype({name: source[name] for name in ids})
        with _dask.config.set({"dataframe.convert-string": False}):
            return _dd.from_delayed(_each(held, _rows, (unpack, like)), meta=like, verify_meta=False)

    def release(self) -> None:
        """Dask frees what nothing refers to."""


def _keeps_type(source: Any, result: Any) -> bool:
    return source in ("category", object) or all(map(pd.api.types.is_string_dtype, (source, result)))


def _threads() -> int:
    try:
        return int(sum(sys.modules["distributed"].get_client().nthreads().values()))
    except (KeyError, ValueError):
        return int(CPU_COUNT)


def _persist(parts: list[Any]) -> list[Any]:
    return list(_dask.persist(*parts))


def _each(held: list[Any], function: Callable[[Any, list[bytes]], Any], argument: Any) -> list[Any]:
    # One node of the graph, so that it is sent once and not with every task.
    shared = _dask.delayed(argument, traverse=False)
    return [_dask.delayed(function)(shared, pieces) for pieces in held]


def _pieces(pairs: list[tuple[int, bytes]]) -> Any:
    return pd.DataFrame(pairs, columns=["part", "piece"]).astype({"part": "int64", "piece": object})


def _split(chunk: Any, split: Split, is_future: bool, partition_info: Any = None) -> Any:
    return _pieces(split(chunk, is_future, (partition_info["number"],)))


def _listed(pieces: Any) -> list[bytes]:
    return list(pieces["piece"])


def _work(work: Work, pieces: list[bytes]) -> list[bytes]:
    return work(pieces, _CORES_A_TASK) if pieces else []


def _rows(how: tuple[Callable[[list[bytes]], Any], Any], pieces: list[bytes]) -> Any:
    unpack, like = how
    table = unpack(pieces) if pieces else None
    unknown = [name for name in like.select_dtypes("category") if not _dd.utils.has_known_categories(like[name])]
    if table is None:
        return like.assign(**{name: like[name].cat.remove_unused_categories() for name in unknown})
    return table.astype(dict(like.dtypes) | dict.fromkeys(unknown, "category"))
