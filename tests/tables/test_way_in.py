"""What reading a table asks of its library."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import tercet
from tercet.tables import TableOptions, frame_class, ingest
from tercet.tables.backends.frame import Column, once

from .samples import days


def shops():
    rng = np.random.default_rng(0)
    table = pd.concat([days(30).assign(unique_id=name, region=name.upper()) for name in "abc"])
    table = table.assign(units=pd.array(rng.integers(0, 9, 90), "UInt8"), sky=rng.choice(["sun", "fog"], 90))
    return table[table.index < 27], table[table.index >= 27].drop(columns="y")


@pytest.mark.parametrize("way", ["read", "keep"])
def test_each_column_is_fetched_and_converted_once(kind, way, monkeypatch):
    library, calls = frame_class(kind.name), Counter()
    fetch, kept = library._fetch, Column.runs

    def counted_fetch(frame, name):
        calls["fetch", frame.rows, name] += 1
        return fetch(frame, name)

    def runs(column):
        calls["runs", len(column.native), column.name] += 1
        return kept._find(column)

    monkeypatch.setattr(library, "_fetch", counted_fetch)
    monkeypatch.setattr(Column, "runs", once(runs))
    getattr(kind, way)(*shops())
    assert calls.keys() >= {("fetch", 81, "units"), ("runs", 81, "sky"), ("runs", 9, "region")}
    assert set(calls.values()) == {1}


def test_a_later_table_that_lacks_its_id_says_so_though_the_rows_have_no_stamps(kind):
    table = pd.DataFrame({"unique_id": "a", "year": 2020 + np.arange(30) // 12, "month": np.arange(30) % 12 + 1})
    stored = kind.keep(table.assign(y=1.5)[:28])
    with pytest.raises(tercet.DataError, match="no column 'unique_id'"):
        stored.merged(kind.of(table.assign(y=1.5)[28:].drop(columns="unique_id")))


def test_records_of_events_may_mix_dates_and_text():
    table = days(30)
    events = [{"name": "fair", "day": table.ds[3].date()}, {"name": "fair", "day": str(table.ds[9].date())}]
    assert len(ingest(table, None, TableOptions(horizon=1, events=events)).panel.calendar(0).events()) == 2


PANDAS_ALONE = """
import sys, numpy as np, pandas as pd, tercet

table = pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=60), "y": 50 + np.arange(60) % 7})
events, overrides = [{"name": "fair", "ds": "2024-02-10"}], [{"ds": "2024-03-03", "forecast": 70}]
zoo = tercet.Zoo(3, start="2024-03-02", events=events).fit(table[:58]).update(table[58:])
zoo.predict(overrides=overrides)
assert "polars" not in sys.modules
"""


def test_the_options_of_a_pandas_user_do_not_go_through_polars():
    run = subprocess.run([sys.executable, "-c", PANDAS_ALONE], capture_output=True, text=True, timeout=120, check=False)
    assert run.returncode == 0, run.stderr
