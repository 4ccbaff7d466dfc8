import numpy as np
import pandas as pd
import pytest
import skl2onnx
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler


def fitted(step, x):
    mlp = MLPClassifier((8,), max_iter=20, learning_rate_init=0.03, random_state=0)
    return make_pipeline(*[step] * (step is not None), mlp).fit(x, np.arange(len(x)) % 3)


def assert_same(net, model, x):
    assert_allclose(net(x), model.predict_proba(x), atol=1e-5)
    assert_array_equal(net.predict(x), model.predict(x))


@pytest.mark.parametrize("step", [None, StandardScaler(), MinMaxScaler(), PCA(3)], ids=repr)
@pytest.mark.parametrize("names", [None, list("abcdef")])
def test_numbers(exported, x, step, names):
    x = x if names is None else pd.DataFrame(x, columns=names).astype({"a": int, "b": float})
    model = fitted(step, x)
    assert_same(exported("scikit-learn", names, skl2onnx=skl2onnx, model=model, x=x), model, x)


def test_a_column_transformer(exported, x, rng):
    x = pd.DataFrame(x[:, :3], columns=list("abc")).astype({"a": float, "b": int, "c": int})
    x = x.assign(a=x["a"].where(x["a"] > 1), city=rng.choice(["Oslo", "Lima"], len(x)))
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["a", "b"]),
        (OneHotEncoder(), ["c", "city"]),
    )
    model, framework = fitted(prepare, x), "scikit-learn with a `ColumnTransformer`"
    assert_same(exported(framework, skl2onnx=skl2onnx, model=model, x=x), model, x)
