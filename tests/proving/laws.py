"""What must hold for any input. Each law takes a trial, and returns None if it does not apply to it.

A law of accuracy gives each series' error with and without something. Both are distances from the true mean, in units
of the noise. A law of steadiness gives how far something moves each series' forecasts at most, in the same units.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

import tercet

from .worlds import World


@dataclass
class Trial:
    """A model in a world. Forecasts have a row for each series and a column for each step."""

    model: str
    world: World

    @property
    def options(self):
        return {"threads": 1} | ({"point": "mean", **self.world.options} if self.model == "zoo" else {})

    def readable(self, table):
        """Tetragon takes no predictors."""
        return table if self.model == "zoo" else table.filter(["unique_id", "ds", "y"])

    def values(self, result):
        rows = result.dropna(subset="unique_id").sort_values(["unique_id", "ds"])
        return rows["forecast"].to_numpy(float).reshape(len(self.world.kinds), -1)

    def forecast(self, past=None, future=None, **options):
        past = self.readable(self.world.past if past is None else past)
        future = self.readable(self.world.future if future is None else future)
        return self.values(tercet.forecast(past, future=future, model=self.model, **self.options | options))

    @cached_property
    def usual(self):
        return self.forecast()

    def errors(self, *forecasts):
        return [self.world.distance(each) for each in forecasts]

    def move(self, one, other):
        """Over the last steps, if the forecasts lack the first."""
        return np.abs((one - other) / self.world.noise[:, -one.shape[1] :]).max(axis=1)


def simple_rules(trial):
    """The model, against the middle one of three: the last value, the last season, and the recent mean."""
    world, rules = trial.world, []
    for _, history in world.past.groupby("unique_id").y:
        y = history.groupby(np.arange(len(history)) % world.season).ffill().ffill().to_numpy()
        season = y[-world.season :] if len(y) >= world.season else y[-1:]
        rules.append([np.resize(rule, world.horizon) for rule in (y[-1], season, y[-max(12, world.season) :].mean())])
    return world.distance(trial.usual), np.median(trial.errors(*np.swapaxes(rules, 0, 1)), axis=0)


def update(trial):
    """A model that was fitted two rows ago and updated, against a new fit."""
    world, past = trial.world, trial.readable(trial.world.past)
    is_new = past.ds >= np.sort(past.ds.unique())[-2]
    known = {"known": ["promotion"]} if "promotion" in past else {}
    model = {"zoo": tercet.Zoo, "tetragon": tercet.Tetragon}[trial.model](
        horizon=world.horizon, **known, **trial.options
    )
    updated = model.fit(past[~is_new]).update(past[is_new]).predict(future=trial.readable(world.future))
    return trial.errors(trial.values(updated), trial.usual)


def company(trial):
    """A series in its panel, against the same series alone."""
    return trial.errors(trial.usual, trial.forecast(pool=False))


def effects(trial):
    """With effects, against none."""
    return trial.errors(trial.usual, trial.forecast(effects=False))


def hierarchy(trial):
    """The series of a hierarchy, against their plain forecasts. Only like series are added up."""
    world = trial.world
    if len(world.kinds) > 1 and len(set(world.kinds)) == 1 and world.noise.max() < 1e3 * world.noise.min():
        return trial.errors(trial.forecast(hierarchy=["group"]), trial.usual)


def idle_column(trial):
    """With a known predictor that means nothing, against none."""
    world = trial.world
    rng = np.random.default_rng(len(world.past))
    past, future = (table.assign(noise=rng.normal(60, 10, len(table))) for table in (world.past, world.future))
    return trial.errors(trial.forecast(past, future), trial.usual)


def one_more_row(trial):
    """The later steps' forecasts, once the first has come true. That is no news. Counts stay whole."""
    world, first = trial.world, trial.usual[:, 0]
    is_next = world.future.ds == world.future.ds.min()
    rows = world.future[is_next].assign(y=np.where(world.is_continuous, first, first.round()))
    if "group" in world.past:
        rows["group"] = world.past.groupby("unique_id").group.first().to_numpy()
    return trial.move(trial.forecast(pd.concat([world.past, rows]), world.future[~is_next]), trial.usual[:, 1:])


def target_unit(trial):
    """Each series in another unit. Counts have none."""
    world = trial.world
    if world.is_continuous.any():
        rng = np.random.default_rng(len(world.past))
        units = np.where(world.is_continuous, 10 ** rng.uniform(-3, 3, len(world.kinds)), 1)
        scaled = trial.forecast(world.past.assign(y=world.past.y * units[world.past.unique_id]))
        return trial.move(scaled / units[:, None], trial.usual)


def predictor_unit(trial):
    """A temperature, whose cold days raise the continuous series, in Celsius and in Fahrenheit or kelvins."""
    world = trial.world
    if world.is_continuous.any():
        rng = np.random.default_rng(len(world.past))
        past, future = (table.assign(heat=rng.normal(12, 6, len(table))) for table in (world.past, world.future))
        per_degree = 0.4 * world.noise[:, 0] * world.is_continuous
        past["y"] += per_degree[past.unique_id] * np.maximum(0, 15 - past.heat)
        factor, offset = rng.choice([(1.8, 32), (1, 273.15)])
        converted = (table.assign(heat=factor * table.heat + offset) for table in (past, future))
        return trial.move(trial.forecast(*converted), trial.forecast(past, future))
