"""What one series' price takes from the others."""

import numpy as np
import pandas as pd
import pytest

import tercet
from planning.samples import brands, shop


def after_a_cut(zoo, table):
    """Each series' forecast with brand 0 of category 0 at 30% off, over that without."""
    future = table[table.y.isna()].drop(columns="y")
    cut = future.assign(price=future.price * np.where(future.unique_id == "0-0", 0.7, 1))
    before, after = (zoo.predict(future=each).groupby("unique_id")["forecast"].sum() for each in (future, cut))
    return after / before


@pytest.mark.parametrize("seed", range(5))
def test_a_cut_takes_from_the_rivals_alone(seed):
    table = brands(seed)
    change = np.log(after_a_cut(tercet.Zoo(rivals="category").fit(table), table))
    np.testing.assert_allclose(change[["0-1", "0-2", "0-3"]], 0.8 / 3 * np.log(0.7), rtol=0.25)
    np.testing.assert_allclose(change["0-0"], -2 * np.log(0.7), rtol=0.1)
    assert (change[4:] == 0).all()


def test_brands_that_do_not_compete_take_nothing():
    table = brands(cross=0)
    np.testing.assert_allclose(after_a_cut(tercet.Zoo(rivals="category").fit(table), table)[1:], 1, atol=0.01)


def test_a_rivals_promotion_is_named():
    table = brands().assign(promotion=lambda table: table.price < 0.9 * (2 + table.brand)).drop(columns="price")
    table.loc[(table.unique_id == "0-0") & table.y.isna(), "promotion"] = True
    parts = tercet.Zoo(rivals="category").fit(table).explain(by="column")
    assert (parts.query("unique_id == '0-1' and column == 'rival promotion'")["contribution"] < -8).sum() == 4


def test_every_way_to_a_forecast_agrees(tmp_path):
    table = brands()
    table.loc[table.y.isna() & (table.brand == 0), "price"] *= 0.7
    zoo = tercet.Zoo(4, rivals="category").fit(table)
    zoo.save(tmp_path / "zoo")
    for other in (
        tercet.load(tmp_path / "zoo").predict(),
        tercet.forecast(table, 4, rivals="category"),
        zoo.predict(table),
    ):
        pd.testing.assert_frame_equal(other, zoo.predict())
    pd.testing.assert_frame_equal(zoo._only(1).predict(), zoo.predict()[4:8].reset_index(drop=True))
    assert len(zoo.predict(hierarchy=["category"])) == 4 * 51
    assert len(zoo.fitted()) > 0
    assert "'price': numeric" in repr(zoo)
    assert tercet.plot.waterfall(zoo).axes


def test_a_backtest_gains():
    models = {"alone": tercet.Zoo(4), "rivals": tercet.Zoo(4, rivals="category")}
    alone, rivals, _ = tercet.backtest(models, brands(), windows=3).scores["mae"]
    assert rivals < 0.9 * alone


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (brands, {"rivals": "shelf"}, "no column 'shelf'"),
        (brands, {"rivals": "price"}, "changes within a series"),
        (brands, {"rivals": "category", "effects": False}, "effects=True"),
        (shop, {"rivals": "category"}, "no price or promotion"),
    ],
)
def test_bad_groups_are_refused(table, options, cause):
    with pytest.raises(tercet.TercetError, match=cause):
        tercet.forecast(table(), 4, **options)
