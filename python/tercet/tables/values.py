"""Moved: import from `tercet.tables`."""

from tercet.tables.columns.values import *  # noqa: F403
