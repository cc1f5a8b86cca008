"""Why a forecast is what it is: the parts of each step, the peak's waterfall, and the effects that were learned."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tercet.cli.report import bars, words
from tercet.cli.report.bars import Bar
from tercet.cli.report.charts import Chart
from tercet.cli.report.facts import Facts, Subject
from tercet.plot.colours import LEVEL, PURPLE
from tercet.plot.explanations import UNITS
from tercet.plot.rows import Rows, ranked_sums
from tercet.plot.words import effect_size, number
from tercet.tables import Floats

# What a hierarchy's forecast has beyond its series' own, since it is a mean and is made to add up.
RECONCILED = "(reconciliation)"
_EVENTS = "holidays and events"
_MOST_BARS, _MOST_LAYERS, _MOST_LABELS, _MOST_NAMED = 120, 7, 6, 3
_MOST_EFFECTS = 9
# Labels of events keep this share of the axis between them.
_LABEL_ROOM = 0.13


def why(facts: Facts, subject: Subject) -> str:
    if facts.zoo is None:
        return ""
    parts = _parts(facts, subject)
    if not parts:
        return words.note(f"The forecast could not be taken apart: {facts.failures.get('why', 'it has no parts')}.")
    rows, positions = subject.forecast
    peak = int(rows["forecast"].argmax())
    at_peak = ranked_sums(list(parts), np.array([values[peak] for values in parts.values()]))
    title = f"{'The peak' if len(positions) > 1 else 'The forecast'}, {facts.clock.text(int(positions[peak]))}"
    waterfall = words.titled(title, bars.waterfall(at_peak, facts.palette))
    moves = _moves(facts, subject, parts) if len(positions) > 1 else ""
    return (
        words.lead(_sentence(facts, subject, parts)) + moves + words.side_by_side(waterfall, _effects(facts, subject))
    )


def _parts(facts: Facts, subject: Subject) -> dict[str, Floats]:
    """What each column adds at each step. They add up to the forecast."""
    members = [facts.contributions[index] for index in subject.members if index in facts.contributions]
    if not members:
        return {}
    rows, positions = subject.forecast
    at = np.concatenate([each.positions for each in members])
    inside = np.isin(at, positions)
    shown = Rows.joined([each.rows for each in members]).take(inside)
    names, codes = shown.labels("column")
    used, slots = np.unique(codes, return_inverse=True)
    sums = np.zeros((len(used), len(positions)))
    np.add.at(sums, (slots, np.searchsorted(positions, at[inside])), shown["contribution"])
    parts = {names[code]: values for code, values in zip(used.tolist(), sums, strict=True)}
    rest = rows["forecast"] - sums.sum(axis=0)
    return parts if np.allclose(rest, 0, atol=1e-6 * np.abs(sums).max(initial=0)) else parts | {RECONCILED: rest}


def _sentence(facts: Facts, subject: Subject, parts: dict[str, Floats]) -> str:
    """The level, and the named things that move the horizon's total or mean the most."""
    over = getattr(np, facts.how)
    named = [name for name in parts if not name.startswith("(")]
    sums = ranked_sums(named, np.array([over(parts[name]) for name in named]))
    least = 1e-3 * over(np.abs(subject.forecast.rows["forecast"]))
    moves = [
        f"{name} {'adds' if value > 0 else 'takes off'} {number(abs(value))}"
        for name, value in list(sums.items())[:_MOST_NAMED]
        if abs(value) > least
    ]
    per = (
        ""
        if facts.clock.noun == "step" or facts.how != "sum"
        else f" {'an' if facts.clock.noun == 'hour' else 'a'} {facts.clock.noun}"
    )
    level = f"The level is {number(parts[LEVEL].mean())}{per}. " if LEVEL in parts else ""
    if not moves:
        return f"{level}No predictor, holiday or event moves the forecast much."
    return f"{level}{'Over the whole period' if facts.how == 'sum' else 'On average'}, {words.listing(moves)}."


