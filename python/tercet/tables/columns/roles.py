"""Which column of a table is the time, an id, a target or a predictor."""

from collections.abc import Container
from typing import Any

from tercet.errors import DataError, OptionError
from tercet.options import listed
from tercet.tables.backends.frame import Column, Frame
from tercet.tables.columns.dates import holds_dates
from tercet.tables.columns.grouped import Grouped, Variation, changes
from tercet.tables.columns.time_column import check_order, find_time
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


def find_ids(frame: Frame, options: TableOptions) -> tuple[str, ...]:
    """The id columns, which go by names alone. It refuses options that name an absent column, or one twice."""
    roles: dict[str, str] = {}
    for name, option in _named_columns(frame, options):
        frame.require([name], "compare=" if option == "scored" else f"{option}=")
        first = roles.setdefault(name, option)
        if first != option and first in _SOLE_ROLES and option not in _SECOND_ROLES.get(first, _TYPES):
            raise OptionError(f"column '{name}' is given as both {first}= and {option}=: choose one")
    if options.id is not None:
        return tuple(options.id)
    return ("unique_id",) if "unique_id" in frame.places and roles.get("unique_id") in (None, "country") else ()


def find_roles(
    data: Grouped,
    future: Grouped | None,
    options: TableOptions,
    *,
    sequential: bool = True,
    variation: Variation | None = None,
) -> Roles:
    """Those of a first table, which is grouped by what `find_ids` gave.

    Args:
        sequential: If false, the rows are independent cases.
        variation: Says which columns are attributes, in place of the rows at hand.
    """
    frame, ids = data.frame, data.id_names
    named = dict(reversed(_named_columns(frame, options)))
    time, targets, dated = _find_time_and_targets(data, named, options, sequential)
    holiday = options.holiday if options.columns == "predictors" else None
    capacity = options.capacity if isinstance(options.capacity, str) else options.active
    country = _country_column(frame, options)
    asked_for = {*options.known, *(options.predictors or ()), holiday}
    is_panel = data.ids.count_named() > 1

    predictors, attributes, left_out = [], [], {}
    taken = {time, *ids, *targets, options.exclude, capacity}
    for name in sorted([name for name in frame.places if name not in taken]):
        if variation is not None:
            is_static = variation.is_static(name)
        else:
            is_static = is_panel and not changes(name, data, future, options)
        if name == country or (is_static and name != options.holiday and name not in dated):
            attributes.append(name)
        elif options.columns == "targets":
            left_out[name] = "it is not a target"
        elif name in options.scored and name not in asked_for:
            left_out[name] = "it is scored beside the models"
        elif options.predictors is not None and name not in asked_for:
            left_out[name] = "predictors= does not name it"
        elif name in dated:
            left_out[name] = "it is a second column of dates"
        elif isinstance(found := _describe(frame.column(name), options), Predictor):
            predictors.append(found)
        elif name in asked_for:
            raise DataError(f"{named[name]}= names column '{name}', which cannot be a predictor: {found}")
        else:
            left_out[name] = found
        if name in left_out:
            frame.release(name)
    return Roles(
        time=time,
        ids=ids,
        targets=tuple(sorted(targets)),
        predictors=tuple(predictors),
        holiday=holiday,
        left_out=left_out,
        holiday_names=() if holiday is None else holiday_names(frame.column(holiday)),
        attributes=tuple(attributes),
        country=country,
        exclude=options.exclude,
        capacity=capacity,
    )


def _country_column(frame: Frame, options: TableOptions) -> str | None:
    """Beside a column of numbers called `DE`, as in a table of prices by country, `country="DE"` is still a code."""
    if options.country not in frame.places:
        return None
    column = frame.column(options.country)
    return column.name if column.is_text or not column.head else None


def _named_columns(frame: Frame, options: TableOptions) -> list[tuple[str, str]]:
    """Each column that an option names, with that option."""
    capacity = options.capacity if isinstance(options.capacity, str) else None
    given: dict[str, Any] = vars(options) | {"country": _country_column(frame, options), "capacity": capacity}
    named = []
    for option in (*_SOLE_ROLES, "country", "known", "predictors", "scored", *_TYPES):
        if given[option] is None:
            continue
        names = [given[option]] if isinstance(given[option], str) else given[option]
        if options.issued is not None and option in ("known", "predictors"):
            # The issues may be all that there is of a predictor.
            names = [name for name in names if name in frame.places]
        named += [(name, option) for name in names]
    return named


def _find_time_and_targets(
    data: Grouped, named: Container[str], options: TableOptions, sequential: bool
) -> tuple[str | None, tuple[str, ...], list[str]]:
    """They are among the columns that are not `named`, unless an option says. The last part is all that hold dates."""
    frame, ids = data.frame, data.id_names
    free = {name: frame.column(name) for name in frame.places if name not in named and name not in ids}
    dated = [name for name, column in free.items() if holds_dates(column)]
    time = options.time if options.time is not None else find_time(data, free, dated, options.dayfirst)
    if time is not None:
        free.pop(time, None)
    elif sequential:
        check_order(data, free.values())
    return time, options.target or _find_targets(frame, free, time == "ds" or bool(ids), options), dated


def _find_targets(frame: Frame, free: dict[str, Column], is_long: bool, options: TableOptions) -> tuple[str, ...]:
    wide = options.columns == "targets"
    if "y" in free and (is_long or not wide):
        return ("y",)
    numeric = [name for name, column in free.items() if column.content in ("float", "integer")]
    if wide or not numeric:
        texts = [column for column in free.values() if column.content == "text"]
        numeric += [column.name for column in texts if is_mostly_numbers(column.runs.values)]
    if not numeric and len(free) == 1:
        numeric = list(free)
    if not numeric:
        raise DataError(f"no column holds numbers to forecast: the columns are {listed(frame.places)}")
    if len(numeric) > 1 and not wide:
        raise DataError(f"several columns could be the target ({listed(numeric)}): choose with target=")
    return tuple(numeric)


def _describe(column: Column, options: TableOptions) -> Predictor | str:
    """A column as a predictor, or the reason why it cannot be one."""
    name, content = column.name, column.content
    known = name in options.known
    if content in ("time", "other"):
        return "it holds neither numbers nor categories"
    if name == options.holiday:
        return Predictor(name, "flag", known=known)
    if name in options.numeric or (column.is_numeric and name not in options.categorical):
        return Predictor(name, "flag" if content == "flag" else "numeric", (), known)
    try:
        values = column.runs.values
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
