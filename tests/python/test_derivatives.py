"""Derivatives from Python. tests/model/test_derive.c tests the rules."""

import os
import pickle
import re
import runpy
import subprocess
import weakref
from pathlib import Path

import fwdprop
import numpy as np
import pandas as pd
import pytest
from fwdprop import Dense, Elementwise, Network

ROOT = Path(__file__).parents[2]
RNG = np.random.default_rng(6)
W, V = RNG.normal(size=(4, 9)), RNG.normal(size=(9, 3))
X = RNG.normal(size=(50, 4)).astype(np.float32)
HIDDEN = np.tanh(X @ W)
JACOBIAN = np.einsum("ih,rh,ho->roi", W, 1 - HIDDEN**2, V)
HESSIANS = np.einsum("ih,jh,rh,ho->roij", W, W, -2 * HIDDEN * (1 - HIDDEN**2), V)


def assert_near(actual, expected):
    assert actual.shape == expected.shape and actual.dtype == np.float32
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.fixture
def net():
    return Network([Dense(W, None, "tanh"), Dense(V)], feature_names=["a", "b", "c", "d"])


@pytest.mark.parametrize("rows", [slice(None), slice(0), 7])
def test_all_four(net, rows):
    v, u = RNG.normal(size=(50, 3)), RNG.normal(size=(50, 4)).astype(np.float32)
    x = X[rows]
    assert_near(net.jacobian(x), JACOBIAN[rows])
    assert_near(net.vjp(x, v[rows]), np.einsum("ro,roi->ri", v, JACOBIAN)[rows])
    assert_near(net.jvp(x, u[rows]), np.einsum("ri,roi->ro", u, JACOBIAN)[rows])
    assert_near(net.hessian(x, v[rows]), np.einsum("ro,roij->rij", v, HESSIANS)[rows])
    assert_near(net.vjp(x, [0, 1, 0]), JACOBIAN[rows, 1])


@pytest.mark.parametrize("inputs", [[3, 1], slice(3, 0, -2), ["d", "b"], np.array([-1, 1])])
def test_chosen_inputs_of_a_shuffled_frame(net, inputs):
    frame = pd.DataFrame(X, columns=list("abcd"))[list("dcab")]
    assert_near(net.jacobian(frame, inputs=inputs), JACOBIAN[..., [3, 1]])
    assert_near(net.jvp(frame, [1, 0], inputs=inputs), JACOBIAN[..., 3])
    assert_near(net.hessian(frame, [1, 0, 0], inputs=inputs), HESSIANS[:, 0, 3::-2, 3::-2])


def test_one_output_needs_no_vector(net):
    assert_near(Network([Dense(W, None, "tanh"), Dense(V[:, :1])]).hessian(X), HESSIANS[:, 0])
    with pytest.raises(fwdprop.ArgumentError, match="3 outputs"):
        net.hessian(X)


def test_arguments_by_position_or_by_name(net):
    v, u = np.float32([0, 1, 0]), np.float32([1])
    assert_near(net.jacobian(X, [2]), JACOBIAN[..., 2:3])
    assert_near(net.vjp(v=v, x=X), JACOBIAN[:, 1])
    assert_near(net.jvp(X, u, [2]), JACOBIAN[..., 2])
    assert_near(net.jvp(X, u=u, inputs=[2]), JACOBIAN[..., 2])
    assert_near(net.hessian(X, v=v, inputs=None), HESSIANS[:, 1])
    with pytest.raises(TypeError, match="'v'"):
        net.vjp(X)
    for call, name in ((net.vjp, "v"), (net.jvp, "u")):
        with pytest.raises(fwdprop.ArgumentError, match=f"pass {name}"):
            call(X, None)


def test_float64_keeps_its_digits_in_a_small_call():
    time = 1_700_000_000
    net = Network([Elementwise("sub", [time]), Dense([[0.5]], None, "tanh")])
    x, slope = np.array([time + 1.0]), 0.5 / np.cosh([0.5]) ** 2
    assert_near(net.jacobian(x), slope[None])
    assert_near(net.vjp(x, np.ones(1)), slope)


def test_a_network_frees_its_derivatives():
    made = []

    class Watched(Network):
        def derive(self, *args, **options):
            derived = super().derive(*args, **options)
            made.append(weakref.ref(derived))
            return derived

    watched = Watched([Dense(W)])
    for _ in range(2):
        watched.jacobian(X)
    assert len(made) == 1 and made[0]() is not None
    del watched
    assert made[0]() is None


def test_a_derivative_is_a_network(net):
    derived = pickle.loads(pickle.dumps(net.derive("jacobian", column_major=True)))
    assert derived.outputs == {"output": slice(0, 3), "jacobian": slice(3, 15)}
    assert_near(derived(X), np.c_[net(X), JACOBIAN.transpose(0, 2, 1).reshape(50, -1)])


def test_refusals(net):
    for inputs, message in [(["e"], '"e"'), ([4], "not among"), ([], "at least one")]:
        with pytest.raises(fwdprop.ArgumentError, match=message):
            net.jacobian(X, inputs=inputs)
    with pytest.raises(fwdprop.ArgumentError, match="shape"):
        net.vjp(X, [1, 2])
    with pytest.raises(fwdprop.ArgumentError, match="gradient"):
        net.derive("gradient")
    with pytest.raises(fwdprop.LimitError, match="too large"):
        Network([Dense(np.ones((2000, 1)))]).hessian(np.ones(2000))


def test_scipy_example(monkeypatch):
    monkeypatch.chdir(ROOT)
    (example,) = re.findall(r"```python\n(.*?)```", Path("docs/derivatives.md").read_text(), re.S)
    names = {}
    exec(example, names)
    assert names["fit"].success


def test_casadi_example(capsys):
    pytest.importorskip("casadi")
    runpy.run_path(ROOT / "examples/casadi_mpc.py", run_name="__main__")
    assert float(capsys.readouterr().out.split()[0]) < 0.05


def test_newton_example():
    program = Path(os.environ["FWDPROP_CLI"]).parent / "examples" / "newton"
    length = float(subprocess.check_output(program, cwd=ROOT, text=True).split()[0])
    net = fwdprop.load(ROOT / "examples/iris.onnx")
    assert abs(net([6.2, 2.9, length, 1.6])[1] - 0.5) < 0.01
