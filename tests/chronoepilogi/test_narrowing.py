"""`Zoo(select=True)`."""

import numpy as np
import pandas as pd
import pytest

import tercet

NOISE = [f"noise{place}" for place in range(20)]


def one_series(name, drivers, seed, rows=700):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.standard_normal((rows, 24)), columns=["a", "b", "c", "y", *NOISE])
    table["y"] += sum(np.roll(table[column], lag) for column, lag in drivers.items())
    return table.assign(unique_id=name, ds=pd.date_range("2022-01-01", periods=rows))


PANEL = pd.concat([one_series("A", {"a": 1, "b": 16}, 0), one_series("B", {"c": 2}, 1)], ignore_index=True)
EARLIER = PANEL[PANEL["ds"] < "2023-11-01"]


def kept(zoo):
    return set(zoo.selected().itertuples(index=False, name=None))


@pytest.fixture(scope="module")
def zoo():
    return tercet.Zoo(14, select=True).fit(EARLIER)


def test_each_series_keeps_what_matters_at_either_end_of_the_horizon(zoo):
    assert kept(zoo) == {("A", "a"), ("A", "b"), ("B", "c")}
    assert not zoo.terms()["term"].str.contains("noise").any()


def test_one_call_gives_the_forecast_of_fit_and_predict(zoo):
    pd.testing.assert_frame_equal(tercet.forecast(EARLIER, 14, select=True), zoo.predict())


def test_the_choice_holds_for_newer_data_and_in_a_saved_model(zoo, tmp_path):
    zoo.save(tmp_path / "zoo")
    loaded = tercet.load(tmp_path / "zoo")
    assert kept(loaded) == kept(zoo)
    leaking = PANEL.assign(noise0=PANEL["y"].shift(-1))
    pd.testing.assert_frame_equal(loaded.predict(leaking), zoo.predict(PANEL))


def test_a_new_series_makes_its_own_choice(zoo):
    terms = zoo.explain(one_series("C", {"noise3": 1}, 2))["term"]
    assert set(terms.str.extract(r"(noise\d+)")[0].dropna()) == {"noise3"}


def test_predictors_known_ahead_are_not_judged():
    table = one_series("A", {"a": 0, "b": 1}, 0)
    zoo = tercet.Zoo(3, select=True).fit(table[:-3], table[["unique_id", "ds", "a"]][-3:])
    assert kept(zoo) == {("A", "b")}
    assert "a" in set(zoo.importance()["column"])


def test_a_late_predictor_is_judged_on_the_lags_that_will_exist():
    table = one_series("A", {"a": 2, "b": 12}, 0)
    table.loc[690:, ["a", "b"]] = np.nan
    assert kept(tercet.Zoo(1, select=True).fit(table)) == {("A", "b")}


@pytest.mark.parametrize("table", [PANEL.head(4), PANEL[["unique_id", "ds", "y"]]])
def test_there_may_be_nothing_to_select(table, tmp_path):
    tercet.Zoo(2, select=True).fit(table).save(tmp_path / "zoo")
    assert kept(tercet.load(tmp_path / "zoo")) == set()


def test_without_the_option_there_is_no_selection():
    with pytest.raises(tercet.OptionError, match="select=True"):
        tercet.Zoo(1).fit(PANEL.head(30)).selected()
