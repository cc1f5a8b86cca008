"""Spark as an engine. Only imported once the user has imported pyspark."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import types
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_type

from tercet import _core
from tercet.cluster.engine import Engine, Split, Work
from tercet.errors import DataError, OptionError

# No part is worth a task of its own below the first, and one above the second takes too much memory.
FEWEST_VALUES = 100_000
MOST_VALUES = 10_000_000
# Spark's own default, for a setting such as "auto".
_USUAL_PARTITIONS = 200
# Among so many numbers for each partition, one all but surely hashes to it.
_LABELS_TRIED = 32
_PIECES = "part int, piece binary"
_NESTED = pa.list_(pa.null())
_ZONE_SETTING = "spark.sql.session.timeZone"

Batches = Iterator[Any]


class SparkEngine(Engine[Any]):
    """Pieces are the rows of a DataFrame."""

    def __init__(self, data: Any, future: Any) -> None:
        super().__init__(data, future)
        if any(table.isStreaming for table in self.tables):
            raise DataError("a stream has no end to forecast from: call forecast on each batch, in foreachBatch")
        self._session = data.sparkSession
        self._kept: list[Any] = []

    def outline(self, table: Any) -> Any:
        schema = self._arrow_schema(table.schema)
        return pa.Table.from_arrays([pa.nulls(0, field.type) for field in schema], schema.names)

    def fetch(self) -> Any:
        whole = partial(_whole, self._arrow_schema(self.data.schema))
        pieces = _plainly_named(self.data).mapInArrow(whole, _PIECES).collect()
        tables = [pickle.loads(row.piece) for row in pieces]
        return pa.concat_tables(tables) if tables else self.outline(self.data)

    def count_parts(self) -> int:
        values = self.data.count() * len(self.data.columns)
        wanted = self._session.conf.get("spark.sql.shuffle.partitions")
        busy = min(int(wanted) if wanted.isdigit() else _USUAL_PARTITIONS, values // FEWEST_VALUES)
        return int(max(busy, 1 + values // MOST_VALUES))

    def shuffle(self, split: Split, count: int) -> Any:
        labels, sides = self._labels(count), []
        for is_future, table in enumerate(self.tables):
            task = partial(_split, split, bool(is_future), self._arrow_schema(table.schema), labels)
            sides.append(_plainly_named(table).mapInArrow(task, _PIECES))
        pieces = sides[0].union(sides[1]) if sides[1:] else sides[0]
        return self._persist(pieces.repartition(count, "part"))

    def send(self, parts: list[list[bytes]]) -> Any:
        rows = [(part, bytearray(piece)) for part, pieces in enumerate(parts) for piece in pieces]
        return self._session.createDataFrame(rows, _PIECES)

    def keep(self, held: Any, work: Work) -> Any:
        return self._persist(held.mapInArrow(partial(_work, work), _PIECES))

    def collect(self, held: Any, work: Work) -> list[bytes]:
        return [bytes(row.piece) for row in held.mapInArrow(partial(_work, work), _PIECES).collect()]

    def table(self, held: Any, unpack: Callable[[list[bytes]], Any], like: Any) -> Any:
        schema = from_arrow_schema(like.schema, prefer_timestamp_ntz=True)
        table = held.mapInArrow(partial(_rows, unpack, self._arrow_schema(schema, "UTC")), schema).persist()
        # Stored before its source is released, so that no later action fits the models again.
        table.count()
        return table

    def release(self) -> None:
        while self._kept:
            self._kept.pop().unpersist()

    def _persist(self, table: Any) -> Any:
        self._kept.append(table.persist())
        return table

    def _labels(self, count: int) -> list[int]:
        """A number for each part that Spark hashes to a partition of its own. Plain ones would leave a third idle."""
        if count == 1:
            return [0]
        tried = self._session.range(_LABELS_TRIED * count, numPartitions=1)
        rows = tried.selectExpr(f"pmod(hash(int(id)), {count}) as partition", "id").collect()
        labels = {row.partition: row.id for row in rows}
        return [labels.get(part, -1 - part) for part in range(count)]

    def _arrow_schema(self, schema: Any, zone: str | None = None) -> Any:
        """Instants are in `zone`, or else the session's. Values that are not plain become blank lists."""

        def arrow_type(kind: Any) -> Any:
            if isinstance(kind, types.TimestampType):
                return pa.timestamp("us", zone or self._zone())
            return to_arrow_type(kind) if _is_plain(kind) else _NESTED

        return pa.schema([(field.name, arrow_type(field.dataType)) for field in schema])

    def _zone(self) -> str:
        """Java spells offsets in ways that Arrow does not know, such as UTC+8."""
        setting = self._session.conf.get(_ZONE_SETTING)
        if (zone := _core.zone_name(setting)) is None:
            raise OptionError(f"{_ZONE_SETTING} is '{setting}': set it to a name such as 'Asia/Tokyo', or an offset")
        return zone


