"""Writes the sample models of the current format version, with their forecasts. Run it once for each new version."""

from pathlib import Path

import numpy as np
import polars as pl

import tercet
from tercet.storage import FORMAT_VERSION


def main():
    folder = Path(__file__).parent / f"v{FORMAT_VERSION}"
    folder.mkdir()
    rng = np.random.default_rng(0)
    load = tercet.datasets.synthetic_load(70).with_columns(
        pl.col("ds").dt.replace_time_zone("Asia/Tokyo"),
        sky=(pl.col("temperature") < 5).replace_strict({True: "snow", False: "rain"}),
    )
    months = pl.date_range(pl.date(2020, 1, 1), pl.date(2023, 12, 1), "1mo", eager=True)
    sales = [rng.poisson(rate * (1.3 + np.sin(np.arange(48) * np.pi / 6))) for rate in (0, 0.4, 30, 80, 200, 900)]
    panel = pl.concat(pl.DataFrame({"unique_id": f"item {at}", "ds": months, "y": y}) for at, y in enumerate(sales))
    models = {
        "zoo_hourly": tercet.Zoo(6, holiday="holiday", scale="log").fit(load),
        "zoo_panel": tercet.Zoo(14, bounds=(0, 1500)).fit(panel),
        "zoo_retail": tercet.Zoo(14, id=["store", "item"], country="US").fit(
            tercet.datasets.synthetic_sales(500, ahead=14, stores=2, items=2)
        ),
        "tetragon": tercet.Tetragon(seq_len=3, n_sample=4).fit(panel),
    }
    for name, model in models.items():
        model.save(folder / f"{name}.tercet")
        model.predict().write_csv(folder / f"{name}.csv")
        if isinstance(model, tercet.Zoo):
            model.terms().select("model", "coefficient", "dictionary").write_csv(folder / f"{name}.terms.csv")


if __name__ == "__main__":
    main()
