"""Holidays, events and recurring days are planted in noise, and the forecast must show them."""

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

import tercet

WEEK = np.array([1.0, 0.95, 0.95, 1.0, 1.15, 1.3, 0.8])


def noisy(mean, share, seed=0):
    mean = np.asarray(mean, float)
    return mean * (1 + share * np.random.default_rng(seed).standard_normal(len(mean)))


def forecast(ds, y, horizon, known=None, **options):
    """The forecast of the last rows, by stamp."""
    table = pd.DataFrame({"ds": ds, "y": np.asarray(y, float), **(known or {})})
    future = table[-horizon:].drop(columns="y") if known else None
    return tercet.forecast(table[:-horizon], horizon, future=future, **options).set_index("ds")["forecast"]


def assert_follows(ds, mean, horizon, share, noise=0.03, known=None, **options):
    made = forecast(ds, noisy(mean, noise), horizon, known, **options)
    np.testing.assert_allclose(made, np.asarray(mean)[-horizon:], rtol=share, atol=1e-9)


def on(ds, month, day):
    return (ds.month == month) & (ds.day == day)


def from_easter(ds):
    return np.array([(day.date() - easter(day.year)).days for day in ds])


def is_holiday(ds, country):
    calendar = holidays.country_holidays(country)
    return np.array([day in calendar for day in ds.date])


@pytest.mark.parametrize("country", ["US", "PL", None])
@pytest.mark.parametrize("start", ["2020-01-01", "2023-06-01"])
def test_a_shop_that_shuts_on_christmas_day_only(country, start):
    ds = pd.date_range(start, "2024-12-31")
    assert_follows(ds, 1000 * WEEK[ds.day_of_week] * ~on(ds, 12, 25), 21, 0.1, 0.05, country=country)


@pytest.mark.parametrize(
    ("month", "day", "factor", "years"), [(2, 14, 5, 5), (11, 11, 3, 2), (7, 24, 0.4, 3), (9, 3, 0, 3)]
)
def test_a_date_that_recurs_is_found(month, day, factor, years):
    ds = pd.date_range(end=pd.Timestamp(2024, month, day) + pd.Timedelta(days=10), periods=365 * years + 60)
    assert_follows(ds, 100 * WEEK[ds.day_of_week] * np.where(on(ds, month, day), factor, 1), 21, 0.15, 0.05)


def test_one_wild_day_does_not_recur():
    ds = pd.date_range("2021-01-01", "2024-06-20")
    made = forecast(ds, noisy(np.where(ds == "2023-06-12", 900, 100), 0.05), 14)
    np.testing.assert_allclose(made, 100, rtol=0.06)


@pytest.mark.parametrize(
    ("end", "is_special"),
    [
        ("2024-05-20", lambda ds: (ds.month == 5) & (ds.day_of_week == 6) & (ds.day >= 8) & (ds.day <= 14)),
        ("2024-12-05", lambda ds: (ds.month == 11) & (ds.day_of_week == 4) & (ds.day >= 23) & (ds.day <= 29)),
        ("2024-02-20", lambda ds: from_easter(ds) == -47),
        ("2024-04-05", lambda ds: from_easter(ds) == -2),
        ("2024-09-05", lambda ds: ds.isin(pd.date_range("2018", "2025", freq="BME"))),
        ("2024-06-10", lambda ds: ds.isin(pd.date_range("2018", "2025", freq="BMS"))),
        ("2024-06-30", lambda ds: ds.day == 25),
    ],
    ids=["mothers_day", "black_friday", "carnival", "good_friday", "last_working_day", "first_working_day", "pay_day"],
)
def test_a_day_that_moves_is_found(end, is_special):
    ds = pd.date_range("2019-01-01", end)
    assert_follows(ds, 500 * WEEK[ds.day_of_week] * np.where(is_special(ds), 2.5, 1), 14, 0.12)


def test_named_days_have_effects_of_their_own():
    ds = pd.date_range("2020-01-01", "2024-12-31")
    kinds = [(ds.month == 11) & (ds.day_of_week == 4) & (ds.day >= 23) & (ds.day <= 29), on(ds, 12, 25)]
    known = {"event": np.select(kinds, ["Black Friday", "Christmas"], "")}
    assert_follows(
        ds, 1000 * WEEK[ds.day_of_week] * np.select(kinds, [4, 0.1], 1), 45, 0.15, 0.05, known, holiday="event"
    )


def test_a_holiday_that_was_never_seen_acts_as_holidays_do():
    ds = pd.date_range("2024-01-08", "2024-10-10")
    assert_follows(ds, np.where(is_holiday(ds, "DE") | (ds.day_of_week > 4), 400, 1000), 14, 0.12, country="DE")


def test_a_bridge_day_is_half_a_holiday():
    ds = pd.date_range("2019-01-01", "2024-05-15")
    is_off = is_holiday(ds, "FR") | (ds.day_of_week > 4)
    is_bridge = ~is_off & np.roll(is_off, 1) & np.roll(is_off, -1)
    assert is_bridge[-14:].any()
    assert_follows(ds, np.select([is_off, is_bridge], [400, 700], 1000), 14, 0.1, country="FR")


@pytest.mark.parametrize("country", ["EG", "IL"])
def test_the_weekend_is_the_countrys_own(country):
    ds, calendar = pd.date_range("2021-01-01", "2025-12-31"), holidays.country_holidays(country)
    assert_follows(ds, np.where([calendar.is_working_day(day) for day in ds.date], 100, 60), 365, 0.15, country=country)


