"""A manager's questions on one series or sum: what is coming, why, how good it has been, and what looks wrong."""

from __future__ import annotations

import numpy as np

from tercet.cli.report import faults, reasons, words
from tercet.cli.report.charts import Chart
from tercet.cli.report.facts import Facts, Line, Record, Subject, Timed
from tercet.cli.report.words import between, card, lead, note, percent
from tercet.plot.bands import HIGH, LOW, levels_of
from tercet.plot.rows import Rows
from tercet.plot.words import counted, number

_ROWS_OF_A_MEMBER = 60
# A bias under this share of the actual values is not worth a sentence.
_NOTABLE_BIAS = 0.01


def answers(facts: Facts, subject: Subject) -> dict[str, str]:
    return {
        "coming": _coming(facts, subject),
        "why": reasons.why(facts, subject),
        "record": _record(facts, subject),
        "wrong": faults.wrong(facts, subject),
    }


def cards(facts: Facts, subject: Subject) -> str:
    """The answers at a glance."""
    shown = [
        _period_card(facts, subject),
        _peak_card(facts, subject),
        _error_card(subject),
        _alarm_card(facts, subject),
    ]
    return f"<div class=cards>{''.join(shown)}</div>"


def outlook(facts: Facts, subject: Subject) -> float:
    """The total or the mean of the horizon."""
    if subject.period is not None:
        return float(subject.period["forecast"][0])
    return float(getattr(np, facts.how)(subject.forecast.rows["forecast"]))


def change(facts: Facts, subject: Subject, first: int | None = None) -> float:
    """The horizon over as many steps from `first`, by default the last ones, less 1. NaN where that says nothing."""
    steps = len(subject.forecast.positions)
    first = subject.history.positions[-1] + 1 - steps if first is None else first
    earlier = subject.history.between(first, first + steps).values
    if len(earlier) < steps or np.isnan(earlier).mean() > 0.1 or not np.nanmean(earlier) > 0:
        return np.nan
    return outlook(facts, subject) / (steps if facts.how == "sum" else 1) / float(np.nanmean(earlier)) - 1


def _band_text(rows: Rows, row: int) -> str:
    """The narrowest band of one row."""
    levels = levels_of(rows)
    return f"{levels[0]}% likely: {between(rows[LOW + levels[0]][row], rows[HIGH + levels[0]][row])}" if levels else ""


def _period_card(facts: Facts, subject: Subject) -> str:
    positions = subject.forecast.positions
    length = facts.clock.length_text(len(positions))
    title = f"Total over {length}" if facts.how == "sum" else f"Average over {length}"
    band = "" if subject.period is None else _band_text(subject.period, 0)
    return card(title, number(outlook(facts, subject)), band)


def _peak_card(facts: Facts, subject: Subject) -> str:
    rows, positions = subject.forecast
    if len(positions) == 1:
        return ""
    peak = int(rows["forecast"].argmax())
    return card("Peak", number(rows["forecast"][peak]), facts.clock.text(int(positions[peak])))


def error_text(scores: dict[str, float]) -> str:
    """As a share of the actual values, unless they were all 0."""
    return percent(scores["wape"]) or number(scores["mae"])


def _error_card(subject: Subject) -> str:
    if (record := subject.record) is None or not record.is_telling:
        return ""
    mood = "good" if record.over_naive < 1 else "bad" if record.over_naive > 1 else ""
    return card("Past error", error_text(record.own), f"{error_text(record.naive)} for a naive forecast", mood=mood)


def _alarm_card(facts: Facts, subject: Subject) -> str:
    if facts.zoo is None or "wrong" in facts.failures:
        return ""
    events = faults.events_of(facts, subject.members)
    return card("Anomalies", f"{len(events):,}", f"in the last {faults.watched_text(facts, subject.members)}")


def forecast_chart(facts: Facts, subject: Subject, size: str) -> str:
    rows, positions = subject.forecast
    values, levels = rows["forecast"], levels_of(rows)
    past = subject.history.between(subject.history.positions[-1] + 1 - facts.recent, positions[0])
    year_ago = _year_ago(facts, subject)
    edges = [rows[side + level] for level in levels for side in (LOW, HIGH)]
    chart = Chart(facts.clock, [past.positions, positions], [past.values, values, year_ago.values, *edges])
    chart.shade(int(positions[0]))
    chart.line(*past, "actual", "Actual")
    for level in reversed(levels):
        chart.band(positions, rows[LOW + level], rows[HIGH + level], f"{words.listing(levels)}% band")
    chart.line(*year_ago, "earlier", "A year earlier")
    chart.line(positions, values, "forecast" if len(values) > 1 else "point", "Forecast")
    return chart.html("The history, the forecast and its bands", size)


