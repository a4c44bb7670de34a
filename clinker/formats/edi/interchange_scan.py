"""Going through a file's interchanges: following each one's envelopes, and pushing its rows.

Memory is bounded by one chunk and one segment, whatever the size of a file or a set. Offsets are only worked out
where an interchange ends or is cut, so the loop never has to relate normalised text to the file's bytes.
"""

import codecs
from functools import partial
from itertools import accumulate, repeat
from typing import NamedTuple, cast

from clinker.columns import Lazy
from clinker.diagnostics import DataError, shown
from clinker.documents import GROUP, SET, Envelope, Location
from clinker.formats.bookmarks import Bookmark, LoopContext, so_far
from clinker.formats.decoding.bytestream import (
    next_content,
)
from clinker.formats.decoding.text import HEAD_BYTES, Utf8Watch, codec_for
from clinker.formats.edi.envelopes import EnvelopeChecker, same_control
from clinker.formats.edi.errors import MalformedError
from clinker.formats.edi.interchange_syntax import InterchangeSyntax
from clinker.formats.edi.windows import Windows
from clinker.formats.reading import BODY, Input, Receiver
from clinker.formats.searching import ByteStream

_PADDING = b" \t\r\n\x00\x1a\x0c"
# In characters. For a larger set, a call of its own costs next to nothing.
_SMALL_SET = 4096
# Few enough that their rows and envelopes are still in the processor's cache when they are worked on.
_MOST_SETS_AT_ONCE = 64

# The position of a segment, and its bytes and those of the next few, each after a terminator.
Stretch = tuple[int, bytes]


class ScanState(NamedTuple):
    """What a bookmark inside an interchange holds. The first two come from the forecast, and are only checked."""

    # The bytes of the open group's and set's headers, and the open loops of that set.
    headers: tuple[bytes, ...]
    context: tuple[Stretch, ...]
    segment: int
    # As in `EnvelopeChecker`.
    held: tuple[int, ...]
    # The number of the open set's header segment, and the records before it.
    set_start: tuple[int, int]
    # As in `Utf8Watch`.
    watch: tuple[bool, bool, bool]


def encoding_at(stream: ByteStream, offset: int, encoding: str | None) -> str | None:
    """Files are joined with their byte order marks, so one may stand before any interchange."""
    before = offset - len(codecs.BOM_UTF8)
    if encoding in (None, "utf-8") or before <= 0 or stream.peek(before, 3) != codecs.BOM_UTF8:
        return encoding
    return codec_for(stream.peek(before, HEAD_BYTES), encoding)[0]


