import polars as pl
import pytest

import tercet
from tercet.datasets import synthetic_load, synthetic_sales


def test_the_last_hours_have_weather_and_no_load():
    table = synthetic_load(30, ahead=5, series=2)
    assert table.columns == ["unique_id", "ds", "y", "temperature", "holiday"]
    assert table["y"].is_null().to_list() == ([False] * 720 + [True] * 5) * 2
    assert table["temperature"].is_finite().all()


def test_the_load_follows_cold_and_holidays():
    noon = synthetic_load().filter(pl.col("ds").dt.hour() == 12, pl.col("ds").dt.weekday() < 6).drop_nulls()
    assert noon.filter(pl.col("temperature") < 14).select(pl.corr("y", "temperature")).item() < -0.5
    assert noon.filter("holiday")["y"].mean() < 0.95 * noon["y"].mean()


def test_the_seed_settles_the_data():
    assert synthetic_load(9).equals(synthetic_load(9))
    assert not synthetic_load(9).equals(synthetic_load(9, seed=1))


def test_the_last_days_have_a_plan_and_no_sales():
    table = synthetic_sales(30, ahead=5, stores=2, items=3)
    assert table.columns == ["store", "item", "region", "category", "ds", "y", "price", "promotion"]
    assert table["y"].is_null().to_list() == ([False] * 30 + [True] * 5) * 6
    assert table.n_unique(["store", "item", "region", "category"]) == 6
    assert table["price"].min() > 0


def test_sales_follow_promotions_and_stop_on_christmas_day():
    table = synthetic_sales().drop_nulls().with_columns(pl.col("y") / pl.col("y").mean().over("store", "item"))
    lift = table.filter("promotion")["y"].mean() / table.filter(~pl.col("promotion"))["y"].mean()
    assert lift == pytest.approx(1.5, abs=0.1)
    closed = table.group_by("ds").agg(pl.sum("y")).filter(y=0)["ds"].sort()
    assert closed.cast(pl.String).to_list() == ["2022-12-25", "2023-12-25", "2024-12-25"]


@pytest.mark.parametrize("options", [{"days": 0}, {"ahead": "x"}, {"days": 10**6, "series": 10**6}])
def test_bad_sizes(options):
    with pytest.raises(tercet.TercetError):
        synthetic_load(**options)
    with pytest.raises(tercet.TercetError):
        synthetic_sales(**{name.replace("series", "items"): value for name, value in options.items()})
