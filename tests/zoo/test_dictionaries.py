"""A term of each dictionary is planted in noise, and the zoo must find it."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tercet
from reference import features as twin
from zoo.samples import frame, wander

ROWS = 1500
DAYS = pd.date_range("2019-01-01", periods=ROWS)
RNG = np.random.default_rng(0)
X, Z, NOISE = 15 + 6 * wander(RNG, ROWS, 0.5), wander(RNG, ROWS, 0.3), RNG.normal(size=ROWS)
SKY = RNG.choice(["cloud", "rain", "sun"], ROWS)
HOLIDAY = RNG.random(ROWS) < 0.04
OFF = HOLIDAY | (DAYS.day_of_week >= 5)
YEARS = 2 * np.pi * np.arange(ROWS) / 365.25
ECHO = np.r_[1, np.zeros(16), -0.8]

PLANTED = [
    ("identity", r"temp$", 3 * X, 3),
    ("time_offsets", r"temp\(t-11\)", 2 * np.roll(X, 11), 2),
    ("time_offsets", r"y\(t-17\)", lfilter([1], ECHO, NOISE) - NOISE, 0.8),
    ("weekday", r"DoW\(t\) = Wed", 5.0 * (DAYS.day_of_week == 2), 5),
    ("weekrest", r"DoW\(t\) ≤ Wed", 5.0 * (DAYS.day_of_week <= 2), 5),
    ("month", r"Month ≤ Mar", 6.0 * (DAYS.month <= 3), None),
    ("public_holiday", r"PublicHoliday\(t\)", -6.0 * OFF, -6),
    ("public_holiday", r"PublicHoliday\(t\+1\)", 4.0 * np.roll(OFF, -1), 4),
    ("periodic", r"(Sin|Cos)\(11\.[23]\d*, steps\)", 3 * np.sin(2 * np.pi * np.arange(ROWS) / 11.3), None),
    ("fourier", r"Fourier\(1, year\)", 4 * np.sin(2 * YEARS) + 3 * np.cos(3 * YEARS), None),
    ("piecewise_linear", r"max\(0, temp\(t\) - 1[89]", 3 * np.maximum(0, X - 18.5), None),
    ("simple_moving_average", r"SMA_temp\(t, w=12\)", 4 * twin.sma(X, 12), 4),
    ("exponential_moving_average", r"EMA_temp\(t, w=8\)", 4 * twin.ema(X, 8), 4),
    ("trend", r"Trend\(day\)", 0.05 * np.arange(ROWS), 0.05),
    ("one_hot", r"sky\(t\) = rain", 5.0 * (SKY == "rain"), 5),
    ("polynomial", r"\(temp\(t\) - [\d.]+\) × PublicHoliday\(t\)", (X - 15) * OFF, 1),
    ("polynomial", r"\(?(temp|wind)\(t\).* × \(?(temp|wind)\(t\)", (X - 15) * Z, 1),
]
# The filters follow a week and a line by themselves, and would share them with the planted term.
KNOWN_TO_FILTERS = {"weekday", "weekrest", "public_holiday", "trend"}
WITHOUT_FILTERS = [name for name in tercet._core.DICTIONARIES if name != "exponential_moving_average"]


def searching(**options):
    """Effects would take the calendar and the predictors before the search saw them."""
    return tercet.Zoo(effects=False, **options)


def planted(signal):
    return frame(100 + signal + NOISE, ahead=3, temp=X, wind=Z, sky=SKY, holiday=HOLIDAY)


@pytest.mark.parametrize(("dictionary", "pattern", "signal", "coefficient"), PLANTED, ids=[each[1] for each in PLANTED])
def test_a_planted_term_leads_the_model(dictionary, pattern, signal, coefficient):
    allowed = WITHOUT_FILTERS if dictionary in KNOWN_TO_FILTERS else None
    terms = searching(horizon=1, holiday="holiday", transformations=allowed).fit(planted(signal)).terms()
    leader = terms.iloc[0]
    assert re.match(pattern, leader["term"]), terms.head()
    assert leader["dictionary"] == dictionary
    if coefficient:
        assert leader["coefficient"] == pytest.approx(coefficient, rel=0.2)


def test_noise_gets_its_mean():
    terms = searching(horizon=1, holiday="holiday").fit(planted(0)).terms().set_index("term")
    assert terms.loc["Intercept", "coefficient"] == pytest.approx(100, rel=0.1)
    assert terms["normalised"].abs().max() < 0.1


def test_transformations_choose_among_the_dictionaries():
    zoo = searching(holiday="holiday", transformations=["identity", "one_hot"])
    terms = zoo.fit(planted(X + 5 * (SKY == "sun") + 4 * OFF)).terms()
    assert set(terms["dictionary"]) == {"intercept", "identity", "one_hot"}
    with pytest.raises(tercet.OptionError, match="piecewise_linear"):
        searching(transformations=["splines"])


@pytest.mark.parametrize("rows", [60, 400, ROWS])
@pytest.mark.parametrize("most", [1, 3, 8, 35])
def test_max_terms_holds(rows, most):
    table = planted(X + 3 * OFF + 5 * np.sin(YEARS) + np.roll(X, 1) * Z).tail(rows)
    assert searching(holiday="holiday", max_terms=most).fit(table).situations()["terms"].max() <= most


def test_max_lag_and_target_offsets_limit_what_terms_read():
    table = frame(lfilter([1], ECHO, NOISE) + X, ahead=1, temp=X)
    lags = searching(max_lag=5).fit(table).explain(by="term")["term"].str.extractall(r"\(t-(\d+)")[0].astype(int)
    assert (lags <= 5).all()
    assert not searching(target_offsets="none").fit(table).terms()["column"].str.contains("y").any()


def test_the_printed_terms_give_the_forecast():
    table = planted(X + 2 * np.maximum(0, X - 20) + 3 * OFF + np.roll(Z, 2) + 2 * (SKY == "sun"))
    rows = (
        searching(horizon=1, holiday="holiday", scale="linear", transformations=PRINTED_WHOLE)
        .fit(table)
        .explain(by="term")
        .query("dictionary != 'adjustment'")
    )
    matrix = tercet.kernels.feature_matrix(table, rows["term"].tolist(), time=table["ds"], holiday=HOLIDAY)
    # The target's centre in a product prints rounded, to a hundredth of its range or less.
    centred = rows["term"].str.contains(r"y\(t.*\) [+-] [\d.]+\)")
    assert (np.abs(matrix[-3] - rows["value"]) <= np.where(centred, 0.5, 1e-6) + 1e-7 * rows["value"].abs()).all()


PRINTED_WHOLE = [name for name in tercet._core.DICTIONARIES if name not in ("fourier", "trend")]


def test_two_columns_are_found_among_hundreds():
    rng = np.random.default_rng(3)
    noise = {f"x{number}": rng.normal(size=ROWS) for number in range(300)}
    table = frame(2 * noise["x77"] - 3 * np.roll(noise["x201"], 4) + NOISE, ahead=1, **noise)
    terms = searching().fit(table).terms()
    assert terms["term"].head(2).tolist() == ["x201(t-4)", "x77"]
