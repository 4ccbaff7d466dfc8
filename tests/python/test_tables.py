"""Every kind of table gives what the plain array of its numbers gives, or an error of ours."""

import collections
import datetime
import decimal

import dask.array
import dask.dataframe
import fwdprop
import numpy as np
import onnx.parser
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pytest
from fwdprop import Activation, ArgumentError, Dense, Network
from numpy.testing import assert_array_equal
from optional import pl

# NumPy's default fill value for masked records doesn't fit float16.
pytestmark = pytest.mark.filterwarnings("ignore:overflow:RuntimeWarning:numpy.ma.core")

# Each makes a column from a list of small whole numbers and None.


def decimals(values):
    return [None if value is None else decimal.Decimal(value) for value in values]


def booleans(values):
    return [None if value is None else bool(value) for value in values]


def objects(missing):
    return lambda values: pd.Series([missing if v is None else v for v in values], dtype=object)


def typed(make, *kinds):
    return {str(kind): lambda values, kind=kind: make(values, kind) for kind in kinds}


def in_pandas(make):
    return lambda values: pd.arrays.ArrowExtensionArray(make(values))


def sparse(dtype, fill):
    return lambda values: pd.arrays.SparseArray(np.array(values, "f8"), fill_value=fill).astype(
        pd.SparseDtype(dtype, fill)
    )


NUMPY = typed(np.array, "f2", "f4", "f8", ">f8", "i1", "i8", "u8", "bool")
ARROW = {
    **typed(pa.array, "float32", "float64", "int8", "int64", "uint64"),
    "halffloat": lambda v: pa.array(np.array(v, "f2"), from_pandas=True),
    "bool": lambda v: pa.array(booleans(v), "bool"),
    "decimal": lambda v: pa.array(decimals(v), pa.decimal128(9, 2)),
    "dictionary": lambda v: pa.array(v, "int64").dictionary_encode(),
    "dictionary of floats": lambda v: pa.array(v, "float32").dictionary_encode(),
    "dictionary that holds null": lambda v: pa.array(v, "int64").dictionary_encode("encode"),
    "null": lambda v: pa.nulls(len(v)),
}
PANDAS = {
    **{kind: make for kind, make in NUMPY.items() if kind != ">f8"},
    **typed(pd.array, "Int8", "Int64", "UInt64", "Float32", "Float64"),
    **{f"arrow {kind}": in_pandas(make) for kind, make in ARROW.items() if kind != "halffloat"},
    "nullable bool": lambda v: pd.array(booleans(v), "boolean"),
    "category": pd.Categorical,
    "category of nullables": lambda v: pd.Categorical(pd.array(v, "Int64")),
    "category of bool": lambda v: pd.Categorical(booleans(v)),
    "sparse, NaN left out": sparse("f8", np.nan),
    "sparse, zero left out": sparse("f4", 0),
    "sparse integers, NaN left out": lambda v: pd.arrays.SparseArray(
        np.array([np.nan if value is None else value for value in v]),
        dtype=pd.SparseDtype("i8", np.nan),
    ),
    **{f"objects with {gap}": objects(gap) for gap in (None, pd.NA, pd.NaT, np.nan)},
    "decimals": lambda v: pd.Series(decimals(v), dtype=object),
}
WITHOUT_GAPS = [NUMPY[kind] for kind in ("i1", "i8", "u8", "bool")]


def in_pieces(table, join):
    """The same rows in several chunks, of which some start inside their buffers."""
    cut = len(table) // 3
    return join([table[:cut], table[:0], join([table, table])[len(table) + cut :]])


def records(columns):
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


def frame_with_levels(columns):
    return pd.concat({"features": pd.DataFrame(columns)}, axis=1)


def arrow_struct(columns):
    return pa.record_batch(columns).to_struct_array()


