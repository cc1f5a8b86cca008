"""One forecast on a cluster, from start to end."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.cluster.engine import Engine
from tercet.cluster.parts import Part, concat, split, take
from tercet.cluster.survey import Reader, survey
from tercet.cluster.tasks import Parts, without_row_numbers
from tercet.errors import TercetError, TercetWarning
from tercet.tables import Batch, Ids, Skipped, TableOptions, open_table
from tercet.tables.batch import report_skipped
from tercet.tables.roles import find_ids
from tercet.zoo import Zoo


@dataclass(frozen=True)
class Note:
    """What the driver hears of a part's forecast."""

    skipped: tuple[Skipped, ...]
    notices: list[str]
    first_row: Any


def forecast(engine: Engine[Any], model: Any, options: TableOptions, levels: Sequence[float]) -> Any:
    """The forecast is made before this returns, so its errors and warnings come from the call."""
    try:
        parts, ids = _shuffle(engine, options)
        reader = survey(parts, ids, options)
        pool = _fit_pool(parts, reader, model) if isinstance(model, Zoo) else None
        task = partial(_forecast_part, reader, type(model), model.get_params(), levels, pool)
        notes, made = parts.make_tables(task)
        first_rows = concat([note.first_row for note in notes])
        _warn(notes, first_rows is not None)
        return parts.table(made, take(open_table(first_rows), []))
    except TercetError as error:
        raise type(error)(without_row_numbers(str(error))) from None
    finally:
        engine.release()


def _shuffle(engine: Engine[Any], options: TableOptions) -> tuple[Parts, tuple[str, ...]]:
    outlines = [open_table(engine.outline(table)) for table in engine.tables]
    ids = find_ids(outlines[0], options)
    for outline in outlines:
        # An id of a type that cannot serve is refused here, and not in the midst of the shuffle.
        for name in outline.places.keys() & ids:
            outline.distinct(name)
    count = engine.count_parts() if ids else 1
    return Parts(engine, engine.shuffle(partial(split, ids, count), count)), ids


def _fit_pool(parts: Parts, reader: Reader, model: Zoo) -> bytes | None:
    """The pool learns from the series with the lowest keys. Their keys come first, so that only they travel."""
    if not model.get_params()["pool"]:
        return None
    keys = _lowest(np.concatenate([np.zeros(0, np.uint64), *parts.ask(partial(_lowest_keys, reader))]))
    if not len(keys):
        return None
    sample = _core.join_panels(list(parts.ask(partial(_sample, reader, keys[-1]))))
    return model._learn_shared(Batch(sample, reader.layout, reader.options, Ids(())))


def _lowest(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.sort(keys)[: _core.POOLED_SERIES]


def _lowest_keys(reader: Reader, part: Part, cores: int) -> NDArray[np.uint64] | None:
    batch = reader.batch(part, cores)
    return None if batch is None else _lowest(batch.panel.keys())


def _sample(reader: Reader, highest: np.uint64, part: Part, cores: int) -> _core.Panel | None:
    if (batch := reader.batch(part, cores)) is None:
        return None
    chosen = batch.panel.select(np.flatnonzero(batch.panel.keys() <= highest).tolist())
    # A series that is too long for the pool need only stay so. Joining drops the other series' names.
    return _core.join_panels([chosen.tail(_core.POOLED_ROWS + 1)])


def _forecast_part(
    reader: Reader,
    kind: Any,
    params: dict[str, Any],
    levels: Sequence[float],
    pool: bytes | None,
    part: Part,
    cores: int,
) -> tuple[Note, Any] | None:
    threads = params["threads"] or cores
    if (batch := reader.batch(part, threads)) is None:
        return None
    notices: list[str] = []
    if not len(batch.panel):
        return Note(batch.skipped, notices, None), None
    batch.check_output(levels)
    model = kind(**params | {"threads": threads})
    extra = {"pool": pool} if isinstance(model, Zoo) else {"warn": notices.append}
    table = batch.forecast_table(model._forecast_values(batch, levels, **extra), levels)
    return Note(batch.skipped, list(filter(None, notices)), take(open_table(table), [0])), table


def _warn(notes: list[Note], any_forecast: bool) -> None:
    skipped = [Skipped(each.key, without_row_numbers(each.reason)) for note in notes for each in note.skipped]
    if skipped or not any_forecast:
        report_skipped(tuple(sorted(skipped, key=_id_order)), any_forecast)
    if notices := sorted(notice for note in notes for notice in note.notices):
        more = f" (and likewise in {len(notices) - 1:,} more of the table's parts)" if len(notices) > 1 else ""
        warnings.warn(notices[0] + more, TercetWarning, stacklevel=4)


def _id_order(skipped: Skipped) -> list[tuple[bool, str, Any]]:
    return [(value is None, type(value).__name__, value) for value in skipped.key]
