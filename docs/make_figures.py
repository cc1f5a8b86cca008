"""Draws the pictures of the README and the manual, from generated data."""

import io
from pathlib import Path

from PIL import Image

import tercet


def main() -> None:
    zoo = tercet.Zoo(horizon=48, holiday="holiday", target="load")
    zoo.fit(tercet.datasets.synthetic_load(ahead=48).rename({"y": "load"}))
    figures = {"forecast": tercet.plot.forecast(zoo, last=9 * 24), "treemap": tercet.plot.treemap(zoo, model=14)}
    for name, figure in figures.items():
        picture = io.BytesIO()
        figure.savefig(picture, dpi=130)
        # A palette keeps the file small.
        palette = Image.open(picture).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
        palette.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


if __name__ == "__main__":
    main()
