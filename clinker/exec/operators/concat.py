"""`concat`, which joins many documents into one, in three steps.

1. In each task, a `HeaderCollector` sends its documents' envelopes, and its partial state of the footer.
2. One `HeaderJoiner` compares those envelopes, and makes the envelope of the joined document.
3. In each task, a `Concatenator` puts the rows under that envelope.

The work on headers grows with the number of documents, and the footer's state is of a fixed size.
"""

from collections import ChainMap, defaultdict
from hashlib import blake2b
from itertools import zip_longest
from typing import Any

from msgspec import structs

from clinker.batch import OPENS, Batch, BatchOperator
from clinker.diagnostics import DataError, shown
from clinker.documents import (
    DOCUMENT,
    NOWHERE,
    Dialect,
    Envelope,
    Frame,
    Location,
    Overrides,
    Row,
    RowOperator,
    Section,
    is_header_field,
)
from clinker.exec.context import TaskContext
from clinker.exec.exchange.codec import pack_batch
from clinker.exec.exchange.operators import BatchSender, received_batches
from clinker.exec.operators.base import Root
from clinker.exec.operators.reparent import Reparenter, layered
from clinker.exec.operators.synthesize import Footer, synthesized
from clinker.plan.specs import CollectHeaders, MergeHeaders, ReplaceEnvelope
from clinker.values import to_text

_MOST_REMEMBERED_HEADERS = 10_000
# How many distinct values of a header element are kept. One is too few, since it may differ only in padding.
_MOST_VARIANTS = 16
_NO_DIALECT = Dialect()


class HeaderCollector:
    """Sends the envelope of each document that has records, skipping repeats; and at the end, the footer's state."""

    def __init__(self, task: TaskContext, spec: CollectHeaders, _: BatchOperator) -> None:
        self.spec = spec
        self.sender = BatchSender(task, spec.channel)
        self.footer = Footer(spec.synthesis)
        self.unsent: Envelope | None = None
        self.sent: set[str] = set()

    def push(self, batch: Batch) -> None:
        if batch.size:
            self.footer.merge(self.footer.folding.fold_columns(batch.columns, batch.size))
        for envelope, mark, start, end in zip(batch.envelopes, batch.marks, [0, *batch.ends], batch.ends, strict=False):
            if mark & OPENS and envelope.kind == DOCUMENT:
                self.unsent = envelope
            if self.unsent and end > start:
                self._send(self.unsent)
                self.unsent = None

    def _send(self, document: Envelope) -> None:
        # The envelopes around a document, such as a batch, are dropped. Only their declared sections are kept.
        around = document.visible_sections()
        shapes = self.spec.sections.get(document.location.source, {})
        declared = {name: around[name] for name, shape in shapes.items() if shape.declared and name in around}
        sections = {**declared, **document.sections}
        key = repr((document.location.source, sections, document.header, document.dialect, document.frame))
        if key not in self.sent:
            if len(self.sent) >= _MOST_REMEMBERED_HEADERS:
                self.sent.clear()
            self.sent.add(key)
            self.sender.push(Batch.of_rows(structs.replace(document, sections=sections, parent=None), []))

    def finish(self) -> None:
        self.sender.push(Batch.of_rows(Envelope(DOCUMENT, NOWHERE), [self.footer.states()]))
        self.sender.finish()


