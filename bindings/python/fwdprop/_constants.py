"""Rounding a model's constants to float32, by the rule that the library has for files."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats
from ._errors import UnsupportedError

# Which tiny numbers are refused. Among ordinary ones they are what weight decay leaves, and are too
# small to matter; "rounded" spares those that float32 was given as they are.
Tiny = Literal["any", "all", "all rounded", "none"]

_SMALLEST = np.finfo(np.float32).tiny  # the kernels flush subnormals to zero


def rounded(values: NDArray[Any], name: str, tiny: Tiny = "all rounded") -> Floats:
    """Return C-contiguous float32 values, or raise if float32 would make another model of them."""
    with np.errstate(over="ignore", under="ignore"):
        floats: Floats = np.require(values, np.float32, ["C", "A"])
    is_exact = np.can_cast(values.dtype, np.float32)
    if not is_exact:
        _refuse(values[np.isinf(floats) & np.isfinite(values)], name, "large")
    if tiny == "none" or (tiny == "all rounded" and is_exact):
        return floats
    is_small = abs(floats) < _SMALLEST
    if tiny == "any" or is_small.all():
        _refuse(values[is_small & (values != 0)], name, "small")
    return floats


def _refuse(lost: NDArray[Any], name: str, size: str) -> None:
    if lost.size:
        number = np.format_float_scientific(lost[0], 3, trim="-")
        raise UnsupportedError(
            f"{name} holds {number}, which is too {size} for float32; rescale the model"
        )
