"""Validation, the random search and its results."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tercet
from reference import tetragon as twin
from tercet import Tetragon

SETTING = ["seq_len", "method", "distr", "expansion", "form", "stride"]


@pytest.fixture
def covid(shared):
    return pd.read_csv(shared / "tetragon" / "covid_in_europe.csv")[["date", "daily_cases", "daily_deaths"]]


@pytest.mark.parametrize("expansion", ["centrality", "continuation"])
@pytest.mark.parametrize("yardsticks", [{}, {"error_scale": "deviation", "error_benchmark": "average"}])
def test_testing_errors_are_those_of_fits_that_never_saw_the_window(wide, expansion, yardsticks):
    # The last window changes the unit, the sign and the order of differencing, were it to be seen.
    load = wide.set_index("date")["load"].copy()
    load.iloc[-10:] -= np.arange(10) ** 4
    options = {"seq_len": 10, "expansion": expansion, "n_sample": 1, **yardsticks}
    windows = []
    for end in (170, 180, 190):
        forecast = Tetragon(**options).fit(load[:end]).predict()["forecast"].to_numpy()
        windows.append(twin.errors(load[:end].to_numpy(), load[end : end + 10].to_numpy(), forecast, **yardsticks))
    expected, model = pd.DataFrame(windows).mean(), Tetragon(**options).fit(load)
    for table in (model.best.testing_errors, model.history):
        np.testing.assert_allclose(table[expected.index].iloc[0], expected, rtol=1e-9)


def test_a_window_plays_no_part_in_choosing_the_blend_that_it_tests(wide):
    load = wide.set_index("date")["load"].copy()
    load.iloc[[100, 185, 186]] = np.nan
    earlier = Tetragon(10, n_windows=2).fit(load[:190])
    last = np.mean(load[190:].to_numpy() - earlier.predict()["forecast"].to_numpy())
    expected = (2 * earlier.best.testing_errors["me"][0] + last) / 3
    assert Tetragon(10, n_windows=3).fit(load).best.testing_errors["me"][0] == pytest.approx(expected)


def test_the_prediction_score_is_one_when_exact_and_near_zero_when_far_off():
    pattern = np.tile([1.0, 5, 2, 8], 30)
    assert Tetragon(4, n_windows=1).fit(pattern).history["pred_score"][0] > 0.99
    pattern[-4:] += 100
    assert Tetragon(4, n_windows=1).fit(pattern).history["pred_score"].max() == 0


def test_the_search_tries_different_settings_and_ranks_them(wide):
    model = Tetragon(horizon=7, n_sample=70, n_best=5).fit(wide)
    history, blends = model.history, model.best.settings
    assert len(history.drop_duplicates(SETTING)) == len(model.exploration) == 70
    assert history["mase"].is_monotonic_increasing
    assert set(history["expansion"]) == {"centrality", "continuation"}
    assert history["weight"].sum() == pytest.approx(1)
    assert blends.groupby("unique_id")["weight"].agg(["sum", "size"]).to_numpy() == pytest.approx(
        np.array([[1, 5]] * 2)
    )
    assert isinstance(model.time_log, datetime.timedelta)


def test_lists_narrow_the_search(wide):
    model = Tetragon([5, 7], ["dice", "avg"], "exp", "centrality").fit(wide)
    assert sorted(model.history[SETTING[:2]].itertuples(index=False)) == [
        (5, "avg"),
        (5, "dice"),
        (7, "avg"),
        (7, "dice"),
    ]
    assert len(model.predict()) == 2 * 7


def test_exploration_gives_each_row_of_history_in_full(wide):
    model = Tetragon(horizon=7, n_sample=8).fit(wide)
    for rank in (0, -1):
        row, result = model.history.iloc[rank], model.exploration[rank]
        assert result.testing_errors["mae"].mean() == pytest.approx(row["mae"])
        alone = Tetragon(horizon=7, **row[SETTING]).fit(wide)
        pd.testing.assert_frame_equal(result.predictions["price"], alone.best.predictions["price"])
    assert model.exploration[1:3] == [model.exploration[1], model.exploration[2]]


def test_predictions_describe_the_band_of_predict(wide):
    model = Tetragon(7, ci=0.9).fit(wide)
    table, bands = model.best.predictions["price"], model.predict(level=[90]).query("unique_id == 'price'")
    assert list(model.best.predictions) == ["load", "price"]
    assert list(table) == [
        *["unique_id", "date", "min", "5%", "25%", "50%", "75%", "95%", "max", "mean", "sd", "mode", "skewness"],
        *["kurtosis", "iqr_to_range", "risk_ratio", "upside_prob", "divergence", "entropy"],
    ]
    assert table["date"].tolist() == bands["date"].tolist()
    np.testing.assert_allclose(table[["50%", "5%", "95%"]], bands.iloc[:, 2:])
    assert (np.diff(table.loc[:, "min":"max"]) >= 0).all()
    np.testing.assert_allclose(table["sd"], (table["95%"] - table["5%"]) / 3.29, rtol=0.2)
    change = np.diff(table["50%"], prepend=wide["price"].iloc[-1])
    np.testing.assert_array_equal(table["upside_prob"] > 0.5, change > 0)
    with pytest.raises(KeyError, match="'load', 'price'"):
        model.best.predictions["cost"]


def test_results_are_tables_of_the_users_kind(long):
    model = Tetragon(7, id=["unique_id", "store"]).fit(pl.from_pandas(long.assign(store=3)))
    best = model.best
    for table in (model.history, best.testing_errors, best.settings, best.predictions["load", 3], model.predict()):
        assert isinstance(table, pl.DataFrame)


def test_plots_show_the_median(wide):
    model = Tetragon(7).fit(wide)
    median = model.best.predictions["price"]["50%"]
    lines = model.best.plots["price"].axes[0].get_lines()
    assert any(np.array_equal(line.get_ydata()[-7:], median) for line in lines)


def test_too_little_data_gives_fewer_windows_or_states_the_need():
    with pytest.warns(tercet.TercetWarning, match="45 rows.* need 50.* only 2 of 10 steps"):
        assert Tetragon(10).fit(np.sin(np.arange(45))).best.testing_errors["windows"][0] == 2
    with pytest.raises(tercet.DataError, match=r"4 rows.* need 50"):
        Tetragon(10).fit([1.0, 2, 4, 3])


def test_the_published_examples(covid):
    first = Tetragon(seq_len=10, method="euclidean", distr="exp", n_windows=3, n_sample=1).fit(covid)
    second = Tetragon(seq_len=10, n_sample=100, n_windows=3).fit(covid)
    assert (len(first.history), len(second.history)) == (1, 100)
    assert len(first.best.predictions["daily_cases"]) == 10
    assert second.history["mase"][0] < first.history["mase"][0]


def test_covid_is_forecast_better_than_by_its_last_value(covid):
    ours, naive = [], []
    for end in len(covid) - np.array([10, 20, 30, 40]):
        history, actual = covid.iloc[:end, 1:].to_numpy().T, covid.iloc[end : end + 10, 1:].to_numpy().T
        forecast = Tetragon(10).fit(covid[:end]).predict()["forecast"].to_numpy().reshape(2, 10)
        scale = np.abs(np.diff(history)).mean(axis=1, keepdims=True)
        ours.append(np.abs(actual - forecast) / scale)
        naive.append(np.abs(actual - history[:, -1:]) / scale)
    assert np.mean(ours) < np.mean(naive)
