"""Reading fixed-width files, with one type of record or with several.

A record is pushed whole, and generated code slices out the fields that it needs. Offsets count bytes, so a record with
a multi-byte character is pushed as an `EncodedRecord`, which slices by bytes.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, compress, islice
from operator import methodcaller
from typing import Any, Literal

from clinker.diagnostics import DataError, RecordError, Report
from clinker.documents import DOCUMENT, Envelope, Row
from clinker.formats.bookmarks import Bookmark, Whole
from clinker.formats.decoding.text import TextFile, codec_for, is_single_byte
from clinker.formats.flat.fixed_width.layout import LineSeparator, Slot, slots_of
from clinker.formats.flat.lines import (
    JOIN_MARKS,
    LineOptions,
    LineReader,
    NumberedRecords,
    Rejection,
    is_multi_record,
    malformed,
    push_document,
    too_long,
    warn,
    whole_lines,
)
from clinker.formats.flat.multi_record import FieldAccess, RecordFile, RecordSchema
from clinker.formats.flat.padding import is_numeric, unpadded
from clinker.formats.flat.parts import FilePart, advanced, scout_lines
from clinker.formats.reading import BODY, ConvertRows, Input, Reader, Table
from clinker.formats.schema.binding import bound_fields, refuse_envelope
from clinker.formats.schema.by_column import ColumnConverter
from clinker.formats.settings import Conventions, ReadSettings, SchemaMap

OFFSETS_HINT = "if the layout counts characters and not bytes, set `options.offsets: characters`"
# Ctrl-Z marks the end of a DOS file.
_BLANKS = " \t\r\n\f\x1a"
# These are dropped from the start of a line, where they would shift every field. A form feed starts a report's page.
_STRAYS = JOIN_MARKS + "\f\r"
_LEADING_STRAYS = re.compile(f"(?m)^[{_STRAYS}]+")


class FixedWidthOptions(LineOptions, kw_only=True):
    conventions = Conventions(only_text=True, is_flat=True, is_fixed_width=True)

    line_separator: LineSeparator = "lf"
    offsets: Literal["bytes", "characters"] = "bytes"


class EncodedRecord:
    __slots__ = ("codec", "data")

    def __init__(self, data: bytes, codec: str) -> None:
        self.data, self.codec = data, codec

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, part: slice) -> str:
        return self.data[part].decode(self.codec, "replace")

    def strip(self, characters: str) -> str:
        return self[:].strip(characters)


RawRecord = str | EncodedRecord


class _RecordSplitter:
    """Splits a file into records: at its line ends or, with `line_separator: none`, every `length` bytes."""

    def __init__(self, text: TextFile, length: int, options: FixedWidthOptions, part: FilePart) -> None:
        self.text, self.length, self.options, self.part = text, length, options, part
        self.warn = partial(warn, part.receiver, text.source)
        # The lines, or the records of a file that has none, that have been split off.
        self.count = part.first_line - 1
        # In UTF-16 and UTF-32, a layout can only mean characters.
        counts_characters = options.offsets == "characters" or text.codec.startswith(("utf-16", "utf-32"))
        self.slices_bytes = not (counts_characters or is_single_byte(text.codec))
        # Old Macs end lines with CR, and mainframes with NEL. In a file that has LF, those are data.
        head = text.head.rstrip("\r\n")
        self.line_end = next((end[-1] for end in ("\n", "\r\x85", "\r", "\x85") if end in head), "\n")
        self.last_character = ""

    def batches(self, skips: Callable[[str], object] | None) -> Iterator[NumberedRecords]:
        """The records that are neither blank nor to be skipped."""
        first = self.part.first_line
        for records in self._blocks() if self.options.line_separator == "none" else self._lines():
            numbers: Sequence[int] = range(first, first + len(records))
            first += len(records)
            kept: list[Any] = list(map(methodcaller("strip", _BLANKS), records))
            if skips:
                kept = [text and not skips(record[:]) for text, record in zip(kept, records, strict=True)]
            if not all(kept):
                numbers, records = list(compress(numbers, kept)), list(compress(records, kept))
            if records:
                yield numbers, records

    def _lines(self) -> Iterator[list[Any]]:
        limit = self.options.max_record_bytes

        def next_is_too_long() -> DataError:
            return too_long(self.text.source, self.count + 1, limit, "set `options.line_separator: none`")

        records: list[Any] = []
        for block in whole_lines(self._chunks(), limit, next_is_too_long, at_cr=False):
            lines = _split(block)
            fitting = len(lines)
            if len(block) > limit:
                fitting = next((index for index, line in enumerate(lines) if len(line) > limit), fitting)
            is_encoded = self.slices_bytes and not block.isascii()
            records = self._encoded(lines[:fitting], self.count) if is_encoded else lines[:fitting]
            yield records
            self.count += fitting
            if fitting < len(lines):
                raise next_is_too_long()
        if records and not self.part.end:
            self._check_last(records[-1], self.count)

    def _chunks(self) -> Iterator[str]:
        def line_after(data: bytes) -> int | None:
            """Never after the first line, which `_check_last` must see if it is the only one."""
            return self.count + 1 if data.endswith(b"\n") and self.count > 1 else None

        for chunk in self.part.chunks(self.text, line_after):
            self.last_character = chunk[-1:] or self.last_character
            yield chunk.replace(self.line_end, "\n")

    @cached_property
    def _usual_length(self) -> int | None:
        """The length of the file's first ASCII lines, if there are several and they are equally long."""
        lines = _split(self.text.head.replace(self.line_end, "\n"))
        lengths = [len(line) for line in lines if line and line.isascii()]
        return lengths[0] if len(lengths) > 1 and len(set(lengths)) == 1 else None

    def _check_last(self, record: RawRecord, line: int) -> None:
        size, length = len(record), self.length
        if line == 1 and size > length and (not size % length or len(record[:].rstrip()) >= 2 * length):
            hint = "if its records have no line breaks, set `options.line_separator: none`"
            self.warn(line, "the file is one long line, of which only the first record is read", hint)
        is_unended = self.last_character not in ("\n", "\r", "\x1a", self.line_end)
        if is_unended and record[:].strip() and size < length <= (self._usual_length or 0):
            self.warn(line, "the last line is shorter than the others and has no line end", "is the file cut short?")

    def _encoded(self, lines: list[str], before: int) -> list[RawRecord]:
        codec = self.text.codec
        if "offsets" not in self.part.notes:
            full = self.length, self._usual_length
            doubtful = (n for n, line in enumerate(lines, before + 1) if len(line) in full and not line.isascii())
            if number := next(doubtful, None):
                self.part.notes["offsets"] = True
                self.warn(number, "the line has its full length in characters, but not in bytes", OFFSETS_HINT)
        return [line if line.isascii() else EncodedRecord(line.encode(codec, "replace"), codec) for line in lines]

    def _blocks(self) -> Iterator[list[Any]]:
        text, length, held = self.text, self.length, ""

        def record_after(data: bytes) -> int | None:
            return self.count + 1 if not held and (data[-1:].isascii() or is_single_byte(text.codec)) else None

        for chunk in self.part.chunks(text, record_after):
            # Latin-1 gives each byte a character of its own.
            held += chunk.encode(text.codec, "replace").decode("latin-1") if self.slices_bytes else chunk
            end = len(held) - len(held) % length
            records, held = [held[start : start + length] for start in range(0, end, length)], held[end:]
            broken = next((at for at, record in enumerate(records) if "\n" in record.rstrip(_BLANKS)), None)
            yield [self._from_bytes(record) for record in records[:broken]] if self.slices_bytes else records[:broken]
            if broken is not None:
                hint = "check the layout, and whether `options.line_separator` should be `none`"
                raise text.source.error(f"line {self.count + broken + 1}", "the record holds a line break", hint)
            self.count += len(records)
        if held.strip(_BLANKS):
            message = f"the last record is {len(held)} long, but the layout is {length}"
            raise text.source.error(f"line {self.count + 1}", message, "the file is truncated, or the layout is wrong")

    def _from_bytes(self, record: str) -> RawRecord:
        return record if record.isascii() else EncodedRecord(record.encode("latin-1"), self.text.codec)


