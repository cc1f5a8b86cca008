"""A history that grows by small batches, at a cost that does not grow with it."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple, Self

import numpy as np

from tercet.errors import DataError
from tercet.tables.batch import Batch
from tercet.tables.columns.ids import Ids
from tercet.tables.history.history import History
from tercet.tables.history.rereading import Rereading
from tercet.tables.history.rows import Contents, Packed, PackedRows, Rows

# So many weeks of each series stay at hand, but no fewer and no more rows than these.
_WEEKS, _FEWEST_ROWS, _MOST_ROWS = 8, 4096, 16_384
# So many of the latest readings show when the next is due.
_SPACED_READINGS = 16


class _Archive(NamedTuple):
    """Older rows, the ids that they are numbered by, and for each of those the first stamp that stayed at hand."""

    rows: PackedRows
    ids: Ids
    cuts: dict[int, int]


@dataclass(frozen=True)
class Feed:
    """New rows are joined to the `recent` ones alone. Nothing in it ever changes."""

    recent: History
    threads: int | None
    archives: tuple[_Archive, ...] = ()

    @cached_property
    def whole(self) -> History:
        if not self.archives:
            return self.recent
        contents, ids = self.recent.contents(), self.recent.batch.ids
        parts = [each.rows.unpacked().renumbered(ids.places_of(each.ids)) for each in self.archives]
        return self._with(contents._replace(rows=reduce(Rows.followed_by, parts, contents.rows).in_order()))

    def joined(self, table: Any) -> Self:
        """Rows that reach back into the archives must meet the whole history."""
        feed = self._trimmed()
        try:
            longer = replace(feed, recent=feed.recent.joined(table, self.threads, anew=False))
            if not longer._reaches_back():
                return longer
        except DataError:
            if not feed.archives:
                raise
        return type(self)(self.whole.joined(table, self.threads, anew=False), self.threads)

    @cached_property
    def finished(self) -> Batch:
        """Without each last period that more readings are due in. A sum over a part of one is blank anyway."""
        batch = self.recent.batch
        if batch.options.freq is None or batch.options.aggregate in (None, "sum"):
            return batch
        rows = self.recent.contents().rows
        rows = rows.take(rows.has_any(batch.layout.targets))
        is_due = np.zeros(len(batch.ids.names), bool)
        for id_, end in enumerate(np.searchsorted(rows.ids, np.arange(len(is_due)), "right").tolist()):
            latest = slice(max(end - _SPACED_READINGS, 0), end)
            stamps = np.unique(rows.stamps[latest][rows.ids[latest] == id_])
            if len(stamps) > 1:
                periods = batch.layout.grid.snapped(stamps[-1] + np.array([0, np.median(np.diff(stamps))], np.int64))
                is_due[id_] = periods[0] == periods[1]
        if not is_due.any():
            return batch
        return batch.cut(batch.panel.origins() - is_due[batch.panel.identities()[0]], batch.reaches(), 1).batch

    def _reaches_back(self) -> bool:
        if not self.archives:
            return False
        (_, ids, cuts), rows = self.archives[-1], self.recent.contents().rows
        rows = rows.renumbered(ids.places_of(self.recent.batch.ids))
        return bool((rows.stamps < _by_id(cuts, ids)[rows.ids]).any())

    def _trimmed(self) -> Self:
        batch, panel = self.recent.batch, self.recent.batch.panel
        kept = min(max(_WEEKS * (batch.layout.grid.per_week or 0), _FEWEST_ROWS), _MOST_ROWS)
        lengths = panel.origins() - panel.starts()
        # A capacity holds from the last row that gave one, however old.
        if lengths.max() <= 1.25 * kept or batch.layout.capacity is not None:
            return self
        contents, long = self.recent.contents(), np.flatnonzero(lengths > kept)
        rows, valued = contents.rows, contents.rows.take(contents.rows.has_any(batch.layout.targets))
        lasts = _by_id({}, batch.ids)
        np.maximum.at(lasts, valued.ids, valued.stamps)
        # Every id keeps a row, and so its place.
        ids, wanted = panel.identities()[0][long], panel.stamps(long, panel.origins()[long] - kept, False)
        cuts = self._cuts()
        for id_, cut in zip(ids.tolist(), np.minimum(wanted, lasts[ids]).tolist(), strict=True):
            cuts[id_] = max(cut, cuts.get(id_, cut))
        is_old = rows.stamps < _by_id(cuts, batch.ids)[rows.ids]
        if not is_old.any():
            return self
        archive = _Archive(PackedRows.of(rows.take(is_old)), batch.ids, cuts)
        recent = self._with(contents._replace(rows=rows.take(~is_old)))
        return type(self)(recent, self.threads, (*self.archives, archive))

    def _cuts(self) -> dict[int, int]:
        """Those of the last archive, by the ids of the recent rows."""
        if not self.archives:
            return {}
        places = self.recent.batch.ids.places_of(self.archives[-1].ids)
        return {place: cut for id_, cut in self.archives[-1].cuts.items() if (place := places[id_]) is not None}

    def _with(self, contents: Contents) -> History:
        """The history of other rows of the same series."""
        batch = self.recent.batch
        read = Rereading(batch, replace(batch.options, start=None), contents, batch.ids, self.threads).as_before()
        batch = Batch(**vars(read)).starting_at(batch.options.start, self.threads)
        return History(batch, Packed.of(contents), self.recent.is_whole)


def _by_id(cuts: dict[int, int], ids: Ids) -> Any:
    stamps = np.full(len(ids.names), np.iinfo(np.int64).min)
    stamps[list(cuts)] = list(cuts.values())
    return stamps
