"""The two ends of a validator's channel: sending findings, and turning them into the rows of a source's ports."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import groupby

from clinker.batch import BatchBuilder, BatchOperator
from clinker.diagnostics import plain
from clinker.documents import DOCUMENT, Envelope, Location, Row
from clinker.exec.context import TaskContext
from clinker.exec.operators.base import Root
from clinker.formats.validating import VIOLATIONS, Finding, Violation
from clinker.plan.specs import ReportFindings

_FINDINGS_PER_BLOCK = 2048
_REDACTED = "<redacted>"
# A batch counts its rows and not their bytes, so it ends after a text that is longer than this.
_LONG_TEXT = 4096


class FindingSender:
    """Without a channel, since no port is read, it drops them."""

    def __init__(self, task: TaskContext, channel: int | None) -> None:
        self.task, self.channel, self.findings = task, channel, list[Finding]()

    def add(self, finding: Finding) -> None:
        self.findings.append(finding)
        if len(self.findings) >= _FINDINGS_PER_BLOCK:
            self.flush()

    def flush(self) -> None:
        if self.findings and self.channel is not None:
            self.task.send(self.channel, pickle.dumps(self.findings))
        self.findings = []


class FindingReporter(Root):
    """Each file that has rows is one document."""

    def __init__(self, task: TaskContext, spec: ReportFindings, downstream: BatchOperator) -> None:
        self.task, self.spec, self.out = task, spec, BatchBuilder(downstream)
        self.source = task.plan.sources[spec.source]
        assert self.source.validator
        self.validator = self.source.validator

    def _findings(self) -> Iterator[Finding]:
        found = (each for block in self.task.blocks(self.spec.channel, None) for each in pickle.loads(block.data))
        return self.validator.completed(found, are_loaded=self.source.is_loaded)

    def finish(self) -> None:
        rows = self._violations() if self.spec.port == VIOLATIONS else self._acknowledgements()
        for (file, number), own in groupby(rows, lambda pair: (pair[0].file, pair[0].file_number)):
            self._give(Envelope(DOCUMENT, Location(self.spec.source, file, number)), own)
        self.out.finish()

    def _give(self, document: Envelope, rows: Iterable[tuple[Location, Row]]) -> None:
        self.out.open(document)
        for position, (_, row) in enumerate(rows, 1):
            self.out.push(document, [(position, document.location.file, *row)])
            self.task.counts[f"out:{self.spec.source}.{self.spec.port}"] += 1
            if self.spec.port != VIOLATIONS and len(row[-2]) > _LONG_TEXT:
                self.out.flush()
        self.out.close(document)

    def _violations(self) -> Iterator[tuple[Location, Row]]:
        """As `VIOLATION_COLUMNS`."""
        redact = self.task.plan.errors.redact
        for each in self._findings():
            if isinstance(each, Violation):
                *controls, kind = each.envelopes
                tag = _REDACTED if redact and each.rule == "unknown_segment" else each.tag
                values = [*controls, each.subject[1], each.value]
                *controls, subject, value = [_REDACTED if text and redact else text for text in values]
                where = *controls, kind, each.segment, tag, each.loop, each.element, subject
                what = "error" if each.is_error else "warning", each.rule, each.code, value
                yield each.location, [cell or None for cell in (*where, *what, plain(each.description, redact))]

    def _acknowledgements(self) -> Iterator[tuple[Location, Row]]:
        replies = self.validator.acknowledge(self._findings, self.task.link.draw, are_loaded=self.source.is_loaded)
        return ((each.location, each[1:]) for each in replies)
