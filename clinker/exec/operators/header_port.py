"""An Envelope node's `header:` input, whose one record for each document replaces a section of that document.

"Wire" here means that an input is wired to the node. It is not the glossary's wire header.
"""

from clinker.diagnostics import DataError
from clinker.documents import Envelope, Row, RowOperator
from clinker.exec.context import TaskContext
from clinker.exec.memory.buffers import play
from clinker.exec.operators.aligner import Aligner, Share
from clinker.exec.operators.reparent import Reparenter, with_sections
from clinker.plan.specs import ReplaceSection

_BODY, _HEADER = 0, 1


class SectionReplacer(Aligner):
    def __init__(self, task: TaskContext, spec: ReplaceSection, downstream: RowOperator) -> None:
        self.out = Reparenter(downstream)
        super().__init__(task, self.out)
        self.spec = spec

    def document(self, shares: dict[int, Share]) -> None:
        record = self._record(shares[_HEADER], has_body=_BODY in shares) if _HEADER in shares else None
        if _BODY not in shares:
            return
        events = shares[_BODY].events
        _, document, _ = next(events)
        if record is None:
            self.task.counts[f"unwired:{self.spec.node}"] += 1
            self.out.document = document
        else:
            section = {**(record[-1] if self.spec.is_open else {}), **dict(zip(self.spec.fields, record, strict=False))}
            self.out.document = with_sections(document, {self.spec.section: section}, {})
        self.out.open(document)
        play(events, self.out)

    def _record(self, header: Share, has_body: bool) -> Row | None:
        """A document's header record, if it has one. Raises if it has several, or if there is no body for it."""
        record = None
        for _, envelope, rows in header.events:
            if rows and not (has_body and envelope.document.grounded):
                message = (
                    f"envelope '{self.spec.node}': a wired header record carries document grain {_grain(envelope)}, "
                    "which matches no in-flight body grain (or is a synthetic / ungrounded grain). The node attaches a "
                    "header to a body strictly by grain, so it cannot place a header that grounds to no body document."
                )
                raise DataError(
                    "E351", message, "drive a Combine with the body source's header port, and join the rest to it"
                )
            if len(rows) + (record is not None) > 1:
                message = (
                    f"envelope '{self.spec.node}': the wired header input carries two or more records for document "
                    f"grain {_grain(envelope)} \u2014 exactly one header record per document grain is required."
                )
                raise DataError("E352", message, "reduce it to one record a document with an Aggregate or `distinct`")
            record = rows[0] if rows else record
        return record


def _grain(envelope: Envelope) -> str:
    document = envelope.document
    return (
        f"{document.location.file}@{document.location.offset}"
        if document.grounded and document.location.file
        else "<ungrounded>"
    )
