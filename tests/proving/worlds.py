"""Random panels whose future mean and noise are known."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

# Frequency: the season, the horizon, and the fewest and most rows.
GRIDS = {
    "15min": (96, 48, 60, 3000),
    "h": (24, 24, 24, 3000),
    "D": (7, 28, 14, 1500),
    "W-MON": (52, 13, 12, 300),
    "MS": (12, 12, 10, 180),
    "QS": (4, 8, 8, 80),
    "YS": (1, 5, 8, 60),
}
KINDS = ["positive", "signed", "counts", "lumpy", "idle"]
TWISTS = ["gaps", "events", "shift", "long"]


@dataclass(frozen=True)
class World:
    """`mean` and `noise` have a row for each series and a column for each step ahead. `options` are for a Zoo."""

    freq: str
    season: int
    horizon: int
    kinds: list
    past: pd.DataFrame
    future: pd.DataFrame
    mean: np.ndarray
    noise: np.ndarray
    twist: str = ""
    options: dict = field(default_factory=dict)

    @property
    def is_continuous(self):
        return np.isin(self.kinds, KINDS[:2])

    def distance(self, forecasts):
        """Each series' root mean square distance from its true mean, in units of its noise."""
        return np.sqrt(((forecasts - self.mean) ** 2).mean(axis=1) / (self.noise**2).mean(axis=1))


def draw_series(rng, kind, rows, horizon, shape, lift):
    """The history, and the future's mean and noise."""
    steps = np.arange(rows + horizon)
    if kind == "idle":
        return np.zeros(rows), np.zeros(horizon), np.full(horizon, 0.1)
    if kind == "lumpy":
        chance, size = rng.uniform(0.1, 0.4), rng.uniform(3, 40)
        sold = (rng.random(rows) < chance) * rng.poisson(size, rows)
        variance = chance * size * (1 + size * (1 - chance))
        return sold, np.full(horizon, chance * size), np.full(horizon, variance**0.5)
    slope = rng.choice([0, 0, 1, -0.4]) * rng.uniform(0.2, 1)
    pace = rng.choice([0, 1]) * min(0.03, 0.25 / rows**0.5)
    walk = rng.normal(0, pace, rows).cumsum()
    factor = shape * lift * (1 + slope * steps / len(steps))
    mean = factor * np.exp(np.r_[walk, np.full(horizon, walk[-1])])
    wander = mean[rows:] * pace * np.sqrt(np.arange(1, horizon + 1))
    if kind == "counts":
        rate = rng.lognormal(2, 1.2)
        return rng.poisson(rate * mean[:rows]), rate * mean[rows:], np.sqrt(rate * mean[rows:] + (rate * wander) ** 2)
    share, offset = rng.uniform(0.03, 0.15), -1.0 * (kind == "signed")
    history = mean[:rows] * (1 + rng.normal(0, share, rows))
    return history + offset, mean[rows:] + offset, np.hypot(share * mean[rows:], wander)


