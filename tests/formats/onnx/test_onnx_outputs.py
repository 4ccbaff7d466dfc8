"""Choosing outputs, laying out inputs, and class decisions."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx_graphs import Graph, assert_near, assert_refused, load, run_in_onnx_runtime

X = np.random.default_rng(2).normal(size=(30, 4)).astype(np.float32)


@pytest.fixture
def policy():
    """Two heads among the outputs that reinforcement-learning tools add."""
    g = Graph()
    state = g.Identity(g.input(["n"], "state"), outputs=["state_out"])
    hidden = g.Tanh(g.dense(g.input(["n", 4]), 4, 5))
    mean = g.Identity(g.dense(hidden, 5, 3), outputs=["mean"])
    g.Identity(g.dense(hidden, 5, 1), outputs=["value"])
    sample = g.Add(mean, g.RandomNormalLike(mean), outputs=["sample"])
    version = g.Identity([3.0], outputs=["version"])
    zeros = g.ConstantOfShape(g.Shape(mean), outputs=["zeros"])
    best = g.Cast(g.ArgMax(mean, axis=1), to=TensorProto.FLOAT, outputs=["best"])
    return lambda *heads: g.model(version, sample, state, best, zeros, *heads)


def expected(model):
    return run_in_onnx_runtime(model, {"x": X, "state": X[:, 0].copy()})


def test_the_default_is_the_one_computed_output(policy):
    net = load(policy("mean"))
    assert (list(net.inputs), list(net.outputs)) == (["x"], ["mean"])
    assert_near(net(X), expected(policy("mean"))[-1])


def test_several_outputs_are_listed(policy):
    assert_refused(policy("mean", "value"), 'several outputs: "mean", "value"; .*`outputs`')


def test_chosen_outputs_lie_side_by_side(policy):
    model = policy("mean", "value")
    *_, mean, value = expected(model)
    net = load(model, outputs=["value", "state_out", "mean", "version"])
    assert net.inputs == {"state": slice(0, 1), "x": slice(1, 5)}
    assert list(net.outputs.values()) == [slice(0, 1), slice(1, 2), slice(2, 5), slice(5, 6)]
    assert_near(net(np.c_[X[:, 0], X]), np.c_[value, X[:, 0], mean, np.full(len(X), 3)])
    assert net.decision == "none"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Mean", 'no output or inner tensor "Mean"; its outputs are "version", .*"mean"'),
        ("x", 'no output or inner tensor "x"'),
        ("sample", "^RandomNormalLike"),
        ("version", "not computed from"),
        ("zeros", "is a constant"),
        ("best", 'class label.*predict.*load "mean"'),
    ],
)
def test_outputs_that_cannot_be_chosen(policy, name, message):
    assert_refused(policy("mean"), message, outputs=[name])


def test_a_long_list_of_outputs_is_cut_short():
    g = Graph()
    x = g.input(["n", 4])
    assert_refused(g.model(*(g.Relu(x) for _ in range(500))), r'"v1", .*, \.\.\.; choose')


def test_inputs_lie_in_the_order_of_the_file():
    g = Graph()
    b, a = g.input(["n", 1], "b", TensorProto.INT64), g.input(["n", 3], "a")
    weights = g.constant(g.random(4, 2))
    g.input([4, 2], weights)
    model = g.model(g.MatMul(g.Concat(a, g.Cast(b, to=TensorProto.FLOAT), axis=1), weights))
    feeds = {"b": np.arange(len(X)).reshape(-1, 1), "a": X[:, :3].copy()}
    assert_near(load(model)(np.c_[feeds["b"], feeds["a"]]), run_in_onnx_runtime(model, feeds)[0])


@pytest.mark.parametrize("classes", [[2**62 + 1, -5, 7], ["a b", "é", ""]])
def test_a_model_that_only_gives_a_label_loads_its_scores(classes):
    g = Graph()
    scores = g.dense(g.input(["n", 4]), 4, 3)
    label = g.Gather(np.array(classes), g.Concat(g.ArgMax(scores, axis=-1, keepdims=0), axis=0))
    model = g.model((label, g.initializers[-1].data_type))
    net = load(model)
    assert net.output_width == 3
    assert net.predict(X).tolist() == run_in_onnx_runtime(model, {"x": X})[0].tolist()


def test_an_argmax_over_the_batch_is_refused():
    g = Graph()
    label = g.ArgMax(g.dense(g.input(["n", 4]), 4, 3), axis=0)
    assert_refused(g.model((label, TensorProto.INT64)), "ArgMax")


def test_a_label_belongs_to_its_own_head():
    g = Graph()
    x = g.input(["n", 4])
    label = g.Gather([7, 8, 9], g.ArgMax(g.dense(x, 4, 3), axis=1))
    value = g.dense(x, 4, 3)
    model = g.model((label, TensorProto.INT64), value)
    assert_refused(model, "several outputs")
    assert load(model, outputs=[value]).labels is None
    actions = run_in_onnx_runtime(model, {"x": X})[0].ravel()
    assert load(model, outputs=[label]).predict(X).tolist() == actions.tolist()
    assert_refused(model, "with others", outputs=[label, value])


@pytest.mark.parametrize(("bound", "decision"), [(0.5, "threshold"), (0.0, "sign")])
def test_a_comparison_is_a_decision(bound, decision):
    g = Graph()
    scores = g.dense(g.input(["n", 4]), 4, 3)
    model = g.model((g.Greater(scores, bound), TensorProto.BOOL), scores)
    net = load(model)
    assert net.decision == decision
    assert net.predict(X).tolist() == run_in_onnx_runtime(model, {"x": X})[0].tolist()


def saved_model(**metadata):
    g = Graph()
    x = g.input(["n", 2])
    model = g.model(g.Relu(x, outputs=["a"]), g.dense(x, 2, 1))
    helper.set_model_props(model, {f"fwdprop.{key}": value for key, value in metadata.items()})
    return model


def test_our_metadata_applies_to_all_outputs_together():
    model = saved_model(decision="argmax", label_kind="text", labels='["x", "y", "z"]')
    assert load(model).labels.tolist() == ["x", "y", "z"]
    assert load(model, outputs=["a"]).labels is None


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"decision": "vote"}, '"vote" is unknown'),
        ({"decision": "argmax", "labels": "[]"}, "label_kind"),
        ({"decision": "argmax", "label_kind": "text", "labels": "[1]"}, "not a string"),
        ({"decision": "argmax", "label_kind": "text", "labels": "[" * 9999}, "fwdprop.labels"),
        ({"decision": "argmax", "label_kind": "text", "labels": '["x"]'}, "1 labels"),
    ],
)
def test_damaged_metadata(metadata, message):
    assert_refused(saved_model(**metadata), message)
