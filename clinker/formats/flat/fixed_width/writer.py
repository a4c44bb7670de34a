"""Writing fixed-width records, a column at a time. Only a column with a value that may not fit is looked into."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from itertools import pairwise, repeat
from typing import Annotated, Any

from msgspec import Meta

from clinker.batch import Batch
from clinker.cxl.date_formats import date_time_formatter
from clinker.cxl.runtime import to_scale
from clinker.dates import DateReader
from clinker.diagnostics import RecordError, Report, did_you_mean, shown
from clinker.documents import Section
from clinker.formats.decoding.text import Encoding
from clinker.formats.flat.fixed_width.layout import LineSeparator, Slot, slots_of
from clinker.formats.flat.padding import is_numeric
from clinker.formats.records.framing import Sections
from clinker.formats.records.pieces import Piece
from clinker.formats.records.writer import FlatWriter, RecordEncoder
from clinker.formats.schema.binding import check_names
from clinker.formats.settings import Column, Count, WriteOptions, WriteSettings
from clinker.formats.writing import Fragments, IncomingDocuments, Layout
from clinker.values import Type, cell_text, cell_texts, kind_of

LINE_ENDS = {"lf": "\n", "crlf": "\r\n", "cr_lf": "\r\n", "none": ""}
_LEAVE_OUT = "add it to the output's `schema`, or leave it out with `exclude`, `mapping` or `include_unmapped: false`"


class FixedWidthWriteOptions(WriteOptions, kw_only=True):
    line_separator: LineSeparator = "lf"
    # The layouts of the lines that frame a document, by section.
    header_schema: dict[str, list[Column]] = {}
    footer_schema: dict[str, list[Column]] = {}
    encoding: Encoding | None = None
    record_length: Count | None = None
    blocking_factor: Annotated[int, Meta(ge=1, le=10_000)] = 1
    filler: Annotated[str, Meta(min_length=1, max_length=1)] = " "


class FixedWidthWriter(FlatWriter):
    Options = FixedWidthWriteOptions
    template_options = ("encoding", "record_length", "blocking_factor", "filler")

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        super().__init__(settings, layout, incoming, report)
        self.label = f"output '{settings.name}'"
        self.line_end = LINE_ENDS[self.options.line_separator]
        self.slots = self._slots(settings.schema, report)
        self.names = frozenset(str(column.name) for column in settings.schema)
        if not self.slots:
            message = f"{self.label}: a fixed-width output needs a `schema`, which gives each column's place"
            report.add("E005", message, self.settings.at("type"))
        self._check_arriving(report)
        self.header_slots = self._section_slots("header_schema", report)
        self.footer_slots = self._section_slots("footer_schema", report)
        if self.options.envelope.footer_record_count_field:
            message = f"{self.label}: a fixed-width footer has no place for `footer_record_count_field`"
            hint = "count the records in an Envelope node's `footer`"
            report.add("E346", message, self.options.envelope.at("footer_record_count_field"), hint)

    def _slots(self, schema: list[Column], report: Report) -> list[Slot]:
        slots = sorted(slots_of(schema, self.label, report), key=lambda slot: slot.start)
        check_names(schema, self.label, report)
        for one, other in pairwise(slots):
            if other.start < one.end:
                message = f"{self.label}: the columns `{one.column.name}` and `{other.column.name}` overlap"
                report.add("E005", message, other.column.at())
        for column in schema:
            for key in filter(column.has, ("source_name", "required", "default", "enum")):
                report.add("E005", f"{self.label}: `{key}` is for the columns of a source", column.at(key))
            if column.multiple:
                report.add("E359", f"{self.label}: a fixed-width field holds one value", column.at("multiple"))
            try:
                date_time_formatter(column.format or "")
            except RecordError as error:
                report.add("E005", f"{self.label}: {error.message}", column.at("format"), error.hint)
        return slots

    def _section_slots(self, key: str, report: Report) -> dict[str, list[Slot]]:
        """The layouts that an option gives to the lines of the header or of the footer."""
        lines, schemas = self._section_fields(as_footer=key == "footer_schema"), getattr(self.options, key)
        for name, schema in schemas.items():
            if name not in lines:
                hint = did_you_mean(name, lines) if self.framed else "set `reconstruct_envelope: true`"
                report.add("E346", f"{self.label}: `{key}` names `{name}`, which is not written there", name, hint)
            for field in sorted(set(lines.get(name, ())) - {column.name for column in schema}):
                report.add("E005", f"{self.label}: `{name}.{field}` has no place in `{key}`", name)
        for name, fields in lines.items():
            if name not in schemas and not self.incoming.sections[name].widths.keys() >= set(fields[:-1]):
                message = (
                    f"{self.label}: the fields of the section `{name}` have no widths, so their values run together"
                )
                report.add("W426", message, self.settings.at("type"), f"lay them out in `options.{key}`")
        return {str(name): self._slots(schema, report) for name, schema in schemas.items()}

    def _section_fields(self, as_footer: bool) -> dict[str, list[str]]:
        lines = {}
        for name, shape in self.incoming.sections.items():
            if self.framed and self.framer.writes(name, as_footer):
                footer = shape.footer or frozenset()
                lines[name] = [field for field in shape.fields if (field in footer) == as_footer] or [*shape.fields]
        return lines

    def _check_arriving(self, report: Report) -> None:
        for name, kinds in self.layout.columns if self.slots else ():
            if name not in self.names:
                message = f"{self.label}: the column `{name}` has no place in the layout"
                report.add("E005", message, self.settings.at("schema"), _LEAVE_OUT)
            elif kinds.present and kinds.present in Type.ARRAY | Type.MAP:
                message = f"{self.label}: the column `{name}` is of type {kinds}, and a field holds one value"
                report.add("E359", message, self.settings.at("schema"), "join it into a string first")

    def record_encoder(self, fragments: Fragments | None) -> RecordEncoder:
        return _FixedWidthEncoder(self, fragments)


def _text(value: Any, form: str | None, name: str) -> str:
    if type(value) in (list, dict):
        raise RecordError("an array or a map cannot be a fixed-width field", field=name)
    if form and value and type(value) is str:  # As from a source without a schema.
        try:
            value = DateReader().to_moment(value.strip())
        except RecordError as error:
            raise RecordError(
                f"{shown(value)} {error.message}", field=name, hint="convert it to a date first"
            ) from None
    if type(value) is date:
        return date_time_formatter(form or "%Y%m%d")(datetime.combine(value, time.min))
    return date_time_formatter(form or "%Y%m%d%H%M%S")(value) if type(value) is datetime else cell_text(value)


def _padded(texts: Iterable[str], widths: Iterable[int], column: Column) -> list[str]:
    if is_numeric(column) and column.pad == "0":
        return list(map(str.zfill, texts, widths))
    to_right = column.justify == "right" or (column.justify is None and is_numeric(column))
    return list(map(str.rjust if to_right else str.ljust, texts, widths, repeat(column.pad)))


def _size(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


class _FixedWidthEncoder(RecordEncoder):
    def __init__(self, writer: FixedWidthWriter, fragments: Fragments | None) -> None:
        self.writer, self.fragments = writer, fragments

    def records(self, batch: Batch) -> list[Piece]:
        layout, columns = self.writer.layout, batch.columns
        named = {name: (values, kinds) for (name, kinds), values in zip(layout.columns, columns, strict=False)}
        extras = columns[len(layout.columns)] if layout.extras else [None] * batch.size
        for fields in filter(None, extras):
            if not self.writer.names.issuperset(fields):
                stray = next(name for name in fields if name not in self.writer.names)
                raise RecordError(f"the field {shown(stray)} has no place in the layout", hint=_LEAVE_OUT)
        pieces: list[Piece] = []
        end = 0
        for slot in self.writer.slots:
            name = slot.column.name
            values, kinds = named.get(name) or ([fields.get(name) if fields else None for fields in extras], Type.ANY)
            pieces += " " * (slot.start - end), self._fields(values, kinds, slot)
            end = slot.end
        return [*pieces, self.writer.line_end]

    def _fields(self, values: Sequence[Any], kinds: Type, slot: Slot) -> list[str]:
        column = slot.column
        if column.format or kinds & (Type.TEMPORAL | Type.ARRAY | Type.MAP):
            texts: Sequence[str] = [_text(value, column.format, column.name) for value in values]
        else:
            texts = cell_texts(values, kinds)
        together = "".join(texts)
        _refuse_line_break(together, column.name)
        if together.isascii() and max(map(len, texts)) <= slot.width:
            return _padded(texts, repeat(slot.width), column)
        texts = [text if _size(text) <= slot.width else self._shortened(text, slot) for text in texts]
        return _padded(texts, [slot.width - _size(text) + len(text) for text in texts], column)

    def _shortened(self, text: str, slot: Slot) -> str:
        column = slot.column
        policy = column.truncation or ("error" if is_numeric(column) else "warn")
        if policy == "error":
            message = f"{shown(text)} takes {_size(text)} bytes, but the field has {slot.width}"
            raise RecordError(message, field=column.name, hint="widen the column, or set its `truncation`")
        if policy == "warn" and self.fragments:
            message = f"{self.writer.label}: values of the column `{column.name}` were cut to {slot.width} bytes"
            self.fragments.warn("W420", message, "widen the column, or set `truncation` to `silent` or `error`")
        return text.encode(errors="surrogatepass")[: slot.width].decode(errors="ignore")

    def open_frame(self, header: Sections) -> str:
        return self._section_lines(header, self.writer.header_slots)

    def close_frame(self, footer: Sections) -> str:
        return self._section_lines(footer, self.writer.footer_slots)

    def _section_lines(self, sections: Sections, layouts: dict[str, list[Slot]]) -> str:
        return "".join(
            self._laid_out(name, section, layouts[name]) if name in layouts else self._section_line(name, section)
            for name, section in sections.items()
        )

    def _laid_out(self, name: str, section: Section, slots: list[Slot]) -> str:
        if stray := section.keys() - {slot.column.name for slot in slots}:  # A wired header may have any fields.
            raise RecordError(f"the field {shown(min(stray))} of `{name}` has no place in the layout")
        line, end = "", 0
        for slot in slots:
            column, value = slot.column, section.get(slot.column.name)
            if column.scale is not None and Type.DECIMAL in column.kinds:
                value = to_scale(value, column.scale)
            text = _text(value, column.format, column.name)
            # The coordinator writes some frames, and cannot warn.
            if _size(text) > slot.width and column.truncation != "silent":
                raise RecordError(f"{shown(text)} does not fit the {slot.width} bytes of `{name}.{column.name}`")
            line += " " * (slot.start - end) + self._fields([value], Type.ANY, slot)[0]
            end = slot.end
        return line + self.writer.line_end

    def _section_line(self, name: str, section: dict[str, Any]) -> str:
        shape = self.writer.incoming.sections.get(name)
        pieces = []
        for field, value in section.items():
            text = _text(value, None, field)
            _refuse_line_break(text, field)
            width = shape.widths.get(field) if shape else None
            if width and _size(text) > width:
                raise RecordError(f"{shown(text)} does not fit the {width} bytes of `{name}.{field}`")
            blanks = " " * ((width or 0) - _size(text))
            pieces.append(blanks + text if kind_of(value) in Type.NUMBER else text + blanks)
        return "".join(pieces) + self.writer.line_end if pieces else ""


def _refuse_line_break(text: str, name: str) -> None:
    if "\n" in text or "\r" in text:
        raise RecordError("a line break in a value would split its record", field=name, hint="replace it first")
