"""Templates of fixed-width records. Each hole has a width, so every line's length is known before the run."""

from typing import Any

from clinker.diagnostics import RecordError, Report
from clinker.documents import Envelope
from clinker.formats.flat.fixed_width.writer import LINE_ENDS, FixedWidthWriteOptions
from clinker.formats.templates.model import Hole, Line, Part, Tally
from clinker.formats.templates.parsing import TemplateError, TemplateParser, split_holes
from clinker.formats.templates.spelling import Spelling
from clinker.formats.templates.writer import TemplateWriter


class FixedSpelling(Spelling):
    is_fixed = True

    def escaped(self, text: str) -> str:
        self.refuse_any(text, "[\u2028\u2029]", "which ends a line")
        return super().escaped(text)

    def size_of(self, text: str) -> int:
        """Widths are in bytes, unless the encoding has several for every character."""
        mark = len("".encode(self.encoding))
        return (len(text.encode(self.encoding)) - mark) // (len(" ".encode(self.encoding)) - mark)


class _FixedParser(TemplateParser):
    def __init__(
        self, label: str, report: Report, at: Any, spelling: FixedSpelling, options: FixedWidthWriteOptions
    ) -> None:
        super().__init__(label, report, at)
        self.spelling, self.length, self.ending = spelling, options.record_length, LINE_ENDS[options.line_separator]

    def line(self, text: str) -> list[Part]:
        pieces: list[str | Hole | Tally] = []
        size = 0
        for piece in split_holes(text, self.spelling):
            if isinstance(piece, str):
                try:
                    size += self.spelling.size_of(self.spelling.escaped(piece))
                except RecordError as error:
                    raise TemplateError(error.message, text) from None
            elif not piece.form.width:
                start = piece.expression.start if piece.expression else None
                raise TemplateError("this hole has no width", text, "write one, as in `{name:22}`", start)
            else:
                size += piece.form.width
            pieces.append(piece if isinstance(piece, str) or piece.expression else " " * piece.form.width)
        if self.length and size != self.length:
            hint = f"end it with `{{:{self.length - size}}}` for blanks" if size < self.length else ""
            raise TemplateError(f"this line has {size} characters, and `record_length` is {self.length}", text, hint)
        return [Line(pieces, None, self.ending)]


class FixedWidthTemplateWriter(TemplateWriter):
    Options = FixedWidthWriteOptions
    takes = frozenset({"line_separator", "record_length", "blocking_factor", "filler"})

    def parser(self, report: Report) -> TemplateParser:
        options = self.options
        if (options.blocking_factor > 1 and not options.record_length) or not " " <= options.filler <= "~":
            message = f"{self.label}: `blocking_factor` needs `record_length`, and an ASCII `filler`"
            report.add("E370", message, options.at("blocking_factor"))
        return _FixedParser(self.label, report, self.settings.at("template"), FixedSpelling(self.encoding), options)

    def closing(self, document: Envelope, messages: int, lines: int) -> str:
        options: FixedWidthWriteOptions = self.options
        record = options.filler * (options.record_length or 0) + LINE_ENDS[options.line_separator]
        return record * (-lines % options.blocking_factor)
