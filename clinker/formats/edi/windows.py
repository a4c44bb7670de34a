"""Reading an interchange a window at a time. A window is a slice of the file's bytes that holds whole segments."""

import re
from collections.abc import Iterable

from clinker.formats.edi.errors import MalformedError, over_limit, undecodable
from clinker.formats.edi.tokenizer import Tokenizer
from clinker.formats.searching import ByteStream

# A window is copied several times on its way to rows, and all the copies should fit the processor's cache.
WINDOW_BYTES = 64 * 1024
# For when every segment is split into elements.
DENSE_WINDOW_BYTES = 48 * 1024
# Each delimiter in a segment can cost a hundred bytes of memory, so their number is limited too.
_FEWEST_DELIMITERS_ALLOWED = 500_000
_BYTES_PER_DELIMITER = 128


class Windows:
    """Cuts a file into windows.

    It is slow to work out the file offset of a segment in the middle of a window, and that offset is needed where an
    interchange ends or a binary segment starts. So windows can be made to end there. Searching for those tags costs a
    pass over the bytes, and so only starts once the file has shown the need. A match in data just shortens a window.
    """

    def __init__(self, stream: ByteStream, longest_segment: int, is_dense: bool) -> None:
        self.stream, self.limit = stream, longest_segment
        self.size = min(DENSE_WINDOW_BYTES if is_dense else WINDOW_BYTES, longest_segment)
        self.most_delimiters = max(_FEWEST_DELIMITERS_ALLOWED, longest_segment // _BYTES_PER_DELIMITER)
        # For each tag that ends a window: whether its segment is the last of that window, or the first of the next.
        self._is_last: dict[bytes, bool] = {}
        self._stops: re.Pattern[bytes] | None = None
        # An offset at which a window ends, if a segment does.
        self.end = 0

    def stop_at(self, tags: Iterable[str], is_last: bool) -> None:
        self._is_last |= {tag.encode(): is_last for tag in tags}
        self._stops = re.compile(b"|".join(self._is_last))

    def cut(self, tokenizer: Tokenizer, offset: int) -> tuple[bytes, list[str]] | None:
        """The window at `offset` and its `Tokenizer.cut`; None if the file ends before the next terminator."""
        window = self._window(tokenizer, offset)
        if window is None:
            return None
        if len(window) > self.most_delimiters:
            window = self._long_segment(tokenizer, window)
        try:
            return window, tokenizer.cut(window)
        except UnicodeDecodeError:
            window = _decodable_part(tokenizer, window, offset)
            return window, tokenizer.cut(window)

    def _long_segment(self, tokenizer: Tokenizer, window: bytes) -> bytes:
        """The first segment of a window that had to grow to hold it."""
        segment, _ = next(tokenizer.raw_segments(window))
        masked, dialect = tokenizer.decoder.masked(segment), tokenizer.dialect
        marks = {dialect.element, dialect.component, dialect.repetition, dialect.release} - {""}
        if sum(masked.count(tokenizer.decoder.raw(mark)) for mark in marks) > self.most_delimiters:
            message = f"the segment holds more than {self.most_delimiters:,} separators and release characters"
            hint = f"`options.max_segment_bytes` allows one for every {_BYTES_PER_DELIMITER} bytes"
            raise MalformedError(message, f"check the terminator; {hint}", "E403")
        return segment

    def _window(self, tokenizer: Tokenizer, offset: int) -> bytes | None:
        stream, size = self.stream, self.size
        while True:
            start = stream.hold(offset, size)
            data, stop = stream.data, start + size
            if offset < self.end < offset + size and tokenizer.window_end(data, start, start + self.end - offset) >= 0:
                stop = start + self.end - offset
            end = self._early_end(tokenizer, start, stop)
            if end >= 0 or (end := tokenizer.window_end(data, start, stop)) >= 0:
                return data[start:end]
            if stream.at_end and stop >= len(data):
                return None
            if size >= self.limit:
                raise over_limit(f"the segment is longer than {self.limit:,} bytes", hint="check the terminator; ")
            size = min(size * 4, self.limit)

    def _early_end(self, tokenizer: Tokenizer, start: int, stop: int) -> int:
        """Where the window ends because of a `stop_at` tag; -1 if none is in it."""
        data, terminator = self.stream.data, tokenizer.raw_terminator
        found = self._stops.search(data, start, stop) if self._stops else None
        if found is None:
            return -1
        if not self._is_last[found[0]]:
            return tokenizer.window_end(data, start, found.start())
        end = data.find(terminator, found.end(), stop)
        return tokenizer.window_end(data, start, end + len(terminator)) if end >= 0 else -1


def _decodable_part(tokenizer: Tokenizer, window: bytes, offset: int) -> bytes:
    """The segments before the first that does not decode, which may belong to another interchange."""
    end = 0
    for segment, segment_end in tokenizer.raw_segments(window):
        try:
            tokenizer.normalise(segment)
        except UnicodeDecodeError:
            break
        end = segment_end
    if not end:
        raise undecodable(window, offset, tokenizer.encoding, tokenizer.decoder.decode)
    return window[:end]
