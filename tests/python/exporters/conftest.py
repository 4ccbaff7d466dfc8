"""scripts/test-exporters runs the files here, whose names keep them from pytest's own search."""

import re
from pathlib import Path

import fwdprop
import numpy as np
import onnx
import pytest

PAGE = (Path(__file__).parents[3] / "docs" / "converting.md").read_text()


@pytest.fixture
def exported(tmp_path, monkeypatch):
    """Runs a framework's line of the docs' table with the given names, and loads its file."""
    monkeypatch.chdir(tmp_path)

    def run(framework, feature_names=None, **names):
        (line,) = re.findall(rf"^\| {re.escape(framework)} \| `(.*?)` \|", PAGE, re.MULTILINE)
        exec(line, {"np": np, "onnx": onnx, **names})
        return fwdprop.load("model.onnx", feature_names=feature_names)

    return run
