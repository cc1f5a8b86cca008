"""`start=`, `exclude=`, `capacity=`, and rows merged into a stored history."""

import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tercet
from tercet import DataError, OptionError, TercetWarning, _core
from tercet.tables import TableOptions

from .samples import assert_stamps, contents, days, noise, panel, series, shuffled, stamps, tail


def meters(zone="Europe/Berlin"):
    ds = stamps("2024-03-20", 250, "h", zone)
    return panel(late=series(ds[:200]), prompt=series(ds))


@pytest.mark.parametrize(
    "start",
    [
        "2024-03-31",
        "2024-03-30T23:00Z",
        "2024-03-30 23:20",
        datetime.date(2024, 3, 31),
        np.datetime64("2024-03-31"),
        pd.Timestamp("2024-03-31", tz="Europe/Berlin"),
    ],
)
def test_start_fixes_the_day_however_late_a_meter_is(kind, start):
    keys = kind.keys(kind.read(meters(), horizon="1d", start=start))
    assert_stamps(keys, [*stamps("2024-03-31", 23, "h", "Europe/Berlin")] * 2)


def test_start_with_future_numbers_and_a_later_call(pandas):
    future = pd.DataFrame({"ds": stamps("2024-03-30 10:00", 80, "h")})
    batch = pandas.read(meters(None), future, horizon=2, start="2024-03-31")
    assert_stamps(pandas.keys(batch), [*stamps("2024-03-31", 2, "h")] * 2)
    assert_stamps(pandas.keys(batch.updated(start="2024-04-01")), [*stamps("2024-04-01", 2, "h")] * 2)
    assert list(pandas.keys(pandas.read(days(10).drop(columns="ds"), horizon=2, start=15)).ds) == [15, 16]


def test_a_start_that_cannot_be_kept(pandas):
    with pytest.raises(DataError, match=r"'prompt'.*start= is 2024-03-30 00:00, but it has a value"):
        pandas.read(meters(), horizon=1, start="2024-03-30")
    with pytest.raises(DataError, match="future has no row for 2024-03-31 00:00"):
        pandas.read(meters(None), pd.DataFrame({"ds": stamps("2024-04-01", 3, "h")}), start="2024-03-31")
    for options in (
        {"start": "soon"},
        {"start": 5},
        {"start": 1.5},
        {"start": pd.NaT},
        {"start": "2025-01-01", "gap": 1},
    ):
        with pytest.raises(OptionError, match="start"):
            pandas.read(meters(), horizon=1, **options)


@pytest.mark.parametrize("marks", [(True, False), (1, 0), (1.0, np.nan), ("yes", "no")])
def test_excluded_rows_are_blank_and_do_not_move_the_origin(kind, marks):
    out = np.isin(np.arange(10), [3, 8, 9])
    table = days(10, out=np.where(out, *marks))
    batch = kind.keep(table, exclude="out", horizon=2)
    assert_array_equal(batch.panel.values(0), table.y.mask(out)[:8])
    assert batch.layout.predictors == ()
    for each in (batch, tail(batch, 2).updated(horizon=2), batch.merged(kind.of(table[:1]))):
        assert_stamps(kind.keys(each), stamps("2024-01-11", 2, "D"))


def test_excluded_rows_are_no_zeros_and_are_not_scored(pandas):
    table = days(10, out=np.arange(10) == 7).assign(y=1.0).drop(index=2)
    batch = pandas.read(table, exclude="out", missing_rows="zero")
    assert_array_equal(batch.panel.values(0), [1, 1, 0, 1, 1, 1, 1, np.nan, 1, 1])
    assert_array_equal(batch.cut(batch.positions(["2024-01-06"]), 0, 3).actual, [1, np.nan, 1])


def test_exclude_needs_flags(pandas):
    with pytest.raises(DataError, match=r"exclude=.*'stock' holds 2"):
        pandas.keep(days(stock=np.arange(120)), exclude="stock")
    with pytest.raises(DataError, match="no column 'out'"):
        pandas.keep(days(out=False), exclude="out").merged(days(130)[120:])
    with pytest.raises(OptionError, match="both target= and exclude="):
        pandas.keep(days(), exclude="y", target="y")


