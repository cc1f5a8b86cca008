"""Which column is what, and the kinds of table that go in and come out."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from tercet import DataError, OptionError
from tercet.tables import Predictor, TableOptions, ingest

from .samples import assert_stamps, days, noise, panel, series, shuffled, stamps


def test_the_only_time_and_the_only_number(kind):
    layout = kind.read(days(shop="a").rename(columns={"ds": "When", "y": "Sales"})).layout
    assert (layout.time, layout.targets, layout.ids) == ("When", ("Sales",), ())


def test_a_choice_is_listed(kind):
    with pytest.raises(DataError, match=r"'sales', 'price'.*target="):
        kind.read(days(price=1.0).rename(columns={"y": "sales"}))
    with pytest.raises(DataError, match=r"'ordered', 'shipped'.*time="):
        kind.read(days(shipped=days().ds).rename(columns={"ds": "ordered"}))
    with pytest.raises(DataError, match=r"no column 'Price'.*did you mean 'price'"):
        kind.read(days(price=1.0), target="Price")


def test_a_column_of_dates_beside_timestamps(kind):
    ds = stamps("2024-01-01", 100, "h")
    layout = kind.read(series(ds, day=ds.normalize()).rename(columns={"ds": "at"})).layout
    assert (layout.time, list(layout.left_out)) == ("at", ["day"])


def test_a_year_is_the_time_only_if_it_tells_the_rows_apart(kind):
    assert kind.read(pd.DataFrame({"Year": range(1990, 2020), "y": 1.0})).layout.time == "Year"
    assert kind.read(pd.DataFrame({"Year": np.arange(30) // 12, "y": 1.0})).layout.time is None
    with pytest.raises(DataError, match="not in the order of 'Year'"):
        kind.read(pd.DataFrame({"Year": -np.arange(30) // 12, "y": 1.0}))


def test_years_and_months_must_be_in_order(kind):
    table = pd.DataFrame({"year": 2020 + np.arange(30) // 12, "month": 1 + np.arange(30) % 12, "y": 1.0})
    both = pd.concat([table.assign(unique_id=name) for name in "ab"], ignore_index=True)
    assert kind.read(both).layout.time is None
    with pytest.raises(DataError, match="not in the order of 'year', 'month'"):
        kind.read(both.sort_values(["year", "month"], ascending=[True, False]))
    with pytest.raises(DataError, match="spread over the columns 'year', 'month'"):
        kind.read(table.assign(month=stamps("2020-01-01", 30, "MS").month_name()))


def test_weeks_that_start_again_at_new_year_are_not_the_time(kind):
    table = stamps("2023-10-02", 30, "W-MON").isocalendar()[["year", "week"]].reset_index(drop=True).astype(int)
    table["y"] = np.arange(30.0)
    assert_array_equal(kind.read(table).panel.values(0), table.y)
    assert kind.read(table.assign(week=range(40, 70))).layout.time == "week"
    with pytest.raises(DataError, match="'year', 'week' skip some periods before row 20"):
        kind.read(table.drop(20))


def test_dates_in_digits_are_found_by_their_name(kind):
    table = days().assign(ds=lambda rows: rows.ds.dt.strftime("%Y%m%d").astype(int))
    assert kind.read(table.rename(columns={"ds": "order_date", "y": "sales"})).layout.time == "order_date"


def test_an_unnamed_index_of_dates_in_text_is_the_time(pandas):
    newest_first = pd.Series([3.0, 2, 1], ["2024-01-03", "2024-01-02", "2024-01-01"])
    assert_array_equal(pandas.read(newest_first).panel.values(0), [1, 2, 3])


def test_old_row_numbers_are_neither_an_id_nor_a_predictor():
    table = shuffled(days(shop="a")).sort_values("ds")
    for data in (table.set_index("shop", append=True).swaplevel(), pa.Table.from_pandas(table)):
        layout = ingest(data, None, TableOptions(horizon=1)).layout
        assert (layout.ids, [each.name for each in layout.predictors]) == ((), ["shop"])


def test_records_are_rows():
    for data in (days().to_dict("records"), days().to_records(index=False)):
        assert_array_equal(ingest(data, None, TableOptions(horizon=1)).panel.values(0), days().y)


def test_the_years_of_a_series_index(pandas):
    assert list(pandas.keys(pandas.read(pd.Series(noise(30), range(1990, 2020)), horizon=1)).ds) == [2020]


def test_kinds_of_predictor(kind):
    cycle = np.arange(120) % 3
    table = days(
        open=cycle == 0,
        said=np.array(["TRUE", "FALSE", "true"])[cycle],
        sky=np.array(["sun", " rain ", None])[cycle],
        code=np.array(["0", "a", "b"])[cycle],
        price=np.array(["1.5", "", "2"])[cycle],
        note=[f"note {row}" for row in range(120)],
        nested=[[1]] * 120,
        wait=pd.Timedelta("1h"),
    )
    batch = kind.read(table, known="open")
    assert batch.layout.predictors == (
        Predictor("code", "categorical", ("0", "a", "b")),
        Predictor("open", "flag", known=True),
        Predictor("price"),
        Predictor("said", "flag"),
        Predictor("sky", "categorical", ("rain", "sun")),
    )
    first_rows = [batch.panel.values(0, column)[:3] for column in range(5)]
    assert_array_equal(first_rows, [[0, 1, 2], [1, 0, 0], [1.5, np.nan, 2], [1, 0, 1], [1, 0, np.nan]])
    assert list(batch.layout.left_out) == ["nested", "note", "wait"]
    assert "120 categories" in batch.layout.left_out["note"]
    assert len(kind.read(table, max_categories=200).layout.predictors) == 6
    with pytest.raises(DataError, match=r"known=.*'note'"):
        kind.read(table, known="note")


def test_a_type_can_be_overruled(kind):
    table = days(store=np.arange(120) % 2 * 10)
    assert kind.read(table, categorical="store").layout.predictors[0].categories == ("0", "10")


@pytest.mark.parametrize(
    "marks",
    [
        (True, False),
        (1, 0),
        (1.0, np.nan),
        ("Easter", None),
        ("Easter", ""),
        ("a", "0"),
        ("*", "-"),
        ("a", "Regular"),
        ("a", "Work Day"),
        ("ja", "nein"),
    ],
)
def test_spellings_of_a_holiday(kind, marks):
    batch = kind.read(days(4, feast=[marks[1], marks[0], marks[1], marks[1]]), holiday="feast")
    assert_array_equal(batch.panel.values(0, 0) > 0, [False, True, False, False])


def test_text_that_marks_nearly_every_day_is_refused(kind):
    table = days(feast=np.where(np.arange(120) % 17, "Laborable", "Fiesta"))
    with pytest.raises(DataError, match=r"'feast' marks nearly every day.*'Laborable'"):
        kind.read(table, holiday="feast")
    christmas = series(stamps("2024-12-25", 96, "15min"), feast="Christmas")
    assert kind.read(christmas, holiday="feast").panel.values(0, 0).all()


@pytest.mark.parametrize(
    ("country", "hint"), [("Narnia", "ISO code"), ("AU-XX", "'VIC'"), ("", "ISO code"), (49, "DE")]
)
def test_an_unknown_country(pandas, country, hint):
    with pytest.raises(OptionError, match=hint):
        pandas.read(days(), country=country)


def test_several_ids_sort_by_value_and_keep_their_types(kind):
    parts = [days(3, store=np.int16(store), item=item) for store, item in [(10, "b"), (9, "é"), (10, "a"), (9, "z")]]
    keys = kind.keys(kind.read(shuffled(pd.concat(parts)), id=["store", "item"], horizon=1))
    assert list(zip(keys.store, keys.item, strict=True)) == [(9, "z"), (9, "é"), (10, "a"), (10, "b")]
    assert keys.store.dtype == np.int16


def test_wide_targets_are_the_series_of_the_long_table(kind):
    a, b = days(seed=1), days(seed=2)
    wide = kind.read(pd.DataFrame({"ds": a.ds, "b": b.y, "a": a.y, "note": "x"}), columns="targets", horizon=2)
    long = kind.read(panel(a=a, b=b), horizon=2)
    assert_array_equal(wide.panel.keys(), long.panel.keys())
    assert_array_equal(wide.panel.values(1), b.y)
    assert kind.keys(wide).to_dict() == kind.keys(long).to_dict()


def test_several_targets_with_ids(kind):
    batch = kind.read(panel(a=days(z=1.0), b=days(z=2.0)), target=["z", "y"], horizon=1)
    assert kind.keys(batch)[["unique_id", "target"]].to_numpy().tolist() == [
        ["a", "y"],
        ["a", "z"],
        ["b", "y"],
        ["b", "z"],
    ]


def test_times_and_ids_in_a_pandas_index(pandas):
    table = panel(a=days())
    following = stamps("2024-04-30", 2, "D")
    for data in (
        table.set_index("ds").y,
        table.set_index("ds").rename_axis(None),
        table.set_index(["unique_id", "ds"]),
    ):
        assert_stamps(pandas.keys(pandas.read(data, horizon=2)), following)
    assert_stamps(pandas.keys(pandas.read(table.set_index("ds").y, following)), following)


@pytest.mark.parametrize(
    "wrap", [np.asarray, list, pd.Series, pl.Series, pa.array, lambda y: {"y": y}, lambda y: y[::-1].copy()[::-1]]
)
def test_a_bare_series_counts_its_rows(wrap):
    batch = ingest(wrap(noise(10)), None, TableOptions(horizon=2))
    assert_array_equal(batch.panel.values(0), noise(10))
    assert np.asarray(batch.forecast_table(np.zeros((1, 2)), [])["ds"]).tolist() == [10, 11]


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_block_with_two_level_columns(pandas, order):
    block = np.asarray(noise((50, 4)), order=order)
    table = pd.DataFrame(block, columns=pd.MultiIndex.from_product([["b", "a"], [0, 1]]), copy=False)[::-1]
    batch = pandas.read(table, target="b/1")
    assert [each.name for each in batch.layout.predictors] == ["a/0", "a/1", "b/0"]
    assert_array_equal(batch.panel.values(0, 1), block[::-1, 3])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "None"),
        ("sales.csv", "tercet.read"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        ([[1], [1, 2]], "cannot be made into a table"),
        (days()[:0], "no rows"),
        (pd.DataFrame([[1, 2]], columns=["y", "y"]), "several columns are called 'y'"),
        (days().assign(ds=0.5), "holds 0.5 in row 0"),
        (days().assign(ds=True), "neither dates nor whole numbers"),
        (days().assign(y=1j), "does not hold numbers"),
        (days().assign(y=10**400), "too large"),
        (days().assign(unique_id=[[1]] * 120), "nested"),
    ],
)
def test_what_is_not_a_table_of_series(data, message):
    with pytest.raises(DataError, match=message):
        ingest(data, None, TableOptions(horizon=1))


@pytest.mark.parametrize(
    "option",
    [
        {"horizon": 0},
        {"horizon": 1.5},
        {"horizon": True},
        {"horizon": "0d"},
        {"horizon": np.timedelta64("NaT", "s")},
        {"gap": -1},
        {"aggregate": np.sum},
        {"missing_rows": 0},
        {"on_error": "ignore"},
        {"tz": "Mars/Olympus"},
        {"tz": 1},
        {"time": ["ds"]},
        {"target": []},
        {"dayfirst": "yes"},
        {"target": "y", "id": "y"},
    ],
)
def test_a_bad_option_is_named(pandas, option):
    with pytest.raises(OptionError, match=f"{next(iter(option))}|time zone"):
        pandas.read(days(), **option)
