"""Files: a path goes in, and a typed table comes out. Writing replaces a file whole, or not at all."""

from tercet.io.paths import PathLike, as_path, reading, replacing
from tercet.io.reader import read

__all__ = ["PathLike", "as_path", "read", "reading", "replacing"]
