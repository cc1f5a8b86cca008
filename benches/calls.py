"""The time of each public call, through each interface."""

import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import tercet
from benches._measure import alone, least_seconds, seconds_and_megabytes, show
from benches._parts import run_parts
from benches.batch import monthly
from benches.zoo import tasks

KINDS = {"pandas": lambda table: table, "polars": pl.from_pandas}


def milliseconds(call: Callable, budget: float = 0.5) -> str:
    return f"{1e3 * least_seconds(call, budget, time.perf_counter):,.2f}"


def by_kind(title: str, calls_on: Callable[[Callable], dict[str, Callable]]) -> None:
    times = [{name: milliseconds(call) for name, call in calls_on(kind).items()} for kind in KINDS.values()]
    show(title, ["Call", *(f"{kind}, ms" for kind in KINDS)], ([name, *(t[name] for t in times)] for name in times[0]))


def one_series(points: int, freq: str, tz: str | None = None) -> pd.DataFrame:
    steps, rng = np.arange(points), np.random.default_rng(0)
    y = 100 + 10 * np.sin(steps * np.pi / (6 if freq == "MS" else 12)) + rng.normal(size=points).cumsum() / 10
    return pd.DataFrame({"ds": pd.date_range("1980", periods=points, freq=freq, tz=tz), "y": y})


def model(shared: Path) -> None:
    name, task = next(iter(tasks(shared).items()))
    data, ahead = task.load().drop(columns="unique_id").drop_duplicates("ds"), task.horizon
    older, history, future = data[: -8 * ahead], data[:-ahead], data[-ahead:].drop(columns="y")
    zoo = tercet.Zoo(ahead, known=[*task.known, task.holiday], holiday=task.holiday, threads=1)

    def calls_on(kind: Callable) -> dict[str, Callable]:
        fitted, newer = pickle.loads(pickle.dumps(zoo)).fit(kind(older)), (kind(history), kind(future))
        fitted.save(path)
        return {
            "`fit`": partial(zoo.fit, kind(older)),
            "`predict`, on a week's newer data": partial(fitted.predict, *newer),
            "`explain`": partial(fitted.explain, *newer),
            "`terms`": fitted.terms,
            "`importance`": fitted.importance,
            "`fitted`": fitted.fitted,
            "`anomalies`": fitted.anomalies,
            f"`save`, {path.stat().st_size / 1e3:.0f} kB": partial(fitted.save, path),
            "`load` and `predict`": lambda: tercet.load(path).predict(*newer),
        }

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "zoo.tercet"
        by_kind(f"A zoo of {name}, {len(older):,} rows, 1 thread", calls_on)


def shapes(_: Path) -> None:
    year = tercet.datasets.synthetic_load(365).to_pandas()
    labels = pd.DataFrame(np.random.default_rng(0).choice(list("abcdefghijklmnopqrst"), (len(year), 30)))
    cases = {
        "50 months": (one_series(50, "MS"), {"horizon": 12}),
        "144 months": (one_series(144, "MS"), {"horizon": 12}),
        "144 months, Tetragon": (one_series(144, "MS"), {"horizon": 12, "model": "tetragon"}),
        "A year of hours": (one_series(8760, "h"), {"horizon": 24}),
        "The same, Tetragon": (one_series(8760, "h"), {"horizon": 24, "model": "tetragon"}),
        "The same, zoned, with holidays": (one_series(8760, "h", "Europe/Berlin"), {"horizon": 24, "country": "DE"}),
        "The same, 720 steps ahead": (one_series(8760, "h"), {"horizon": 720}),
        "The same, 30 columns of 20 categories": (pd.concat([year, labels.add_prefix("c")], axis=1), {}),
        "1,000 monthly series, text ids": (monthly(1000), {"horizon": 18}),
        "10 million minutes": (one_series(10_000_000, "min"), {"horizon": 60}),
    }

    def calls_on(kind: Callable) -> dict[str, Callable]:
        return {
            name: partial(tercet.forecast, kind(table), threads=1, progress=False, **options)
            for name, (table, options) in cases.items()
        }

    by_kind("`forecast`, 1 thread", calls_on)


