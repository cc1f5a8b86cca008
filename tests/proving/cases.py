"""What the cases share: small generators, and comparisons."""

import holidays
import numpy as np
import pandas as pd

import tercet


def forecast(ds, y, horizon, known=None, **options):
    """Forecast the last `horizon` rows from those before. The result has `f`, `lo` and `hi`, by stamp."""
    table = pd.DataFrame({"ds": ds, "y": np.asarray(y, float), **(known or {})})
    future = table[-horizon:].drop(columns="y") if known else None
    out = tercet.forecast(table[:-horizon], horizon, future=future, **options).set_index("ds")
    return out.rename(columns={"forecast": "f", "forecast-lo-80": "lo", "forecast-hi-80": "hi"})


def days(count, start="2021-01-04"):
    return pd.date_range(start, periods=count)


def week(ds):
    return np.array([1.0, 0.95, 0.95, 1.0, 1.15, 1.3, 0.8])[ds.day_of_week]


def noisy(mean, share, rng):
    return np.asarray(mean, float) * (1 + share * rng.standard_normal(len(mean)))


def near(value, truth, share):
    value, truth = np.broadcast_arrays(np.asarray(value, float), np.asarray(truth, float))
    worst = np.abs(value / truth - 1).argmax()
    assert abs(value.flat[worst] / truth.flat[worst] - 1) <= share, (
        f"{value.flat[worst]:.4g} for {truth.flat[worst]:.4g}"
    )


def under(value, limit):
    assert np.max(value) <= limit, f"{np.max(value):.4g}, which is over {limit:.4g}"


def first_days(country, word, years):
    """The first day of each run of the country's holidays that have `word` in their name."""
    found = sorted(
        day
        for day, name in holidays.country_holidays(country, years=years, language="en_US").items()
        if word in name and "Eve" not in name and "observed" not in name
    )
    return pd.DatetimeIndex(
        [day for before, day in zip([None, *found], found, strict=False) if before is None or (day - before).days > 60]
    )


def days_from(ds, dates):
    """For each stamp, the signed number of days from the nearest of `dates`."""
    gaps = (ds.normalize().values[:, None] - dates.values).astype("m8[D]").astype(int)
    return gaps[np.arange(len(ds)), np.abs(gaps).argmin(axis=1)]


def panel(ds, series, **attributes):
    """A long table from an array with a row for each series."""
    count = len(series)
    columns = {name: np.repeat(values, len(ds)) for name, values in attributes.items()}
    return pd.DataFrame(
        {
            "unique_id": np.repeat(np.arange(count), len(ds)),
            "ds": np.tile(ds, count),
            "y": np.ravel(series).astype(float),
            **columns,
        }
    )


def between(value, low, high):
    assert low <= value <= high, f"{value:.4g}, which is outside {low:.4g} to {high:.4g}"


def unless_refused(call, *words):
    """The call's result, or None if it is refused with a message that has one of `words`."""
    try:
        return call()
    except tercet.TercetError as error:
        message = str(error)
    assert any(word in message for word in words), f"the message misses the cause: {message}"


def wandering(rng, count, memory):
    """AR(1) noise with a standard deviation of 1."""
    values = pd.Series(rng.normal(size=count + 2000)).ewm(alpha=1 - memory, adjust=False).mean().to_numpy()[2000:]
    return values / values.std()
