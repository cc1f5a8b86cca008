"""Why a forecast is what it is: the parts of each step, the peak's waterfall, and the effects that were learned."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tercet.cli.report import bars, words
from tercet.cli.report.bars import Bar
from tercet.cli.report.charts import Chart
from tercet.cli.report.facts import Facts, Subject
from tercet.cli.report.words import between
from tercet.plot.colours import EVENTS, LEVEL, SEASON
from tercet.plot.explanations import UNITS
from tercet.plot.rows import Rows, ranked_sums
from tercet.plot.words import effect_size, number
from tercet.tables import Floats

# What a hierarchy's forecast has beyond its series' own, since it is a mean and is made to add up.
RECONCILED = "(reconciliation)"
_MOST_BARS, _MOST_LAYERS, _MOST_LABELS, _MOST_NAMED = 120, 7, 6, 3
_MOST_EFFECTS = 9
# A move under this share of the forecast is not worth a sentence.
_NOTABLE = 0.01
# A label takes about this share of the width, and goes only to an event of this share of the height.
_LABEL_ROOM, _LEAST_LABELLED = 0.13, 0.04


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
    if RECONCILED in parts:
        moves += words.note(f"{RECONCILED} is what it takes for the series and their sums to add up, as means.")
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
    """The level, the season, and the named things that move the horizon's total or mean the most."""
    forecast, over = np.abs(subject.forecast.rows["forecast"]), getattr(np, facts.how)
    sentences = []
    if (level := parts.get(LEVEL)) is not None:
        is_flat = abs(level[-1] - level[0]) <= _NOTABLE * forecast.mean()
        course = f"is {number(level.mean())}" if is_flat else f"goes from {between(level[0], level[-1])}"
        sentences.append(f"The level {course}{f' per {facts.clock.noun}' if facts.how == 'sum' else ''}.")
    if SEASON in parts and np.ptp(season := parts[SEASON]) > _NOTABLE * forecast.mean():
        sentences.append(f"The season adds {number(season.min(), '+')} to {number(season.max(), '+')}.")
    named = [name for name in parts if not name.startswith("(")]
    sums = ranked_sums(named, np.array([over(parts[name]) for name in named]))
    moves = [
        f"{name} {'adds' if value > 0 else 'takes off'} {number(abs(value))}"
        for name, value in list(sums.items())[:_MOST_NAMED]
        if abs(value) > _NOTABLE * over(forecast)
    ]
    if moves:
        sentences.append(f"{'In all' if facts.how == 'sum' else 'On average'}, {'; '.join(moves)}.")
    return " ".join(sentences)


def _moves(facts: Facts, subject: Subject, parts: dict[str, Floats]) -> str:
    """Stacked bars of what lifts or lowers each step from the level. A long horizon is averaged in stretches."""
    positions = subject.forecast.positions
    starts = np.arange(0, len(positions), -(-len(positions) // _MOST_BARS))
    sizes = np.diff([*starts, len(positions)])
    means = {name: np.add.reduceat(values, starts) / sizes for name, values in parts.items() if name != LEVEL}
    events = {name: values for name, values in means.items() if facts.palette.legend_name(name) == EVENTS}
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
    _name_events(chart, events, edges, ups[-1], downs[-1])
    return words.titled(f"What moves each {facts.clock.noun} from the level", chart.html("The parts of each step"))


def _name_events(chart: Chart, events: dict[str, Floats], edges: Floats, tops: Floats, bottoms: Floats) -> None:
    """Labels the largest events, each at its highest and its lowest bar, as far as there is room."""
    count, least = len(tops), _LEAST_LABELLED * (tops.max() - bottoms.min())
    room = int(np.ceil(_LABEL_ROOM * count))
    taken: list[tuple[int, bool]] = []
    extremes = [(name, int(find(values))) for name, values in events.items() for find in (np.argmax, np.argmin)]
    for name, bar in sorted(extremes, key=lambda each: -abs(events[each[0]][each[1]]))[:_MOST_LABELS]:
        above = bool(events[name][bar] > 0)
        is_crowded = any(abs(bar - other) <= room and above == side for other, side in taken)
        if is_crowded or abs(events[name][bar]) < least:
            continue
        ends = tops if above else bottoms
        # The text runs away from an end of the axis, or from a longer bar.
        left, right = np.abs(ends[max(bar - room // 2, 0) : bar + 1]), np.abs(ends[bar : bar + room // 2 + 1])
        if bar >= count - room // 2 or (right.max() > right[0] and bar >= room):
            chart.label(edges[bar + 1] - 0.1, ends[bar], name, "end", above=above)
        elif bar < room // 2 or (left.max() > left[-1] and bar < count - room):
            chart.label(edges[bar] + 0.1, ends[bar], name, "start", above=above)
        else:
            chart.label(edges[bar : bar + 2].mean(), ends[bar], name, "middle", above=above)
        taken.append((bar, above))


def _layers(columns: dict[str, Floats], events: dict[str, Floats]) -> dict[str, Floats]:
    """The largest columns one by one, then the others together, and then all events together."""
    ranked = sorted((name for name in columns if columns[name].any()), key=lambda name: -np.abs(columns[name]).sum())
    layers = {name: columns[name] for name in ranked[:_MOST_LAYERS]}
    if rest := ranked[_MOST_LAYERS:]:
        layers[f"{len(rest)} others"] = np.sum([columns[name] for name in rest], axis=0)
    if any(values.any() for values in events.values()):
        layers[EVENTS] = np.sum(list(events.values()), axis=0)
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
        # The season has no one size or sign, and the chart of moves shows it.
        if 2 * len(each) >= len(subject.members) and effect.column != SEASON:
            size, low, high = np.quantile(np.array(each)[:, 0], [0.5, 0.1, 0.9]) if subject.is_sum else each[0]
            colour = facts.palette.of(effect.column)
            found[effect] = Bar(effect.name, 0, size, colour, effect_size(size, effect.unit), (low, high))
    return found
