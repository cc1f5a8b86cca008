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
    stamps = _FIRST_BLANK_HOUR + np.arange(-24 * days, ahead)
    dates, months = stamps.astype("M8[D]"), stamps.astype("M8[M]")
    holiday = np.isin((months.astype(int) % 12 + 1) * 100 + (dates - months).astype(int) + 1, _HOLIDAYS)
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
