"""The eleven distances, straight from their definitions."""

import numpy as np


def _ratio(dividend, divisor):
    return np.divide(dividend, divisor, out=np.zeros_like(dividend), where=divisor != 0)


def _dot(left, right):
    return np.einsum("...k,...k->...", left, right)


def _squares(values):
    return _dot(values, values)


def _avg(p, q):
    gaps = np.abs(p - q)
    return (gaps.sum(-1) + gaps.max(-1)) / 2


# Each takes one row `p` and a matrix `q`.
METRICS = {
    "euclidean": lambda p, q: np.sqrt(_squares(p - q)),
    "squared_euclidean": lambda p, q: _squares(p - q),
    "manhattan": lambda p, q: np.abs(p - q).sum(-1),
    "chebyshev": lambda p, q: np.abs(p - q).max(-1),
    "gower": lambda p, q: np.abs(p - q).mean(-1),
    "lorentzian": lambda p, q: np.log1p(np.abs(p - q)).sum(-1),
    "jaccard": lambda p, q: _ratio(_squares(p - q), _squares(p) + _squares(q) - q @ p),
    "dice": lambda p, q: _ratio(_squares(p - q), _squares(p) + _squares(q)),
    "divergence": lambda p, q: 2 * _squares(_ratio(p - q, p + q)),
    "clark": lambda p, q: np.sqrt(_squares(_ratio(p - q, p + q))),
    "avg": _avg,
}


def pairwise_distances(rows, metric, other=None):
    rows = np.asarray(rows, float)
    other = rows if other is None else np.asarray(other, float)
    return np.array([METRICS[metric](row, other) for row in rows]).reshape(len(rows), len(other))
