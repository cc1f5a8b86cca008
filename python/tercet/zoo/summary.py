"""What a fitted zoo found, in words."""

from collections import Counter
from html import escape

from tercet import _core, options
from tercet.tables import Batch

_SHOWN_ENTRIES = 12

Line = tuple[str, str]


def describe(batch: Batch, core: _core.Zoo, threads: int | None) -> list[Line]:
    """Labelled lines."""
    layout, series, profiles = batch.layout, len(batch.panel), core.profiles(threads).columns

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
    if profiles["effects"].any():
        lines.append(("Effects", f"{profiles['effects'].mean():.3g}" + (" a series on average" if series > 1 else "")))
    if profiles["intermittent"].any():
        lines.append(("Intermittent", among(profiles["intermittent"].sum())))
    if batch.options.country:
        lines.append(("Holidays", batch.options.country))
    if layout.attributes:
        lines.append(("Alike by", options.listed(layout.attributes)))
    # The rivals' prices and promotions come after the table's own predictors.
    roles = [
        f"'{each.name}': {'holiday' if each.name == layout.holiday else each.kind}, {reach}"
        for each, reach in zip(layout.predictors, core.reaches(), strict=False)
    ]
    return [
        *lines,
        *_listed("Predictors", roles),
        *_listed("Breaks", _breaks(batch, core.breaks(threads))),
        *_listed("Left out", [f"'{name}': {reason}" for name, reason in layout.left_out.items()]),
        *_listed("Skipped", [f"{options.listed(each.key)}: {each.reason}" for each in batch.skipped]),
    ]


def _listed(label: str, entries: list[str]) -> list[Line]:
    more = [f"and {len(entries) - _SHOWN_ENTRIES:,} more"] if len(entries) > _SHOWN_ENTRIES else []
    return [(label if place == 0 else "", text) for place, text in enumerate(entries[:_SHOWN_ENTRIES] + more)]


def _breaks(batch: Batch, found: _core.Report) -> list[str]:
    """A line for each kind, with its count and the latest of them."""
    (codes, kinds), lines = found.columns["kind"], []
    for code, kind in enumerate(kinds):
        (own,) = (codes == code).nonzero()
        latest = own[found.positions[own].argmax()]
        when, rows = batch.layout.grid.position_text(found.positions[latest]), found.columns["rows"][latest]
        where = f" in {batch.panel.label(found.series[latest])}" if len(batch.panel) > 1 else ""
        count = f" ({len(own):,}), the latest" if len(own) > 1 else ""
        lines.append(f"{kind}{count}{where} " + (f"for {rows:,} steps from {when}" if rows > 1 else f"at {when}"))
    return lines


def as_text(title: str, lines: list[Line]) -> str:
    return "\n".join([title, *(f"  {label:<13}{text}" for label, text in lines)])


def as_html(title: str, lines: list[Line]) -> str:
    left = 'style="text-align: left"'
    rows = "".join(f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>" for label, text in lines)
    return f"<table><caption {left}>{escape(title)}</caption>{rows}</table>"
