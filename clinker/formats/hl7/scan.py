"""Going through an HL7 file, a message at a time.

No trailer ends a message: it runs to the next MSH, BHS, FHS, BTS or FTS, which are found in the undecoded bytes, since
every message may have its own delimiters and character set. Memory is bounded by one window and one segment.

`_message` reads any message, in windows. Most files repeat one kind of small message, where the cost for each is what
counts, so `_plain_messages` takes those in one tight loop, and leaves anything unusual to `_message`.
"""

import re
from collections.abc import Callable
from itertools import pairwise

from clinker.diagnostics import shown
from clinker.documents import AROUND, DOCUMENT, Level, Place, Row, Section
from clinker.formats.bytestream import CONTENT, ByteStream
from clinker.formats.edi.envelopes import EnvelopeChecker, EnvelopeError, Tier
from clinker.formats.edi.interchanges import unexpected_start
from clinker.formats.edi.positional import SegmentReader
from clinker.formats.hl7.dialect import Hl7Dialect, StrayLineError
from clinker.formats.hl7.lines import CONTROL, GAP, MESSAGE, USUAL_OPENING, Lines, decoded
from clinker.formats.hl7.notation import CHARACTER_SET, CONTROL_ID, MESSAGE_TYPE, Notation, declared_encoding
from clinker.formats.reading import BODY, Input, Receiver

_TIERS = (
    Tier(AROUND, "FHS", "FTS", "file", optional=True, count_optional=True),
    Tier(AROUND, "BHS", "BTS", "batch", optional=True, count_optional=True),
)
_FILE, _BATCH = range(2)
_DEPTHS = {tag.encode(): depth for depth, tier in enumerate(_TIERS) for tag in (tier.header, tier.trailer)}
_FIRST = re.compile(rb"(?![\x0b\x1c])" + CONTENT.pattern)
_CHARACTER_SET = slice(CHARACTER_SET, CHARACTER_SET + 1)


