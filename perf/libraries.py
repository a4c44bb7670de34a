#!/usr/bin/env python3
"""Time the EDI jobs with the usual library for each format, beside `clinker run` with one worker.

    libraries.py [JOB ...] [--scale X]

Both run as whole processes, and must write the same bytes. The libraries are slow, so the archives are small, and
clinker's start-up counts for more than it does in compare.py.
"""

import argparse
import csv
import filecmp
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import by_hand
from compare import HERE, measure, prepared
from measuring import CLINKER

LIBRARIES = {"x12": "pyx12", "edifact": "pydifact", "hl7": "python-hl7"}


def pyx12_segments(path: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `by_hand.x12_segments`, with pyx12's plain reader, which checks only the envelopes."""
    from pyx12.x12file import X12Reader

    control, opener = "", [""]
    with X12Reader(str(path)) as reader:
        for segment in reader:
            tag = segment.get_seg_id()
            if tag == "ISA":
                control = segment.get_value("ISA13")
            elif tag not in ("GS", "SE", "GE", "IEA"):
                elements = [tag, *(element.format() for element in segment.elements)]
                opener = elements if tag == "ST" else opener
                yield control, opener, elements


def pydifact_amounts(root: Path) -> by_hand.Rows:
    from pydifact.segmentcollection import Interchange

    yield "interchange", "msg_ref", "amount"
    for path in by_hand.inputs(root):
        interchange = Interchange.from_str(path.read_text(encoding="latin-1"))
        for message in interchange.get_messages():
            for segment in message.get_segments("MOA"):
                yield interchange.control_reference, message.reference_number, Decimal(segment[0][1])


def python_hl7_results(root: Path) -> by_hand.Rows:
    import hl7

    yield "message", "code", "value", "unit"
    for path in by_hand.inputs(root):
        for message in map(hl7.parse, hl7.split_file(path.read_bytes().decode())):
            control = str(message.segment("MSH")[10])
            for result in message.segments("OBX"):
                yield control, str(result[3][0][0]), Decimal(str(result[5])), str(result[6])


def run_with_library(job: str) -> None:
    by_hand.x12_segments = pyx12_segments
    jobs = by_hand.JOBS | {"edifact-amounts": pydifact_amounts, "hl7-results": python_hl7_results}
    with open("library.csv", "w", newline="") as out:
        csv.writer(out, lineterminator="\n").writerows(jobs[job](Path()))


def compare(job: str, scale: float) -> str:
    kind = job.split("-")[0]
    root = prepared(job, scale)
    theirs = measure([sys.executable, str(HERE / "libraries.py"), job, "--here"], root)[0]
    ours = min(measure([*CLINKER, "run", "job.yaml", "--workers", "1"], root)[0] for _ in range(2))
    if not filecmp.cmp(root / "out.csv", root / "library.csv", shallow=False):
        sys.exit(f"{job}: out.csv differs from library.csv in {root}")
    return f"{job:16} {LIBRARIES[kind]:11} {theirs:6.1f} s   clinker {ours:5.2f} s   {theirs / ours:.0f} times as fast"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=[job for job in by_hand.JOBS if job.split("-")[0] in LIBRARIES])
    parser.add_argument("--scale", type=float, default=0.1)
    parser.add_argument("--here", action="store_true", help="only run the library, in the working directory")
    args = parser.parse_args()
    for job in args.jobs:
        if args.here:
            run_with_library(job)
        else:
            print(compare(job, args.scale), flush=True)


if __name__ == "__main__":
    main()
