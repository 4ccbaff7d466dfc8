"""Classes are the file's own, and are claimed only where they are known."""

import numpy as np
import pytest


@pytest.mark.parametrize(
    "nodes, row, expected",
    [
        ("y = Identity(z) label = ArgMin<axis=1, keepdims=0>(z)", "1,2,3,4", 0),
        ("y = Sigmoid(z) label = ArgMax<axis=1, keepdims=0>(z)", "18,25,40,0", 2),
    ],
)
def test_computed_classes(tool, nodes, row, expected):
    model = tool.onnx(f"g (float[N,4] z) => (float[N,4] y, int64[N] label) {{ {nodes} }}")
    scores = tool.output("run", model, data=row)
    assert tool.output("run", model, "--labels", data=row) == f"{expected}\n"
    assert tool.output("run", model, "--labels", "--scores", data=row) == f"{expected},{scores}"
    assert tool.output("trace", model, "--units", data=row).endswith(f"Class: {expected}\n")
    assert "Class:       computed" in tool.output("info", model)


def test_computed_labels_index_by_class_in_every_column(tool):
    model = tool.onnx("""g (float[N,2] p) => (float[N,2] y, bool[N,2] label) <float bar = {0.8}>
        { y = Abs(p) label = Greater(y, bar) }""")
    run = ["run", model, "--labels", "--class-names"]
    out = tool.output(*run, "no,yes", "--scores", "--write-header", data="0.9,0.6\n")
    assert out == "label_1,label_2,y_1,y_2\nyes,no,0.9,0.6\n"
    assert "need CSV" in tool.error(*run, "no,yes", "-o", "y.npy", data="0.9,0.6\n")
    tool.output(*run, "-1,7", "-o", "y.npy", data="0.9,0.6\n")
    assert np.load(tool.folder / "y.npy").tolist() == [[7, -1]]


def test_raw_scores_have_a_class_only_when_asked(tool):
    model = tool.identity(3)
    assert "Class:       not stated" in tool.output("info", model)
    assert "Class" not in tool.output("trace", model, "--units", data="1,5,2\n")
    assert tool.output("run", model, "--labels", data="1,5,2\n") == "1\n"
    assert "the largest output" in tool.output("info", model, "--decision", "argmax")
    assert tool.output("run", model, "-l", "--class-names", "a,b,c", data="1,5,2\n") == "b\n"
    assert tool.output("run", model, "-l", "--decision", "sign", data="1,-5,2\n") == "1,0,1\n"


def test_classes_that_cannot_be_computed_are_explained(tool):
    model = tool.onnx("""g (float[N,2] z) => (float[N,2] y, int64[N] label)
        { y = Abs(z) half = Trilu(y) label = ArgMax<axis=1, keepdims=0>(half) }""")
    assert "Trilu" in tool.error("run", model, "--labels", data="1,2\n")
    assert "Trilu" in tool.output("info", model)
    assert tool.output("run", model, "--labels", "--decision", "argmax", data="1,2\n") == "1\n"
