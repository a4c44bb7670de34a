"""Templates of HL7. A template has its own MSH."""

import re

from clinker.diagnostics import Report
from clinker.formats.edi.hl7.syntax import HEADERS, TRAILERS, USUAL, Hl7Dialect
from clinker.formats.edi.hl7.writer import Hl7WriteOptions
from clinker.formats.templates.model import Hole, Line, Omissible, Part, Tally, walk_parts
from clinker.formats.templates.parsing import TemplateError, TemplateParser, split_holes
from clinker.formats.templates.segments import MessageWriter, SegmentParser, SegmentSpelling

_OPENING = "MSH|^~\\&|"
_ESCAPES = {mark: f"\\{letter}\\" for letter, mark in USUAL.delimiters.items()} | {'""': "\\X2222\\"}


class Hl7Spelling(SegmentSpelling):
    @property
    def special(self) -> str:
        """A field of two quotes would tell the receiver to erase a value."""
        return f'{super().special}|^""$'

    def escaped(self, text: str) -> str:
        pattern = f'[\x00-\x1f\x7f{re.escape("".join(USUAL.delimiters.values()))}]|^""$'
        return re.sub(pattern, lambda mark: _ESCAPES.get(mark[0]) or f"\\X{ord(mark[0]):02X}\\", self.encodable(text))

    def trimmed(self, segment: str) -> str:
        if segment.startswith(_OPENING):
            return _OPENING + super().trimmed(segment[len(_OPENING) :])
        return super().trimmed(segment)


class _Hl7Parser(SegmentParser):
    usual = USUAL
    tag = "[A-Z][A-Z0-9]{2}"
    own_tags = (*HEADERS[1:], *TRAILERS)

    def line(self, text: str) -> list[Part]:
        if not text.startswith("MSH"):
            return super().line(text)
        if not text.startswith(_OPENING):
            raise TemplateError(f"an MSH starts `{_OPENING}`", text)
        (omissible,) = super().line(text)
        assert isinstance(omissible, Omissible)
        return omissible.body

    def pieces(self, text: str, stop: int) -> list[str | Hole | Tally]:
        """An escape that the template writes out is kept. One that is left open would swallow a value."""
        for piece in split_holes(text, self.spelling, len(_OPENING) * text.startswith("MSH"), stop):
            if isinstance(piece, str) and piece.count("\\") % 2:
                raise TemplateError("an escape is not closed", text, "write a backslash as `\\E\\`")
        return super().pieces(text, stop)

    def text(self, character: str) -> str:
        return character if character == "\\" else super().text(character)


class Hl7TemplateWriter(MessageWriter):
    Options = Hl7WriteOptions
    takes = frozenset({"segment_newline"})

    def parser(self, report: Report) -> TemplateParser:
        ending = "\r" + "\n" * (self.options.has("segment_newline") and self.options.segment_newline)
        spelling = Hl7Spelling(Hl7Dialect(encoding=self.encoding))
        return _Hl7Parser(self.label, report, self.settings.at("template"), spelling, ending)

    def framed_message(self, body: list[Part]) -> list[Part]:
        headers = [
            part for part in walk_parts(body) if isinstance(part, Line) and str(part.pieces[0]).startswith("MSH")
        ]
        if body and (len(headers) != 1 or headers[0] is not body[0]):
            raise TemplateError("a message has one MSH, which is its first line", None)
        return body
