"""Each kind of fault is found and named, from earlier rows alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tercet

MONTH = 30


def machine(days=58, seed=0):
    """A five-minute metric with a daily cycle, quiet weekends and noise that lingers."""
    ds = pd.date_range("2024-01-01", periods=288 * days, freq="5min")
    rng = np.random.default_rng(seed)
    cycle = 50 + 15 * np.sin(2 * np.pi * (ds.hour + ds.minute / 60) / 24) - 8 * (ds.day_of_week > 4)
    noise = lfilter([0.4], [1, -0.9], rng.normal(size=len(ds))) + rng.normal(0, 0.7, len(ds))
    return pd.DataFrame({"ds": ds, "y": cycle + noise})


def heated(rows=744):
    rng = np.random.default_rng(0)
    temp = rng.normal(15, 5, rows)
    return pd.DataFrame(
        {"ds": pd.date_range("2021", periods=rows), "y": 100 + 5 * temp + rng.normal(0, 2, rows), "temp": temp}
    )


class Watched:
    """A zoo, and the month after its fit."""

    def __init__(self, table, per_day, noise, **options):
        self.per_day, self.noise = per_day, noise
        self.month = table[-MONTH * per_day :].reset_index(drop=True)
        self.zoo = tercet.Zoo(1, **options).fit(table[: -MONTH * per_day])

    def find(self, y):
        """The anomalies, each with its day of the month."""
        found = self.zoo.anomalies(self.month.assign(y=y), level=99.9)
        return found.assign(day=(found["ds"] - self.month["ds"][0]) / pd.Timedelta("1D"))

    @property
    def days(self):
        return np.arange(len(self.month)) / self.per_day


@pytest.fixture(scope="module", params=["machine", "load"])
def watched(request):
    if request.param == "machine":
        return Watched(machine(), 288, noise=3)
    table = pd.read_parquet(request.getfixturevalue("shared") / "suite" / "vic_load.parquet")[: -48 * 45]
    return Watched(table, 48, noise=150, known=["temperature"], holiday="holiday")


def test_a_drift_is_found_early(watched):
    found = watched.find(watched.month["y"] * (1 + 0.2 * watched.days / MONTH))
    assert found.query("kind == 'drift'")["day"].min() < 0.12 / 0.2 * MONTH
    assert found["kind"].mode()[0] == "drift"


@pytest.mark.parametrize("size", [0.15, -0.15])
def test_a_step_is_found_within_a_day(watched, size):
    found = watched.find(watched.month["y"] * (1 + size * (watched.days >= 10.4))).query("day >= 10.4")
    shift = found.query("kind == 'shift'")
    assert shift["day"].min() < 11.4
    assert found["kind"].mode()[0] == "shift"
    assert np.median(shift["actual"] / shift["expected"]) == pytest.approx(1 + size, abs=0.05)


def test_a_stuck_value_is_one_event(watched):
    is_stuck = (watched.days >= 10.4) & (watched.days < 11.4)
    found = watched.find(watched.month["y"].mask(is_stuck).ffill())
    stuck = found.query("kind == 'stuck'")
    assert len(stuck) > 0.9 * watched.per_day
    assert stuck["day"].between(10.4, 11.4).all()
    assert stuck["event"].nunique() == 1
    assert found["event"].max() <= 5


def test_added_noise_is_found(watched):
    added = np.random.default_rng(1).normal(0, watched.noise, len(watched.days))
    found = watched.find(watched.month["y"] + added * ((watched.days >= 10) & (watched.days < 15)))
    assert (found.query("11 <= day < 15")["kind"] == "noise").sum() > 0.9 * 4 * watched.per_day
    assert found.query("kind == 'noise'")["day"].between(10, 16).all()


def test_spikes_are_found_and_have_no_echo(watched):
    rows = (np.array([2.3, 6.8, 13.1, 19.5, 25.9]) * watched.per_day).astype(int)
    y = watched.month["y"].copy()
    y[rows] *= [1.3, 0.7, 50, 1.25, 0]
    found = watched.find(y)
    assert set(watched.month["ds"][rows]) <= set(found.query("kind == 'spike'")["ds"])
    assert found["event"].max() <= len(rows) + 3


def test_a_clean_month_has_few_events(watched):
    assert watched.find(watched.month["y"])["event"].nunique() <= 3


def test_only_the_rows_that_are_passed_are_scored(tmp_path):
    table = heated()
    table.loc[[300, 743], "y"] = 900
    tercet.Zoo(1, known=["temp"]).fit(table[:742]).save(tmp_path / "zoo")
    zoo = tercet.load(tmp_path / "zoo")
    found = zoo.anomalies(table[742:])
    assert (found["ds"].tolist(), found["kind"].tolist(), found["event"].tolist()) == (
        [table["ds"][743]],
        ["spike"],
        [1],
    )
    assert table["ds"][300] in set(zoo.anomalies()["ds"])


@pytest.mark.parametrize("fault", ["shift", "closure", "negative"])
def test_nothing_depends_on_later_rows(fault):
    table = heated()
    table.loc[[400, 640, 649], "y"] *= 2
    table.loc[620:, "y"] += 30
    zoo, other = tercet.Zoo(1, known=["temp"]).fit(table[:600]), table.copy()
    other.loc[650:, "y"] *= {"shift": 2, "closure": 0, "negative": -1}[fault]
    for call in (zoo.fitted, zoo.anomalies):
        short, changed = call(table[:650]), call(other)
        assert len(short) > 20
        pd.testing.assert_frame_equal(changed[: len(short)], short)


def test_fitted_values_follow_the_level_of_their_own_time():
    table = heated().drop(columns="temp").assign(y=np.random.default_rng(0).normal(100, 2, 744))
    table.loc[700:, "y"] *= 2
    fitted = tercet.Zoo(1).fit(table).fitted().set_index("ds")["fitted"]
    np.testing.assert_allclose(fitted[table["ds"][30] : table["ds"][700]], 100, rtol=0.05)
    np.testing.assert_allclose(fitted[table["ds"][704] :], 200, rtol=0.05)


@pytest.mark.parametrize(
    ("freq", "values"),
    [
        ("D", lambda rng: rng.poisson(0.2, 900)),
        ("D", lambda rng: rng.poisson(50, 900) * (np.arange(900) % 7 < 5)),
        ("D", lambda rng: rng.normal(size=900).cumsum()),
        ("D", lambda rng: np.full(900, 5)),
        ("h", lambda rng: np.maximum(0, np.sin(np.arange(2400) * np.pi / 12)).round(9) * rng.normal(100, 5, 2400)),
        ("MS", lambda rng: np.geomspace(10, 1000, 240) * rng.normal(1, 0.03, 240)),
    ],
    ids=["slow seller", "closed weekends", "random walk", "constant", "nights", "growth"],
)
def test_a_series_own_ways_raise_no_lasting_alarm(freq, values):
    y = values(np.random.default_rng(0))
    table = pd.DataFrame({"ds": pd.date_range("2001", periods=len(y), freq=freq), "y": y})
    found = tercet.Zoo(1).fit(table).anomalies(level=99.9)
    assert set(found["kind"]) <= {"spike"}
    assert len(found) <= 0.005 * len(y)
