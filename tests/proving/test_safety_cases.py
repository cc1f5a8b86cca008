"""Generated cases in which data could be lost, or a forecast be wild."""

import bz2
import json
import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

import holidays
import numpy as np
import pandas as pd
import pytest

import tercet

from .cases import (
    between,
    days,
    forecast,
    near,
    noisy,
    panel,
    under,
    unless_refused,
    wandering,
)

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")


def read_back(name, content):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tercet.read(path)


def test_promotion_first_seen_in_updates(rng):
    promotion = np.r_[np.zeros(300, bool), rng.random(300) < 0.15, np.ones(7, bool)]
    table = pd.DataFrame({"ds": days(607), "y": noisy(100 * (1 + promotion), 0.05, rng), "promotion": promotion})
    zoo = tercet.Zoo(7, known=["promotion"]).fit(table[:300]).update(table[300:600])
    near(zoo.predict(future=table[600:].drop(columns="y")).forecast, 200, 0.1)


def test_mistyped_year_costs_no_history(rng):
    table = pd.DataFrame({"ds": days(1100), "y": rng.normal(100, 5, 1100)})
    zoo = tercet.Zoo(7).fit(table)
    unless_refused(lambda: zoo.update(table[-1:].assign(ds=table.ds.iloc[-1] + pd.DateOffset(years=2))), "2026")
    assert zoo.history().y.count() >= 1099, f"{zoo.history().y.count()} of 1100 rows are left"


def test_update_of_one_store_leaves_the_others(rng):
    """With `missing_rows="zero"`, the first store reports ten days before the others do."""
    table = panel(days(200), rng.poisson(20, (3, 200)))
    is_new = table.ds >= days(200)[190]
    zoo = tercet.Zoo(7, missing_rows="zero").fit(table[~is_new])
    for store in range(3):
        zoo.update(table[is_new & (table.unique_id == store)])
        near(zoo.predict().groupby("unique_id").forecast.mean(), 20, 0.3)


def test_late_receipt_keeps_its_day(rng):
    """Order lines with dates alone. One line of an earlier day comes late."""
    lines = pd.DataFrame({"ds": np.repeat(days(61), 100), "y": rng.gamma(2, 5, 6100)})
    zoo = tercet.Zoo(7, aggregate="sum").fit(lines[:6000])
    unless_refused(lambda: zoo.update(pd.concat([lines[5800:5801].assign(y=5.0), lines[6000:]])), "2021-03-03")
    near(zoo.history().set_index("ds").y["2021-03-03"], lines.y[5800:5900].sum(), 0.02)


def test_order_lines_that_end_within_a_month(rng):
    """The lines end on 9 December, which is no whole month."""
    at = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.uniform(0, 1073, 30000), "D").floor("min")
    lines = pd.DataFrame(
        {"ds": at, "unique_id": rng.integers(0, 10, 30000), "y": np.ceil(rng.lognormal(1, 0.5, 30000))}
    )
    out = tercet.forecast(lines, 2, freq="MS", aggregate="sum", missing_rows="zero")
    assert out.ds.min() == pd.Timestamp("2023-12-01"), f"the forecast starts at {out.ds.min()}"
    near(out.groupby("ds").forecast.sum(), lines.y.sum() * 31 / 1073, 0.12)


def test_two_updates_at_once(rng):
    """Each of two commands adds its rows to one saved model, or fails."""
    table = panel(days(401), rng.normal(100, 5, (8, 401)))
    new = table[table.ds == table.ds.max()]
    with tempfile.TemporaryDirectory() as folder:
        tercet.Zoo(7).fit(table.drop(new.index)).save(f"{folder}/model")
        for half in (0, 1):
            new[half::2].to_csv(f"{folder}/{half}.csv", index=False)
        runs = [
            subprocess.Popen(
                [sys.executable, "-m", "tercet", "update", "model", f"{half}.csv"],
                cwd=folder,
                stderr=subprocess.DEVNULL,
            )
            for half in (0, 1)
        ]
        done = sum(run.wait() == 0 for run in runs)
        kept = len(tercet.load(f"{folder}/model").history()) - 3200
    assert done
    assert kept == 4 * done, f"{done} commands succeeded, and {kept} rows were kept"


