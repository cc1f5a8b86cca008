"""Single values and labels: as text, as numbers, and whether they are dates."""

import datetime
import math
import numbers
import re
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from tercet import _core

FLAGS = {"true": 1.0, "false": 0.0}
_FISCAL = re.compile(r"(?i)(?:FY ?)?(\d{4})[-/\u2013](\d\d|\d{4})|FY[ -]?(\d\d|\d{4})")


def column_name(label: object) -> str:
    """The name by which tercet knows a column. A two-level label ("a", "b") is "a/b"."""
    if isinstance(label, tuple):
        return "/".join(part for part in map(column_name, label) if part)
    return value_text(label)


def value_text(value: object) -> str:
    """An id or a category as text, such that 7, 7.0 and "7" are the same."""
    if type(value) is str and value.isascii():
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def value_texts(values: list[Any]) -> list[str]:
    """The `value_text` of each, at once where they are plain text already."""
    try:
        if "".join(values).isascii():
            return values
    except TypeError:
        pass
    return list(map(value_text, values))


def as_number(value: Any) -> float | None:
    """NaN for blank text, and None for text that is not a number."""
    if isinstance(value, str):
        value = value.strip()
        if not value:
            return math.nan
        if "_" in value:
            return None
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return FLAGS.get(str(value).lower())


def loose_text(value: Any) -> str:
    """Text in which "007" is 7, for comparing a value in text with a number."""
    text = value_text(value).strip()
    # Longer numbers would lose digits as floats.
    number = None if len(text) > 15 else as_number(text)
    return text if number is None or not text else value_text(number)


def plain_value(value: Any) -> str | int | float | None:
    """A value that JSON can hold. A blank is None, and a stamp is ISO text."""
    if type(value) is str:
        return value
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic):
        value = value.item()
    # pandas' blanks are known by their names, so that it need not be imported.
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, numbers.Real):
        return value if isinstance(value, int) else None if math.isnan(value) else float(value)
    stamp = getattr(value, "start_time", value)
    return stamp.isoformat() if isinstance(stamp, datetime.date) else value_text(value)


def free_name(name: str, taken: Container[str]) -> str:
    """The name of a result's own column. It yields to a column of the user's, and takes an underscore."""
    while name in taken:
        name += "_"
    return name


def looks_like_dates(values: Sequence[Any]) -> bool:
    """Whether most of these few values are dates in text. Bare numbers are not taken for dates."""
    texts = [text for text in map(value_text, values) if text.strip()]
    return 2 * sum(map(is_date, texts)) > len(texts)


def is_date(text: str) -> bool:
    is_number = re.fullmatch(r"\s*[-+]?\d*[.,]?\d*\s*", text)
    # A date that lacks its year or a clear zone is one still, so that its error names the cause.
    readings = (_core.parse_dates([text], first) for first in (True, False, None))
    return not is_number and any(len(parsed) > 2 or parsed[0] != "not a date" for parsed in readings)


def fiscal_year(value: Any) -> int | None:
    """The year that is written first in `2023/24`, `2023-2024` or `FY24`."""
    if not (found := _FISCAL.fullmatch(value_text(value).strip())):
        return None
    first, second, lone = found.groups()
    if lone:
        return int(lone) if len(lone) == 4 else datetime.datetime.strptime(lone, "%y").year
    return int(first) if str(int(first) + 1).endswith(second) else None
