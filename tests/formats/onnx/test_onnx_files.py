"""Files that are not models, external data, and files that ask for too much."""

import os
import pickle
import shutil
import threading

import fwdprop
import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx_graphs import Graph, assert_refused, load

X = np.arange(8, dtype=np.float32).reshape(2, 4)


def small_model():
    g = Graph()
    return g.model(g.dense(g.Relu(g.dense(g.input(["n", 4]), 4, 3)), 3, 2))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"PK\x03\x04archive/data.pkl", "PyTorch checkpoint.*export"),
        (pickle.dumps({"weights": [1]}), "pickle"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"\n\n<!DOCTYPE html>", "HTML"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b"a,b\n1,2\n", "not an ONNX, safetensors or JSON model"),
        (small_model().SerializeToString()[:60], "truncated"),
    ],
)
def test_other_files_are_named_for_what_they_are(tmp_path, content, message):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(fwdprop.FormatError, match=f"model.onnx: .*{message}"):
        fwdprop.load(tmp_path / "model.onnx")


def test_paths_that_are_not_files(tmp_path):
    for path, message in [(tmp_path / "no", "no: .*No such file"), (tmp_path, "folder")]:
        with pytest.raises(fwdprop.FileError, match=message):
            fwdprop.load(path)


@pytest.mark.parametrize("size", [3 << 30, 6 << 30])
def test_a_huge_file_is_refused_unread(tmp_path, size):
    (tmp_path / "huge").write_bytes(b"\x08")
    os.truncate(tmp_path / "huge", size)
    with pytest.raises(fwdprop.LimitError, match="GiB"):
        fwdprop.load(tmp_path / "huge")


def test_a_pipe(tmp_path):
    g = Graph()
    model = g.model(g.dense(g.input(["n", 4]), 4, 20_000))
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(
        target=(tmp_path / "pipe").write_bytes, args=[model.SerializeToString()]
    )
    writer.start()
    assert np.array_equal(fwdprop.load(tmp_path / "pipe")(X), load(model)(X))
    writer.join()


@pytest.mark.parametrize("option", ["activations", "layers"])
def test_options_for_another_format(option):
    assert_refused(small_model(), f"`{option}` is for safetensors", **{option: ["relu"]})


def test_every_truncation_is_refused():
    model = small_model()
    del model.opset_import[1:]
    data = model.SerializeToString()
    for size in range(len(data)):
        with pytest.raises(fwdprop.FormatError):
            fwdprop.load(data[:size])


@pytest.fixture
def external(tmp_path):
    """The path of a model whose weights are in sub/weights.bin."""
    path = tmp_path / "model" / "model.onnx"
    (path.parent / "sub").mkdir(parents=True)
    options = {"location": "sub/weights.bin", "size_threshold": 0}
    onnx.save(small_model(), path, save_as_external_data=True, **options)
    return path


def set_entry(path, key, value):
    model = onnx.load(path, load_external_data=False)
    for entry in model.graph.initializer[0].external_data:
        if entry.key == key:
            entry.value = value
    path.write_bytes(model.SerializeToString())


def assert_loads(path):
    assert np.array_equal(fwdprop.load(path)(X), load(small_model())(X))


def test_external_data(external, monkeypatch):
    assert_loads(external)
    monkeypatch.chdir(external.parent)
    assert_loads("model.onnx")
    with pytest.raises(fwdprop.ArgumentError, match="by its path"):
        fwdprop.load(external.read_bytes())


def test_a_link_to_the_model(external, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "link.onnx").symlink_to(external)
    assert_loads(tmp_path / "other" / "link.onnx")


def test_a_download_cache_of_links_to_blobs(external, tmp_path):
    (tmp_path / "blobs").mkdir()
    for path, blob in [(external, "1a"), (external.parent / "sub" / "weights.bin", "2b")]:
        path.rename(tmp_path / "blobs" / blob)
        path.symlink_to(os.path.relpath(tmp_path / "blobs" / blob, path.parent))
    assert_loads(external)


