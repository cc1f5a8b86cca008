import numpy as np
import pandas as pd
import polars as pl
import pytest

import tercet
from tercet import Zoo, backtest


def sales(days=120, items="abc"):
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([list(items), pd.date_range("2024-01-01", periods=days)]).to_frame(index=False)
    table.columns = ["unique_id", "ds"]
    table["price"] = rng.normal(5, 1, len(table))
    table["sky"] = rng.choice(["rain", "sun"], len(table))
    weekend, sunny = table.ds.dt.day_of_week > 4, table.sky == "sun"
    return table.assign(y=50 - 3 * table.price + 9 * weekend + 5 * sunny + rng.normal(0, 1, len(table)))


def last_value(history, future):
    return future["unique_id"].map(history.groupby("unique_id")["y"].last())


def spy(calls):
    def model(history, future):
        calls.append((history, future))
        return np.zeros(len(future))

    return model


def test_each_window_is_what_forecast_gives_on_the_rows_known_then():
    data = sales()
    result = backtest(Zoo(7, known=["price", "sky"]), data, windows=3, step=10).forecasts
    assert list(result) == ["unique_id", "ds", "cutoff", "y", "forecast", "forecast-lo-80", "forecast-hi-80"]
    assert list(result.cutoff.unique()) == list(data.ds.max() - pd.to_timedelta([27, 17, 7], "D"))
    for cutoff, window in result.groupby("cutoff"):
        future = data[data.ds.isin(window.ds)]
        alone = tercet.forecast(data[data.ds <= cutoff], 7, future.drop(columns="y"), known=["price", "sky"])
        np.testing.assert_array_equal(window.iloc[:, 4:], alone.iloc[:, 2:])
        np.testing.assert_array_equal(window.y, future.y)


@pytest.mark.filterwarnings("ignore:series 'h'")
@pytest.mark.parametrize("refit", [True, False])
@pytest.mark.parametrize("new_categories", [3, 50])
def test_nothing_after_a_cutoff_reaches_its_forecasts(refit, new_categories):
    data, rng = sales(items="bcdefgh"), np.random.default_rng(1)
    data = data[(data.unique_id != "h") | (data.ds < "2024-03-20")]
    cutoff = pd.Timestamp("2024-04-01")
    later = data[data.ds > cutoff]
    later = pd.concat([later, *(later[later.unique_id == "b"].assign(unique_id=name) for name in "ah")])
    later = later.assign(
        y=rng.normal(0, 1e6, len(later)),
        price=rng.normal(0, 1e6, len(later)),
        sky=[f"fog {number}" for number in rng.integers(new_categories, size=len(later))],
    )
    changed = pd.concat([data[data.ds <= cutoff], later])
    models = {"zoo": Zoo(7), "tetragon": tercet.Tetragon(n_sample=3), "own": last_value}
    before, after = (
        backtest(models, table, cutoffs=["2024-03-25", cutoff], refit=refit).forecasts.query("unique_id != 'h'")
        for table in (data, changed)
    )
    assert len(before) == 2 * 6 * 7
    pd.testing.assert_frame_equal(before.drop(columns="y"), after.drop(columns="y"), check_exact=True)


def test_columns_reach_as_far_as_at_the_end_of_the_table():
    data = sales(items="a").assign(early=1.5, late=2.5, promised=3.5, slow=4.5)
    data.loc[115:, ["y", "price", "sky", "promised", "slow"]] = None
    data.loc[112:, "late"] = None
    calls = []
    result = backtest(spy(calls), data, 2, horizon=7, known="promised", delay={"slow": "2d"})
    expected = {"early": 5, "late": -3, "price": 0, "promised": 7, "sky": 0, "slow": -2}
    assert dict(zip(result.reach["column"], result.reach["min_reach"], strict=True)) == expected
    assert "Known 3 steps behind: 'late'" in repr(result)
    for history, future in calls:
        both = pd.concat([history, future], ignore_index=True)
        assert {name: both[name].last_valid_index() - history.index[-1] for name in expected} == expected
        assert "y" not in future
    assert list(calls[0][0].sky) == list(data.sky[:101])


