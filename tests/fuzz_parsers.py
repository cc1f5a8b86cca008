"""Feeds damaged input to the parsers that tercet has of its own: dates, zones, numbers, layouts, JSON and .tsf.

usage: python tests/fuzz_parsers.py [SECONDS] [SEED]

Each input must give a result or a `TercetError`, soon and in little memory. Any other is printed, and fails the run.
"""

import faulthandler
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import polars as pl

import tercet
from tercet import _core
from tercet.tables import date_column, open_table, read_time

HANG_SECONDS = 30
# Every input is under 100 kB.
MOST_GROWTH = 500 << 20

DATES = [
    ["2024-03-01", "2024-03-02", "2024-03-03"],
    ["2024-10-27T02:30:00.123456+02:00", "2024-10-27T02:30:00.123456+01:00"],
    ["1/7/20", "2/7/20", "13/7/20"],
    ["3 Mar 2024 1:30 PM CET", "Monday, March 4th 2024 at 24:00 UTC+5:30"],
    ["2024Q1", "Q2 2024", "2024-W05", "2024-W53-7", "2024M03"],
    ["19-Dec", "20-Jan", "Feb-21"],
    ["20240301T133000", "2024年3月1日", "01.01.2024 00:00 - 01.01.2024 01:00"],
    ["0001-01-01 00:00+23:59", "9999-12-31 24:00-23:59", "0000-01-01"],
    ["201752", "201753", "201801"],
    ["2023/24", "FY2025"],
]
ZONES = ["UTC+8", "GMT-05:30", "Z", "Europe/Berlin;864000/1728000/3600", "CET-1CEST,M3.5.0,M10.5.0/3"]
NUMBERS = [
    "1",
    "-2.5",
    "1,250.75",
    "1.250,75",
    "1 200",
    "$(3.00)",
    "12%",
    "4-",
    "1e-12",
    "007",
    "ND",
    "***",
    "TRUE",
    "",
]
TABLES = [
    "Title\n\ndate;shop;y\n30.01.2024;a;1.204,50\n31.01.2024;a;n/a\nTotal;;2\n",
    "name,lat,2021,2022,2023,Total\na,1.5,1,2,3,6\nb,2,4,..,6,10\n",
    "Region,3/1/21,3/2/21,3/13/21\nNorth,1,2,3\nSouth,4,5,6\n",
    "Year,Jan,Feb,Mar\n2023,.5,1,2\n2024,3,***,***\n",
    "Month,2022,2023,2024\nJan,1,2,3\nFeb,4,5,6\n",
    "date,08:00,16:00,24:00\n2024-01-20,1,2,3\n2024-01-21,4,5,6\n",
    'V1,V2,V3,V4\nH1,1,2,3\nTV 55",4,5\n',
    "Missing: -999\nYEAR,DOY,HR,y\n2024,60,1,-999\n2024,60,2,3.5\n",
    "year,week,y\n2020,53,1\n2021,1,2\n",
    "Date,Time,y\n45292,12:30 AM,1\n45292,1:00 PM,2\n",
    '[{"date": "2024-01-01", "y": 1.5, "a": {"b": null}}, {"date": "2024-01-02", "y": 2}]',
    '{"columns": ["ds", "y"], "index": [0, 1], "data": [[1704067200000, 1], [1704153600000, 2]]}',
    '{"y": {"2024-01-01": 1, "2024-01-02": 2}, "x": {"2024-01-01": true}}',
]
TSF = [
    "# Note\n@relation Demo\n@attribute series_name string\n@attribute size numeric\n@attribute start_timestamp date\n"
    f"@frequency {frequency}\n@data\nT1:3:2020-01-31 00-00-00:1.5,?,3\nT2:4.5:1990-01-06 12-30-00:4,5\n"
    for frequency in ("monthly", "10_minutes", "weekly")
]
PIECES = [
    *"0129-+/.,:;eETZQW?@#\"'()[]{}$% \t\n\r\u00a0\u0663\uff11\u00b2\u017fé年",
    *("00", "53", "99", "9999", "1e999", "nan", "inf", "9" * 19, "9" * 40, "Jan", "PM", "UTC", "ds", "y", "unique_id"),
]


def mutated(rng, text):
    for _ in range(rng.choice([0, 1, 1, 2, 3, 6])):
        start = rng.randint(0, len(text))
        end = min(start + rng.choice([0, 0, 1, 1, 2, 8]), len(text))
        other = rng.randint(0, len(text))
        piece = rng.choice(
            [*rng.sample(PIECES, 4), "", text[other : other + 12], text[start:end] * rng.choice([2, 500])]
        )
        text = (text[:start] + piece + text[end:])[:20_000]
    return text


def dates(rng):
    texts = rng.choice(DATES) + (rng.choice(DATES) if rng.random() < 0.1 else [])
    return [mutated(rng, text) if rng.random() < 0.5 else text for text in texts]


def read_dates(texts, _):
    column = pl.Series("ds", texts)
    date_column(column)
    for dayfirst in (None, True):
        read_time(open_table(column).column("ds"), dayfirst)


def read_zone(text, _):
    _core.wall_times(text, [-(2**62), 0, 10**12, 2**62])


def numbers(rng):
    cells = [mutated(rng, rng.choice(NUMBERS)).replace('"', "") for _ in range(rng.randint(1, 3))] * rng.choice([1, 4])
    return "date;y\n" + "".join(f'2024-01-{10 + row};"{cell}"\n' for row, cell in enumerate(cells))


def read_file(text, path):
    path.write_bytes(text.encode())
    tercet.read(path)


PARSERS = {
    "dates": (dates, read_dates),
    "zones": (lambda rng: mutated(rng, rng.choice(ZONES)), read_zone),
    "numbers": (numbers, read_file),
    "tables": (lambda rng: mutated(rng, rng.choice(TABLES)), read_file),
    "tsf": (lambda rng: mutated(rng, rng.choice(TSF)), read_file),
}


def peak_memory():
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def attempt(name, rng, path):
    """Whether a new input was "read" or "refused"; or else the fault, after printing it."""
    make, parse = PARSERS[name]
    given, before = make(rng), peak_memory()
    try:
        with warnings.catch_warnings(action="ignore", category=tercet.TercetWarning):
            parse(given, path)
        outcome = "read"
    except tercet.TercetError:
        outcome = "refused"
    except KeyboardInterrupt:
        raise
    except BaseException:  # A panic is no Exception.
        print(f"{name}: {given!r:.600}\n{traceback.format_exc(-4)}")
        return "failed"
    if peak_memory() - before > MOST_GROWTH:
        print(f"{name}: {given!r:.600} took {peak_memory() - before:,} bytes")
        return "failed"
    return outcome


def main(seconds=60.0, seed=0):
    rng, outcomes, end = random.Random(int(seed)), Counter(), time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            outcomes.update((name, attempt(name, rng, Path(folder) / "input")) for name in PARSERS)
    faulthandler.cancel_dump_traceback_later()
    for (name, outcome), count in sorted(outcomes.items()):
        print(f"{name}: {count:,} {outcome}")
    return any(outcome == "failed" for _, outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
