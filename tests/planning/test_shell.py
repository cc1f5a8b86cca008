"""A planner's options from the shell."""

import zipfile

import numpy as np
import polars as pl
import pytest

import tercet
from planning.samples import shop
from tercet.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = shop().assign(plan=lambda table: table.y + 1, lead=7, service=0.9, listed=True)
    table.assign(name=table.unique_id.map({"a": "Apple & pie", "b": "Bun"})).to_csv("sales.csv", index=False)
    table[table.ds < "2024-02"].to_csv("january.csv", index=False)


def run(command):
    assert not main(command.split())


def test_a_month_from_the_shell():
    pl.DataFrame({"category": ["x"], "ds": ["2024-03-01"], "forecast": [1000]}).write_csv("agreed.csv")
    pl.DataFrame({"ds": ["2024-03-01", "2024-03-29"], "period": ["P1", "P2"]}).write_csv("fiscal.csv")
    run("fit sales.csv --horizon 28 --active listed -o new.zoo --predictors")
    run("fit january.csv --horizon 60 -o old.zoo --predictors")
    run("predict new.zoo --over fiscal.csv --hierarchy category --overrides agreed.csv -o plan.csv")
    assert pl.read_csv("plan.csv").filter(pl.col("unique_id").is_null(), category="x")[
        "forecast"
    ].item() == pytest.approx(1000)
    run("predict new.zoo --over fiscal.csv --overrides agreed.csv --explain column -o why.csv")
    assert "(override)" in pl.read_csv("why.csv")["column"]
    run("predict new.zoo --over lead --quantiles service -o stock.csv")
    assert pl.read_csv("stock.csv")["forecast-q-service"].len() == 16
    run("compare old.zoo new.zoo --over all --hierarchy -o changes.csv")
    assert pl.read_csv("changes.csv")["change"].abs().max() < 100
    run("backtest sales.csv --horizon 7 --windows 2 --compare plan -o scores.csv")
    assert pl.read_csv("scores.csv").filter(model="plan")["mae"].item() == pytest.approx(1)


def test_text_stays_text_in_a_workbook():
    ids = ["=1+1", "007", "http://a.example", "{=A1}"]
    pl.from_pandas(shop().replace({"unique_id": dict(zip("abcd", ids, strict=True))})).write_parquet("odd.parquet")
    for name in ("plan.xlsx", "plan.parquet"):
        run(f"forecast odd.parquet --horizon 3 -o {name}")
    sheet, expected = tercet.read("plan.xlsx"), pl.read_parquet("plan.parquet")
    assert sheet["unique_id"].to_list() == expected["unique_id"].to_list()
    assert sheet["ds"].cast(pl.Date).equals(expected["ds"].cast(pl.Date))
    np.testing.assert_allclose(sheet["forecast"], expected["forecast"])
    cells = zipfile.ZipFile("plan.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in cells
    assert b"hyperlink" not in cells


def test_the_report_names_sums_and_describes_series(tmp_path):
    run("forecast sales.csv --horizon 7 --hierarchy category -o plan.csv --report page.html --predictors")
    page = (tmp_path / "page.html").read_text()
    assert "<h1>category: x</h1>" in page
    assert "Apple &amp; pie" in page
    assert page.index("the total of 4 series") < page.index("<h1>category: x")


def test_no_headline_rests_on_a_handful_of_rows(tmp_path):
    shop()[:8].to_csv("short.csv", index=False)
    run("forecast short.csv --horizon 1 -o plan.csv --report page.html")
    page = (tmp_path / "page.html").read_text()
    assert "too few to say" in page
    assert "Past error" not in page
