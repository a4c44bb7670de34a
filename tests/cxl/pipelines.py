"""Runs a CXL program as the one transform of a real pipeline."""

import json
import textwrap

from support import run_here

from clinker.plan.overrides import Overrides
from clinker.plan.planner import make_plan

COLUMNS = {"n": "int", "s": "string", "maybe": {"nullable": "int"}, "items": {"nullable": "array"}}
RECORD = {"n": 1, "s": "a", "maybe": None, "items": [1, 2]}
# The line of the file on which the program starts, from 1.
FIRST_LINE = 10


def pipeline_text(program, config=None, *, columns=COLUMNS, **top_level):
    schema = [{"name": name, "type": kind} for name, kind in columns.items()]
    source = {"type": "json", "path": "in.ndjson", "options": {"format": "ndjson"}, "schema": schema}
    output = {"type": "json", "path": "out.ndjson", "options": {"format": "ndjson"}}
    output |= {"include_unmapped": False, "preserve_nulls": True}
    lines = [
        "nodes:",
        "  - type: source",
        "    name: records",
        f"    config: {json.dumps(source)}",
        "  - type: transform",
        "    name: work",
        "    input: records",
        "    config:",
        "      cxl: |",
        textwrap.indent(textwrap.dedent(program).strip(), " " * 8),
        *(f"      {key}: {json.dumps(value)}" for key, value in (config or {}).items()),
        f"  - {json.dumps({'type': 'output', 'name': 'out', 'input': 'work', 'config': output})}",
        *(f"{key}: {json.dumps(value)}" for key, value in top_level.items()),
    ]
    return "\n".join(lines) + "\n"


def input_file(*changes, base=RECORD):
    return {"in.ndjson": "".join(json.dumps(base | change) + "\n" for change in changes or [{}])}


def emitted(folder):
    return [json.loads(line) for line in (folder / "out.ndjson").read_bytes().splitlines()]


def run_program(folder, program, *changes, **options):
    """What the program emits for `RECORD` with each of these changes."""
    run_here(folder, pipeline_text(program), input_file(*changes), **options)
    return emitted(folder)


def plan_of(folder, text):
    (folder / "pipeline.yaml").write_text(text, encoding="utf-8")
    return make_plan(folder / "pipeline.yaml", folder, Overrides())
