"""Reading a file of interchanges: X12 and EDIFACT.

Memory is bounded by one chunk and one segment, whatever the size of a file or a set. Offsets are only worked out
where an interchange ends, so the loop never has to relate normalised text to the file's bytes.
"""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import BinaryIO, ClassVar, cast

from clinker.diagnostics import DataError, shown
from clinker.documents import DOCUMENT, SET, Level, Place
from clinker.formats.bytestream import ByteStream, Transcoded, wide_encoding
from clinker.formats.edi.dialect import Dialect
from clinker.formats.edi.envelopes import EnvelopeChecker, EnvelopeError, Tier, same_control
from clinker.formats.edi.positional import SegmentReader
from clinker.formats.reading import BODY, Input, Receiver
from clinker.formats.text import ENCODING_HINT

WINDOW_BYTES = 256 * 1024
# With every segment split, a smaller window keeps the rows in the processor's cache.
DENSE_WINDOW_BYTES = 48 * 1024

# Files are padded and joined with blanks, NULs, Ctrl-Z and byte order marks.
_PADDING = b" \t\r\n\x00\x1a\x0c"
_CONTENT = re.compile(rb"(?!\xef\xbb\xbf|(?<=\xef)\xbb\xbf|(?<=\xef\xbb)\xbf)([^ \t\r\n\x00\x1a\x0c])")


class InterchangeReader(SegmentReader):
    """Subclasses give the tiers, and say how an interchange begins."""

    has_sets = True
    tiers: ClassVar[tuple[Tier, ...]]
    # Segments that may stand directly in an interchange, and are no records.
    service_tags: ClassVar[tuple[str, ...]] = ()
    # Segments that state their own length, and so are read by `read_binary`.
    binary_tags: ClassVar[tuple[str, ...]] = ()
    # What the first bytes of an interchange can be.
    markers: ClassVar[tuple[bytes, ...]]

    @abstractmethod
    def read_header(self, stream: ByteStream, offset: int, encoding: str | None) -> tuple[Dialect, str, int]:
        """The dialect of the interchange at `offset`, its header segment, and the offset after that."""

    @abstractmethod
    def constants(self, header: list[str]) -> Sequence[str | None]:
        """The values of `level_columns`, from a set's header."""

    def control_of(self, tier: Tier, header: list[str]) -> str:
        return header[tier.control] if tier.control is not None and tier.control < len(header) else ""

    def read_binary(self, stream: ByteStream, offset: int, dialect: Dialect) -> tuple[list[str], int] | None:
        """If a segment of `binary_tags` starts at `offset`: its row, and the offset after it."""
        return None

    @property
    def control_tags(self) -> list[str]:
        tags = [tag for tier in self.tiers for tag in (tier.header, tier.trailer)]
        return [*tags, *self.binary_tags]

    def can_cut(self, head: bytes) -> bool:
        return wide_encoding(head, self.options.encoding) is None

    def open(self, source: Input) -> BinaryIO:
        file = source.open()
        wide = wide_encoding(file.read(4), self.options.encoding)
        file.seek(0)
        return cast(BinaryIO, Transcoded(file, wide)) if wide else file

    def read(self, source: Input, receiver: Receiver) -> int | None:
        assert self.document_start
        with self.open(source) as file:
            stream = ByteStream(file)
            scan = _Scan(self, source, receiver, stream, "utf-8" if isinstance(file, Transcoded) else None)
            offset, ordinal, records = stream.search(_CONTENT, source.start), 1, 0
            while offset is not None and (source.stop is None or offset < source.stop):
                place = source.place(offset, ordinal, records)
                try:
                    offset = stream.search(_CONTENT, scan.interchange(place))
                except DataError as error:
                    if not scan.is_own(error):
                        raise
                    offset = stream.search(self.document_start, max(scan.header_end, place.offset + 1))
                    place.end = stream.end if offset is None else offset
                    receiver.fault(error, place)
                ordinal, records = ordinal + 1, records + place.records
            return offset


