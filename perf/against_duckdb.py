#!/usr/bin/env python3
"""Time the `csv-` jobs in DuckDB, beside `clinker run`, with one thread or worker and with two.

    against_duckdb.py [JOB ...] [--scale X] [--rounds N]

Both run as whole processes. DuckDB must write the same rows in the same order, which takes an `ORDER BY` of the input's
row numbers where clinker gives that order unasked. Its quoting differs, so the files are compared as CSV.
"""

import argparse
import csv
import sys
from itertools import zip_longest
from pathlib import Path

from compare import measure, prepared
from measuring import CLINKER

PAYMENTS = """
CREATE VIEW payments AS SELECT * FROM read_csv('in/*.csv', header = true, quote = '"', escape = '"', columns = {
    id: 'text', member: 'text', payer: 'text', paid_on: 'date', amount: 'decimal(18, 2)', note: 'text'});
CREATE VIEW numbered AS SELECT *, row_number() OVER () AS n FROM payments;
"""
QUERIES = {
    "csv-filter": "SELECT id, paid_on, amount FROM payments WHERE amount >= 4500",
    "csv-sort": "SELECT * EXCLUDE n FROM numbered ORDER BY member, paid_on, n",
    "csv-running": "SELECT * EXCLUDE n, sum(amount) OVER (PARTITION BY member ORDER BY paid_on, n) AS total "
    "FROM numbered ORDER BY n",
    "csv-groups": "SELECT member, count(*) AS payments, sum(amount) AS total FROM numbered GROUP BY 1 ORDER BY min(n)",
    "csv-join": "SELECT id, name, amount FROM numbered JOIN 'members.csv' USING (member) ORDER BY n",
    "csv-distinct": "SELECT * EXCLUDE n FROM numbered QUALIFY n = min(n) OVER (PARTITION BY member) ORDER BY n",
}


def duckdb_command(job: str, threads: int) -> list[str]:
    script = f"SET threads = {threads}; {PAYMENTS} COPY ({QUERIES[job]}) TO 'duckdb.csv'"
    return [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", script]


def have_same_rows(one: Path, other: Path) -> bool:
    with one.open(newline="") as first, other.open(newline="") as second:
        return all(ours == theirs for ours, theirs in zip_longest(csv.reader(first), csv.reader(second)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(QUERIES))
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for job in args.jobs:
        root, figures = prepared(job, args.scale), []
        for cores in (1, 2):
            commands = [*CLINKER, "run", "job.yaml", f"--workers={cores}", "--force"], duckdb_command(job, cores)
            rounds = [[measure(command, root)[0] for command in commands] for _ in range(args.rounds)]
            ours, theirs = map(min, zip(*rounds, strict=True))
            figures.append(f"with {cores}: clinker {ours:.2f} s, DuckDB {theirs:.2f} s")
        if not have_same_rows(root / "out.csv", root / "duckdb.csv"):
            sys.exit(f"{job}: the outputs differ in {root}")
        print(f"{job:14}", *figures, sep="   ", flush=True)


if __name__ == "__main__":
    main()