def test_a_holiday_does_not_lower_the_next_week():
    ds = pd.date_range("2023-01-01", "2024-11-17")
    wander = np.r_[np.random.default_rng(1).normal(0, 0.015, len(ds) - 28), np.zeros(28)].cumsum()
    mean = 1000 * np.where(is_holiday(ds, "ES") | (ds.day_of_week > 4), 0.5, 1) * np.exp(wander)
    assert forecast(ds, noisy(mean, 0.01), 14, country="ES").sum() == pytest.approx(mean[-14:].sum(), rel=0.025)


@pytest.mark.parametrize("freq", ["D", "W", "MS", "QS"])
def test_the_holiday_column_acts_at_any_frequency(freq):
    ds, shut = (
        pd.date_range("1990-01-01", periods=169, freq=freq),
        np.isin(np.arange(169), [99, 106, 117, 131, 140, 148, 162]),
    )
    assert_follows(ds, np.where(shut, 100, 1000), 13, 0.15, 0.05, {"shut": shut}, holiday="shut")


@pytest.mark.parametrize(("freq", "offset"), [("W-MON", -6), ("W-SUN", 0), ("W-FRI", -2)])
def test_easter_in_weekly_data(freq, offset):
    ds = pd.date_range("2016-01-04", "2025-05-26", freq=freq)
    assert_follows(ds, np.where(from_easter(ds) == offset, 1600, 1000), 13, 0.1, country="DE")


def test_a_peak_keeps_its_date_after_a_year_of_53_weeks():
    ds = pd.date_range("2006-01-02", "2017-01-30", freq="W-MON")
    assert_follows(ds, np.where((ds.month == 12) & (ds.day >= 14) & (ds.day <= 20), 2000, 1000), 13, 0.15)


@pytest.mark.parametrize("freq", ["MS", "ME", "QS", "QE"])
def test_a_month_sells_as_much_as_its_days(freq):
    days = pd.date_range("2005-01-01", "2024-12-31")
    daily = pd.Series(np.where(days.day_of_week < 5, 100.0, 0) + 600 * (from_easter(days) == -2), days)
    sums = daily.resample(freq).sum()
    assert_follows(sums.index, sums.to_numpy(), 12, 0.012, 0.003)


@pytest.mark.parametrize("adds", [False, True])
def test_the_yearly_shape_of_a_series_that_grows(adds):
    ds = pd.date_range("2020-01-01", "2024-03-31")
    level, shape = np.linspace(100, 400, len(ds)), np.sin(2 * np.pi * ds.day_of_year / 365.25)
    assert_follows(ds, level + 50 * shape if adds else level * (1 + 0.3 * shape), 90, 0.04, 0.01)


@pytest.mark.parametrize("freq", ["D", "W"])
def test_an_off_season_returns(freq):
    ds = pd.date_range("2020-04-01", "2024-01-31", freq=freq)
    made = forecast(ds, noisy(np.where((ds.month > 10) | (ds.month < 4), 0, 300), 0.05), int((ds > "2023-10-01").sum()))
    assert (made["2023-11-15":] == 0).all()
    np.testing.assert_allclose(made[:"2023-10-20"], 300, rtol=0.1)


@pytest.mark.parametrize("freq", ["D", "W-MON", "W-SUN", "h"])
@pytest.mark.parametrize("label", ["left", "right"])
def test_an_event_and_its_window(freq, label):
    hours = pd.date_range("2022-01-03", "2024-06-30 23:00", freq="h")
    fairs = pd.to_datetime(
        ["2022-03-09", "2022-07-21", "2022-11-05", "2023-02-14", "2023-05-29", "2023-10-13", "2024-06-19"]
    )
    lift = sum(
        size * hours.floor("D").isin(fairs + pd.Timedelta(days=shift))
        for shift, size in [(-2, 0.5), (-1, 0.5), (0, 2), (1, -0.4)]
    )
    side = label if freq[0] == "W" else "left"
    sums = pd.Series(100.0 * (1 + lift), hours).resample(freq, label=side, closed=side).mean()[1:-1]
    events = pd.DataFrame({"name": "Fair", "ds": fairs, "before": 2, "after": 1})
    assert_follows(sums.index, sums.to_numpy(), int((sums.index > "2024-06-08").sum()), 0.08, 0.01, events=events)


def test_dictionaries_that_are_left_out_give_no_effects():
    ds = pd.date_range("2020-01-01", "2024-02-20")
    y = noisy(np.where(on(ds, 2, 14), 500, 100), 0.05)
    assert forecast(ds, y, 14, transformations=["intercept", "time_offsets"]).max() < 120


@pytest.mark.parametrize(("freq", "rows", "horizon"), [("D", 900, 28), ("W", 200, 13), ("MS", 110, 12), ("MS", 28, 12)])
def test_effects_that_are_not_there_vanish(freq, rows, horizon):
    rng, count = np.random.default_rng(0), 200
    y = 100 * np.exp(rng.normal(0, 0.02, (count, rows)).cumsum(axis=1) + rng.normal(0, 0.05, (count, rows)))
    table = pd.DataFrame({"unique_id": np.repeat(np.arange(count), rows), "y": y.ravel(), "x": rng.normal(size=y.size)})
    table["ds"] = np.tile(pd.date_range("2010-01-01", periods=rows, freq=freq), count)
    is_ahead = np.tile(np.arange(rows) >= rows - horizon, count)

    def error(**options):
        made = tercet.forecast(table[~is_ahead], future=table[is_ahead].drop(columns="y"), country="US", **options)
        return np.abs(np.log(made["forecast"].to_numpy() / table["y"][is_ahead].to_numpy())).mean()

    for pool in (True, False):
        assert error(pool=pool) < 1.01 * error(pool=pool, effects=False)
