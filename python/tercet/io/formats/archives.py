"""Compressed files and zip archives."""

import bz2
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

from tercet.errors import DataError, LimitError, OptionError
from tercet.io.formats import workbook_size
from tercet.io.limits import Room
from tercet.options import listed

ZIP = b"PK\x03\x04"
_STREAMS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": lambda: zlib.decompressobj(16 + zlib.MAX_WBITS),
    rb"BZh\d(1AY&SY|\x17rE8P\x90)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\0": lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ),
}
_PADDING = re.compile(rb"\0*")
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml", "xl/workbook.xml"}
# What systems and publishers pack beside the table.
_NO_TABLE = re.compile(r"(?i)^__MACOSX/|(^|/)(\.|readme|licen[cs]e|citation)|meta_?data|/$|\.(pdf|md|html?|docx?|xml)$")
# A download may be a zip of a gzip. Deeper layers only serve to fill the memory.
_MAX_LAYERS = 3
_BLOCK_BYTES = 1 << 16
# zipfile raises RuntimeError for a password, and for a method of compression that it lacks.
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def unpack(content: bytes, sheet: str | None, room: Room) -> tuple[bytes, str | None]:
    """The innermost file, and `sheet` unless it served to choose that file from an archive."""
    for _ in range(_MAX_LAYERS + 1):
        codec = next((codec for start, codec in _STREAMS.items() if re.match(start, content)), None)
        if codec is None and not content.startswith(ZIP):
            return content, sheet
        try:
            if codec is not None:
                content = _streams(content, codec, room)
                continue
            archive = zipfile.ZipFile(io.BytesIO(content))
            if min((part.header_offset for part in archive.infolist()), default=0):
                raise DataError("several zip archives are joined end to end: read each on its own")
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                workbook_size.check_zipped(archive, room)
                return content, sheet
            name = _table_in(archive.namelist(), sheet)
            content, sheet = _member(archive, name, room), None if name == sheet else sheet
        except (DataError, LimitError, OptionError):
            raise
        except _DAMAGE as error:
            raise DataError(f"this is not a workbook or an archive that can be opened ({error})") from error
    raise LimitError(f"the table is packed more than {_MAX_LAYERS} times over: unpack it first")


def _streams(packed: bytes, codec: Callable[[], Any], room: Room) -> bytes:
    """All the streams of a file. `bz2.open` and `lzma.open` stop in silence at a later one that they cannot read."""
    content, place = io.BytesIO(), 0
    while place < len(packed):
        stream = codec()
        while not stream.eof:
            if not (block := packed[place : place + _BLOCK_BYTES]):
                raise EOFError("its end is missing")
            place += len(block)
            content.write(stream.decompress(block, room.unpacked + 1 - content.tell()))
            room.check_unpacked(content.tell())
        place -= len(stream.unused_data)
        place = padding.end() if (padding := _PADDING.match(packed, place)) else place
    return content.getvalue()


def _member(archive: zipfile.ZipFile, name: str, room: Room) -> bytes:
    size = archive.getinfo(name).file_size
    room.check_unpacked(size)
    with archive.open(name) as member:
        return member.read(size + 1)


def _table_in(names: list[str], chosen: str | None) -> str:
    if names.count(chosen or "") > 1:
        raise DataError(f"the archive holds several files named {chosen!r}: give each its own name")
    if chosen in names:
        return chosen
    tables = [name for name in names if not _NO_TABLE.search(name)] or names
    if len(tables) == 1:
        return tables[0]
    if chosen is not None:
        raise OptionError(f"the archive has no file {chosen!r}: choose from {listed(tables)}")
    raise DataError(f"the archive holds {len(tables)} files ({listed(tables)}): choose one with sheet=")
