"""The options and commands that a planner uses on a panel."""

import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tercet

DATA = tercet.datasets.synthetic_sales(200, ahead=14, stores=2, items=3)
IDS = ["store", "item"]
SALES = ("sales.csv", "--id", *IDS)


def table(streams):
    return pl.read_csv(streams.out.encode(), try_parse_dates=True)


@pytest.fixture(autouse=True)
def sales_file(run):
    DATA.write_csv("sales.csv")


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--over 2 --how max --quantiles 0.5,0.95", {"over": 2, "how": "max", "quantiles": [0.5, 0.95]}),
        ("--over 1d", {"over": "1d"}),
        ("--hierarchy", {"hierarchy": []}),
        (
            "--hierarchy region region,category --over all",
            {"hierarchy": [["region"], ["region", "category"]], "over": "all"},
        ),
    ],
)
def test_totals_and_hierarchies_give_what_python_gives(run, words, options):
    expected = tercet.forecast(DATA, id=IDS, **options)
    assert_frame_equal(table(run("forecast", *SALES, *words.split())), expected, check_dtypes=False)
    run("fit", *SALES, "-o", "model")
    expected = tercet.load("model").predict(**options)
    assert_frame_equal(table(run("predict", "model", *words.split())), expected, check_dtypes=False)


def test_the_file_may_follow_a_bare_hierarchy(run):
    assert run("forecast", "--id", *IDS, "--hierarchy", "sales.csv").out == run("forecast", *SALES, "--hierarchy").out


def test_a_sum_of_a_model_that_was_fitted_on_pandas_has_blank_ids(run):
    tercet.Zoo(id=IDS).fit(DATA.to_pandas()).save("model")
    assert table(run("predict", "model", "--hierarchy")).row(0)[:2] == (None, None)


def test_sample_gives_what_python_gives_from_a_file_or_a_model(run):
    expected = tercet.Zoo(id=IDS).fit(DATA).sample(3, seed=5)
    run("fit", *SALES, "-o", "model")
    for source in (SALES, ["model"]):
        assert_frame_equal(table(run("sample", *source, "--paths", 3, "--seed", 5)), expected, check_dtypes=False)


def test_events_and_directions_reach_the_effects(run):
    days = [datetime.date(2025, month, 12) for month in (6, 7, 9, 10, 11)]
    events = pl.DataFrame({"name": "street fair", "ds": days})
    events.write_csv("events.csv")
    DATA.with_columns(y=pl.col("y") * (1 + 2 * pl.col("ds").is_in(days))).write_csv("sales.csv")
    found = table(run("effects", *SALES, "--events", "events.csv", "--monotone", "price=-1"))
    assert found.filter(column="street fair")["size"].max() > 100
    assert found.filter(column="price")["size"].max() <= 0
    assert "would replace" in run("forecast", *SALES, "--events", "events.csv", "-o", "events.csv", status=2).err


def test_backtest_scores_by_level_and_by_column(run):
    words = ("backtest", *SALES, "--horizon", 7, "--windows", 2)
    levels = table(run(*words, "--hierarchy", "category", "--show", "levels"))
    assert levels["level"].unique(maintain_order=True).to_list() == ["total", "category", "series"]
    expected = tercet.backtest(tercet.Zoo(7, id=IDS), DATA, 2, refit=2, update=True).scores_by("region")
    assert_frame_equal(table(run(*words, "--by", "region", "--refit", 2, "--update")), expected)
