"""The commands that keep a saved model up to date, and watch its feed."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tercet

DATA = tercet.datasets.synthetic_load(60, ahead=0)
OPTIONS = ("--horizon", 24, "--known", "temperature", "holiday", "--holiday", "holiday")


def table(streams):
    return pl.read_csv(streams.out.encode(), try_parse_dates=True)


@pytest.fixture(autouse=True)
def files(run):
    DATA[:-48].write_csv("old.csv")
    DATA[-48:-24].write_csv("today.csv")
    DATA[-24:].drop("y").write_csv("weather.csv")
    run("fit", "old.csv", *OPTIONS, "-o", "model")


def test_update_gives_what_python_gives(run):
    expected = tercet.load("model").update(DATA[-48:-24]).predict(future=DATA[-24:].drop("y"))
    assert run("update", "model", "today.csv").out == ""
    assert_frame_equal(table(run("predict", "model", "--future", "weather.csv")), expected)


def test_update_can_only_store_the_rows(run):
    before = tercet.load("model")
    run("update", "model", "today.csv", "--no-refit", "--replace")
    after = tercet.load("model")
    assert after.terms().equals(before.terms())
    assert after.history()["y"].to_list() == DATA[:-24]["y"].to_list()


def test_update_can_save_under_another_name(run):
    before = Path("model").read_bytes()
    run("update", "model", "today.csv", "-o", "newer")
    assert Path("model").read_bytes() == before
    assert tercet.load("newer").history()["ds"].max() == DATA["ds"][-25]
    assert "would replace" in run("update", "model", "today.csv", "-o", "today.csv", status=2).err


@pytest.mark.parametrize("fault", ["rows", "disk"])
def test_a_failed_update_leaves_the_file_as_it_was(run, monkeypatch, fault):
    def full(_):
        raise OSError(28, "No space left on device")

    if fault == "rows":
        DATA[-48:-24].with_columns(y=pl.lit("broken")).write_csv("today.csv")
    else:
        monkeypatch.setattr("os.fsync", full)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "tercet: error:" in run("update", "model", "today.csv", status=1).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_start_holds_the_delivery_day_when_the_meter_is_late(run):
    DATA[-48:-24].with_columns(y=pl.when(pl.int_range(24) < 9).then("y")).write_csv("late.csv")
    found = table(run("predict", "model", "late.csv", "--future", "weather.csv", "--start", "2025-11-18 00:00"))
    assert found["ds"].to_list() == DATA["ds"][-24:].to_list()


def test_anomalies_of_new_rows_and_of_a_whole_file(run):
    spiked = DATA[:-24].with_columns(y=pl.col("y") + 500 * (pl.int_range(pl.len()) == pl.len() - 10))
    spiked[-24:].write_csv("today.csv")
    spiked.write_csv("all.csv")
    new = table(run("anomalies", "model", "today.csv", "--level", 99.9))
    assert new["ds"].min() >= spiked["ds"][-24]
    for found in (new, table(run("anomalies", "all.csv", "--level", 99.9))):
        assert found.sort("score")[-1].select("ds", "kind").row(0) == (spiked["ds"][-10], "spike")


def test_a_saved_model_takes_no_options_of_a_fit(run):
    assert "leave out --country" in run("sample", "model", "--country", "DE", status=2).err
    assert "tercet update" in run("effects", "model", "today.csv", status=2).err


def test_exclude_and_capacity_give_what_python_gives(run):
    data = DATA.select("ds", "y", outage=pl.int_range(pl.len()) % 200 == 7, size=np.linspace(1200, 1500, len(DATA)))
    data.write_csv("plant.csv")
    for word, capacity in (("size", "size"), ("1500", 1500.0)):
        found = table(run("forecast", "plant.csv", "--horizon", 3, "--exclude", "outage", "--capacity", word))
        assert_frame_equal(found, tercet.forecast(data, 3, exclude="outage", capacity=capacity))