def reading_megabytes(path: Path) -> float:
    """Above that of a process which has read a few lines, so that no import counts."""
    head = path.with_name("head.csv")
    head.write_text("\n".join(path.read_text()[:2000].splitlines()[:-1]))
    tercet.read(head)
    return seconds_and_megabytes(partial(tercet.read, path))[1]


def files(_: Path) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (1_000, 1_000_000):
            table = tercet.datasets.synthetic_load(count // 24, ahead=count % 24)
            csv, parquet = Path(folder) / "load.csv", Path(folder) / "load.parquet"
            table.write_csv(csv, datetime_format="%Y-%m-%d %H:%M")
            table.write_parquet(parquet)
            readers = {
                csv: [partial(pl.read_csv, try_parse_dates=True), partial(pd.read_csv, parse_dates=["ds"])],
                parquet: [pl.read_parquet, pd.read_parquet],
            }
            for path, peers in readers.items():
                times = (milliseconds(partial(read, path)) for read in (tercet.read, *peers))
                rows.append([f"{count:,} rows, {path.suffix}", *times])
        size, peak = csv.stat().st_size / 2**20, alone(reading_megabytes, csv)
    show("Reading, all threads", ["File", "`tercet.read`, ms", "polars, ms", "pandas, ms"], rows)
    print(f"Reading the last CSV file, of {size:.0f} MB, takes {peak:.0f} MB: {peak / size:.1f} times its size.\n")


def processes(_: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        one_series(144, "MS").to_csv(Path(folder) / "months.csv", index=False)
        tercet.datasets.synthetic_load().write_csv(Path(folder) / "hours.csv")
        commands = {
            "`import numpy`": ["-c", "import numpy"],
            "`import tercet`": ["-c", "import tercet"],
            "`tercet forecast`, 144 months": ["-m", "tercet", "forecast", "months.csv", "--horizon", "12"],
            "`tercet forecast`, two years of hours": ["-m", "tercet", "forecast", "hours.csv", "--horizon", "24"],
            "The same, with `--report`": ["-m", "tercet", "forecast", "hours.csv", "--report", "report.html"],
        }
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        rows = [[name, milliseconds(partial(run, [sys.executable, *words]), 3)] for name, words in commands.items()]
    show("Whole processes", ["Command", "ms"], rows)


def adapters(_: Path) -> None:
    from tercet.adapters.sklearn import ChronoEpilogiSelector
    from tercet.adapters.sktime import ZooForecaster

    def in_sktime(table: pd.DataFrame) -> tuple[Callable, Callable]:
        keys = [name for name in table if name != "y"]
        indexed = table.assign(ds=table["ds"].dt.to_period("M")).set_index(keys)
        return (
            lambda: ZooForecaster(threads=1).fit(indexed, fh=range(1, 13)).predict(),
            lambda: tercet.Zoo(12, threads=1, progress=False).fit(table).predict(),
        )

    columns = np.random.default_rng(0).normal(size=(2000, 200))
    y = np.roll(columns[:, 2], 1) + columns[:, 0]
    table = pd.DataFrame(columns).assign(y=y)
    pairs = {
        "sktime, 144 months": in_sktime(one_series(144, "MS")),
        "sktime, 1,000 monthly series": in_sktime(monthly(1000)),
        "scikit-learn, 2,000 rows of 200 series": (
            lambda: ChronoEpilogiSelector(threads=1).fit(columns, y),
            lambda: tercet.ChronoEpilogi(table, "y", threads=1).fit(),
        ),
    }
    rows = [[name, *map(milliseconds, pair)] for name, pair in pairs.items()]
    show("Adapters, 1 thread", ["Case", "Adapter, ms", "Direct, ms"], rows)


def main() -> None:
    run_parts(__doc__, model, shapes, files, processes, adapters)
