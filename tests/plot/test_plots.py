import io
from itertools import combinations

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text

import tercet
from tercet import plot
from tercet.plot.tiles import Tile, squarify

AWKWARD = r"_$\notmath{$ temperature"


@pytest.fixture(scope="module")
def data():
    return tercet.datasets.synthetic_load(200, series=2).rename({"temperature": AWKWARD})


@pytest.fixture(scope="module")
def zoo(data):
    return tercet.Zoo(24, holiday="holiday").fit(data)


def drawn_text(figure):
    """Drawing fails if a name is taken for a formula."""
    figure.savefig(io.BytesIO(), dpi=30)
    return "\n".join(text.get_text() for text in figure.findobj(Text)).replace(r"\$", "$")


def test_a_forecast_follows_its_own_series_history(zoo, data):
    table = zoo.predict(level=[50, 90])
    figure = plot.forecast(table, data.reverse(), series="zone_2", last=30)
    forecast, actual = figure.axes[0].lines
    np.testing.assert_array_equal(forecast.get_ydata(), table.filter(unique_id="zone_2")["forecast"])
    np.testing.assert_array_equal(actual.get_ydata(), data.filter(unique_id="zone_2")["y"][-54:])
    assert "90% band" in drawn_text(figure)
    assert len(plot.forecast(zoo).axes) == 2
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "history",
    [
        np.arange(20.0),
        pd.Series(np.arange(20.0), pd.period_range("2020-01", periods=20, freq="M")),
        pd.Series(np.arange(20.0), pd.date_range("2020-01-01", periods=20, freq="h", tz="Asia/Kolkata")),
        pl.DataFrame({"day": [f"2020-01-{day:02}" for day in range(1, 21)], "sold": np.arange(20.0)}).to_arrow(),
    ],
    ids=["array", "periods", "zoned", "text"],
)
def test_any_kind_of_time_continues_its_history(history):
    figure = plot.forecast(tercet.forecast(history, 1), history)
    forecast, actual = figure.axes[0].lines
    assert actual.get_xdata()[-1] < forecast.get_xdata()[0]
    assert list(actual.get_ydata()) == list(range(20))
    assert "Actual" in drawn_text(figure)


def test_wide_data_gets_a_plot_for_each_column():
    wide = pl.DataFrame({"a": np.arange(30.0), "b": -np.arange(30.0)})
    figure = plot.forecast(tercet.forecast(wide, 3, target=["a", "b"]), wide)
    assert [axes.lines[1].get_ydata()[-1] for axes in figure.axes] == [29, -29]


def test_a_treemaps_areas_are_the_shares(zoo):
    figure = plot.treemap(zoo, 14, series="zone_2")
    areas = np.array([tile.get_width() * tile.get_height() for tile in figure.axes[0].patches])
    shares = zoo.terms().filter(pl.col("share") > 1e-9, unique_id="zone_2", model=14)["share"]
    np.testing.assert_allclose(areas / areas.sum(), shares.sort(descending=True), atol=1e-6)
    assert AWKWARD in drawn_text(figure)


def test_a_constant_model_has_no_tiles():
    assert "The constant 7" in drawn_text(plot.treemap(tercet.Zoo(3).fit(np.full(50, 7.0))))


@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=40))
def test_tiles_fill_the_room_and_do_not_overlap(sizes):
    sizes = sorted(sizes, reverse=True)
    tiles = squarify(sizes, Tile(0, 0, 2, 1))
    np.testing.assert_allclose([tile.width * tile.height / 2 for tile in tiles], np.divide(sizes, sum(sizes)), 1e-6)
    for a, b in combinations(tiles, 2):
        gaps = b.x - a.x - a.width, a.x - b.x - b.width, b.y - a.y - a.height, a.y - b.y - b.height
        assert max(gaps) > -1e-9


@pytest.mark.parametrize("by", ["term", "column"])
def test_a_waterfall_ends_at_the_forecast(data, by):
    zoo = tercet.Zoo(24, scale="linear").fit(data)
    *parts, total = plot.waterfall(zoo, 5, by=by).axes[0].patches
    expected = zoo.predict()["forecast"][4]
    assert (sum(bar.get_width() for bar in parts), total.get_width()) == pytest.approx((expected, expected))


