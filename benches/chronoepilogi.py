"""ChronoEpilogi's speed, recovery and scale, and `Zoo(select=True)`: `python -m benches chronoepilogi`."""

import argparse
import json
import resource
import runpy
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import linalg, signal, stats
from threadpoolctl import threadpool_limits

import tercet
from tercet.kernels import IncrementalLeastSquares, partial_correlation

ROOT = Path(__file__).parents[1]
TWIN = runpy.run_path(str(ROOT / "tests" / "reference" / "selection.py"))
# Rows, series, lags, causes, seed and kind of target, where no recorded cases are at hand.
OWN_CASES = [
    [2000, 20, 3, 3, 0, "continuous"],
    [2000, 100, 5, 0, 2, "continuous"],
    [2000, 50, 3, 3, 3, "count"],
    [2000, 50, 3, 3, 4, "binary"],
    [9000, 1000, 10, 9, 7, "continuous"],
]


def generator(shared):
    planted = shared / "selection" / "planted.py"
    return runpy.run_path(str(planted))["planted"] if planted.exists() else TWIN["known_classes"]


def least_seconds(work, runs):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(runs))


def select(table, target, phases, max_lag, kind="continuous", **options):
    selector = tercet.ChronoEpilogi(table, target, phases, default_max_lag=max_lag, target_type=kind, **options)
    return selector.fit().get_equivalence_classes()


def plain_select(table, target, phases, max_lag, kind):
    return TWIN["Baseline"](table, target, max_lag, kind).classes(equivalents="E" in phases)


def speed(shared):
    """Construction and fit on one thread, beside statsmodels and the recorded times of the authors' package."""
    recorded = shared / "selection" / "reference.json"
    cases = json.loads(recorded.read_text()) if recorded.exists() else [{"planted": case} for case in OWN_CASES]
    print(
        "| Case | Phases | ms | × statsmodels | × authors | Their result, with correction=None |\n" + "|---" * 6 + "|"
    )
    ratios = []
    for case in cases:
        if "file" in case:
            table, name = pd.read_parquet(shared / "selection" / case["file"]), f"{case['file']} {case['target']}"
            target, rest = case["target"], (case["max_lag"], "continuous")
        else:
            name = case["planted"]
            table, target, rest = generator(shared)(*name)[0], "y", (name[2], name[5])
        published = TWIN["as_sets"](select(table, target, "FBEV", *rest, correction=None))
        same = published == TWIN["as_sets"](case["FBEV"]["result"]) if "FBEV" in case else ""
        for phases in ("FB", "FBEV"):
            ours = least_seconds(partial(select, table, target, phases, *rest, threads=1), 7)
            plain = least_seconds(partial(plain_select, table, target, phases, *rest), 1)
            ratios.append([plain / ours, case.get(phases, {}).get("cpu_seconds", np.nan) / ours])
            print(f"| {name} | {phases} | {1000 * ours:.1f} | {ratios[-1][0]:.0f} | {ratios[-1][1]:.0f} | {same} |")
    for name, (plain, authors) in (("Geometric mean", stats.gmean(ratios)), ("Least", np.min(ratios, axis=0))):
        print(f"| {name} | | | {plain:.0f} | {authors:.0f} | |")


def recovery(shared):
    """How often the classes are exactly the true ones, on 2,000 rows of 200 series at 5 lags."""
    print("| Target | Causes | Seeds | Exact |\n" + "|---" * 4 + "|")
    generate, first, others = generator(shared), range(40), range(1000, 1200)
    trials = [("continuous", 4, first), ("continuous", 4, others), ("continuous", 0, others)]
    for kind, causes, seeds in [*trials, ("count", 4, first), ("binary", 4, first)]:
        exact = 0
        for seed in seeds:
            table, classes = generate(2000, 200, 5, causes, seed, kind)
            exact += TWIN["as_sets"](select(table, "y", "FBEV", 5, kind)[1:]) == TWIN["as_sets"](classes)
        print(f"| {kind} | {causes} | {seeds[0]} to {seeds[-1]} | {exact} of {len(seeds)} |")


