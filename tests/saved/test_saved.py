from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tercet


@pytest.mark.parametrize("version", [1])
@pytest.mark.parametrize("name", sorted(path.stem for path in Path(__file__).parent.glob("v1/*.tercet")))
def test_a_file_of_each_format_version_forecasts_as_it_did(version, name):
    path = Path(__file__).parent / f"v{version}" / name
    forecast = tercet.load(path.with_suffix(".tercet")).predict()
    assert_frame_equal(pl.read_csv(forecast.write_csv().encode()), pl.read_csv(path.with_suffix(".csv")))
