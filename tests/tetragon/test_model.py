"""Options, newer data, saving and stopping."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tercet
from tercet import Tetragon, _core
from tercet.decisions import Request
from tercet.storage import FORMAT_VERSION
from tercet.tables import ingest


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "cosine"}, tercet.OptionError, "'euclidean'.*'avg'"),
        ({"distr": ["norm", "gamma"]}, tercet.OptionError, "'norm'.*'empirical'"),
        ({"expansion": 1}, tercet.OptionError, "'continuation', 'centrality'"),
        ({"method": []}, tercet.OptionError, "method is empty"),
        ({"seq_len": 0}, tercet.OptionError, "seq_len"),
        ({"seq_len": 2.5}, tercet.OptionError, "seq_len"),
        ({"ci": 80}, tercet.OptionError, "ci must be .* below 1"),
        ({"seed": None}, tercet.OptionError, "seed"),
        ({"error_scale": None}, tercet.OptionError, "'deviation'"),
        ({"seq_len": range(1, 10**12)}, tercet.LimitError, "at most 1000"),
        ({"seq_len": 10**30}, tercet.LimitError, "seq_len"),
        ({"n_draws": 10**6}, tercet.LimitError, "100,000"),
        ({"n_sample": 10**6}, tercet.LimitError, "10,000"),
        ({"n_windows": 101}, tercet.LimitError, "100"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        Tetragon(**options)


@pytest.mark.parametrize("name", ["best", "history", "exploration", "time_log"])
def test_results_need_a_fit(name):
    with pytest.raises(tercet.NotFittedError, match="fit"):
        getattr(Tetragon(), name)


def test_params_rebuild_the_model():
    model = Tetragon(np.array([7, 5]), "dice", target="load", horizon=pd.Timedelta("2D"))
    assert Tetragon(**json.loads(json.dumps(model.get_params()))).get_params() == model.get_params()
    assert pickle.loads(pickle.dumps(model)).get_params() == model.get_params()
    assert repr(Tetragon(5, seed=1)) == "Tetragon(seq_len=[5], seed=1)"


def test_newer_data_moves_the_origin(wide):
    model = Tetragon(7, n_sample=1).fit(wide[:150])
    moved = model.predict(wide)
    pd.testing.assert_frame_equal(model.predict(wide[150:]), moved)
    pd.testing.assert_frame_equal(moved.iloc[:, :3], Tetragon(7, n_sample=1).fit(wide).predict().iloc[:, :3])


def test_known_series_keep_their_blend_and_new_ones_are_searched(long):
    moved = Tetragon(7).fit(long[:150]).predict(long)
    fresh = Tetragon(7).fit(long).predict()
    pd.testing.assert_frame_equal(moved[7:], fresh[7:])
    assert not np.allclose(moved["forecast"][:7], fresh["forecast"][:7])


def test_a_saved_model_gives_the_same_results(wide, tmp_path):
    model = Tetragon(7, n_sample=9).fit(wide[:180])
    model.save(tmp_path / "model.tercet")
    for copy in (tercet.load(tmp_path / "model.tercet"), pickle.loads(pickle.dumps(model))):
        for result in (
            lambda each: each.predict(level=[50, 99]),
            lambda each: each.predict(wide[180:]),
            lambda each: each.history,
            lambda each: each.best.predictions["load"],
            lambda each: each.exploration[2].testing_errors,
        ):
            pd.testing.assert_frame_equal(result(copy), result(model), check_exact=True)


def test_a_long_history_forecasts_as_in_one_call():
    values = np.random.default_rng(0).normal(size=200_000).cumsum()
    model = Tetragon().fit(values)
    assert model.predict().equals(tercet.forecast(values, 10, model="tetragon"))


def test_a_damaged_model_is_refused_or_still_forecasts(wide):
    header, payload = Tetragon(7, n_sample=3, n_draws=50).fit(wide[["date", "load"]])._state()
    refused = 0
    for place in range(header["split"]):
        for byte in (0, 0x7F, 0xFF):
            try:
                damaged = payload[:place] + bytes([byte]) + payload[place + 1 :]
                model = Tetragon._from_state(header, damaged, FORMAT_VERSION)
            except tercet.FormatError:
                refused += 1
            else:
                fit = model._fitted
                assert np.isfinite(model._forecast(fit.batch, Request((80,)), model._fitted_source).values).all()
    assert refused > 100
    other = ingest(wide, None, Tetragon(7)._table_options).panel
    with pytest.raises(tercet.FormatError, match="do not match"):
        _core.TetragonModel.from_bytes(payload[: header["split"]], FORMAT_VERSION, other)


def test_progress_counts_series_and_can_stop_the_work():
    values = np.random.default_rng(0).normal(size=(2000, 100))
    model = Tetragon(5, n_sample=200, threads=1)
    batch = ingest(pd.DataFrame(values.T), None, model._table_options)

    def stop_after_the_first(done):
        if done:
            raise KeyboardInterrupt(done)

    with pytest.raises(KeyboardInterrupt) as stopped:
        model._forecast(batch, Request(), model._source, stop_after_the_first)
    assert stopped.value.args[0] < 2000


def test_update_searches_all_series_again(long, tmp_path):
    model, whole = Tetragon(7).fit(long[:150]), Tetragon(7).fit(long)
    model.update(long[150:]).save(tmp_path / "model")
    pd.testing.assert_frame_equal(model.best.settings, whole.best.settings)
    pd.testing.assert_frame_equal(tercet.load(tmp_path / "model").predict(), whole.predict())


def test_a_failed_update_changes_nothing(wide):
    model = Tetragon(7).fit(wide[:150])
    before = model.predict()
    with pytest.raises(tercet.DataError):
        model.update(wide[150:].drop(columns="date"))
    pd.testing.assert_frame_equal(model.predict(), before)


@pytest.mark.parametrize("table", [lambda data: data, pl.from_pandas, lambda data: data.to_numpy()])
@pytest.mark.parametrize(
    "given", [lambda dates: dates, pd.DatetimeIndex, pl.from_pandas, lambda dates: list(dates.dt.date)]
)
def test_dates_may_be_given_beside_the_table(wide, table, given):
    expected, features = Tetragon(7).fit(wide[50:]).predict(), table(wide[["load", "price"]][50:])
    dates = given(wide["date"][50:])
    for model in (Tetragon(7, dates=dates).fit(features), Tetragon(7).fit(features, dates=dates)):
        found = model.predict()
        np.testing.assert_array_equal(found["forecast"], expected["forecast"])
        np.testing.assert_array_equal(found[found.columns[1]].to_numpy().astype("M8[D]"), expected["date"])


def test_dates_may_name_a_column_and_must_match_the_rows(wide):
    assert Tetragon(dates="date").get_params()["time"] == "date"
    with pytest.raises(tercet.DataError, match=r"199 values.* 200 rows"):
        Tetragon(7).fit(wide[["load"]], dates=wide["date"][1:])


def test_paths_agree_with_the_band_and_wander_with_the_series():
    values = np.random.default_rng(0).normal(size=600).cumsum()
    model = Tetragon(horizon=10).fit(values)
    paths = model.sample(2000).pivot("path", index="ds", values="value").to_numpy()[:, 1:]
    band = model.predict()[["forecast-lo-80", "forecast-hi-80"]].to_numpy().T
    np.testing.assert_allclose(np.quantile(paths, [0.1, 0.9], axis=1), band, atol=0.5)
    assert np.corrcoef(paths[8], paths[9])[0, 1] > 0.7
