"""Reading SWIFT MT: each message is a document, and each field of its block 4 a record.

A message is checked whole before any of it is pushed, so memory is bounded by `max_message_bytes`. Its envelope's
one constant is its type.
"""

import re
from typing import Any, BinaryIO

from clinker.dates import SHORT_FORM
from clinker.diagnostics import Report, did_you_mean
from clinker.documents import DOCUMENT, Envelope, Location, Row, Section
from clinker.formats.bookmarks import Bookmark, before_document
from clinker.formats.decoding.bytestream import CONTENT, ascii_compatible, known_encoding, next_content, wide_encoding
from clinker.formats.decoding.text import Encoding, check_encoding
from clinker.formats.edi.envelopes import CheckTrailers, refuse_idle_check
from clinker.formats.edi.errors import MalformedError, over_limit, undecodable
from clinker.formats.edi.positional import TEXT, listed_table, refuse_splitting
from clinker.formats.edi.swift.framing import LOOKAHEAD, FramedMessage, FramingError, UnfinishedError, frame
from clinker.formats.edi.swift.syntax import (
    BLOCK_BODY,
    BLOCK_NAMES,
    SwiftDialect,
    fields_of,
    line_feeds,
    type_of_message,
)
from clinker.formats.reading import BODY, Field, Input, Reader, Receiver, SectionShape, Table
from clinker.formats.schema.sections import declared
from clinker.formats.searching import ByteStream
from clinker.formats.settings import Conventions, Count, ReadOptions, ReadSettings
from clinker.model import Size
from clinker.values import Type

# Messages are kept apart by `$` in RJE files, and by SOH and ETX in DOS-PCC ones. `@@` is a line end.
_START = re.compile(rb"(?![$\x01\x03]|@@|(?<=@)@)" + CONTENT.pattern)
_NEXT_IN_BLOCKS = re.compile(rb"(\{1:)")
_NEXT_OF_ANY_KIND = re.compile(rb"(\{1:|(?:(?<=[\r\n])|(?<=@@)):20:)")
_TAGGED_FIELD = re.compile(rf"\{{([^:{{}}]+):({BLOCK_BODY})\}}")
_FIRST_WINDOW = 2 * LOOKAHEAD
_NUMBERS = {name: number for number, name in BLOCK_NAMES.items()}
# What `SectionShape.segment` calls block 4 of an acknowledgement.
_ACK = "ACK"


class SwiftOptions(ReadOptions, kw_only=True):
    conventions = Conventions(only_text=True, date_form=SHORT_FORM)

    encoding: Encoding | None = None
    check_trailers: CheckTrailers = "error"
    max_fields: Count = 10_000
    max_message_bytes: Size = Size(16_000_000)


