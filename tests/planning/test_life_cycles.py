"""Launches, delistings, and series that ended."""

import numpy as np
import pandas as pd
import pytest

import tercet
from planning.samples import FIRST_AHEAD, shop


def listed_shop():
    """Item a paused for 60 days, b is delisted from 4 March, and c was in January."""
    table = shop(ahead=7)
    is_off = (table.unique_id == "a") & table.ds.between("2023-12-20", "2024-02-17")
    is_off |= (table.unique_id == "b") & (table.ds >= "2024-03-04")
    is_off |= (table.unique_id == "c") & (table.ds >= "2024-01-15")
    return table.assign(listed=~is_off, y=table.y.mask(is_off & table.y.notna(), 0))


@pytest.mark.parametrize("model", ["zoo", "tetragon"])
def test_inactive_rows_teach_nothing_and_get_zero(model):
    forecast = tercet.forecast(listed_shop(), 7, model=model, active="listed", target="y").set_index("unique_id")
    np.testing.assert_allclose(forecast.loc["a", "forecast"], 10, rtol=0.08)
    np.testing.assert_allclose(forecast.loc["b", "forecast"], [20] * 3 + [0] * 4, rtol=0.08)
    assert (forecast.loc["c", "forecast-hi-80"] == 0).all()


def test_a_flag_holds_until_the_next_one_and_survives_an_update(tmp_path):
    table = shop().round({"y": 0}).assign(listed=None)
    tercet.Zoo(3, active="listed").fit(table).save(tmp_path / "zoo")
    news = pd.DataFrame(
        {"unique_id": list("abcd"), "ds": FIRST_AHEAD, "y": [0, 20, 30, 40], "listed": ["no", "", "yes", ""]}
    )
    zoo = tercet.load(tmp_path / "zoo").update(news)
    np.testing.assert_allclose(zoo.predict().groupby("unique_id")["forecast"].mean(), [0, 20, 30, 40], rtol=0.05)
    assert (zoo.sample(5)["value"] % 1 == 0).all()


def test_a_backtest_and_a_hierarchy_know_of_a_delisting():
    table = listed_shop()
    result = tercet.backtest(tercet.Zoo(7, active="listed"), table.dropna(), windows=8, hierarchy=[])
    assert result.scores_by_level["wape"][0] < 0.06


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"active": "grade"}, "true and false"), ({"active": "listed", "capacity": 5}, "capacity of 0")],
)
def test_bad_flags_are_refused(options, cause):
    with pytest.raises(tercet.TercetError, match=cause):
        tercet.forecast(listed_shop().assign(grade=3), 7, **options)


def ended_shop():
    table = shop()
    return table[(table.unique_id != "b") | (table.ds < "2023-11-01")]


@pytest.mark.parametrize("call", ["predict", "explain", "sample"])
def test_a_series_that_ended_is_named_and_not_forecast_for_the_past(call):
    zoo = tercet.Zoo(7).fit(ended_shop())
    with pytest.warns(tercet.TercetWarning, match="1 series ended long before.*'b'") as warned:
        result = getattr(zoo, call)()
    assert len(warned) == 1
    assert result["ds"].min() == FIRST_AHEAD
    assert set(result["unique_id"]) == set("acd")


def test_stamps_that_were_asked_for_are_forecast_all_the_same():
    table = ended_shop()
    future = (
        table.groupby("unique_id").tail(1)[["unique_id", "ds"]].assign(ds=lambda rows: rows.ds + pd.Timedelta(days=1))
    )
    assert len(tercet.forecast(table, 1, future=future)) == len(tercet.forecast(table, 1, start=FIRST_AHEAD)) == 4


def test_histories_from_different_times_have_no_common_end():
    parts = [
        shop()[:100].assign(unique_id=year, ds=pd.date_range(f"{year}-01-01", periods=100))
        for year in range(2010, 2020)
    ]
    assert len(tercet.forecast(pd.concat(parts), 1)) == 10


