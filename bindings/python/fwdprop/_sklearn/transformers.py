"""Which function converts each kind of transformer, and the one that holds others."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from .._errors import ArgumentError, UnsupportedError
from . import categories, features, power, quantiles, scalers
from .columns import Columns
from .parts import Part, parts_of
from .values import Value

_SELECTORS = (
    "GenericUnivariateSelect",
    "RFE",
    "RFECV",
    "SelectFdr",
    "SelectFpr",
    "SelectFromModel",
    "SelectFwe",
    "SelectKBest",
    "SelectPercentile",
    "SequentialFeatureSelector",
    "VarianceThreshold",
)

_TRANSFORMS: dict[str | None, Callable[[Any, Columns], Columns]] = {
    "SimpleImputer": categories.simple_imputer,
    "OneHotEncoder": categories.one_hot_encoder,
    "OrdinalEncoder": categories.ordinal_encoder,
    "TargetEncoder": categories.target_encoder,
    "Normalizer": features.normalizer,
    "PCA": features.pca,
    "PolynomialFeatures": features.polynomial_features,
    "FunctionTransformer": features.function_transformer,
    "PowerTransformer": power.power_transformer,
    "QuantileTransformer": quantiles.quantile_transformer,
    **dict.fromkeys(scalers.KINDS, scalers.scale),
    **dict.fromkeys(_SELECTORS, features.selector),
}

_INVERSES: dict[str | None, Callable[[Any, Value], Value]] = {
    "FunctionTransformer": features.inverse_function,
    "PowerTransformer": power.inverse_power,
    "QuantileTransformer": quantiles.inverse_quantiles,
    **dict.fromkeys(scalers.KINDS, scalers.unscale),
}


def transform(part: Part, x: Columns) -> Columns:
    """Append the step's `transform`."""
    with part.converting():
        if part.kind != "ColumnTransformer" and part.kind not in _TRANSFORMS:
            raise UnsupportedError("it is not among the steps that from_sklearn takes")
        part.check_fitted()
        width = getattr(part.step, "n_features_in_", len(x.items))
        if width != len(x.items):
            raise ArgumentError(f"it was fitted on {width} columns, but is given {len(x.items)}")
        if part.kind in _TRANSFORMS:
            return _TRANSFORMS[part.kind](part.step, x)
    return _transform_columns(part, x)


def invert(part: Part, y: Value) -> Value:
    """Append the step's `inverse_transform`."""
    with part.converting():
        if part.kind not in _INVERSES:
            raise UnsupportedError("it is not among the steps that from_sklearn takes for a target")
        return _INVERSES[part.kind](part.step, y)


def branches_of(part: Part) -> Iterator[tuple[str, Any, list[int]]]:
    """The name, transformer and columns of each branch of a ColumnTransformer that runs."""
    for name, transformer, _ in part.step.transformers_:
        # Fitting has turned names, masks, slices and callables into positions.
        positions = part.step._transformer_to_input_indices[name]
        if transformer != "drop" and len(positions):
            yield name, transformer, positions


def _transform_columns(part: Part, x: Columns) -> Columns:
    weights = part.step.transformer_weights or {}
    joined = []
    for name, transformer, positions in branches_of(part):
        branch = x.take(positions)
        for inner in parts_of(transformer, part.path_to(name)):
            branch = transform(inner, branch)
        if weights.get(name) is not None and branch.items:
            with part.converting():
                branch = branch.holding(scalers.times(branch.numbers(), weights[name]))
        joined += branch.items
    return Columns(joined, part.step.sparse_output_)
