"""The way in and out, which every algorithm and interface shares.

options = TableOptions(horizon=24, country="DE")
batch = ingest(data, future, options)              # batch.panel goes to the core
table = batch.forecast_table(values, levels)       # in the user's kind of table

newer = batch.updated(data, future)                # for predict(): stored rows go in front
longer = History.read(data, future, options).joined(rows).batch    # for update(): all rows stay
saved = batch.to_json(), batch.panel.to_bytes()
batch = Batch.from_json(saved[0], _core.Panel(saved[1]))

Each module imports only from those before it: `cells`, `backends` (a kind of table each), `events`, `settings`,
`layout`, `columns` (roles and values), `countries`, `known_holidays`, `calendars`, `reading`, `side_tables`, `feeds`,
`issues`, `ingestion`, `batch`, `history`.
"""

from tercet.tables.backends import frame_class, make_table, open_table, readable_again
from tercet.tables.backends.frame import BLANK, NANOS, PANDAS_LEVEL, Floats, Frame, Ints, TimeType
from tercet.tables.batch import Batch, Cut, band_names, ingest
from tercet.tables.cells import column_name, fiscal_year, free_name, looks_like_dates, value_text
from tercet.tables.columns.attributes import Variation
from tercet.tables.columns.dates import date_column, read_time
from tercet.tables.columns.ids import Ids, read_ids
from tercet.tables.columns.roles import find_ids, find_roles, require_columns
from tercet.tables.columns.time_column import TIME_NAMES, holds_dates, is_period
from tercet.tables.columns.values import NUMERIC, read_numbers, read_predictor
from tercet.tables.history import Feed, History
from tercet.tables.ingestion import Skipped, report_skipped, warn_of
from tercet.tables.layout import Layout, Predictor, Roles
from tercet.tables.settings import AGGREGATES, TableOptions, column_names

__all__ = [
    "AGGREGATES",
    "BLANK",
    "NANOS",
    "NUMERIC",
    "PANDAS_LEVEL",
    "TIME_NAMES",
    "Batch",
    "Cut",
    "Feed",
    "Floats",
    "Frame",
    "History",
    "Ids",
    "Ints",
    "Layout",
    "Predictor",
    "Roles",
    "Skipped",
    "TableOptions",
    "TimeType",
    "Variation",
    "band_names",
    "column_name",
    "column_names",
    "date_column",
    "find_ids",
    "find_roles",
    "fiscal_year",
    "frame_class",
    "free_name",
    "holds_dates",
    "ingest",
    "is_period",
    "looks_like_dates",
    "make_table",
    "open_table",
    "read_ids",
    "read_numbers",
    "read_predictor",
    "read_time",
    "readable_again",
    "report_skipped",
    "require_columns",
    "value_text",
    "warn_of",
]
