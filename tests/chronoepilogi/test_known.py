"""`known=`: columns that count at the target's own step."""

import numpy as np
import pandas as pd
import pytest

from reference.selection import fit, lagged
from tercet import ChronoEpilogi, TercetError


def shop(rows=400):
    price, weather, noise = np.random.default_rng(0).standard_normal((3, rows))
    return pd.DataFrame({"price": price, "weather": weather, "y": -price + np.roll(weather, 1) + noise})


def boundary(table, **options):
    return set(ChronoEpilogi(table, "y", **options).fit().get_first_markov_boundary())


@pytest.mark.parametrize("correction", ["bonferroni", None])
@pytest.mark.parametrize("known", ["price", ["price"], pd.Index(["price", "weather"])])
def test_a_price_counts_at_its_own_step_only_if_it_is_known(known, correction):
    assert boundary(shop(), known=known, correction=correction) == {"y", "price", "weather"}
    assert boundary(shop()) == {"y", "weather"}


def test_it_counts_at_any_horizon_and_may_run_past_the_target():
    table = shop().assign(ds=pd.date_range("2024", periods=400), y=lambda table: table["y"][:390])
    summary = ChronoEpilogi(table, "y", known="price", horizon="10d", default_max_lag=2).fit().summary()
    assert summary[["member", "best_lag"]].to_numpy().tolist() == [["price", 0]]


def test_categories_may_be_known():
    table = shop().assign(price=lambda table: np.where(table["price"] > 0, "full", "deal"))
    assert boundary(table, known="price") == {"y", "price", "weather"}


@pytest.mark.parametrize("holes", [0, 0.02])
@pytest.mark.parametrize(("horizon", "lags"), [(1, [0, 1, 2]), (2, [0, 1, 2, 3]), (5, [0, 1, 5, 6])])
def test_its_model_test_matches_statsmodels(horizon, lags, holes):
    table = shop().mask(np.random.default_rng(1).random((400, 3)) < holes)
    own = lagged(table, ["y"], [horizon, horizon + 1])
    design = own.join(lagged(table, ["price"], lags).drop(columns="const")).dropna()
    larger, smaller = (fit(table["y"][design.index], terms) for terms in (design, design[own.columns]))
    selector = ChronoEpilogi(table, "y", known="price", horizon=horizon, default_max_lag=2, correction=None)
    assert selector.p_value("price") == pytest.approx(larger.compare_lr_test(smaller)[1], rel=1e-8, abs=0)


@pytest.mark.parametrize("name", ["prize", "y"])
def test_it_must_name_a_candidate(name):
    with pytest.raises(TercetError, match=f"'{name}'"):
        ChronoEpilogi(shop(), "y", known=name)


def test_the_price_of_orange_juice_is_found(shared):
    sales = pd.read_parquet(shared / "suite" / "orange_juice.parquet")
    series = [rows[["ds", "y", "price", "deal", "feature"]] for _, rows in sales.groupby("unique_id", observed=True)]
    assert len(series) == 44
    assert sum("price" in boundary(rows, known=["price"]) for rows in series) >= 40
