"""Loading, saving and pickling."""

import copy
import pickle
from pathlib import Path

import fwdprop
import numpy as np
import onnx.parser
import pandas as pd
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal

TWO_BY_TWO = """
<ir_version: 8, opset_import: ["": 17]>
graph (float[N, 1] a, float[N, 1] b) => (float[N, 1] sum, float[N, 1] difference) {
    sum = Add(a, b)
    difference = Sub(a, b)
}"""


def test_saved_files_and_bytes_load_back(net, x, tmp_path):
    path = tmp_path / "modèle.onnx"
    net.save(path)
    for source in (path, str(path), net.to_bytes(), bytearray(path.read_bytes())):
        loaded = fwdprop.load(source)
        assert_array_equal(loaded(x), net(x))
        assert_array_equal(loaded.predict(x), net.predict(x))


def test_onnx_outputs_and_named_inputs():
    model = onnx.parser.parse_model(TWO_BY_TWO).SerializeToString()
    assert fwdprop.load(model, outputs="sum")([5, 2]) == [7]
    net = fwdprop.load(model, ["difference", "sum"])
    assert net.outputs == {"difference": slice(0, 1), "sum": slice(1, 2)}
    assert net(pd.DataFrame({"b": [2], "a": [5]})).tolist() == [[3, 7]]
    assert " of step " in repr(net)


def test_load_replaces_what_the_file_says(net, x):
    labels = np.int16([7, 8, 9])
    loaded = fwdprop.load(net.to_bytes(), feature_names=list("uvwxyz"), labels=labels)
    frame = pd.DataFrame(x, columns=list("uvwxyz")).iloc[:, ::-1]
    assert_array_equal(loaded.predict(frame), labels[net(x).argmax(1)], strict=True)
    saved = fwdprop.load(loaded.to_bytes())
    assert (saved.feature_names, saved.labels.tolist()) == (tuple("uvwxyz"), [7, 8, 9])
    regressor = fwdprop.load(net.to_bytes(), decision="none")
    assert regressor.labels is None
    assert_array_equal(regressor.predict(x), net(x))


def with_classes(nodes, columns):
    text = f"""<ir_version: 8, opset_import: ["": 17]>
    graph (float[N, 2] x) => (float[N, 2] scores, int64[N, {columns}] label) {{
        scores = Sigmoid(x)
        {nodes}
    }}"""
    return onnx.parser.parse_model(text).SerializeToString()


def test_labels_index_computed_classes_in_every_column():
    nodes = """limit = Constant<value = float {0.8}>()
        above = Greater(scores, limit)
        label = Cast<to = 7>(above)"""
    net = fwdprop.load(with_classes(nodes, 2), labels=["low", "high"])
    for each in (net, pickle.loads(pickle.dumps(net))):
        assert each.decision == "computed"
        assert each.predict([[1, 2], [3, 0]]).tolist() == [["low", "high"], ["high", "low"]]


def test_classes_that_cannot_be_computed_are_explained():
    model = with_classes("label = NonZero(x)", 1)
    net = fwdprop.load(model, outputs="scores")
    assert net.decision is None
    with pytest.raises(fwdprop.UnsupportedError, match="NonZero.*decision"):
        net.predict([1, 2])
    with pytest.raises(fwdprop.Error, match="decision"):
        pickle.loads(pickle.dumps(net)).predict([1, 2])
    assert fwdprop.load(model, outputs="scores", decision="argmax").predict([1, 2]) == 1


def test_safetensors_options():
    model = safetensors.numpy.save({"a.weight": np.float32([[2]]), "b.weight": np.float32([[-1]])})
    assert fwdprop.load(model, activations=["relu", "none"], layers=["a", "b"])([3]) == [-6]
    assert fwdprop.load(model, activations=["relu", "none"], layers=["b", "a"])([3]) == [0]


def test_errors_have_the_usual_base_classes(net, tmp_path):
    with pytest.raises(OSError, match="absent") as caught:
        fwdprop.load(tmp_path / "absent.onnx")
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), fwdprop.Error)
    with pytest.raises(fwdprop.FileError):
        net.save(tmp_path / "absent" / "model.onnx")
    with pytest.raises(fwdprop.FormatError):
        fwdprop.load(b"not a model")
    with pytest.raises(TypeError, match="PathLike"):
        fwdprop.load(3)


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("decision", ["none", "argmax", "threshold", "sign"])
def test_pickles_keep_everything(weights, x, protocol, decision):
    labels = None if decision == "none" else [2.0, 4.0, 8.0]
    layers = [fwdprop.Dense(weights, None, "tanh")]
    net = fwdprop.Network(
        layers, "blas", 1, labels=labels, decision=decision, feature_names=list("uvwxyz")
    )
    for clone in (pickle.loads(pickle.dumps(net, protocol)), copy.deepcopy(net)):
        assert_array_equal(clone(x), net(x))
        assert_array_equal(clone.predict(x), net.predict(x), strict=True)
        assert (clone.plan(10**7), clone.feature_names) == (("blas", 1), tuple("uvwxyz"))


def test_a_stored_pickle_still_loads():
    """Users keep pickles, so never regenerate this one."""
    net = pickle.loads(Path(__file__).with_name("network.pickle").read_bytes())
    frame = pd.DataFrame({"b": [0, 1], "a": [1, 0]})
    assert net(frame).tolist() == [[1.5, 2], [3.5, 0]]
    assert net.predict(frame).tolist() == ["right", "left"]
    assert net.plan(1) == ("fused", 1)


@pytest.mark.parametrize(
    ("name", "features", "expected"),
    [
        ("int16", ("annual income", "âge"), np.int16([-3, 7])),
        ("bool", ("a", "b"), np.array([True, False])),
        ("float", None, np.array([4.0, 2.0])),
        ("object", ("a", "b"), np.array(["q", "p"], object)),
        ("scores", None, np.array([1, 0])),
        ("regressor", ("a", "b"), np.float32([[1.5, 2], [3.5, -4]])),
        ("multilabel", None, np.array([[1, 1], [1, 0]])),
    ],
)
def test_pickles_of_0_1_0_load_whole(name, features, expected):
    """Never regenerate these either."""
    net = pickle.loads(Path(__file__).with_name("networks.pickle").read_bytes())[name]
    x = pd.DataFrame(np.eye(2), columns=features).iloc[:, ::-1] if features else np.eye(2)
    for each in (net, pickle.loads(pickle.dumps(net))):
        assert each.feature_names == features
        assert_array_equal(each.predict(x), expected, strict=True)
