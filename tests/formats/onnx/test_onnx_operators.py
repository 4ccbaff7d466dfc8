"""Spellings, constant folding and refusals that the conformance data and random graphs lack."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx_graphs import Graph, assert_agrees, assert_near, assert_refused, load

SPELLINGS = {
    "weight norm": lambda g, x: g.Gemm(
        x,
        g.Mul(g.Div(w := g.constant(g.random(3, 4)), g.ReduceL2(w, [1])), g.random(3, 1)),
        transB=1,
    ),
    "low-rank update": lambda g, x: g.MatMul(
        x, g.Add(g.random(4, 3), g.Transpose(g.MatMul(g.random(3, 2), g.random(2, 4))))
    ),
    "reshaped transpose": lambda g, x: g.MatMul(x, g.Reshape(g.Transpose(g.random(6, 2)), [4, 3])),
    "tied weights": lambda g, x: g.MatMul(
        g.MatMul(x, w := g.constant(g.random(4, 2))), g.Transpose(g.Identity(w))
    ),
    "learned mixture": lambda g, x: g.Mul(x, g.Softmax(g.Softplus(g.random(4)))),
    "constant forms": lambda g, x: g.Gather(
        g.Add(g.Mul(x, g.Constant(value_float=2.0)), g.Constant(value_floats=[1.0, 2.0, 3.0, 4.0])),
        g.Add(g.Constant(value_ints=[2, 0]), g.Constant(value_int=1)),
        axis=1,
    ),
    "gather nd": lambda g, x: g.Transpose(g.GatherND(g.Transpose(x), [[3], [0]])),
    "range": lambda g, x: g.Gather(x, g.Range(3, -1, -2), axis=1),
    "empty part": lambda g, x: g.Concat(g.Slice(x, [2], [2], [1]), x, axis=1),
    "einsum": lambda g, x: g.Einsum(x, g.random(4, 3), equation="ab,bc->ac"),
    "einsum transposed": lambda g, x: g.Einsum(x, g.random(4, 4), equation="...i, oi -> ...o"),
    "conv": lambda g, x: g.Conv(g.Reshape(x, [-1, 2, 1, 2]), g.random(3, 2, 1, 2), g.random(3)),
    "conv of channels": lambda g, x: g.Conv(
        g.Unsqueeze(x, [2]), g.random(3, 4, 1), auto_pad="SAME_UPPER", kernel_shape=[1]
    ),
    "scaler": lambda g, x: g.Scaler(x, offset=[1.0, 2.0, 3.0, 4.0], scale=[2.0, 1.0, 0.5, -1.0]),
    "L1": lambda g, x: g.Normalizer(g.Relu(x), norm="L1"),
    "L2": lambda g, x: g.Normalizer(x, norm="L2"),
    "MAX": lambda g, x: g.Normalizer(x, norm="MAX"),
    "MAX of zeros": lambda g, x: g.Normalizer(g.Min(x, 0.0), norm="MAX"),
    "lp": lambda g, x: g.LpNormalization(g.Reshape(x, [-1, 2, 2]), axis=1, p=1),
    "imputer": lambda g, x: g.Imputer(
        g.Sqrt(x), imputed_value_floats=[7.0], replaced_value_float=np.nan
    ),
    "imputer of zeros": lambda g, x: g.Imputer(g.Relu(x), imputed_value_floats=[7.0]),
    "nan_to_num": lambda g, x: g.Where(
        g.Or(g.IsNaN(v := g.Log(g.Mul(x, g.Relu(g.Add(x, 1.0))))), g.IsInf(v)), 3.0, v
    ),
    "regressor": lambda g, x: g.LinearRegressor(x, coefficients=g.random(8).tolist(), targets=2),
    "computed bounds": lambda g, x: g.Where(g.Xor(g.Less(x, 1.0), g.Less(x, -1.0)), x, g.Sign(x)),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spelling(name):
    g = Graph()
    assert_agrees(g.model(SPELLINGS[name](g, g.input(["n", 4]))), (40, 4))


def test_newest_operators():
    g = Graph(opset=24)
    y = g.Swish(g.RMSNormalization(g.Swish(g.input(["n", 4])), g.random(4)), alpha=1.7)
    assert_agrees(g.model(y), (5, 4))


def test_the_gelu_of_keras():
    g = Graph()
    x = g.input(["n", 3])
    y = g.Mul(g.Mul(x, 0.5), g.Erfc(g.Mul(g.Neg(x), 0.5**0.5)))
    assert_near(load(g.model(y))([-2, 0, 1]), np.array([-0.04550026, 0, 0.84134475]), 1e-6)


def test_oldest_spellings():
    g = Graph(opset=7)
    x = g.Slice(g.Clip(g.input(["n", 2, 3]), min=-1.0), starts=[1], ends=[9], axes=[2])
    assert_agrees(g.model(g.Softmax(g.Dropout(x, ratio=0.5))), (5, 2, 3))


@pytest.mark.parametrize(("transposed", "expected"), [(1, [21, 43]), (0, [31, 42])])
def test_square_weights_are_not_transposed_silently(transposed, expected):
    g = Graph()
    y = g.Gemm(g.input(["n", 2]), [[1.0, 2.0], [3.0, 4.0]], transB=transposed)
    assert load(g.model(y))([1, 10]).tolist() == expected


def test_a_bias_behind_a_scaler():
    g = Graph()
    x = g.Scaler(g.input(["n", 1]), offset=[1.0], scale=[2.0])
    y = g.Add(g.MatMul(x, [[1.0, 3.0]]), [[5.0, 6.0]])
    assert load(g.model(y))([2]).tolist() == [7, 12]


@pytest.mark.parametrize(
    "centre",
    [
        lambda g, x: g.Scaler(x, offset=[1.7e9], scale=[1 / 128]),
        lambda g, x: g.BatchNormalization(x, [1.0], [0.0], [1.7e9], [128.0**2], epsilon=0.0),
    ],
)
def test_a_large_mean_does_not_cancel(centre):
    g = Graph()
    y = g.MatMul(centre(g, g.input(["n", 1])), [[0.3]])
    assert_near(load(g.model(y))([1_700_000_128]), np.array([0.3]), 1e-7)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("kind", ["FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16", "INT8", "UINT16"])
def test_stored_types(kind, raw):
    code = getattr(TensorProto, kind)
    weights = np.array([[1, 2, 3], [4, 5, 6 if kind == "UINT16" else -6]])
    stored = weights.astype(helper.tensor_dtype_to_np_dtype(code))
    tensor = helper.make_tensor("", code, [2, 3], stored.tobytes() if raw else stored, raw)
    g = Graph()
    y = g.MatMul(g.input(["n", 3]), g.Transpose(g.Cast(tensor, to=TensorProto.FLOAT)))
    assert load(g.model(y))(np.eye(3)).tolist() == weights.T.tolist()


def test_nodes_out_of_order():
    g = Graph()
    y = g.dense(g.Tanh(g.dense(g.input(["n", 4]), 4, 3)), 3, 2)
    g.nodes.reverse()
    assert_agrees(g.model(y), (5, 4))


REFUSALS = {
    r'^Relu \(output "v1"\): .*attribute "alpha"': lambda g, x: g.Relu(x, alpha=0.1),
    r'^Elu .*attribute "alpha".*wrong type': lambda g, x: g.Elu(x, alpha=2),
    r'^com\.example\.Relu \(node "mine"\)': lambda g, x: g.Relu(
        x, domain="com.example", name="mine"
    ),
    r"^Dropout .*\.eval\(\)": lambda g, x: g.Dropout(x, 0.5, True),
    r"^Gelu .*\"fast\"": lambda g, x: g.Gelu(x, approximate="fast"),
    r"^MatMul .*mixes rows": lambda g, x: g.MatMul(x, g.Transpose(x)),
    r"^MatMul .*take 5 inputs.*given 4": lambda g, x: g.MatMul(x, g.random(5, 2)),
    r"^Add .*\(N, 4\) and \(3\)": lambda g, x: g.Add(x, g.random(3)),
    r"^Einsum .*mixes rows": lambda g, x: g.Einsum(x, g.random(4, 4), equation="ab,ac->bc"),
    r"^RandomNormalLike .*`deterministic`": lambda g, x: g.Add(x, g.RandomNormalLike(x)),
    r"^Conv .*image": lambda g, x: g.Conv(g.Reshape(x, [-1, 1, 2, 2]), g.random(2, 1, 1, 1)),
    r"^Cast .*unsigned": lambda g, x: g.Cast(x, to=TensorProto.UINT8),
    r"^Det .*also uses Hardmax$": lambda g, x: g.Hardmax(g.Det(x)),
    r"^RNN .*open length": lambda g, x: g.RNN(
        g.Unsqueeze(x, [1]), g.random(1, 3, 4), g.random(1, 3, 3)
    ),
    r"^LinearRegressor .*PROBIT": lambda g, x: g.LinearRegressor(
        x, coefficients=[1.0] * 4, post_transform="PROBIT"
    ),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusal_names_its_cause(message):
    g = Graph()
    g.input(["n", 4])
    assert_refused(g.model(REFUSALS[message](g, "x")), message)


def test_old_broadcasting_is_refused():
    g = Graph(opset=6)
    assert_refused(g.model(g.dense(g.input([1, 4]), 4, 2)), "^Add .*opset is 6")
