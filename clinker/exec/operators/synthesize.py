"""Computing an Envelope node's `header` and `footer` for each document. `concat` uses the same code."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from clinker.cxl.accumulators import quotient
from clinker.cxl.emitter import FAILURES
from clinker.cxl.runtime import as_record_error
from clinker.documents import DOCUMENT, Envelope, Row, RowOperator, Section
from clinker.exec.context import TaskContext
from clinker.exec.failures import Failure
from clinker.exec.memory.buffers import CLOSE, OPEN, PUSH, DocumentQueue, play
from clinker.exec.memory.groups import Folding
from clinker.exec.operators.reparent import Reparenter, with_sections
from clinker.plan.physical import Site, Synthesis, Synthesize

_ROWS_PER_FOLD = 2048


class Footer:
    """The running aggregates of a footer: one fixed-size state for each accumulator."""

    def __init__(self, synthesis: Synthesis) -> None:
        self.folding = Folding(
            [fold for fields in synthesis.footer.values() for folds in fields.values() for fold in folds]
        )
        self._states: Sequence[Any] = self.folding.fold([])
        self._waiting: list[Row] = []

    def add(self, rows: list[Row]) -> None:
        self._waiting += rows
        if len(self._waiting) >= _ROWS_PER_FOLD:
            self.states()

    def merge(self, states: Sequence[Any]) -> None:
        self._states = self.folding.merge([self._states, states])

    def states(self) -> Sequence[Any]:
        if self._waiting:
            self.merge(self.folding.fold(self._waiting))
            self._waiting = []
        return self._states


def synthesized(task: TaskContext, synthesis: Synthesis, document: Envelope, footer: Footer | None) -> Envelope:
    """The document with its new header and footer. If computing one fails, report that and return it unchanged."""
    sections: dict[str, Section] = {name: {} for name in synthesis.footer}
    site = None
    try:
        header = task.functions[synthesis.header](document) if synthesis.header else {}
        results = zip(footer.folding.accumulators, footer.states(), strict=True) if footer else iter(())
        for name, fields in synthesis.footer.items():
            for field, folds in fields.items():
                site = Site(synthesis.node, f"envelope '{synthesis.node}'", f"envelope:{synthesis.node}", field)
                values = [each.result(state) if each.result else state for each, state in islice(results, len(folds))]
                sections[name][field] = quotient(*values) if len(values) == 2 else values[0]
    except FAILURES as error:
        task.fail(
            Failure(document.location, None, site or task.site_of(error), as_record_error(error)), spoils_document=True
        )
        return document
    return with_sections(document, header, sections)


class Synthesizer:
    """Gives each document its new header and footer.

    Downstream nodes can read the footer from the first record on, so a document that gets one is buffered until it
    closes.
    """

    def __init__(self, task: TaskContext, spec: Synthesize, downstream: RowOperator) -> None:
        self.task, self.synthesis = task, spec.synthesis
        self.out = Reparenter(downstream)
        self.queue = task.own(DocumentQueue(task.arbitrator))
        self.footer: Footer | None = None

    def open(self, envelope: Envelope) -> None:
        if envelope.kind == DOCUMENT and self.synthesis.footer:
            self.footer = Footer(self.synthesis)
        elif envelope.kind == DOCUMENT:
            self.out.document = synthesized(self.task, self.synthesis, envelope, None)
        if self.footer:
            self.queue.add(OPEN, envelope, [])
        else:
            self.out.open(envelope)

    def push(self, envelope: Envelope, rows: list[Row]) -> None:
        if self.footer:
            self.footer.add(rows)
            self.queue.add(PUSH, envelope, rows)
        else:
            self.out.push(envelope, rows)

    def close(self, envelope: Envelope) -> None:
        if not self.footer:
            self.out.close(envelope)
            return
        self.queue.add(CLOSE, envelope, [])
        if envelope.kind == DOCUMENT:
            self.out.document = synthesized(self.task, self.synthesis, envelope, self.footer)
            play(self.queue.take_document(), self.out)

    def finish(self) -> None:
        self.out.finish()
