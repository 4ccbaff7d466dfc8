"""`Network` and `load`. Calling a network is the C base type's work, and runs no Python code."""

from __future__ import annotations

import copyreg
import functools
import numbers
import operator
import os
from collections.abc import Iterable
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ._comparison import Comparison, trial_of
from ._errors import ArgumentError
from ._inputs import open_table
from ._layers import Layer, builder_of
from ._names import Choice, choose, text_of
from ._native import Builder, NetworkBase
from ._steps import Stage, Step, Trace
from ._tables import Table

Floats = NDArray[np.float32]
Engine = Literal["auto", "blas", "fused"]
Precision = Literal["float32", "int16", "int8"]
Decision = Literal["none", "argmax", "threshold", "sign", "computed"]
Derivative = Literal["jacobian", "vjp", "jvp", "hessian"]
Inputs = slice | str | Iterable[int | str] | None
Names = str | Iterable[str] | None
Model = Builder | bytes | str | os.PathLike[str]

_DECISIONS: tuple[Decision, ...] = get_args(Decision)  # in the order of fp_decision
_DERIVATIVES: tuple[Derivative, ...] = get_args(Derivative)  # in the order of fp_derivative
_KEPT_DERIVATIVES = 8
_RULES = _DECISIONS[:-1]
_SHOWN_STEPS = 40
_KEPT_CHOICES = 16


