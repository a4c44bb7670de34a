"""X12's acknowledgements: a TA1 for the interchange, and a 999 or 997 for each group."""

import re
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby, islice

from clinker.formats.edi.syntax import SegmentDialect, element_at, padded
from clinker.formats.edi.validation.replies.base import Judged, Reply, trimmed
from clinker.formats.edi.validation.rules import INVALID_CONTENT
from clinker.formats.edi.validation.values import FORMS, has_form
from clinker.formats.validating import Violation

_IS_HEALTH_CARE = re.compile("00[5-9]0[0-9]0X").match
_VERSION_OF_999 = "005010X231A1"
_ACKNOWLEDGEMENTS, _SEGMENTS_IN_ERROR, _ELEMENTS_IN_ERROR = "FA", "5", "8"
# The nearest codes of a 997 to those that only a 999 has.
_FOR_997 = {"I4": "2", "I10": "10", "I12": "7", "12": "3", "13": "3"}
_MOST_ELEMENTS = 99


class X12Reply(Reply):
    def __init__(self, document: Judged) -> None:
        super().__init__(document)
        self.isa = padded(document.header, 16)
        self.element, self.component, self.terminator, self.repetition = _delimiters(document)
        self._unsafe = re.compile(
            f"[^ -~]|[{re.escape(self.element + self.component + self.terminator + self.repetition)}]"
        )
        self.partner = self._fit(self.isa[6], 0, 15)
        groups = [group for group in document.groups if group.header[0] == "GS"]
        faults = [
            *document.errors,
            *(each for group in groups for each in group.errors if each.code == INVALID_CONTENT),
        ]
        self.fault = faults[0].code if faults else ""
        self.groups = [group for group in groups if element_at(group.header, 1) != _ACKNOWLEDGEMENTS]
        is_acknowledgement = bool(document.groups) and not self.groups
        self.has_ta1 = bool(self.fault) or self.isa[14] == "1"
        self.groups *= not self.fault
        self.needs = {"isa": 1} | ({"gs": len(self.groups)} if self.groups else {})
        if self.partner and not is_acknowledgement:
            self.kind = _set_type(self.groups[0]) if self.groups else "ta1" * self.has_ta1

    def _fit(self, value: str, least: int, most: int) -> str:
        """A value from the input, changed as little as will make it safe to repeat."""
        return self._unsafe.sub("", value)[:most].strip().ljust(least)

    def _segment(self, *elements: object) -> str:
        return trimmed(self.element, *elements) + self.terminator

    def segments(self, messages: Iterator[Judged], numbers: list[int], time: datetime) -> Iterator[str]:
        isa, control = self.isa, f"{numbers[0]:09}"
        version = isa[12] if re.fullmatch("00[0-9]{3}", isa[12]) else "00501"
        parties = [self._fit(isa[at], width, width) for at, width in ((7, 2), (8, 15), (5, 2), (6, 15))]
        parties = [text if text.strip() else "ZZ".ljust(len(text)) for text in parties]
        usage, repetition = isa[15] if isa[15] in ("T", "I") else "P", self.repetition if version >= "00402" else "U"
        yield self._segment(
            "ISA", "00", " " * 10, "00", " " * 10, *parties, f"{time:%y%m%d}", f"{time:%H%M}",
            repetition, version, control, 0, usage, self.component,
        )  # fmt: skip
        if self.has_ta1:
            day, hour = _valid(isa[9], "date", f"{time:%y%m%d}"), _valid(isa[10], "time", f"{time:%H%M}")
            verdict = ("R", self.fault) if self.fault else ("A", "000")
            yield self._segment("TA1", _digits(isa[13], 9).zfill(9), day, hour, *verdict)
        number = numbers[-1]
        for group in self.document.groups if self.groups else ():
            own = islice(messages, group.messages)
            if group.header[0] == "GS" and element_at(group.header, 1) != _ACKNOWLEDGEMENTS:
                yield from self._group(group, own, number, time)
                number += 1
            deque(own, 0)
        yield self._segment("IEA", len(self.groups), control)

    def _group(self, group: Judged, messages: Iterator[Judged], number: int, time: datetime) -> Iterator[str]:
        gs, kind = padded(group.header, 8), _set_type(group)
        version = _VERSION_OF_999 if kind == "999" else gs[8][:6] if re.match("[0-9]{6}", gs[8]) else "004010"
        day = f"{time:%Y%m%d}" if version >= "003072" else f"{time:%y%m%d}"
        parties = self._fit(gs[3], 2, 15), self._fit(gs[2], 2, 15)
        yield self._segment("GS", _ACKNOWLEDGEMENTS, *parties, day, f"{time:%H%M}", number, "X", version)
        yield self._segment("ST", kind, "0001", version * (kind == "999"))
        count = 2
        for segment in self._answer(group, messages, is_999=kind == "999"):
            count += 1
            yield segment
        yield self._segment("SE", count, "0001")
        yield self._segment("GE", 1, number)

    def _answer(self, group: Judged, messages: Iterator[Judged], *, is_999: bool) -> Iterator[str]:
        gs, prefix = padded(group.header, 8), "IK" if is_999 else "AK"
        yield self._segment(
            "AK1", self._fit(gs[1], 0, 2).ljust(2, "Z"), _digits(gs[6], 9), self._fit(gs[8], 0, 12) * is_999
        )
        for message in () if group.errors else messages:
            _, kind, control, guide, *_ = padded(message.header, 3)
            control = self._fit(control, 0, 9).rjust(4, "0")
            yield self._segment("AK2", self._fit(kind, 0, 3).zfill(3), control, self._fit(guide, 0, 35) * is_999)
            inside = sorted((error for error in message.errors if error.segment), key=lambda error: error.segment or 0)
            for _, errors in groupby(
                inside, lambda error: (error.segment, error.tag, bool(error.position[0]) or error.code)
            ):
                yield from self._notes(list(errors), prefix)
            codes = dict.fromkeys(_SEGMENTS_IN_ERROR if error.segment else error.code for error in message.errors)
            yield self._segment(f"{prefix}5", "R" if codes else "A", *islice(codes, 5))
        accepted, codes = 0 if group.errors else group.valid, dict.fromkeys(error.code for error in group.errors)
        verdict = "A" if group.is_valid else "P" if accepted else "R"
        claimed = _digits(group.claimed or str(group.messages), 6)
        yield self._segment(
            "AK9", verdict, claimed, min(group.messages, 999_999), min(accepted, 999_999), *islice(codes, 5)
        )

    def _notes(self, errors: list[Violation], prefix: str) -> Iterator[str]:
        """For one fault of a segment, or for those of its elements."""
        first, is_999 = errors[0], prefix == "IK"

        def code_of(error: Violation) -> str:
            return error.code if is_999 else _FOR_997.get(error.code, error.code)

        tag, loop = self._fit(first.tag, 0, 3).ljust(2, "?"), self._fit(first.loop, 0, 4)
        code = _ELEMENTS_IN_ERROR if first.position[0] else code_of(first)
        yield self._segment(f"{prefix}3", tag, min(first.segment or 0, 999_999), loop * first.loop[:1].isdigit(), code)
        if is_999 and first.subject[0] == "CLM01" and (claim := self._fit(first.subject[1], 0, 35)):
            yield self._segment("CTX", f"CLM01{self.component}{claim}")
        for error in errors[:_MOST_ELEMENTS] if first.position[0] else ():
            element, component, repetition = error.position
            position = trimmed(self.component, min(element, _MOST_ELEMENTS), component or "", repetition * is_999 or "")
            echo = error.value if error.value == self._fit(error.value, 0, 99) else ""
            yield self._segment(
                f"{prefix}4", position, error.reference * error.reference.isdigit(), code_of(error), echo
            )


def _set_type(group: Judged) -> str:
    return "999" if _IS_HEALTH_CARE(element_at(group.header, 8)) else "997"


def _digits(text: str, most: int) -> str:
    return re.sub("[^0-9]", "", text)[-most:] or "0"


def _valid(text: str, form: str, otherwise: str) -> str:
    return text if len(text) == len(otherwise) and has_form(text, FORMS[form], "x12") else otherwise


def _delimiters(document: Judged) -> tuple[str, str, str, str]:
    """The sender's own, unless they are not ASCII or could stand in a code."""
    own = document.opened.dialect
    marks = own.element + own.component + own.terminator if isinstance(own, SegmentDialect) else ""
    if len(set(marks)) != 3 or not marks.isascii() or re.search(r"[\w ?.-]", marks):
        marks = "*:~"
    wanted = own.repetition if isinstance(own, SegmentDialect) and own.repetition.isascii() else ""
    repetition = next(mark for mark in f"{wanted}^!{{}}" if mark not in marks + " ?.-_")
    return marks[0], marks[1], marks[2], repetition
