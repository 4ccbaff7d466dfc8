"""Score a Parquet file of any size in a Polars lazy frame, batch by batch.

    python examples/polars_lazy.py model.onnx data.parquet scored.parquet

The model reads its columns by name, and the file gains the column "scores".
"""

import sys

import fwdprop
import polars as pl

model, source, target = sys.argv[1:]
net = fwdprop.load(model, threads=1)  # Polars runs a batch on each core

scores = pl.struct(pl.all()).map_batches(
    lambda rows: pl.Series(net(rows)),
    return_dtype=pl.Array(pl.Float32, net.output_width),
    is_elementwise=True,
)
pl.scan_parquet(source).with_columns(scores=scores).sink_parquet(target)