def titles(rng, curve, weeks_sold):
    """Forty titles that were launched in turn, and one more. Its next eight weeks' mean comes too."""
    stamps, parts = pd.date_range("2022-01-02", periods=128, freq="W"), []
    for title, start in enumerate([*range(0, 100, 5), *range(2, 100, 5), 120 - weeks_sold]):
        mean = 2000 * (rng.lognormal(0, 0.3) if title < 40 else 1) * curve(np.arange(128 - start))
        sales = rng.poisson(mean * rng.normal(1, 0.05, len(mean))).astype(float)
        sales[-8:] = np.nan
        parts.append(pd.DataFrame({"unique_id": title, "ds": stamps[start:], "y": sales}))
    return pd.concat(parts), mean[-8:]


@pytest.mark.parametrize("weeks_sold", [0, 3])
@pytest.mark.parametrize(
    "curve", [lambda age: 0.05 + 0.85**age, lambda age: 1 - 0.8 * 0.8**age], ids=["fades", "ramps"]
)
def test_a_launch_follows_the_curve_of_earlier_ones(curve, weeks_sold, tmp_path):
    table, truth = titles(np.random.default_rng(0), curve, weeks_sold)
    tercet.Zoo(8).fit(table).save(tmp_path / "zoo")
    zoo = tercet.load(tmp_path / "zoo")
    forecast = zoo.predict().query("unique_id == 40")["forecast"]
    np.testing.assert_allclose([forecast[:4].sum(), forecast[4:].sum()], [truth[:4].sum(), truth[4:].sum()], rtol=0.2)
    assert "Life cycle" in set(zoo.effects().query("unique_id == 40")["effect"])


@pytest.mark.parametrize("area", [300, 2700, 4000])
def test_a_new_store_is_sized_by_its_floor_area(area, tmp_path):
    rng = np.random.default_rng(0)
    areas, stamps = np.r_[rng.uniform(200, 3000, 40).round(), area], pd.date_range("2022-01-02", periods=104, freq="W")
    sales = areas[:, None] * rng.lognormal(0, 0.1, (41, 1)) * rng.normal(1, 0.05, (41, 104))
    sales[40] = np.nan
    stores = {"unique_id": np.arange(41), "area": areas, "postcode": rng.integers(1000, 9999, 41)}
    table = pd.DataFrame(stores).merge(pd.Series(stamps, name="ds"), how="cross").assign(y=sales.ravel())
    tercet.Zoo(8).fit(table).save(tmp_path / "zoo")
    forecast = tercet.load(tmp_path / "zoo").predict().query("unique_id == 40")
    np.testing.assert_allclose(forecast["forecast"], area, rtol=0.12)


@pytest.mark.parametrize(("rows", "step", "stops"), [(25, "30min", False), (195, "W", True)])
def test_a_launch_needs_only_one_series_that_sells(rows, step, stops):
    stamps, values = pd.date_range("2022-08-12 18:00", periods=rows, freq=step), 50.0 + np.arange(rows) % 3
    other = values * (np.arange(rows) < 90) if stops else values
    table = pd.concat(
        pd.DataFrame({"unique_id": name, "ds": stamps, "y": y})
        for name, y in zip("abc", [values, other, np.nan], strict=True)
    )
    assert tercet.forecast(table, 3).query("unique_id == 'c'")["forecast"].between(25, 100).all()


def test_a_launch_among_series_that_never_sold_is_forecast_as_they_are():
    stamps = pd.date_range("2024-01-01", periods=60)
    values = {"a": 0.0, "b": 0.0, "c": np.nan}
    table = pd.concat(pd.DataFrame({"unique_id": name, "ds": stamps, "y": y}) for name, y in values.items())
    np.testing.assert_allclose(tercet.forecast(table, 3)["forecast"], np.zeros(9), atol=1e-9)


def test_a_series_that_has_never_been_active_is_a_launch_without_effects_too():
    table = shop(ahead=7)
    table = table.assign(listed=(table.unique_id != "c") | (table.ds >= FIRST_AHEAD))
    table = table.assign(y=table.y.where(table.listed, 0))
    forecast = tercet.forecast(table, 7, active="listed", target="y", effects=False)
    assert forecast.query("unique_id == 'c'")["forecast"].between(5, 30).all()
