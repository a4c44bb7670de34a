"""Forecasting where an interchange will be cut, by counting its bytes.

Headers and trailers of groups go through the reader's own code. Whole sets are only counted. It takes every segment to
stand after the same line break as the first, and no value to look like a control segment.
"""

import re
from collections.abc import Iterator

from clinker.diagnostics import DataError
from clinker.formats.bookmarks import Bookmark, Whole, before_document
from clinker.formats.decoding.bytestream import next_content
from clinker.formats.edi.errors import MalformedError
from clinker.formats.edi.interchange_scan import InterchangeScan, Stretch
from clinker.formats.searching import CHUNK_BYTES

_GAP = re.compile(rb"[ \t\r\n]*")
_LEVEL = "HL"
# The most bytes of open loops that a bookmark holds.
_MOST_CONTEXT = 1 << 16
# How far past a range's end a set or a loop may start, and still be the place to cut.
_FURTHEST = 1 << 16


class InterchangeScout(InterchangeScan):
    def forecast(self, whole: Whole) -> Bookmark | None:
        """A cut in the range's first interchange if that reaches its end, and otherwise one between two."""
        source = self.source
        assert source.stop is not None
        self.whole, self.goal, self.reach = whole, source.stop, min(source.stop - source.start, _FURTHEST)
        try:
            location = self.first_location()
            if location is None:
                return None
            offset = self.begin(location)
            self.checker.check = "off"
            self._learn_layout(offset)
            while self.envelope:
                if offset >= self.goal and (cut := self._cut_near(offset)):
                    return cut
                offset = self._skim(offset)
        except (MalformedError, DataError, UnicodeDecodeError):
            return None
        if source.resumed and source.resumed.document:
            # The parts of two documents never share a task, so each can be rejected alone.
            return before_document(next_content(self.stream, offset))
        return before_document(self._document_near(offset))

    def _learn_layout(self, offset: int) -> None:
        resumed, tokenizer = self.source.resumed, self.tokenizer
        self.end = tokenizer.raw_terminator
        gap = _GAP.match(self.stream.peek(offset, 16))
        self.before_tag = self.end + (gap[0] if gap else b"")
        self.release = tokenizer.decoder.raw(tokenizer.release) if tokenizer.release else b""
        state = resumed.state if resumed and resumed.document else None
        self.headers: list[bytes] = list(state.headers) if state else []
        # Of the set that is open: the earlier parts' context, and where the rest of it starts.
        self.context: list[Stretch] = list(state.context) if state else []
        self.set_offset = offset

    def _mark(self, *elements: str) -> bytes:
        """The bytes that stand where a segment starts with these elements."""
        return self.before_tag + self.tokenizer.decoder.raw(self.tokenizer.separator.join([*elements, ""]))

    def _count(self, data: bytes, start: int, stop: int) -> int:
        """The terminators in some bytes."""
        count, release = data.count(self.end, start, stop), self.release
        if release and data.find(release, start, stop) >= 0:
            count += data.count(release * 2 + self.end, start, stop) - data.count(release + self.end, start, stop)
        return count

    def _window(self, offset: int, size: int) -> tuple[bytes, int, int]:
        """The bytes held, the index of the terminator before `offset`, and that of the last one within `size`."""
        start = self.stream.hold(offset - len(self.end), size + len(self.end))
        stop = self.tokenizer.window_end(self.stream.data, start, start + size + len(self.end))
        return self.stream.data, start, stop - len(self.end)

    def _skim(self, offset: int) -> int:
        """Pass over many segments, or take in one header or trailer."""
        size = min(self.goal - offset, CHUNK_BYTES) if offset < self.goal else _FURTHEST
        (data, start, stop), rule, sets = self._window(offset, size), self.reader.nesting[-1], 0
        if self.in_set:
            found = data.find(self._mark(rule.trailer), start, stop)
            stop = stop if found < 0 else found
        elif offset < self.goal and data.startswith(self._mark(rule.header), start):
            found = data.find(self._mark(self.reader.nesting[self.checker.depths[-1]].trailer), start, stop)
            last = data.rfind(self._mark(rule.trailer), start, stop if found < 0 else found)
            stop = start if last < 0 else data.find(self.end, last + 1)
            sets = data.count(self._mark(rule.header), start, stop)
        else:
            stop = start
        if stop <= start:
            return self._one_segment(offset)
        count = self._count(data, start + 1, stop + len(self.end))
        self.segment, self.sets = self.segment + count, self.sets + sets
        self.location.records += count - sets
        self.checker.held[-1] += sets
        if self.watch.is_watching:
            self.watch.see(data[start:stop])
        return offset + stop - start

    def _segment_at(self, offset: int) -> tuple[bytes, str]:
        for size in (512, _FURTHEST):
            for raw, _ in self.tokenizer.raw_segments(self.stream.peek(offset, size)):
                return raw, self.text_of(raw)
        raise MalformedError("no terminator is near")

    def _one_segment(self, offset: int) -> int:
        (raw, text), depth = self._segment_at(offset), len(self.checker.depths)
        self.watch.see(raw)
        self.segment += 1
        if self.in_set and self.tokenizer.elements(text)[0] not in self.depths:
            self.location.records += 1
            return offset + len(raw)
        self.control(text)
        self.headers = [*self.headers, raw] if len(self.checker.depths) > depth else self.headers[: max(0, self._inner)]
        if self.in_set:
            self.location.records += 1
            self.context, self.set_offset = [], offset
        return offset + len(raw)

    @property
    def _inner(self) -> int:
        return len(self.checker.depths) - 1

    def _cut_near(self, offset: int) -> Bookmark | None:
        """None to go on, as to the end of a set that is near or must stay whole."""
        if not self.in_set:
            return self.bookmark(offset, tuple(self.headers), ())
        data, start, stop = self._window(offset, _FURTHEST)
        trailer = data.find(self._mark(self.reader.nesting[-1].trailer), start, stop)
        if self.whole >= Whole.SETS or start <= trailer <= start + self.reach:
            return None
        assert self.envelope
        paths = self.reader.loop_paths(self.envelope)
        if not paths:
            return self.bookmark(offset, tuple(self.headers), ())
        for path in paths:
            if (found := data.find(self._mark(path[-1]), start, stop if trailer < 0 else trailer)) >= 0:
                return self._cut_in_loop(offset, offset + found - start, path)
        return None

    def _cut_in_loop(self, offset: int, opening: int, path: tuple[str, ...]) -> Bookmark:
        """The cut stands after a loop's first segment, which is what closes the loops before it."""
        end = opening + len(self._segment_at(opening)[0])
        while offset < end:
            offset = self._one_segment(offset)
        if end - self.set_offset > 64 * CHUNK_BYTES:
            raise MalformedError("the set has no loop to cut at")
        data = self.stream.peek(self.set_offset - len(self.end), end - self.set_offset)
        *earlier, (position, first) = self.context or [(self.envelope.rows_before + 1 if self.envelope else 0, b"")]
        context = [*self._open_loops([*earlier, (position, first + data)], end - opening, path)][::-1]
        if sum(len(stretch) for _, stretch in context) > _MOST_CONTEXT:
            raise MalformedError("the open loops are too large")
        return self.bookmark(end, tuple(self.headers), tuple(context))

    def _open_loops(self, known: list[Stretch], size: int, path: tuple[str, ...]) -> Iterator[Stretch]:
        """From the last `size` bytes known outwards: each open loop's segments, as far as its first child."""
        stretch, (*outer, child) = known[-1][1][-size:], path
        yield self.location.records, stretch
        while True:
            if child == _LEVEL:
                first = self.tokenizer.elements(self.text_of(stretch.split(self.end)[1] + self.end))
                tag, mark = _LEVEL, self._mark(_LEVEL, "".join(first[2:3]))
            elif outer:
                mark = self._mark(tag := outer.pop())
            else:
                break
            # An HL's number is found once at most, and probably in the context of the earlier parts.
            searched = known if child == _LEVEL else known[::-1]
            found = next(((each, at) for each in searched if (at := each[1].rfind(mark)) >= 0), None)
            if found:
                (position, data), at = found
                stretch, known = self._head(data, at, child), [*known[: known.index(found[0])], (position, data[:at])]
                yield position + self._count(data, 0, at), stretch
                child = tag
            elif child == _LEVEL:
                break
        yield known[0][0], self._head(known[0][1], 0, child)

    def _head(self, data: bytes, start: int, child: str) -> bytes:
        stop = data.find(self._mark(child), start + 1)
        return data[start : None if stop < 0 else stop]

    def _document_near(self, offset: int) -> int | None:
        """The first document after the range, unless a long one comes before it. That one then starts the next."""
        pattern, size = self.reader.document_start, self.goal - self.source.start
        assert pattern
        if (found := self.stream.search(pattern, max(offset, self.goal), max(offset, self.goal) + size)) is not None:
            return found
        while (later := self.stream.search(pattern, offset, self.goal)) is not None:
            found, offset = later, self.reader.header_offset(self.stream, later) + 1
        return found
