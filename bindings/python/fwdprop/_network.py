"""`Network` and `load`. Calling a network is the C base type's work, and runs no Python code."""

from __future__ import annotations

import copyreg
import numbers
import operator
import os
from collections.abc import Iterable
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import ArgumentError
from ._inputs import Floats, Source, as_floats, in_column_order, open_source
from ._layers import Layer, builder_of
from ._native import Builder, NetworkBase
from ._steps import Stage, Step, Trace

Engine = Literal["auto", "blas", "fused"]
Decision = Literal["none", "argmax", "threshold", "sign", "computed"]
Names = str | Iterable[str] | None

_DECISIONS: tuple[Decision, ...] = get_args(Decision)  # in the order of fp_decision
_SHOWN_STEPS = 40


class Network(NetworkBase):
    """An immutable network, which any number of threads may call at once.

    `net(x, out=None)` returns the float32 outputs: (rows, output_width) for `x` of shape
    (rows, input_width), or one 1-D row for one 1-D row. Further axes of `x` are flattened.

    Args:
        layers: `Dense`, `Activation`, `MinMax`, `Elementwise`, `LayerNorm` or `Complement`.
        engine: "blas", "fused", or "auto" to choose for each call.
        threads: The most that one call may use; by default, the CPUs that the process may use.
        labels: The names of the classes, all whole numbers or all text.
        decision: How `predict` turns outputs into classes. By default several outputs mean
            "argmax"; one means "threshold" if it is a sigmoid or has labels, and else "none".
        input_width: Needed only if no layer fixes it.
        feature_names: The input's column names. A data frame is then read by name.
    """

    def __init__(
        self,
        layers: Iterable[Layer],
        engine: Engine = "auto",
        threads: int | None = None,
        *,
        labels: Iterable[Any] | None = None,
        decision: Decision | None = None,
        input_width: int | None = None,
        feature_names: Iterable[str] | None = None,
    ) -> None:
        builder = builder_of(list(layers), input_width)
        if decision is not None:
            if decision not in _DECISIONS:
                raise ArgumentError(f"unknown decision {decision!r}; choose from {_DECISIONS}")
            builder.set_decision(_DECISIONS.index(decision))
        label_dtype = None if labels is None else _set_labels(builder, labels)
        self._open(builder, engine, threads, label_dtype=label_dtype, feature_names=feature_names)

    def _open(
        self,
        model: Builder | bytes | str | os.PathLike[str],
        engine: Engine,
        threads: int | None,
        file_options: tuple[Names, ...] = (),
        label_dtype: str | None = None,
        feature_names: Names = None,
    ) -> None:
        if threads is not None and operator.index(threads) < 1:
            raise ArgumentError(f"threads is {threads}, but must be at least 1, or None")
        # Choosing "auto" outright would override FWDPROP_ENGINE.
        chosen = None if engine == "auto" else engine
        self._make(model, (chosen, threads or 0, *map(_names, file_options)))
        self._engine, self._threads, self._label_dtype = engine, threads, label_dtype
        self._parameter_count, self._isa, decision, labels, self._inputs, self._outputs = (
            self._describe()
        )
        self._decision = _DECISIONS[decision]
        self._labels = np.array(labels, label_dtype) if labels else None
        self._labels_by_class = None
        if self._labels is not None:
            self._labels.flags.writeable = False
            is_multilabel = self._decision != "argmax" and self.output_width > 1
            are_classes = self._labels.dtype == np.int64 and labels == tuple(range(len(labels)))
            self._labels_by_class = None if is_multilabel or are_classes else self._labels
        self._feature_names = _names(feature_names)
        if self._feature_names is not None and len(self._feature_names) != self.input_width:
            raise ArgumentError(
                f"there are {len(self._feature_names)} feature names for {self.input_width} inputs"
            )

    def predict(self, x: ArrayLike) -> Any:
        """Return each row's label, as scikit-learn's `predict` does.

        A classifier without labels gives class numbers, and a multilabel one 0 or 1 for each
        column. A regressor gives its outputs, 1-D if it has only one. One 1-D row gives one
        result. A row whose output is NaN has no class, and raises `ArgumentError`.
        """
        if self._decision == "none":
            y = self(x)
            return y[..., 0][()] if y.shape[-1] == 1 else y
        classes = self._classify(x)
        return classes[()] if self._labels_by_class is None else self._labels_by_class[classes]

    def trace(self, x: ArrayLike) -> Trace:
        """Run the network, and keep every step's result before and after its activation."""
        arrays = self._trace(as_floats(self._in_column_order(x), "x"))
        steps = self.steps
        return Trace(map(Stage, steps, arrays, arrays[len(steps) :]))

    def plan(self, rows: int) -> tuple[str, int]:
        """Return the engine and the number of threads that a call of `rows` rows uses."""
        return self._plan(rows)

    @property
    def input_width(self) -> int:
        """The number of columns in."""
        return sum(width for _, width in self._inputs)

    @property
    def output_width(self) -> int:
        """The number of columns out."""
        return sum(width for _, width in self._outputs)

    @property
    def inputs(self) -> dict[str, slice]:
        """The columns of each named input."""
        return _column_ranges(self._inputs)

    @property
    def outputs(self) -> dict[str, slice]:
        """The columns of each named output."""
        return _column_ranges(self._outputs)

    @property
    def parameter_count(self) -> int:
        """The number of weights, biases and other constants."""
        return self._parameter_count

    @property
    def steps(self) -> tuple[Step, ...]:
        """The steps that the network runs, after simplification."""
        return tuple(Step(*fields) for fields in self._steps())

    @property
    def labels(self) -> NDArray[Any] | None:
        """The names of the classes."""
        return self._labels

    @property
    def decision(self) -> Decision:
        """How `predict` turns outputs into classes."""
        return self._decision

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The columns that a data frame must have."""
        return self._feature_names

    @property
    def isa(self) -> str:
        """The vector unit in use: "avx512", "avx2", "neon" or "portable"."""
        return self._isa

    def __repr__(self) -> str:
        steps = self.steps
        lines = [
            f"<fwdprop.Network {self.input_width} -> {self.output_width}, "
            f"{self.parameter_count:,} parameters"
        ]
        for index, step in enumerate(steps[:_SHOWN_STEPS]):
            sources = ", ".join(f"step {s}" if s else "the input" for s in step.sources)
            reads = "" if step.sources == (index,) else f" of {sources}"
            lines.append(f"  {index + 1}: {step!r}{reads}")
        if len(steps) > _SHOWN_STEPS:
            lines.append(f"  and {len(steps) - _SHOWN_STEPS} more steps")
        if self._labels is not None:
            lines.append(f"  labels: {np.array2string(self._labels, threshold=20)}")
        return "\n".join(lines) + ">"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {
            "model": self.to_bytes(),
            "engine": self._engine,
            "threads": self._threads,
            "label_dtype": self._label_dtype,
            "feature_names": self._feature_names,
        }
        return copyreg.__newobj__, (type(self),), state  # type: ignore[attr-defined]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._open(**state)

    def _in_column_order(self, x: Any) -> Any:
        if self._feature_names is not None:
            return in_column_order(x, self._feature_names, must_match=True)
        # A model exported from a data frame has an input for each column.
        if len(self._inputs) > 1 and len(self._inputs) == self.input_width:
            return in_column_order(x, [name for name, _ in self._inputs], must_match=False)
        return x

    def _run_converted(self, x: Any, out: Floats | None, of_classes: bool) -> NDArray[Any]:
        """The extension calls this with input that it can't read as it is."""
        source: NDArray[Any] | Source
        if type(x) is not np.ndarray:
            source = open_source(self._in_column_order(x))
        else:
            source = Source(x, x.__getitem__) if x.ndim > 1 else as_floats(x, "x")
        if not isinstance(source, Source):
            return self._classify(source) if of_classes else self(source, out)
        result = self._result_for(source.array, out, of_classes)
        for rows, chunk in source.chunks():
            if of_classes:
                result[rows] = self._classify(chunk, rows.start)
            else:
                self(chunk, result[rows])
        return result


