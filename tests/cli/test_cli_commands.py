"""The command line, the model options, trace and info, and the examples in the docs."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest


@pytest.fixture
def xor(tool):
    return tool.root / "examples" / "xor.json", tool.root / "examples" / "xor.csv"


def stage(trace, title):
    lines = re.search(rf"^{re.escape(title)}\n((?:  .*\n)+)", trace, re.M).group(1)
    return " / ".join(" ".join(line.split()) for line in lines.splitlines())


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "give a command"),
        ("walk m", 'unknown command "walk"'),
        ("run", "needs a MODEL"),
        ("info m extra", "one argument too many"),
        ("run m --colour", "unknown option --colour"),
        ("run m -zq", "unknown option -z"),
        ("run m -o", "-o needs a value"),
        ("run m --dot", "--dot is not an option of this command"),
        ("run m --threads -1", "--threads"),
        ("run m --engine steam", "steam"),
        ("run m --decision largest", "choose argmax"),
        ("run m -c a,,b", "empty item"),
        ("run m -k 1 -o y.npy", "need CSV output"),
    ],
)
def test_usage_mistakes(tool, words, message):
    assert message in tool.error(*words.split(), status=2)


def test_help_lists_the_documented_options(tool):
    documented = set(re.findall(r"--[a-z][a-z-]+", (tool.root / "docs" / "cli.md").read_text()))
    assert set(re.findall(r"--[a-z][a-z-]+", tool.output("run", "--help"))) == documented
    assert re.fullmatch(r"fwdprop \d+\.\d+\.\d+\n", tool.output("--version"))


def test_missing_files_are_named(tool, xor):
    assert "absent.onnx" in tool.error("run", "absent.onnx")
    assert "absent.csv: No such file" in tool.error("run", xor[0], "absent.csv")
    assert "Is a directory" in tool.error("run", xor[0], ".")
    assert "absent/y.csv" in tool.error("run", *xor, "-o", "absent/y.csv")


@pytest.mark.parametrize("engine", ["blas", "fused"])
def test_engine_and_threads(tool, xor, engine):
    options = ["--engine", engine, "--threads", "1"]
    y = np.array(tool.output("run", *xor, *options).split(), float)
    assert y == pytest.approx([0.5677, 0.5886, 0.5628, 0.5835], abs=5e-5)
    info = tool.output("info", xor[0], *options)
    assert re.search(rf"1000000  {engine} +1\n", info)


def test_safetensors_options(tool):
    header = json.dumps(
        {
            f"{name}.weight": {"dtype": "F32", "shape": [1, 1], "data_offsets": [at, at + 4]}
            for name, at in [("a", 0), ("b", 4)]
        }
    ).encode()
    content = len(header).to_bytes(8, "little") + header + np.float32([-2, 3]).tobytes()
    (tool.folder / "m.safetensors").write_bytes(content)
    run = ["run", "m.safetensors", "--activations", "relu,identity", "--layers"]
    assert tool.output(*run, "a,b", data="-1\n") == "6\n"
    assert tool.output(*run, "b,a", data="1\n") == "-6\n"


def test_onnx_ports_are_chosen_and_found_by_name(tool):
    tool.onnx("""g (float[N,1] a, float[N,1] b) => (float[N,1] gap, float[N,1] both)
        { gap = Sub(a, b) both = Add(a, b) }""")
    options = ["--outputs", "both,gap", "--write-header"]
    assert tool.output("run", "m.onnx", *options, data="b,note,a\n1,x,5\n") == "both,gap\n6,4\n"


def test_trace_of_the_xor_example(tool, xor):
    trace = tool.output("trace", *xor)
    assert stage(trace, "W1  (2, 3)") == "0.15 -0.25 0.2 / 0.4 0.1 -0.3"
    assert stage(trace, "Z1 = X W1 + b1  (4, 3)") == (
        "0.1 0 -0.1 / 0.5 0.1 -0.4 / 0.25 -0.25 0.1 / 0.65 -0.15 -0.2"
    )
    assert stage(trace, "A2 = sigmoid(Z2)  (4, 1)") == "0.5677 / 0.5886 / 0.5628 / 0.5835"


def test_units_of_the_receiver_bias_example(tool):
    files = [tool.root / "examples" / f"receiver_bias.{ending}" for ending in ["json", "csv"]]
    trace = tool.output("trace", *files, "--units", "--digits", "3")
    assert re.findall(r"I_(\d) = (\S+) +O_\1 = (\S+)", trace)[3:] == [
        ("4", "-0.7", "0.332"),
        ("5", "0.1", "0.525"),
        ("6", "-0.105", "0.474"),
    ]


@pytest.mark.parametrize("rows", [5, 43_649, 100_000])
def test_large_traces_show_their_ends(tool, rows):
    np.save(tool.folder / "x.npy", np.arange(rows * 6).reshape(rows, 6))
    trace = tool.output("trace", tool.identity(6), "x.npy", "--limit", "4")
    ends = [f"{n} {n + 1} ... {n + 4} {n + 5}" for n in [0, 6, rows * 6 - 12, rows * 6 - 6]]
    expected = " / ".join([*ends[:2], "...", *ends[2:]])
    assert stage(trace, f"A1 = Z1 = X W1 + b1  ({rows}, 6)") == expected


def test_dot_draws_units_when_small_and_steps_when_large(tool, xor):
    small = tool.output("trace", *xor, "--dot")
    assert re.search(r"u2 -> u5 .*>-0.3<", small) and re.search(r">0.3372.*>0.5835<", small)
    large = tool.output("trace", tool.identity(20), "--dot", data="1," * 20)
    assert "W1 (20, 20)" in large and "v0 -> v1" in large
    for graph in [small, large] if shutil.which("dot") else []:
        drawn = subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, text=True)
        assert (drawn.returncode, drawn.stderr) == (0, "")


def test_info(tool):
    info = tool.output("info", tool.identity(2, labels=["cat", "\x1b[2J"]))
    assert "Labels:      cat, \\x1b[2J\n" in info
    assert re.search(r"Vector unit: (avx512|avx2|neon|portable)\n", info)


def test_examples_in_the_docs(tool):
    """Each "$ command" prints the lines below it; a line of "[...]" stands for any."""
    (tool.folder / "examples").symlink_to(tool.root / "examples")
    environment = {**os.environ, "PATH": f"{tool.path.parent}:{os.environ['PATH']}"}
    page = (tool.root / "docs" / "cli.md").read_text()
    examples = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", page, re.M)
    assert len(examples) >= 6
    for command, expected in examples:
        shell = ["sh", "-c", f"exec 2>&1; {command}"]
        out = subprocess.run(shell, cwd=tool.folder, env=environment, capture_output=True).stdout
        # Scores are compared to five places, since the last bit depends on the vector unit.
        actual, expected = (re.sub(r"(\.\d{5})\d+", r"\1", t) for t in [out.decode(), expected])
        pattern = "(.*\n)*".join(map(re.escape, expected.split("[...]\n")))
        assert re.fullmatch(pattern, actual), f"{command}\n{actual}"


def test_a_sample_needs_deterministic(tool):
    model = tool.onnx("""g (float[N,2] mean) => (float[N,2] y) {
        noise = RandomNormalLike (mean)
        y = Add (mean, noise) }""")
    assert "deterministic" in tool.error("run", model, data="1,2\n")
    assert tool.output("run", model, "--deterministic", data="1,2\n") == "1,2\n"


def test_info_lists_the_metadata(tool):
    onnx = pytest.importorskip("onnx")
    path = tool.folder / tool.onnx("g (float[N,2] x) => (float[N,2] y) { y = Relu (x) }")
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"joints": "hip,knee", "note": "a\nb"})
    onnx.save(model, path)
    assert "Metadata:    joints = hip,knee\n             note = a\\x0ab\n" in tool.output(
        "info", path
    )
