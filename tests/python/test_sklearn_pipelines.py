"""from_sklearn on data frames, with the preprocessing of real tables."""

import pickle
import re
from pathlib import Path

import fwdprop
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import feature_selection as select
from sklearn import preprocessing as pre
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.compose import make_column_transformer as by_column
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline as chain

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = dict(hidden_layer_sizes=(8,), max_iter=2, learning_rate_init=0.02, random_state=0)


def table(seed, rows=200, strangers=False):
    """With `strangers`, it has categories that other tables lack."""
    rng = np.random.default_rng(seed)

    def among(values, stranger):
        shares = 1 / np.arange(1, len(values) + 1)
        chosen = rng.choice(len(values), rows, p=shares / shares.sum())
        chosen[: len(values)] = range(len(values))
        return [stranger if strangers and i % 9 == 8 else values[k] for i, k in enumerate(chosen)]

    return pd.DataFrame(
        {
            "size": rng.normal(0, 2, rows),
            "price": rng.lognormal(8, 1, rows),
            "time": 1.7e9 + rng.uniform(0, 600, rows),
            "visits": rng.poisson(2, rows),
            "age": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(40, 9, rows).round()),
            "day": among([20240616, 20240617, 20240618], 20240619),
            "grade": among([0.1, np.nan, 2.5, -1.0], 7.0),
            "member": rng.random(rows) < 0.5,
            "city": among([f"città {i}" for i in range(24)], "Oz"),
            "plan": among(["free", np.nan, "", "pro"], "trial"),
        }
    )


KNOWN, NEW, STRANGE = table(0), table(1), table(2, strangers=True)
TARGET = KNOWN["size"] + (KNOWN["day"] == 20240617) + KNOWN["visits"] / 2
CLASSES = pd.qcut(TARGET, 3, labels=False)
NUMBERS = ["size", "price", "time", "visits"]
CATEGORIES = ["day", "grade", "member", "city", "plan"]


def fitted(*steps, columns=None, y=TARGET):
    return chain(*steps, MLPRegressor(**QUICK)).fit(KNOWN[columns or list(KNOWN)], y)


def assert_same(model, *frames, tolerance=1e-4):
    net = fwdprop.from_sklearn(model)
    x = pd.concat(frames or [KNOWN, NEW])[model.feature_names_in_]
    expected = getattr(model, "predict_proba", model.predict)(x).reshape(len(x), -1)
    for each in (net, pickle.loads(pickle.dumps(net)), fwdprop.load(net.to_bytes())):
        y = each(x.iloc[:, ::-1])
        assert_allclose(y, expected, tolerance, tolerance, equal_nan=False, err_msg=repr(model))
    return net


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_scaler(rng):
    return pick(
        rng,
        pre.StandardScaler(),
        pre.MinMaxScaler((-1, 2), clip=pick(rng, False, True)),
        pre.RobustScaler(),
        pre.QuantileTransformer(
            n_quantiles=pick(rng, 7, 200), output_distribution=pick(rng, "uniform", "normal")
        ),
        chain(pre.StandardScaler(), pre.PowerTransformer(standardize=pick(rng, False, True))),
    )


def random_numeric_steps(rng):
    imputer = SimpleImputer(
        strategy=pick(rng, "mean", "median", "most_frequent"), add_indicator=pick(rng, False, True)
    )
    last = pick(
        rng,
        "passthrough",
        PCA(2, whiten=pick(rng, False, True)),
        pre.PolynomialFeatures(interaction_only=pick(rng, False, True)),
        pre.Normalizer(),
        pre.MaxAbsScaler(),
        select.SelectKBest(select.f_regression, k=2),
    )
    return chain(imputer, random_scaler(rng), last)


def random_encoder(rng):
    rare = pick(rng, {}, {"min_frequency": 8}, {"max_categories": 3})
    one_hot = pre.OneHotEncoder(
        drop=pick(rng, None, "first", "if_binary"),
        handle_unknown=pick(rng, "ignore", "infrequent_if_exist", "warn"),
        sparse_output=False,
        **rare,
    )
    ordinal = pre.OrdinalEncoder(
        handle_unknown="use_encoded_value",
        unknown_value=pick(rng, -1, np.nan),
        encoded_missing_value=pick(rng, -2, np.nan),
        **rare,
    )
    target = chain(pre.TargetEncoder(), pre.StandardScaler())
    return pick(rng, one_hot, one_hot, chain(ordinal, SimpleImputer(), random_scaler(rng)), target)


