"""The cost of hierarchies and of totals over time."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import tercet
from benches._measure import alone, least_seconds, seconds_and_megabytes, show
from benches._parts import run_parts
from benches.batch import monthly

TOURISM_IDS = ["State", "Region", "Purpose"]
TOURISM_LEVELS = [["State"], ["Purpose"], ["State", "Purpose"], ["State", "Region"]]
QUARTERS = 8

# With the series and the grand total, these are the twelve levels of the M5 competition.
M5_LEVELS = [
    *(["state"], ["store"], ["category"], ["department"], ["item"]),
    *(
        ["state", "category"],
        ["state", "department"],
        ["store", "category"],
        ["store", "department"],
        ["state", "item"],
    ),
]
STORES, ITEMS, STEPS = 10, 3000, 18


def tourism(shared: Path) -> None:
    path = shared / "inputs" / "australia_tourism.csv"
    if not path.is_file():
        print(f"Skipped the tourism hierarchy: there is no {path}.\n")
        return
    table = pd.read_csv(path, parse_dates=["date_time"]).rename(columns={"date_time": "ds", "Trips": "y"})
    own = least_seconds(
        partial(tercet.forecast, table, QUARTERS, id=TOURISM_IDS, hierarchy=TOURISM_LEVELS, threads=1), 1
    )
    peer = reconciled_ets_seconds(table)
    header = ["Zoo, s", "AutoETS with hierarchicalforecast, s", "Times faster"]
    show(
        "Australian tourism under 6 levels, with a band, 1 thread",
        header,
        [[f"{own:.3f}", f"{peer:.1f}", f"{peer / own:.0f}"]],
    )


def reconciled_ets_seconds(table: pd.DataFrame) -> float:
    from hierarchicalforecast.core import HierarchicalReconciliation
    from hierarchicalforecast.methods import MinTrace
    from hierarchicalforecast.utils import aggregate
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    start = time.process_time()
    levels = [["Country", *level] for level in ([], *TOURISM_LEVELS, TOURISM_IDS)]
    history, summing, tags = aggregate(table.assign(Country="Australia"), levels)
    base = StatsForecast([AutoETS(4)], "QS", n_jobs=1).forecast(QUARTERS, history, level=[80])
    HierarchicalReconciliation([MinTrace("ols")]).reconcile(Y_hat_df=base, S_df=summing, tags=tags, level=[80])
    return time.process_time() - start


def grouped(items: int) -> pl.DataFrame:
    """Monthly series of each item in each store, with the attributes of `M5_LEVELS`."""
    table = pl.from_pandas(monthly(STORES * items))
    store, item = np.divmod(table["unique_id"].rle_id().to_numpy(), items)
    columns = {"store": store, "item": item, "state": store % 3, "department": item % 7, "category": item % 7 % 3}
    names = [pl.Series(name, values).cast(pl.String).cast(pl.Categorical) for name, values in columns.items()]
    return table.drop("unique_id").with_columns(names)


def all_sums(table: pl.DataFrame) -> pl.DataFrame:
    """The series and their sums at every level, as one flat panel."""
    parts = []
    for number, level in enumerate([[], *M5_LEVELS, ["store", "item"]]):
        name = pl.concat_str(pl.lit(number), *level, separator="/").alias("unique_id")
        parts.append(table.group_by(*level, "ds").agg(pl.sum("y")).select(name, "ds", "y"))
    return pl.concat(parts).sort("unique_id", "ds")


def run(items: int, flat: bool, options: dict) -> tuple[float, float]:
    def call(table: pl.DataFrame) -> partial:
        ids = {} if flat else {"id": ["store", "item"]}
        return partial(
            tercet.forecast, all_sums(table) if flat else table, STEPS, threads=2, progress=False, **ids, **options
        )

    call(grouped(7))()
    return seconds_and_megabytes(call(grouped(items)))


def compare(title: str, runs: dict[str, tuple[float, float]]) -> None:
    """Each run beside the first."""
    least_time, least_memory = next(iter(runs.values()))
    rows = [
        [name, f"{seconds:.2f}", f"{seconds / least_time:.2f}", f"{memory:,.0f}", f"{memory / least_memory:.2f}"]
        for name, (seconds, memory) in runs.items()
    ]
    show(title, ["Call", "Seconds", "Ratio", "Peak MB above the table", "Ratio"], rows)


def levels(_: Path) -> None:
    runs = {
        "All sums, unreconciled": alone(run, ITEMS, True, {}),
        "`hierarchy=`": alone(run, ITEMS, False, {"hierarchy": M5_LEVELS}),
    }
    compare(f"{STORES * ITEMS:,} monthly series under 12 levels, with a band, 2 threads", runs)


def over(_: Path) -> None:
    cases = {"Each step": {}, '`over="all"`': {"over": "all"}, '`over=3, how="max"`': {"over": 3, "how": "max"}}
    runs = {name: alone(run, ITEMS // 3, False, options) for name, options in cases.items()}
    compare(f"{STORES * ITEMS // 3:,} monthly series, {STEPS} steps with a band, 2 threads", runs)


def main() -> None:
    run_parts(__doc__, tourism, levels, over)
