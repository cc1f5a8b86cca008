"""Each kernel on one thread, beside its fastest peer and this machine's measured peak."""

import time
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import simsimd
from scipy import linalg, stats
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances as sklearn_distances

import tercet
from benches._measure import least_seconds, show, twin
from benches._parts import run_parts
from tercet import kernels

DISTANCE, SELECTION = twin("distance"), twin("selection")
ROWS = 2000
# Floating-point operations per pair and column. The metrics that divide are bound by that alone.
OPERATIONS = dict.fromkeys(DISTANCE["METRICS"], 3) | {"avg": 4, "lorentzian": 5}
DIVIDING = ("divergence", "clark")
SCIPY_NAMES = {
    "euclidean": "euclidean",
    "squared_euclidean": "sqeuclidean",
    "manhattan": "cityblock",
    "chebyshev": "chebyshev",
}


class Peak(NamedTuple):
    """Operations or bytes a second."""

    double: float
    single: float
    dividing: float
    reading: float
    writing: float


@cache
def measured_peak() -> Peak:
    def product(kind: type) -> float:
        left, right, out = np.ones((3, 1500, 1500), kind)
        return 2 * 1500**3 / least_seconds(partial(np.matmul, left, right, out=out), 1)

    large = np.ones(50_000_000)
    reading, writing = least_seconds(partial(np.dot, large, large)), least_seconds(partial(large.fill, 1))
    small = np.full((3, 15_000), 1.1)
    dividing = small.shape[1] / least_seconds(partial(np.divide, *small), 0.1, time.perf_counter)
    return Peak(product(np.float64), product(np.float32), dividing, large.nbytes / reading, large.nbytes / writing)


def peak(_: Path) -> None:
    labels = [
        "BLAS product, double, GFLOP/s",
        "BLAS product, single, GFLOP/s",
        "Divisions, G/s",
        "Reading, GB/s",
        "Writing, GB/s",
    ]
    rows = ([label, f"{rate / 1e9:.1f}"] for label, rate in zip(labels, measured_peak(), strict=True))
    show("The peak of one core", ["Measure", "Rate"], rows)


def compared(ours, peers: dict, seconds_at_peak: float) -> list[str]:
    seconds = least_seconds(ours)
    theirs, peer = min((least_seconds(work, 0.2), peer) for peer, work in peers.items())
    return [f"{1e3 * seconds:.2f}", peer, f"{theirs / seconds:.1f}", f"{seconds_at_peak / seconds:.0%}"]


COMPARED = ["ms", "Fastest peer", "Times faster", "Of peak"]


def distance_peers(metric: str, rows: np.ndarray) -> dict:
    """Each gives the same square matrix."""
    name = SCIPY_NAMES.get(metric)
    if name is None:
        return {"NumPy": lambda: DISTANCE["pairwise_distances"](rows, metric)}
    peers = {
        "SciPy pdist": lambda: squareform(pdist(rows, name)),
        "SciPy cdist": lambda: cdist(rows, rows, name),
        "scikit-learn": lambda: sklearn_distances(rows, metric=name),
    }
    if "euclidean" in name:
        squared = name == "sqeuclidean"
        peers["scikit-learn"] = lambda: sklearn_distances(rows, metric="euclidean", squared=squared)
        peers["SimSIMD"] = lambda: simsimd.cdist(rows, rows, name, threads=1)
    return peers


def distances(_: Path) -> None:
    for width in (24, 168):
        rows, table = np.random.default_rng(0).lognormal(size=(ROWS, width)), []
        for metric in DISTANCE["METRICS"]:
            each = 1 / measured_peak().dividing if metric in DIVIDING else OPERATIONS[metric] / measured_peak().double
            at_peak = each * ROWS * ROWS / 2 * width
            ours = partial(kernels.pairwise_distances, rows, metric, threads=1)
            table.append([metric, *compared(ours, distance_peers(metric, rows), at_peak)])
        show(f"Distances among {ROWS:,} rows of {width} values", ["Metric", *COMPARED], table)


def inverse_cdf_draws(law, shape, rng):
    below = law.cdf(0)
    return law.ppf(below + (1 - below) * rng.random(shape))