def random_model(rng):
    text_imputer = SimpleImputer(strategy=pick(rng, "constant", "most_frequent"))
    numeric = rng.permutation([*NUMBERS, "age"]).tolist()
    branches = [
        ("first", random_numeric_steps(rng), numeric[:2]),
        ("second", random_numeric_steps(rng), numeric[1 : pick(rng, 3, 5)]),
        ("codes", random_encoder(rng), pick(rng, ["day", "grade"], ["grade", "member", "city"])),
        ("text", chain(pick(rng, None, text_imputer), random_encoder(rng)), ["plan", "city"]),
    ]
    weights = pick(rng, None, {"first": 0.5, "text": 2})
    steps = ColumnTransformer(
        [branches[i] for i in rng.permutation(4)], transformer_weights=weights
    )
    steps.set_output(transform=pick(rng, "default", "pandas"))
    mlp, y = pick(
        rng, (MLPRegressor, TARGET), (MLPClassifier, CLASSES), (MLPClassifier, TARGET > 1)
    )
    last = pick(rng, None, None, select.VarianceThreshold(0.05), PCA(5))
    return chain(steps, last, mlp(**QUICK)).fit(KNOWN, y)


@pytest.mark.parametrize("seed", range(40))
def test_random_pipelines(seed):
    assert_same(random_model(np.random.default_rng(seed)), KNOWN, STRANGE)


@pytest.mark.parametrize(
    "selection",
    [
        ["visits", "size"],
        [-2, 0],
        np.array([3, 0]),
        slice(1, 3),
        slice("price", "time"),
        [True, False, False, True],
        make_column_selector(dtype_include=np.integer),
        lambda x: ["time"],
        [],
    ],
)
@pytest.mark.parametrize("remainder", [pre.MinMaxScaler(), pre.StandardScaler()], ids=repr)
def test_ways_to_select_columns(selection, remainder):
    steps = by_column((pre.RobustScaler(), selection), remainder=remainder)
    assert_same(fitted(steps, columns=NUMBERS))


def test_dropped_columns_are_needed_only_in_arrays():
    steps = by_column((pre.StandardScaler(), [2, 1]))
    model = chain(steps, MLPRegressor(**QUICK))
    assert assert_same(model.fit(KNOWN, TARGET)).feature_names == ("price", "time")
    x = KNOWN[NUMBERS].to_numpy()
    assert_allclose(
        fwdprop.from_sklearn(model.fit(x, TARGET)).predict(x), model.predict(x), atol=1e-5
    )


def test_names_that_an_earlier_step_made():
    fill = by_column(
        (SimpleImputer(strategy="constant", add_indicator=True), ["plan"]),
        ("drop", ["price", "time", "age", "grade", "day"]),
        remainder="passthrough",
        verbose_feature_names_out=False,
    ).set_output(transform="pandas")
    encode = by_column((pre.OneHotEncoder(), ["city", "plan"]), remainder="passthrough")
    assert_same(fitted(fill, encode))


def test_a_scaled_unix_time_and_dates_that_float32_confuses():
    steps = by_column((pre.StandardScaler(), ["time"]), (pre.OneHotEncoder(), ["day"]))
    net = assert_same(fitted(steps, columns=["time", "day"]), tolerance=1e-5)
    first, second = net(pd.DataFrame({"time": 1.7e9, "day": [20240616, 20240617]}))
    assert abs(first - second) > 1e-3


@pytest.mark.parametrize("encoder", [pre.OneHotEncoder(), pre.OrdinalEncoder()], ids=repr)
@pytest.mark.parametrize(("column", "stranger"), [("city", "Oz"), ("day", "20240619")])
def test_an_unknown_category_is_an_error(encoder, column, stranger):
    net = assert_same(fitted(encoder, columns=[column]))
    with pytest.raises(fwdprop.ArgumentError, match=stranger):
        net(STRANGE[[column]])


def test_many_categories_are_looked_up():
    net = assert_same(fitted(pre.OneHotEncoder(), columns=CATEGORIES))
    assert "lookup" in [step.kind for step in net.steps]


