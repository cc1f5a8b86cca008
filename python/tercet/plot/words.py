"""Numbers and models in words, for all plots and the report."""

from __future__ import annotations

import math

from tercet.plot.rows import Rows


def number(value: float, sign: str = "") -> str:
    """Three digits, or all those before the point. `sign="+"` marks a gain."""
    if not math.isfinite(value):
        return ""
    text = f"{value:{sign},.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:{sign}.3g}"
    return text.replace("-", "−") if value else "0"


def effect_size(value: float, unit: str) -> str:
    return f"{number(value, '+')}%" if unit == "percent" else number(value, "+")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def stamp_text(text: str) -> str:
    """Without the seconds, or the whole time of day, where they are 0."""
    if text.endswith(" 00:00:00"):
        return text.removesuffix(" 00:00:00")
    return text[:16] + text[19:] if text[16:19] == ":00" and text[19:20] != "." else text


def situation(terms: Rows) -> str:
    """When a model is used."""
    first, last = terms.text("first_step")[0], terms.text("last_step")[0]
    steps = f"step {first}" if first == last else f"steps {first} to {last}"
    when = [terms.text("time_of_day")[0], terms.text("day_type")[0]]
    return ", ".join([*(part for part in when if part not in ("", "any")), steps])