def test_a_capacity_holds_until_the_next_is_given(kind):
    table = days(5, mw=[np.nan, 2, np.nan, 4, np.nan])
    batch = kind.read(table, days(8, mw=[np.nan] * 6 + [5, np.nan]).drop(columns="y")[5:], capacity="mw")
    assert batch.layout.predictors == ()
    assert_array_equal(batch.panel.capacities(0, 9), [2, 2, 2, 4, 4, 4, 5, 5, 5])
    assert_array_equal(_core.Panel(kind.read(table, capacity="mw").panel.tail(1).to_bytes()).capacities(0, 2), [4, 4])
    assert_array_equal(kind.read(table, capacity=7).panel.capacities(0, 2), [7, 7])


@pytest.mark.parametrize(("known", "expected"), [(None, [1, 1, 1]), ("mw", [1, 2, 2])])
def test_a_cut_knows_a_later_capacity_only_if_told(pandas, known, expected):
    batch = pandas.read(days(6, mw=[1, 2, 2, 3, 3, 3]), capacity="mw", known=known)
    assert_array_equal(batch.cut(batch.positions(["2024-01-01"]), 0, 2).batch.panel.capacities(0, 3), expected)


def test_a_capacity_that_makes_no_sense(pandas):
    for capacity in (0, -1, np.inf, True, [1]):
        with pytest.raises(OptionError, match="capacity"):
            TableOptions(capacity=capacity)
    with pytest.raises(DataError, match="negative capacity in row 1"):
        pandas.read(days(3, mw=[1, -1, 1]), capacity="mw")
    with pytest.raises(DataError, match=r"series 'b'.*no capacity"):
        pandas.read(panel(a=days(mw=1.0), b=days(mw=np.nan)), capacity="mw")


def shops(rows=60):
    return panel(
        **{name: days(rows, seed, temp=noise(rows, seed), town=name.upper()) for seed, name in enumerate("acd")}
    )


def test_merged_rows_give_the_panel_of_the_whole_table(kind):
    table = shops()
    is_new = (table.ds > "2024-02-20") & (table.unique_id != "d") | (table.unique_id == "c") | (table.index % 17 == 0)
    wrong = table[is_new & (table.unique_id == "a")][:3].assign(y=0.5, temp=0.5)
    stored = kind.keep(pd.concat([table[~is_new], wrong]), horizon=3, country="DE")
    before = contents(stored)
    merged, whole = stored.merged(kind.of(shuffled(table[is_new]))), kind.keep(table, horizon=3, country="DE")
    assert contents(merged) == contents(whole)
    assert (merged.attribute("town"), merged.layout) == (["A", "C", "D"], whole.layout)
    assert contents(merged.merged(kind.of(table[-5:]))) == contents(whole)
    assert contents(stored) == before


def test_a_blank_loses_nothing_but_an_excluded_row_does(pandas):
    table = days(4, temp=noise(4), out=False)
    rows = table.assign(y=[np.nan, 1, 2, np.nan], temp=[1, np.nan, 3, 4], out=[False, False, True, False])
    merged = pandas.keep(table, exclude="out").merged(rows)
    assert_array_equal(merged.panel.values(0), [table.y[0], 1, np.nan, table.y[3]])
    assert_array_equal(merged.panel.values(0, 0), [1, table.temp[1], 3, 4])


def test_rows_that_skip_ahead_leave_a_hole_or_zeros_unless_they_are_far_off(pandas):
    table = panel(a=days(6).assign(y=1.5), b=days(3).assign(y=1.5))
    stored = table[table.ds < "2024-01-04"]
    assert_array_equal(pandas.keep(stored).merged(table[5:6]).panel.values(0), [1.5] * 3 + [np.nan] * 2 + [1.5])
    zeros = pandas.keep(stored, missing_rows="zero").merged(table[5:6]).panel
    assert (zeros.values(0).tolist(), zeros.values(1).tolist()) == ([1.5] * 3 + [0, 0, 1.5], [1.5] * 3 + [0] * 3)
    for year in (2042, 1924):
        with pytest.raises(DataError, match=rf"{year}-01-04.*lies far"):
            pandas.keep(stored).merged(table[:1].assign(ds=pd.Timestamp(year, 1, 4)))