TABLES = {
    "pandas": (PANDAS, pd.DataFrame),
    "pandas with levels": (PANDAS, frame_with_levels),
    "pandas with a number for a name": (PANDAS, lambda c: pd.DataFrame({7: 0, **c})),
    "arrow table": (ARROW, pa.table),
    "arrow table in pieces": (ARROW, lambda c: in_pieces(pa.table(c), pa.concat_tables)),
    "arrow batch": (ARROW, pa.record_batch),
    "arrow struct": (ARROW, arrow_struct),
    "arrow struct in pieces": (
        ARROW,
        lambda c: in_pieces(pa.table({"row": arrow_struct(c)}), pa.concat_tables)["row"],
    ),
    "arrow table of a struct": (ARROW, lambda c: pa.table({"row": arrow_struct(c)})),
    "record array": (NUMPY, records),
    "structured array": (NUMPY, lambda c: np.asarray(records(c))),
    "masked records": (NUMPY, lambda c: np.ma.array(np.asarray(records(c)))),
    "dict of arrays": (NUMPY, dict),
    "dict of lists": (NUMPY, lambda c: {name: column.tolist() for name, column in c.items()}),
    "dict of series": (PANDAS, lambda c: dict(pd.DataFrame(c).items())),
    "dict of arrow arrays": (ARROW, dict),
}
COLUMNS = {"pandas": PANDAS, "arrow": ARROW}
FRAMES = [pd.DataFrame, pa.table]
if pl:
    POLARS = {
        **typed(
            lambda v, kind: pl.Series(v, dtype=kind),
            *(pl.Float32, pl.Float64, pl.Int8, pl.Int64, pl.UInt64),
        ),
        "bool": lambda v: pl.Series(booleans(v), dtype=pl.Boolean),
        "decimal": lambda v: pl.Series(decimals(v), dtype=pl.Decimal(9, 2)),
        "null": lambda v: pl.Series([None] * len(v)),
    }
    TABLES |= {
        "polars": (POLARS, pl.DataFrame),
        "polars in pieces": (POLARS, lambda c: in_pieces(pl.DataFrame(c), pl.concat)),
        "polars struct": (POLARS, lambda c: pl.DataFrame(c).to_struct()),
        "polars frame of a struct": (POLARS, lambda c: pl.DataFrame(c).to_struct("row").to_frame()),
    }
    COLUMNS["polars"] = POLARS
    FRAMES.append(pl.DataFrame)
LISTS_OF_ROWS = {
    "list of series": (
        PANDAS,
        lambda c: [row.iloc[:: (-1) ** i] for i, row in pd.DataFrame(c).astype(object).iterrows()],
    ),
    "list of frames": (
        PANDAS,
        lambda c: [row for _, row in pd.DataFrame(c).groupby(level=0)],
    ),
    "list of named tuples": (
        NUMPY,
        lambda c: list(pd.DataFrame(records(c).tolist(), columns=list(c)).itertuples()),
    ),
    "list of records": (NUMPY, lambda c: list(records(c))),
    "list of dicts": (PANDAS, lambda c: pd.DataFrame(c).astype(object).to_dict("records")),
    "series of dicts": (
        NUMPY,
        lambda c: pd.Series([dict(zip(c, row, strict=True)) for row in records(c)]),
    ),
    "list of arrow batches": (ARROW, lambda c: pa.table(c).to_batches(1)),
}
KINDS = TABLES | LISTS_OF_ROWS


def mirror(names):
    """A network whose outputs are its inputs, so that a missing value stays in its own cell."""
    return Network([Activation("abs")], input_width=len(names), feature_names=names)


def random_column(rng, kind, make, rows):
    values = rng.integers(0, 2 if "bool" in kind else 100, rows).astype(object)
    if make not in WITHOUT_GAPS:
        share = (
            1
            if kind.endswith("null") and "dictionary" not in kind
            else rng.choice([0, 0.3, 0.3, 1])
        )
        values[rng.random(rows) < share] = None
    return make(values.tolist()), values.astype(np.float32)


def check_table(rng, kind, rows, types):
    makers, hold = KINDS[kind]
    made = {f"c{i}": random_column(rng, t, makers[t], rows) for i, t in enumerate(types)}
    names = rng.permutation(list(made)).tolist() if rng.random() < 0.7 else list(made)
    names = names[: max(1, len(names) - rng.integers(2))]
    table = hold({name: column for name, (column, _) in made.items()})
    x = np.column_stack([made[name][1] for name in names])
    net = mirror(names)
    assert_array_equal(net(table), x, f"{types}", strict=True)
    assert_array_equal(net.trace(table).output, x, f"{types}", strict=True)

    chooser = Network(
        [Activation("abs")], input_width=len(names), feature_names=names, decision="sign"
    )
    if np.isnan(x).any():
        with pytest.raises(ArgumentError, match=f"row {np.isnan(x).any(1).argmax()} has no"):
            chooser.predict(table)
    else:
        assert_array_equal(chooser.predict(table), chooser.predict(x), strict=True)


