"""The daily job: load, add rows, forecast, save."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import tercet
from zoo.samples import frame, load, monthly_panel, wander


def heated(rows, slope=5, seed=0):
    rng = np.random.default_rng(seed)
    temp = rng.normal(15, 5, rows)
    return frame(100 + slope * temp + rng.normal(0, 2, rows), temp=temp)


@pytest.fixture(scope="module")
def table():
    return load(300, ahead=0)


@pytest.fixture
def zoo(table):
    return tercet.Zoo(24, holiday="holiday", known=["temperature", "holiday"]).fit(table[:-480])


def test_an_update_moves_the_origin_and_gives_the_terms_of_a_new_fit(zoo, table):
    assert zoo.update(table[-480:-24]) is zoo
    forecast = zoo.predict(future=table[-24:].drop(columns="y"))
    assert forecast["ds"].tolist() == table["ds"][-24:].tolist()
    assert np.abs(forecast["forecast"] / table["y"][-24:].to_numpy() - 1).mean() < 0.04
    pd.testing.assert_frame_equal(zoo.terms(), tercet.Zoo(**zoo.get_params()).fit(table[:-24]).terms())


def test_updates_day_by_day_give_what_one_update_does():
    table = frame(100 + 5 * wander(np.random.default_rng(0), 500))
    daily, once = (tercet.Zoo(7).fit(table[:480]) for _ in range(2))
    for row in range(480, 500):
        daily.update(table[row : row + 1])
    pd.testing.assert_frame_equal(daily.predict(), once.update(table[480:]).predict(), rtol=1e-3)


def test_a_relation_that_changes_is_followed():
    table = pd.concat([heated(800)[:400], heated(800, slope=7)[400:]])
    future = pd.DataFrame({"ds": table["ds"].iloc[-1] + pd.to_timedelta([1, 2], "D"), "temp": [10, 20]})
    zoo = tercet.Zoo(2, known="temp").fit(table[:400]).update(table[400:])
    assert zoo.predict(future=future)["forecast"].diff().iloc[1] > 57


def test_bands_follow_the_errors_of_new_rows():
    def width(seed):
        noise = np.random.default_rng(seed).normal(size=680)
        table = frame(100 + np.r_[np.ones(600), np.full(80, 4)] * noise)
        forecast = tercet.Zoo(1).fit(table[:600]).update(table[600:]).predict()
        return (forecast["forecast-hi-80"] - forecast["forecast-lo-80"]).item()

    assert np.mean([width(seed) for seed in range(20)]) == pytest.approx(8 * 1.28, rel=0.15)


def test_a_corrected_row_takes_the_place_of_the_old_one():
    table = frame(100 + 10 * wander(np.random.default_rng(0), 320, 0.95))
    wrong = table[300:].assign(y=lambda rows: rows["y"] + 8 * (rows.index == 319))
    corrected = tercet.Zoo(3).fit(table[:300]).update(wrong).update(table[319:])
    pd.testing.assert_frame_equal(
        corrected.predict(), tercet.Zoo(3).fit(table[:300]).update(table[300:]).predict(), rtol=1e-3
    )


def test_a_panel_keeps_its_other_series_and_takes_new_ones():
    panel = monthly_panel(12)
    is_new, is_last = panel["unique_id"] == "s003", panel["ds"] == panel["ds"].max()
    zoo = tercet.Zoo(3).fit(panel[~is_new & ~is_last])
    is_given = is_new | (is_last & (panel["unique_id"] == "s000"))
    after = zoo.update(panel[is_given]).predict().set_index("unique_id")
    pd.testing.assert_frame_equal(after, tercet.Zoo(3).fit(panel[is_given | ~is_last]).predict().set_index("unique_id"))
    assert after.loc["s000", "ds"].min() == after.loc["s003", "ds"].min() > panel["ds"].max()
    assert after.loc["s003", "forecast"].mean() == pytest.approx(panel["y"][is_new].tail(12).mean(), rel=0.35)


def test_a_series_that_was_fitted_on_a_few_rows_grows_into_a_real_model():
    y = 100 + 30 * (np.arange(140) % 7 == 5) + np.random.default_rng(0).normal(size=140)
    forecast = tercet.Zoo(7).fit(frame(y)[:4]).update(frame(y)[4:]).predict()
    np.testing.assert_allclose(forecast["forecast"], 100 + 30 * (np.arange(7) == 5), atol=3)


@pytest.mark.parametrize("factor", [2, 0.5])
def test_a_level_shift_since_the_fit_is_followed_through_many_updates(factor):
    mean = 200 * np.where(np.arange(1000) < 820, 1, factor)
    table = frame(mean * (1 + 0.03 * np.random.default_rng(0).normal(size=1000)))
    zoo = tercet.Zoo(28).fit(table[:800])
    for start in range(800, 1000, 20):
        forecast = zoo.update(table[start : start + 20]).predict()["forecast"]
        np.testing.assert_allclose(forecast, mean[start + 19], rtol=0.1)


def test_a_failed_update_changes_nothing(zoo, table):
    before = pickle.dumps(zoo)
    with pytest.raises(tercet.DataError):
        zoo.update(table[-480:-470].assign(y="many"))
    assert pickle.dumps(zoo) == before


def test_a_loaded_zoo_is_the_live_one_at_any_origin(zoo, table, tmp_path):
    zoo.save(tmp_path / "zoo")
    latest = table[-480:-37], table[-37:].drop(columns="y")
    pd.testing.assert_frame_equal(
        tercet.load(tmp_path / "zoo").predict(*latest), zoo.predict(*latest), check_exact=True
    )


def test_predict_explain_and_anomalies_change_nothing(zoo, table):
    before, latest = pickle.dumps(zoo), (table[:-37], table[-37:].drop(columns="y"))
    zoo.predict(*latest), zoo.explain(*latest), zoo.anomalies()
    assert pickle.dumps(zoo) == before


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda zoo: pickle.loads(pickle.dumps(zoo))])
def test_a_copy_can_do_all_that_the_original_can_and_is_its_own(clone):
    panel = pd.concat([monthly_panel(5), monthly_panel(1).head(2).assign(unique_id="twice", ds=pd.Timestamp("2015"))])
    with pytest.warns(tercet.TercetWarning, match="left out"):
        zoo = tercet.Zoo(3, on_error="skip").fit(panel[panel["ds"] < "2020-12"])
    twin, before = clone(zoo), zoo.predict()
    for method in ("predict", "fitted", "anomalies", "history", "skipped", "effects", "terms", "sample"):
        pd.testing.assert_frame_equal(getattr(twin, method)(), getattr(zoo, method)(), check_exact=True)
    twin.update(panel[panel["ds"] >= "2020-12"])
    pd.testing.assert_frame_equal(zoo.predict(), before)
    assert clone(tercet.Zoo(3, pool=False)).get_params()["pool"] is False
