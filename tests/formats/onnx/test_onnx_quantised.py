"""Models from ONNX Runtime's quantisers, against its own results for one row at a time."""

import logging

import fwdprop
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_graphs import ENGINES, Graph, assert_refused, load, run_in_onnx_runtime
from onnxruntime import quantization as q

X = np.random.default_rng(4).normal(size=(40, 40)).astype(np.float32)
X[0] = 0


def original(batch):
    g = Graph(opset=17)
    x = g.input([batch, 40])
    hidden = g.Relu(g.Gemm(x, g.random(64, 40) / 3, g.random(64), transB=1))
    gate = g.Sigmoid(g.Add(g.MatMul(hidden, g.random(64, 64) / 4), g.random(64)))
    both = g.Concat(g.Mul(gate, hidden), g.LeakyRelu(x, alpha=0.2), axis=1)
    y = g.Softmax(g.MatMul(both, g.random(104, 5) / 6))
    model = g.model(y)
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info(y, TensorProto.FLOAT, [batch, 5]))
    return model


class Rows(q.CalibrationDataReader):
    def __init__(self):
        self.rows = iter(X)

    def get_next(self):
        return next(({"x": row[None]} for row in self.rows), None)


@pytest.mark.parametrize("batch", ["n", 1])
@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("kind", [q.QuantType.QInt8, q.QuantType.QUInt8])
@pytest.mark.parametrize("scheme", ["dynamic", "QDQ", "QOperator"])
def test_within_a_step_of_onnx_runtime(scheme, kind, per_channel, batch, tmp_path, caplog):
    caplog.set_level(logging.ERROR)
    paths = tmp_path / "float.onnx", tmp_path / "quantised.onnx"
    onnx.save(original(batch), paths[0])
    # With full-range weights, ONNX Runtime's own sums saturate on CPUs without VNNI.
    options = {"per_channel": per_channel, "weight_type": kind, "reduce_range": True}
    if scheme == "dynamic":
        q.quantize_dynamic(*paths, **options)
    else:
        q.quantize_static(*paths, Rows(), q.QuantFormat[scheme], activation_type=kind, **options)
    model = onnx.load(paths[1])
    expected = np.concatenate([run_in_onnx_runtime(model, {"x": row[None]})[0] for row in X])
    for engine in ENGINES:
        net = load(model, engine=engine)
        assert np.abs(net(X) - expected).max() <= 1.01 / 255
        assert (fwdprop.load(net.to_bytes(), engine=engine)(X) == net(X)).all()
    net = load(model, engine="fused")
    for copy in net, fwdprop.load(net.to_bytes()):
        dense = [step.precision for step in copy.steps if step.kind == "dense"]
        assert len(dense) == 3 and "float32" not in dense


def four_bit_weights(g, x):
    weights = helper.make_tensor("w", TensorProto.INT4, [4, 2], [1] * 8)
    return g.MatMul(x, g.DequantizeLinear(weights, 0.5))


def blocks(g, x):
    weights = numpy_helper.from_array(np.ones((4, 2), np.int8))
    return g.MatMul(x, g.DequantizeLinear(weights, g.random(2, 2), axis=0, block_size=2))


@pytest.mark.parametrize(
    "make",
    [
        four_bit_weights,
        blocks,
        lambda g, x: g.DequantizeLinear(g.QuantizeLinear(x, 0.1, np.int16(0)), 0.1),
        lambda g, x: g.MatMulNBits(x, domain="com.microsoft"),
    ],
)
def test_other_schemes_are_refused_as_quantised(make):
    g = Graph(opset=21)
    assert_refused(g.model(make(g, g.input(["n", 4]))), "quantised")