class Network(NetworkBase):
    """An immutable network, which any number of threads may call at once.

    `net(x, out=None)` returns the float32 outputs: (rows, output_width) for `x` of shape
    (rows, input_width), or one 1-D row for one 1-D row. Further axes of `x` are flattened.
    `x` may also be a data frame, an Arrow table, a dict, a list of records or a sparse matrix.

    Args:
        layers: `Dense`, `Activation`, `MinMax`, `Elementwise`, `LayerNorm` or `Complement`.
        engine: "blas", "fused", or "auto" to choose for each call.
        threads: The most that one call may use; by default, the CPUs that the process may use.
        precision: How large dense layers multiply. Integers are faster and less accurate.
        labels: The names of the classes, all whole numbers or all text.
        decision: How `predict` turns outputs into classes: "argmax", "threshold", "sign", or
            "none" for a regressor. By default, several outputs mean "argmax" if they have labels or
            end in softmax or log-softmax, and else `predict` raises. One output means "threshold"
            if it is a sigmoid or has labels, and else "none".
        input_width: Needed only if no layer fixes it.
        feature_names: The input's column names. A table is then read by name.
    """

    def __init__(
        self,
        layers: Iterable[Layer],
        engine: Engine = "auto",
        threads: int | None = None,
        *,
        precision: Precision = "float32",
        feature_names: Names = None,
        labels: Iterable[Any] | None = None,
        decision: Decision | None = None,
        input_width: int | None = None,
    ) -> None:
        builder = builder_of(list(layers), input_width)
        self._open(builder, engine, threads, precision, decision, labels, feature_names)

    def _open(
        self,
        model: Model,
        engine: Engine,
        threads: int | None,
        precision: Precision = "float32",
        decision: Decision | None = None,
        labels: Iterable[Any] | None = None,
        feature_names: Names = None,
        file_options: tuple[Any, ...] = (),
        label_dtype: str | None = None,
    ) -> None:
        if threads is not None and operator.index(threads) < 1:
            raise ArgumentError(f"threads is {threads}, but must be at least 1, or None")
        if decision is not None and decision not in _RULES:
            raise ArgumentError(f"can't set the decision {decision!r}; choose from {_RULES}")
        feature_names = _names(feature_names)
        if feature_names == ():
            raise ArgumentError("feature_names is empty; name each input column, or pass None")
        are_integers, texts = False, None
        if labels is not None:
            are_integers, texts, label_dtype = _spell_labels(labels)
        # Choosing "auto" outright would override FWDPROP_ENGINE.
        chosen = None if engine == "auto" else engine
        rule = -1 if decision is None else _DECISIONS.index(decision)
        options = (chosen, threads or 0, precision, rule, are_integers, texts, feature_names)
        self._make(model, (*options, *file_options))
        self._settle(engine, threads, precision, label_dtype)

    def _settle(
        self, engine: Engine, threads: int | None, precision: Precision, label_dtype: str | None
    ) -> None:
        self._derivatives: dict[tuple[int, tuple[int, ...]], Network] = {}
        self._engine, self._threads, self._label_dtype = engine, threads, label_dtype
        self._precision = precision
        self._parameter_count, self._isa, self._inputs, self._outputs, names = self._describe()
        self._feature_names = names or None
        self._input_width = sum(width for _, width in self._inputs)
        self._output_width = sum(width for _, width in self._outputs)
        self._choices: dict[tuple[Any, ...], Choice] = {}

        rule, is_known, own_labels = self._describe_classes()
        self._decision = _DECISIONS[rule] if is_known else None
        self._lacks_decision = not is_known and _DECISIONS[rule] != "none"
        self._labels = np.array(own_labels, label_dtype) if own_labels else None
        self._labels_by_class = None
        if self._labels is not None:
            self._labels.flags.writeable = False
            is_multilabel = self._decision in ("threshold", "sign") and self.output_width > 1
            are_classes = own_labels == tuple(range(len(own_labels)))
            if not is_multilabel and not (are_classes and self._labels.dtype == np.int64):
                self._labels_by_class = self._labels

    def predict(self, x: Any) -> Any:
        """Return each row's label, as scikit-learn's `predict` does.

        A classifier without labels gives class numbers, and a multilabel one 0 or 1 for each
        column. A regressor gives its outputs, 1-D if it has only one. One 1-D row gives one
        result. A row whose output is NaN has no class, and raises `ArgumentError`. So does a
        network whose `decision` is None.
        """
        if self._decision == "none":
            y = self(x)
            return y[..., 0][()] if y.shape[-1] == 1 else y
        if self._lacks_decision:
            raise ArgumentError(
                f"nothing says whether the {self.output_width} outputs are scores of classes; make "
                'the network with decision="argmax" for a classifier\'s raw scores, or with '
                'decision="none" for a regressor'
            )
        labels = self._labels_by_class
        if labels is not None and labels.dtype.hasobject:
            return labels.take(self._classify(x, None))
        found = self._classify(x, labels)
        return found if found.ndim else found[()]

    def trace(self, x: Any) -> Trace:
        """Run the network, and keep every step's result before and after its activation."""
        arrays = self._trace(x)
        steps = self.steps
        return Trace(map(Stage, steps, arrays, arrays[len(steps) :]))

    def compare(self, x: Any) -> Comparison:
        """Run `x` at each precision, and return its time and its error against float32."""
        return Comparison({each: trial_of(self._compare(x, each)) for each in get_args(Precision)})

    def derive(
        self,
        kind: Derivative,
        inputs: Inputs = None,
        *,
        column_major: bool = False,
        with_value: bool = True,
    ) -> Network:
        """Return a network that takes x and then v or u, and gives f(x) and then the derivative."""
        if kind not in _DERIVATIVES:
            raise ArgumentError(f"the derivative {kind!r} is none of {_DERIVATIVES}")
        net = Network.__new__(Network)
        flags = column_major + 2 * (not with_value)
        net._derive(self, _DERIVATIVES.index(kind), self._columns_of(inputs), flags)
        net._settle(self._engine, self._threads, "float32", None)
        return net

    def plan(self, rows: int) -> tuple[str, int]:
        """Return the engine and the number of threads that a call of `rows` rows uses."""
        return self._plan(rows)

    @property
    def input_width(self) -> int:
        """The number of columns in."""
        return self._input_width

    @property
    def output_width(self) -> int:
        """The number of columns out."""
        return self._output_width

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
    def decision(self) -> Decision | None:
        """How `predict` finds classes, or None if that is unknown and it raises."""
        return self._decision

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The columns that a table must have."""
        return self._feature_names

    @property
    def metadata(self) -> dict[str, str]:
        """What the model's ONNX file has in `metadata_props`, such as a robot's joint order."""
        return dict(self._metadata())

    @property
    def precision(self) -> Precision:
        """The precision that was asked for. Each of `steps` tells its own."""
        return self._precision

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
            "precision": self._precision,
            "label_dtype": self._label_dtype,
        }
        return copyreg.__newobj__, (type(self),), state  # type: ignore[attr-defined]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._open(**state)

    def _derivative(self, kind: int, inputs: Inputs) -> Network:
        """The extension calls this, and itself keeps the derivatives by all inputs."""
        columns = self._columns_of(inputs)
        if columns is None:
            return self.derive(_DERIVATIVES[kind], with_value=False)
        net = self._derivatives.get((kind, columns))
        if net is None:
            if len(self._derivatives) >= _KEPT_DERIVATIVES:
                self._derivatives.clear()
            net = self.derive(_DERIVATIVES[kind], columns, with_value=False)
            self._derivatives[kind, columns] = net
        return net

    def _columns_of(self, inputs: Inputs) -> tuple[int, ...] | None:
        if inputs is None:
            return None
        every = range(self.input_width)
        columns: list[int] = []
        for item in [inputs] if isinstance(inputs, (slice, str)) else inputs:
            if isinstance(item, slice):
                columns += every[item]
            elif isinstance(item, str) and item in (self._feature_names or ()):
                columns.append((self._feature_names or ()).index(item))
            elif isinstance(item, str) and item in self.inputs:
                columns += every[self.inputs[item]]
            elif not isinstance(item, (str, bool, np.bool_)) and -len(every) <= item < len(every):
                columns.append(every[item])
            else:
                raise ArgumentError(f'"{item}" is not among the names or numbers of the inputs')
        return tuple(columns)

    def _choose(self, names: tuple[Any, ...]) -> Choice:
        """Matching names costs more than a row does, so the latest answers are kept."""
        choice = self._choices.get(names)
        if choice is None:
            choice = choose(names, self._feature_names, self._inputs, self._match_columns)
            if len(self._choices) >= _KEPT_CHOICES:
                self._choices.clear()
            self._choices[names] = choice
        return choice

    @functools.cached_property
    def _keys(self) -> tuple[tuple[str, int], ...]:
        """The names and widths by which the extension packs a small dict."""
        names = self._feature_names
        return tuple((dict.fromkeys(names, 1) if names else dict(self._inputs)).items())

    def _table_of(self, x: Any, may_be_sparse: bool) -> Table:
        """The extension calls this with input that is not a bare array."""
        return open_table(x, self._choose, may_be_sparse)


def load(
    path: str | os.PathLike[str] | bytes,
    outputs: Names = None,
    activations: Names = None,
    engine: Engine = "auto",
    threads: int | None = None,
    *,
    precision: Precision = "float32",
    deterministic: bool = False,
    layers: Names = None,
    feature_names: Names = None,
    labels: Iterable[Any] | None = None,
    decision: Decision | None = None,
) -> Network:
    """Load an ONNX, safetensors or JSON model from a path, or from the bytes of such a file.

    Args:
        path: The file, or its content as `bytes`.
        outputs: For ONNX, the outputs to compute; they lie side by side in this order.
        activations: For safetensors, one activation for each layer.
        engine: "blas", "fused", or "auto" to choose for each call.
        threads: The most that one call may use; by default, the CPUs that the process may use.
        deterministic: For ONNX, replace each random sample by its most likely value.
        layers: For safetensors, the layers from input to output, such as "fc1" for "fc1.weight".
        precision: As for `Network`.
        feature_names, labels, decision: As for `Network`. Each replaces what the file says.
    """
    model = bytes(path) if isinstance(path, (bytearray, memoryview)) else path
    file_options = *map(_names, (outputs, activations, layers)), deterministic
    return network_of(
        model, engine, threads, precision, decision, labels, feature_names, file_options
    )


def network_of(model: Model, *options: Any) -> Network:
    """Make a network from the arguments of `Network._open`."""
    net = Network.__new__(Network)
    net._open(model, *options)
    return net


def _names(names: Names) -> tuple[str, ...] | None:
    if names is None:
        return None
    return (names,) if isinstance(names, str) else tuple(map(text_of, names))


def _column_ranges(ports: tuple[tuple[str, int], ...]) -> dict[str, slice]:
    ranges = {}
    start = 0
    for name, width in ports:
        ranges[name] = slice(start, start + width)
        start += width
    return ranges


def _spell_labels(labels: Iterable[Any]) -> tuple[bool, tuple[str, ...], str]:
    """Return whether they are integers, their texts, and the dtype that restores their own type."""
    values = list(labels)
    if all(isinstance(value, str) for value in values):
        are_integers, texts = False, tuple(values)
    elif all(isinstance(value, (numbers.Real, np.bool_)) and value % 1 == 0 for value in values):
        are_integers, texts = True, tuple(str(int(value)) for value in values)
    else:
        raise ArgumentError(f"labels must be all whole numbers or all text, not {values[:5]}")
    dtype = (labels if isinstance(labels, np.ndarray) else np.array(values)).dtype
    return are_integers, texts, dtype.str
