"""Columns and sections that are named by position: `e01`, `e02` and so on."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import ClassVar, cast

from msgspec import structs

from clinker.columns import Column, DelimitedRows, Runs, Shared, Text, TextRows
from clinker.cxl.emitter import Module
from clinker.diagnostics import Report, did_you_mean
from clinker.documents import Envelope, Row, Section
from clinker.formats.decoding.text import Encoding, check_encoding
from clinker.formats.edi.envelopes import CheckTrailers
from clinker.formats.edi.syntax import SegmentDialect
from clinker.formats.reading import (
    BODY,
    EXTRAS,
    ColumnMaker,
    Field,
    Input,
    Projection,
    Reader,
    Receiver,
    SectionShape,
    Table,
)
from clinker.formats.schema.sections import SectionTyper, declared, shape_of
from clinker.formats.settings import ReadOptions, ReadSettings, SchemaMap, TypeName
from clinker.model import Size
from clinker.values import Type

TEXT = Type.STRING | Type.NULL
# Gives the sections of an envelope from its header's tag and values. The text is the position, for errors.
ReadSections = Callable[[list[str], str], dict[str, Section]]


class SegmentOptions(ReadOptions, kw_only=True):
    encoding: Encoding | None = None
    check_trailers: CheckTrailers = "error"
    max_segment_bytes: Size = Size(64_000_000)


def refuse_splitting(settings: ReadSettings, report: Report) -> None:
    for key in ("split_to_rows", "split_values"):
        if getattr(settings, key):
            report.add("E358", f"source '{settings.name}': {settings.type} has no `{key}`", settings.at(key))


def listed_table(settings: ReadSettings, generated: list[Field], report: Report) -> Table | None:
    """The table of a schema that lists some of a format's own columns. The others are its extras."""
    if isinstance(settings.schema, SchemaMap) and settings.schema.generated is None:
        message = f"source '{settings.name}': only CSV and fixed-width sources have a multi-record schema"
        report.add("E159", message, settings.at("schema"))
    if not isinstance(settings.schema, list):
        return None
    by_name, fields = {field.name: field for field in generated}, []
    for column in settings.schema:
        if column.multiple:
            report.add(
                "E361", f"source '{settings.name}': {settings.type} cannot fill a `multiple` column", column.name
            )
        if field := by_name.get(column.field):
            fields.append(structs.replace(field, name=str(column.name), column=column))
        else:
            message = f"source '{settings.name}': {settings.type} has no column `{column.field}`"
            report.add("E203", message, column.source_name or column.name, did_you_mean(column.field, by_name))
    listed = {column.field for column in settings.schema}
    unlisted = ", ".join(f"{field.name!r}: {field.code}" for field in generated if field.name not in listed)
    return Table(fields, f"{{{unlisted}}}" if unlisted else None)


