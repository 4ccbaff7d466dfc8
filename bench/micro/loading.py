"""Time the loading of ONNX files, and measure its peak memory.

The targets: 1 MB loads in under 2 ms; time grows in proportion to size and to the number of
layers; 400 MB peaks under 3 times the file. Needs the fwdprop and onnx packages.
"""

import multiprocessing
import re
import tempfile
import time
from pathlib import Path

import fwdprop
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

# Name, width, layers, whether the data is external, loads.
CASES = [
    ("1 MB", 256, 4, False, 200),
    ("1 MB, external data", 256, 4, True, 200),
    ("40 MB", 1000, 10, False, 5),
    ("400 MB", 3162, 10, False, 3),
    ("400 MB, external data", 3162, 10, True, 3),
    ("400 MB, one layer", 10_000, 1, False, 3),
    ("1,000 layers", 8, 1_000, False, 20),
    ("10,000 layers", 8, 10_000, False, 10),
]


def write_model(path: Path, width: int, layers: int, is_external: bool) -> None:
    """Write Gemm and Relu layers with transposed weights, as PyTorch does."""
    weights = np.random.default_rng(0).random((width, width), np.float32)
    nodes, tensors = [], []
    for i in range(layers):
        nodes.append(helper.make_node("Gemm", [f"a{i}", f"w{i}", f"b{i}"], [f"z{i}"], transB=1))
        nodes.append(helper.make_node("Relu", [f"z{i}"], [f"a{i + 1}"]))
        tensors.append(numpy_helper.from_array(weights, f"w{i}"))
        tensors.append(numpy_helper.from_array(weights[0], f"b{i}"))
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", width])
        for name in ("a0", f"a{layers}")
    )
    model = helper.make_model(helper.make_graph(nodes, "loading", [x], [y], tensors))
    onnx.save(model, path, save_as_external_data=is_external, location="weights")


def memory_bytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def measure(path: Path, loads: int) -> tuple[list[float], int]:
    """Return the seconds of each load, and how far the first raised the peak memory."""
    resident = memory_bytes("VmRSS")
    seconds, peak = [], 0
    for _ in range(loads):
        start = time.perf_counter()
        net = fwdprop.load(path)
        seconds.append(time.perf_counter() - start)
        peak = peak or memory_bytes("VmHWM") - resident
        del net
    return seconds, peak


def main() -> None:
    print(f"{'model':24}{'MB':>8}{'first ms':>10}{'best ms':>10}{'ms/MB':>8}{'peak/file':>11}")
    for name, width, layers, is_external, loads in CASES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.onnx"
            write_model(path, width, layers, is_external)
            size = sum(file.stat().st_size for file in Path(folder).iterdir())
            # A new process, so that its peak is that of this load alone.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, peak = pool.apply(measure, (path, loads))
        first, best, megabytes = 1e3 * seconds[0], 1e3 * min(seconds), size / 1e6
        print(
            f"{name:24}{megabytes:8.1f}{first:10.2f}{best:10.2f}"
            f"{best / megabytes:8.2f}{peak / size:11.2f}"
        )


if __name__ == "__main__":
    main()
