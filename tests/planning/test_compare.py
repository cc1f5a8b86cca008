"""What changed since last month, and what a plan adds."""

import numpy as np
import pandas as pd
import pytest

import tercet
from planning.samples import brands, shop


@pytest.fixture(scope="module")
def zoos():
    """A month later, a has doubled, b is gone, and e has come."""
    table = shop(days=260)
    table.loc[(table.unique_id == "a") & (table.ds >= "2024-02-01"), "y"] *= 2
    old = tercet.Zoo(90).fit(table[table.ds < "2024-02-01"])
    return old, tercet.Zoo(92).fit(table.replace({"unique_id": {"b": "e"}}))


def test_the_change_is_split_into_the_level_and_series_that_came_or_went(zoos):
    changes = tercet.compare(*zoos)
    assert changes["ds"].astype(str).agg(["min", "max"]).tolist() == ["2024-03-01", "2024-04-30"]
    daily = changes.groupby(["unique_id", "column"])["change"].sum() / 61
    np.testing.assert_allclose(
        daily[[("a", "(level)"), ("b", "(ended series)"), ("e", "(new series)")]], [10, -20, 20], rtol=0.1
    )
    assert daily[["c", "d"]].abs().max() < 1


@pytest.mark.parametrize("request_", [{}, {"over": "1mo"}, {"over": "1mo", "hierarchy": ["category"]}])
def test_the_parts_add_up_to_each_forecast(zoos, request_):
    changes = tercet.compare(*zoos, **request_).fillna("")
    keys = list(changes.columns[: list(changes.columns).index("column")])
    totals = changes.groupby(keys)[["old", "new", "change"]].sum()
    for side, zoo in zip(("old", "new"), zoos, strict=True):
        forecast = zoo.predict(**request_).fillna("").set_index(keys)["forecast"]
        np.testing.assert_allclose(totals[side], forecast.reindex(totals.index, fill_value=0))
    np.testing.assert_allclose(totals["change"], totals["new"] - totals["old"], atol=1e-9)


def test_periods_that_begin_with_a_forecast_begin_with_the_common_stamps(zoos):
    whole = tercet.compare(*zoos, over="all")
    assert set(whole["ds"]) == {pd.Timestamp("2024-03-01")}
    assert whole["change"].sum() == pytest.approx(tercet.compare(*zoos)["change"].sum())


def test_a_new_price_is_credited_to_the_price():
    table = brands()
    old, new = (
        tercet.Zoo().fit(table.assign(price=table.price * np.where(table.y.isna(), share, 1))) for share in (1, 0.8)
    )
    changes = tercet.compare(old, new).groupby("column")["change"].sum()
    assert changes["price"] > 0.95 * changes.abs().sum()


def test_the_plot_counts_each_amount_once(zoos):
    pictures = tercet.plot.compare(*zoos), tercet.plot.compare(tercet.compare(*zoos, over="all"))
    assert pictures[0].get_suptitle() == pictures[1].get_suptitle()
    summed = tercet.compare(*zoos, hierarchy=["category"])
    total = summed[summed.category.isna()]["new"].sum()
    assert tercet.plot.compare(summed).axes[0].patches[-1].get_width() == pytest.approx(total)


def test_zoos_that_cannot_be_compared_are_refused(zoos):
    others = {
        "no stamp in common": tercet.Zoo(3).fit(shop().query("ds < '2024'")),
        "different steps": tercet.Zoo(3, freq="W", aggregate="sum").fit(shop()),
        "different ids": tercet.Zoo(3, id=["category", "unique_id"]).fit(shop()),
        "two fitted Zoos": tercet.Tetragon(),
        "not fitted": tercet.Zoo(),
    }
    for cause, other in others.items():
        with pytest.raises(tercet.TercetError, match=cause):
            tercet.compare(other, zoos[1])


def test_a_plan_is_scored_beside_the_models_and_is_no_predictor():
    table = shop().assign(plan=lambda table: table.y + 2)
    table.loc[(table.unique_id == "a") & (table.ds > "2024-02-22"), "plan"] = np.nan
    result = tercet.backtest(tercet.Zoo(7), table, windows=4, compare=["plan"])
    scores = result.scores.set_index("model")
    assert scores.loc["plan", ["mae", "bias"]].tolist() == pytest.approx([2, 2])
    assert scores["rows"].tolist() == [112, 105, 112]
    assert result.forecasts["forecast"].equals(tercet.backtest(tercet.Zoo(7), shop(), windows=4).forecasts["forecast"])
    weekly = tercet.backtest(tercet.Zoo(7), table, windows=4, compare="plan", over=7, hierarchy=[]).scores_by_level
    assert weekly.query("model == 'plan'")["mae"].tolist() == pytest.approx([56, 14])
    with pytest.raises(tercet.DataError, match=r"no column 'budget' \(compare=\)"):
        tercet.backtest(tercet.Zoo(7), table, compare=["budget"])


def test_a_stock_out_drops_no_week_from_the_totals_score():
    table = shop().assign(out=lambda table: (table.unique_id == "d") & (table.ds.dt.day_of_year % 6 == 0))
    table.loc[table.out, "y"] = 0
    levels = tercet.backtest(tercet.Zoo(7, exclude="out"), table, windows=10, over=7, hierarchy=[]).scores_by_level
    assert levels["rows"][0] == 10
    assert levels["wape"][0] < 0.02
