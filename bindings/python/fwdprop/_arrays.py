"""Arrays of real numbers, whole or read a chunk at a time."""

from __future__ import annotations

import decimal
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

Floats = NDArray[np.float32]

NUMBER_KINDS = "biuf"
_CHUNK_VALUES = 1 << 19


class Source(NamedTuple):
    """Rows, with two or more axes, that are converted a chunk at a time."""

    # The data if it is an array, and else a stand-in of the same shape that takes no memory.
    array: NDArray[Any]
    read: Callable[[slice], Any]

    def chunks(self) -> Iterator[tuple[slice, Floats]]:
        shape = self.array.shape
        step = max(1, _CHUNK_VALUES // max(1, math.prod(shape[1:])))
        for start in range(0, shape[0], step):
            rows = slice(start, min(start + step, shape[0]))
            chunk = to_float32(self.read(rows))
            yield rows, chunk.reshape(len(chunk), -1) if chunk.ndim > 2 else chunk


def source_of(shape: Sequence[int], read: Callable[[slice], Any]) -> Source:
    return Source(np.ndarray(tuple(shape), np.float32, bytes(4), 0, (0,) * len(shape)), read)


def not_real(name: str, held: object) -> ArgumentError:
    return ArgumentError(f"{name} holds {held}, not real numbers")


def refuse_masked(array: Any, name: str) -> None:
    if hasattr(array, "_mask") and np.ma.is_masked(array):
        raise ArgumentError(f"{name} has masked values; choose what they become with .filled()")


def to_reals(value: Any, name: str) -> NDArray[Any]:
    """Return a plain array of one of NumPy's real types, not yet rounded to float32."""
    refuse_masked(value, name)
    array = np.asarray(value)
    if array.dtype.kind in NUMBER_KINDS:
        return array
    if array.dtype.kind == "O":
        for kind in set(map(type, array.flat)):
            # NumPy counts a duration as an integer, and its NaT as -2**63.
            is_real = issubclass(kind, (numbers.Real, decimal.Decimal, np.bool_))
            if not is_real or kind is np.timedelta64:
                raise not_real(name, kind.__name__)
    elif not np.can_cast(array.dtype, np.float32):
        raise not_real(name, "text" if array.dtype.kind in "SUT" else array.dtype)
    return array.astype(np.float64)


def to_float32(value: Any) -> Floats:
    return np.require(to_reals(value, "x"), np.float32, "A")
