"""pandas periods outside pandas. Parquet and Arrow hold them as counts since 1970, with their frequency aside."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet.errors import DataError

EXTENSION = "pandas.period"

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_LENGTH_IN_MONTHS = {"Y": 12, "A": 12, "Q": 3, "M": 1}
# pandas 2.2 renamed the units below a day.
_UNITS = {"D": "D", "h": "h", "min": "m", "s": "s", "ms": "ms", "us": "us", "ns": "ns"}
_OLD_UNITS = {"H": "h", "T": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}
# 1970-01-01 was a Thursday. Its week, if that ends on Sunday, has the count 1.
_DAYS_SINCE_MONDAY = 3


def frequency(metadata: str | bytes) -> str:
    """The frequency in the metadata of the Arrow extension."""
    return str(json.loads(metadata)["freq"])


def period_starts(counts: NDArray[np.integer[Any]], freq: str) -> NDArray[np.datetime64]:
    """The first day of each period, or the first microsecond of those shorter than a day."""
    unit, _, end = re.sub(r"^\d+", "", freq).partition("-")
    counts = counts.astype(np.int64)
    if unit in _LENGTH_IN_MONTHS and end in ("", *_MONTHS):
        # A fiscal year is named after the year in which it ends.
        months = counts * _LENGTH_IN_MONTHS[unit] + _MONTHS.index(end or "DEC") - 11
        return months.view("datetime64[M]").astype("datetime64[D]")
    if unit == "W" and end in ("", *_WEEKDAYS):
        return (7 * (counts - 1) - _DAYS_SINCE_MONDAY + _WEEKDAYS.index(end or "SUN")).view("datetime64[D]")
    if unit == "B":
        weeks, days = np.divmod(counts + _DAYS_SINCE_MONDAY, 5)
        starts: NDArray[np.datetime64] = (7 * weeks + days - _DAYS_SINCE_MONDAY).view("datetime64[D]")
        return starts
    if (short := (_UNITS | _OLD_UNITS).get(unit)) is None:
        raise DataError(f"periods of the frequency {freq[:40]!r} are unknown: convert them with to_timestamp()")
    return counts.view(f"datetime64[{short}]").astype("datetime64[D]" if short == "D" else "datetime64[us]")