@pytest.mark.parametrize("kind", KINDS)
def test_random_tables_match_the_plain_array(kind):
    """Each type of column alone, beside integers, and among others."""
    rng = np.random.default_rng(list(kind.encode()))
    types = list(KINDS[kind][0])
    integers = next(name for name in types if name.lower() in ("i8", "int64"))
    for first in types:
        for rows in (1, 2, 65) if kind in TABLES else (1, 5):
            for others in ([first], [integers], rng.choice(types, 4).tolist()):
                check_table(rng, kind, rows, [first, *others])


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("rows", [0, 1000])
def test_random_tables_of_no_tile_or_several(kind, rows):
    rng = np.random.default_rng([rows, *kind.encode()])
    for _ in range(3):
        check_table(rng, kind, rows, rng.choice(list(TABLES[kind][0]), 5).tolist())


@pytest.mark.parametrize("large", [2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**32 + 5, -(2**63)])
def test_one_large_integer_among_small_ones(large):
    for row in (0, 333, 999):
        column = np.arange(-500, 500)
        column[row] = large
        found = Network([Dense(np.eye(2))], feature_names=["a", "b"])(
            {"a": column, "b": -np.arange(1000)}
        )
        assert_array_equal(found[:, 0], column.astype(np.float32))


@pytest.mark.parametrize("kind", [pa.decimal128(30, 3), pa.decimal256(50, 3)])
def test_long_columns_of_decimals(kind, rng):
    values = [decimal.Decimal(int(n)) ** 3 / 1000 for n in rng.integers(-(10**8), 10**8, 1500)]
    values[700] = None
    expected = np.float32([np.nan if value is None else float(value) for value in values])
    assert_array_equal(
        Network([Dense([[1]])])(pa.table({"a": pa.array(values, kind)})[3:])[:, 0], expected[3:]
    )


def test_columns_that_end_their_pieces_at_different_rows(rng):
    """Objects are converted 87,382 rows at a time at this width."""
    x = rng.integers(0, 99, (200_000, 6)).astype(np.float32)
    x[[0, 87_381, 87_382, 199_999], 1] = np.nan
    table = {
        "a": pa.chunked_array(np.split(x[:, 0], [5, 5, 100_000])),
        "b": np.where(np.isnan(x[:, 1]), None, x[:, 1]),
        "c": pa.chunked_array(np.split(x[:, 2], [0, 87_382, 150_000])),
        "d": x[:, 3].astype(">i2"),
        "e": pd.Series(x[:, 4], dtype="category"),
        "f": pd.Series(x[:, 5], dtype="Int8"),
    }
    net = mirror(list("fedcba"))
    assert_array_equal(net(table, np.empty((6, len(x))).T), x[:, ::-1])
    assert_array_equal(net.trace(table).output, x[:, ::-1])
    table["b"][150_001] = "7"
    with pytest.raises(ArgumentError, match="column 'b' of x has the str '7' in row 150001"):
        net(table)


@pytest.mark.parametrize("library", COLUMNS)
def test_one_column_as_a_row(rng, library):
    makers = COLUMNS[library]
    for kind, make in makers.items():
        for _ in range(5):
            column, x = random_column(rng, kind, make, 6)
            row = pd.Series(column) if makers is PANDAS else column
            assert_array_equal(mirror(list("uvwxyz"))(row), x, kind, strict=True)


def test_a_missing_struct_is_a_row_of_nan():
    struct = pa.StructArray.from_arrays([[1, 2], [3, 4]], ["b", "a"], mask=pa.array([False, True]))
    for table in (struct, pa.chunked_array([struct]), *([pl.Series(struct)] if pl else [])):
        assert_array_equal(mirror(["a", "b"])(table), [[3, 1], [np.nan, np.nan]])


@pytest.mark.skipif(not pl, reason="needs Polars")
def test_a_polars_column_of_arrays():
    column = pl.Series([[1, None], None, [3, 4]], dtype=pl.Array(pl.Int32, 2))
    assert_array_equal(mirror(["a", "b"])(column), [[1, np.nan], [np.nan] * 2, [3, 4]])


def by_ports(first, second):
    """One input for each column, as a model exported from a data frame has."""
    text = f"""<ir_version: 8, opset_import: ["": 17]>
    graph (float[N, 1] {first}, float[N, 1] {second}) => (float[N, 2] y) {{
        y = Concat<axis = 1>({first}, {second})
    }}"""
    return fwdprop.load(onnx.parser.parse_model(text).SerializeToString())


