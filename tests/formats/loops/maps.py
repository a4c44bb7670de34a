"""Running a loop map over a few segments."""

import json
import textwrap

from support import run_here, x12

# Makes the readers take a few segments at a time.
SMALL_BATCHES = {"max_segment_bytes": 160}


def interchange(message_type, *bodies, control=1):
    """X12, from sets whose segments are separated by blanks. `_` stands for a blank in a value."""
    sets = [[segment.replace("_", " ") for segment in body.split()] for body in bodies]
    return x12(control, *sets).replace("ST*837*", f"ST*{message_type}*")


def edifact(message_type, body):
    segments = [f"UNH+1+{message_type}:D:96A:UN", *body.split()]
    return "'".join(["UNB+UNOC:3+A+B+310304:0915+7", *segments, f"UNT+{len(segments) + 1}+1", "UNZ+1+7'"])


def hl7(message_type, body):
    return "\r".join([f"MSH|^~\\&|LAB|NORTH|||203103040915-0500||{message_type}^R01|M1|P|2.5", *body.split(), ""])


def format_of(data):
    return {"ISA": "x12", "UNB": "edifact", "MSH": "hl7"}[data[:3]]


def pipeline(data, outputs, **source):
    """Writes each table of `outputs`, with the columns that it names or else all, to `<table>.ndjson`."""
    config = {"type": format_of(data), "glob": "in/*", "loops": "map.yaml", **source}
    nodes = [{"type": "source", "name": "edi", "config": config}]
    for table, columns in outputs.items():
        config = {"type": "json", "path": f"{table}.ndjson", "options": {"format": "ndjson"}, "preserve_nulls": True}
        config |= {"mapping": columns.split(), "include_unmapped": False} if columns else {}
        nodes.append({"type": "output", "name": f"{table}_out", "input": f"edi.{table}", "config": config})
    return {"nodes": nodes}


def run_map(folder, text, data, outputs, *, keep_going=False, run=None, **source):
    nodes = pipeline(data, outputs, **source)
    if keep_going:
        nodes["error_handling"] = {"strategy": "continue"}
    return run_here(folder, nodes, {"map.yaml": textwrap.dedent(text), "in/a": data}, **(run or {}))


def records(folder, table):
    """Decimals and dates are text."""
    lines = (folder / f"{table}.ndjson").read_text(encoding="utf-8").splitlines()
    return [json.loads(line, parse_float=str) for line in lines]


def rows(folder, text, data, table, columns):
    """Some columns of one table, which must not depend on where the reader's batches end."""
    found = []
    for options in ({}, SMALL_BATCHES):
        run_map(folder, text, data, {table: columns}, options=options)
        found.append([tuple(record.values()) for record in records(folder, table)])
    assert found[0] == found[1]
    return found[0]
