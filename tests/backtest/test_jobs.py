"""Backtests of what is done in production: fixed starts, excluded rows, updates, periods and hierarchies."""

import numpy as np
import pandas as pd
import pytest

import tercet
from decisions.samples import KEYS, LEVELS, shops
from tercet import Tetragon, Zoo, backtest


def load(end="2024-04-02 09:00", days=40):
    stamps = pd.date_range(end=end, periods=24 * days, freq="h", tz="Europe/Berlin")
    noise = np.random.default_rng(0).normal(size=len(stamps))
    return pd.DataFrame({"ds": stamps, "y": 100 + 20 * np.sin(stamps.hour / 24 * 2 * np.pi) + noise})


def zeros(history, future):
    return np.zeros(len(future))


def last_value(history, future):
    return future["unique_id"].map(history.groupby("unique_id")["y"].last())


def windows_of(result):
    spans = result.forecasts.groupby("cutoff").ds.agg(["min", "size"]).reset_index()
    return [(f"{cutoff:%d %H}", f"{first:%d %H}", size) for cutoff, first, size in spans.itertuples(index=False)]


def test_a_start_after_the_data_replays_the_day_ahead_job_on_the_local_clock():
    data = load()
    result = backtest(Zoo("1d", start="2024-04-03"), data, windows=3)
    assert windows_of(result) == [("29 09", "30 00", 24), ("30 09", "31 00", 23), ("31 09", "01 00", 24)]
    alone = tercet.forecast(data[data.ds <= "2024-03-31 09:00"], "1d", start="2024-04-01")
    np.testing.assert_array_equal(result.forecasts.forecast[-24:], alone.forecast)


def test_windows_of_a_job_are_whole_days_apart():
    result = backtest(zeros, load("2024-03-20 09:00"), 2, horizon=6, start="2024-03-21 07:00")
    assert windows_of(result) == [("17 09", "18 07", 6), ("18 09", "19 07", 6)]


def test_a_start_within_the_data_is_the_first_windows():
    result = backtest(zeros, load(), horizon="1d", start="2024-03-30")
    assert windows_of(result) == [("29 23", "30 00", 24), ("30 23", "31 00", 23), ("31 23", "01 00", 24)]


@pytest.mark.parametrize("start", ["2024-04-03", "2024-03-01"])
def test_each_given_cutoff_is_followed_by_the_next_start(start):
    result = backtest(zeros, load(), cutoffs=["2024-03-10 11:00", "2024-03-31 09:00"], horizon="1d", start=start)
    assert windows_of(result) == [("10 11", "11 00", 24), ("31 09", "01 00", 24)]


@pytest.mark.parametrize("model", [Zoo, Tetragon])
def test_excluded_rows_are_neither_learned_nor_scored(model):
    data = shops(count=2)
    data["out"] = data.ds.between("2024-03-22", "2024-03-26")
    data.loc[data.out, "y"] = 0
    rows = backtest(model(horizon=7), data, windows=2, exclude="out").forecasts
    assert len(rows) == 2 * (14 - 5)
    assert rows.y.min() > 0
    assert (rows.forecast - rows.y).abs().max() < 12


@pytest.mark.parametrize("model", [Zoo, Tetragon])
def test_updates_between_refits_are_those_of_the_daily_job(model):
    data = shops(count=2)
    rows = backtest(model(horizon=7), data, windows=3, update=True).forecasts
    first, *later = rows.cutoff.unique()
    job = model(horizon=7).fit(data[data.ds <= first])
    for cutoff in later:
        job.update(data[data.ds.between(cutoff - pd.Timedelta(days=6), cutoff)])
        np.testing.assert_allclose(rows.forecast[rows.cutoff == cutoff], job.predict().forecast)


