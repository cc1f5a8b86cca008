"""What looks wrong: recent anomalies, and the breaks in the history that the model looks past."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from tercet.cli.report import words
from tercet.cli.report.charts import Chart
from tercet.cli.report.facts import Event, Facts, Subject
from tercet.cli.report.words import lead, note
from tercet.plot.colours import GREY, KINDS
from tercet.plot.rows import series_name
from tercet.plot.words import counted, number

_MOST_ROWS = 10
_NOUNS = {"noise": "noisy spell", "stuck": "stuck value"}


class Break(NamedTuple):
    first: int
    steps: int
    kind: str
    series: int


def events_of(facts: Facts, members: Sequence[int]) -> list[Event]:
    """The strongest first."""
    events = [event for index in members for event in facts.events.get(index, [])]
    return sorted(events, key=lambda event: -event.score)


def watched_text(facts: Facts, members: Sequence[int]) -> str:
    longest = max(len(facts.history(index).values) for index in members)
    return facts.clock.length_text(min(facts.watched, longest))


def wrong(facts: Facts, subject: Subject) -> str:
    if subject.is_sum:
        return of_many(facts, subject.members)
    events = events_of(facts, subject.members)
    if not events:
        return _sentence(facts, subject.members, events) + _breaks(facts, subject.members)
    end = subject.history.positions[-1] + 1
    past = subject.history.between(end - facts.watched, end)
    chart = Chart(facts.clock, [past.positions], [past.values, *(event.points.values for event in events)])
    chart.line(*past, "quiet", "Actual")
    for event in events:
        chart.stroke(*event.points, KINDS.get(event.kind, GREY), event.kind)
    picture = chart.html("Recent values, with their anomalies", "short")
    tables = _events_table(facts, subject.members, events) + _breaks(facts, subject.members)
    return _sentence(facts, subject.members, events) + picture + tables


def of_many(facts: Facts, members: Sequence[int]) -> str:
    events = events_of(facts, members)
    return _sentence(facts, members, events) + _events_table(facts, members, events) + _breaks(facts, members)


def _sentence(facts: Facts, members: Sequence[int], events: Sequence[Event]) -> str:
    if facts.zoo is None:
        return note("Only the zoo looks for anomalies.")
    if "wrong" in facts.failures:
        return note(f"No anomalies could be looked for: {facts.failures['wrong']}.")
    length = watched_text(facts, members)
    if not events:
        return lead(f"Nothing stands out in the last {length}.")
    counts = Counter(each.kind for each in events).most_common()
    kinds = words.listing([counted(count, _NOUNS.get(kind, kind)) for kind, count in counts])
    where = f", in {len({event.series for event in events}):,} of {len(members):,} series" if len(members) > 1 else ""
    return lead(f"The last {length} had {kinds}{where}.")


def _events_table(facts: Facts, members: Sequence[int], events: Sequence[Event]) -> str:
    rows = []
    for event in events[:_MOST_ROWS]:
        kind = f'<i class=spot style="background:{KINDS.get(event.kind, GREY)}"></i>{escape(event.kind)}'
        figures = [number(event.actual), number(event.expected), f"{event.score:.1f}"]
        rows.append((event.series, [facts.clock.span_text(event.points.positions), kind, *figures]))
    table = _table(facts, members, ["When", "Kind", "Actual", "Expected", "Score"], rows)
    return table + note(f"The strongest {_MOST_ROWS}.") if len(events) > _MOST_ROWS else table


def _breaks(facts: Facts, members: Sequence[int]) -> str:
    found = []
    for index in members:
        if (own := facts.breaks.get(index)) is not None:
            columns = own.positions.tolist(), own.rows["rows"].astype(int).tolist(), own.rows.text("kind")
            found += [Break(*fields, index) for fields in zip(*columns, strict=True)]
    if not found:
        return ""
    rows = [
        (each.series, [facts.clock.span_text(np.array([each.first, each.first + max(each.steps, 1) - 1])), each.kind])
        for each in sorted(found, reverse=True)[:_MOST_ROWS]
    ]
    more = note(f"The latest {_MOST_ROWS}.") if len(found) > _MOST_ROWS else ""
    table = _table(facts, members, ["When", "Kind"], rows)
    return words.folded(f"The model looks past {counted(len(found), 'break')} in the history", table + more)


def _table(facts: Facts, members: Sequence[int], header: list[str], rows: Sequence[tuple[int, list[str]]]) -> str:
    """Each row comes with its series, which is named where there are several."""
    if not rows:
        return ""
    if len(members) == 1:
        return words.table(header, (cells for _, cells in rows), 2)
    return words.table(["Series", *header], ([_link(facts, series), *cells] for series, cells in rows), 3)


def _link(facts: Facts, series: int) -> str:
    subject = facts.series.get(series)
    return words.link(series_name(facts.keys[series]), None if subject is None else f"{subject.anchor}-wrong")
