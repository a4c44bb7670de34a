"""EDIFACT's acknowledgement, the CONTRL message."""

import re
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, groupby, islice

from clinker.formats.edi.edifact.syntax import EdifactDialect, reference_position
from clinker.formats.edi.loops.syntax import syntax_of
from clinker.formats.edi.syntax import element_at, padded
from clinker.formats.edi.validation.replies.base import Judged, Reply, trimmed
from clinker.formats.edi.validation.values import characters_of
from clinker.formats.validating import Violation

_NAME = "CONTRL"
# By the version of the syntax.
_RELEASES = {"1": ("1", "1"), "2": ("2", "2"), "3": ("D", "3"), "4": ("4", "1")}
_ACCEPTED, _REJECTED = "7", "4"
_TEST_INDICATOR = 11
_MOST_SEGMENTS, _MOST_ELEMENTS = 999, 99


class Contrl(Reply):
    needs = {"unb": 1}

    def __init__(self, document: Judged) -> None:
        super().__init__(document)
        assert isinstance(document.opened.dialect, EdifactDialect)
        self.unb, own = padded(document.header, _TEST_INDICATOR), document.opened.dialect
        self.syntax, self.encoding = syntax_of(own), own.code_page or own.encoding
        self._unsafe = re.compile(f"[^{characters_of('edifact', self.unb)}]")
        name, version, *_ = [*self._values(self.unb[1]), ""]
        self.version = version if version in _RELEASES else "3"
        self.identifier = name if re.fullmatch("[A-Z]{4}", name) else "UNOC"
        # A name or a reference that lost letters would be someone else's.
        if document.has_odd_header and self.identifier in ("UNOA", "UNOB"):
            self.identifier, self.encoding, self._unsafe = "UNOC", "latin-1", re.compile("[^ -~\xa0-\xff]")
        # The usual delimiters can write any value, and every receiver reads them.
        self._special = re.compile("[:+?'*]" if self.version == "4" else "[:+?']")
        self.partner = self._values(self.unb[2])[0]
        self.kind = "contrl" if self.partner and document.types != {_NAME} else ""

    def _values(self, element: str) -> list[str]:
        return [
            self._unsafe.sub("", self.syntax.decode(part)) for part in self.syntax.split(element, self.syntax.component)
        ]

    def _echo(self, element: str, *widths: int, least: int = 1) -> str:
        """An element of the input, with as many components as `widths`. The `least` first ones are never empty."""
        values = zip(chain(self._values(element), [""] * least), widths, strict=False)
        texts = [value[:width] or "0" * (at < least) for at, (value, width) in enumerate(values)]
        return trimmed(":", *(self._special.sub(r"?\g<0>", text) for text in texts))

    def _party(self, element: str) -> str:
        return self._echo(element, 35, 4, 35)

    def segments(self, messages: Iterator[Judged], numbers: list[int], time: datetime) -> Iterator[str]:
        unb, control = self.unb, numbers[0]
        moment = f"{time:%Y%m%d:%H%M}" if self.version == "4" else f"{time:%y%m%d:%H%M}"
        is_test = unb[_TEST_INDICATOR] == "1"
        yield f"UNA:+.?{'*' if self.version == '4' else ' '}'"
        parties = self._party(unb[3]), self._party(unb[2])
        yield _segment("UNB", f"{self.identifier}:{self.version}", *parties, moment, control, *[""] * 5, "1" * is_test)
        yield _segment("UNH", 1, ":".join([_NAME, *_RELEASES[self.version], "UN"]))
        count = 2
        for segment in self._answer(messages):
            count += 1
            yield segment
        yield _segment("UNT", count, 1)
        yield _segment("UNZ", 1, control)

    def _answer(self, messages: Iterator[Judged]) -> Iterator[str]:
        document, unb = self.document, self.unb
        reference = self._echo(element_at(unb, reference_position(unb)), 14)
        yield _segment("UCI", reference, self._party(unb[2]), self._party(unb[3]), *_action(document))
        if document.errors:
            return
        # A file that mixes groups and loose messages is answered as if it had no groups.
        for group in document.groups if sum(each.messages for each in document.groups) == document.messages else ():
            ung, own = padded(group.header, 5), islice(messages, group.messages)
            yield _segment(
                "UCF", self._echo(ung[5], 14), self._echo(ung[2], 35, 4), self._echo(ung[3], 35, 4), *_action(group)
            )
            yield from () if group.errors else chain.from_iterable(map(self._message, own))
            deque(own, 0)
        yield from chain.from_iterable(map(self._message, messages))

    def _message(self, message: Judged) -> Iterator[str]:
        _, reference, kind, *_ = padded(message.header, 2)
        yield _segment("UCM", self._echo(reference, 14), self._echo(kind, 6, 3, 3, 3, 6, least=4), *_action(message))
        inside = sorted((error for error in message.errors if error.segment), key=_segment_number)
        notes = groupby(inside, lambda error: (_segment_number(error), "" if error.position[0] else error.code))
        for (number, code), errors in islice(notes, _MOST_SEGMENTS):
            yield _segment("UCS", min(number, 999_999), code)
            for error in islice(errors, 0 if code else _MOST_ELEMENTS):
                yield _segment("UCD", error.code, _position(error))


def _segment(*elements: object) -> str:
    return trimmed("+", *elements) + "'"


def _action(verdict: Judged) -> tuple[str, ...]:
    """With the first fault of the envelope's own header or trailer, if it has one."""
    if error := next((error for error in verdict.errors if not error.segment), None):
        return _REJECTED, error.code, error.tag, _position(error)
    return (_REJECTED if verdict.errors else _ACCEPTED,)


def _segment_number(error: Violation) -> int:
    """A missing segment goes by the number of the one before its place."""
    return (error.segment or 0) - (error.rule == "missing_segment")


def _position(error: Violation) -> str:
    """Here a segment's tag counts as its first element."""
    element, component, _ = error.position
    return trimmed(":", min(element + 1, 999), component or "") if element else ""
