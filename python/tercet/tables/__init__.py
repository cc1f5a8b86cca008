"""The way in and out, which every algorithm and interface shares.

options = TableOptions(horizon=24, country="DE")
batch = ingest(data, future, options)              # batch.panel goes to the core
table = batch.table(series, positions, columns)    # in the user's kind of table

newer = batch.updated(data, future)                # for predict(): stored rows go in front
longer = History.read(data, future, options).joined(rows).batch    # for update(): all rows stay
saved = batch.to_json(), batch.panel.to_bytes()
batch = Batch.from_json(saved[0], _core.Panel(saved[1]))

A table comes in by four steps, which `ingestion` runs. Each gives a record that the next one takes:

    Frame     `backends`          its columns, each a `Column` that asks the table's library once
    Grouped   `columns.grouped`   the series of each row
    Roles     `columns.roles`     which column is what. A later table takes those of the first
    Arrays    `reading`           every column read by its role, for the core and for a `History`

Each module imports only from those before it: `cells`, `backends` (a kind of table each), `events`, `settings`,
`layout`, `columns` (roles and values), `countries`, `known_holidays`, `calendars`, `clock`, `reading`,
`side_tables`, `issues`, `ingested`, `feeds`, `ingestion`, `batch`, `history`.
"""

from tercet.tables.backends import frame_class, make_table, open_table, readable_again
from tercet.tables.backends.frame import BLANK, NANOS, PANDAS_LEVEL, Column, Floats, Frame, Ints, TimeType
from tercet.tables.batch import Batch, Cut, band_names, ingest
from tercet.tables.cells import column_name, fiscal_year, free_name, looks_like_dates, value_text
from tercet.tables.clock import Clock
from tercet.tables.columns.dates import date_column, read_time
from tercet.tables.columns.grouped import Grouped, Variation
from tercet.tables.columns.ids import Ids, read_ids
from tercet.tables.columns.roles import find_ids, find_roles
from tercet.tables.columns.time_column import TIME_NAMES, is_period
from tercet.tables.columns.values import read_categories, read_numbers
from tercet.tables.history import Feed, History
from tercet.tables.ingested import Skipped, report_skipped, warn_of
from tercet.tables.layout import Layout, Predictor, Roles
from tercet.tables.settings import AGGREGATES, TableOptions, column_names

__all__ = [
    "AGGREGATES",
    "BLANK",
    "NANOS",
    "PANDAS_LEVEL",
    "TIME_NAMES",
    "Batch",
    "Clock",
    "Column",
    "Cut",
    "Feed",
    "Floats",
    "Frame",
    "Grouped",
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
    "ingest",
    "is_period",
    "looks_like_dates",
    "make_table",
    "open_table",
    "read_categories",
    "read_ids",
    "read_numbers",
    "read_time",
    "readable_again",
    "report_skipped",
    "value_text",
    "warn_of",
]
