"""Moved: import from `tercet.tables`."""

from tercet.tables.columns.roles import *  # noqa: F403
from tercet.tables.columns.time_column import *  # noqa: F403
from tercet.tables.columns.time_column import TIME_NAMES as _TIME_NAMES  # noqa: F401
