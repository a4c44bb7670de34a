"""`clinker validate`: files of any EDI format, each run through a source of its format with `validate`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from clinker.diagnostics import DataError
from clinker.exec.options import RunOptions
from clinker.exec.outputs.records import RecordCollector, RecordWriter, stream_outputs
from clinker.formats import registry
from clinker.formats.validating import ACKNOWLEDGEMENTS, VIOLATIONS
from clinker.plan.overrides import Overrides
from clinker.plan.physical import Plan
from clinker.plan.planner import make_plan
from clinker.storage.opening import InputFile
from clinker.survey.detecting import format_of
from clinker.survey.examining import input_of

_SOURCE = "files"
Record = dict[str, Any]


class Request(NamedTuple):
    level: str
    guides: list[str]
    encoding: str | None
    redact: bool
    acknowledges: bool
    state: str


def by_format(files: list[InputFile]) -> dict[str, list[InputFile]]:
    """A file of no format that can be validated is taken for the first, whose reader says what is wrong with it."""

    def chosen(file: InputFile) -> str:
        try:
            found = format_of(input_of(file))
        except DataError:
            found = None
        return found if found in registry.VALIDATED else registry.VALIDATED[0]

    formats = {file.name: chosen(file) for file in files}
    ordered = sorted(files, key=lambda file: registry.VALIDATED.index(formats[file.name]))
    return {name: list(own) for name, own in groupby(ordered, lambda file: formats[file.name])}


def plan_for(format_name: str, request: Request, options: RunOptions) -> Plan:
    source: Record = {"type": format_name, "path": "-", "validate": request.level, "guides": request.guides}
    source |= {"options": {"encoding": request.encoding}} if request.encoding else {}
    nodes = [{"type": "source", "name": _SOURCE, "config": source}] + [
        {"type": "output", "name": port, "input": f"{_SOURCE}.{port}", "config": {"type": "csv", "path": "-"}}
        for port in (VIOLATIONS, ACKNOWLEDGEMENTS)[: 1 + request.acknowledges]
    ]
    pipeline = {"pipeline": {"name": "validate", "state": request.state}, "nodes": nodes}
    plan = make_plan(pipeline, options.base, Overrides(redact=request.redact, writer=RecordWriter))
    plan.warnings = []
    return plan


def validate(plan: Plan, files: list[InputFile], options: RunOptions) -> Iterator[tuple[str, Record]]:
    """The records of each port, with its name, in the order of the files."""
    return stream_outputs(plan, replace(options, files={_SOURCE: files}), RecordCollector.records)
