"""Measures the command-line tool on the "tab" network (16-32-16-1, sigmoid).

    python bench/interfaces/cli.py [BUILD_FOLDER]

Needs numpy, pandas, onnx and onnxruntime, a shared build, GNU time, and 3 GB in TMPDIR.
Each time is the best of several interleaved runs, with the files in the page cache.
"""

import argparse
import ctypes
import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

WIDTHS = [16, 32, 16, 1]
MILLION = 1_000_000

PANDAS_SCRIPT = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime, pandas
x = pandas.read_csv(sys.argv[2], dtype="float32").to_numpy()
(y,) = onnxruntime.InferenceSession(sys.argv[1]).run(None, {"v0": x})
pandas.DataFrame(y).to_csv(sys.argv[3], index=False, header=False)
"""


def write_model(path: Path) -> None:
    random = np.random.default_rng(0)
    nodes, weights = [], []
    for i, (inputs, outputs) in enumerate(itertools.pairwise(WIDTHS)):
        for name, shape in [(f"w{i}", (inputs, outputs)), (f"b{i}", (1, outputs))]:
            values = random.normal(0, inputs**-0.5, shape).astype(np.float32)
            weights.append(numpy_helper.from_array(values, name))
        nodes.append(helper.make_node("Gemm", [f"v{i}", f"w{i}", f"b{i}"], [f"z{i}"]))
        nodes.append(helper.make_node("Sigmoid", [f"z{i}"], [f"v{i + 1}"]))
    first, last = (
        helper.make_tensor_value_info(f"v{i}", onnx.TensorProto.FLOAT, ["rows", WIDTHS[i]])
        for i in [0, len(WIDTHS) - 1]
    )
    graph = helper.make_graph(nodes, "tab", [first], [last], weights)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def write_table(path: Path, header: str, block: str, repeats: int) -> None:
    with path.open("w") as file:
        file.write(header)
        file.writelines([block] * repeats)


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True)


def best_times(jobs: list[Callable[[], object]], rounds: int, outputs: list[Path]) -> list[float]:
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for path in outputs:
            path.unlink(missing_ok=True)
        for i, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[i] = min(best[i], time.perf_counter() - start)
    return best


def race_csv(tool: Path, model: Path, table: Path) -> None:
    ours, theirs = table.with_name("ours.csv"), table.with_name("theirs.csv")
    tool_time, script_time = best_times(
        [
            lambda: run(tool, "run", "-q", model, table, "-o", ours),
            lambda: run(sys.executable, "-c", PANDAS_SCRIPT, model, table, theirs),
        ],
        3,
        [ours, theirs],
    )
    np.testing.assert_allclose(np.loadtxt(ours), np.loadtxt(theirs), atol=1e-5)
    print(
        f"{table.name}, a million rows: {tool_time:.3f} s; pandas and ONNX Runtime "
        f"{script_time:.3f} s; ratio {tool_time / script_time:.2f} (target: at most 0.5)"
    )


def race_npy(build: Path, model: Path, array: Path) -> None:
    library = ctypes.CDLL(str(build / "libfwdprop.so"))
    library.fp_forward.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_size_t, ctypes.c_void_p]
    net = ctypes.c_void_p()
    if library.fp_network_load(bytes(model), None, ctypes.byref(net)) != 0:
        sys.exit("the model did not load")
    x = np.load(array)
    y = np.ones((len(x), WIDTHS[-1]), np.float32)
    output, copies = array.with_name("y.npy"), [array.with_name(f"copy{i}") for i in "xy"]
    tool_time, call_time, *copy_times = best_times(
        [
            lambda: run(build / "fwdprop", "run", "-q", model, array, "-o", output),
            lambda: library.fp_forward(net, x.ctypes.data, len(x), y.ctypes.data),
            lambda: run("cp", "--reflink=never", array, copies[0]),
            lambda: run("cp", "--reflink=never", output, copies[1]),
        ],
        7,
        [output, *copies],
    )
    library.fp_network_free(net)
    np.testing.assert_allclose(np.load(output), y, atol=1e-6)
    print(
        f".npy to .npy, {len(x):,} rows: {tool_time:.3f} s; library call {call_time:.3f} s, "
        f"copying {sum(copy_times):.3f} s; ratio {tool_time / (call_time + sum(copy_times)):.2f} "
        "(target: at most 1.3)"
    )


def report_memory(tool: Path, model: Path, data: Path) -> None:
    # GNU time, because a child of this process would start with its peak.
    peak = data.with_name("peak")
    output = data.with_stem("scores")
    run("time", "-f", "%M", "-o", peak, tool, "run", "-q", model, data, "-o", output)
    megabytes = int(peak.read_text()) * 1024 / 1e6
    print(f"{data.suffix}, ten million rows: peak memory {megabytes:.1f} MB (target: under 100)")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the command-line tool.")
    parser.add_argument("build", nargs="?", type=Path, default="build")
    build = parser.parse_args().build.resolve()
    tool = build / "fwdprop"
    x = np.random.default_rng(1).normal(size=(MILLION // 10, WIDTHS[0]))
    header = ",".join(f"x{i}" for i in range(WIDTHS[0])) + "\n"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = folder / "tab.onnx"
        write_model(model)
        for style, values in [("float64", x), ("float32", x.astype("f4")), ("rounded", x.round(3))]:
            block = "".join(",".join(row) + "\n" for row in values.astype(str).tolist())
            table = folder / f"{style}.csv"
            write_table(table, header, block, 10)
            race_csv(tool, model, table)
            table.unlink()
        write_table(table, header, block, 100)
        report_memory(tool, model, table)
        table.unlink()
        array = folder / "x.npy"
        for repeats in [10, 100]:
            np.save(array, np.tile(x.astype("f4"), (repeats, 1)))
            race_npy(build, model, array)
        report_memory(tool, model, array)


if __name__ == "__main__":
    main()
