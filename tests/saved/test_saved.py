from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tercet
from tercet.storage import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", ["zoo_hourly", "zoo_panel", "tetragon"])
def test_a_file_of_each_format_version_forecasts_as_it_did(version, name):
    path = Path(__file__).parent / f"v{version}" / name
    forecast = tercet.load(path.with_suffix(".tercet")).predict()
    assert_frame_equal(pl.read_csv(forecast.write_csv().encode()), pl.read_csv(path.with_suffix(".csv")))
