"""Targets and predictors as floats, whatever their type in the table."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet.errors import DataError
from tercet.options import listed, shown
from tercet.tables.backends.frame import Column, Floats
from tercet.tables.cells import FLAGS, as_number, value_text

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


def read_numbers(column: Column, skip: bool = False) -> Floats:
    """With `skip`, text that is not a number becomes infinity, which costs only its own series."""
    if column.is_numeric:
        return _forwards(column.floats())
    if not column.is_text:
        raise DataError(f"column '{column.name}' does not hold numbers: convert it, or choose another column")
    codes, distinct = column.distinct()
    numbers = [as_number(value) for value in distinct]
    if None in numbers and not skip:
        row = int(np.argmax(np.array([number is None for number in numbers] + [False])[codes]))
        raise DataError(
            f"column '{column.name}' should hold numbers, but row {row} has {shown(distinct[codes[row]])}: correct it, "
            "or leave it blank"
        )
    return _spread((math.inf if number is None else number for number in numbers), codes)


def category_names(values: Iterable[Any]) -> list[str]:
    """Stray spaces make no new category, and blank text is a missing value."""
    return [value_text(value).strip() for value in values]


def read_compactly(column: Column, skip: bool) -> NDArray[Any]:
    """As `read_numbers`, but in any type that the core takes."""
    if not column.is_numeric:
        return read_numbers(column, skip)
    values = column.numbers
    if values.dtype not in _CORE_TYPES:
        values = values.view(np.int8) if values.dtype == np.bool_ else values.astype(np.float64)
    return _forwards(values)


def read_categories(column: Column, categories: tuple[str, ...], role: str = "data") -> NDArray[Any]:
    """Each row's index among the `categories`, or -1 for a new one."""
    if column.is_numeric and _are_words(categories) and not np.isnan(column.floats()).all():
        # The numbers would all pass for new categories.
        raise DataError(
            f"column '{column.name}' of {role} holds numbers, but it held {listed(categories, 5)}: "
            "write it as it was, or fit again"
        )
    codes, distinct = column.distinct()
    known = {name: float(code) for code, name in enumerate(categories)} | {"": math.nan}
    return _spread((known.get(name, -1.0) for name in category_names(distinct)), codes, dtype=_CODE_TYPE)


def holiday_names(column: Column) -> tuple[str, ...]:
    """The column's own name, which stands for any holiday that has no other, and then the names in it."""
    if column.is_numeric:
        return (column.name,)
    texts = set(category_names(column.runs.values)) - {column.name}
    names = sorted(text for text in texts if not _is_ordinary_day(text) and not _YES.fullmatch(text.lower()))
    return (column.name, *names) if len(names) <= _MOST_HOLIDAY_NAMES else (column.name,)


def read_holidays(column: Column, names: tuple[str, ...]) -> NDArray[Any]:
    """0 on ordinary days, and else 1 + an index among `names`, of which the first is the column's.

    A blank is an ordinary day: that is how a column of holiday names, or a left join, leaves one.
    """
    if column.is_numeric:
        return np.asarray(np.abs(column.numbers) > 0).view(np.int8)
    codes, distinct = column.distinct()
    known = {name: code for code, name in enumerate(names, 1)}
    marks = (0 if _is_ordinary_day(text) else known.get(text, 1) for text in category_names(distinct))
    return _spread(marks, codes, 0.0, _CODE_TYPE)


def read_flags(column: Column, option: str) -> NDArray[np.bool_]:
    """A column of booleans, of 0 and 1, or of words for them. A blank is false."""
    if column.is_numeric:
        values = column.numbers
        flags = np.asarray(values == 1)
        wrong = [] if values.dtype == np.bool_ else values[~flags & (np.abs(values) > 0)][:1].tolist()
    else:
        codes, distinct = column.distinct()
        words = [text.lower() for text in category_names(distinct)]
        flags = np.array([*(bool(_YES.fullmatch(word)) for word in words), False])[codes]
        wrong = [word for word in words if not _YES.fullmatch(word) and not _is_ordinary_day(word)]
    if wrong:
        raise DataError(f"{option}= needs a column of true and false, but '{column.name}' holds {shown(wrong[0])}")
    return flags


def read_switch(column: Column, option: str) -> NDArray[Any]:
    """As `read_flags`, but as 0 and 1, and a blank stays NaN."""
    flags = read_flags(column, option).view(np.int8)
    if column.is_numeric:
        is_blank = np.isnan(column.numbers)
    else:
        codes, distinct = column.distinct()
        is_blank = np.array([*(not text for text in category_names(distinct)), True])[codes]
    return np.where(is_blank, _CODE_TYPE(np.nan), flags) if is_blank.any() else flags


def _are_words(texts: Sequence[str]) -> bool:
    return bool(texts) and all(as_number(text) is None for text in texts)


def _is_ordinary_day(text: str) -> bool:
    return _ORDINARY_DAY.fullmatch(re.sub(r"[-\s_/.]", "", text.lower())) is not None


def _forwards(values: NDArray[Any]) -> NDArray[Any]:
    """An array that the core can read in place."""
    stride = values.strides[0]
    return values if values.flags.aligned and stride >= 0 and stride % values.itemsize == 0 else values.copy()


def _spread(values: Iterable[float], codes: Any, blank: float = math.nan, dtype: Any = np.float64) -> NDArray[Any]:
    spread: NDArray[Any] = np.array([*values, blank], dtype)[codes]
    return spread
