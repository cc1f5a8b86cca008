"""The options that say how a table is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tercet import options
from tercet.errors import OptionError
from tercet.tables.backends.frame import zone_name
from tercet.tables.cells import column_name

AGGREGATES = (None, "sum", "mean", "median", "min", "max", "first", "last")


@dataclass(frozen=True)
class TableOptions:
    """How to read a table, and what to forecast. Values are checked and made plain on construction.

    Afterwards `target`, `id`, `known`, `categorical` and `numeric` are tuples of names (`target` and
    `id` stay None if not given), and `dataclasses.asdict` gives plain JSON.

    Attributes:
        time, target, id: Column names. `target` and `id` may be lists. `id=[]` means no id.
        known: Predictors whose future values will come later.
        country: Such as "DE" or "AU-VIC". Its public holidays go into the panel.
        holiday: A column of booleans, 0 and 1, or holiday names. It becomes a flag.
        freq, tz, aggregate, missing_rows, dayfirst: See docs/input.md.
        on_error: "skip" leaves faulty series out, and lists them in `Batch.skipped`.
        horizon, gap: Steps, or a span such as "1d". With neither `horizon` nor `future`, the steps are
            the blank rows at the end of each series.
        needs_horizon: If false, a series may have no steps to forecast, as in a backtest or selection.
        columns: "predictors" makes a predictor of every column with no other role. "targets" makes
            none, and by default takes every numeric column of a wide table as a target.
        max_categories: A text column with more is left out.
        categorical, numeric: Predictors to be taken so, whatever their type.
    """

    time: Any = None
    target: Any = None
    id: Any = None
    known: Any = None
    country: str | None = None
    holiday: Any = None
    freq: Any = None
    tz: Any = None
    aggregate: str | None = None
    missing_rows: str | None = None
    dayfirst: bool | None = None
    on_error: str = "raise"
    horizon: Any = None
    gap: Any = None
    needs_horizon: bool = True
    columns: str = "predictors"
    max_categories: int = 20
    categorical: Any = None
    numeric: Any = None

    def __post_init__(self) -> None:
        plain = {
            "time": _name("time", self.time),
            "target": _names("target", self.target),
            "id": _names("id", self.id),
            "known": _names("known", self.known) or (),
            "holiday": _name("holiday", self.holiday),
            "freq": options.span("freq", self.freq, high=2**61),
            "tz": None if self.tz is None else zone_name(self.tz),
            "aggregate": options.choice("aggregate", self.aggregate, AGGREGATES),
            "missing_rows": options.choice("missing_rows", self.missing_rows, (None, "zero", "unknown")),
            "dayfirst": None if self.dayfirst is None else options.flag("dayfirst", self.dayfirst),
            "on_error": options.choice("on_error", self.on_error, ("raise", "skip")),
            "horizon": options.span("horizon", self.horizon),
            "gap": options.span("gap", self.gap, low=0),
            "needs_horizon": options.flag("needs_horizon", self.needs_horizon),
            "columns": options.choice("columns", self.columns, ("predictors", "targets")),
            "max_categories": options.whole_number("max_categories", self.max_categories),
            "categorical": _names("categorical", self.categorical) or (),
            "numeric": _names("numeric", self.numeric) or (),
        }
        if not isinstance(self.country, str | None):
            raise OptionError(f"country must be a code such as 'DE' or 'AU-VIC', not {options.shown(self.country)}")
        if plain["target"] == ():
            raise OptionError("target is empty: name at least one column, or leave it out")
        for name, value in plain.items():
            object.__setattr__(self, name, value)


def _name(option: str, value: object) -> str | None:
    if isinstance(value, bool) or (isinstance(value, Iterable) and not isinstance(value, str | tuple)):
        raise OptionError(f"{option} must be the name of one column, not {options.shown(value)}")
    return None if value is None else column_name(value)


def _names(option: str, value: object) -> tuple[str, ...] | None:
    if value is None:
        return None
    given = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(dict.fromkeys(str(_name(option, each)) for each in given))
