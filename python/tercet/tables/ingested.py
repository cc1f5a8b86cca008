"""What reading a table gives, and how the user is told of what it found."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tercet import _core
from tercet import options as checks
from tercet.errors import DataError, TercetWarning
from tercet.tables.columns.ids import Ids
from tercet.tables.issues import Issues
from tercet.tables.layout import Layout
from tercet.tables.settings import TableOptions


class Skipped(NamedTuple):
    """A series that `on_error="skip"` left out. `key` holds its values of `Layout.key_names`."""

    key: tuple[Any, ...]
    reason: str


@dataclass(frozen=True)
class Ingested:
    """A panel, and what was found on the way to it.

    Attributes:
        notices: What was done to the rows that the user should know of.
        strangers: The ids that only `future` has, as text.
        names_its_stamps: Whether the user gave the stamps to forecast, and not just how far to look.
    """

    panel: _core.Panel
    layout: Layout
    options: TableOptions
    ids: Ids
    skipped: tuple[Skipped, ...] = ()
    notices: tuple[str, ...] = ()
    strangers: tuple[str, ...] = ()
    names_its_stamps: bool = True
    issues: Issues | None = None

    @property
    def issued_names(self) -> tuple[str, ...]:
        """The predictors that come in issues."""
        return () if self.issues is None else self.issues.names


def series_key(layout: Layout, ids: Ids, id_: int, target: int) -> tuple[Any, ...]:
    """A series' values of `Layout.key_names`."""
    return (*ids.key(id_), layout.targets[target])[: len(layout.key_names)]


def skipped_series(built: _core.Built, layout: Layout, ids: Ids) -> tuple[Skipped, ...]:
    return tuple(Skipped(series_key(layout, ids, *series), reason) for series, reason in built.skipped)


def report_skipped(skipped: tuple[Skipped, ...], any_kept: bool, what: str = "series left out") -> None:
    reasons = checks.first_few([f"{checks.listed(each.key) or 'the only one'}: {each.reason}" for each in skipped])
    if not any_kept:
        raise DataError(f"no series can be used. {reasons}")
    warning = TercetWarning(f"{len(skipped):,} {what}. {reasons}")
    warning.skipped = skipped  # type: ignore[attr-defined]
    warnings.warn(warning, stacklevel=5)


def warn_of(notices: Sequence[str], strangers: Sequence[str], options: TableOptions) -> None:
    """Tells of what reading found. Ids that only `future` has matter where they could have been launched."""
    if notices:
        warnings.warn(checks.first_few(notices, 5), TercetWarning, stacklevel=5)
    if strangers and options.launches:
        message = (
            f"future has ids that data lacks, and they are not forecast: {checks.listed(strangers, 5)}. To launch one, "
            "give it a row in data with a blank target"
        )
        warnings.warn(message, TercetWarning, stacklevel=5)
