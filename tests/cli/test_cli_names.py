"""The model's names find its inputs in a header, and position never silently stands in."""

import select

import numpy as np
import pytest

PORTS = """g (float[N,1] a, float[N,1] annual_income) => (float[N,2] y)
    { y = Concat<axis=1>(a, annual_income) }"""


def run(names, options, tool):
    return ["run", tool.identity(len(names), feature_names=names), *options.split()]


@pytest.mark.parametrize(
    "names, options, table, expected",
    [
        (["a", "b"], "", "b,note,a\n6,x,5\n", "5,6\n"),
        (["a", "b"], "", ",B, a\n0,6,5\n", "5,6\n"),
        (["a", "b"], "", "id b a\nann 6 5\n", "5,6\n"),
        (["a", "b"], "", "Sales,March\nb,a\n6,5\n", "5,6\n"),
        (["a", "b"], "", "2019,b,2020,a\n1,6,2,5\n", "5,6\n"),
        (["a", "b"], "", "#b,a\n6,5\n", "5,6\n"),
        (["a", "b"], "", "# b,a\n6 5\n", "5,6\n"),
        (["a", "b"], "", "# b a\n# in metres\n6,5\n", "5,6\n"),
        (["a", "b"], "", "# a,b\nb,a\n6,5\n", "5,6\n"),
        (["a", "b"], "-k b", "b,a\n6,5\n", "6,5,6\n"),
        (["a", "b"], "-c y,x", "x,y\n6,5\n", "5,6\n"),
        (["a", "b"], "-c 2-", "id,a,b\n1,5,6\n", "5,6\n"),
        (["a", "b"], "--no-header", "# two words\n5,6\n", "5,6\n"),
        (["a", "b"], "--feature-names y,x", "x,y\n6,5\n", "5,6\n"),
        (["a"], "", "b,a\n6,5\n", "5\n"),
        (["a"], "", "5\n", "5\n"),
        (["a", "# of rooms"], "", "# of rooms,a\n6,5\n", "5,6\n"),
        (["a", "2020"], "", "2020,a\n6,5\n", "5,6\n"),
        (["2019", "2020"], "--header", "2020,2019\n6,5\n", "5,6\n"),
        (["0", "1"], "--no-header", "1,0\n", "1,0\n"),
    ],
)
def test_features_are_found(tool, names, options, table, expected):
    assert tool.output(*run(names, options, tool), data=table) == expected


@pytest.mark.parametrize(
    "names, options, table, message",
    [
        (["a", "b"], "", "a,bb\n5,6\n", 'lacks the column "b"'),
        (["a", "b"], "", "x,y\n5,6\n", "--columns"),
        (["a", "b"], "", "# x,y\n5,6\n", "--skip 1"),
        (["a", "b"], "", ",0,1\n0,5,6\n", 'lacks the column "a"'),
        (["a", "b"], "", ",a\n0,5\n", 'lacks the column "b"'),
        (["a", "b"], "-k id", "id,a,c\n1,5,6\n", 'lacks the column "b"'),
        (["a", "b"], "", "a,b,a\n5,6,7\n", 'could both be the input "a"'),
        (["a", "b"], "-c 2-3", "id,b,a\n1,6,5\n", '"b" in the place of "a"'),
        (["a"], "", "x\n5\n", 'lacks the column "a"'),
        (["2019", "2020"], "", "2020,2019\n6,5\n", "pass --header or --no-header"),
        (["2019", "2020"], "-k 1", "id,2020,2019\nx,6,5\n", "pass --header or --no-header"),
    ],
)
def test_position_does_not_stand_in(tool, names, options, table, message):
    assert message in tool.error(*run(names, options, tool), data=table)


def test_without_a_header_columns_go_by_position(tool):
    command = run(["a", "b"], "", tool)
    status, out, err = tool.finish(*command, data="5,6\n")
    assert (status, out) == (0, "5,6\n")
    assert "there is no header" in err
    np.save(tool.folder / "x.npy", [[5, 6]])
    assert tool.output(*command, "x.npy") == "5,6\n"


def test_trace_and_info_know_the_names(tool):
    model = tool.identity(2, feature_names=["a", "b"])
    assert "X  (1, 2)\n    5  6\n" in tool.output("trace", model, data="b,a\n6,5\n")
    assert 'column "b"' in tool.error("trace", model, data="c,a\n6,5\n")
    assert "Features:    a, b\n" in tool.output("info", model)


def test_one_input_for_each_column(tool):
    model = tool.onnx(PORTS)
    assert tool.output("run", model, data="annual income,a\n6,5\n") == "5,6\n"
    assert tool.output("run", model, data="x,y\n5,6\n") == "5,6\n"
    for header in ["anual_income,a", "id,a"]:
        error = tool.error("run", model, data=header + "\n6,5\n")
        assert 'lacks the column "annual_income"' in error and "--columns" in error


def test_unnamed_inputs_take_neither_the_index_nor_kept_columns(tool):
    model = tool.onnx("g (float[N,2] x, float[N,1] t) => (float[N,3] y) {y = Concat<axis=1>(x, t)}")
    assert tool.output("run", model, "-k", "id", data=",t,id,p,q\n0,7,9,5,6\n") == "9,5,6,7\n"
    assert "takes 2 more" in tool.error("run", model, "-k", "id", data="t,id,p\n7,9,5\n")


@pytest.mark.parametrize("by_option", [False, True])
def test_many_names(tool, by_option):
    names = [f"x{i}" for i in range(40_000)]
    weights = [[i % 2] for i in range(len(names))]
    model = tool.model(layers=[{"weights": weights}], feature_names=names)
    lists = [f"-c{','.join(names[i : i + 5000])}" for i in range(0, len(names), 5000)]
    table = ",".join(reversed(names)).upper() + "\n" + "1,0," * 20_000
    assert tool.output("run", model, *lists * by_option, data=table) == "20000\n"


@pytest.mark.parametrize("header", [b"", b"a,b\n"])
def test_a_pipe_is_not_read_ahead_for_names(tool, header):
    with tool.start(*run(["a", "b"], "", tool), bufsize=0) as process:
        process.stdin.write(header + b"5,6\n")
        assert select.select([process.stdout], [], [], 30)[0]
        assert process.stdout.readline() == b"5,6\n"
        process.communicate()
