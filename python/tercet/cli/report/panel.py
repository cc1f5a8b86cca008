"""What the overview says of many series: the levels of a hierarchy, the worst series, and a list of them all."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tercet.cli.report import charts, faults, questions, words
from tercet.cli.report.facts import MOST_SERIES, Facts, Subject
from tercet.cli.report.words import lead, note, percent
from tercet.plot.words import number

_FEW = 10
_PREVIEWS = 6


def answers(facts: Facts) -> dict[str, str]:
    """What follows the answers on the total, or stands in for them where there is none."""
    series = list(facts.series.values())
    return {
        "coming": _sums(facts) if facts.subjects[0].is_sum else _previews(facts, series),
        "why": "",
        "record": _worst(facts, series),
        "wrong": "" if facts.whole else faults.of_many(facts, range(len(facts.keys))),
        "series": _index(facts, series),
    }


def _sums(facts: Facts) -> str:
    text = ""
    if facts.request.hierarchy is None:
        text = note("The total is a mean, reconciled with a forecast of the sum, so the series need not add up to it.")
    sums = [subject for subject in facts.subjects if subject.is_sum and subject is not facts.whole]
    return text + words.titled("The sums", _table(facts, sums) if sums else "")


def _previews(facts: Facts, series: Sequence[Subject]) -> str:
    reason = facts.failures.get("total", "the series are different columns, whose units may differ")
    pictures = (
        f"<div><h3>{words.link(each.name, each.anchor)}</h3>{questions.forecast_chart(facts, each, 'short')}</div>"
        for each in series[:_PREVIEWS]
    )
    more = f" These are the first {_PREVIEWS} series." if len(series) > _PREVIEWS else ""
    return note(f"There is no total: {reason}.{more}") + words.side_by_side(*pictures)


def _worst(facts: Facts, series: Sequence[Subject]) -> str:
    ratios = {each.anchor: each.record.over_naive for each in series if each.record}
    scored = [each for each in series if np.isfinite(ratios.get(each.anchor, np.nan))]
    if not scored:
        return (
            ""
            if facts.whole
            else note(f"There is none: {facts.failures.get('record', 'no series has enough values to score')}.")
        )
    better = sum(ratios[each.anchor] < 1 for each in scored)
    among = " that this page shows" if len(facts.keys) > MOST_SERIES else ""
    sentence = lead(f"The forecasts beat a naive one on {better:,} of the {len(scored):,} series{among}.")
    worst = sorted(scored, key=lambda each: -ratios[each.anchor])[:_FEW]
    return words.titled("The worst series, beside a naive forecast", sentence + _table(facts, worst, "-record"))


def _index(facts: Facts, series: Sequence[Subject]) -> str:
    text = "Each name opens that series' own page."
    if len(series) < len(facts.keys):
        text += f" These are the largest and the worst {len(series):,} of {len(facts.keys):,}."
    return note(text) + _table(facts, series)


def _table(facts: Facts, subjects: Sequence[Subject], section: str = "") -> str:
    header = [
        "Series",
        "Lately and ahead",
        "Total" if facts.how == "sum" else "Average",
        "Change",
        "Past error",
        "Naive",
    ]
    rows = []
    for each in subjects:
        shape = charts.sparkline(each.history.values[-facts.recent :], each.forecast.rows["forecast"])
        ahead = [number(questions.outlook(facts, each)), percent(questions.change(facts, each), "+")]
        errors = (
            ["", ""]
            if each.record is None or not each.record.is_telling
            else map(questions.error_text, (each.record.own, each.record.naive))
        )
        events = [str(len(faults.events_of(facts, each.members)) or "")] if facts.zoo else []
        name = words.link(each.name, each.anchor + section) + words.aside(each.description)
        rows.append([name, shape, *ahead, *errors, *events])
    return words.table([*header, "Anomalies"] if facts.zoo else header, rows, 2)
