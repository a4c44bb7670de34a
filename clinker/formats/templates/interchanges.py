"""Templates of X12 and EDIFACT."""

import re
from datetime import datetime

from clinker.diagnostics import Report
from clinker.documents import Envelope
from clinker.formats.edi.edifact.naming import EdifactNaming
from clinker.formats.edi.edifact.syntax import EdifactDialect
from clinker.formats.edi.edifact.writer import EdifactWriteOptions
from clinker.formats.edi.naming import Naming
from clinker.formats.edi.syntax import SegmentDialect
from clinker.formats.edi.validation.values import characters_of
from clinker.formats.edi.x12.naming import X12Naming
from clinker.formats.edi.x12.syntax import BINARY_TAGS, X12Dialect
from clinker.formats.edi.x12.writer import X12WriteOptions
from clinker.formats.templates.model import Hole, Line, Part, Tally
from clinker.formats.templates.parsing import TemplateParser
from clinker.formats.templates.segments import MessageWriter, SegmentParser, SegmentSpelling


class _InterchangeSpelling(SegmentSpelling):
    drops_zeros = True

    def moment_text(self, moment: datetime) -> str:
        return super().moment_text(moment)[:-2]


class X12Spelling(_InterchangeSpelling):
    def __init__(self, dialect: SegmentDialect, replacement: str | None) -> None:
        super().__init__(dialect)
        self.replacement, self._marks = replacement, f"[\t\r\n{re.escape(self.delimiters)}]"

    def escaped(self, text: str) -> str:
        if self.replacement is not None:
            text = re.sub(self._marks, lambda _: self.replacement or "", text)
        hint = "X12 has no escapes: choose other `delimiters`, or set `replace_delimiters`"
        self.refuse_any(text, self._marks, "which is a delimiter or a line break", hint)
        return super().escaped(text)

    def size_of(self, text: str) -> int:
        return len(self.escaped(text))


class EdifactSpelling(_InterchangeSpelling):
    def __init__(self, dialect: SegmentDialect, syntax: str) -> None:
        super().__init__(dialect)
        self.syntax, self.plain = syntax, characters_of("edifact", ["UNB", syntax])

    def escaped(self, text: str) -> str:
        self.refuse_any(text, f"[^{self.plain}]", f"which {self.syntax[:4]} does not have")
        if not self.dialect.release:
            self.refuse_any(text, f"[{re.escape(self.delimiters)}]", "a delimiter, and there is no release character")
        return re.sub(
            f"[{re.escape(self.delimiters)}]", lambda mark: self.dialect.release + mark[0], self.encodable(text)
        )


class _X12Parser(SegmentParser):
    usual = X12Dialect(component=":", repetition="^")
    tag = "[A-Z][A-Z0-9]{1,2}"
    own_tags = ("ISA", "GS", "ST", "SE", "GE", "IEA", *BINARY_TAGS)

    def pieces(self, text: str, stop: int) -> list[str | Hole | Tally]:
        """An HL whose first two elements are empty is numbered."""
        first, *others = super().pieces(text, stop)
        separator = self.spelling.dialect.element
        if not (isinstance(first, str) and text.startswith("HL***")):
            return [first, *others]
        return [f"HL{separator}", Tally.LEVEL, separator, Tally.PARENT_LEVEL, first[len("HL**") :], *others]


class _EdifactParser(SegmentParser):
    usual = EdifactDialect().with_advice(":+.? '", "UNOC:3")
    tag = "[A-Z][A-Z0-9]{2}"
    own_tags = ("UNA", "UNB", "UNG", "UNH", "UNT", "UNE", "UNZ")


class _InterchangeTemplate(MessageWriter):
    naming: Naming

    def _begin(self, naming: Naming, report: Report) -> None:
        self.naming, self.encoding, self.addressing = naming, naming.dialect.encoding, naming.addressing
        terminator = naming.dialect.terminator
        self.ending = terminator + "\n" * (self.options.segment_newline and terminator != "\n")
        if not naming.message_header:
            report.add(
                "E370", f"{self.label}: a `template` needs `options.{naming.type_option}`", self.settings.at("template")
            )

    def framed_message(self, body: list[Part]) -> list[Part]:
        separator, rule = self.naming.dialect.element, self.naming.nesting[-1]
        header = [Tally.MESSAGE if each is None else each for each in self.naming.message_header]
        opening: list[str | Hole | Tally] = [rule.header, *(piece for each in header for piece in (separator, each))]
        closing: list[str | Hole | Tally] = [rule.trailer, separator, Tally.SEGMENTS, separator, Tally.MESSAGE]
        return [Line(opening, None, self.ending), *body, Line(closing, None, self.ending)]

    def opening(self, document: Envelope) -> str:
        separator, preamble = self.naming.dialect.element, self.naming.preamble
        headers = map(separator.join, self.naming.headers(document))
        return "".join(line + self.ending for line in (*filter(None, [preamble]), *headers))

    def closing(self, document: Envelope, messages: int, lines: int) -> str:
        separator, trailers = self.naming.dialect.element, []
        for rule, header in reversed([*zip(self.naming.nesting, self.naming.headers(document), strict=False)]):
            trailers.append(separator.join([rule.trailer, str(messages), header[rule.control or 0]]) + self.ending)
            messages = 1
        return "".join(trailers)


class X12TemplateWriter(_InterchangeTemplate):
    Options = X12WriteOptions
    takes = frozenset({*X12Naming.keys, "set_type", "segment_newline", "replace_delimiters"})
    reference_width = 4

    def parser(self, report: Report) -> TemplateParser:
        self._begin(X12Naming(self.settings, report), report)
        spelling = X12Spelling(self.naming.dialect, self.options.replace_delimiters)
        if re.search(spelling.special, spelling.replacement or "") or len(spelling.replacement or "") > 1:
            message = f"{self.label}: `replace_delimiters` takes one plain character, or none"
            report.add("E370", message, self.options.at("replace_delimiters"))
        return _X12Parser(self.label, report, self.settings.at("template"), spelling, self.ending)


class EdifactTemplateWriter(_InterchangeTemplate):
    Options = EdifactWriteOptions
    takes = frozenset({*EdifactNaming.keys, "message_type", "segment_newline", "write_una"})

    def parser(self, report: Report) -> TemplateParser:
        self._begin(EdifactNaming(self.settings, report), report)
        spelling = EdifactSpelling(self.naming.dialect, self.options.syntax)
        return _EdifactParser(self.label, report, self.settings.at("template"), spelling, self.ending)
