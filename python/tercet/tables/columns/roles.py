"""Which column of a table is the time, an id, a target or a predictor."""

import difflib
from collections.abc import Iterable

import numpy as np

from tercet.errors import DataError, OptionError
from tercet.options import listed
from tercet.tables.backends.frame import BLANK, NANOS, Content, Floats, Frame, TimeType
from tercet.tables.cells import looks_like_dates
from tercet.tables.columns.dates import holds_fiscal_years, read_time
from tercet.tables.columns.ids import read_ids
from tercet.tables.columns.values import category_names, is_flag_text, is_mostly_numbers
from tercet.tables.layout import Predictor, Roles
from tercet.tables.settings import TableOptions

TIME_NAMES = {"date", "datetime", "time", "timestamp"}
# These are the time only if no two rows of a series share a value. Otherwise they are predictors.
_PERIOD_NAMES = {"period", "step", "year", "quarter", "month", "week", "day", "hour"}
_PER_YEAR = {"quarter": 4, "month": 12, "week": 52}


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
    if content not in ("text", "category"):
        return content == "time"
    return looks_like_dates(frame.head(name)) and not holds_fiscal_years(frame, name)


def is_period(frame: Frame, name: str) -> bool:
    """Whether a column is the time, provided that it tells the rows of each series apart."""
    return (name.lower() in _PERIOD_NAMES and frame.content(name) == "integer") or holds_fiscal_years(frame, name)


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
        if content == "float":
            continue
        if name.lower() in TIME_NAMES and content in ("integer", "text"):
            return name
        if is_period(frame, name) and _is_key(frame, name, ids) and _follows_years(frame, name, free, ids):
            return name
        if "date" in name.lower() and content == "integer" and read_time(frame, name, None)[1].kind == "digits":
            return name
    return None


def _calendar_parts(frame: Frame, names: Iterable[str]) -> list[str]:
    """The column of years, if there is one, and those that divide a year."""
    columns = {name.lower(): name for name in names}
    years = (name for low, name in columns.items() if low == "year" or frame.content(name) in ("text", "category"))
    year = next((name for name in years if is_period(frame, name)), None)
    finer = ("month", "day") if "month" in columns else ("week",) if "week" in columns else ("quarter",)
    return [] if year is None else [year, *(columns[name] for name in finer if name in columns)]


def _counts(frame: Frame, name: str) -> Floats:
    if frame.content(name) == "integer":
        return frame.numbers(name)
    years = read_time(frame, name, None, TimeType("integer"))[0]
    return np.where(years == BLANK, np.nan, years)


def _follows_years(frame: Frame, name: str, free: dict[str, Content], ids: tuple[str, ...]) -> bool:
    """Weeks or months that start again at New Year are not the time, even if none comes twice."""
    if not (parts := _calendar_parts(frame, free)):
        return True
    series = _series(frame, ids)
    order = np.lexsort([_counts(frame, name), series])
    return not ((np.diff(_counts(frame, parts[0])[order]) < 0) & (np.diff(series[order]) == 0)).any()


def _series(frame: Frame, ids: tuple[str, ...]) -> Floats:
    return read_ids(frame, ids)[1].astype(np.float64) if ids else np.zeros(frame.rows)


def _check_order(frame: Frame, free: dict[str, Content], ids: tuple[str, ...]) -> None:
    """With no time column the rows are taken in order, which years, months and so on can show to be wrong."""
    if not (names := _calendar_parts(frame, free)):
        return
    if any(free[name] != "integer" for name in names[1:]):
        raise DataError(f"the time is spread over the columns {listed(names)}: make them into one column of dates")
    series = _series(frame, ids)
    by_time = np.lexsort([*(_counts(frame, name) for name in reversed(names)), series])
    if not np.array_equal(by_time, np.argsort(series, kind="stable")):
        raise DataError(
            f"there is no time column, and the rows are not in the order of {listed(names)}: add one of dates"
        )


def check_unbroken(frame: Frame, roles: Roles) -> None:
    """Rows that are taken in order must skip no period. Unlike their order, only all of a series can show that."""
    others = (name for name in frame.places if name not in roles.ids and name not in roles.targets)
    names = _calendar_parts(frame, others)[:2] if roles.time is None else []
    if len(names) < 2 or frame.content(names[1]) != "integer":
        return
    series, per_year = _series(frame, roles.ids), _PER_YEAR[names[1].lower()]
    order = np.argsort(series, kind="stable")
    periods = _counts(frame, names[0]) * per_year + np.minimum(_counts(frame, names[1]), per_year)
    steps = np.where(np.diff(series[order]) == 0, np.diff(periods[order]), 0)
    # Steps of several periods are sound where all are alike, give or take a year's 53rd week.
    least = steps[steps > 0].min(initial=np.inf)
    if len(skips := np.flatnonzero(steps >= 2 * least)):
        raise DataError(
            f"there is no time column, and {listed(names)} skip some periods before row {order[skips[0] + 1]}: "
            "make them into one column of dates"
        )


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
