"""The bound on false finds among series that fool the textbook tests, and the causes that are still found there."""

import numpy as np
import pandas as pd
import pytest

from reference.kinds import KINDS
from reference.selection import as_sets
from tercet import ChronoEpilogi

TABLES = 20
# At the level of 5%, more than this many of those tables give a false find once in 400 times.
MOST_FALSE = 4


def tables(kind, rows=500, width=101, count=TABLES):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield pd.DataFrame(KINDS[kind](rng, (rows, width))).add_prefix("x").rename(columns={"x0": "y"})


def selected(table, **options):
    return set(ChronoEpilogi(table, "y", **options).fit().get_first_markov_boundary()) - {"y"}


@pytest.mark.parametrize("lags", [1, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_unrelated_series_are_rarely_selected(kind, lags):
    assert sum(bool(selected(table, default_max_lag=lags)) for table in tables(kind)) <= MOST_FALSE


@pytest.mark.parametrize("kind", ["skewed", "sparse", "trending", "seasonal", "wandering"])
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (120, {"default_max_lag": 2}),
        (1500, {"horizon": 10}),
        (400, {"known": [f"x{place}" for place in range(1, 41)]}),
        (400, {"start_with_univariate_autoregressive_model": False}),
    ],
)
def test_the_bound_holds_at_other_sizes_and_lags(kind, rows, options):
    assert sum(bool(selected(table, **options)) for table in tables(kind, rows, 41)) <= MOST_FALSE


@pytest.mark.parametrize("kind", ["skewed", "sparse", "trending", "seasonal"])
def test_the_textbook_test_is_fooled_and_dates_change_nothing(kind):
    textbook = {"correction": None, "forward_test_threshold": 0.05 / 100}
    assert sum(bool(selected(table, **textbook)) for table in tables(kind)) > MOST_FALSE
    for table in tables(kind, count=3):
        assert selected(table.assign(ds=pd.date_range("2024", periods=len(table)))) == selected(table)


@pytest.mark.parametrize("kind", ["very skewed", "sparse"])
def test_independent_cases_with_heavy_tails_are_rarely_selected(kind):
    assert sum(bool(selected(table, default_max_lag=0)) for table in tables(kind)) <= MOST_FALSE


@pytest.mark.parametrize("target_type", ["count", "binary"])
@pytest.mark.parametrize("kind", ["skewed", "sparse", "trending", "seasonal", "wandering"])
def test_the_bound_holds_for_counts_and_flags(kind, target_type):
    false = 0
    for table in tables(kind, width=41):
        y = np.ceil(table["y"] - table["y"].min()) if target_type == "count" else table["y"] > table["y"].median()
        false += bool(selected(table.assign(y=y), target_type=target_type))
    assert false <= MOST_FALSE


@pytest.mark.parametrize(
    "kind", ["skewed", "sparse", "trending", "steep", "seasonal", "tidal", "growing season", "wandering", "drifting"]
)
def test_a_cause_and_its_copy_are_found_among_their_kind(kind):
    exact = 0
    for table in tables(kind, count=10):
        table = table.assign(y=table["y"] + table["x1"].shift(1), copy=3 - 2 * table["x1"])
        classes = ChronoEpilogi(table, "y", "FBEV", default_max_lag=2).fit().get_equivalence_classes()
        exact += as_sets(classes[1:]) == as_sets([["x1", "copy"]])
    assert exact >= 8


def test_a_wandering_series_that_the_target_follows_is_found_with_one_lag():
    noise = np.random.default_rng(1).normal(size=500)
    found = [selected(table.assign(y=table["x1"].shift(1) + noise)) for table in tables("wandering", count=10)]
    assert found.count({"x1"}) >= 8


def test_many_lags_far_ahead_keep_the_bound_and_find_a_slow_cause():
    options = {"default_max_lag": 12, "horizon": 12}
    assert sum(bool(selected(table, **options)) for table in tables("slow", 1000, 41)) <= MOST_FALSE
    caused = (table.assign(y=table["y"] + table["x1"].shift(12)) for table in tables("slow", 1000, 41, count=10))
    assert sum("x1" in selected(table, **options) for table in caused) >= 8


def test_four_promotions_are_evidence_and_one_is_not():
    table = next(tables("rare flags")).assign(y=np.random.default_rng(1).normal(size=500))
    for rows, expected in ([40, 133, 290, 421], {"promotion"}), ([133], set()):
        promotion = table.index.isin(rows)
        assert selected(table.assign(promotion=promotion, y=table["y"] + 30 * promotion), known="promotion") == expected


def test_the_calendar_is_no_find():
    table = next(tables("seasonal", width=1)).assign(weekday=np.resize(list("abcdefg"), 500))
    assert selected(table) == set()
    assert "weekday" in selected(table, correction=None)
