"""Effects, paths, totals, hierarchies and anomalies, on a retail panel."""

import io
import re

import numpy as np
import polars as pl
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text

import tercet
from tercet import plot
from tercet.plot import canvas
from tercet.plot.colours import KINDS

DATA = tercet.datasets.synthetic_sales(730, stores=2, items=4)
KEY = {"store": "store_2", "item": "item_3"}
SERIES = tuple(KEY.values())


@pytest.fixture(scope="module")
def zoo():
    return tercet.Zoo(id=list(KEY), country="US").fit(DATA)


def drawn_text(figure):
    figure.savefig(io.BytesIO(), dpi=30)
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def bars(figure):
    """Each named row's bar."""
    return {
        name.get_text(): bar
        for axes in figure.axes
        for name, bar in zip(axes.get_yticklabels(), axes.patches, strict=False)
    }


def test_effects_are_drawn_at_their_sizes(zoo):
    figure, listed = plot.effects(zoo, series=SERIES), zoo.effects().filter(**KEY)
    sizes, drawn = dict(listed.select("effect", "size").rows()), bars(figure)
    assert {name: bar.get_width() for name, bar in drawn.items()} == pytest.approx(
        {name: sizes[name] for name in drawn}
    )
    assert {"price", "promotion"} <= drawn.keys()
    assert "Elasticity" in drawn_text(figure)


def test_a_series_without_effects_says_so():
    assert "No holiday" in drawn_text(plot.effects(tercet.Zoo(3).fit(np.arange(50.0))))


def test_a_column_keeps_one_colour_across_plots_and_series(zoo):
    colours = {"price": set(), "promotion": set()}
    for series in (SERIES, None):
        for draw in (plot.effects, plot.importance, plot.waterfall):
            for name, bar in bars(draw(zoo, series=series)).items():
                colours.get(name, set()).add(to_hex(bar.get_facecolor()))
        colours["price"].add(plot.response(zoo, "price", series=series).axes[0].lines[-1].get_color())
    assert [len(found) for found in colours.values()] == [1, 1]
    assert colours["price"] != colours["promotion"]


def test_a_plot_of_one_series_asks_for_no_other(zoo, monkeypatch):
    sizes, table = [], tercet.tables.Batch.table

    def watched(batch, *arguments, **options):
        sizes.append(len(batch.panel))
        return table(batch, *arguments, **options)

    monkeypatch.setattr(tercet.tables.Batch, "table", watched)
    for draw in (
        plot.forecast,
        plot.paths,
        plot.waterfall,
        plot.effects,
        plot.treemap,
        plot.importance,
        plot.anomalies,
    ):
        draw(zoo, series=SERIES)
    plot.response(zoo, "price", series=SERIES)
    plot.waterfall(zoo, series=SERIES, data=DATA)
    assert set(sizes) == {1}


def test_a_waterfall_follows_a_what_if(zoo):
    plan = DATA.filter(pl.col("y").is_null()).drop("y").with_columns(promotion=True)
    expected = zoo.predict(future=plan).filter(**KEY)["forecast"][2]
    assert bars(plot.waterfall(zoo, 3, series=SERIES, future=plan))["Forecast"].get_width() == pytest.approx(expected)


def test_paths_are_those_of_the_sample(zoo):
    table = zoo.sample(9)
    own = table.filter(**KEY).filter(pl.col("path") == pl.col("path").min())["value"]
    for figure in (plot.paths(table, DATA, n=4, series=SERIES), plot.paths(zoo, n=4, series=SERIES)):
        *pale, first, _ = figure.axes[0].lines
        np.testing.assert_array_equal(first.get_ydata(), own)
        assert len(pale) == 3
        assert "3 more" in drawn_text(figure)


def test_totals_have_a_bar_for_each_period_or_series(zoo):
    weekly = zoo.predict(over=7, quantiles=[0.95])
    figure = plot.totals(weekly, series=SERIES)
    assert [bar.get_width() for bar in bars(figure).values()] == weekly.filter(**KEY)["forecast"].to_list()
    assert all(text in drawn_text(figure) for text in ("From 2025-12-11", "80% band", "95% quantile"))
    whole = zoo.predict(over="all", hierarchy=[])
    drawn = bars(plot.totals(whole))
    assert list(drawn)[:2] == ["Total", "store_1 / item_1"]
    assert [bar.get_width() for bar in drawn.values()] == whole["forecast"].to_list()


