"""Reading a file of interchanges: X12 and EDIFACT.

Memory is bounded by one chunk and one segment, whatever the size of a file or a set. Offsets are only worked out
where an interchange ends, so the loop never has to relate normalised text to the file's bytes.
"""

import codecs
import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, BinaryIO, ClassVar, cast

from msgspec import Meta

from clinker.diagnostics import DataError, Report, shown
from clinker.documents import SET, Level, Place
from clinker.formats.bytestream import ByteStream, Transcoded, wide_encoding
from clinker.formats.edi.dialect import Dialect
from clinker.formats.edi.envelopes import EnvelopeChecker, EnvelopeError, Tier, same_control
from clinker.formats.edi.positional import SegmentOptions, SegmentReader
from clinker.formats.reading import BODY, Input, Receiver
from clinker.formats.settings import ReadSettings
from clinker.formats.text import ENCODING_HINT

WINDOW_BYTES = 256 * 1024
# With every segment split, a smaller window keeps the rows in the processor's cache.
DENSE_WINDOW_BYTES = 48 * 1024
_DIALECTS_KEPT = 64

# Files are padded and joined with blanks, NULs, Ctrl-Z and byte order marks.
_PADDING = b" \t\r\n\x00\x1a\x0c"
_CONTENT = re.compile(rb"(?!\xef\xbb\xbf|(?<=\xef)\xbb\xbf|(?<=\xef\xbb)\xbf)([^ \t\r\n\x00\x1a\x0c])")
_FORMATS = {"ISA": "x12", "UNA": "edifact", "UNB": "edifact", "MSH": "hl7", "FHS": "hl7", "BHS": "hl7", "{1:": "swift"}


def unexpected_start(wanted: str, head: str) -> EnvelopeError:
    hint = f"this looks like `type: {_FORMATS[head[:3]]}`" if head[:3] in _FORMATS else ""
    return EnvelopeError(f"expected {wanted} segment, found {shown(head[:20])}", hint)


def undecodable(data: bytes, offset: int, encoding: str) -> EnvelopeError:
    """The error for the first bad byte of `data`, which stands at `offset`."""
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        offset += error.start
    return EnvelopeError(f"byte {offset} is not valid {encoding}", ENCODING_HINT, "E402")


class InterchangeOptions(SegmentOptions, kw_only=True):
    max_elements: Annotated[int, Meta(ge=1, le=999)] = 32


