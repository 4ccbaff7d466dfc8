import numpy as np
import pytest


@pytest.fixture
def model(tool):
    layer = {"weights": [[1, 2], [3, 4], [5, -6]], "activation": "relu"}
    return tool.model(layers=[layer], feature_names=["a", "b", "c"])


def test_it_replaces_or_follows_the_outputs(tool, model):
    table = "c,id,b,a\n1,ann,1,2\n"
    names = [f"d(output_{o})/d({i})" for o in "12" for i in "abc"]
    out = tool.output("run", model, "--jacobian", "--write-header", data=table)
    assert out == ",".join(names) + "\n1,3,5,2,4,-6\n"
    out = tool.output("run", model, "--jacobian", "--scores", "--write-header", "-kid", data=table)
    assert out == ",".join(["id,output_1,output_2", *names]) + "\nann,10,2,1,3,5,2,4,-6\n"


def test_an_array_has_a_matrix_for_each_row(tool, model):
    tool.output("run", model, "--jacobian", "-o", "j.npy", data="a,b,c\n2,1,1\n0,0,1\n")
    expected = [[[1, 3, 5], [2, 4, -6]], [[1, 3, 5], [0, 0, 0]]]
    assert np.load(tool.folder / "j.npy").tolist() == expected


@pytest.mark.parametrize(
    "options, message", [("--labels", "choose one"), ("--scores -o j.npy", "need CSV")]
)
def test_refuses(tool, model, options, message):
    assert message in tool.error("run", model, "--jacobian", *options.split(), status=2)
