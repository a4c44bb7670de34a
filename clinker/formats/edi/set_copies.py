"""Copying single sets out of an interchange, each in its own envelope, so that it can be mended and run again."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from clinker.formats.edi.envelopes import EnvelopeRule
from clinker.formats.edi.tokenizer import Tokenizer
from clinker.formats.edi.windows import Windows
from clinker.formats.searching import CHUNK_BYTES

# What stands before a segment's tag, and the tag, which a wrapped file may break.
_START = re.compile(rb"(\s*)((?:[A-Z0-9][\r\n]*){0,4})")


class RawSegment(NamedTuple):
    tag: str
    # Its bytes, with the terminator, and with the line break that follows the segment before it.
    data: bytes


def raw_segments(
    windows: Windows, tokenizer: Tokenizer, offset: int, binary_end: Callable[[int], int | None]
) -> Iterator[RawSegment]:
    """The segments from an offset on. `binary_end` gives the end of the segment there, if that states its length."""
    while found := windows.cut(tokenizer, offset):
        for data, _ in tokenizer.raw_segments(found[0]):
            start = _START.match(data)
            tag = b"".join(start[2].split()).decode() if start else ""
            end = binary_end(offset) if tag.startswith("B") else None
            yield RawSegment(tag, windows.stream.peek(offset, end - offset) if end else data)
            offset = end or offset + len(data)
            if end:
                break


class SetCopier:
    """`opening` is the interchange's bytes as far as its header's end, and `control` is its control number."""

    def __init__(self, nesting: Sequence[EnvelopeRule], tokenizer: Tokenizer, opening: bytes, control: str) -> None:
        self.interchange, self.group, self.set = nesting
        self.tokenizer, self.opening, self.control = tokenizer, opening, control

    def copies(
        self, segments: Iterator[RawSegment], numbers: Sequence[int], number: int, group_header: bytes = b""
    ) -> Iterator[tuple[int, bytes]]:
        """The sets with these numbers, in pieces, each with its set's number. `number` sets precede the segments."""
        wanted = set(numbers)
        # A set that lacks its trailer ends at one of these.
        others = self.set.header, self.group.header, self.group.trailer, self.interchange.trailer
        copy, line_break = None, b""
        for tag, data in segments:
            if copy is not None and tag not in others:
                copy += data
            if copy is not None and tag in (*others, self.set.trailer):
                yield number, bytes(copy) + self._trailers(group_header, line_break)
                copy = None
            elif copy and len(copy) > CHUNK_BYTES:
                yield number, bytes(copy)
                copy.clear()
            if copy is None and number >= numbers[-1]:
                return
            if tag in (self.group.header, self.group.trailer):
                group_header = data if tag == self.group.header else b""
            elif tag == self.set.header and (number := number + 1) in wanted:
                copy, line_break = bytearray(self.opening + group_header + data), data[: len(data) - len(data.lstrip())]
        if copy is not None:  # The interchange's trailer lacks its terminator, and so is not among the segments.
            yield number, bytes(copy) + self._trailers(group_header, line_break)

    def _trailers(self, group_header: bytes, line_break: bytes) -> bytes:
        tokenizer, trailers = self.tokenizer, [(self.interchange.trailer, self.control)]
        if group_header:
            elements = tokenizer.wire_elements(tokenizer.normalise(group_header)[:-1].strip())
            trailers.insert(0, (self.group.trailer, "".join(elements[self.group.control :][:1])))
        texts = (tokenizer.separator.join([tag, "1", control]) + tokenizer.terminator for tag, control in trailers)
        return line_break.join([b"", *map(tokenizer.decoder.raw, texts), b""])