class InterchangeReader(SegmentReader):
    """Subclasses give the tiers, and say how an interchange begins."""

    has_sets = True
    tiers: ClassVar[tuple[Tier, ...]]
    # Segments that may stand directly in an interchange, and are no records.
    service_tags: ClassVar[tuple[str, ...]] = ()
    # Segments that state their own length, and so are read by `read_binary`.
    binary_tags: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report, settings.options.max_elements)
        self._dialects: dict[tuple[Any, ...], Dialect] = {}

    @abstractmethod
    def read_header(self, stream: ByteStream, offset: int, encoding: str | None) -> tuple[Dialect, str, int]:
        """The dialect of the interchange at `offset`, its header segment, and the offset after that."""

    @abstractmethod
    def constants(self, header: list[str]) -> Sequence[str | None]:
        """The values of `level_columns`, from a set's header."""

    def control_of(self, tier: Tier, header: list[str]) -> str:
        return header[tier.control] if tier.control is not None and tier.control < len(header) else ""

    def header_offset(self, stream: ByteStream, offset: int) -> int:
        """Where the interchange at `offset` has its header, past anything that leads up to it."""
        return offset

    def new_dialect(self, wire: dict[str, Any]) -> Dialect:
        return Dialect(wire, self.control_tags, self.needs.tags)

    def dialect_for(self, wire: dict[str, Any]) -> Dialect:
        key = tuple(wire.values())
        if key not in self._dialects:
            if len(self._dialects) >= _DIALECTS_KEPT:
                self._dialects.clear()
            self._dialects[key] = self.new_dialect(wire)
        return self._dialects[key]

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

    def _encoding_of(self, file: BinaryIO) -> str | None:
        """What the options or a byte order mark say. Either overrules the interchanges."""
        encoding: str | None = self.options.encoding
        if isinstance(file, Transcoded) or encoding == "utf-8-sig":
            return "utf-8"
        has_mark = file.read(3) == codecs.BOM_UTF8
        file.seek(0)
        return encoding or ("utf-8" if has_mark else None)

    def read(self, source: Input, receiver: Receiver) -> int | None:
        assert self.document_start
        with self.open(source) as file:
            stream = ByteStream(file)
            scan = _Scan(self, source, receiver, stream, self._encoding_of(file))
            offset, ordinal, records = stream.search(_CONTENT, source.start), 1, 0
            while offset is not None and (source.stop is None or offset < source.stop):
                place = source.place(offset, ordinal, records)
                try:
                    offset = stream.search(_CONTENT, scan.interchange(place))
                except DataError as error:
                    if not scan.is_own(error):
                        raise
                    offset = stream.search(self.document_start, self.header_offset(stream, place.offset) + 1)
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
        self.encoding = encoding
        self.push = receiver.tables.get(BODY)
        tiers = reader.tiers
        self.depths = {tag: depth for depth, tier in enumerate(tiers) for tag in (tier.header, tier.trailer)}
        self.section_readers = [reader.section_reader(tier.header, source) for tier in tiers]
        dense = self.push and reader.needs.tags is None
        self.window_bytes = min(DENSE_WINDOW_BYTES if dense else WINDOW_BYTES, reader.options.max_segment_bytes)
        # Ending a window where the interchange ends, or before a binary segment, saves finding the offset. Looking for
        # their tags costs a pass, so it only starts once the file has shown the need.
        self.stop_tags: set[str] = set()
        self.stops: re.Pattern[bytes] | None = None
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
        self.stop_tags.update(self.reader.binary_tags if self.level else [self.reader.tiers[0].trailer])
        self.stops = re.compile("|".join(sorted(self.stop_tags)).encode())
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
            end = self._early_end(data, start, stop)
            if end < 0:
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

    def _early_end(self, data: bytes, start: int, stop: int) -> int:
        """The end of a segment that may be the interchange's last, or come before a binary one; -1 if there is none."""
        found = self.stops.search(data, start, stop) if self.stops else None
        if found is None:
            return -1
        if found[0].decode() in self.reader.binary_tags:
            return self.dialect.window_end(data, start, found.start())
        terminator = self.dialect.raw_terminator
        end = data.find(terminator, found.end(), stop)
        return self.dialect.window_end(data, start, end + len(terminator)) if end >= 0 else -1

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
        raise undecodable(window, offset, self.dialect.encoding)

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
        index, last = 0, len(parts) - 1
        while True:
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
            was_in_set, index = self.in_set, index + 2
            self._control(segment)
            if self.level is None:
                return index == last and not parts[last]
            set_header = segment if self.in_set else ""
            if was_in_set:
                index = self._whole_sets(parts, index)

    def _whole_sets(self, parts: list[str], index: int) -> int:
        """After a set, take those that follow whole and with the very trailer expected. Returns the index after them.

        It does what `_take` and `_control` would, at a third of the cost, which matters where sets are small.
        """
        dialect, push, place, parent, tier = self.dialect, self.push, self.place, self.level, self.reader.tiers[-1]
        open_level, close_level, constants = self.receiver.open, self.receiver.close, self.reader.constants
        terminator, separator, read_sections = dialect.terminator, dialect.separator, self.section_readers[-1]
        tag, control, first = tier.header, cast(int, tier.control), index
        closing = tier.trailer + separator
        while index + 4 < len(parts):
            stray, segment, run, trailer = parts[index : index + 4]
            header, count = dialect.elements(segment), run.count(terminator) + 1
            if stray or header[0] != tag or type(header) is not list or len(header) <= control:
                break
            if trailer != f"{closing}{count + 1}{separator}{header[control]}":
                break
            self.segment += 1
            sections = read_sections(header, self._where()) if read_sections else {}
            level = Level(SET, place, sections, parent, constants(header), header, dialect.wire)
            open_level(level)
            if push and (rows := dialect.rows(run := terminator + segment + run)):
                push(level, rows, dialect.positions(run, place.records, count))
            place.records += count
            self.segment += count
            close_level(level)
            index += 4
        self.checker.held[-1] += (index - first) // 4
        return index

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
        header = self.dialect.wire_elements(segment)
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
