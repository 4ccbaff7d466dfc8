"""Seeded random graphs against ONNX Runtime. FWDPROP_TEST_GRAPHS sets how many."""

import math
import os
from typing import NamedTuple

import numpy as np
import pytest
from onnx import TensorProto
from onnx_graphs import Graph, assert_agrees

COUNT = int(os.environ.get("FWDPROP_TEST_GRAPHS", "300"))
BATCH = None
BOUNDED = ["Tan", "Asin", "Acos", "Sinh", "Cosh", "Atanh"]


class Value(NamedTuple):
    name: str
    shape: tuple  # BATCH marks the batch axis

    @property
    def batch_axis(self):
        return self.shape.index(BATCH)

    @property
    def count(self):
        return math.prod(size or 1 for size in self.shape)

    def resized(self, name, axis, size):
        return Value(name, (*self.shape[:axis], size, *self.shape[axis + 1 :]))


class RandomGraph(Graph):
    """Each add_* method applies some operator to a value that has a batch axis and one more."""

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def size(self):
        return int(self.rng.integers(1, 8))

    def row_axis(self, x):
        return self.pick([axis for axis, size in enumerate(x.shape) if size is not BATCH])

    def either_sign(self, axis, x):
        return axis - len(x.shape) * int(self.rng.integers(2))

    def broadcasting(self, x):
        shape = [self.pick([1, size or 1, size or 1]) for size in x.shape]
        return self.random(*shape[self.rng.integers(len(shape) + 1) :])

    def with_axes(self, operator, x, axes, since, **attributes):
        if self.opset >= since:
            return self.node(operator, x, axes, **attributes)
        return self.node(operator, x, axes=axes, **attributes)

    def add_activation(self, x):
        plain = ["Relu", "Sigmoid", "Tanh", "Softplus", "Softsign", "Erf", "Neg", "Abs", "Sin"]
        plain += ["Cos", "Identity", "Dropout", "Selu", "HardSigmoid"]
        plain += ["Atan", "Asinh"]
        plain += ["HardSwish", "Mish", "Gelu"] * (self.opset >= 20)
        if self.rng.random() < 0.7:
            return Value(self.node(self.pick(plain), x.name), x.shape)
        operator = self.pick(["LeakyRelu", "Elu", "Selu", "HardSigmoid", "Celu"])
        return Value(self.node(operator, x.name, alpha=self.rng.uniform(0.1, 2)), x.shape)

    def add_pieces(self, x):
        name = self.pick(
            [
                lambda v: self.Mul(v, self.Sigmoid(v)),
                lambda v: self.Mul(self.Tanh(self.Softplus(v)), v),
                lambda v: self.Mul(self.Mul(v, self.Add(self.Erf(self.Div(v, 2**0.5)), 1.0)), 0.5),
                lambda v: self.Where(
                    self.Greater(v, 0.0), v, self.Sub(self.Exp(self.Neg(self.Abs(v))), 1.0)
                ),
                lambda v: self.Log(self.Sqrt(self.Add(self.Pow(self.Tanh(v), 2.0), 1.0))),
                lambda v: self.Div(v, self.Add(self.Abs(v), 1.0)),
                lambda v: self.node(self.pick(BOUNDED), self.Mul(self.Tanh(v), 0.9)),
                lambda v: self.Acosh(self.Add(self.Abs(v), 1.1)),
                lambda v: self.Clip(v, *self.pick([(-0.5, 0.7), ("", 0.2), (0.1,), (0.5, -0.5)])),
                lambda v: self.Cast(self.Cast(v, to=TensorProto.DOUBLE), to=TensorProto.FLOAT),
            ]
        )(x.name)
        return Value(name, x.shape)

    def add_arithmetic(self, x):
        peers = [value.name for value in self.values if value.shape == x.shape]
        operands = [x.name, self.pick([self.broadcasting(x), self.pick(peers)])]
        operator = self.pick(["Add", "Sub", "Mul", "Min", "Max", "Sum", "PRelu"])
        if operator != "PRelu" and self.rng.random() < 0.5:
            operands.reverse()
        return Value(self.node(operator, *operands), x.shape)

    def add_dense(self, x):
        width, last = self.size(), len(x.shape) - 1
        if x.shape[last] is BATCH:
            return x.resized(self.MatMul(self.random(width, x.shape[-2]), x.name), last - 1, width)
        stack = [size or 1 for size in x.shape[:-2]] if self.rng.random() < 0.3 else []
        weights = self.random(*stack, x.shape[last], width)
        if not stack and self.rng.random() < 0.3:
            weights = self.Transpose(weights.T)
        return x.resized(self.MatMul(x.name, weights), last, width)

    def add_gemm(self, x):
        if len(x.shape) != 2:
            return self.add_reshape(x)
        width, flipped = self.size(), int(self.rng.integers(2))
        weights = self.random(x.count, width)
        scales = self.pick([{}, {"alpha": 0.5, "beta": -2.0}])
        if self.rng.random() < 0.3:
            operands = [weights if flipped else weights.T, x.name, self.random(width, 1)]
            name = self.Gemm(*operands, transA=flipped, transB=1 - x.batch_axis, **scales)
            return Value(name, (width, BATCH))
        bias = self.pick([[], [self.random(width)], [self.random(1, width)], [self.random()]])
        operands = [x.name, weights.T if flipped else weights, *bias]
        return Value(
            self.Gemm(*operands, transA=x.batch_axis, transB=flipped, **scales), (BATCH, width)
        )

    def add_transpose(self, x):
        order = self.rng.permutation(len(x.shape)).tolist()
        return Value(self.Transpose(x.name, perm=order), tuple(x.shape[axis] for axis in order))

    def add_reshape(self, x):
        before = math.prod(x.shape[: x.batch_axis])
        after = x.count // before
        factor = self.pick([n for n in range(1, after + 1) if after % n == 0])
        head = [before] if before > 1 or self.rng.random() < 0.2 else []
        tail = self.pick([[after], [factor, after // factor]])
        if self.rng.random() < 0.5:
            sizes = [*head, -1, *tail]
        else:
            rows = self.Gather(self.Shape(x.name), [x.batch_axis])
            sizes = self.Concat(np.array(head, np.int64), rows, [-1, *tail[1:]], axis=0)
        return Value(self.Reshape(x.name, sizes), (*head, BATCH, *tail))

    def add_unit_axis(self, x):
        if 1 in x.shape and len(x.shape) > 2:
            axis = x.shape.index(1)
            name = self.with_axes("Squeeze", x.name, [self.either_sign(axis, x)], 13)
            return Value(name, (*x.shape[:axis], *x.shape[axis + 1 :]))
        axis = int(self.rng.integers(len(x.shape) + 1))
        name = self.with_axes("Unsqueeze", x.name, [axis], 13)
        return Value(name, (*x.shape[:axis], 1, *x.shape[axis:]))

    def add_selection(self, x):
        axis = self.row_axis(x)
        size, named = x.shape[axis], self.either_sign(axis, x)
        start, end = (int(n) for n in self.rng.integers(-size, size + 2, 2))
        step = self.pick([1, 1, 2, -1, -3])
        length = len(range(size)[start:end:step])
        if length > 0:
            return x.resized(self.Slice(x.name, [start], [end], [named], [step]), axis, length)
        positions = self.rng.integers(-size, size, self.size())
        return x.resized(self.Gather(x.name, positions, axis=named), axis, len(positions))

    def add_split(self, x):
        axis = self.row_axis(x)
        if x.shape[axis] == 1:
            return self.add_repeat(x)
        first = int(self.rng.integers(1, x.shape[axis]))
        sizes, kept = [first, x.shape[axis] - first], self.rng.integers(2)
        if self.opset >= 13:
            parts = self.Split(x.name, sizes, axis=axis, outputs=2)
        else:
            parts = self.Split(x.name, split=sizes, axis=axis, outputs=2)
        return x.resized(parts[kept], axis, sizes[kept])

    def add_repeat(self, x):
        axis = self.row_axis(x)
        twice = [2 if a == axis else 1 for a in range(len(x.shape))]
        pads = [x.shape[axis] * (count - 1) for count in twice]
        name = self.pick(
            [
                lambda v: self.Concat(v, self.Tanh(v), axis=self.either_sign(axis, x)),
                lambda v: self.Concat(self.ConstantOfShape(self.Shape(v)), v, axis=axis),
                lambda v: self.Concat(
                    v, self.Expand(self.broadcasting(x), self.Shape(v)), axis=axis
                ),
                lambda v: self.Tile(v, twice),
                lambda v: self.Pad(v, [0] * len(pads) + pads, 0.25),
            ]
        )(x.name)
        return x.resized(name, axis, 2 * x.shape[axis])

    def add_along_axis(self, x):
        axis = self.row_axis(x)
        if axis == 0 and x.shape[0] == 1:
            return x
        operator = self.pick(["Mean", "Sum", "Max", "Min", "L2", "LogSumExp", "Prod"])
        since = 13 if operator == "Sum" else 18
        reduced = self.with_axes(f"Reduce{operator}", self.Tanh(x.name), [axis], since)
        choices = [x.resized(reduced, axis, 1), Value(self.Sub(x.name, reduced), x.shape)]
        if self.opset >= 13 or axis > x.batch_axis:
            operator = self.pick(["Softmax", "LogSoftmax"])
            choices.append(Value(self.node(operator, x.name, axis=axis), x.shape))
        if self.opset >= 17 and axis > x.batch_axis:
            scale, bias = self.random(*x.shape[axis:]), self.random(*x.shape[axis:])
            name = self.LayerNormalization(x.name, scale, bias, axis=axis, epsilon=0.1)
            choices.append(Value(name, x.shape))
        return self.pick(choices)

    def add_batch_norm(self, x):
        if x.batch_axis == 1:
            return x
        scale, bias, mean, variance = self.random(4, x.shape[1])
        return Value(self.BatchNormalization(x.name, scale, bias, mean, variance + 1.1), x.shape)

    def add_einsum(self, x):
        """With weights, or with a function of itself."""
        own = "abcde"[: len(x.shape)]
        sizes = {**dict(zip(own, x.shape, strict=True)), "p": self.size(), "q": self.size()}
        batch, other = own[x.batch_axis], own
        operand = self.Tanh(x.name)
        if self.rng.random() < 0.6:
            other = "".join(self.rng.permutation([*own.replace(batch, ""), "p", "q"])[:3])
            operand = self.random(*(sizes[label] for label in other))
        elif x.batch_axis < len(own) - 1:
            other, sizes["p"] = own[:-1] + "p", x.shape[-1]
        labels = self.rng.permutation(sorted(set(own + other) - {batch})).tolist()
        result = "".join(self.rng.permutation([batch, *labels[: self.rng.integers(1, 4)]]))
        name = self.Einsum(x.name, operand, equation=f"{own},{other}->{result}")
        return Value(self.Softsign(name), tuple(sizes[label] for label in result))

    def add_product(self, x):
        if x.batch_axis >= len(x.shape) - 2:
            return x
        order = [*range(len(x.shape) - 2), len(x.shape) - 1, len(x.shape) - 2]
        name = self.MatMul(self.Tanh(x.name), self.Transpose(self.Sin(x.name), perm=order))
        return x.resized(name, len(x.shape) - 1, x.shape[-2])

    def as_sequence(self, x):
        if x.batch_axis > 0:
            order = sorted(range(len(x.shape)), key=lambda axis: axis != x.batch_axis)
            x = Value(self.Transpose(x.name, perm=order), tuple(x.shape[axis] for axis in order))
        first = self.pick([n for n in range(1, x.count + 1) if x.count % n == 0])
        sizes = (first, x.count // first)
        return Value(self.Reshape(x.name, [0, *sizes]), (BATCH, *sizes))

    def add_window(self, x):
        x = self.as_sequence(x)
        _, channels, length = x.shape
        taps, stride, dilation = (int(n) for n in self.rng.integers(1, 4, 3))
        operator = self.pick(["Conv", "Conv", "MaxPool", "AveragePool"])
        dilation = dilation if operator == "Conv" else 1
        pads = self.rng.integers(taps, size=2).tolist()
        room = length + sum(pads) - (taps - 1) * dilation - 1
        if room < 0:
            return x
        settings = {"kernel_shape": [taps], "strides": [stride], "pads": pads}
        operands = []
        if operator == "Conv":
            groups = self.pick([n for n in range(1, channels + 1) if channels % n == 0])
            outputs = groups * self.pick([1, 2, 3])
            operands = [self.random(outputs, channels // groups, taps), self.random(outputs)]
            settings |= {"group": groups, "dilations": [dilation]}
            channels = outputs
        if operator == "AveragePool":
            settings["count_include_pad"] = self.pick([0, 1])
        name = self.node(operator, x.name, *operands, **settings)
        return Value(name, (BATCH, channels, room // stride + 1))

    def add_cell(self, x):
        x = self.as_sequence(x)
        _, steps, inputs = x.shape
        if steps > 8:
            return x
        operator, gates = self.pick([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
        direction, count = self.pick([("forward", 1), ("reverse", 1), ("bidirectional", 2)])
        width = self.size()
        settings = {"hidden_size": width, "direction": direction}
        operands = [self.random(count, gates * width, size) for size in (inputs, width)]
        operands.append(self.pick(["", self.random(count, 2 * gates * width)]))
        if operator == "GRU":
            settings["linear_before_reset"] = self.pick([0, 1])
        if operator == "LSTM" and self.rng.random() < 0.3:
            operands += ["", "", "", self.random(count, 3 * width)]
        sequence = self.Transpose(self.Tanh(x.name), perm=[1, 0, 2])
        every, last = self.node(operator, sequence, *operands, outputs=2, **settings)
        return self.pick(
            [Value(every, (steps, count, BATCH, width)), Value(last, (count, BATCH, width))]
        )

    def add_order(self, x):
        axis = self.row_axis(x)
        if axis == 0 and x.shape[0] == 1:
            return x
        if self.rng.random() < 0.5:
            flags = {name: self.pick([0, 1]) for name in ("exclusive", "reverse")}
            return Value(self.CumSum(x.name, axis, **flags), x.shape)
        count = int(self.rng.integers(1, min(x.shape[axis], 4) + 1))
        values, places = self.TopK(x.name, [count], axis=axis, largest=self.pick([0, 1]), outputs=2)
        picked = self.GatherElements(self.Sin(x.name), places, axis=axis)
        return x.resized(self.pick([values, picked]), axis, count)

    def add_look_up(self, x):
        """By the input, since whole numbers jump."""
        x = self.values[0]
        ids = self.Cast(self.Mul(x.name, 8.0), to=TensorProto.INT64)
        ids = self.Mod(self.Add(self.Mul(ids, 3), 1), 7, fmod=self.pick([0, 1]))
        if self.rng.random() < 0.5:
            return Value(self.OneHot(ids, 7, [0.25, 2.0]), (*x.shape, 7))
        return Value(self.Gather(self.random(7, 3), ids), (*x.shape, 3))

    def grow(self, x):
        self.values = [x]
        methods = [getattr(self, name) for name in dir(RandomGraph) if name.startswith("add_")]
        for _ in range(self.rng.integers(1, 14)):
            value = self.pick(methods)(self.values[-1])
            if value.count <= 300 and len(value.shape) <= 5:
                self.values.append(value)
        return Value(self.Identity(self.values[-1].name), self.values[-1].shape)


@pytest.mark.parametrize("seed", range(COUNT))
def test_agrees_with_onnx_runtime(seed):
    graph = RandomGraph(opset=(12, 13, 17, 20)[seed % 4], seed=seed)
    declared, rows = (("batch", 5), (1, 1), (4, 4))[seed % 3]
    sizes = [graph.size() for _ in range(graph.pick([1, 1, 2, 3]))]
    axis = graph.pick([0, 0, 1]) if declared == "batch" else 0
    name = graph.input([*sizes[:axis], declared, *sizes[axis:]])
    y = graph.grow(Value(name, (*sizes[:axis], BATCH, *sizes[axis:])))
    shape = (*sizes[:axis], rows, *sizes[axis:])
    assert_agrees(graph.model(y.name), shape, axes=(axis, y.batch_axis))
