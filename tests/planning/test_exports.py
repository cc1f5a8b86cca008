"""Tables as a company's systems give them."""

import numpy as np
import pandas as pd
import pytest

import tercet
from planning.samples import order_lines, shop

LINES = {"id": "item", "target": "units", "aggregate": "sum", "missing_rows": "zero"}


def test_an_error_about_a_column_that_nobody_asked_for_says_how_to_leave_it_out():
    with pytest.raises(tercet.DataError, match=r"'invoice' is no predictor.*predictors=\[\]"):
        tercet.forecast(order_lines(), 7, **LINES)


def test_columns_that_are_not_named_change_nothing():
    lines = order_lines()
    bare = tercet.forecast(lines[["item", "ds", "units"]], 7, **LINES)
    pd.testing.assert_frame_equal(tercet.forecast(lines, 7, predictors=[], **LINES), bare)


def test_only_the_named_predictors_are_read_and_attributes_stay(tmp_path):
    table = shop(ahead=7).assign(plan=lambda table: table.y.fillna(0), price=lambda table: 1.0 + table.index % 3)
    zoo = tercet.Zoo(predictors=["price"]).fit(table[table.ds != "2024-02-29"])
    zoo.save(tmp_path / "zoo")
    zoo = tercet.load(tmp_path / "zoo").update(table[table.ds == "2024-02-29"])
    assert "plan" not in set(zoo.explain(by="column")["column"])
    assert zoo.predict(hierarchy=["category"])["forecast"].min() > 9


@pytest.mark.parametrize(
    ("names", "cause"), [(["prise"], "no column 'prise'"), (["y"], "both target= and predictors=")]
)
def test_a_predictor_must_be_a_column_with_no_other_role(names, cause):
    with pytest.raises(tercet.TercetError, match=cause):
        tercet.forecast(shop(), 3, target="y", predictors=names)


@pytest.mark.parametrize("seed", range(5))
def test_returns_make_no_forecast_or_band_negative(seed):
    lines = order_lines(seed)
    lines.loc[len(lines) - 1, "units"] = -20
    forecast = tercet.forecast(lines, 14, predictors=[], **LINES)
    assert forecast["forecast-lo-80"].min() == 0
    assert 0.5 < forecast["forecast"].mean() < 2


def test_frost_is_no_return():
    days = np.arange(1100)
    degrees = (8 + 11 * np.cos(2 * np.pi * days / 365) + np.random.default_rng(0).normal(0, 1, 1100)).round()
    assert (
        tercet.forecast(pd.DataFrame({"ds": pd.date_range("2020-07-15", periods=900), "y": degrees[:900]}), 14)[
            "forecast"
        ].max()
        < 0
    )
