"""Draws the pictures of the README and the manual, from generated data. That of the report needs `chromium`."""

import io
import os
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

import tercet
from tercet import cli, plot

SERIES = ("store_1", "item_02")
CHRISTMAS_EVE = 21
REPORT_WINDOW = "1200,1500"


def figures() -> dict:
    zoo = tercet.Zoo(horizon=48, holiday="holiday", target="load")
    zoo.fit(tercet.datasets.synthetic_load(ahead=48).rename({"y": "load"}))
    sales = tercet.datasets.synthetic_sales()
    shops = tercet.Zoo(id=["store", "item"], country="US").fit(sales)
    return {
        "forecast": plot.forecast(zoo, last=9 * 24),
        "treemap": plot.treemap(zoo, model=14),
        "waterfall": plot.waterfall(shops, CHRISTMAS_EVE, series=SERIES),
        "effects": plot.effects(shops, series=SERIES),
        "hierarchy": plot.hierarchy(shops.predict(hierarchy=["category"]), sales),
    }


def report() -> bytes:
    with tempfile.TemporaryDirectory() as name:
        table, page, picture = (Path(name) / each for each in ("sales.csv", "report.html", "report.png"))
        tercet.datasets.synthetic_sales().rename({"y": "units"}).write_csv(table)
        options = ["--target", "units", "--id", "store", "item", "--country", "US"]
        cli.main(["forecast", str(table), *options, "--report", str(page), "--output", f"{name}/forecast.csv"])
        browser = ["chromium", "--headless", "--hide-scrollbars", "--disable-background-networking"]
        # Chromium's sandbox does not start for root, as in a container.
        browser += ["--no-sandbox"] * (os.geteuid() == 0)
        size = [f"--window-size={REPORT_WINDOW}", "--force-device-scale-factor=1.5"]
        subprocess.run([*browser, *size, f"--screenshot={picture}", page.as_uri()], check=True, capture_output=True)
        return picture.read_bytes()


def keep(name: str, picture: io.BytesIO) -> None:
    """A palette keeps the file small."""
    palette = Image.open(picture).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    palette.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


def main() -> None:
    for name, figure in figures().items():
        picture = io.BytesIO()
        figure.savefig(picture, dpi=130)
        keep(name, picture)
    keep("report", io.BytesIO(report()))


if __name__ == "__main__":
    main()
