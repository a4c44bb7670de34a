"""Cutting the text of an HL7 message into rows. As elsewhere, a run has the terminator, CR, before each segment."""

import re
from typing import Any

from msgspec import structs

from clinker.diagnostics import shown
from clinker.formats.edi.dialect import Dialect
from clinker.formats.edi.envelopes import EnvelopeError
from clinker.formats.hl7.notation import HEADERS, TAG, TRAILERS, USUAL, Notation
from clinker.formats.hl7.splits import Splits

_BLANKS = " \t\n\x00\x0b\x0c\x1a\x1c\ufeff"


class Segment(list[str]):
    """A row that is more than its text cut at each separator."""

    __slots__ = ("leaves", "wire")
    leaves: dict[str, str]
    # For the writer: the fields of its `Notation`, and its tag and fields as they were written.
    wire: tuple[tuple[str, ...], list[str]]


class StrayLineError(EnvelopeError):
    def __init__(self, line: str, before: int) -> None:
        hint = "a line break inside a value must be written as an escape, such as \\X0D\\ or \\.br\\"
        super().__init__(f"the line {shown(line[:20])} does not start with a segment's tag and field separator", hint)
        self.before = before


class Hl7Dialect(Dialect):
    def __init__(self, notation: Notation, characters: str, wanted: frozenset[str] | None, splits: Splits) -> None:
        wire = {"format": "hl7", **structs.asdict(notation), "terminator": "\r"}
        super().__init__(wire, (), wanted)
        self.notation, self.splits = notation, splits
        self._notation_fields = structs.astuple(notation)
        # How a message in this dialect starts. The escape character there opens no escape.
        self.opening = f"\rMSH{notation.element}{characters}"
        # A writer takes a row without `wire` to have the usual delimiters.
        self._marks_every_row = bool(splits.columns) or notation.delimiters != USUAL.delimiters
        separator = re.escape(notation.element)
        body_tag = f"(?!{'|'.join((*HEADERS, *TRAILERS))}){TAG}"
        # Finds a line that `tidy` must look at.
        self.find_oddity = re.compile(f"\r(?!(?![BF][HT]S|MSH)[A-Z0-9]{{3}}{separator})").search
        self._is_segment = re.compile(f"{body_tag}(?:{separator}|\\Z)").match
        self._line_feeds = re.compile(f"\n(?=[ \t]*{TAG}{separator})")

    def tidy(self, text: str, line_end: str) -> str:
        """A run of the segments in some lines of a message's body. `text` starts with a line end.

        Where the MSH ends in CR, a bare LF is data, unless another segment plainly follows it.
        """
        text = text.replace("\r\n", "\r")
        if "\n" in text:
            text = text.replace("\n", "\r") if line_end == "\n" else self._line_feeds.sub("\r", text)
        if text.startswith("\r") and "\n" not in text and not self.find_oddity(text):
            return text
        lines = [line for line in (line.lstrip(_BLANKS).rstrip("\n") for line in text.split("\r")) if line]
        for before, line in enumerate(lines):
            if not self._is_segment(line):
                raise StrayLineError(line, before)
        return "\r".join(["", *lines])

    def elements(self, segment: str) -> list[str]:
        return self.notation.decode_segment(segment.split(self.separator))

    def is_literal(self, run: str) -> bool:
        """Whether every row of a run is just its text, cut at each separator."""
        start = len(self.opening) if run.startswith(self.opening) else 0
        return not self._marks_every_row and run.find(self.notation.escape, start) < 0

    def rows(self, run: str) -> list[Any]:
        separator = self.separator
        if self.is_literal(run):
            return [segment.split(separator) for segment in self.segments(run)]
        escape, every = self.notation.escape, self._marks_every_row
        return [
            self._segment(segment.split(separator)) if every or escape in segment else segment.split(separator)
            for segment in self.segments(run)
        ]

    def _segment(self, fields: list[str]) -> Segment:
        row = Segment(self.notation.decode_segment(fields))
        row.wire = self._notation_fields, fields
        row.leaves = self.splits.take_leaves(fields, row, self.notation)
        return row
