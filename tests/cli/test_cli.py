import csv
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tercet

DATA = tercet.datasets.synthetic_load(30).rename({"ds": "time", "y": "load"})
LOAD = ("load.csv", "--target", "load")


@pytest.fixture(autouse=True)
def load_file(run):
    DATA.write_csv("load.csv")


def table(streams):
    return pl.read_csv(streams.out.encode(), try_parse_dates=True)


def test_forecast_gives_what_python_gives(run):
    streams = run("forecast", *LOAD, "--level", "80,95", "--set", "max_terms=5", "--country", "DE")
    assert_frame_equal(table(streams), tercet.forecast(DATA, level=[80, 95], target="load", max_terms=5, country="DE"))
    assert streams.err == ""


def test_the_file_may_come_after_the_options(run):
    assert run("forecast", "--target", "load", "load.csv", "--level", 80).out == run("forecast", *LOAD).out


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.parquet"])
def test_output_files(run, name):
    assert run("forecast", *LOAD, "-o", name).out == ""
    assert_frame_equal(tercet.read(name), tercet.forecast(DATA, target="load"))


def test_a_terminal_gets_an_aligned_table(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    lines = run("forecast", *LOAD).out.splitlines()
    assert len(lines) == 25
    assert len(set(map(len, lines))) == 1


def test_a_future_file_and_contributions(run):
    DATA[:-24].write_csv("past.csv")
    DATA[-24:].drop("load").write_parquet("future.parquet")
    parts = table(run("forecast", "past.csv", "--target", "load", "--future", "future.parquet", "--explain", "column"))
    sums = parts.group_by("time").agg(pl.sum("contribution")).sort("time")["contribution"]
    np.testing.assert_allclose(sums, table(run("forecast", *LOAD))["forecast"])


@pytest.mark.parametrize("model", ["zoo", "tetragon"])
def test_fit_then_predict_on_newer_rows(run, model):
    DATA[:-48].write_csv("old.csv")
    options = ("--target", "load", "--horizon", 6, "--model", model)
    assert model in run("fit", "old.csv", *options, "-o", "saved").err.lower()
    assert_frame_equal(table(run("predict", "saved")), table(run("forecast", "old.csv", *options)))
    DATA[:-24].write_csv("new.csv")
    assert table(run("predict", "saved", "new.csv"))["time"][0] == DATA["time"][-24]


def test_predict_with_a_model_fitted_on_pandas(run):
    tercet.Zoo(2).fit(pd.Series(np.arange(30.0), pd.period_range("2020-01", periods=30, freq="M"))).save("saved")
    assert table(run("predict", "saved"))["ds"].to_list() == ["2022-07", "2022-08"]


def test_backtest_compares_models_and_states_the_reach(run):
    words = ("backtest", *LOAD, "--horizon", 24, "--windows", 2)
    streams = run(*words, "--model", "zoo", "tetragon", "--holiday", "holiday", "--delay", "temperature=3h")
    assert table(streams)["model"].to_list() == ["zoo", "tetragon", "seasonal_naive"]
    assert "Known 3 steps behind: 'temperature'" in streams.err
    assert table(run(*words, "--show", "forecasts")).height == 48


def test_select_names_the_driver_and_its_copy(run):
    driver, other, noise = np.random.default_rng(0).normal(size=(3, 400))
    pl.DataFrame({"y": np.roll(driver, 2) + noise, "a": driver, "b": 2 * driver, "c": other}).write_csv("wide.csv")
    assert set(table(run("select", "wide.csv"))["member"]) - {"y"} == {"a", "b"}


def test_a_time_column_is_not_missed_in_silence(run):
    Path("years.csv").write_text("Jahr,y\n" + "".join(f"{2020 - age},{50 - age}\n" for age in range(30)))
    assert "--time" in run("forecast", "years.csv", "--horizon", 1).err
    assert not run("forecast", "years.csv", "--horizon", 1, "--time", "Jahr").err


def test_the_demo_says_that_it_is_synthetic_and_beats_the_naive_forecast(run):
    page = run("demo").out
    assert "synthetic" in page
    assert "temperature(t)" in page
    zoo, naive = (float(re.search(rf"^{name} +(\S+)", page, re.MULTILINE)[1]) for name in ("zoo", "seasonal_naive"))
    assert zoo < naive / 3


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["forecast", "load.csv"], 1, "choose with --target"),
        (["forecast", "absent.csv"], 1, "cannot read 'absent.csv'"),
        (["forecast"], 2, "needs the FILE"),
        ([], 2, "COMMAND"),
        (["forecast", *LOAD, "--level", "high"], 2, "--level takes"),
        (["forecast", *LOAD, "--horizon", "soon"], 2, "horizon"),
        (["forecast", *LOAD, "--set", "max_term=3"], 2, "did you mean max_terms"),
        (["forecast", *LOAD, "--colour"], 2, "does not take --colour"),
        (["forecast", *LOAD, "-o", "out.docx"], 2, "must end in"),
        (["forecast", *LOAD, "-o", "absent/out.csv"], 1, "folder that exists"),
        (["backtest", *LOAD], 2, "needs --horizon"),
        (["predict", "load.csv"], 1, "not a tercet model"),
        (["predict"], 2, "needs the MODEL"),
        (["update", "saved"], 2, "needs the FILE"),
        (["forecast", "load.csv", "more.csv"], 2, "does not take more.csv"),
        (["forecast", *LOAD, "--how", "max"], 2, "name the period with --over"),
        (["forecast", *LOAD, "--quantiles", "most"], 2, "--quantiles takes"),
        (["forecast", *LOAD, "--over", "all", "--explain", "term"], 2, "terms are of each step"),
        (["forecast", *LOAD, "--model", "tetragon", "--explain", "column"], 2, "only the zoo"),
        (["forecast", *LOAD, "--monotone", "temperature"], 2, "NAME=VALUE"),
        (["backtest", *LOAD, "--show", "steps", "--by", "holiday"], 2, "give one"),
    ],
)
def test_a_failure_is_one_line(run, words, status, message):
    streams = run(*words, status=status)
    assert streams.out == ""
    assert re.fullmatch(rf"tercet: error: .*{message}.*\n", streams.err)


