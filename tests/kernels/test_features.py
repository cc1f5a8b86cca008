import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tercet
from reference import features as twin
from tercet.kernels import feature_matrix, gram_matrix

sizes = st.integers(1, 30)


@given(st.integers(1, 200), sizes, sizes, st.integers(2, 13), st.integers(-3, 9), st.sampled_from([1e-9, 1, 1e12]))
def test_averages_agree_with_their_twins(rows, window, seasons, period, lag, scale):
    x = scale * np.random.default_rng(rows).normal(size=rows).cumsum()
    t = f"t{-lag:+}"
    expected = {
        f"y({t})": x,
        f"SMA_y({t}, w={window})": twin.sma(x, window),
        f"EMA_y({t}, w={window})": twin.ema(x, window),
        f"SeasonalEMA_y({t}, w={seasons}×{period})": twin.seasonal_ema(x, seasons, period),
        f"Surprise_y({t}, w={window}, from={seasons}×{period})": twin.surprise(x, window, seasons, period),
        f"Level_y({t}, w={window}, less={seasons}×{period})": twin.level(x, window, seasons, period),
        f"Slope_y({t}, w={window}, of={period})": twin.slope(x, window, period),
        f"Median_y({t}, w={seasons // 2 + seasons % 2}×{period})": twin.median(x, seasons // 2 + seasons % 2, period),
    }
    wanted = np.column_stack([twin.lagged(values, lag) for values in expected.values()])
    np.testing.assert_allclose(feature_matrix(x, list(expected)), wanted, atol=1e-10 * scale)
    index = feature_matrix(x, [f"Season_y(t, w={seasons}×{period})"])[:, 0]
    np.testing.assert_allclose(
        index, twin.lagged(twin.season(x, seasons, period), period - period // 2), atol=1e-10 * scale
    )


def test_a_large_offset_costs_no_precision():
    x = np.random.default_rng(0).normal(size=20_000)
    terms = ["SMA_y(t, w=24)", "EMA_y(t, w=168)"]
    np.testing.assert_allclose(feature_matrix(x + 1e9, terms) - 1e9, feature_matrix(x, terms), atol=1e-6)


def test_shapes_and_calendar_terms_agree_with_pandas():
    rng = np.random.default_rng(1)
    time = pd.date_range("2023-12-01", periods=3000, freq="h")
    temp, sky = rng.normal(15, 8, 3000), rng.choice(["rain", "sun"], 3000)
    holiday = time.normalize().isin(pd.to_datetime(["2023-12-25", "2024-01-06"]))
    hours, off = time.to_numpy().astype("M8[h]").astype(float), (holiday | (time.day_of_week >= 5)).astype(float)
    expected = {
        "Intercept": np.ones(3000),
        "temp": temp,
        "max(0, temp(t) - 18.5)": np.maximum(0, temp - 18.5),
        "max(0, temp(t) + 2)": np.maximum(0, temp + 2),
        "max(0, 12 - temp(t-1))": np.maximum(0, 12 - twin.lagged(temp, 1)),
        "sky(t) = rain": sky == "rain",
        "DoW(t) = Mon": time.day_of_week == 0,
        "DoW(t-24) ≤ Fri": twin.lagged(time.day_of_week.to_numpy() <= 4, 24),
        "Month ≤ Mar": time.month <= 3,
        "PublicHoliday(t+24)": twin.lagged(off, -24),
        "WeekdayHoliday(t)": holiday & (time.day_of_week < 5),
        "YearEnd(t)": (time >= "2023-12-24") & (time < "2024-01-02"),
        "Sin(24, hours)": np.sin(2 * np.pi * hours / 24),
        "Sin(8766, hours)": np.sin(2 * np.pi * hours / 8766),
        "Cos(1, year)": np.cos(2 * np.pi * hours / 8766),
        "Sin(3.5, days)": np.sin(2 * np.pi * hours / 84),
        "Cos(37.5, steps)": np.cos(2 * np.pi * np.arange(3000) / 37.5),
        "Trend(day)": (hours - hours[-1]) / 24,
        "(temp(t) - 15) × PublicHoliday(t)": (temp - 15) * off,
        "temp(t-h-1)": twin.lagged(temp, 31),
        "temp(t-24⌈h/24⌉-24)": twin.lagged(temp, 72),
        "h · temp(t-h)": 30 * twin.lagged(temp, 30),
    }
    found = feature_matrix({"temp": temp, "sky": sky}, list(expected), time=time, holiday=holiday, step=30)
    np.testing.assert_allclose(found, np.column_stack(list(expected.values())), atol=1e-9)


def test_averages_of_like_days_agree_with_their_twins():
    time = pd.date_range("2024-01-01", periods=500, freq="4h")
    x, holiday = np.random.default_rng(0).normal(size=500), time.day == 10
    typical = twin.like_days(x, holiday | (time.day_of_week >= 5), 4, 6)
    terms = ["LikeDays_y(t-6, w=4×6)", "LikeDaysSurprise_y(t, w=3, from=4×6)"]
    expected = np.column_stack([typical, twin.ema(np.nan_to_num(x - typical), 3)])
    np.testing.assert_allclose(feature_matrix(x, terms, time=time, holiday=holiday), expected, atol=1e-12)


def test_averages_go_on_through_a_hole():
    found = feature_matrix([np.nan, 2, np.nan, 8], ["SMA_y(t, w=2)"])[:, 0]
    np.testing.assert_array_equal(found, [np.nan, 2, np.nan, 5])


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (["wind(t-1)"], "'wind'"),
        (["DoW(t) = Mon"], "time="),
        (["SMA_y(t, w=0)"], "window"),
        (["y(t-99999999999)"], "out of range"),
        (["Median_y(t, w=99×1)"], "median"),
        (["SMA_y(t, w=2×3)"], "numbers"),
        (["Sin(0, steps)"], "period"),
        (["Month ≤ Mon"], "Jan"),
        (["y(t) = rain"], "holds numbers"),
        ("y(t-1)", "list of terms"),
        (["Fourier(24)"], "harmonics"),
    ],
)
def test_a_bad_term_is_named(terms, message):
    with pytest.raises(tercet.OptionError, match=message):
        feature_matrix(np.arange(5), terms)


@given(st.integers(0, 2000), st.integers(1, 70))
def test_the_gram_product_agrees_with_its_twin(rows, columns):
    rng = np.random.default_rng(rows)
    matrix, weights = rng.normal(size=(rows, columns)) * 10.0 ** rng.integers(-6, 7, columns), rng.random(rows)
    matrix[:, -1] = 3 * matrix[:, 0]
    expected = twin.gram(matrix, weights)
    lengths = np.sqrt(np.diag(expected))
    assert (np.abs(gram_matrix(matrix, weights) - expected) <= 1e-5 * np.outer(lengths, lengths)).all()
    np.testing.assert_array_equal(gram_matrix(matrix, threads=1), gram_matrix(matrix, threads=3))
