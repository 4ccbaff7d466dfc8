"""The examples that score a Parquet file. scripts/test-spark installs what the last one needs."""

import os
import subprocess
import sys
from pathlib import Path

import fwdprop
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

EXAMPLES = Path(__file__).parents[2] / "examples"
RECIPES = {"polars": "polars_lazy.py", "duckdb": "duckdb_query.py", "pyspark": "spark_arrow.py"}
LOCAL_SPARK = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
    "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false pyspark-shell",
}


@pytest.mark.parametrize("library", RECIPES)
def test_recipe(library, rng, weights, tmp_path):
    pytest.importorskip(library)
    features = list("uvwxyz")
    fwdprop.Network([fwdprop.Dense(weights)], feature_names=features).save(tmp_path / "model.onnx")
    x = rng.integers(0, 10, (25_000, 6)).astype(np.float32)
    x[7, 2] = np.nan
    table = pd.DataFrame(x, columns=features).astype({"w": "Int64"})
    table = table.assign(id=range(len(x)), note="text")
    table[table.columns[::-1]].to_parquet(tmp_path / "in.parquet", row_group_size=10_000)

    command = [sys.executable, EXAMPLES / RECIPES[library], "model.onnx", "in.parquet", "out"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | LOCAL_SPARK, check=True, timeout=300)

    scored = pd.read_parquet(tmp_path / "out").sort_values("id")
    assert_array_equal(np.stack(scored["scores"]), x @ weights)
