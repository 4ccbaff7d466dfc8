"""Look-ups, state, branches, functions, samples and metadata."""

import os
import pickle
import subprocess
from pathlib import Path

import fwdprop
import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx_graphs import (
    Graph,
    assert_agrees,
    assert_near,
    assert_refused,
    load,
    run_in_onnx_runtime,
)

INT64 = TensorProto.INT64
X = np.random.default_rng(4).normal(size=(9, 4)).astype(np.float32)


def and_saved(net):
    return net, fwdprop.load(net.to_bytes())


def embedding(index_of, entries=5, kind=INT64):
    g = Graph()
    table = np.float32(np.arange(entries) % 1000).reshape(-1, 1)
    return load(g.model(g.Gather(table, index_of(g, g.input(["n"], "id", kind)))))


@pytest.mark.parametrize(
    ("index", "message"), [(5, "outside a table of 5"), (-6, "outside"), (1.5, "not a whole")]
)
def test_an_index_outside_its_table_names_its_row(index, message):
    ids = np.zeros((3000, 1), np.float32)
    ids[2500] = ids[2900] = index
    for net in and_saved(embedding(lambda g, ids: ids)):
        with pytest.raises(fwdprop.ArgumentError, match=f'"id".* {index} in row 2500.*{message}'):
            net(ids)
        np.testing.assert_array_equal(net([[4], [-2], [np.nan]]), [[4], [3], [np.nan]])


@pytest.mark.parametrize(
    ("index_of", "formula"),
    [
        (lambda g, ids: g.Mod(ids, 5), lambda ids: ids % 5),
        (lambda g, ids: g.Mod(g.Div(ids, 3), 5), lambda ids: np.int64(np.trunc(ids / 3)) % 5),
        (lambda g, ids: g.Mod(g.Mul(ids, 2**24 + 1), 5), lambda ids: ids * (2**24 + 1) % 5),
    ],
)
def test_large_ids_are_exact_or_refused(index_of, formula):
    ids = np.array([[2**24 + 1], [2**24 + 3], [-(2**28) - 1], [7]])
    for net in and_saved(embedding(index_of)):
        assert net(ids).tolist() == formula(ids).tolist()
        with pytest.raises(fwdprop.ArgumentError, match=r"float32.*int64"):
            net(ids.astype(np.float32))
        with pytest.raises(fwdprop.ArgumentError, match="too large"):
            net(np.array([[2**53 + 1]]))


def test_a_table_with_more_rows_than_float32_can_count():
    net = embedding(lambda g, ids: ids, 2**24 + 4)
    assert net(np.array([[2**24 + 1], [2**24 + 3]])).tolist() == [[217], [219]]
    with pytest.raises(fwdprop.ArgumentError, match="float32"):
        net(np.float32([[2**24]]))


def test_int32_arithmetic_that_would_wrap():
    net = embedding(lambda g, ids: g.Mod(g.Mul(ids, ids), np.int32(5)), kind=TensorProto.INT32)
    assert net(np.array([[40_003]])) == 4
    with pytest.raises(fwdprop.ArgumentError, match="too large"):
        net(np.array([[50_000]]))


def test_state_fed_back_is_the_window(tmp_path):
    g = Graph()
    weights = [g.random(1, 24, 4), g.random(1, 24, 6), g.random(1, 48)]
    window = g.LSTM(g.input([9, 1, 4]), *weights, hidden_size=6)
    expected = run_in_onnx_runtime(g.model(window), {"x": X[:, None]})[0].reshape(9, 6)
    assert_near(load(g.model(window))(X.ravel()), expected.ravel())

    g = Graph()
    x, state = g.input([1, "n", 4]), [g.input([1, "n", 6], name) for name in "hc"]
    g.LSTM(x, *weights, "", *state, hidden_size=6, outputs=["", "h2", "c2"])
    net = load(g.model("h2", "c2"), outputs=["h2", "c2"])
    state = np.zeros(12)
    for row, wanted in zip(X, expected, strict=True):
        state = net(np.r_[row, state])
        assert_near(state[net.outputs["h2"]], wanted)

    path = tmp_path / "policy.onnx"
    path.write_bytes(g.model(g.Neg("h2", outputs=["a"]), "h2", "c2").SerializeToString())
    example = Path(os.environ["FWDPROP_CLI"]).parent / "examples" / "recurrent"
    state = np.zeros(12)
    actions = subprocess.check_output([example, path, "a", "h2", "c2"]).split()
    for action in actions:
        state = net(np.r_[np.ones(4), state])
        assert float(action) == pytest.approx(-state[0], abs=1e-5)
    assert len(actions) == 5


def test_assigning_to_a_slice_with_an_open_batch():
    g = Graph()
    x = g.input(["n", 4])
    part = g.Tanh(g.Slice(x, [1], [3], [1]))
    rows = g.Reshape(g.Range(0, g.Gather(g.Shape(x), 0), 1), [-1, 1])
    places = [g.Unsqueeze(g.Expand(each, g.Shape(part)), [2]) for each in (rows, [1, 2])]
    assert_agrees(g.model(g.ScatterND(x, g.Concat(*places, axis=2), part)), (5, 4))
    assert_refused(g.model(g.Add(x, g.Cast(rows, to=TensorProto.FLOAT))), "mixes rows")


