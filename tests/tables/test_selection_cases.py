"""The stamps and values that users bring, through ChronoEpilogi."""

import numpy as np
import pandas as pd
import pytest

from tercet import ChronoEpilogi, DataError, OptionError

from .samples import noise, shuffled, stamps


def driven(freq="h", zone=None):
    """The target follows `cause` one step later. The hours span the autumn clock change."""
    cause = noise(300, 1)
    columns = {"y": 3 * np.roll(cause, 1) + noise(300), "cause": cause, "other": noise(300, 2)}
    return pd.DataFrame({"ds": stamps("2024-10-21 09:00", 300, freq, zone), **columns})


def blanked(table, column, rows):
    return table.assign(**{column: table[column].mask(table.index.isin(rows))})


def naive(table):
    return table.assign(ds=table.ds.dt.tz_localize(None))


def retimed(convert, freq="D"):
    return driven(freq).assign(ds=lambda table: convert(table.ds))


def readings():
    table = driven()
    return pd.concat([table.assign(ds=table.ds + pd.to_timedelta(table.index % 7 + late, "min")) for late in (0, 31)])


CASES = {
    "zoned": lambda: (driven(zone="Europe/Berlin"), {}),
    "local": lambda: (naive(driven(zone="Europe/Berlin")), {"tz": "Europe/Berlin"}),
    "month ends": lambda: (driven("ME")[::-1], {}),
    "business days": lambda: (driven("B").drop(index=[45, 46, 51]), {}),
    "opening hours": lambda: (shuffled(driven("bh")), {}),
    "day-first text": lambda: (shuffled(retimed(lambda ds: ds.dt.strftime("%d/%m/%Y"))), {}),
    "dates": lambda: (shuffled(retimed(lambda ds: ds.dt.date)), {}),
    "numbers": lambda: (shuffled(retimed(lambda ds: 5 * ds.index)), {}),
    "absent rows": lambda: (driven().sample(frac=0.7, random_state=0), {}),
    "copies": lambda: (pd.concat([driven(), driven()[:100]]), {}),
    "irregular": lambda: (readings(), {"freq": "h", "aggregate": "mean"}),
    "blank targets": lambda: (blanked(driven(), "y", [*range(20), 100, 101, 298, 299]), {}),
    "late predictor": lambda: (blanked(driven(), "cause", [*range(100), 150]), {}),
    "useless predictors": lambda: (
        driven().assign(one=1.0, empty=np.nan, shop="A"),
        {},
    ),
    "tiny": lambda: (driven().assign(y=lambda table: table.y * 1e-9, cause=lambda table: table.cause * 1e12), {}),
    "offset": lambda: (driven().assign(y=lambda table: table.y + 1e11, cause=lambda table: table.cause + 1e9), {}),
    "nullable": lambda: (blanked(driven().astype({"y": "Float64", "cause": "float32"}), "y", [7]), {}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_cause_is_found(kind, case):
    table, options = CASES[case]()
    selector = ChronoEpilogi(kind.of(table), "y", default_max_lag=2, **options).fit()
    assert selector.get_first_markov_boundary() == ["y", "cause"]
    assert list(kind.back(selector.summary()).best_lag) == [1]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (naive(driven(zone="Europe/Berlin")), {}, "tz="),
        (readings(), {}, "aggregate="),
        (driven(), {"freq": "D"}, "1 day.*1 hour"),
        (driven().replace({driven().ds[5]: pd.Timestamp("1724-01-01")}), {}, "1724"),
        (driven().replace({driven().cause[17]: np.inf}), {}, "'cause'.*row 17"),
        (driven().drop(columns="ds").replace({driven().cause[17]: np.inf}), {}, "'cause'.*row 17"),
    ],
)
def test_a_fault_is_named(kind, table, options, message):
    with pytest.raises((DataError, OptionError), match=message):
        ChronoEpilogi(kind.of(table), "y", **options).fit()
