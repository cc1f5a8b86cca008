"""Moved: import from `tercet.tables`."""

from tercet.tables.backends.frame import *  # noqa: F403
from tercet.tables.cells import *  # noqa: F403
