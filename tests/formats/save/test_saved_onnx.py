"""Saved networks pass ONNX's checker and give the same results in ONNX Runtime."""

import fwdprop
import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest

ACTIVATIONS = """
    identity sigmoid tanh relu leaky_relu leaky_relu:0.3 elu:0.5 selu selu:2:3 gelu gelu_tanh silu
    mish softplus softsign hard_sigmoid hard_sigmoid:0.2:0.4 hard_swish clip:-0.5:1 clip:0:inf exp
    log sqrt erf neg abs sin cos softmax log_softmax l1_normalize l2_normalize max_normalize
"""


def check_saved(net, path):
    net.save(path)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    assert [port.name for port in session.get_outputs()] == list(net.outputs)
    again = fwdprop.load(path, engine="fused")
    assert repr(again.steps) == repr(net.steps)
    for rows in (1, 9):
        x = np.random.default_rng(rows).normal(size=(rows, net.input_width)).astype(np.float32)
        x[1:2] = 0
        feeds = {name: x[:, columns].copy() for name, columns in net.inputs.items()}
        np.testing.assert_allclose(np.hstack(session.run(None, feeds)), net(x), 1e-5, 1e-5)
        assert again(x).tobytes() == net(x).tobytes()


@pytest.mark.parametrize("activation", ACTIVATIONS.split())
def test_activations(activation, tmp_path):
    weights = np.random.default_rng(1).normal(size=(3, 5))
    net = fwdprop.Network([fwdprop.Dense(weights, None, activation)], engine="fused")
    check_saved(net, tmp_path / "net.onnx")


@pytest.mark.parametrize("operation", ["add", "sub", "mul", "div", "pow", "min", "max", "prelu"])
@pytest.mark.parametrize("values", [1.5, [0.25, 2, 3]])
def test_builder_layers(operation, values, tmp_path):
    layers = [
        fwdprop.MinMax([-1, 0, 2], [1, 3, 2]),
        fwdprop.Elementwise(operation, values),
        fwdprop.LayerNorm(*([values, values] if np.ndim(values) else [])),
        fwdprop.Dense([[1], [-2], [0.5]], [0.1], "sigmoid"),
        fwdprop.Complement(),
    ]
    net = fwdprop.Network(layers, labels=["no", "yes"], engine="fused")
    check_saved(net, tmp_path / "net.onnx")


@pytest.mark.parametrize(
    "nodes",
    [
        "s = ReduceSum(a, one)  y = Sub(a, s)  m = ReduceMean(b, one)  z = Mul(m, b)",
        "m = ReduceMax(a, one)  y = Min(m, b)  z = Max(a, b)",
        "less = Less(a, b)  y = Where(less, a, row)  z = Cast<to=1>(less)",
        "less = LessOrEqual(row, b)  y = Cast<to=1>(less)  z = PRelu(a, b)",
        "r = Relu(a)  on = Cast<to=9>(r)  y = Where(on, b, row)  z = Div(row, b)",
        "y = Gather<axis=1>(a, order)  e = Exp(b)  z = Pow(e, a)",
        "y = Identity(b)  z = Identity(a)",
    ],
)
def test_graphs_with_several_ports(nodes, tmp_path):
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 18]>
        graph (float[N, 3] a, float[N, 3] b) => (float[N, 3] y, float[N, 3] z)
        <int64[1] one = {{1}}, int64[3] order = {{2, 0, 2}}, float[3] row = {{0.5, -1, 2}}>
        {{ {nodes} }}
    """)
    onnx.save(model, tmp_path / "source.onnx")
    net = fwdprop.load(tmp_path / "source.onnx", outputs=["y", "z"], engine="fused")
    check_saved(net, tmp_path / "net.onnx")


def test_whatever_saves_loads():
    net = fwdprop.Network([fwdprop.Activation("max_normalize")] * 60_000, input_width=2)
    assert fwdprop.load(net.to_bytes())([2, 8]).tolist() == [0.25, 1]
