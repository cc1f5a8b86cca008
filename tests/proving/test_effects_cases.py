"""Generated cases of calendars, predictors and sparse demand, each with its right result."""

import numpy as np
import pandas as pd
import pytest

import tercet

from .cases import between, days, days_from, first_days, forecast, near, noisy, panel, under, week

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")


def ramadan_months(rng):
    daily, eid = pd.date_range("2010-01-01", "2023-12-31"), first_days("ID", "Fitr", range(2009, 2025))
    gap = days_from(daily, eid)
    mean = pd.Series(np.where((gap < 0) & (gap >= -30), 250, 100.0), daily).resample("MS").sum()
    return mean, noisy(mean, 0.04, rng)


def test_ramadan_in_monthly_data_from_the_country(rng):
    """Sales are 2.5 times as high in the 30 days before Eid al-Fitr. There are 13 years, and `country="ID"` alone."""
    mean, y = ramadan_months(rng)
    near(forecast(mean.index, y, 12, country="ID").f, mean[-12:], 0.2)


def test_diwali_builds_up_for_three_weeks(rng):
    """Sales climb to 3 times over the 21 days before Diwali and halve for a week after; `events=` has that window."""
    ds, diwali = pd.date_range("2019-01-01", "2024-11-20"), first_days("IN", "Diwali", range(2019, 2025))
    gap = days_from(ds, diwali)
    mean = 500 * week(ds) * np.select([(gap >= -21) & (gap <= 0), (gap > 0) & (gap <= 7)], [3 + 2 * gap / 21, 0.5], 1)
    events = pd.DataFrame({"name": "Diwali", "ds": diwali, "before": 21, "after": 7})
    near(forecast(ds, noisy(mean, 0.05, rng), 56, events=events).f, mean[-56:], 0.15)


def test_chinese_new_year_in_monthly_data(rng):
    """Output is 40% from 4 days before Chinese New Year to 14 after, so January and February trade places."""
    daily = pd.date_range("2006-01-01", "2023-06-30")
    gap = days_from(daily, first_days("CN", "Chinese New Year", range(2006, 2024)))
    mean = pd.Series(np.where((gap >= -4) & (gap <= 14), 40, 100.0), daily).resample("MS").sum()
    near(forecast(mean.index, noisy(mean, 0.02, rng), 6, country="CN").f, mean[-6:], 0.08)


def test_shutdown_has_no_weekly_pattern(rng):
    """A plant idles at one load through three summer weeks that move each year and are listed in `events=`."""
    ds = pd.date_range("2020-01-01", "2024-08-31")
    shut = pd.DatetimeIndex(
        np.concatenate(
            [days(21, start) for start in ["2020-07-13", "2021-07-26", "2022-07-11", "2023-07-31", "2024-07-22"]]
        )
    )
    mean = np.where(ds.isin(shut), 200, np.where(ds.day_of_week < 5, 1000, 350))
    near(
        forecast(ds, noisy(mean, 0.04, rng), 62, events=pd.DataFrame({"name": "Shutdown", "ds": shut})).f,
        mean[-62:],
        0.2,
    )


def test_advertising_that_acts_weeks_later(rng):
    """Spend that is planned ahead lifts weekly sales two, three and four weeks on."""
    ds, spend = pd.date_range("2021-01-03", periods=169, freq="W"), (rng.random(169) < 0.25) * rng.uniform(50, 100, 169)
    spend[152:] = np.where(np.isin(np.arange(17), [5, 11]), 80, 0)
    mean = 1000 + np.convolve(spend, [0, 0, 5, 3, 1.5])[:169]
    near(forecast(ds, noisy(mean, 0.03, rng), 13, {"spend": spend}).f, mean[-13:], 0.1)


def test_kick_off_at_any_hour(rng):
    """Traffic triples at a flagged kick-off, at any hour, and fades over the next hours."""
    ds, start = pd.date_range("2024-01-01", periods=24 * 122, freq="h"), np.zeros(24 * 122, bool)
    start[24 * np.arange(1, 120, 3) + rng.integers(8, 22, 40)] = start[24 * 121 + 14] = True
    mean = (100 + 40 * np.sin(2 * np.pi * (ds.hour.values - 9) / 24)) * (1 + np.convolve(start, [2, 1, 0.5])[: len(ds)])
    near(forecast(ds, noisy(mean, 0.04, rng), 48, {"kick_off": start}).f, mean[-48:], 0.2)


def test_november_and_december_seen_twice(rng):
    """A shop's traffic triples in November and December; the daily history holds two such seasons."""
    ds = pd.date_range("2022-06-01", "2025-01-31")
    mean = 1000 * week(ds) * np.where(ds.month >= 11, 3, 1)
    out = forecast(ds, noisy(mean, 0.05, rng), 123)
    near(out.f.resample("MS").sum(), pd.Series(mean, ds)[-123:].resample("MS").sum(), 0.12)


