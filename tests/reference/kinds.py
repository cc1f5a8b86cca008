"""Kinds of series that fool the textbook tests. Each function draws independent columns."""

import numpy as np
from scipy.signal import lfilter


def _rows(shape):
    return np.arange(shape[0])[:, None]


def _slow(rng, shape, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape), axis=0)


def _wave(rng, shape, period):
    return np.sin(2 * np.pi * _rows(shape) / period + rng.uniform(0, 6, shape[1]))


def _line(rng, shape):
    return _rows(shape) / shape[0] * rng.uniform(2.5, 10, shape[1])


def _profile(rng, shape, period):
    return rng.normal(0, 2, (period, shape[1]))[np.arange(shape[0]) % period]


KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.lognormal(0, 1, shape),
    "very skewed": lambda rng, shape: rng.lognormal(0, 2, shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(2, shape),
    "skewed and slow": lambda rng, shape: np.exp(_slow(rng, shape, 0.8)),
    "sparse": lambda rng, shape: (rng.random(shape) < 0.02) * rng.poisson(5, shape) * 1.0,
    "rare flags": lambda rng, shape: (rng.random(shape) < 0.01) * 1.0,
    "bursts": lambda rng, shape: lfilter(np.ones(5), [1], rng.random(shape) < 0.01, axis=0),
    "trending": lambda rng, shape: _line(rng, shape) + rng.normal(size=shape),
    "steep": lambda rng, shape: 100 * _line(rng, shape) + rng.normal(size=shape),
    "growing": lambda rng, shape: np.exp(_line(rng, shape) / 2 + rng.normal(0, 0.1, shape)),
    "seasonal": lambda rng, shape: 2 * _wave(rng, shape, 7) + rng.normal(size=shape),
    "faintly seasonal": lambda rng, shape: 0.4 * _wave(rng, shape, 12) + rng.normal(size=shape),
    "tidal": lambda rng, shape: 10 * _wave(rng, shape, 12.42) + rng.normal(size=shape),
    "two seasons": lambda rng, shape: _profile(rng, shape, 24) + 2 * _wave(rng, shape, 168) + rng.normal(size=shape),
    "growing season": lambda rng, shape: (1 + _line(rng, shape)) * (3 + _wave(rng, shape, 12)) + rng.normal(size=shape),
    "daylight": lambda rng, shape: np.maximum(0, np.sin(2 * np.pi * _rows(shape) / 24)) * rng.gamma(4, 1, shape),
    "wandering": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0),
    "drifting": lambda rng, shape: rng.normal(0.2, 1, shape).cumsum(axis=0),
    "wandering in noise": lambda rng, shape: rng.normal(0, 0.3, shape).cumsum(axis=0) + rng.normal(size=shape),
    "wandering smoothly": lambda rng, shape: _slow(rng, shape, 0.9).cumsum(axis=0),
    "slow": lambda rng, shape: _slow(rng, shape, 0.95),
}
