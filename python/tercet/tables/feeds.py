"""What a later table may lack, add or change, against the table that a model was fitted on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tercet import _core
from tercet.errors import DataError
from tercet.options import listed
from tercet.tables.backends.frame import Frame
from tercet.tables.columns.attributes import Constant, agreed
from tercet.tables.columns.grouped import Grouped
from tercet.tables.columns.ids import Ids
from tercet.tables.ingested import Ingested
from tercet.tables.layout import Roles
from tercet.tables.settings import TableOptions


def known_ahead(panel: _core.Panel, roles: Roles) -> set[str]:
    """The predictors that some series of a panel knows beyond its last target."""
    reach = panel.reaches().reshape(len(panel), len(roles.predictors))
    behind = panel.origins().max(initial=0) - panel.origins()
    ahead = (reach > behind[:, None]).any(axis=0)
    return {each.name for each, is_ahead in zip(roles.predictors, ahead, strict=True) if is_ahead}


def check_later(
    data: Grouped, future: Frame | None, roles: Roles, options: TableOptions, stored: Ingested
) -> list[str]:
    """Refuses newer data that lacks a column that is needed, and tells of any other that it lacks."""
    frame, country = data.frame, roles.country
    if country in roles.attributes and country not in frame.places and None in stored.ids.places_of(data.ids):
        frame.require([str(country)], "the country of its new series", "data")
    absent = [
        each for each in roles.predictors if each.name not in frame.places and each.name not in stored.issued_names
    ]
    if not absent:
        return []
    frame.require([each.name for each in absent if each.known], "a known predictor", "data")
    ahead = known_ahead(stored.panel, roles) - (set() if future is None else future.places.keys())
    frame.require([each.name for each in absent if each.name in ahead], "a predictor known ahead", "data")
    notice = f"data lacks {listed(each.name for each in absent)}, which the fit had: those rows count as blank in it"
    if unknown := unknown_columns(frame, roles, options):
        notice += f". It has columns that the fit lacked, and learnt nothing of: {listed(unknown)}"
    return [notice]


def check_future(future: Frame, roles: Roles, stored: _core.Panel, panel: _core.Panel) -> None:
    """Refuses a `future` that lacks a known predictor, unless the new `panel` has its values all the same."""
    absent = [each for each in roles.predictors if each.name not in future.places]
    if not absent:
        return
    expected, given = known_ahead(stored, roles), known_ahead(panel, roles)
    lacking = [each.name for each in absent if (each.known or each.name in expected) and each.name not in given]
    future.require(lacking, "a known predictor", "future")


def unknown_columns(table: Frame, roles: Roles, options: TableOptions) -> list[str]:
    expected = {roles.time, *roles.columns, *roles.left_out}
    found = [name for name in table.places if name not in expected and table.column(name).content != "time"]
    return found if options.columns == "predictors" else []


def with_attributes(ids: Ids, roles: Roles, stored: Ids | None, tables: Sequence[Grouped]) -> tuple[Ids, list[str]]:
    """`ids` with each attribute's values: the stored ones, or else those of the tables. And the ones that changed."""
    if not roles.attributes:
        return ids, []
    places = [None] * len(ids.names) if stored is None else stored.places_of(ids)
    attributes, natives, changed = {}, {}, []
    for name in roles.attributes:
        earlier = [] if stored is None else stored.attributes[name]
        values = [None if place is None else earlier[place] for place in places]
        for later in (table.constant(name) for table in tables if name in table.frame.places):
            both = agreed(values, later)
            if both is None and name not in changed:
                changed.append(name)
            values = both or _filled(values, later)
        attributes[name] = values
        # Results are of the kind of the table that gave the ids.
        if ids is stored:
            if name in ids.native_attributes and values == earlier:
                natives[name] = ids.native_attributes[name]
        elif ids.native and name in tables[0].frame.places:
            own = tables[0].constant(name)
            if own is not None and values == own.values:
                natives[name] = own.native
    if roles.country in changed:
        raise DataError(f"country= names column '{roles.country}', which changes within a series: give each series one")
    return replace(ids, attributes=attributes, native_attributes=natives), changed


def _filled(values: list[Any], later: Constant | None) -> list[Any]:
    if later is None:
        return values
    return [new if old is None else old for old, new in zip(values, later.values, strict=True)]
