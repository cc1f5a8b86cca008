"""Random tables give a sound forecast or a clear error, and nothing else."""

from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import tercet
from tercet.tables import TableOptions, ingest

from .conftest import CONVERT, Forecaster, Kind
from .samples import assert_stamps, contents, shuffled, stamps

REFUSALS = (tercet.DataError, tercet.OptionError, tercet.LimitError)
FREQS = ["s", "7min", "15min", "h", "6h", "bh", "D", "B", "3D", "W-TUE", "MS", "ME", "BME", "QS-FEB", "YE"]
ZONES = [None, "UTC", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu"]
SHAPES = {
    "noise": lambda rng, n: rng.normal(size=n),
    "walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "counts": lambda rng, n: rng.poisson(0.3, n).astype(float),
    "growth": lambda rng, n: 1.2 ** np.arange(n),
    "spikes": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "line": lambda rng, n: np.arange(n, dtype=float),
    "constant": lambda rng, n: np.ones(n),
    "step": lambda rng, n: 1.0 * (np.arange(n) >= n - 1),
}
kinds = st.sampled_from(list(CONVERT)).map(Kind)
generators = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def calendars(draw, count):
    start = draw(st.sampled_from(["2023-10-28 09:00", "2024-03-29 10:00", "1999-12-31 12:00"]))
    # pandas 2 would look a name up in pytz, whose summer times end in 2037.
    zone = draw(st.sampled_from(ZONES))
    return stamps(start, count, draw(st.sampled_from(FREQS)), zone and ZoneInfo(zone))


@st.composite
def columns(draw, rng, count):
    values = SHAPES[draw(st.sampled_from(list(SHAPES)))](rng, count)
    values = values * draw(st.sampled_from([1, -1, 1e-9, 1e12, 1e-300, 1e80])) + draw(st.sampled_from([0, 0, 1e9]))
    return np.where(rng.random(count) < draw(st.sampled_from([0, 0, 0.1, 0.9])), np.nan, values)


@st.composite
def tables(draw):
    """A history, and the options to forecast it with."""
    rng, ds, parts = draw(generators), draw(calendars(200)), []
    for name in range(draw(st.integers(1, 3))):
        count = draw(st.sampled_from([1, 2, 3, 5, 13, 30, 80, 200]))
        part = {"unique_id": name, "ds": ds[-count:], "y": draw(columns(rng, count)), "x": draw(columns(rng, count))}
        parts.append(
            pd.DataFrame(part | {"sky": rng.choice(["sun", "rain", ""], count), "feast": rng.random(count) < 0.1})
        )
    table = pd.concat(parts).sample(frac=draw(st.sampled_from([1, 1, 0.9, 0.3])), random_state=0)
    table = table.drop(columns=draw(st.lists(st.sampled_from(["x", "sky", "feast"]), unique=True)))
    retype = [
        lambda ds: ds,
        lambda ds: ds.dt.as_unit("ms"),
        lambda ds: ds.astype(str),
        lambda ds: ds.rank(method="dense"),
    ]
    table["ds"] = draw(st.sampled_from(retype))(table.ds)
    choices = {"gap": st.integers(0, 9), "missing_rows": st.sampled_from(["zero", "unknown"])}
    return table, draw(st.fixed_dictionaries({"horizon": st.integers(1, 40)}, optional=choices))


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
def test_a_forecast_is_finite_and_nested_or_refused():
    served = []

    @settings(max_examples=200)
    @given(tables(), kinds, st.sampled_from(["zoo", "tetragon"]))
    def check(case, kind, model):
        table, options = case
        try:
            result = Forecaster(model, kind)(table, level=[50, 95], **options)
        except REFUSALS:
            served.append(False)
            return
        served.append(True)
        assert set(result.groupby("unique_id").size()) == {options["horizon"]}
        # Only a series whose values end before those of another may have ended.
        ends = table.assign(order=table.ds.rank()).dropna(subset="y").groupby("unique_id").order.max()
        assert set(table.unique_id) - set(result.unique_id) <= set(ends.index[ends < ends.max()])
        again = Forecaster(model, Kind("pandas"))(shuffled(table), level=[50, 95], threads=1, **options)
        assert_array_equal(again.filter(like="forecast"), result.filter(like="forecast"))

    check()
    # The others are mostly single rows, blank columns, or too sparse to show a step.
    assert np.mean(served) > 0.5


@settings(max_examples=200)
@given(calendars(160), generators, st.sampled_from([0, 0.05, 0.3]), kinds)
def test_absent_rows_leave_the_grid_as_it_is(ds, rng, absent, kind):
    values = np.where((rng.random(150) < absent) & (np.arange(150) % 149 > 0), np.nan, rng.normal(size=150))
    batch = kind.read(shuffled(pd.DataFrame({"ds": ds[:150], "y": values}).dropna()), horizon=10)
    assert_array_equal(batch.panel.values(0), values)
    assert_stamps(kind.keys(batch), ds[150:])


CELLS = [
    st.integers(-(2**63), 2**64),
    st.integers(0, 9),
    st.floats(),
    st.text(max_size=8),
    st.text("0123456789/-: TZ+", max_size=25),
    st.booleans(),
    st.dates(),
    st.datetimes(),
    st.datetimes(timezones=st.timezones()),
    st.decimals(allow_nan=False),
    st.timedeltas(),
    st.binary(max_size=2),
]


@st.composite
def junk(draw):
    count = draw(st.integers(1, 5))
    cells = st.sampled_from([*CELLS, st.one_of(CELLS)]).map(lambda cell: cell | st.none())
    usual = {"ds": stamps("2024-01-01", count, "D"), "y": np.ones(count)}
    names = draw(st.lists(st.sampled_from(["ds", "y", "unique_id", "x"]), min_size=1, max_size=2))
    odd = {name: pd.Series(draw(st.lists(draw(cells), min_size=count, max_size=count)), dtype=object) for name in names}
    return pd.DataFrame(usual | odd)


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
def test_any_cells_are_read_or_refused():
    served = []

    @settings(max_examples=300)
    @given(junk(), st.none() | junk())
    def check(data, future):
        try:
            batch = ingest(data, future if future is None else future.filter(data.columns), TableOptions(horizon=1))
            table = batch.forecast_table(np.zeros((1, len(batch.panel))), [])
        except REFUSALS:
            served.append(False)
            return
        served.append(True)
        assert len(table) == len(batch.panel)

    check()
    assert np.mean(served) > 0.05


@settings(max_examples=60)
@given(calendars(60), generators, kinds)
def test_rows_merged_in_any_order_give_the_whole_table(ds, rng, kind):
    table = pd.concat(pd.DataFrame({"unique_id": name, "ds": ds, "y": rng.normal(size=60)}) for name in "abc")
    table["x"] = np.where(rng.random(180) < 0.2, np.nan, rng.normal(size=180))
    turns = np.where((np.arange(180) >= 60) & (np.arange(180) < 120), 0, rng.integers(1, 4, 180))
    batch = kind.keep(table[turns == 0], horizon=2)
    for turn in (1, 2, 3):
        batch = batch.merged(kind.of(shuffled(table[turns == turn])))
    whole = kind.keep(table, horizon=2)
    assert [batch.panel.values(index).tolist() for index in range(3)] == table.y.to_numpy().reshape(3, 60).tolist()
    assert contents(batch)[1:] == contents(whole)[1:]
    assert_array_equal(batch.panel.values(1, 0), whole.panel.values(1, 0))
