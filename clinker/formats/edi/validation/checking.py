"""Checking one input split: the receivers to which a validator's own reader pushes."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from clinker.columns import Column, DelimitedRows
from clinker.diagnostics import DataError, shown
from clinker.documents import DOCUMENT, GROUP, SET, Envelope, Location
from clinker.formats.edi.envelopes import same_control
from clinker.formats.edi.interchange_syntax import InterchangeSyntax
from clinker.formats.edi.loops.standards import STANDARDS
from clinker.formats.edi.loops.syntax import Segment
from clinker.formats.edi.syntax import element_at
from clinker.formats.edi.validation.elements import Flaw
from clinker.formats.edi.validation.headers import group_flaws
from clinker.formats.edi.validation.inspecting import Inspector, Inspectors
from clinker.formats.edi.validation.rules import code_of, envelope_code
from clinker.formats.edi.validation.walking import GuideWalk
from clinker.formats.edi.validation.watching import Spot
from clinker.formats.edi.x12.syntax import BINARY_TAGS
from clinker.formats.reading import BODY, Input, Reader, Rehearsal
from clinker.formats.validating import NO_GUIDE, Checked, Closed, Invalid, Listener, Opened, Violation

_CONTROL_ID, _GROUP_VERSION = 10, 8
_LONGEST_VALUE = 200
# As much of an ISA as says who sent it, and its control number.
_ISA_START = re.compile(r"(?s)ISA([^\w ])(?:(?:(?!\1).){0,99}+\1){12}[^\W_]*")

_BATCH_START = re.compile("[FB]HS").search


class FaultFinder(Rehearsal):
    """Finds only what the format's reader does, and is all that SWIFT has."""

    def __init__(self, reader: Reader, source: Input, listener: Listener) -> None:
        super().__init__()
        self.reader, self.source = reader, source
        self.emit, self.pass_on, self.refuse = listener
        self.format, self.checked = str(reader.settings.type), Checked()
        # Whether the reader gave up the file, and not only a document.
        self.is_lost = False

    def run(self) -> Checked:
        source = self.source
        try:
            self.checked.end = self.reader.read(source, self)
        except DataError as error:
            self.is_lost = True
            self.fault(error, source.location())
        # An HL7 batch may be empty.
        if not (self.checked.documents or self.checked.end or source.start or _BATCH_START(self._text_at(0))):
            self.emit(Violation(source.location(), "empty", "", "the file holds no document"))
        return self.checked

    def _text_at(self, offset: int) -> str:
        try:
            with self.reader.open(self.source) as file:
                file.seek(offset)
                return file.read(512).decode("latin-1")
        except DataError:
            return ""

    def close(self, envelope: Envelope) -> None:
        if envelope.kind == DOCUMENT and not envelope.location.is_unfinished:
            self._count(envelope.location)

    def _count(self, document: Location) -> None:
        self.checked.documents += 1
        self.checked.records += document.records

    def fault(self, error: DataError, location: Location) -> None:
        self._count(location)
        found = error.diagnostics[0]
        self.damaged(location, f"{self._without_file(found.message)}{f': {found.help}' * bool(found.help)}")

    def damaged(self, location: Location, description: str) -> None:
        code = envelope_code(self.format, "structure", DOCUMENT)
        self.emit(Violation(location, "structure", code, description, costs_file=self.is_lost))

    def _without_file(self, message: str) -> str:
        return message.removeprefix(self.source.name).lstrip(",: ")

    def warn(self, code: str, message: str, hint: str = "") -> None:
        if code == "W401":  # A trailer of an HL7 batch.
            location, own_code = self.source.location(), envelope_code(self.format, "count", GROUP)
            self.emit(Violation(location, "count", own_code, self._without_file(message), costs_file=True))
        else:
            self.pass_on(code, message, hint)


class _Open(Struct):
    envelope: Envelope
    header: Segment
    control: str
    is_invalid: bool = False
    is_ended: bool = False
    # As in `Closed`.
    claimed: str = ""


