import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


class Tool:
    """Runs the program in a scratch folder."""

    root = ROOT
    path = Path(os.environ.get("FWDPROP_CLI", ROOT / "build" / "fwdprop")).resolve()

    def __init__(self, folder):
        self.folder = folder

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [self.path, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, **{**pipes, **options})

    def finish(self, *arguments, data=b"", **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(data.encode() if isinstance(data, str) else data, timeout=60)
        return process.returncode, (out or b"").decode(), err.decode(errors="replace")

    def output(self, *arguments, **options):
        status, out, err = self.finish(*arguments, **options)
        assert (status, err) == (0, "")
        return out

    def error(self, *arguments, status=1, **options):
        actual, _, err = self.finish(*arguments, **options)
        assert actual == status, err
        assert err.startswith("fwdprop: ")
        return err

    def model(self, name="model.json", **description):
        (self.folder / name).write_text(json.dumps(description))
        return name

    def onnx(self, graph):
        onnx = pytest.importorskip("onnx")
        versions = '<ir_version: 8, opset_import: ["" : 17, "ai.onnx.ml" : 2]>'
        onnx.save(onnx.parser.parse_model(versions + graph), self.folder / "m.onnx")
        return "m.onnx"

    def identity(self, width, **description):
        """A model that gives back its input, so that the output shows what was read."""
        return self.model(layers=[{"weights": np.eye(width).tolist()}], **description)


@pytest.fixture
def tool(tmp_path):
    return Tool(tmp_path)