def _split(block: str) -> list[str]:
    """The lines that end in a block."""
    if "\r" in block:
        block = block.replace("\r\n", "\n")
    if any(mark in block for mark in _STRAYS):
        block = _LEADING_STRAYS.sub("", block)
    return block.split("\n")[:-1]


def field_code(slot: Slot) -> str:
    raw = f"row[{slot.start}:{slot.end}]"
    if not slot.column.trim:  # Give back the blanks that were stripped from the end of the line.
        raw = f"({raw} and {raw} + ' ' * ({slot.end} - len(row)))"
    return unpadded(raw, slot.column)


class LayoutCheck:
    """Finds records that the layout would misread: those that end inside a value, or split a character."""

    def __init__(self, slots: Sequence[Slot]) -> None:
        self.slots = slots
        # A line may stop early, since trailing blanks are often stripped. But it cannot end inside one of these fields.
        self.flush_right = [
            slot
            for slot in slots
            if slot.column.justify == "right" or (slot.column.pad == "0" and is_numeric(slot.column))
        ]
        self.safe_length = max((slot.end for slot in self.flush_right), default=0)

    def all_fit(self, records: list[Any]) -> bool:
        return set(map(type, records)) == {str} and min(map(len, records)) >= self.safe_length

    def flaw(self, record: RawRecord) -> RecordError | None:
        if len(record) < self.safe_length:
            for slot in self.flush_right:
                if len(record) < slot.end and record[slot.start :].strip():
                    return _flaw(slot, "the line ends inside this right-justified field, so its value is cut short")
        if type(record) is EncodedRecord:
            for slot in self.slots:
                try:
                    record.data[slot.start : slot.end].decode(record.codec)
                except UnicodeError:
                    return _flaw(slot, "the field starts or ends inside a character", OFFSETS_HINT)
        return None


