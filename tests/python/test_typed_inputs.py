"""Text, categories and float64 digits reach the model, and so do its named inputs."""

import json
import sys
from collections import UserDict
from concurrent.futures import ThreadPoolExecutor

import fwdprop
import numpy as np
import onnx.parser
import pandas as pd
import pyarrow as pa
import pytest
from fwdprop import ArgumentError
from numpy.testing import assert_array_equal
from optional import pl


def load_graph(text, **options):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": 2]>' + text
    )
    return fwdprop.load(model.SerializeToString(), **options)


@pytest.fixture(scope="module")
def cities():
    """Gives the city's code, or -1, and the age."""
    return load_graph("""graph (string[N, 1] city, float[N, 1] age) => (float[N, 2] y) {
        code = ai.onnx.ml.LabelEncoder<
            keys_strings = ["Oslo", "Zürich", "a name too long to lie in a view"],
            values_floats = [1.0, 2.0, 3.0], default_float = -1.0>(city)
        y = Concat<axis = 1>(code, age)
    }""")


CITIES = ["Zürich", "Oslo", "Rome", "a name too long to lie in a view", None]
TEXT = {
    "list": list,
    "objects": lambda v: np.array(v, object),
    "masked unicode": lambda v: np.ma.masked_equal(np.array(v, str), "None"),
    "unicode": lambda v: np.array(v, str),
    "swapped unicode": lambda v: np.array(v, ">U40"),
    "bytes": lambda v: np.char.encode(np.array(v, str), "utf-8"),
    "pandas": pd.Series,
    "pandas objects": lambda v: pd.Series(v, dtype=object).fillna(np.nan),
    "pandas strings": lambda v: pd.Series(v, dtype="string[python]"),
    "pandas categories": lambda v: pd.Series(v, dtype="category"),
    "pandas categories of objects": lambda v: pd.Series(v, dtype=object).astype("category"),
    "arrow": pa.array,
    "arrow views": lambda v: pa.array(v, pa.string_view()),
    "arrow dictionary": lambda v: pa.array(v).dictionary_encode(),
}
if hasattr(np, "strings"):
    TEXT["variable width"] = lambda v: np.array(v, np.dtypes.StringDType(na_object=None))
if pl:
    TEXT["polars"] = pl.Series
    TEXT["polars categories"] = lambda v: pl.Series(v, dtype=pl.Categorical)


@pytest.mark.parametrize("kind", TEXT)
def test_text(cities, kind):
    columns = {"age": np.arange(5), "city": TEXT[kind](CITIES)}
    expected = np.column_stack([[2, 1, -1, 3, -1], range(5)])
    assert_array_equal(cities(columns), expected)
    many = {"age": np.tile(range(5), 60), "city": TEXT[kind](CITIES * 60)}
    assert_array_equal(cities(many), np.tile(expected, (60, 1)))
    if kind.startswith("pandas"):
        frame = pd.DataFrame(columns)
        assert_array_equal(cities(frame), expected)
        assert_array_equal(cities.trace(frame[::-2]).output, expected[::-2])
        assert_array_equal(cities(frame.iloc[1]), expected[1])


@pytest.mark.skipif(not pl, reason="needs Polars")
def test_a_long_polars_frame_whose_columns_have_other_chunks(cities):
    city = pl.Series("city", CITIES * 30_000, dtype=pl.Categorical)
    ages = [pl.Series("age", range(*ends)) for ends in [(0, 7), (7, 300_000)]]
    frame = pl.DataFrame([pl.concat(ages), pl.concat([city, city])])
    assert_array_equal(cities(frame), np.c_[[2, 1, -1, 3, -1] * 60_000, range(300_000)])


def test_rows_with_text(cities):
    assert cities(["Oslo", 7]).tolist() == cities({"age": 7, "city": "Oslo"}).tolist() == [1, 7]
    rows = [("Zürich", 7), (np.str_("Oslo"), 8)]
    assert cities(rows).tolist() == cities(np.array(rows, object)).tolist() == [[2, 7], [1, 8]]
    assert cities([["Oslo\0", 7], ["", 8]]).tolist() == [[-1, 7], [-1, 8]]
    for row, cause in [
        ([7, 7], "takes text"),
        ({"city": 7, "age": 7}, "'city' of x has the int 7 in row 0.*takes text"),
        (["\ud800", 7], "surrogates"),
        (["Oslo", "7"], "takes numbers"),
    ]:
        with pytest.raises(ArgumentError, match=cause):
            cities(row)


def test_threads_share_a_network_and_a_frame(cities):
    frame = pd.DataFrame({"city": pd.Series(CITIES * 500, dtype=object), "age": range(2500)})
    expected = cities(frame)
    tables = [frame.assign(**{f"extra {i}": 0}) for i in range(40)]
    with ThreadPoolExecutor(4) as pool:
        for y in pool.map(cities, tables * 3 + [frame] * 40):
            assert_array_equal(y, expected)


def test_an_offset_is_subtracted_before_rounding():
    net = load_graph("""graph (double[N, 1] time) => (float[N, 1] y) {
        start = Constant<value = double[1] {1700000000.0}>()
        since = Sub(time, start)
        y = Cast<to = 1>(since)
    }""")
    times = [1_700_000_001, 1_700_000_002]
    for table in (
        np.c_[times],
        pd.DataFrame({"time": times}),
        pa.table({"time": times}),
        {"time": times},
    ):
        assert net(table).tolist() == [[1], [2]]


