"""Files: a path goes in, and a typed table comes out. Writing replaces a file whole, or not at all.

`formats` turns each kind of file into a grid of cells, and `layout` finds the table in a grid and types it.
"""

from tercet.io.paths import PathLike, as_path, locked, reading, replacing
from tercet.io.reader import read

__all__ = ["PathLike", "as_path", "locked", "read", "reading", "replacing"]
