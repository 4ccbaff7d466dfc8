"""The imputer and the encoders: the steps that match values, and that may be given text."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import UnsupportedError
from .columns import Column, Columns, Fill, columns_of, is_missing, is_present
from .values import Value, doubles

_NO_COLUMN = -1  # the code of a one-hot row of zeros


def simple_imputer(imputer: Any, x: Columns) -> Columns:
    markers = _markers_of(imputer.missing_values)
    if not is_missing(markers[0]):
        for column in x.items:
            _check_exact(column)
    statistics = imputer.statistics_
    contents = _keys_of(statistics)
    is_kept = np.array([content is not math.nan for content in contents])
    is_kept |= imputer.keep_empty_features
    rounded = _keys_of(statistics[is_kept].astype(getattr(imputer, "_fill_dtype", object)))
    filled = [
        column._replace(fills=(*column.fills, Fill(markers, content)))
        for column, content in zip(x.take(np.flatnonzero(is_kept)).items, rounded, strict=True)
    ]
    if imputer.add_indicator:
        features = imputer.indicator_.features_
        are_text = [isinstance(contents[feature], str) for feature in features]
        filled += _indicators(x.take(features), markers, are_text)
    return replace(x, items=filled)


def one_hot_encoder(encoder: Any, x: Columns) -> Columns:
    result = []
    for feature, (codes, infrequent) in enumerate(_codes_of(encoder)):
        kept = list(range(max(codes.values()) + 1))
        if encoder.drop_idx_ is not None and encoder.drop_idx_[feature] is not None:
            kept.remove(list(codes.values())[encoder.drop_idx_[feature]])
        unknown = {
            "error": None,
            "ignore": _NO_COLUMN,
            "infrequent_if_exist": infrequent,
            "warn": infrequent,
        }[encoder.handle_unknown]
        # Before a dense layer, the library turns exactly this into a look-up of weights.
        if kept:
            one_hots = _encode(x.items[feature], codes, unknown).equals(kept)
            result += columns_of(one_hots, is_exact=True)
    return Columns(result, encoder.sparse_output)


def ordinal_encoder(encoder: Any, x: Columns) -> Columns:
    def cast(code: float) -> float:
        return float(np.array(code).astype(encoder.dtype))

    unknown = None if encoder.handle_unknown == "error" else cast(encoder.unknown_value)
    result = []
    for column, (codes, _) in zip(x.items, _codes_of(encoder, counts_nan=False), strict=True):
        table = {
            key: cast(encoder.encoded_missing_value if key is math.nan else code)
            for key, code in codes.items()
        }
        given = doubles([*table.values(), unknown or 0])
        is_exact = np.array_equal(given, given.astype(np.float32), equal_nan=True)
        result += columns_of(_encode(column, table, unknown), is_exact)
    return Columns(result)


def target_encoder(encoder: Any, x: Columns) -> Columns:
    means = np.atleast_1d(encoder.target_mean_)  # one for each class of a multiclass target
    result = []
    for index, encoding in enumerate(encoder.encodings_):
        feature, mean = index // len(means), means[index % len(means)]
        table = dict(zip(_keys_of(encoder.categories_[feature]), encoding - mean, strict=True))
        result.append(Column(_encode(x.items[feature], table, 0), 0, offset=mean))
    return Columns(result)


def _keys_of(values: NDArray[Any]) -> list[Any]:
    """Each as text, a number, None or `math.nan`."""
    for value in values:
        is_known = value is None or isinstance(value, (str, numbers.Real, np.bool_))
        if not is_known or isinstance(value, np.timedelta64):
            raise UnsupportedError(f"it matches {value!r}, which is neither text nor a number")
    return [math.nan if value != value else value for value in values.tolist()]


def _markers_of(missing_values: Any) -> tuple[Any, ...]:
    if type(missing_values).__name__ == "NAType":
        return math.nan, None
    return tuple(_keys_of(np.array([missing_values], object)))


def _indicators(x: Columns, markers: tuple[Any, ...], are_text: list[bool]) -> list[Column]:
    numeric = x.take(i for i, is_text in enumerate(are_text) if not is_text)
    flags = []
    if numeric.items:
        flags = columns_of(is_present(numeric.numbers(), markers).equals(0), is_exact=True)
    for position in np.flatnonzero(are_text):
        flag = _encode(x.items[position], dict.fromkeys(markers, 1), 0, is_text=True)
        flags.insert(position, Column(flag, 0, is_exact=True))
    return flags


def _codes_of(encoder: Any, counts_nan: bool = True) -> Iterator[tuple[dict[Any, int], int]]:
    """For each feature, its categories' codes in their order, and the code that the infrequent ones
    share, which comes last."""
    groups = getattr(encoder, "infrequent_categories_", [None] * len(encoder.categories_))
    for categories, group in zip(encoder.categories_, groups, strict=True):
        keys = _keys_of(categories)
        rare = set() if group is None else set(_keys_of(group))
        frequent = [key for key in keys if key not in rare and (counts_nan or key is not math.nan)]
        codes = {key: code for code, key in enumerate(frequent)}
        last = len(frequent)
        yield {key: codes.get(key, last) for key in keys}, last if rare else _NO_COLUMN


def _check_exact(column: Column) -> None:
    if not column.is_exact:
        raise UnsupportedError("it matches the results of an earlier step, which fwdprop rounds")


def _encode(
    column: Column, results: dict[Any, Any], unknown: float | None, is_text: bool = False
) -> Value:
    """Look the column up. Other values give `unknown`, or an error if that is None."""
    _check_exact(column)
    table = _before_filling(results, column.fills, unknown)
    missing = doubles([table.pop(key) for key in (None, math.nan) if key in table])
    if len(np.unique(missing)) > 1:
        raise UnsupportedError(
            "it treats None and NaN differently, and fwdprop has one kind of missing value; fit "
            "on data that has only one, and give any imputer that one as missing_values"
        )
    keys, outcomes = list(table), doubles([*table.values(), *missing[:1]])
    default = None if unknown is None else doubles(unknown)
    texts = [key for key in keys if isinstance(key, str)]
    builder = column.value.builder
    if not texts and not (is_text and not keys):
        column.value.take([column.position])
        builder.add_encoding(doubles(keys + [math.nan] * missing[:1].size), outcomes, default)
    elif len(texts) < len(keys) or not column.is_input:
        raise UnsupportedError("a column has both text and numbers")
    elif any("\0" in text for text in texts):
        raise UnsupportedError("a category has a NUL character")
    else:
        categories = (*texts, *[None] * missing[:1].size)
        builder.add_text_encoding(column.position, categories, outcomes, default)
    return Value.current(builder)


def _before_filling(
    results: dict[Any, Any], fills: tuple[Fill, ...], unknown: float | None
) -> dict[Any, Any]:
    """The table that gives the same results without the imputers."""
    table = dict(results)
    for markers, content in reversed(fills):
        table |= dict.fromkeys(markers, table.get(content, unknown))
    return {key: result for key, result in table.items() if result is not None}
