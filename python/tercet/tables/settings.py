"""The options that say how a table is read."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tercet import options
from tercet.errors import OptionError
from tercet.tables.backends.frame import zone_name
from tercet.tables.cells import column_name, plain_value
from tercet.tables.events import plain_events

AGGREGATES = (None, "sum", "mean", "median", "min", "max", "first", "last")
# As for any other value.
_LARGEST_CAPACITY = 1e100


@dataclass(frozen=True)
class TableOptions:
    """How to read a table, and what to forecast. Values are checked and made plain on construction.

    Afterwards `target`, `id`, `known`, `categorical` and `numeric` are tuples of names (`target` and
    `id` stay None if not given), and `params` gives plain JSON.

    Attributes:
        time, target, id: Column names. `target` and `id` may be lists. `id=[]` means no id.
        known: Predictors whose future values will come later.
        country: Such as "DE" or "AU-VIC", or a column of such codes.
        holiday: A column of booleans, 0 and 1, or holiday names.
        events: A table of `name`, dates, and optional `before`, `after` and id columns. It becomes a dict of columns.
        start: The first stamp to forecast. It becomes ISO text, or a whole number.
        exclude: A column that flags rows not to learn from.
        capacity: A number, or a column, that the target is a share of.
        active: A column that flags the rows in which a series is on sale.
        predictors: The only columns to be predictors, beside `known` and `holiday`. None means all.
        scored: Columns that a backtest scores, which are predictors only if an option names them.
        issued: The column of `future` that says when each of its rows was issued.
        launches: Whether a series with no values is kept, to be forecast from like series.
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
    country: Any = None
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
    events: Any = None
    start: Any = None
    exclude: Any = None
    capacity: Any = None
    launches: bool = False
    active: Any = None
    predictors: Any = None
    scored: Any = None
    issued: Any = None

    def __post_init__(self) -> None:
        plain = {
            "time": _name("time", self.time),
            "target": column_names("target", self.target),
            "id": column_names("id", self.id),
            "known": column_names("known", self.known) or (),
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
            "categorical": column_names("categorical", self.categorical) or (),
            "numeric": column_names("numeric", self.numeric) or (),
            "events": plain_events(self.events),
            "start": _stamp("start", self.start),
            "exclude": _name("exclude", self.exclude),
            "capacity": _capacity(self.capacity),
            "active": _name("active", self.active),
            "predictors": column_names("predictors", self.predictors),
            "scored": column_names("compare", self.scored) or (),
            "issued": _name("issued", self.issued),
            "launches": options.flag("launches", self.launches),
        }
        if not isinstance(self.country, str | None):
            raise OptionError(f"country must be a code such as 'DE', or a column, not {options.shown(self.country)}")
        if plain["target"] == ():
            raise OptionError("target is empty: name at least one column, or leave it out")
        if plain["start"] is not None and plain["gap"]:
            raise OptionError("start= and gap= both say where the forecast begins: give one or the other")
        if plain["active"] is not None and plain["capacity"] is not None:
            raise OptionError("active= cannot go with capacity=: give the rows that are not active a capacity of 0")
        vars(self).update(plain)

    @property
    def names_its_stamps(self) -> bool:
        """Whether they come from `start` or from blank rows, and do not just follow each series' end."""
        return self.horizon is None or self.start is not None

    def params(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """Some options, or all, as plain values that JSON can hold."""
        return dict(vars(self)) if names is None else {name: getattr(self, name) for name in names}


def _stamp(option: str, value: object) -> str | int | None:
    if value is None:
        return None
    plain = plain_value(value)
    is_stamp = isinstance(value, str | datetime.date | np.datetime64) or hasattr(value, "start_time")
    if (isinstance(plain, str) and is_stamp) or type(plain) is int:
        return plain
    raise OptionError(f"{option} must be one stamp, such as '2024-03-01 00:00', not {options.shown(value)}")


def _capacity(value: object) -> str | float | None:
    if value is None or isinstance(value, str | tuple):
        return _name("capacity", value)
    return options.number("capacity", value, 0, _LARGEST_CAPACITY)


def _name(option: str, value: object) -> str | None:
    if isinstance(value, bool) or (isinstance(value, Iterable) and not isinstance(value, str | tuple)):
        raise OptionError(f"{option} must be the name of one column, not {options.shown(value)}")
    return None if value is None else column_name(value)


def column_names(option: str, value: object) -> tuple[str, ...] | None:
    if value is None:
        return None
    given = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(dict.fromkeys(str(_name(option, each)) for each in given))
