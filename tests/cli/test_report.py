import base64
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tercet
from tercet.cli.report import facts
from tercet.plot.words import number

LOAD = tercet.datasets.synthetic_load(30)
SALES = tercet.datasets.synthetic_sales(400, ahead=14, stores=2, items=3)
IDS = ["store", "item"]
QUESTIONS = ["What is coming", "Why", "How good it has been", "What looks wrong"]


class Page(HTMLParser):
    """The text of each view and section by its id. It checks that the page asks for nothing outside itself."""

    def __init__(self, path="page.html"):
        super().__init__()
        self.tags, self.links, self.images, self.parts, self._open = set(), set(), [], {}, {}
        self.source = Path(path).read_text(encoding="utf-8")
        self.feed(self.source)
        assert self.links <= self.parts.keys()
        assert not self.tags & {"script", "link", "iframe", "object", "form"}
        assert not re.search(r"url\(|@import|[ \"=lM-](nan|inf)\b|9223372036854775", self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        attributes = dict(attributes)
        if tag in ("article", "section"):
            self._open[tag] = attributes["id"]
            self.parts[attributes["id"]] = []
        if "href" in attributes:
            assert attributes["href"].startswith("#")
            self.links.add(attributes["href"][1:])
        if "src" in attributes:
            kind, content = attributes["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            self.images.append("".join(ElementTree.fromstring(base64.b64decode(content)).itertext()))

    def handle_endtag(self, tag):
        self._open.pop(tag, None)

    def handle_data(self, data):
        for name in self._open.values():
            self.parts[name].append(data)

    def text(self, name="home"):
        return " | ".join(self.parts[name])

    def headings(self, view="home"):
        return [texts[0] for name, texts in self.parts.items() if name.startswith(f"{view}-")]


def test_one_series_answers_the_questions_in_order(run):
    LOAD.write_csv("load.csv")
    run("forecast", "load.csv", "--holiday", "holiday", "--report", "page.html")
    page, zoo = Page(), tercet.Zoo(holiday="holiday").fit(LOAD)
    assert page.headings() == QUESTIONS
    peak, mean = zoo.predict().sort("forecast")[-1], zoo.predict(over="all", how="mean")
    assert f"Peak | {number(peak['forecast'][0])} | {peak['ds'][0]:%a %d %b %Y, %H:%M}" in page.text()
    assert f"80% likely: {number(mean['forecast-lo-80'][0])} to {number(mean['forecast-hi-80'][0])}" in page.text()
    part = zoo.explain(by="column").filter(ds=peak["ds"][0], column="temperature")["contribution"][0]
    assert f"temperature | {number(part, '+')}" in page.text("home-why")
    assert f"average miss was {number(tercet.backtest(zoo, LOAD, horizon=24).scores['mae'][0])}" in page.text(
        "home-record"
    )


def test_a_panel_has_its_total_its_worst_series_and_a_view_of_each(run):
    sold = SALES.with_columns(y=pl.col("y") + 900 * (pl.int_range(pl.len()) == len(SALES) - 20))
    sold.write_csv("sales.csv")
    run("forecast", "sales.csv", "--id", *IDS, "--country", "US", "--report", "page.html")
    page, zoo = Page(), tercet.Zoo(id=IDS, country="US").fit(sold)
    assert page.headings() == [*QUESTIONS, "All series"]
    assert f"Total over 14 days | {number(zoo.predict(hierarchy=[], over='all')['forecast'][0])}" in page.text()
    assert "The worst series" in page.text("home-record")
    assert re.search(r"Score \| store_2 / item_3 \| Fri 28 Nov 2025 \| spike", page.text("home-wrong"))
    for index, (store, item, _, total, *_) in enumerate(zoo.predict(over="all").rows()):
        assert page.headings(f"s{index}") == QUESTIONS
        assert f"s{index}" in page.links
        assert f"{store} / {item}" in page.text(f"s{index}")
        assert f"Total over 14 days | {number(total)}" in page.text(f"s{index}")


def test_a_column_keeps_one_colour_in_every_view(run):
    SALES.write_csv("sales.csv")
    run("forecast", "sales.csv", "--id", *IDS, "--hierarchy", "category", "--report", "page.html")
    page = Page()
    bars = re.findall(r"<span>(price|promotion)</span><p><i[^>]*background:(#\w+)", page.source)
    keys = [pair[::-1] for pair in re.findall(r'background:(#\w+)"></i>(price|promotion)<', page.source)]
    assert len(bars) > 6
    assert len(keys) > 6
    assert len({*bars, *keys}) == len({colour for _, colour in bars}) == 2
    assert "bakery" in page.text("home-coming")
    assert "the total of 2 series" in page.text("t1")


def test_a_vast_panel_shows_the_largest_and_says_so(run, monkeypatch):
    monkeypatch.setattr(facts, "MOST_SERIES", 3)
    monkeypatch.setattr(facts, "WORST_KEPT", 1)
    SALES.write_csv("sales.csv")
    run("forecast", "sales.csv", "--id", *IDS, "--report", "page.html")
    page = Page()
    assert sum(bool(re.fullmatch(r"s\d+", name)) for name in page.parts) == 3
    assert f"s{tercet.forecast(SALES, id=IDS, over='all')['forecast'].arg_max()}" in page.parts
    assert "the worst 3 of 6" in page.text("home-series")


def test_predict_reports_on_the_newer_rows(run):
    LOAD[:-72].write_csv("old.csv")
    LOAD[-72:].write_csv("new.csv")
    run("fit", "old.csv", "--horizon", 24, "--known", "temperature", "holiday", "-o", "model")
    run("predict", "model", "new.csv", "--report", "page.html")
    page = Page()
    assert "Wed 19 Nov 2025, 00:00 to 23:00" in page.text()
    assert "average miss" in page.text("home-record")


@pytest.mark.parametrize("stores", [1, 2])
def test_users_text_stays_text(run, stores):
    name, column = '=1+1 <em a="b">$x$ 東京', "<q>price' style='"
    odd = SALES.filter(item="item_1").rename({"price": column, "y": "<s>"})
    odd = odd.with_columns(store=name + pl.col("store"), region=pl.lit("<var>")).head(stores * 414)
    odd.write_csv("<dfn>.csv")
    hierarchy = ["--hierarchy", "region"] * (stores > 1)
    run("forecast", "<dfn>.csv", "--target", "<s>", "--id", "store", *hierarchy, "--report", "page.html")
    page = Page()
    assert not page.tags & {"em", "q", "s", "var", "dfn"}
    assert all(text in page.text() for text in (name, column, "<s>", "<dfn>", "seasonal_naive"))


def test_a_report_on_tetragon_and_one_with_too_little_to_backtest(run):
    LOAD[:24].rename({"y": "load"}).write_csv("day.csv")
    run("forecast", "day.csv", "--model", "tetragon", "--horizon", 2, "--report", "page.html")
    assert "temperature" in Page().text("home-coming")
    assert "There is no total" in Page().text("home-coming")
    run("forecast", "day.csv", "--target", "load", "--horizon", 30, "--report", "page.html")
    assert "There is none" in Page().text("home-record")


def test_warnings_are_on_the_page(run):
    Path("years.csv").write_text("Jahr,y\n" + "".join(f"{2020 - age},{50 - age}\n" for age in range(30)))
    run("forecast", "years.csv", "--horizon", 1, "--report", "page.html")
    assert "name it with --time" in Page().text("home-wrong")


@pytest.mark.parametrize(
    ("index", "values", "first"),
    [
        (pd.period_range("2020-01", periods=40, freq="M"), np.arange(40.0), "May 2023"),
        (
            pd.date_range("2020-01-01", periods=40, freq="h", tz="Asia/Kolkata"),
            -np.arange(40.0),
            "Thu 2 Jan 2020, 16:00",
        ),
        (pd.bdate_range("2024-01-01", periods=40), np.zeros(40), "Mon 26 Feb 2024"),
        (pd.date_range("1980", periods=40, freq="YS"), np.full(40, 3e13), "2020"),
        (pd.date_range("2024", periods=3, freq="s"), [1e-9, np.nan, 3e-9], "Mon 1 Jan 2024, 00:00:03"),
        (pd.RangeIndex(40), np.arange(40) % 2.0, "40"),
    ],
    ids=["periods", "zoned", "working days", "years", "seconds", "no time"],
)
def test_any_kind_of_time_and_size_of_value(run, index, values, first):
    tercet.Zoo(3).fit(pd.Series(values, index)).save("model")
    run("predict", "model", "--report", "page.html")
    assert f"·  {first} to" in Page().text()


def test_ids_may_have_the_names_of_a_results_columns(run):
    SALES.rename({"store": "model", "item": "column", "region": "kind"}).write_csv("sales.csv")
    run("forecast", "sales.csv", "--id", "model", "column", "--report", "page.html")
    page = Page()
    assert "promotion" in page.text("s5-why")
    assert "average miss" in page.text("s5-record")


@pytest.mark.parametrize("hierarchy", [[], ["--hierarchy", "region"]])
def test_a_panel_with_a_launch_a_late_series_and_one_that_ended(run, hierarchy):
    day, name = pl.int_range(pl.len()).over(IDS), pl.concat_str(IDS)
    sold = SALES.drop("price", "promotion").filter(day < 400).filter((name != "store_1item_1") | (day < 150))
    sold = sold.filter((name != "store_1item_2") | (day < 398))
    sold.with_columns(y=pl.when(name != "store_2item_3").then("y")).write_csv("sales.csv")
    run("forecast", "sales.csv", "--id", *IDS, "--horizon", 7, *hierarchy, "--report", "page.html")
    page = Page()
    assert page.headings() == [*QUESTIONS, "All series"]
    assert "ended long before" in page.text("home-wrong")
    assert "There is none" in page.text("s5-record")
    assert "average miss" in page.text("s1-record")
