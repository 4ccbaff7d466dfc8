"""Whatever users hold gives the result of the same numbers as float32, or a clear error."""

import array
import decimal
import tracemalloc

import fwdprop
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from optional import pl

DTYPES = [*"?bBhHiIlLqQefdg", ">f4", ">f8", ">i2", "O"]


def unaligned(x):
    copy = np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), 1)
    copy[...] = x
    return copy


def frame_of_mixed_columns(x):
    dtypes = ["f8", "f4", "i8", "u1", "Int32", "float64[pyarrow]"]
    return pd.DataFrame(x).astype(dict(enumerate(dtypes)))


HOLDERS = {
    "list": lambda x: x.tolist(),
    "tuple of arrays": tuple,
    "series in a list": lambda x: [pd.Series(row) for row in x],
    "fortran": np.asfortranarray,
    "unaligned": unaligned,
    "memoryview": memoryview,
    "nothing masked": lambda x: np.ma.array(x, mask=False),
    "frame": pd.DataFrame,
    "mixed frame": frame_of_mixed_columns,
    "numeric categories": lambda x: pd.DataFrame(x).astype({2: "category"}),
    "object frame": lambda x: pd.DataFrame(x).astype(object),
    "arrow": lambda x: pa.table(list(x.T), names=list("uvwxyz")),
    "sparse": scipy.sparse.coo_matrix,
    "images": lambda x: x.reshape(-1, 2, 3),
    "fortran images": lambda x: np.asfortranarray(x.reshape(-1, 1, 2, 3)),
    "masked images": lambda x: np.ma.array(np.asfortranarray(x.reshape(-1, 2, 3)), mask=False),
    "csr": scipy.sparse.csr_array,
    "csc of long doubles": lambda x: scipy.sparse.csc_array(x.astype("g")),
    "frame of vectors": lambda x: pd.DataFrame({"p": x[:, 0], "q": list(x[:, 1:])}),
    "series of vectors": lambda x: pd.Series(list(x)),
    "series of lists": lambda x: pd.Series(x.tolist()),
    "array of vectors": lambda x: pd.Series(list(x)).to_numpy(),
    "arrow lists": lambda x: pa.array(x.tolist()),
    "arrow table of lists": lambda x: pa.table({"p": x[:, 0], "q": x[:, 1:].tolist()}),
    "arrow lists in pandas": lambda x: pd.Series(
        x.tolist(), dtype=pd.ArrowDtype(pa.list_(pa.float32()))
    ),
    "records of vectors": lambda x: x.view([("p", "f4"), ("q", "f4", 5)]).ravel(),
    "rows with vectors": lambda x: [(row[:1], row[1:].tolist()) for row in np.ma.array(x)],
}
if pl:
    HOLDERS["polars"] = lambda x: pl.DataFrame(x, orient="row")


def check(net, weights, held, x):
    expected = x @ weights
    y = net(held)
    assert type(y) is np.ndarray
    assert_array_equal(y, expected, strict=True)
    assert_array_equal(net.predict(held), net.labels[expected.argmax(-1)])
    assert_array_equal(net.trace(held).output, expected, strict=True)


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("rows", [1, 100])
def test_holders(net, weights, x, holder, rows):
    x = np.resize(x, (rows, 6))
    check(net, weights, HOLDERS[holder](x), x)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtypes(net, weights, x, dtype):
    held = x.astype(dtype)
    check(net, weights, held, held.astype(np.float32))
    check(net, weights, held[3], held[3].astype(np.float32))
    check(net, weights, held[:0], x[:0])


@pytest.mark.parametrize(
    "hold", [list, pd.Series, scipy.sparse.coo_array, lambda row: array.array("d", row)]
)
def test_one_row(net, weights, x, hold):
    check(net, weights, hold(x[0].tolist()), x[0])


def test_no_rows(net, weights, x):
    check(net, weights, [], x[:0])
    check(net, weights, pd.DataFrame(x[:0]), x[:0])
    check(net, weights, np.zeros((0, 2, 3)), x[:0])


def test_decimals(net, weights):
    assert_array_equal(net([decimal.Decimal(2)] * 6), 2 * weights.sum(0))


def test_memory_maps(net, weights, x, tmp_path):
    np.save(tmp_path / "x.npy", x.astype(np.float64))
    out = np.lib.format.open_memmap(tmp_path / "y.npy", "w+", np.float32, (50, 3))
    assert net(np.load(tmp_path / "x.npy", mmap_mode="r"), out=out) is out
    assert_array_equal(np.load(tmp_path / "y.npy"), x @ weights)


