"""Input past each limit is refused in a process that may not take more than 2 GB."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps on memory are Linux's")

SCRIPT = """
import resource, numpy as np, pandas as pd, tercet

def daily(count=100):
    return pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=count, unit="us"), "y": np.arange(count) + 0.5})

def many(count):
    return pd.DataFrame({"unique_id": np.arange(3 * count) // 3, "ds": np.arange(3 * count) % 3, "y": 1.5})

def two_eras():
    seconds = np.arange(200) + 10**9 * (np.arange(200) >= 100)
    return pd.DataFrame({"ds": seconds.astype("datetime64[s]"), "y": 1.5})

def far(stamp):
    return pd.DataFrame({"ds": np.array([stamp], "datetime64[us]")})

cases = {
    "horizon": lambda: dict(data=daily(), horizon=10**9),
    "span": lambda: dict(data=daily(), horizon="5000y"),
    "gap": lambda: dict(data=daily(), horizon=1, gap=10**12),
    "gap and horizon": lambda: dict(data=daily(), horizon=600_000, gap=600_000),
    "future": lambda: dict(data=daily(), future=far("9000-01-01")),
    "calendar": lambda: dict(data=daily(3000)[::7], horizon=900_000),
    "nanoseconds": lambda: dict(data=daily().astype({"ds": "datetime64[ns]"}), horizon=100_000),
    "forecast rows": lambda: dict(data=many(10_000), horizon=100_000),
    "forecast cells": lambda: dict(data=many(10_000), horizon=4_000, level=list(range(1, 100))),
    "grid": lambda: dict(data=two_eras(), horizon=1),
    "fine freq": lambda: dict(data=daily(), horizon=1, freq="1ms", missing_rows="zero"),
    "columns": lambda: dict(data=pd.DataFrame(np.ones((3, 100_001))), horizon=1, target=0),
    "levels": lambda: dict(data=daily(), horizon=1, level=np.linspace(1, 99, 10**6)),
}
tercet.forecast(daily(), 1, threads=1)
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
for model in ("zoo", "tetragon"):
    for name, case in cases.items():
        try:
            tercet.forecast(**case(), model=model, threads=1)
        except tercet.LimitError:
            continue
        except Exception as error:
            print(model, name, repr(error))
        else:
            print(model, name, "was not refused")
"""


def test_input_past_each_limit_is_refused():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120, check=False)
    assert (run.stdout, run.returncode) == ("", 0), run.stderr


SHORT_OF_MEMORY = """
import resource, numpy as np, polars as pl, tercet
from tercet.tables import TableOptions, ingest

def spare(megabytes):
    used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (used + (megabytes << 20), resource.RLIM_INFINITY))

rows = np.arange(5_000_000)
table = pl.DataFrame({"unique_id": rows // 100_000, "ds": -(rows % 100_000), "y": rows + 0.5})
batch = ingest(table, None, TableOptions(horizon=900_000), threads=1)
calls = {
    "reading": lambda: ingest(table, None, TableOptions(horizon=1), threads=1),
    "rows": batch.forecast_rows,
    "tail": lambda: batch.panel.tail(10**9),
    "bytes": batch.panel.to_bytes,
    "cut": lambda: batch.cut(-10, 0, 900_000),
}
for name, call in calls.items():
    spare(30 if name == "reading" else 10)
    try:
        call()
    except (tercet.LimitError, MemoryError):
        continue
    print(name, "found its memory")
"""


def test_memory_that_runs_out_within_the_limits_is_an_error_and_no_abort():
    command = [sys.executable, "-c", SHORT_OF_MEMORY]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (run.stdout, run.returncode) == ("", 0), run.stderr
