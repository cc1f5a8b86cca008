"""The way in and out, which every algorithm and interface shares.

options = TableOptions(horizon=24, country="DE")
batch = ingest(data, future, options)              # batch.panel goes to the core
table = batch.forecast_table(values, levels)       # in the user's kind of table

newer = batch.updated(data, future)                # for predict(): stored rows go in front
saved = batch.tail(500).to_json(), batch.tail(500).panel.to_bytes()
batch = Batch.from_json(saved[0], _core.Panel(saved[1]))
"""

from tercet.tables.batch import Batch, Cut, Skipped, band_names, ingest
from tercet.tables.dates import date_column
from tercet.tables.frame import column_name
from tercet.tables.ids import Ids
from tercet.tables.kinds import make_table, open_table
from tercet.tables.layout import Layout, Predictor
from tercet.tables.settings import TableOptions

__all__ = [
    "Batch",
    "Cut",
    "Ids",
    "Layout",
    "Predictor",
    "Skipped",
    "TableOptions",
    "band_names",
    "column_name",
    "date_column",
    "ingest",
    "make_table",
    "open_table",
]
