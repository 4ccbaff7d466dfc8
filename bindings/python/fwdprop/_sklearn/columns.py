"""What one step hands to the next: columns that lie in any of the builder's values.

Selecting, joining and imputing append no step. They are only noted, since what follows tells
whether a column is numbers or text.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._errors import UnsupportedError
from .._native import Builder
from .values import Value

_ROUNDING = 2.0**-24  # of float32, relative
_TOLERANCE = 1e-4  # the most that this may be of a column's spread


class Fill(NamedTuple):
    """What an imputer puts in place of its markers. NaN is always the one object `math.nan`."""

    markers: tuple[Any, ...]
    content: Any


class Column(NamedTuple):
    value: Value
    position: int
    is_exact: bool = False  # it has scikit-learn's very bits, so it can be matched
    rounded_size: float | None = None  # if it is float32, the size of the terms that it summed
    offset: float = 0  # still to be added, so that a scaler can take it off before it rounds
    fills: tuple[Fill, ...] = ()  # still to be applied, in this order

    @property
    def is_input(self) -> bool:
        return self.value.number == 0


def columns_of(value: Value, is_exact: bool = False, sizes: Any = None) -> list[Column]:
    each_size = np.broadcast_to(sizes, value.width).tolist()
    return [Column(value, position, is_exact, size) for position, size in enumerate(each_size)]


@dataclass(frozen=True)
class Columns:
    items: list[Column]
    is_sparse: bool = False  # in scikit-learn

    @staticmethod
    def of_input(builder: Builder) -> Columns:
        return Columns(columns_of(Value.current(builder), is_exact=True))

    def holding(self, value: Value, rounded_size: float | None = None) -> Columns:
        return replace(self, items=columns_of(value, sizes=rounded_size))

    def take(self, positions: Iterable[int]) -> Columns:
        return replace(self, items=[self.items[position] for position in positions])

    def numbers(self, minus: ArrayLike = 0) -> Value:
        """The columns side by side in one value."""
        if not self.items:
            raise UnsupportedError("it is given no columns")
        runs = itertools.groupby(self.items, _kind_of_run)
        first, *others = (_numbers_of_run(list(run)) for _, run in runs)
        joined = first.combine("concat", *others) if others else first
        shift = np.subtract(minus, [column.offset for column in self.items])
        return joined - shift if shift.any() else joined

    def check_spread(self, centers: ArrayLike, spreads: ArrayLike) -> None:
        """For a step that computes about (x - centers) / spreads."""
        sizes = np.array([column.rounded_size for column in self.items], float)  # None is NaN
        roundings = _ROUNDING * (sizes + np.abs(centers))
        for position in np.flatnonzero(roundings > _TOLERANCE * np.abs(spreads)):
            raise UnsupportedError(
                f"it magnifies column {position}, which varies little more than float32 rounds it; "
                "scale the features first, or keep fewer components"
            )


def is_missing(marker: Any) -> bool:
    return marker is None or marker is math.nan


def is_present(x: Value, markers: tuple[Any, ...]) -> Value:
    """1 where `x` is not an imputer's marker, and else 0."""
    return x.equals(x) if is_missing(markers[0]) else x.equals(markers[0]).equals(0)


def _kind_of_run(column: Column) -> tuple[Any, ...]:
    return column.value, [fill.markers for fill in column.fills]


def _numbers_of_run(run: list[Column]) -> Value:
    x = run[0].value.take([column.position for column in run])
    for fills in zip(*(column.fills for column in run), strict=True):
        markers, contents = fills[0].markers, [fill.content for fill in fills]
        if any(isinstance(each, str) for each in (*markers, *contents)):
            raise UnsupportedError("it takes numbers from an imputer of text")
        offsets = [column.offset for column in run]
        x = is_present(x, markers).choose(x, np.subtract(contents, offsets))
    return x
