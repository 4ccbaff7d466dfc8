"""A label is what the file's own nodes compute, before and after saving."""

import fwdprop
import numpy as np
import pytest
from onnx import TensorProto
from onnx_graphs import ENGINES, Graph, assert_near, assert_refused, load, run_in_onnx_runtime
from skl2onnx import to_onnx
from sklearn.datasets import load_iris
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

INT64, BOOL = TensorProto.INT64, TensorProto.BOOL


def assert_predicts(model, x, expected):
    for engine in ENGINES:
        net = load(model, engine=engine)
        for each in (net, fwdprop.load(net.to_bytes(), engine=engine)):
            assert each.predict(x).ravel().tolist() == np.ravel(expected).tolist()
            assert_near(each(x), net(x), 0)


@pytest.mark.parametrize("estimator", [OneVsRestClassifier(LinearSVC()), GaussianNB()])
def test_irises(estimator):
    x, species = load_iris(return_X_y=True)
    x = x.astype(np.float32)
    model = to_onnx(estimator.fit(x, species), x[:1])
    assert_predicts(model, x, run_in_onnx_runtime(model, {"X": x})[0])


CASES = {
    "argmin": (lambda g, z: (z, (g.ArgMin(z, axis=1), INT64)), [1, 2, 3], 0),
    "another threshold": (lambda g, z: (z, (g.Greater(z, 0.8), BOOL)), [0.6], 0),
    "sigmoids that tie": (
        lambda g, z: (g.Sigmoid(z), (g.ArgMax(z, axis=1), INT64)),
        [18, 25, 40, 0],
        2,
    ),
    "counted from 1": (lambda g, z: (z, (g.Add(g.ArgMax(z, axis=1), 1), INT64)), [1, 3, 2], 2),
    "masked": (
        lambda g, z: (z, (g.ArgMax(g.Where([True, False, True], z, -1e9), axis=1), INT64)),
        [1, 3, 2],
        2,
    ),
    "a sign that the sigmoid loses": (
        lambda g, z: (g.Sigmoid(z), (g.Greater(z, 0.0), BOOL)),
        [1e-9],
        1,
    ),
    "the last of equals": (
        lambda g, z: (z, (g.ArgMax(z, axis=1, select_last_index=1), INT64)),
        [3, 3, 1],
        1,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_label_that_is_not_the_usual_rule(name):
    outputs, z, label = CASES[name]
    g = Graph()
    scores = g.MatMul(g.input(["n", len(z)]), np.eye(len(z), dtype=np.float32))
    assert_predicts(g.model(*outputs(g, scores)), np.float32([z]), label)


def test_a_discrete_policy_does_not_load_as_its_critic():
    g = Graph()
    x = g.input(["n", 4])
    logits = g.LogSoftmax(g.dense(x, 4, 3))
    action = g.ArgMax(logits, axis=1, outputs=["action"])
    value = g.Identity(g.dense(x, 4, 1), outputs=["value"])
    chance = g.GatherElements(logits, action, axis=1, outputs=["log_prob"])
    model = g.model((action, INT64), value, chance)
    assert_refused(model, 'several outputs: "action", "value"')
    rows = g.random(20, 4)
    expected = run_in_onnx_runtime(model, {"x": rows})[0]
    assert load(model, outputs="action").predict(rows).tolist() == expected.ravel().tolist()


def test_the_real_cause_comes_before_a_choice_of_outputs():
    g = Graph()
    hidden = g.Det(g.Reshape(g.input(["n", 4]), [-1, 2, 2]))
    assert_refused(g.model(g.Relu(hidden), g.Tanh(hidden)), "^Det ")


# Small whole numbers keep each of these exact, and make ties common.
EXACT = [
    lambda g, z, width: g.Neg(z),
    lambda g, z, width: g.Abs(z),
    lambda g, z, width: g.Relu(z),
    lambda g, z, width: g.Clip(z, -2.0, 3.0),
    lambda g, z, width: g.Mul(z, np.float32(g.rng.choice([-2, -1, 0.5, 2], width))),
    lambda g, z, width: g.Sub(np.float32(g.rng.integers(-3, 4, width)), z),
    lambda g, z, width: g.Where(g.rng.random(width) < 0.7, z, -99.0),
    lambda g, z, width: g.Gather(z, g.rng.permutation(width), axis=1),
    lambda g, z, width: g.Mul(z, g.ReduceSum(z, [1])),
]


def random_steps(g, z, width):
    for index in g.rng.integers(len(EXACT), size=g.rng.integers(3)):
        z = EXACT[index](g, z, width)
    return z


def random_label(g, z, width):
    rng = g.rng
    if rng.random() < 0.3:
        comparison = rng.choice(["Greater", "GreaterOrEqual", "Less", "LessOrEqual"])
        truth = g.node(comparison, z, float(rng.choice([0, 0.5, 1, -2])))
        truth = g.Not(truth) if rng.random() < 0.3 else truth
        return (g.Cast(truth, to=INT64), INT64) if rng.random() < 0.5 else (truth, BOOL)
    flags = {name: int(rng.integers(2)) for name in ("keepdims", "select_last_index")}
    index = g.node(rng.choice(["ArgMax", "ArgMin"]), z, axis=1, **flags)
    for _ in range(rng.integers(2)):
        index = g.Sub(width - 1, index)
    return [
        lambda: (index, INT64),
        lambda: (g.Add(g.Mul(index, 3), 1), INT64),
        lambda: (g.Gather(rng.permutation(width) * 2**40 - 7, index), INT64),
        lambda: (g.Gather(np.array([f"c{i}" for i in range(width)]), index), TensorProto.STRING),
    ][rng.integers(4)]()


@pytest.mark.parametrize("seed", range(200))
def test_random_label_tails(seed):
    g = Graph(seed=seed)
    width = int(g.rng.choice([1, 2, 3, 7, 20]))
    z = g.MatMul(g.input(["n", 4]), np.float32(g.rng.integers(-2, 3, (4, width))))
    shared = random_steps(g, z, width)
    scores = g.node(g.rng.choice(["Identity", "Softmax", "Sigmoid", "Tanh", "Neg"]), shared)
    label = random_label(g, random_steps(g, shared, width), width)
    model = g.model(*[label, scores][:: g.rng.choice([1, -1])])
    x = np.float32(g.rng.integers(-3, 4, (int(g.rng.choice([1, 5, 70])), 4)))
    names = [output.name for output in model.graph.output]
    results = dict(zip(names, run_in_onnx_runtime(model, {"x": x}), strict=True))
    assert_near(load(model)(x), results[scores])
    assert_predicts(model, x, results[label[0]])
