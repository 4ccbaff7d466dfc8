"""What the extension calls for cells that the library can't read where they lie.

Messages that begin with "it" get their subject from `blame`.
"""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import NUMBER_KINDS, as_array, as_reals, is_real
from ._errors import ArgumentError

NUMBER, MISSING, VECTOR = range(3)


def kind_of(kind: type) -> int:
    """What a cell of this type is, text aside."""
    if is_real(kind):
        return NUMBER
    if kind.__name__ in ("NoneType", "NAType", "NaTType", "MaskedConstant"):
        return MISSING
    if kind in (list, tuple) or issubclass(kind, np.ndarray) or hasattr(kind, "detach"):
        return VECTOR
    raise _refusal(kind.__name__)


def read(part: Any, index: Any) -> Any:
    """Return part[index], or part(index), in a form that the extension reads."""
    rows = part(index) if callable(part) else part[index]
    # The extension imports this module, so its types are not here to compare with.
    return rows if type(rows).__name__ == "Arrow" else readable(rows)


def readable(value: Any) -> NDArray[Any]:
    array = as_array(value, "x")
    dtype = array.dtype
    if dtype.kind in "OT":
        dtype = np.dtype(object)
    elif dtype.kind in NUMBER_KINDS + "SU" and dtype.isbuiltin != 2:
        dtype = np.dtype(float) if dtype.char == "g" else dtype.newbyteorder("=")
    elif np.can_cast(dtype, np.float32):  # such as the bfloat16 of ml_dtypes
        dtype = np.dtype(np.float32)
    else:
        raise _refusal(dtype)
    values = np.asarray(array, dtype, order="C" if array.ndim > 2 else None)
    if hasattr(array, "recordmask") and np.ma.is_masked(array):
        gap = np.array(np.nan if dtype.kind in NUMBER_KINDS else None)
        return np.ascontiguousarray(np.where(np.ma.getmask(array), gap, values))
    return values


def stacked(cells: list[Any]) -> NDArray[Any]:
    """Return the matrix for cells that are equally long vectors, or missing."""
    kinds = set(map(type, cells))
    if kinds == {np.ndarray} and len({(cell.shape, cell.dtype) for cell in cells}) == 1:
        matrix = np.array(cells)
    else:
        rows = [_vector_of(cell) for cell in cells]
        sizes = {len(row) for row in rows if row is not None}
        if len(sizes) > 1:
            raise ArgumentError(f"it holds vectors of {min(sizes)} and of {max(sizes)} values")
        gap = np.full(sizes.pop(), np.nan)
        present = [gap if row is None else row for row in rows]
        has_text = any(row.dtype.kind not in NUMBER_KINDS for row in present)
        matrix = np.array(present, object if has_text else None)
    return readable(matrix.reshape(len(cells), -1))


def _vector_of(cell: Any) -> NDArray[Any] | None:
    kind = None if isinstance(cell, str) else kind_of(type(cell))
    if kind == MISSING or (kind == NUMBER and math.isnan(cell)):
        return None
    if isinstance(cell, (list, tuple)) and not set(map(type, cell)) <= {float, int, bool}:
        return np.fromiter(cell, object, len(cell))
    return readable(cell).ravel()


def spread(v: Any, shape: tuple[int, int]) -> NDArray[Any]:
    """Return the columns to put beside x. One row stands for all."""
    array = as_reals(v, "v")
    is_one_row = array.shape == shape[1:]
    if not is_one_row and (array.shape[:1], math.prod(array.shape[1:])) != (shape[:1], shape[1]):
        raise ArgumentError(f"v has shape {array.shape}, but needs {shape}, or {shape[1:]}")
    return np.broadcast_to(array, shape) if is_one_row else array.reshape(shape)


def refuse_overlap(x: NDArray[Any], out: NDArray[Any]) -> None:
    if np.shares_memory(x, out):
        raise ArgumentError("out overlaps x")


def blame(error: BaseException, *column: Any) -> None:
    """Make one of our errors name x, and the column if there is one."""
    if isinstance(error, ArgumentError):
        subject = f"column {column[0]!r} of x" if column else "x"
        # The library names an Arrow field itself.
        message = str(error).removeprefix(f'column "{column[0]}": ' if column else "")
        if message.startswith("it "):
            error.args = (subject + message[2:],)
        elif column:
            error.args = (f"{subject}: {message}",)


def name_column(error: BaseException, names: tuple[Any, ...]) -> None:
    """The library knows only the index of a column that the network has no name for."""
    found = re.match(r"the column at index (\d+)(.*)", str(error), re.DOTALL)
    if isinstance(error, ArgumentError) and found and int(found[1]) < len(names):
        error.args = (f"column {names[int(found[1])]!r} of x{found[2]}",)


def _refusal(held: object) -> ArgumentError:
    return ArgumentError(f"it holds {held}, not real numbers or text; drop it or cast it")
