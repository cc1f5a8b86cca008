"""Functions run on every part, with their results and their errors brought back."""

import pickle
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from tercet.cluster.engine import Engine
from tercet.cluster.parts import Part, assemble, take
from tercet.errors import TercetError
from tercet.tables import open_table

_T = TypeVar("_T")
# About ten megabytes of forecasts, which no engine's limit on a message refuses.
_ROWS_SENT_TOGETHER = 200_000
_ROW_NUMBERS = {r" \(row \d+\)": "", r"(?<!')\brows \d+ and \d+": "two rows", r"(?<!')\brow \d+": "a row"}


@dataclass(frozen=True)
class Parts:
    """A table on a cluster. Tasks take a `Part` and their number of cores."""

    engine: Engine[Any]
    held: Any

    def ask(self, task: Callable[[Part, int], _T | None]) -> Iterator[_T]:
        """Each part's answer, unless that is None. They are unpacked one at a time, to spare the driver."""
        return _answers(self.engine.collect(self.held, partial(_answer, task)))

    def make_tables(self, task: Callable[[Part, int], tuple[_T, Any] | None]) -> tuple[list[_T], Any]:
        """Each part's note, and a handle for `table` on the tables that stay on the cluster."""
        made = self.engine.keep(self.held, partial(_note_and_table, task))
        return list(_answers(self.engine.collect(made, _note))), made

    def table(self, made: Any, like: Any) -> Any:
        return self.engine.table(made, _table, like)

    def spread(self, table: Any) -> Any:
        """A local table as one of the engine's own."""
        frame = open_table(table)
        slices = np.array_split(np.arange(frame.rows), 1 + frame.rows // _ROWS_SENT_TOGETHER)
        sent = self.engine.send([[pickle.dumps(take(frame, rows))] for rows in slices])
        return self.table(sent, take(frame, []))


def without_row_numbers(message: str) -> str:
    """They would count the rows of a part, which the user never sees."""
    for pattern, words in _ROW_NUMBERS.items():
        message = re.sub(pattern, words, message)
    return message


def _attempt(task: Callable[[Part, int], Any], pieces: list[bytes], cores: int) -> Any:
    """An error is returned, not raised: an engine would retry the task, and wrap the error in its own."""
    try:
        return task(assemble(pieces), cores)
    except TercetError as error:
        return error


def _pack(answer: Any) -> bytes:
    return zlib.compress(pickle.dumps(answer), 1)


def _answer(task: Callable[[Part, int], Any], pieces: list[bytes], cores: int) -> list[bytes]:
    return [_pack(_attempt(task, pieces, cores))]


def _note_and_table(task: Callable[[Part, int], Any], pieces: list[bytes], cores: int) -> list[bytes]:
    outcome = _attempt(task, pieces, cores)
    note, table = outcome if isinstance(outcome, tuple) else (outcome, None)
    return [_pack(note), pickle.dumps(table)]


def _note(pieces: list[bytes], _cores: int) -> list[bytes]:
    return pieces[:1]


def _table(pieces: list[bytes]) -> Any:
    return pickle.loads(pieces[-1])


def _answers(packed: list[bytes]) -> Iterator[Any]:
    errors = []
    for answer in map(pickle.loads, map(zlib.decompress, packed)):
        if isinstance(answer, TercetError):
            errors.append(answer)
        elif answer is not None:
            yield answer
    if errors:
        # Messages start with their series, so this is the first by id, as on one machine.
        raise min(errors, key=str)
