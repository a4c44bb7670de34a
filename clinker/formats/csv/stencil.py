"""Writing segments that were never split: their separators are replaced, and the other cells go around them."""

from itertools import repeat
from typing import TYPE_CHECKING, Any

from clinker.diagnostics import RecordError
from clinker.documents import Level, Row
from clinker.formats.flat_writer import FlatEncoder, encoded
from clinker.formats.unsplit import Unsplit
from clinker.formats.writing import Fragments
from clinker.values import cell_text

if TYPE_CHECKING:
    from clinker.formats.csv.writer import CsvWriter


class StencilEncoder(FlatEncoder):
    """Takes ordinary batches too. See `Layout.stencil`."""

    writer: "CsvWriter"

    def __init__(self, writer: "CsvWriter", fragments: Fragments, body_only: bool) -> None:
        super().__init__(writer, fragments, body_only)
        assert writer.layout.run
        width = writer.layout.run[1]
        self.padding = [writer.delimiter * (width - values) for values in range(width + 1)]

    def push(self, level: Level, rows: list[Row]) -> None:
        if type(rows[0][0]) is not Unsplit:
            return super().push(level, rows)
        self.encode_waiting()
        text = self._lines(*rows[0])
        try:
            encoded("" if text.isascii() else text)
        except RecordError as error:
            raise self.writer.error(level, error.message, error.hint) from None
        return self.add_records(text, len(rows[0][0]))

    def _lines(self, segments: Unsplit, before: Row, between: Row, after: Row) -> str:
        delimiter = self.writer.delimiter
        start, middle = ("".join([self._cell(value) + delimiter for value in part]) for part in (before, between))
        end = "".join([delimiter + self._cell(value) for value in after]) + delimiter * len(self.columns) + "\n"
        pieces = [end + start] * (3 * len(segments))
        pieces[0::3] = self._bodies(segments, delimiter + middle)
        pieces[1::3] = [self.padding[len(outline)] for outline in segments.outlines]
        pieces[0], pieces[-1] = start + pieces[0], end
        return "".join(pieces)

    def _cell(self, value: Any) -> str:
        return self.writer.quoted(cell_text(value))

    def _bodies(self, segments: Unsplit, after_tag: str) -> list[str]:
        text, separator, terminator = segments.text, segments.separator, segments.terminator
        delimiter = self.writer.delimiter
        if delimiter == terminator:
            return [self._quoted(segment, separator, after_tag) for segment in text.split(terminator)]
        specials = [mark for mark in f'{delimiter}"\r\n' if mark not in (separator, terminator) and mark in text]
        lines = text.replace(separator, delimiter).split(terminator)
        bodies = list(map(str.replace, lines, repeat(delimiter), repeat(after_tag), repeat(1)))
        originals = text.split(terminator) if specials else []
        for index in {index for mark in specials for index, segment in enumerate(originals) if mark in segment}:
            bodies[index] = self._quoted(originals[index], separator, after_tag)
        return bodies

    def _quoted(self, segment: str, separator: str, after_tag: str) -> str:
        tag, *values = map(self.writer.quoted, segment.split(separator))
        return tag + after_tag + self.writer.delimiter.join(values)
