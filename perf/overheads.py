#!/usr/bin/env python3
"""Measure what does not scale: the coordinator's share of the CPU, and start-up.

    overheads.py [JOB ...] [--scale X]

The share is the coordinator's CPU time over the workers', both net of a run on a tiny archive. Amdahl's law turns it
into the speed-up that it would allow on more cores, which is a projection and not a measurement.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from compare import HERE, archive
from measuring import CLINKER

RUN = """
import json, resource, clinker
clinker.run("job.yaml", workers=2)
usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(json.dumps([usage.ru_utime + usage.ru_stime for usage in usages]))
"""


def prepared(job: str, scale: float) -> Path:
    root = archive(job.split("-")[0], scale)
    shutil.copyfile(HERE / "jobs" / f"{job}.yaml", root / "job.yaml")
    return root


def cpu_seconds(job: str, scale: float, rounds: int) -> list[float]:
    """The least of some rounds, for the coordinator and for the workers."""
    root, environment = prepared(job, scale), os.environ | {"CLINKER_SHARD_BYTES": "" if scale else "1"}
    runs = []
    for _ in range(rounds):
        (root / "out.csv").unlink(missing_ok=True)
        runs.append(json.loads(subprocess.check_output([sys.executable, "-c", RUN], cwd=root, env=environment)))
    return [min(times) for times in zip(*runs, strict=True)]


def best_seconds(command: list[str], cwd: Path) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        subprocess.run(command, cwd=cwd, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=["x12-claims", "x12-consolidate", "x12-flatten"])
    parser.add_argument("--scale", type=float, default=2)
    args = parser.parse_args()
    for job in args.jobs:
        whole, empty = cpu_seconds(job, args.scale, 2), cpu_seconds(job, 0, 3)
        share = max(0, whole[0] - empty[0]) / (whole[1] - empty[1])
        projections = (f"{workers} workers {(1 + share) / (share + 1 / workers):.1f}x" for workers in (8, 32))
        print(f"{job:16} coordinator {share:.1%}", *projections, sep="   ", flush=True)
    root = prepared("x12-claims", 0)
    floor = best_seconds([sys.executable, "-c", "import yaml, click"], root)
    tiny = best_seconds([*CLINKER, "run", "job.yaml", "--workers=8"], root)
    library = best_seconds([sys.executable, "-c", "import clinker"], root)
    print(f"a tiny pipeline {tiny:.2f} s (at most {3 * floor + 0.1:.2f})   import clinker {library:.2f} s")


if __name__ == "__main__":
    main()
