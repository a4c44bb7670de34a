"""Coverage-guided fuzzing of the readers and of CXL. It is run by hand, never in CI:

    pip install atheris
    python tests/fuzzing.py TARGET -max_total_time=600

Any input may be refused, but only with a coded error. One that crashes or hangs is saved in the working directory,
to be made a test once it is mended.
"""

import io
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

TYPES = ("string", "int", "decimal", "float", "any")
HEADER = {"id": "head", "tag": "H", "columns": [{"name": "day", "type": "date", "start": 1, "width": 8}]}
DETAIL = {"id": "item", "tag": "D", "columns": [{"name": "n", "type": "decimal", "start": 1, "width": 5, "pad": "0"}]}
TRAILER = {"id": "end", "tag": "T", "columns": [{"name": "count", "type": "int", "start": 1, "width": 3}]}
LAYOUT = {
    "discriminator": {"start": 0},
    "records": [HEADER, DETAIL, TRAILER],
    "structure": [{"record": "end", "count": "count"}],
}


def sections(fields, **extract):
    return {"envelope": {"sections": {"head": {"extract": extract, "fields": fields}}}}


# For each reader: its source, and the suffixes of the files in the cases that seed it.
READERS = {
    "x12": (sections({"e13": "int", "e09": "date"}, segment="ISA"), ".x12"),
    "edifact": (sections({"e05": "string"}, segment="UNB"), ".edi"),
    "hl7": (sections({"f06": "date_time"}, segment="FHS"), ".hl7"),
    "swift": (sections({}, segment="1"), (".fin", ".sta")),
    "csv": ({}, ".csv"),
    "fixed_width": ({"schema": LAYOUT, **sections({"day": "date"}, record_type="H")}, (".txt", ".dat")),
    "json": (sections({"batch_id": "string", "count": "int"}, json_pointer="/Head"), (".json", ".ndjson")),
    "xml": (sections({"batch_id": "string"}, xml_path="/payments/BatchInfo"), ".xml"),
}


class Receiver:
    """Checks what the engine relies on: rows come inside levels, with a position each, and reading moves on."""

    def __init__(self):
        self.tables = {"": self.push}
        self.depth = 0

    def open(self, level):
        self.depth += 1

    def push(self, level, rows, positions):
        assert self.depth > 0
        assert len(rows) == len(list(positions)) > 0

    def close(self, level):
        self.depth -= 1

    def push_whole(self, *arguments):
        from clinker.formats.reading import Receiver

        Receiver.push_whole(self, *arguments)

    def fault(self, error, place):
        assert place.end > place.offset
        self.depth = 0

    def reject(self, *_, **__):
        pass

    warn = tally = reject


@cache
def reader_of(name):
    from clinker.plan.overrides import Overrides
    from clinker.plan.planner import make_plan

    source = {"name": "in", "type": name, "path": "in", **READERS[name][0]}
    output = {
        "type": "output",
        "name": "out",
        "input": "in",
        "config": {"type": "json", "path": "out", "reconstruct_envelope": True},
    }
    return make_plan({"sources": [source], "nodes": [output]}, Path(), Overrides()).sources["in"].reader


def exercise(target, data):
    import clinker
    from clinker.formats.reading import Input

    if target == "cxl":
        schema = [{"name": name, "type": {"nullable": kind}} for name, kind in zip("sndfa", TYPES, strict=True)]
        window = {"analytic_window": {}} if b"$window" in data else {}
        nodes = [{"transform": "it", "input": "in", "cxl": data.decode(errors="replace"), **window}]
        with suppress(clinker.ConfigError):
            plan = clinker.load(
                {"sources": [{"name": "in", "type": "json", "path": "in", "schema": schema}], "nodes": nodes}
            )._plan
            compile(plan.code, "generated", "exec")
        return
    receiver = Receiver()
    with suppress(clinker.DataError):
        reader_of(target).read(Input("in", "in", 0, lambda: io.BufferedReader(io.BytesIO(data))), receiver)
        assert receiver.depth == 0


def seeds(target):
    from test_cases import CASES, parse

    for files, _ in map(parse, CASES):
        if target != "cxl":
            yield from (data for name, data in files.items() if name.endswith(READERS[target][1]))
        elif b"cxl: |" in files["pipeline.yaml"]:
            yield from files["pipeline.yaml"].split(b"cxl: |")[1].split(b"\n  - ")[0].splitlines()
    yield b"H20310304\nD00150\nT  1\n"


def main():
    import atheris

    target = sys.argv[1]
    sys.set_int_max_str_digits(0)
    with atheris.instrument_imports(include=["clinker.cxl" if target == "cxl" else "clinker.formats"]):
        exercise(target, b"")
    if target == "xml":  # Or no input would be long enough for templates.
        vars(sys.modules["clinker.formats.nested.xml.records"]).update(SHORTEST_RUN=1)
        vars(sys.modules["clinker.formats.nested.xml.reader"]).update(SHORTEST_FILE=0)
    with tempfile.TemporaryDirectory() as corpus:
        for number, data in enumerate(set(seeds(target))):
            Path(corpus, str(number)).write_bytes(data)
        flags = [f"-artifact_prefix={target}-", "-max_len=2048", "-timeout=60", *sys.argv[2:]]
        atheris.Setup([sys.argv[0], corpus, *flags], lambda data: exercise(target, data))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
