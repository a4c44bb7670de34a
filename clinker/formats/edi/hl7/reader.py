"""Reading HL7 v2: each message is a document, and any FHS and BHS are envelopes around it."""

import re
from typing import Annotated, BinaryIO

from msgspec import Meta, structs

from clinker.dates import HL7_FORM, msh_zone
from clinker.diagnostics import Report
from clinker.documents import Envelope
from clinker.formats.bookmarks import Bookmark, Whole
from clinker.formats.decoding.bytestream import ascii_compatible, known_encoding, wide_encoding
from clinker.formats.edi.hl7.scan import Hl7Scan, has_batches
from clinker.formats.edi.hl7.splits import FieldSplit, Splits
from clinker.formats.edi.hl7.syntax import SENT, Hl7Dialect
from clinker.formats.edi.hl7.tokenizer import Hl7Tokenizer
from clinker.formats.edi.positional import TEXT, SegmentOptions, SegmentReader
from clinker.formats.edi.syntax import element_at
from clinker.formats.reading import BODY, Field, Input, Receiver, Rehearsal
from clinker.formats.searching import ByteStream
from clinker.formats.settings import Conventions, ReadSettings
from clinker.values import Type

_LOCAL_TIME = re.compile(r"(?!9999|0001)[0-9]{10}(?:[0-9]{2}(?:[0-9]{2}(?:\.[0-9]+)?)?)?")
_MOST_TOKENIZERS = 256


class Hl7Options(SegmentOptions, kw_only=True):
    conventions = Conventions(only_text=True, date_form=HL7_FORM)

    max_fields: Annotated[int, Meta(ge=1, le=999)] = 64
    split_fields: list[FieldSplit] = []


class Hl7Reader(SegmentReader):
    Options = Hl7Options
    is_sortable = False
    letter = "f"
    envelope_columns = ("set_ref", "set_type")
    document_start = re.compile(rb"(MSH)(?<![^\r\n\x0b]MSH)[^\w\s]{3}")

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report, settings.options.max_fields)
        self.splits = Splits(self.options.split_fields, self.width, report)
        self.bind_schema(report, wire="(None if type(row) is list else row.wire)")
        if self.splits.columns:
            self.tables[BODY].selects_exactly = False
        self._zone_times()
        self.declare_sections("FHS", report)
        self.supply_section("batch", "BHS")
        self.supply_section("transaction_set", "MSH")
        self._tokenizers: dict[tuple[Hl7Dialect, str], Hl7Tokenizer] = {}

    def generated_fields(self) -> list[Field]:
        """A split field is replaced by its parts. If it is only split in some segments, it stays for the others."""
        generated = super().generated_fields()
        fields = generated[: -self.width]
        for position, field in enumerate(generated[-self.width :], 1):
            if None not in self.splits.columns.get(position, ()):
                fields.append(field)
            fields += [Field(name, f"row.leaves.get({name!r})", TEXT) for name in self.splits.names_at(position)]
        return fields

    def _zone_times(self) -> None:
        """Have the schema's `date_time` columns read in their message's time zone."""
        fields = self.tables[BODY].fields
        for at, field in enumerate(fields):
            column = field.column
            if column and column.kinds.present == Type.DATE_TIME and not (column.format or field.per_envelope):
                fields[at] = structs.replace(field, code=f"reader.zoned({field.code}, envelope)", slot=None)

    def zoned(self, text: str | None, envelope: Envelope) -> str | None:
        """Add the UTC offset of MSH-7 to a time that has none."""
        zone = msh_zone(element_at(envelope.header or (), SENT))
        return text.strip() + zone if zone and text and _LOCAL_TIME.fullmatch(text.strip()) else text

    def tokenizer_for(self, dialect: Hl7Dialect, characters: str) -> Hl7Tokenizer:
        if (dialect, characters) not in self._tokenizers:
            if len(self._tokenizers) >= _MOST_TOKENIZERS:
                self._tokenizers.clear()
            # A split can fail, so the segments that have one are never skipped.
            tags, split = self.projection.tags, self.splits.segments
            wanted = None if tags is None or None in split else tags.union(filter(None, split))
            tokenizer = Hl7Tokenizer(dialect, characters, wanted, self.splits)
            self._tokenizers[dialect, characters] = tokenizer.serve(self.projection, self.most_splits)
        return self._tokenizers[dialect, characters]

    def can_cut(self, head: bytes) -> bool:
        return wide_encoding(head, self.options.encoding) is None

    def may_spoil_whole(self, file: BinaryIO) -> bool:
        return has_batches(file)

    def open(self, source: Input) -> BinaryIO:
        return ascii_compatible(source.open(), self.options.encoding)

    def scout(self, source: Input, whole: Whole) -> Bookmark | None:
        with self.open(source) as file:
            return self._scan(source, Rehearsal(), file, 1 << 16).forecast(source.stop or 0)

    def read(self, source: Input, receiver: Receiver) -> Bookmark | None:
        with self.open(source) as file:
            return self._scan(source, receiver, file).run()

    def _scan(self, source: Input, receiver: Receiver, file: BinaryIO, chunk_bytes: int | None = None) -> Hl7Scan:
        encoding = known_encoding(file, self.options.encoding)
        return Hl7Scan(self, source, receiver, ByteStream(file, chunk_bytes), encoding, self.tokenizer_for)
