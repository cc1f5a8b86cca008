"""Tetragon and its kernels beside their peers, on one thread: `python -m benches tetragon`."""

import argparse
import resource
import runpy
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import simsimd
from scipy import stats
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances as sklearn_distances
from threadpoolctl import threadpool_limits

import tercet
from tercet.kernels import pairwise_distances, sample_truncated

TWIN = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "reference" / "distance.py"))
ROWS = 2000
# Floating-point operations per pair and column. The two metrics that divide are bound by that.
OPERATIONS = dict.fromkeys(["euclidean", "squared_euclidean", "jaccard", "dice", "manhattan", "gower", "chebyshev"], 3)
OPERATIONS |= {"avg": 4, "lorentzian": 5}
SCIPY_NAMES = {
    "euclidean": "euclidean",
    "squared_euclidean": "sqeuclidean",
    "manhattan": "cityblock",
    "chebyshev": "chebyshev",
}


def seconds(work, budget=0.5):
    """The least CPU time of as many runs as fit the budget."""
    times = []
    while sum(times) < budget:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def distance_peers(metric, rows):
    """Each gives the same square matrix."""
    name = SCIPY_NAMES.get(metric)
    if name is None:
        return {"NumPy": lambda: TWIN["pairwise_distances"](rows, metric)}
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


def distances():
    square = np.ones((1500, 1500))
    peak = 2 * 1500**3 / seconds(partial(np.matmul, square, square.copy()))
    writing = seconds(lambda: np.empty((ROWS, ROWS)).fill(1), 0.1)
    print(f"\nDistances among {ROWS:,} rows. The peak is a BLAS product's {peak / 1e9:.0f} GFLOP/s.")
    print(f"Merely writing the result takes {writing * 1e3:.1f} ms, which the last column leaves out.")
    print(f"{'metric':18} values  ours ms  {'fastest peer':13} peer ms   ratio  of peak  net of writing")
    for width in (24, 168):
        rows = np.random.default_rng(0).lognormal(size=(ROWS, width))
        for metric in TWIN["METRICS"]:
            ours = seconds(partial(pairwise_distances, rows, metric, threads=1))
            theirs, peer = min((seconds(work, 0.2), peer) for peer, work in distance_peers(metric, rows).items())
            at_peak = OPERATIONS.get(metric, 0) * ROWS * ROWS / 2 * width / peak
            shares = f"{at_peak / ours:8.0%} {at_peak / (ours - writing):15.0%}" if at_peak else ""
            print(
                f"{metric:18} {width:6} {ours * 1e3:8.1f}  {peer:13} {theirs * 1e3:7.1f} {theirs / ours:7.1f} {shares}"
            )


def inverse_cdf_draws(law, shape, rng):
    below = law.cdf(0)
    return law.ppf(below + (1 - below) * rng.random(shape))


def draws():
    rng = np.random.default_rng(0)
    loc, scale = rng.uniform(0, 1, (200, 1)), rng.uniform(0.1, 0.5, (200, 1))
    shape, few = (200, 1000), (200, 20)
    peers = [
        ("norm", "truncnorm", shape, partial(stats.truncnorm(-loc / scale, np.inf, loc, scale).rvs, shape, rng)),
        ("norm", "inverse CDF", shape, partial(inverse_cdf_draws, stats.norm(loc, scale), shape, rng)),
        ("cauchy", "inverse CDF", shape, partial(inverse_cdf_draws, stats.cauchy(loc, scale), shape, rng)),
        ("logis", "inverse CDF", shape, partial(inverse_cdf_draws, stats.logistic(loc, scale), shape, rng)),
        ("exp", "inverse CDF", shape, partial(inverse_cdf_draws, stats.expon(0, scale), shape, rng)),
        ("t", "inverse CDF", few, partial(inverse_cdf_draws, stats.nct(9, loc / scale, 0, scale), few, rng)),
    ]
    print(f"\nTruncated draws.\n{'distr':8} ours ns  {'SciPy':12} peer ns    ratio")
    for distr, peer, size, work in peers:
        sample = partial(sample_truncated, distr, loc.ravel(), scale.ravel(), shape[1], df=9, threads=1)
        ours, theirs = seconds(sample, 0.2) / np.prod(shape), seconds(work, 0.2) / np.prod(size)
        print(f"{distr:8} {ours * 1e9:7.1f}  {peer:12} {theirs * 1e9:7.1f} {theirs / ours:8.1f}")


def epidemic():
    """Two daily series of the published example's size."""
    rng, days = np.random.default_rng(0), np.arange(163)
    wave = np.exp(np.cos(days / 25)) * (1 + 0.3 * np.sin(2 * np.pi * days / 7))
    counts = {"daily_cases": rng.poisson(5e4 * wave), "daily_deaths": rng.poisson(900 * wave)}
    return pd.DataFrame({"date": pd.date_range("2021-03-02", periods=len(days)), **counts})


def search(covid):
    data = pd.read_csv(covid, parse_dates=["date"]) if covid else epidemic()
    data = data[["date", "daily_cases", "daily_deaths"]]

    def example(expansion):
        best = tercet.Tetragon(seq_len=10, n_sample=100, expansion=expansion, threads=1).fit(data).best
        return best.predictions["daily_cases"], best.predictions["daily_deaths"], best.testing_errors

    print(f"\nThe search with n_sample=100, on {covid.name if covid else 'generated data'}.")
    for expansion in ("centrality", None):
        print(f"expansion={expansion!r:13} {seconds(partial(example, expansion)) * 1e3:7.1f} ms")


def long_series(freq):
    """Runs in a process of its own, whose peak memory it reports."""
    steps = np.arange(1_000_000)
    values = np.sin(steps / 229.2) + np.random.default_rng(0).normal(0, 0.01, len(steps)).cumsum()
    data = pd.Series(values, pd.date_range("1950", periods=len(steps), freq=freq)) if freq else values
    spent = seconds(lambda: tercet.Tetragon(horizon=24, threads=1).fit(data).predict(), 1e-9)
    return spent, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def scale():
    print("\nA million points, with defaults.")
    for freq in (None, "h", "min"):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            spent, megabytes = pool.submit(long_series, freq).result()
        print(f"freq={freq!r:6} {spent:6.2f} s, {megabytes:4.0f} MB for the whole process")
    series, length = 2000, 100
    months = pd.date_range("2015", periods=length, freq="MS")
    values = (
        100 + np.random.default_rng(0).normal(size=(series, length)).cumsum(axis=1) + 5 * np.sin(months.month.values)
    )
    ids = np.repeat(np.arange(series), length)
    panel = pd.DataFrame({"unique_id": ids, "ds": np.tile(months, series), "y": values.ravel()})
    spent = seconds(partial(tercet.forecast, panel, 18, model="tetragon", threads=1, progress=False))
    print(f"\n{series:,} monthly series of {length} points, 18 steps: {spent / series * 1e3:.2f} ms a series")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["distances", "draws", "search", "scale"])
    parser.add_argument("--covid", type=Path, help="covid_in_europe.csv, from the R package tetragon")
    arguments = parser.parse_args()
    # A child process starts from its parent's peak memory, so `scale` goes first.
    parts = {"scale": scale, "search": partial(search, arguments.covid), "draws": draws, "distances": distances}
    with threadpool_limits(1):
        for name, part in parts.items():
            if arguments.only in (None, name):
                part()
