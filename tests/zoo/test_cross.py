"""Series that lead each other."""

import numpy as np
import pandas as pd
import pytest

import tercet


def regions(rows=600, lag=3, seed=0):
    rng = np.random.default_rng(seed)
    west = 50 + 5 * rng.normal(size=rows + lag)
    ds = pd.date_range("2023-01-01", periods=rows)
    return pd.DataFrame({"ds": ds, "west": west[lag:], "east": west[: len(west) - lag] + rng.normal(0, 0.3, rows)})


def noise(series, rows, seed=0):
    values = 50 + np.random.default_rng(seed).normal(size=(series, rows))
    return values, pd.date_range("2023-01-01", periods=rows)


def long(values, ds):
    ids = np.arange(len(values)).repeat(len(ds))
    return pd.DataFrame({"unique_id": ids, "ds": np.tile(ds, len(values)), "y": values.ravel()})


def test_a_follower_is_forecast_as_well_as_with_its_leader_for_a_predictor():
    table = regions()
    both = tercet.backtest(tercet.Zoo(3, target=["west", "east"], cross=True), table, 20).scores_by_series
    alone = tercet.backtest(tercet.Zoo(3, target="east"), table, 20).scores
    assert both.query("unique_id == 'east' and model == 'zoo'")["mae"].item() < 1.1 * alone["mae"][0]


def test_terms_and_explanations_name_the_leader_after_a_save_too(tmp_path):
    zoo = tercet.Zoo(3, target=["west", "east"], cross=True).fit(regions())
    zoo.save(tmp_path / "zoo")
    loaded = tercet.load(tmp_path / "zoo")
    pd.testing.assert_frame_equal(loaded.predict(), zoo.predict())
    assert loaded.terms().query("unique_id == 'east'")["term"].str.contains("west(t-3)", regex=False).any()
    assert "west" in set(loaded.explain(by="column").query("unique_id == 'east'")["column"])
    assert len(loaded.predict(hierarchy=[])) == 9
    np.testing.assert_allclose(zoo._only(0).predict()["forecast"], zoo.predict()["forecast"][:3])


def test_one_lead_is_found_among_many_series_and_the_others_stay_as_they_were():
    values, ds = noise(300, 400)
    values[7, 2:] = values[123, :-2] + np.random.default_rng(1).normal(0, 0.2, 398)
    table = long(values, ds).query("not (unique_id == 123 and ds < '2023-02-01')")
    zoo = tercet.Zoo(2, cross=True).fit(table)
    assert zoo.terms().query("unique_id == 7")["term"].str.contains("y[123](t-2)", regex=False).any()
    crossed, plain = (each["forecast"].to_numpy() for each in (zoo.predict(), tercet.forecast(table, 2)))
    np.testing.assert_allclose(crossed[14:16], values[123, -2:], atol=0.2)
    assert np.isclose(crossed, plain).mean() > 0.97
    assert abs(zoo.predict(table.query("unique_id == 7"))["forecast"] - 50).max() < 0.5


def test_a_series_that_ends_later_fills_the_ragged_end():
    table = regions(lag=0)
    late = table.assign(east=table.east.where(table.index < 597))
    found = tercet.forecast(late, 3, target=["west", "east"], cross=True).query("unique_id == 'east'")
    np.testing.assert_allclose(found.set_index("ds")["forecast"][table.ds[-3:]], table.east[-3:], atol=1)


def test_too_many_series_are_refused():
    with pytest.raises(tercet.LimitError, match="the limit is 3000"):
        tercet.forecast(long(*noise(3001, 5)), 1, cross=True)
