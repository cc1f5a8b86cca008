"""The filters, which every forecast starts from."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

import tercet
from zoo.samples import frame, monthly_panel, wander

FILTERS = {"Level(y)", "Trend(y, h)", "Season(y)"}


def panel_of(rows, freq):
    return pd.concat(frame(y, freq).assign(unique_id=number) for number, y in enumerate(rows))


@pytest.mark.parametrize("rows", [30, 36, 60])
def test_a_line_is_not_shared_with_a_repeat_of_last_year(rows):
    table = pd.DataFrame({"ds": pd.date_range("2020", periods=rows, freq="MS"), "y": np.arange(float(rows))})
    np.testing.assert_allclose(tercet.forecast(table, 2)["forecast"], [rows, rows + 1], atol=1e-3)


def test_their_forecast_is_a_level_a_trend_and_a_season():
    months = np.arange(108)
    level, season = 500 + 3.0 * months, 40 * np.sin(2 * np.pi * months / 12)
    y = level + season + np.random.default_rng(0).normal(0, 1, 108)
    rows = tercet.Zoo(12, scale="linear", effects=False).fit(frame(y[:96], "MS")).explain()
    parts = rows.pivot(index="ds", columns="term", values="contribution")
    assert set(parts) == FILTERS | {"Intercept", "Mean"}
    np.testing.assert_allclose(parts.sum(axis=1), (level + season)[96:], atol=3)
    np.testing.assert_allclose(parts["Level(y)"], level[95], rtol=0.01)
    np.testing.assert_allclose(parts["Trend(y, h)"], level[96:] - level[95], atol=3)
    np.testing.assert_allclose(parts["Season(y)"], season[96:], atol=8)


@pytest.mark.parametrize("gain", [0.05, 0.3, 0.9])
def test_they_are_about_as_good_as_the_true_model_when_that_is_fitted(gain):
    errors = np.random.default_rng(0).normal(size=(30, 121))
    levels = 100 + gain * errors.cumsum(axis=1)
    y = levels[:, :-1] + errors[:, 1:]
    ours = tercet.forecast(panel_of(y, "YS"), 1, pool=False)["forecast"]
    theirs = [ETSModel(each).fit(disp=False).forecast(1)[0] for each in y]
    assert 1 + np.mean((ours - levels[:, -1]) ** 2) < 1.05 * (1 + np.mean((theirs - levels[:, -1]) ** 2))


@pytest.mark.parametrize("with_predictor", [False, True])
@pytest.mark.parametrize(("freq", "rows"), [("MS", 18), ("MS", 26), ("QS", 9), ("15min", 102), ("D", 16)])
def test_short_series_have_no_term_twice_and_none_that_cancel(freq, rows, with_predictor):
    rng = np.random.default_rng(rows)
    table = panel_of(100 + np.array([10 * wander(rng, rows, 0.9) for _ in range(12)]), freq)
    terms = tercet.Zoo(6).fit(table.assign(x=rng.normal(size=len(table))) if with_predictor else table).terms()
    assert not terms.duplicated(["unique_id", "model", "term"]).any()
    assert terms.query("column == 'y'")["coefficient"].abs().max() < 10


def test_a_vote_has_no_unit():
    table = monthly_panel(20, 40)
    units = table["unique_id"].map(lambda name: 10.0 ** (int(name[1:]) - 8))
    plain, scaled = (tercet.forecast(each, 6, effects=False) for each in (table, table.assign(y=table["y"] * units)))
    np.testing.assert_allclose(scaled["forecast"] / np.repeat(units.unique(), 6), plain["forecast"], rtol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_forecast_equals_predict_after_leading_zeros(seed):
    rng = np.random.default_rng(seed)
    period, rows = rng.integers(5, 40), rng.integers(100, 500)
    y = 100 + 30 * np.sin(2 * np.pi * np.arange(rows) / period) + rng.normal(0, 8, rows)
    y[rng.integers(rows, size=3)] *= 3
    table = pd.DataFrame({"y": np.r_[np.zeros(rng.integers(50, 900)), y]}).rename_axis("ds").reset_index()
    pd.testing.assert_frame_equal(tercet.forecast(table, 10), tercet.Zoo(10).fit(table).predict())


def test_their_terms_cannot_be_made_from_a_column_alone():
    for term in FILTERS:
        with pytest.raises(tercet.OptionError, match="explain"):
            tercet.kernels.feature_matrix({"y": np.arange(9.0)}, [term])
