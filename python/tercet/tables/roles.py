"""Which column of a table is the time, an id, a target or a predictor."""

import difflib
from collections.abc import Iterable

import numpy as np

from tercet.errors import DataError, OptionError
from tercet.options import listed
from tercet.tables.dates import looks_like_dates, read_time
from tercet.tables.frame import BLANK, NANOS, Content, Frame
from tercet.tables.ids import read_ids
from tercet.tables.layout import Predictor, Roles
from tercet.tables.settings import TableOptions
from tercet.tables.values import category_names, is_flag_text, is_mostly_numbers

_TIME_NAMES = {"date", "datetime", "time", "timestamp"}
# These are the time only if no two rows of a series share a value. Otherwise they are predictors.
_PERIOD_NAMES = {"period", "step", "year", "quarter", "month", "week", "day", "hour"}


def require_columns(frame: Frame, names: Iterable[str], what: str, table: str = "the table") -> None:
    for name in names:
        if name not in frame.places:
            close = difflib.get_close_matches(name, list(frame.places)[:2000], 1)
            hint = f"did you mean '{close[0]}'? " if close else ""
            raise DataError(f"{table} has no column '{name}' ({what}): {hint}its columns are {listed(frame.places)}")


def find_ids(frame: Frame, options: TableOptions) -> tuple[str, ...]:
    """The id columns, which go by names alone."""
    named = _named_columns(frame, options)
    usual = ("unique_id",) if "unique_id" in frame.places and "unique_id" not in named else ()
    return usual if options.id is None else options.id


def find_roles(frame: Frame, options: TableOptions, *, sequential: bool = True) -> Roles:
    """Unless the rows are `sequential`, they are independent cases, whose order does not matter."""
    named, ids = _named_columns(frame, options), find_ids(frame, options)
    free = {name: frame.content(name) for name in frame.places if name not in named and name not in ids}
    dated = [name for name in free if holds_dates(frame, name, free[name])]
    time = options.time if options.time is not None else _find_time(frame, free, dated, ids, options)
    if time is None and sequential:
        _check_order(frame, free, ids)
    free = {name: content for name, content in free.items() if name != time}
    targets = options.target or _find_targets(frame, free, time == "ds" or bool(ids), options)
    predictors, left_out = [], {}
    chosen = {time, *ids, *targets}
    for name in sorted(frame.places.keys() - chosen):
        if options.columns == "targets":
            left_out[name] = "it is not a target"
        elif name in dated:
            left_out[name] = "it is a second column of dates"
        elif isinstance(found := _describe(frame, name, free.get(name) or frame.content(name), options), str):
            if name in options.known:
                raise DataError(f"known= names column '{name}', which cannot be a predictor: {found}")
            left_out[name] = found
        else:
            predictors.append(found)
    holiday = options.holiday if options.columns == "predictors" else None
    return Roles(time, ids, tuple(sorted(targets)), tuple(predictors), holiday, left_out)


def holds_dates(frame: Frame, name: str, content: Content) -> bool:
    return content == "time" or (content in ("text", "category") and looks_like_dates(frame.head(name)))


def _named_columns(frame: Frame, options: TableOptions) -> dict[str, str]:
    """The columns that the options give a role, each with its option."""
    named: dict[str, str] = {}
    for option in ("time", "id", "target", "holiday", "known", "categorical", "numeric"):
        value = getattr(options, option)
        names = (value,) if isinstance(value, str) else value or ()
        require_columns(frame, names, f"{option}=")
        for name in names:
            if named.get(name) in ("time", "id", "target") and option not in ("categorical", "numeric"):
                raise OptionError(f"column '{name}' is given as both {named[name]}= and {option}=: choose one")
            named.setdefault(name, option)
    return named


