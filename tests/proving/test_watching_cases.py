"""Generated cases of alarms, each with its right result."""

import holidays
import numpy as np
import pandas as pd

import tercet

from .cases import between, noisy, panel, under


def test_quiet_holiday_is_no_alarm(rng):
    """Hourly requests on a public holiday look like a Sunday's, as on all earlier ones."""
    ds, calendar = pd.date_range("2023-01-02", "2024-05-31 23:00", freq="h"), holidays.country_holidays("US")
    working = np.array([calendar.is_working_day(day) for day in ds.date])
    mean = 200 + np.where(working, 1000, 200) * np.exp(-(((ds.hour.values - 13) / 4) ** 2))
    table = pd.DataFrame({"ds": ds, "y": noisy(mean, 0.05, rng)})
    found = tercet.Zoo(24, country="US").fit(table[:-168]).anomalies(table[-168:], level=99.9)
    under(len(found), 3)


def test_checkouts_stop_for_an_afternoon(rng):
    """Counts of about 5 an hour by day are 0 from noon to 18:00, which chance would never give."""
    ds = pd.date_range("2024-01-01", periods=24 * 100, freq="h")
    y = rng.poisson(0.2 + 6 * np.exp(-(((ds.hour.values - 14) / 5) ** 2)))
    y[-12:-6] = 0
    table = pd.DataFrame({"ds": ds, "y": y})
    assert tercet.Zoo(24).fit(table[:-48]).anomalies(table[-48:], level=99.9).ds.isin(ds[-12:-5]).any(), "no alarm"


def test_alarm_ends_with_its_fault(rng):
    """An excursion of 30 rows in white noise."""
    table = pd.DataFrame(
        {"ds": pd.date_range("2024-03-04", periods=288 * 23, freq="5min"), "y": rng.normal(10, 1, 288 * 23)}
    )
    table.loc[6068:6097, "y"] += 10
    between(len(tercet.Zoo(1).fit(table[:6048]).anomalies(table[6048:], level=99.9)), 25, 42)


def test_random_walk_is_no_fault(rng):
    table = panel(pd.date_range("2024-01-01", periods=2000, freq="h"), 500 + rng.normal(size=(6, 2000)).cumsum(axis=1))
    under(len(tercet.Zoo(1).fit(table).anomalies(level=99.9)) / len(table), 0.01)


def test_nightly_job_that_starts_a_little_early_or_late(rng):
    table = pd.DataFrame(
        {"ds": pd.date_range("2024-03-04", periods=288 * 28, freq="5min"), "y": rng.normal(10, 1, 288 * 28)}
    )
    table.loc[288 * np.arange(28) + 36 + rng.integers(-2, 3, 28), "y"] += 60
    found = tercet.Zoo(1).fit(table[: 288 * 21]).anomalies(table[288 * 21 :], level=99.9)
    under((found.actual > 40).sum(), 1)
