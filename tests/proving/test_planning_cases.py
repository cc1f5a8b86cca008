"""Generated cases of launches and periods, each with its right result."""

import numpy as np
import pandas as pd

import tercet

from .cases import near, noisy, panel


def test_launch_fades_as_the_others_did(rng):
    """40 titles each fell 15% a week from their launch; a new one has three weeks of sales."""
    ds, parts = pd.date_range("2022-01-02", periods=128, freq="W"), []
    for title, start in enumerate([*range(0, 100, 5), *range(2, 100, 5), 117]):
        mean = (2000 if start == 117 else rng.lognormal(7.5, 0.4)) * (0.05 + 0.85 ** np.arange(128 - start))
        parts.append(
            pd.DataFrame({"unique_id": title, "ds": ds[start:], "y": rng.poisson(noisy(mean, 0.05, rng))})[:-8]
        )
    out = tercet.forecast(pd.concat(parts), 8)
    near(out.forecast[out.unique_id == 40].sum(), mean[-8:].sum(), 0.3)


def test_new_store_is_sized_by_its_floor_area(rng):
    """Sales of 40 stores are in proportion to their floor area; a large one is about to open."""
    ds, area = pd.date_range("2022-01-02", periods=104, freq="W"), np.r_[rng.uniform(200, 3000, 40).round(), 2700]
    table = panel(ds, area[:, None] * rng.lognormal(0, 0.1, (41, 1)) * rng.normal(1, 0.05, (41, 104)), area=area)
    table.loc[table.unique_id == 40, "y"] = np.nan
    out = tercet.forecast(table, 8)
    near(out.forecast[out.unique_id == 40].mean(), 2700, 0.25)


def test_months_from_weeks(rng):
    """70 a week is 300 in April, 310 in May and 300 in June."""
    table = pd.DataFrame(
        {"ds": pd.date_range(end="2024-03-25", periods=117, freq="W-MON"), "y": rng.normal(70, 0.1, 117)}
    )
    near(tercet.forecast(table, 13, over="1mo").forecast, [300, 310, 300], 0.01)
