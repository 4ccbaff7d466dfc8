"""Turning whatever users hold into a `Table`, without a second whole copy."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._arrays import as_array, is_narrow_tensor
from ._errors import ArgumentError
from ._names import BY_PORT, Chooser
from ._records import choose_keys, is_cell, open_row, open_rows
from ._tables import (
    ANY_WIDTH,
    Table,
    arrow_part,
    offers_arrow,
    open_arrow,
    open_pandas,
    open_sparse,
    pandas_part,
    table_of_columns,
    table_of_part,
)

# A table with one of these methods has yet to be computed or read, and the first gives its rows.
_FETCHES = (
    "to_dataframe",
    "compute",
    "toArrow",
    "to_arrow_table",
    "to_table",
    "read_all",
    "collect",
)


def open_table(x: Any, choose: Chooser, may_be_sparse: bool) -> Table:
    opener = _opener_for(type(x))  # type: ignore[arg-type]
    if opener is _open_array and hasattr(x, "tocsr") and x.ndim == 2:
        return open_sparse(x, may_be_sparse)
    return opener(x, choose)


@functools.lru_cache(64)
def _opener_for(kind: type) -> Callable[[Any, Chooser], Table]:
    if hasattr(kind, "iloc") and hasattr(kind, "to_numpy"):
        return open_pandas if hasattr(kind, "columns") else _open_series
    if issubclass(kind, (list, tuple)):
        return _open_sequence
    fetch = next((way for way in _FETCHES if hasattr(kind, way)), None)
    if offers_arrow(kind) and fetch is None:
        return _open_arrow
    if hasattr(kind, "tocsr") or hasattr(kind, "detach"):
        return _open_array
    if offers_arrow(kind) or any(
        hasattr(kind, sign) for sign in ("columns", "column_names", "schema", "data_vars")
    ):
        way = fetch or ("to_pandas" if hasattr(kind, "to_pandas") else None)
        raise ArgumentError(
            f"x is a {kind.__name__}; pass its rows as a pandas, Polars or Arrow table"
            + (f": .{way}()" if way else "")
        )
    return _open_mapping if issubclass(kind, Mapping) else _open_array


def _open_arrow(x: Any, choose: Chooser) -> Table:
    return open_arrow(x, choose) or open_row(x, choose)


def _open_series(x: Any, choose: Chooser) -> Table:
    """One row, unless each cell is a whole row."""
    if x.dtype.kind == "O" and len(x) > 0 and not is_cell(x.iloc[0]):
        if isinstance(x.iloc[0], Mapping):
            return open_rows(x.array, choose)
        ports = dict(choose(()).ports)
        if np.size(x.iloc[0]) == sum(ports.values()) and not all(map(x.index.__contains__, ports)):
            return table_of_part((len(x), ANY_WIDTH), _column_part(x))
    return open_row(x, choose)


def _open_sequence(x: Any, choose: Chooser) -> Table:
    if len(x) == 0:
        return table_of_part((0,), None)
    is_one_row = hasattr(x, "_fields") or hasattr(x, "__fields__") or is_cell(x[0])
    return open_row(x, choose) if is_one_row else open_rows(x, choose)


def _open_mapping(x: Mapping[Any, Any], choose: Chooser) -> Table:
    choice = choose_keys(x, choose)
    if is_cell(x[choice.names[0]]) or (
        choice.order == BY_PORT
        and any(width > 1 and _is_vector(x[name]) for name, width in choice.ports)
    ):
        return open_row(x, choose)
    columns = [x[name] for name in choice.names]
    for name, column in zip(choice.names, columns, strict=True):
        if is_cell(column) or len(column) != len(columns[0]):
            held = "a single value" if is_cell(column) else f"{len(column)} rows"
            first = f"{choice.names[0]!r} has {len(columns[0])} rows"
            raise ArgumentError(f"column {name!r} of x has {held}, but {first}")
    return table_of_columns((len(columns[0]), ANY_WIDTH), list(map(_column_part, columns)), choice)


def _is_vector(column: Any) -> bool:
    if is_cell(column) or offers_arrow(type(column)) or len(column) == 0:
        return False
    first = next(iter(column))
    return first is not None and is_cell(first)


def _column_part(column: Any) -> Any:
    if isinstance(column, (list, tuple)):
        return lambda rows: np.fromiter(column[rows], object)
    if hasattr(column, "iloc") and column.ndim == 1:
        values = column._values
        return values if type(values) is np.ndarray else pandas_part(values)
    if offers_arrow(type(column)):
        return arrow_part(column)
    return _array_part(column)


def _open_array(x: Any, choose: Chooser) -> Table:
    if getattr(getattr(x, "dtype", None), "names", None):
        return _open_records(x, choose)
    if hasattr(x, "indexes") and x.ndim > 0 and x.dims[-1] in x.indexes:  # xarray
        positions = choose(tuple(x.indexes[x.dims[-1]].tolist())).positions
        if x.ndim == 1:
            return _open_array(x[positions].to_numpy(), choose)
        return table_of_part((*x.shape[:-1], len(positions)), lambda rows: x[rows][..., positions])
    if len(getattr(x, "shape", ())) > 1:
        return table_of_part(tuple(x.shape), _array_part(x))
    array = as_array(x, "x")
    if array.dtype.kind == "O" and array.ndim == 0:
        raise ArgumentError(f"x is a {type(x).__name__}, not an array or a table")
    if array.dtype.kind == "O" and len(array) > 0 and not is_cell(array[0]):
        is_vector = isinstance(array[0], np.ndarray)
        return (
            table_of_part((len(array), ANY_WIDTH), array) if is_vector else open_rows(array, choose)
        )
    return table_of_part(array.shape, _array_part(array[np.newaxis]))


def _array_part(x: Any) -> Any:
    """Arrays on disk or yet to be computed, such as HDF5, Zarr and Dask, stay as they are."""
    if isinstance(x, (np.ndarray, memoryview)) or (
        hasattr(x, "detach") and not is_narrow_tensor(x)
    ):
        x = as_array(x, "x")
    if not hasattr(x, "recordmask"):
        return x
    if np.ma.getmask(x) is np.ma.nomask:
        return np.asarray(x)
    is_in_place = x.ndim <= 2 and x.dtype.kind in "biuf" and x.dtype.isnative
    return (np.asarray(x), np.ma.getmask(x), None) if is_in_place else x


def _open_records(x: Any, choose: Chooser) -> Table:
    """A record array, in memory or on disk, or one record."""
    if x.ndim == 0:
        return open_row(x, choose)
    choice = choose(x.dtype.names)
    if x.ndim == 1 and isinstance(x, np.ndarray):
        parts = [_array_part(x[name]) for name in choice.names]
    elif x.ndim == 1:
        parts = [lambda rows, name=name: x[rows][name] for name in choice.names]
    else:
        return open_rows(x, choose)
    return table_of_columns((len(x), ANY_WIDTH), parts, choice)
