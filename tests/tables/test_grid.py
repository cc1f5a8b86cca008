"""The grid that is found in stamps, checked against pandas' own calendars."""

import datetime

import numpy as np
import pandas as pd
import pytest

from tercet import DataError, OptionError

from .samples import assert_stamps, days, panel, series, stamps

REGULAR = [
    ("2024-01-01", "250ms", None, "250 milliseconds"),
    ("2024-01-01 00:00:07", "10s", None, "10 seconds"),
    ("2024-01-01", "7min", None, "7 minutes"),
    ("2024-01-01 00:10", "h", None, "1 hour"),
    ("2024-01-01", "h", "Asia/Kolkata", "1 hour, Asia/Kolkata"),
    ("2024-03-29", "h", "Europe/Berlin", "1 hour, Europe/Berlin"),
    ("2024-10-25 02:00", "h", "Europe/Berlin", "1 hour, Europe/Berlin"),
    ("2024-04-06", "30min", "Australia/Lord_Howe", "30 minutes, Australia/Lord_Howe"),
    ("2024-03-01", "D", "America/New_York", "1 day, America/New_York"),
    ("2024-02-11 06:00", "D", "Europe/London", "1 day, Europe/London"),
    ("1950-01-01", "2D", None, "2 days"),
    ("2024-01-01", "B", None, "1 day, Monday to Friday"),
    ("2024-01-01", "B", "Europe/Paris", "1 day, Monday to Friday, Europe/Paris"),
    ("2024-01-01", pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"), None, "1 day, Mon/Tue/Wed/Thu/Sun"),
    ("2024-01-01", pd.offsets.CustomBusinessDay(weekmask="Mon Wed Fri"), None, "1 day, Mon/Wed/Fri"),
    ("2024-01-01 09:00", "bh", None, "1 hour, Monday to Friday, 09:00 to 16:00"),
    ("2024-01-01", "W-WED", None, "1 week, on Wednesdays"),
    ("2024-01-01", "2W-SUN", "Europe/Berlin", "2 weeks, on Sundays, Europe/Berlin"),
    ("2024-01-01", "28D", None, "4 weeks, on Mondays"),
    ("2024-01-01", "30D", None, "30 days"),
    ("1949-01-01", "MS", None, "1 month, on day 1"),
    ("2020-01-01", "MS", "Europe/Berlin", "1 month, on day 1, Europe/Berlin"),
    ("2020-02-29", "ME", None, "1 month, on the last day"),
    ("2020-01-15 12:00", pd.DateOffset(months=1), None, "1 month, on day 15"),
    ("2020-01-01", "BMS", None, "1 month, on the first weekday"),
    ("2020-01-01", "BME", None, "1 month, on the last weekday"),
    ("2020-01-01", "WOM-3FRI", None, "1 month, on the third Friday"),
    ("2020-01-01", pd.offsets.LastWeekOfMonth(weekday=5), None, "1 month, on the last Saturday"),
    ("2000-01-01", "QS-FEB", None, "1 quarter, on day 1"),
    ("2000-01-01", "QE", None, "1 quarter, on the last day"),
    ("2000-01-01", "6MS", None, "2 quarters, on day 1"),
    ("1700-01-01", "YS", None, "1 year, on day 1"),
    ("1900-01-01", "YE-JUN", None, "1 year, on the last day"),
]


@pytest.mark.parametrize(("start", "freq", "zone", "description"), REGULAR)
def test_the_grid_continues_the_stamps(kind, start, freq, zone, description):
    ds = stamps(start, 80, freq, zone)
    batch = kind.read(series(ds[:45]), horizon=35)
    assert str(batch.layout.grid) == description
    assert_stamps(kind.keys(batch), ds[45:])


@pytest.mark.parametrize(("start", "freq", "zone", "description"), REGULAR)
def test_moments_are_those_of_the_local_clock(start, freq, zone, description, pandas):
    ds = stamps(start, 80, freq, zone)
    batch = pandas.read(series(ds))
    day, _, second, weekday, month, day_of_month = np.array(batch.layout.grid.moments(batch.panel.starts()[0], 80)).T
    assert list(day) == [(stamp.date() - datetime.date(1970, 1, 1)).days for stamp in ds]
    assert list(second) == list(ds.hour * 3600 + ds.minute * 60 + ds.second)
    assert (list(weekday), list(month), list(day_of_month)) == (list(ds.day_of_week), list(ds.month), list(ds.day))


@pytest.mark.parametrize(
    ("freq", "cycles"),
    [
        ("30min", (48, 336, 48)),
        ("D", (1, 7, 7)),
        ("B", (1, 5, 5)),
        ("bh", (8, 40, 8)),
        ("W", (None, 1, 52)),
        ("QS", (None, None, 4)),
    ],
)
def test_cycles(pandas, freq, cycles):
    grid = pandas.read(series(stamps("2024-01-01 09:00", 200, freq))).layout.grid
    assert (grid.per_day, grid.per_week, grid.season) == cycles


@pytest.mark.parametrize(
    ("freq", "zone"), [("30min", "Europe/Berlin"), ("h", "Asia/Kathmandu"), ("bh", "Europe/Berlin")]
)
def test_slots_are_local_times_of_day(pandas, freq, zone):
    ds = stamps("2024-10-21 09:10", 400, freq, zone)
    batch = pandas.read(series(ds))
    grid = batch.layout.grid
    slots = [moment[1] for moment in grid.moments(batch.panel.starts()[0], len(ds))]
    assert [grid.slot_text(slot) for slot in slots] == list(ds.strftime("%H:%M"))


@pytest.mark.parametrize("freq", ["h", "D", "W", "MS", "ME", "QS", "YS"])
@pytest.mark.parametrize("start", ["2023-01-31", "2023-02-01", "2023-07-01"])
def test_two_rows_are_enough(pandas, start, freq):
    ds = stamps(start, 6, freq)
    assert_stamps(pandas.keys(pandas.read(series(ds[:2]), horizon=4)), ds[2:])


def test_one_row_takes_its_step_from_freq_or_future(pandas):
    ds = stamps("2024-01-31", 3, "ME")
    assert_stamps(pandas.keys(pandas.read(series(ds[:1]), horizon=2, freq="1mo")), ds[1:])
    assert_stamps(pandas.keys(pandas.read(series(ds[:1]), pd.DataFrame({"ds": ds[1:]}))), ds[1:])
    with pytest.raises(DataError, match="freq="):
        pandas.read(series(ds[:1]), horizon=2)


def test_steps_of_several_hours_keep_to_the_clock_or_not_as_the_data_does(pandas):
    for ds in (
        stamps("2024-03-20", 900, "6h").tz_localize("Europe/Berlin"),
        stamps("2024-03-20", 900, "6h", "Europe/Berlin"),
    ):
        assert_stamps(pandas.keys(pandas.read(series(ds[:100]), horizon=800)), ds[100:])


def test_a_midnight_that_the_clocks_skip(pandas):
    ds = stamps("2017-10-01", 420, "D").tz_localize("America/Sao_Paulo", nonexistent="shift_forward")
    assert_stamps(pandas.keys(pandas.read(series(ds[:30]), horizon=390)), ds[30:])
    assert len(pandas.read(series(ds.tz_localize(None).normalize()), tz="America/Sao_Paulo").panel.values(0)) == 420


def test_a_short_saturday(pandas):
    ds = stamps("2024-01-01", 24 * 7 * 7, "h")
    ds = ds[(ds.hour >= 9) & (ds.hour < np.where(ds.day_of_week == 5, 13, 18)) & (ds.day_of_week < 6)]
    assert_stamps(pandas.keys(pandas.read(series(ds[:-49]), horizon=49)), ds[-49:])


def test_an_outage_is_not_a_closing_time(pandas):
    ds = stamps("2024-01-01", 24 * 9, "h")
    assert str(pandas.read(series(ds[ds.day != 3])).layout.grid) == "1 hour"
    assert str(pandas.read(days(12).drop(index=[2])).layout.grid) == "1 day"


@pytest.mark.parametrize("length", [3, 5, 10, 40])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_rows_absent_at_random_close_nothing(pandas, length, share):
    ds = stamps("2024-01-01", 1440 * length, "min")
    assert str(pandas.read(series(ds).sample(frac=share, random_state=0)).layout.grid) == "1 minute"


@pytest.mark.parametrize(("freq", "count"), [("B", 7), ("bh", 8 * 6)])
def test_one_weekend_shows_business_days(pandas, freq, count):
    assert "Monday to Friday" in str(pandas.read(series(stamps("2024-01-01 09:00", count, freq))).layout.grid)


def test_weekly_and_monthly_prices_that_holidays_moved(pandas):
    for freq in ("W-FRI", "BME"):
        ds = stamps("2020-01-01", 60, freq)
        moved = ds - pd.to_timedelta(np.isin(np.arange(60), [13, 30]).astype(int), "D")
        batch = pandas.read(series(moved[:55]), horizon=5)
        assert not np.isnan(batch.panel.values(0)).any()
        assert_stamps(pandas.keys(batch), ds[55:])


@pytest.mark.parametrize(("one", "other"), [("W-MON", "W-SUN"), ("QE-DEC", "QE-JAN"), ("MS", "ME")])
def test_each_series_keeps_its_own_anchor(kind, one, other):
    a, b = stamps("2020-01-01", 33, one), stamps("2020-01-01", 23, other)
    batch = kind.read(panel(a=series(a[:30]), b=series(b[:20])), horizon=3)
    assert_stamps(kind.keys(batch), [*a[30:], *b[20:]])


def test_a_monthly_series_among_daily_ones_is_refused(pandas):
    with pytest.raises(DataError, match=r"series 'b'.*1 month apart.*1 day"):
        pandas.read(panel(a=days(400), b=series(stamps("2024-01-01", 12, "MS"))))


def test_one_stray_stamp_is_named(kind):
    table = series(stamps("2024-01-01", 100, "h"))
    table.loc[40, "ds"] += pd.Timedelta("17min")
    with pytest.raises(DataError, match=r"2024-01-02 16:17 \(row 40\).*aggregate="):
        kind.read(table)


def test_local_midnights_kept_in_utc_ask_for_their_zone(pandas):
    ds = stamps("2024-01-01", 200, "D", "Europe/Berlin").tz_convert("UTC")
    with pytest.raises(DataError, match="tz="):
        pandas.read(series(ds))
    assert_stamps(pandas.keys(pandas.read(series(ds[:60]), horizon=140, tz="Europe/Berlin")), ds[60:])


def test_stamps_that_were_once_floats(pandas):
    ds = stamps("2024-01-01", 100, "h")
    serials = 45292 + np.arange(100) / 24
    nanos = ((serials - 25569) * 86400e9).astype(np.int64)
    assert (nanos != ds.as_unit("ns").asi8).any()
    assert_stamps(pandas.keys(pandas.read(series(pd.to_datetime(nanos[:90])), horizon=10)), ds[90:])


@pytest.mark.parametrize(
    ("freq", "spellings"),
    [
        ("D", ["D", "1d", "24h", "daily", "1 day", datetime.timedelta(1), pd.offsets.Day(), np.timedelta64(1, "D")]),
        ("90min", ["90min", "90m", "90T", "1h30m", "5400s", pd.Timedelta("90min")]),
        ("MS", ["MS", "M", "1mo", "monthly", pd.offsets.MonthBegin()]),
        ("QE", ["QE-DEC", "Q", "1q", "3mo"]),
        ("W", ["W", "W-SUN", "1w", "7D"]),
        ("B", ["B", "D"]),
    ],
)
def test_spellings_of_freq(pandas, freq, spellings):
    table = series(stamps("2024-01-01", 30, freq))
    for spelling in spellings:
        assert pandas.read(table, freq=spelling).layout.grid == pandas.read(table).layout.grid


def test_business_days_can_be_stated_before_any_weekend(pandas):
    assert_stamps(pandas.keys(pandas.read(days(4), horizon=2, freq="B")), ["2024-01-05", "2024-01-08"])


@pytest.mark.parametrize("freq", ["soon", "0h", "-1d", "1.5h", "1d-XYZ", "9" * 30 + "d", "99999999y", 0, 7, 1.5, ["D"]])
def test_a_freq_that_makes_no_sense(pandas, freq):
    with pytest.raises(OptionError, match="freq"):
        pandas.read(days(), freq=freq)


@pytest.mark.parametrize(
    ("last", "freq", "horizon", "steps"),
    [
        ("2024-03-30 23:00", "h", "1d", 23),
        ("2024-10-26 23:00", "h", "1d", 25),
        ("2024-10-26 23:00", "h", "24h", 24),
        ("2024-01-31", "D", "1mo", 29),
        ("2024-01-05", "B", "1w", 5),
        ("2024-01-05", "D", "6B", 10),
        ("2024-01-31", "ME", "1y", 12),
        ("2024-01-01", "YS", "1y", 1),
    ],
)
def test_a_span_follows_the_local_clock(pandas, last, freq, horizon, steps):
    ds = pd.date_range(end=last, periods=30, freq=freq, tz="Europe/Berlin")
    assert len(pandas.keys(pandas.read(series(ds), horizon=horizon))) == steps


def test_a_span_shorter_than_a_step(pandas):
    with pytest.raises(OptionError, match=r"'12m'.*1 month"):
        pandas.read(series(stamps("2024-01-01", 30, "MS")), horizon="12m")
