import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tercet
from zoo.samples import frame, load, monthly_panel, wander


@pytest.fixture(scope="module")
def table():
    return load(400, ahead=0)


@pytest.fixture
def zoo(table):
    return tercet.Zoo(24, holiday="holiday").fit(table[:-240], table[-240:-216].drop(columns="y"))


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([1, 2, 5, 40, 300, 1300]),
    scale=st.sampled_from(["auto", "linear", "sqrt", "log", "asinh"]),
    bounds=st.sampled_from([None, (None, None), (2.9, 3.1)]),
    point=st.sampled_from(["median", "mean"]),
)
def test_contributions_add_up_to_the_forecast(seed, rows, scale, bounds, point):
    rng = np.random.default_rng(seed)
    x = wander(rng, rows + 4)
    targets = [np.exp(1 + 0.3 * x + 0.2 * wander(rng, rows + 4)) for _ in range(5)]
    targets += [np.full(rows + 4, 3.0), rng.poisson(0.5, rows + 4)]
    table = pd.concat(frame(y, ahead=4, x=x).assign(unique_id=number) for number, y in enumerate(targets))
    zoo = tercet.Zoo(scale=scale, bounds=bounds, point=point).fit(table)
    for by in ("term", "column"):
        total = zoo.explain(by=by).groupby(["unique_id", "ds"])["contribution"].sum()
        np.testing.assert_allclose(total, zoo.predict()["forecast"], rtol=1e-12, atol=1e-12)
    assert np.isfinite(zoo.terms()[["coefficient", "normalised", "share"]]).all(axis=None)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(zoo)).explain(), zoo.explain(), check_exact=True)


def test_a_scale_and_a_bound_are_rows_of_their_own():
    zoo = tercet.Zoo(3, scale="log", bounds=(0, 50)).fit(monthly_panel())
    assert zoo.situations()["kind"].mode()[0] == "filters"
    assert set(zoo.explain().query("dictionary == 'adjustment'")["term"]) == {"Scale(log)", "Mean", "Bound"}


def test_shares_sum_to_one(zoo):
    np.testing.assert_allclose(zoo.terms().groupby("model")["share"].sum(), 1)
    np.testing.assert_allclose(zoo.importance("situation").groupby("model")["share"].sum(), 1)
    assert zoo.importance("dictionary")["share"].sum() == pytest.approx(1)
    assert set(zoo.importance()["column"][:4]) == {"y", "temperature", "holiday", "(calendar)"}


def test_normalised_coefficients_are_in_standard_deviations():
    rng = np.random.default_rng(0)
    small, large = 0.01 * rng.normal(size=3000), 100 * rng.normal(size=3000)
    table = frame(300 * small - 0.04 * large, ahead=1, small=small, large=large)
    terms = tercet.Zoo().fit(table).terms().groupby("term")[["normalised", "share"]].sum()
    np.testing.assert_allclose(terms.loc[["small", "large"]], [[0.6, 3 / 7], [-0.8, 4 / 7]], atol=0.03)


def test_the_response_curve_has_the_planted_shape():
    x = np.random.default_rng(0).uniform(-2, 2, 3000)
    curve = tercet.Zoo().fit(frame(10 + np.abs(x), ahead=1, x=x)).response("x")
    np.testing.assert_allclose(curve["effect"], curve["value"].abs() - 1, atol=0.1)


def test_fitted_values_track_the_history(zoo):
    fitted = zoo.fitted()
    assert len(fitted) >= len(zoo.history()) - 24
    assert (fitted["fitted"] / fitted["actual"] - 1).abs().mean() < 0.03


def test_the_summary_says_what_was_found_and_keeps_text_as_text():
    table = load(200).rename(columns={"temperature": "<b>temp"}).assign(note=lambda rows: rows.index.astype(str) + "x")
    zoo = tercet.Zoo(holiday="holiday").fit(table)
    assert all(part in str(zoo) for part in ("1 hour", "Daily cycle  yes", "'<b>temp': numeric, known", "'note'"))
    assert "<b>" not in zoo._repr_html_()


def spiked(table, count=20, size=0.15):
    rng = np.random.default_rng(0)
    rows = rng.choice(np.arange(500, len(table), 50), count, replace=False)
    y = table["y"].to_numpy(float, copy=True)
    y[rows] *= 1 + size * rng.choice([-1, 1], count)
    return table.assign(y=y), set(table["ds"].iloc[rows])


def check_anomalies(table):
    dirty, spikes = spiked(table)
    found = (
        tercet.Zoo(24, holiday="holiday", known=list(table.columns.difference(["unique_id", "ds", "y"])))
        .fit(dirty)
        .anomalies()
    )
    assert spikes <= set(found["ds"])
    found = found[found["kind"] == "spike"]
    assert 0.004 < (len(found) - len(spikes)) / len(table) < 0.016
    assert ((found["actual"] < found["lo"]) | (found["actual"] > found["hi"])).all()
    assert found["explanation"].str.match("(above|below) the value expected when").all()


