"""Reading a file of interchanges, X12 or EDIFACT. After a damaged interchange, reading goes on at the next."""

from collections.abc import Iterator, Mapping, Sequence
from typing import BinaryIO

from clinker.diagnostics import DataError
from clinker.documents import GROUP, SET, Envelope
from clinker.formats.bookmarks import Bookmark, Whole, before_document
from clinker.formats.decoding.bytestream import (
    ascii_compatible,
    known_encoding,
    mark_for_copy,
    next_content,
    wide_encoding,
)
from clinker.formats.edi.interchange_scan import InterchangeScan, encoding_at
from clinker.formats.edi.interchange_syntax import InterchangeSyntax
from clinker.formats.edi.scouting import InterchangeScout
from clinker.formats.edi.set_copies import SetCopier, raw_segments
from clinker.formats.edi.windows import Windows
from clinker.formats.reading import Input, Receiver, Rehearsal
from clinker.formats.searching import ByteStream


class InterchangeReader(InterchangeSyntax):
    def is_message(self, envelope: Envelope) -> bool:
        return envelope.kind == SET or (envelope.header or [""])[0] in self.service_tags

    def message_context(self, message: Envelope) -> list[str]:
        context, around = [] if message.kind == SET else [*(message.header or ())], message.parent
        while around:
            rule, header = self.nesting[around.kind == GROUP], around.header or []
            context += ["".join(header[at : at + 1]).strip() for at in (*rule.parties, rule.control or 0)]
            around = around.parent
        return context

    def can_cut(self, head: bytes) -> bool:
        return wide_encoding(head, self.options.encoding) is None

    def open(self, source: Input) -> BinaryIO:
        return ascii_compatible(source.open(), self.options.encoding)

    def kept_whole(self) -> tuple[Whole, str]:
        return Whole.RECORDS, ""

    def scout(self, source: Input, whole: Whole) -> Bookmark | None:
        if whole >= Whole.DOCUMENTS:
            return super().scout(source, whole)
        with self.open(source) as file:
            encoding = known_encoding(file, self.options.encoding)
            return InterchangeScout(self, source, Rehearsal(), ByteStream(file), encoding).forecast(whole)

    def read(self, source: Input, receiver: Receiver) -> Bookmark | None:
        assert self.document_start
        with self.open(source) as file:
            stream = ByteStream(file)
            scan = InterchangeScan(self, source, receiver, stream, known_encoding(file, self.options.encoding))
            location = scan.first_location()
            while location and (source.stop is None or location.offset < source.stop):
                try:
                    end = scan.interchange(location)
                    if end.document:
                        return end
                    offset = next_content(stream, end.offset)
                except DataError as error:
                    if not scan.is_own(error):
                        raise
                    offset = stream.search(self.document_start, self.header_offset(stream, location.offset) + 1)
                    location.end = stream.end if offset is None else offset
                    receiver.fault(error, location)
                if offset is None:
                    return None
                location = source.location(offset, location.ordinal + 1, location.records_before + location.records)
            return before_document(location.offset if location else None)

    def copy_sets(self, source: Input, sets: Mapping[int, Sequence[int]]) -> Iterator[tuple[int, int, bytes]]:
        with self.open(source) as file:
            stream, encoding = ByteStream(file), known_encoding(file, self.options.encoding)
            is_marked = known_encoding(file, None) is not None
            for offset, numbers in sets.items():
                mark = mark_for_copy(stream, offset, is_marked)
                start = source.start_in(offset)
                pieces = self._copies(stream, start, offset, encoding_at(stream, offset, encoding), numbers, mark)
                yield from ((offset, number, data) for number, data in pieces)

    def _copies(
        self,
        stream: ByteStream,
        start: Bookmark | None,
        interchange: int,
        encoding: str | None,
        numbers: Sequence[int],
        mark: bytes,
    ) -> Iterator[tuple[int, bytes]]:
        tokenizer, header, offset = self.read_header(stream, interchange, encoding)
        opening = mark + stream.peek(interchange, offset - interchange)
        control = self.control_of(self.nesting[0], tokenizer.wire_elements(header))

        def binary_end(start: int) -> int | None:
            binary = self.read_binary(stream, start, tokenizer)
            return binary[1] if binary else None

        windows = Windows(stream, self.options.max_segment_bytes, is_dense=True)
        segments = raw_segments(windows, tokenizer, start.offset if start else offset, binary_end)
        sets_before, groups = (start.sets, start.state.headers[: -start.in_set or None]) if start else (0, ())
        return SetCopier(self.nesting, tokenizer, opening, control).copies(segments, numbers, sets_before, *groups)
