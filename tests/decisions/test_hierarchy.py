"""`hierarchy=`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import norm

import tercet
from decisions.samples import KEYS, LEVELS, shops
from tercet import Tetragon, Zoo
from tercet.decisions import Request, Window
from tercet.tables import ingest

BAND = ["forecast-lo-80", "forecast", "forecast-hi-80"]


def level_of(result, level):
    is_kept = result[KEYS].notna()
    return result[(is_kept == [name in level for name in KEYS]).all(axis=1)]


def assert_coherent(result, levels=LEVELS):
    series = result[result.unique_id.notna()]
    for level in [[], *levels]:
        sums = series.groupby([*level, "ds"]).forecast.sum()
        np.testing.assert_allclose(level_of(result, level).forecast, sums, rtol=1e-12)


@pytest.mark.parametrize("model", ["zoo", "tetragon"])
def test_the_result_has_every_level_and_adds_up(model):
    result = tercet.forecast(shops(), 7, model=model, hierarchy=LEVELS, quantiles=0.95)
    assert list(result) == [*KEYS, "ds", "forecast", "forecast-lo-80", "forecast-hi-80", "forecast-q-95"]
    assert len(result) == 7 * (1 + 2 + 4 + 3 + 12)
    assert result[KEYS][:7].isna().all(axis=None)
    assert_coherent(result)
    assert (np.diff(result[[*BAND, "forecast-q-95"]]) > 0).all()
    np.testing.assert_allclose(result.forecast[:7], 1140 + 96 * (np.arange(7) > 4), rtol=0.02)


def test_means_are_the_weighted_least_squares_fit_to_each_nodes_own():
    data = shops()
    data["y"] += 30 * np.random.default_rng(1).normal(size=(12, 210)).cumsum(axis=1).ravel() / 10 + 200
    wide = data.pivot(index="ds", columns="unique_id", values="y")
    summing = np.vstack([np.ones(12), np.eye(2)[np.arange(12) % 2].T, np.eye(3)[np.arange(12) % 3].T, np.eye(12)])
    nodes = pd.DataFrame(wide.to_numpy() @ summing.T, wide.index, [f"n{node:02}" for node in range(18)]).reset_index()
    scores = np.array([-2.85697, -1.355626, 0, 1.355626, 2.85697])

    own = tercet.forecast(
        nodes,
        1,
        target=list(nodes)[1:],
        level=None,
        quantiles=norm.cdf(scores),
        point="mean",
        effects=False,
        pool=False,
    )
    means, quantiles = own.forecast.to_numpy(), own.iloc[:, 3:].to_numpy()
    spreads = np.sqrt((quantiles - means[:, None]) ** 2 @ [0.011257, 0.222076, 0.533334, 0.222076, 0.011257])
    independent = np.sqrt(summing @ spreads[6:] ** 2)
    roots = (independent * np.maximum(independent, spreads) / summing.sum(axis=1)) ** -0.5
    expected = summing @ np.linalg.lstsq(summing * roots[:, None], means * roots, rcond=None)[0]
    assert np.abs(expected - means).max() > 0.1
    found = tercet.forecast(data, 1, hierarchy=["state", "kind"], effects=False, pool=False).forecast
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(("common", "spread"), [(0, 2 * np.sqrt(12)), (4, np.sqrt(48**2 + 4 * 12))])
def test_the_totals_band_knows_whether_the_series_err_together(common, spread):
    total = tercet.forecast(shops(700, common), 7, hierarchy=LEVELS)[:7]
    assert (total["forecast-hi-80"] - total["forecast-lo-80"]).mean() == pytest.approx(2.56 * spread, rel=0.25)


def test_more_sums_than_are_solved_at_once_still_add_up_and_leave_small_series_small():
    rng = np.random.default_rng(0)
    data = pd.MultiIndex.from_product([range(300), ["A", "B"], range(12)], names=["item", "state", "ds"]).to_frame(
        index=False
    )
    size = np.where(data.item == 0, 0.01, 100)
    data["y"] = size * (1 + 0.02 * data.ds + 0.1 * rng.normal(size=len(data)))
    result = tercet.forecast(data, 1, id=["item", "state"], model="tetragon", n_sample=2, hierarchy=["item", "state"])
    series = result.dropna()
    assert result.forecast[0] == pytest.approx(series.forecast.sum())
    np.testing.assert_allclose(result.forecast[1:301], series.groupby("item").forecast.sum())
    assert series.forecast[:2].between(0.008, 0.016).all()


def test_periods_add_up_over_steps_and_over_series():
    data = shops().query("ds <= '2024-03-27'")
    days, weeks = (tercet.forecast(data, 11, hierarchy=LEVELS, over=over) for over in (None, "1w"))
    assert_coherent(weeks)
    observed = data.y[data.ds >= "2024-03-25"].sum()
    np.testing.assert_allclose(weeks.forecast[:2], [observed + days.forecast[:4].sum(), days.forecast[4:11].sum()])
    widths = [
        (table["forecast-hi-80"] - table["forecast-lo-80"])[rows].sum()
        for table, rows in ((weeks, [1]), (days, range(4, 11)))
    ]
    assert 0.25 < widths[0] / widths[1] < 0.7


def test_the_peak_of_a_sum_is_less_than_the_sum_of_peaks():
    data = shops(common=0)
    days = tercet.forecast(data, 5, hierarchy=[])
    peaks = tercet.forecast(data, 5, hierarchy=[], over="all", how="max")
    assert days.forecast[:5].max() < peaks.forecast[0] < peaks.forecast[1:].sum() - 10


def test_slow_sellers_keep_their_floor_and_the_total_its_mean():
    data = shops(400)
    data["y"] = np.random.default_rng(0).poisson(0.2, len(data))
    result = tercet.forecast(data, 7, hierarchy=LEVELS)
    assert_coherent(result)
    assert (result[result.unique_id.notna()]["forecast-lo-80"] == 0).all()
    assert result.forecast.min() > 0
    assert result.forecast[:7].mean() == pytest.approx(2.4, rel=0.2)


def test_bounds_hold_for_the_series_and_not_for_their_sums():
    data = shops().assign(y=lambda rows: np.minimum(rows.y, 100))
    result = tercet.forecast(data, 3, hierarchy=[], bounds=(0, 100))
    assert result[BAND][3:].max(axis=None) == 100
    assert result.forecast[:3].min() > 900


def test_predictors_act_on_the_sums_too():
    data = shops(300).assign(promo=lambda rows: np.tile(np.random.default_rng(2).random(300) < 0.2, 12))
    data["y"] += 30 * data.promo
    future = pd.DataFrame({"ds": pd.date_range("2024-04-01", periods=2), "promo": [False, True]})
    total = tercet.forecast(data, 2, future, hierarchy=LEVELS).forecast[:2]
    np.testing.assert_allclose(total, [1140, 1500], rtol=0.02)


def test_a_known_predictor_with_no_values_ahead_is_warned_of_as_without_a_hierarchy():
    data = shops(300, count=4).assign(promo=lambda rows: np.tile(np.random.default_rng(2).random(300) < 0.2, 4))
    data["y"] += 30 * data.promo
    zoo = Zoo(2, known="promo").fit(data)
    with pytest.warns(tercet.TercetWarning, match="'promo' is in known=.*does without"):
        alone = zoo.predict()
    with pytest.warns(tercet.TercetWarning, match="'promo' is in known=.*does without"):
        result = zoo.predict(hierarchy=LEVELS)
    assert_coherent(result)
    np.testing.assert_allclose(result.forecast[:2], alone.groupby("ds").forecast.sum(), rtol=0.05)
    # With no later call to give the values, they are still asked for.
    with pytest.raises(tercet.DataError, match="series 's00': 'promo' is in known="):
        tercet.forecast(data, 2, known="promo", hierarchy=LEVELS)


def test_blanks_and_late_series_leave_the_total_whole():
    data = shops()
    data.loc[np.random.default_rng(0).random(len(data)) < 0.1, "y"] = np.nan
    result = tercet.forecast(data.query("unique_id != 's11' or ds < '2024-03-29'"), 5, hierarchy=LEVELS)
    assert result.groupby("ds").size().tolist() == [22] * 5
    assert_coherent(result)
    np.testing.assert_allclose(result.forecast[:5], 1140, rtol=0.02)


def test_a_series_whose_rows_are_weeks_late_stays_in_the_total():
    with pytest.warns(tercet.TercetWarning, match=r"'s11'.* no values since 2024-03-09.*as if its rows were late"):
        result = tercet.forecast(shops().query("unique_id != 's11' or ds < '2024-03-10'"), 5, hierarchy=LEVELS)
    assert result.groupby("ds").size().tolist() == [22] * 5
    np.testing.assert_allclose(result.forecast[:5], 1140, rtol=0.02)


def test_a_series_that_ended_long_ago_is_not_forecast():
    data = shops().query("kind != 'z' or ds < '2023-12-01'")
    with pytest.warns(tercet.TercetWarning, match=r"4 series, such as \('s02'.*ended long before"):
        result = tercet.forecast(data, 5, hierarchy=LEVELS)
    assert "z" not in set(result.kind)
    assert_coherent(result)
    np.testing.assert_allclose(result.forecast[:5], 1140 - 420, rtol=0.03)


def test_a_launch_comes_on_top_of_what_the_sums_expect():
    data = shops()
    launch = data[data.unique_id == "s00"][-1:].assign(unique_id="new", y=np.nan)
    before, after = (tercet.forecast(rows, 1, hierarchy=LEVELS) for rows in (data, pd.concat([data, launch])))
    assert_coherent(after)
    new = after.forecast[after.unique_id == "new"].item()
    assert new > 30
    assert after.forecast[0] - before.forecast[0] == pytest.approx(new, abs=2)


@pytest.mark.parametrize("model", [Zoo, Tetragon])
def test_predict_takes_a_hierarchy_too(model, tmp_path):
    fitted = model(horizon=4).fit(shops())
    fitted.save(tmp_path / "model")
    expected = tercet.forecast(shops(), 4, model=model.__name__.lower(), hierarchy=LEVELS)
    for each in (fitted, tercet.load(tmp_path / "model")):
        assert_coherent(result := each.predict(hierarchy=LEVELS))
        pd.testing.assert_frame_equal(result, expected, rtol=0.01)


def test_ids_keep_their_types_beside_the_nulls():
    data = shops().astype({"region": "int32", "unique_id": "category"})
    result = tercet.forecast(data, 1, hierarchy=LEVELS)
    assert (result.region.dtype, result.unique_id.dtype.name) == (pd.Int32Dtype(), "category")
    table = pl.from_pandas(data)
    assert [tercet.forecast(table, 1, hierarchy=LEVELS)[name].dtype for name in KEYS] == table[KEYS].dtypes
    arrow = tercet.forecast(pa.Table.from_pandas(data), 1, hierarchy=LEVELS)
    assert (arrow["region"].type, arrow["region"].null_count) == (pa.int32(), 6)


def test_the_parts_of_a_compound_id_are_levels_and_repeated_levels_count_once():
    data = shops()[["region", "kind", "ds", "y"]]
    levels = [["region"], "region", [], ["kind", "region"]]
    result = tercet.forecast(data, 1, id=["region", "kind"], hierarchy=levels)
    assert result[["region", "kind"]].notna().sum(axis=1).tolist() == [0] + [1] * 4 + [2] * 12


def test_a_wide_tables_columns_are_summed_but_an_ids_targets_are_not():
    wide = shops().pivot(index="ds", columns="unique_id", values="y").reset_index()
    result = tercet.forecast(wide, 1, target=list(wide)[1:], hierarchy=[])
    assert result.forecast[0] == pytest.approx(result.forecast[1:].sum())
    both = tercet.forecast(shops().assign(z=1.0), 1, target=["y", "z"], hierarchy=[])
    assert both.target[:2].tolist() == ["y", "z"]
    np.testing.assert_allclose(both.forecast[:2], [1140, 12], rtol=0.02)


@pytest.mark.filterwarnings("ignore:1 series")
@pytest.mark.parametrize("over", [None, 2])
def test_parts_and_threads_change_nothing(over):
    data = shops().query("(unique_id != 's03' or ds < '2024-01-01') and (unique_id != 's07' or ds < '2024-03-30')")
    data = data.assign(y=data.y.round())
    expected = tercet.forecast(data, 4, hierarchy=LEVELS, over=over, pool=False, threads=1)
    assert expected.equals(tercet.forecast(data, 4, hierarchy=LEVELS, over=over, pool=False, threads=2))
    zoo, request = Zoo(4, pool=False), Request.of(hierarchy=LEVELS, over=over)
    whole = ingest(data, None, zoo._table_options)
    parts = [whole.select(series) for series in ([0, 1, 2], [3], [4, 5, 6], [7], [8, 9, 10, 11])]
    window = max(Window.of(part, request) for part in parts)
    branches = [pickle.loads(pickle.dumps(zoo._branch(part, request, window))) for part in parts]
    pd.testing.assert_frame_equal(zoo._reconciled_table(branches, request), expected, check_dtype=False)


@pytest.mark.parametrize(
    ("change", "hierarchy", "message"),
    [
        ({}, [["county"]], "'county'"),
        ({}, [["y"]], "'y'"),
        ({"state": lambda rows: np.where(rows.index == 5, "C", rows.state)}, [["state"]], "'state' changes within"),
        ({"state": lambda rows: rows.state.where(rows.unique_id != "s03")}, ["state"], "'s03' has no 'state'"),
        ({}, [[["state"]]], "must be a list of levels"),
        ({}, True, "must be a list of levels"),
        ({}, [["state"]] * 101, "the limit is 100"),
    ],
)
def test_bad_levels_are_explained(change, hierarchy, message):
    with pytest.raises(tercet.TercetError, match=message):
        tercet.forecast(shops(30).assign(**change), 3, id="unique_id", hierarchy=hierarchy)


def test_a_lone_series_is_no_hierarchy():
    with pytest.raises(tercet.DataError, match="needs several series"):
        tercet.forecast([1.0, 2, 3], 1, hierarchy=[])
