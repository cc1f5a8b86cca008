"""Compressed files and zip archives."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

from tercet.errors import DataError, LimitError, OptionError
from tercet.io.limits import unpacked_limit
from tercet.options import listed

ZIP = b"PK\x03\x04"
_STREAMS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml", "xl/workbook.xml"}
# What systems and publishers pack beside the table.
_NO_TABLE = re.compile(r"(?i)^__MACOSX/|(^|/)(\.|readme|licen[cs]e|citation)|meta_?data|/$|\.(pdf|md|html?|docx?|xml)$")
# A download may be a zip of a gzip. Deeper layers only serve to fill the memory.
_MAX_LAYERS = 3
_BLOCK_BYTES = 1 << 22
# zipfile raises RuntimeError for a password, and for a method of compression that it lacks.
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def unpack(content: bytes, sheet: str | None) -> tuple[bytes, str | None]:
    """The innermost file, and `sheet` unless it served to choose that file from an archive."""
    limit = unpacked_limit(content)
    for _ in range(_MAX_LAYERS + 1):
        opener = next((opener for start, opener in _STREAMS.items() if re.match(start, content)), None)
        if opener is None and not content.startswith(ZIP):
            return content, sheet
        try:
            if opener is not None:
                content = _read_up_to(opener(io.BytesIO(content)), limit)
                continue
            archive = zipfile.ZipFile(io.BytesIO(content))
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                _check_size(sum(part.file_size for part in archive.infolist()), limit)
                return content, sheet
            name = _table_in(archive.namelist(), sheet)
            _check_size(archive.getinfo(name).file_size, limit)
            content, sheet = _read_up_to(archive.open(name), limit), None if name == sheet else sheet
        except (DataError, LimitError, OptionError):
            raise
        except _DAMAGE as error:
            raise DataError(f"this is not a workbook or an archive that can be opened ({error})") from error
    raise LimitError(f"the table is packed more than {_MAX_LAYERS} times over: unpack it first")


def _table_in(names: list[str], chosen: str | None) -> str:
    if chosen in names:
        return chosen
    tables = [name for name in names if not _NO_TABLE.search(name)] or names
    if len(tables) == 1:
        return tables[0]
    if chosen is not None:
        raise OptionError(f"the archive has no file {chosen!r}: choose from {listed(tables)}")
    raise DataError(f"the archive holds {len(tables)} files ({listed(tables)}): choose one with sheet=")


def _read_up_to(stream: Any, limit: int) -> bytes:
    content = io.BytesIO()
    with stream:
        while block := stream.read(_BLOCK_BYTES):
            _check_size(content.tell() + len(block), limit)
            content.write(block)
    return content.getvalue()


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(
            f"the content unpacks to over {limit >> 20:,} MiB, which is the limit for a file of this size: "
            "unpack it first, or save it as CSV"
        )
