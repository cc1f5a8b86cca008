"""Tables whose parts would each be read otherwise than the whole is, and the comparison with one machine."""

import warnings

import numpy as np
import pandas as pd

import tercet
from tercet.cluster.tasks import without_row_numbers


def panel(series=12, stamps=None, seed=0):
    stamps = pd.date_range("2020-01-01", periods=40, freq="MS", unit="us") if stamps is None else stamps
    rng = np.random.default_rng(seed)
    wave = 10 * np.sin(np.arange(len(stamps)) * np.pi / 6) * rng.uniform(0.5, 2, (series, 1))
    y = 100 + wave + rng.normal(size=wave.shape).cumsum(1)
    ids = np.repeat([f"s{number:04}" for number in range(series)], len(stamps))
    return pd.DataFrame({"unique_id": ids, "ds": stamps[np.tile(np.arange(len(stamps)), series)], "y": y.ravel()})


def days(count=60, start="2024-01-01", **options):
    return pd.date_range(start, periods=count, unit="us", **options)


def step(table):
    return table.groupby("unique_id").cumcount()


def number(table):
    return table["unique_id"].str[1:].astype(int)


def ragged():
    """Series that start late, end early, or have one row."""
    table = panel()
    table = table[(step(table) >= 2 * number(table)) & (step(table) < 40 - number(table))]
    return table[(number(table) % 4 > 0) | (step(table) == 0)], None, {"horizon": 3}


def predictors():
    """A category, and a predictor that varies, in one series alone; and a column with too many categories in all."""
    table = panel(stamps=days(67))
    one, rng = number(table) == 3, np.random.default_rng(1)
    table["event"] = np.where(one & (step(table) % 5 == 0), "a fair", np.where(step(table) % 3, "none", "sale"))
    table["price"] = np.where(one, rng.normal(size=len(table)), 1.0)
    table["note"] = table["unique_id"] + (step(table) % 2).astype(str)
    table["code"] = np.where(one, "x", (step(table) % 2).astype(str))
    table["y"] += 30 * (table["event"] == "a fair") + 9 * table["price"] + 20 * (step(table) % 2)
    past = step(table) < 60
    return table[past], table[~past].drop(columns="y").assign(stranger=1.0), {"country": "DE"}


def selection():
    table, rng = panel(4, days(150)), np.random.default_rng(3)
    table = table.assign(**{name: rng.normal(size=len(table)) for name in "abc"})
    table["y"] += 20 * table["a"].where(number(table) < 2, table["b"]).shift(2, fill_value=0)
    return table, None, {"horizon": 2, "select": True}


