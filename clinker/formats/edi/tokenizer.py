"""Cutting EDI bytes into segments, a window at a time.

A window is first normalised to `~SEG*a*b~SEG*c`: decoded, with no line breaks or indentation, and with the terminator
*before* each segment. Every search then starts with a literal, which Python's `re` finds at C speed, and only the
segments that are wanted are ever split.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from typing import Self, cast

from msgspec import Struct

from clinker.columns import Column, DelimitedRows, Delimiters, FlatRows, concatenate, lines_after
from clinker.formats.edi.charsets import decoder_for
from clinker.formats.edi.syntax import SegmentDialect
from clinker.formats.reading import Projection

BLANKS = " \t\r\n"
# Enough segments to judge what share of a file is wanted. A guess.
_FAIR_SAMPLE = 100
# Up to this many of a segment's first cells, a pattern takes them out faster than splitting does.
_FEW_CELLS = 10


def any_tag(tags: Iterable[str]) -> str:
    """A pattern for any of the tags."""
    return f"(?:{'|'.join(_branches(tags)) or '(?!)'})"


def _branches(tags: Iterable[str], rest: str = "") -> Iterator[str]:
    """Alternatives that each start with a letter of their own, which lets `re` turn most segments down at once."""
    for first, group in groupby(sorted(tags), key=lambda tag: tag[:1]):
        yield f"{re.escape(first)}(?:{'|'.join(re.escape(tag[1:]) for tag in group)}){rest}"


class Tokenizer:
    """Cuts the documents of one dialect into segments and elements."""

    # Whether it may give up selecting segments, which changes what `positions` counts.
    may_stop_selecting = True
    # What may follow a tag, beside the element separator and the terminator.
    after_tag = ""

    def __init__(self, dialect: SegmentDialect, controls: Iterable[str], wanted: frozenset[str] | None) -> None:
        self.dialect, self.decoder = dialect, decoder_for(dialect)
        self.separator, self.terminator = dialect.element, dialect.terminator
        self.release, self.encoding = dialect.release, dialect.encoding
        self.raw_terminator = self.decoder.raw(self.terminator)
        self.line_breaks = [end for end in (b"\n", b"\r") if end != self.raw_terminator]
        end, separator = re.escape(self.terminator), re.escape(self.separator)
        tag_ends = f"(?![^{separator}{end}{re.escape(self.after_tag)}])"
        rest = f"{tag_ends}[^{end}]*+"
        blanks = {" ", "\t"} - {self.separator}
        # An indented or empty segment is caught in the same pass as the control segments, at next to no cost.
        self._untidy = frozenset({*blanks, self.terminator})
        untidy = "|".join(map(re.escape, sorted(self._untidy)))
        self._controls = re.compile(f"{end}({'|'.join([*_branches(controls, rest), untidy])})")
        self._gaps = re.compile(f"{end}(?:{untidy})+")
        self.wanted = None if wanted is None else re.compile(f"{end}({any_tag(wanted)}{rest})")
        self._wanted_tag = f"{end}({any_tag(wanted or ())}){tag_ends}"
        # Has a group for each cell that may be read, if those are few.
        self._first_cells: re.Pattern[str] | None = None
        self._is_untidy = False
        # Rows are split no further than this, and end with the rest of their segment.
        self.most_splits = -1
        self._keeps_escapes, self._optimise = False, True

    def window_end(self, data: bytes, start: int, stop: int) -> int:
        """The index after the last terminator in `data[start:stop]`; -1 if there is none."""
        if not self.decoder.single_bytes:
            return self.last_end(data, start, stop)
        end = self.last_end(self.decoder.masked(data[start:stop]), 0, stop - start)
        return start + end if end >= 0 else -1

    def last_end(self, data: bytes, start: int, stop: int) -> int:
        """As `window_end`, for bytes in which no part of a character looks like a delimiter."""
        found = data.rfind(self.raw_terminator, start, stop)
        return found + len(self.raw_terminator) if found >= 0 else -1

    def normalise(self, window: bytes) -> str:
        """Text for whole segments, each after its terminator. Raises `UnicodeDecodeError`."""
        for line_break in self.line_breaks:
            if line_break in window:
                window = window.replace(line_break, b"")
        return self.decoder.decode(window)

    def cut(self, window: bytes) -> list[str]:
        """Runs of ordinary segments (even places, maybe empty) between control segments (odd places)."""
        text = self.terminator + self.normalise(window)
        if not self._is_untidy:
            parts = self._controls.split(text)
            self._is_untidy = not self._untidy.isdisjoint(parts[1::2])
        if self._is_untidy:
            parts = self._controls.split(self._gaps.sub(lambda _: self.terminator, text))
        parts[-1] = parts[-1][:-1]
        return parts

    def is_plain(self, segments: DelimitedRows) -> bool:
        """Whether cutting at each separator gives the tags and values of these segments."""
        return True

    def elements(self, segment: str) -> list[str]:
        """A segment's tag and values."""
        return segment.split(self.separator)

    def wire_elements(self, segment: str) -> list[str]:
        """As `elements`, but with the escapes as they were written."""
        return segment.split(self.separator)

    def segments(self, run: str) -> list[str]:
        """The wanted segments of a run."""
        return self.wanted.findall(run) if self.wanted else lines_after(self.terminator, run)

    def rows(self, segments: list[str]) -> Column:
        """Each segment's tag and values. Segments without escapes are only split if something needs that."""
        rows = DelimitedRows(segments, self._delimiters)
        if self._optimise and self.is_plain(rows):
            return rows
        return list(map(self.wire_elements if self._keeps_escapes else self.elements, segments))

    def rows_in(self, run: str) -> tuple[Column, int]:
        """The `rows` of a run's wanted segments, and the number of all its segments."""
        if self._keeps_escapes and not self.wanted:  # A loop map looks at every one, so they need not be counted.
            rows = self.rows(self.segments(run))
            return rows, len(rows)
        count = run.count(self.terminator)
        if self.wanted:
            return self.select([run])[0], count
        whole = DelimitedRows(run, self._delimiters, count)
        return whole if self._optimise and self.is_plain(whole) else self.rows(self.segments(run)), count

    def select(self, runs: list[str]) -> tuple[Column, list[int]]:
        """The `rows` of the wanted segments in some runs, and how many each run has."""
        assert self.wanted
        if self._first_cells:
            # Each match gives what came before it, and then its cells. What follows a run's last match is dropped.
            found, step = list(map(self._first_cells.split, runs)), self.most_splits + 1
            deque(map(list.pop, found), maxlen=0)
            sizes = [len(parts) // step for parts in found]
            cells = cast(list[str], concatenate(found))
            del cells[::step]
            if not (self.release and self.release in "".join(cells)):
                return FlatRows(cells, self.most_splits), sizes
        found = list(map(self.wanted.findall, runs))
        return self.rows(cast(list[str], concatenate(found))), list(map(len, found))

    def weigh_selecting(self, wanted: int, count: int) -> None:
        """If a loop map wants most of a run's segments, splitting the others from now on costs less than searching."""
        if self._keeps_escapes and self.may_stop_selecting and _FAIR_SAMPLE < wanted > count // 2:
            self.wanted = None

    def positions(self, run: str, before: int, count: int) -> Sequence[int]:
        """The `row_index` of each of `segments(run)`, for a run of `count` segments that follows `before` records."""
        if self.wanted is None:
            return range(before + 1, before + count + 1)
        return _Positions(self.wanted, self.terminator, run, before)  # type: ignore[return-value]

    def serve(self, projection: Projection, most_splits: int) -> Self:
        """Give rows in the cheapest form that has what is needed."""
        self._keeps_escapes, self._optimise, self.most_splits = projection.wire_rows, projection.optimise, most_splits
        self._delimiters = Delimiters(self.separator, self.terminator, most_splits)
        if self.wanted and 0 < most_splits <= _FEW_CELLS:
            separator = re.escape(self.separator)
            text = f"[^{separator}{re.escape(self.terminator)}]*+"
            elements = f"{separator}?+({text})" * (most_splits - 1)
            self._first_cells = re.compile(self._wanted_tag + text * bool(self.after_tag) + elements)
        return self

    def segment_ends(self, window: bytes) -> Iterator[int]:
        """The index after each terminator of a window."""
        return (found.end() for found in re.finditer(re.escape(self.raw_terminator), self.decoder.masked(window)))

    def raw_segments(self, window: bytes) -> Iterator[tuple[bytes, int]]:
        """The segments of a window as they stand in the file, terminators and blank ones included, and their ends."""
        return ((window[start:end], end) for start, end in pairwise(chain([0], self.segment_ends(window))))

    def offset_after(self, window: bytes, count: int) -> int:
        """Where in a window its first `count` segments end. Slow, and rarely needed."""
        blanks = BLANKS.replace(self.separator, "").encode()
        size = len(self.raw_terminator)
        ends = (end for segment, end in self.raw_segments(window) if segment[:-size].strip(blanks))
        return next(islice(ends, count - 1, None), len(window)) if count else 0


class _Positions(Struct, gc=False):
    """A sequence that counts the skipped segments only if someone asks."""

    wanted: re.Pattern[str]
    terminator: str
    run: str
    before: int
    found: list[int] | None = None

    def _all(self) -> list[int]:
        if self.found is None:
            self.found, position, counted = [], self.before, 0
            for match in self.wanted.finditer(self.run):
                position += self.run.count(self.terminator, counted, counted := match.start() + 1)
                self.found.append(position)
        return self.found

    def __iter__(self) -> Iterator[int]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __getitem__(self, index: int | slice) -> int | Sequence[int]:
        return self._all()[index]