class SwiftReader(Reader):
    Options = SwiftOptions
    unknown_section = None
    document_start = re.compile(rb"(\{1:(?<!\{451:0\}\}\{1:)|:20:(?:(?<=\n-\n....)|(?<=\n-\r\n....)))")

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        check_encoding(settings, report)
        refuse_splitting(settings, report)
        refuse_idle_check(settings, report)
        fields = [
            Field("block", "'4'", Type.STRING),
            Field("tag", "row[0]", Type.STRING),
            Field("value", "(row[1] or None)", TEXT),
        ]
        self.tables[BODY] = listed_table(settings, fields, report) or Table(fields)
        self._declare_sections(report)
        for name, number in (*_NUMBERS.items(), ("acknowledgement", _ACK)):
            self.sections.setdefault(name, SectionShape({"body": TEXT}, declared=False, segment=number))

    def _declare_sections(self, report: Report) -> None:
        for name, segment, section in declared(self.settings, "segment", report):
            label, number = f"source '{self.settings.name}': section `{name}`", _NUMBERS.get(segment, segment)
            if number not in BLOCK_NAMES:
                hint = did_you_mean(segment, [*BLOCK_NAMES, *_NUMBERS])
                report.add("E357", f"{label} cannot show the block {segment}", segment, hint)
            for field, kind in section.fields.items():
                if (field, kind) != ("body", "string"):
                    report.add("E357", f"{label} has only the field `body`, a string, and not `{field}: {kind}`", field)
            self.sections[name] = SectionShape({"body": TEXT}, segment=str(number))

    def message_context(self, message: Envelope) -> list[str]:
        return message.header or []

    def can_cut(self, head: bytes) -> bool:
        assert self.document_start
        return wide_encoding(head, self.options.encoding) is None and self.document_start.search(head) is not None

    def open(self, source: Input) -> BinaryIO:
        return ascii_compatible(source.open(), self.options.encoding)

    def read(self, source: Input, receiver: Receiver) -> Bookmark | None:
        push = receiver.tables.get(BODY)
        with self.open(source) as file:
            encoding = known_encoding(file, self.options.encoding) or "utf-8"
            stream = ByteStream(file)
            offset, ordinal, records = next_content(stream, source.start, _START), 1, source.records_before
            while offset is not None and (source.stop is None or offset < source.stop):
                location = source.location(offset, ordinal, records)
                try:
                    envelope, rows = self._document(stream, location, encoding)
                except MalformedError as error:
                    location.end = location.end or _resync(stream, offset, error)
                    where = f"message at byte {offset}"
                    receiver.fault(source.error(where, error.message, error.hint, error.code), location)
                else:
                    receiver.open(envelope)
                    if push and rows:
                        push(envelope, rows, range(1, len(rows) + 1))
                    receiver.close(envelope)
                assert location.end
                offset = next_content(stream, location.end, _START)
                ordinal, records = ordinal + 1, records + location.records
            return before_document(offset)

    def _document(self, stream: ByteStream, location: Location, encoding: str) -> tuple[Envelope, list[Row]]:
        """Read the message at a location. Sets the location's `end` as soon as that is known, and its `records`."""
        message, data = self._frame(stream, location.offset)
        location.end = location.offset + message.size
        try:
            blocks = {number: body.decode(encoding) for number, body in message.blocks.items()}
            prefix = data[: message.prefix.size].decode(encoding) if message.prefix else ""
        except UnicodeDecodeError:
            raise undecodable(data, location.offset, encoding) from None
        text = blocks.pop("4", "")
        rows = _rows(message, text)
        if len(rows) > self.options.max_fields:
            fault = f"the message has {len(rows):,} fields, which is more than {self.options.max_fields:,}"
            raise over_limit(fault, "max_fields")
        location.records = len(rows)
        header = ["", *(blocks.get(number, "") for number in "123")]
        trailers = {number: body for number, body in blocks.items() if number > "4"}
        dialect = SwiftDialect(encoding, message.style, trailers, prefix, text if message.is_acknowledgement else "")
        if acknowledgement := message if message.is_acknowledgement else message.prefix:
            blocks[_ACK] = acknowledgement.blocks["4"].decode(encoding)
        kind = _ACK if message.is_acknowledgement else type_of_message(header[2], (row[0] for row in rows))
        sections = self._sections(blocks)
        return Envelope(DOCUMENT, location, sections, constants=(kind,), header=header, dialect=dialect), rows

    def _frame(self, stream: ByteStream, offset: int) -> tuple[FramedMessage, bytes]:
        """The blocks of the message at an offset, and the bytes from there. Reads more until it is whole."""
        size, limit = _FIRST_WINDOW, self.options.max_message_bytes
        while True:
            data = stream.peek(offset, size)
            is_whole = len(data) < size
            try:
                message = frame(data)
                if message.size <= limit and (is_whole or len(data[message.size :].lstrip()) >= LOOKAHEAD // 2):
                    return message, data
            except UnfinishedError:
                if is_whole:
                    raise
            if is_whole or size >= limit + _FIRST_WINDOW:
                raise over_limit(f"the message is longer than {limit:,} bytes", "max_message_bytes")
            size = min(size * 4, limit + _FIRST_WINDOW)

    def _sections(self, blocks: dict[str, str]) -> dict[str, Section]:
        shown = ((name, self.sections[name].segment) for name in self.sections if name in self.projection.sections)
        return {name: {"body": blocks[number] or None} for name, number in shown if number in blocks}


def _rows(message: FramedMessage, text: str) -> list[Any]:
    if message.is_acknowledgement:
        return []
    lines = line_feeds(text)
    if message.style == "bare":  # Blank lines between its fields are not data.
        return [(tag, value.rstrip("\n")) for tag, value in fields_of(lines.rstrip("\n\x00\x1a"))]
    if message.style == "lines":
        return fields_of(lines[:-1])
    if _TAGGED_FIELD.sub("", text).strip():
        raise MalformedError("block 4 starts with a field in braces, but holds other text too")
    return _TAGGED_FIELD.findall(lines)


def _resync(stream: ByteStream, offset: int, error: MalformedError) -> int:
    """Where the next message starts, after one that could not be framed."""
    has_blocks = re.search(rb"[{}]", stream.peek(offset, LOOKAHEAD))
    start = error.resume_from if isinstance(error, FramingError) else 0
    following = stream.search(_NEXT_IN_BLOCKS if has_blocks else _NEXT_OF_ANY_KIND, offset + max(start, 1))
    return stream.end if following is None else following
