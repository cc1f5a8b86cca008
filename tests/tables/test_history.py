"""Rows that come in later tables: order lines, late stores, mistyped years, and what a first table did not show."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tercet
from tercet import DataError, TercetWarning
from tercet.tables import History
from tercet.tables.history import packing

from .samples import contents, days, noise, panel, series, stamps


def lengths(batch):
    return (batch.panel.origins() - batch.panel.starts() + 1).tolist()


def lines(*amounts):
    """A list of amounts for each day."""
    ds = stamps("2024-01-01", len(amounts), "D").repeat(list(map(len, amounts)))
    return pd.DataFrame({"ds": ds, "y": np.concatenate(amounts).astype(float)})


@pytest.mark.parametrize("freq", [None, "1d"])
@pytest.mark.parametrize(
    ("second_day", "total"), [([9], 24), ([9, 9], 33), ([4, 5, 6], 15), ([6, 5, 4, 4], 19), ([5], 15)]
)
def test_order_lines_that_come_late_or_again(pandas, freq, second_day, total):
    stored = pandas.keep(lines([1, 2], [4, 5, 6], [7, 8]), aggregate="sum", freq=freq)
    assert stored.merged(lines([], second_day, [], [3])).panel.values(0).tolist() == [3, total, 15, 3]


@pytest.mark.parametrize("second_day", [[4, 5, 7], [40, 50, 60], [5, 9], [5]])
def test_order_lines_that_could_add_or_correct_are_refused_unless_they_replace(pandas, second_day):
    stored = pandas.keep(lines([1, 1], [4, 5, 6], [7, 8]), aggregate="sum")
    with pytest.raises(DataError, match=r"2024-01-02 shares its stamp.*replace=True"):
        stored.merged(lines([], second_day))
    assert stored.merged(lines([], second_day), replaces=True).panel.values(0).tolist() == [2, sum(second_day), 15]


def test_lines_never_join_a_sum_whose_own_lines_are_gone(pandas):
    history = History(pandas.read(lines([1, 2], [4, 5, 6], [7, 8]), aggregate="sum")).joined(lines([], [], [], [1, 2]))
    with pytest.raises(DataError, match=r"2024-01-02.*only the merged value"):
        history.joined(lines([], [9]))
    history = history.joined(lines([], [4, 5, 7]), replaces=True).joined(lines([], [9], [], [5]))
    assert history.batch.panel.values(0).tolist() == [3, 25, 15, 8]


def orders(first, last, count, seed=0):
    rng, span = np.random.default_rng(seed), pd.Timestamp(last) - pd.Timestamp(first)
    ds = (pd.Timestamp(first) + pd.to_timedelta(rng.uniform(0, span.total_seconds(), count), "s")).floor("s")
    return pd.DataFrame({"ds": ds, "unique_id": rng.integers(0, 4, count), "y": rng.gamma(2, 5, count)})


@pytest.mark.parametrize("missing_rows", [None, "zero"])
@pytest.mark.parametrize(
    ("freq", "first", "last", "periods"),
    [
        ("MS", "2023-01-01", "2024-01-01", 12),
        ("MS", "2023-01-20", "2023-12-10", 10),
        ("ME", "2023-01-01", "2023-12-28", 11),
        ("W-SUN", "2024-01-01", "2024-04-01", 13),
        ("W-SUN", "2024-01-03", "2024-03-30", 11),
        ("1d", "2024-01-01", "2024-01-30 13:00", 29),
    ],
)
def test_a_period_that_order_lines_cover_in_part_has_no_sum(pandas, missing_rows, freq, first, last, periods):
    batch = pandas.read(orders(first, last, 4000), freq=freq, aggregate="sum", missing_rows=missing_rows)
    assert lengths(batch) == [periods] * 4


@pytest.mark.parametrize(
    ("freq", "last", "is_open", "periods"),
    [
        ("MS", "2024-04-01", lambda at: at.day_of_week < 5, 15),
        ("MS", "2024-04-01", lambda at: at.day <= 2, 15),
        ("1d", "2023-04-02", lambda at: at.hour.between(9, 19) & ((at.day_of_week < 5) | (at.hour < 13)), 91),
    ],
    ids=["the month ends with a weekend", "invoices on the first days", "a short Saturday"],
)
def test_a_period_whose_end_is_always_quiet_is_whole(pandas, freq, last, is_open, periods):
    table = orders("2023-01-01", last, 20_000).assign(unique_id=0)
    assert lengths(pandas.read(table[is_open(table.ds.dt)], freq=freq, aggregate="sum")) == [periods]


def test_the_rest_of_a_period_completes_it(pandas):
    table = orders("2023-01-01", "2024-01-01", 3000)
    options = {"freq": "MS", "aggregate": "sum", "missing_rows": "zero"}
    merged = pandas.keep(table[table.ds < "2023-12-10"], **options).merged(table[table.ds >= "2023-12-05"])
    assert_allclose(merged.panel.values(0), table[table.unique_id == 0].resample("MS", on="ds").y.sum())


@pytest.mark.parametrize("missing_rows", [None, "zero"])
@pytest.mark.parametrize(("last", "first_forecast"), [("2023-12-10", "2023-12-01"), ("2024-01-01", "2024-01-01")])
def test_predict_judges_the_latest_lines_by_the_stored_ones(missing_rows, last, first_forecast):
    table = orders("2022-01-01", last, 8000)
    is_new = table.ds >= "2023-12-01"
    zoo = tercet.Zoo(1, freq="MS", aggregate="sum", missing_rows=missing_rows).fit(table[~is_new])
    forecast = zoo.predict(table[is_new])
    assert set(forecast.ds) == {pd.Timestamp(first_forecast)}
    assert_allclose(forecast.forecast, table.y.sum() / 4 / 24, rtol=0.25)


def export():
    """Three stores sell a fast item each day, and five slow ones now and then."""
    rng, keys = np.random.default_rng(0), {"store": range(3), "item": range(6), "ds": stamps("2024-01-01", 100, "D")}
    table = pd.MultiIndex.from_product(keys.values(), names=keys).to_frame(index=False)
    table["y"] = rng.poisson(np.where(table["item"] == 0, 30, 0.4))
    return table[table.y > 0]


ZEROS = {"id": ["store", "item"], "missing_rows": "zero"}


def test_items_that_sold_nothing_get_their_zeros_day_by_day(pandas):
    table = export().query("item != 1 or ds < '2024-03-10'")
    stored = pandas.keep(table[table.ds < "2024-03-01"], **ZEROS)
    for _, day in table[table.ds >= "2024-03-01"].groupby("ds"):
        stored = stored.merged(day)
    assert contents(stored) == contents(pandas.read(table, **ZEROS))


@pytest.mark.parametrize("options", [{}, {"aggregate": "sum"}])
@pytest.mark.parametrize("columns", [{}, {"price": lambda rows: 1.0 + rows.index % 3}])
def test_slow_items_get_their_zeros_where_only_the_panel_was_saved(pandas, options, columns):
    table = export().assign(**columns)
    history = History(pandas.read(table[table.ds < "2024-04-01"], **ZEROS, **options))
    for _, day in table[table.ds >= "2024-04-01"].groupby("ds"):
        history = history.joined(day)
    assert contents(history.batch) == contents(pandas.read(table, **ZEROS, **options))


def test_a_saved_panel_keeps_the_zeros_at_its_ends(pandas):
    table = days(6).assign(y=[0, 0, 3, 0, 0, 0])
    history = History(pandas.read(table, missing_rows="zero")).joined(table[2:3].assign(y=4))
    assert history.batch.panel.values(0).tolist() == [0, 0, 4, 0, 0, 0]


@pytest.mark.parametrize("new_days", [1, 10])
def test_a_store_that_has_not_reported_gets_no_zeros(pandas, new_days):
    table = export()
    is_new = table.ds > table.ds.max() - pd.Timedelta(days=new_days)
    stored = pandas.keep(table[~is_new], **ZEROS)
    before = stored.panel.origins()
    for store in (0, 1):
        with pytest.warns(TercetWarning, match=f"{12 - 6 * store} series.*count as late"):
            stored = stored.merged(table[is_new & (table.store == store)])
        assert_array_equal(stored.panel.origins() - before, np.repeat(np.arange(3) <= store, 6) * new_days)
    assert contents(stored.merged(table[is_new & (table.store == 2)])) == contents(pandas.read(table, **ZEROS))


def test_a_late_store_has_no_sum_for_the_week_that_it_stopped_in(pandas):
    table = orders("2024-01-01", "2024-04-01", 8000)
    is_new = table.ds >= "2024-03-20"
    stored = pandas.keep(table[~is_new], freq="W-SUN", aggregate="sum", missing_rows="zero")
    with pytest.warns(TercetWarning, match="3 series"):
        assert lengths(stored.merged(table[is_new & (table.unique_id == 0)])) == [13, 11, 11, 11]


@pytest.mark.parametrize(("freq", "count", "rows"), [("D", 1100, 1), ("h", 24 * 400, 24), ("MS", 120, 1)])
@pytest.mark.parametrize("years", [1, 2, 20])
def test_a_mistyped_year_is_refused(pandas, freq, count, rows, years):
    table = series(stamps("2020-01-01", count, freq))
    wrong = table[-rows:].assign(ds=lambda each: each.ds + pd.DateOffset(years=years))
    message = rf"{wrong.ds.iloc[0].year}-.*correct it"
    with pytest.raises(DataError, match=message):
        pandas.keep(table).merged(wrong)
    # To a fit it could be a closure, unless that is several times as long as the table.
    is_absurd = years == 20 and freq != "MS"
    with pytest.raises(DataError, match=message) if is_absurd else pytest.warns(TercetWarning, match=message):
        pandas.read(pd.concat([table, wrong[:1]]))


@pytest.mark.parametrize("year", [2042, 2204, 1924, 224])
def test_a_mistyped_year_among_year_numbers_is_refused(pandas, year):
    table = pd.DataFrame({"ds": range(1990, 2025), "y": noise(35)})
    stored = pandas.keep(table[:-1])
    with pytest.raises(DataError, match=rf"{year} lies far.*1990 to 2023"):
        stored.merged(table[-1:].assign(ds=year))
    assert lengths(stored.merged(table[-1:].assign(ds=2026))) == [37]


@pytest.mark.parametrize("options", [{}, {"missing_rows": "zero"}, {"aggregate": "sum", "freq": "1d"}])
def test_a_fit_takes_the_first_rows_after_a_pause(pandas, options):
    table = series(stamps("2020-01-01", 1500, "D"))
    with pytest.warns(TercetWarning, match="2023-07-24.*end at 2022-06-18"):
        assert lengths(pandas.read(pd.concat([table[:900], table[1300:1302]]), **options)) == [1302]
    decembers = table[table.ds.dt.month == 12]
    assert lengths(pandas.read(decembers[:94], **options)) == [3 * 365 + 1]


def test_months_of_rows_beyond_a_pause_are_no_strays(pandas):
    table = series(stamps("2020-01-01", 1500, "D"))
    earlier, stored, later = table[:100], table[500:900], table[1300:1360]
    merged = pandas.keep(stored).merged(later).merged(earlier)
    assert contents(merged) == contents(pandas.read(pd.concat([earlier, stored, later])))


def test_a_mistyped_year_costs_only_its_own_series_new_rows(pandas):
    table = panel(a=days(), b=days(seed=1))
    rows = table[table.ds == table.ds.max()]
    stored = pandas.keep(table.drop(index=rows.index), on_error="skip")
    with pytest.warns(TercetWarning, match=r"keep what they had.*'b'.*2026"):
        assert lengths(stored.merged(rows.assign(ds=[rows.ds.iloc[0], pd.Timestamp("2026-04-29")]))) == [120, 119]


def test_a_long_closure_is_bridged_by_a_blank_row_or_was_seen_before(pandas):
    table = series(stamps("2020-01-01", 1500, "D"))
    reopened = pandas.keep(table[:500]).merged(pd.concat([table[700:701].assign(y=np.nan), table[900:901]]))
    assert lengths(reopened) == [901]
    decembers = table[table.ds.dt.month == 12]
    assert lengths(pandas.keep(decembers[:93]).merged(decembers[93:98])) == [3 * 365 + 5]


def test_what_the_first_table_did_not_show_is_read_as_in_one_table(kind):
    late = np.arange(120) >= 100
    columns = {"sky": np.where(late, "hail", ["sun", "fog"] * 60), "feast": np.where(np.arange(120) == 110, "Gala", "")}
    table = panel(a=days(price=np.where(late, 7, 9), promo=late, **columns), b=days(price=5, promo=False, **columns))
    is_new = table.ds >= table.ds[100]
    stored = kind.keep(table[~is_new], holiday="feast")
    merged, whole = stored.merged(kind.of(table[is_new])), kind.read(table, holiday="feast")
    assert stored.layout.attributes == ("price", "promo")
    assert (contents(merged), merged.layout) == (contents(whole), whole.layout)
    unchanged = stored.merged(kind.of(table[is_new]), anew=False)
    assert unchanged.layout.predictors == stored.layout.predictors
    assert contents(unchanged.merged(kind.of(table[-1:]))) == contents(whole)


def test_a_code_takes_the_place_of_no_value(pandas):
    table = days(temp=noise(120))
    assert contents(pandas.keep(table).merged(table[50:51].assign(y=-999, temp=9999))) == contents(pandas.read(table))


def test_values_from_future_stay_until_newer_ones_come(pandas):
    table = days(14, temp=np.arange(14.0))
    stored = pandas.keep(table[:10], table[10:].drop(columns="y"))
    merged = stored.merged(table[10:12].assign(y=[1, np.nan], temp=[np.nan, 50]))
    assert merged.panel.values(0, 0)[10:].tolist() == [10, 50, 12, 13]


def test_rows_that_replace_take_the_place_of_values_from_future(kind):
    table = days(14, temp=np.arange(14.0))
    stored = kind.keep(table[:10], table[10:].drop(columns="y"))
    merged = stored.merged(kind.of(table[10:12].assign(temp=[np.nan, 50])), replaces=True)
    for batch in merged, merged.merged(kind.of(table[12:13])):
        assert_array_equal(batch.panel.values(0, 0)[10:], [np.nan, 50, 12, 13])


def test_values_that_future_overruled_do_not_come_back(kind):
    table = days(14, off=False, sky="sun", temp=np.arange(14.0))
    table.loc[0, "sky"] = "fog"
    data, future = table.assign(y=table.y[:10]), table[10:].drop(columns="y").assign(off=True, sky="fog", temp=50)
    merged = kind.keep(data, future, holiday="off").merged(kind.of(table[10:11]))
    ahead = [merged.panel.values(0, predictor)[10:].tolist() for predictor in range(3)]
    assert ahead == [[0, 1, 1, 1], [1, 0, 0, 0], [10, 50, 50, 50]]


def test_holidays_that_future_did_not_give_stay_unknown(kind):
    table = days(14, off=np.arange(14) == 3, temp=np.arange(14.0))
    merged = kind.keep(table[:10], table[10:][["ds", "temp"]], holiday="off").merged(kind.of(table[10:11]))
    assert merged.reaches().tolist() == [[0, 3]]


@pytest.mark.parametrize("is_by_id", [False, True])
def test_a_price_list_in_future_goes_on_filling_the_past(kind, is_by_id):
    table = days(16, price=np.arange(1.0, 17))
    table = pd.concat([table.assign(unique_id=name) for name in "ab"])
    prices = table.drop(columns="y") if is_by_id else table[:16][["ds", "price"]]
    sold = table.assign(price=table.price.where(table.index != 6)).drop(index=[3, 4])
    options = {"horizon": 3, "missing_rows": "zero"}
    merged = kind.keep(sold[sold.index < 10], prices, **options).merged(kind.of(sold[sold.index == 10]))
    for index in range(2):
        assert merged.panel.values(index, 0).tolist() == list(range(1, 17))


def test_the_hour_that_autumn_doubles_stays_apart(pandas):
    table = series(stamps("2024-10-24", 120, "h", "Europe/Berlin"))
    naive = table.assign(ds=table.ds.dt.tz_localize(None))
    merged = pandas.keep(naive[:80], tz="Europe/Berlin").merged(naive[60:100]).merged(table[90:])
    assert_array_equal(merged.panel.values(0), table.y)


def test_the_caller_may_change_its_table_afterwards(pandas):
    values = np.arange(1.0, 30.0)
    stored = pandas.keep(values)
    values[:] = 0
    assert stored.merged([30.0]).panel.values(0).tolist() == list(range(1, 31))


@pytest.mark.parametrize(
    "values", [[], [0.1, np.nan, np.inf], [2**60 + 1, 0], [0.5] * 300 + [1e300], [np.nan] * 9, [*range(256), 0.1, 7e4]]
)
def test_packing_keeps_every_value(values):
    assert_array_equal(next(packing.unpack(*packing.pack([np.array(values)]), len(values))), values)


@pytest.mark.parametrize("column", ["y", "x"])
def test_rows_after_a_cutoff_do_not_say_whether_999_is_a_blank(column):
    table = days(150, x=20 + noise(150, 1))
    table["y"] = table.x.shift(1).fillna(20) + 0.1 * noise(150)
    table.loc[[50, 99], column] = 999
    grown = table.assign(**{column: table[column].where(table.index < 110, 1500.5)})
    with pytest.warns(TercetWarning, match="999"):
        expected = tercet.forecast(table[:100], 4, start=table.ds[100])
    found = tercet.backtest(tercet.Zoo(4), grown, cutoffs=[table.ds[99]]).forecasts
    assert_allclose(found.forecast, expected.forecast)


def test_stamps_on_another_clock_make_no_finer_grid(pandas):
    table = days()
    with pytest.raises(DataError, match=r"12:00.*off the grid"):
        pandas.keep(table).merged(table[-30:].assign(ds=table.ds[-30:] + pd.Timedelta(hours=12)))
