"""Tables for models that take text, impute, or need more digits than float32 has."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

MODELS = Path(__file__).resolve().parents[3] / "shared" / "models"

REGION = """
    code = ai.onnx.ml.LabelEncoder
        <keys_strings = ["east", "west side", " padded", "NA", "a,b"],
         values_floats = [1.0, 2.0, 3.0, 4.0, 5.0], default_float = -1.0> (region)"""
IMPUTE = "ai.onnx.ml.Imputer <imputed_value_floats = [7.0], replaced_value_float = nan>"


def imputing(tool, name, graph):
    """ONNX's text form has no way to write NaN."""
    onnx = pytest.importorskip("onnx")
    path = tool.folder / tool.onnx(graph.replace("= nan", "= 0.0"))
    model = onnx.load(path)
    for node in model.graph.node:
        for attribute in node.attribute:
            if attribute.name == "replaced_value_float":
                attribute.f = np.nan
    onnx.save(model, tool.folder / name)
    return name


@pytest.fixture
def models(tool):
    graphs = {
        "text": f"g (string[N,1] region) => (float[N,1] code) {{ {REGION} }}",
        "mixed": f"""g (string[N,1] region, float[N,1] age) => (float[N,2] y) {{ {REGION}
            filled = {IMPUTE} (age)
            y = Concat <axis = 1> (code, filled) }}""",
        "strict": """g (string[N,1] region, float[N,1] age) => (float[N,1] y) {
            hot = ai.onnx.ml.OneHotEncoder <cats_strings = ["east", "west"], zeros = 0> (region)
            flat = Flatten (hot)
            w = Constant <value = float[2,1] {10, 20}> ()
            z = MatMul (flat, w)
            y = Add (z, age) }""",
        "one": f"g (float[N,1] x) => (float[N,1] y) {{ y = {IMPUTE} (x) }}",
        "two": f"g (float[N,2] x) => (float[N,2] y) {{ y = {IMPUTE} (x) }}",
    }
    return lambda name: imputing(tool, f"{name}.onnx", graphs[name])


@pytest.mark.parametrize(
    "model, options, table, expected",
    [
        ("mixed", "", "age,region\n1,east\n,west side\nNA,NA\n", "1,1\n2,7\n4,7\n"),
        ("mixed", "", 'Staff list\n\nregion;age\n"a,b";1,5\neast;\n', "5,1.5\n1,7\n"),
        ("mixed", "", 'region, age\n padded, 1\n" padded",2\n"east ",3\n', "3,1\n3,2\n1,3\n"),
        ("mixed", "", "west side,1\neast,\n", "2,1\n1,7\n"),
        ("mixed", "", "east 1\neast 2\n", "1,1\n1,2\n"),
        ("mixed", "--no-header", "east,\neast,2\n", "1,7\n1,2\n"),
        ("mixed", "-k id", "id,region,age\n9,east,True\n", "9,1,1\n"),
        ("text", "", "region\nwest side\neast\n", "2\n1\n"),
        ("text", "-k id", "id\tregion\nann\twest side\n", "ann,2\n"),
        ("text", "--no-header", "west side\neast\nwest side\n", "2\n1\n2\n"),
        ("two", "", "1,\n,2\nnull,#N/A\n", "1,7\n7,2\n7,7\n"),
        ("two", "", 'a,b\n"",1\n\n2,\n', "7,1\n2,7\n"),
        ("two", "--skip-empty", "a,b\n1,2\n,\n", "1,2\n"),
        ("two", "--score-empty", "a,b\n1,2\n,\n\n", "1,2\n7,7\n"),
        ("two", "--score-empty", ",\n1,2\n", "7,7\n1,2\n"),
        ("one", "", 'x\n1\n""\n""\n', "1\n7\n7\n"),
        ("one", "--score-empty", "x\n\n1\n", "7\n1\n"),
    ],
)
def test_reads(tool, models, model, options, table, expected):
    assert tool.output("run", models(model), *options.split(), data=table) == expected


