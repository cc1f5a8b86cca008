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
from tercet.tables import PANDAS_INDEX
from tercet.tables.backends.polars_frame import period_column
from tercet.tables.columns.zones import at_offset

SIGNATURES = (footers.PARQUET, footers.ARROW)

# Arrow's schema holds a zone as its length and its text. polars panics on an offset that is not of whole hours.
_ODD_OFFSET = re.compile(rb"\x06\0\0\0([-+]\d\d:(?!00)\d\d)\0")
# So it gets a name of UTC that fits in the same bytes, and that tables do not use.
_STAND_IN = "Zulu"
_STAND_IN_BYTES = b"\x04\0\0\0Zulu\0\0\0"
_PANDAS_NOTES = b'{"index_columns"'
_PERIODS = re.compile(r"period\[(.+)\]")


def read(content: bytes, room: Room) -> pl.DataFrame:
    is_parquet = content.startswith(footers.PARQUET)
    try:
        content, offset = _plain_parquet(content) if is_parquet else _plain_arrow(content)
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
    if offset is None:
        return table
    moved = [column for column in table.iter_columns() if getattr(column.dtype, "time_zone", None) == _STAND_IN]
    return table.with_columns(at_offset(column, offset) for column in moved)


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
    schema = pl.Schema(pl.read_ipc_schema(io.BytesIO(content)))
    _check(content, footers.ARROW, footers.of_arrow(content, schema), room)
    return pl.read_ipc(content)


def _check(content: bytes, signature: bytes, claim: footers.Claim, room: Room) -> None:
    room.check(claim.kept + claim.passing, f"{claim.values:,} values")
    # The last footer would be taken for that of the first file's values.
    if content.find(2 * signature, claim.end) >= 0:
        raise DataError("several files are joined end to end: read each on its own")


def _footer(content: bytes) -> bytes:
    return content[footers.footer_start(content) :]


def _plain_schema(schema: bytes) -> tuple[bytes, str | None]:
    """The schema without what polars panics on, in as many bytes; and the offset that was taken out."""
    # Older versions of polars know no extensions. pandas' own notes tell of its periods too.
    if b"pandas.period" in schema and _PANDAS_NOTES in schema:
        schema = schema.replace(b"ARROW:extension:name", b"ARROW:extension:none")
    found = _ODD_OFFSET.search(schema)
    return (schema.replace(found[0], _STAND_IN_BYTES), found[1].decode()) if found else (schema, None)


def _plain_arrow(content: bytes) -> tuple[bytes, str | None]:
    footer = _footer(content)
    plain, offset = _plain_schema(footer)
    return content if plain == footer else content[: -len(footer)] + plain, offset


def _plain_parquet(content: bytes) -> tuple[bytes, str | None]:
    encoded = pl.read_parquet_metadata(io.BytesIO(content)).get("ARROW:schema", "").encode()
    schema = base64.b64decode(encoded)
    plain, offset = _plain_schema(schema)
    return content if plain == schema else content.replace(encoded, base64.b64encode(plain)), offset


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
    if PANDAS_INDEX in table and table[PANDAS_INDEX].dtype.is_integer():
        return table.drop(PANDAS_INDEX)
    return table
