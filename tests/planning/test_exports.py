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


def slow_mover(seed, layout):
    """Its list price rises each January and a promotion comes each fifth week. Neither does anything."""
    days = pd.date_range("2023-10-02", "2026-06-30")
    table = pd.DataFrame({"ds": days, "y": np.random.default_rng(seed).poisson(0.4, len(days))})
    table = table.assign(price=10 * 1.04 ** (days.year - 2023), promotion=1.0 * (table.index // 7 % 5 == 0))
    history, future = table[days < "2026-04-01"].copy(), table[days >= "2026-04-01"].drop(columns="y")
    history.loc[history.index[-1], "y"] = 1
    if layout == "absent rows":
        return history[history.y > 0], future
    history.loc[history.y == 0, ["price", "promotion"]] = np.nan
    return history, future


@pytest.mark.parametrize("layout", ["absent rows", "blanks"])
@pytest.mark.parametrize("seed", range(5))
def test_a_predictor_that_shows_only_with_a_sale_does_not_pass_for_its_cause(seed, layout):
    history, future = slow_mover(seed, layout)
    zoo = tercet.Zoo(missing_rows="zero" if layout == "absent rows" else None).fit(history, future=future)
    planned = zoo.predict()["forecast"].mean()
    assert planned == pytest.approx(0.4, rel=0.3)
    for changed in (future.assign(price=future.price * 1.04), future.assign(promotion=1.0)):
        assert zoo.predict(future=changed)["forecast"].mean() == pytest.approx(planned, rel=0.15)


def test_a_price_list_may_name_days_on_which_nothing_is_ever_sold():
    days = pd.date_range("2024-01-01", "2024-06-30")
    table = pd.DataFrame({"ds": days, "y": 50.0 + days.day_of_week, "price": 2.0 + days.month % 2})
    history, future = (
        table[(days < "2024-06-01") & (days.day_of_week < 5)],
        table[days >= "2024-06-01"][["ds", "price"]],
    )
    with pytest.warns(tercet.TercetWarning, match="in future.*2024-06-01 is left out, and so are 9 more"):
        forecast = tercet.forecast(history, future=future)
    pd.testing.assert_frame_equal(forecast, tercet.forecast(history, future=future[future.ds.dt.day_of_week < 5]))