def large_run(timed):
    table, classes = TWIN["known_classes"](10_000, 10_000, 10, 9, 0)
    if timed:
        table["ds"] = pd.date_range("2020", periods=len(table), freq="h")
    before, start, cpu = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter(), time.process_time()
    found = select(table, "y", "FBEV", 10, threads=2)
    times = f"{time.perf_counter() - start:.1f} | {time.process_time() - cpu:.1f}"
    added = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / (8 * table.size)
    return f"| {timed} | {times} | {1 + added:.2f} | {TWIN['as_sets'](found[1:]) == TWIN['as_sets'](classes)} |"


def scale(_):
    """10,000 rows of 10,000 series at 10 lags, with the phases FBEV on two threads."""
    print("| Time column | Wall s | CPU s | Memory, in tables | Exact |\n" + "|---" * 5 + "|")
    for timed in (False, True):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(fresh.submit(large_run, timed).result())


def narrowing(shared):
    """The suite's `ozone`, with 500 irrelevant past-only columns: white noise, slow noise and random walks."""
    if not (shared / "suite").is_dir():
        print("There is no suite folder.")
        return
    protocol = runpy.run_path(str(shared / "suite" / "score.py"))
    task = json.loads((shared / "suite" / "tasks.json").read_text())["ozone"]
    clean, rng = pd.read_parquet(shared / "suite" / "ozone.parquet"), np.random.default_rng(0)
    memories = np.resize([0, 0.5, 0.9, 0.99, 1], 500)
    noise = {f"noise{n}": signal.lfilter([1], [1, -m], rng.standard_normal(len(clean))) for n, m in enumerate(memories)}
    wide = pd.concat([clean, pd.DataFrame(noise)], axis=1), task | {"past": [*task["past"], *noise]}
    bands = [f"forecast-lo-{level}" for level in (80, 60, 40, 20)] + ["forecast"]
    bands += [f"forecast-hi-{level}" for level in (20, 40, 60, 80)]

    def forecast(task, history, future, select):
        options = {"level": [20, 40, 60, 80], "country": task["country"], "select": select, "threads": 1}
        table = tercet.forecast(history, task["horizon"], future, **options)
        return table["forecast"].to_numpy(), table[bands].to_numpy()

    print("| Table | select | MASE | SQL | CPU s |\n" + "|---" * 5 + "|")
    for name, (table, described), chosen in (("clean", (clean, task), False), ("wide", wide, True)):
        start = time.process_time()
        scores = protocol["score"](described, table, partial(forecast, select=chosen))
        print(f"| {name} | {chosen} | {scores['mase']} | {scores['sql']} | {time.process_time() - start:.1f} |")


def kernels(_):
    """The regression kernels beside NumPy and SciPy, and the rate of the scan of all lags."""
    columns = np.random.default_rng(0).standard_normal((1001, 9000))

    def grow():
        fit = IncrementalLeastSquares(columns[0])
        return [fit.add(column) for column in columns[1:51]]

    def grow_with_scipy():
        q, r = linalg.qr(columns[1:2].T, mode="economic")
        for place, column in enumerate(columns[2:51], 1):
            q, r = linalg.qr_insert(q, r, column, place, "col", check_finite=False)

    inputs = columns[0], columns[1], columns[2:5].T
    print("| Kernel, on 9,000 rows | ms | × peer |\n" + "|---" * 3 + "|")
    for name, ours, peer in (
        ("Add 50 columns; scipy.linalg.qr_insert", grow, grow_with_scipy),
        (
            "Partial correlation given 3; NumPy",
            *(partial(f, *inputs) for f in (partial_correlation, TWIN["partial_correlation"])),
        ),
    ):
        seconds = least_seconds(ours, 9)
        print(f"| {name} | {1000 * seconds:.2f} | {least_seconds(peer, 9) / seconds:.1f} |")
    for lags in (1, 10, 50):
        selector = tercet.ChronoEpilogi(pd.DataFrame(columns.T), 0, default_max_lag=lags, threads=1)
        seconds = least_seconds(selector.associations, 5)
        rates = f"{columns.nbytes / seconds / 1e9:.0f} GB/s, {2 * lags * columns.size / seconds / 1e9:.0f} GFLOP/s"
        print(f"| Scan of 1,000 series at {lags} lags: {rates} | {1000 * seconds:.2f} | |")


def main():
    parts = {part.__name__: part for part in (speed, recovery, scale, narrowing, kernels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="holds selection/ and suite/")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.only:
            print(f"\n{parts[name].__doc__}\n")
            parts[name](arguments.shared)


if __name__ == "__main__":
    main()
