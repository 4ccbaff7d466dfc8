"""State dicts as the safetensors library writes them."""

import json

import fwdprop
import numpy as np
import pytest
from safetensors.numpy import save


def state_dict(*layers, dtype=np.float32):
    """Each layer is (name, inputs, outputs)."""
    random = np.random.default_rng(1)
    tensors = {}
    for name, inputs, outputs in layers:
        tensors[f"{name}.weight"] = random.normal(size=(outputs, inputs)).astype(dtype)
        tensors[f"{name}.bias"] = random.normal(size=outputs).astype(dtype)
    return tensors


@pytest.fixture
def load(tmp_path):
    def load(tensors, ties=None, **options):
        path = tmp_path / "model.safetensors"
        if not isinstance(tensors, bytes):
            # As safetensors.torch.save_model does: {dropped name: kept name}.
            kept = {name: tensor for name, tensor in tensors.items() if name not in (ties or {})}
            tensors = save(kept, {"format": "pt"} | (ties or {}))
        path.write_bytes(tensors)
        return fwdprop.load(path, **options)

    return load


def check(net, tensors, names):
    x = y = np.random.default_rng(2).normal(size=(5, net.input_width)).astype(np.float32)
    for name in names:
        weight = tensors[f"{name}.weight"].astype(np.float64)
        y = np.tanh(y @ weight.T + tensors.get(f"{name}.bias", 0))
    np.testing.assert_allclose(net(x), y, atol=1e-4)


@pytest.mark.parametrize(
    "layers",
    [
        [(str(2 * i), 3, 3) for i in range(7)],
        [("net.fc9", 3, 3), ("net.fc010", 3, 3), ("net.fc11", 3, 3)],
        [(f"blocks.{i}.fc{j}", 3, 3) for i in (1, 2, 10) for j in (1, 2)],
        [("input", 4, 6), ("hidden", 6, 5), ("classifier", 5, 2)],
        [("stem", 4, 6), ("fc1", 6, 6), ("fc2", 6, 6), ("head", 6, 2)],
        [("fc1", 4, 6), ("bottleneck", 6, 3), ("fc2", 3, 2)],
        [("up3", 2, 3), ("up2", 3, 4), ("up1", 4, 5)],
    ],
    ids=lambda layers: ",".join(name for name, _, _ in layers),
)
def test_the_order_comes_from_numbers_and_widths(load, layers):
    tensors = state_dict(*layers)
    check(load(tensors, activations=["tanh"] * len(layers)), tensors, [row[0] for row in layers])


@pytest.mark.parametrize(
    "layers",
    [
        [("encoder", 8, 2), ("decoder", 2, 8)],
        [("encoder.0", 8, 4), ("encoder.2", 4, 2), ("decoder.0", 2, 4), ("decoder.2", 4, 8)],
        [("input", 2, 4), ("middle", 4, 4), ("late", 4, 4), ("output", 4, 1)],
        [("fc1", 3, 3), ("fc01", 3, 3)],
    ],
)
def test_an_ambiguous_order_must_be_given(load, layers):
    tensors = state_dict(*layers)
    names = [name for name, _, _ in layers]
    with pytest.raises(fwdprop.ArgumentError, match=rf"order.*pass layers.*{names[0]} \("):
        load(tensors, activations=["tanh"] * len(names))
    check(load(tensors, activations=["tanh"] * len(names), layers=names), tensors, names)


def test_a_hopeless_search_ends(load):
    names = [a + b for a in "abcdefgh" for b in "abcdefgh"]
    tensors = state_dict(*((name, 1, 1) for name in names), ("apart", 2, 2))
    with pytest.raises(fwdprop.ArgumentError, match="pass layers"):
        load(tensors)


def test_layers_chooses_one_head(load):
    tensors = state_dict(("body", 3, 4), ("actor", 4, 2), ("critic", 4, 1))
    with pytest.raises(fwdprop.ArgumentError, match="one chain; pass layers"):
        load(tensors, activations=["tanh"] * 3)
    names = ["body", "critic"]
    check(load(tensors, activations=["tanh"] * 2, layers=names), tensors, names)
    with pytest.raises(fwdprop.ArgumentError, match='"value".*choose from actor, body, critic'):
        load(tensors, activations=["tanh"] * 2, layers=["body", "value"])
    with pytest.raises(fwdprop.ArgumentError, match='layer "body": mismatched widths'):
        load(tensors, activations=["tanh"] * 2, layers=["actor", "body"])


@pytest.mark.parametrize("activations", [None, ["relu"], ["relu"] * 3])
def test_each_layer_needs_an_activation(load, activations):
    with pytest.raises(
        fwdprop.ArgumentError, match=r"pass activations.*0 \(3 to 4\), 2 \(4 to 1\)"
    ):
        load(state_dict(("0", 3, 4), ("2", 4, 1)), activations=activations)


def test_left_over_tensors_are_never_dropped_unasked(load):
    tensors = state_dict(("0", 3, 4), ("2", 4, 1)) | {"3.weight": np.ones(4, np.float32)}
    with pytest.raises(fwdprop.UnsupportedError, match=r"no linear layer: 3\.weight.*pass layers"):
        load(tensors, activations=["tanh"] * 2)
    check(load(tensors, activations=["tanh"] * 2, layers=["0", "2"]), tensors, ["0", "2"])
    tensors["0.weight_scale"] = np.ones(1, np.float32)
    with pytest.raises(fwdprop.UnsupportedError, match=r"0\.weight_scale"):
        load(tensors, activations=["tanh"] * 2, layers=["0", "2"])