def test_a_waterfall_is_in_the_targets_units_on_any_scale(data):
    zoo = tercet.Zoo(24, scale="log").fit(data)
    figure, expected = plot.waterfall(zoo, 5, series="zone_2"), zoo.predict()["forecast"][24 + 4]
    assert figure.axes[0].patches[-1].get_width() == pytest.approx(expected)
    names = [name.get_text() for name in figure.axes[0].get_yticklabels()]
    assert (names[0], names[-1]) == ("(level)", "Forecast")
    assert "(scale)" not in names


def test_the_terms_of_a_model_of_logarithms_are_drawn_on_that_scale(data):
    zoo = tercet.Zoo(24, scale="log").fit(data)
    figure, expected = plot.waterfall(zoo, 5, by="term"), zoo.predict()["forecast"][4]
    assert figure.axes[0].patches[-1].get_width() == pytest.approx(np.log(expected), abs=0.02)
    assert f"is {expected:,.0f}" in drawn_text(figure)
    assert all("on the log scale" in drawn_text(each) for each in (figure, plot.treemap(zoo)))


@pytest.mark.parametrize(
    ("by", "text"), [("column", AWKWARD), ("dictionary", "piecewise"), ("situation", "14:00"), ("step", "horizon")]
)
def test_importance(zoo, by, text):
    assert text in drawn_text(plot.importance(zoo, by))


def test_a_response_curve(zoo):
    figure = plot.response(zoo, AWKWARD, series="zone_2")
    effect = zoo.response(AWKWARD).filter(unique_id="zone_2")["effect"]
    np.testing.assert_array_equal(figure.axes[0].lines[-1].get_ydata(), effect)
    assert AWKWARD in drawn_text(figure)


def test_backtest_error_by_step():
    result = tercet.backtest({AWKWARD: tercet.Zoo(5)}, np.sqrt(np.arange(60.0)), 2)
    figure = plot.backtest(result, "rmse")
    expected = result.scores_by_step.filter(model=AWKWARD)["rmse"]
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_ydata(), expected)
    assert AWKWARD in drawn_text(figure)


def test_tetragons_search(data):
    model = tercet.Tetragon(seq_len=24, n_sample=4).fit(data["y"][:500])
    widths = [bar.get_width() for bar in plot.search(model).axes[0].patches]
    np.testing.assert_allclose(widths, model.history["mase"])


def test_chronoepilogis_classes_share_a_colour():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    table = pl.DataFrame({"y": np.roll(a + b, 1) + noise, AWKWARD: a, "copy": 2 * a, "b": b})
    selection = tercet.ChronoEpilogi(table, "y", phases="FBEV")
    selection.fit()
    figure = plot.classes(selection)
    axes = figure.axes[0]
    colours = {
        name.get_text(): bar.get_facecolor() for name, bar in zip(axes.get_yticklabels(), axes.patches, strict=True)
    }
    assert colours[AWKWARD.replace("$", r"\$")] == colours["copy"] != colours["b"]
    assert AWKWARD in drawn_text(figure)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda zoo: plot.treemap(zoo, 99), "models 0 to"),
        (lambda zoo: plot.treemap(zoo, series="zone_3"), "choose from 'zone_1', 'zone_2'"),
        (lambda zoo: plot.treemap(zoo.terms()), "takes a fitted Zoo"),
        (lambda zoo: plot.treemap(tercet.Zoo()), "not fitted"),
        (lambda zoo: plot.waterfall(zoo, 25), "1 to 24"),
        (lambda zoo: plot.importance(zoo, "term"), "by="),
        (lambda zoo: plot.forecast(zoo.terms()), "forecast"),
        (lambda zoo: plot.search(zoo), "Tetragon"),
        (lambda zoo: plot.backtest(zoo), "backtest"),
    ],
)
def test_bad_requests_are_explained(zoo, call, message):
    with pytest.raises(tercet.TercetError, match=message):
        call(zoo)


def test_naive_stamps_keep_their_hours_whatever_zone_matplotlib_has():
    zoo = tercet.Zoo(6).fit(tercet.datasets.synthetic_load(1, ahead=0)["ds", "y"])

    def ticks(zone):
        with matplotlib.rc_context({"timezone": zone}):
            axes = tercet.plot.forecast(zoo).axes[0]
            return [(label.get_position()[0], label.get_text()) for label in axes.get_xticklabels()]

    assert ticks("Asia/Kolkata") == ticks("UTC")
