"""Moved: import from `tercet.tables`."""

from tercet.tables.columns.dates import *  # noqa: F403