@pytest.mark.parametrize("seed", range(60))
def test_random_layouts(seed):
    rng = np.random.default_rng(seed)
    shape = [rng.choice([1, 2, 37, 3001]), *rng.integers(1, 7, rng.integers(1, 4))]
    order = rng.permutation(len(shape))
    steps = rng.choice([1, 1, 1, -1, 2, -2], len(shape))
    stored = rng.integers(0, 9, (shape * abs(steps))[order]).astype(rng.choice(list("ffddBie")))
    held = stored.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    if seed % 7 == 0:
        held = np.broadcast_to(held[:1], held.shape)
    x = held.reshape(len(held), -1).astype(np.float32)
    weights = rng.integers(-3, 4, (x.shape[1], 3)).astype(np.float32)
    check(fwdprop.Network([fwdprop.Dense(weights)], labels=[5, 6, 7]), weights, held, x)


LARGE = {
    "float64": lambda x: x.astype(np.float64),
    "fortran float64": lambda x: np.asfortranarray(x, np.float64),
    "swapped": lambda x: x.astype(">f8"),
    "fortran images": HOLDERS["fortran images"],
    "frame": lambda x: pd.DataFrame(x, dtype=np.float64),
    "mixed frame": frame_of_mixed_columns,
    "frame with objects": lambda x: pd.DataFrame(x.astype("u1")).astype({3: object}),
    "masked": lambda x: np.ma.array(x, mask=np.zeros(x.shape, bool)),
    "arrow in chunks": lambda x: pa.Table.from_batches(HOLDERS["arrow"](x).to_batches(99_999)),
    "csr": scipy.sparse.csr_array,
}


@pytest.mark.parametrize("holder", LARGE)
def test_large_input_is_not_copied(rng, weights, holder):
    net = fwdprop.Network([fwdprop.Dense(weights)], decision="argmax")
    x = rng.integers(0, 10, (1_500_001, 6), np.uint8).astype(np.float32)
    held = LARGE[holder](x)
    out = np.empty((len(x), 3), np.float32)
    tracemalloc.start()
    net(held, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 4
    assert_array_equal(out, x @ weights)
    assert_array_equal(net.predict(held), out.argmax(1))


@pytest.mark.parametrize("shape", [(4, 5), (5,), (12,), (), (0, 5), (4, 0), (4, 6, 6), (6, 1)])
@pytest.mark.parametrize("dtype", ["f4", "f8", "f2"])
def test_a_wrong_shape_gives_both_shapes(net, shape, dtype):
    for call in (net, net.predict, net.trace):
        with pytest.raises(fwdprop.ArgumentError) as caught:
            call(np.zeros(shape, dtype))
        assert str(shape) in str(caught.value)
        assert "(rows, 6)" in str(caught.value)


REFUSED = {
    "complex": (np.ones(6) * 1j, "complex"),
    "text": ([["1"] * 6], "str '1' in row 0.*takes numbers"),
    "array of text": (np.full((2, 6), "1"), 'takes numbers, but has "1"'),
    "text among objects": (np.array([1, 2, 3, 4, 5, "6"], object), "str"),
    "none": (None, "NoneType"),
    "huge": ([10**400] * 6, "fit float64"),
    "uneven vectors": (pd.DataFrame({"v": [[1] * 6, [1] * 5]}), "'v'.*of 5 and of 6"),
    "dictionary": ({"a": 1}, "dict"),
    "dates": (np.zeros((2, 6), "M8[s]"), "datetime64"),
    "durations": (np.zeros((2, 6), "m8[s]"), "timedelta64"),
    "text column": (pd.DataFrame(np.ones((2, 5))).assign(name="7"), "'name'"),
    "categorical column": (
        pd.DataFrame(np.ones((2, 5))).assign(c=pd.Categorical(["7", "8"])),
        "'c'.*takes numbers",
    ),
    "ragged with gaps": ([[None] * 6, [1] * 5], "inhomogeneous"),
    "ragged": ([[1] * 6, [1] * 5], "inhomogeneous"),
    "wide frame": (pd.DataFrame(np.ones((2, 7))), r"\(2, 7\)"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals(net, case):
    held, cause = REFUSED[case]
    for call in (net, net.predict, net.trace):
        with pytest.raises(ValueError, match=cause):
            call(held)


def test_a_missing_value_is_nan_in_its_own_row(net, x):
    frame = frame_of_mixed_columns(x)
    frame.iloc[7, 4] = pd.NA
    assert_array_equal(np.isnan(net(frame)).any(1), np.arange(50) == 7)