def test_rows_that_repeat_or_change_type(kind):
    table = panel(a=days(5, sky=list("xyxyx")), b=days(5, sky="x")).assign(unique_id=np.repeat([7, 10], 5))
    stored, row = kind.keep(table[:-1], horizon=1), table[-1:]
    as_text = row.astype(str).assign(unique_id="010", y=repr(float(row.y.iloc[0])))
    assert contents(stored.merged(kind.of(pd.concat([as_text, as_text])))) == contents(kind.keep(table, horizon=1))
    assert list(kind.keys(stored.merged(kind.of(as_text.assign(unique_id="8")))).unique_id) == [7, 8, 10]
    for rows, message in (
        (pd.concat([row, row.assign(y=0.0)]), "both for 2024-01-05"),
        (row.assign(y="n/a"), "'y' should hold numbers"),
        (row.assign(sky=1), "'sky' of data holds numbers"),
        (row.assign(ds=5), "whole numbers"),
        (row.assign(ds=row.ds.dt.tz_localize("UTC")), "have a zone"),
        (row.assign(ds=row.ds + pd.Timedelta(hours=5)), "off the grid"),
    ):
        with pytest.raises(DataError, match=message):
            stored.merged(kind.of(rows))


def test_skipped_rows_leave_their_series_as_it_was(pandas):
    table = shops(10)
    stored = pandas.keep(table[table.ds < "2024-01-10"], on_error="skip")
    with pytest.warns(TercetWarning, match=r"keep what they had.*'c'"):
        merged = stored.merged(table[table.ds == "2024-01-10"].assign(y=[1, np.inf, 1]))
    assert [len(merged.panel.values(index)) for index in range(3)] == [10, 9, 10]


def test_rows_with_no_time_follow_the_stored_ones(pandas):
    assert pandas.keep([1.0, 2.0, 3.0]).merged([4.0, 5.0]).panel.values(0).tolist() == [1, 2, 3, 4, 5]


def test_a_merge_keeps_the_steps_and_a_start_that_is_still_ahead(pandas):
    table = days(30)
    by_future = pandas.keep(table[:10], table[10:13][["ds"]]).merged(table[10:15])
    assert_stamps(pandas.keys(by_future), table.ds[15:18])
    stored = pandas.keep(table[:10], horizon=2, start="2024-01-13")
    assert_stamps(pandas.keys(stored.merged(table[10:12])), table.ds[12:14])
    assert_stamps(pandas.keys(stored.merged(table[10:11])), table.ds[12:14])
    assert_stamps(pandas.keys(stored.merged(table[10:13])), table.ds[13:15])


def test_a_launch_follows_the_panel_until_it_has_values(pandas):
    stored = pandas.keep(panel(a=days(5), b=days(1).assign(y=np.nan)), horizon=1, launches=True)
    later = stored.merged(panel(a=days(7)[5:]))
    assert (later.panel.launches().tolist(), len(set(later.panel.origins()))) == ([False, True], 1)
    assert later.merged(panel(b=days(7)[6:])).panel.values(1).tolist() == [days(7).y[6]]


def test_merged_readings_never_make_a_short_sum(pandas):
    hours = series(stamps("2024-01-01", 24 * 6, "h")).assign(y=1.0)
    stored = pandas.keep(hours[: 24 * 4], freq="1d", aggregate="sum")
    assert stored.merged(hours[24 * 4 :]).panel.values(0).tolist() == [24] * 6
    for rows in (2, 10):
        begun = stored.merged(hours[24 * 4 :][:rows])
        assert begun.panel.values(0).tolist() == [24] * 4
        assert begun.merged(hours[24 * 4 + rows :]).panel.values(0).tolist() == [24] * 6
    assert begun.merged(hours[24 * 4 :]).panel.values(0).tolist() == [24] * 6
    assert stored.merged(hours[30:31].assign(y=3.0)).panel.values(0).tolist() == [24, 26, 24, 24]
    assert stored.updated(hours[60:]).panel.values(0).tolist() == [24] * 6


def test_a_backtest_sees_nothing_later_through_any_of_these():
    table = shops(100).assign(
        out=lambda rows: rows.index % 27 == 0, mw=200.0, floor=np.repeat([1, 1, 2], 100), feast=""
    )
    later = table.ds > "2024-03-20"
    changed = table.copy()
    changed.loc[later, ["y", "temp", "mw", "floor", "town", "feast"]] = 500.0, 9.0, 900.0, 7, "Z", "Gala"
    zoo = tercet.Zoo(5, exclude="out", capacity="mw", holiday="feast", country="DE")
    one, other = (tercet.backtest(zoo, each, cutoffs=["2024-03-20"]).forecasts for each in (table, changed))
    assert_array_equal(one.filter(like="forecast"), other.filter(like="forecast"))
    assert len(one) == (later & (table.ds <= "2024-03-25") & ~table.out).sum() < 15
