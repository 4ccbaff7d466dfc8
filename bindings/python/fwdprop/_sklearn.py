"""Fitted scikit-learn models as networks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ._constants import rounded
from ._errors import ArgumentError, UnsupportedError
from ._layers import Activation, Complement, Dense, Elementwise, Layer, builder_of
from ._network import Decision, Engine, Network, Precision, network_of


def from_sklearn(
    estimator: Any,
    engine: Engine = "auto",
    threads: int | None = None,
    *,
    precision: Precision = "float32",
) -> Network:
    """Convert a fitted MLPClassifier or MLPRegressor, or a Pipeline that ends in one.

    Earlier steps may be StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler or Normalizer.
    Calling the network gives a classifier's `predict_proba`, and `predict` matches `predict`.
    Anything else, subclasses included, raises `UnsupportedError` with its name.
    """
    parts = list(_flatten(estimator))
    if not parts or _class_name(parts[-1]) not in ("MLPClassifier", "MLPRegressor"):
        name = type(parts[-1] if parts else estimator).__name__
        raise UnsupportedError(f"can't convert {name}: it is not an MLPClassifier or MLPRegressor")
    *scalers, mlp = parts
    scaling = [(scaler, layer) for scaler in scalers for layer in _scaler_layers(scaler)]
    layers = [layer for _, layer in scaling]
    _check_fitted(mlp, "coefs_")
    activations = [mlp.activation] * (len(mlp.coefs_) - 1) + [mlp.out_activation_]
    layers += map(Dense, mlp.coefs_, mlp.intercepts_, activations)

    labels = getattr(mlp, "classes_", None)
    decision: Decision = "argmax"
    if labels is None:
        decision = "none"
    elif len(labels) < 2:
        raise UnsupportedError("can't convert MLPClassifier: it was fitted on a single class")
    elif mlp.n_outputs_ == 1:
        layers.append(Complement())
    elif mlp.out_activation_ == "logistic":
        decision = "threshold"
    names = getattr(parts[0], "feature_names_in_", None)
    origins = [type(scaler).__name__ for scaler, _ in scaling]
    origins += [f"layer {i} of {type(mlp).__name__}" for i in range(len(layers) - len(scaling))]
    builder = builder_of(layers, origins=origins)
    return network_of(builder, engine, threads, precision, decision, labels, names)


def _class_name(part: Any) -> str | None:
    """The name of one of scikit-learn's own classes; a subclass may compute anything."""
    kind = type(part)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else None


def _flatten(estimator: Any) -> Iterator[Any]:
    if _class_name(estimator) != "Pipeline":
        yield estimator
        return
    for _, step in estimator.steps:
        if step is not None and step != "passthrough":
            yield from _flatten(step)


def _check_fitted(part: Any, attribute: str) -> None:
    if not hasattr(part, attribute):
        raise ArgumentError(f"can't convert {type(part).__name__}: it is not fitted")


def _scaling(factors: Any, name: str) -> Layer:
    """A tiny factor is no decayed weight: it belongs to a column of huge values."""
    return Elementwise("mul", rounded(factors, name, "any"))


def _scaler_layers(scaler: Any) -> Iterator[Layer]:
    name = _class_name(scaler)
    if name == "Normalizer":
        yield Activation(f"{scaler.norm}_normalize")
        return
    if name not in ("StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler"):
        raise UnsupportedError(
            f"can't convert {type(scaler).__name__}: the steps before the network must be "
            "StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler or Normalizer"
        )
    _check_fitted(scaler, "scale_")
    # The subtraction comes first and alone: merged into a product, it would cancel badly.
    if name == "MinMaxScaler":
        yield Elementwise("sub", scaler.data_min_)
        yield _scaling(scaler.scale_, f"scale_ of {name}")
        if scaler.feature_range[0] != 0:
            yield Elementwise("add", scaler.feature_range[0])
    else:
        if name == "StandardScaler" and scaler.with_mean:
            yield Elementwise("sub", scaler.mean_)
        if name == "RobustScaler" and scaler.with_centering:
            yield Elementwise("sub", scaler.center_)
        if scaler.scale_ is not None:
            yield _scaling(1 / scaler.scale_, f"1 / scale_ of {name}")
    if getattr(scaler, "clip", False):
        low, high = getattr(scaler, "feature_range", (-1, 1))
        yield Activation(f"clip:{float(low)}:{float(high)}")