def test_planted_spikes_are_anomalies(table):
    check_anomalies(table)


def test_planted_spikes_are_anomalies_in_real_load(shared):
    check_anomalies(pd.read_parquet(shared / "suite" / "belgian_load.parquet"))


@pytest.mark.parametrize("back", [24, 31])
def test_a_loaded_zoo_does_what_it_did_before(zoo, table, tmp_path, back):
    zoo.save(tmp_path / "model")
    loaded, newer = tercet.load(tmp_path / "model"), (table[:-back], table[-back:].drop(columns="y"))
    for call in (lambda z: z.predict(), lambda z: z.explain(), lambda z: z.terms(), lambda z: z.predict(*newer)):
        pd.testing.assert_frame_equal(call(loaded), call(zoo), check_exact=True)
    pd.testing.assert_frame_equal(loaded.anomalies(table), zoo.anomalies(table), check_exact=True)
    pd.testing.assert_frame_equal(loaded.fitted(), zoo.fitted(), check_exact=True)


def test_a_zoo_loads_in_a_new_process(zoo, tmp_path):
    zoo.save(tmp_path / "model")
    script = "import sys, tercet; print(tercet.load(sys.argv[1]).predict()['forecast'].tolist())"
    printed = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "model"], capture_output=True, text=True, check=True
    )
    assert printed.stdout.strip() == str(zoo.predict()["forecast"].tolist())


def test_a_loaded_zoo_needs_only_the_latest_rows_and_says_when_there_are_too_few(zoo, table):
    loaded, latest = pickle.loads(pickle.dumps(zoo)), (table[-240:-31], table[-31:].drop(columns="y"))
    pd.testing.assert_frame_equal(loaded.predict(*latest), zoo.predict(*latest), check_exact=True)
    with pytest.warns(tercet.TercetWarning, match="calendar terms alone"):
        rows = loaded.explain(table[:3])
    assert set(rows["column"]) <= {"(calendar)", "(intercept)", "(scale)", "(mean)"}


def by_column(zoo, *arguments):
    return zoo.explain(*arguments, by="column").pivot(index="ds", columns="column", values="contribution")


def test_the_level_and_the_season_are_told_apart():
    season = 20.0 * (np.arange(414) % 7 - 3)
    y = 300 + 0.2 * np.arange(414) + season + np.random.default_rng(0).normal(size=414)
    parts = by_column(tercet.Zoo().fit(frame(y, ahead=14)))
    np.testing.assert_allclose(parts["(season)"], season[400:], atol=3)
    np.testing.assert_allclose(parts["(level)"], 300 + 0.2 * np.arange(400, 414), atol=3)


@pytest.mark.parametrize("scale", ["linear", "log", "auto"])
@pytest.mark.parametrize("freq", ["h", "D"])
def test_a_predictor_is_credited_in_the_targets_units(scale, freq):
    rng = np.random.default_rng(0)
    promo = np.r_[rng.random(1998) < 0.1, False, True]
    table = frame(500 * 2**promo * (1 + 0.03 * rng.normal(size=2000)), freq, ahead=2, promo=promo)
    np.testing.assert_allclose(by_column(tercet.Zoo(scale=scale).fit(table)).fillna(0)["promo"], [0, 500], atol=40)


def test_a_heatwave_is_credited_to_the_temperature(shared):
    table = pd.read_parquet(shared / "suite" / "vic_load.parquet")
    clock = table["ds"].dt.tz_localize(None)
    past, day = table[clock < "2014-01-15"], table[clock.dt.normalize() == "2014-01-15"].drop(columns="y")
    zoo, peak = tercet.Zoo(holiday="holiday").fit(past, day), 32
    january = past[past["ds"].dt.month == 1]
    ordinary = january.groupby(january["ds"].dt.time)["temperature"].mean().to_numpy()
    difference = zoo.predict()["forecast"] - zoo.predict(future=day.assign(temperature=ordinary))["forecast"]
    assert by_column(zoo)["temperature"].iloc[peak] == pytest.approx(difference[peak], rel=0.15)


def test_the_summary_names_the_breaks():
    y = np.random.default_rng(0).normal(100, 2, 400) * np.where(np.arange(400) < 300, 1, 2)
    y[120] = 900
    zoo = tercet.Zoo(3).fit(frame(y))
    assert zoo.breaks()["kind"].tolist() == ["wild value", "level shift"]
    assert "wild value at 2019-05-01" in str(zoo)
    assert "level shift at 2019-10-28" in str(zoo)