def draws(_: Path) -> None:
    rng = np.random.default_rng(0)
    loc, scale = rng.uniform(0, 1, (200, 1)), rng.uniform(0.1, 0.5, (200, 1))
    laws = {
        "norm": stats.norm(loc, scale),
        "cauchy": stats.cauchy(loc, scale),
        "logis": stats.logistic(loc, scale),
        "exp": stats.expon(0, scale),
        "t": stats.nct(9, loc / scale, 0, scale),
    }
    shape, rows = (200, 1000), []
    cases = [(distr, {"inverse CDF": partial(inverse_cdf_draws, law, shape, rng)}) for distr, law in laws.items()]
    truncnorm = partial(stats.truncnorm(-loc / scale, np.inf, loc, scale).rvs, shape, rng)
    for distr, peer in [("norm", {"truncnorm": truncnorm}), *cases]:
        ours = partial(kernels.sample_truncated, distr, loc.ravel(), scale.ravel(), shape[1], df=9, threads=1)
        rows.append([distr, *compared(ours, peer, 8 * np.prod(shape) / measured_peak().writing)])
    show("200,000 truncated draws, beside SciPy; the peak is writing", ["Distribution", *COMPARED], rows)


def gram(_: Path) -> None:
    rows = []
    for count, width in ((2000, 64), (2000, 256), (20_000, 512)):
        matrix = np.random.default_rng(0).normal(size=(count, width))
        weights = np.random.default_rng(1).random(count)

        def with_blas(matrix=matrix, weights=weights):
            weighted = np.multiply(matrix, np.sqrt(weights)[:, None], dtype=np.float32)
            return weighted.T @ weighted

        ours = partial(kernels.gram_matrix, matrix, weights, threads=1)
        at_peak = count * width * (width + 1) / measured_peak().single
        rows.append([f"{count:,} × {width}", *compared(ours, {"NumPy, single precision": with_blas}, at_peak)])
    show("Gram matrices; the peak is arithmetic in single precision", ["Shape", *COMPARED], rows)


def features(_: Path) -> None:
    y = np.random.default_rng(0).normal(size=50_000)
    series, lags, knots, windows = pd.Series(y), range(1, 49), np.linspace(0.1, 2, 48), range(2, 50)
    cases = {
        "Lags": ([f"y(t-{lag})" for lag in lags], lambda: [series.shift(lag) for lag in lags]),
        "Hinges": ([f"max(0, y(t) - {knot})" for knot in knots], lambda: [np.maximum(0, y - knot) for knot in knots]),
        "Moving averages": (
            [f"SMA_y(t-1, w={window})" for window in windows],
            lambda: [series.shift().rolling(window).mean() for window in windows],
        ),
    }
    rows = []
    for name, (terms, peer) in cases.items():
        ours = partial(kernels.feature_matrix, y, terms, threads=1)
        peers = {"pandas and NumPy": lambda peer=peer: np.array(peer())}
        rows.append([name, *compared(ours, peers, len(terms) * y.nbytes / measured_peak().writing)])
    show("48 terms on 50,000 rows; the peak is writing", ["Terms", *COMPARED], rows)


def regression(_: Path) -> None:
    columns, top = np.random.default_rng(0).standard_normal((1001, 9000)), measured_peak()
    rows_bytes, table = columns[0].nbytes, pd.DataFrame(columns.T)

    def grow():
        fit = kernels.IncrementalLeastSquares(columns[0])
        return [fit.add(column) for column in columns[1:51]]

    def grow_with_scipy():
        q, r = linalg.qr(columns[1:2].T, mode="economic")
        for place, column in enumerate(columns[2:51], 1):
            q, r = linalg.qr_insert(q, r, column, place, "col", check_finite=False)

    def scan_with_numpy(lags):
        shifted = np.lib.stride_tricks.sliding_window_view(np.r_[columns[0], np.zeros(lags)], columns.shape[1])
        return columns[1:] @ np.ascontiguousarray(shifted[1:].T)

    inputs = columns[0], columns[1], columns[2:5].T
    # Each new column reads all earlier ones.
    cases = {
        "Add 50 columns (reading)": (grow, {"`qr_insert`": grow_with_scipy}, 50 * 51 / 2 * rows_bytes / top.reading),
        "Partial correlation given 3 (reading)": (
            partial(kernels.partial_correlation, *inputs, threads=1),
            {"NumPy": partial(SELECTION["partial_correlation"], *inputs)},
            5 * rows_bytes / top.reading,
        ),
    }
    for lags in (1, 10, 50):
        limits = {"reading": columns.nbytes / top.reading, "arithmetic": 2 * lags * columns.size / top.double}
        limit = max(limits, key=limits.__getitem__)
        ours = tercet.ChronoEpilogi(table, 0, default_max_lag=lags, threads=1).associations
        peers = {"BLAS, products only": partial(scan_with_numpy, lags)}
        cases[f"Scan 1,000 series at {lags} lags ({limit})"] = (ours, peers, limits[limit])
    rows = ([name, *compared(*case)] for name, case in cases.items())
    show("Regression on 9,000 rows", ["Kernel, and its peak", *COMPARED], rows)


def main() -> None:
    run_parts(__doc__, peak, gram, distances, draws, features, regression)
