"""What the JSON and XML readers share: a file is one document, whose records become rows.

Without a schema, a row is the dict of its fields by dotted name. With one, it is the values of the declared columns,
and then a dict of the other fields, or None.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any, ClassVar, NamedTuple

from clinker.batch import BATCH_ROWS
from clinker.diagnostics import DataError, RecordError, Report
from clinker.documents import DOCUMENT, Envelope
from clinker.formats.bookmarks import Bookmark
from clinker.formats.decoding.text import Utf8File, check_encoding
from clinker.formats.flat.lines import Rejection, push_document
from clinker.formats.flat.parts import FilePart
from clinker.formats.nested.columns import Batch, Columns
from clinker.formats.nested.flattening import Fields, Flattener
from clinker.formats.reading import BODY, Input, Reader, Receiver, Table
from clinker.formats.schema.binding import bound_fields, declared_columns, hidden_names, refuse_hidden
from clinker.formats.schema.sections import SectionTyper
from clinker.formats.settings import ReadSettings
from clinker.values import Type


class BadRecord(NamedTuple):
    """Stands in a batch for a record that costs only itself. `fields` is what its dead letter shows."""

    error: RecordError
    fields: Fields


# A file's sections, not yet typed, and its records.
Contents = tuple[Mapping[str, Fields], Iterable[Batch]]


class NestedReader(Reader):
    # The type of a field when there is no schema.
    open_type: ClassVar[Type]
    # False for a caller that takes the records of `contents` as they are, nested.
    flattens = True

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        check_encoding(settings, report)
        self.label = f"source '{settings.name}'"
        columns = declared_columns(settings, report)
        self.has_schema, self.columns = columns is not None, columns or []
        self.fields = [column.field for column in self.columns]
        self.known, self.hidden = frozenset(self.fields), hidden_names(self.columns)
        if columns is None:
            self.tables[BODY] = Table([], "row", open=self.open_type)
        else:
            fields = bound_fields(columns, lambda index, _: f"row[{index}]")
            self.tables[BODY] = Table(fields, f"row[{len(columns)}]")

    def needed_sections(self) -> dict[str, list[str]]:
        """The fields that the pipeline reads, by section."""
        needed = self.projection.sections
        shapes = ((name, shape) for name, shape in self.sections.items() if name in needed)
        return {name: [field for field in shape.fields if field in needed[name]] for name, shape in shapes}

    def warn_of_conflicts(self, conflicts: Mapping[str, str], source: Input, receiver: Receiver) -> None:
        """`conflicts` says, by section, how the file gives it more than one value."""
        hint = "a section has one value for the whole file; `clinker explain W407` shows how to read what repeats"
        for name in filter(conflicts.__contains__, self.sections):
            receiver.warn("W407", f"{source.name}: section `{name}` {conflicts[name]}", hint)

    @abstractmethod
    def contents(self, file: Utf8File, part: FilePart) -> Contents: ...

    @abstractmethod
    def flattener(self) -> Flattener: ...

    def read(self, source: Input, receiver: Receiver) -> Bookmark | None:
        file = Utf8File(source, self.options.encoding)
        if file.is_blank():
            return None
        found, records = self.contents(file, part := FilePart(source, receiver))
        sections = {
            name: SectionTyper(name, shape, self.projection.sections[name], self.settings)(found[name], source)
            for name, shape in self.sections.items()
            if name in found
        }
        batches = self._batches(records, source, part.location.records)
        push_document(Envelope(DOCUMENT, part.location, sections), batches, receiver)
        return part.end

    def _batches(
        self, batches: Iterable[Batch], source: Input, count: int
    ) -> Iterator[tuple[list[Any], list[Rejection]]]:
        """`count` records precede these."""
        flattener = self.flattener()
        for batch in batches:
            if isinstance(batch, Columns) and self.hidden.isdisjoint(batch.values):
                rows = batch.rows(self.fields, with_extras=self.projection.extras) if self.has_schema else list(batch)
                yield from ((part, []) for _, part in _in_parts(rows))
            else:
                for start, records in _in_parts(list(batch)):
                    if flattener.are_rows(records) and (not self.hidden or all(map(self.hidden.isdisjoint, records))):
                        yield self._arranged(records), []
                    else:
                        flattened = self._flattened(records, count + start, flattener, source)
                        yield from ((self._arranged(rows), rejections) for rows, rejections in flattened)
            count += len(batch)

    def _arranged(self, rows: list[Fields]) -> list[Any]:
        """Takes the declared fields out of the rows."""
        if not self.has_schema:
            return rows
        values = {field: list(map(dict.pop, rows, repeat(field), repeat(None))) for field in self.known}
        extras = [row or None for row in rows] if self.projection.extras and any(rows) else repeat(None, len(rows))
        return list(zip(*map(values.__getitem__, self.fields), extras, strict=True))

    def _flattened(
        self, records: list[Any], before: int, flattener: Flattener, source: Input
    ) -> Iterator[tuple[list[Any], list[Rejection]]]:
        rows: list[Any] = []
        rejections: list[Rejection] = []
        try:
            for number, record in enumerate(records, before + 1):
                if type(record) is BadRecord:
                    rejections.append((len(rows), *record))
                    rows.append({})
                    continue
                for row in self._rows(record, number, flattener, source):
                    rows.append(row)
                    if len(rows) >= BATCH_ROWS:
                        yield rows, rejections
                        rows, rejections = [], []
        except DataError:
            yield rows, rejections  # One of these may fail too, and it comes first.
            raise
        yield rows, rejections

    def _rows(self, record: Fields, number: int, flattener: Flattener, source: Input) -> Iterator[Fields]:
        try:
            for row in flattener.rows(record):
                if self.hidden:
                    refuse_hidden(self.hidden, row, source, f"record {number}")
                yield row
        except RecordError as error:
            raise source.error(f"record {number}", error.message, error.hint) from None


def _in_parts(items: list[Any]) -> Iterator[tuple[int, list[Any]]]:
    return ((start, items[start : start + BATCH_ROWS]) for start in range(0, len(items), BATCH_ROWS))