def draw_shape(rng, steps, season):
    """No season, a wave, or a block of a sixth of the season."""
    place = (np.arange(steps) + rng.integers(season)) % season
    wave, block = 1 + 0.25 * np.sin(2 * np.pi * place / season), np.where(place < max(1, season // 6), 2.0, 1)
    return [np.ones(steps), wave, block][rng.integers(3) if season > 1 else 0]


def draw(rng, twist=""):
    """Half of the panels are of like series. The others mix units, signs and kinds.

    Only a twist may add draws from `rng`, so that the plain world of a seed stays what it is.
    """
    freq = rng.choice(["15min", "h", "D", "D"] if twist == "events" else list(GRIDS))
    season, horizon, fewest, most = GRIDS[freq]
    horizon *= 5 if twist == "long" else 1
    rows, count = int(np.exp(rng.uniform(np.log(fewest), np.log(most)))), rng.choice([1, 3, 8, 20])
    stamps = pd.date_range(
        end=pd.Timestamp("2023-01-01") + pd.Timedelta(days=int(rng.integers(365))), periods=rows + horizon, freq=freq
    )
    is_mixed, has_promotions, shape = rng.random() < 0.5, rng.random() < 0.3, draw_shape(rng, len(stamps), season)
    kinds = rng.choice(KINDS, count) if is_mixed else np.repeat(rng.choice(KINDS[:4]), count)
    events, lift = draw_events(rng, stamps, rows) if twist == "events" else (None, 1)
    tables, means, noises = [], [], []
    for number, kind in enumerate(kinds):
        promotion = has_promotions & (rng.random(len(stamps)) < 0.12)
        own_shape = draw_shape(rng, len(stamps), season) if is_mixed else shape
        level = draw_shift(rng, len(stamps), rows) if twist == "shift" else 1
        history, mean, noise = draw_series(
            rng, kind, rows, horizon, own_shape, np.where(promotion, 1.5, 1) * lift * level
        )
        unit = 10 ** rng.uniform(*((-2, 8) if is_mixed else (1.5, 3))) if kind in KINDS[:2] else 1
        table = pd.DataFrame({"unique_id": number, "ds": stamps, "y": np.r_[history * unit, np.full(horizon, np.nan)]})
        is_young = number > 0 and rng.random() < 0.15
        table = table.assign(group=f"g{number % 3}")[max(0, rows - rng.integers(8, 20)) if is_young else 0 :]
        tables.append(table.assign(promotion=promotion[-len(table) :]) if has_promotions else table)
        means.append(mean * unit)
        noises.append(noise * unit)
    whole = pd.concat(tables, ignore_index=True)
    whole = whole.drop(columns="group") if count == 1 else whole
    ahead = whole.ds >= stamps[rows]
    future = whole[ahead].drop(columns=["y", "group"], errors="ignore")
    past, options = whole[~ahead], {} if events is None else {"events": events}
    if twist == "gaps":
        past = past.assign(y=past.groupby("unique_id").y.transform(lambda y: with_gaps(rng, y)))
    return World(freq, season, horizon, list(kinds), past, future, np.array(means), np.array(noises), twist, options)


def draw_events(rng, stamps, rows):
    """Fairs on about one day in ten, and on one that is forecast: their table, and each step's lift."""
    days = stamps.normalize()
    fairs = days.unique()[rng.random(days.nunique()) < 0.1].union([rng.choice(days[rows:])])
    return pd.DataFrame({"name": "Fair", "ds": fairs}), np.where(days.isin(fairs), rng.choice([0.5, 1.8]), 1)


def draw_shift(rng, steps, rows):
    """A level that halves or doubles for good, well before the history ends."""
    return np.where(np.arange(steps) < rng.uniform(0.3, 0.8) * rows, 1, rng.choice([0.5, 2]))


def with_gaps(rng, y):
    """One run of blanks and some single ones. The first row and the last three stay."""
    is_blank, start = rng.random(len(y)) < 0.05, rng.integers(len(y))
    is_blank[start : start + int(rng.uniform(0.05, 0.25) * len(y))] = True
    is_blank[[0, -3, -2, -1]] = False
    return y.mask(is_blank)


def plain(seed):
    return draw(np.random.default_rng([7, seed]))


def wide(seed):
    """The twists take turns: gaps, events, a level shift, and a horizon five times as long."""
    return draw(np.random.default_rng([8, seed]), TWISTS[seed % len(TWISTS)])


def lengths(seed):
    """One process, seen for every length up to 210 rows and for longer ones that lack a row to whole weeks or seasons.

    A method that changes its ways at some length is caught in the act. The frequencies take turns.
    """
    rng, freq = np.random.default_rng([9, seed]), list(GRIDS)[seed % len(GRIDS)]
    season, horizon, fewest, most = GRIDS[freq]
    stride = {"15min": 96 * 7, "h": 24 * 7, "D": 7 * 13}.get(freq, season)
    counts = sorted({*range(fewest, min(most, 211)), *range(stride * (210 // stride + 1) - 1, most, stride)})
    stamps, kind = pd.date_range(end="2023-06-05", periods=most + horizon, freq=freq), rng.choice(KINDS[:3])
    shape = draw_shape(rng, len(stamps), season)
    drawn = [draw_series(rng, kind, rows, horizon, shape[-rows - horizon :], 1) for rows in counts]
    histories, means, noises = zip(*drawn, strict=True)
    past = pd.concat(
        pd.DataFrame({"unique_id": number, "ds": stamps[most - len(y) : most], "y": y.astype(float)})
        for number, y in enumerate(histories)
    )
    future = pd.DataFrame({"unique_id": range(len(counts))}).merge(pd.DataFrame({"ds": stamps[most:]}), how="cross")
    kinds, options = [kind] * len(counts), {"pool": False}
    return World(
        freq,
        season,
        horizon,
        kinds,
        past.reset_index(drop=True),
        future,
        np.array(means),
        np.array(noises),
        options=options,
    )
