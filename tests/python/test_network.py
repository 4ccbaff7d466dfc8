"""Building, predicting and looking inside."""

import pickle

import fwdprop
import numpy as np
import pytest
from fwdprop import Activation, Complement, Dense, Elementwise, LayerNorm, MinMax, Network
from numpy.testing import assert_allclose, assert_array_equal

W1 = [[0.2, -0.3], [0.4, 0.1], [-0.5, 0.2]]
W2 = [[-0.3], [-0.2]]


def test_matrix_form_example():
    hidden = Dense([[0.15, -0.25, 0.20], [0.40, 0.10, -0.30]], [0.1, 0, -0.1], "sigmoid")
    net = Network([hidden, Dense([[0.5], [0.3], [-0.4]], [0.05], "sigmoid")])
    first, second = trace = net.trace([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert_allclose(first.z[3], [0.65, -0.15, -0.2], atol=1e-6)
    assert_allclose(first.a[3], [0.657, 0.4626, 0.4502], atol=1e-4)
    assert_allclose(second.z.T, [[0.2725, 0.3582, 0.2524, 0.3372]], atol=1e-4)
    assert_allclose(trace.output.T, [[0.5677, 0.5886, 0.5628, 0.5835]], atol=1e-4)
    assert "A2 (4, 1) [[0.5677]" in repr(trace)
    assert "1: dense(2 -> 3, sigmoid)\n  2: dense(3 -> 1, sigmoid)" in repr(net)


def test_sender_bias_example():
    net = Network(
        [
            MinMax([20, 10000, 0], [70, 90000, 4]),
            Dense(W1, [0.1, -0.2, 0.3], "sigmoid", sender_bias=True),
            Dense(W2, [-0.4, 0.25], "sigmoid", sender_bias=True),
        ]
    )
    assert_allclose(net([45, 30000, 3]), [0.398174], atol=1e-6)
    assert net.predict([45, 30000, 3]) == 0


def test_receiver_bias_example():
    net = Network([Dense(W1, [-0.4, 0.2], "sigmoid"), Dense(W2, 0.1, "sigmoid")])
    assert_allclose(net([1, 0, 1]), [0.474], atol=1e-3)


def test_other_layers():
    layers = [
        Activation("leaky_relu:0.5"),
        Elementwise("add", [0, 1]),
        LayerNorm([2, 1], [[0, 1]], epsilon=12),
        Dense([[0.5, -0.5]], transposed=True),
        Complement(),
    ]
    assert_allclose(Network(layers)([3, -4]), [0.75, 0.25], atol=1e-6)
    assert_array_equal(Network([Activation("relu")], input_width=2)([-1, 2]), [0, 2])


def test_weights_are_copied_in_and_shown_read_only(weights):
    given = weights.copy()
    net = Network([Dense(given)])
    given[:] = 0
    (step,) = net.steps
    del net
    assert_array_equal(step.weights, weights)
    with pytest.raises(ValueError, match="read-only"):
        step.weights[0, 0] = 1


def test_description(weights):
    net = Network([Dense(weights, [1, 2, 3])], "blas", 1)
    assert (net.input_width, net.output_width, net.parameter_count) == (6, 3, 21)
    assert (net.inputs, net.outputs) == ({"input": slice(0, 6)}, {"output": slice(0, 3)})
    assert (net.decision, net.labels, net.plan(10**6)) == (None, None, ("blas", 1))


def test_the_environment_sets_defaults(monkeypatch, weights):
    monkeypatch.setenv("FWDPROP_ENGINE", "blas")
    monkeypatch.setenv("FWDPROP_ISA", "portable")
    net = Network([Dense(weights)])
    assert (net.plan(1)[0], net.isa) == ("blas", "portable")
    assert Network([Dense(weights)], "fused").plan(1)[0] == "fused"


@pytest.mark.parametrize("labels", [["né", "是"], [7, -(2**63)], [False, True], [1.0, 3.0], [0, 1]])
def test_predict_keeps_the_type_of_labels(labels):
    net = Network([Dense([[1]], None, "sigmoid")], labels=labels)
    assert_array_equal(net.predict([[-1], [1]]), np.array(labels), strict=True)
    assert np.isscalar(net.predict([1]))
    assert net.predict([1]) == labels[1]


def test_predict_for_multilabel_models_and_regressors():
    x = [[0.25, 1], [0.75, 0]]
    multilabel = Network([Dense(np.eye(2))], decision="threshold", labels=["p", "q"])
    assert_array_equal(multilabel.predict(x), [[0, 1], [1, 0]], strict=True)
    assert_array_equal(Network([Dense(np.eye(2))], decision="none").predict(x), x)
    assert Network([Dense([[1], [1]])]).predict(x).tolist() == [1.25, 0.75]


@pytest.mark.parametrize("activation", [None, "tanh", "sigmoid"])
def test_predict_does_not_guess_what_several_outputs_are(activation):
    net = Network([Dense(W1, None, activation)])
    for each in (net, fwdprop.load(net.to_bytes()), pickle.loads(pickle.dumps(net))):
        assert each.decision is None
        with pytest.raises(fwdprop.ArgumentError, match='decision="argmax".*decision="none"'):
            each.predict([0, 0, 1])
    assert fwdprop.load(net.to_bytes(), decision="argmax").predict([0, 0, 1]) == 1
    regressor = fwdprop.load(net.to_bytes(), decision="none")
    assert_array_equal(regressor.predict([0, 0, 1]), net([0, 0, 1]))


@pytest.mark.parametrize("activation", ["softmax", "log_softmax"])
def test_probabilities_need_no_decision(activation):
    assert Network([Dense(W1, None, activation)]).predict([0, 0, 1]) == 1


@pytest.mark.parametrize("rows", [1, 15, 16, 17, 40])
def test_predict_finds_a_nan_in_any_row(rows):
    net = Network([Dense([[1]])], labels=[-1, 5])
    assert net.predict(np.arange(rows)[:, None]).tolist() == [-1] + [5] * (rows - 1)
    for row in range(rows):
        with pytest.raises(fwdprop.ArgumentError, match=f"row {row} has no class"):
            net.predict(np.where(np.arange(rows) == row, np.nan, 1)[:, None])


@pytest.mark.parametrize("dtype", ["f4", "f8", "f2"])
def test_predict_names_the_first_row_without_a_class(net, dtype):
    x = np.ones((400_000, 6), dtype)
    x[[234_567, 399_999], 2] = np.nan
    with pytest.raises(fwdprop.ArgumentError, match="row 234567 has no class"):
        net.predict(x)


@pytest.mark.parametrize(
    ("layers", "options", "cause"),
    [
        ([Dense(W1), Dense(W1)], {}, r"layers\[1\] \(Dense\).*3 columns.*has 2"),
        ([Dense(W1, [1, 2, 3])], {}, "bias has 3 values, but needs 2"),
        ([Dense(W1, [1, 2], sender_bias=True)], {}, "bias has 2 values, but needs 3"),
        ([Dense(W1, [[1], [2]])], {}, r"shape \(2, 1\)"),
        ([Dense([1, 2])], {}, "matrix"),
        ([Dense(np.ones((0, 2)))], {}, "width"),
        ([Dense([[1j]])], {}, "complex"),
        ([Dense(W1, None, "wiggle")], {}, "wiggle"),
        ([MinMax([0, 0], [1])], {}, "max has 1"),
        ([Dense(W1), LayerNorm([1, 1, 1])], {}, "scale has 3"),
        ([], {}, "input_width"),
        ([Dense(W1)], {"engine": "turbo"}, "turbo"),
        ([Dense(W1)], {"threads": 0}, "threads"),
        ([Dense(W1)], {"decision": "vote"}, "vote"),
        ([Dense(W1)], {"decision": "computed"}, "can't set"),
        ([Dense(W1)], {"labels": []}, "0 labels"),
        ([Dense(W1)], {"feature_names": []}, "empty"),
        ([Dense(W1)], {"labels": [1, 2, 3]}, "3 labels"),
        ([Dense(W1)], {"labels": [1, "b"]}, "whole numbers or all text"),
        ([Dense(W1)], {"labels": [0.5, 1]}, "whole numbers or all text"),
        ([Dense(W1)], {"feature_names": ["a"]}, "1 feature names"),
    ],
)
def test_mistakes_name_their_cause(layers, options, cause):
    with pytest.raises(fwdprop.Error, match=cause):
        Network(layers, **options)


def test_a_network_is_made_exactly_once(net, x):
    with pytest.raises(fwdprop.Error, match="immutable"):
        net.__init__([Dense(W1)])
    assert net(x).shape == (50, 3)
    with pytest.raises(fwdprop.Error, match="never built"):
        Network.__new__(Network)(x)
