"""An update gives what a fit on the joined rows gives, for every model and however the rows come."""

import copy
import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import tercet

DAYS = pd.date_range("2024-01-01", periods=70)
Zoo = partial(tercet.Zoo, 3, threads=1)
Tetragon = partial(tercet.Tetragon, horizon=3, n_sample=2, n_draws=20, threads=1)
same = partial(assert_frame_equal, check_exact=True)


def shops(seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"unique_id": np.repeat(list("abc"), len(DAYS)), "ds": np.tile(DAYS, 3)})
    table["temp"], table["sky"] = rng.normal(15, 5, len(table)), rng.choice(["sun", "fog"], len(table))
    table["y"] = 100 + 3 * table.temp.shift(1).fillna(15) + rng.normal(size=len(table))
    return table.assign(town=table.unique_id.str.upper())


def order_lines(seed=0):
    rng = np.random.default_rng(seed)
    ds = DAYS[0] + pd.to_timedelta(rng.choice(70 * 1440, 1500, replace=False), "min")
    return pd.DataFrame({"unique_id": rng.choice(list("abc"), 1500), "ds": ds, "y": rng.gamma(2, 5, 1500)})


def reloaded(model):
    return pickle.loads(pickle.dumps(model))


WORLDS = {
    "plain": (shops, Zoo),
    "tetragon": (shops, Tetragon),
    "select": (shops, partial(Zoo, select=True)),
    "exclude": (lambda seed: shops(seed).eval("out = temp > 23"), partial(Zoo, exclude="out", country="DE")),
    "capacity": (lambda seed: shops(seed).assign(mw=lambda rows: 200 + rows.index), partial(Zoo, capacity="mw")),
    "targets": (shops, partial(Zoo, target=["y", "temp"], gap=1)),
    "zeros": (lambda seed: shops(seed).query("temp > 12 or ds > '2024-03-09'"), partial(Zoo, missing_rows="zero")),
    "lines": (order_lines, partial(Zoo, freq="1d", aggregate="sum", missing_rows="zero")),
    "means": (order_lines, partial(Tetragon, freq="1d", aggregate="mean")),
}


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
@pytest.mark.parametrize("world", WORLDS)
@settings(max_examples=6)
@given(seed=st.integers(0, 1000), batches=st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=4))
def test_rows_in_any_order_and_batches_and_with_repeats_give_one_fit(world, seed, batches):
    (rows_of, new_model), rng = WORLDS[world], np.random.default_rng(seed)
    table = rows_of(seed)
    # Each series has its own share of rows in the fit, which may be none.
    share = table.unique_id.map({"a": 0.9, "b": rng.random(), "c": 0})
    turns = np.where(rng.random(len(table)) < share, 0, rng.integers(1, len(batches) + 1, len(table)))
    model = new_model().fit(table[turns == 0])
    for turn, (refit, is_saved) in enumerate(batches, 1):
        rows = table[(turns == turn) | (rng.random(len(table)) < 0.2)].sample(frac=1, random_state=seed)
        with pytest.raises(tercet.DataError):
            model.update(pd.concat([rows.assign(y=1.0), rows[:1].assign(ds=pd.Timestamp("2026-03-01"))]))
        model.update(rows, refit=refit or turn == len(batches))
        model = reloaded(model) if is_saved else model
    whole = new_model().fit(table)
    assert model._stored.panel.to_bytes() == whole._stored.panel.to_bytes()
    same(model.predict(), whole.predict())


@pytest.mark.parametrize("new_model", [Zoo, Tetragon, partial(Zoo, select=True)])
def test_rows_that_are_only_stored_move_the_origin(new_model, tmp_path):
    table = shops()
    is_old = (table.ds < DAYS[60]) & (table.unique_id != "a")
    model = new_model().fit(table[is_old])
    expected = model.predict(table)
    assert model.update(table[~is_old], refit=False) is model
    model.save(tmp_path / "model")
    for each in (model, tercet.load(tmp_path / "model")):
        same(each.predict(), expected)
        same(each.update(table[-1:]).predict(), new_model().fit(table).predict())


