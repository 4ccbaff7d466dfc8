"""Score a Parquet file of any size inside a DuckDB query.

    python examples/duckdb_query.py model.onnx data.parquet scored.parquet

The model reads its columns by name, and the file gains the column "scores".
"""

import sys
from typing import Any

import duckdb
import fwdprop
import pyarrow as pa

model, source, target = sys.argv[1:]
net = fwdprop.load(model, threads=1)  # DuckDB runs a batch on each core


def score(rows: Any) -> Any:
    return pa.FixedSizeListArray.from_arrays(net(rows).ravel(), net.output_width)


database = duckdb.connect()
data = database.read_parquet(source)
row_type = duckdb.struct_type(dict(zip(data.columns, data.types, strict=True)))
scores_type = duckdb.array_type(duckdb.dtype("FLOAT"), net.output_width)
database.create_function("score", score, [row_type], scores_type, type="arrow")
database.sql("SELECT *, score(data) AS scores FROM data").write_parquet(target)
