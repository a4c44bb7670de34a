"""Finding the lines of an HL7 message in a file's bytes, with any line ends and with or without MLLP frames."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator

from clinker.documents import Location
from clinker.formats.edi.errors import MalformedError, over_limit, undecodable
from clinker.formats.searching import ByteStream

WINDOW_BYTES = 32 * 1024
# The bytes that may come between messages: line ends, MLLP's frame bytes, and padding.
GAP = b"\r\n\x0b\x1c\x00\x1a\x0c"

# Looks back from the end of a tag to see that it starts a line. The tag comes first, since `re` finds literals fast.
_STARTS_LINE = b"|".join([*(rb"(?<=[\r\n\x0b\x1c][ \t]{%d}...)" % n for n in range(9)), b"(?<=%s...)" % BOM_UTF8])
# No value can hold the usual encoding characters, so they identify an MSH even in the middle of a line.
_IS_CONTROL = rb"(?:(?=\|\^~\\&#?\|)|(?![\w ])(?:%s))" % _STARTS_LINE
MESSAGE = re.compile(b"(MSH)" + _IS_CONTROL)
CONTROL = re.compile(b"(MSH|[BF][HT]S)" + _IS_CONTROL)
USUAL_OPENING = "|^~\\&"
# An MSH whose tag is damaged. It still ends the message before it, or its segments would join another patient's.
_DAMAGED_MSH = re.compile(rb"[\r\n\x0b]([^Z\r\n\x0b]{0,4})\|\^~\\&#?\|")
# More bytes than those patterns look ahead.
_MARGIN = 16
_LINE_END = re.compile(rb"([\r\n])")
_ADDENDUM_OR_BLANK = re.compile(rb"[\s\x00\x1a]*+(?:ADD\W|\Z)")
_REST_OF_LINE = re.compile(rb"[^\r\n]*")


class Lines:
    """Reads the lines of one file. `longest` is the most bytes that a segment may have."""

    def __init__(self, stream: ByteStream, longest: int) -> None:
        self.stream, self.longest = stream, longest
        self.window_bytes = min(WINDOW_BYTES, stream.chunk_bytes, longest)

    def line(self, offset: int) -> bytes:
        """The header or trailer segment at an offset."""
        end = self.stream.search(_LINE_END, offset, offset + self.longest + 1)
        if end is None:
            end = self.stream.end
        if end - offset > self.longest:
            raise self._too_long()
        line = self.stream.peek(offset, end - offset)
        if control := CONTROL.search(line, 1):
            line = line[: control.start()].removesuffix(BOM_UTF8)
            if len(line.rstrip(GAP)) == control.start():
                raise _runs_on()
        return line.rstrip(GAP)

    def body(self, location: Location, header_size: int) -> Iterator[tuple[bytes, int, str]]:
        """Yield the lines after an MSH, a window at a time, with the window's offset and the MSH's line end.

        Each line comes after its line end. This also sets `location.end`.
        """
        is_framed = location.offset > 0 and self.stream.peek(location.offset - 1, 1) == b"\x0b"
        offset = location.offset + header_size
        line_end = "\n" if self.stream.peek(offset, 1) == b"\n" else "\r"
        window, is_last = self._window(offset, line_end.encode())
        while not is_last:
            yield window, offset, line_end
            offset += len(window)
            window, is_last = self._window(offset, line_end.encode())
        location.end = offset + len(window)
        content = _without_gap(window)
        gap = window[len(content) :]
        if self.resume_at(location.end) is not None and not gap.strip(b" \t"):
            raise _runs_on()
        if is_framed and b"\x1c" not in gap:
            raise MalformedError("the message's MLLP frame is never closed", "it is truncated")
        yield content, offset, line_end

    def sound_gap_before(self, offset: int) -> bytes:
        """The bytes between a message at `offset` and the one before it. Empty unless they end a line or a frame."""
        before = self.stream.peek(max(offset - _MARGIN, 0), min(offset, _MARGIN))
        gap = before[len(before.rstrip(GAP)) :]
        return gap if gap.endswith((b"\r", b"\n")) or b"\x1c" in gap else b""

    def resume_at(self, end: int | None) -> int | None:
        """Where to read on after a message that ends at `end`; None if the file ends there too."""
        return end if end is not None and self.stream.peek(end, 1) else None

    def _window(self, offset: int, line_end: bytes) -> tuple[bytes, bool]:
        """Some whole lines from an offset, and whether the message ends with them."""
        size = self.window_bytes
        while True:
            data = self.stream.peek(offset, size + _MARGIN)
            is_whole = len(data) < size + _MARGIN
            end = _message_end(data)
            if end is not None and (is_whole or end <= size):
                return data[:end], True
            if is_whole:
                return data, True
            # The last window must hold the last segment, and all that trails it.
            end = data.rfind(line_end, 0, len(data[:size].rstrip(GAP + BOM_UTF8 + b" \t")))
            following = len(data)
            while end > 0 and _ADDENDUM_OR_BLANK.match(data, end, following):  # An ADD stays with what it continues.
                end, following = data.rfind(line_end, 0, end), end
            if end > 0:
                return data[:end], False
            if size >= self.longest:
                raise self._too_long()
            size = min(size * 4, self.longest)

    def _too_long(self) -> MalformedError:
        return over_limit(f"the segment is longer than {self.longest:,} bytes")


def _message_end(data: bytes) -> int | None:
    """The index of the first header or trailer segment, which ends the message before it."""
    control = CONTROL.search(data)
    end = control.start() if control else None
    if data.find(USUAL_OPENING.encode(), 0, end) >= 0 and (damaged := _DAMAGED_MSH.search(data, 0, end or len(data))):
        return damaged.start(1)
    return end


def _without_gap(window: bytes) -> bytes:
    """A message's last lines, without what trails its last segment. Blanks on that segment's own line are data."""
    window = window.removesuffix(BOM_UTF8)
    rest = _REST_OF_LINE.match(window, len(window.rstrip(GAP + b" \t")))
    assert rest
    return window[: rest.end()].rstrip(GAP)


def _runs_on() -> MalformedError:
    hint = "the segment is truncated, or files were joined with no line end between them"
    return MalformedError("a header starts in the middle of a segment", hint)


def decoded(data: bytes, encoding: str, offset: int) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise undecodable(data, offset, encoding) from None
