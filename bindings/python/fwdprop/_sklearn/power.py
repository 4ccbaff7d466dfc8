"""PowerTransformer.

With L = log x for Box-Cox, or log(1 + |x|) for Yeo-Johnson, each side of zero is

    gain * expm1(power * (L - pivot)) + offset

The pivot is where the standardised result is zero. Subtracting the mean afterwards instead would
cancel in float32, and large powers would overflow.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .columns import Columns
from .values import Value, doubles, expm1, log1p

# Stands for a power of 0, whose curve is the limit of those around it.
_LEAST_POWER = 1e-12


class _Curve(NamedTuple):
    gain: Value | ArrayLike
    power: Value | ArrayLike
    pivot: Value | ArrayLike
    offset: Value | ArrayLike


def power_transformer(step: Any, columns: Columns) -> Columns:
    columns.check_spread(*_standardisation(step))
    x = columns.numbers()
    if step.method == "box-cox":
        curve, logarithm = _side(step, 1), x.apply("log")
    else:
        curve, logarithm = _either_side(step, x < 0), log1p(x.apply("abs"))
    y = expm1((logarithm - curve.pivot) * curve.power) * curve.gain + curve.offset
    return columns.holding(y)


def inverse_power(step: Any, y: Value) -> Value:
    def logarithm(curve: _Curve) -> Value:
        return log1p((y - curve.offset) / curve.gain) / curve.power + curve.pivot

    if step.method == "box-cox":
        return logarithm(_side(step, 1)).apply("exp")
    mean, spread = _standardisation(step)
    is_negative = y < -mean / spread
    return expm1(logarithm(_either_side(step, is_negative))) * is_negative.choose(-1, 1)


def _standardisation(step: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    if not step.standardize:
        return np.zeros(len(step.lambdas_)), np.ones(len(step.lambdas_))
    return doubles(step._scaler.mean_), doubles(step._scaler.scale_)


def _either_side(step: Any, is_negative: Value) -> _Curve:
    return _Curve(*map(is_negative.choose, _side(step, -1), _side(step, 1)))


def _side(step: Any, sign: int) -> _Curve:
    mean, spread = _standardisation(step)
    power = doubles(step.lambdas_) if sign > 0 else 2 - doubles(step.lambdas_)
    power = np.where(abs(power) < _LEAST_POWER, _LEAST_POWER, power)
    has_mean = (sign * mean > 0) | (step.method == "box-cox")
    center = np.where(has_mean & (power * sign * mean > -1), mean, 0)
    rise = power * sign * center
    gain = sign * (1 + rise) / (power * spread)
    return _Curve(gain, power, np.log1p(rise) / power, (center - mean) / spread)