def _moves(facts: Facts, subject: Subject, parts: dict[str, Floats]) -> str:
    """Stacked bars of what lifts or lowers each step from the level. A long horizon is averaged in stretches."""
    positions = subject.forecast.positions
    starts = np.arange(0, len(positions), -(-len(positions) // _MOST_BARS))
    sizes = np.diff([*starts, len(positions)])
    means = {name: np.add.reduceat(values, starts) / sizes for name, values in parts.items() if name != LEVEL}
    events = {name: values for name, values in means.items() if facts.palette.of(name) == PURPLE}
    layers = _layers({name: values for name, values in means.items() if name not in events}, events)
    if not layers:
        return ""
    stack = np.array(list(layers.values()))
    ups, downs = np.maximum(stack, 0).cumsum(axis=0), np.minimum(stack, 0).cumsum(axis=0)
    room = 0.08 * (ups[-1].max() - downs[-1].min()) * bool(events)
    chart = Chart(facts.clock, [positions], [ups[-1] + room, downs[-1] - room, np.zeros(1)])
    edges = np.r_[positions[starts], positions[-1] + 1] - 0.5
    for (name, values), up, down in zip(layers.items(), ups, downs, strict=True):
        ends = np.where(values > 0, up, down)
        chart.bars(edges, ends - values, ends, facts.palette.of(name), name)
    taken: list[tuple[int, bool]] = []
    for name in sorted(events, key=lambda name: -np.abs(events[name]).max())[:_MOST_LABELS]:
        bar = int(np.abs(events[name]).argmax())
        above = bool(events[name][bar] > 0)
        is_clear = all(abs(bar - other) > _LABEL_ROOM * len(starts) or above != side for other, side in taken)
        if is_clear and abs(events[name][bar]) > room / 2:
            chart.label(edges[bar : bar + 2].mean(), (ups if above else downs)[-1][bar], name, above=above)
            taken.append((bar, above))
    return words.titled(f"What moves each {facts.clock.noun} from the level", chart.html("The parts of each step"))


def _layers(columns: dict[str, Floats], events: dict[str, Floats]) -> dict[str, Floats]:
    """The largest columns one by one, then the others together, and then all events together."""
    ranked = sorted((name for name in columns if columns[name].any()), key=lambda name: -np.abs(columns[name]).sum())
    layers = {name: columns[name] for name in ranked[:_MOST_LAYERS]}
    if rest := ranked[_MOST_LAYERS:]:
        layers[f"{len(rest)} others"] = np.sum([columns[name] for name in rest], axis=0)
    if any(values.any() for values in events.values()):
        layers[_EVENTS] = np.sum(list(events.values()), axis=0)
    return layers


class _Effect(NamedTuple):
    unit: str
    column: str
    name: str


def _effects(facts: Facts, subject: Subject) -> str:
    """Those of predictors, which can be planned, come before those of the calendar."""
    found = _effect_bars(facts, subject)
    predictors = {each.name for each in facts.batch.layout.predictors} - {facts.batch.layout.holiday}
    ranked = sorted(found, key=lambda effect: (effect.column not in predictors, -abs(found[effect].end)))
    units = [unit for unit in UNITS if any(effect.unit == unit for effect in found)]
    content = ""
    for unit in units:
        most = _MOST_EFFECTS - len(units) if unit == units[0] else _MOST_NAMED
        kept = [found[effect] for effect in ranked if effect.unit == unit][:most]
        content += f"<h4>{UNITS[unit]}</h4>{bars.around_zero(sorted(kept, key=lambda bar: -bar.end))}"
    meaning = "The median series. Lines span 80% of the series." if subject.is_sum else "Lines are 95% intervals."
    return words.titled("Effects learned from the history", content + words.note(meaning)) if content else ""


def _effect_bars(facts: Facts, subject: Subject) -> dict[_Effect, Bar]:
    """A series' effects with their intervals. For a sum, those that half its series have, with the range of most."""
    figures: defaultdict[_Effect, list[Floats]] = defaultdict(list)
    for index in subject.members:
        if (rows := facts.effects.get(index)) is not None:
            effects = map(_Effect, rows.text("unit"), rows.text("column"), rows.text("effect"))
            for effect, row in zip(effects, np.c_[rows["size"], rows["lo"], rows["hi"]], strict=True):
                figures[effect].append(row)
    found = {}
    for effect, each in figures.items():
        if 2 * len(each) >= len(subject.members):
            size, low, high = np.quantile(np.array(each)[:, 0], [0.5, 0.1, 0.9]) if subject.is_sum else each[0]
            colour = facts.palette.of(effect.column)
            found[effect] = Bar(effect.name, 0, size, colour, effect_size(size, effect.unit), (low, high))
    return found