def table_of(kind, columns):
    makers, hold = KINDS[kind]
    make = makers.get("f8") or makers.get("float64") or makers["Float64"]
    return hold({name: make([value]) for name, value in columns.items()})


@pytest.mark.parametrize("kind", KINDS)
def test_position_never_stands_in_for_a_name(kind):
    declared = mirror(["age", "income"])
    for net in (declared, fwdprop.load(declared.to_bytes()), by_ports("age", "income")):
        assert net(table_of(kind, {"Income": 2, "id": 9, "age": 1})).tolist() == [[1, 2]]
        for call in (net, net.trace):
            with pytest.raises(ArgumentError, match='lacks the column "income"'):
                call(table_of(kind, {"incme": 2, "age": 1}))
    with pytest.raises(ArgumentError, match='lacks the column "age" and 1 more'):
        declared(table_of(kind, {"p": 1, "q": 2}))


@pytest.mark.parametrize("table", FRAMES)
def test_inputs_that_were_not_declared_as_features(table):
    net = by_ports("age", "annual_income")
    assert net(table({"annual income": [2], "age": [1]})).tolist() == [[1, 2]]
    assert net(table({"q": [2], "p": [1]})).tolist() == [[2, 1]]


@pytest.mark.parametrize("table", [*FRAMES, records, dict])
def test_other_columns_may_hold_anything(table):
    columns = {"b": [2], "id": ["first"], "day": [datetime.date(2020, 1, 1)], "a": [1]}
    assert mirror(["a", "b"])(table(columns)).tolist() == [[1, 2]]


def test_one_named_row():
    named = collections.namedtuple("Row", "b id a")(2, "first", 1)
    for row in (
        named,
        named._asdict(),
        pd.Series(named._asdict()),
        records({"b": [2], "a": [1]})[0],
    ):
        assert mirror(["a", "b"])(row).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("features", "columns", "expected"),
    [
        ("ab", [0, 1], [1, 2]),
        ("ab", [5, 3], [1, 2]),
        ([2019, 2020], [2020, 2019], [2, 1]),
        ([2019, 2020], [2020, 2021], 'lacks the column "2019"'),
        ("ab", ["b", 0], 'lacks the column "a"'),
        ("ab", [b"b", b"a"], [2, 1]),
        ("ab", ["column_0", "column_1"], "lacks"),
        ("ab", ["a", "a"], "could both be"),
        ("ab", [("b", "mean"), ("a", "mean")], [2, 1]),
        ("ab", [("a", "b"), ("c", "d")], "two inputs"),
        ([("a", 1), ("a", 2)], [("a", 2), ("a", 1)], [2, 1]),
    ],
)
def test_names_that_are_not_plain_text(features, columns, expected):
    net = mirror(list(features))
    frame = pd.DataFrame([[1, 2]], columns=pd.Index(columns))
    for table in (frame, frame.iloc[0]):
        if isinstance(expected, str):
            with pytest.raises(ArgumentError, match=expected):
                net(table)
        else:
            assert net(table).ravel().tolist() == expected


def test_xarray():
    xarray = pytest.importorskip("xarray")
    net = mirror(["a", "b"])
    table = xarray.DataArray([[2, 9, 1]], {"feature": ["b", "id", "a"]}, ["row", "feature"])
    assert net(table).tolist() == net.trace(table).output.tolist() == [[1, 2]]
    assert net(table[0]).tolist() == net(xarray.DataArray([1, 2])).tolist() == [1, 2]
    with pytest.raises(ArgumentError, match='lacks the column "a"'):
        net(table[:, :2])
    with pytest.raises(ArgumentError, match=r"Dataset.*to_dataframe\(\)"):
        net(table.to_dataset("feature"))


def test_a_duckdb_relation():
    duckdb = pytest.importorskip("duckdb")
    relation = duckdb.sql("select 2 as b, 1 as a")
    with pytest.raises(ArgumentError, match=r"Relation.*to_arrow_table\(\)"):
        mirror(["a", "b"])(relation)
    assert mirror(["a", "b"])(relation.to_arrow_table()).tolist() == [[1, 2]]


def beside_numbers(table, column):
    return table({"a": [1, 2], "b": column})