def test_scores_match_their_definitions():
    data = sales()
    data.loc[[30, 117], "y"] = np.nan
    result = backtest({"zoo": Zoo(7), "last": last_value}, data, windows=2, level=[80])
    rows = result.forecasts
    assert len(rows) == 2 * 3 * 7 - 1
    change = data.groupby("unique_id").y.diff(7).abs()
    scale = [change[(data.unique_id == row.unique_id) & (data.ds <= row.cutoff)].mean() for row in rows.itertuples()]
    squared = [
        (change[(data.unique_id == row.unique_id) & (data.ds <= row.cutoff)] ** 2).mean() for row in rows.itertuples()
    ]
    error, low, high = rows.zoo - rows.y, rows["zoo-lo-80"], rows["zoo-hi-80"]
    losses = [
        np.maximum(q * (rows.y - f), (1 - q) * (f - rows.y)) for q, f in ((0.1, low), (0.5, rows.zoo), (0.9, high))
    ]
    expected = {
        "mae": error.abs().mean(),
        "rmse": np.sqrt((error**2).mean()),
        "mase": (error.abs() / scale).mean(),
        "rmsse": np.sqrt((error**2 / squared).groupby([rows.unique_id, rows.cutoff]).mean()).mean(),
        "wape": error.abs().sum() / rows.y.abs().sum(),
        "smape": (200 * error.abs() / (rows.y.abs() + rows.zoo.abs())).mean(),
        "bias": error.mean(),
        "pinball": np.mean(losses),
        "coverage-80": rows.y.between(low, high).mean(),
        "rows": len(rows),
    }
    scores = result.scores.set_index("model")
    assert list(scores.index) == ["zoo", "last", "seasonal_naive"]
    assert scores.loc["zoo"].to_dict() == pytest.approx(expected)
    assert scores.loc["last", ["pinball", "coverage-80"]].isna().all()
    assert scores.mae["seasonal_naive"] == pytest.approx(change[data.ds > rows.cutoff.min()].mean())
    by_series, by_step = (table.query("model == 'zoo'") for table in (result.scores_by_series, result.scores_by_step))
    np.testing.assert_allclose(by_series.mae, error.abs().groupby(rows.unique_id).mean()[by_series.unique_id])
    np.testing.assert_allclose(by_step.bias, error.groupby(rows.ds - rows.cutoff).mean())


def test_a_gap_skips_steps_and_an_array_gets_an_id():
    result = backtest(lambda history, future: [history["y"][-1]] * 3, np.arange(30.0), 2, horizon=3, gap=2)
    assert result.forecasts["cutoff"].to_list() == [21] * 3 + [24] * 3
    assert result.forecasts["unique_id"].unique().to_list() == ["y"]
    assert result.scores_by_step.filter(model="function")["step", "mae"].rows() == [(3, 3), (4, 4), (5, 5)]


def test_windows_of_a_day_follow_the_local_clock():
    stamps = pd.date_range("2024-03-01", "2024-04-02 23:00", freq="h", tz="Europe/Berlin")
    data = pd.DataFrame({"ds": stamps, "y": np.sin(np.arange(len(stamps)))})
    rows = backtest(spy([]), data, 5, horizon="1d").forecasts
    assert rows.groupby("cutoff").size().tolist() == [24, 24, 23, 24, 24]
    assert set(rows.cutoff.dt.hour) == {23}


def test_refit_keeps_a_model_for_some_windows_and_leaves_the_callers_alone():
    zoo = Zoo(7)
    always, second = (backtest(zoo, sales(), 3, refit=refit).forecasts for refit in (True, 2))
    same = np.isclose(always.forecast, second.forecast)
    assert pd.Series(same).groupby(always.cutoff).all().tolist() == [True, False, True]
    with pytest.raises(tercet.NotFittedError):
        zoo.predict()


