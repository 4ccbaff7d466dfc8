"""Exports by other people and tools, run where they lie beside the checkout."""

import json
from pathlib import Path

import fwdprop
import numpy as np
import pytest
from onnx_graphs import ENGINES, assert_near

MODELS = Path(__file__).resolve().parents[4] / "shared" / "models"
pytestmark = pytest.mark.skipif(not MODELS.is_dir(), reason=f"there is no folder {MODELS}")


def cases(*folders):
    found = sorted(path for name in folders for path in (MODELS / name).glob("*/case.json"))
    return [pytest.param(path.parent, id=path.parent.name) for path in found]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("folder", cases("made", "public"))
def test_matches_its_expected_output(folder, engine):
    case = json.loads((folder / "case.json").read_text())
    x = np.load(folder / "input.npy")
    if "activations" in case:
        path, choices = folder / "model.safetensors", [{"activations": case["activations"]}]
    else:
        path, choices = folder / "model.onnx", [{"outputs": [case["output"]]}]
        if not list(folder.glob("expected_*.npy")):
            choices.append({})
    for options in choices:
        net = fwdprop.load(path, engine=engine, **options)
        assert_near(net(x), np.load(folder / "expected.npy"))
        if "labels" in case:
            if net.decision is None:
                net = fwdprop.load(path, engine=engine, decision="argmax", **options)
            assert net.predict(x).tolist() == case["labels"]
    for other in folder.glob("expected_*.npy"):
        net = fwdprop.load(path, engine=engine, outputs=[other.stem.removeprefix("expected_")])
        assert_near(net(x), np.load(other))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("folder", cases("quantised"))
def test_a_quantised_model_matches(folder, engine):
    tolerance = json.loads((folder / "case.json").read_text())["tolerance"]
    net = fwdprop.load(folder / "model.onnx", engine=engine)
    assert_near(net(np.load(folder / "input.npy")), np.load(folder / "expected.npy"), tolerance)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("folder", cases("blocks", "public_blocks"))
def test_a_model_of_other_blocks_matches_before_and_after_saving(folder, engine):
    case = json.loads((folder / "case.json").read_text())
    x, expected = np.load(folder / "input.npy"), np.load(folder / "expected.npy")
    options = {"outputs": case["outputs"], "deterministic": case.get("deterministic", False)}
    net = fwdprop.load(folder / "model.onnx", engine=engine, **options)
    for each in (net, fwdprop.load(net.to_bytes(), engine=engine)):
        assert_near(each(x[0]), expected[0])
        assert_near(each(np.tile(x, (20, 1))), np.tile(expected, (20, 1)))


@pytest.mark.parametrize("folder", cases("refuse"))
def test_is_refused_for_its_operator(folder):
    operator = json.loads((folder / "case.json").read_text())["unsupported_op"]
    with pytest.raises(fwdprop.Error, match=rf"model\.onnx: {operator} \("):
        fwdprop.load(folder / "model.onnx")
