"""Times Python from a table to its result, against ONNX Runtime, scikit-learn and SciPy.

    python bench/interfaces/frames.py [tables] [pipeline] [sparse] [predict] [calls]

It needs the package's test extras. Every contender has one thread, and they take turns.
"""

import decimal
import functools
import sys
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import fwdprop
import numpy as np
import onnxruntime
import pandas as pd
import pyarrow as pa
import scipy.sparse
import skl2onnx
import threadpoolctl
from sklearn.compose import make_column_transformer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

ROUNDS = 7
ROUND_SECONDS = 0.01
rng = np.random.default_rng(0)
Call = Callable[[], Any]


def best_times(*calls: Call) -> list[float]:
    timers = [timeit.Timer(call, timer=time.process_time) for call in calls]
    counts = [int(ROUND_SECONDS / min(timer.repeat(2, 1))) + 1 for timer in timers]
    pairs = list(zip(timers, counts, strict=True))
    rounds = [[timer.timeit(count) / count for timer, count in pairs] for _ in range(ROUNDS)]
    return list(np.min(rounds, axis=0))


def report(name: str, ours: Call, *others: Call) -> None:
    """Shows the fastest of the others."""
    own, *theirs = best_times(ours, *others)
    print(f"{name:<48}{own * 1e6:14,.2f}{min(theirs) * 1e6:14,.2f}{min(theirs) / own:8.2f}x")


def heading(ours: str, theirs: str) -> None:
    print(f"\n{'Microseconds':<48}{ours:>14}{theirs:>14}")


def network(*widths: int, **options: Any) -> fwdprop.Network:
    shapes = zip(widths, widths[1:], strict=False)
    layers = [fwdprop.Dense(rng.normal(0, n**-0.5, (n, m)), None, "sigmoid") for n, m in shapes]
    return fwdprop.Network(layers, threads=1, **options)


def columns(rows: int, width: int) -> dict[str, Any]:
    return {f"c{i}": rng.random(rows) if i % 2 else rng.integers(0, 9, rows) for i in range(width)}


def sample_tables() -> Iterator[tuple[str, Any]]:
    yield "pandas, 2,000 nullable", pd.DataFrame(columns(20_000, 2000)).convert_dtypes()
    mixed = pd.DataFrame(columns(500_000, 40))
    yield "pandas, 40 mixed", mixed
    yield "pandas, 40 with an object", mixed.astype({"c7": object}).copy()
    prices = pa.array([decimal.Decimal(i) / 100 for i in range(500)] * 1000)
    yield "Arrow, 40 with a decimal", pa.table(columns(500_000, 39) | {"price": prices})


def to_floats(table: Any) -> Any:
    if isinstance(table, pd.DataFrame):
        return table.to_numpy(np.float32)
    floats = [each.cast("float32") if each.type.id == DECIMAL else each for each in table.columns]
    return np.array([each.to_numpy() for each in floats], np.float32).T


DECIMAL = pa.decimal128(1).id


def run_session(session: Any, table: Any) -> Any:
    return session.run(None, {"input": to_floats(table)})[0]


def tables() -> None:
    heading("fwdprop", "ONNX Runtime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for name, whole in sample_tables():
        names = getattr(whole, "column_names", None) or list(whole)
        net = network(len(names), 32, 16, 1, feature_names=names)
        session = onnxruntime.InferenceSession(net.to_bytes(), options)
        for table in (whole, whole[:1]):
            np.testing.assert_allclose(net(table), run_session(session, table), atol=1e-5)
            theirs = functools.partial(run_session, session, table)
            report(f"{name}, {len(table):,} rows", functools.partial(net, table), theirs)


def pipeline() -> None:
    heading("fwdprop", "scikit-learn")
    rows = 200_000
    frame = pd.DataFrame({f"number{i}": rng.random(rows) for i in range(10)})
    numbers, kinds = list(frame), [f"kind{i}" for i in range(5)]
    for name in kinds:
        frame[name] = rng.choice([f"{name} {i}" for i in range(20)], rows)
    steps = make_column_transformer(
        (StandardScaler(), numbers), (OneHotEncoder(sparse_output=False), kinds)
    )
    with warnings.catch_warnings(action="ignore"):
        model = make_pipeline(steps, MLPClassifier((32, 16), max_iter=3, random_state=0))
        model.fit(frame[:2000], rng.integers(0, 2, 2000))
        net = fwdprop.load(skl2onnx.to_onnx(model, frame[:1]).SerializeToString(), threads=1)
    for kind in ("str", "object", "category"):
        whole = frame.astype(dict.fromkeys(kinds, kind))
        for table in (whole, whole[:1]):
            np.testing.assert_allclose(net(table), model.predict_proba(table), atol=1e-5)
            calls = (functools.partial(call, table) for call in (net, model.predict_proba))
            report(f"10 numbers and 5 of {kind}, {len(table):,} rows", *calls)


def sparse() -> None:
    heading("fwdprop", "first product")
    whole = scipy.sparse.random_array((5000, 50_000), density=0.001, dtype="f4", rng=rng).tocsr()
    net = network(50_000, 64, 1)
    weights = net.steps[0].weights
    for x in (whole, whole[:1]):
        theirs = functools.partial(x.__matmul__, weights)
        report(
            f"50,000 columns, 0.1% filled, {x.shape[0]:,} rows", functools.partial(net, x), theirs
        )


def predict() -> None:
    heading("net(x)", "predict")
    labels = {
        "no labels": None,
        "integers": [3, 7],
        "text": ["no", "yes"],
        "long text": ["stays", "upgrades"],
    }
    for widths in ((2, 3, 1), (16, 32, 16, 1)):
        x = rng.random((1_000_000, widths[0]), np.float32)
        for name, each in labels.items():
            net = network(*widths, labels=each)
            calls = (functools.partial(call, x) for call in (net, net.predict))
            report(f"{'-'.join(map(str, widths))}, {name}, {len(x):,} rows", *calls)


def calls() -> None:
    heading("net(x)", "this call")
    names = [f"c{i}" for i in range(16)]
    net = network(16, 32, 16, 1, feature_names=names)
    x = rng.random(16, np.float32)
    rows = {
        "float64": x.astype(float),
        "list": x.tolist(),
        "dict": dict(zip(names, x.tolist(), strict=True)),
    }
    for name, row in rows.items():
        report(f"One row, {name}", functools.partial(net, x), functools.partial(net, row))
    report("One row, predict", functools.partial(net, x), functools.partial(net.predict, x))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, pipeline, sparse, predict, calls)}
    with threadpoolctl.threadpool_limits(1):
        for chosen in sys.argv[1:] or parts:
            parts[chosen]()
