"""Chronos-2, zero-shot on the CPU, with 4,096 points of context and all predictors. It downloads the model."""

from functools import cache

import pandas as pd
import torch
from chronos import Chronos2Pipeline

from benches.suite.adapters import Call, with_holidays
from benches.suite.protocol import DECILES, KEYS, QUANTILE_COLUMNS, Task

CONTEXT = 4096


@cache
def _pipeline() -> Chronos2Pipeline:
    return Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")


def prepare(task: Task, history: pd.DataFrame, future: pd.DataFrame, threads: int) -> Call:
    torch.set_num_threads(threads)
    pipeline, history = _pipeline(), history.groupby("unique_id").tail(CONTEXT)
    known = [*task.known, *[task.holiday] * bool(task.holiday), *["country_holiday"] * bool(task.country)]

    def values(rows: pd.DataFrame, names: list[str]) -> dict:
        numeric = pd.api.types.is_numeric_dtype
        return {name: rows[name].to_numpy(float if numeric(rows[name]) else str) for name in names}

    pasts, futures = (with_holidays(task, table).groupby("unique_id", sort=False) for table in (history, future))
    inputs = [
        {
            "target": past["y"].to_numpy(float),
            "past_covariates": values(past, [*known, *task.past]),
            "future_covariates": values(ahead, known),
        }
        for (_, past), (_, ahead) in zip(pasts, futures, strict=True)
    ]

    def call() -> pd.DataFrame:
        quantiles, _ = pipeline.predict_quantiles(inputs, task.horizon, DECILES.round(1).tolist(), batch_size=32)
        columns = dict(zip(QUANTILE_COLUMNS, torch.cat(quantiles, dim=1)[0].numpy().T, strict=True))
        return future[KEYS].assign(**columns)

    return call
