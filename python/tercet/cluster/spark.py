"""Spark as an engine. Only imported once the user has imported pyspark."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from tercet.cluster.engine import Engine, Split, Work
from tercet.errors import DataError

# No part is worth a task of its own below the first, and one above the second takes too much memory.
FEWEST_VALUES = 100_000
MOST_VALUES = 10_000_000
_PIECES = "part int, piece binary"

Batches = Iterator[Any]


class SparkEngine(Engine[Any]):
    """Pieces are the rows of a DataFrame."""

    def __init__(self, data: Any, future: Any) -> None:
        super().__init__(data, future)
        if any(table.isStreaming for table in self.tables):
            raise DataError("a stream has no end to forecast from: call forecast on each batch, in foreachBatch")
        self._kept: list[Any] = []

    def outline(self, table: Any) -> Any:
        schema = to_arrow_schema(table.schema, timezone="UTC")
        return pa.Table.from_arrays([pa.nulls(0, field.type) for field in schema], schema.names)

    def count_parts(self) -> int:
        values = self.data.count() * len(self.data.columns)
        wanted = self.data.sparkSession.conf.get("spark.sql.shuffle.partitions")
        busy = min(int(wanted) if wanted.isdigit() else 200, values // FEWEST_VALUES)
        return int(max(busy, 1 + values // MOST_VALUES))

    def shuffle(self, split: Split, count: int) -> Any:
        pieces = _pieces(self.data, split, False)
        if self.future is not None:
            pieces = pieces.union(_pieces(self.future, split, True))
        return self._persist(pieces.repartitionById(count, "part"))

    def keep(self, held: Any, work: Work) -> Any:
        return self._persist(held.mapInArrow(partial(_work, work), _PIECES))

    def collect(self, held: Any, work: Work) -> list[bytes]:
        return [bytes(row.piece) for row in held.mapInArrow(partial(_work, work), _PIECES).collect()]

    def table(self, held: Any, unpack: Callable[[list[bytes]], Any], like: Any) -> Any:
        schema = from_arrow_schema(like.schema, prefer_timestamp_ntz=True)
        rows = partial(_rows, unpack, to_arrow_schema(schema, timezone="UTC"))
        table = held.mapInArrow(rows, schema).persist()
        # Stored before its source is released, so that no later action fits the models again.
        table.count()
        return table

    def release(self) -> None:
        while self._kept:
            self._kept.pop().unpersist()

    def _persist(self, table: Any) -> Any:
        self._kept.append(table.persist())
        return table


def _pieces(table: Any, split: Split, is_future: bool) -> Any:
    # Spark would read a dot in a name as a path into a struct.
    plain = table.toDF(*(f"c{place}" for place in range(len(table.columns))))
    return plain.mapInArrow(partial(_split, split, is_future, table.columns), _PIECES)


def _task() -> Any:
    return TaskContext.get()


def _split(split: Split, is_future: bool, names: list[str], batches: Batches) -> Batches:
    for place, chunk in enumerate(_chunks(batches)):
        for part, piece in split(chunk.rename_columns(names), is_future, (_task().partitionId(), place)):
            yield _piece(part, piece)


def _chunks(batches: Batches) -> Iterator[Any]:
    """Spark's batches are small, and each chunk costs a piece for every part."""
    waiting, values = [], 0
    for batch in batches:
        waiting.append(batch)
        values += batch.num_rows * batch.num_columns
        if values >= MOST_VALUES:
            yield pa.Table.from_batches(waiting)
            waiting, values = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _piece(part: int, piece: bytes) -> Any:
    return pa.record_batch({"part": pa.array([part], pa.int32()), "piece": pa.array([piece], pa.binary())})


def _by_part(batches: Batches) -> dict[int, list[bytes]]:
    parts = defaultdict(list)
    for batch in batches:
        for part, piece in zip(batch["part"].to_pylist(), batch["piece"].to_pylist(), strict=True):
            parts[part].append(piece)
    return parts


def _work(work: Work, batches: Batches) -> Batches:
    for part, pieces in _by_part(batches).items():
        yield from (_piece(part, piece) for piece in work(pieces, max(1, int(_task().cpus()))))


def _rows(unpack: Callable[[list[bytes]], Any], schema: Any, batches: Batches) -> Batches:
    for table in map(unpack, _by_part(batches).values()):
        if table is not None:
            yield from table.cast(schema).to_batches()