def test_series_come_worst_first_and_can_be_scored_by_any_attribute():
    data = shops()
    data.loc[(data.unique_id == "s07") & (data.ds > "2024-03-25"), "y"] += 50
    result = backtest({"zoo": Zoo(7), "last": last_value}, data, windows=1)
    by_series = result.scores_by_series
    assert by_series.unique_id[:3].tolist() == ["s07"] * 3
    assert by_series.model[:4].tolist() == ["zoo", "last", "seasonal_naive", "zoo"]
    assert by_series.query("model == 'zoo'").mase.is_monotonic_decreasing
    rows = result.forecasts.merge(data[KEYS].drop_duplicates())
    found = result.scores_by("state", "kind").query("model == 'zoo'").set_index(["state", "kind"]).mae
    expected = (rows.zoo - rows.y).abs().groupby([rows.state, rows.kind]).mean()
    pd.testing.assert_series_equal(found, expected, check_names=False)
    with pytest.raises(tercet.TercetError, match="'county'"):
        result.scores_by("county")
    with pytest.raises(tercet.OptionError, match="has no levels"):
        result.scores_by("level")


@pytest.mark.parametrize("how", ["sum", "max"])
def test_periods_are_scored_against_what_came_true_in_them(how):
    data = shops(count=2)
    models = {"zoo": Zoo(11), "last": last_value}
    result = backtest(models, data, cutoffs=["2024-03-20"], over="1w", how=how, quantiles=0.95)
    rows = result.forecasts
    weeks = data[data.ds >= "2024-03-18"].groupby(["unique_id", pd.Grouper(key="ds", freq="W")]).y.agg(how)
    np.testing.assert_allclose(rows.y, weeks)
    alone = tercet.forecast(data[data.ds <= "2024-03-20"], 11, over="1w", how=how, quantiles=0.95)
    np.testing.assert_array_equal(rows.filter(like="zoo"), alone.filter(like="forecast"))
    assert rows["last"][1] == pytest.approx(data.y[198] * (7 if how == "sum" else 1))
    assert result.scores["coverage-q-95"][0] == (rows.y <= rows["zoo-q-95"]).mean()


def test_a_hierarchy_is_scored_at_each_level():
    data = shops()
    result = backtest({"zoo": Zoo(7), "last": last_value}, data, windows=2, hierarchy=LEVELS)
    rows = result.forecasts
    alone = tercet.forecast(data[data.ds <= "2024-03-24"], 7, hierarchy=LEVELS)
    latest = rows[rows.cutoff == "2024-03-24"].reset_index(drop=True)
    pd.testing.assert_frame_equal(latest[[*KEYS, "ds"]], alone[[*KEYS, "ds"]])
    np.testing.assert_array_equal(latest.zoo, alone.forecast)
    total = data.groupby("ds").y.sum()
    np.testing.assert_allclose(rows.y[:14], total[-14:])
    assert latest["last"][0] == pytest.approx(total["2024-03-24"])
    scores = result.scores_by_level.query("model == 'zoo'").set_index("level")
    assert list(scores.index) == ["total", "state", "state × region", "kind", "series"]
    assert scores.mae["total"] == pytest.approx((rows.zoo - rows.y)[:14].abs().mean())
    assert result.scores_by("state").query("model == 'zoo'").mae.mean() == pytest.approx(scores.mae["series"])


@pytest.mark.filterwarnings("ignore:series .s00. has no values since")
def test_a_total_holds_series_that_come_and_go_and_bridges_a_blank():
    data = shops().query("(unique_id != 's00' or ds < '2024-03-10') and (unique_id != 's01' or ds > '2024-03-19')")
    data = data.assign(y=data.y.mask((data.unique_id == "s05") & (data.ds == "2024-03-28")))
    rows = backtest(Zoo(7), data, windows=3, hierarchy=[]).forecasts
    total = data.groupby("ds").y.sum()[-21:]
    total["2024-03-28"] += data.set_index(["unique_id", "ds"]).y["s05", "2024-03-21"]
    np.testing.assert_allclose(rows.y[rows.unique_id.isna()], total)


def test_stamps_given_beside_the_table_hold_for_all_models():
    data = load()
    model = Tetragon(horizon=3, dates=data.ds)
    rows = backtest({"tetragon": model, "zeros": zeros}, data[["y"]], windows=1).forecasts
    assert rows.ds.tolist() == data.ds[-3:].tolist()
    assert tercet.forecast(data[["y"]], 1, model="tetragon", dates=data.ds).ds[0].hour == 10
