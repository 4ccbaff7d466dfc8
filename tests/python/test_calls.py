"""The `out` argument, threads, signals and reference counts."""

import contextlib
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import fwdprop
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("dtype", ["f4", "f8", "f2"])
def test_out_of_any_layout(net, weights, x, dtype):
    for out in (
        np.empty((50, 3), "f4"),
        np.empty((3, 50), "f4").T,
        np.empty((50, 6), "f4")[::-1, ::2],
        np.empty((50, 3), "f8"),
        np.empty((3, 50), "f8").T,
    ):
        assert net(x.astype(dtype), out=out) is out
        assert_array_equal(out, x @ weights)
        assert_array_equal(net(x[7].astype(dtype), out[0]), x[7] @ weights)


def test_ways_to_pass_arguments(net, weights, x):
    out = np.empty(3, np.float32)
    assert net(x[0], out) is net(x=x[0], out=out) is net(x[0], **{"".join("out"): out}) is out
    assert_array_equal(net(x[0], out=None), x[0] @ weights)
    for arguments, keywords in [((), {}), ((x, None, 1), {}), ((x,), {"output": out})]:
        with pytest.raises(TypeError):
            net(*arguments, **keywords)


def test_out_may_be_other_columns_of_the_same_table(net, weights, x):
    table = np.hstack([x, np.zeros((50, 3), np.float32)])
    net(table[:, :6], out=table[:, 6:])
    assert_array_equal(table, np.hstack([x, x @ weights]))


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f4"])
def test_a_bad_out_is_refused_untouched(net, x, dtype):
    x = x.astype(dtype)
    before = x.copy()
    for out, cause in [
        (np.zeros((50, 3), "f2"), "float16"),
        (np.zeros((50, 3), ">f4"), ">f4"),
        (np.zeros((3, 50), "f4"), r"\(3, 50\).*\(50, 3\)"),
        (np.frombuffer(bytes(600), "f4").reshape(50, 3), "read-only"),
        (np.ndarray((50, 3), "f4", bytearray(601), 1), "not aligned"),
        (np.lib.stride_tricks.as_strided(np.zeros(3, "f4"), (50, 3), (0, 4)), "overlaps itself"),
        (x.view("f4")[:, :3], "overlaps"),
    ]:
        with pytest.raises(fwdprop.ArgumentError, match=cause):
            net(x, out=out)
    with pytest.raises(TypeError, match="list"):
        net(x, out=[])
    assert_array_equal(x, before)


def test_threads_share_a_network(net, weights):
    def is_right(value):
        return (net(np.full((5000 * value, 6), value)) == value * weights.sum(0)).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(16)))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_ctrl_c_stops_a_long_call(dtype):
    """The thread that sends the signal runs only if the call has released the GIL."""
    slow = [
        fwdprop.Dense(np.ones(shape), None, "tanh") for shape in [(1, 999), (999, 999), (999, 1)]
    ]
    net = fwdprop.Network(slow, threads=1)
    x = np.broadcast_to(np.ones(1, dtype), (4_000_000, 1))
    out = np.zeros(x.shape, np.float32)
    has_ended = threading.Event()

    def interrupt_once_started():
        while not has_ended.wait(0.001):
            if out[0, 0] != 0:
                return os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_started).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            net(x, out=out)
    finally:
        has_ended.set()
        signal.signal(signal.SIGINT, handler)
    assert out[-1, 0] == 0


def test_a_call_of_several_slices_misses_no_row():
    layers = [fwdprop.Dense(np.ones((1, 1024))), fwdprop.Dense(np.eye(1024), None, "relu")]
    net = fwdprop.Network([*layers, fwdprop.Dense(np.full((1024, 2), 1 / 1024))], threads=1)
    x = np.arange(2500.0)[:, None] % 251
    for y in (net(x), net(x.astype(np.float32)), net.trace(x).output):
        assert_array_equal(y, np.hstack([x, x]))


@pytest.mark.parametrize("dtype", ["i1", "i2", "f4", "i8", "O", *(f"U{n}" for n in range(1, 19))])
def test_labels_of_any_size(rng, dtype):
    names = [letter * int(dtype[1:]) for letter in "abc"] if dtype[0] == "U" else [7, 8, 9]
    net = fwdprop.Network([fwdprop.Dense(np.eye(3))], threads=1, labels=np.array(names, dtype))
    x = rng.random((70_000, 3), np.float32)
    assert_array_equal(net.predict(x), net.labels[x.argmax(1)], strict=True)
    assert net.predict(x[0]) == names[x[0].argmax()]
    x[69_999] = np.nan
    with pytest.raises(fwdprop.ArgumentError, match="row 69999 has no class"):
        net.predict(x)


def test_columns_beside_the_input(x):
    """The gradient of v·(a², b²) shows both x and v."""
    builder = fwdprop._native.Builder(2)
    builder.add_operation("mul", np.zeros(2, np.uintp))
    net = fwdprop.Network.__new__(fwdprop.Network)
    net._open(builder, "auto", None, feature_names=["a", "b"])
    left, v = x[:, :2].copy(), x[:, 2:4].copy()
    frame = pd.DataFrame({"b": x[:, 1], "id": "text", "a": x[:, 0].astype(object)})
    arrays = (left, left.astype("f8"), left.astype("i1"), scipy.sparse.csr_array(left))
    for held in (*arrays, frame, left.tolist()):
        for right in (v, v.astype("f8"), v.astype(">f8"), v.tolist(), v.reshape(-1, 1, 2)):
            assert_array_equal(net.vjp(held, right), 2 * left * v, strict=True)
        assert_array_equal(net.vjp(held, v[0]), 2 * left * v[0])
        assert_array_equal(net.jacobian(held), 2 * left[:, None] * np.eye(2))
        with pytest.raises(fwdprop.ArgumentError, match=r"v has shape \(49, 2\).*\(50, 2\)"):
            net.vjp(held, v[1:])
    for row in (left[3], left[3].astype("f8"), frame.iloc[3]):
        assert_array_equal(net.vjp(row, v[3]), 2 * left[3] * v[3], strict=True)
    with pytest.raises(fwdprop.ArgumentError, match=r"takes \(rows, 2\)"):
        net.vjp(x[:, :3], v[:, :1])


def test_calls_keep_no_references(net, x):
    out = np.empty((50, 3), np.float32)
    held = [
        x,
        x.astype("f8"),
        x.astype("f2"),
        x.tolist(),
        x[:, :2],
        x.astype(object),
        x.astype("g"),
    ]
    held += [pd.DataFrame(x).astype({0: "category", 1: "Int8", 2: "int8[pyarrow]"})]
    watched = [net, out, x.dtype, *held]

    def use_everything():
        for each in held:
            for call in (net, net.predict, net.trace, lambda each: net(each, out)):
                with contextlib.suppress(fwdprop.Error):
                    call(each)
        return [sys.getrefcount(each) for each in watched]

    assert use_everything() == use_everything()
