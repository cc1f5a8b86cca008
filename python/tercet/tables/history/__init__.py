"""The rows that a fitted model holds. An update joins new rows to them, and reads the whole as a fit does.

history = History.read(data, future, options)     # history.batch is what `ingest` gives
longer = history.joined(rows)

A panel cannot take that place: it has merged order lines, filled in zeros, and numbered the categories so far.

Each module imports only from those before it: `packing`, `rows`, `cells` (a table's columns as rows), `recovery` (rows
from a panel), `joining`, `future`, `lateness`, `rereading`, `history`, `feed`.
"""

from tercet.tables.history.feed import Feed
from tercet.tables.history.history import History

__all__ = ["Feed", "History"]
