"""Files that earlier releases saved. Those of a released version are never written again."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tercet
from tercet.storage import FORMAT_VERSION

FOLDER = Path(__file__).parent
FILES = sorted(FOLDER.glob("v*/*.tercet"))
# Its fourth last value is 60 times the others. 0.1.0 let a part of that into its lags, its bands and so its mean.
ENDS_ON_A_BREAK = "v1/zoo_log"
BAND = ["forecast-lo-80", "forecast-hi-80"]


def band_width(table):
    return (table[BAND[1]] - table[BAND[0]]).mean()


def named(path):
    return f"{path.parent.name}/{path.stem}"


def as_written(table):
    return pl.read_csv(table.write_csv().encode())


def test_each_format_version_has_files():
    assert {path.parent.name for path in FILES} == {f"v{version}" for version in range(1, FORMAT_VERSION + 1)}


@pytest.mark.parametrize("path", FILES, ids=named)
def test_a_file_forecasts_as_it_did_and_so_does_its_next_save(path, tmp_path):
    model = tercet.load(path)
    model.save(tmp_path / "again")
    for each in (model, tercet.load(tmp_path / "again")):
        made, expected = as_written(each.predict()), pl.read_csv(path.with_suffix(".csv"))
        if path.parent.name == f"v{FORMAT_VERSION}":
            assert_frame_equal(made, expected)
        # An older file's breaks and bands are made anew.
        if named(path) == ENDS_ON_A_BREAK:
            assert made["forecast"].is_between(0.9 * expected[BAND[0]], expected["forecast"]).all()
            continue
        assert_frame_equal(made.drop(BAND), expected.drop(BAND), rel_tol=0.01)
        assert band_width(made) == pytest.approx(band_width(expected), rel=0.3)


@pytest.mark.parametrize("path", [path for path in FILES if path.stem.startswith("zoo")], ids=named)
def test_a_zoo_has_the_terms_that_it_had(path):
    expected = pl.read_csv(path.with_suffix(".terms.csv"))
    terms = as_written(tercet.load(path).terms()[expected.columns])
    assert_frame_equal(terms, expected, check_row_order=False)


@pytest.mark.parametrize(
    "path", [path for path in FILES if path.stem.startswith("zoo") and path.parent.name != "v1"], ids=named
)
def test_a_zoo_has_the_effects_that_it_had_and_so_does_its_next_save(path, tmp_path):
    zoo, expected = tercet.load(path), pl.read_csv(path.with_suffix(".effects.csv"))
    zoo.save(tmp_path / "again")
    for each in (zoo, tercet.load(tmp_path / "again")):
        assert_frame_equal(as_written(each.effects()), expected, check_row_order=False)


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
@pytest.mark.parametrize("path", FILES, ids=named)
def test_an_update_keeps_every_value_of_a_file(path):
    model = tercet.load(path)
    before = model._stored
    last = before.table([0], before.panel.origins()[:1], {name: [np.nan] for name in before.layout.targets})
    others = [name for name in before.layout.columns if name not in last.columns]
    after = model.update(last.with_columns(pl.lit(None).alias(name) for name in others))._stored
    ahead = (before.reaches() >= before.panel.steps()[1][:, None] - 1).any(axis=0)
    # Older files do not say whether a column's future came in blank rows or in `future`.
    pairs = zip(before.layout.predictors, ahead & (path.parent.name < "v3"), strict=True)
    expected = tuple(each._replace(known=each.known or is_ahead) for each, is_ahead in pairs)
    assert (after.layout.predictors, len(after.panel)) == (expected, len(before.panel))
    for series in range(len(before.panel)):
        for column in (None, *range(len(before.layout.predictors))):
            if column is None or before.layout.predictors[column].name != before.layout.holiday:
                np.testing.assert_array_equal(after.panel.values(series, column), before.panel.values(series, column))


def test_a_migrated_zoo_keeps_its_options_and_history_and_takes_new_rows():
    zoo = tercet.load(FOLDER / "v1" / "zoo_intermittent.tercet")
    assert {name: zoo.get_params()[name] for name in ("horizon", "point")} == {"horizon": 14, "point": "mean"}
    assert len(zoo.history()) == 900
    rows = zoo.predict().select("unique_id", "ds", y=pl.col("forecast").round())
    assert zoo.update(rows).predict()["ds"].min() > rows["ds"].max()
