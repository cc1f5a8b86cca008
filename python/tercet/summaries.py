"""What a fitted model found, as labelled lines."""

from collections.abc import Sequence
from html import escape

from tercet import options
from tercet.tables import Batch

_SHOWN_ENTRIES = 12

Line = tuple[str, str]
# The series, the position, the kind and the rows.
Break = tuple[int, int, str, int]


def of_table(batch: Batch) -> list[Line]:
    series = len(batch.panel)
    return [
        ("Target", options.listed(batch.layout.targets) + (f", {series:,} series" if series > 1 else "")),
        ("Frequency", str(batch.layout.grid)),
    ]


def set_aside(batch: Batch, breaks: Sequence[Break]) -> list[Line]:
    return [
        *listed("Breaks", _by_kind(batch, breaks)),
        *listed("Left out", [f"'{name}': {reason}" for name, reason in batch.layout.left_out.items()]),
        *listed("Skipped", [f"{options.listed(each.key)}: {each.reason}" for each in batch.skipped]),
    ]


def listed(label: str, entries: list[str]) -> list[Line]:
    more = [f"and {len(entries) - _SHOWN_ENTRIES:,} more"] if len(entries) > _SHOWN_ENTRIES else []
    return [(label if place == 0 else "", text) for place, text in enumerate(entries[:_SHOWN_ENTRIES] + more)]


def _by_kind(batch: Batch, breaks: Sequence[Break]) -> list[str]:
    """A line for each kind, with its count and the latest of them."""
    lines = []
    for kind in dict.fromkeys(each[2] for each in breaks):
        own = [each for each in breaks if each[2] == kind]
        series, position, _, rows = max(own, key=lambda each: each[1])
        when = batch.layout.grid.position_text(position)
        where = f" in {batch.panel.label(series)}" if len(batch.panel) > 1 else ""
        count = f" ({len(own):,}), the latest" if len(own) > 1 else ""
        lines.append(f"{kind}{count}{where} " + (f"for {rows:,} steps from {when}" if rows > 1 else f"at {when}"))
    return lines


def as_text(title: str, lines: list[Line]) -> str:
    return "\n".join([title, *(f"  {label:<13}{text}" for label, text in lines)])


def as_html(title: str, lines: list[Line]) -> str:
    left = 'style="text-align: left"'
    rows = "".join(f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>" for label, text in lines)
    return f"<table><caption {left}>{escape(title)}</caption>{rows}</table>"
