"""The manual's recipe for fev, on a task with every kind of column."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tercet

PAGE = (Path(__file__).resolve().parents[2] / "docs/ecosystem.md").read_text("utf-8")


def test_each_series_and_target_gets_its_own_forecast(tmp_path):
    fev = pytest.importorskip("fev")
    recipe = {"fev": fev, "tercet": tercet}
    exec(re.search(r"^def predict_window.*?\n\n\n", PAGE, re.DOTALL | re.MULTILINE)[0], recipe)
    rng, ids = np.random.default_rng(0), np.repeat([10, 9, 2], 150)
    price = rng.normal(size=450)
    table = pd.DataFrame({"id": ids.astype(str), "timestamp": np.tile(pd.date_range("2024", periods=150), 3)})
    table = table.assign(price=price, visits=rng.normal(size=450), region=np.where(ids > 5, "north", "south"))
    table.assign(b=100 * ids + 10 * price + rng.normal(size=450), a=rng.normal(-5 * ids)).to_parquet(
        tmp_path / "t.parquet"
    )
    task = fev.Task(
        dataset_path=str(tmp_path / "t.parquet"),
        target=["b", "a"],
        horizon=7,
        known_dynamic_columns=["price"],
        past_dynamic_columns=["visits"],
        static_columns=["region"],
        quantile_levels=[0.1, 0.5, 0.9],
        eval_metric="MAE",
        extra_metrics=["MQL"],
    )
    windows = [recipe["predict_window"](window, task) for window in task.iter_windows(num_proc=1)]
    summary = task.evaluation_summary(windows, model_name="tercet")
    # The noise alone gives an error of 0.8.
    assert summary["MQL"] < summary["test_error"] < 1.2
