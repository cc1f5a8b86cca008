"""The colours of all plots and of the report."""

from __future__ import annotations

from statistics import fmean

from tercet.tables import Layout

BLUE, ORANGE, GREEN, RED, PURPLE = "#2563a8", "#e08a2e", "#3d9970", "#c2484d", "#8566b3"
TEAL, BROWN, PINK, OLIVE = "#2fa3b5", "#a67c52", "#d377a8", "#8d9a2f"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, TEAL, BROWN, PINK, OLIVE)
INK, SLATE, GREY, FAINT, WHITE = "#22272e", "#5b6b80", "#8b939e", "#e4e7eb", "#ffffff"

LEVEL, SEASON = "(level)", "(season)"
EVENTS = "holidays and events"
KINDS = {"spike": RED, "shift": ORANGE, "drift": PURPLE, "noise": TEAL, "stuck": BROWN}

_PREDICTORS = (ORANGE, PINK, OLIVE, RED, BROWN, GREEN)
_FIXED = {LEVEL: SLATE, SEASON: TEAL, "(calendar)": TEAL, "(holiday)": PURPLE}


class Palette:
    """A colour for each column of a table, which is the same in every plot of every series."""

    def __init__(self, layout: Layout) -> None:
        names = [each.name for each in layout.predictors if each.name != layout.holiday]
        self._colours = _FIXED | dict.fromkeys(layout.targets, SLATE)
        for place, name in enumerate(names):
            # When the colours run out they come round again, paler and then darker.
            turn, base = place // len(_PREDICTORS), _PREDICTORS[place % len(_PREDICTORS)]
            self._colours[name] = [base, blend(base, WHITE), blend(base, INK)][turn % 3]

    def legend_name(self, column: str) -> str:
        return EVENTS if self.of(column) == PURPLE else column

    def of(self, column: str) -> str:
        """Holidays and events share one colour, and a product of columns has a blend of theirs."""
        if column in self._colours:
            return self._colours[column]
        if len(factors := column.split(" × ")) > 1:
            return blend(*map(self.of, factors), WHITE)
        is_remainder = column.startswith("(") or column.endswith(" others")
        return GREY if is_remainder else PURPLE


def blend(*colours: str) -> str:
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in colours), strict=True)
    return "#" + bytes(round(fmean(channel)) for channel in channels).hex()
