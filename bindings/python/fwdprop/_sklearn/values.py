"""The values of the library's builder, with arithmetic that appends steps to it.

Constants are float64, and so are the steps themselves as long as the library keeps an input's
digits. The same steps must also do well in float32.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._layers import Activation, Layer, append_layers
from .._native import Builder

# Below this, four terms of a series are right to 3e-6. From it on, so is the formula in float32.
_NEAR_ZERO = 1 / 16


def doubles(numbers: ArrayLike) -> NDArray[np.float64]:
    return np.ascontiguousarray(numbers, np.float64)


@dataclass(frozen=True, eq=False)
class Value:
    """A matrix with a row for each example. A constant operand is one number, or one row."""

    builder: Builder
    number: int
    width: int

    @staticmethod
    def current(builder: Builder) -> Value:
        return Value(builder, *builder.current())

    def make_current(self) -> None:
        self.builder.continue_from(self.number)

    def through(self, layer: Layer) -> Value:
        self.make_current()
        append_layers(self.builder, [layer], [f"its {type(layer).__name__.lower()} step"])
        return Value.current(self.builder)

    def apply(self, activation: str) -> Value:
        return self.through(Activation(activation))

    def take(self, columns: Sequence[int] | NDArray[Any]) -> Value:
        self.make_current()
        self.builder.add_columns(np.ascontiguousarray(columns, np.uintp))
        return Value.current(self.builder)

    def interpolate(self, x: ArrayLike, y: ArrayLike) -> Value:
        """Along one curve, or one for each column."""
        self.make_current()
        self.builder.add_interpolation(len(np.atleast_2d(x)), doubles(x), doubles(y))
        return Value.current(self.builder)

    def combine(self, operation: str, *others: Value | ArrayLike) -> Value:
        operands = [
            each.number if isinstance(each, Value) else self.builder.add_constant(doubles(each))
            for each in (self, *others)
        ]
        self.builder.add_operation(operation, np.array(operands, np.uintp))
        return Value.current(self.builder)

    def choose(self, if_true: Value | ArrayLike, if_false: Value | ArrayLike) -> Value:
        return self.combine("where", if_true, if_false)

    def equals(self, other: Value | ArrayLike) -> Value:
        return self.combine("equal", other)

    def __lt__(self, other: Value | ArrayLike) -> Value:
        return self.combine("less", other)

    def __add__(self, other: Value | ArrayLike) -> Value:
        return self.combine("add", other)

    def __sub__(self, other: Value | ArrayLike) -> Value:
        return self.combine("sub", other)

    def __mul__(self, other: Value | ArrayLike) -> Value:
        return self.combine("mul", other)

    def __truediv__(self, other: Value | ArrayLike) -> Value:
        return self.combine("div", other)


def log1p(x: Value) -> Value:
    return _series_near_zero(x, [(-1) ** n / (n + 1) for n in range(4)], (x + 1).apply("log"))


def expm1(x: Value) -> Value:
    return _series_near_zero(x, [1 / math.factorial(n + 1) for n in range(4)], x.apply("exp") - 1)


def _series_near_zero(x: Value, coefficients: list[float], elsewhere: Value) -> Value:
    """The coefficients are those of x, x², and so on."""
    series = x * coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        series = (series + coefficient) * x
    return (x.apply("abs") < _NEAR_ZERO).choose(series, elsewhere)
