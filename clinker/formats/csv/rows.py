"""Cutting text into rows of cells, a block of lines at a time.

A block without quotes is only split. Others go to the `csv` module, and only those with a row of several lines, or a
line to skip, are followed row by row. A row whose quote is still open at the end of a block waits for more text.
"""

import csv
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import compress

from msgspec import Struct

from clinker.formats.lines import Batch, too_long
from clinker.formats.text import TextFile, whole_lines


class Syntax(Struct, frozen=True):
    delimiter: str
    quote: str
    skips: Callable[[str], object] | None

    def parse(self, lines: Iterable[str]) -> Iterator[list[str]]:
        # The limit is process-wide, but readers only run in our own processes, and `max_record_bytes` takes its place.
        csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
        return csv.reader(lines, delimiter=self.delimiter, quotechar=self.quote)

    def numbered(self, lines: Iterable[str], first: int) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the number of its first line. `skips` never sees a line that is inside quotes."""
        start = None

        def wanted_lines() -> Iterator[str]:
            nonlocal start
            for number, line in enumerate(lines, first):
                if start is None:
                    if self.skips and (bare := line.rstrip("\r\n")) and self.skips(bare):
                        continue
                    start = number
                yield line

        for row in self.parse(wanted_lines()):
            assert start is not None
            yield start, row
            start = None


def lines_of(text: str) -> io.StringIO:
    """Unlike `splitlines`, this knows only CR and LF."""
    return io.StringIO(text, newline="")


def is_blank(row: list[str]) -> bool:
    return not "".join(row).strip()


def read_rows(text: TextFile, syntax: Syntax, limit: int, first_line: int = 1) -> Iterator[Batch]:
    """The rows from a line on, without those whose cells are all empty."""
    for numbers, rows in _RowCutter(text, syntax, limit).batches():
        if numbers and numbers[0] < first_line:
            passed = sum(number < first_line for number in numbers)
            numbers, rows = numbers[passed:], rows[passed:]
        if not all(map(any, rows)):
            filled = list(map(any, rows))
            numbers, rows = list(compress(numbers, filled)), list(compress(rows, filled))
        if rows:
            yield numbers, rows


class _RowCutter:
    def __init__(self, text: TextFile, syntax: Syntax, limit: int) -> None:
        self.text, self.syntax, self.limit = text, syntax, limit
        self.line = 1
        # The text from `line` on.
        self.held = ""

    def batches(self) -> Iterator[Batch]:
        waiting: list[str] = []
        size = 0
        for block in whole_lines(self.text.chunks(), self.limit, at_cr=True):
            waiting.append(block)
            size += len(block)
            # An open row is parsed again only once it has doubled, or a large one would take quadratic time.
            if size >= min(len(self.held), self.limit - len(self.held)):
                yield from self._cut("".join([self.held, *waiting]))
                waiting, size = [], 0
        if waiting:
            yield from self._cut("".join([self.held, *waiting]))
        if self.held:
            hint = "the file is cut short, or a quote is stray; if quotes are data here, set `options.quote_char`"
            raise self.text.source.error(f"line {self.line}", "a quote in this row is never closed", hint)

    def _cut(self, block: str) -> Iterator[Batch]:
        numbers, rows = self._parse(block) if self.syntax.quote in block else self._split(block)
        if len(block) > self.limit:
            for index, row in enumerate(rows):
                if sum(map(len, row)) + len(row) - 1 > self.limit:
                    yield numbers[:index], rows[:index]
                    raise too_long(self.text.source, numbers[index], self.limit)
        yield numbers, rows
        if len(self.held) > self.limit:
            raise too_long(self.text.source, self.line, self.limit, "look for a quote that is never closed, or ")

    def _split(self, block: str) -> Batch:
        if "\r" in block:
            block = block.replace("\r\n", "\n").replace("\r", "\n")
        lines, delimiter, skips = block.split("\n")[:-1], self.syntax.delimiter, self.syntax.skips
        if skips:
            lines = ["" if skips(line) else line for line in lines]
        return self._take(len(lines)), [line.split(delimiter) for line in lines]

    def _parse(self, block: str) -> Batch:
        # An empty line is added: it comes back as an empty row, unless an open quote swallows it.
        lines, self.held = [*lines_of(block), "\n"], ""
        if not self.syntax.skips and len(rows := list(self.syntax.parse(lines))) == len(lines):
            return self._take(len(lines) - 1), rows[:-1]
        *numbered, (last, unfinished) = self.syntax.numbered(lines, self.line)
        if unfinished:
            self.held = "".join(lines[last - self.line : -1])
        self.line = last
        return [number for number, _ in numbered], [row for _, row in numbered]

    def _take(self, lines: int) -> range:
        self.line += lines
        return range(self.line - lines, self.line)
