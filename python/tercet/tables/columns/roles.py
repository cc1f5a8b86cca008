"""Which column of a table is the time, an id, a target or a predictor."""

import difflib
from collections.abc import Iterable

from tercet.errors import DataError, OptionError
from tercet.options import listed
from tercet.tables.backends.frame import Content, Frame
from tercet.tables.columns.attributes import Variation
from tercet.tables.columns.time_column import check_order, find_time, holds_dates
from tercet.tables.columns.values import category_names, holiday_names, is_flag_text, is_mostly_numbers
from tercet.tables.layout import Predictor, Roles
from tercet.tables.settings import TableOptions

# A column that one of these options names has no other role, but for those below.
_SOLE_ROLES = ("time", "id", "target", "holiday", "exclude", "capacity", "active")
_TYPES = ("categorical", "numeric")
_SECOND_ROLES = {
    "id": (*_TYPES, "country"),
    "holiday": (*_TYPES, "known", "predictors"),
    "capacity": (*_TYPES, "known"),
    "active": ("known",),
}


def require_columns(frame: Frame, names: Iterable[str], what: str, table: str = "the table") -> None:
    for name in names:
        if name not in frame.places:
            close = difflib.get_close_matches(name, list(frame.places)[:2000], 1)
            hint = f"did you mean '{close[0]}'? " if close else ""
            raise DataError(f"{table} has no column '{name}' ({what}): {hint}its columns are {listed(frame.places)}")


def find_ids(frame: Frame, options: TableOptions) -> tuple[str, ...]:
    """The id columns, which go by names alone."""
    return _ids(frame, options, _named_columns(frame, options))


def _ids(frame: Frame, options: TableOptions, named: dict[str, str]) -> tuple[str, ...]:
    usual = ("unique_id",) if "unique_id" in frame.places and named.get("unique_id") in (None, "country") else ()
    return usual if options.id is None else options.id


def find_roles(
    frame: Frame, options: TableOptions, *, sequential: bool = True, variation: Variation | None = None
) -> Roles:
    """Unless the rows are `sequential`, they are independent cases. Without a `variation` there are no attributes."""
    named = _named_columns(frame, options)
    ids = _ids(frame, options, named)
    free = {name: frame.content(name) for name in frame.places if name not in named and name not in ids}
    dated = [name for name in free if holds_dates(frame, name, free[name])]
    time = options.time if options.time is not None else find_time(frame, free, dated, ids, options)
    if time is None and sequential:
        check_order(frame, free, ids)
    free = {name: content for name, content in free.items() if name != time}
    targets = options.target or _find_targets(frame, free, time == "ds" or bool(ids), options)
    holiday = options.holiday if options.columns == "predictors" else None
    capacity = options.capacity if isinstance(options.capacity, str) else options.active
    country = _country_column(frame, options)
    asked_for = {*options.known, *(options.predictors or ()), holiday}

    predictors, attributes, left_out = [], [], {}
    for name in sorted(frame.places.keys() - {time, *ids, *targets, options.exclude, capacity}):
        is_static = variation is not None and variation.is_static(name) and name != options.holiday
        if name == country or (is_static and name not in dated):
            attributes.append(name)
        elif options.columns == "targets":
            left_out[name] = "it is not a target"
        elif name in options.scored and name not in asked_for:
            left_out[name] = "it is scored beside the models"
        elif options.predictors is not None and name not in asked_for:
            left_out[name] = "predictors= does not name it"
        elif name in dated:
            left_out[name] = "it is a second column of dates"
        elif isinstance(found := _describe(frame, name, free.get(name) or frame.content(name), options), Predictor):
            predictors.append(found)
        elif name in asked_for:
            raise DataError(f"{named[name]}= names column '{name}', which cannot be a predictor: {found}")
        else:
            left_out[name] = found
    return Roles(
        time=time,
        ids=ids,
        targets=tuple(sorted(targets)),
        predictors=tuple(predictors),
        holiday=holiday,
        left_out=left_out,
        holiday_names=() if holiday is None else holiday_names(frame, holiday),
        attributes=tuple(attributes),
        country=country,
        exclude=options.exclude,
        capacity=capacity,
    )


def _country_column(frame: Frame, options: TableOptions) -> str | None:
    """Beside a column of numbers called `DE`, as in a table of prices by country, `country="DE"` is still a code."""
    name: str | None = options.country
    if name is None or name not in frame.places:
        return None
    return name if frame.content(name) in ("text", "category") or not frame.head(name) else None


def _named_columns(frame: Frame, options: TableOptions) -> dict[str, str]:
    """The columns that the options give a role, each with its option."""
    country = _country_column(frame, options)
    capacity = options.capacity if isinstance(options.capacity, str) else None
    named: dict[str, str] = {}
    for option in (*_SOLE_ROLES, "country", "known", "predictors", "scored", "categorical", "numeric"):
        value = {"country": country, "capacity": capacity}.get(option, getattr(options, option))
        names = (value,) if isinstance(value, str) else value or ()
        if options.issued is not None and option in ("known", "predictors"):
            # The issues may be all that there is of a predictor.
            names = [name for name in names if name in frame.places]
        require_columns(frame, names, "compare=" if option == "scored" else f"{option}=")
        for name in names:
            first = named.setdefault(name, option)
            if first != option and first in _SOLE_ROLES and option not in _SECOND_ROLES.get(first, _TYPES):
                raise OptionError(f"column '{name}' is given as both {first}= and {option}=: choose one")
    return named


def _find_targets(frame: Frame, free: dict[str, Content], is_long: bool, options: TableOptions) -> tuple[str, ...]:
    wide = options.columns == "targets"
    if "y" in free and (is_long or not wide):
        return ("y",)
    numeric = [name for name, content in free.items() if content in ("float", "integer")]
    if len(numeric) != 1 or wide:
        texts = [name for name, content in free.items() if content == "text" and (wide or not numeric)]
        numeric += [name for name in texts if is_mostly_numbers(frame.runs(name).values)]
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
        values = frame.runs(name).values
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