def _find_time(
    frame: Frame, free: dict[str, Content], dated: list[str], ids: tuple[str, ...], options: TableOptions
) -> str | None:
    if "ds" in free:
        return "ds"
    if len(dated) > 1:
        # A column of dates beside one of timestamps is that timestamp's day.
        timed = [name for name in dated if _has_times_of_day(frame, name, options)]
        if len(timed) != 1:
            raise DataError(f"several columns hold dates ({listed(dated)}): choose one with time=")
        return timed[0]
    if dated:
        return dated[0]
    for name, content in free.items() if len(frame.places) > 1 else ():
        if name.lower() in _TIME_NAMES and content in ("integer", "text"):
            return name
        if name.lower() in _PERIOD_NAMES and content == "integer" and _is_key(frame, name, ids):
            return name
        if "date" in name.lower() and content == "integer" and read_time(frame, name, None)[1].kind == "digits":
            return name
    return None


def _check_order(frame: Frame, free: dict[str, Content], ids: tuple[str, ...]) -> None:
    """With no time column the rows are taken in order, which years, months and so on can show to be wrong."""
    columns = {name.lower(): name for name in free}
    if "year" not in columns or free[columns["year"]] != "integer":
        return
    finer = ("month", "day") if "month" in columns else ("week",) if "week" in columns else ("quarter",)
    names = [columns[name] for name in ("year", *finer) if name in columns]
    if all(free[name] == "integer" for name in names):
        series = read_ids(frame, ids)[1] if ids else np.zeros(frame.rows)
        by_time = np.lexsort([*map(frame.numbers, reversed(names)), series])
        if np.array_equal(by_time, np.argsort(series, kind="stable")):
            return
        raise DataError(
            f"there is no time column, and the rows are not in the order of {listed(names)}: add one of dates"
        )
    raise DataError(f"the time is spread over the columns {listed(names)}: make them into one column of dates")


def _is_key(frame: Frame, name: str, ids: tuple[str, ...]) -> bool:
    return len(set(zip(*(frame.distinct(column)[0].tolist() for column in (name, *ids)), strict=True))) == frame.rows


def _has_times_of_day(frame: Frame, name: str, options: TableOptions) -> bool:
    ticks, time = read_time(frame, name, options.dayfirst)
    times = ticks[ticks != BLANK] % (NANOS["D"] // NANOS[time.unit])
    # Local midnights are at two times of day in UTC.
    return len(set(times[:10_000].tolist())) > (2 if time.zone else 1)


def _find_targets(frame: Frame, free: dict[str, Content], is_long: bool, options: TableOptions) -> tuple[str, ...]:
    wide = options.columns == "targets"
    if "y" in free and (is_long or not wide):
        return ("y",)
    numeric = [name for name, content in free.items() if content in ("float", "integer")]
    if len(numeric) != 1 or wide:
        texts = [name for name, content in free.items() if content == "text" and (wide or not numeric)]
        numeric += [name for name in texts if is_mostly_numbers(frame.distinct(name)[1])]
    if not numeric and len(free) == 1:
        numeric = list(free)
    if not numeric:
        raise DataError(f"no column holds numbers to forecast: the columns are {listed(frame.places)}")
    if len(numeric) > 1 and not wide:
        raise DataError(f"several columns could be the target ({listed(numeric)}): choose with target=")
    return tuple(numeric)


def _describe(frame: Frame, name: str, content: Content, options: TableOptions) -> Predictor | str:
    """A column as a predictor, or the reason why it cannot be one."""
    known = name in options.known
    if content in ("time", "other"):
        return "it holds neither numbers nor categories"
    if name == options.holiday:
        return Predictor(name, "flag", known=known)
    if name in options.numeric or (content in ("float", "integer", "flag") and name not in options.categorical):
        return Predictor(name, "flag" if content == "flag" else "numeric", known=known)
    try:
        values = frame.distinct(name)[1]
    except DataError:
        return "it holds neither numbers nor categories"
    few = len(values) <= options.max_categories
    if name not in options.categorical:
        if is_flag_text(values):
            return Predictor(name, "flag", known=known)
        if not (content == "category" and few) and is_mostly_numbers(values):
            return Predictor(name, known=known)
    categories = sorted(set(category_names(values)) - {""})
    if len(categories) > options.max_categories:
        return f"it has {len(categories):,} categories, and the most is {options.max_categories}"
    return Predictor(name, "categorical", tuple(categories), known)
