"""Time a pipeline with categories, from data frame to probabilities, against scikit-learn.

The target: 10 times `predict_proba`, for one row and in bulk. Both run on one thread. Needs the
fwdprop, pandas and scikit-learn packages.
"""

import timeit
import warnings
from collections.abc import Callable
from typing import Any

import fwdprop
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

NUMBERS = [f"number {i}" for i in range(10)]
CATEGORIES = {"plan": 3, "device": 8, "country": 40, "shop": 500}
HIDDEN_WIDTHS = (64, 32)
ROWS = [1, 1_000, 200_000]
REPEATS = 5


def table(rows: int) -> Any:
    rng = np.random.default_rng(rows)
    numbers = rng.normal(100, 10, (rows, len(NUMBERS)))
    numbers[rng.random(numbers.shape) < 0.05] = np.nan
    texts = {
        name: [f"{name} {code}" for code in rng.integers(count, size=rows)]
        for name, count in CATEGORIES.items()
    }
    return pd.DataFrame(numbers, columns=NUMBERS).assign(**texts)


def fitted_model() -> Any:
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore"), list(CATEGORIES)),
    )
    x = table(5_000)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it has not converged
        mlp = MLPClassifier(HIDDEN_WIDTHS, max_iter=3, random_state=0)
        return make_pipeline(prepare, mlp).fit(x, x[NUMBERS[0]] > 100)


def microseconds(score: Callable[[Any], Any], x: Any) -> float:
    timer = timeit.Timer(lambda: score(x))
    calls, _ = timer.autorange()
    return min(timer.repeat(REPEATS, calls)) / calls * 1e6


def main() -> None:
    model = fitted_model()
    net = fwdprop.from_sklearn(model, threads=1)
    print(f"{'rows':>8} {'scikit-learn µs':>16} {'fwdprop µs':>12} {'ratio':>7} {'error':>8}")
    for rows in ROWS:
        x = table(rows)
        error = abs(net(x) - model.predict_proba(x)).max()
        theirs, ours = microseconds(model.predict_proba, x), microseconds(net, x)
        print(f"{rows:>8} {theirs:>16,.0f} {ours:>12,.1f} {theirs / ours:>7.1f} {error:>8.0e}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
