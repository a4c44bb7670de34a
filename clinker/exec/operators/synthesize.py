"""Computing an Envelope node's `header` and `footer` for each document. `concat` uses the same code."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec import structs

from clinker.cxl.accumulators import quotient
from clinker.cxl.emitter import FAILURES
from clinker.cxl.runtime import as_record_error
from clinker.documents import DOCUMENT, NUMBERS, Envelope, Row, RowOperator, Section
from clinker.exec.context import TaskContext
from clinker.exec.failures import Failure
from clinker.exec.memory.buffers import CLOSE, OPEN, PUSH, DocumentQueue, play
from clinker.exec.memory.groups import Folding
from clinker.exec.operators.numbers import counter_keys, drawn, given_numbers
from clinker.exec.operators.reparent import Reparenter, with_sections
from clinker.plan.physical import Site
from clinker.plan.specs import Synthesis, Synthesize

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


def synthesized(
    task: TaskContext,
    synthesis: Synthesis,
    document: Envelope,
    footer: Footer | None,
    numbers: Iterator[list[int]] | None = None,
) -> Envelope:
    """The document with its new header and footer. If computing one fails, report that and return it unchanged."""
    sections: dict[str, Section] = {name: {} for name in synthesis.footer}
    seen = document
    if numbering := synthesis.numbering:
        own = next(numbers or drawn(task, numbering, [counter_keys(task, numbering, document)]))
        seen = structs.replace(
            document, sections={**document.sections, NUMBERS: {str(at): each for at, each in enumerate(own)}}
        )
    site = None
    try:
        header = task.functions[synthesis.header](seen) if synthesis.header else {}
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
        channel = self.synthesis.numbering.channel if self.synthesis.numbering else None
        self.numbers = None if channel is None else given_numbers(task, channel)

    def open(self, envelope: Envelope) -> None:
        if envelope.kind == DOCUMENT and self.synthesis.footer:
            self.footer = Footer(self.synthesis)
        elif envelope.kind == DOCUMENT:
            self.out.document = synthesized(self.task, self.synthesis, envelope, None, self.numbers)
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
            self.out.document = synthesized(self.task, self.synthesis, envelope, self.footer, self.numbers)
            play(self.queue.take_document(), self.out)

    def finish(self) -> None:
        self.out.finish()
