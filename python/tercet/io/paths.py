"""Paths and files, with the system's failures as tercet's errors."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from tercet.errors import FileError, OptionError

PathLike: TypeAlias = str | os.PathLike[str]

_OPEN_FILES = "/proc/self/fd"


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
    nameless = _nameless_file(path.parent)
    try:
        with draft.open("xb") if nameless is None else open(nameless, "wb") as file:
            if path.exists():
                os.chmod(draft if nameless is None else nameless, path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless is not None:
                # The path is absolute, so `src_dir_fd` only makes Python call linkat, which follows the link.
                os.link(f"{_OPEN_FILES}/{nameless}", draft, src_dir_fd=nameless)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _nameless_file(folder: Path) -> int | None:
    """A file that vanishes with a killed process. Only Linux has them, and not on every file system."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_OPEN_FILES):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits until no other process is changing the file. The system frees the lock of one that is killed."""
    from filelock import FileLock

    with ExitStack() as held:
        try:
            if path.is_file():
                # The file itself cannot bear the lock, since saving puts another in its place.
                real = path.resolve()
                lock = real.with_name(f".{real.name}.lock")
                held.enter_context(FileLock(lock))
                held.callback(_remove_lock, lock)
        except OSError as error:
            raise FileError(f"cannot lock '{path}': {error.strerror or error}") from error
        yield


def _remove_lock(lock: Path) -> None:
    """Safe while it is held, as filelock tries again if the file that it locked is gone. Windows refuses."""
    with suppress(OSError):
        lock.unlink()