@pytest.mark.parametrize(
    ("steps", "columns"),
    [
        ([pre.OneHotEncoder(drop=["pro", np.nan], dtype=bool)], ["plan", "grade"]),
        ([pre.OneHotEncoder(drop=["città 1"], max_categories=4)], ["city"]),
        ([pre.OneHotEncoder(categories=[["pro", "x"]], handle_unknown="ignore")], ["plan"]),
        ([pre.OrdinalEncoder(dtype=np.int8), pre.OneHotEncoder()], ["city", "day"]),
        ([pre.OneHotEncoder(), pre.StandardScaler(with_mean=False)], ["plan"]),
        ([SimpleImputer(missing_values=0, add_indicator=True)], ["visits"]),
        ([SimpleImputer(), SimpleImputer(missing_values=2.5, add_indicator=True)], ["grade"]),
        ([SimpleImputer(), pre.OneHotEncoder()], ["grade"]),
        (
            [
                SimpleImputer(missing_values="città 1", strategy="most_frequent"),
                pre.TargetEncoder(),
            ],
            ["city"],
        ),
        (
            [SimpleImputer(strategy="most_frequent", add_indicator=True), pre.OneHotEncoder()],
            ["grade", "plan", "day"],
        ),
        ([pre.PolynomialFeatures((2, 3), include_bias=False), pre.StandardScaler()], NUMBERS),
        ([pre.Normalizer(), pre.StandardScaler()], ["size", "visits"]),
        ([PCA(), pre.StandardScaler()], NUMBERS),
        ([pre.FunctionTransformer(np.log1p), pre.StandardScaler()], NUMBERS[1:]),
        ([pre.StandardScaler(), select.RFE(Ridge())], NUMBERS),
        ([pre.StandardScaler(), select.SelectFromModel(Ridge())], NUMBERS),
        ([pre.QuantileTransformer(n_quantiles=1)], NUMBERS),
        ([FrozenEstimator(pre.StandardScaler().fit(NEW[NUMBERS]))], NUMBERS),
    ],
    ids=repr,
)
def test_settings(steps, columns):
    assert_same(fitted(*steps, columns=columns))


@pytest.mark.parametrize("keep", [False, True])
def test_a_column_without_values(keep):
    x = KNOWN[["size", "age"]].assign(size=np.nan)
    imputer = SimpleImputer(keep_empty_features=keep, add_indicator=True)
    assert_same(chain(imputer, MLPRegressor(**QUICK)).fit(x, TARGET), x, NEW)


def test_none_is_a_missing_value():
    x = KNOWN[["plan"]].astype(object).where(KNOWN[["plan"]].notna(), None)
    for imputer in (
        pre.FunctionTransformer(),
        SimpleImputer(missing_values=None, strategy="most_frequent"),
    ):
        assert_same(chain(imputer, pre.OneHotEncoder(), MLPRegressor(**QUICK)).fit(x, TARGET), x)
    model = chain(
        SimpleImputer(strategy="most_frequent"), pre.OneHotEncoder(), MLPRegressor(**QUICK)
    )
    with pytest.raises(fwdprop.UnsupportedError, match="None and NaN"):
        fwdprop.from_sklearn(model.fit(x, TARGET))


def test_a_target_encoder_keeps_the_digits_of_a_large_target():
    encode = chain(pre.TargetEncoder(), pre.StandardScaler()).fit(KNOWN[CATEGORIES], TARGET + 1e7)
    assert_same(fitted(FrozenEstimator(encode), columns=CATEGORIES))


