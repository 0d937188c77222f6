"""Compares two plugins on a Dask cluster.

usage: dask_ab.py SCHEDULER A.so B.so SHARD.npz...

Each shard holds `pixels` (N, H, W, C) and their `labels`, at a path that the workers can read.
"""

import sys
from collections.abc import Sequence

import numpy as np
from distributed import Client

import qplug


def compare(shard: str, a: qplug.Plugin, b: qplug.Plugin) -> qplug.Tally:
    with np.load(shard) as data:
        pixels, labels = data["pixels"], data["labels"]
    tally = qplug.Tally(a, b)
    tally.add(a.run_pixels(pixels), b.run_pixels(pixels), labels)
    return tally


def compare_all(
    client: Client, a: qplug.Plugin, b: qplug.Plugin, shards: Sequence[str]
) -> qplug.Tally:
    # The plugins travel by content, once to each worker. Only counts come back.
    remote_a, remote_b = client.scatter([a, b], broadcast=True, hash=False)
    total = qplug.Tally(a, b)
    for part in client.map(compare, shards, a=remote_a, b=remote_b, pure=False):
        total += part.result()
    return total


if __name__ == "__main__":
    scheduler, path_a, path_b, *paths = sys.argv[1:]
    with Client(scheduler) as cluster:
        summary = compare_all(cluster, qplug.open(path_a), qplug.open(path_b), paths).summary()
    print(f"{summary.samples} samples, correct {summary.correct}, verdict {summary.verdict}")
