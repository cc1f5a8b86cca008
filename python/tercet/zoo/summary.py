"""What a fitted zoo found, in words."""

from collections import Counter
from html import escape
from typing import Any

from tercet import options
from tercet.tables import Batch

_SHOWN_COLUMNS = 12


def describe(batch: Batch, profiles: dict[str, Any], reaches: list[str]) -> list[tuple[str, str]]:
    """Labelled lines. `profiles` and `reaches` are the core's."""
    layout, series = batch.layout, len(batch.panel)

    def among(count: int) -> str:
        return ("yes" if count else "no") if count in (0, series) else f"in {count:,} of {series:,} series"

    codes, scales = profiles["scale"]
    used = Counter(scales[code] for code in codes.tolist()).most_common()
    models = int(profiles["models"].sum())
    lines = [
        ("Target", options.listed(layout.targets) + (f", {series:,} series" if series > 1 else "")),
        ("Frequency", str(layout.grid)),
        ("History", f"{profiles['rows'].sum():,} rows, of which {profiles['missing'].sum():,} are gaps"),
        ("Daily cycle", among(profiles["daily_cycle"].sum())),
        ("Scale", ", ".join(name if len(used) == 1 else f"{name} ({count:,})" for name, count in used)),
        ("Models", f"{models:,}, of {profiles['terms'].sum() / max(models, 1):.0f} terms on average"),
    ]
    if profiles["intermittent"].any():
        lines.append(("Intermittent", among(profiles["intermittent"].sum())))
    if batch.options.country:
        lines.append(("Holidays", batch.options.country))
    roles = [
        f"'{each.name}': {'holiday' if each.name == layout.holiday else each.kind}, {reach}"
        for each, reach in zip(layout.predictors, reaches, strict=True)
    ]
    left_out = [f"'{name}': {reason}" for name, reason in layout.left_out.items()]
    skipped = [f"{options.listed(each.key)}: {each.reason}" for each in batch.skipped]
    for label, entries in (("Predictors", roles), ("Left out", left_out), ("Skipped", skipped)):
        more = [f"and {len(entries) - _SHOWN_COLUMNS:,} more"] if len(entries) > _SHOWN_COLUMNS else []
        lines += [(label if place == 0 else "", text) for place, text in enumerate(entries[:_SHOWN_COLUMNS] + more)]
    return lines


def as_text(title: str, lines: list[tuple[str, str]]) -> str:
    return "\n".join([title, *(f"  {label:<13}{text}" for label, text in lines)])


def as_html(title: str, lines: list[tuple[str, str]]) -> str:
    left = 'style="text-align: left"'
    rows = "".join(f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>" for label, text in lines)
    return f"<table><caption {left}>{escape(title)}</caption>{rows}</table>"