def test_stock_for_lumpy_orders(rng):
    """100 parts sell about 10 units once a month; the 0.95 quantile of four weeks should cover about that often."""

    def draw(count):
        return (rng.random((100, count)) < 1 / 30) * (5 + rng.poisson(5, (100, count)))

    out = tercet.forecast(panel(days(730), draw(730)), 28, over="all", quantiles=[0.95])
    between(np.mean([draw(28).sum(axis=1) <= out["forecast-q-95"].to_numpy() for _ in range(100)]), 0.92, 0.98)


def test_order_every_fourth_week(rng):
    """One customer orders about 120 every fourth week, and nothing between."""
    due = np.arange(116) % 4 == 1
    out = forecast(pd.date_range("2022-01-02", periods=116, freq="W"), due * rng.poisson(120, 116), 12)
    near(out.f[due[-12:]], 120, 0.25)
    under(out.f[~due[-12:]], 15)


def test_closed_store_in_a_hierarchy(rng):
    """One of six stores has sold nothing for ten days, and another never opens on Sundays."""
    ds = days(514)
    mean = np.outer([300, 100, 100, 100, 100, 100], week(ds))
    mean[0, 490:], mean[1, ds.day_of_week == 6] = 0, 0
    table = panel(ds[:500], rng.poisson(mean[:, :500]))
    out, plain = tercet.forecast(table, 14, hierarchy=[]), tercet.forecast(table, 14, point="mean")
    under(out.forecast[out.unique_id == 0].mean(), plain.forecast[plain.unique_id == 0].mean() + 3)
    under(out.forecast[(out.unique_id == 1) & (out.ds.dt.day_of_week == 6)], 1)
    near(out.forecast[out.unique_id > 1], mean[2:, 500:].ravel(), 0.1)


def test_one_promoted_item_in_a_hierarchy(rng):
    """A promotion that triples one of eight items stays with that item once all add up."""
    ds, level = pd.date_range("2021-01-03", periods=160, freq="W"), np.array([400, 50, 80, 100, 120, 150, 200, 300])
    promo = rng.random((8, 160)) < 0.08
    promo[:, 156:] = False
    promo[0, 157] = True
    mean = level[:, None] * np.where(promo, np.array([3, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2])[:, None], 1)
    table = panel(ds, mean * rng.normal(1, 0.05, mean.shape)).assign(promo=promo.ravel())
    out = tercet.forecast(table[table.ds < ds[156]], future=table[table.ds >= ds[156]].drop(columns="y"), hierarchy=[])
    near(out.dropna(subset="unique_id").sort_values(["unique_id", "ds"]).forecast, mean[:, 156:].ravel(), 0.12)


def test_one_large_week_is_no_yearly_effect(rng):
    """A first order of 1,700, one week of net returns, and 20 weeks with no sale."""
    y = np.r_[1700, rng.poisson(30 * rng.gamma(0.4, 2.5, 32)), np.zeros(24)]
    y[21] = -40
    under(np.abs(forecast(pd.date_range("2010-12-12", periods=57, freq="W"), y, 4).f), 40)


def test_sites_that_opened_late(rng):
    """420 sparse monthly series with no season, at 60 sites that each report zeros until they open."""
    site = np.repeat(np.arange(60), 7)
    sold = (rng.random((420, 30)) < 0.45) * np.ceil(rng.lognormal(2, 0.7, (420, 1)) * rng.lognormal(0, 1, (420, 30)))
    sold *= np.arange(30) >= rng.integers(0, 16, 60)[site, None]
    out = tercet.forecast(panel(pd.date_range("2016-01-01", periods=30, freq="MS"), sold, site=site.astype(str)), 12)
    under(out.groupby("unique_id").forecast.max() / sold.max(axis=1).clip(1), 1.5)


def test_peak_that_300_items_saw_twice(rng):
    """Every item sold 2.5 times as much in the week of 15 November, in both of its years."""
    ds, rate = pd.date_range("2021-04-12", "2023-11-20", freq="W-MON"), rng.lognormal(1, 0.7, (300, 1))
    table = panel(
        ds, rng.poisson(rate * np.where(ds.isin(pd.to_datetime(["2021-11-15", "2022-11-14", "2023-11-13"])), 2.5, 1))
    )
    near(tercet.forecast(table[table.ds < ds[-3]], 3).groupby("ds").forecast.sum() / rate.sum(), [1, 2.5, 1], 0.2)


def test_capacity_in_a_hierarchy(rng):
    """One of three plants doubles, or shuts."""
    for size in (200, 0):
        table = panel(days(414), rng.normal(40, 3, (3, 414))).assign(size=100.0)
        table.loc[table.ds >= days(414)[400], "y"] = np.nan
        table.loc[table.y.isna() & (table.unique_id == 0), "size"] = size
        out = tercet.forecast(table, capacity="size", hierarchy=[])
        near(out.forecast[out.unique_id.isna()], 80 + 0.4 * size, 0.05)


def test_category_that_acts_two_steps_later(rng):
    kind = rng.choice(list("abc"), 600)
    mean = 50 + 10 * (np.roll(kind, 2) == "b")
    under(np.abs(forecast(days(600), mean + rng.normal(0, 1, 600), 14, {"kind": kind}).f - mean[-14:]), 2.5)
