"""Paths and files, with the system's failures as tercet's errors."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from tercet.errors import FileError, OptionError

PathLike: TypeAlias = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise OptionError(f"expected the path of a file, not {path!r:.60}")
    return Path(os.path.expanduser(path))


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot read '{path}': {error.strerror or error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. After a failure, `path` is as it was."""
    try:
        # Renaming over a device or a pipe, such as /dev/stdout, would destroy it.
        in_place = path.exists() and not path.is_file()
        if path.is_file() and _is_read_only(path):
            raise PermissionError(errno.EACCES, "it is read-only")
        with path.open("wb") if in_place else _drafting(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot write '{path}': {error.strerror or error}") from error


def _is_read_only(path: Path) -> bool:
    """Renaming asks only the folder's leave. The mode counts too, since the administrator may write to any file."""
    return not os.access(path, os.W_OK) or not path.stat().st_mode & 0o222


@contextmanager
def _drafting(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".tercet-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
