"""Score a partitioned Parquet data set on a Dask cluster.

    pip install "dask[dataframe,distributed]"
    python examples/dask_parquet.py model.onnx data/ scored/ --features age income score

It starts worker processes on this machine. For a cluster that is already running, give its
scheduler's address to Client instead; each worker needs fwdprop and access to both folders.
"""

import argparse
from typing import Any

import dask.dataframe
import fwdprop
from dask.distributed import Client, LocalCluster


def score(partition: Any, net: fwdprop.Network, features: list[str]) -> Any:
    x = partition[features]
    columns = {f"output_{index}": column for index, column in enumerate(net(x).T)}
    if net.decision in ("argmax", "computed"):
        columns["label"] = net.predict(x)
    return partition.assign(**columns)


def main() -> None:
    parser = argparse.ArgumentParser(description="Score a Parquet data set on a Dask cluster.")
    parser.add_argument("model")
    parser.add_argument("input", help="a folder of Parquet files")
    parser.add_argument("output", help="the folder for the rows with their results")
    parser.add_argument("--features", nargs="+", required=True, help="the input columns, in order")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()

    # Dask already runs a task on each core, so each call keeps to one thread.
    net = fwdprop.load(arguments.model, threads=1)
    table = dask.dataframe.read_parquet(arguments.input)
    scored = table.map_partitions(score, net, arguments.features)

    cluster = LocalCluster(
        n_workers=arguments.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster):
        scored.to_parquet(arguments.output)


if __name__ == "__main__":
    main()
