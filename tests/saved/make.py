"""Writes the sample models of the current format version, with their results. Files that exist are left alone."""

from pathlib import Path

import numpy as np
import polars as pl

import tercet
from tercet.storage import FORMAT_VERSION


def with_events(rng):
    """Two shops with a fair that has a window, a refit of one of them, and both ahead."""
    ds = pl.date_range(pl.date(2022, 1, 1), pl.date(2023, 6, 30), eager=True)
    fairs, refits = [40, 130, 215, 300, 390, 470, 536], [90, 91, 260, 261, 420, 421, 541, 542]
    events = [{"name": "Fair", "ds": ds[day], "before": 2, "after": 1, "unique_id": None} for day in fairs]
    events += [{"name": "Refit", "ds": ds[day], "before": 0, "after": 0, "unique_id": "south"} for day in refits]
    mean = np.outer([200, 80], 1 + 0.2 * (ds.dt.weekday() > 5).to_numpy())
    for shift, lift in {-2: 1.2, -1: 1.4, 0: 2.5, 1: 0.7}.items():
        mean[:, np.add(fairs, shift)] *= lift
    mean[1, refits] *= 0.3
    shops = zip(["north", "south"], rng.poisson(mean), strict=True)
    table = pl.concat(pl.DataFrame({"unique_id": shop, "ds": ds, "y": y})[:-14] for shop, y in shops)
    return tercet.Zoo(14, events=pl.DataFrame(events)).fit(table)


def with_launches(rng):
    """Weekly sales of two categories. Each has an item with no sales yet, and one has an item of three weeks."""
    ds = pl.date_range(pl.date(2022, 1, 3), pl.date(2024, 2, 26), "1w", eager=True)
    items = []
    for item, weeks in enumerate([105] * 8 + [0, 0, 3]):
        promotion = rng.random(len(ds)) < 0.15
        season = 1 + 0.3 * np.sin(2 * np.pi * np.arange(len(ds)) / 52.18 + 2 * (item % 2))
        y = rng.poisson([40, 300][item % 2] * rng.lognormal(0, 0.2) * season * 1.6**promotion).astype(float)
        y[105:] = np.nan
        columns = {"category": ["tea", "soda"][item % 2], "ds": ds, "y": y, "promotion": promotion}
        items.append(pl.DataFrame({"unique_id": f"item {item}", **columns}, nan_to_null=True)[105 - weeks :])
    return tercet.Zoo(8).fit(pl.concat(items))


def updated(rng):
    """Updated twice, past the rows that it keeps. One shop's level has shifted since the fit, and one shop is new."""
    ds = pl.date_range(pl.date(2021, 1, 4), pl.date(2023, 4, 12), eager=True)
    shops = []
    for shop, (first, shift) in {"steady": (0, 1), "shifted": (0, 1.6), "new": (770, 1)}.items():
        promotion = rng.random(len(ds)) < 0.1
        mean = 150 * (1 + 0.2 * (ds.dt.weekday() > 5).to_numpy()) * 1.5**promotion
        mean[785:] *= shift
        y = np.r_[rng.poisson(mean[:-7]), np.full(7, np.nan)]
        shops.append(
            pl.DataFrame({"unique_id": shop, "ds": ds, "y": y, "promotion": promotion}, nan_to_null=True)[first:]
        )
    table = pl.concat(shops)
    zoo = tercet.Zoo(7, known=["promotion"]).fit(table.filter(pl.col("ds") < ds[760]))
    zoo.update(table.filter(pl.col("ds").is_between(ds[760], ds[799])))
    return zoo.update(table.filter(pl.col("ds") >= ds[800]))


def with_holidays(rng):
    """Version 2's was saved under holidays 0.60. Later versions rename Whit Monday, and make Iceland's Christmas Eve a
    half day. Britain's Easter Monday was not among its holidays."""
    ds = pl.date_range(pl.date(2020, 1, 1), pl.date(2023, 10, 31), eager=True)
    easters = np.array(["2020-04-12", "2021-04-04", "2022-04-17", "2023-04-09"], "M8[D]")
    eves = np.array([f"{year}-12-24" for year in range(2020, 2024)], "M8[D]")
    peaks = {"DE": easters + 50, "GB": easters + 1, "IS": eves}
    sales = {code: rng.normal(100, 2, len(ds)) * (1 + np.isin(ds.to_numpy(), days)) for code, days in peaks.items()}
    table = pl.concat(pl.DataFrame({"unique_id": code, "ds": ds, "y": y}) for code, y in sales.items())
    return tercet.Zoo(7, country="unique_id", pool=False).fit(table)


def models():
    rng = np.random.default_rng(0)
    load = tercet.datasets.synthetic_load(70).with_columns(
        pl.col("ds").dt.replace_time_zone("Asia/Tokyo"),
        sky=(pl.col("temperature") < 5).replace_strict({True: "snow", False: "rain"}),
    )
    months = pl.date_range(pl.date(2020, 1, 1), pl.date(2023, 12, 1), "1mo", eager=True)
    sales = [rng.poisson(rate * (1.3 + np.sin(np.arange(48) * np.pi / 6))) for rate in (0, 0.4, 30, 80, 200, 900)]
    panel = pl.concat(pl.DataFrame({"unique_id": f"item {at}", "ds": months, "y": y}) for at, y in enumerate(sales))
    return {
        "zoo_hourly": tercet.Zoo(6, holiday="holiday", scale="log").fit(load),
        "zoo_panel": tercet.Zoo(14, bounds=(0, 1500)).fit(panel),
        "zoo_retail": tercet.Zoo(14, id=["store", "item"], country="US").fit(
            tercet.datasets.synthetic_sales(500, ahead=14, stores=2, items=2)
        ),
        "zoo_events": with_events(rng),
        "zoo_launches": with_launches(rng),
        "zoo_updated": updated(rng),
        "zoo_holidays": with_holidays(rng),
        "tetragon": tercet.Tetragon(seq_len=3, n_sample=4).fit(panel),
    }


def main():
    folder = Path(__file__).parent / f"v{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    for name, model in models().items():
        writers = {"tercet": model.save, "csv": model.predict().write_csv}
        if isinstance(model, tercet.Zoo):
            writers["terms.csv"] = model.terms().select("model", "coefficient", "dictionary").write_csv
            writers["effects.csv"] = model.effects().write_csv
        for suffix, write in writers.items():
            if not (path := folder / f"{name}.{suffix}").exists():
                write(path)


if __name__ == "__main__":
    main()