def _flaw(slot: Slot, message: str, hint: str = "") -> RecordError:
    error = malformed(message, hint)
    error.field = str(slot.column.name)
    return error


class FixedWidthReader(LineReader):
    Options = FixedWidthOptions
    options: FixedWidthOptions
    unknown_section = None

    @classmethod
    def create(cls, settings: ReadSettings, report: Report) -> Reader:
        return TaggedFixedWidthReader(settings, report) if is_multi_record(settings) else cls(settings, report)

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        refuse_envelope(settings, report)
        if not settings.schema:
            message = f"{self.label}: a fixed-width source needs a `schema`, which gives each column's place"
            report.add("E005", message, settings.at("schema"))
        slots = slots_of(self.columns or [], self.label, report)
        self.check = LayoutCheck(slots)
        self.length = max((slot.end for slot in slots), default=1)
        fields = bound_fields(self.columns or [], lambda index, _: field_code(slots[index]))
        self.tables[BODY] = Table(fields, by_column=True)

    def converter(self, table: str) -> ConvertRows:
        slots = self.check.slots
        cutters = [eval(f"lambda rows: [{field_code(slot)} for row in rows]") for slot in slots]
        converters = [ColumnConverter(slot.column, self.settings).of_texts for slot in slots]
        steps = list(zip((str(slot.column.name) for slot in slots), cutters, converters, strict=True))
        return lambda rows, _: {name: convert(cut(rows)) for name, cut, convert in steps}

    def can_cut(self, head: bytes) -> bool:
        if self.options.line_separator != "none":
            return super().can_cut(head)
        codec = codec_for(head, self.options.encoding)[0]
        return is_single_byte(codec) or (codec == "utf-8" and self.options.offsets == "bytes")

    def scout(self, source: Input, whole: Whole) -> Bookmark | None:
        if self.options.line_separator != "none":
            return scout_lines(source)
        with source.open() as file:
            start = source.start or TextFile(source, file, self.options.encoding).mark_size
        count = max(1, ((source.stop or 0) - start) // self.length)
        return advanced(source, start + count * self.length, count, count)

    def read_text(self, text: TextFile, part: FilePart) -> None:
        splitter = _RecordSplitter(text, self.length, self.options, part)
        batches = (self._checked(records) for _, records in splitter.batches(self.skips))
        first = list(islice(batches, not part.source.resumed))
        if first or part.source.resumed:
            push_document(Envelope(DOCUMENT, part.location), chain(first, batches), part.receiver)

    def _checked(self, records: list[Any]) -> tuple[list[Row], list[Rejection]]:
        rejections: list[Rejection] = []
        if not self.check.all_fit(records):
            for index, record in enumerate(records):
                if flaw := self.check.flaw(record):
                    fields = {str(slot.column.name): record[slot.start : slot.end] for slot in self.check.slots}
                    rejections.append((index, flaw, fields))
        return records, rejections


class TaggedFixedWidthReader(LineReader):
    Options = FixedWidthOptions
    options: FixedWidthOptions

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        assert isinstance(settings.schema, SchemaMap)
        start, end = self._find_discriminator(settings.schema, report)
        self.length, access = end, {}
        for record in settings.schema.records:
            slots = {str(slot.column.name): slot for slot in slots_of(record.columns, self.label, report)}
            self.length = max([self.length, *(slot.end for slot in slots.values())])
            codes = {name: field_code(slot) for name, slot in slots.items()}
            widths = {name: slot.width for name, slot in slots.items()}
            access[str(record.id)] = FieldAccess(codes, widths, LayoutCheck(list(slots.values())).flaw)
        self.schema = RecordSchema(settings, f"row[{start}:{end}].strip()", access, report)
        self.tables[BODY], self.sections = self.schema.table(), self.schema.sections

    def _find_discriminator(self, schema: SchemaMap, report: Report) -> tuple[int, int]:
        given = schema.discriminator
        if given is None or given.start is None or given.field is not None:
            message = f"{self.label}: multi-record fixed width needs `discriminator: {{start: N, width: N}}`"
            report.add("E005", message, schema.at("discriminator"))
            return 0, 1
        for record in schema.records:
            if len(record.tag.strip()) > given.width:
                message = f"{self.label}: the tag `{record.tag}` is wider than the discriminator"
                report.add("E005", message, record.at("tag"), "set the discriminator's `width`")
        return given.start, given.start + given.width

    def read_text(self, text: TextFile, part: FilePart) -> None:
        splitter = _RecordSplitter(text, self.length, self.options, part)
        RecordFile(self.schema, self.projection, text.source, part.receiver).read(splitter.batches(self.skips))
