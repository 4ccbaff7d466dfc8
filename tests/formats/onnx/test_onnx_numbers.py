"""Constants give what the file says in float32, or the model is refused."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_graphs import Graph, assert_near, assert_refused, load

DOUBLE = TensorProto.DOUBLE


@pytest.mark.parametrize(
    ("formula", "constant"),
    [
        (lambda g, x: g.Mul(x, np.array(1e45)), r"1e\+45"),
        (lambda g, x: g.Div(x, np.array(1e-40)), "1e-40"),
        (lambda g, x: g.Log(g.Add(x, np.array(1e-300))), "1e-300"),
        (lambda g, x: g.MatMul(x, np.full((2, 2), 1e-60)), "1e-60"),
        (lambda g, x: g.Mul(x, g.Mul(np.array(1e25), np.array(1e25))), r"1e\+50"),
    ],
)
def test_a_constant_beyond_float32_is_named(formula, constant):
    g = Graph()
    assert_refused(g.model((formula(g, g.input(["n", 2], kind=DOUBLE)), DOUBLE)), constant)


def test_decayed_weights_among_ordinary_ones_load():
    g = Graph()
    y = g.MatMul(g.input(["n", 2], kind=DOUBLE), np.array([[2, 1e-300], [1e-45, 3]]))
    assert load(g.model((y, DOUBLE)))([1, 1]).tolist() == [2, 3]


def test_rounding_by_a_large_offset():
    g = Graph()
    z = g.MatMul(g.input(["n", 1]), [[1.0]])
    assert load(g.model(g.Sub(g.Add(z, 12582912.0), 12582912.0)))([2.7]) == 3


def test_a_constant_goes_through_the_same_function_as_an_input():
    g = Graph()
    x = g.input(["n", 1])
    assert load(g.model(g.Add(g.Softsign(x), g.Softsign([np.inf]))))([np.inf]) == 2


def test_a_sparse_initializer_that_is_listed_as_an_input():
    g = Graph()
    model = g.model(g.MatMul(g.input(["n", 2]), g.input([2, 3], "w")))
    values = numpy_helper.from_array(np.float32([5, 7]), "w")
    places = numpy_helper.from_array(np.array([1, 5]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [2, 3]))
    assert_near(load(model)([1, 2]), np.array([0, 5, 14]))
