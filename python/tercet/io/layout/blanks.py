"""The ways in which files write that a value is missing."""

import re

import polars as pl

# Only a column of numbers, flags or dates loses these: among names, NA may be North America.
_MISSING = r"(?i)^(#?n/?a|n\.a\.|<na>|nan|nat|null|none|\?|-+|\.+|\\N|#(div/0|value|ref|num|null|name)[!?])$"
# These count only beside numbers. On their own they may be marks or names: ND is North Dakota.
_PUBLISHED = (
    r"(?i)^([-.*:?_#/\u2013\u2014\u2026]+|n[./ ]?[adrmv]\.?|k\.? ?a\.?|s[./][do]\.?|[(\[][a-z]{1,3}[)\]]"
    r"|missing|unknown|no data|not available|unavailable)$"
)
_ABBREVIATION = re.compile(r"[A-Z]{1,4}|[a-z]|([A-Za-z][./] ?)+[A-Za-z]?")
# A publisher has a word or two for a blank. More are categories.
MOST_WORDS = 3
_STATED = re.compile(r"(?i)(?:missing|no.?data|fill.?value).{0,120}?(?<![\d.])(-9{2,}(?:\.\d+)?|9{3,}(?:\.\d+)?)(?!\d)")


def is_blank_word(cell: str) -> bool:
    return bool(re.match(_MISSING, cell) or re.match(_PUBLISHED, cell))


def without_missing(column: pl.Series) -> pl.Series:
    return _without(column, _MISSING)


def without_published(column: pl.Series) -> pl.Series:
    return _without(column, _PUBLISHED)


def _without(column: pl.Series, pattern: str) -> pl.Series:
    # No blank starts with a digit, and every cell does if the least and the greatest do.
    if all(re.match("[0-9]", str(cell)) for cell in (column.min(), column.max())):
        return column
    return blanked(column, column.str.contains(pattern))


def blanked(column: pl.Series, missing: pl.Series) -> pl.Series:
    return column.clone().scatter(missing.arg_true(), None) if missing.any() else column


def own_words(words: pl.Series) -> list[str]:
    """The publisher's own words for a blank, given those that stand among measurements; or none.

    A word that comes once and is no abbreviation is likelier a slip, and its number would be lost.
    """
    counts = dict(words.alias("word").value_counts().head(MOST_WORDS + 1).rows())
    if len(counts) > MOST_WORDS or any(
        count == 1 and not _ABBREVIATION.fullmatch(word) for word, count in counts.items()
    ):
        return []
    return sorted(counts)


def stated_blank(titles: list[str]) -> float | None:
    """The number that the lines above the header give for a missing value, such as -999."""
    found = next(filter(None, map(_STATED.search, titles)), None)
    return None if found is None else float(found[1])
