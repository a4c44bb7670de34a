"""Templates of segments. They are written with a format's usual delimiters, which become the output's."""

import re
from typing import Any, ClassVar

from clinker.diagnostics import RecordError, Report
from clinker.formats.edi.syntax import SegmentDialect
from clinker.formats.templates.model import Hole, Line, Omissible, Part, Repeat, Tally, walk_parts
from clinker.formats.templates.parsing import TemplateError, TemplateParser, split_holes
from clinker.formats.templates.spelling import Spelling
from clinker.formats.templates.writer import TemplateWriter

_SEPARATORS = ("element", "repetition", "component", "subcomponent")


class SegmentSpelling(Spelling):
    def __init__(self, dialect: SegmentDialect) -> None:
        super().__init__(dialect.encoding)
        self.dialect, self.decimal_mark = dialect, dialect.decimal or "."
        self.separators = "".join(getattr(dialect, name) for name in _SEPARATORS)
        self.delimiters = self.separators + dialect.terminator + dialect.release + dialect.escape
        # A separator is idle if only inner ones stand between it and an outer one, or the segment's end.
        marks = [re.escape(self.separators[at:]) for at in range(len(self.separators))]
        outer = [re.escape(self.separators[:at]) for at in range(len(self.separators))]
        idle = [f"[{own}]++(?=[{before}])" for own, before in zip(marks[1:], outer[1:], strict=True)]
        released = f"{re.escape(dialect.release)}." if dialect.release else "(?!)"
        self._idle = re.compile("|".join([f"(?s)({released})", f"[{marks[0]}]++$", *idle]))

    def trimmed(self, segment: str) -> str:
        return self._idle.sub(r"\1", segment)


class SegmentParser(TemplateParser):
    # The delimiters that a template is written with, what its tags are, and those that the output writes itself.
    usual: ClassVar[SegmentDialect]
    tag: ClassVar[str]
    own_tags: ClassVar[tuple[str, ...]]

    def __init__(self, label: str, report: Report, at: Any, spelling: SegmentSpelling, ending: str) -> None:
        super().__init__(label, report, at)
        self.spelling, self.ending = spelling, ending

    def line(self, text: str) -> list[Part]:
        usual = self.usual
        found = re.match(f"({self.tag}){re.escape(usual.element)}", text)
        if found is None:
            raise TemplateError(f"this line does not start with a segment's tag and `{usual.element}`", text)
        if found[1] in self.own_tags:
            raise TemplateError(f"the output writes {found[1]} itself, from its `options`", text, "leave this line out")
        is_released = usual.release and len(text[:-1]) - len(text[:-1].rstrip(usual.release)) & 1
        stop = len(text) - (text.endswith(usual.terminator) and not is_released)
        line = Line(self.pieces(text, stop), None, self.ending)
        return [Omissible([self.with_trimming(line)])]

    def pieces(self, text: str, stop: int) -> list[str | Hole | Tally]:
        pieces = split_holes(text, self.spelling, 0, stop)
        return [self.literal(piece, text) if isinstance(piece, str) else piece for piece in pieces]

    def with_trimming(self, line: Line) -> Line:
        """Empty values at the ends are known to be idle now. Holes show themselves so only when they are filled."""
        stand_in = "\ud800"
        whole = self.spelling.trimmed("".join(piece if isinstance(piece, str) else stand_in for piece in line.pieces))
        others = iter([piece for piece in line.pieces if not isinstance(piece, str)])
        pieces = [next(others) if text == stand_in else text for text in re.split(f"({stand_in})", whole)]
        return Line(pieces, self.spelling, line.ending)

    def literal(self, piece: str, line: str) -> str:
        usual, own = self.usual, self.spelling.dialect
        separators = {getattr(usual, name): getattr(own, name) for name in _SEPARATORS if getattr(usual, name)}
        released = f"{re.escape(usual.release)}(.)" if usual.release else "((?!))"

        def translated(found: re.Match[str]) -> str:
            if found[0] in separators and not separators[found[0]]:
                raise TemplateError(f"this version of the standard has no separator such as `{found[0]}`", line)
            if found[0] in (usual.terminator, usual.release):
                raise TemplateError(f"`{found[0]}` cannot stand here", line, "write one segment on each line")
            return separators.get(found[0]) or self.text(found[1] or found[0])

        try:
            return re.sub(f"(?s){released}|.", translated, piece)
        except RecordError as error:
            raise TemplateError(error.message, line) from None

    def text(self, character: str) -> str:
        return self.spelling.escaped(character)


class MessageWriter(TemplateWriter):
    """Its template is one message, or one loop that gives them."""

    counts_by_message = True

    def completed(self, parts: list[Part]) -> list[Part]:
        only = parts[0] if len(parts) == 1 and isinstance(parts[0], Repeat) else None
        if marked := next(
            (each for each in walk_parts(parts) if isinstance(each, Repeat) and each.is_message and each is not only),
            None,
        ):
            raise TemplateError(
                "here a message is the one `for each` at the top, or else the whole template", marked.line
            )
        if only is None:
            return self.framed_message(parts)
        only.is_message, only.body = True, self.framed_message(only.body)
        return parts

    def framed_message(self, body: list[Part]) -> list[Part]:
        return body
