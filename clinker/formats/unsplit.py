"""Segments that go from a reader to a writer as one text. Never splitting them is three times as fast."""

from functools import cache

from msgspec import Struct


class Unsplit(Struct, gc=False):
    """A batch of segments without escapes, each of which has a tag and at least one value."""

    # With the terminator between the segments.
    text: str
    separator: str
    terminator: str
    # For each segment, its separators and nothing else.
    outlines: list[bytes]

    def __len__(self) -> int:
        return len(self.outlines)


def unsplit(text: str, separator: str, terminator: str, most_values: int) -> Unsplit | None:
    """None if some segment has no value, or too many."""
    marks = separator + terminator
    if not marks.isascii():
        return None
    outline = text.encode().translate(None, _all_bytes_but(marks))
    outlines = outline.split(terminator.encode())
    if separator.encode() * (most_values + 1) in outline or not all(outlines):
        return None
    return Unsplit(text, separator, terminator, outlines)


@cache
def _all_bytes_but(marks: str) -> bytes:
    return bytes(range(256)).translate(None, marks.encode())
