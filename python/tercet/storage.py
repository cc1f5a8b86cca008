"""Saved models: a JSON header and a binary payload, in a checksummed container. See docs/format.md."""

from __future__ import annotations

import io
import json
import struct
import zlib
from abc import ABC, abstractmethod
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np

import tercet
from tercet.errors import FormatError, LimitError, NotFittedError, OptionError
from tercet.io import PathLike, as_path, reading, replacing

MAGIC = b"\x89TERCET\n"
FORMAT_VERSION = 3
MAX_BYTES = 4 << 30
MODELS = ("Zoo", "Tetragon")

_PREFIX = struct.Struct("<8sIIQ")  # magic, format version, header's length, payload's length
_CHECKSUM = struct.Struct("<I")


class Contents(NamedTuple):
    header: dict[str, Any]
    payload: bytes
    version: int


class Saveable(ABC):
    """Gives a model `save` and pickling."""

    @abstractmethod
    def _state(self) -> tuple[dict[str, Any], bytes]:
        """What JSON can hold, and the core's bytes. Raises `NotFittedError` before `fit`."""

    @classmethod
    @abstractmethod
    def _from_state(cls, header: dict[str, Any], payload: bytes, version: int) -> Self:
        """The inverse of `_state`, at any format version. What a malformed header raises becomes a `FormatError`."""

    def save(self, path: PathLike) -> None:
        """Write the fitted model to a file that `tercet.load` reads. A failed write leaves the old file as it was."""
        parts = self._packed()
        with replacing(as_path(path)) as file:
            file.writelines(parts)

    def _packed(self) -> list[bytes]:
        state, payload = self._state()
        model = next(base.__name__ for base in type(self).__mro__ if base.__name__ in MODELS)
        return pack({"model": model, "written_by": tercet.__version__, "state": state}, payload)

    def __reduce_ex__(self, protocol: Any) -> Any:
        try:
            return _unpickle, (type(self), b"".join(self._packed()))
        except NotFittedError:
            return super().__reduce_ex__(protocol)


def load(path: PathLike) -> Any:
    """Read the `Zoo` or `Tetragon` that `save` wrote. Nothing in the file is run as code."""
    source = as_path(path)
    with reading(source) as file:
        header, payload, version = unpack(file, f"'{source}'")
    if header.get("model") not in MODELS:
        raise FormatError(f"'{source}' holds a kind of model that this tercet does not know: upgrade tercet")
    return _restore(getattr(tercet, header["model"]), header, payload, version)


def pack(header: dict[str, Any], payload: bytes, version: int = FORMAT_VERSION) -> list[bytes]:
    """A file's bytes, in parts, so that a large payload is not copied."""
    text = json.dumps(header, separators=(",", ":"), default=_plain).encode()
    _check_size(len(text) + len(payload), "the model")
    parts = [_PREFIX.pack(MAGIC, version, len(text), len(payload)), text, payload]
    return [*parts, _checksum(*parts)]


def unpack(file: BinaryIO, name: str) -> Contents:
    """The contents of a file whose container is sound."""
    prefix = file.read(_PREFIX.size)
    header_size, payload_size = _sizes(prefix, name)
    expected = _PREFIX.size + header_size + payload_size + _CHECKSUM.size
    # Measured before reading, since `read` allocates whatever size the file claims.
    found = file.seek(0, io.SEEK_END)
    if found < expected:
        raise FormatError(f"{name} is truncated: it has {found:,} of {expected:,} bytes. Copy or save it again")
    file.seek(_PREFIX.size)
    text, payload = file.read(header_size), file.read(payload_size)
    if found > expected or file.read() != _checksum(prefix, text, payload):
        raise FormatError(f"{name} is damaged: its checksum does not match. Copy or save it again")
    try:
        return Contents(dict(json.loads(text)), payload, _PREFIX.unpack(prefix)[1])
    except (TypeError, ValueError, RecursionError) as error:
        raise FormatError(f"{name} is damaged: its header is not a JSON object. Save it again") from error


def _sizes(prefix: bytes, name: str) -> tuple[int, int]:
    if not MAGIC.startswith(prefix[: len(MAGIC)]):
        raise FormatError(f"{name} is not a tercet model: give a file that `save` or `tercet fit` wrote")
    if len(prefix) < _PREFIX.size:
        raise FormatError(f"{name} is truncated: it has only {len(prefix)} bytes. Copy or save it again")
    _, version, header_size, payload_size = _PREFIX.unpack(prefix)
    if not 1 <= version <= FORMAT_VERSION:
        raise FormatError(
            f"{name} has format version {version}, and tercet {tercet.__version__} reads versions 1 to "
            f"{FORMAT_VERSION}: upgrade tercet"
        )
    _check_size(header_size + payload_size, name)
    return header_size, payload_size


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise LimitError(
            f"{name} takes {size:,} bytes, and a saved model's limit is {MAX_BYTES >> 30} GiB: "
            "split the series over several models"
        )


def _checksum(*parts: bytes) -> bytes:
    crc = 0
    for part in parts:
        crc = zlib.crc32(part, crc)
    return _CHECKSUM.pack(crc)


def _plain(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise OptionError(f"{value!r:.60} cannot be saved: give options as plain numbers, text or lists")


def _restore(model: type[Saveable], header: dict[str, Any], payload: bytes, version: int) -> Saveable:
    try:
        return model._from_state(header["state"], payload, version)
    except FormatError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise FormatError(f"the saved model is damaged ({error!s:.200}): fit it and save it again") from error


def _unpickle(model: type[Saveable], content: bytes) -> Saveable:
    return _restore(model, *unpack(io.BytesIO(content), "the pickled model"))
