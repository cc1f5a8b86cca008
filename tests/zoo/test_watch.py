"""Events of a feed: each is told once, keeps its number, and closes with its fault."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tercet
from tercet import cli

FITTED = 2016
STEP = pd.Timedelta("5min")


def metric(rows=4032, seed=0):
    """With a spike at row 2500, and a fall that lasts from row 3000 to 3099."""
    y = 50 + 10 * np.sin(np.arange(rows) * np.pi / 144) + np.random.default_rng(seed).normal(size=rows)
    y[2500] += 30
    y[3000:3100] -= 20
    return pd.DataFrame({"ds": pd.date_range("2024-03-04", periods=rows, freq=STEP), "y": y})


def told(table, size=288, zoo=None, **options):
    zoo = zoo or tercet.Zoo(1).fit(table[:FITTED])
    return pd.concat(zoo.watch(table[at : at + size], **options) for at in range(FITTED, len(table), size))


def latest(events):
    return events.drop_duplicates("event", keep="last").reset_index(drop=True)


@pytest.mark.parametrize("size", [13, 288, 5000])
def test_the_events_are_the_faults_however_the_rows_come(size):
    table = metric()
    events = latest(told(table, size))
    assert list(events) == ["event", "opened", "closed", "kind", "score", "explanation"]
    assert events[["event", "kind"]].values.tolist() == [[1, "spike"], [2, "shift"]]
    assert events["opened"].tolist() == table["ds"][[2500, 3000]].tolist()
    assert events["closed"][0] == table["ds"][2501]
    assert table["ds"][3100] <= events["closed"][1] <= table["ds"][3112]
    assert "below" in events["explanation"][1]


def test_an_event_goes_on_across_a_save_and_rows_that_come_again_are_no_news(tmp_path):
    table = metric()
    zoo = tercet.Zoo(1).fit(table[:2900])
    opened = zoo.watch(table[2900:3020])
    assert opened["closed"].isna().all()
    zoo.save(tmp_path / "zoo")
    zoo = tercet.load(tmp_path / "zoo")
    assert zoo.watch(table[2950:3020]).empty
    closed = zoo.watch(table[3010:])
    pd.testing.assert_frame_equal(closed[["event", "opened"]], opened[["event", "opened"]])
    assert closed["closed"].notna().all()
    assert len(zoo.history()) == len(table)


@pytest.mark.parametrize(
    ("options", "rows"),
    [({"direction": "up"}, [2500]), ({"direction": "down"}, [3000]), ({"min_duration": "30min"}, [3005])],
)
def test_options_choose_the_events(options, rows):
    table = metric()
    assert latest(told(table, **options))["opened"].tolist() == table["ds"][rows].tolist()


@pytest.mark.parametrize("options", [{"direction": "left"}, {"level": 0.99}, {"min_duration": 0}])
def test_a_bad_option_stores_nothing(options):
    zoo = tercet.Zoo(1).fit(metric()[:FITTED])
    with pytest.raises(tercet.OptionError, match=next(iter(options))):
        zoo.watch(metric()[FITTED:], **options)
    assert len(zoo.history()) == FITTED


def test_each_series_of_a_panel_has_its_own_events_and_a_new_one_may_come():
    parts = [pl.from_pandas(metric(seed=seed)).with_columns(unique_id=pl.lit(name)) for seed, name in enumerate("ba")]
    zoo = tercet.Zoo(1).fit(parts[0][:FITTED])
    calm = zoo.watch(pl.concat([parts[0][FITTED:2400], parts[1][:2400]]))
    events = zoo.watch(pl.concat(part[2400:] for part in parts))
    assert events["unique_id", "event"].rows() == [("a", 1), ("a", 2), ("b", 1), ("b", 2)]
    assert calm.is_empty()
    assert calm.schema == events.schema


def test_a_long_feed_holds_few_rows_at_hand_and_loses_none():
    table = metric(40_000).assign(ds=pd.date_range("2020-01-01", periods=40_000, freq="h", tz="Europe/Paris"))
    zoo = tercet.Zoo(1).fit(table[:35_000])
    for at in range(35_000, 40_000, 500):
        zoo.watch(table[at : at + 500])
        assert np.ptp([*zoo._history.recent.batch.panel.starts(), *zoo._history.recent.batch.panel.origins()]) < 6000
    pd.testing.assert_frame_equal(zoo.history(), table)
    table.loc[7, "y"] = 55.0
    assert zoo.watch(table[7:8]).empty
    pd.testing.assert_frame_equal(zoo.history(), table)
    pd.testing.assert_frame_equal(zoo.update(table[-1:]).predict(), tercet.Zoo(1).fit(table).predict())


def test_it_refits_as_the_history_grows():
    table = metric()
    zoo = tercet.Zoo(1).fit(table[:FITTED])
    told(table, zoo=zoo)
    assert zoo._fitted.batch.panel.origins() - zoo._fitted.batch.panel.starts() > 0.75 * len(table)


def test_the_shell_gives_json_lines(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = metric()
    table[:FITTED].to_csv("old.csv", index=False)
    table[FITTED:3050].to_csv("new.csv", index=False)
    assert cli.main(["fit", "old.csv", "--horizon", "1", "--output", "zoo"]) == 0
    assert cli.main(["watch", "zoo", "new.csv", "--min-duration", "2", "--direction", "down"]) == 0
    (event,) = map(json.loads, capsys.readouterr().out.splitlines())
    assert (event["event"], pd.Timestamp(event["opened"]), event["closed"]) == (1, table["ds"][3001], None)
    assert cli.main(["watch", "zoo", "new.csv"]) == 0
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(("usual", "faulty"), [(1, 0), (3, 2), (0, 20), (99.5, 0)])
def test_a_constant_that_moves_is_told_each_time_and_closes_when_it_is_back(usual, faulty):
    table = metric().assign(y=float(usual))
    for start in (2500, 3500):
        table.loc[start : start + 11, "y"] = faulty
    events = latest(told(table, 72))
    assert events["opened"].tolist() == table["ds"][[2500, 3500]].tolist()
    assert events["closed"].tolist() == table["ds"][[2512, 3512]].tolist()
    assert events["explanation"].str.contains("above" if faulty > usual else "below").all()


def test_what_rests_each_night_is_no_constant():
    table = metric()[:1500]
    table = table.assign(y=40.0 * (table.ds.dt.hour == 3))
    assert tercet.Zoo(1).fit(table[:864]).watch(table[864:]).empty


@pytest.mark.parametrize("aggregate", ["mean", "max", "sum"])
@pytest.mark.parametrize("size", [1, 5, 7])
def test_a_period_is_judged_once_its_readings_are_in(aggregate, size):
    stamps, fitted = pd.date_range("2025-06-02", periods=7 * 1440 + 120, freq="min"), 7 * 1440
    table = pd.DataFrame({"ds": stamps, "y": np.random.default_rng(0).normal(100, 10, len(stamps))})
    table.loc[fitted + 61 : fitted + 64, "y"] = 1000
    zoo = tercet.Zoo(1, freq="5min", aggregate=aggregate).fit(table[:fitted])
    events = latest(pd.concat(zoo.watch(table[at : at + size]) for at in range(fitted, len(table), size)))
    assert events["opened"].tolist() == [stamps[fitted + 60]]


def test_an_empty_batch_changes_nothing():
    table = metric()[:FITTED]
    zoo = tercet.Zoo(1).fit(table)
    before = zoo.predict()
    with pytest.warns(tercet.TercetWarning, match="no rows"):
        assert zoo.watch(table[:0]).empty
    with pytest.warns(tercet.TercetWarning, match="no rows"):
        pd.testing.assert_frame_equal(zoo.update(table[:0]).predict(), before)
