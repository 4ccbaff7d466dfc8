"""The networks and inputs that race.py runs, as ONNX files that every peer can read."""

import itertools
import json
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import fwdprop
import numpy as np
import onnx
from litert import Floats
from onnx import helper, numpy_helper
from peers import Case

SCRATCH = tempfile.TemporaryDirectory()
MODEL = Path(SCRATCH.name) / "model.onnx"
ACTIVATIONS = [
    *("Relu", "Tanh", "Sigmoid", "LeakyRelu", "Elu", "Selu", "Gelu", "SiLU", "Mish"),
    *("Softplus", "Softsign", "HardSigmoid", "HardSwish", "Softmax", "LogSoftmax"),
]


def uniform(random: np.random.Generator, magnitude: float, *shape: int) -> Floats:
    return (random.random(shape, np.float32) * 2 - 1) * np.float32(magnitude)


def random_dense(random: np.random.Generator, inputs: int, outputs: int) -> tuple[Floats, Floats]:
    return uniform(random, math.sqrt(6 / inputs), inputs, outputs), uniform(random, 0.1, outputs)


def chain_cases(lines: list[str], batches: list[int] | None) -> Iterator[Case]:
    """Each line is like those of standard_networks.txt."""
    random = np.random.default_rng(1)
    for name, hidden, last, widths in map(str.split, lines):
        shapes = list(itertools.pairwise(map(int, widths.split("-"))))
        activations = [hidden] * (len(shapes) - 1) + [last]
        layers = [(*random_dense(random, *s), a) for s, a in zip(shapes, activations, strict=True)]
        fwdprop.Network([fwdprop.Dense(*layer) for layer in layers]).save(MODEL)
        flops = sum(2 * inputs * outputs for inputs, outputs in shapes)
        for rows in batches or [1, 4, 64, 1024, int(min(4e6, 6e9 / flops))]:
            yield Case(name, MODEL, uniform(random, 1, rows, shapes[0][0]), layers)


def named_chains(names: list[str]) -> list[str]:
    """Standard networks by their names, and others such as relu:600-2000-333."""
    lines = (Path(__file__).parents[1] / "standard_networks.txt").read_text().splitlines()
    standard = {line.split()[0]: line for line in lines}
    return [
        standard.get(name) or f"{name} {name.replace(':', ' identity ')}"
        for name in names or standard
    ]


def random_chains(count: int) -> list[str]:
    """Their widest layers are spread evenly, on a logarithmic scale, over the grid's range."""
    random = np.random.default_rng(3)
    names = []
    for number in range(count):
        widest = 2 ** (3 + 8 * (number + random.random()) / count)
        hidden = widest / 2 ** random.uniform(0, 1.5, random.integers(1, 5))
        widths = [widest / 2 ** random.uniform(0, 3), *hidden, 2 ** random.uniform(0, 5)]
        activation = ("relu", "tanh", "elu", "sigmoid")[number % 4]
        names.append(f"{activation}:{'-'.join(str(round(width)) for width in widths)}")
    return named_chains(names)


def model_cases(folder: Path, batches: list[int]) -> Iterator[Case]:
    """Peers get the model as fwdprop saves it: any batch size, no label tail, no extra outputs."""
    for path in sorted(folder.rglob("model.*")):
        if path.suffix not in (".onnx", ".safetensors") or not path.with_name("input.npy").exists():
            continue
        notes = json.loads(path.with_name("case.json").read_text())
        outputs = [notes["output"]] if "output" in notes else None
        fwdprop.load(path, outputs=outputs, activations=notes.get("activations")).save(MODEL)
        x = np.load(path.with_name("input.npy"))
        for rows in batches:
            yield Case(path.parent.name, MODEL, x[np.arange(rows) % len(x)])


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *operands: str | Floats) -> str:
        names = []
        for operand in operands:
            if not isinstance(operand, str):
                self.constants.append(numpy_helper.from_array(operand, f"c{len(self.constants)}"))
            names.append(operand if isinstance(operand, str) else self.constants[-1].name)
        result = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result]))
        return result

    def save(self, result: str, inputs: int, outputs: int) -> None:
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["rows", inputs])
        y = helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, ["rows", outputs])
        graph = helper.make_graph(self.nodes, "random", [x], [y], self.constants)
        opsets = [helper.make_opsetid("", 20)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), MODEL)


def save_random_network(random: np.random.Generator, activation: str) -> tuple[str, int]:
    """Returns its description and its input width."""
    widest = 2 ** random.uniform(2, 12)
    widths = [
        max(1, round(widest / 2 ** random.uniform(0, 3))) for _ in range(random.integers(1, 13))
    ]
    widths = [round(2 ** random.uniform(0, 10)), *widths[1:], round(2 ** random.uniform(0, 6))]
    has_norm, has_residuals = random.random(2) < 0.3
    if has_residuals:
        widths[1:-1] = widths[1:2] * (len(widths) - 2)

    graph, value = Graph(), "x"
    for number, (inputs, outputs) in enumerate(itertools.pairwise(widths), 2):
        weights, bias = random_dense(random, inputs, outputs)
        z = graph.add("Gemm", value, weights * np.float32(0.7), bias)
        if number < len(widths):
            if has_norm and outputs > 3:
                z = graph.add("LayerNormalization", z, 1 + bias, bias)
            if activation == "SiLU":
                z = graph.add("Mul", z, graph.add("Sigmoid", z))
            else:
                z = graph.add(activation, z)
            if has_residuals and inputs == outputs:
                z = graph.add("Add", value, z)
        value = z
    graph.save(value, widths[0], widths[-1])
    extras = "+norm" * int(has_norm) + "+residuals" * int(has_residuals)
    return f"{activation}{extras}:{'-'.join(map(str, widths))}", widths[0]


def random_cases(count: int, batches: list[int]) -> Iterator[Case]:
    """Of every four networks, one gets column-major input and one float64."""
    random = np.random.default_rng(2)
    for number in range(count):
        name, width = save_random_network(random, ACTIVATIONS[number % len(ACTIVATIONS)])
        for rows in batches:
            x = uniform(random, 1, rows, width)
            if number % 4 == 1:
                yield Case(f"{name}, column-major", MODEL, np.asfortranarray(x))
            elif number % 4 == 3:
                yield Case(f"{name}, float64", MODEL, x.astype(np.float64))
            else:
                yield Case(name, MODEL, x)
