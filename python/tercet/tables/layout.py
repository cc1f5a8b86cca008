"""What holds for a whole table, so that later tables can be read exactly as the first was."""

import json
import re
from dataclasses import KW_ONLY, asdict, dataclass, fields
from typing import Any, NamedTuple, Self

from tercet import _core
from tercet.errors import FormatError
from tercet.tables.backends import KINDS
from tercet.tables.backends.frame import NANOS, PACKED, TimeType
from tercet.tables.cells import free_name, value_text

_SPELLINGS = {
    "datetime": "",
    "date": "",
    "order": "",
    "period": r"\d{0,6}[A-Za-z]{1,3}(-[A-Z]{3})?",
    "text": r"[-0:.TZ ]{7,27}",
    "digits": "|".join([*PACKED, r"YYYYWW/[123]/[0-6](/(19|2[01])[0-9]{2})?"]),
    "integer": "u?int(8|16|32|64)|float64",
}


class Predictor(NamedTuple):
    """`kind` is "numeric", "flag" or "categorical". `known` means that `known=` named it."""

    name: str
    kind: str = "numeric"
    categories: tuple[str, ...] = ()
    known: bool = False


@dataclass(frozen=True)
class Roles:
    """Which column is what.

    Attributes:
        time: None where the rows simply follow one another.
        targets, predictors: Sorted by name, as in the panel.
        holiday: The predictor that marks holidays.
        left_out: Each column that has no role, with the reason.
        holiday_names: That column's own name, and then the names in it.
        attributes: The columns that are constant within each series, sorted.
        country, exclude, capacity: The columns that those options name. That of `country` is an id or an attribute.
            The column of `active=` counts as a capacity.
        from_version_1: The model comes from that saved format, which knew no attributes, and no weekend but
            Saturday and Sunday.
    """

    time: str | None
    ids: tuple[str, ...]
    targets: tuple[str, ...]
    predictors: tuple[Predictor, ...]
    holiday: str | None
    left_out: dict[str, str]
    _: KW_ONLY
    holiday_names: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    country: str | None = None
    exclude: str | None = None
    capacity: str | None = None
    from_version_1: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that is read, but for the time."""
        others = (name for name in (self.exclude, self.capacity) if name is not None)
        return (*self.ids, *self.targets, *(each.name for each in self.predictors), *self.attributes, *others)

    @property
    def grouping_columns(self) -> tuple[str, ...]:
        """The columns that say which series are alike: the parts of a compound id, and the attributes."""
        return (*self.ids, *self.attributes) if len(self.ids) > 1 and not self.from_version_1 else self.attributes


@dataclass(frozen=True)
class Layout(Roles):
    """The roles of the columns, and the rest of what one table settles for all that follow.

    Attributes:
        kind: "pandas", "polars" or "pyarrow".
        grid: `str(grid)` describes it, such as "30 minutes, Australia/Melbourne".
        end: The last position at which any target was observed.
    """

    kind: str
    time_type: TimeType
    grid: _core.Grid
    end: int

    @classmethod
    def of(cls, roles: Roles, kind: str, time_type: TimeType, grid: _core.Grid, end: int) -> Self:
        described = {each.name: getattr(roles, each.name) for each in fields(Roles)}
        return cls(**described, kind=kind, time_type=time_type, grid=grid, end=end)

    @property
    def time_name(self) -> str:
        """The name of the time column in results."""
        return free_name("ds", self.ids) if self.time is None else self.time

    @property
    def key_names(self) -> tuple[str, ...]:
        """The columns that name a series in results: the ids, and one for the target if there are several."""
        if len(self.targets) == 1:
            return self.ids
        return (*self.ids, free_name("target" if self.ids else "unique_id", (*self.ids, self.time_name)))

    def to_json(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        return vars(self) | {
            "predictors": [predictor._asdict() for predictor in self.predictors],
            "time_type": asdict(self.time_type),
            "grid": json.loads(self.grid.to_json()),
        }

    @classmethod
    def from_json(cls, saved: Any, grid: _core.Grid) -> Self:
        """The layout that `to_json` described, on the grid of its panel. Anything else is a `FormatError`."""
        try:
            if "attributes" not in saved:
                holidays = [] if saved["holiday"] is None else [saved["holiday"]]
                saved = saved | {"attributes": [], "holiday_names": holidays, "from_version_1": True}
            elif saved["grid"] != json.loads(grid.to_json()):
                raise ValueError("the grid is not the panel's")
            predictors = [each | {"categories": texts(each["categories"])} for each in saved["predictors"]]
            parts = {
                **{name: texts(saved[name]) for name in ("ids", "targets", "attributes", "holiday_names")},
                "predictors": tuple(Predictor(**each) for each in predictors),
                "time_type": TimeType(**saved["time_type"]),
                "grid": grid,
            }
            layout = cls(**saved | parts)
            if layout._is_sound():
                return layout
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
            pass
        raise FormatError("the saved description of the table is damaged: fit again")

    def _is_sound(self) -> bool:
        time, names = self.time_type, [predictor.name for predictor in self.predictors]
        columns = texts([*self.columns, *([] if self.time is None else [self.time])])
        texts([*self.left_out.keys(), *self.left_out.values()])
        units = {"integer": [""], "order": [""], "date": ["D"], "datetime": list(NANOS)[1:]}.get(time.kind, ["us"])
        return (
            self.kind in KINDS
            and len(self.targets) > 0
            and len(set(columns)) == len(columns)
            and self.holiday in (None, *names)
            and self.holiday == next(iter(self.holiday_names), None)
            and self.country in (None, *self.ids, *self.attributes)
            and type(self.from_version_1) is bool
            and all(each.kind in ("numeric", "flag", "categorical") for each in self.predictors)
            and all(type(each.known) is bool for each in self.predictors)
            and type(self.end) is int
            and abs(self.end) <= 2**61
            and time.unit in units
            and bool(time.unit) == (self.grid.step_seconds is not None)
            and (time.kind == "order") == (self.time is None)
            and re.fullmatch(_SPELLINGS[time.kind], time.spelling) is not None
            and (time.zone is None or (time.zone.isascii() and _core.is_zone(time.zone)))
            and isinstance(time.dayfirst, bool | None)
        )


def texts(values: Any) -> tuple[str, ...]:
    """A saved list of text as a tuple. Anything else is a `TypeError`."""
    if not isinstance(values, list | tuple) or not all(value == value_text(value) for value in values):
        raise TypeError("not a list of text")
    return tuple(values)
