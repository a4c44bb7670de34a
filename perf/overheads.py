#!/usr/bin/env python3
"""Measure what does not scale: the coordinator's share of the CPU, and start-up.

    overheads.py [JOB ...] [--scale X] [--workers N]

The share is the coordinator's CPU time over the workers', both net of a run on a tiny archive. The two runs share a
process that has already done its imports, whose time varies by more than the whole share. Amdahl's law turns the share
into the speed-up that it would allow on more cores, which is a projection and not a measurement.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from compare import prepared
from measuring import CLINKER

RUN = """
import json, os, resource, sys, clinker

def used():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return [usage.ru_utime + usage.ru_stime for usage in usages]

def cost(root, shard_bytes):
    os.environ["CLINKER_SHARD_BYTES"], before = shard_bytes, used()
    clinker.run(f"{root}/job.yaml", workers=int(workers))
    return [now - then for now, then in zip(used(), before)]

tiny, whole, workers = sys.argv[1:]
cost(tiny, "1")
print(json.dumps([full - empty for empty, full in zip(cost(tiny, "1"), cost(whole, ""))]))
"""


def coordinator_share(job: str, scale: float, workers: int) -> float:
    tiny, whole = prepared(job, 0), prepared(job, scale)
    (whole / "out.csv").unlink(missing_ok=True)
    own, theirs = json.loads(subprocess.check_output([sys.executable, "-c", RUN, tiny, whole, str(workers)]))
    return own / theirs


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
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    for job in args.jobs:
        share = statistics.median(coordinator_share(job, args.scale, args.workers) for _ in range(5))
        projections = (f"{workers} workers {(1 + share) / (share + 1 / workers):.1f}x" for workers in (8, 32))
        print(f"{job:16} coordinator {share:.1%}", *projections, sep="   ", flush=True)
    root = prepared("x12-claims", 0)
    floor = best_seconds([sys.executable, "-c", "import yaml, click"], root)
    tiny = best_seconds([*CLINKER, "run", "job.yaml", "--workers=8"], root)
    library = best_seconds([sys.executable, "-c", "import clinker"], root)
    print(f"a tiny pipeline {tiny:.2f} s (at most {3 * floor + 0.1:.2f})   import clinker {library:.2f} s")


if __name__ == "__main__":
    main()
