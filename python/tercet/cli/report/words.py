"""Pieces of text and HTML. An argument called `content` is HTML already, and all other text is escaped here."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from tercet.cli.output import as_polars, cells
from tercet.plot.words import number

MOST_ROWS = 500


def percent(share: float, sign: str = "") -> str:
    """With a decimal where it is under 10%."""
    if not math.isfinite(share):
        return ""
    return f"{share:{sign},.{int(abs(share) < 0.0995)}%}".replace("-", "−")


def between(low: float, high: float) -> str:
    return f"{number(low)} to {number(high)}"


def listing(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def lead(text: str) -> str:
    """The answer in a sentence or two."""
    return f"<p class=lead>{escape(text)}</p>"


def note(text: str) -> str:
    return f"<p class=note>{escape(text)}</p>"


def aside(text: str) -> str:
    return f" <small>{escape(text)}</small>" if text else ""


def first_of(shown: int, count: int) -> str:
    """A note on a table that was cut short."""
    return note(f"The first {shown} of {count:,} rows.") if count > shown else ""


def titled(title: str, content: str) -> str:
    return f"<div><h3>{escape(title)}</h3>{content}</div>" if content else ""


def side_by_side(*contents: str) -> str:
    return f"<div class=pair>{''.join(contents)}</div>" if any(contents) else ""


def folded(summary: str, content: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{content}</details>"


def card(title: str, figure: str, *notes: str, mood: str = "") -> str:
    """One figure that a reader should take away. `mood` is "good", "bad" or neither."""
    lines = "".join(f"<small>{escape(text)}</small>" for text in notes if text)
    return f'<div class="{mood}"><span>{escape(title)}</span><b>{escape(figure)}</b>{lines}</div>'


def link(text: str, anchor: str | None) -> str:
    return escape(text) if anchor is None else f'<a href="#{anchor}">{escape(text)}</a>'


def table(header: Sequence[str], contents: Iterable[Sequence[str]], words: int = 1) -> str:
    """The first `words` columns are set to the left, and the others, which hold numbers, to the right."""
    head = "".join(f"<th>{escape(name)}" for name in header)
    body = "".join("<tr><td>" + "<td>".join(row) for row in contents)
    return f"<div class=scroll><table class=w{min(words, 4)}><tr>{head}{body}</table></div>"


def result_table(result: Any, most: int = MOST_ROWS) -> str:
    """One of tercet's own tables, as it stands."""
    whole = as_polars(result)
    columns = [map(escape, cells(column)) for column in whole.head(most)]
    words = next((place for place, dtype in enumerate(whole.dtypes) if dtype.is_float()), whole.width)
    return table(whole.columns, zip(*columns, strict=True), words) + first_of(most, whole.height)