def several_ids():
    table = panel()
    table = table.assign(shop=number(table) % 3, item=(number(table) // 3).astype(str), z=table["y"] ** 2)
    past = step(table) < 37
    future = table.loc[~past, ["shop", "item", "ds"]].assign(shop=lambda rows: "00" + rows["shop"].astype(str))
    return table[past].drop(columns="unique_id"), future, {"id": ["shop", "item"], "target": ["y", "z"]}


def zoned():
    stamps = days(24 * 6, "2024-03-25", freq="h", tz="Europe/Berlin")
    return panel(4, stamps), None, {"horizon": "1d"}


def sales(**options):
    """No row on days without sales. Alone, most series would seem weekly, and would end with their last sale."""
    table = panel(stamps=days())
    sold = (step(table) % 7 == number(table) % 7) | (number(table) == 1)
    table = table[sold & (step(table) < 60 - 2 * number(table))]
    return table.assign(y=(table["y"] % 4).round() + 1), None, {"horizon": 5, "missing_rows": "zero"} | options


def skipped():
    """One series has an infinite value, one two values for a stamp, and one no rows in future."""
    table = panel()
    table.loc[(number(table) == 2) & (step(table) == 9), "y"] = np.inf
    past = step(table) < 37
    data = pd.concat([table[past], table[number(table) == 5].head(1).assign(y=0.0)])
    return data, table.loc[~past & (number(table) != 7), ["unique_id", "ds"]], {"on_error": "skip"}


def beyond_the_pools_sample():
    table = panel(tercet._core.POOLED_SERIES + 100, days(16, freq="QS"))
    table.loc[number(table) % 50 == 0, "y"] = np.nan
    return table, None, {"horizon": 2, "on_error": "skip"}


def opens_on_one_saturday():
    table = panel(stamps=days(61))
    weekday = table["ds"].dt.day_of_week
    return table[(weekday < 5) | ((weekday == 5) & (number(table) == 4))], None, {"horizon": 4}


def two_anchors():
    table = panel(stamps=days(freq="W"))
    return table.assign(ds=table["ds"] + pd.to_timedelta(number(table) % 3, unit="D")), None, {"horizon": 4}


def dates_as_text(spelling):
    """Only one series is long enough to show which number is the day."""
    table = panel(stamps=days(200, "2012-01-01"))
    table = table[(step(table) < 3) | (number(table) == 6)]
    return table.assign(ds=table["ds"].dt.strftime(spelling)).rename(columns={"ds": "when"}), None, {"horizon": 2}


def text_with_offsets():
    """Only one series lasts into summer time."""
    table = panel(4, days(24 * 4, "2024-03-28", freq="h", tz="Europe/Berlin"))
    table = table[(step(table) < 60) | (number(table) == 2)]
    return table.assign(ds=table["ds"].astype(str)), None, {"horizon": 24}


def packed_weeks():
    """Alone, a series that ends by week 12 would be read as months."""
    table = panel(stamps=pd.Index(202401 + np.arange(30)))
    return table[(step(table) < 10) | (number(table) == 6)], None, {"horizon": 4}


def doubled_hour():
    """Only the order of the rows tells the two passes apart."""
    stamps = days(24 * 4, "2024-10-24", freq="h", tz="Europe/Berlin").tz_localize(None)
    return panel(4, stamps), None, {"horizon": 3, "tz": "Europe/Berlin"}


def no_time():
    return panel().drop(columns="ds"), None, {"horizon": 3}


def month_repeats_in_one_series():
    table = panel(stamps=pd.Index(np.arange(24)))
    table = table[(step(table) < 12) | (number(table) == 6)]
    return table.assign(month=table["ds"] % 12).drop(columns="ds"), None, {"horizon": 3}


def wide():
    return (
        panel(3).pivot(index="ds", columns="unique_id", values="y"),
        None,
        {"horizon": 3, "target": ["s0000", "s0002"]},
    )


def future_for_all():
    table = panel(stamps=days())
    return table.assign(x=step(table) % 5.0), pd.DataFrame({"ds": days(63)[60:], "x": [0.0, 1, 2]}), {}


def one_row_each():
    table = panel(stamps=days(3))
    return table[step(table) == 0], table.loc[(step(table) > 0), ["unique_id", "ds"]], {}


def blank_rows_and_future():
    """Whether future overrules a blank row depends on where the whole table ends."""
    table = panel(stamps=days(65)).assign(x=lambda rows: np.random.default_rng(2).normal(size=len(rows)))
    table["y"] = (table["y"] + 9 * table["x"]).where(step(table) < np.where(number(table) == 0, 62, 60))
    return table, table.loc[step(table) >= 60].drop(columns="y").assign(x=3.0), {}


def empty_rows_at_the_foot():
    table = panel(3)
    return table.reindex(range(len(table) + 2)), None, {"horizon": 3}


def half_a_last_week():
    """Only all series together show that the readings stop in midweek."""
    return sales(freq="W", aggregate="sum")


def mistyped_year():
    """Zeros must not run to it. Alone, a series that sold again after years would seem to have one too."""
    table, _, options = sales(on_error="skip")
    late = pd.DataFrame({"unique_id": ["s0003", "s0011"], "ds": [pd.Timestamp("2042-01-04"), days()[-1]], "y": 1.0})
    early = panel(1, days(25, "2021-01-01")).assign(unique_id="s0011")
    return pd.concat([table[number(table) != 11], late, early]), None, options


def one_series_without_blank_rows():
    table = panel(stamps=days())
    table = table.assign(y=table["y"].where(step(table) < 57))
    return table[(number(table) != 4) | (step(table) < 30)], None, {"on_error": "skip"}


def fiscal_years():
    """Alone, a series of one year would be read as a month."""
    table = panel(stamps=pd.Index([f"{year}/{year - 1999:02}" for year in range(2000, 2011)]))
    return table[(step(table) < 1) | (number(table) > 5)].rename(columns={"ds": "season"}), None, {"horizon": 2}


def revenue_with_absent_rows():
    table = sales()[0]
    return table.assign(y=19.99 * table["y"]), None, {"horizon": 5}


def counts_with_absent_rows():
    return sales(missing_rows=None)


def absent_rows_and_one_zero():
    table = panel(stamps=days())
    table["y"] = np.where((number(table) == 9) & (step(table) == 3), 0, (table["y"] % 4).round() + 1)
    return table[(number(table) == 9) | (step(table) != 30)], None, {"horizon": 2}


def shops(count=12, length=420, ahead=14):
    """Daily sales with attributes, countries, prices and a promotion that only even series have had."""
    table, rng = panel(count, days(length + ahead, "2022-11-01")), np.random.default_rng(4)
    past = step(table) < length
    table["region"] = np.array(["north", "south", "west"])[number(table) % 3]
    table["size"] = number(table) // 4
    table["land"] = np.array(["DE", "US", "SA"])[number(table) % 3]
    table["price"] = rng.choice([1.0, 0.9, 0.8], len(table))
    table["promo"] = (rng.random(len(table)) < 0.1) & ((number(table) % 2 == 0) | ~past)
    table["y"] = rng.poisson(40 * table["price"] ** -2 * 1.5 ** table["promo"]).astype(float)
    return table[past], table[~past].drop(columns="y")


def shared_effects():
    return *shops(), {"country": "land"}


def events():
    data, future = shops()
    dates = pd.to_datetime(["2023-03-04", "2023-07-08", "2023-12-30", "2023-05-06", "2024-01-02"])
    table = pd.DataFrame({"name": ["fair"] * 3 + ["race"] * 2, "ds": dates, "after": 1})
    data = data.assign(y=data["y"] * (1 + data["ds"].isin(dates)))
    return data, future, {"events": table.assign(region=[None, None, None, "north", "north"])}


def launches():
    """One series has only blank rows, one has a few values, and one is only in `future`."""
    data, future = shops()
    data = data.assign(y=data["y"].where((number(data) != 3) & ((number(data) != 4) | (step(data) > 415))))
    return data[(number(data) != 7) & ((number(data) != 3) | (step(data) > 417))], future, {}


def attribute_that_changes_in_one_series():
    data, future = shops(length=60)
    return data.assign(size=data["size"].mask((number(data) == 5) & (step(data) < 30), 9)), future, {}


def long_series_share_too():
    return *shops(4, 3000), {"country": "DE"}


def late_meters():
    table = panel(6, days(24 * 9, freq="h"))
    return table[step(table) < 24 * 8 + 10 - 3 * number(table)], None, {"horizon": "1d", "start": "2024-01-10"}


def excluded_rows():
    """All rows of one series, and the last rows of all the others."""
    table = panel(stamps=days())
    out = (number(table) == 2) | (step(table) >= 57) | (step(table) % 11 == number(table))
    return table.assign(out=out, y=table["y"].mask(out, 0)), None, {"horizon": 3, "exclude": "out", "on_error": "skip"}


def capacities():
    table = panel(stamps=days(63))
    table["cap"] = 200.0 * (1 + ((step(table) > 40) & (number(table) == 1)))
    past = step(table) < 60
    return table[past].assign(y=table["y"] * table["cap"] / 200), table[~past].drop(columns="y"), {"capacity": "cap"}


def delisted():
    data, future = shops(length=60)
    return data.assign(listed=True), future.assign(listed=number(future) != 2), {"active": "listed", "predictors": []}


def own_lead_times():
    data = panel(stamps=days())
    data = data.assign(lead=2 + number(data) % 3, service=0.9 + number(data) / 200)
    return data, None, {"horizon": 12, "over": "lead", "quantiles": ["service"]}


def fiscal_periods():
    calendar = {"ds": list(days(14, "2024-03-01")), "period": ["P1"] * 5 + ["P2"] * 9}
    return panel(stamps=days()), None, {"horizon": 14, "over": calendar}


def one_series_ended():
    table = panel(stamps=days(200))
    return table[(number(table) != 3) | (step(table) < 50)], None, {"horizon": 3}


def weekly_totals():
    return panel(stamps=days(59)), None, {"horizon": 11, "gap": 1, "over": "1w", "quantiles": [0.95]}


def peaks():
    return *shops(length=100), {"over": "all", "how": "max"}


def hierarchy(**options):
    """One series ended long ago, and one is two days late."""
    data, _ = shops(length=200)
    data = data[step(data) < np.select([number(data) == 2, number(data) == 5], [60, 198], 200)]
    levels = [["region"], ["region", "size"]]
    return data.drop(columns=["price", "promo"]), None, {"horizon": 10, "hierarchy": levels} | options


def country_that_changes():
    data, future = shops(length=60)
    return data.assign(land=data["land"].mask(data.index == 5, "FR")), future, {"country": "land"}


def level_that_changes():
    return *attribute_that_changes_in_one_series()[:2], {"hierarchy": [["size"]]}


def level_that_is_absent():
    return hierarchy(hierarchy=[["regoin"]])


def faulty():
    return *skipped()[:2], {}


def text_in_the_target():
    table = panel().astype({"y": str})
    table.loc[100, "y"] = "n/a?"
    return table, None, {"horizon": 2}


def nothing_usable():
    return panel().assign(y=np.nan), None, {"horizon": 2, "on_error": "skip"}


def one_series_of_another_step():
    return pd.concat([panel(stamps=days()), panel(1).assign(unique_id="monthly")]), None, {"horizon": 2}


FORECASTS = {
    case.__name__: case
    for case in (
        *(
            ragged,
            selection,
            mistyped_year,
            predictors,
            several_ids,
            zoned,
            sales,
            skipped,
            opens_on_one_saturday,
            two_anchors,
            wide,
        ),
        *(text_with_offsets, packed_weeks, doubled_hour, no_time, month_repeats_in_one_series, future_for_all),
        *(one_row_each, blank_rows_and_future, empty_rows_at_the_foot, half_a_last_week, absent_rows_and_one_zero),
        *(one_series_without_blank_rows, fiscal_years, shared_effects, events, launches, long_series_share_too),
        *(
            attribute_that_changes_in_one_series,
            late_meters,
            excluded_rows,
            capacities,
            delisted,
            own_lead_times,
            fiscal_periods,
            one_series_ended,
            weekly_totals,
            peaks,
        ),
    )
} | {"day_first": lambda: dates_as_text("%d/%m/%Y"), "year_first": lambda: dates_as_text("%y/%m/%d")}
ERRORS = [
    counts_with_absent_rows,
    revenue_with_absent_rows,
    faulty,
    country_that_changes,
    level_that_changes,
    level_that_is_absent,
    text_in_the_target,
    nothing_usable,
    one_series_of_another_step,
]


def forecast(data, future, options):
    """The forecast, and the messages of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", tercet.TercetWarning)
        table = tercet.forecast(data, future=future, **options)
    return table, [without_row_numbers(str(each.message)) for each in caught if each.category is tercet.TercetWarning]


def assert_same(found, expected, exact=True):
    """In any order of series. Unless `exact`, to within the rounding of sums that were taken in another order."""
    keys = [name for name in expected.columns if not name.startswith("forecast")]
    found, expected = (table.sort_values(keys, ignore_index=True) for table in (found, expected))
    # Before pandas 3, a blank among text may be None or NaN.
    found, expected = (table.mask(table.isna()) for table in (found, expected))
    pd.testing.assert_frame_equal(found, expected, check_exact=exact, **({} if exact else {"rtol": 1e-6}))
