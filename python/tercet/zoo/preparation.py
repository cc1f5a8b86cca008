"""From a batch as it was read to the one that the Zoo's models read."""

from dataclasses import dataclass, replace
from typing import Any, Self

from tercet import options
from tercet.chronoepilogi import ChronoEpilogi
from tercet.chronoepilogi.narrowing import Narrowing
from tercet.errors import OptionError
from tercet.tables import Batch, column_names
from tercet.zoo.crossing import Crossing
from tercet.zoo.rivals import Rivalry


@dataclass(frozen=True)
class Preparation:
    """The options that change a series' predictors, and what they settled in a fit.

    Attributes:
        select: Whether to narrow the past-only predictors, or the names of those to keep.
    """

    select: bool | tuple[str, ...]
    cross: bool
    rivals: tuple[str, ...] | None
    uses_target: bool
    threads: int | None
    narrowing: Narrowing | None = None
    crossing: Crossing | None = None
    rivalry: Rivalry | None = None

    @classmethod
    def of(cls, select: Any, cross: Any, rivals: Any, uses_target: bool, threads: int | None) -> Self:
        if isinstance(select, ChronoEpilogi):
            select = select._selected_columns()
        select = column_names("select", select) if isinstance(select, list | tuple) else options.flag("select", select)
        return cls(select, options.flag("cross", cross), column_names("rivals", rivals) or None, uses_target, threads)

    def params(self) -> dict[str, Any]:
        return {"rivals": self.rivals, "select": self.select, "cross": self.cross}

    @property
    def joins_series(self) -> bool:
        return self.crossing is not None or self.rivalry is not None

    def settled_on(self, batch: Batch) -> Self:
        crossing = Crossing.of(batch, self.threads) if self.cross else None
        narrowing = self._narrowing(batch, None)
        return replace(self, narrowing=narrowing, crossing=crossing)._with_rivalry(batch)

    def narrowed(self, batch: Batch) -> Batch:
        """Without the predictors that `select=` drops. A series that is new since the fit gets a choice of its own."""
        narrowing = self._narrowing(batch, self.narrowing)
        return batch if narrowing is None else narrowing.applied(batch)

    def applied(self, batch: Batch) -> Batch:
        batch = self.narrowed(batch).as_issued(self.threads)
        if self.crossing is not None:
            batch = self.crossing.applied(batch)
        return batch if self.rivalry is None else self.rivalry.applied(batch, self.threads)

    def only(self, place: int) -> Self:
        """For the batch of one of the fit's series."""
        if (narrowing := self.narrowing) is None:
            return self
        own = Narrowing(narrowing.keys[[place]], narrowing.candidates[[place]], narrowing.kept[[place]])
        return replace(self, narrowing=own)

    def to_json(self) -> dict[str, Any]:
        selection = {} if self.narrowing is None else {"selection": self.narrowing.to_text()}
        return selection | ({} if self.crossing is None else {"cross": self.crossing.to_json()})

    def restored(self, header: dict[str, Any], batch: Batch) -> Self:
        narrowing = None if self.select is False else Narrowing.from_text(header["selection"], batch)
        crossing = Crossing.from_json(header["cross"]) if self.cross else None
        return replace(self, narrowing=narrowing, crossing=crossing)._with_rivalry(batch)

    def _with_rivalry(self, batch: Batch) -> Self:
        return self if self.rivals is None else replace(self, rivalry=Rivalry.of(self.narrowed(batch), self.rivals))

    def _narrowing(self, batch: Batch, earlier: Narrowing | None) -> Narrowing | None:
        if isinstance(self.select, bool):
            return Narrowing.of(batch, self.uses_target, self.threads, earlier) if self.select else None
        if lacking := [name for name in self.select if not batch.has_column(name) and name not in batch.issued_names]:
            raise OptionError(f"select= keeps {options.listed(lacking)}, which the table lacks")
        return Narrowing.keeping(batch, self.select)