def test_reports_after_stored_rows_name_the_right_series():
    table = shops()
    fitted = Zoo().fit(table[table.unique_id != "a"])
    longer = copy.deepcopy(fitted).update(table[table.unique_id == "a"], refit=False)
    for report in ("terms", "effects", "situations", "importance", "breaks"):
        same(getattr(longer, report)(), getattr(fitted, report)())
    for report in ("explain", "fitted"):
        same(getattr(longer, report)(), getattr(fitted, report)(table))
    assert longer.history().y.tolist() == table.y.tolist()
    same(longer._only(0).predict(), longer.predict()[:3])
    same(longer._only(2).predict(), longer.predict()[6:].reset_index(drop=True))


@pytest.mark.parametrize("select", [False, True])
@pytest.mark.parametrize("refit", [False, True])
def test_a_predictor_that_future_gave_stays_known_ahead(select, refit):
    table = shops().eval("y = y + 5 * temp")
    first, second, third = (table[table.ds.between(DAYS[a], DAYS[z])] for a, z in [(0, 54), (55, 60), (61, 66)])
    before, after = (table[table.ds.isin(DAYS[day : day + 3])][["unique_id", "ds", "temp"]] for day in (55, 67))
    model = reloaded(Zoo(select=select).fit(first, before).update(second, refit=refit)).update(third)
    whole = Zoo(select=select).fit(table[table.ds <= DAYS[66]], after)
    same(model.predict(future=after), whole.predict())
    same(model.effects(), whole.effects())
    with pytest.warns(tercet.TercetWarning, match="'temp'.*does without"):
        model.predict()


def test_what_is_left_of_the_future_counts_as_in_a_fit_that_has_it():
    table = shops().eval("y = y + 5 * temp")
    first, new = table[table.ds < DAYS[60]], table[table.ds == DAYS[60]]
    future = table[table.ds.isin(DAYS[60:63])][["unique_id", "ds", "temp"]].eval("temp = temp + 3")
    model = Zoo(known="temp").fit(first, future).update(new)
    whole = Zoo(known="temp").fit(pd.concat([first, new, future[future.ds > DAYS[60]]]))
    later = table[table.ds.isin(DAYS[61:64])][["unique_id", "ds", "temp"]]
    same(model.predict(future=later), whole.predict(future=later))
    same(model.terms(), whole.terms())


@pytest.mark.parametrize("new_model", [Zoo, Tetragon])
def test_no_row_is_dropped_from_a_long_history(new_model):
    table = pl.DataFrame({"ds": np.arange(12_000), "y": np.random.default_rng(0).normal(size=12_000)})
    model = reloaded(reloaded(new_model().fit(table[:100])).update(table[100:]))
    assert model._stored.panel.values(0).tolist() == table["y"].to_list()


@pytest.mark.parametrize("new_model", [Zoo, Tetragon])
def test_threads_lose_no_rows_and_see_no_half_update(new_model):
    table = shops().query("unique_id == 'a'")[["unique_id", "ds", "y"]]
    model, names = new_model(**{"pool": False} if new_model is Zoo else {}).fit(table.assign(unique_id="z")), "hgfedcba"
    rows = {name: table.assign(unique_id=name, y=table.y + 1000 * ord(name)) for name in names}
    with ThreadPoolExecutor(3) as threads:
        updates = [threads.submit(model.update, each) for each in rows.values()]
        while not all(update.done() for update in updates):
            for forecast in (model.predict(), reloaded(model).predict()):
                levels = forecast.unique_id.map(lambda name: 145 + 1000 * ord(name) * (name != "z"))
                np.testing.assert_allclose(forecast.forecast, levels, atol=100)
    assert "".join(model.predict().unique_id.unique()) == "abcdefghz"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_that_is_forked_during_an_update_can_update():
    table, inside, forked = shops(), threading.Event(), threading.Event()
    model = Zoo().fit(table[:-2])

    class Slow(pd.DataFrame):
        def __len__(self):
            inside.set()
            forked.wait()
            return super().__len__()

    with ThreadPoolExecutor(1) as thread:
        update = thread.submit(model.update, Slow(table[-2:-1]))
        assert inside.wait(60)
        child = multiprocessing.get_context("fork").Process(target=model.update, args=(table[-1:],), daemon=True)
        child.start()
        forked.set()
        child.join(60)
        assert (child.exitcode, len(update.result().history())) == (0, len(table) - 1)