MASKED = np.ma.masked_equal([[1, 2], [3, 4]], 2)
WITH_A_GAP = {
    "masked array": MASKED,
    "masked, swapped": MASKED.astype(">f8"),
    "masked objects": MASKED.astype(object),
    "masked records": np.ma.array(
        records({"a": [1, 3], "b": [2, 4]}).view(np.ndarray), mask=[(0, 1), (0, 0)]
    ),
    "masked rows deep in a list": [[MASKED[0]], [MASKED[1]]],
    "masked vectors in cells": pd.Series([MASKED[0], MASKED[1]]),
    "masked dask array": dask.array.from_array(MASKED),
    "list with None": [[1, None], [3, 4]],
    "dicts with None": [{"b": None, "a": 1}, {"a": 3, "b": 4, "c": "other"}],
}


@pytest.mark.parametrize("case", WITH_A_GAP)
def test_masks_and_none_are_missing_values(case):
    assert_array_equal(mirror(["a", "b"])(WITH_A_GAP[case]), [[1, np.nan], [3, 4]])


def test_a_masked_row():
    for row in (MASKED[0], dask.array.from_array(MASKED[0]), WITH_A_GAP["masked records"][0]):
        assert_array_equal(mirror(["a", "b"])(row), [1, np.nan])


ONES = {"a": [1, 1], "b": [1, 1]}
REFUSED = {
    "pandas dates": (beside_numbers(pd.DataFrame, pd.to_datetime([0, None])), "'b'.*datetime"),
    "pandas zoned dates": (
        beside_numbers(pd.DataFrame, pd.to_datetime([0, 1], utc=True)),
        "'b'.*Timestamp",
    ),
    "pandas NaT": (beside_numbers(pd.DataFrame, pd.to_timedelta([None, None])), "'b'.*timedelta"),
    "pandas text": (beside_numbers(pd.DataFrame, ["7", None]), "b.*takes numbers"),
    "pandas text among objects": (beside_numbers(pd.DataFrame, [7, "8"]), "'b'.*str"),
    "pandas complex": (beside_numbers(pd.DataFrame, [1j, 1]), "'b'.*complex"),
    "NaT among objects": (np.array([1.5, np.timedelta64("NaT", "s")], object), "timedelta"),
    "arrow timestamps": (beside_numbers(pa.table, pa.array([0, 1], "timestamp[s]")), "'b'.*time"),
    "arrow text": (beside_numbers(pa.table, ["7", "8"]), "b.*takes numbers"),
    "arrow categories": (
        beside_numbers(pa.table, pa.array(["7", "8"]).dictionary_encode()),
        "b.*takes numbers",
    ),
    "arrow lists": (beside_numbers(pa.table, [[7], [8, 9]]), "'b'.*equally long"),
    "arrow row of dates": (pa.array([0, 1], "date32"), "date"),
    "records of dates": (beside_numbers(records, np.zeros(2, "M8[s]")), "'b'.*datetime"),
    "records of arrays": (np.zeros(2, [("a", "f4"), ("b", "f4", 2)]), r"\(2, 3\)"),
    "dask frame": (dask.dataframe.from_pandas(pd.DataFrame(ONES)), r"\.compute\(\)"),
    "dask series": (dask.dataframe.from_pandas(pd.Series({"b": 2, "a": 1})), r"\.compute\(\)"),
    "arrow data set": (pyarrow.dataset.dataset(pa.table(ONES)), r"\.to_table\(\)"),
    "arrow reader": (pa.table(ONES).to_reader(), r"\.read_all\(\)"),
}
if pl:
    REFUSED |= {
        "polars Int128": (
            beside_numbers(pl.DataFrame, pl.Series([7, 8], dtype=pl.Int128)),
            "'b'.*128",
        ),
        "polars enum": (
            beside_numbers(pl.DataFrame, pl.Series(["7", None], dtype=pl.Enum(["7"]))),
            "b.*takes numbers",
        ),
        "polars struct of dates": (
            pl.DataFrame(ONES).cast({"b": pl.Date}).to_struct(),
            "'b'.*dates",
        ),
        "lazy frame": (pl.LazyFrame(ONES), r"LazyFrame.*\.collect\(\)"),
    }


@pytest.mark.parametrize("case", REFUSED)
@pytest.mark.parametrize("names", [None, ["a", "b"]])
def test_refusals_name_the_column_or_what_to_pass(case, names):
    net = Network([Dense(np.eye(2))], feature_names=names, decision="argmax")
    table, cause = REFUSED[case]
    for call in (net, net.predict, net.trace):
        with pytest.raises(ArgumentError, match=cause):
            call(table)