def test_a_hierarchys_layers_reach_its_total(zoo):
    table = zoo.predict(hierarchy=["region", "category"])
    figure = plot.hierarchy(table, DATA, by="category", last=5)
    total, actual = figure.axes[0].lines
    top = figure.axes[0].collections[3].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx(total.get_ydata().max())
    sums = DATA.drop_nulls().group_by("ds").agg(pl.sum("y")).sort("ds")["y"]
    np.testing.assert_array_equal(actual.get_ydata()[:5], sums[-5:])
    assert "soups" in drawn_text(figure)
    with pytest.raises(tercet.OptionError, match="no level"):
        plot.hierarchy(table, by="colour")
    with pytest.raises(tercet.DataError, match="hierarchy="):
        plot.hierarchy(zoo.predict())


def test_a_sums_forecast_follows_the_sum_of_its_history(zoo):
    figure = plot.forecast(zoo.predict(hierarchy=["region"]), DATA, series=(None, None, "north"), last=5)
    sums = DATA.drop_nulls().filter(region="north").group_by("ds").agg(pl.sum("y")).sort("ds")["y"]
    np.testing.assert_array_equal(figure.axes[0].lines[1].get_ydata()[:5], sums[-5:])


@pytest.mark.parametrize(("by", "name"), [("level", "total"), ("series", "store_1 / item_1"), ("category", "soups")])
def test_backtest_scores_by_group(by, name):
    result = tercet.backtest(tercet.Zoo(7, id=list(KEY)), DATA, 1, hierarchy=[] if by == "level" else None)
    scores = result.scores_by(by) if by == "category" else getattr(result, f"scores_by_{by}")
    drawn = bars(plot.backtest(result, "wape", by))
    assert [bar.get_width() for bar in drawn.values()] == scores.filter(model="zoo")["wape"].to_list()
    assert name in drawn


def test_anomalies_are_coloured_by_kind():
    values = np.random.default_rng(0).normal(100, 1, 700)
    values[620], values[650:] = 130, values[649]
    table = pl.DataFrame({"ds": np.arange(700), "y": values})
    zoo = tercet.Zoo(1).fit(table[:600])
    figure, found = plot.anomalies(zoo, table[600:], 99.9), zoo.anomalies(table[600:], 99.9)
    drawn = {to_hex(dots.get_facecolor()[0]): dots.get_offsets()[:, 0].tolist() for dots in figure.axes[0].collections}
    assert drawn == {KINDS[kind]: own["ds"].to_list() for (kind,), own in found.group_by("kind")}
    assert 620 in drawn[KINDS["spike"]]
    assert "stuck" in drawn_text(figure)


def test_no_label_breaks_inside_a_word():
    data = tercet.datasets.synthetic_load(200).rename({"temperature": "outdoor_air_temperature"})
    zoo = tercet.Zoo(24).fit(data)
    words = set(re.findall(r"\w+", " ".join(zoo.terms()["term"])))
    for model in (3, 14):
        lines = [line for text in plot.treemap(zoo, model).axes[0].texts for line in text.get_text().splitlines()]
        named = [line for line in lines if not re.fullmatch(r"coef\. \S+|[\d.]+%", line)]
        assert named
        assert set(re.findall(r"\w+", " ".join(named))) <= words
    assert canvas.label("average outdoor temperature at northern station seven", 30) == "average outdoor … seven"


def test_ids_may_have_the_names_of_a_results_columns():
    zoo = tercet.Zoo(id=["model", "column"]).fit(DATA.rename({"store": "model", "item": "column"}))
    for draw in (plot.treemap, plot.importance, plot.waterfall, plot.effects):
        assert re.search(r"price|\(level\)", drawn_text(draw(zoo, series=SERIES)))
