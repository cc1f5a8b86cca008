"""What the three algorithms share, and give each other."""

import numpy as np
import pandas as pd
import pytest

import tercet


def drivers(rows=500, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    signal = table.b.shift(5).fillna(0)
    return table.assign(ds=pd.date_range("2023-01-01", periods=rows), y=2 * signal + rng.normal(0, 0.3, rows)), signal


def hourly():
    ds = pd.date_range("2024-03-01", "2024-04-20", freq="h", tz="Europe/Berlin")
    y = 50 + 10 * np.sin(ds.hour.values * np.pi / 12) + np.random.default_rng(0).normal(size=len(ds))
    return pd.DataFrame({"ds": ds, "y": y})


def test_a_selector_with_default_lags_narrows_a_zoo(tmp_path):
    table, _ = drivers()
    selector = tercet.ChronoEpilogi(table, "y")
    with pytest.raises(tercet.NotFittedError):
        tercet.Zoo(2, select=selector)
    tercet.Zoo(2, select=selector.fit()).fit(table).save(tmp_path / "zoo")
    zoo = tercet.load(tmp_path / "zoo")
    assert zoo.selected()["column"].tolist() == ["b"]
    np.testing.assert_allclose(zoo.predict()["forecast"], 2 * table.b[-5:-3], atol=0.3)
    with pytest.raises(tercet.OptionError, match="select= keeps 'b', which the table lacks"):
        tercet.forecast(table.drop(columns="b"), 2, select=selector)


@pytest.mark.parametrize("kind", ["binary", "count", "continuous"])
def test_a_selector_finds_the_type_of_its_target(kind):
    (table, signal), rng = drivers(), np.random.default_rng(1)
    targets = {"binary": table.y > 0, "count": rng.poisson(np.exp(signal)), "continuous": (900 + 50 * table.y).round()}
    table = table.assign(y=targets[kind])
    found, told = (tercet.ChronoEpilogi(table, "y", **options).fit() for options in ({}, {"target_type": kind}))
    pd.testing.assert_frame_equal(found.summary(), told.summary())
    assert "b" in found.get_first_markov_boundary()


def test_tetragon_tells_its_breaks_prints_its_blend_and_is_plotted():
    table = hourly()
    table.loc[300, "y"] = 5000
    model = tercet.Tetragon(24).fit(table)
    assert model.breaks().values.tolist() == [[table.ds[300], "wild value", 1]]
    assert all(word in repr(model) for word in ("Tetragon(seq_len=", "Blend", "MASE", "wild value at 2024-03-13 12:00"))
    drawn = [line.get_ydata() for line in tercet.plot.forecast(model).axes[0].lines]
    assert any(np.array_equal(values[-24:], model.predict()["forecast"]) for values in drawn)


@pytest.mark.parametrize("kind", [tercet.Zoo, tercet.Tetragon])
def test_a_fitted_model_takes_another_horizon_and_start(kind):
    model = kind(horizon=6).fit(hourly())
    longer = model.predict(horizon="2d")
    assert len(longer) == 48
    assert len(model.predict()) == 6
    assert abs(longer.forecast - 50 - 10 * np.sin(longer.ds.dt.hour * np.pi / 12)).max() < 2
    assert model.sample(3, start="2024-04-21 00:00", horizon=2).ds.unique().tolist() == longer.ds[23:25].tolist()


def test_a_daily_cycle_that_cannot_be_had_is_told_of():
    with pytest.raises(tercet.OptionError, match="daily_cycle=True needs"):
        tercet.forecast(drivers()[0], 2, daily_cycle=True)
    with pytest.warns(tercet.TercetWarning, match="daily_cycle=True cannot apply"):
        tercet.forecast(hourly()[:20], 2, daily_cycle=True)
