"""`over=` and `how=`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tercet
from tercet import Tetragon, Zoo

BAND = ["forecast-lo-80", "forecast", "forecast-hi-80"]
partial_periods = pytest.mark.filterwarnings("ignore:the forecast ends within")


def series(end="2024-03-31", freq="D", rows=400, tz=None, y=None):
    y = 100 + 5 * np.random.default_rng(0).normal(size=rows) if y is None else y
    return pd.DataFrame({"ds": pd.date_range(end=end, periods=rows, freq=freq, tz=tz), "y": y})


@pytest.mark.parametrize("model", [Zoo, Tetragon])
@pytest.mark.parametrize("how", ["sum", "mean", "max", "min"])
def test_a_period_has_the_distribution_of_its_paths(model, how):
    rng = np.random.default_rng(1)
    fitted = model(horizon=14).fit(series(y=100 + rng.normal(size=400).cumsum() + 2 * rng.normal(size=400)))
    weeks = fitted.predict(over="1w", how=how)
    assert weeks.ds.dt.strftime("%F").tolist() == ["2024-04-01", "2024-04-08"]
    paths = fitted.sample(8000)
    totals = paths.groupby([paths.ds >= "2024-04-08", "path"]).value.agg(how).unstack().to_numpy()
    expected = np.quantile(totals, [0.1, 0.5, 0.9], axis=1).T
    assert (np.abs(weeks[BAND] - expected) < 0.08 * np.ptp(expected, axis=1, keepdims=True)).all(axis=None)


def test_periods_of_one_step_are_the_plain_forecast():
    plain = tercet.forecast(series(), 5, quantiles=0.99)
    for over in (1, "1d"):
        pd.testing.assert_frame_equal(tercet.forecast(series(), 5, quantiles=0.99, over=over, how="max"), plain)


def test_the_sum_of_independent_steps_spreads_far_less_than_their_bands_added_up():
    rng = np.random.default_rng(0)
    panel = pd.concat(series(rows=1000, y=rng.normal(100, 5, 1000)).assign(unique_id=at) for at in range(40))
    low, total, high = tercet.forecast(panel, 16, over="all")[BAND].mean()
    assert total == pytest.approx(1600, rel=0.01)
    # Known errors would spread with the root of the steps. The level's error is shared by all 16, and adds to that.
    assert 4 < (high - low) / (2 * 1.28 * 5) < 7


def test_a_slow_seller_gets_the_sum_of_its_means_and_whole_quantiles():
    data = series(rows=1000, y=np.random.default_rng(0).poisson(0.3, 1000))
    total = tercet.forecast(data, 28, over="all", quantiles=0.95, point="mean").iloc[0]
    assert total.forecast == pytest.approx(tercet.forecast(data, 28, point="mean").forecast.sum())
    assert total["forecast-q-95"].is_integer()
    assert total["forecast-q-95"] == pytest.approx(stats.poisson.ppf(0.95, total.forecast), abs=3)


@partial_periods
@pytest.mark.parametrize(
    ("end", "freq", "horizon", "over", "starts", "steps"),
    [
        ("2024-03-27", "D", 11, "1w", ["2024-03-25", "2024-04-01"], [7, 7]),
        ("2024-03-27", "D", 10, "W-SAT", ["2024-03-24", "2024-03-31"], [7, 7]),
        ("2024-03-27", "D", 14, "7d", ["2024-03-28", "2024-04-04"], [7, 7]),
        ("2024-03-27", "D", 10, 4, ["2024-03-28", "2024-04-01", "2024-04-05"], [4, 4, 2]),
        ("2024-01-10", "D", 50, "1mo", ["2024-01-01", "2024-02-01"], [31, 29]),
        ("2024-03-27", "B", 7, "1w", ["2024-03-25", "2024-04-01"], [5, 5]),
        ("2024-02-29", "ME", 4, "1q", ["2024-01-31", "2024-04-30"], [3, 3]),
        ("2024-02-01", "MS", 16, "YE-JUN", ["2023-07-01", "2024-07-01"], [12, 12]),
        ("2024-03-27 09:00", "h", 38, "1d", ["2024-03-27", "2024-03-28"], [24, 24]),
        ("2024-03-27 09:00", "h", 6, "4h", ["2024-03-27 08:00", "2024-03-27 12:00"], [4, 4]),
        ("2024-03-27 09:00", "h", 10, "5h", ["2024-03-27 10:00", "2024-03-27 15:00"], [5, 5]),
    ],
)
def test_periods_follow_the_calendar_and_count_their_observed_part(end, freq, horizon, over, starts, steps):
    result = tercet.forecast(series(end, freq, 100, y=1.5), horizon, over=over)
    assert result.ds.tolist() == [pd.Timestamp(start) for start in starts]
    np.testing.assert_allclose(result[BAND], 1.5 * np.array([steps] * 3).T)


def test_days_and_hours_follow_the_local_clock():
    data = series("2024-10-25 23:00", "30min", 500, "Europe/Berlin", y=0.5)
    np.testing.assert_allclose(tercet.forecast(data, 147, over="1d").forecast, [24, 24, 25, 24])
    np.testing.assert_allclose(tercet.forecast(data, 147, over="1h").forecast, np.ones(74))


def test_an_observed_peak_stands_and_an_observed_part_adds_no_doubt():
    data = series("2024-03-29")
    data.loc[398, "y"] = 140
    assert tercet.forecast(data, 2, over="1w", how="max")[BAND].to_numpy().tolist() == [[140] * 3]
    week, rest = (tercet.forecast(data, 2, over=over)[BAND] for over in ("1w", "all"))
    np.testing.assert_allclose(week, rest + data.y[-5:].sum())
    np.testing.assert_allclose(tercet.forecast(data, 2, over="1w", how="mean")[BAND], week / 7)


def test_neither_a_blank_nor_a_gap_makes_a_sum_short():
    data = series("2024-03-27", y=2.0)
    data.loc[398, "y"] = np.nan
    np.testing.assert_allclose(tercet.forecast(data, 2, gap=2, over="1w").forecast, [14])
    np.testing.assert_allclose(tercet.forecast(data, 7, gap=4, over="1w").forecast, [14])


def test_only_the_stamps_of_future_are_counted():
    future = pd.DataFrame({"ds": pd.to_datetime(["2024-04-01", "2024-04-03", "2024-04-21"])})
    result = tercet.forecast(series(y=2.0), future=future, over="1w")
    assert result.ds.dt.day.tolist() == [1, 15]
    np.testing.assert_allclose(result.forecast, [4, 2])


def test_a_period_that_the_horizon_cuts_short_is_pointed_out():
    with pytest.warns(tercet.TercetWarning, match="ends within the period from 2024-04-08"):
        assert len(tercet.forecast(series(), 10, over="1w")) == 2


@pytest.mark.parametrize("model", [Zoo, Tetragon])
def test_a_loaded_model_never_counts_less_of_a_year_than_was_observed(model, tmp_path):
    data = series("2023-12-30 23:00", "h", 9000)
    model(horizon=24).fit(data).save(tmp_path / "model")
    loaded = tercet.load(tmp_path / "model")
    expected = data.y[data.ds >= "2023"].sum() + 2400
    assert loaded.predict(data, over="1y").forecast[0] == pytest.approx(expected, rel=1e-3)
    try:
        alone = loaded.predict(over="1y").forecast[0]
    except tercet.DataError as error:
        alone = expected if "pass the whole history" in str(error) else None
    assert alone == pytest.approx(expected, rel=1e-3)


def test_totals_do_not_depend_on_the_threads():
    data = tercet.datasets.synthetic_sales(days=120, ahead=0, stores=2, items=3)["store", "item", "ds", "y"]
    one, two = (tercet.forecast(data, 14, id=["store", "item"], over=7, threads=threads) for threads in (1, 2))
    assert one.height == 12
    assert one.equals(two)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (series(), {"over": "1h"}, "over='1h' is shorter than the data's step"),
        (series(), {"over": "0d"}, "is no period"),
        (series(), {"over": 0}, "over must be a whole number"),
        (series(), {"over": "fortnight"}, "neither a span"),
        (series(), {"over": 7, "how": "median"}, "how must be one of 'sum', 'mean', 'max', 'min'"),
        (series(), {"how": "max"}, "pass over="),
        (np.arange(30.0), {"over": "1w"}, "rows have no dates"),
    ],
)
def test_bad_periods_are_explained(data, options, message):
    with pytest.raises(tercet.OptionError, match=message):
        tercet.forecast(data, 7, **options)
