"""The steps that make new features of numbers, or choose among them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._errors import UnsupportedError
from .._layers import Dense
from .columns import Columns, columns_of
from .scalers import times
from .values import Value, doubles, expm1, log1p

_FUNCTIONS: list[tuple[Any, Callable[[Value], Value]]] = [
    (np.log, lambda x: x.apply("log")),
    (np.exp, lambda x: x.apply("exp")),
    (np.sqrt, lambda x: x.apply("sqrt")),
    (np.abs, lambda x: x.apply("abs")),
    (np.square, lambda x: x * x),
    (np.log1p, log1p),
    (np.expm1, expm1),
]


def selector(step: Any, x: Columns) -> Columns:
    return x.take(step.get_support(indices=True))


def normalizer(step: Any, x: Columns) -> Columns:
    return x.holding(x.numbers().apply(f"{step.norm}_normalize"), rounded_size=0)


def pca(step: Any, x: Columns) -> Columns:
    components, variances = doubles(step.components_), doubles(step.explained_variance_)
    y = x.numbers(minus=step.mean_).through(Dense(components, transposed=True))
    # A weak component may be the difference of large terms.
    sizes = abs(components) @ np.sqrt(variances @ components**2)
    result = Columns(columns_of(y, sizes=sizes))
    if not step.whiten:
        return result
    spreads = np.maximum(np.sqrt(variances), np.finfo(step.explained_variance_.dtype).eps)
    result.check_spread(0, spreads)
    return result.holding(times(y, 1 / spreads))


def polynomial_features(step: Any, x: Columns) -> Columns:
    factors = x.numbers().combine("concat", 1)
    # Factor n of a term is the first feature where its powers add up to more than n, or else the 1.
    totals = step.powers_.cumsum(axis=1)
    choices = [(totals <= n).sum(axis=1) for n in range(max(totals.max(), 1))]
    return x.holding(functools.reduce(operator.mul, map(factors.take, choices)))


def function_transformer(step: Any, x: Columns) -> Columns:
    return x if step.func is None else x.holding(_apply(step.func, step.kw_args, x.numbers()))


def inverse_function(step: Any, y: Value) -> Value:
    return y if step.inverse_func is None else _apply(step.inverse_func, step.inv_kw_args, y)


def _apply(function: Any, keywords: Any, x: Value) -> Value:
    for known, compute in _FUNCTIONS:
        if function is known and not keywords:
            return compute(x)
    names = ", ".join(known.__name__ for known, _ in _FUNCTIONS)
    raise UnsupportedError(f"its function must be one of NumPy's {names}, without keywords")