class Scan:
    """The state of reading one file. `dialect_for` takes a notation and the encoding characters that declared it."""

    def __init__(
        self,
        reader: SegmentReader,
        source: Input,
        receiver: Receiver,
        stream: ByteStream,
        encoding: str | None,
        dialect_for: Callable[[Notation, str], Hl7Dialect],
    ) -> None:
        self.source, self.receiver, self.stream = source, receiver, stream
        self.encoding, self.dialect_for = encoding, dialect_for
        self.lines = Lines(stream, reader.options.max_segment_bytes)
        self.push = receiver.tables.get(BODY)
        self.section_readers = {tag: reader.section_reader(tag, source) for tag in ("FHS", "BHS", "MSH")}
        self.checker = EnvelopeChecker(_TIERS, reader.options.check_trailers, self._warn)
        # The innermost open FHS or BHS, and the number of batches that an FTS would count.
        self.around: Level | None = None
        self.batches = 0
        # Of the next document, and of the first in the open batch.
        self.ordinal = self.batch_ordinal = 1
        self.records = 0
        self.where = ""

    def run(self) -> int | None:
        offset = self.stream.search(_FIRST, self.source.start)
        while offset is not None and (self._stop is None or offset < self._stop):
            head = self.stream.peek(offset, 4)
            tag = head[:3] if re.fullmatch(rb"...[^\w ]?", head) else b""
            offset = self._envelope_segment(tag, offset) if tag in _DEPTHS else self._documents(tag, offset)
        if offset is None and self.around:
            error = self.checker.truncated()
            raise self.source.error("", error.message, error.hint)
        return offset

    @property
    def _stop(self) -> int | None:
        """Whoever reads on from inside a batch, or after one, could not check the trailers that are to come."""
        return None if self.around or self.batches else self.source.stop

    def _warn(self, message: str) -> None:
        self.receiver.warn("W401", f"{self.source.name}, {self.where}: {message}")

    def _envelope_segment(self, tag: bytes, offset: int) -> int | None:
        """Open or close a file or batch. Many messages depend on these, so a fault spoils the whole file."""
        self.where, depth = f"byte {offset}", _DEPTHS[tag]
        try:
            line = self.lines.line(offset)
            if tag.decode() == _TIERS[depth].header:
                self._open_around(depth, line, offset)
            else:
                self._close_around(depth, line.decode("latin-1"))
        except EnvelopeError as error:
            raise self.source.error(self.where, error.message, error.hint, error.code) from None
        return self.stream.search(_FIRST, offset + len(line))

    def _open_around(self, depth: int, line: bytes, offset: int) -> None:
        self.checker.open(depth, "")
        dialect, header = self._header(line, offset, self.encoding or self._coming_encoding(line, offset))
        sections = self._sections(dialect.notation.decode_segment(header))
        self.around = Level(AROUND, self.source.place(offset), sections, self.around, (), header, dialect.wire)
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

    def _header(self, line: bytes, offset: int, encoding: str | None) -> tuple[Hl7Dialect, list[str]]:
        """The dialect that an MSH, BHS or FHS declares, and its tag and fields in wire form."""
        encoding = encoding or "utf-8"
        text = decoded(line, encoding, offset)
        header = text.split(text[3]) if len(text) > 3 else [text, ""]
        notation = Notation.declared(text[3:4], header[1], encoding)
        if notation is None or (len(header) == 2 and len(header[1]) < 4):
            message = f"{text[:3]} does not declare distinct delimiters: it starts {shown(text[:10])}"
            raise EnvelopeError(message, f"it usually starts {text[:3]}|^~\\&|")
        return self.dialect_for(notation, header[1]), header

    def _sections(self, values: list[str]) -> dict[str, Section]:
        read_sections = self.section_readers[values[0]]
        return read_sections(values, self.where) if read_sections else {}

    def _documents(self, tag: bytes, offset: int) -> int | None:
        """Read or give up what stands at an offset, and any plain messages after it. Returns where to go on."""
        place = self.source.place(offset, self.ordinal, self.records)
        self.ordinal += 1
        try:
            if tag != b"MSH":
                head = self.stream.peek(offset, 20).decode(errors="replace")
                self.batch_ordinal += USUAL_OPENING not in head  # A BTS counts a damaged message, but no other junk.
                raise unexpected_start("an MSH", head)
            level, dialect = self._message(place)
        except EnvelopeError as error:
            self._give_up(error, place)
            return self.lines.resume_at(place.end)
        self.receiver.close(level)
        self.records += place.records
        following = self.lines.resume_at(place.end)
        return following and self._plain_messages(following, dialect, (level.header or [])[_CHARACTER_SET])

    def _give_up(self, error: EnvelopeError, place: Place) -> None:
        where = f"message at byte {place.offset}"
        if isinstance(error, StrayLineError):
            where = f"segment {place.records + error.before + 1} of the {where}"
        following = self.stream.search(CONTROL, place.offset + 1)
        place.end = self.stream.end if following is None else following
        self.records += place.records
        self.receiver.fault(self.source.error(where, error.message, error.hint, error.code), place)

    def _message(self, place: Place) -> tuple[Level, Hl7Dialect]:
        """Open the message at a place and push its rows."""
        line = self.lines.line(place.offset)
        dialect, header = self._header(line, place.offset, self.encoding or _declared_in(line))
        values = dialect.notation.decode_segment(header)
        padded = values + [""] * CONTROL_ID
        constants = padded[CONTROL_ID] or None, padded[MESSAGE_TYPE] or None
        level = Level(DOCUMENT, place, self._sections(values), self.around, constants, header, dialect.wire)
        self.receiver.open(level)
        self._push(level, dialect, "\r" + dialect.separator.join(header))
        for window, offset, line_end in self.lines.body(place, len(line)):
            self._push(level, dialect, dialect.tidy(decoded(window, dialect.encoding, offset), line_end))
        return level, dialect

    def _push(self, level: Level, dialect: Hl7Dialect, run: str) -> None:
        count = run.count("\r")
        if self.push and (rows := dialect.rows(run)):
            self.push(level, rows, dialect.positions(run, level.place.records, count))
        level.place.records += count

    def _plain_messages(self, offset: int, dialect: Hl7Dialect, character_set: list[str]) -> int:
        """Read the small, tidy messages of one window that have this dialect and MSH-18. Returns where they end."""
        window, starts, gap = self.lines.messages(offset, self._stop)
        encoding, separator, escape, wire = dialect.encoding, dialect.separator, dialect.notation.escape, dialect.wire
        is_wanted, is_usual, positions, characters = (
            dialect.is_wanted,
            dialect.is_usual,
            dialect.positions,
            dialect.characters,
        )
        source, name, number, range_start = self.source.source, self.source.name, self.source.number, self.source.start
        open_level, push, close_level = self.receiver.open, self.push, self.receiver.close
        ordinal, records, around, read_sections = self.ordinal, self.records, self.around, self.section_readers["MSH"]
        origin, past_characters, most = offset, len(characters) + 4, dialect.most_splits
        for start, end in pairwise(starts):
            try:
                text = window[start:end].rstrip(GAP).decode(encoding)
                if "\n" in text:
                    text = text.replace("\r\n", "\r").replace("\n", "\r")
                if "\x0b" in text or "\x1c" in text or "\ufeff" in text or not window.endswith(gap, start, end):
                    break
                segments = text.split("\r")
                rows: list[Row] = [segment.split(separator, most) for segment in segments if is_wanted[segment[:4]]]
                header = values = segments[0].split(separator)
                if len(header) <= CONTROL_ID or header[1] != characters or header[_CHARACTER_SET] != character_set:
                    break
                if not is_usual or text.find(escape, past_characters) >= 0:
                    if text.find(USUAL_OPENING, past_characters) >= 0:
                        break
                    rows, values = dialect.rows("\r" + text) if push else [], dialect.notation.decode_segment(header)
            except KeyError as unknown:
                dialect.learn(unknown.args[0])
                break
            except (UnicodeDecodeError, EnvelopeError):
                break
            count = len(segments)
            place = Place(source, name, number, offset, ordinal, records, range_start, count, offset := origin + end)
            constants = values[CONTROL_ID] or None, values[MESSAGE_TYPE] or None
            sections = read_sections(values, "") if read_sections else {}
            open_level(level := Level(DOCUMENT, place, sections, around, constants, header, wire))
            if push and rows:
                push(level, rows, positions("\r" + text, 0, count))
            close_level(level)
            ordinal, records = ordinal + 1, records + count
        self.ordinal, self.records = ordinal, records
        return offset


def _declared_in(line: bytes) -> str | None:
    text = line.decode("latin-1")
    return declared_encoding("".join(text.split(text[3:4] or "|")[_CHARACTER_SET]))
