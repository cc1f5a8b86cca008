"""Moved: import from `tercet.tables`."""

from tercet.tables.backends import *  # noqa: F403