class SegmentReader(Reader):
    """A reader whose rows are lists: a segment's tag, then its values, "" for null."""

    # The letter of its positional names.
    letter: ClassVar[str] = "e"
    # The columns after `seg_id`, whose values are in `Envelope.constants`.
    envelope_columns: ClassVar[tuple[str, ...]]
    unknown_section = "E348"

    def __init__(self, settings: ReadSettings, report: Report, width: int) -> None:
        super().__init__(settings, report)
        check_encoding(settings, report)
        self.width, self.most_splits = width, -1
        self.names = [self.name_at(position) for position in range(1, width + 1)]
        self.shown_by: list[tuple[str, SectionShape]] = []
        refuse_splitting(settings, report)

    def name_at(self, position: int) -> str:
        return f"{self.letter}{position:02d}"

    def generated_fields(self) -> list[Field]:
        return [
            Field("seg_id", "(row[0] or None)", TEXT, slot=0),
            *(Field(name, _constant_code(i), TEXT, per_envelope=True) for i, name in enumerate(self.envelope_columns)),
            *(Field(name, _value_code(at), TEXT, slot=at) for at, name in enumerate(self.names, 1)),
        ]

    def bind_schema(self, report: Report, wire: str | None = None) -> None:
        """Set the body's table, from the generated fields and any column list."""
        generated = self.generated_fields()
        if table := listed_table(self.settings, generated, report):
            table.extras, table.wire = f"({table.extras or {}} | reader.overflow(row))", wire
        else:
            others = f"(?!(?:{'|'.join(self.names)})$){self.letter}[0-9]+"
            table = Table(generated, "", others, wire=wire, tag="seg_id")
        self.tables[BODY] = table

    def prepare(self, projection: Projection) -> None:
        super().prepare(projection)
        read = projection.tables.get(BODY, ())
        slots = [field.slot for field in self.tables[BODY].fields if field.name in read and not field.per_envelope]
        if projection.optimise and not (None in slots or projection.extras or projection.wire or projection.wire_rows):
            self.most_splits = max(filter(None, slots), default=0) + 1

    def column_maker(self, receiver: Receiver) -> ColumnMaker:
        return _SegmentColumns(self)

    def message_text(self, message: Envelope, rows: Column) -> str:
        separator = cast(SegmentDialect, message.dialect).element
        return "\n".join(["", *(rows.lines if type(rows) is DelimitedRows else map(separator.join, rows))])

    def overflow(self, row: Row) -> dict[str, str]:
        """The values past the last column."""
        return {self.name_at(at): row[at] for at in range(self.width + 1, len(row)) if row[at]}

    def declare_sections(self, tag: str, report: Report) -> None:
        """Take the sections under `envelope`, which can only show the header with this tag."""
        for name, segment, section in declared(self.settings, "segment", report):
            if segment != tag:
                message = f"source '{self.settings.name}': section `{name}` cannot show the segment {segment}"
                hint = f"only {tag} can be declared: inner headers are sections already, and trailers are checked"
                report.add("E357", message, segment, hint)
            self.declare_section(name, tag, section.fields, report, declared=True)

    def declare_section(self, name: str, tag: str, fields: dict[str, TypeName], report: Report, declared: bool) -> None:
        for field in fields:
            if not re.fullmatch(f"{self.letter}(?!0+$)[0-9]{{1,4}}", field):
                message = f"source '{self.settings.name}': `{field}` is no position of {tag}"
                report.add("E348", message, field, f"the fields are `{self.name_at(1)}`, `{self.name_at(2)}` and so on")
        self._add_section(name, shape_of(fields, segment=tag, declared=declared))

    def supply_section(self, name: str, tag: str) -> None:
        self._add_section(name, SectionShape(dict.fromkeys(self.names, TEXT), declared=False, segment=tag))

    def _add_section(self, name: str, shape: SectionShape) -> None:
        """An inner envelope's section hides an outer one of its name, so a pipeline may read the fields of either."""
        self.shown_by.append((name, shape))
        if outer := self.sections.get(name):
            both = {field: kinds | outer.fields.get(field, kinds) for field, kinds in shape.fields.items()}
            shape = SectionShape({**outer.fields, **both}, outer.declared, outer.segment)
        self.sections[name] = shape

    def section_reader(self, tag: str, source: Input) -> ReadSections | None:
        """A function for the needed sections that a header shows; None if there are none."""
        projection = self.projection.sections
        wanted = [(name, shape) for name, shape in self.shown_by if shape.segment == tag and name in projection]
        if not wanted:
            return None
        read = {name: tuple(field for field in shape.fields if field in projection[name]) for name, shape in wanted}
        read_texts = _text_reader(tuple(read.items()))
        typers = {
            name: SectionTyper(name, shape, projection[name], self.settings)
            for name, shape in wanted
            if any(shape.fields[field] != TEXT for field in read[name])
        }

        def read_typed(values: list[str], where: str) -> dict[str, Section]:
            sections = read_texts(values, where)
            return sections | {name: typer(sections[name], source, where) for name, typer in typers.items()}

        return read_typed if typers else read_texts


class _SegmentColumns(ColumnMaker):
    """A field's `slot` is its place in the segment."""

    def __init__(self, reader: SegmentReader) -> None:
        self.reader, read, table = reader, reader.projection.tables.get(BODY, ()), reader.tables[BODY]
        self.slots = {field.name: field.slot for field in table.fields if field.name in read and field.slot is not None}
        self.gives_extras = reader.projection.extras and not table.extras
        # Few rows stay in the processor's cache, but every batch must pay for a column for each element.
        self.batch_rows = min(800 + 40 * len(self.slots), 2500)

    def columns(self, table: str, rows: Column, positions: Column) -> dict[str, Column]:
        segments = rows if isinstance(rows, TextRows) else TextRows(rows)
        columns = super().columns(table, segments, positions)
        if self.gives_extras and segments.width > self.reader.width + 1:
            columns[EXTRAS] = [self.reader.overflow(row) or None for row in segments]
        elif self.gives_extras:
            columns[EXTRAS] = Shared([None], Runs([len(segments)]))
        return columns | {name: Text(segments, slot) for name, slot in self.slots.items()}


def _value_code(position: int) -> str:
    return f"((row[{position}] or None) if len(row) > {position} else None)"


def _constant_code(index: int) -> str:
    return f"envelope.constants[{index}]"


@lru_cache
def _text_reader(sections: tuple[tuple[str, tuple[str, ...]], ...]) -> ReadSections:
    """Every small message has its sections read, and one expression takes a third of the time of a loop."""
    literal = Module().literal

    def entries(fields: tuple[str, ...]) -> str:
        return ", ".join(f"{literal(field).text}: {_value_code(int(field[1:]))}" for field in fields)

    code = ", ".join(f"{literal(name).text}: {{{entries(fields)}}}" for name, fields in sections)
    function: ReadSections = eval(f"lambda row, where: {{{code}}}")
    return function
