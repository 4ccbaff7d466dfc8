"""Score a Parquet data set on Spark.

    spark-submit examples/spark_arrow.py model.onnx data.parquet scored/

The model reads its columns by name, and the rows gain the column "scores". Each executor needs
fwdprop and PyArrow; the network travels to them in the function's pickle.
"""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import fwdprop
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.types import ArrayType, FloatType, StructField, StructType

model, source, target = sys.argv[1:]
net = fwdprop.load(model, threads=1)  # Spark runs a task on each core


def score(batches: Iterable[Any]) -> Iterator[Any]:
    for batch in batches:
        scores = pa.FixedSizeListArray.from_arrays(net(batch).ravel(), net.output_width)
        yield batch.append_column("scores", scores.cast(pa.list_(pa.float32())))


data = SparkSession.builder.getOrCreate().read.parquet(source)
schema = StructType([*data.schema, StructField("scores", ArrayType(FloatType()))])
data.mapInArrow(score, schema).write.parquet(target)