def test_series_that_end_apart_can_be_cut_by_their_own_ends():
    data = sales().query("unique_id == 'a' or ds < '2024-02-15'")
    with pytest.warns(tercet.TercetWarning, match="only 1 of 3 series.*align="):
        backtest(last_value, data, 1, horizon=2)
    rows = backtest(last_value, data, 1, horizon=2, align="series").forecasts
    assert list(rows.groupby("unique_id").ds.max()) == list(data.groupby("unique_id").ds.max())


def test_a_function_may_answer_with_a_table_in_any_order():
    def shuffled(history, future):
        point = last_value(history, future) + future.ds.dt.day
        return future.assign(ets=point, **{"ets-lo-80": point - 1, "ets-hi-80": point + 1}).sample(
            frac=1, random_state=0
        )

    rows = backtest({"a": shuffled, "b": last_value}, sales(), 2, horizon=5).forecasts
    np.testing.assert_allclose(rows["a-hi-80"], rows.b + rows.ds.dt.day + 1)


def test_polars_and_wide_tables():
    wide = pl.from_pandas(sales().pivot(index="ds", columns="unique_id", values="y").reset_index())
    long = backtest(Zoo(7), sales()[["unique_id", "ds", "y"]], 2).forecasts
    rows = backtest(Zoo(7, target=list("abc")), wide, 2).forecasts
    assert rows.columns == list(long)
    np.testing.assert_array_equal(rows["forecast"], long.forecast)


def test_a_short_history_gets_fewer_windows_by_default():
    assert backtest(Zoo(30), sales()).forecasts.cutoff.nunique() == 2


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Zoo(), {}, "needs horizon="),
        (Zoo(7), {"windows": 40}, "holds 16 windows"),
        (Zoo(200), {}, "too few"),
        (Zoo(7), {"windows": 10**9}, "at most"),
        (Zoo(7), {"cutoffs": ["2030-01-01"]}, "before 2024-04-29"),
        (Zoo(7), {"cutoffs": []}, "cutoffs must hold"),
        (Zoo(7), {"cutoffs": "2024-03-01", "step": 2}, "takes the place"),
        (Zoo(7), {"delay": {"y": 2}}, "use gap="),
        (Zoo(7), {"delay": 2}, "must be a dict"),
        (Zoo(7), {"refit": 0}, "refit"),
        (Zoo(7), {"update": "yes"}, "update must be True or False"),
        (Zoo(7), {"step": "0d"}, "step='0d'"),
        (Zoo(7), {"hierarchy": [], "align": "series"}, "the same stamps"),
        (Zoo(7), {"hierarchy": [["sky"]]}, "'sky' changes within"),
        (Zoo(7), {"start": "2024-04-28"}, "too few to hold out horizon=7 with this start="),
        (Zoo(7), {"country": "DE"}, "give it to the model"),
        ({"a": Zoo(7), "b": Zoo(8)}, {}, "differ in horizon"),
        ({}, {}, "at least one"),
        ("zoo", {"horizon": 7}, "a model must be"),
        (Zoo, {"horizon": 7}, "a model must be"),
        (lambda history, future: [1.0], {"horizon": 7}, "gave 1 values"),
        (lambda history, future: np.full(21, np.nan), {"horizon": 7}, "blank or infinite"),
        (lambda history, future: future.assign(ds=history.ds[0], y=1), {"horizon": 7}, "no forecast for"),
    ],
)
def test_bad_requests_are_explained(model, options, message):
    with pytest.raises(tercet.TercetError, match=message):
        backtest(model, sales(), **options)


def test_a_function_may_return_a_slice_of_a_pandas_history():
    table = tercet.datasets.synthetic_load(days=30, ahead=0).to_pandas()[["ds", "y"]]
    result = tercet.backtest(lambda history, future: history["y"][-24:], table, horizon=24, windows=2)
    assert result.scores["mae"].nunique() == 1
