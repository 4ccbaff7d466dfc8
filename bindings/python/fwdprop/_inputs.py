"""Turning what users hold into arrays that the extension reads, without a second whole copy.

pandas, PyTorch and the rest are recognised by their attributes and never imported.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Source, refuse_masked, source_of, to_reals
from ._errors import ArgumentError
from ._tables import Matcher, open_arrow, open_pandas, open_polars, open_records

# For a table of another kind, the first of these methods that it has gives one that we read.
_FETCHES = (
    "to_dataframe",
    "compute",
    "toArrow",
    "to_arrow_table",
    "to_table",
    "read_all",
    "collect",
    "to_pandas",
)


def by_position(names: Sequence[Any]) -> None:
    """The `Matcher` for what has no names to look for."""


def as_reals(value: Any, name: str, match: Matcher = by_position) -> NDArray[Any]:
    """Return all of `value` as one array of real numbers."""
    source = open_source(value, name, match)
    whole = source.read(slice(0, len(source.array))) if isinstance(source, Source) else source
    return to_reals(whole, name)


def open_source(x: Any, name: str, match: Matcher) -> NDArray[Any] | Source:
    """Return a plain array, which shares the memory of `x` if it can, or else a Source."""
    kind = type(x)
    if hasattr(kind, "iloc") and hasattr(kind, "to_numpy"):
        return open_pandas(x, name, match)
    if isinstance(x, (list, tuple)):
        return _open_sequence(x, name, match)
    if hasattr(kind, "detach"):
        return _open_tensor(x, name)
    if hasattr(kind, "null_count") and hasattr(kind, "to_arrow") and hasattr(kind, "shape"):
        return open_polars(x, name, match)
    if hasattr(kind, "get_total_buffer_size"):
        return open_arrow(x, name, match)
    if getattr(getattr(x, "dtype", None), "names", None):
        return open_records(x, name, match)
    if any(hasattr(kind, sign) for sign in ("columns", "column_names", "schema", "data_vars")):
        way = next((f": .{way}()" for way in _FETCHES if hasattr(kind, way)), "")
        raise ArgumentError(
            f"{name} is a {kind.__name__}; pass its rows as a pandas, Polars or Arrow table{way}"
        )
    if hasattr(kind, "tocsr"):
        if x.ndim == 1:
            return np.asarray(x.toarray())
        rows = x.tocsr()
        return source_of(x.shape, lambda part: rows[part].toarray())
    if hasattr(kind, "coords") and x.ndim > 0:  # xarray
        labels = x.indexes.get(x.dims[-1])
        positions = None if labels is None else match(labels.tolist())
        x = x if positions is None else x[..., positions]
    if len(getattr(x, "shape", ())) > 1 and not isinstance(x, (np.ndarray, memoryview)):
        # Arrays on disk or yet to be computed, such as HDF5, Zarr and Dask.
        return source_of(x.shape, lambda part: _computed(x[part]))
    x = _computed(x)
    refuse_masked(x, name)
    return np.asarray(x)


def _computed(array: Any) -> Any:
    """Left to NumPy, a Dask array would lose its mask."""
    return array.compute() if hasattr(array, "compute") else array


def _open_sequence(x: Any, name: str, match: Matcher) -> NDArray[Any]:
    positions = match(x._fields) if hasattr(x, "_fields") else None
    if positions is not None:
        x = [x[index] for index in positions]
    if set(map(type, x)) <= {float, int, bool}:
        return np.asarray(x)
    return np.asarray([as_reals(item, name, match) for item in x])


def _open_tensor(tensor: Any, name: str) -> NDArray[Any] | Source:
    if not tensor.is_cpu:
        raise ArgumentError(f"{name} is on the device {tensor.device}; move it with .cpu()")
    if tensor.is_floating_point() and tensor.element_size() < 4:
        # NumPy has no bfloat16 or float8.
        if tensor.ndim > 1:
            return source_of(tensor.shape, lambda part: tensor[part].float().numpy(force=True))
        tensor = tensor.float()
    array: NDArray[Any] = tensor.numpy(force=True)
    return array
