"""The `Validator` of X12, EDIFACT, HL7 and SWIFT."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from clinker.diagnostics import Report, shown
from clinker.documents import GROUP, SET
from clinker.formats.edi.interchange_syntax import InterchangeSyntax
from clinker.formats.edi.loops.standards import STANDARDS
from clinker.formats.edi.syntax import element_at
from clinker.formats.edi.validation.checking import FaultFinder, SegmentChecker
from clinker.formats.edi.validation.guides.library import GuideLibrary
from clinker.formats.edi.validation.inspecting import Inspectors
from clinker.formats.edi.validation.replies.answering import acknowledgements
from clinker.formats.edi.validation.rules import envelope_code
from clinker.formats.edi.x12.syntax import SERVICE_TAGS
from clinker.formats.reading import BODY, Input, Projection, Reader
from clinker.formats.settings import ValidationLevel
from clinker.formats.validating import (
    NO_GUIDE,
    Acknowledgement,
    Checked,
    Closed,
    Finding,
    GuideTree,
    Listener,
    Opened,
    Validator,
    Violation,
)
from clinker.storage.state.counters import DrawNumbers


class EdiValidator(Validator):
    def __init__(self, reader: Reader, level: ValidationLevel, guides: list[GuideTree], report: Report) -> None:
        """It reads with a reader of its own, which gives every segment and leaves wrong trailers to it."""
        settings, self.level = reader.settings, level
        self.standard = STANDARDS.get(settings.type)
        self.guides = self.standard and GuideLibrary(self.standard, guides, report)
        self._refuses_counts = getattr(settings.options, "check_trailers", "") == "error"
        options = settings.options.but(check_trailers="off" if reader.has_sets else "warn")
        if getattr(options, "split_fields", None):
            options = options.but(split_fields=[])
        self.reader = type(reader)(settings.but(options=options, schema=None, envelope=None), Report())
        self.reader.prepare(Projection({BODY: set()}, wire_rows=True, service_tags=frozenset(SERVICE_TAGS)))

    @cached_property
    def _inspectors(self) -> Inspectors | None:
        return Inspectors(self.standard, self.level, self.guides) if self.standard and self.guides else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_inspectors"}

    def check(self, source: Input, listener: Listener) -> Checked:
        if self._inspectors:
            return SegmentChecker(self.reader, source, listener, self._inspectors).run()
        if self.level != "syntax":
            description = f"there are no guides for {self.reader.settings.type}, so only its syntax was checked"
            listener.emit(Violation(source.location(), NO_GUIDE, "", description, is_error=False))
        return FaultFinder(self.reader, source, listener).run()

    def completed(self, findings: Iterable[Finding], *, are_loaded: bool) -> Iterator[Finding]:
        """Adds each control number that two sets share, and keeps only a file's first word of a missing guide."""
        around: list[Opened] = []
        numbers, unguided = _ControlNumbers(), (-1, set[str]())
        for finding in findings:
            if isinstance(finding, Violation) and finding.rule == NO_GUIDE:
                unguided = (
                    unguided if unguided[0] == finding.location.file_number else (finding.location.file_number, set())
                )
                if finding.description in unguided[1]:
                    continue
                unguided[1].add(finding.description)
            yield finding
            if isinstance(finding, Closed):
                around.pop()
            elif isinstance(finding, Opened):
                around.append(finding)
                if finding.kind != SET:
                    numbers = _ControlNumbers()
                elif numbers.is_repeat(self._control_of(finding)):
                    yield self._duplicate(around, is_error=not are_loaded)

    def _control_of(self, opened: Opened | None) -> str:
        assert isinstance(self.reader, InterchangeSyntax)
        return self.reader.control_of(self.reader.nesting[opened.kind - 1], opened.header) if opened else ""

    def _duplicate(self, around: list[Opened], *, is_error: bool) -> Violation:
        assert self.standard
        document, *groups, message = around
        control, kind = self._control_of(message), element_at(message.header, self.standard.type_element)
        return Violation(
            message.location,
            "duplicate",
            envelope_code(self.standard.name, "duplicate", SET) * is_error,
            f"an earlier {message.header[0]} beside this one has the control number {shown(control)} too",
            message.header[0],
            value=control,
            envelopes=(self._control_of(document), self._control_of(groups[0] if groups else None), control, kind[:6]),
            is_error=is_error,
        )

    def acknowledge(
        self, findings: Callable[[], Iterator[Finding]], draw: DrawNumbers, *, are_loaded: bool
    ) -> Iterator[Acknowledgement]:
        if not self.standard:
            return iter(())
        name = self.standard.name
        if not are_loaded:
            return acknowledgements(name, findings, draw)
        faults = (each for each in findings() if isinstance(each, Violation) and each.costs_file)
        lost = {each.location.file_number: each for each in faults if each.rule != "count" or self._refuses_counts}
        return acknowledgements(name, lambda: _with_losses(name, findings(), lost), draw)


def _with_losses(standard: str, findings: Iterator[Finding], lost: dict[int, Violation]) -> Iterator[Finding]:
    """Rejects each document that is set aside for a fault beside it, since its sender must send it again."""
    around: list[Opened] = []
    groups, fault = 0, None
    for finding in findings:
        if isinstance(finding, Opened):
            if not around:
                groups, fault = 0, None
            around.append(finding)
            groups += finding.kind == GROUP
        elif isinstance(finding, Violation):
            if finding.is_error and around and around[-1].kind == GROUP:
                fault = finding
        else:
            closed = around.pop()
            if not around and (cause := lost.get(closed.location.file_number) or (groups > 1 and fault)):
                code = envelope_code(standard, "structure", GROUP)
                yield Violation(closed.location, "structure", code, cause.description)
        yield finding


class _ControlNumbers:
    """Those of one group. They mostly ascend, and then take eight bytes each."""

    def __init__(self) -> None:
        self.ascending, self.others = array("q"), set[int | str]()

    def is_repeat(self, control: str) -> bool:
        number = int(control) if control.isascii() and control.isdecimal() and len(control) < 19 else control
        if isinstance(number, int):
            if not self.ascending or number > self.ascending[-1]:
                self.ascending.append(number)
                return False
            if self.ascending[bisect_left(self.ascending, number)] == number:
                return True
        is_known = number in self.others
        self.others.add(number)
        return is_known
