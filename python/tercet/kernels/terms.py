"""Reads terms as `Zoo.terms()` prints them, into the form that the core deserialises."""

import math
import re
from collections.abc import Callable
from typing import Any

from tercet import options
from tercet.errors import OptionError

_NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
_CALENDAR = {
    "DoW": "Weekday",
    "DoM": "DayOfMonth",
    "PublicHoliday": "DayOff",
    "WeekdayHoliday": "Holiday",
    "YearEnd": "YearEnd",
}
_WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_LEVELS = {
    name: level
    for names, first in ((_WEEKDAYS, 0), (_MONTHS, 1), (map(str, range(1, 32)), 1))
    for level, name in enumerate(names, first)
}
# Each average's prefix, its variant in the core, and the fields that its printed numbers fill.
_AVERAGES = {
    "SMA": ("Sma", ()),
    "EMA": ("Ema", ()),
    "SeasonalEMA": ("SeasonalEma", ("seasons", "period")),
    "Surprise": ("Surprise", ("window", "seasons", "period")),
    "Season": ("Season", ("seasons", "period")),
    "Level": ("Level", ("window", "seasons", "period")),
    "Slope": ("Slope", ("span", "period")),
}
_TIME = r"t(?:-(?:(h)|(\d+)⌈\(?h([+-]\d+)?\)?/\d+⌉))?([+-]\d+)?"
_UNBOUNDED = [-1e300, 1e300]


class TermReader:
    """`column(name)` gives a column's index, and `code(name, category)` a category's value in it."""

    def __init__(self, column: Callable[[str], int], code: Callable[[str, str], float], origin: dict[str, float]):
        self._column, self._code, self._origin = column, code, origin
        self.needs_time = False

    def term(self, text: str) -> Any:
        if text == "Intercept":
            return text
        if text.startswith("Fourier("):
            raise OptionError(f"'{text}' is a fitted sum of harmonics: ask for its Sin and Cos terms")
        if " × " in text:
            return {"Product": [self._side(side) for side in text.split(" × ", 1)]}
        return {"Single": self._factor(text)}

    def _side(self, text: str) -> Any:
        centre = 0.0
        if found := re.fullmatch(rf"\((.+) ([+-]) ({_NUMBER})\)", text):
            text, centre = found[1], -float(found[2] + found[3])
        elif text.startswith("(") and text.endswith(")"):
            text = text[1:-1]
        return {"factor": self._factor(text), "centre": centre, "range": _UNBOUNDED}

    def _factor(self, text: str) -> dict[str, Any]:
        if found := re.fullmatch(rf"max\(0, ({_NUMBER}) - (.+)\)", text):
            return self._signal(found[2]) | {"shape": {"Below": float(found[1])}}
        if found := re.fullmatch(rf"max\(0, (.+) ([+-]) ({_NUMBER})\)", text):
            return self._signal(found[1]) | {"shape": {"Above": -float(found[2] + found[3])}}
        if found := re.fullmatch(rf"(Sin|Cos)\(({_NUMBER}), (hours|steps)\)", text):
            period = options.number("a period", float(found[2]), 0, math.inf)
            return self._calendar("Clock" if found[3] == "hours" else "Position") | {"shape": {found[1]: period}}
        if found := re.fullmatch(r"Trend\((day|step)\)", text):
            source, unit = ("Clock", 24) if found[1] == "day" else ("Position", 1)
            return self._calendar(source) | {"shape": {"Since": {"origin": self._origin[source], "unit": unit}}}
        if found := re.fullmatch(rf"(?:h|Damped\(h, ({_NUMBER})\)) · (.+)", text):
            return self._signal(found[2]) | {"shape": {"Carried": float(found[1] or 1)}}
        if found := re.fullmatch(r"(\d+)⌊\(h-1\)/\1⌋ · (.+)", text):
            return self._signal(found[2]) | {"shape": {"Beyond": int(found[1])}}
        if found := re.fullmatch(r"(Month|(.+?)\(t[^ ]*\)) ([=≤]) (.+)", text):
            factor = self._signal(found[1])
            if found[2] in (None, "DoW", "DoM"):
                level: float = _LEVELS[options.choice(found[1], found[4], _LEVELS)]
            else:
                level = self._code(found[2], found[4])
            return factor | {"shape": {"Equals" if found[3] == "=" else "AtMost": level}}
        return self._signal(text)

    def _calendar(self, source: str) -> dict[str, Any]:
        self.needs_time |= source != "Position"
        return _linear(source, "Raw", _lag(0, 0, 0))

    def _signal(self, text: str) -> dict[str, Any]:
        found = re.fullmatch(rf"(.+?)\({_TIME}(, w=.+)?\)", text)
        if not found:
            return self._calendar(text) if text == "Month" else self._read(text, "Raw", _lag(0, 0, 0))
        name, recent, period, delay, offset, windows = found.groups()
        lag = _lag(1 if recent else int(period or 0), int(delay or 0), -int(offset or 0))
        if not windows:
            return self._calendar(_CALENDAR[name]) | {"lag": lag} if name in _CALENDAR else self._read(name, "Raw", lag)
        prefix, _, name = name.partition("_")
        variant, fields = _AVERAGES[options.choice("an average", prefix, _AVERAGES)]
        sizes = [int(size) for size in re.findall(r"\d+", windows)]
        if len(sizes) != max(len(fields), 1):
            raise OptionError(f"'{text}' must have {max(len(fields), 1)} numbers after its time")
        if variant == "Season":
            lag = _lag(sizes[1], sizes[1] // 2, -(sizes[1] // 2))
        return self._read(name, {variant: dict(zip(fields, sizes, strict=True)) if fields else sizes[0]}, lag)

    def _read(self, name: str, smooth: Any, lag: dict[str, int]) -> dict[str, Any]:
        return _linear({"Predictor": self._column(name)}, smooth, lag)


def _lag(period: int, delay: int, offset: int) -> dict[str, int]:
    return {"period": period, "delay": delay, "offset": offset}


def _linear(source: Any, smooth: Any, lag: dict[str, int]) -> dict[str, Any]:
    return {"signal": {"source": source, "smooth": smooth}, "lag": lag, "shape": "Linear"}
