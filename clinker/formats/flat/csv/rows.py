"""Splitting CSV text into rows of cells, a block of lines at a time.

A block without quotes is split with `str.split`. Any other goes to the `csv` module, and is numbered row by row only if
it has a multi-line row or a line to skip. A row whose quote is still open at the end of a block waits for more text.
"""

import importlib.util
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, pairwise
from typing import Any, cast

from msgspec import Struct

from clinker.columns import DelimitedRows
from clinker.diagnostics import DataError
from clinker.formats.decoding.text import TextFile
from clinker.formats.flat.csv.even_rows import even_rows, whole_rows_end
from clinker.formats.flat.lines import JOIN_MARKS, NumberedRecords, too_long, whole_lines
from clinker.formats.flat.parts import FilePart

_MOST_CELLS = 100_000
_HEAD_CHARACTERS = 2048


def _private_csv_module() -> Any:
    """A second instance of the `csv` module's parser, with no limit on a field: `max_record_bytes` takes its place.

    Each instance has its own limit, so the `csv` of a program that calls us, or of a Dask worker, stays as it is.
    """
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


csv = _private_csv_module()


class CsvSyntax(Struct, frozen=True):
    delimiter: str
    quote: str
    skips: Callable[[str], object] | None

    def parse(self, lines: Iterable[str]) -> Iterator[list[str]]:
        rows: Iterator[list[str]] = csv.reader(lines, delimiter=self.delimiter, quotechar=self.quote)
        return rows

    def numbered(self, lines: Iterable[str], first: int) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the number of its first line. `skips` never sees a line that is inside quotes."""
        start = None

        def wanted_lines() -> Iterator[str]:
            nonlocal start
            for number, line in enumerate(lines, first):
                if start is not None:
                    yield line
                    continue
                opening = line.lstrip(JOIN_MARKS)
                if not (self.skips and (bare := opening.rstrip("\r\n")) and self.skips(bare)):
                    start = number
                    yield opening

        for row in self.parse(wanted_lines()):
            assert start is not None
            yield start, row
            start = None

    def has_stray_quote(self, lines: list[str]) -> bool:
        """Whether a stray quote made the first row swallow later lines, as text after a closing quote shows."""
        rows = csv.reader(lines, delimiter=self.delimiter, quotechar=self.quote, strict=True)
        try:
            next(rows)
        except csv.Error:
            return bool(rows.line_num > 1)
        return False

    def stays_open(self, block: str) -> bool:
        """For a block that starts inside a quoted cell: whether that row is still unfinished at the block's end."""
        if self.quote not in block:
            return True
        if self.find_oversize_row(self.quote + block) is not None:
            return False
        lines = iter([*lines_of(self.quote + block), "\n"])
        next(self.parse(lines))
        return next(lines, None) is None

    def find_oversize_row(self, text: str) -> int | None:
        """Where the first row of too many cells starts. A pattern finds it without building the cells."""
        if len(text) < _MOST_CELLS or text.count(self.delimiter) < _MOST_CELLS:
            return None
        mark, quote = re.escape(self.delimiter), re.escape(self.quote)
        cell = rf"(?:{quote}[^{quote}]*+{quote}?+)*+[^{mark}\r\n]*+"
        found = re.match(rf"(?:{cell}(?:{mark}{cell}){{0,{_MOST_CELLS - 1}}}+(?:[\r\n]|\Z))*+", text)
        return found.end() if found and found.end() < len(text) else None


def lines_of(text: str) -> io.StringIO:
    """Unlike `splitlines`, this knows only CR and LF."""
    return io.StringIO(text, newline="")


def is_blank(row: list[str]) -> bool:
    return not "".join(row).strip()


def _has_join_mark(block: str) -> bool:
    return any(mark in block for mark in JOIN_MARKS)


def _head_apart(chunks: Iterator[str]) -> Iterator[str]:
    """The first block goes through the `csv` module, since its width is not yet known. So that one is kept short."""
    for first in chunks:
        yield from (first[:_HEAD_CHARACTERS], first[_HEAD_CHARACTERS:])
        yield from chunks


def read_rows(text: TextFile, syntax: CsvSyntax, limit: int, first_line: int = 1) -> Iterator[NumberedRecords]:
    return RowSplitter(text, syntax, limit).rows(first_line)


