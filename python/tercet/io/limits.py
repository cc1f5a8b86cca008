"""How far a file may grow as it is read. Each format says what it will need before it takes the memory."""

import mmap
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from tercet.errors import LimitError
from tercet.limits import MAX_COLUMNS

# A file may take the greater of these in memory. A packed table of small counts takes 500 times its size.
MAX_MEMORY_BYTES = 1 << 30
MAX_MEMORY_RATIO = 1000
# A compressed file or a workbook unpacks to at most the greater of these. Tables shrink 3 to 30 times.
MAX_UNPACKED_BYTES = 64 << 20
MAX_UNPACKED_RATIO = 200
# JSON may have the greater of these as columns, each of which takes a while to type.
MAX_KEYS = 10_000
BYTES_FOR_A_KEY = 100
MAX_LINE_BYTES = 4 << 20
# What a cell takes on its way from text to its type, with the copies made meanwhile.
CELL_BYTES = 110
# And a column, however short it is.
COLUMN_BYTES = 48 << 10

# The rest of the free memory is for polars' threads, and for what the estimates miss.
_USABLE = 0.75
_STEP_BYTES = 1 << 24
_SHORT_TEXT = 64


@dataclass(frozen=True)
class Room:
    """The bytes that one file may take in memory and unpack to, and the keys that its JSON may have."""

    memory: int
    unpacked: int
    keys: int
    is_all_memory: bool
    """Whether the process has no more to give, whatever the file's size."""
    taken: int = 0

    @classmethod
    def of(cls, file_size: int) -> Self:
        allowed = max(MAX_MEMORY_BYTES, MAX_MEMORY_RATIO * file_size)
        memory = _obtainable(allowed)
        # Unpacked text is held twice while it is decoded.
        unpacked = min(max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * file_size), memory // 2)
        return cls(memory, unpacked, min(max(MAX_KEYS, file_size // BYTES_FOR_A_KEY), MAX_COLUMNS), memory < allowed)

    def check(self, needed: int, what: str) -> None:
        needed += self.taken
        if needed > self.memory:
            limit = "all that this process can spare" if self.is_all_memory else "the limit for a file of this size"
            remedy = (
                "split the file, or allow more memory" if self.is_all_memory else "split it, or pack it less tightly"
            )
            raise LimitError(
                f"{what} would take about {needed >> 20:,} MiB of memory, and {self.memory >> 20:,} MiB is {limit}: "
                + remedy
            )

    def after(self, needed: int, what: str) -> Self:
        """The room that is left."""
        self.check(needed, what)
        return replace(self, taken=self.taken + needed)

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked:
            raise LimitError(
                f"the content unpacks to over {self.unpacked >> 20:,} MiB, which is the limit for this file: "
                "unpack it first, or save it as CSV"
            )

    def check_keys(self, count: int) -> None:
        if count > self.keys:
            raise LimitError(
                f"the JSON has over {self.keys:,} different keys, which is the limit for a file of this size: "
                "give a record for each value, each with the same keys"
            )


def most_empty_cells(filled: int) -> int:
    """Of those that a table has but its file leaves out, as short rows and absent keys do."""
    return 1_000_000 + 50 * filled


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise LimitError(
            f"the table has {count:,} columns or more, and the limit is {MAX_COLUMNS:,}: write a long table"
        )


def check_cells(texts: list[pl.Series]) -> None:
    """A cell is no longer than a line may be. Columns of short texts on average are not worth the search."""
    for column in texts:
        is_heavy = column.estimated_size() > MAX_LINE_BYTES + _SHORT_TEXT * len(column)
        if is_heavy and (column.str.len_bytes() > MAX_LINE_BYTES).any():
            raise LimitError(f"a cell is longer than {MAX_LINE_BYTES >> 20} MiB, which is the limit: shorten it")


def _obtainable(wanted: int) -> int:
    """As much of `wanted` as the system would grant. polars and the core abort the process when it does not."""
    if not _is_refused(wanted):
        return wanted
    return _STEP_BYTES * bisect_left(range(_STEP_BYTES, wanted, _STEP_BYTES), True, key=_is_refused)


def _is_refused(size: int) -> bool:
    """Pages that are never touched cost nothing, but they count against the process's caps."""
    try:
        mmap.mmap(-1, int(size / _USABLE), access=mmap.ACCESS_COPY).close()
    except (OSError, OverflowError):
        return True
    return False
