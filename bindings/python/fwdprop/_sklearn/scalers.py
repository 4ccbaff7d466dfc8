"""The scalers. Each subtracts first and alone: merged into a product, that would cancel badly."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._constants import rounded
from .columns import Columns
from .values import Value, doubles

KINDS = ("StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler")


class _Scaling(NamedTuple):
    """(x - center) / spread + start"""

    center: ArrayLike
    spread: ArrayLike
    start: float = 0


def scale(scaler: Any, x: Columns) -> Columns:
    center, spread, start = _scaling_of(scaler)
    x.check_spread(center, spread)
    y = times(x.numbers(minus=center), 1 / doubles(spread)) + start
    if getattr(scaler, "clip", False):
        low, high = getattr(scaler, "feature_range", (-1, 1))
        y = y.apply(f"clip:{float(low)}:{float(high)}")
    return x.holding(y)


def unscale(scaler: Any, y: Value) -> Value:
    center, spread, start = _scaling_of(scaler)
    return times(y - start, spread) + center


def times(x: Value, factors: ArrayLike) -> Value:
    """A tiny factor is no decayed weight: it belongs to a column of huge values."""
    rounded(doubles(factors), "its factor", "any")
    return x * factors


def _scaling_of(scaler: Any) -> _Scaling:
    if hasattr(scaler, "data_min_"):
        return _Scaling(scaler.data_min_, 1 / doubles(scaler.scale_), scaler.feature_range[0])
    center = np.zeros(1)
    if getattr(scaler, "with_mean", False):
        center = scaler.mean_
    if getattr(scaler, "with_centering", False):
        center = scaler.center_
    return _Scaling(center, 1 if scaler.scale_ is None else scaler.scale_)
