"""Generated data, to try tercet without a download."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tercet.errors import LimitError
from tercet.options import whole_number

if TYPE_CHECKING:
    import polars as pl

MAX_ROWS = 100_000_000
_FIRST_BLANK_HOUR = np.datetime64("2025-11-19T00", "h")
_HOLIDAYS = (101, 501, 815, 1101, 1111, 1225, 1226)  # month * 100 + day
_FIRST_BLANK_DAY = np.datetime64("2025-12-04")
_WEEKDAYS = (0.85, 0.8, 0.85, 0.95, 1.15, 1.35, 1.05)  # from Monday
_REGIONS = ("north", "south")
_CATEGORIES = ("bakery", "drinks", "snacks", "soups")
# By category: the yearly swing, which is positive for a peak in July, and the price's elasticity.
_SUMMER = (0.0, 0.3, 0.05, -0.4)
_ELASTICITY = (-0.8, -1.6, -2.0, -1.2)
_PROMOTION_LIFT = 1.5


def synthetic_load(days: int = 730, *, ahead: int = 24, series: int = 1, seed: int = 0) -> pl.DataFrame:
    """Hourly electricity load that follows the clock, the weather and holidays. It is synthetic.

    The columns are `ds`, `y` (the load), `temperature` and `holiday`, and `unique_id` if there are several `series`.
    After `days` of history come `ahead` more hours that have weather and a blank load: the rows to forecast.
    """
    import polars as pl

    days, series = whole_number("days", days), whole_number("series", series)
    ahead, seed = whole_number("ahead", ahead, 0), whole_number("seed", seed, 0)
    if (24 * days + ahead) * series > MAX_ROWS:
        raise LimitError(f"synthetic_load makes at most {MAX_ROWS:,} rows: ask for fewer days or series")
    stamps = _FIRST_BLANK_HOUR + np.arange(-24 * days, ahead).astype("m8[h]")
    dates = stamps.astype("M8[D]")
    holiday = np.isin(_month_and_day(dates), _HOLIDAYS)
    day_off = holiday | ~np.is_busday(dates)
    hours = stamps.astype(np.int64)
    rng = np.random.default_rng(seed)
    temperature = _temperature(hours, series, rng)
    load = _load(hours, day_off, temperature, rng) * np.r_[1, rng.lognormal(0, 0.5, series - 1)][:, None]
    load[:, 24 * days :] = np.nan
    names = pl.Series("unique_id", [f"zone_{number + 1}" for number in range(series)])
    table = pl.DataFrame(
        [
            names.gather(np.repeat(np.arange(series), len(stamps))),
            pl.Series("ds", np.tile(stamps.astype("M8[us]"), series)),
            pl.Series("y", load.round(1).ravel(), nan_to_null=True),
            pl.Series("temperature", temperature.ravel()),
            pl.Series("holiday", np.tile(holiday, series)),
        ]
    )
    return table if series > 1 else table.drop("unique_id")


def synthetic_sales(
    days: int = 1095, *, ahead: int = 28, stores: int = 4, items: int = 12, seed: int = 0
) -> pl.DataFrame:
    """Daily units of each item in each store of a grocer in the United States. It is synthetic.

    The columns are the ids `store` and `item`, their `region` and `category`, then `ds`, `y` (the units), `price` and
    `promotion`. A promotion lifts sales by half, prices have elasticities from -0.8 to -2 by category, and stores are
    shut on Christmas Day. After `days` of history come `ahead` more with planned prices and promotions, and no units.
    """
    import polars as pl

    days, stores, items = whole_number("days", days), whole_number("stores", stores), whole_number("items", items)
    ahead, seed = whole_number("ahead", ahead, 0), whole_number("seed", seed, 0)
    if (days + ahead) * stores * items > MAX_ROWS:
        raise LimitError(f"synthetic_sales makes at most {MAX_ROWS:,} rows: ask for fewer days, stores or items")
    dates, rng = _FIRST_BLANK_DAY + np.arange(-days, ahead).astype("m8[D]"), np.random.default_rng(seed)
    store, item = np.divmod(np.arange(stores * items), items)
    category = item % len(_CATEGORIES)
    promotion, markup = (plan[item] for plan in _plans(items, len(dates), rng))
    size = rng.lognormal(3.2, 0.8, items)[item] * rng.lognormal(0, 0.3, stores)[store]
    summer = np.cos(2 * np.pi * (dates - np.datetime64("2025-07-15")).astype(int) / 365.25)
    mean = size[:, None] * _shopping(dates) * np.exp(np.take(_SUMMER, category)[:, None] * summer)
    mean *= _PROMOTION_LIFT**promotion * markup ** np.take(_ELASTICITY, category)[:, None]
    units = rng.poisson(mean * np.exp(0.08 * _wander(mean.shape, 90, rng))).astype(float)
    units[:, days:] = np.nan
    names = {
        "store": [f"store_{number + 1:0{len(str(stores))}}" for number in store],
        "item": [f"item_{number + 1:0{len(str(items))}}" for number in item],
        "region": [_REGIONS[number % len(_REGIONS)] for number in store],
        "category": [_CATEGORIES[number] for number in category],
    }
    rows = pl.DataFrame(names)[np.repeat(np.arange(len(item)), len(dates))]
    return rows.with_columns(
        pl.Series("ds", np.tile(dates, len(item))),
        pl.Series("y", units.ravel(), nan_to_null=True).cast(pl.Int64),
        pl.Series("price", (rng.uniform(2, 9, items)[item, None] * markup).round(2).ravel()),
        pl.Series("promotion", promotion.ravel()),
    )


def _plans(items: int, days: int, rng: np.random.Generator) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Each item's promotions, which last a week, and its price over the usual one, which holds for six."""
    day = np.arange(days)
    promotion = (rng.random((items, days // 7 + 1)) < 0.12)[:, day // 7]
    markup = rng.choice([0.85, 0.92, 1.0, 1.0, 1.08, 1.15], (items, days // 42 + 1))[:, day // 42]
    return promotion, markup


def _shopping(dates: NDArray[np.datetime64]) -> NDArray[np.float64]:
    """Each day's trade over an ordinary day's."""
    thanksgiving = np.busday_offset(dates.astype("M8[Y]") + np.timedelta64(10, "M"), 3, "forward", "Thu")
    after_thanksgiving, date = (dates - thanksgiving).astype(int), _month_and_day(dates)
    special = [after_thanksgiving == -1, after_thanksgiving == 0, date == 1223, date == 1224, date == 1225, date == 704]
    weekday = (dates - np.datetime64("2024-01-01")).astype(int) % 7
    return np.asarray(np.take(_WEEKDAYS, weekday) * np.select(special, [1.8, 0.4, 1.6, 1.9, 0.0, 0.7], 1.0))


def _month_and_day(dates: NDArray[np.datetime64]) -> NDArray[np.int64]:
    """Such as 1225 for 25 December."""
    months = dates.astype("M8[M]")
    return np.asarray((months.astype(int) % 12 + 1) * 100 + (dates - months).astype(int) + 1)


def _temperature(hours: NDArray[np.int64], series: int, rng: np.random.Generator) -> NDArray[np.float64]:
    yearly = -9 * np.cos(2 * np.pi * (hours - 480) / 8766)
    daily = 3.5 * np.cos(2 * np.pi * (hours - 15) / 24)
    weather = 3.5 * _wander((series, len(hours)), 60, rng)
    return np.asarray((12 + yearly + daily + weather).round(1))


def _load(
    hours: NDArray[np.int64], day_off: NDArray[np.bool_], temperature: NDArray[np.float64], rng: np.random.Generator
) -> NDArray[np.float64]:
    def peak(hour: float, width: float) -> NDArray[np.float64]:
        return np.asarray(np.exp(-0.5 * ((hours % 24 - hour) / width) ** 2))

    homes = 620 + 70 * peak(8, 1.8) + 90 * peak(13, 4) + 170 * peak(19, 2.2)
    work = ~day_off * (30 + 110 * peak(9, 2) + 150 * peak(14, 3))
    heating, cooling = 11 * np.maximum(0, 14 - temperature), 16 * np.maximum(0, temperature - 21)
    noise = 0.015 * _wander(temperature.shape, 30, rng) + rng.normal(0, 0.008, temperature.shape)
    return np.asarray((homes + work + heating + cooling) * (1 + noise))


def _wander(shape: tuple[int, ...], memory: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """Noise of unit variance that forgets its past over about `memory` steps."""
    decay = np.exp(-np.arange(shape[1]) / memory)
    return np.fft.irfft(np.fft.rfft(rng.normal(size=shape)) * np.fft.rfft(decay / np.linalg.norm(decay)), shape[1])
