"""Small ONNX graphs for the tests, and their results in ONNX Runtime."""

import fwdprop
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

ENGINES = ("fused", "blas")
ML_OPERATORS = {
    "ArrayFeatureExtractor",
    "Binarizer",
    "CategoryMapper",
    "FeatureVectorizer",
    "Imputer",
    "LabelEncoder",
    "LinearClassifier",
    "LinearRegressor",
    "Normalizer",
    "OneHotEncoder",
    "Scaler",
    "ZipMap",
}


class Graph:
    """`graph.Relu(x)` appends a node and returns its output's name. Numbers become initializers."""

    def __init__(self, opset=20, seed=0):
        self.opset = opset
        self.rng = np.random.default_rng(seed)
        self.nodes, self.inputs, self.initializers = [], [], []
        self.names = 0

    def input(self, shape, name="x", kind=TensorProto.FLOAT):
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def random(self, *shape):
        return self.rng.uniform(-1, 1, shape).astype(np.float32)

    def constant(self, value):
        if not isinstance(value, TensorProto):
            array = np.asarray(value)
            if array.dtype == np.float64 and not isinstance(value, np.ndarray):
                array = array.astype(np.float32)
            value = numpy_helper.from_array(array)
        value.name = self._new_name()
        self.initializers.append(value)
        return value.name

    def dense(self, x, inputs, outputs):
        return self.Add(self.MatMul(x, self.random(inputs, outputs)), self.random(outputs))

    def node(self, operator, *inputs, outputs=1, **attributes):
        sources = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        if isinstance(outputs, int):
            outputs = [self._new_name() for _ in range(outputs)]
        attributes.setdefault("domain", "ai.onnx.ml" if operator in ML_OPERATORS else "")
        self.nodes.append(helper.make_node(operator, sources, outputs, **attributes))
        return outputs[0] if len(outputs) == 1 else outputs

    def __getattr__(self, operator):
        if not operator[0].isupper():
            raise AttributeError(operator)
        return lambda *inputs, **attributes: self.node(operator, *inputs, **attributes)

    def model(self, *outputs):
        """An output is the name of a float tensor, or a name and a type."""
        typed = [(item, TensorProto.FLOAT) if isinstance(item, str) else item for item in outputs]
        declared = [helper.make_tensor_value_info(name, kind, None) for name, kind in typed]
        graph = helper.make_graph(self.nodes, "test", self.inputs, declared, self.initializers)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("ai.onnx.ml", 4)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _new_name(self):
        self.names += 1
        return f"v{self.names}"


def load(model, **options):
    return fwdprop.load(model.SerializeToString(), **options)


def run_in_onnx_runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def as_rows(array, rows, batch_axis=0):
    return np.moveaxis(np.atleast_1d(array), batch_axis, 0).reshape(rows, -1)


def assert_near(actual, expected, tolerance=2e-5):
    assert actual.shape == expected.shape
    expected = expected.astype(np.float64)
    scale = max(1, np.abs(expected[np.isfinite(expected)]).max(initial=0))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)


def assert_agrees(model, shape, rows=None, axes=(0, 0)):
    """Compares with ONNX Runtime on an input of `shape`, whose batch axes in and out are `axes`."""
    rows = rows or shape[axes[0]]
    x = np.random.default_rng(1).uniform(-2, 2, shape).astype(np.float32)
    expected = as_rows(run_in_onnx_runtime(model, {"x": x})[0], rows, axes[1])
    for engine in ENGINES:
        net = load(model, engine=engine)
        # Three times the rows, since any batch size must work whatever the file fixes.
        assert_near(net(np.tile(as_rows(x, rows, axes[0]), (3, 1))), np.tile(expected, (3, 1)))
    return net


def assert_refused(model, message, **options):
    with pytest.raises(fwdprop.Error, match=message):
        load(model, **options)
