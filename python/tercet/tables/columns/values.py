"""Targets and predictors as floats, whatever their type in the table."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tercet.errors import DataError
from tercet.options import shown
from tercet.tables.backends.frame import Floats, Frame
from tercet.tables.cells import FLAGS, as_number, value_text
from tercet.tables.layout import Predictor

NUMERIC = ("float", "integer", "flag")
# What a column of holidays may say on other days, in lower case and without spaces or punctuation.
_ORDINARY_DAY = re.compile(
    r"|0+|false|falsch|faux|falso|n|no|non|nein|nee|nej|nei|nie|não|none|null|nan|na|weekend|werktag|arbeitstag"
    r"|(no|non|not|nota)(public)?holiday|keinfeiertag|(regular|normal|ordinary|standard|work|working|business|week)(day)?"
)


def is_flag_text(values: Sequence[Any]) -> bool:
    return bool(values) and all(str(value).strip().lower() in FLAGS for value in values)


def is_mostly_numbers(values: Sequence[Any]) -> bool:
    """Whether distinct values are numbers, or numbers with a few slips among them.

    Codes such as "0", "a", "b" or "1", "2", "3+" are not: they are few and whole.
    """
    parsed = [as_number(value) for value in values[:1000]]
    numbers = [number for number in parsed if number is not None]
    if len(numbers) == len(parsed):
        return True
    measured = len(numbers) > 10 or any(math.isfinite(number) and number % 1 for number in numbers)
    return measured and 3 * len(numbers) >= 2 * len(parsed)


def read_numbers(frame: Frame, name: str, skip: bool = False) -> Floats:
    """With `skip`, text that is not a number becomes infinity, which costs only its own series."""
    content = frame.content(name)
    if content in NUMERIC:
        values = frame.numbers(name)
        forwards = values.flags.aligned and values.strides[0] >= 0 and values.strides[0] % 8 == 0
        return values if forwards else values.copy()
    if content not in ("text", "category"):
        raise DataError(f"column '{name}' does not hold numbers: convert it, or choose another column")
    codes, distinct = frame.distinct(name)
    numbers = [as_number(value) for value in distinct]
    if None in numbers and not skip:
        row = int(np.argmax(np.array([number is None for number in numbers] + [False])[codes]))
        raise DataError(
            f"column '{name}' should hold numbers, but row {row} has {shown(distinct[codes[row]])}: correct it, "
            "or leave it blank"
        )
    return _spread((math.inf if number is None else number for number in numbers), codes)


def category_names(values: Iterable[Any]) -> list[str]:
    """Stray spaces make no new category, and blank text is a missing value."""
    return [value_text(value).strip() for value in values]


def read_predictor(frame: Frame, predictor: Predictor, is_holiday: bool, skip: bool) -> Floats:
    if is_holiday:
        return _read_holidays(frame, predictor.name)
    if predictor.kind != "categorical":
        return read_numbers(frame, predictor.name, skip)
    codes, distinct = frame.distinct(predictor.name)
    known = {name: float(code) for code, name in enumerate(predictor.categories)} | {"": math.nan}
    return _spread((known.get(name, -1.0) for name in category_names(distinct)), codes)


def _read_holidays(frame: Frame, name: str) -> Floats:
    """A blank is an ordinary day: that is how a column of holiday names, or a left join, leaves one."""
    if frame.content(name) in NUMERIC:
        return (np.abs(frame.numbers(name)) > 0).astype(np.float64)
    codes, distinct = frame.distinct(name)
    words = (re.sub(r"[-\s_/.]", "", text.lower()) for text in category_names(distinct))
    return _spread((not _ORDINARY_DAY.fullmatch(word) for word in words), codes, blank=0.0)


def _spread(values: Iterable[float], codes: Any, blank: float = math.nan) -> Floats:
    spread: Floats = np.array([*values, blank], np.float64)[codes]
    return spread
