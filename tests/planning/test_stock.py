"""Lead times, service levels and fiscal calendars."""

import numpy as np
import pandas as pd
import pytest

import tercet
from planning.samples import shop

LEADS, SERVICES = {"a": 2, "b": 3, "c": 6, "d": 12}, {"a": 0.5, "b": 0.99, "c": 0.9, "d": 0.05}


def stocked():
    table = shop()
    return table.assign(lead=table.unique_id.map(LEADS), service=table.unique_id.map(SERVICES))


def weeks(weekday, last):
    stamps = pd.date_range(end=last, periods=117, freq=f"W-{weekday}")
    return pd.DataFrame({"ds": stamps, "y": np.random.default_rng(0).normal(70, 0.1, 117)})


def fiscal(first, step="D"):
    """A 4-4-5 calendar of a year, with a row for each day or week."""
    stamps = pd.date_range(first, periods=364 if step == "D" else 52, freq=step)
    ends = np.cumsum([4, 4, 5] * 4) * 7
    return pd.DataFrame(
        {
            "day": stamps,
            "period": [f"P{1 + np.searchsorted(ends, days, 'right')}" for days in (stamps - stamps[0]).days],
        }
    )


def test_each_series_gets_its_own_lead_time_and_service_level():
    zoo = tercet.Zoo(12).fit(stocked())
    own = zoo.predict(over="lead", quantiles=["service", 0.7])
    for item, rows in own.groupby("unique_id"):
        same = zoo.predict(over=LEADS[item], quantiles=[SERVICES[item], 0.7]).query("unique_id == @item")
        names = ["forecast", "forecast-lo-80", "forecast-q-70"]
        np.testing.assert_allclose(
            rows[[*names, "forecast-q-service"]], same[[*names, f"forecast-q-{100 * SERVICES[item]:g}"]]
        )


def test_a_backtest_scores_each_series_own_level():
    result = tercet.backtest(tercet.Zoo(12), stocked(), windows=8, quantiles="service")
    covered = result.scores_by_series.query("model == 'zoo'").set_index("unique_id")["coverage-q-service"]
    np.testing.assert_allclose(covered[list(SERVICES)], list(SERVICES.values()), atol=0.13)
    totals = tercet.backtest(tercet.Zoo(12), stocked(), windows=1, over="lead").forecasts
    assert totals.groupby("unique_id").size().tolist() == [6, 4, 2, 1]


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"lead": 0}, {"over": "lead"}, "'lead', whose value for series .* at least 1"),
        ({"lead": 2.5}, {"over": "lead"}, "whole number"),
        ({"lead": np.nan}, {"over": "lead"}, "is blank"),
        ({"lead": np.arange(800)}, {"over": "lead"}, "changes within a series"),
        ({}, {"over": "leed"}, "neither a span"),
        ({"service": 95.0}, {"quantiles": "service"}, "a probability such as 0.95"),
        ({}, {"quantiles": "service", "hierarchy": []}, "sums have no value"),
        ({}, {"over": fiscal("2023-01-01")}, "no period for 2024-03-12"),
        ({}, {"over": fiscal("2024-03-04")}, "no period for 2024-03-01"),
        ({}, {"over": {"ds": ["2024-03-01"] * 2, "period": [1, 2]}}, "one stamp in two periods"),
        ({}, {"over": {"week": [1, 2], "period": [1, 2]}}, "no column of stamps"),
    ],
)
def test_bad_columns_and_tables_are_refused(changes, options, cause):
    with pytest.raises(tercet.TercetError, match=cause):
        tercet.forecast(stocked().assign(**changes), 12, **options)


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -7), "firsts"])
def test_a_table_gives_fiscal_periods(rows):
    calendar = fiscal("2024-01-29")
    calendar = (
        calendar.drop_duplicates("period") if rows == "firsts" else calendar[::7][::-1] if rows.step else calendar
    )
    forecast = tercet.forecast(shop(), 59, over=calendar, hierarchy=[])[:2]
    assert forecast["period"].tolist() == ["P2", "P3"]
    assert forecast["ds"].astype(str).tolist() == ["2024-02-26", "2024-03-25"]
    np.testing.assert_allclose(forecast["forecast"], [2800, 3500], rtol=0.02)


def test_a_table_of_the_datas_own_weeks_keeps_them_whole():
    forecast = tercet.forecast(weeks("SAT", "2024-01-27"), 13, over=fiscal("2024-02-03", "W-SAT"))
    np.testing.assert_allclose(forecast["forecast"], [280, 280, 350], rtol=0.005)


@pytest.mark.parametrize(("weekday", "last"), [("MON", "2024-03-25"), ("SUN", "2024-03-31")])
def test_weeks_are_split_by_their_days_into_months(weekday, last):
    table = weeks(weekday, last)
    months = tercet.forecast(table, 13, over="1mo")
    np.testing.assert_allclose(
        months[["forecast", "forecast-lo-80", "forecast-hi-80"]].T, [[300, 310, 300]] * 3, rtol=0.005
    )
    assert months["ds"].dt.month.tolist() == [4, 5, 6]
    np.testing.assert_allclose(tercet.forecast(table, 13, over="1mo", how="mean")["forecast"], 70, rtol=0.005)


def test_a_month_counts_its_days_of_the_last_observed_week():
    table = pd.concat([weeks("MON", "2024-04-29").assign(unique_id=item) for item in "ab"])
    np.testing.assert_allclose(
        tercet.forecast(table, 8, over="1mo", hierarchy=[])["forecast"], [620, 600, 310, 300, 310, 300], rtol=0.005
    )
