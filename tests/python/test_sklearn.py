import pickle

import fwdprop
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import preprocessing as pre
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

QUICK = dict(hidden_layer_sizes=(7, 5), max_iter=15, learning_rate_init=0.03, random_state=0)
X = np.random.default_rng(0).normal([0, 1, -2, 3], [1, 2, 1, 0], (120, 4))
UNSEEN = np.random.default_rng(1).normal(0, 3, (200, 4))
THIRDS = X[:, 0].argsort().argsort() // 40

TARGETS = {
    "binary": X[:, 0] > 0,
    "binary text": np.where(X[:, 0] > 0, "yes", "no"),
    "classes from zero": THIRDS,
    "integers": np.int16([10, -3, 7])[THIRDS],
    "floats": THIRDS + 1.0,
    "objects": np.array(["low", "middle", "high"], object)[THIRDS],
    "multilabel": (X[:, :3] > [0, 1, -2]).astype(int),
}


@pytest.mark.parametrize("target", TARGETS)
def test_classifiers(target):
    model = MLPClassifier(**QUICK).fit(X, TARGETS[target])
    net = fwdprop.from_sklearn(model)
    for each in (net, pickle.loads(pickle.dumps(net))):
        assert_allclose(each(UNSEEN), model.predict_proba(UNSEEN), atol=1e-5)
        assert_array_equal(each.predict(UNSEEN), model.predict(UNSEEN))
        assert each.labels.dtype == model.classes_.dtype


@pytest.mark.parametrize("activation", ["identity", "logistic", "tanh", "relu"])
@pytest.mark.parametrize("columns", [0, slice(0, 2)])
def test_regressors(activation, columns):
    model = MLPRegressor(activation=activation, **QUICK).fit(X, X[:, columns])
    predicted = fwdprop.from_sklearn(model).predict(UNSEEN)
    assert predicted.shape == model.predict(UNSEEN).shape
    assert_allclose(predicted, model.predict(UNSEEN), atol=1e-5)


def test_poisson_regressor():
    model = MLPRegressor(loss="poisson", **QUICK).fit(X, THIRDS)
    assert_allclose(fwdprop.from_sklearn(model).predict(X), model.predict(X), rtol=1e-5)


@pytest.mark.parametrize(
    "scaler",
    [
        pre.StandardScaler(),
        pre.StandardScaler(with_mean=False),
        pre.StandardScaler(with_std=False),
        pre.MinMaxScaler(),
        pre.MinMaxScaler((-2, 3), clip=True),
        pre.MaxAbsScaler(),
        pre.RobustScaler(),
        pre.RobustScaler(with_centering=False, unit_variance=True),
        pre.RobustScaler(with_scaling=False),
        *map(pre.Normalizer, ["l1", "l2", "max"]),
        make_pipeline(pre.StandardScaler(), "passthrough", pre.MaxAbsScaler()),
    ],
    ids=repr,
)
def test_pipelines(scaler):
    model = make_pipeline(scaler, MLPRegressor(**QUICK)).fit(X, X[:, 0])
    assert_allclose(fwdprop.from_sklearn(model).predict(UNSEEN), model.predict(UNSEEN), atol=2e-5)


@pytest.mark.parametrize("scaler", [pre.StandardScaler(), pre.MinMaxScaler()], ids=repr)
def test_a_large_mean_does_not_cancel(scaler):
    times = 1_700_000_000 + 128.0 * np.arange(-3, 4)[:, None]
    model = make_pipeline(scaler, MLPRegressor(**QUICK)).fit(times, np.arange(7))
    assert_allclose(fwdprop.from_sklearn(model).predict(times), model.predict(times), atol=1e-5)


def test_frames_are_read_by_the_fitted_names():
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = make_pipeline(pre.StandardScaler(), MLPClassifier(**QUICK)).fit(frame, THIRDS)
    net = fwdprop.from_sklearn(model)
    for each in (net, fwdprop.load(net.to_bytes())):
        assert_allclose(each(frame[list("dbca")]), model.predict_proba(frame), atol=1e-5)


@pytest.mark.parametrize("scaler", [pre.StandardScaler, pre.MinMaxScaler, pre.MaxAbsScaler])
def test_a_scaler_beyond_float32_is_refused(scaler):
    model = make_pipeline(scaler(), MLPRegressor(**QUICK)).fit(X * [1e45, 1, 1, 1], THIRDS)
    with pytest.raises(fwdprop.UnsupportedError, match=f"{scaler.__name__}.* for float32"):
        fwdprop.from_sklearn(model)


def test_weights_beyond_float32_are_refused():
    model = MLPRegressor(**QUICK).fit(X, THIRDS)
    model.coefs_[1][0, 0] = 1e45
    with pytest.raises(fwdprop.UnsupportedError, match=r"MLPRegressor: layer 1.*1e\+45"):
        fwdprop.from_sklearn(model)


class Shifted(pre.StandardScaler):
    def transform(self, x):
        return super().transform(x) + 1


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Ridge(), "Ridge"),
        (make_pipeline(TruncatedSVD(), MLPRegressor(**QUICK)), "TruncatedSVD.*skl2onnx"),
        (make_pipeline(Shifted(), MLPRegressor(**QUICK)), "Shifted"),
    ],
)
def test_refusals(model, cause):
    with pytest.raises(fwdprop.UnsupportedError, match=cause):
        fwdprop.from_sklearn(model.fit(X, THIRDS))


def test_an_unfitted_model():
    with pytest.raises(fwdprop.ArgumentError, match="MLPClassifier: it is not fitted"):
        fwdprop.from_sklearn(MLPClassifier())