SHAPES = {
    "lognormal": lambda z: np.exp(z),
    "tiny": lambda z: 1e-4 * np.exp(z / 2),
    "years": lambda z: 2020 - 200 * np.exp(z / 5),
    "inverse": lambda z: 1000 / (6 + z) ** 0.5,
    "both signs": lambda z: np.exp(z) - 2,
    "negative": lambda z: -np.exp(z) - 3,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_power_transforms(shape, dtype):
    x = SHAPES[shape](KNOWN[["size"]] / 2).astype(dtype)
    for method in ["yeo-johnson", "box-cox"][: 1 + (x.min().item() > 0)]:
        model = chain(pre.PowerTransformer(method), MLPRegressor(**QUICK))
        model.fit(x.astype(float), TARGET)
        y = fwdprop.from_sklearn(model).predict(x)
        assert_allclose(
            y, model.predict(x.astype(float)), atol=5e-4 if dtype is np.float32 else 1e-5
        )


@pytest.mark.parametrize("power", [0, 1, 2])
def test_powers_with_formulas_of_their_own(power):
    model = fitted(pre.PowerTransformer(standardize=False), columns=["size"])
    model[0].lambdas_[:] = power
    assert_same(model, tolerance=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        dict(func=np.log, inverse_func=np.exp),
        dict(func=np.log1p, inverse_func=np.expm1),
        dict(func=np.sqrt, inverse_func=np.square),
        dict(transformer=pre.StandardScaler()),
        dict(transformer=pre.MinMaxScaler((1, 2))),
        dict(transformer=chain(pre.MaxAbsScaler(), pre.RobustScaler())),
        dict(transformer=pre.PowerTransformer("box-cox")),
        dict(transformer=chain(pre.StandardScaler(), pre.PowerTransformer())),
        dict(transformer=pre.QuantileTransformer(n_quantiles=50)),
        dict(transformer=pre.QuantileTransformer(n_quantiles=50, output_distribution="normal")),
    ],
    ids=repr,
)
@pytest.mark.parametrize("y", [TARGET + 9, np.c_[TARGET + 9, KNOWN["visits"] + 1]], ids=np.ndim)
def test_transformed_targets(options, y):
    inner = chain(pre.StandardScaler(), MLPRegressor(activation="tanh", **QUICK))
    model = TransformedTargetRegressor(inner, **options).fit(KNOWN[NUMBERS], y)
    assert assert_same(model).predict(NEW[NUMBERS]).shape == y.shape


def test_searches():
    mlp = RandomizedSearchCV(
        MLPRegressor(**QUICK), {"alpha": [0, 1]}, n_iter=1, cv=2, random_state=0
    )
    model = chain(
        pre.StandardScaler(), TransformedTargetRegressor(mlp, transformer=pre.MinMaxScaler())
    )
    search = GridSearchCV(model, {"standardscaler__with_std": [True, False]}, cv=2)
    assert_same(search.fit(KNOWN[NUMBERS], TARGET))
    with pytest.raises(fwdprop.ArgumentError, match="refit=False"):
        fwdprop.from_sklearn(search.set_params(refit=False).__sklearn_clone__())


@pytest.mark.parametrize(
    ("steps", "columns", "cause"),
    [
        (
            [by_column((chain(KNNImputer()), ["age"]))],
            ["age"],
            r'"columntransformer__pipeline__knnimputer" \(KNNImputer\)',
        ),
        ([pre.FunctionTransformer(lambda x: x)], ["size"], "FunctionTransformer.*log1p"),
        ([pre.StandardScaler(), pre.OneHotEncoder()], ["visits"], "OneHotEncoder.*rounds"),
        ([pre.StandardScaler(), pre.QuantileTransformer()], ["visits"], "repeated quantiles"),
        (
            [pre.OneHotEncoder(), pre.QuantileTransformer(output_distribution="normal")],
            ["plan"],
            "sparse",
        ),
        ([pre.OneHotEncoder(sparse_output=False), PCA(whiten=True)], ["plan"], "PCA.*magnifies"),
        ([pre.Normalizer(), pre.StandardScaler()], NUMBERS, "StandardScaler.*magnifies column 2"),
    ],
)
def test_refusals(steps, columns, cause):
    with pytest.raises(fwdprop.UnsupportedError, match=f"{cause}.*skl2onnx"):
        fwdprop.from_sklearn(fitted(*steps, columns=columns))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (pd.to_datetime(["2024-06-16", "2024-06-17"]), "neither text nor a number"),
        ([2**53, 2**53 + 1], "2\\^53"),
        (["a", "a\0b"], "NUL"),
    ],
)
def test_categories_that_are_refused(values, cause):
    model = chain(pre.OneHotEncoder(), MLPRegressor(**QUICK)).fit(
        pd.DataFrame({"a": values}), [0, 1]
    )
    with pytest.raises(fwdprop.Error, match=f"OneHotEncoder.*{cause}"):
        fwdprop.from_sklearn(model)


def test_the_example_in_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "converting.md").read_text()
    (example,) = re.findall(r"```python\n(import fwdprop\n.*?)```", page, re.DOTALL)
    exec(example, {})