@pytest.mark.parametrize("flag", ["--output", "--report"])
@pytest.mark.parametrize("name", ["./load.csv", "link.csv"])
def test_an_output_never_replaces_the_input(run, flag, name):
    Path("link.csv").hardlink_to("load.csv")
    assert "would replace" in run("forecast", *LOAD, flag, name, status=2).err
    assert_frame_equal(tercet.read("load.csv"), DATA)


def test_users_text_stays_text_in_a_csv(run):
    names = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"]
    sales = pl.DataFrame({"@id": np.repeat([*names, "-7"], 20), "=x": np.tile(np.arange(20), 7), "y": np.arange(140.0)})
    sales.write_parquet("odd.parquet")
    words = ("odd.parquet", "--id", "@id", "--time", "=x", "--horizon", 1)
    for command in (["forecast"], ["forecast", "--hierarchy"], ["sample"], ["backtest", "--show", "forecasts"]):
        header, *rows = csv.reader(io.StringIO(run(command[0], *words, *command[1:]).out))
        assert header[:2] == ["'@id", "'=x"]
        assert {row[0] for row in rows} - {""} == {"-7", *(f"'{name}" for name in names)}


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
@pytest.mark.parametrize("unbuffered", ["1", ""])
def test_a_full_disk_is_a_failure(run, unbuffered):
    import resource

    words = [sys.executable, "-m", "tercet", "forecast", *LOAD, "--horizon", "500"]
    with open("out.csv", "wb") as file:
        done = subprocess.run(
            words,
            stdout=file,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(b"tercet: error: cannot write the result")


def test_a_plain_forecast_imports_nothing_heavy(run):
    words = [sys.executable, "-X", "importtime", "-m", "tercet", "forecast", *LOAD]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stdout == run("forecast", *LOAD).out
    assert not re.search(r"\| +(pandas|matplotlib|holidays|pyarrow|fastexcel|tqdm)$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("name", "options", "first"),
    [
        ("AirPassengers", "", "1961-01-01"),
        ("australia_tourism", "--id Region State Purpose", "2018-01-01"),
        ("belgian_electricity_grid", "--target Quantity", "2022-01-17 00:00:00"),
        ("monthly-milk-incomplete", "", "1976-01-01"),
        ("uk_daily_flights", "", "2022-01-24"),
        ("us_gasoline", "", "2021-05-07"),
        ("vic_electricity", "--target Demand", "2012-03-03 00:30:00+00:00"),
        ("visitas_por_dia_web_cienciadedatos", "", "2021-08-26"),
        ("wikipedia_visits", "", "2016-01-21"),
    ],
)
def test_real_files_are_continued(run, shared, name, options, first):
    rows = list(
        csv.reader(
            io.StringIO(run("forecast", shared / "inputs" / f"{name}.csv", "--horizon", 3, *options.split()).out)
        )
    )
    assert rows[1][-4] == first
    assert np.isfinite([float(row[-3]) for row in rows[1:]]).all()
