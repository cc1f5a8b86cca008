"""What a cluster must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Held = TypeVar("Held")

# From a chunk of rows, whether they are of `future`, and the chunk's place in its table, to (part, piece) pairs.
Split = Callable[[Any, bool, tuple[int, ...]], list[tuple[int, bytes]]]
# From one part's pieces and the cores that its task was given, to new pieces.
Work = Callable[[list[bytes], int], list[bytes]]


class Engine(ABC, Generic[Held]):
    """One call's tables on a cluster. `Held` is the engine's handle on a list of pieces for each part."""

    def __init__(self, data: Any, future: Any) -> None:
        self.data, self.future = data, future
        self.tables = [data] if future is None else [data, future]

    @abstractmethod
    def outline(self, table: Any) -> Any:
        """A local table with the same columns and no rows."""

    @abstractmethod
    def fetch(self) -> Any:
        """All of `data`, as a local table."""

    @abstractmethod
    def count_parts(self) -> int:
        """Enough parts to keep every core busy, and each small enough for one task."""

    @abstractmethod
    def shuffle(self, split: Split, count: int) -> Held:
        """Brings together the pieces of each of `count` parts, and keeps them on the cluster."""

    @abstractmethod
    def send(self, parts: list[list[bytes]]) -> Held:
        """Puts the pieces of some parts on the cluster."""

    @abstractmethod
    def keep(self, held: Held, work: Work) -> Held:
        """Works on each part that has pieces, and keeps the results on the cluster."""

    @abstractmethod
    def collect(self, held: Held, work: Work) -> list[bytes]:
        """Works on each part that has pieces, and brings the results here in the order of the parts."""

    @abstractmethod
    def table(self, held: Held, unpack: Callable[[list[bytes]], Any], like: Any) -> Any:
        """The engine's own kind of table, from a local one like `like`, or None, for each part."""

    @abstractmethod
    def release(self) -> None:
        """Frees all that was kept, other than what `table` returned."""
