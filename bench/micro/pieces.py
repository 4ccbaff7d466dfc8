"""Time networks whose activations arrive in pieces against the same ones written whole.

The target is a ratio of at most 1.1. Needs the fwdprop and onnx packages.
"""

import math
import tempfile
import time
from pathlib import Path

import fwdprop
import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray

NUMBERS = {
    "zero": 0,
    "one": 1,
    "two": 2,
    "three": 3,
    "six": 6,
    "twenty": 20,
    "half": 0.5,
    "tenth": 0.1,
    "root2": math.sqrt(2),
    "cubic": 0.044715,
    "gain": math.sqrt(2 / math.pi),
    "epsilon": 1e-5,
    "tiny": 1e-12,
}

# From @x to @y, where @ becomes the layer's prefix: (whole, in pieces).
SPELLINGS = {
    "sigmoid": (
        "@y = Sigmoid(@x)",
        "@a = Neg(@x) @b = Exp(@a) @c = Add(@b, one) @y = Div(one, @c)",
    ),
    "mish": ("@y = Mish(@x)", "@a = Softplus(@x) @b = Tanh(@a) @y = Mul(@x, @b)"),
    "softplus": (
        "@y = Softplus(@x)",
        "@a = Softplus(@x) @b = Greater(@x, twenty) @y = Where(@b, @x, @a)",
    ),
    "gelu": (
        "@y = Gelu(@x)",
        "@a = Div(@x, root2) @b = Erf(@a) @c = Add(@b, one) @d = Mul(@x, @c) @y = Mul(@d, half)",
    ),
    "gelu_tanh": (
        '@y = Gelu<approximate="tanh">(@x)',
        "@a = Pow(@x, three) @b = Mul(cubic, @a) @c = Add(@x, @b) @d = Mul(gain, @c) "
        "@e = Tanh(@d) @f = Add(one, @e) @g = Mul(half, @x) @y = Mul(@g, @f)",
    ),
    "hard_swish": (
        "@y = HardSwish(@x)",
        "@a = Add(@x, three) @b = Clip(@a, zero, six) @c = Mul(@x, @b) @y = Div(@c, six)",
    ),
    "softsign": ("@y = Softsign(@x)", "@a = Abs(@x) @b = Add(@a, one) @y = Div(@x, @b)"),
    "leaky_relu": ("@y = LeakyRelu<alpha=0.1>(@x)", "@a = Mul(@x, tenth) @y = Max(@x, @a)"),
    "prelu": (
        "@y = PRelu(@x, row)",
        "@a = Relu(@x) @b = Neg(@x) @c = Relu(@b) @d = Mul(@c, row) @y = Sub(@a, @d)",
    ),
    "elu": (
        "@y = Elu(@x)",
        "@a = Exp(@x) @b = Sub(@a, one) @c = Greater(@x, zero) @y = Where(@c, @x, @b)",
    ),
    "softmax": (
        "@y = Softmax(@x)",
        "@a = ReduceMax(@x, axes) @b = Sub(@x, @a) @c = Exp(@b) @d = ReduceSum(@c, axes) "
        "@y = Div(@c, @d)",
    ),
    "layer_norm": (
        "@y = LayerNormalization(@x, row, row)",
        "@a = ReduceMean(@x, axes) @b = Sub(@x, @a) @c = Pow(@b, two) @d = ReduceMean(@c, axes) "
        "@e = Add(@d, epsilon) @f = Sqrt(@e) @g = Div(@b, @f) @h = Mul(@g, row) @y = Add(@h, row)",
    ),
    "l2_normalize": (
        "@y = LpNormalization(@x)",
        "@a = ReduceL2(@x, axes) @b = Clip(@a, tiny) @c = Shape(@x) @d = Expand(@b, @c) "
        "@y = Div(@x, @d)",
    ),
}
LAYERS = 3


def network(spelling: str, width: int, path: Path) -> fwdprop.Network:
    random = np.random.default_rng(1)
    constants = {name: np.array(value, np.float32) for name, value in NUMBERS.items()}
    constants["row"] = random.uniform(0.1, 0.9, width).astype(np.float32)
    constants["axes"] = np.array([1], np.int64)
    nodes = []
    for i in range(1, LAYERS + 1):
        constants[f"w{i}"] = random.normal(0, width**-0.5, (width, width)).astype(np.float32)
        nodes.append(f"l{i}x = Gemm(l{i - 1}y, w{i}, row) {spelling.replace('@', f'l{i}')}")
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": 20]> graph (float[N, {width}] l0y) '
        f"=> (float[N, {width}] l{LAYERS}y) {{ {' '.join(nodes)} }}"
    )
    for name, array in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, path)
    return fwdprop.load(path, threads=1)


def time_ratio(whole: fwdprop.Network, pieces: fwdprop.Network, x: NDArray[np.float32]) -> float:
    """Compare the best of many interleaved runs."""
    y = whole(x)
    np.testing.assert_allclose(pieces(x), y, 1e-4, 1e-4)
    calls = range(max(1, 200 // len(x)))
    best = [math.inf, math.inf]
    for _ in range(40):
        for index, net in enumerate((whole, pieces)):
            start = time.perf_counter()
            for _ in calls:
                net(x, out=y)
            best[index] = min(best[index], time.perf_counter() - start)
    return best[1] / best[0]


def main() -> None:
    shapes = [(rows, width) for width in (24, 200) for rows in (1, 1000)]
    print(f"{'pieces / whole':14} {'steps':>7}", *(f"{f'{r} x {w}':>11}" for r, w in shapes))
    with tempfile.TemporaryDirectory() as folder:
        for name, spellings in SPELLINGS.items():
            ratios = []
            for rows, width in shapes:
                whole, pieces = (network(s, width, Path(folder, "net.onnx")) for s in spellings)
                x = np.random.default_rng(2).normal(size=(rows, width)).astype(np.float32)
                ratios.append(time_ratio(whole, pieces, x))
            steps = f"{len(pieces.steps)} / {len(whole.steps)}"
            print(f"{name:14} {steps:>7}", *(f"{ratio:11.2f}" for ratio in ratios))


if __name__ == "__main__":
    main()