class PandasOnSparkEngine(SparkEngine):
    """The tables are Spark's own underneath."""

    def __init__(self, data: Any, future: Any) -> None:
        super().__init__(_underlying(data), None if future is None else _underlying(future))

    def table(self, held: Any, unpack: Callable[[list[bytes]], Any], like: Any) -> Any:
        return super().table(held, unpack, like).pandas_api()


def _underlying(table: Any) -> Any:
    """As in pandas, an index that has names or holds stamps counts among the columns."""
    # Spark holds the codes of categories, and not their names.
    coded = {name: dtype.categories.dtype for name, dtype in table.dtypes.items() if dtype == "category"}
    table = table.astype({name: str if dtype.kind == "O" else dtype for name, dtype in coded.items()})
    timed = table.index.nlevels == 1 and table.index.inferred_type in ("datetime64", "datetime", "date")
    unnamed = [f"__index_level_{level}__" for level in range(table.index.nlevels)]
    spare = ["ds"] if timed and "ds" not in table.columns else unnamed
    names = [other if name is None else str(name) for name, other in zip(table.index.names, spare, strict=True)]
    return table.to_spark(index_col=names).drop(*unnamed)


def _is_plain(kind: Any) -> bool:
    """Whether Arrow can hold it, and it is neither nested nor an interval."""
    if not isinstance(kind, types.AtomicType | types.NullType) or isinstance(kind, types.AnsiIntervalType):
        return False
    try:
        return isinstance(kind, types.TimestampType) or not pa.types.is_nested(to_arrow_type(kind))
    except (TypeError, NotImplementedError):
        return False


def _plainly_named(table: Any) -> Any:
    """Spark would read a dot in a name as a path into a struct. Columns that can have no role are not sent."""
    kinds = {f"c{place}": field.dataType for place, field in enumerate(table.schema)}
    columns = (name if _is_plain(kind) else f"cast(null as boolean) as {name}" for name, kind in kinds.items())
    return table.toDF(*kinds).selectExpr(*columns)


def _task() -> Any:
    return TaskContext.get()


def _as(schema: Any, chunk: Any) -> Any:
    """A chunk from Spark, under its own names and with its zone spelled as Arrow does."""
    columns = [
        pa.nulls(len(chunk), _NESTED) if field.type == _NESTED else column.cast(field.type)
        for field, column in zip(schema, chunk.columns, strict=True)
    ]
    return pa.Table.from_arrays(columns, schema.names)


def _whole(schema: Any, batches: Batches) -> Batches:
    return (_piece(0, pickle.dumps(_as(schema, chunk))) for chunk in _chunks(batches))


def _split(split: Split, is_future: bool, schema: Any, labels: list[int], batches: Batches) -> Batches:
    for place, chunk in enumerate(_chunks(batches)):
        for part, piece in split(_as(schema, chunk), is_future, (_task().partitionId(), place)):
            yield _piece(labels[part], piece)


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
    return pa.record_batch([pa.array([part], pa.int32()), pa.array([piece], pa.binary())], ["part", "piece"])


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