def test_no_series_of_a_file_is_dropped(rng):
    """A JSON object of two series, and a wide table whose last company is called Total Wine."""
    rows = [{"ds": str(day.date()), "y": rng.integers(99).item()} for day in days(5)]
    found = unless_refused(lambda: read_back("a.json", json.dumps({"north": rows, "south": rows})), "south")
    assert found is None or len(found) == 10, f"{len(found)} of 10 rows"
    found = read_back("a.csv", "Company,2021,2022,2023\nAldi,10,11,13\nLidl,20,21,22\nTotal Wine,15,14,17\n")
    assert len(found) == 9, f"{len(found)} of 9 rows"


def test_archives_of_two_streams(rng):
    """A valid xz file with padding between its streams, and a bzip2 file whose second stream is damaged."""
    text = pd.DataFrame({"ds": days(400), "y": rng.normal(size=400)}).to_csv(index=False).encode()
    cut = text.index(b"\n", len(text) // 2) + 1
    assert len(read_back("a.xz", lzma.compress(text[:cut]) + bytes(4) + lzma.compress(text[cut:]))) == 400, (
        "rows were lost"
    )
    second = bytearray(bz2.compress(text[cut:]))
    second[len(second) // 2] ^= 1
    assert unless_refused(lambda: read_back("a.bz2", bz2.compress(text[:cut]) + second), "") is None, (
        "the damage passed"
    )


def test_percent_beside_billions(rng):
    """15 years of output and of its growth, which was once negative."""
    growth = np.r_[rng.normal(3, 0.7, 13), -2, 3]
    table = pd.DataFrame({"year": range(2010, 2025), "output": 1e9 * np.exp(growth.cumsum() / 100), "growth": growth})
    between(tercet.forecast(table, 3, target=["output", "growth"]).query("unique_id == 'growth'").forecast.max(), -2, 6)


def test_idle_interfaces_beside_busy_ones(rng):
    """Six hours of minutes from nine interfaces, six of which are always 0; the busy ones go on as they were."""
    out = tercet.forecast(
        panel(
            pd.date_range("2024-03-04 11:00", periods=360, freq="min"),
            np.vstack([rng.normal(8, 0.5, (3, 360)), np.zeros((6, 360))]),
        ),
        3,
    )
    near(out.forecast[out.unique_id < 3], 8, 0.1)


def test_temperature_in_any_unit(rng):
    """Heating starts below 15 degrees Celsius, whether they are given so, in Fahrenheit or in kelvins."""
    celsius = 11 - 9 * np.cos(2 * np.pi * np.arange(1215) / 365.25) + 3 * wandering(rng, 1215, 0.7)
    mean = 100 + 8 * np.maximum(0, 15 - celsius)
    y = mean + rng.normal(0, 3, 1215)
    for temperature in (celsius, 1.8 * celsius + 32, celsius + 273.15):
        under(np.abs(forecast(days(1215, "2021-01-01"), y, 28, {"temperature": temperature}).f - mean[-28:]).mean(), 2)


def test_britain_has_easter_monday(rng):
    """`country="GB"`, for a load in England."""
    ds, calendar = (
        pd.date_range("2022-01-01", "2024-04-01 23:00", freq="h"),
        holidays.country_holidays("GB", subdiv="ENG"),
    )
    mean = 100 + np.where([calendar.is_working_day(day) for day in ds.date], 60, 10) * np.exp(
        -(((ds.hour.values - 12) / 4) ** 2)
    )
    near(forecast(ds, mean + rng.normal(0, 2, len(ds)), 24, country="GB").f, mean[-24:], 0.12)


def test_sentinels_at_the_end_of_the_target(rng):
    y = rng.normal(25, 1, 407)
    y[[50, 180, 181, 396, 397, 398, 399]] = -999
    near(forecast(days(407), y, 7).f, 25, 0.1)
