"""The layers that `Network` is built from; each is one call of the library's builder."""

from __future__ import annotations

import abc
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Floats, as_reals
from ._constants import Tiny, rounded
from ._errors import ArgumentError, Error, UnsupportedError
from ._native import Builder

_OFFSETS = ("add", "sub", "max")
_LARGEST = np.finfo(np.float32).max


def _row(values: ArrayLike, name: str) -> NDArray[Any]:
    array = as_reals(values, name)
    if array.ndim > 1 and array.size != array.shape[-1]:
        raise ArgumentError(f"{name} has shape {array.shape}, but must be one row")
    return array.reshape(-1)


def _optional_row(values: ArrayLike | None, name: str) -> Floats | None:
    return None if values is None else rounded(_row(values, name), name)


class Layer(abc.ABC):
    """The base of the layers. Their arrays are copied when the network is built."""

    def _input_width(self) -> int | None:
        """The width that the layer takes, or None if it takes any."""
        return None

    @abc.abstractmethod
    def _append_to(self, builder: Builder) -> None:
        """Append the layer to the builder's current value."""


@dataclass(frozen=True, eq=False)
class Dense(Layer):
    """activation(A @ weights + bias).

    `weights` is (inputs, outputs) or, with `transposed`, (outputs, inputs) as in PyTorch. `bias`
    has a value for each output or, with `sender_bias`, one for each input: every output then gets
    their sum. `activation` is spelled as for `Activation`.
    """

    weights: ArrayLike
    bias: ArrayLike | None = None
    activation: str | None = None
    _: KW_ONLY
    transposed: bool = False
    sender_bias: bool = False

    def _widths(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if len(shape) != 2:
            raise ArgumentError(f"the weights have shape {shape}, but must be a matrix")
        return shape[::-1] if self.transposed else shape

    def _input_width(self) -> int:
        return self._widths(np.shape(self.weights))[0]

    def _append_to(self, builder: Builder) -> None:
        given = as_reals(self.weights, "the weight matrix")
        inputs, _ = self._widths(given.shape)
        bias = _optional_row(self.bias, "the bias")
        weights = rounded(given, "the weight matrix", "none")
        # Beside a bias, subnormal weights are a layer that has decayed to a constant.
        if bias is None or not (bias.any() and weights.any()):
            rounded(given, "the weight matrix")
        builder.add_dense(inputs, weights, bias, self.activation, self.transposed, self.sender_bias)


@dataclass(frozen=True, eq=False)
class Activation(Layer):
    """An activation such as "relu" or "softmax". Parameters follow colons: "leaky_relu:0.2"."""

    name: str

    def _append_to(self, builder: Builder) -> None:
        builder.add_activation(self.name)


@dataclass(frozen=True, eq=False)
class Elementwise(Layer):
    """A `operation` values: "add", "sub", "mul", "div", "pow", "min", "max" or "prelu".

    `values` is one number, or one for each column.
    """

    operation: str
    values: ArrayLike

    def _input_width(self) -> int | None:
        count = _row(self.values, "values").size
        return None if count == 1 else count

    def _append_to(self, builder: Builder) -> None:
        values = _row(self.values, "values")
        # A bound that no float32 reaches is as good as infinity.
        if self.operation == "min":
            values = np.where(values > _LARGEST, np.inf, values)
        if self.operation == "max":
            values = np.where(values < -_LARGEST, -np.inf, values)
        tiny: Tiny = "all rounded" if self.operation in _OFFSETS else "all"
        name = f'the operand of "{self.operation}"'
        builder.add_elementwise(
            self.operation, rounded(values, name, "any" if self.operation == "div" else tiny)
        )


@dataclass(frozen=True, eq=False)
class MinMax(Layer):
    """(A - min) / (max - min), for each column. Where max equals min, the divisor is 1."""

    min: ArrayLike
    max: ArrayLike

    def _input_width(self) -> int:
        return _row(self.min, "min").size

    def _append_to(self, builder: Builder) -> None:
        low, high = _row(self.min, "min"), _row(self.max, "max")
        bounds = rounded(low, "min"), rounded(high, "max", "none")
        builder.add_min_max(*bounds)
        for column in np.flatnonzero((bounds[0] == bounds[1]) & (low != high)):
            raise UnsupportedError(
                f"min {low[column]} and max {high[column]} are one number in float32; "
                "rescale the model"
            )


@dataclass(frozen=True, eq=False)
class LayerNorm(Layer):
    """Layer normalisation over each row, then an optional scale and bias for each column."""

    scale: ArrayLike | None = None
    bias: ArrayLike | None = None
    epsilon: float = 1e-5

    def _input_width(self) -> int | None:
        rows = {"the scale": self.scale, "the bias": self.bias}
        return next((_row(row, name).size for name, row in rows.items() if row is not None), None)

    def _append_to(self, builder: Builder) -> None:
        scale, bias = _optional_row(self.scale, "the scale"), _optional_row(self.bias, "the bias")
        epsilon = rounded(_row(self.epsilon, "epsilon"), "epsilon", "any")
        _, width = builder.current()
        builder.add_layer_norm(width, scale, bias, epsilon.item())


@dataclass(frozen=True, eq=False)
class Complement(Layer):
    """Turns the single column p into the two columns 1 - p and p of a binary classifier."""

    def _input_width(self) -> int:
        return 1

    def _append_to(self, builder: Builder) -> None:
        builder.add_complement()


def first_width(layers: Iterable[Layer]) -> int | None:
    """The width that `layers` take, or None if they take any."""
    widths = (layer._input_width() for layer in layers)
    return next((width for width in widths if width is not None), None)


def builder_of(
    layers: Sequence[Layer], input_width: int | None = None, origins: Sequence[str] = ()
) -> Builder:
    """Return a builder that holds `layers`. An error names the layer at fault, or its origin."""
    for index, layer in enumerate(layers):
        if not isinstance(layer, Layer):
            raise TypeError(f"layers[{index}] is a {type(layer).__name__}, not a fwdprop layer")
    width = first_width(layers) if input_width is None else input_width
    if width is None:
        raise ArgumentError("no layer fixes the width of the input; pass input_width")
    builder = Builder(width)
    append_layers(builder, layers, origins)
    return builder


def append_layers(builder: Builder, layers: Sequence[Layer], origins: Sequence[str] = ()) -> None:
    """Append `layers` to the builder's current value."""
    for index, layer in enumerate(layers):
        try:
            layer._append_to(builder)
            _check_offset(layer, layers[index + 1 : index + 3])
        except Error as error:
            origin = origins[index] if origins else f"layers[{index}] ({type(layer).__name__})"
            raise type(error)(f"{origin}: {error}") from None


def _check_offset(layer: Layer, following: Sequence[Layer]) -> None:
    """A logarithm, also of a root, would make much of a value's last distance from zero."""
    if isinstance(layer, Elementwise) and layer.operation in _OFFSETS:
        names = [each.name.lower() if isinstance(each, Activation) else "" for each in following]
        if names[:1] == ["log"] or names == ["sqrt", "log"]:
            offset = _row(layer.values, "values")
            rounded(offset[abs(offset) < 1], "the offset before a logarithm", "any")