class _WireHeaders:
    """A sample of the documents' wire headers and overrides, from which an output can tell whether they agree.

    A few distinct values of each element are enough for that, so memory does not grow with the documents.
    """

    def __init__(self) -> None:
        self._first_file: str | None = None
        # The first document that has a wire header. The joined document takes its header and dialect.
        self._base: Envelope | None = None
        self._base_header: list[str] = []
        self._others: list[tuple[str, list[str]]] = []
        self._variants: defaultdict[int, set[str | None]] = defaultdict(set)
        # By section and field, then by a value's text: the first file that had the value, and the value.
        self._overrides: dict[tuple[str, str], dict[str | None, tuple[str, Any]]] = {}

    def add(self, document: Envelope) -> None:
        file, frame = document.location.file, document.frame or Frame()
        self._add_overrides(file, frame)
        if self._first_file is None:
            self._first_file = file
        if document.header and document.dialect:
            header = document.dialect.comparable_header(document.header)
            if self._base is None:
                self._base, self._base_header = document, header
            for each_file, each in ((file, header), *frame.other_headers):
                self._add_header(each_file, each)

    def _add_header(self, file: str, header: list[str]) -> None:
        is_new = False
        for position, (element, base) in enumerate(zip_longest(header, self._base_header)):
            if element != base and element not in (seen := self._variants[position]) and len(seen) < _MOST_VARIANTS:
                seen.add(element)
                is_new = True
        if is_new:
            self._others.append((file, header))

    def _add_overrides(self, file: str, frame: Frame) -> None:
        own = {(name, field): each for name, fields in frame.conflicts.items() for field, each in fields.items()}
        for name, fields in frame.overrides.items():
            own |= {(name, field): [(file, value)] for field, value in fields.items()}
        for key in own:
            if key not in self._overrides:  # The documents so far had no such override.
                self._overrides[key] = {} if self._first_file is None else {None: (self._first_file, None)}
        for key, seen in self._overrides.items():
            for each_file, value in own.get(key, [(file, None)]):
                if value is None or len(seen) < _MOST_VARIANTS:
                    seen.setdefault(None if value is None else to_text(value).rstrip(), (each_file, value))

    def joined(self, location: Location, sections: dict[str, Section], frame: Frame) -> Envelope:
        """The joined document's envelope. Fills in `frame`."""
        frame.is_joined, frame.other_headers = True, self._others
        for (name, field), seen in self._overrides.items():
            agreed, values = frame.overrides.setdefault(name, {}), list(seen.values())
            if len(values) == 1:
                agreed[field] = values[0][1]
            else:
                frame.conflicts.setdefault(name, {})[field] = values
        header, dialect = (self._base.header, self._base.dialect) if self._base else (None, None)
        return Envelope(DOCUMENT, location, sections, header=header, dialect=dialect, frame=frame)


class HeaderJoiner(Root):
    """Checks that the documents' headers agree, merges the partial footers, and sends the joined envelope."""

    def __init__(self, task: TaskContext, spec: MergeHeaders, _: BatchOperator) -> None:
        self.task, self.spec, self.synthesis = task, spec, spec.notes.synthesis
        self.first: Envelope | None = None
        # The first two documents with distinct headers, and the digests of all such headers.
        self.examples: list[Envelope] = []
        self.digests: set[bytes] = set()
        # Each section as first seen, with a text to compare it by, and the names of those that documents disagree on.
        self.sections: dict[str, tuple[Section, str]] = {}
        self.conflicting: set[str] = set()
        self.wire_headers = _WireHeaders()

    def finish(self) -> None:
        footer = Footer(self.synthesis)
        for batch in received_batches(self.task, self.spec.notes.channel, whole=True):
            if batch.size:
                footer.merge(batch.rows()[0])
            else:
                self._compare(batch.envelopes[0])
        if len(self.digests) > 1 and not self.synthesis.header:
            raise self._conflict()
        document = synthesized(self.task, self.synthesis, self._consolidated(), footer)
        self._check_conflicting(document)
        self.task.send(self.spec.channel, pack_batch(Batch.of_rows(document, [])))

    def _check_conflicting(self, document: Envelope) -> None:
        """A section that the documents disagree on is dropped. Fail or warn if the pipeline needs it."""
        notes, label = self.spec.notes, f"envelope '{self.synthesis.node}'"
        needed = set(notes.used)
        for (section, field), read in notes.header_reads.items():
            lost = sorted(read & self.conflicting)
            # A null overrides nothing, so the element would be written as the first document had it.
            if lost and document.header and is_header_field(field) and document.section(section).get(field) is None:
                message = f"{label}: `{section}.{field}` reads `$doc.{lost[0]}`, on which the joined documents disagree"
                raise DataError("E350", message, "set it in an Envelope before this one, or from `$vars`")
            needed.update(lost)
        for name in sorted(needed & self.conflicting):
            message = f"{label}: the joined documents disagree on the section `{name}`, so it is null and not written"
            self.task.warn("W425", message, "read it before the `concat`, or make it in this node's `header:`")

    def _identity(self, document: Envelope) -> tuple[dict[str, Section], list[str]]:
        """The sections, and the rest of the wire header, that must be equal in all the joined documents."""
        # The document of an earlier `concat` may have the sections of any source.
        by_source = self.spec.notes.sections
        shapes = ChainMap(by_source.get(document.location.source, {}), *by_source.values())
        made = document.frame.made if document.frame else []
        sections = {
            name: section
            for name, section in document.sections.items()
            if name in made or (name in shapes and shapes[name].declared)
        }
        wire, dialect = document.header or [], document.dialect or _NO_DIALECT
        for name in made:
            if name in shapes:
                wire = dialect.header_without(wire, shapes[name].segment or "")
        return {name: section for name, section in sections.items() if name not in self.synthesis.footer}, wire

    def _compare(self, document: Envelope) -> None:
        self.first = self.first or document
        sections, wire = identity = self._identity(document)
        if (sections or any(wire)) and not self.synthesis.header:
            digest = blake2b(ascii(identity).encode(), digest_size=12).digest()
            if digest not in self.digests and len(self.examples) < 2:
                self.examples.append(document)
            self.digests.add(digest)
        is_partial = document.header and not (document.dialect or _NO_DIALECT).has_whole_sections
        for name, section in document.sections.items():
            # A section that the reader supplies may hold only some of a header's fields, so compare the header too.
            text = repr((section, document.header) if is_partial and name not in sections else section)
            if self.sections.setdefault(name, (section, text))[1] != text:
                self.conflicting.add(name)
        self.wire_headers.add(document)

    def _consolidated(self) -> Envelope:
        """The joined document's envelope, before this node's own `header` and `footer` are added."""
        sections = {name: section for name, (section, _) in self.sections.items() if name not in self.conflicting}
        frame = Frame()
        if headed := next(iter(self.examples), self.first):
            shapes = self.spec.notes.sections.get(headed.location.source, {})
            declared = [name for name, shape in shapes.items() if shape.declared][:1]
            own = headed.frame or Frame()
            names = list(own.header) or [name for name in declared if name not in own.made]
            frame.header = {name: own.header.get(name, sections[name]) for name in names if name in sections}
            frame.made = [name for name in own.made if name in sections]
        return self.wire_headers.joined(self.first.location if self.first else NOWHERE, sections, frame)

    def _conflict(self) -> DataError:
        one, other = self.examples
        message = (
            f"envelope '{self.synthesis.node}': concat collapses the body into one framed document, but the body "
            f"carried {len(self.digests)} distinct non-empty envelope headers \u2014 one document can frame only one "
            "header, so concat will not silently drop the rest. Make the headers identical upstream, or add a "
            "header-folding strategy that declares which header the consolidated document keeps.\n"
            f"{_name(one)} and {_name(other)} differ first in {_difference(self._identity(one), self._identity(other))}"
        )
        return DataError("E350", message, "`header:` on this node makes a new header, whatever the sources' are")


