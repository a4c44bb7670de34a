"""Getting values out of a segment, whose elements still hold their escapes: split first, then decode.

Generated code does this inline for an element with no repetition and no escape, and comes here for any other.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from clinker.formats.edi.spelling import unreleased
from clinker.formats.hl7.notation import Notation
from clinker.formats.loops.model import Condition, Match, Position

# A tag and its elements.
Segment = list[str]

# Elements in which no character is a delimiter.
_VERBATIM = frozenset({("MSH", 2), ("BIN", 2), ("BDS", 3)})
# Stands for a delimiter that a message does without. It is a lone surrogate, which no decoded text holds.
_UNUSED = "\ud800"


class Syntax:
    """The delimiters of one interchange or message. This class serves X12, which has no escapes."""

    null = ""

    def __init__(self, dialect: Mapping[str, Any]) -> None:
        self.dialect = dialect
        self.repetition: str = dialect.get("repetition") or _UNUSED
        self.component: str = dialect.get("component") or _UNUSED
        self.subcomponent: str = dialect.get("subcomponent") or _UNUSED
        self.escape: str = dialect.get("release") or dialect.get("escape") or _UNUSED
        self.marks = self.repetition, self.component, self.subcomponent, self.escape

    def segments(self, rows: list[Any]) -> list[Segment]:
        """A segment reader's rows, with their escapes back in and their elements numbered as the standard does."""
        return rows

    def split(self, text: str, delimiter: str) -> list[str]:
        return text.split(delimiter)

    def decode(self, text: str) -> str:
        return text

    def passes(self, segment: Segment, match: Match) -> bool:
        """Whether each element that is tested has a repetition that passes all its tests."""
        elements = {test.position.element for test in match.tests}
        return all(self._repetitions(segment, element, match.tests_on(element)) for element in elements)

    def values(self, segment: Segment, match: Match, position: Position) -> Iterator[str]:
        """The values at a position, from the repetitions that the tests on that element pick."""
        if (segment[0], position.element) in _VERBATIM:
            yield from filter(None, segment[position.element : position.element + 1])
            return
        for repetition in self._repetitions(segment, position.element, match.tests_on(position.element)):
            part = self._part(repetition, position)
            if part and part != self.null:
                yield self.decode(part)

    def _repetitions(self, segment: Segment, element: int, tests: tuple[Condition, ...]) -> list[str]:
        found = self.split(segment[element], self.repetition) if element < len(segment) else []
        for test in tests:
            found = [text for text in found if self.decode(self._part(text, test.position)) in test.codes]
        return found

    def _part(self, text: str, position: Position) -> str:
        for number, delimiter in ((position.component, self.component), (position.subcomponent, self.subcomponent)):
            if number:
                parts = self.split(text, delimiter)
                text = parts[number - 1] if number <= len(parts) else ""
        return text


class _EdifactSyntax(Syntax):
    def segments(self, rows: list[Any]) -> list[Segment]:
        return [row if type(row) is list else row.wire for row in rows]

    def split(self, text: str, delimiter: str) -> list[str]:
        if self.escape not in text:
            return text.split(delimiter)
        marks = re.finditer(f"(?s){re.escape(self.escape)}.|({re.escape(delimiter)})", text)
        cuts = [mark.start() for mark in marks if mark[1]]
        return [text[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True)]

    def decode(self, text: str) -> str:
        return unreleased(text, self.escape)


class _Hl7Syntax(Syntax):
    null = '""'

    def __init__(self, dialect: Mapping[str, Any]) -> None:
        super().__init__(dialect)
        self.notation = Notation(*(dialect[field] for field in Notation.__struct_fields__))

    def segments(self, rows: list[Any]) -> list[Segment]:
        segments = [row if type(row) is list else row.wire[1] for row in rows]
        if segments[0][0] == "MSH":
            # The separator after the tag counts as MSH-1.
            segments[0] = ["MSH", self.notation.element, *segments[0][1:]]
        return segments

    def decode(self, text: str) -> str:
        return self.notation.decode(text)


def syntax_of(dialect: Mapping[str, Any]) -> Syntax:
    """For a `Level.dialect`."""
    return {"edifact": _EdifactSyntax, "hl7": _Hl7Syntax}.get(dialect["format"], Syntax)(dialect)


def steps(segment: Segment, start: int, width: int, reach: int) -> list[Segment]:
    """A segment once for each step of an `over`, with that step's elements moved to `start`, as far as `reach`."""
    head, length = segment[:start], max(width, reach - start + 1)
    return [head + segment[at : at + length] for at in range(start, len(segment), width)]