def load(
    path: str | os.PathLike[str] | bytes,
    outputs: Names = None,
    activations: Names = None,
    engine: Engine = "auto",
    threads: int | None = None,
    *,
    layers: Names = None,
) -> Network:
    """Load an ONNX, safetensors or JSON model from a path, or from the bytes of such a file.

    Args:
        path: The file, or its content as `bytes`.
        outputs: For ONNX, the outputs to compute; they lie side by side in this order.
        activations: For safetensors, one activation for each layer.
        engine: "blas", "fused", or "auto" to choose for each call.
        threads: The most that one call may use; by default, the CPUs that the process may use.
        layers: For safetensors, the layers from input to output, such as "fc1" for "fc1.weight".
    """
    model = bytes(path) if isinstance(path, (bytearray, memoryview)) else path
    net = Network.__new__(Network)
    net._open(model, engine, threads, (outputs, activations, layers))
    return net


def _names(names: Names) -> tuple[str, ...] | None:
    if names is None:
        return None
    return (names,) if isinstance(names, str) else tuple(map(str, names))


def _column_ranges(ports: tuple[tuple[str, int], ...]) -> dict[str, slice]:
    ranges = {}
    start = 0
    for name, width in ports:
        ranges[name] = slice(start, start + width)
        start += width
    return ranges


def _set_labels(builder: Builder, labels: Iterable[Any]) -> str:
    """Give the builder the labels, and return the dtype that restores their own type."""
    values = list(labels)
    if all(isinstance(value, str) for value in values):
        builder.set_labels(False, tuple(values))
    elif all(isinstance(value, (numbers.Real, np.bool_)) and value % 1 == 0 for value in values):
        builder.set_labels(True, tuple(str(int(value)) for value in values))
    else:
        raise ArgumentError(f"labels must be all whole numbers or all text, not {values[:5]}")
    return (labels if isinstance(labels, np.ndarray) else np.array(values)).dtype.str
