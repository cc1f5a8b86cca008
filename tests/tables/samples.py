"""Small tables whose right forecast is known."""

from dataclasses import replace

import numpy as np
import pandas as pd


def stamps(start, periods, freq, tz=None):
    return pd.date_range(start, periods=periods, freq=freq, tz=tz, unit="us")


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def series(ds, seed=0, **columns):
    """A wave of period 12 around 100."""
    wave = 100 + 10 * np.sin(np.arange(len(ds)) * np.pi / 6)
    return pd.DataFrame({"ds": ds, "y": wave + noise(len(ds), seed), **columns})


def days(count=120, seed=0, **columns):
    return series(stamps("2024-01-01", count, "D"), seed, **columns)


def panel(**tables):
    return pd.concat([table.assign(unique_id=name) for name, table in tables.items()], ignore_index=True)


def office_load(ds):
    """50, and 100 from 08:00 to 17:00 on the stamps' own clock."""
    return pd.DataFrame({"ds": ds, "y": office_hours(ds) + 0.1 * noise(len(ds))})


def office_hours(ds):
    hour = pd.DatetimeIndex(ds).hour
    return np.where((hour >= 8) & (hour < 18), 100.0, 50.0)


def weather_driven(count=200, ahead=7):
    """Daily history, its future, and the true values there. The target is 50 + 5 * temp."""
    temp = 3 * noise(count + ahead, 1)
    table = pd.DataFrame({"ds": stamps("2024-01-01", count + ahead, "D"), "temp": temp})
    data = table[:count].assign(y=50 + 5 * temp[:count] + 0.1 * noise(count))
    return data, table[count:].reset_index(drop=True), 50 + 5 * temp[count:]


def shuffled(table):
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def assert_same(left, right):
    pd.testing.assert_frame_equal(left, right, check_exact=True)


def assert_stamps(table, expected, column="ds"):
    assert list(pd.DatetimeIndex(table[column])) == list(pd.DatetimeIndex(expected))


def contents(batch):
    """All that a batch's series hold, for comparing two."""
    columns = [None, *range(len(batch.layout.predictors))]
    values = [batch.panel.values(index, column).tobytes() for index in range(len(batch.panel)) for column in columns]
    return values, batch.panel.starts().tolist(), batch.panel.keys().tolist(), np.array(batch.panel.steps()).tolist()


def tail(batch, rows):
    return replace(batch, panel=batch.panel.tail(rows))
