"""ChronoEpilogi's speed, recovery and scale, and `Zoo(select=True)`."""

import json
import runpy
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import signal, stats

import tercet
from benches._measure import alone, least_seconds, seconds_and_megabytes, show, twin
from benches._parts import run_parts
from benches.suite import builtin, protocol
from benches.suite.adapters.zoo import prepare

TWIN = twin("selection")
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


def select(table, target, phases, max_lag, kind="continuous", **options):
    selector = tercet.ChronoEpilogi(table, target, phases, default_max_lag=max_lag, target_type=kind, **options)
    return selector.fit().get_equivalence_classes()


def plain_select(table, target, phases, max_lag, kind):
    return TWIN["Baseline"](table, target, max_lag, kind).classes(equivalents="E" in phases)


def speed(shared):
    """Beside statsmodels, and the recorded times of the authors' package."""
    recorded = shared / "selection" / "reference.json"
    cases = json.loads(recorded.read_text()) if recorded.exists() else [{"planted": case} for case in OWN_CASES]
    rows, ratios = [], []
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
            ours = least_seconds(partial(select, table, target, phases, *rest, threads=1), 0.2)
            plain = least_seconds(partial(plain_select, table, target, phases, *rest), 0)
            ratios.append([plain / ours, case.get(phases, {}).get("cpu_seconds", np.nan) / ours])
            rows.append([name, phases, f"{1000 * ours:.1f}", *(f"{ratio:.0f}" for ratio in ratios[-1]), same])
    for name, summary in (("Geometric mean", stats.gmean(ratios)), ("Least", np.min(ratios, axis=0))):
        rows.append([name, "", "", *(f"{ratio:.0f}" for ratio in summary), ""])
    header = ["Case", "Phases", "ms", "× statsmodels", "× authors", "Their result, with correction=None"]
    show("Construction and fit, 1 thread", header, rows)


def recovery(shared):
    generate, first, others, rows = generator(shared), range(40), range(1000, 1200), []
    trials = [("continuous", 4, first), ("continuous", 4, others), ("continuous", 0, others)]
    for kind, causes, seeds in [*trials, ("count", 4, first), ("binary", 4, first)]:
        exact = 0
        for seed in seeds:
            table, classes = generate(2000, 200, 5, causes, seed, kind)
            exact += TWIN["as_sets"](select(table, "y", "FBEV", 5, kind)[1:]) == TWIN["as_sets"](classes)
        rows.append([kind, causes, f"{seeds[0]} to {seeds[-1]}", f"{exact} of {len(seeds)}"])
    show("Exactly the true classes: 2,000 rows, 200 series, 5 lags", ["Target", "Causes", "Seeds", "Runs"], rows)


def large_run(timed):
    table, classes = TWIN["known_classes"](10_000, 10_000, 10, 9, 0)
    if timed:
        table["ds"] = pd.date_range("2020", periods=len(table), freq="h")
    found = []
    seconds, memory = seconds_and_megabytes(lambda: found.extend(select(table, "y", "FBEV", 10, threads=2)))
    exact = TWIN["as_sets"](found[1:]) == TWIN["as_sets"](classes)
    return [timed, f"{seconds:.1f}", f"{1 + memory * 2**20 / (8 * table.size):.2f}", exact]


def scale(_):
    rows = (alone(large_run, timed) for timed in (False, True))
    header = ["Time column", "Seconds", "Memory, in tables", "Exact"]
    show("10,000 rows of 10,000 series, 10 lags, FBEV, 2 threads", header, rows)


def narrowing(shared):
    """The irrelevant columns are white noise, slow noise and random walks."""
    name = "ozone" if (shared / "suite").is_dir() else "airport_temperatures"
    task = (protocol.read_folder(shared / "suite") if name == "ozone" else builtin.TASKS)[name]
    clean, rng = task.load(), np.random.default_rng(0)
    memories = np.resize([0, 0.5, 0.9, 0.99, 1], 500)
    noise = {f"noise{n}": signal.lfilter([1], [1, -m], rng.standard_normal(len(clean))) for n, m in enumerate(memories)}
    wide = replace(task, load=lambda: pd.concat([clean, pd.DataFrame(noise)], axis=1), past=[*task.past, *noise])
    rows = []
    for label, case, chosen in (("Clean", task, False), ("Wide", wide, False), ("Wide", wide, True)):
        start, losses = time.process_time(), []
        for window in protocol.windows(case, case.windows):
            losses.append(protocol.losses(window, prepare(case, window.history, window.future, 1, select=chosen)()))
        scores = pd.concat(losses).mean()
        rows.append(
            [label, chosen, f"{scores['mase']:.4f}", f"{scores['sql']:.4f}", f"{time.process_time() - start:.1f}"]
        )
    show(f"{name}, with 500 irrelevant past-only columns", ["Table", "`select`", "MASE", "Loss", "Seconds"], rows)


def main():
    run_parts(__doc__, speed, recovery, scale, narrowing)
