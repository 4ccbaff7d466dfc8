"""The columns of data frames, as parts that the extension describes to the library.

A part has the rows on its first axis, and is one of these:

- an array of numbers, text or objects
- an `Arrow`
- (values, mask, categories), where either of the last two may be None
- (values, columns, starts, width): compressed sparse rows
- anything else that gives an array when it is sliced, or called with a slice; it is converted a
  piece at a time

pandas, Polars and the rest are recognised by their attributes and never imported.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ._arrays import NUMBER_KINDS
from ._names import BY_POSITION, Choice, Chooser, Positions
from ._native import Arrow

# The shape of x, its parts, their names, and the order that these are in. The last two pick each
# column by its part and its index there; without them, the parts are read whole. It is a bare
# tuple because a NamedTuple takes longer to make than a row takes to run.
Table = tuple[
    tuple[int, ...], list[Any], tuple[Any, ...] | None, int, Positions | None, Positions | None
]

# In a shape, a width that is only known once the columns are described.
ANY_WIDTH = -1
_FEW_ROWS = 10_000

_latest_names: tuple[Any, tuple[Any, ...]] = None, ()


def table_of_part(shape: tuple[int, ...], part: Any) -> Table:
    return shape, [part], None, BY_POSITION, None, None


def table_of_columns(shape: tuple[int, ...], parts: list[Any], choice: Choice) -> Table:
    return shape, parts, choice.names, choice.order, None, None


def open_pandas(frame: Any, choose: Chooser) -> Table:
    """pandas has no public way to its arrays that costs less than 20 µs for each column."""
    manager = frame._mgr
    columns, index = manager.axes
    positions, names, order, _ = choose(_names_of(columns))
    parts = [
        values.T if type(values := block.values) is np.ndarray else pandas_part(values)
        for block in manager.blocks
    ]
    shape = len(index), ANY_WIDTH
    return shape, parts, names, order, manager.blknos[positions], manager.blklocs[positions]


def _names_of(index: Any) -> tuple[Any, ...]:
    """Making strings of names that pandas keeps in Arrow takes longer than all the rest."""
    global _latest_names
    stored = getattr(index._values, "_pa_array", None)
    if stored is None:
        return tuple(index.tolist())
    known, names = _latest_names
    if known is None or not stored.equals(known):
        names = tuple(index.tolist())
        _latest_names = stored, names
    return names


def pandas_part(values: Any) -> Any:
    """The part for an extension array."""
    if hasattr(values, "_mask"):
        return values._data, values._mask, None
    if hasattr(values, "_pa_array"):
        return arrow_of(values._pa_array), None, None
    if hasattr(values, "categories"):
        return values.codes, None, _categories_part(values.categories._values)
    if values.dtype.kind in NUMBER_KINDS:
        return lambda rows: values[rows].to_numpy(np.float64, na_value=np.nan)
    return values if values.ndim == 1 else values[0]  # a block of dates, to be refused


def _categories_part(values: Any) -> Any:
    if hasattr(values, "_pa_array") and values._pa_array.num_chunks == 1:
        return arrow_of(values._pa_array)
    return values


def offers_arrow(kind: type) -> bool:
    """pandas would copy to offer it, and xarray gives a row for each cell."""
    has_export = hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    return has_export and not hasattr(kind, "iloc") and not hasattr(kind, "dims")


def arrow_of(x: Any) -> Arrow:
    return Arrow(
        x.__arrow_c_array__() if hasattr(x, "__arrow_c_array__") else x.__arrow_c_stream__()
    )


def arrow_part(column: Any) -> Any:
    if type(getattr(column, "dtype", None)).__name__ == "Categorical":  # Polars recodes these
        return lambda rows: arrow_of(column[rows].rechunk())
    return arrow_of(column)


def open_arrow(x: Any, choose: Chooser) -> Table | None:
    """Return None for a column of single values, which is one row."""
    if hasattr(x, "get_columns") and len(x) > _FEW_ROWS and x.width > 1:
        # Exporting a whole Polars frame would copy it into equal chunks, and recode its categories.
        return _open_columns(x.columns, x.get_columns(), len(x), choose)
    arrow = arrow_of(x)
    kind, first_kind, names = arrow.describe()
    shape = len(arrow), ANY_WIDTH
    if kind != "+s":
        return table_of_part(shape, arrow) if kind.startswith("+") else None
    # These pass on to the fields that a whole row is missing.
    if hasattr(x, "struct"):
        return open_arrow(x.struct.unnest(), choose)
    if hasattr(x, "type") and hasattr(x, "flatten") and x.null_count:
        return _open_columns(names, x.flatten(), len(arrow), choose)
    if len(names) == 1 and first_kind == "+s":
        return open_arrow(x.flatten()[0] if hasattr(x, "type") else x[names[0]], choose)
    positions, chosen, order, _ = choose(names)
    return shape, [arrow], chosen, order, np.zeros(len(positions), np.intp), positions


def _open_columns(names: Any, columns: Any, rows: int, choose: Chooser) -> Table:
    choice = choose(tuple(names))
    parts = [arrow_part(columns[index]) for index in choice.positions.tolist()]
    return table_of_columns((rows, ANY_WIDTH), parts, choice)


def open_sparse(x: Any, may_stay_sparse: bool) -> Table:
    rows = x.tocsr()
    if not may_stay_sparse or rows.dtype.kind not in NUMBER_KINDS or rows.dtype.char == "g":
        return table_of_part(x.shape, rows)
    index = np.promote_types(rows.indices.dtype, rows.indptr.dtype)
    values = np.ascontiguousarray(rows.data, rows.dtype.newbyteorder("="))
    indices = (np.ascontiguousarray(each, index) for each in (rows.indices, rows.indptr))
    return table_of_part(x.shape, (values, *indices, x.shape[1]))
