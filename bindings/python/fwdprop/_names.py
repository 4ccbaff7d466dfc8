"""Which of a table's named columns a network reads."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

Positions = NDArray[np.intp]
Ports = tuple[tuple[str, int], ...]
Match = Callable[[tuple[str, ...]], Positions | None]

# The chosen columns are all of them, one for each input column, or one for each named input.
BY_POSITION, BY_NAME, BY_PORT = range(3)


class Choice(NamedTuple):
    """The columns to read, in the network's order."""

    positions: Positions
    names: tuple[Any, ...]
    order: int
    ports: Ports  # the network's


Chooser = Callable[[tuple[Any, ...]], Choice]


def text_of(name: Any) -> str:
    return name.decode(errors="replace") if isinstance(name, bytes) else str(name)


def choose(
    names: tuple[Any, ...], features: tuple[str, ...] | None, ports: Ports, match: Match
) -> Choice:
    order, positions = BY_PORT, _find_ports(names, features, ports)
    if positions is None and (features or any(width == 1 for _, width in ports)):
        order, positions = BY_NAME, _find_columns(names, features or tuple(dict(ports)), match)
    if positions is None:
        order, positions = BY_POSITION, np.arange(len(names), dtype=np.intp)
    return Choice(positions, tuple(names[i] for i in positions.tolist()), order, ports)


def _find_ports(
    names: tuple[Any, ...], features: tuple[str, ...] | None, ports: Ports
) -> Positions | None:
    """Where a table has a column for each input, if any of those is a vector."""
    widths, present = dict(ports), set(names)
    if not any(width > 1 and name in present for name, width in ports):
        return None
    # A column of numbers may happen to have an input's name, as "x" has among "x", "y" and "z".
    if features and not present.isdisjoint(set(features) - set(widths)):
        return None
    if len(names) == sum(widths.values()) and (len(ports) == 1 or not present >= set(widths)):
        return None
    for name in widths:
        if names.count(name) != 1:
            fault = "has more than one" if name in present else "lacks the"
            raise ArgumentError(f'the table {fault} column "{name}", which the model needs')
    return np.array([names.index(name) for name in widths], np.intp)


def _find_columns(names: tuple[Any, ...], own: tuple[str, ...], match: Match) -> Positions | None:
    kinds = set(map(type, names))
    # Numbers, such as pandas' default, are names only if the model has them too.
    are_numbers = not any(issubclass(kind, (str, bytes, tuple)) for kind in kinds)
    if are_numbers and set(map(str, names)).isdisjoint(own):
        return None
    spellings = [names]
    if kinds == {tuple}:  # a MultiIndex, of which any level may hold the names
        spellings += zip(*names, strict=False)
    positions = match(tuple(text_of(name) for each in spellings for name in each))
    if positions is not None:
        positions %= len(names)
        if len(set(positions.tolist())) < len(positions):
            raise ArgumentError("a column has the names of two inputs; keep one level of names")
    return positions
