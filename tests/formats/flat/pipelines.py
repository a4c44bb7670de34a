"""Small pipelines around one flat source, and samples for them."""

import json

import pytest
from support import csv_rows, run_here

from clinker.diagnostics import ClinkerError


def column(name, kind="string", **keys):
    nullable = {"nullable": kind[:-1]} if kind.endswith("?") else None
    return {"name": name, "type": nullable or kind, **keys}


def columns(**kinds):
    return [column(name, kind) for name, kind in kinds.items()]


def pipeline(source, output, cxl=None, **top):
    nodes = [{"type": "source", "name": "rows", "config": {"type": "csv", "glob": "in*", **source}}]
    if cxl:
        nodes.append({"type": "transform", "name": "step", "input": "rows", "config": {"cxl": cxl}})
    output = {"type": "csv", "path": "out", **output}
    return {"nodes": [*nodes, {"type": "output", "name": "out", "input": nodes[-1]["name"], "config": output}], **top}


class Outcome:
    """What reading some data gave: its `records`, and under `keep_going`, its dead `letters`."""

    def __init__(self, folder, data, *, keep_going=False, cxl=None, **source):
        output = {"type": "json", "options": {"format": "ndjson"}, "preserve_nulls": True}
        top = {"error_handling": {"strategy": "continue", "dlq": {"path": "dlq.csv"}}} if keep_going else {}
        self.result = run_here(folder, pipeline(source, output, cxl, **top), {"in": data})
        self.records = [json.loads(line) for line in (folder / "out").read_bytes().splitlines()]
        self.rows = [tuple(record.values()) for record in self.records]
        self.letters = csv_rows(folder / "dlq.csv") if self.result.dead_letters else []
        self.warnings = "\n".join(self.result.warnings)
        self.rejected = [(int(row["_cxl_dlq_source_row"]), row["_cxl_dlq_error_category"]) for row in self.letters]


def refusal(folder, data="", **keys):
    """The error that reading some data ends in."""
    with pytest.raises(ClinkerError) as caught:
        Outcome(folder, data, **keys)
    return caught.value


def at(name, kind, start, width, **keys):
    return column(name, kind, start=start, width=width, **keys)


BATCHES_FIXED = {
    "type": "fixed_width",
    "schema": {
        "discriminator": {"start": 0},
        "records": [
            {
                "id": "head",
                "tag": "H",
                "columns": [at("batch", "string", 1, 4), at("day", "date", 5, 6, format="%d%m%y")],
            },
            {"id": "item", "tag": "D", "columns": [at("sku", "string", 1, 4), at("qty", "int", 5, 3, pad="0")]},
            {"id": "note", "tag": "N", "columns": [at("text", "string?", 1, 7)]},
            {"id": "close", "tag": "T", "columns": [at("items", "int", 1, 3)]},
            {"id": "end", "tag": "Z", "columns": [at("batches", "int", 1, 2), at("rows", "int", 3, 3)]},
        ],
        "structure": [
            {"record": "close", "count": "items", "of": ["item"]},
            {"record": "end", "count": "batches", "of": ["close"]},
            {"record": "end", "count": "rows"},
        ],
    },
    "envelope": {"sections": {"top": {"extract": {"record_type": "H"}, "fields": {"batch": "string", "day": "date"}}}},
}
BATCHES_FIXED_TEXT = "HB1  040326\nDnut 002\nNlaté\nDbolt030\nT002\nHB2  050326\nDpin 400\nT001\nZ02004\n"

BATCHES_CSV = {
    "schema": {
        "discriminator": {"field": "kind"},
        "records": [
            {"id": "item", "tag": "D", "columns": columns(kind="string", sku="string", qty="int")},
            {"id": "bulk", "tag": "B", "columns": columns(kind="string", qty="decimal")},
            {"id": "close", "tag": "T", "columns": columns(kind="string", rows="int")},
        ],
        "structure": [{"record": "close", "count": "rows"}],
    }
}
