#!/usr/bin/env python3
"""Check that memory stays bounded, and that time grows in step with the input.

    limits.py [GROUP ...] [--scale X]

At scale 1 it writes files of up to 1 GB to the temporary folder, one scenario at a time. Memory is resident size,
sampled ten times a second. Growth is judged on CPU time, which a busy machine disturbs less. Exits 1 if a target is
missed.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from measuring import CLINKER, Usage, watch

ISA = f"ISA*00*{'':10}*00*{'':10}*ZZ*{'A':15}*ZZ*{'B':15}*260105*0930*^*00501*000000001*0*T*:~"
ISA += "GS*HC*A*B*20260105*0930*1*X*5~"
NOTE = "a note of some ordinary length that pads this record out to about a hundred and twenty bytes"
LIMITED = ("--workers=2", "--memory-limit=256M")

# A name, what was measured, and the most that it may be.
Figure = tuple[str, float, float]
Files = dict[str, Iterable[str]]


def run(files: Files, source: dict[str, Any], nodes: list[Any], *flags: str, exit_code: int = 0, **top: Any) -> Usage:
    """`nodes` read `src`. The last of them is the output's `input` and `config`."""
    with tempfile.TemporaryDirectory(prefix="clinker-limits-") as name:
        folder = Path(name)
        (folder / "in").mkdir()
        for file_name, pieces in files.items():
            with (folder / "in" / file_name).open("w", newline="") as file:
                file.writelines(pieces)
        *others, (reference, config) = nodes
        output = {
            "type": "output",
            "name": "out",
            "input": reference,
            "config": {"type": "csv", "path": "out", **config},
        }
        pipeline = {"sources": [{"name": "src", "glob": "in/*", **source}], "nodes": [*others, output], **top}
        (folder / "job.yaml").write_text(json.dumps(pipeline))
        return watch([*CLINKER, "run", "job.yaml", *flags], folder, exit_code)


def repeated(head: str, record: str, size: float, tail: Callable[[int], str]) -> Iterator[str]:
    thousands = max(1, int(size / len(record) / 1000))
    yield head
    yield from (record * 1000 for _ in range(thousands))
    yield tail(thousands * 1000)


def one_set(size: float, segments: str = f"NTE*ADD*{NOTE}~", first: str = "") -> Iterator[str]:
    def trailers(count: int) -> str:
        return f"SE*{count * segments.count('~') + first.count('~') + 2}*1~GE*1*1~IEA*1*000000001~"

    return repeated(f"{ISA}ST*837*1~{first}", segments, size, trailers)


def large_files(scale: float) -> Iterator[Figure]:
    size = 1e9 * scale

    def trailer(**extract: str) -> dict[str, Any]:
        return {"envelope": {"sections": {"foot": {"extract": extract, "fields": {"count": "int"}}}}}

    tagged = [{"transform": "tagged", "input": "src", "cxl": "emit count = $doc.foot.count"}, ("tagged", {})]
    xml = {"type": "xml", "record_path": "all/body/row", **trailer(xml_path="/all/foot")}
    as_json = {"type": "json", "record_path": "body", **trailer(json_pointer="/foot")}
    xml_row, json_row = f"<row><id>1</id><note>{NOTE}</note></row>", f'{{"id": 1, "note": "{NOTE}"}},'
    xml_foot, json_foot = "<foot><count>1</count></foot></all>", '"foot": {"count": 1}}'
    message = f"MSH|^~\\&|LAB||||20260105||ORU^R01|1|P|2.5\r{f'OBX|1|TX|C||{NOTE}{chr(13)}' * 8}"
    scenarios: dict[str, tuple[Iterable[str], dict[str, Any], list[Any]]] = {
        "X12, one set": (one_set(size), {"type": "x12"}, [("src", {})]),
        "HL7": (repeated("", message, size, lambda _: ""), {"type": "hl7"}, [("src", {})]),
        "CSV": (repeated("id,note\n", f"1,{NOTE}\n", size, lambda _: ""), {"type": "csv"}, [("src", {})]),
        "XML with a trailer": (repeated("<all><body>", xml_row, size, lambda _: f"</body>{xml_foot}"), xml, tagged),
        "JSON with a trailer": (
            repeated('{"body": [', json_row, size, lambda _: f"{{}}], {json_foot}"),
            as_json,
            tagged,
        ),
        "XML, undeclared sibling": (
            repeated(f"<all><body>{xml_row}</body><other>", xml_row, size, lambda _: f"</other>{xml_foot}"),
            xml,
            tagged,
        ),
        "JSON, undeclared sibling": (
            repeated('{"body": [{}], "other": [', json_row, size, lambda _: f"{{}}], {json_foot}"),
            as_json,
            tagged,
        ),
    }
    for name, (pieces, source, nodes) in scenarios.items():
        yield f"{name}: MiB in the largest process", run({"file": pieces}, source, nodes, "--workers=2").largest, 150


