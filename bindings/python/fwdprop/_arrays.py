"""Whole arrays of real numbers, such as weights."""

from __future__ import annotations

import decimal
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

Floats = NDArray[np.float32]

NUMBER_KINDS = "biuf"


def not_real(name: str, held: object) -> ArgumentError:
    return ArgumentError(f"{name} holds {held}, not real numbers")


def is_real(kind: type) -> bool:
    # NumPy counts a duration as an integer, and its NaT as -2**63.
    is_number = issubclass(kind, (numbers.Real, decimal.Decimal, np.bool_))
    return is_number and kind is not np.timedelta64


def as_array(value: Any, name: str) -> NDArray[Any]:
    """Return a plain or masked array, which shares the memory of `value` if it can."""
    if hasattr(type(value), "detach"):
        if not value.is_cpu:
            raise ArgumentError(f"{name} is on the device {value.device}; move it with .cpu()")
        value = (value.float() if is_narrow_tensor(value) else value).numpy(force=True)
    elif hasattr(value, "tocsr"):
        value = value.toarray()
    elif hasattr(value, "compute"):  # left to NumPy, a Dask array would lose its mask
        value = value.compute()
    return value if hasattr(value, "recordmask") else np.asarray(value)


def is_narrow_tensor(value: Any) -> bool:
    """NumPy has no bfloat16 or float8."""
    return hasattr(value, "detach") and value.is_floating_point() and value.element_size() < 4


def as_reals(value: Any, name: str) -> NDArray[Any]:
    """Return a plain array of one of NumPy's real types, not yet rounded to float32."""
    if isinstance(value, (list, tuple)) and not set(map(type, value)) <= {float, int, bool}:
        return np.asarray([as_reals(item, name) for item in value])
    array = as_array(value, name)
    if hasattr(array, "recordmask") and np.ma.is_masked(array):
        raise ArgumentError(f"{name} has masked values; choose what they become with .filled()")
    array = np.asarray(array)
    if array.dtype.kind in NUMBER_KINDS:
        return array
    if array.dtype.kind == "O":
        for kind in set(map(type, array.flat)):
            if not is_real(kind):
                raise not_real(name, kind.__name__)
    elif not np.can_cast(array.dtype, np.float32):
        raise not_real(name, "text" if array.dtype.kind in "SUT" else array.dtype)
    return array.astype(np.float64)
