"""Rows that are Python objects: lists, dicts, named tuples, pandas Series and single records."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_array
from ._cells import readable
from ._errors import ArgumentError
from ._names import BY_PORT, BY_POSITION, Choice, Chooser
from ._tables import ANY_WIDTH, Table, offers_arrow, table_of_columns, table_of_part

_PLAIN_CELLS = {float, int, bool, str, type(None)}


def is_cell(value: Any) -> bool:
    """Whether it is a single value."""
    if type(value) in _PLAIN_CELLS or isinstance(value, (str, bytes)):
        return True
    if isinstance(value, np.void):
        return False
    return not hasattr(value, "__len__") or getattr(value, "ndim", None) == 0


def choose_keys(x: Mapping[Any, Any], choose: Chooser) -> Choice:
    choice = choose(tuple(x))
    if choice.order == BY_POSITION:
        raise ArgumentError(
            f"a dict is read by name, but has none of the inputs {list(dict(choice.ports))[:5]}; "
            "use those keys, or make the network with feature_names"
        )
    return choice


def open_row(row: Any, choose: Chooser) -> Table:
    cells, choice = _read_row(row, choose)
    objects = _objects_of([cells], len(cells))
    if choice is None:
        return table_of_part((ANY_WIDTH,), objects)
    picks = np.zeros(len(cells), np.intp), np.arange(len(cells), dtype=np.intp)
    return (ANY_WIDTH,), [objects], choice.names, choice.order, *picks


def open_rows(rows: Sequence[Any] | NDArray[Any], choose: Chooser) -> Table:
    """Each row is matched by its own names."""
    first, choice = _read_row(rows[0], choose)

    def read(part: slice) -> NDArray[Any]:
        return _objects_of([_read_row(row, choose)[0] for row in rows[part]], len(first))

    if choice is None or choice.order != BY_PORT:
        return table_of_part((len(rows), ANY_WIDTH), read)
    parts = [lambda part, i=i: read(part)[:, i] for i in range(len(first))]
    return table_of_columns((len(rows), ANY_WIDTH), parts, choice)


def _objects_of(rows: list[Sequence[Any]], width: int) -> NDArray[Any]:
    for row in rows:
        if len(row) != width:
            raise ArgumentError(f"x is inhomogeneous: it has rows of {width} and {len(row)} values")
    cells = rows[0] if len(rows) == 1 else itertools.chain.from_iterable(rows)
    return np.fromiter(cells, object, len(rows) * width).reshape(len(rows), width)


def _read_row(row: Any, choose: Chooser) -> tuple[Sequence[Any], Choice | None]:
    """Return the cells that the network reads, and how they were chosen if they have names."""
    if type(row) is dict or isinstance(row, Mapping):
        choice = choose_keys(row, choose)
        return [row[name] for name in choice.names], choice
    if hasattr(row, "_fields") or hasattr(row, "__fields__"):  # a named tuple, or Spark's Row
        names, cells = getattr(row, "_fields", None) or row.__fields__, row
    elif isinstance(row, (list, tuple)):
        return _flatten(row, choose), None
    elif hasattr(row, "iloc") and row.ndim == 1:
        is_plain = isinstance(row.dtype, np.dtype) and row.dtype.kind in "biufO"
        names, cells = row.index.tolist(), (row if is_plain else row.astype(object)).to_numpy()
    elif getattr(getattr(row, "dtype", None), "names", None) and row.ndim == 0:
        names, cells = row.dtype.names, row
    else:
        return _flatten(_items_of(row, choose), choose), None
    choice = choose(tuple(names))
    return [cells[index] for index in choice.positions.tolist()], choice


def _flatten(items: Sequence[Any], choose: Chooser) -> Sequence[Any]:
    if set(map(type, items)) <= _PLAIN_CELLS:
        return items
    rows = ([item] if is_cell(item) else _read_row(item, choose)[0] for item in items)
    return list(itertools.chain.from_iterable(rows))


def _items_of(x: Any, choose: Chooser) -> list[Any]:
    """The cells of an array or a column, or the rows of a table."""
    if hasattr(x, "iloc"):
        return [row for _, row in x.astype(object).iterrows()]
    if offers_arrow(type(x)):
        way = next((way for way in ("to_pylist", "to_dicts", "to_list") if hasattr(x, way)), None)
        if way is None:
            raise ArgumentError(f"x is a {type(x).__name__} of single values; pass a table")
        return [_pick(item, choose) if type(item) is dict else item for item in getattr(x, way)()]
    array = as_array(x, "x")
    return list(array) if array.dtype.names else readable(array).ravel().tolist()


def _pick(row: dict[str, Any], choose: Chooser) -> list[Any]:
    return [row[name] for name in choose(tuple(row)).names]