def _year_ago(facts: Facts, subject: Subject) -> Line:
    """Last year's values of the horizon, moved on by that year. Within a day they say little, so hours get none."""
    positions, history = subject.forecast.positions, subject.history
    first = facts.clock.a_year_before(int(positions[0]))
    if first is None or facts.clock.noun not in ("day", "week", "month", "quarter"):
        return history.between(0, 0)
    earlier = history.between(first, first + positions[-1] + 1 - positions[0])
    return Line(earlier.positions + positions[0] - first, earlier.values)


def _coming(facts: Facts, subject: Subject) -> str:
    positions = subject.forecast.positions
    length, year_ago = facts.clock.length_text(len(positions)), facts.clock.a_year_before(int(positions[0]))
    changes = {f"the last {length.removeprefix('1 ')}": change(facts, subject)}
    if year_ago is not None and facts.clock.noun != "year":
        changes["a year earlier"] = change(facts, subject, year_ago)
    sides = {name: "above" if share >= 0 else "below" for name, share in changes.items() if np.isfinite(share)}
    compared = " and ".join(f"{percent(abs(changes[name]))} {side} {name}" for name, side in sides.items())
    verb = "adds up to" if facts.how == "sum" else "averages"
    sentence = f"The forecast {verb} {number(outlook(facts, subject))}"
    if compared:
        sentence += f", which is {compared}"
    most = words.MOST_ROWS if subject is facts.whole else _ROWS_OF_A_MEMBER
    table = words.folded("The forecast as a table", _forecast_table(facts, subject.forecast, most))
    return lead(f"{sentence}.") + forecast_chart(facts, subject, "tall") + table


def _forecast_table(facts: Facts, forecast: Timed, most: int) -> str:
    rows, levels = forecast.rows.take(np.arange(len(forecast.rows))[:most]), levels_of(forecast.rows)
    columns = [map(facts.clock.text, forecast.positions[:most].tolist()), map(number, rows["forecast"])]
    columns += [map(between, rows[LOW + level], rows[HIGH + level]) for level in levels]
    header = ["Time", "Forecast", *(f"{level}% band" for level in levels)]
    return words.table(header, zip(*columns, strict=True)) + words.first_of(most, len(forecast.rows))


def _record(facts: Facts, subject: Subject) -> str:
    if (record := subject.record) is None:
        reason = facts.failures.get("record", "its windows hold no value of this series")
        return note(f"There is none: {reason}.")
    rows, positions = record.points
    shown = positions > positions[-1] - 2 * facts.recent
    rows, positions, levels = rows.take(shown), positions[shown], levels_of(rows)[:1]
    actual, values = rows[rows.before("forecast")[-1]], rows["forecast"]
    edges = [rows[side + level] for level in levels for side in (LOW, HIGH)]
    chart = Chart(facts.clock, [positions], [actual, values, *edges])
    chart.line(positions, actual, "actual", "Actual")
    for level in levels:
        chart.band(positions, rows[LOW + level], rows[HIGH + level], f"{level}% band")
    chart.line(positions, values, "earlier-forecast", "Forecast at the time")
    return lead(_verdict(facts, subject, record)) + chart.html("Earlier forecasts beside what happened")


def _verdict(facts: Facts, subject: Subject, record: Record) -> str:
    rows, own = record.points.rows, record.own
    if not record.is_telling:
        return (
            f"Only {counted(int(own['rows']), 'value')} could be scored, which is too few to say how good it has been."
        )
    runs, length = len(set(rows.text("cutoff"))), facts.clock.length_text(len(subject.forecast.positions))
    share = f", or {percent(own['wape'])}" if np.isfinite(own["wape"]) else ""
    text = f"In {counted(runs, 'earlier forecast')} of {length}, each made from what was known then, "
    text += f"the average miss was {number(own['mae'])}{share}, over {own['rows']:,.0f} values. "
    if np.isfinite(ratio := record.over_naive):
        size = f"{percent(1 - ratio)} less than" if ratio < 1 else f"{percent(ratio - 1)} more than"
        text += f"That is {size} a naive forecast's, which repeats the last season. "
    if levels := levels_of(rows):
        text += f"The {levels[0]}% band held {own[f'coverage-{levels[0]}']:.0%} of the values. "
    bias = own["bias"] / own["mae"] * own["wape"] if own["mae"] > 0 else 0
    if abs(bias) >= _NOTABLE_BIAS:
        text += f"Forecasts ran {percent(abs(bias))} {'high' if bias > 0 else 'low'}."
    return text.strip()
