"""Columns that are constant within each series, and series that have no values yet."""

import json

import numpy as np
import pandas as pd
import pytest

import tercet
from tercet import DataError, TercetWarning, _core
from tercet.tables import Batch, Grouped, TableOptions, Variation, open_table

from .samples import assert_stamps, contents, days, noise, panel, shuffled, stamps


def items(count=150, rows=60):
    tables = {
        f"i{item:03}": days(rows, item, brand=f"b{item // 2}", size=item % 3, temp=noise(rows)) for item in range(count)
    }
    return panel(**tables)


def predictors(batch):
    return [each.name for each in batch.layout.predictors]


def ahead(table, **columns):
    """The keys of the day after each series' last."""
    last = table.groupby("unique_id").ds.max() + pd.Timedelta(days=1)
    return last.reset_index().assign(**columns)


@pytest.mark.parametrize("arrange", [lambda table: table, shuffled, lambda table: table.sort_values("ds")])
def test_constant_columns_are_attributes_however_many_categories(kind, arrange):
    batch = kind.read(arrange(items()))
    assert (batch.layout.attributes, predictors(batch)) == (("brand", "size"), ["temp"])
    assert batch.attribute("brand") == [f"b{item // 2}" for item in range(150)]
    assert batch.attribute("size") == [item % 3 for item in range(150)]
    hashes = np.array([batch.panel.attributes(index) for index in range(150)], np.uint64)
    assert [len(set(column)) for column in hashes.T] == [75, 3]


def test_an_attribute_keeps_its_type(kind):
    table = items(4).astype({"brand": "category", "size": "int16"})
    batch = kind.read(table)
    found = kind.back(batch.plain_table({name: batch.attribute_column(name) for name in ("brand", "size")}))
    assert [str(dtype) for dtype in found.dtypes] == ["category", "int16"]
    assert json.loads(json.dumps(batch.to_json()))["attributes"]["size"] == [0, 1, 2, 0]


def test_ids_that_are_objects_may_be_the_same_one_or_only_equal(pandas):
    table = items().astype({"unique_id": object, "brand": object})
    same = table.assign(unique_id=pd.Series(np.repeat(table.unique_id.to_numpy()[::60], 60), dtype=object))
    assert contents(pandas.read(same)) == contents(pandas.read(table)) == contents(pandas.read(items()))


def test_one_changed_row_makes_a_predictor(kind):
    table = items()
    table.loc[len(table) - 1, ["brand", "size"]] = "other", 9
    assert predictors(kind.read(table, max_categories=99)) == ["brand", "size", "temp"]


def test_blanks_do_not_count_and_the_hash_is_the_same_in_any_table(kind, pandas):
    table = items(4)
    table.loc[(table.index % 60 < 5) | (table.unique_id == "i003"), ["brand", "size"]] = None
    batch = kind.read(table)
    assert (batch.attribute("brand"), batch.panel.attributes(3)) == (["b0", "b0", "b1", None], [0, 0])
    assert batch.panel.attributes(2) == pandas.read(items(4)[60:]).panel.attributes(1)


def test_the_parts_of_a_compound_id_are_attributes(pandas):
    batch = pandas.read(items(4), id=["brand", "unique_id"])
    assert batch.panel.outline()["attributes"] == ["brand", "unique_id", "size"]
    assert batch.panel.attributes(0)[0] == batch.panel.attributes(1)[0] != batch.panel.attributes(2)[0]


def test_what_may_yet_change_is_no_attribute(kind):
    table = items(4).assign(promo=False, shut=False, price=2.0)
    batch = kind.read(
        table, ahead(table, promo=[False, True, False, False], size=[0, 1, 2, 0]), known="price", holiday="shut"
    )
    assert (batch.layout.attributes, predictors(batch)) == (("brand", "size"), ["price", "promo", "shut", "temp"])
    assert "promo" in predictors(kind.read(table, ahead(table, promo=True).drop(columns="unique_id")[:1]))
    assert kind.read(items(1)).layout.attributes == ()


def test_a_later_table_may_lack_attributes_but_a_change_in_one_is_told_of(kind):
    table = items(4)
    stored = kind.read(table, horizon=1)
    later = stored.updated(kind.of(table[70:].drop(columns=["brand", "size"])))
    assert later.attribute("brand") == ["b0", "b1", "b1"]
    with pytest.warns(TercetWarning, match=r"'size' never changed.*known="):
        changed = stored.updated(None, kind.of(ahead(table, size=7)))
    assert changed.attribute("size") == [0, 1, 2, 0]


