"""Choosing a precision. tests/engines/test_precision.c tests the arithmetic."""

import pickle

import fwdprop
import numpy as np
import pytest
from fwdprop import Dense, Network

RNG = np.random.default_rng(5)
LAYERS = [
    Dense(RNG.normal(size=(100, 200)) / 10, RNG.normal(size=200), "relu"),
    Dense(RNG.normal(size=(200, 3)) / 14, None, "softmax"),
]
X = RNG.normal(size=(300, 100)).astype(np.float32)


@pytest.mark.parametrize(("precision", "bound"), [("int16", 1e-3), ("int8", 3e-2)])
def test_a_pickle_keeps_the_precision_and_a_file_the_weights(precision, bound):
    exact, net = Network(LAYERS), Network(LAYERS, precision=precision)
    assert [step.precision for step in net.steps] == [precision, "float32"]
    assert 0 < np.linalg.norm(net(X) - exact(X)) < bound * np.linalg.norm(exact(X))
    assert net.to_bytes() == exact.to_bytes()
    for clone in (
        pickle.loads(pickle.dumps(net)),
        fwdprop.load(net.to_bytes(), precision=precision),
    ):
        assert clone.precision == precision
        np.testing.assert_array_equal(clone(X), net(X))


def test_refusals():
    with pytest.raises(fwdprop.Error, match="blas"):
        Network(LAYERS, "blas", precision="int8")
    with pytest.raises(fwdprop.ArgumentError, match=r"int4.*int16"):
        Network(LAYERS, precision="int4")


def test_compare():
    net = Network(LAYERS)
    found = net.compare(X)
    assert list(found) == ["float32", "int16", "int8"]
    for precision, trial in found.items():
        other = Network(LAYERS, precision=precision)
        errors = other(X) - net(X)
        assert trial.rows == len(X) and trial.seconds > 0
        assert trial.worst_error == pytest.approx(np.abs(errors).max())
        assert trial.rms_error == pytest.approx(
            np.linalg.norm(errors) / np.linalg.norm(net(X)), 1e-4
        )
        assert trial.changed_classes == pytest.approx(np.mean(other.predict(X) != net.predict(X)))
    assert "int16" in repr(found)
    with pytest.raises(fwdprop.ArgumentError, match="no rows"):
        net.compare(X[:0])