class SegmentChecker(FaultFinder):
    def __init__(self, reader: Reader, source: Input, listener: Listener, inspectors: Inspectors) -> None:
        super().__init__(reader, source, listener)
        self.inspectors, self.standard, self.tables = inspectors, STANDARDS[self.format], {BODY: self._push}
        self.inspector: Inspector
        self._open: list[_Open] = []
        # The sets so far of the document, and how many of its envelopes an earlier task has opened and checked.
        self._sets = self._replayed = 0
        self._walk: GuideWalk | None = None
        self._unguided: set[str] = set()

    def open(self, envelope: Envelope) -> None:
        assert envelope.header
        if envelope.kind == DOCUMENT:
            start = self.source.start_in(envelope.location.offset)
            self._sets, self._replayed = (start.sets, 1 + len(start.state.headers)) if start else (0, 0)
            self.inspector = self.inspectors.of(envelope)
        header = self.inspector.syntax.header(envelope.header)
        self._open.append(_Open(envelope, header, self._control_of(envelope, header)))
        if self._replayed:
            self._replayed -= 1
            return
        self._sets += envelope.kind == SET
        self.emit(Opened(envelope.location, envelope.kind, header, envelope.dialect))
        for flaw in (*self.inspector.header_flaws(header), *self._group_flaws(envelope, header)):
            self._report_envelope(header[0], flaw)

    def _group_flaws(self, envelope: Envelope, header: Segment) -> Iterable[Flaw]:
        return group_flaws(self._open[-2].header, header) if envelope.kind == SET and self.standard.has_guides else ()

    def _control_of(self, envelope: Envelope, header: Segment) -> str:
        if isinstance(self.reader, InterchangeSyntax):
            return self.reader.control_of(self.reader.nesting[envelope.kind - DOCUMENT], header)
        return element_at(header, _CONTROL_ID)

    def _push(self, envelope: Envelope, rows: Column, positions: Sequence[int]) -> None:
        separator = self.inspector.syntax.dialect.element
        if type(rows) is DelimitedRows:
            lines = rows.lines
        else:  # A binary payload may hold anything, and is not checked.
            lines = [separator.join([*row[:-1], "0"] if row[0] in BINARY_TAGS else row) for row in rows]
        if positions[0] == envelope.rows_before + 1:
            lines = lines[1:]
        if lines:
            (self._walk or self._begin(lines[0].split(separator))).take(lines)

    def _begin(self, second: Segment) -> GuideWalk:
        """A guide may depend on a message's second segment, so the walk begins only then."""
        message, group = self._open[-1], self._open[-2].header if len(self._open) > 1 else []
        version = element_at(group, _GROUP_VERSION) if self.standard.has_guides else ""
        self._walk = walk = self.inspector.walk(message.header, version, second, self._report)
        if self.inspectors.level != "syntax" and not walk.table.has_guide:
            name = f"{self.inspector.type_of(message.header)} {version}".strip()[:40]
            if name not in self._unguided:
                self._unguided.add(name)
                checked = "syntax and totals were" if walk.watchers else "syntax was"
                description = f"there is no guide for messages of type {name!r}, so only their {checked} checked"
                self._emit(Flaw(NO_GUIDE, description), "", message.header[0])
        walk.begin(message.header, is_checked=message.is_invalid)
        return walk

    def trailer(self, elements: list[str], count: int) -> None:
        tag, given, control = [*elements, "", ""][:3]
        if not self._open or tag != self._trailer_tag(own := self._open[-1]):
            return  # The reader is about to refuse it.
        self._end_message()
        noun = "segments" if own.envelope.kind == SET else "envelopes"
        if not same_control(given, str(count)):
            own.claimed = given
            description = f"{tag} gives the count {shown(given)}, but the number of {noun} that it closes is {count}"
            self._report_envelope(tag, Flaw("count", description, (1,), given))
        # Only a group's control number is a number of any width. The others are texts, or have a fixed one.
        expected = self.inspector.syntax.decode(own.control)
        if not (same_control(control, expected) if tag == "GE" else control.strip() == expected.strip()):
            description = (
                f"{tag} gives the control number {shown(control)}, but {own.header[0]} has {shown(own.control)}"
            )
            self._report_envelope(tag, Flaw("control_number", description, (2,), control))
        if any(elements[3:]):
            self._report_envelope(tag, Flaw("too_many_elements", f"{tag} may have only 2 elements"))

    def _trailer_tag(self, own: _Open) -> str:
        return (
            self.reader.nesting[own.envelope.kind - DOCUMENT].trailer
            if isinstance(self.reader, InterchangeSyntax)
            else ""
        )

    def reject_set(self, envelope: Envelope, error: DataError) -> bool:
        self._walk, tag = None, self._trailer_tag(self._open[-1])
        self._report_envelope(tag, Flaw("missing_trailer", f"the {self._open[-1].header[0]} has no {tag} to close it"))
        self._open[-1].is_ended = True
        return True

    def _end_message(self) -> None:
        own = self._open[-1]
        if own.header[0] == self.standard.header and not own.is_ended:
            (self._walk or self._begin([])).end()
        self._walk, own.is_ended = None, True

    def close(self, envelope: Envelope) -> None:
        super().close(envelope)
        if not envelope.location.is_unfinished:
            self._end_message()
            self.emit(Closed(self._open[-1].claimed))
        self._open.pop()

    def damaged(self, location: Location, description: str) -> None:
        """The fault is the whole document's, so what is open inside that is closed first."""
        rule = "missing_trailer" if description.endswith("it is truncated") else "structure"
        tag, self._walk = self._trailer_tag(self._open[-1]) if self._open and rule != "structure" else "", None
        while len(self._open) > 1:
            self._open.pop()
            self.emit(Closed())
        if not self._open and not (header := self._ruined_header(location)):
            return super().damaged(location, description)
        if self._open:
            self._emit(Flaw(rule, description), envelope_code(self.format, rule, DOCUMENT), tag)
            self._open.pop()
        else:
            self.emit(Opened(location, DOCUMENT, header, None))
            super().damaged(location, description)
        return self.emit(Closed())

    def _ruined_header(self, location: Location) -> Segment:
        """An ISA that the reader refused may still say whom to tell."""
        found = _ISA_START.match(re.sub("[\r\n]", "", self._text_at(location.offset)))
        return found[0].split(found[1]) if found and self.format == "x12" else []

    def _report_envelope(self, tag: str, flaw: Flaw) -> None:
        own = self._open[-1]
        code = envelope_code(self.format, flaw.rule, own.envelope.kind, flaw.path[0] if flaw.path else 0)
        is_first = tag == self.standard.header
        self._note(
            self._emit(flaw, code, tag, Spot(1, tag, "", ("", ""), 1) if is_first and self.standard.is_hl7 else None)
        )

    def _report(self, spot: Spot, flaw: Flaw) -> None:
        self._note(self._emit(flaw, code_of(self.format, flaw.rule), spot.tag, spot))

    def _emit(self, flaw: Flaw, code: str, tag: str, spot: Spot | None = None) -> Violation:
        innermost, controls = self._open[-1], {own.envelope.kind: own.control for own in self._open}
        is_message = innermost.header[0] == self.standard.header
        around = ("", "") if self.standard.is_hl7 else (controls[DOCUMENT], controls.get(GROUP, ""))
        message = (innermost.control, self.inspector.type_of(innermost.header)) if is_message else ("", "")
        element, component = [*flaw.path, 0, 0][:2]
        violation = Violation(
            innermost.envelope.location,
            flaw.rule,
            code,
            flaw.description,
            tag,
            position=(element, component, flaw.repetition),
            element=self.standard.position_text(tag, *flaw.path) if flaw.path else "",
            reference=flaw.reference,
            value=flaw.value[:_LONGEST_VALUE],
            envelopes=(*around, *message),
            is_error=bool(code),
            costs_file=self.is_lost,
        )
        if spot:
            violation.segment, _, violation.loop, violation.subject, violation.occurrence = spot
        self.emit(violation)
        return violation

    def _note(self, violation: Violation) -> None:
        """The first error of each set or document is what rejects it."""
        own = self._open[-1]
        is_first, envelope = violation.is_error and not own.is_invalid, own.envelope
        own.is_invalid |= is_first
        if is_first and self.refuse:
            where = f"{own.header[0]} {shown(own.control)}" + f", segment {violation.segment}" * bool(violation.segment)
            error = self.source.error(where, violation.description, "`clinker validate` lists every violation", "E412")
            is_set = envelope.kind == SET
            before = envelope.rows_before if is_set or self.standard.is_hl7 else envelope.location.records
            self.refuse(Invalid(envelope.location, self._sets * is_set, before, error))
