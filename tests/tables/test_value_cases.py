"""The values that users bring, through whole forecasts."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tercet
from tercet import DataError, TercetWarning

from .samples import assert_same, assert_stamps, days, noise, panel, shuffled, stamps, weather_driven


@pytest.mark.parametrize("blank", [range(20), range(70, 85), range(197, 200)], ids=["start", "middle", "end"])
def test_missing_targets(forecast, blank):
    table = days(200)
    table.loc[blank, "y"] = np.nan
    result = forecast(table, 6)
    first = 200 if blank[-1] < 199 else 197
    assert_stamps(result, stamps("2024-01-01", 206, "D")[first:][:6])
    assert_allclose(result.forecast, days(206).y[first:][:6], atol=6 if forecast.model == "zoo" else 25)


def test_a_sales_export_without_its_zeros(forecast):
    sales = {name: np.random.default_rng(seed).poisson(0.8, 120) for seed, name in enumerate("ab")}
    sales["a"][[0, -1]], sales["b"][0], sales["b"][-9:] = 1, 1, 0
    full = panel(**{name: days().assign(y=y) for name, y in sales.items()})
    export = full[full.y > 0]
    with pytest.raises(DataError, match=r"missing_rows='zero'.*missing_rows='unknown'"):
        forecast(export, 5)
    assert_same(forecast(export, 5, missing_rows="zero"), forecast(full, 5))
    assert_same(forecast(export, 5, missing_rows="unknown"), forecast(full.assign(y=export.y), 5))


@pytest.mark.parametrize("unit", [24, 19.99])
def test_a_sparse_export_of_packs_or_revenue(pandas, unit):
    full = days(400).assign(y=unit * np.random.default_rng(0).poisson(0.4, 400))
    with pytest.raises(DataError, match=r"most rows are absent.*missing_rows='zero'"):
        pandas.read(full[full.y > 0])


def test_other_gaps_raise_no_question(pandas):
    table, chance = days(400), np.random.default_rng(0).random(400)
    varied = table.assign(y=table.y - 80)
    for rows in (varied.drop(range(60, 340)), varied[chance < 0.7], table[chance < 0.4]):
        assert np.isfinite(pandas.read(rows).panel.values(0)).sum() == len(rows)
    assert len(pandas.read(varied[chance < 0.4], freq="1d", aggregate="mean").panel) == 1


def test_a_predictor_with_holes(zoo):
    data, future, truth = weather_driven()
    data.loc[[30, 31, 32, 100, 150], "temp"] = np.nan
    assert_allclose(zoo(data, future=future).forecast, truth, atol=2)


def test_a_predictor_that_starts_years_late(zoo):
    ds = stamps("2020-01-01", 1500, "D")
    table = pd.DataFrame({"ds": ds, "y": 100 + 30 * np.sin(ds.day_of_year * 2 * np.pi / 365) + noise(1500)})
    table["late"] = np.where(np.arange(1500) >= 1380, noise(1500, 1), np.nan)
    result = zoo(table[:1410], future=table[1410:].drop(columns="y"))
    # Only the early history shows where the year goes next.
    assert np.abs(result.forecast.to_numpy() - table.y[1410:]).mean() < 3


def test_useless_predictors_are_harmless(zoo):
    def with_extras(table):
        dummies = {f"day{day}": table.ds.dt.day_of_week == day for day in range(7)}
        notes = table.ds.dt.strftime("note %j")
        return table.assign(one=1.0, copy=table.temp, empty=np.nan, note=notes, again=table.ds, shop="A", **dummies)

    data, future, truth = weather_driven()
    assert_allclose(zoo(with_extras(data), future=with_extras(future)).forecast, truth, atol=0.5)


def test_a_category_first_seen_in_future(zoo):
    sky = np.random.default_rng(0).choice(["sun", "rain", "fog"], 200)
    data = days(200, sky=sky).assign(y=100 - 30 * (sky == "rain") + 0.1 * noise(200))
    future = pd.DataFrame({"ds": stamps("2024-07-19", 3, "D"), "sky": ["rain", "hail", "sun"]})
    assert_allclose(zoo(data, future=future).forecast, [70, 100, 100], atol=1)


def degenerate():
    short = {f"n{count}": days()[-count:] for count in (1, 2, 5)}
    return panel(constant=days().assign(y=7.0), long=days(), **short, zero=days().assign(y=0.0))


def test_degenerate_series_among_long_ones(zoo, kind, tmp_path):
    result = zoo(degenerate(), 3).groupby("unique_id").forecast
    assert (list(result.get_group("constant")), list(result.get_group("zero"))) == ([7] * 3, [0] * 3)
    assert_allclose(result.get_group("n1"), days().y.iloc[-1], rtol=0.2)
    model = tercet.Zoo(horizon=3).fit(kind.of(degenerate()))
    for table in (model.situations(), model.explain()):
        assert set(kind.back(table).unique_id) == set(degenerate().unique_id)
    model.save(tmp_path / "model")
    assert_same(kind.back(tercet.load(tmp_path / "model").predict()), kind.back(model.predict()))


@pytest.mark.parametrize("value", [0.0, 7.0])
def test_a_constant_series(forecast, value):
    assert_array_equal(forecast(days().assign(y=value), 3).forecast, [value] * 3)


def test_a_series_that_falls_towards_zero(forecast):
    result = forecast(days().assign(y=np.abs(np.linspace(60, 1, 120) + noise(120))), 20, level=[99])
    assert result["forecast-lo-99"].min() >= 0


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_the_forecast_scales_with_the_data(forecast, scale):
    plain = forecast(days(), 6).drop(columns="ds")
    assert_allclose(forecast(days().assign(y=days().y * scale), 6).drop(columns="ds") / scale, plain, rtol=1e-5)


def test_a_large_offset_with_small_changes(zoo):
    data, future, truth = weather_driven()
    result = zoo(data.assign(y=data.y + 1e11, temp=data.temp + 1e9), future=future.assign(temp=future.temp + 1e9))
    assert_allclose(result.forecast - 1e11, truth, atol=0.5)


@pytest.mark.parametrize(("value", "dtype"), [(np.inf, float), (-np.inf, float), ("n/a", str)])
@pytest.mark.parametrize("column", ["y", "temp"])
def test_infinity_or_text_among_numbers(zoo, column, value, dtype):
    data = weather_driven()[0].astype({column: dtype})
    data.loc[17, column] = value
    with pytest.raises(DataError, match=f"column '{column}'.*row 17"):
        zoo(data, 3)


def plain_table():
    cycle = np.random.default_rng(0).integers(0, 3, 240)
    table = panel(b=days(), a=days(seed=1)).assign(open=cycle == 0, sky=np.array(["sun", "rain", "fog"])[cycle])
    return table.assign(y=table.y.round() + 20 * table.open, price=(noise(240) * 4).round() / 4)


@pytest.mark.parametrize(
    "types",
    [
        {"y": "Int64", "open": "boolean", "price": "Float64", "sky": "string"},
        {"y": "int16", "price": "float32", "open": object, "unique_id": object},
        {"unique_id": pd.CategoricalDtype(["z", "b", "a"]), "sky": pd.CategoricalDtype(["sun", "hail", "rain", "fog"])},
        {"y": "int64[pyarrow]", "price": "double[pyarrow]", "open": "bool[pyarrow]", "ds": "timestamp[us][pyarrow]"},
        "decimal",
    ],
    ids=["nullable", "narrow", "categorical", "arrow", "decimal"],
)
def test_other_types_count_as_the_plain_ones(forecast, types):
    plain = plain_table()
    typed = (
        plain.assign(y=plain.y.map(Decimal), price=plain.price.map(Decimal))
        if types == "decimal"
        else plain.astype(types)
    )
    result, expected = forecast(typed, 3), forecast(plain, 3)
    assert list(result.unique_id) == list(expected.unique_id)
    assert_array_equal(result.forecast, expected.forecast)


def test_enums_count_as_text():
    plain = pl.from_pandas(plain_table())
    types = {"unique_id": pl.Enum(["z", "b", "a"]), "sky": pl.Enum(["sun", "hail", "rain", "fog"])}
    result = tercet.forecast(plain.cast(types), 3)
    assert result["unique_id"].dtype == types["unique_id"]
    assert result.cast({"unique_id": pl.String}).equals(tercet.forecast(plain, 3))


def stores():
    data, future, _ = weather_driven()
    return (
        pd.concat([table.assign(unique_id=store) for store in (7, 12)], ignore_index=True) for table in (data, future)
    )


@pytest.mark.filterwarnings("ignore:future has ids that data lacks")
def test_future_is_joined_by_name_and_value(forecast):
    data, future = stores()
    extra = pd.concat([future, future[:7].assign(unique_id=99), data[190:200].drop(columns="y")])
    expected = forecast(data, 7, future)
    for ids in (extra.unique_id.astype(str), extra.unique_id.astype(float), extra.unique_id.map("{:03}".format)):
        assert_same(forecast(data, 7, shuffled(extra.assign(unique_id=ids))[["temp", "unique_id", "ds"]]), expected)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda future: future.replace({"unique_id": {12: 13}}), "series '12': future has no row for 2024-07-19"),
        (lambda future: future.drop(index=10), "series '12': future has no row for 2024-07-22"),
        (lambda future: future.drop(index=6), "series '7': future has no row for 2024-07-25"),
        (lambda future: future.assign(ds=future.ds + pd.Timedelta("365D")), "series '7'.* 2024-07-19"),
        (lambda future: future.assign(ds=future.ds - pd.Timedelta("365D")), "series '7'.* 2024-07-19"),
        (lambda future: future.assign(ds=future.ds + pd.Timedelta("1h")), "series '7'.*01:00.* 2024-07-19"),
    ],
    ids=["id", "hole", "short", "late", "early", "off the grid"],
)
def test_future_with_wrong_keys(forecast, spoil, message):
    data, future = stores()
    with pytest.raises(DataError, match=message):
        forecast(data, 7, spoil(future))


def test_levels_in_any_order_nest(forecast):
    result = forecast(days(), 5, level=[95, 5, 80])
    assert (result["forecast-lo-95"] < result["forecast-lo-80"]).all()
    assert len(result.columns) == 8


def test_one_bad_series_does_not_cost_the_batch(forecast):
    good = panel(a=days(), c=days(seed=1))
    table = pd.concat([good, panel(b=days().assign(y=np.inf))])
    with pytest.raises(DataError, match=r"series 'b'.*on_error='skip'"):
        forecast(table, 3)
    with pytest.warns(TercetWarning, match="'b': column 'y' is not a finite number"):
        assert_same(forecast(table, 3, on_error="skip"), forecast(good, 3))


def test_the_input_is_not_changed(forecast):
    data, future = (shuffled(table) for table in stores())
    data.loc[::9, "temp"] = np.nan
    copies = data.copy(deep=True), future.copy(deep=True)
    forecast(data, 7, future)
    assert_same(data, copies[0])
    assert_same(future, copies[1])
