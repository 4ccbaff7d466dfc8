import numpy as np
import pytest


def test_the_figures_are_those_of_running_each_precision(tool):
    random = np.random.default_rng(0)
    layer = {"weights": random.normal(size=(128, 128)).tolist()}
    model = tool.model(layers=[layer], labels=list(range(128)))
    x = random.normal(size=(1000, 128)).round(3)
    table = "".join(",".join(map(str, row)) + "\n" for row in x.tolist())
    count, _, heading, *lines = tool.output("compare", model, data=table).splitlines()
    assert count == "Rows: 1000"
    assert heading.endswith("Changed classes")
    outputs = {}
    for line, precision in zip(lines, ["float32", "int16", "int8"], strict=True):
        tool.output("run", model, "--precision", precision, "-o", "y.npy", data=table)
        y = outputs[precision] = np.load(tool.folder / "y.npy").astype(float)
        exact = outputs["float32"]
        name, _, _, *figures = line.rstrip("%").split()
        expected = [
            np.abs(y - exact).max(),
            np.linalg.norm(y - exact) / np.linalg.norm(exact),
            100 * np.mean(y.argmax(1) != exact.argmax(1)),
        ]
        assert name == precision
        assert list(map(float, figures)) == pytest.approx(expected, rel=0.01)
    assert min(expected) > 0


def test_a_regressor_has_no_classes(tool):
    assert "classes" not in tool.output("compare", tool.identity(1), data="1\n2\n")


def test_it_needs_rows(tool):
    assert "no rows" in tool.error("compare", tool.identity(2), data="a,b\n")
