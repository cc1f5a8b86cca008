"""Daily items with prices and a country: time beside one global ridge, and memory at the size of the M5 competition."""

import time
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl

import tercet
from benches._measure import alone, least_seconds, seconds_and_megabytes, show
from benches._parts import run_parts
from benches.suite import protocol
from benches.suite.adapters import zoo
from benches.suite.protocol import Task

DAYS, STEPS = 1900, 28
M5_STORES, M5_ITEMS = 10, 3049


def sales(stores: int, items: int, ahead: int = 0) -> pd.DataFrame:
    """Made store by store, with numbers for ids, so that the table is all the memory that it takes."""
    tables = []
    for store in range(stores):
        table = tercet.datasets.synthetic_sales(DAYS + STEPS - ahead, ahead=ahead, stores=1, items=items, seed=store)
        number = pl.col("item").rle_id().cast(pl.Int32) + store * items
        tables.append(table.select(number.alias("unique_id"), "ds", pl.col("y").cast(pl.Float64), "price"))
    return pl.concat(tables).to_pandas()


def ridge(_: Path) -> None:
    from benches.suite.adapters import ridge

    task = Task(partial(sales, 4, 500), "D", STEPS, 7, known=["price"], country="US")
    window = next(protocol.windows(task, 1))
    rows = []
    for threads, clock in ((1, time.process_time), (2, time.perf_counter)):
        calls = [each.prepare(task, window.history, window.future, threads) for each in (zoo, ridge)]
        errors = [protocol.losses(window, call())["mase"].mean() for call in calls]
        own, peer = (least_seconds(call, 2, clock) for call in calls)
        rows.append([threads, f"{own:.2f}", f"{peer:.2f}", f"{peer / own:.2f}", *(f"{mase:.3f}" for mase in errors)])
    header = ["Threads", "Zoo, s", "Ridge, s", "Times faster", "Zoo's MASE", "Ridge's MASE"]
    show(f"2,000 items of {DAYS:,} days, {STEPS} steps", header, rows)


def m5_run() -> tuple[float, float, float]:
    table = sales(M5_STORES, M5_ITEMS, STEPS)
    seconds, peak = seconds_and_megabytes(partial(tercet.forecast, table, country="US", threads=2, progress=False))
    return seconds, table.memory_usage().sum() / 2**20, peak


def m5(_: Path) -> None:
    seconds, table, peak = alone(m5_run)
    title = f"{M5_STORES * M5_ITEMS:,} items of {DAYS:,} days, 2 threads"
    show(
        title,
        ["Seconds", "Table, MB", "Peak MB above the table"],
        [[f"{seconds:.1f}", f"{table:,.0f}", f"{peak:,.0f}"]],
    )


def main() -> None:
    run_parts(__doc__, ridge, m5)