@pytest.mark.parametrize("prefix", ["", "net."])
@pytest.mark.parametrize("part", ["weight", "running_mean"])
def test_layers_cannot_skip_a_module_of_a_sequential(load, prefix, part):
    names = [f"{prefix}0", f"{prefix}10"]
    tensors = state_dict((names[0], 3, 4), (names[1], 4, 1))
    tensors[f"other.2.{part}"] = np.ones(4, np.float32)
    check(load(tensors, activations=["tanh"] * 2, layers=names), tensors, names)
    tensors[f"{prefix}2.{part}"] = np.ones(4, np.float32)
    with pytest.raises(fwdprop.UnsupportedError, match=rf'"{prefix}2\.{part}".*between'):
        load(tensors, activations=["tanh"] * 2, layers=names)


@pytest.mark.parametrize(
    "layers, ties",
    [
        ([("0", 3, 4), ("2", 4, 4)], {"2.bias": "0.bias"}),
        ([("0", 3, 3), ("2", 3, 3), ("4", 3, 1)], {"2.weight": "0.weight", "2.bias": "0.bias"}),
        ([("0", 3, 4), ("2", 4, 3), ("4", 3, 4)], {"4.weight": "0.weight"}),
        ([("0", 5, 2), ("2", 2, 5)], {"2.weight": "0.weight"}),
    ],
    ids=["bias", "layer", "weight", "transposed weight"],
)
@pytest.mark.parametrize("is_named", [False, True])
def test_tied_tensors(load, layers, ties, is_named):
    tensors = state_dict(*layers)
    for name, kept in ties.items():
        is_same = tensors[name].shape == tensors[kept].shape
        tensors[name] = tensors[kept] if is_same else tensors[kept].T
    names = [name for name, _, _ in layers]
    net = load(tensors, ties, activations=["tanh"] * len(names), layers=names if is_named else None)
    check(net, tensors, names)


def test_a_module_with_two_names_runs_once(load):
    tensors = state_dict(("fc1", 3, 4), ("fc2", 4, 2))
    del tensors["fc2.bias"]
    ties = {"net.0.weight": "fc1.weight", "net.0.bias": "fc1.bias", "net.2.weight": "fc2.weight"}
    check(load(tensors, ties, activations=["tanh"] * 2), tensors, ["fc1", "fc2"])


@pytest.mark.parametrize("count", [1, 2])
def test_doubtful_ties_are_refused(load, count):
    square = state_dict(("0", 3, 3), ("2", 3, 3))
    for tensors in [square, state_dict(("0", 5, 2))]:
        with pytest.raises(fwdprop.UnsupportedError, match=r'"2\.weight" is tied.*save_file'):
            load(tensors, {"2.weight": "0.weight"}, activations=["tanh"] * count)
    with pytest.raises(fwdprop.FormatError, match=r'"2\.bias" must have the shape'):
        load(state_dict(("0", 3, 4), ("2", 4, 2)), {"2.bias": "0.bias"})
    with pytest.raises(fwdprop.UnsupportedError, match=r"no linear layer: norm\.bias"):
        load(square, {"norm.bias": "0.bias"})


@pytest.mark.parametrize(
    "weight, bias, activation, message",
    [
        ([1e45, 1], 1, "identity", r'"fc\.weight" holds 1e\+45'),
        ([1, 1], -1e45, "identity", r'"fc\.bias" holds -1e\+45'),
        ([1e-50, 0], 0, "identity", r'"fc\.weight" holds 1e-50'),
        ([1, 1], 1e-300, "log", r'"fc\.bias" holds 1e-300'),
    ],
)
def test_what_float32_cannot_represent_is_refused(load, weight, bias, activation, message):
    tensors = {"fc.weight": np.float64([weight]), "fc.bias": np.float64([bias])}
    with pytest.raises(fwdprop.UnsupportedError, match=message):
        load(tensors, activations=[activation])


def test_tiny_weights_among_ordinary_ones_load(load):
    tensors = {"fc.weight": np.float64([[0.5, 1e-300]]), "fc.bias": np.float64([1e-60])}
    check(load(tensors, activations=["tanh"]), tensors, ["fc"])


def test_other_networks_are_refused(load):
    with pytest.raises(fwdprop.UnsupportedError, match=r"no linear layer.*conv\.weight"):
        load({"conv.weight": np.ones((2, 1, 3, 3), np.float32)})
    with pytest.raises(fwdprop.UnsupportedError, match="is I8"):
        load(state_dict(("fc", 3, 4), dtype=np.int8), activations=["tanh"])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_precisions_and_a_missing_bias(load, dtype):
    tensors = state_dict(("0", 70, 65), ("2", 65, 2), dtype=dtype)
    del tensors["2.bias"]
    check(load(tensors, activations=["tanh"] * 2), tensors, ["0", "2"])


def test_bfloat16(load):
    weight = np.array([[0.5, -1.25, 3]], np.float32)
    entry = {"dtype": "BF16", "shape": [1, 3], "data_offsets": [0, 6]}
    header = json.dumps({"fc.weight": entry}).encode()
    data = (weight.view(np.uint32) >> 16).astype(np.uint16).tobytes()
    net = load(len(header).to_bytes(8, "little") + header + data, activations=["tanh"])
    check(net, {"fc.weight": weight}, ["fc"])
