"""What a fitted zoo found, in words."""

from collections import Counter

from tercet import _core, options, summaries
from tercet.summaries import Line
from tercet.tables import Batch


def describe(batch: Batch, core: _core.Zoo, threads: int | None) -> list[Line]:
    """Labelled lines."""
    layout, series, profiles = batch.layout, len(batch.panel), core.profiles(threads).columns

    def among(count: int) -> str:
        return ("yes" if count else "no") if count in (0, series) else f"in {count:,} of {series:,} series"

    codes, scales = profiles["scale"]
    used = Counter(scales[code] for code in codes.tolist()).most_common()
    models = int(profiles["models"].sum())
    lines = [
        *summaries.of_table(batch),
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
    found = core.breaks(threads)
    codes, kinds = found.columns["kind"]
    names = [kinds[code] for code in codes.tolist()]
    breaks = zip(found.series.tolist(), found.positions.tolist(), names, found.columns["rows"].tolist(), strict=True)
    return [*lines, *summaries.listed("Predictors", roles), *summaries.set_aside(batch, list(breaks))]
