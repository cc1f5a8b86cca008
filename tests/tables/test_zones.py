"""Zones as people write them, and as the table's library has them."""

import os
import shutil
import subprocess
import sys
import zoneinfo
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tercet


@pytest.mark.parametrize(
    ("zone", "hour"), [("UTC+8", 16), ("UTC+08:00", 16), ("GMT+08:00", 16), ("UTC-5", 5), ("Z", 0), ("Etc/GMT+8", 8)]
)
def test_days_start_at_the_midnight_of_the_zone(zone, hour):
    table = pd.DataFrame({"ds": pd.date_range("2025-01-01", periods=720, freq="h", tz="UTC"), "y": 1.0})
    assert tercet.forecast(table, 1, tz=zone, freq="1d", aggregate="sum").ds[0].hour == hour


def test_an_abbreviation_with_an_offset_is_refused():
    with pytest.raises(tercet.OptionError, match=r"CET\+1"):
        tercet.forecast(pd.Series(1.0, pd.date_range("2025-01-01", periods=99, freq="h")), 1, tz="CET+1")


ODD_SYSTEM = """
import datetime, pickle, polars as pl, tercet
def midnights(zone):
    return pl.datetime_range(datetime.date(2024, 1, 1), datetime.date(2024, 12, 31), "1d", time_zone=zone, eager=True)
for zone in ("US/Eastern", "America/Vancouver"):
    ds = midnights(zone)
    model = tercet.Zoo(200).fit(pl.DataFrame({"ds": ds[:166], "y": 1.0}))
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert each.predict()["ds"].to_list() == ds[166:].to_list(), zone
"""


def test_a_system_that_lacks_old_names_and_has_other_rules(tmp_path):
    """The core reads TZDIR, where Vancouver has Phoenix's rules. polars has its own."""
    sources = [path for folder in zoneinfo.TZPATH if (path := Path(folder, "America/Phoenix")).exists()]
    if not sources:
        pytest.skip("the system has no zones to copy")
    (tmp_path / "America").mkdir()
    shutil.copy(sources[0], tmp_path / "America/Vancouver")
    subprocess.run([sys.executable, "-c", ODD_SYSTEM], env=os.environ | {"TZDIR": str(tmp_path)}, check=True)


def local_midnights(library, zone):
    days = pl.Series(np.arange("2026-01-01", "2028-01-01", dtype="datetime64[D]")).cast(pl.Datetime("us"))
    if library is pl:
        return pl.DataFrame({"ds": days.dt.replace_time_zone(zone), "y": 1.0})
    if library is pd:
        return pd.DataFrame({"ds": days.to_pandas().dt.tz_localize(zone), "y": 1.0})
    return pa.table({"ds": pa.compute.assume_timezone(days.to_arrow(), zone), "y": np.ones(len(days))})


@pytest.mark.parametrize("library", [pd, pl, pa], ids=lambda library: library.__name__)
@pytest.mark.parametrize("zone", ["America/Vancouver", "Africa/Casablanca"])
@pytest.mark.parametrize("rows", [200, 500])
def test_zones_whose_rules_changed_lately(library, zone, rows):
    table = local_midnights(library, zone)
    forecast = tercet.forecast(table[:rows], 730 - rows)
    np.testing.assert_array_equal(pa.table(forecast)["ds"].to_numpy(), pa.table(table)["ds"].to_numpy()[rows:])


@pytest.mark.parametrize("convert", [pa.table, pl.from_pandas])
def test_periods_outside_pandas(convert):
    if convert is pl.from_pandas and not hasattr(pl, "Extension"):
        pytest.skip("this polars cannot hold periods")
    table = convert(pd.DataFrame({"ds": pd.period_range("1980-01", periods=30, freq="M"), "y": 1.0}))
    assert [str(day) for day in tercet.forecast(table, 2)["ds"]] == ["1982-07-01", "1982-08-01"]