@pytest.mark.parametrize(
    "model, table, message",
    [
        ("two", "a,b\n1,2\n,\n", "line 3: this could be an empty row, or a row of missing values"),
        ("one", "x\n1\n\n", "pass --skip-empty or --score-empty"),
        ("two", "1,\n2\n", "line 2, column 2: the row has 1 column"),
        ("two", "a,b\n1,oops\n", '"oops" is not a number'),
        ("mixed", "region,age\n,1\n", "the cell is empty, and the model does not impute"),
        ("mixed", "region,age\neast\0,1\n", "NUL"),
        ("mixed", "south,True\neast,1\n", "line 1: this could be a row or a header"),
        ("mixed", "region,age\neast,1\n# 3,1\n", "line 3, column 1: this could be a comment"),
        ("mixed", "region,age\neast,1\neast,\neast,2\nTotal,3\n", "line 5: this row holds the"),
        ("text", "east\neast\n", "line 1: this could be a row or a header"),
    ],
)
def test_refuses(tool, models, model, table, message):
    assert message in tool.error("run", models(model), data=table)


@pytest.mark.parametrize("command", ["run", "trace", "compare"])
@pytest.mark.parametrize("before", [1, 200_000])
def test_an_unknown_category_is_named_with_its_line(tool, models, command, before):
    table = "region,age\n\n" + "east,1\n" * before + "south,2\nnorth,3\n"
    (tool.folder / "in.csv").write_text(table)
    error = tool.error(command, models("strict"), "in.csv")
    assert f'in.csv: line {before + 3}: column "region" has "south" in row {before + 1},' in error


def test_a_default_for_an_unknown_category_is_noted(tool, models):
    status, out, err = tool.finish("run", models("mixed"), "--no-header", data="east,1\nEast,2\n")
    assert (status, out) == (0, "1,1\n-1,2\n")
    assert err.endswith('default, first on line 2, column 1: "East"\n')


def test_trace_shows_text(tool, models):
    _, out, _ = tool.finish("trace", models("mixed"), data="region,age\nwest side,\n\x1b[1m,2\n")
    assert out.startswith("X  (2, 2)\n    west side  nan\n         ?[1m    2\n")


@pytest.mark.parametrize("table", ["True,FALSE\n0, true\n", 'a;b\n"True";False\n0;TRUE\n'])
def test_booleans_are_numbers(tool, table):
    assert tool.output("run", tool.identity(2), data=table) == "1,0\n0,1\n"


def test_a_first_row_of_booleans_is_never_taken_for_a_header(tool):
    error = tool.error("run", tool.identity(1), "-c", "4", data="a,b,c,True\nd,e,f,False\n")
    assert "pass --header or --no-header" in error


@pytest.mark.parametrize("kind", ["csv", "f8", "i8", ">u4"])
def test_digits_survive_until_an_offset_is_subtracted(tool, kind):
    model = tool.onnx("""g (double[N,1] time) => (float[N,1] y) {
        start = Constant <value = double[1] {1700000000}> ()
        since = Sub (time, start)
        y = Cast <to = 1> (since) }""")
    times = np.array([1700000001, 1700000002])
    with (tool.folder / "in").open("wb") as file:
        np.savetxt(file, times, "%d") if kind == "csv" else np.save(file, times.astype(kind))
    assert tool.output("run", model, "in") == "1\n2\n"


def shared_table(folder):
    if (folder / "input.csv").exists():
        with (folder / "input.csv").open(newline="") as file:
            return list(csv.reader(file))
    graph = pytest.importorskip("onnx").load(folder / "model.onnx").graph
    return [[port.name for port in graph.input], *np.load(folder / "input.npy").tolist()]


@pytest.mark.skipif(not MODELS.is_dir(), reason=f"there is no folder {MODELS}")
@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    "folder",
    [*sorted(MODELS.glob("tables/*/")), MODELS / "public_blocks" / "addmo_frame"],
    ids=lambda folder: folder.name,
)
def test_exported_pipelines_match_with_shuffled_columns(tool, folder, saved):
    model = folder / "model.onnx"
    if saved:
        pytest.importorskip("fwdprop").load(model).save(model := tool.folder / "saved.onnx")
    table = shared_table(folder)
    order = np.roll(np.random.default_rng(0).permutation(len(table[0])), saved)
    assert order.tolist() != sorted(order)
    with (tool.folder / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([row[c] for c in order] for row in table)
    tool.output("run", model, "in.csv", "-o", "y.npy")
    y, expected = np.load(tool.folder / "y.npy"), np.load(folder / "expected.npy")
    np.testing.assert_allclose(y, expected.reshape(y.shape), atol=1e-5 * np.abs(expected).max())
    if labels := json.loads((folder / "case.json").read_text()).get("labels"):
        assert tool.output("run", model, "in.csv", "--labels").splitlines() == labels
