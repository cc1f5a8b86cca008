"""Moved: import from `tercet.tables`."""

from tercet.tables.columns.ids import *  # noqa: F403