class _Scan:
    """The state of reading one file, an interchange at a time."""

    def __init__(
        self, reader: InterchangeReader, source: Input, receiver: Receiver, stream: ByteStream, encoding: str | None
    ) -> None:
        self.reader, self.source, self.receiver, self.stream = reader, source, receiver, stream
        self.encoding = encoding or reader.options.encoding
        self.push = receiver.tables.get(BODY)
        tiers = reader.tiers
        self.depths = {tag: depth for depth, tier in enumerate(tiers) for tag in (tier.header, tier.trailer)}
        self.section_readers = [reader.section_reader(tier.header, source) for tier in tiers]
        dense = self.push and reader.needs.tags is None
        self.window_bytes = min(DENSE_WINDOW_BYTES if dense else WINDOW_BYTES, reader.options.max_segment_bytes)
        # Ending a window just before one of these saves finding the offset. Looking for them costs a pass, so it
        # only starts once the file has shown that it has them.
        self.markers: set[bytes] = set()
        self.header_end = 0
        self._error: DataError | None = None

    def is_own(self, error: DataError) -> bool:
        """Whether the file is at fault, rather than something that its rows were pushed into."""
        return error is self._error or error.code == "E405"

    def interchange(self, place: Place) -> int:
        """Read the interchange at a place, and return the offset after it."""
        self.place, self.segment = place, 1
        self.checker = EnvelopeChecker(self.reader.tiers, self.reader.options.check_trailers, self._warn)
        try:
            self.dialect, header, offset = self.reader.read_header(self.stream, place.offset, self.encoding)
            self.header_end = offset
            self.level: Level | None = None
            self.in_set = 0
            self._control(header)
            document = self.level
            while self.level:
                offset = self._advance(offset)
        except EnvelopeError as error:
            self._error = self.source.error(self._where(), error.message, error.hint, error.code)
            raise self._error from None
        assert document
        place.end = offset
        self.receiver.close(document)
        return offset

    def _where(self) -> str:
        interchange = f" of the interchange at byte {self.place.offset}" if self.place.offset > 3 else ""
        return f"segment {self.segment}{interchange}"

    def _warn(self, message: str) -> None:
        self.receiver.warn("W401", f"{self.source.name}, {self._where()}: {message}")

    def _advance(self, offset: int) -> int:
        """Take in the next window, as far as the interchange goes. Returns where to go on from."""
        dialect = self.dialect
        if self.in_set and (binary := self.reader.read_binary(self.stream, offset, dialect)):
            self._binary_row(binary[0])
            return binary[1]
        window = self._window(offset)
        if window is None:
            return self._last_segment(offset)
        try:
            parts = dialect.cut(window)
        except UnicodeDecodeError:
            window = self._decodable_part(window, offset)
            parts = dialect.cut(window)
        first = self.segment
        if self._take(parts):
            return offset + len(window)
        self.markers.update(self.reader.markers if self.level is None else map(str.encode, self.reader.binary_tags))
        taken = dialect.offset_after(window, self.segment - first)
        if not taken:
            self.segment += 1
            raise EnvelopeError("a binary segment does not start with its length")
        return offset + taken

    def _window(self, offset: int) -> bytes | None:
        """Some whole segments from `offset`; None if the file ends before the next terminator."""
        stream, size, limit = self.stream, self.window_bytes, self.reader.options.max_segment_bytes
        while True:
            start = stream.hold(offset, size)
            data, stop = stream.data, start + size
            for marker in self.markers:
                found = data.find(marker, start + 16, stop)
                if found >= 0 and self.dialect.window_end(data, start, found) >= 0:
                    stop = found
            end = self.dialect.window_end(data, start, stop)
            if end >= 0:
                return data[start:end]
            if stream.at_end and stop >= len(data):
                return None
            if size >= limit:
                self.segment += 1
                hint = "check the terminator; `options.max_segment_bytes` raises the limit"
                raise EnvelopeError(f"the segment is longer than {limit:,} bytes", hint, "E403")
            size = min(size * 4, limit)

    def _decodable_part(self, window: bytes, offset: int) -> bytes:
        """The segments before the first that does not decode, which may belong to another interchange."""
        end = 0
        for segment in self.dialect.raw_segments(window):
            try:
                self.dialect.normalise(segment[0])
            except UnicodeDecodeError:
                break
            end = segment.end()
        if end:
            return window[:end]
        self.segment += 1
        try:
            window.decode(self.dialect.encoding)
        except UnicodeDecodeError as error:
            offset += error.start
        raise EnvelopeError(f"byte {offset} is not valid {self.dialect.encoding}", ENCODING_HINT, "E402")

    def _last_segment(self, offset: int) -> int:
        """Only the interchange's trailer may lack its terminator, and only if it is plainly whole."""
        rest = self.stream.peek(offset, self.stream.end - offset).strip(_PADDING)
        try:
            trailer = self.dialect.normalise(rest)
        except UnicodeDecodeError:
            trailer = ""
        tag, _, given = [*self.dialect.elements(trailer), "", ""][:3]
        control = self.checker.controls[0].strip()
        self.segment += 1
        if tag != self.reader.tiers[0].trailer or not (same_control(given, control) or len(given) >= len(control) > 0):
            raise self.checker.truncated()
        self._control(trailer)
        return self.stream.end

    def _take(self, parts: list[str]) -> bool:
        """Go through the runs and control segments of a window. False if it stopped before their end."""
        dialect, push, place, terminator = self.dialect, self.push, self.place, self.dialect.terminator
        binary_tags, set_header = self.reader.binary_tags, ""
        last = len(parts) - 1
        for index in range(0, len(parts), 2):
            run = parts[index]
            if self.in_set:
                count = run.count(terminator)
                self.segment += count
                if set_header:
                    run, count = terminator + set_header + run, count + 1
                if push and (rows := dialect.rows(run)):
                    push(cast(Level, self.level), rows, dialect.positions(run, place.records, count))
                place.records += count
            elif run:
                self._outside_sets(run)
            if index == last:
                return True
            segment = parts[index + 1]
            if binary_tags and self.in_set and segment.startswith(binary_tags):
                return False
            self.segment += 1
            self._control(segment)
            if self.level is None:
                return index + 2 == last and not parts[last]
            set_header = segment if self.in_set else ""
        raise AssertionError("the parts end with a run")

    def _control(self, segment: str) -> None:
        """Open or close the level of a header or trailer. Leaves closing the document to the caller."""
        elements = self.dialect.elements(segment)
        depth = self.depths.get(elements[0])
        if depth is None:
            return self._outside_sets(self.dialect.terminator + segment, counted=True)
        reader = self.reader
        tier = reader.tiers[depth]
        if elements[0] == tier.trailer:
            self.checker.close(depth, elements, self.segment - self.in_set + 1 if tier.kind == SET else None)
            level = cast(Level, self.level)
            self.level, self.in_set = level.parent, 0
            return self.receiver.close(level) if depth else None
        self.checker.open(depth, reader.control_of(tier, elements))
        read_sections = self.section_readers[depth]
        sections = read_sections(elements, self._where()) if read_sections else {}
        header = self.dialect.wire_elements(segment) if tier.kind == DOCUMENT or reader.needs.wire else elements
        constants = reader.constants(elements) if tier.kind == SET else ()
        self.level = Level(tier.kind, self.place, sections, self.level, constants, header, self.dialect.wire)
        # The number of the segment that opened the set, or 0 outside any.
        self.in_set = self.segment if tier.kind == SET else 0
        return self.receiver.open(self.level)

    def _outside_sets(self, run: str, counted: bool = False) -> None:
        innermost = self.reader.tiers[-1]
        for segment in run.split(self.dialect.terminator)[1:]:
            self.segment += not counted
            tag = self.dialect.elements(segment)[0]
            if tag not in self.reader.service_tags or len(self.checker.depths) > 1:
                raise EnvelopeError(f"the segment {shown(tag[:20])} stands outside any {innermost.noun}")

    def _binary_row(self, row: list[str]) -> None:
        self.segment += 1
        self.place.records += 1
        tags = self.reader.needs.tags
        if self.push and self.level and (tags is None or row[0] in tags):
            self.push(self.level, [row], [self.place.records])