class InterchangeScan:
    """The state of reading one file, an interchange at a time."""

    def __init__(
        self, reader: InterchangeSyntax, source: Input, receiver: Receiver, stream: ByteStream, encoding: str | None
    ) -> None:
        self.reader, self.source, self.receiver, self.stream = reader, source, receiver, stream
        self.encoding = encoding
        self.push = receiver.tables.get(BODY)
        nesting = reader.nesting
        self.depths = {tag: depth for depth, rule in enumerate(nesting) for tag in (rule.header, rule.trailer)}
        self.section_readers = [reader.section_reader(rule.header, source) for rule in nesting]
        is_dense = bool(self.push) and reader.projection.tags is None
        self.windows = Windows(stream, reader.options.max_segment_bytes, is_dense)
        self._error: DataError | None = None
        self._sets_at_once = 1
        self._has_several = False

    def is_own(self, error: DataError) -> bool:
        """Whether the file is at fault, rather than something that its rows were pushed into."""
        return error is self._error or error.code == "E405"

    def first_location(self) -> Location | None:
        if (resumed := self.source.resumed) and resumed.document:
            return so_far(resumed.document)
        offset = next_content(self.stream, self.source.start)
        return None if offset is None else self.source.location(offset, 1, self.source.records_before)

    def interchange(self, location: Location) -> Bookmark:
        """Read the interchange at a place. Returns its end, or the bookmark at which it was cut."""
        forecast = self.source.forecast
        if not (forecast and forecast.document and forecast.document.offset == location.offset):
            forecast = None
        self.windows.end = forecast.offset if forecast else 0
        try:
            offset = self.begin(location)
            while self.envelope:
                if forecast and offset == forecast.offset and (cut := self._cut(offset, forecast.state)):
                    return cut
                offset = self._advance(offset)
        except MalformedError as error:
            self._error = self.source.error(self.where(), error.message, error.hint, error.code)
            raise self._error from None
        location.end = offset
        self.watch.report(self.source, self.receiver)
        self.receiver.close(self.document)
        return Bookmark(offset)

    def begin(self, location: Location) -> int:
        """Open an interchange, and what a bookmark has open in it. Returns where to go on from."""
        self.location, self.segment, self.sets, self.services = location, 1, 0, 0
        if location.ordinal >= 2 and not location.is_resumed and not self._has_several:
            self._has_several = True
            self.windows.stop_at([self.reader.nesting[0].trailer], is_last=True)
        self.checker = EnvelopeChecker(self.reader.nesting, self.reader.options.check_trailers, self._warn)
        encoding = encoding_at(self.stream, location.offset, self.encoding)
        self.tokenizer, header, offset = self.reader.read_header(self.stream, location.offset, encoding)
        self.watch = Utf8Watch(None if encoding else self.tokenizer.encoding)
        self.envelope: Envelope | None = None
        self.in_set = 0
        self.control(header)
        self.document = cast(Envelope, self.envelope)
        start = self.source.start_in(location.offset)
        return self._resume(start) if start else offset

    def _resume(self, start: Bookmark) -> int:
        state: ScanState = start.state
        records, (self.segment, self.location.records) = self.location.records, state.set_start
        for header in state.headers:
            self.control(self.text_of(header))
        self.location.records, self.segment, self.sets, self.services = (
            records,
            state.segment,
            start.sets,
            start.services,
        )
        self.checker.held = list(state.held)
        self.watch.may_be_utf8, self.watch.is_ascii, self.watch.has_controls = state.watch
        if self.envelope and self.in_set:
            self.receiver.resume_set(self.envelope, self._segments_of(state.context))
        return start.offset

    def _cut(self, offset: int, expected: ScanState) -> Bookmark | None:
        """Stop here, if the same envelopes are open as in the forecast, and the receiver agrees."""
        envelopes, envelope = list[Envelope](), self.envelope
        while envelope:
            envelopes, envelope = [*envelopes, envelope], envelope.parent
        headers = [self.tokenizer.wire_elements(self.text_of(header)) for header in reversed(expected.headers)]
        if headers != [each.header for each in envelopes[:-1]]:
            return None
        if not self.receiver.may_stop(self._segments_of(expected.context)):
            return None
        cut, self.location.is_unfinished = self.bookmark(offset, expected.headers, expected.context), True
        for envelope in envelopes:
            self.receiver.close(envelope)
        return cut

    def bookmark(self, offset: int, headers: tuple[bytes, ...], context: tuple[Stretch, ...]) -> Bookmark:
        watch, set_start = self.watch, (self.in_set, cast(Envelope, self.envelope).rows_before * bool(self.in_set))
        seen = watch.may_be_utf8, watch.is_ascii, watch.has_controls
        state = ScanState(headers, context, self.segment, tuple(self.checker.held), set_start, seen)
        return Bookmark(offset, so_far(self.location), self.sets, self.services, bool(self.in_set), state)

    def text_of(self, segment: bytes) -> str:
        """The text of one segment, from its bytes and its terminator."""
        return self.tokenizer.normalise(segment)[:-1].lstrip(" \t")

    def _segments_of(self, context: tuple[Stretch, ...]) -> LoopContext:
        tokenizer = self.tokenizer
        texts = ((first, tokenizer.normalise(data).split(tokenizer.terminator)[1:]) for first, data in context)
        return [
            (position, tokenizer.wire_elements(text.lstrip(" \t")))
            for first, segments in texts
            for position, text in enumerate(segments, first)
        ]

    def where(self, segment: int | None = None) -> str:
        interchange = f" of the interchange at byte {self.location.offset}" if self.location.offset > 3 else ""
        return f"segment {segment or self.segment}{interchange}"

    def _warn(self, message: str) -> None:
        self.receiver.warn("W401", f"{self.source.name}, {self.where()}: {message}")

    def _advance(self, offset: int) -> int:
        """Take in the next window, as far as the interchange goes. Returns where to go on from."""
        tokenizer = self.tokenizer
        if self.in_set and (binary := self.reader.read_binary(self.stream, offset, tokenizer)):
            self._binary_row(binary[0])
            return binary[1]
        self.segment += 1  # Whatever is wrong with a window is wrong with its first segment.
        found = self.windows.cut(tokenizer, offset)
        if found is None:
            return self._last_segment(offset)
        window, parts = found
        first = self.segment = self.segment - 1
        if self._take(parts):
            self.watch.see(window)
            return offset + len(window)
        if self.envelope:
            self.windows.stop_at(self.reader.binary_tags, is_last=False)
        taken = tokenizer.offset_after(window, self.segment - first)
        if not taken:
            self.segment += 1
            raise MalformedError("a binary segment does not start with its length")
        self.watch.see(window[:taken])
        return offset + taken

    def _last_segment(self, offset: int) -> int:
        """Only the interchange's trailer may lack its terminator, and only if it is plainly whole."""
        rest = self.stream.peek(offset, self.stream.end - offset).strip(_PADDING)
        try:
            trailer = self.tokenizer.normalise(rest)
        except UnicodeDecodeError:
            trailer = ""
        tag, _, given = [*self.tokenizer.elements(trailer), "", ""][:3]
        control = self.checker.controls[0].strip()
        if tag != self.reader.nesting[0].trailer or not (
            same_control(given, control) or len(given) >= len(control) > 0
        ):
            raise self.checker.truncated()
        self.control(trailer)
        return self.stream.end

    def _take(self, parts: list[str]) -> bool:
        """Go through the runs and control segments of a window. False if it stopped before their end."""
        tokenizer, push, location, terminator = self.tokenizer, self.push, self.location, self.tokenizer.terminator
        binary_tags, set_header = self.reader.binary_tags, ""
        index, last = 0, len(parts) - 1
        while True:
            run = parts[index]
            if self.in_set:
                run = terminator + set_header + run if set_header else run
                rows, count = tokenizer.rows_in(run) if push else ((), run.count(terminator))
                self.segment += count - bool(set_header)
                if push and rows:
                    push(cast(Envelope, self.envelope), rows, tokenizer.positions(run, location.records, count))
                    tokenizer.weigh_selecting(len(rows), count)
                location.records += count
                del rows  # The next run's rows can then have the same memory, which is still in the cache.
            elif run:
                self._outside_sets(run)
            if index == last:
                return True
            segment = parts[index + 1]
            if binary_tags and self.in_set and segment.startswith(binary_tags):
                return False
            self.segment += 1
            closing, index = self.envelope if self.in_set else None, index + 2
            self.control(segment)
            if self.envelope is None:
                return index == last and not parts[last]
            set_header = segment if self.in_set else ""
            if closing and self.reader.projection.optimise:
                index = self._take_whole_sets(closing, parts, index)

    def _take_whole_sets(self, previous: Envelope, parts: list[str], index: int) -> int:
        """Push, many at a time, the small sets that follow another in this window and have the very trailer expected.

        That takes a third of the time. Returns the index of the first part not taken.
        """
        # A set is four parts: the gap before it, its header, its other segments and its trailer.
        while size := min(self._sets_at_once, (len(parts) - 1 - index) // 4):
            taken = self._push_sets(previous, parts[index : index + 4 * size])
            # After a set that is not taken, the work on the later ones was wasted. So start again with few.
            self._sets_at_once = min(4 * self._sets_at_once, _MOST_SETS_AT_ONCE) if taken == size else 1
            index += 4 * taken
            if taken < size:
                break
        return index

    def _push_sets(self, previous: Envelope, parts: list[str]) -> int:
        """Each step is done for all the sets together. Returns how many, from the first, were pushed."""
        tokenizer, rule, location = self.tokenizer, self.reader.nesting[-1], self.location
        terminator, separator, release = tokenizer.terminator, tokenizer.separator, tokenizer.release
        tag, control, kind, closing = rule.header, rule.control or 0, rule.type_position, rule.trailer + separator
        gaps, openings, bodies, trailers = (parts[start::4] for start in range(4))
        if len(bodies[0]) >= _SMALL_SET:
            return 0
        headers = list(map(str.split, openings, repeat(separator)))
        runs = [f"{terminator}{opening}{body}" for opening, body in zip(openings, bodies, strict=True)]
        counts = list(map(str.count, runs, repeat(terminator)))
        are_sound = [
            not gap and header[0] == tag and len(header) > 2 and not (release and release in opening)
            and trailer == f"{closing}{count + 1}{separator}{header[control]}"
            for gap, opening, header, count, trailer in zip(gaps, openings, headers, counts, trailers, strict=True)
        ]  # fmt: skip
        size = [*are_sound, False].index(False)
        del headers[size:], runs[size:], counts[size:]
        try:
            read_sections = self.section_readers[-1]
            sections = list(map(read_sections, headers, repeat(""))) if read_sections else [{}] * size
        except DataError:  # The general way will say where.
            return 0
        if not size:
            return 0
        *starts, records = accumulate(counts, initial=location.records)
        group, dialect = previous.parent, previous.dialect
        envelopes = [
            Envelope(SET, location, own, group, (row[control] or None, row[kind] or None), row, dialect, before)
            for own, row, before in zip(sections, headers, starts, strict=True)
        ]
        rows, sizes = tokenizer.select(runs) if tokenizer.wanted else (tokenizer.rows_in("".join(runs))[0], counts)
        self.segment += records - location.records + size
        self.checker.held[-1] += size
        self.sets += size
        location.records = records
        positions = Lazy(size, partial(map, tokenizer.positions, runs, starts, counts))
        self.receiver.push_whole(envelopes, rows, list(accumulate(sizes)), positions)
        return size

    def control(self, segment: str) -> None:
        """Open or close the envelope of a header or trailer. Leaves closing the document to the caller."""
        elements = self.tokenizer.elements(segment)
        depth = self.depths.get(elements[0])
        if depth is None:
            return self._outside_sets(self.tokenizer.terminator + segment, counted=True)
        reader = self.reader
        rule = reader.nesting[depth]
        if self.in_set and elements[0] != reader.nesting[-1].trailer:
            self._close_unfinished_set(elements[0])
        if elements[0] == rule.trailer:
            segments = self.segment - self.in_set + 1 if rule.kind == SET else None
            self.receiver.trailer(elements, segments or sum(self.checker.held[-1:]))
            try:
                self.checker.close(depth, elements, segments)
            except MalformedError as error:
                if not (self.in_set and self._reject_set(error)):
                    raise
            return self._close()
        self.checker.open(depth, reader.control_of(rule, elements))
        read_sections = self.section_readers[depth]
        sections = read_sections(elements, self.where()) if read_sections else {}
        header = self.tokenizer.wire_elements(segment)
        positions = (rule.control or 0, rule.type_position) if rule.kind == SET else ()
        constants = tuple([*elements, "", ""][at] or None for at in positions)
        self.envelope = Envelope(
            rule.kind, self.location, sections, self.envelope, constants, header, self.tokenizer.dialect
        )
        self.envelope.rows_before = self.location.records
        self.sets += rule.kind == SET
        # The number of the segment that opened the set, or 0 outside any.
        self.in_set = self.segment if rule.kind == SET else 0
        return self.receiver.open(self.envelope)

    def _close(self) -> None:
        envelope = cast(Envelope, self.envelope)
        self.envelope, self.in_set = envelope.parent, 0
        if self.envelope:
            self.receiver.close(envelope)

    def _reject_set(self, error: MalformedError) -> bool:
        fault = self.source.error(self.where(), error.message, error.hint, error.code)
        return self.receiver.reject_set(cast(Envelope, self.envelope), fault)

    def _close_unfinished_set(self, tag: str) -> None:
        """If the set cannot be given up alone, the checker goes on to refuse the segment that ends it."""
        rule = self.reader.nesting[-1]
        if self._reject_set(MalformedError(f"{tag} stands inside a {rule.noun} that has no {rule.trailer}")):
            self.checker.leave()
            self._close()

    def _outside_sets(self, run: str, counted: bool = False) -> None:
        innermost = self.reader.nesting[-1]
        for segment in run.split(self.tokenizer.terminator)[1:]:
            self.segment += not counted
            elements = self.tokenizer.elements(segment)
            if elements[0] not in self.reader.service_tags or len(self.checker.depths) > 1:
                raise MalformedError(f"the segment {shown(elements[0][:20])} stands outside any {innermost.noun}")
            message = (
                f"{self.source.name}, {self.where()}: {shown(segment[:80])} stands outside any group, so is no record"
            )
            if elements[0] not in self.reader.projection.service_tags:
                self.receiver.warn("W403", message, "an X12 output writes it back, and `clinker inspect` shows it")
            self.services += 1
            # As a group that holds nothing, it keeps its place in the stream without being a record.
            envelope = Envelope(GROUP, self.location, {}, self.envelope, (), elements, self.tokenizer.dialect)
            self.receiver.open(envelope)
            self.receiver.close(envelope)

    def _binary_row(self, row: list[str]) -> None:
        self.segment += 1
        self.location.records += 1
        tags = self.reader.projection.tags
        if self.push and self.envelope and (tags is None or row[0] in tags):
            self.push(self.envelope, [row], range(self.location.records, self.location.records + 1))
