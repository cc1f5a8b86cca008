"""Values that a planner sets."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tercet
from planning.samples import shop

DAY = "2024-03-05"


@pytest.fixture(scope="module")
def zoo():
    return tercet.Zoo(61).fit(shop())


def on_the_day(table):
    return table[table.ds == DAY].set_index("unique_id")


def test_a_value_holds_its_band_moves_with_it_and_nothing_else_changes(zoo):
    before, after = zoo.predict(), zoo.predict(overrides=[{"unique_id": "b", "ds": DAY, "forecast": 30}])
    is_set = (before.unique_id == "b") & (before.ds == DAY)
    pd.testing.assert_frame_equal(before[~is_set], after[~is_set])
    np.testing.assert_allclose(
        after[is_set].iloc[0, 2:].astype(float),
        before[is_set].iloc[0, 2:].astype(float) * 30 / before.forecast[is_set].item(),
    )


def test_a_total_is_spread_in_proportion_over_what_is_not_set(zoo):
    overrides = pl.DataFrame({"unique_id": [None, "a"], "ds": [DAY, DAY], "forecast": [230, 50]})
    before, after = (on_the_day(zoo.predict(overrides=each))["forecast"] for each in (None, overrides))
    np.testing.assert_allclose(after, [50, *(180 * before[1:] / before[1:].sum())])


def test_the_others_can_be_left_with_nothing(zoo):
    overrides = [{"category": "x", "ds": DAY, "forecast": 25}, {"unique_id": "a", "ds": DAY, "forecast": 25}]
    np.testing.assert_allclose(on_the_day(zoo.predict(overrides=overrides))["forecast"][:2], [25, 0], atol=1e-9)


@pytest.mark.parametrize("march", ["2024-03", pd.Period("2024-03")])
def test_crossing_totals_hold_together(zoo, march):
    overrides = [
        {"category": "y", "ds": march, "forecast": 3000},
        {"ds": DAY, "forecast": 90},
        {"unique_id": "d", "forecast": 2000},
    ]
    after = zoo.predict(overrides=overrides)
    totals = after.query("unique_id >= 'c' and ds < '2024-04'"), on_the_day(after), after.query("unique_id == 'd'")
    np.testing.assert_allclose([each["forecast"].sum() for each in totals], [3000, 90, 2000])


def test_the_sums_above_follow_and_the_explanation_adds_up(zoo):
    request = {"over": "1mo", "hierarchy": ["category"]}
    overrides = [{"category": "x", "ds": "2024-04-15", "forecast": 1800}]
    before, after = zoo.predict(**request), zoo.predict(**request, overrides=overrides)
    change = (after.forecast - before.forecast).to_numpy().reshape(7, 2)
    assert after.forecast[3] == pytest.approx(1800)
    np.testing.assert_allclose([change[0, 1], change[3:5, 1].sum()], change[1, 1])
    assert not change[:, 0].any()
    assert (after["forecast-lo-80"] < after.forecast).all()
    assert (after["forecast-hi-80"] > after.forecast).all()

    parts = zoo.explain(**request, overrides=overrides)
    totals = parts.groupby(["unique_id", "category", "ds"], dropna=False, sort=False)["contribution"].sum()
    np.testing.assert_allclose(totals, after.forecast)
    np.testing.assert_allclose(parts.query("column == '(override)'")["contribution"], change[change != 0])


def test_a_month_under_way_counts_what_has_sold():
    zoo = tercet.Zoo(9).fit(shop().query("ds <= '2024-02-20'"))
    overrides = [{"unique_id": "a", "ds": "2024-02-01", "forecast": 400}]
    assert zoo.predict(over="1mo", overrides=overrides)["forecast"][0] == pytest.approx(400)
    parts = zoo.explain(over="1mo", overrides=overrides).query("unique_id == 'a'").set_index("column")["contribution"]
    assert (parts.sum(), parts["(observed)"]) == (pytest.approx(400), pytest.approx(200, rel=0.05))
    with pytest.raises(tercet.DataError, match="less than has been observed"):
        zoo.predict(over="1mo", overrides=[overrides[0] | {"forecast": 100}])


@pytest.mark.parametrize("model", ["zoo", "tetragon"])
def test_months_that_share_a_week_both_hold(model):
    table = pd.DataFrame(
        {"ds": pd.date_range(end="2024-03-25", periods=90, freq="W-MON"), "y": 70.0 + np.arange(90) % 2}
    )
    overrides = {"ds": ["2024-04", "2024-05"], "forecast": [500, 200]}
    months = tercet.forecast(table, 13, model=model, over="1mo", overrides=overrides)
    np.testing.assert_allclose(months["forecast"][:2], [500, 200])


def test_a_fiscal_period_goes_by_its_name(zoo):
    calendar = {"ds": ["2024-03-01", "2024-03-29", "2024-05-01"], "period": ["P1", "P2", "P3"]}
    after = zoo.predict(over=calendar, overrides={"period": ["P2"], "forecast": [5000]})
    assert after.query("period == 'P2'")["forecast"].sum() == pytest.approx(5000)


def test_a_plan_may_come_back_as_it_went_out(zoo):
    plan = zoo.predict(over="1mo", hierarchy=["category"])
    pd.testing.assert_frame_equal(zoo.predict(over="1mo", hierarchy=["category"], overrides=plan), plan)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            [
                {"unique_id": "a", "forecast": 900},
                {"unique_id": "c", "forecast": 5},
                {"category": "x", "forecast": 800},
            ],
            r"contradict each other: row 0 \(unique_id 'a', forecast 900\); row 2 \(",
        ),
        ([{"ds": DAY, "forecast": 1}, {"ds": DAY, "forecast": 2}], "contradict each other: row 0.*row 1"),
        ([{"category": "x", "forecast": 1}, {"category": "y", "forecast": 1}, {"forecast": 3}], "row 0.*row 1.*row 2"),
        ([{"unique_id": "z", "forecast": 1}], "row 0.*matches no series"),
        ([{"ds": "2025-01-01", "forecast": 1}], "outside the forecast"),
        ([{"ds": "2024Q2", "forecast": 1}], "beyond the horizon"),
        ([{"ds": "2024-03-05 12:00", "forecast": 1}], "not on the data's grid"),
        ([{"ds": "soon", "forecast": 1}], "'soon'"),
        ([{"categry": "x", "forecast": 1}], "has the column 'categry'"),
        ([{"category": "x", "forecast": None}], "no number"),
        ([{"category": "x", "value": 1}], "needs a column 'forecast'"),
    ],
)
def test_bad_overrides_are_named(zoo, rows, cause):
    with pytest.raises(tercet.TercetError, match=cause):
        zoo.predict(overrides=rows)


@pytest.fixture(scope="module")
def median_zoo():
    """Each day's median is 0, and that of two weeks is not."""
    days = pd.date_range("2024-01-01", periods=210)
    return tercet.Zoo(14, point="median").fit(
        pd.DataFrame({"ds": days, "y": np.random.default_rng(0).poisson(0.4, 210)})
    )


@pytest.mark.parametrize("value", [0, 1, 20])
def test_a_total_holds_where_medians_do_not_add_up(median_zoo, value):
    plan = median_zoo.predict(over="all", overrides=[{"forecast": value}]).iloc[0]
    assert plan["forecast"] == pytest.approx(value)
    assert 0 <= plan["forecast-lo-80"] <= plan["forecast"] <= plan["forecast-hi-80"]


@pytest.mark.parametrize("overrides", [None, [{"forecast": 3}]])
def test_the_parts_of_a_median_total_add_up(median_zoo, overrides):
    asked = {"over": "1w", "overrides": overrides}
    parts = median_zoo.explain(by="column", **asked).groupby("ds")["contribution"].sum()
    np.testing.assert_allclose(parts, median_zoo.predict(**asked)["forecast"])
