"""Fitted scikit-learn models as networks. Nothing here imports scikit-learn until it is called."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._errors import UnsupportedError
from .._layers import Complement, Dense, Layer, append_layers
from .._native import Builder
from .._network import Decision, Engine, Names, Network, Precision, network_of
from .columns import Columns
from .parts import Part, parts_of
from .transformers import branches_of, invert, transform
from .values import Value


def from_sklearn(
    estimator: Any,
    engine: Engine = "auto",
    threads: int | None = None,
    *,
    precision: Precision = "float32",
) -> Network:
    """Convert a fitted MLPClassifier or MLPRegressor, with the preprocessing around it.

    That may be nested pipelines and ColumnTransformer with imputers, encoders, scalers and the
    like, a TransformedTargetRegressor, or a fitted search. Calling the network gives a classifier's
    `predict_proba`, and `predict` matches `predict`. Any other step, subclasses included, raises
    `UnsupportedError` with its name.
    """
    targets: list[Part] = []
    *transformers, mlp = parts = list(_forward_parts(estimator, "", targets))
    with mlp.converting():
        if mlp.kind != "MLPRegressor" and (mlp.kind != "MLPClassifier" or targets):
            kinds = "MLPRegressor" if targets else "MLPClassifier or MLPRegressor"
            raise UnsupportedError(f"it is not an {kinds}")
        mlp.check_fitted()
        layers, decision = _layers_of(mlp.step)

    builder, columns, names = _input_of(parts)
    for part in transformers:
        columns = transform(part, columns)
    with mlp.converting():
        columns.numbers().make_current()
        append_layers(builder, layers, [f"layer {i}" for i in range(len(layers))])
    y = Value.current(builder)
    for part in reversed(targets):
        y = invert(part, y)
    y.make_current()

    labels = getattr(mlp.step, "classes_", None)
    return network_of(builder, engine, threads, precision, decision, labels, names)


def _forward_parts(estimator: Any, path: str, targets: list[Part]) -> Iterator[Part]:
    """The steps from input to predictor. Those that the target went through join `targets`."""
    *before, last = list(parts_of(estimator, path)) or [Part(estimator, path)]
    yield from before
    if last.kind != "TransformedTargetRegressor":
        yield last
        return
    with last.converting():
        last.check_fitted()
    targets += parts_of(last.step.transformer_, last.path_to("transformer"))
    yield from _forward_parts(last.step.regressor_, last.path_to("regressor"), targets)


def _input_of(parts: list[Part]) -> tuple[Builder, Columns, Names]:
    # A step that needs no fitting may not know its input, but then it keeps the columns.
    first = next(part for part in parts if hasattr(part.step, "n_features_in_"))
    names = getattr(first.step, "feature_names_in_", None)
    fitted = needed = list(range(first.step.n_features_in_))
    # As in scikit-learn, a frame may lack the columns that a ColumnTransformer drops.
    if names is not None and first.kind == "ColumnTransformer":
        needed = sorted(
            {position for *_, positions in branches_of(first) for position in positions}
        )
        names = names[needed]
    builder = Builder(len(needed))
    places = np.searchsorted(needed, fitted).clip(max=len(needed) - 1)  # any, for a dropped one
    return builder, Columns.of_input(builder).take(places), names


def _layers_of(mlp: Any) -> tuple[list[Layer], Decision]:
    activations = [mlp.activation] * (len(mlp.coefs_) - 1) + [mlp.out_activation_]
    layers: list[Layer] = list(map(Dense, mlp.coefs_, mlp.intercepts_, activations))
    if not hasattr(mlp, "classes_"):
        return layers, "none"
    if len(mlp.classes_) < 2:
        raise UnsupportedError("it was fitted on a single class")
    if mlp.n_outputs_ == 1:
        return [*layers, Complement()], "argmax"
    return layers, "threshold" if mlp.out_activation_ == "logistic" else "argmax"
