"""A fitted model keeps its holidays under another version of the `holidays` package."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tercet
from tercet.tables import calendars
from tercet.tables.countries import Holiday
from tercet.tables.known_holidays import Known, carried_on

# 0.2.0 saved it under holidays 0.60. Each of its series is 100, and 200 on one holiday.
SAVED = Path(__file__).parents[1] / "saved" / "v2" / "zoo_holidays.tercet"
PEAKS = [("DE", "2025-06-09"), ("GB", "2025-04-21"), ("IS", "2024-12-24")]
YEARS = range(2020, 2026)


def number(date):
    return int(np.datetime64(date, "D").astype(int))


def rows_before(country, peak):
    ds = np.arange(np.datetime64("2023-11-01"), np.datetime64(peak) - 3)
    earlier = np.array({"DE": ["2024-05-20"], "GB": ["2024-04-01"], "IS": ["2023-12-24"]}[country], "M8[D]")
    y = np.random.default_rng(0).normal(100, 2, len(ds)) * (1 + np.isin(ds, earlier))
    return pl.DataFrame({"unique_id": country, "ds": ds, "y": y})


def assert_peak(forecasts, country):
    assert forecasts.filter(unique_id=country)["forecast"].to_list() == pytest.approx(
        [100, 100, 100, 200, 100, 100, 100], rel=0.1
    )


@pytest.mark.parametrize(("country", "peak"), PEAKS)
def test_a_saved_model_keeps_its_effects_in_later_years(country, peak):
    assert_peak(tercet.load(SAVED).predict(rows_before(country, peak)), country)


@pytest.mark.parametrize(
    ("country", "peak", "name"), [("DE", "2025-06-09", "Whit Monday"), ("IS", "2024-12-24", "Christmas Eve")]
)
@pytest.mark.filterwarnings("ignore:2 series ended long before")
def test_an_effect_keeps_its_name_in_explanations_and_through_updates_and_saves(country, peak, name, tmp_path):
    zoo, rows = tercet.load(SAVED), rows_before(country, peak)
    parts = zoo.explain(rows, by="column").filter(column=name, ds=np.datetime64(peak).item())
    assert parts["contribution"].sum() == pytest.approx(100, rel=0.15)
    zoo.update(rows[:100]).save(tmp_path / "zoo")
    zoo = tercet.load(tmp_path / "zoo").update(rows[100:])
    assert_peak(zoo.predict(), country)
    assert zoo.effects().filter(unique_id=country, effect=name)["size"].item() == pytest.approx(100, rel=0.15)


def test_a_new_fit_of_a_stored_history_has_the_holidays_that_the_old_one_lacked():
    zoo = tercet.load(SAVED)
    stored = zoo._stored
    easter_monday = number("2023-04-10"), "Easter Monday"
    assert easter_monday not in stored.panel.calendar(1).holidays()
    assert easter_monday in zoo.update(zoo.history()[-1:])._stored.panel.calendar(1).holidays()


def test_a_holiday_that_the_package_has_lost_is_told_of(monkeypatch):
    public = calendars._public
    monkeypatch.setattr(calendars, "_public", lambda *of: [day for day in public(*of) if "Ascension" not in day.name])
    monkeypatch.setattr(calendars, "days_by_category", lambda *_: {})
    with pytest.warns(tercet.TercetWarning, match="no longer lists 'Ascension Day' for 'DE'"):
        tercet.load(SAVED).predict(rows_before(*PEAKS[0]))


def yearly(name, date):
    return [Holiday(number(f"{year}-{date}"), name) for year in YEARS]


def lunar(name, shift=0):
    return [Holiday(number("2020-08-01") + 354 * turn + shift, name) for turn in range(6)]


def carried(stored, public, **categories):
    """The holidays from 2024 on, for a model of the four years before, and the names that are lost."""
    span = range(number("2020-01-01"), number("2024-01-01"))
    known = Known(sorted(holiday for holiday in stored if holiday.day in span), span)
    found, lost = carried_on(known, YEARS, sorted(public), categories)
    assert [holiday for holiday in found if holiday.day in span] == known.holidays
    return {holiday for holiday in found if holiday.day not in span}, lost


def later(holidays):
    return {holiday for holiday in holidays if holiday.day >= number("2024-01-01")}


@pytest.mark.parametrize(
    ("stored", "public"),
    [
        (lunar("Feast"), lunar("Festival")),
        (lunar("Feast") + lunar("Feast", 1), lunar("Feast") + lunar("Second day", 1)),
        (lunar("Feast") + lunar("Second day", 1), lunar("Feast") + lunar("Feast", 1)),
        (yearly("Spring", "03-01") + yearly("Fall", "09-01"), yearly("Rest", "03-01") + yearly("Rest", "09-01")),
        (yearly("One", "03-01") + yearly("Other", "09-01"), yearly("Other", "03-01") + yearly("One", "09-01")),
        (lunar("Feast") + yearly("Flag", "08-01"), lunar("Festival") + yearly("Banner", "08-01")),
        (lunar("Feast"), lunar("Feast") + yearly("Seen as ordinary", "05-05")),
    ],
    ids=["renamed", "split", "merged run", "merged dates", "swapped", "met once", "added"],
)
def test_later_days_get_the_stored_names(stored, public):
    assert carried(stored, public) == (later(stored), [])


def test_corrected_dates_and_holidays_that_are_new_come_from_the_package():
    jubilee = Holiday(number("2025-06-02"), "Jubilee")
    assert carried(lunar("Feast"), [*lunar("Festival", 1), jubilee]) == ({*later(lunar("Feast", 1)), jubilee}, [])


def test_a_holiday_is_followed_into_another_category_and_brings_no_others_along():
    stored = lunar("Eastern feast")
    assert carried(stored, [], east=lunar("Feast"), west=lunar("Feast", 20)) == (later(stored), [])


def test_a_holiday_that_the_package_lacks_goes_on_if_its_rule_is_plain():
    sundays = [Holiday(day, "Sunday") for day in range(number("2020-01-05"), number("2026-01-01"), 7)]
    plain = yearly("Eve", "12-24") + sundays
    assert carried(plain + lunar("Feast"), []) == (later(plain), ["Feast"])


def test_a_holiday_that_was_abolished_ends_and_is_not_lost():
    stored = yearly("Old", "03-01")
    assert carried(stored, stored[:4], workday=stored[4:]) == (set(), [])