@pytest.mark.parametrize("route", ["parent", "absolute", "linked file", "linked folder"])
def test_external_data_never_comes_from_outside(external, tmp_path, route):
    # The name starts like that of the model's folder.
    outside = shutil.copytree(external.parent / "sub", tmp_path / "model2")
    (external.parent / "file").symlink_to(outside / "weights.bin")
    (external.parent / "folder").symlink_to(outside)
    locations = {
        "parent": "sub/../../model2/weights.bin",
        "absolute": str(outside / "weights.bin"),
        "linked file": "file",
        "linked folder": "folder/weights.bin",
    }
    set_entry(external, "location", locations[route])
    with pytest.raises(fwdprop.FormatError, match="outside the model's folder"):
        fwdprop.load(external)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("location", "gone.bin", '"gone.bin".*No such file'),
        ("location", "sub", "not a regular file"),
        ("location", "pipe", "not a regular file"),
        ("location", "pointer", "git lfs pull"),
        ("location", "sub/weights.bin\0", "no valid location"),
        ("offset", "90", "truncated"),
        ("offset", "9" * 30, "truncated"),
        ("offset", "-1", "not a size"),
        ("length", "4", "needs 48 bytes"),
    ],
)
def test_bad_external_data(external, key, value, message):
    os.mkfifo(external.parent / "pipe")
    (external.parent / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n" * 3)
    set_entry(external, key, value)
    with pytest.raises(fwdprop.Error, match=message):
        fwdprop.load(external)


def test_one_external_file_does_not_count_for_many(tmp_path):
    np.zeros((500, 500), np.float32).tofile(tmp_path / "w")
    g = Graph()
    y = g.input(["n", 500])
    for i in range(200):
        tensor = TensorProto(dims=[500, 500], data_type=TensorProto.FLOAT, data_location="EXTERNAL")
        tensor.external_data.add(key="location", value="./" * i + "w")
        y = g.MatMul(y, tensor)
    (tmp_path / "model.onnx").write_bytes(g.model(y).SerializeToString())
    with pytest.raises(fwdprop.LimitError, match="expands"):
        fwdprop.load(tmp_path / "model.onnx")


def declared(*dims):
    return TensorProto(dims=dims, data_type=TensorProto.FLOAT)


def test_weights_that_many_layers_use_are_held_once():
    g = Graph()
    weights = g.constant(np.eye(400, dtype=np.float32)[::-1])
    y = g.input(["n", 400])
    for _ in range(2001):
        y = g.MatMul(y, weights)
    net = load(g.model(y))
    assert net(np.arange(400)).tolist() == list(range(400))[::-1]
    assert len(net.to_bytes()) < 5_000_000


def doubling(g, x):
    for _ in range(60):
        x = g.Concat(x, x, axis=1)
    return x


def cycle(g, x):
    return g.Add(x, g.Relu("loop"), outputs=["loop"])


HOSTILE = {
    "limit of .* elements": lambda g, x: g.MatMul(x, declared(2**32, 2**32)),
    "needs 4000000 bytes": lambda g, x: g.MatMul(x, declared(4, 250_000)),
    "width of 0": lambda g, x: g.MatMul(x, declared(4, 0)),
    "the size -4": lambda g, x: g.MatMul(x, declared(-4, -1)),
    "^ConstantOfShape.*expands": lambda g, x: g.MatMul(x, g.ConstantOfShape([4, 2**27])),
    "^Range.*expands": lambda g, x: g.Gather(x, g.Range(0, 2**29, 1)),
    "^Tile.*limit": lambda g, x: g.Tile(x, [1, 2**28]),
    r'^MatMul \(output "v5"\).*expands': lambda g, x: g.Add(
        x, g.MatMul(square := g.ConstantOfShape([1500, 1500]), g.Neg(g.Identity(square)))
    ),
    "^Concat.*limit": doubling,
    "9 axes": lambda g, x: g.Reshape(x, [1] * 8 + [-1]),
    "overflows": lambda g, x: g.Reshape(x, [2**62, 2**62]),
    "divides by zero": lambda g, x: g.Reshape(x, g.Div([1], [0])),
    "index 4 is outside": lambda g, x: g.Gather(x, [4], axis=1),
    "depends on itself": cycle,
    'defines "nothing"': lambda g, x: g.Add(x, "nothing"),
    "defined twice": lambda g, x: g.Relu(x, outputs=["x"]),
    r'"a\?\[31m"': lambda g, x: g.Add(x, "a\x1b[31m"),
}


@pytest.mark.parametrize("message", HOSTILE)
def test_hostile_graph(message):
    g = Graph()
    assert_refused(g.model(HOSTILE[message](g, g.input(["n", 4]))), message)


@pytest.mark.parametrize(
    ("width", "message"), [(0, "width of 0"), (2**21, "limit"), (2**62, "limit")]
)
def test_declared_input_width(width, message):
    g = Graph()
    assert_refused(g.model(g.Relu(g.input(["n", width]))), message)


def field(number, payload):
    size, length = len(payload), b""
    while size >= 128:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def test_deep_nesting_and_empty_messages():
    graph = b""
    for _ in range(5000):
        graph = field(1, field(5, field(6, graph)))
    with pytest.raises(fwdprop.FormatError, match="no outputs"):
        fwdprop.load(field(7, graph))
    with pytest.raises(fwdprop.LimitError, match="expands"):
        fwdprop.load(field(7, field(5, b"") * 500_000))