def _name(document: Envelope) -> str:
    location = document.location
    return f"{location.file} (at byte {location.offset})" if location.offset > 3 else location.file


def _difference(*identities: tuple[dict[str, Section], list[str]]) -> str:
    """Describe the first field in which two headers differ, for an error message."""
    flat: list[dict[str, Any]] = []
    for sections, wire in identities:
        fields = {f"`{name}.{field}`": value for name, section in sections.items() for field, value in section.items()}
        flat.append(fields | {f"{wire[0] or 'header'} part {at}": value for at, value in enumerate(wire) if at})
    one, other = flat
    for name in {**one, **other}:
        if repr(one.get(name)) != repr(other.get(name)):
            return f"{name}: {shown(to_text(one.get(name)))} and {shown(to_text(other.get(name)))}"
    return "which sections they have, or in what order"


class Concatenator(Reparenter):
    """Passes this task's rows on as one part of the joined document."""

    def __init__(self, task: TaskContext, spec: ReplaceEnvelope, downstream: RowOperator) -> None:
        super().__init__(downstream)
        (batch,) = received_batches(task, spec.channel, whole=True)
        self.document = batch.envelopes[0]
        # If the documents' header overrides conflict, each batch carries those of its original document.
        self.has_conflicts = bool(self.document.frame and self.document.frame.conflicts)
        self.overrides: Overrides = {}

    def _with_overrides(self, envelope: Envelope) -> Envelope:
        if not self.has_conflicts:
            return envelope
        return structs.replace(envelope, row_overrides=layered(envelope.row_overrides or {}, self.overrides))

    def _begin(self) -> None:
        if not self.envelopes and self.document:
            super().open(self.document)

    def open(self, envelope: Envelope) -> None:
        self._begin()
        if envelope.kind != DOCUMENT:
            super().open(self._with_overrides(envelope))
        else:
            self.overrides = envelope.frame.overrides if envelope.frame else {}

    def push(self, envelope: Envelope, rows: list[Row]) -> None:
        super().push(self._with_overrides(envelope), rows)

    def close(self, envelope: Envelope) -> None:
        if envelope.kind != DOCUMENT:
            super().close(envelope)

    def finish(self) -> None:
        self._begin()
        super().close(self.envelopes[0])
        super().finish()
