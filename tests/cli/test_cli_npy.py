import io
import os

import numpy as np
import pytest


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode()


def with_shape(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


def score(tool, width, data, *options, piped=False):
    (tool.folder / "in").write_bytes(data)
    source = "-" if piped else "in"
    tool.output("run", tool.identity(width), source, "-o", "out.npy", *options, data=data * piped)
    return np.load(tool.folder / "out.npy")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "kind",
    ["f2", "f4", "f8", ">f2", ">f4", ">f8", "i1", "i2", ">i4", "i8", "u1", ">u2", "u4", "u8", "?"],
)
def test_types_and_orders(tool, kind, order):
    x = np.arange(-7, 8).reshape(5, 3).astype(kind, order=order)
    y = score(tool, 3, npy_bytes(x))
    assert y.dtype == np.float32
    assert np.array_equal(y, x.astype(np.float32))


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind", ["f4", "f8"])
def test_many_batches(tool, kind, order, piped):
    x = np.random.default_rng(0).normal(size=(200_003, 3)).astype(kind, order=order)
    assert np.array_equal(score(tool, 3, npy_bytes(x), piped=piped), x.astype(np.float32))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "shape, width", [((), 1), ((4,), 1), ((4,), 4), ((0, 4), 4), ((5, 2, 3, 4), 24)]
)
def test_shapes(tool, shape, width, order):
    x = np.arange(np.prod(shape), dtype="f4").reshape(shape).copy(order)
    assert np.array_equal(score(tool, width, npy_bytes(x)), x.reshape(-1, width))


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_versions(tool, version):
    assert score(tool, 2, npy_bytes(np.array([[1, 2]]), version)).tolist() == [[1, 2]]


@pytest.mark.parametrize("order", "CF")
def test_chosen_and_kept_columns(tool, order):
    data = npy_bytes(np.array([[2**60 + 1, 5, 6], [-3, 7, 8]], order=order))
    out = tool.output("run", tool.identity(2), "-c", "3,2", "-k", "1", data=data)
    assert out == f"{2**60 + 1},6,5\n-3,8,7\n"


def test_a_kept_column_of_float16(tool):
    data = npy_bytes(np.array([[-0.375, 5]], np.float16))
    assert tool.output("run", tool.identity(1), "-c", "2", "-k", "1", data=data) == "-0.375,5\n"


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    "data, message",
    [
        (npy_bytes(np.ones((4, 3))), "shape (4, 3): 3 columns, but the model takes 2"),
        (npy_bytes(np.ones((4, 2)))[:-1], "cut short"),
        (npy_bytes(np.ones((4, 2), order="F"))[:-1], "cut short"),
        (npy_bytes(np.ones((4, 2))) * 2, "goes on after the array"),
        (npy_bytes(np.array([[1, np.inf], [1, 1e39]])), "row 2, column 2: 1e+39 is too large"),
        (npy_bytes(np.ones((1, 2), complex)), '"<c16"'),
        (npy_bytes(np.ones((1, 2), object)), '"|O"'),
        (npy_bytes(np.ones(2, "f4,f4")), "structured"),
        (with_shape((2**32, 2**32)), "too large"),
        (with_shape((1, 2**31)), "limit"),
        (with_shape((2**40, 2)), "cut short"),
        (with_shape((-1, 2)), "damaged"),
        (with_header("{'descr': '<f4'}"), "damaged"),
        (with_header(" " * 20000), "limit"),
        (b"\x93NUM", "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses(tool, data, message, piped):
    (tool.folder / "in").write_bytes(data)
    assert message in tool.error("run", tool.identity(2), "-" if piped else "in", data=data * piped)


def test_labels_are_saved_as_integers(tool):
    model = tool.identity(2, labels=[-4, 2**40])
    tool.output("run", model, "--labels", "-o", "out.npy", data="1,0\n0,1\n")
    assert np.load(tool.folder / "out.npy").tolist() == [-4, 2**40]
    assert "row 1 has no class" in tool.error("run", model, "-l", "-o", "x.npy", data="nan,0\n")
    model = tool.identity(2, labels=["a", "b"])
    assert "labels are text" in tool.error("run", model, "-l", "-o", "x.npy", data="1,0\n")


def test_writes_to_a_named_pipe(tool):
    os.mkfifo(tool.folder / "out.npy")
    with open(os.open(tool.folder / "out.npy", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        tool.output("run", tool.identity(2), "-o", "out.npy", data="1,2\n3,4\n")
        assert np.load(io.BytesIO(pipe.read())).tolist() == [[1, 2], [3, 4]]
