"""Tables and rows whose columns have names. Each library is asked for floats outright: left to
choose a common type, pandas and Arrow turn some missing values into numbers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import NUMBER_KINDS, Source, not_real, source_of, to_reals
from ._errors import ArgumentError

# From the names of a table's columns, the positions of those to read, or None for all in order.
Matcher = Callable[[Sequence[Any]], list[int] | None]

_FEW_ROWS = 64
# As Arrow and Polars spell them.
_REAL_TYPE = re.compile(r"bool|null|u?int(8|16|32|64)|(half)?float|double|decimal", re.IGNORECASE)


def open_pandas(table: Any, name: str, match: Matcher) -> NDArray[Any] | Source:
    if table.ndim == 1:
        positions = match(table.index.tolist())
        if _are_plain([table.dtype]):
            return _pick(table.to_numpy(), positions)
        return _pick(_objects_of(table), positions)

    names = table.columns.tolist()
    positions = match(names)
    dtypes = table.dtypes.values
    if _are_plain(set(dtypes)):
        if len(table) <= _FEW_ROWS:
            return _pick(table.to_numpy(), positions)
        if positions is None and _is_one_block(table):
            return np.asarray(table)

    chosen = range(len(names)) if positions is None else positions
    # Asked for floats, pandas would parse text, so objects are checked one by one.
    has_objects = False
    for index in chosen:
        dtype = dtypes[index]
        values = dtype.categories.dtype if dtype.name == "category" else dtype
        has_objects |= values.kind == "O"
        if values.kind not in NUMBER_KINDS + "O":
            raise not_real(_column_of(name, names[index]), values)

    def read(part: slice) -> Any:
        rows = table.iloc[part] if positions is None else table.iloc[part].take(positions, axis=1)
        if not has_objects:
            return rows.to_numpy(np.float64, na_value=np.nan)
        columns = _objects_of(rows).T
        return _join(map(to_reals, columns, (_column_of(name, names[i]) for i in chosen)))

    return source_of((len(table), len(chosen)), read)


def open_records(records: Any, name: str, match: Matcher) -> NDArray[Any] | Source:
    """A record array, in memory or on disk, or one record."""
    fields = records.dtype.names
    chosen = [fields[index] for index in match(fields) or range(len(fields))]
    for field in chosen:
        if records.dtype[field].shape:
            raise not_real(_column_of(name, field), "arrays")

    def read(part: Any) -> Any:
        rows = records[part] if records.shape else records
        return _join(to_reals(rows[field], _column_of(name, field)) for field in chosen)

    return source_of((*records.shape, len(chosen)), read) if records.shape else read(None)


def open_polars(x: Any, name: str, match: Matcher) -> NDArray[Any] | Source:
    """A DataFrame, or a Series: of structs, of arrays, or of one row's numbers."""
    columns = x.get_columns() if len(x.shape) > 1 else [x]
    if len(columns) == 1 and hasattr(columns[0].dtype, "fields"):
        return open_polars(columns[0].struct.unnest(), name, match)
    if len(x.shape) == 1:
        kind = x.dtype
        while hasattr(kind, "inner"):
            kind = kind.inner
        _check_type(name, kind)
        return np.asarray(x) if hasattr(x.dtype, "inner") else _read_polars(x)
    return _open_columns(x.columns, columns, x.dtypes, name, match, _read_polars)


def open_arrow(x: Any, name: str, match: Matcher) -> NDArray[Any] | Source:
    """A Table or RecordBatch, or a plain or chunked array: of structs, or of one row's numbers."""
    columns = x.columns if hasattr(x, "columns") else [x]
    if len(columns) == 1 and str(columns[0].type).startswith("struct"):
        # Unlike field(), flatten() passes on that a whole row is missing.
        names, columns = [field.name for field in columns[0].type], columns[0].flatten()
    elif hasattr(x, "columns"):
        names = x.schema.names
    else:
        _check_type(name, _arrow_type(x))
        return _read_arrow(x)
    return _open_columns(names, columns, list(map(_arrow_type, columns)), name, match, _read_arrow)


def _open_columns(
    names: Sequence[str],
    columns: Sequence[Any],
    types: Sequence[Any],
    name: str,
    match: Matcher,
    read: Callable[[Any], NDArray[Any]],
) -> Source:
    chosen = match(names) or range(len(names))
    for index in chosen:
        _check_type(_column_of(name, names[index]), types[index])
    rows = len(columns[0]) if columns else 0

    def read_rows(part: slice) -> Any:
        is_whole = part.stop - part.start == rows
        return _join(read(columns[i] if is_whole else columns[i][part]) for i in chosen)

    return source_of((rows, len(chosen)), read_rows)


def _read_polars(column: Any) -> NDArray[Any]:
    return np.asarray((column if column.dtype.is_float() else column.cast(float)).to_numpy())


def _read_arrow(column: Any) -> NDArray[Any]:
    is_float = str(column.type) in ("float", "double")
    return np.asarray(column if is_float else column.cast("float64", safe=False))


def _arrow_type(column: Any) -> Any:
    kind = column.type
    return kind.value_type if hasattr(kind, "index_type") else kind


def _check_type(name: str, kind: Any) -> None:
    if not _REAL_TYPE.match(str(kind)):
        raise ArgumentError(f"{name} holds {kind}; drop it, or cast it to a floating-point type")


def _column_of(name: str, column: Any) -> str:
    return f"column {column!r} of {name}"


def _join(columns: Iterable[NDArray[Any]]) -> NDArray[Any]:
    return np.moveaxis(np.array(list(columns)), 0, -1)


def _objects_of(table: Any) -> NDArray[Any]:
    return np.where(table.isna().to_numpy(bool), np.nan, table.to_numpy(object))


def _pick(array: NDArray[Any], positions: list[int] | None) -> NDArray[Any]:
    return array if positions is None else array.take(positions, -1)


def _are_plain(dtypes: Iterable[Any]) -> bool:
    """Whether they are NumPy's own numbers, in which a missing value can only be NaN."""
    return all(isinstance(dtype, np.dtype) and dtype.kind in NUMBER_KINDS for dtype in dtypes)


def _is_one_block(table: Any) -> bool:
    """Whether to_numpy gives a view; two copies would not share memory."""
    head = table.iloc[:2]
    return np.may_share_memory(head.to_numpy(), head.to_numpy())
