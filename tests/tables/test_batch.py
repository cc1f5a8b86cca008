"""A batch brought up to date, cut back, split and saved."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tercet import DataError, FormatError, TercetError, TercetWarning, _core
from tercet.tables import Batch, TableOptions, ingest

from .samples import assert_same, assert_stamps, contents, days, noise, panel, series, stamps, tail, weather_driven


def shops():
    sky = np.array(["sun", "rain", "fog"])[np.arange(120) % 3]
    return panel(a=days(temp=noise(120), sky=sky), b=days(seed=1, temp=noise(120, 2), sky=sky)[10:])


@pytest.mark.parametrize("first_new", ["2024-01-01", "2024-03-20", "2024-04-01"])
def test_newer_rows_follow_the_stored_ones(kind, first_new):
    table = shops()
    stored = kind.read(table[table.ds < "2024-04-01"], horizon=3)
    newer = stored.updated(kind.of(table[table.ds >= first_new]))
    assert contents(newer) == contents(kind.read(table, horizon=3))


def test_newer_data_decides_which_series_there_are(kind):
    table = shops()
    with pytest.warns(TercetWarning, match="data lacks 'sky', 'temp'"):
        newer = kind.read(table, horizon=1).updated(kind.of(panel(b=days()[100:], c=days(5))))
    assert list(kind.keys(newer).unique_id) == ["b", "c"]
    assert [len(newer.panel.values(index)) for index in (0, 1)] == [110, 5]
    assert newer.reaches().tolist() == [[-20, -20], [-5, -5]]


def test_stored_rows_meet_a_new_future(kind):
    data, future, _ = weather_driven()
    stale = kind.read(data, future.assign(temp=0.0))
    assert contents(stale.updated(None, kind.of(future))) == contents(kind.read(data, future))
    assert len(kind.keys(stale.updated(horizon=30))) == 30


def test_zeros_fill_the_time_since_the_stored_rows(pandas):
    table = days(10).assign(y=1.0)
    newer = pandas.read(table[:5], missing_rows="zero").updated(table[8:])
    assert_array_equal(newer.panel.values(0), [1, 1, 1, 1, 1, 0, 0, 0, 1, 1])


def test_newer_data_on_another_anchor_is_refused(pandas):
    with pytest.raises(DataError, match=r"2025-01-31.*off the grid"):
        pandas.read(series(stamps("2024-01-01", 12, "MS"))).updated(series(stamps("2025-01-31", 3, "ME")))


def test_results_take_the_kind_and_unit_of_the_newer_data(kind, pandas):
    newer = pandas.read(shops(), horizon=1).updated(kind.of(shops().astype({"ds": "datetime64[ms]"})))
    assert kind.keys(newer).ds.dtype == "datetime64[ms]"


def test_a_partition_is_read_as_the_whole_was(kind):
    table = shops().query("unique_id == 'a' or (sky == 'sun' and ds < '2024-04-01')")
    options = TableOptions(horizon=2, missing_rows="zero")
    whole = ingest(kind.of(table), None, options)
    layout = pickle.loads(pickle.dumps(whole.layout))
    part = ingest(kind.of(table.query("unique_id == 'b'")), None, options, layout, partition=True)
    assert contents(part) == contents(whole.select([1]))


def test_a_cut_is_the_table_as_it_stood(pandas):
    table = shops()
    table.loc[table.ds.between("2024-02-28", "2024-03-02"), "y"] = np.nan
    whole = pandas.read(table)
    cut = whole.cut(whole.positions(["2024-02-29"]), [3, -2], horizon=2, gap=1)
    then = table[table.ds <= "2024-02-29"]
    future = table[table.ds.between("2024-03-01", "2024-03-03")].drop(columns="temp")
    expected = pandas.read(
        then.assign(temp=then.temp.where(then.ds <= "2024-02-27")), future.query("ds > '2024-03-01'")
    )
    assert contents(cut.batch)[1:] == contents(expected)[1:]
    assert cut.batch.reaches().tolist() == [[5, 0], [5, 0]]
    assert_array_equal(cut.actual, future.query("ds > '2024-03-01'").y)
    assert whole.cut(whole.positions(["2024-01-05"]), 0, horizon=1).kept.tolist() == [0]


def test_a_tail_keeps_the_future_and_starts_with_a_value(pandas):
    data, future, _ = weather_driven()
    data.loc[189:190, "y"] = np.nan
    last = tail(pandas.read(data, future), 10)
    assert contents(last) == contents(pandas.read(data[188:], future))
    assert len(last.panel.to_bytes()) < len(pandas.read(data[-20:], future).panel.to_bytes())


def test_selected_predictors_stay_selected(pandas):
    narrow = pandas.read(shops()).select_predictors(["temp"])
    assert contents(narrow) == contents(narrow.updated(shops())) == contents(pandas.read(shops().drop(columns="sky")))


def test_a_batch_survives_json_and_pickle(kind):
    batch = kind.read(shops().assign(ds=shops().ds.dt.tz_localize("Europe/Berlin")), horizon="1w", country="DE")
    loaded = Batch.from_json(json.loads(json.dumps(batch.to_json())), _core.Panel(batch.panel.to_bytes()))
    for twin in (loaded, pickle.loads(pickle.dumps(batch))):
        assert (twin.layout, twin.options, twin.panel.calendar(0)) == (
            batch.layout,
            batch.options,
            batch.panel.calendar(0),
        )
        assert contents(twin) == contents(batch)
        assert_same(kind.keys(twin), kind.keys(batch))


def use(batch):
    for each in (batch, tail(batch, 3), batch.updated(horizon="1w")):
        each.forecast_table(np.zeros((1, len(each.forecast_rows()[0]))), [])
        each.layout.grid.moments(each.panel.starts()[0], 50)
        each.layout.grid.slot_text(1)
        str(each.layout.grid)


def leaves(tree, path=()):
    yield path
    children = tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ()
    for key, child in children:
        yield from leaves(child, (*path, key))


def opening_hours():
    return panel(a=series(stamps("2024-01-01 09:00", 200, "bh", "Europe/Berlin"), sky="sun"))


def test_damaged_json_is_refused_or_harmless(pandas):
    batch = pandas.read(opening_hours(), horizon=2)
    saved, refused = json.loads(json.dumps(batch.to_json())), 0
    for *parents, key in list(leaves(saved))[1:]:
        for junk in (None, -1, 2**63, 1.5, "", "\ud800", [], {}, [[]]):
            damaged = place = copy.deepcopy(saved)
            for parent in parents:
                place = place[parent]
            place[key] = junk
            try:
                use(Batch.from_json(damaged, batch.panel))
            except TercetError as error:
                refused += isinstance(error, FormatError)
    assert refused > 500


def test_damaged_bytes_are_refused_or_harmless(pandas):
    batch = tail(pandas.read(opening_hours(), horizon=2), 3)
    saved, faults = batch.panel.to_bytes(), set()
    for at in range(len(saved)):
        with pytest.raises(FormatError):
            _core.Panel(saved[:at])
        for junk in (b"\0", b"\1", b"\x7f", b"\xff" * 8 + b"\x3f", b"\xff" * 9 + b"\1"):
            try:
                use(Batch.from_json(batch.to_json(), _core.Panel(saved[:at] + junk + saved[at + 1 :])))
            except TercetError as error:
                faults.add(type(error))
    assert FormatError in faults
    assert TercetError not in faults


def test_result_tables_have_the_users_keys(kind):
    batch = kind.read(shops())
    table = kind.back(batch.table([1, 0], batch.panel.starts()[::-1], {"term": ["x", "y"]}))
    assert (list(table), list(table.unique_id)) == (["unique_id", "ds", "term"], ["b", "a"])
    assert_stamps(table, pd.to_datetime(["2024-01-11", "2024-01-01"]))