def test_an_unused_column_may_hold_anything():
    net = load_graph("""graph (float[N, 1] day, float[N, 1] age) => (float[N, 1] y) {
        y = Abs(age)
    }""")
    frame = pd.DataFrame({"age": [1, 2], "day": pd.to_datetime([0, 1])})
    for table in (frame, pa.table(frame), frame.astype(object), frame.to_dict("records")):
        assert net(table).tolist() == [[1], [2]]


@pytest.fixture(scope="module")
def ports():
    return load_graph("""graph (float[N, 3] state, float[N, 2] goal, float[N, 1] time)
    => (float[N, 6] y) { y = Concat<axis = 1>(state, goal, time) }""")


def holders(**columns):
    lists = {name: column.tolist() for name, column in columns.items()}
    cells = pd.DataFrame({name: list(column) for name, column in columns.items()})
    tables = [columns, lists, cells, pa.table(lists), cells.to_dict("records")]
    tables += [pa.table(lists).to_pandas(types_mapper=pd.ArrowDtype), dict(cells.items())]
    return tables + ([pl.DataFrame(columns)] if pl else [])


@pytest.mark.parametrize("rows", [1, 2, 3, 50])
def test_inputs_that_are_vectors(ports, x, rows):
    x = x[:rows]
    for table in holders(time=x[:, 5], goal=x[:, 3:5], id=x[:, 0], state=x[:, :3]):
        assert_array_equal(ports(table), x, strict=True)
    for table in holders(time=x[:, 5], goal=x[:, 2:5], state=x[:, :2]):
        with pytest.raises(ArgumentError, match="'state' of x has 2 values.*takes 3"):
            ports(table)
    for table in holders(time=x[:, 5], gaol=x[:, 3:5], state=x[:, :3]):
        with pytest.raises(ArgumentError, match='lacks the column "goal"'):
            ports(table)


def test_one_row_of_vectors(ports, x):
    for time in (x[0, 5], x[0, 5:]):
        row = {"time": time, "goal": x[0, 3:5].tolist(), "state": x[0, :3]}
        assert_array_equal(ports(row), x[0], strict=True)
        assert_array_equal(ports(pd.Series(row)), x[0], strict=True)


def outcome(call, x):
    try:
        y = call(x)
    except fwdprop.Error as error:
        return str(error)
    return y.shape, y.dtype, y.tobytes()


def test_a_small_dict_is_read_like_any_other_mapping(ports, cities):
    """Only a plain dict takes the short way."""
    named = load_graph(
        "graph (double[N, 2] x) => (double[N, 2] y) <double c = {1e9}> { y = Sub(x, c) }",
        feature_names=["a", "b"],
    )
    rng = np.random.default_rng(0)

    def value(width, form, dtype):
        shape = [(), (width,), (1, width), (3, width), (3,), (0, width), (3, 2)][form]
        array = np.asarray(rng.choice([1e9 + 1, 2, np.nan], shape)).astype(dtype)
        return array if shape else rng.choice([array.item(), 7, 10**400, None])

    answered = 0
    for net in (ports, named, cities):
        widths = {name: part.stop - part.start for name, part in net.inputs.items()}
        widths = dict.fromkeys(net.feature_names, 1) if net.feature_names else widths
        for _ in range(500):
            usual = rng.integers(7), rng.choice(["f4", "f8"])
            x = {}
            for name in rng.permutation(list(widths)).tolist():
                odd = rng.integers(7), rng.choice([">f4", "f4", "f8", ">f8"])
                x[name] = value(widths[name], *(odd if rng.random() < 0.2 else usual))
            assert outcome(net, x) == outcome(net, UserDict(x)), x
            answered += not isinstance(outcome(net, x), str)
    assert answered > 300


def test_a_small_dict_keeps_no_references(ports, x):
    row = {"state": x[0, :3], "goal": x[0, 3:5], "time": x[0, 5:]}
    watched = [row, *row.values(), ports._keys]
    before = list(map(sys.getrefcount, watched))
    assert_array_equal(ports(row), x[0], strict=True)
    assert list(map(sys.getrefcount, watched)) == before


def test_a_missing_vector(ports):
    frame = pd.DataFrame({"state": [None, [1, 2, 3]], "goal": [(4, None), np.nan], "time": 6})
    nan = np.nan
    assert_array_equal(ports(frame), [[nan, nan, nan, 4, nan, 6], [1, 2, 3, nan, nan, 6]])


def test_columns_of_unequal_length(ports, x):
    with pytest.raises(ArgumentError, match="'time' of x has 49 rows, but 'state' has 50"):
        ports({"state": x[:, :3], "goal": x[:, 3:5], "time": x[1:, 5]})


def test_a_column_of_numbers_with_the_name_of_a_wide_input():
    graph = "graph (float[N, 2] x) => (float[N, 2] out) { out = Abs(x) }"
    frame = pd.DataFrame({"y": [2], "x": [1]})
    assert load_graph(graph)(frame).tolist() == [[2, 1]]
    assert load_graph(graph, feature_names=["x", "y"])(frame.assign(z=0)).tolist() == [[1, 2]]
    assert load_graph(graph, feature_names=["p", "q"])({"x": [[1, 2]]}).tolist() == [[1, 2]]


def test_categories_that_differ_in_one_byte():
    texts = ["a" * at + "b" + "a" * rest for at in range(20) for rest in range(20)]
    net = load_graph(f"""graph (string[N, 1] text) => (float[N, 1] y) {{
        y = ai.onnx.ml.LabelEncoder<keys_strings = {json.dumps(texts)}, default_float = -1.0,
            values_floats = {list(map(float, range(len(texts))))}>(text)
    }}""")
    unknown = ["a" * length for length in range(41)]
    assert net({"text": texts + unknown}).ravel().tolist() == [*range(len(texts)), *[-1] * 41]
