"""Cutting EDIFACT into segments, when a release character can make any delimiter data.

Normalising puts a stand-in for each released terminator, element separator and release character, so that the text
splits as X12 does. The release character stays, and a stand-in only means something right after one. Only the rows
that are wanted, and hold a release character, are ever restored.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from clinker.formats.edi.dialect import Dialect
from clinker.formats.edi.spelling import unreleased

_SHIFT, _DOUBLE_BYTES = b"\x1b", b"\x1b$"


class Released(list[str]):
    """The values of a segment that had release characters. `wire` has its elements as they were written."""

    __slots__ = ("wire",)
    wire: list[str]


class ReleasingDialect(Dialect):
    def __init__(self, wire: dict[str, Any], controls: Iterable[str], wanted: frozenset[str] | None) -> None:
        super().__init__(wire, controls, wanted)
        self.raw_release = self.release.encode(self.encoding)
        # Control characters keep the text at one byte a character.
        spare = [character for character in map(chr, range(1, 9)) if character not in wire.values()]
        # The release character is restored last, or it could seem to release what follows it.
        stand_ins = dict(zip((self.terminator, self.separator, self.release), spare, strict=False))
        self._restorations = [(self.release + mark, self.release + real) for real, mark in stand_ins.items()]
        # Data that looks like a stand-in needs no release, and loses it.
        self._swaps = {mark: mark for mark in stand_ins.values()}
        self._swaps |= {real: self.release + mark for real, mark in stand_ins.items()}
        self._released = re.compile(f"(?s){re.escape(self.release)}(.)")
        # In ISO 2022, the halves of a double-byte character can look like delimiters.
        self._shifts = self.encoding.startswith("iso2022")

    def window_end(self, data: bytes, start: int, stop: int) -> int:
        while (found := data.rfind(self.raw_terminator, start, stop)) >= 0:
            shift = data.rfind(_SHIFT, start, found) if self._shifts else -1
            if shift >= 0 and data.startswith(_DOUBLE_BYTES, shift):
                stop = shift
            elif self._is_released(data, start, found):
                stop = found
            else:
                return found + len(self.raw_terminator)
        return -1

    def _is_released(self, data: bytes, start: int, stop: int) -> bool:
        """Whether an odd run of release characters ends at `stop`. A wrapped file has line breaks among them."""
        is_odd, skipped = False, (self.raw_release, *self.line_breaks)
        while data.endswith(skipped, start, stop):
            is_release = data.endswith(self.raw_release, start, stop)
            is_odd ^= is_release
            stop -= len(self.raw_release) if is_release else 1
        return is_odd

    def normalise(self, window: bytes) -> str:
        text, release = super().normalise(window), self.release
        if release not in text:
            return text
        parts, swaps = self._released.split(text), self._swaps
        parts[1::2] = [swaps.get(character) or release + character for character in parts[1::2]]
        return "".join(parts)

    def elements(self, segment: str) -> list[str]:
        release = self.release
        if release not in segment:
            return segment.split(self.separator)
        wire = self.wire_elements(segment)
        row = Released([unreleased(element, release) if release in element else element for element in wire])
        row.wire = wire
        return row

    def wire_elements(self, segment: str) -> list[str]:
        elements, release = segment.split(self.separator), self.release
        if release not in segment:
            return elements
        return [self._restored(element) if release in element else element for element in elements]

    def _restored(self, element: str) -> str:
        for stand_in, released in self._restorations:
            element = element.replace(stand_in, released)
        return element

    def rows(self, run: str) -> list[Any]:
        separator, release, most = self.separator, self.release, self.most_splits
        segments = self.wanted.findall(run) if self.wanted else run.split(self.terminator)[1:]
        return [self.elements(each) if release in each else each.split(separator, most) for each in segments]

    def raw_segments(self, window: bytes) -> Iterator[re.Match[bytes]]:
        release, end = re.escape(self.raw_release), re.escape(self.raw_terminator)
        shifted = rb"\x1b\$[^\x1b]*+|" if self._shifts else b""
        breaks = b"".join(self.line_breaks)
        segment = re.compile(rb"(?s)(?:%s%s[%s]*+.|(?!%s).)*+%s" % (shifted, release, breaks, end, end))
        position = 0
        while found := segment.match(window, position):
            yield found
            position = found.end()
