"""What a later table may lack, add or change, against the table that a model was fitted on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.errors import DataError
from tercet.options import listed
from tercet.tables.backends.frame import Frame
from tercet.tables.cells import as_number
from tercet.tables.columns.attributes import Constant, agreed, constant_values
from tercet.tables.columns.ids import Ids
from tercet.tables.columns.roles import require_columns
from tercet.tables.columns.values import NUMERIC
from tercet.tables.layout import Roles
from tercet.tables.settings import TableOptions

# A table, and which series each of its rows has.
Source = tuple[Frame, NDArray[np.uint32] | None]


def known_ahead(panel: _core.Panel, roles: Roles) -> set[str]:
    """The predictors that some series of a panel knows beyond its last target."""
    reach = panel.reaches().reshape(len(panel), len(roles.predictors))
    behind = panel.origins().max(initial=0) - panel.origins()
    ahead = (reach > behind[:, None]).any(axis=0)
    return {each.name for each, is_ahead in zip(roles.predictors, ahead, strict=True) if is_ahead}


def check_later(
    data: Frame, future: Frame | None, roles: Roles, options: TableOptions, stored: _core.Panel, issued: Sequence[str]
) -> list[str]:
    """Refuses newer data whose columns will not do, and tells of any that it lacks."""
    check_types(data, "data", roles)
    lacking = _check_predictors(data, future, roles, stored, issued)
    if lacking and (unknown := unknown_columns(data, roles, options)):
        return [f"{lacking[0]}. It has columns that the fit lacked, and learnt nothing of: {listed(unknown)}"]
    return lacking


def _check_predictors(
    data: Frame, future: Frame | None, roles: Roles, stored: _core.Panel, issued: Sequence[str]
) -> list[str]:
    """Refuses newer data that lacks a known predictor, and tells of any other that it lacks."""
    absent = [each for each in roles.predictors if each.name not in data.places and each.name not in issued]
    if not absent:
        return []
    require_columns(data, [each.name for each in absent if each.known], "a known predictor", "data")
    ahead = known_ahead(stored, roles) - (set() if future is None else future.places.keys())
    require_columns(data, [each.name for each in absent if each.name in ahead], "a predictor known ahead", "data")
    return [f"data lacks {listed(each.name for each in absent)}, which the fit had: those rows count as blank in it"]


def check_future(future: Frame, roles: Roles, stored: _core.Panel, panel: _core.Panel) -> None:
    """Refuses a `future` that lacks a known predictor, unless the new `panel` has its values all the same."""
    absent = [each for each in roles.predictors if each.name not in future.places]
    if not absent:
        return
    expected, given = known_ahead(stored, roles), known_ahead(panel, roles)
    lacking = [each.name for each in absent if (each.known or each.name in expected) and each.name not in given]
    require_columns(future, lacking, "a known predictor", "future")


def check_types(table: Frame, role: str, roles: Roles) -> None:
    """Refuses numbers in a column of named categories, which would all pass for new ones."""
    for each in roles.predictors:
        if not each.categories or each.name not in table.places or table.content(each.name) not in NUMERIC:
            continue
        if all(as_number(name) is None for name in each.categories) and not np.isnan(table.numbers(each.name)).all():
            raise DataError(
                f"column '{each.name}' of {role} holds numbers, but it held {listed(each.categories, 5)}: "
                "write it as it was, or fit again"
            )


def unknown_columns(table: Frame, roles: Roles, options: TableOptions) -> list[str]:
    expected = {roles.time, *roles.columns, *roles.left_out}
    found = [name for name in table.places if name not in expected and table.content(name) != "time"]
    return found if options.columns == "predictors" else []


def with_attributes(ids: Ids, roles: Roles, stored: Ids | None, sources: Sequence[Source]) -> tuple[Ids, list[str]]:
    """`ids` with each attribute's values: the stored ones, or else those of the tables. And the ones that changed."""
    if not roles.attributes:
        return ids, []
    places = [None] * len(ids.names) if stored is None else stored.places_of(ids)
    attributes, natives, changed = {}, {}, []
    for name in roles.attributes:
        earlier = [] if stored is None else stored.attributes[name]
        values = [None if place is None else earlier[place] for place in places]
        found = [constant_values(table, name, series, len(values)) for table, series in sources if name in table.places]
        for later in found:
            both = agreed(values, later)
            if both is None and name not in changed:
                changed.append(name)
            values = both or _filled(values, later)
        attributes[name] = values
        # Results are of the kind of the table that gave the ids.
        if ids is stored and name in ids.native_attributes and values == earlier:
            natives[name] = ids.native_attributes[name]
        elif (
            ids is not stored and ids.native and name in sources[0][0].places and found[0] and values == found[0].values
        ):
            natives[name] = found[0].native
    if roles.country in changed:
        raise DataError(f"country= names column '{roles.country}', which changes within a series: give each series one")
    if roles.country in attributes and None in places:
        require_columns(sources[0][0], [str(roles.country)], "the country of its new series", "data")
    return replace(ids, attributes=attributes, native_attributes=natives), changed


def _filled(values: list[Any], later: Constant | None) -> list[Any]:
    if later is None:
        return values
    return [new if old is None else old for old, new in zip(values, later.values, strict=True)]
