"""What calamine will take for a workbook, where it gives no way to stop it half way."""

import re
import struct
import zipfile

from tercet.io.limits import Room

# The most that a byte of XML becomes, where each cell is written as briefly as it can be.
_XML_BYTES = 8
# calamine holds a value and a formula for each cell of an OpenDocument sheet, also for the empty ones among them.
_DENSE_CELL_BYTES = 120
_ROWS = re.compile(rb"""rows-repeated\s*=\s*["'](\d{1,18})""")
_COLUMNS = re.compile(rb"""columns-repeated\s*=\s*["'](\d{1,18})""")
# The records of an .xls file that give a sheet's rows and columns, and that start and continue its shared texts.
_EXTENT = re.compile(rb"\0\x02\x0e\0(..\0\0..[\0\x01]\0.\0.[\0\x01])\0\0", re.DOTALL)
_SHARED, _CONTINUED = re.compile(rb"\xfc\0.[\0-\x20]...\0...\0", re.DOTALL), b"\x3c\0"
_SHARED_CELL = b"\xfd\0\x0a\0"
_XLS_CELL_BYTES = 40


def check_zipped(archive: zipfile.ZipFile, room: Room) -> None:
    sizes = [part.file_size for part in archive.infolist()]
    room.check_unpacked(sum(sizes))
    room.check(sum(sizes) + _XML_BYTES * max(sizes), "the workbook's cells")
    if "content.xml" in archive.namelist():
        sheets = re.split(rb"<table:table[\s>]", archive.read("content.xml"))
        room.check(sum(map(_repeated_size, sheets)), "the workbook's rows and columns, with their repeats,")


def _repeated_size(sheet: bytes) -> int:
    """OpenDocument writes equal rows and cells once, with their count. Empty ones at the ends cost nothing."""
    rows = height = width = text = 0
    for row in sheet.split(b"<table:table-row")[1:]:
        repeats = int(found[1]) if (found := _ROWS.search(row)) else 1
        rows += repeats
        last = max(row.rfind(b"value"), row.rfind(b":formula"))
        if last >= 0:
            end = row.find(b">", last)
            runs = [
                (int(run[1]), row.find(b"</table:", run.end()) - run.end()) for run in _COLUMNS.finditer(row, 0, end)
            ]
            cells = row.count(b"<table:", 0, end) + sum(count for count, _ in runs)
            height, width = rows, max(width, cells)
            text += repeats * (len(row) + sum(count * length for count, length in runs))
    return height * width * _DENSE_CELL_BYTES + 2 * text


def check_xls(content: bytes, room: Room) -> None:
    """All sheets are held at once, each as a rectangle, and each cell has its own copy of a shared text."""
    extents = (struct.unpack("<IIHH", found) for found in _EXTENT.findall(content))
    cells = sum(max(bottom - top, 0) * max(right - left, 0) for top, bottom, left, right in extents)
    room.check(cells * _XLS_CELL_BYTES + content.count(_SHARED_CELL) * _mean_text(content), f"{cells:,} cells")


def _mean_text(content: bytes) -> int:
    for found in _SHARED.finditer(content):
        start, (length, uses, texts) = found.start(), struct.unpack("<2xHII", found[0])
        end = start + 4 + length
        while content.startswith(_CONTINUED, end):
            end += 4 + int.from_bytes(content[end + 2 : end + 4], "little")
        # Other bytes may look like the record, but their counts do not fit.
        if 0 < texts <= uses and 3 * texts < end - start:
            return int((end - start) // texts)
    return 0
