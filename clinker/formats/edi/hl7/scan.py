"""Going through an HL7 file, a message at a time.

No trailer ends a message: it runs to the next MSH, BHS, FHS, BTS or FTS, which are found in the undecoded bytes, since
every message may have its own delimiters and character set. Memory is bounded by one window and one segment.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from clinker.diagnostics import shown
from clinker.documents import AROUND, DOCUMENT, Envelope, Location, Section
from clinker.formats.bookmarks import Bookmark
from clinker.formats.decoding.bytestream import CONTENT, next_content
from clinker.formats.decoding.text import Utf8Watch
from clinker.formats.edi.envelopes import EnvelopeChecker, EnvelopeRule
from clinker.formats.edi.errors import MalformedError, unexpected_start
from clinker.formats.edi.hl7.lines import CONTROL, MESSAGE, USUAL_OPENING, Lines, decoded
from clinker.formats.edi.hl7.plain import PlainMessages, plain_bodies
from clinker.formats.edi.hl7.syntax import (
    ADDENDUM,
    CHARACTER_SET,
    CONTROL_ID,
    MESSAGE_TYPE,
    Hl7Dialect,
    declared_encoding,
)
from clinker.formats.edi.hl7.tokenizer import Hl7Tokenizer, StrayLineError
from clinker.formats.edi.positional import SegmentReader
from clinker.formats.reading import BODY, Input, Receiver
from clinker.formats.searching import ByteStream

_NESTING = (
    EnvelopeRule(AROUND, "FHS", "FTS", "file", optional=True, count_optional=True),
    EnvelopeRule(AROUND, "BHS", "BTS", "batch", optional=True, count_optional=True),
)
_FILE, _BATCH = range(2)
_DEPTHS = {tag.encode(): depth for depth, rule in enumerate(_NESTING) for tag in (rule.header, rule.trailer)}
# Enough of what is not a message to tell what it is, such as a MIME header.
_HEAD_BYTES = 4096
_FIRST = re.compile(rb"(?![\x0b\x1c])" + CONTENT.pattern)
# As `CONTROL`, without MSH. Starting from the tag's last letter makes it six times as fast.
_BATCH_SEGMENT = re.compile(b"(S)(?<=[BF][HT]S)" + MESSAGE.pattern.removeprefix(b"(MSH)"))


class Hl7Scan:
    """The state of reading one file. `tokenizer_for` takes a dialect and the encoding characters that declared it."""

    def __init__(
        self,
        reader: SegmentReader,
        source: Input,
        receiver: Receiver,
        stream: ByteStream,
        encoding: str | None,
        tokenizer_for: Callable[[Hl7Dialect, str], Hl7Tokenizer],
    ) -> None:
        self.source, self.receiver, self.stream = source, receiver, stream
        self.encoding, self.tokenizer_for, self.projection = encoding, tokenizer_for, reader.projection
        self.lines = Lines(stream, reader.options.max_segment_bytes)
        self.push = receiver.tables.get(BODY)
        self.section_readers = {tag: reader.section_reader(tag, source) for tag in ("FHS", "BHS", "MSH")}
        self.checker = EnvelopeChecker(_NESTING, reader.options.check_trailers, self._warn)
        # The innermost open FHS or BHS, and the number of batches that an FTS would count.
        self.around: Envelope | None = None
        self.batches = 0
        # Of the next document, and of the first in the open batch.
        self.ordinal = self.batch_ordinal = 1
        self.records = source.records_before
        self.where = ""

    def run(self) -> Bookmark | None:
        offset = self.begin()
        while offset is not None and (self.source.stop is None or offset < self.source.stop):
            tag = self.tag_at(offset)
            offset = self.envelope_segment(tag, offset) if tag in _DEPTHS else self._documents(tag, offset)
        if offset is None and self.around:
            error = self.checker.truncated()
            raise self.source.error("", error.message, error.hint)
        return self.bookmark(offset)

    def begin(self) -> int | None:
        """Open the file and batch that the range starts in. Returns the offset of its first segment."""
        if self.source.resumed and self.source.resumed.state:
            headers, batches, messages = self.source.resumed.state
            for offset in headers:
                self.envelope_segment(self.tag_at(offset), offset)
            self.batches, self.batch_ordinal = batches, self.ordinal - messages
        return next_content(self.stream, self.source.start, _FIRST)

    def bookmark(self, offset: int | None) -> Bookmark | None:
        """Its state has the offsets of the open FHS and BHS, and what their trailers will count."""
        headers, around = tuple[int, ...](), self.around
        while around:
            headers, around = (around.location.offset, *headers), around.parent
        messages = self.ordinal - self.batch_ordinal if _BATCH in self.checker.depths else 0
        state = (headers, self.batches, messages) if headers or self.batches else None
        return None if offset is None else Bookmark(offset, state=state)

    def tag_at(self, offset: int) -> bytes:
        head = self.stream.peek(offset, 4)
        return head[:3] if re.fullmatch(rb"...[^\w ]?", head) else b""

    def forecast(self, stop: int) -> Bookmark | None:
        """Messages are counted by their opening, and only in a batch. An envelope's segments are really read."""
        offset, end = self.begin(), self.stream.search(MESSAGE, stop)
        while offset is not None and end is not None and offset < end:
            if (tag := self.tag_at(offset)) in _DEPTHS:
                offset = self.envelope_segment(tag, offset)
            elif not (self.around or self.batches):
                break
            else:
                following = self.stream.search(_BATCH_SEGMENT, offset, end)
                following = end if following is None else following - len("BT")
                self.ordinal += self.stream.peek(offset, following - offset).count(
                    self.stream.peek(offset, len("MSH|^"))
                )
                offset = following
        return self.bookmark(end)

    def _warn(self, message: str) -> None:
        self.receiver.warn("W401", f"{self.source.name}, {self.where}: {message}")

    def envelope_segment(self, tag: bytes, offset: int) -> int | None:
        """Open or close a file or batch. Many messages depend on these, so a fault spoils the whole file."""
        self.where, depth = f"byte {offset}", _DEPTHS[tag]
        try:
            line = self.lines.line(offset)
            if self.source.start and not self.source.resumed:
                pass  # A survey starts anywhere, and so cannot tell which batch is open.
            elif tag.decode() == _NESTING[depth].header:
                self._open_around(depth, line, offset)
            else:
                self._close_around(depth, line.decode("latin-1"))
        except MalformedError as error:
            raise self.source.error(self.where, error.message, error.hint, error.code) from None
        return next_content(self.stream, offset + len(line), _FIRST)

    def _open_around(self, depth: int, line: bytes, offset: int) -> None:
        self.checker.open(depth, "")
        tokenizer, header = self._header(line, offset, self.encoding or self._coming_encoding(line, offset))
        sections = self._sections(tokenizer.dialect.decode_segment(header))
        self.around = Envelope(
            AROUND, self.source.location(offset), sections, self.around, (), header, tokenizer.dialect
        )
        self.batches = self.batches + 1 if depth == _BATCH else 0
        self.batch_ordinal = self.ordinal

    def _coming_encoding(self, line: bytes, offset: int) -> str | None:
        """An FHS or BHS cannot declare a character set, so it takes that of the message after it."""
        start = None if line.isascii() else self.stream.search(MESSAGE, offset)
        return None if start is None else _declared_in(self.lines.line(start))

    def _close_around(self, depth: int, line: str) -> None:
        trailer = line.split(line[3]) if len(line) > 3 else [line]
        if depth == _FILE and not self.around:
            self.checker.open(_FILE, "")  # Senders do write an FTS without an FHS.
        self.checker.close(depth, trailer, self.batches if depth == _FILE else self.ordinal - self.batch_ordinal)
        self.around = self.around and self.around.parent
        if depth == _FILE:
            self.batches = 0

    def _header(self, line: bytes, offset: int, encoding: str | None) -> tuple[Hl7Tokenizer, list[str]]:
        """The dialect that an MSH, BHS or FHS declares, and its tag and fields in wire form."""
        encoding = encoding or "utf-8"
        text = decoded(line, encoding, offset)
        header = text.split(text[3]) if len(text) > 3 else [text, ""]
        dialect = Hl7Dialect.declared(text[3:4], header[1], encoding)
        if dialect is None or (len(header) == 2 and len(header[1]) < 4):
            message = f"{text[:3]} does not declare distinct delimiters: it starts {shown(text[:10])}"
            raise MalformedError(message, f"it usually starts {text[:3]}|^~\\&|")
        return self.tokenizer_for(dialect, header[1]), header

    def _sections(self, values: list[str]) -> dict[str, Section]:
        read_sections = self.section_readers[values[0]]
        return read_sections(values, self.where) if read_sections else {}

    def _documents(self, tag: bytes, offset: int) -> int | None:
        """Read or give up what stands at an offset, and any plain messages after it. Returns where to go on."""
        location = self.source.location(offset, self.ordinal, self.records)
        self.ordinal += 1
        try:
            if tag != b"MSH":
                head = self.stream.peek(offset, _HEAD_BYTES)
                # A BTS counts a damaged message, but no other junk.
                self.batch_ordinal += USUAL_OPENING.encode() not in head[:20]
                raise unexpected_start("an MSH", head)
            envelope, tokenizer = self._message(location)
        except MalformedError as error:
            self._give_up(error, location)
            return self.lines.resume_at(location.end)
        self.receiver.close(envelope)
        self.records += location.records
        return self.lines.resume_at(location.end) and self._plain_messages(envelope, tokenizer)

    def _plain_messages(self, model: Envelope, tokenizer: Hl7Tokenizer) -> int:
        """Read the messages after this one for as long as they are written as it is. Returns where they end."""
        assert model.location.end
        offset, size = model.location.end, model.location.end - model.location.offset
        # A message that ends with a sound gap has its last segment whole, and any frame of it closed.
        gap, opening = self.lines.sound_gap_before(offset), tokenizer.opening.encode(tokenizer.encoding)
        while gap and self.projection.optimise:
            size = min(4 * size, self.lines.window_bytes)  # The run may end at once, so the windows start small.
            bodies = plain_bodies(self.stream.peek(offset, size), gap, opening, partial(self.utf8_watch, tokenizer))
            found = PlainMessages(model, tokenizer, self.section_readers["MSH"])
            found.read(bodies, len(gap + opening), self.source.stop)
            if not found.envelopes:
                break
            self.receiver.push_whole(found.envelopes, found.rows, found.ends, found.positions())
            model = found.envelopes[-1]
            last = model.location
            offset, self.ordinal, self.records = last.end or 0, last.ordinal + 1, last.records_before + last.records
        return offset

    def _give_up(self, error: MalformedError, location: Location) -> None:
        where = f"message at byte {location.offset}"
        if isinstance(error, StrayLineError):
            where = f"segment {location.records + error.before + 1} of the {where}"
        following = self.stream.search(CONTROL, location.offset + 1)
        location.end = self.stream.end if following is None else following
        self.records += location.records
        self.receiver.fault(self.source.error(where, error.message, error.hint, error.code), location)

    def _message(self, location: Location) -> tuple[Envelope, Hl7Tokenizer]:
        """Open the message at a place and push its rows."""
        line = self.lines.line(location.offset)
        tokenizer, header = self._header(line, location.offset, self.encoding or _declared_in(line))
        values = tokenizer.dialect.decode_segment(header)
        padded = values + [""] * CONTROL_ID
        constants = padded[CONTROL_ID] or None, padded[MESSAGE_TYPE] or None
        envelope = Envelope(
            DOCUMENT, location, self._sections(values), self.around, constants, header, tokenizer.dialect
        )
        self.receiver.open(envelope)
        self._push(envelope, tokenizer, "\r" + tokenizer.separator.join(header))
        watch = self.utf8_watch(tokenizer).see(line)
        for window, offset, line_end in self.lines.body(location, len(line)):
            watch.see(window)
            run = tokenizer.tidy(decoded(window, tokenizer.encoding, offset), line_end)
            if f"\r{ADDENDUM}" in run:
                message = f"{self.source.name}: an ADD divides a segment between two messages, which are not joined"
                self.receiver.warn("W406", message, "that segment is read cut short; ask for whole messages")
            self._push(envelope, tokenizer, run)
        watch.report(self.source, self.receiver)
        return envelope, tokenizer

    def utf8_watch(self, tokenizer: Hl7Tokenizer) -> Utf8Watch:
        return Utf8Watch(None if self.encoding else tokenizer.encoding)

    def _push(self, envelope: Envelope, tokenizer: Hl7Tokenizer, run: str) -> None:
        count = run.count("\r")
        if self.push and (segments := tokenizer.segments(run)):
            self.push(envelope, tokenizer.rows(segments), tokenizer.positions(run, envelope.location.records, count))
        envelope.location.records += count


def has_batches(file: BinaryIO) -> bool:
    """Whether an FHS, BHS, BTS or FTS stands anywhere in a file. A fault of those is the whole file's."""
    file.seek(0)
    return ByteStream(file).search(_BATCH_SEGMENT, 0) is not None


def _declared_in(line: bytes) -> str | None:
    text = line.decode("latin-1")
    return declared_encoding("".join(text.split(text[3:4] or "|")[CHARACTER_SET : CHARACTER_SET + 1]))
