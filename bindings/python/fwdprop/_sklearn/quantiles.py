"""QuantileTransformer, as piecewise-linear curves."""

from __future__ import annotations

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import UnsupportedError
from .columns import Columns
from .values import Value, doubles

_Array = NDArray[np.float64]

# scikit-learn's BOUNDS_THRESHOLD: the least tail of a normal output, and how near to the first or
# last quantile a value counts as being there.
_BOUND = 1e-7
_NORMAL = NormalDist()
# Straight lines between that many points of a tail are within 3e-6 of the normal quantile function.
_TAIL_KNOTS = 2500
_LEAST_STEP = 1e-300  # the library refuses subnormal steps between knots


def quantile_transformer(step: Any, columns: Columns) -> Columns:
    is_normal = step.output_distribution == "normal"
    if step.ignore_implicit_zeros or (is_normal and columns.is_sparse):
        raise UnsupportedError("on a sparse matrix it skips the zeros that are not stored")
    quantiles = np.array(step.quantiles_.T, np.float64)
    for position, (column, own) in enumerate(zip(columns.items, quantiles, strict=True)):
        if not column.is_exact and not np.diff(own).all():
            raise UnsupportedError(
                f"it jumps at the repeated quantiles of column {position}, which an earlier step "
                "rounds; put it before any scaler"
            )
        # Among an encoder's codes, what an imputer fills in is rounded, and must still tie.
        for fill in () if column.is_input else column.fills:
            own[:] = _moved(own, fill.content, float(np.float32(fill.content)))
    columns.check_spread(quantiles[:, 0], np.ptp(quantiles, axis=1))
    knots = [_knots_of(own, is_normal) for own in quantiles]
    length = max(map(len, knots))
    curves = np.array([np.pad(own, (0, length - len(own)), "edge") for own in knots])
    ranks = np.array([_ranks(step, *pair) for pair in zip(quantiles, curves, strict=True)])
    x = columns.numbers()
    below = x.interpolate(curves, ranks)
    if not is_normal:
        return columns.holding(below)
    # A curve of its own, as float32 has too few digits near 1.
    above = x.interpolate(curves, 1 - ranks)
    scores = _tail_scores()
    score = below.combine("min", above).interpolate(_probabilities(scores), scores)
    return columns.holding((below < above).choose(score, score.apply("neg")))


def inverse_quantiles(step: Any, y: Value) -> Value:
    knots = ranks = step.references_
    if step.output_distribution == "normal":
        tail = _tail_scores()
        corners = [_NORMAL.inv_cdf(rank) for rank in ranks if _BOUND < rank < 1 - _BOUND]
        knots = np.pad(np.unique([*tail, *-tail, *corners]), 1, "edge")
        ranks = np.array([0, *_probabilities(knots[1:-1]), 1])
    heights = [np.interp(ranks, step.references_, own) for own in step.quantiles_.T]
    return y.interpolate([knots] * len(heights), heights)


def _moved(quantiles: _Array, old: float, new: float) -> _Array:
    """The others stay on their side of it."""
    below = np.minimum(quantiles, np.nextafter(new, -np.inf))
    above = np.maximum(quantiles, np.nextafter(new, np.inf))
    return np.select([quantiles < old, quantiles > old], [below, above], new)


def _tail_scores() -> _Array:
    return np.linspace(_NORMAL.inv_cdf(_BOUND), 0, _TAIL_KNOTS, dtype=np.float64)


def _probabilities(scores: _Array) -> _Array:
    return doubles([_NORMAL.cdf(score) for score in scores])


def _knots_of(quantiles: _Array, is_normal: bool) -> _Array:
    """Where the curve bends. A jump has a height of its own, so it gets a knot on either side."""
    ends = quantiles[[0, -1]]
    repeated = quantiles[1:][np.diff(quantiles) == 0]
    jumps = np.concatenate([ends, repeated, ends + np.array([_BOUND, -_BOUND]) * is_normal])
    step = np.maximum(np.spacing(abs(jumps)), _LEAST_STEP)
    return np.unique(np.concatenate([quantiles, jumps - step, jumps, jumps + step]))


def _ranks(step: Any, quantiles: _Array, x: _Array) -> _Array:
    """The uniform output. A repeated quantile gets the middle of its ranks, except at the ends."""
    highest = np.interp(x, quantiles, step.references_)
    lowest = np.interp(-x, -quantiles[::-1], step.references_[::-1])
    if step.output_distribution == "normal":
        is_first, is_last = x - _BOUND < quantiles[0], x + _BOUND > quantiles[-1]
    else:
        is_first, is_last = x == quantiles[0], x == quantiles[-1]
    return np.select([is_first, is_last], [0, 1], (lowest + highest) / 2)
