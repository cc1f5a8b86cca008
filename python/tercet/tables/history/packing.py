"""Arrays as few bytes, with every value kept exactly."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = ("<i1", "<i2", "<i4", "<f4", "<i8", "<f8")
# Most columns show in their first values which types cannot hold them.
_SAMPLE = 256


def pack(arrays: Sequence[NDArray[Any]]) -> tuple[list[tuple[str, int]], bytes]:
    """The type and the length of each part, and the parts in turn. An array is its values, and their repeats if any."""
    parts = [_narrowed(part) for array in arrays for part in _runs(array)]
    return [(_type_name(part), len(part)) for part in parts], b"".join(part.data for part in parts)


def unpack(outline: Sequence[Sequence[Any]], content: bytes, length: int) -> Iterator[NDArray[Any]]:
    """The arrays that `pack` was given, which have this `length`. Anything else is a `ValueError`."""
    parts, offset = [], 0
    for name, count in outline:
        if name not in _TYPES or count < 0:
            raise ValueError("an array's type is unknown")
        parts.append(np.frombuffer(content, name, count, offset))
        offset += parts[-1].nbytes
    for values, repeats in zip(parts[::2], parts[1::2], strict=True):
        if (repeats.sum(dtype=np.float64) if len(repeats) else len(values)) != length:
            raise ValueError("the arrays differ in length")
        yield np.repeat(values, repeats) if len(repeats) else values


def _runs(array: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    is_first = np.ones(len(array), bool)
    is_first[1:] = array[1:] != array[:-1]
    if array.dtype.kind == "f":
        is_first[1:] &= ~(np.isnan(array[1:]) & np.isnan(array[:-1]))
    if 4 * np.count_nonzero(is_first) > len(array):
        return array, np.zeros(0, np.int8)
    firsts = np.flatnonzero(is_first)
    return array[firsts], np.diff(firsts, append=len(array))


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """In the first type that holds it. Whole numbers stay whole."""
    names = [name for name in _TYPES if array.dtype.kind == "f" or "i" in name]
    with np.errstate(invalid="ignore", over="ignore"):
        for name in names[:-1]:
            if all(_is_equal(part.astype(name), part) for part in (array[:_SAMPLE], array)):
                return np.ascontiguousarray(array, name)
    return np.ascontiguousarray(array, names[-1])


def _is_equal(narrow: NDArray[Any], array: NDArray[Any]) -> bool:
    return np.array_equal(narrow, array, equal_nan=narrow.dtype.kind == "f")


def _type_name(array: NDArray[Any]) -> str:
    return f"<{array.dtype.kind}{array.dtype.itemsize}"
