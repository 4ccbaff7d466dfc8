"""Categories, text and float64 columns: what loads, and how ONNX Runtime runs it once saved."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from onnx_graphs import Graph, assert_agrees, assert_near, assert_refused, load, run_in_onnx_runtime

INT64, DOUBLE, STRING = TensorProto.INT64, TensorProto.DOUBLE, TensorProto.STRING
TEXT = np.array([["a", "b"], ["", "é"], ["other", "a"]], dtype=object)


def saved(net, folder):
    net.save(folder / "saved.onnx")
    model = onnx.load(folder / "saved.onnx")
    onnx.checker.check_model(model, full_check=True)
    return model


def run_saved(model, feeds):
    types = {item.name: item.type.tensor_type.elem_type for item in model.graph.input}
    dtype = onnx.helper.tensor_dtype_to_np_dtype
    return run_in_onnx_runtime(model, {key: feeds[key].astype(dtype(types[key])) for key in types})[
        0
    ]


def assert_survives(model, feeds, folder):
    """ONNX Runtime computes the same from the model, and from it saved once and twice."""
    expected = run_in_onnx_runtime(model, feeds)[0]
    for _ in range(2):
        model = saved(load(model), folder)
        assert_near(run_saved(model, feeds), expected.reshape(len(expected), -1))
    return model


@pytest.mark.parametrize("count", [3, 40])
def test_one_hot_encoder_truncates_floats(count, tmp_path):
    g = Graph()
    hot = g.OneHotEncoder(g.input(["N", 2]), cats_int64s=list(range(-1, count - 1)))
    model = g.model(g.dense(g.Flatten(hot), 2 * count, 5))
    assert_agrees(model, (50, 2))
    again = assert_survives(model, {"x": 3 * g.random(20, 2)}, tmp_path)
    assert ("Gemm" in {node.op_type for node in again.graph.node}) == (count == 3)


def test_an_unknown_category_still_fails_once_saved(tmp_path):
    g = Graph()
    hot = g.OneHotEncoder(g.input(["N", 1], kind=INT64), cats_int64s=[20240616, 20240617], zeros=0)
    model = assert_survives(g.model(hot), {"x": np.array([[20240617], [20240616]])}, tmp_path)
    with pytest.raises(Exception, match="out of data bounds"):
        run_saved(model, {"x": np.array([[20240618]])})


@pytest.mark.parametrize(
    "table",
    [
        {"keys_floats": [0.1, np.nan, 2.0], "values_floats": [1.0, 2.0, 3.0], "default_float": 4.0},
        {"keys_floats": [0.1, 2.0], "values_int64s": [7, 8]},
        {
            "keys_tensor": numpy_helper.from_array(np.float32([2, np.nan])),
            "values_tensor": numpy_helper.from_array(np.float32([5, 6])),
            "default_tensor": numpy_helper.from_array(np.float32([7])),
        },
    ],
)
def test_label_encoder_on_numbers(table, tmp_path):
    g = Graph()
    model = g.model(g.Cast(g.LabelEncoder(g.input(["N", 2]), **table), to=TensorProto.FLOAT))
    x = np.float32([[0.1, np.nan], [2, 3]])
    assert_near(load(model)(x), run_in_onnx_runtime(model, {"x": x})[0])
    assert_survives(model, {"x": x}, tmp_path)


def test_text_is_imputed_compared_and_looked_up(tmp_path):
    g = Graph()
    x = g.input(["N", 2], kind=STRING)
    is_empty = g.Equal(x, np.array([""], dtype=object))
    fill = g.LabelEncoder([0], keys_int64s=[0], values_strings=["b"])
    hot = g.OneHotEncoder(g.Where(is_empty, fill, x), cats_strings=["b", "a"])
    mapped = g.CategoryMapper(x, cats_strings=["é", "a"], cats_int64s=[5, 6], default_int64=2)
    parts = [g.Flatten(hot), g.input(["N", 1], "z"), g.Cast(mapped, to=TensorProto.FLOAT)]
    model = g.model(g.dense(g.Concat(*parts, axis=1), 7, 3))
    assert_survives(model, {"x": TEXT, "z": g.random(3, 1)}, tmp_path)


def test_integers_are_cast_to_text_to_be_looked_up(tmp_path):
    g = Graph()
    text = g.Cast(g.input(["N", 1], kind=INT64), to=STRING)
    model = g.model(g.LabelEncoder(text, keys_strings=["07", "-5", "9"], values_floats=[1.0, 2, 3]))
    assert_survives(model, {"x": np.array([[7], [-5], [9]])}, tmp_path)


def test_integer_imputer_and_feature_vectorizer(tmp_path):
    g = Graph()
    imputed = g.Imputer(
        g.input(["N", 2], kind=INT64), imputed_value_int64s=[3, 4], replaced_value_int64=20240617
    )
    other = g.input(["N", 1], "z", INT64)
    model = g.model(g.FeatureVectorizer(imputed, other, inputdimensions=[2, 1]))
    x = np.array([[20240617, 20240616], [1, 20240617]])
    again = assert_survives(model, {"x": x, "z": x[:, :1]}, tmp_path)
    assert run_saved(again, {"x": x, "z": x[:, :1]})[:, :2].tolist() == [[3, 20240616], [1, 4]]


def test_float64_offsets_are_saved_so(tmp_path):
    g = Graph()
    centred = g.Sub(g.input(["N", 2], kind=DOUBLE), np.array([1700000001.5, 1700000002.5]))
    model = g.model((g.Div(g.Abs(centred), np.array([3.0, 0.1])), DOUBLE))
    assert_survives(model, {"x": 1.7e9 + np.arange(6.0).reshape(3, 2)}, tmp_path)


@pytest.mark.parametrize(
    ("operator", "table", "labels"),
    [
        (
            "LabelEncoder",
            {"keys_int64s": [2, 0], "values_strings": ["c", "a"]},
            ["a", "_Unused", "c"],
        ),
        (
            "LabelEncoder",
            {"keys_int64s": [0, 1], "values_int64s": [2**60 + 1, 5]},
            [2**60 + 1, 5, -1],
        ),
        (
            "CategoryMapper",
            {"cats_int64s": [0, 1, 2], "cats_strings": ["x", "y", "z"]},
            ["x", "y", "z"],
        ),
    ],
)
def test_an_encoder_names_the_classes(operator, table, labels):
    g = Graph()
    scores = g.Softmax(g.input(["N", 3]))
    label = g.node(operator, g.ArgMax(scores, axis=1), **table)
    net = load(g.model((label, STRING if isinstance(labels[0], str) else INT64), scores))
    assert net.predict(np.eye(3, dtype=np.float32)).tolist() == labels


def test_what_would_be_wrong_is_refused():
    g = Graph()
    x = g.input(["N", 2], kind=STRING)
    assert_refused(g.model(g.Cast(g.Equal(x, x), to=TensorProto.FLOAT)), "only with a constant")
    assert_refused(g.model(g.Cast(x, to=TensorProto.FLOAT)), "from or into text")
    assert_refused(g.model(g.Relu(x)), "holds text")
    assert_refused(g.model(g.Identity(x)), "holds text")
    assert_refused(g.model(g.OneHotEncoder(x, cats_int64s=[1])), "don't fit")
    ids = g.input(["N", 1], "ids", INT64)
    assert_refused(g.model(g.OneHotEncoder(ids, cats_int64s=[2**53 + 1])), "2\\^53")
    large = g.LabelEncoder(ids, keys_int64s=[1], values_int64s=[20240617])
    assert_refused(g.model(g.Cast(large, to=TensorProto.FLOAT)), "can't hold the integer 20240617")
    assert_refused(g.model(g.FeatureVectorizer(ids, inputdimensions=[2])), "inputdimensions")
