"""From chunks of rows in any order to parts that each hold whole series."""

import pickle
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tercet.tables import Frame, Ints, make_table, open_table, read_ids


class Part(NamedTuple):
    """The rows of some series, in the order that they had in the whole tables. None stands for no rows."""

    data: Any
    future: Any


def split(
    ids: tuple[str, ...], count: int, chunk: Any, is_future: bool, place: tuple[int, ...]
) -> list[tuple[int, bytes]]:
    """A piece for each part that the chunk has rows of. A `future` with no ids holds for every part."""
    frame = open_table(chunk)
    if frame.rows == 0:
        return []
    if not ids or not frame.places.keys() >= set(ids):
        piece = pickle.dumps((is_future, place, take(frame, np.arange(frame.rows))))
        return [(part, piece) for part in range(count)]
    parts = _part_of_each_row(frame, ids, count)
    ordered = open_table(take(frame, np.argsort(parts, kind="stable")))
    sizes = np.bincount(parts)
    return [
        (part, pickle.dumps((is_future, place, take(ordered, np.arange(end - size, end)))))
        for part, (size, end) in enumerate(zip(sizes, sizes.cumsum(), strict=True))
        if size
    ]


def _part_of_each_row(frame: Frame, names: tuple[str, ...], count: int) -> Ints:
    """Ids that can match, as "007" in `future` does 7 in `data`, fall in the same part."""
    ids, codes = read_ids(frame, names)
    texts = ids.loose_names()
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.uint64, len(texts))
    # A checksum is linear, so ids with a pattern would crowd into a few parts.
    mixed = (hashes * np.uint64(0x9E37_79B9_7F4A_7C15)) >> np.uint64(32)
    parts: Ints = (mixed % np.uint64(count)).astype(np.int64)[codes]
    return parts


def assemble(pieces: list[bytes]) -> Part:
    loaded = sorted(map(pickle.loads, pieces), key=lambda piece: piece[:2])
    return Part(*(concat([table for is_future, _, table in loaded if is_future == side]) for side in (False, True)))


def take(frame: Frame, rows: ArrayLike) -> Any:
    """A table of some rows, which shares nothing with the whole and so pickles small."""
    columns = {name: frame.column(name).take(np.asarray(rows, np.int64)) for name in frame.places}
    for name, column in columns.items():
        if hasattr(column, "remove_unused_categories"):
            columns[name] = column.remove_unused_categories()
    return make_table(frame.kind, columns)


def concat(tables: Sequence[Any]) -> Any:
    """pandas or pyarrow tables, one below the other. Any that is None is passed over."""
    given = [table for table in tables if table is not None]
    if len(given) < 2:
        return given[0] if given else None
    if open_table(given[0]).kind == "pyarrow":
        import pyarrow as pa

        return pa.concat_tables(given, promote_options="permissive")
    import pandas as pd

    whole = pd.concat(given, ignore_index=True)
    # pandas drops the type of a column whose categories differ between the tables.
    return whole.astype({name: "category" for name, dtype in given[0].dtypes.items() if dtype == "category"})