def test_gates_of_the_best_experts():
    g = Graph()
    x = g.input(["n", 4])
    best, places = g.TopK(x, [2], outputs=2)
    gates = g.ScatterElements(g.Mul(x, 0.0), places, g.Softmax(best), axis=1)
    experts = g.Reshape(g.dense(x, 4, 12), [-1, 4, 3])
    assert_agrees(g.model(g.Einsum(gates, experts, equation="be,bed->bd")), (7, 4))


def branches(g, condition, *bodies):
    graphs = []
    for body in bodies:
        inner = Graph()
        inner.names = 1000 * (1 + g.names)
        graphs.append(inner.model(body(inner)).graph)
    return g.If(condition, then_branch=graphs[0], else_branch=graphs[1])


def test_squeezing_an_open_batch():
    g = Graph()
    y = g.dense(g.input(["n", 4]), 4, 3)
    is_one = g.Equal(g.Gather(g.Shape(y), [0]), [1])
    squeezed = branches(g, is_one, lambda b: b.Squeeze(y, [0]), lambda b: b.Identity(y))
    assert_agrees(g.model(squeezed), (5, 4))
    other = branches(g, is_one, lambda b: b.Neg(y), lambda b: b.Identity(y))
    assert_refused(g.model(other), "^If .*mixes rows")


def test_nested_branches_on_the_input_and_on_a_constant():
    g = Graph()
    x = g.input([1, 4])
    condition = g.Greater(g.ReduceSum(x), 0.0)
    y = branches(
        g,
        condition,
        lambda b: b.dense(x, 4, 4),
        lambda b: branches(b, False, lambda c: c.Hardmax(x), lambda c: c.Tanh(x)),
    )
    net = load(g.model(y))
    assert_near(net(X), np.vstack([run_in_onnx_runtime(g.model(y), {"x": x[None]})[0] for x in X]))


def with_functions(model, **bodies):
    model.opset_import.append(helper.make_opsetid("mine", 1))
    for name, nodes in bodies.items():
        model.functions.append(
            helper.make_function("mine", name, ["a"], ["b"], nodes, model.opset_import, ["slope"])
        )
    return model


def call(name, source, target, **attributes):
    return helper.make_node(name, [source], [target], domain="mine", **attributes)


def test_local_functions_with_attributes():
    leaky = helper.make_node("LeakyRelu", ["t"], ["b"])
    leaky.attribute.add(name="alpha", ref_attr_name="slope", type=1)
    g = Graph()
    model = with_functions(
        g.model(g.Twice(g.input(["n", 4]), domain="mine")),
        Once=[helper.make_node("Sin", ["a"], ["t"]), leaky],
        Twice=[call("Once", "a", "t", slope=0.3), call("Once", "t", "b")],
    )
    assert_agrees(model, (5, 4))


@pytest.mark.parametrize(("depth", "message"), [(None, "nested past"), (30, "expands")])
def test_functions_that_never_end(depth, message):
    g = Graph()
    bodies = {"F0": [call("F0", "a", "b")]}
    if depth:
        bodies = {
            f"F{i}": [call(f"F{i + 1}", "a", "t"), call(f"F{i + 1}", "t", "b")]
            for i in range(depth)
        }
    model = with_functions(g.model(g.F0(g.input(["n", 4]), domain="mine")), **bodies)
    assert_refused(model, message)


def test_samples_become_their_most_likely_values():
    g = Graph()
    x = g.input(["n", 4])
    unused = g.input(["n", 0], "memory")
    mean = g.Concat(x, unused, axis=1)
    action = g.Add(mean, g.Mul(g.RandomNormalLike(mean, mean=1.0), 0.5))
    choice = g.Multinomial(x, dtype=INT64)
    assert_refused(g.model(action), "`deterministic`")
    net = load(g.model(action), deterministic=True)
    assert list(net.inputs) == ["x"]
    assert_near(net(X), X + 0.5)
    assert load(g.model(g.Bernoulli(x)), deterministic=True)(X).tolist() == (X > 0.5).tolist()
    for net in and_saved(load(g.model((choice, INT64)), deterministic=True)):
        assert net(X)[:, 0].tolist() == net.predict(X).tolist() == X.argmax(axis=1).tolist()
    both = g.model(action, (choice, INT64))
    assert_refused(both, "several outputs", deterministic=True)


def test_a_sampled_policy_does_not_load_as_its_critic():
    g = Graph()
    x = g.input(["n", 4])
    mean = g.dense(x, 4, 2)
    model = g.model(g.Add(mean, g.RandomNormalLike(mean)), g.dense(x, 4, 1))
    assert_refused(model, "several outputs")


def test_an_inner_tensor_as_the_output():
    g = Graph()
    hidden = g.Tanh(g.input(["n", 4]), outputs=["hidden"])
    assert_near(load(g.model(g.Det(hidden)), outputs="hidden")(X), np.tanh(X))


def test_metadata_is_kept():
    g = Graph()
    model = g.model(g.Relu(g.input(["n", 4])))
    entries = {"joint_names": "hip,knée", "gains": "", "": "nameless"}
    helper.set_model_props(model, entries)
    net = load(model)
    for each in (*and_saved(net), pickle.loads(pickle.dumps(net))):
        assert each.metadata == entries
