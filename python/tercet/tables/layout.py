"""What holds for a whole table, so that later tables can be read exactly as the first was."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Any, Self

from tercet import _core
from tercet.errors import FormatError
from tercet.tables.backends import KINDS
from tercet.tables.backends.frame import NANOS, PACKED, TimeType
from tercet.tables.cells import value_text

_SPELLINGS = {
    "datetime": "",
    "date": "",
    "order": "",
    "period": r"\d{0,6}[A-Za-z]{1,3}(-[A-Z]{3})?",
    "text": r"[-0:.TZ ]{7,27}",
    "digits": "|".join([*PACKED, r"YYYYWW/[123]/[0-6](/(19|2[01])[0-9]{2})?"]),
    "integer": "u?int(8|16|32|64)|float64",
}


@dataclass(frozen=True)
class Predictor:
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
    """

    time: str | None
    ids: tuple[str, ...]
    targets: tuple[str, ...]
    predictors: tuple[Predictor, ...]
    holiday: str | None
    left_out: dict[str, str]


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

    @property
    def time_name(self) -> str:
        """The name of the time column in results."""
        return "ds" if self.time is None else self.time

    @property
    def key_names(self) -> tuple[str, ...]:
        """The columns that name a series in results: the ids, and one for the target if there are several."""
        if len(self.targets) == 1:
            return self.ids
        return (*self.ids, "target" if self.ids else "unique_id")

    def to_json(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        return vars(self) | {
            "predictors": [asdict(predictor) for predictor in self.predictors],
            "time_type": asdict(self.time_type),
            "grid": json.loads(self.grid.to_json()),
        }

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        """The layout that `to_json` described. Anything else is a `FormatError`."""
        try:
            predictors = [each | {"categories": texts(each["categories"])} for each in saved["predictors"]]
            parts = {
                "ids": texts(saved["ids"]),
                "targets": texts(saved["targets"]),
                "predictors": tuple(Predictor(**each) for each in predictors),
                "time_type": TimeType(**saved["time_type"]),
                "grid": _core.Grid(json.dumps(saved["grid"])),
            }
            layout = cls(**saved | parts)
            if layout._is_sound():
                return layout
        except FormatError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
            pass
        raise FormatError("the saved description of the table is damaged: fit again")

    def _is_sound(self) -> bool:
        time, names = self.time_type, [predictor.name for predictor in self.predictors]
        columns = texts([*names, *self.ids, *self.targets, *([] if self.time is None else [self.time])])
        texts([*self.left_out.keys(), *self.left_out.values()])
        units = {"integer": [""], "order": [""], "date": ["D"], "datetime": list(NANOS)[1:]}.get(time.kind, ["us"])
        return (
            self.kind in KINDS
            and len(self.targets) > 0
            and len(set(columns)) == len(columns)
            and self.holiday in (None, *names)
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
