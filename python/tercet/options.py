"""Checks that every algorithm's options share. Each returns the value in its plain form."""

import datetime
import math
import numbers
import re
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

import numpy as np

from tercet import _core
from tercet.errors import LimitError, OptionError
from tercet.limits import MAX_LEVELS, MAX_STEPS, MAX_THREADS

_T = TypeVar("_T")


def shown(value: object) -> str:
    """A value for a message, cut short if it is long."""
    if isinstance(value, int) and value.bit_length() > 256:
        return "a vast number"
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def listed(values: Iterable[object], most: int = 12) -> str:
    """Values for a message: the first few, and how many more there are."""
    items = list(values)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(shown(item) for item in items[:most]) + more


def first_few(sentences: Sequence[str], most: int = 3) -> str:
    """Findings for one message: the first few, and how many more there are."""
    more = [f"and {len(sentences) - most:,} more"] if len(sentences) > most else []
    return "; ".join([*sentences[:most], *more])


def printable(text: str) -> str:
    """One line, with none of the control characters that a user's text may hold."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def with_row_origin(message: str) -> str:
    """A message on a table's rows, for someone who looks at the file that it came from."""
    return f"{message} (rows count from 0, below the header)" if re.search(r"\brows? \d", message) else message


def whole_number(name: str, value: object, low: int = 1, high: int = 2**63 - 1, *, limit: bool = False) -> int:
    """An integer from `low` to `high`. With `limit`, one above `high` is a `LimitError`."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < low:
        raise OptionError(f"{name} must be a whole number of at least {low}, not {shown(value)}")
    if value > high:
        raise (LimitError if limit else OptionError)(f"{name} must be at most {high:,}, not {shown(value)}")
    return int(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number strictly between `low` and `high`."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        try:
            plain = float(value)
        except OverflowError:
            plain = math.nan
        if low < plain < high:
            return plain
    bounds = [f" {word} {bound:g}" for word, bound in (("above", low), ("below", high)) if math.isfinite(bound)]
    raise OptionError(f"{name} must be a number{' and'.join(bounds)}, not {shown(value)}")


def flag(name: str, value: object) -> bool:
    """True or False, and nothing that merely converts to one."""
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def choice(name: str, value: object, choices: Collection[_T]) -> _T:
    """One of `choices`, which are strings, booleans or None."""
    for candidate in choices:
        if isinstance(value, type(candidate)) and value == candidate:
            return candidate
    raise OptionError(f"{name} must be one of {listed(choices, 30)}, not {shown(value)}")


def levels(value: object) -> list[float]:
    """The bands of `level=`, in percent: distinct and rising. None gives no bands."""
    if value is None:
        return []
    if isinstance(value, np.ndarray):
        value = value.tolist()
    given = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
    if len(given) > MAX_LEVELS:
        raise LimitError(f"level has {len(given):,} entries, and the limit is {MAX_LEVELS}")
    found = sorted({number("level", each, 0, 100) for each in given})
    if found and found[-1] < 1:
        raise OptionError(f"level is in percent: for a band of {found[-1]:.0%}, pass {100 * found[-1]:g}")
    return found


def threads(value: object) -> int | None:
    """A thread count, or None for every core."""
    return None if value is None else whole_number("threads", value, 1, MAX_THREADS)


def span(name: str, value: object, low: int = 1, high: int = MAX_STEPS) -> int | str | None:
    """A number of steps, or a length of time as text. Timedeltas and pandas offsets become text."""
    if value is None:
        return None
    if isinstance(value, np.timedelta64):
        value = value.astype("timedelta64[us]").item() or datetime.timedelta()
    if isinstance(value, datetime.timedelta):
        micros = value // datetime.timedelta(microseconds=1)
        value = f"{value.days}d" if value == datetime.timedelta(value.days) else f"{micros}us"
    text = getattr(value, "freqstr", value)
    if not isinstance(text, str):
        return whole_number(name, value, low, high, limit=True)
    if text.isascii() and text.strip().isdigit() and len(text) < 30:
        return whole_number(name, int(text), low, high, limit=True)
    _core.check_span(name, text.encode(errors="replace").decode())
    return text
