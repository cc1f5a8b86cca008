"""Parquet and Arrow files, which bring their own types."""

import base64
import io
import json
import re
import struct
from typing import Any

import polars as pl

from tercet.errors import DataError, LimitError
from tercet.io.formats import footers, prefixes
from tercet.io.limits import Room
from tercet.tables import PANDAS_LEVEL
from tercet.tables.backends.polars_frame import period_column
from tercet.tables.columns.zones import at_offset

SIGNATURES = (footers.PARQUET, footers.ARROW, footers.ARROW_STREAM)

# Arrow's schema holds a zone as its length and its text. polars panics on an offset that is not of whole hours.
_ODD_OFFSET = re.compile(rb"\x06\0\0\0([-+]\d\d:(?!00)\d\d)\0")
# So each gets the name of another zone that fits in the same bytes, and that the table does not use.
_STAND_INS = ("Zulu", "W-SU", "Eire", "Cuba", "Iran", "Libya", "Egypt", "Navajo")
_PANDAS_NOTES = b'{"index_columns"'
_PERIODS = re.compile(r"period\[(.+)\]")


def read(content: bytes, room: Room) -> pl.DataFrame:
    is_parquet = content.startswith(footers.PARQUET)
    try:
        content, offsets = _plain_parquet(content) if is_parquet else _plain_arrow(content)
        table = _parquet(content, room) if is_parquet else _arrow(content, room)
        table = _as_pandas_had_it(table, _pandas_notes(_footer(content)))
    except (DataError, LimitError):
        raise
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        LookupError,
        RecursionError,
        struct.error,
        AttributeError,
        TypeError,
        ValueError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise DataError(
            f"the {'Parquet' if is_parquet else 'Arrow'} data is damaged ({cause}): save it again"
        ) from error
    if not offsets:
        return table
    zones = ((column, getattr(column.dtype, "time_zone", None)) for column in table.iter_columns())
    return table.with_columns(at_offset(column, offsets[zone]) for column, zone in zones if zone in offsets)


def _parquet(content: bytes, room: Room) -> pl.DataFrame:
    scan = pl.scan_parquet(content)
    claim = footers.of_parquet(content, scan.collect_schema())
    _check(content, footers.PARQUET, claim, room)
    for leaf, details in claim.prefixed:
        # polars makes a page's texts in a buffer that grows, and copies them from there.
        size = prefixes.total_bytes(content, leaf, details)
        claim.kept, claim.passing = claim.kept + size, max(claim.passing, 2 * size)
        room.check(claim.kept + claim.passing, f"{claim.values:,} values")
    return scan.collect()


def _arrow(content: bytes, room: Room) -> pl.DataFrame:
    if content.startswith(footers.ARROW_STREAM):
        schema = pl.read_ipc_stream(content[footers.schema_span(content)]).schema
        claim = footers.of_arrow(content, schema)
        room.check(claim.kept + claim.passing, f"{claim.values:,} values")
        return pl.read_ipc_stream(content)
    schema = pl.Schema(pl.read_ipc_schema(io.BytesIO(content)))
    _check(content, footers.ARROW, footers.of_arrow(content, schema), room)
    return pl.read_ipc(content)


def _check(content: bytes, signature: bytes, claim: footers.Claim, room: Room) -> None:
    room.check(claim.kept + claim.passing, f"{claim.values:,} values")
    # The last footer would be taken for that of the first file's values.
    if content.find(2 * signature, claim.end) >= 0:
        raise DataError("several files are joined end to end: read each on its own")


def _footer(content: bytes) -> bytes:
    return content[footers.schema_span(content)]


def _plain_schema(schema: bytes) -> tuple[bytes, dict[str, str]]:
    """The schema without what polars panics on, in as many bytes; and the offset that each stand-in is for."""
    # Older versions of polars know no extensions. pandas' own notes tell of its periods too.
    if b"pandas.period" in schema and _PANDAS_NOTES in schema:
        schema = schema.replace(b"ARROW:extension:name", b"ARROW:extension:none")
    odd, free = set(_ODD_OFFSET.findall(schema)), [name for name in _STAND_INS if name.encode() not in schema]
    if len(odd) > len(free):
        raise DataError(f"the stamps have {len(odd)} offsets that are not whole hours: convert them to UTC")
    offsets = dict(zip(free, sorted(offset.decode() for offset in odd), strict=False))
    for name, offset in offsets.items():
        old, new = (struct.pack("<I7s", len(text), text.encode()) for text in (offset, name))
        schema = schema.replace(old, new)
    return schema, offsets


def _plain_arrow(content: bytes) -> tuple[bytes, dict[str, str]]:
    span = footers.schema_span(content)
    plain, offsets = _plain_schema(content[span])
    return content if plain == content[span] else content[: span.start] + plain + content[span.stop :], offsets


def _plain_parquet(content: bytes) -> tuple[bytes, dict[str, str]]:
    encoded = pl.read_parquet_metadata(io.BytesIO(content)).get("ARROW:schema", "").encode()
    schema = base64.b64decode(encoded)
    plain, offsets = _plain_schema(schema)
    return content if plain == schema else content.replace(encoded, base64.b64encode(plain)), offsets


def _pandas_notes(footer: bytes) -> dict[str, Any]:
    """What pandas notes in the schema, as JSON, about its index and its types."""
    start = footer.find(_PANDAS_NOTES)
    if start < 0:
        return {"index_columns": [], "columns": []}
    return dict(json.JSONDecoder().raw_decode(footer[start:].decode(errors="replace"))[0])


def _as_pandas_had_it(table: pl.DataFrame, notes: dict[str, Any]) -> pl.DataFrame:
    for column in notes["columns"]:
        periods = _PERIODS.fullmatch(column["numpy_type"])
        if periods and column["field_name"] in table:
            table = table.with_columns(period_column(table[column["field_name"]], periods[1]))
    # An index that counts evenly, as years do, is only noted.
    for index in notes["index_columns"]:
        if isinstance(index, dict) and isinstance(index["name"], str) and index["name"] not in table:
            counts = index["start"] + index["step"] * pl.int_range(table.height)
            table = table.select(counts.alias(index["name"]), pl.all())
    levels = [column for column in table.iter_columns() if PANDAS_LEVEL.fullmatch(column.name)]
    # As in pandas itself, the first of several levels names the series, and the last may be only old row numbers.
    for level in levels:
        name = "ds" if level.dtype.is_temporal() else "unique_id"
        if level.dtype.is_integer() and (level is levels[-1] or level.is_unique().all()):
            table = table.drop(level.name)
        elif len(notes["index_columns"]) > 1 and name not in table:
            table = table.rename({level.name: name})
    return table
