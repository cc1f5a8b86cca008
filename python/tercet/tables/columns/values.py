"""Targets and predictors as floats, whatever their type in the table."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet.errors import DataError
from tercet.options import shown
from tercet.tables.backends.frame import Floats, Frame
from tercet.tables.cells import FLAGS, as_number, value_text
from tercet.tables.layout import Predictor

NUMERIC = ("float", "integer", "flag")
_CORE_TYPES = frozenset(map(np.dtype, (np.float64, np.float32, np.int64, np.int32, np.int16, np.int8)))
# It holds the code of any category that a model could use, and a blank, in half the room.
_CODE_TYPE = np.float32
# More are descriptions of single days, which have nothing to learn from each other by name.
_MOST_HOLIDAY_NAMES = 500
_YES = re.compile(r"1(\.0*)?|x|y|yes|true|ja|oui|si|sí|sim|wahr|vrai")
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
        return _forwards(frame.numbers(name))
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


def read_compactly(frame: Frame, name: str, skip: bool) -> NDArray[Any]:
    """As `read_numbers`, but in any type that the core takes."""
    if frame.content(name) not in NUMERIC:
        return read_numbers(frame, name, skip)
    values = frame.compact_numbers(name)
    if values.dtype == np.bool_:
        values = values.view(np.int8)
    return _forwards(values if values.dtype in _CORE_TYPES else values.astype(np.float64))


def read_predictor(frame: Frame, predictor: Predictor, skip: bool = False) -> NDArray[Any]:
    """In any type that the core takes. A category is its index among the predictor's, or -1."""
    if predictor.kind != "categorical":
        return read_compactly(frame, predictor.name, skip)
    codes, distinct = frame.distinct(predictor.name)
    known = {name: float(code) for code, name in enumerate(predictor.categories)} | {"": math.nan}
    return _spread((known.get(name, -1.0) for name in category_names(distinct)), codes, dtype=_CODE_TYPE)


def holiday_names(frame: Frame, name: str) -> tuple[str, ...]:
    """The column's own name, which stands for any holiday that has no other, and then the names in it."""
    if frame.content(name) in NUMERIC:
        return (name,)
    texts = set(category_names(frame.distinct(name)[1])) - {name}
    names = sorted(text for text in texts if not _is_ordinary_day(text) and not _YES.fullmatch(text.lower()))
    return (name, *names) if len(names) <= _MOST_HOLIDAY_NAMES else (name,)


def read_holidays(frame: Frame, names: tuple[str, ...]) -> NDArray[Any]:
    """0 on ordinary days, and else 1 + an index among `names`, of which the first is the column's.

    A blank is an ordinary day: that is how a column of holiday names, or a left join, leaves one.
    """
    if frame.content(names[0]) in NUMERIC:
        return np.asarray(np.abs(frame.compact_numbers(names[0])) > 0).view(np.int8)
    codes, distinct = frame.distinct(names[0])
    known = {name: code for code, name in enumerate(names, 1)}
    marks = (0 if _is_ordinary_day(text) else known.get(text, 1) for text in category_names(distinct))
    return _spread(marks, codes, 0.0, _CODE_TYPE)


def read_flags(frame: Frame, name: str, option: str) -> NDArray[np.bool_]:
    """A column of booleans, of 0 and 1, or of words for them. A blank is false."""
    if frame.content(name) in NUMERIC:
        values = frame.compact_numbers(name)
        flags = np.asarray(values == 1)
        wrong = [] if values.dtype == np.bool_ else values[~flags & (np.abs(values) > 0)][:1].tolist()
    else:
        codes, distinct = frame.distinct(name)
        words = [text.lower() for text in category_names(distinct)]
        flags = np.array([*(bool(_YES.fullmatch(word)) for word in words), False])[codes]
        wrong = [word for word in words if not _YES.fullmatch(word) and not _is_ordinary_day(word)]
    if wrong:
        raise DataError(f"{option}= needs a column of true and false, but '{name}' holds {shown(wrong[0])}")
    return flags


def read_switch(frame: Frame, name: str, option: str) -> NDArray[Any]:
    """As `read_flags`, but as 0 and 1, and a blank stays NaN."""
    flags = read_flags(frame, name, option).view(np.int8)
    if frame.content(name) in NUMERIC:
        is_blank = np.isnan(frame.compact_numbers(name))
    else:
        codes, distinct = frame.distinct(name)
        is_blank = np.array([*(not text for text in category_names(distinct)), True])[codes]
    return np.where(is_blank, _CODE_TYPE(np.nan), flags) if is_blank.any() else flags


def _is_ordinary_day(text: str) -> bool:
    return _ORDINARY_DAY.fullmatch(re.sub(r"[-\s_/.]", "", text.lower())) is not None


def _forwards(values: NDArray[Any]) -> NDArray[Any]:
    """An array that the core can read in place."""
    stride = values.strides[0]
    return values if values.flags.aligned and stride >= 0 and stride % values.itemsize == 0 else values.copy()


def _spread(values: Iterable[float], codes: Any, blank: float = math.nan, dtype: Any = np.float64) -> NDArray[Any]:
    spread: NDArray[Any] = np.array([*values, blank], dtype)[codes]
    return spread
