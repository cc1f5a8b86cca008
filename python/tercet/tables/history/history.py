"""A batch, with the rows that it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from tercet import _core
from tercet import options as checks
from tercet.errors import DataError, FormatError, OptionError
from tercet.tables import feeds
from tercet.tables.backends import open_table
from tercet.tables.backends.frame import Frame
from tercet.tables.batch import Batch, reported
from tercet.tables.clock import Clock
from tercet.tables.columns.ids import Ids
from tercet.tables.history import cells, packing, recovery
from tercet.tables.history.future import with_future
from tercet.tables.history.joining import join, row_keys
from tercet.tables.history.lateness import late_ids
from tercet.tables.history.rereading import Rereading
from tercet.tables.history.rows import Contents, Packed, PackedRows, Rows
from tercet.tables.ingested import Ingested, Skipped, report_skipped, series_key, warn_of
from tercet.tables.ingestion import Ingestion
from tercet.tables.issues import Issues
from tercet.tables.layout import texts
from tercet.tables.reading import Arrays, read_later_data
from tercet.tables.settings import TableOptions


@dataclass(frozen=True)
class History:
    """Nothing in it ever changes, so copies of a model can share it.

    Attributes:
        packed: None where only the batch is left, as in files of older releases. Its panel then stands for the rows.
        is_whole: False if an older release has dropped the oldest rows.
    """

    batch: Batch
    packed: Packed | None = None
    is_whole: bool = True

    @classmethod
    def read(cls, data: Any, future: Any, options: TableOptions, threads: int | None = None) -> Self:
        """As `ingest`."""
        ingestion = Ingestion(options, threads)
        tables = ingestion.tables(data, future)
        batch, arrays = reported(ingestion.build(tables)), cast(Arrays, tables.data)
        layout, skip = batch.layout, options.on_error == "skip"
        labels = cells.first_labels(arrays.table.frame, layout)
        rows, labels, _ = cells.read_rows(arrays, cells.value_columns(layout), labels, layout, skip)
        if tables.future is None:
            return cls(batch, Packed.of(Contents(rows, rows.take(np.zeros(0, int)), labels, {})))
        return cls(batch, Packed.of(with_future(rows, labels, tables.future, batch)))

    @property
    def whole(self) -> Self:
        """As `Feed.whole`."""
        return self

    def updated(self, data: Any, future: Any, threads: int | None, **changes: Any) -> Batch:
        """As `Batch.updated`. A few order lines cannot show whether they cover their period, but the stored ones do."""
        options, stamps = self.batch.options, []
        if data is not None and self.packed is not None and options.aggregate == "sum" and options.freq is not None:
            rows = self.contents().rows
            stamps = np.unique(rows.stamps[~rows.is_merged]).tolist()
        return self.batch.updated(data, future, threads, stamps, **changes)

    def joined(self, table: Any, threads: int | None = None, *, anew: bool = True, replaces: bool = False) -> Self:
        """With the rows of a table added or corrected. A `start` that they have reached is dropped.

        Args:
            anew: Whether the whole is read as a first table is. Otherwise the grid and the columns' roles stay.
            replaces: Whether the rows take the place of all stored ones in their steps.
        """
        if table is None:
            raise DataError("rows is None: pass a table")
        frame = open_table(table)
        if frame.rows == 0:
            warn_of(["the table has no rows, so none was added"], (), self.batch.options)
            return self
        stored, new, ids, faults, notices = self._with_table(frame)
        batch, options = self.batch, replace(self.batch.options, start=None, known=self._known(stored.ahead))
        # With on_error="skip", each round leaves out the rows that the one before found faulty.
        while True:
            self._refuse(ids, faults)
            new = new.take(~np.isin(new.ids, list(faults))) if faults else new
            given, kept, found = join(stored.rows, new, stored.labels, batch.layout, batch.options, replaces)
            if not found:
                # New rows go first, so that an error counts rows as their table does.
                rows = kept.followed_by(given) if batch.layout.time is None else given.followed_by(kept)
                late = self._late(stored, rows, new, ids)
                ahead = stored.ahead
                if replaces:
                    # Or the fit's future would fill the blanks that are meant to stay.
                    ahead = ahead.take(~np.isin(*row_keys(ahead, new, batch.layout.grid)))
                rereading = Rereading(batch, options, Contents(rows, ahead, stored.labels, late), ids, threads)
                read = rereading.anew() if anew else rereading.as_before()
                if not (found := self._spoilt(read, ids, new)):
                    break
            faults |= found

        if faults:
            refused = tuple(Skipped(ids.key(id_), reason) for id_, reason in sorted(faults.items()))
            report_skipped(refused, any_kept=True, what="series keep what they had, as their new rows are left out")
        warn_of([*notices, *_late_notice(ids, late, batch), *read.notices], (), read.options)
        places = read.ids.places_of(ids)
        late = {place: stamp for id_, stamp in late.items() if (place := places[id_]) is not None}
        contents = Contents(rows.renumbered(places).in_order(), ahead.renumbered(places), stored.labels, late)
        return type(self)(
            Batch(**vars(read)).starting_at(batch.options.start, threads), Packed.of(contents), self.is_whole
        )

    def with_issues(self, future: Any) -> Self:
        """With newer issues of the predictors."""
        batch = self.batch
        if batch.issues is None:
            raise OptionError("update(future=) stores issues, so it needs issued=: pass other values ahead to predict")
        issues = Issues.read(open_table(future, "future"), batch.layout, batch.ids, batch.options, batch.issues)
        return replace(self, batch=replace(batch, issues=issues))

    def read_anew(self, threads: int | None) -> Self:
        """The same rows, read as a first table is."""
        batch, contents = self.batch, self.contents()
        read = Rereading(batch, replace(batch.options, start=None), contents, batch.ids, threads).anew()
        if read.skipped:
            return self
        return replace(self, batch=Batch(**vars(read)).starting_at(batch.options.start, threads))

    def added_to(self, header: dict[str, Any], payload: bytes, fitted_on: Batch) -> tuple[dict[str, Any], bytes]:
        """A model's saved state, which holds the batch that it was fitted on, with all else of this history."""
        own: dict[str, Any] = {}
        parts = [payload, b"", b"", b""]
        if self.batch is not fitted_on:
            own["batch"], parts[1] = self.batch.to_json(), self.batch.panel.to_bytes()
        if (packed := self.packed) is not None:
            own |= {"rows": packed.rows.outline, "ahead": packed.ahead.outline}
            own |= {"labels": packed.labels, "late": packed.late}
            parts[2:] = packed.rows.content, packed.ahead.content
        own["ends"] = np.cumsum([len(part) for part in parts[:-1]]).tolist()
        if (issues := self.batch.issues) is not None:
            outline, content = packing.pack([*issues.keys, *issues.values])
            own["issues"] = {"names": issues.names, "ids": issues.ids, "rows": issues.keys.shape[1], "outline": outline}
            own["issues"]["start"] = sum(map(len, parts))
            parts.append(content)
        return header | {"history": own, "has_lost_rows": not self.is_whole}, b"".join(parts)

    @staticmethod
    def without(header: dict[str, Any], payload: bytes) -> bytes:
        """The payload that `added_to` was given."""
        return payload[: header["history"]["ends"][0]] if "history" in header else payload

    @staticmethod
    def saved_issues(header: dict[str, Any], payload: bytes) -> Issues | None:
        if (saved := header.get("history", {}).get("issues")) is None:
            return None
        arrays = list(packing.unpack(saved["outline"], payload[saved["start"] :], saved["rows"]))
        ids = None if saved["ids"] is None else texts(saved["ids"])
        values = np.array(arrays[3:], np.float64).reshape(len(saved["names"]), saved["rows"])
        return Issues(texts(saved["names"]), ids, np.array(arrays[:3], np.int64), values)

    @classmethod
    def restored(cls, header: dict[str, Any], payload: bytes, version: int, fitted_on: Batch) -> Self:
        """The inverse of `added_to`."""
        own, is_whole = header.get("history"), not header.get("has_lost_rows")
        if own is None:
            return cls(fitted_on, None, is_whole)
        first, second, third = own["ends"]
        if "issues" in own:
            payload = payload[: own["issues"]["start"]]
        batch, packed = fitted_on, None
        if "batch" in own:
            batch = Batch.from_json(own["batch"], _core.Panel(payload[first:second], version))
            batch = replace(batch, issues=fitted_on.issues)
            if batch.panel.grid != fitted_on.panel.grid or batch.layout.predictors != fitted_on.layout.predictors:
                raise FormatError("the saved history does not match its model: fit again")
        if "rows" in own:
            rows, ahead = PackedRows(own["rows"], payload[second:third]), PackedRows(own["ahead"], payload[third:])
            packed = Packed(rows, ahead, own["labels"], own["late"])
        return cls(batch, packed, is_whole)

    def contents(self) -> Contents:
        batch = self.batch
        if self.packed is not None:
            return self.packed.unpacked(batch.ids, cells.value_columns(batch.layout))
        rows, labels = recovery.past_rows(batch, recovery.labels_of(batch))
        return Contents(rows, *recovery.rows_ahead(batch, labels), {})

    def _with_table(self, frame: Frame) -> tuple[Contents, Rows, Ids, dict[int, str], list[str]]:
        """The stored rows and those of a table, numbered by the ids of both; any faults by id; and notices."""
        batch, layout = self.batch, self.batch.layout
        arrays = read_later_data(frame, layout, batch.options, Clock.of(layout))
        notices = feeds.check_later(arrays.table, None, layout, batch.options, batch)
        ids, places = batch.ids.joined(arrays.table.ids)

        rows, ahead, labels, late = self.contents()
        skip = batch.options.on_error == "skip"
        new, labels, faults = cells.read_rows(arrays, list(rows.columns), labels, layout, skip)
        moved = ids.places_of(batch.ids)
        late = {place: stamp for id_, stamp in late.items() if (place := moved[id_]) is not None}
        stored = Contents(rows.renumbered(moved), ahead.renumbered(moved), labels, late)
        new = new.renumbered(places.tolist())
        if layout.time is None:
            ends, valued = np.zeros(len(ids.names), np.int64), stored.rows.has_any(layout.targets)
            np.maximum.at(ends, stored.rows.ids[valued], stored.rows.stamps[valued] + 1)
            new = replace(new, stamps=new.stamps + ends[new.ids])
        return stored, new, ids, {int(places[id_]): reason for id_, reason in faults.items()}, notices

    def _known(self, ahead: Rows) -> tuple[str, ...]:
        """`known=`, and what `future` gave for a whole horizon. That stays known ahead when the rows overtake it."""
        batch, known = self.batch, self.batch.options.known
        is_whole = batch.reaches() >= batch.panel.steps()[1][:, None] - 1
        whole = {each.name for place, each in enumerate(batch.layout.predictors) if is_whole[:, place].any()}
        names = whole.intersection(feeds.known_ahead(batch.panel, batch.layout)).difference(known)
        return (*known, *sorted(name for name in names if ahead.has_any([name]).any()))

    def _refuse(self, ids: Ids, faults: Mapping[int, str]) -> None:
        if faults and self.batch.options.on_error == "raise":
            id_, reason = min(faults.items())
            raise DataError(f"series {checks.listed(ids.key(id_) or self.batch.layout.targets)}: {reason}")

    def _late(self, stored: Contents, rows: Rows, new: Rows, ids: Ids) -> dict[int, int]:
        layout = self.batch.layout
        if self.batch.options.missing_rows != "zero":
            return {}
        before, rows, new = (each.take(each.has_any(layout.targets)) for each in (stored.rows, rows, new))
        if not len(rows) or not len(before):
            return {}
        heard = np.full(len(ids.names), rows.stamps.min())
        heard[before.ids] = before.stamps.max()
        heard[list(stored.late)] = list(stored.late.values())
        groupings: list[Any] = list(ids.values) if len(layout.ids) > 1 else []
        for name in layout.attributes:
            values, is_given = np.full(len(ids.names), np.nan), rows.has_any([name])
            values[rows.ids[is_given]] = rows.columns[name][is_given]
            groupings.append(values.tolist())
        return late_ids(rows, new, heard, groupings, layout)

    def _spoilt(self, read: Ingested, ids: Ids, new: Rows) -> dict[int, str]:
        """The ids whose `new` rows made `on_error="skip"` leave out a stored series, or all of their own."""
        if not read.skipped:
            return {}
        width, before, after = len(ids.values), _keys(self.batch), {key[: len(ids.values)] for key in _keys(read)}
        given, found = {ids.key(id_): id_ for id_ in np.unique(new.ids).tolist()}, {}
        for key, reason in read.skipped:
            if key[:width] in given and (key in before or key[:width] not in after):
                found[given[key[:width]]] = reason
        if not found and (lost := [each for each in read.skipped if each.key in before]):
            raise DataError(f"with these rows, series {checks.listed(lost[0].key)} could not be used: {lost[0].reason}")
        return found


def _keys(read: Ingested) -> set[tuple[Any, ...]]:
    """Those of a panel's series, as `Skipped` has them."""
    identities = zip(*(each.tolist() for each in read.panel.identities()), strict=True)
    return {series_key(read.layout, read.ids, id_, target) for id_, target in identities}


def _late_notice(ids: Ids, late: Mapping[int, int], batch: Batch) -> list[str]:
    if not late:
        return []
    id_, stamp = min(late.items())
    return [
        f"{len(late):,} series, such as ({checks.listed(ids.key(id_))}) since {batch.layout.grid.stamp_text(stamp)}, "
        "have never been without rows for so long, so they count as late and get no zeros: if one has sold nothing, "
        "give it a row with 0"
    ]
