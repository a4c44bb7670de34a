#!/usr/bin/env python3
"""Measure the CPU time that a run on Dask costs its coordinator, the scheduler and the workers.

    dask_cost.py [PIPELINE...]

Each pipeline runs on a cluster of two workers on this machine: through the scheduler, and then straight from the
workers. Shards have the size that they would have for a large archive. The first is always a copy of long rows, which
is nearly all transport.
"""

import logging
import multiprocessing
import os
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

from distributed import Client, LocalCluster

import clinker

ANY_PORT = "127.0.0.1:0"
COPY = """
sources: [{ name: rows, format: csv, path: rows.csv }]
nodes: [{ type: output, name: out, input: rows, config: { format: csv, path: out.csv } }]
"""


def serve(pipe: Connection) -> None:
    """The scheduler gets a process of its own, so that its time is not counted as the coordinator's."""
    ports = {"worker_dashboard_address": ANY_PORT, "scheduler_kwargs": {"dashboard_address": ANY_PORT}}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=logging.ERROR, **ports
    ) as cluster:
        pipe.send(cluster.scheduler_address)
        pipe.recv()


def clocks(client: Client) -> list[float]:
    return [
        time.process_time(),
        client.run_on_scheduler(time.process_time),
        sum(client.run(time.process_time).values()),
    ]


def measure(pipeline: Path, client: Client, route: str) -> None:
    before = clocks(client)
    result = clinker.run(pipeline, scheduler=client)
    coordinator, scheduler, workers = (now - then for now, then in zip(clocks(client), before, strict=True))
    written = sum((pipeline.parent / name).stat().st_size for name in result.outputs)
    print(
        f"{pipeline.stem:16} {route:9} in {result.bytes_read / 1e6:.0f} MB, out {written / 1e6:.0f} MB; CPU seconds:",
        f"coordinator {coordinator:.2f}, scheduler {scheduler:.2f}, workers {workers:.2f}",
    )


def write_copy(folder: Path, rows: int) -> Path:
    (folder / "rows.csv").write_text("text\n" + f"{'x' * 999}\n" * rows)
    (folder / "copy.yaml").write_text(COPY)
    return folder / "copy.yaml"


def main() -> None:
    os.environ["CLINKER_SHARD_BYTES"] = str(16 << 20)
    ours, theirs = multiprocessing.Pipe()
    cluster = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,))
    cluster.start()
    address = ours.recv()
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            Client(address) as relayed,
            Client(address, direct_to_workers=True) as direct,
        ):
            clinker.run(write_copy(Path(folder), 1), scheduler=relayed)  # So that no import is timed.
            for pipeline in [write_copy(Path(folder), 100_000), *map(Path, sys.argv[1:])]:
                measure(pipeline, relayed, "scheduler")
                measure(pipeline, direct, "direct")
    finally:
        ours.send("stop")
        cluster.join()


if __name__ == "__main__":
    main()