def keyed_rows(count: int) -> Files:
    def rows(start: int) -> Iterator[str]:
        yield "id,key,amount\n"
        yield from (f"{n},K{n * 7919 % count:09d},{n % 9973}.25\n" for n in range(start, min(start + 50_000, count)))

    return {f"{start:09d}.csv": rows(start) for start in range(0, count, 50_000)}


def operators(scale: float) -> Iterator[Figure]:
    schema = [{"name": "id", "type": "int"}, {"name": "key", "type": "string"}, {"name": "amount", "type": "decimal"}]
    roll_up = {"group_by": ["key"], "scope": "run", "cxl": "emit total = sum(amount)"}
    join = {"where": "a.key == b.key", "cxl": "emit id = a.id\nemit amount = b.amount"}
    running = {"transform": "it", "input": "src", "cxl": "emit total = $window.cumulative_sum(amount)"}
    scenarios: dict[str, list[Any]] = {
        "running sum": [running | {"analytic_window": {"group_by": ["amount"], "sort_by": ["key"]}}, ("it", {})],
        "running sum in one group": [running | {"analytic_window": {"sort_by": ["key"]}}, ("it", {})],
        "sort": [("src", {"sort_order": ["key"]})],
        "aggregate": [{"type": "aggregate", "name": "it", "input": "src", "config": roll_up}, ("it", {})],
        "self-join": [{"type": "combine", "name": "it", "input": {"a": "src", "b": "src"}, "config": join}, ("it", {})],
        "distinct": [{"transform": "it", "input": "src", "cxl": "distinct by key"}, ("it", {})],
    }
    for name, nodes in scenarios.items():
        tenth, whole = (
            run(keyed_rows(int(rows * scale)), {"type": "csv", "schema": schema}, nodes, *LIMITED)
            for rows in (5e5, 5e6)
        )
        yield f"{name} of {5 * scale:g} million rows: MiB in all", whole.together, 256
        yield (
            f"{name}: CPU time ({whole.cpu_seconds:.0f} s) over that for a tenth",
            whole.cpu_seconds / tenth.cpu_seconds,
            13,
        )


def concat(scale: float) -> Iterator[Figure]:
    config = {"strategy": "concat", "header": {"head": {"by": "'us'"}}, "footer": {"foot": {"rows": "count()"}}}
    envelope = {"type": "envelope", "name": "one", "body": "src", "config": config}
    for kind in ("csv", "x12"):
        files: Files = {f"{number:04d}.x12": one_set(2e6) for number in range(max(2, int(500 * scale)))}
        usage = run(files, {"type": "x12"}, [envelope, ("one", {"type": kind, "reconstruct_envelope": True})], *LIMITED)
        yield f"concat of {scale:g} GB to {kind}: MiB in all", usage.together, 256


def failures(scale: float) -> Iterator[Figure]:
    def many(count: int) -> Usage:
        whole = f"{ISA}ST*837*1~CLM*C1*10.50~SE*3*1~GE*1*1~IEA*1*000000001~"
        files: Files = {f"{n:06d}.x12": [whole[:-40] if n % 100 == 50 else whole] for n in range(count)}
        return run(files, {"type": "x12", "dlq_granularity": "grain"}, [("src", {})], "--workers=2", exit_code=2)

    tenth, whole = many(int(10_000 * scale)), many(int(100_000 * scale))
    yield f"{100_000 * scale:,.0f} files, 1% broken: MiB in all", whole.together, 300
    yield "  CPU time a file, over that with a tenth as many", whole.cpu_seconds / tenth.cpu_seconds / 10, 1.3
    source = {"type": "csv", "schema": [{"name": "key", "type": "int"}]}
    errors = {"strategy": "continue"}
    usage = run(keyed_rows(int(1e6 * scale)), source, [("src", {})], *LIMITED, exit_code=2, error_handling=errors)
    yield f"{scale:g} million dead letters: MiB in all", usage.together, 256


def loops(scale: float) -> Iterator[Figure]:
    claim = "CLM*C1*10.50~LX*1~SV1*HC:99213*10.50~"
    tree = {"ST[837] as sets": {"CLM as claims": {"claim": "CLM01", "LX as lines": {"amount": "SV102 decimal"}}}}
    few, many = (
        run({"file": one_set(claims * len(claim), claim)}, {"type": "x12", "loops": tree}, [("src.lines", {})]).largest
        for claims in (1000, 1e6 * scale)
    )
    yield f"{scale:g} million claims in one set: MiB more than for 1,000", many - few, 30


GROUPS = {group.__name__: group for group in (large_files, operators, concat, failures, loops)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", default=list(GROUPS), help=", ".join(GROUPS))
    parser.add_argument("--scale", type=float, default=1)
    args = parser.parse_args()
    missed = False
    for group in args.groups:
        for name, figure, most in GROUPS[group](args.scale):
            missed |= figure > most
            print(f"{name:64}{figure:8.1f}  (at most {most:g}){'  MISSED' * (figure > most)}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
