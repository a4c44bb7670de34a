"""Reading a file of lines, which is one document, in parts."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

from msgspec import structs

from clinker.formats.bookmarks import Bookmark, so_far
from clinker.formats.decoding.text import CHUNK_BYTES, TextFile
from clinker.formats.reading import Input, Receiver
from clinker.formats.searching import CHUNK_BYTES as SCOUTED_BYTES

# From the bytes that were read last: the next line's number, if a record ends with them.
LineAfter = Callable[[bytes], int | None]


class FilePart:
    """The records that one task reads, which may be all of them. Its reader keeps `notes` up to date."""

    def __init__(self, source: Input, receiver: Receiver) -> None:
        self.source, self.receiver = source, receiver
        start = _start_of(source)
        assert start.document
        self.location = so_far(start.document) if source.resumed else start.document
        self.first_line: int = start.state[0]
        # What has been warned of, as plain data.
        self.notes: dict[str, Any] = dict(start.state[1])
        # Where it stopped, unless that was the file's end.
        self.end: Bookmark | None = None

    def chunks(self, text: TextFile, line_after: LineAfter) -> Iterator[str]:
        """The part's text. Push all the records that a chunk completes before asking for the next."""
        if not (self.source.resumed or self.source.forecast):
            return text.chunks()
        start = text.file.seek(self.source.start or text.mark_size)
        return text.decoded(self._pieces(text.file, start, line_after), start)

    def _pieces(self, file: BinaryIO, offset: int, line_after: LineAfter) -> Iterator[bytes]:
        stop = self.source.forecast.offset if self.source.forecast else None
        while stop is not None:
            # If a record goes on past the forecast, try again after each line.
            data = file.read(min(CHUNK_BYTES, stop - offset)) if offset < stop else file.readline(CHUNK_BYTES)
            if not data:
                return
            yield data
            offset += len(data)
            if offset >= stop and self.location.records and (line := line_after(data)):
                if self.receiver.may_stop():
                    self.end = Bookmark(offset, so_far(self.location), state=(line, self.notes))
                    self.location.is_unfinished = True
                    return
                stop = None
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def _start_of(source: Input) -> Bookmark:
    return source.resumed or Bookmark(0, source.location(), state=(1, {}))


def advanced(source: Input, offset: int, lines: int, records: int) -> Bookmark:
    """The bookmark after so many more lines and records."""
    start = _start_of(source)
    assert start.document
    document = structs.replace(so_far(start.document), records=start.document.records + records)
    return Bookmark(offset, document, state=(start.state[0] + lines, start.state[1]))


def scout_lines(source: Input, quote: bytes = b"", header_rows: int = 0) -> Bookmark | None:
    """A cut after the first line that reaches `source.stop`. It takes each line outside quotes for a record."""
    assert source.stop is not None
    others = bytes(range(256)).translate(None, b"\n" + quote)
    lines, records, is_quoted = 0, -header_rows * (not source.start), False
    with source.open() as file:
        offset = file.seek(source.start)
        while data := file.read(min(SCOUTED_BYTES, max(0, source.stop - offset))) + file.readline(SCOUTED_BYTES):
            stretches = data.translate(None, others).split(quote) if quote else []
            count = sum(map(len, stretches)) if quote else data.count(b"\n")
            lines, records = lines + count, records + (sum(map(len, stretches[is_quoted::2])) if quote else count)
            offset, is_quoted = offset + len(data), is_quoted ^ bool(quote and not len(stretches) % 2)
            # A quote that stays open for long is probably a stray one.
            if offset >= source.stop + is_quoted * CHUNK_BYTES:
                return advanced(source, offset, lines, records) if data.endswith(b"\n") else None
    return None
