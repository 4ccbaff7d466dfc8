"""A model that float32 can't represent is refused, naming the constant."""

import fwdprop
import numpy as np
import pytest
from fwdprop import Activation, Dense, Elementwise, LayerNorm, MinMax, Network
from numpy.testing import assert_array_equal

LOG = Activation("log")


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ([Dense([[1, 1e45]])], r"weight matrix holds 1e\+45, which is too large"),
        ([Dense([[0, 1e-40]])], "weight matrix holds 1e-40, which is too small"),
        ([Dense([[1e-60]], [1])], "weight matrix holds 1e-60"),
        ([Dense([[10**45]])], r"weight matrix holds 1e\+45"),
        ([Dense([[1]], [-2.5e39])], r"bias holds -2.5e\+39"),
        ([Dense([[1]], [1e-300])], "bias holds 1e-300"),
        ([Elementwise("mul", [1, 1e45])], r'"mul" holds 1e\+45'),
        ([Elementwise("mul", [1e-40, 0])], '"mul" holds 1e-40'),
        ([Elementwise("mul", np.float32([1e-40, 0]))], '"mul" holds 1e-40'),
        ([Elementwise("div", [1, 1e-40])], '"div" holds 1e-40'),
        ([Elementwise("div", [1, 1e-300])], '"div" holds 1e-300'),
        ([Elementwise("add", [1e-300, 1e-300])], '"add" holds 1e-300'),
        ([Elementwise("add", [1, 1e-300]), LOG], "logarithm holds 1e-300"),
        ([Elementwise("max", [1, 1e-300]), Activation("sqrt"), LOG], "logarithm holds 1e-300"),
        ([Elementwise("max", [1, 1e300])], r'"max" holds 1e\+300'),
        ([MinMax([0], [1e45])], r"max holds 1e\+45"),
        ([MinMax([0, 0], [1, 1e-40])], "divisor holds 1e-40"),
        ([MinMax([0, 0], [1, 1e-300])], "max 1e-300 are one number"),
        ([MinMax([1_700_000_000], [1_700_000_010])], "max 1700000010 are one number"),
        ([LayerNorm([1, 1e45])], r"scale holds 1e\+45"),
        ([LayerNorm([1, 1], epsilon=1e-50)], "epsilon holds 1e-50"),
        ([LayerNorm([1, 1], epsilon=1e50)], r"epsilon holds 1e\+50"),
    ],
)
def test_refusals(layers, cause):
    with pytest.raises(fwdprop.UnsupportedError, match=rf"layers\[0\] .*{cause}"):
        Network(layers)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        (Dense([[2, 1e-300], [1e-40, 3]], [1e-300, 1]), [2, 4]),
        (Dense(np.full((2, 2), 1e-40, np.float32)), [0, 0]),
        (Dense(np.full((2, 2), 1e-40), [1, 1]), [1, 1]),
        (Dense(np.zeros((2, 2)), [0, 0]), [0, 0]),
        (Elementwise("mul", [2, 1e-300]), [2, 0]),
        (Elementwise("add", [np.inf, 1e-300]), [np.inf, 1]),
        (Elementwise("min", [1e300, 0]), [1, 0]),
        (Elementwise("max", [-1e300, 2]), [1, 2]),
        (MinMax([0.5, 0], [0.5, 2]), [0.5, 0.5]),
        (LayerNorm(bias=[1, 2], epsilon=1e-30), [1, 2]),
    ],
)
def test_what_rounding_does_not_harm_still_loads(layer, expected):
    assert_array_equal(Network([layer])([1, 1]), expected)


def test_an_activations_parameter_beyond_float32():
    with pytest.raises(fwdprop.Error, match="too large for float32"):
        fwdprop.Network([fwdprop.Activation("elu:1e45")], input_width=1)
