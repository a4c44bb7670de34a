"""Positions in a pipeline file."""

from typing import Self

from msgspec import Struct


class SourceText(Struct, frozen=True):
    """A pipeline file as it was written, before `${ENV}` values went in."""

    name: str
    lines: tuple[str, ...]


class Span(Struct, frozen=True):
    """A stretch of one line. Lines and columns count from 0."""

    source: SourceText
    line: int
    column: int
    length: int = 1

    @property
    def text(self) -> str:
        return self.source.lines[self.line] if self.line < len(self.source.lines) else ""

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line + 1}:{self.column + 1}"


class Located(str):
    """Text from a pipeline file that knows where it stood. `str()` gives the plain text that records must hold."""

    span: Span | None = None

    @classmethod
    def at(cls, text: str, span: Span | None) -> Self:
        located = cls(text)
        located.span = span
        return located


def span_of(text: str, start: int | None = None, end: int = 0) -> Span | None:
    """Where a piece of configuration text stands in its file, or where its characters `start` to `end` do."""
    span = text.span if isinstance(text, Located) else None
    if span is None or start is None:
        return span
    # YAML may have indented, folded or quoted the text, so follow its visible characters through the file.
    lines = span.source.lines
    is_block = span.text[span.column : span.column + 1] in ("|", ">")
    line, column = (span.line + 1, 0) if is_block else (span.line, span.column)
    found, skipped = span, text.rfind("\n", 0, start) + 1
    # A `|` block mostly keeps its lines, so start at the right one: a long program is asked for each statement.
    same_line, own_text = line + text.count("\n", 0, start), text[skipped:].partition("\n")[0].strip()
    if span.text[span.column :].startswith("|") and same_line < len(lines) and lines[same_line].strip() == own_text:
        line = same_line
    else:
        skipped = 0
    for character in "".join(text[skipped : start + 1].split()):
        while line < len(lines) and (column := lines[line].find(character, column)) < 0:
            line, column = line + 1, 0
        if line >= len(lines):
            return span
        found = Span(span.source, line, column, max(1, min(end - start, len(lines[line]) - column)))
        column += 1
    return found