class RowSplitter:
    def __init__(self, text: TextFile, syntax: CsvSyntax, limit: int, part: FilePart | None = None) -> None:
        self.source, self.syntax, self.limit = text.source, syntax, limit
        chunks = part.chunks(text, self._line_after) if part else text.chunks()
        self.blocks = whole_lines(_head_apart(chunks), limit, lambda: self._too_long(self.line), at_cr=True)
        self.line = part.first_line if part else 1
        # The text of a row that starts on `line`, and whose quote is still open.
        self.held = ""
        # The first lines of rows in which a stray quote has swallowed the rows that follow.
        self.stray_quote_lines: set[int] = set()
        # A caller may set these at any time. A block whose rows all have that many cells, and that passes the test,
        # then comes as `DelimitedRows`, without the numbers of its lines.
        self.width = 0
        self.is_ordinary: Callable[[DelimitedRows], bool] = bool

    def _line_after(self, data: bytes) -> int | None:
        return self.line if data.endswith(b"\n") and not self.held else None

    def rows(self, first_line: int) -> Iterator[NumberedRecords]:
        """The rows from a line on, without empty lines. Rows whose cells are all empty are still there."""
        for numbers, rows in self.batches():
            if numbers and numbers[0] < first_line:
                passed = sum(number < first_line for number in numbers)
                numbers, rows = numbers[passed:], rows[passed:]
            if numbers and not all(rows):
                numbers, rows = list(compress(numbers, rows)), list(filter(None, rows))
            if rows:
                yield numbers, rows

    def batches(self) -> Iterator[NumberedRecords]:
        for block in self.blocks:
            text = self._through_open_row(block) if self.held else block
            if self.width and (even := self._even_rows(text)):
                rows, text = even
                yield (), cast(list[Any], rows)
                if not text:
                    continue
            oversize = self.syntax.find_oversize_row(text)
            yield from self._cut(text[:oversize])
            if oversize is not None:
                message = f"the row has more than {_MOST_CELLS:,} cells"
                raise self.source.error(f"line {self.line}", message, "check the file's type and line ends", "E403")
        if self.held:
            raise self._stray_quote(self.line)

    def _even_rows(self, text: str) -> tuple[DelimitedRows, str] | None:
        """The rows that some text completes, and what is left of it."""
        syntax, block = self.syntax, text[: whole_rows_end(text, self.syntax.quote)]
        if not block.endswith("\n") or len(block) > self.limit or syntax.skips or _has_join_mark(block):
            return None
        rows = even_rows(block, syntax.delimiter, syntax.quote, self.width)
        if rows is None or not self.is_ordinary(rows):
            return None
        self.line += block.count("\n") + (block.count("\r") - block.count("\r\n") if "\r" in rows.text else 0)
        return rows, text[len(block) :]

    def _through_open_row(self, block: str) -> str:
        """Gather text until the held row ends. Parsing it again with each block would take quadratic time."""
        blocks, size = [self.held, block], len(self.held) + len(block)
        while self.syntax.stays_open(blocks[-1]):
            if size > self.limit:
                raise self._too_long(self.line)
            if (more := next(self.blocks, None)) is None:
                raise self._stray_quote(self.line)
            blocks.append(more)
            size += len(more)
        self.held = ""
        return "".join(blocks)

    def _cut(self, block: str) -> Iterator[NumberedRecords]:
        numbers, rows = (
            self._parse(block) if self.syntax.quote in block or _has_join_mark(block) else self._split(block)
        )
        if len(block) > self.limit or self.stray_quote_lines:
            for index, (line, row) in enumerate(zip(numbers, rows, strict=True)):
                is_long = sum(map(len, row)) + len(row) - 1 > self.limit
                if is_long or line in self.stray_quote_lines:
                    yield numbers[:index], rows[:index]
                    raise self._too_long(line) if is_long else self._stray_quote(line)
        yield numbers, rows
        if len(self.held) > self.limit:
            raise self._too_long(self.line)

    def _too_long(self, line: int) -> DataError:
        return too_long(self.source, line, self.limit, "look for a quote that is never closed")

    def _stray_quote(self, line: int) -> DataError:
        hint = "the file is cut short, or a quote is stray; if quotes are data here, set `options.quote_char`"
        return self.source.error(f"line {line}", "a quoted cell in this row is never closed", hint)

    def _split(self, block: str) -> NumberedRecords:
        if "\r" in block:
            block = block.replace("\r\n", "\n").replace("\r", "\n")
        lines, delimiter, skips = block.split("\n")[:-1], self.syntax.delimiter, self.syntax.skips
        if skips:
            lines = ["" if skips(line) else line for line in lines]
        return self._take(len(lines)), [line.split(delimiter) if line else [] for line in lines]

    def _parse(self, block: str) -> NumberedRecords:
        # An empty line is added: it comes back as an empty row, unless an open quote swallows it.
        lines = [*lines_of(block), "\n"]
        if not (self.syntax.skips or _has_join_mark(block)) and len(rows := list(self.syntax.parse(lines))) == len(
            lines
        ):
            return self._take(len(lines) - 1), rows[:-1]
        first = self.line
        numbered = list(self.syntax.numbered(lines, first))
        numbers, rows = [number for number, _ in numbered], [row for _, row in numbered]
        spans = ((start, lines[start - first : end - first]) for start, end in pairwise(numbers) if end > start + 1)
        self.stray_quote_lines = {start for start, span in spans if self.syntax.has_stray_quote(span)}
        self.line = numbers.pop()
        if rows.pop():
            self.held = "".join(lines[self.line - first : -1])
        return numbers, rows

    def _take(self, lines: int) -> range:
        self.line += lines
        return range(self.line - lines, self.line)