def test_any_constant_column_can_group_and_any_other_is_refused(kind):
    batch = kind.read(items(4), known="size").select([1, 3])
    loaded = Batch.from_json(json.loads(json.dumps(batch.to_json())), _core.Panel(batch.panel.to_bytes()))
    for each in (batch, loaded):
        assert [each.attribute(name) for name in ("unique_id", "brand", "size")] == [
            ["i001", "i003"],
            ["b0", "b1"],
            [1, 0],
        ]
    assert kind.read(items(4), columns="targets").attribute("size") == [0, 1, 2, 0]
    with pytest.raises(DataError, match="'temp' changes within a series"):
        batch.attribute("temp")
    with pytest.raises(DataError, match=r"no column 'colour'.*'brand'"):
        batch.attribute("colour")


def test_parts_agree_with_the_whole():
    table = items(4).assign(promo=lambda rows: rows.index == 200)
    whole, *parts = (
        Variation.of(Grouped.of_data(open_table(rows), ("unique_id",)), None, TableOptions())
        for rows in (table, table[:60], table[60:])
    )
    assert parts[0].merged(parts[1]) == whole
    assert (whole.is_static("brand"), whole.is_static("promo"), parts[0].is_static("brand")) == (True, False, False)


def test_a_cut_does_not_know_that_a_column_will_change(pandas):
    table = items(4)
    table.loc[table.ds > "2024-02-20", ["brand", "size"]] = "other", 9
    whole, then = pandas.read(table), pandas.read(table[table.ds <= "2024-02-10"])
    cut = whole.cut(whole.positions(["2024-02-10"]), 0, 3).batch.with_static_columns()
    assert cut.panel.outline() == then.panel.outline()
    assert [cut.panel.attributes(index) for index in range(4)] == [then.panel.attributes(index) for index in range(4)]
    later = whole.cut(whole.positions(["2024-02-25"]), 0, 3).batch
    assert (later.with_static_columns().layout.attributes, predictors(later.with_static_columns(cut))) == ((), ["temp"])


@pytest.mark.parametrize("first_row", ["2024-01-10", "2024-02-29", "2024-03-01"])
def test_a_launch_is_forecast_for_the_same_stamps(kind, first_row):
    new = pd.DataFrame({"unique_id": ["new"], "ds": stamps(first_row, 1, "D"), "brand": "b0"})
    for missing_rows in (None, "zero"):
        batch = kind.read(pd.concat([items(2), new]), horizon=2, launches=True, missing_rows=missing_rows)
        assert batch.panel.launches().tolist() == [False, False, True]
        assert_stamps(kind.keys(batch), [*stamps("2024-03-01", 2, "D")] * 3)
        assert batch.panel.attributes(2)[0] == batch.panel.attributes(0)[0]


def test_a_launch_may_have_only_the_blank_rows_to_forecast(pandas):
    table = items(3)
    table.loc[table.ds > "2024-02-26", "y"] = np.nan
    batch = pandas.read(table[(table.unique_id != "i001") | table.y.isna()], launches=True)
    assert_stamps(pandas.keys(batch), [*stamps("2024-02-27", 3, "D")] * 3)
    assert (batch.panel.launches().tolist(), batch.reaches().ravel().tolist()) == ([False, True, False], [3, 3, 3])
    assert batch.cut(batch.positions(["2024-02-20"]), 0, 3).kept.tolist() == [0, 2]


def test_a_launch_needs_the_zoo_and_others_to_learn_from():
    table = pd.concat([items(2), days(1, unique_id="new").assign(y=np.nan)])
    assert np.isfinite(tercet.forecast(table, 1).forecast).sum() == 3
    for data, options in ((table, {"model": "tetragon"}), (table, {"pool": False}), (table.assign(y=np.nan), {})):
        with pytest.raises(DataError, match="no values"):
            tercet.forecast(data, 1, **options)


def test_ids_that_only_future_has_stay_out_with_a_warning(kind):
    table = items(3)
    with pytest.warns(TercetWarning, match=r"'i002'.*To launch one, give it a row in data with a blank target"):
        batch = kind.read(table[:120], ahead(table), launches=True)
    assert list(kind.keys(batch).unique_id) == ["i000", "i001"]
    assert (
        len(kind.read(table, ahead(table), launches=True).updated(kind.of(table[:60]), kind.of(ahead(table))).panel)
        == 1
    )
