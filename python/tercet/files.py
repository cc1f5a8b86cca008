"""Moved to `tercet.io`."""

from tercet.io import PathLike, as_path, reading, replacing

__all__ = ["PathLike", "as_path", "reading", "replacing"]
