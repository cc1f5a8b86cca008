import polars as pl
import pytest

import tercet
from tercet.datasets import synthetic_load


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


@pytest.mark.parametrize("options", [{"days": 0}, {"ahead": "x"}, {"days": 10**6, "series": 10**6}])
def test_bad_sizes(options):
    with pytest.raises(tercet.TercetError):
        synthetic_load(**options)
