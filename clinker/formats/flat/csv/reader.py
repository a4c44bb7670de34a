"""Reading CSV, with one type of record or with several.

A plain file's row is pushed as the cells of the declared columns, in schema order, and then the undeclared cells, whose
names are the envelope's `constants`. Most files are in that order already, so their rows are pushed as they were split.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, compress
from operator import itemgetter
from typing import Annotated, Any

from msgspec import Meta

from clinker.columns import Column, DelimitedRows, Lazy, Runs, Shared
from clinker.diagnostics import Report, shown
from clinker.documents import DOCUMENT, Dialect, Envelope, Row
from clinker.formats.bookmarks import Bookmark, Whole
from clinker.formats.decoding.text import TextFile
from clinker.formats.flat.csv.footer import FOOTERS, check_labels, warn_of_footers, without_footer
from clinker.formats.flat.csv.header import FileStart, find_start, padded_widths
from clinker.formats.flat.csv.rows import CsvSyntax, RowSplitter, is_blank, read_rows
from clinker.formats.flat.lines import (
    LineOptions,
    LineReader,
    NumberedRecords,
    Rejection,
    is_multi_record,
    malformed,
    push_document,
    warn,
)
from clinker.formats.flat.multi_record import FieldAccess, RecordFile, RecordSchema
from clinker.formats.flat.padding import unpadded
from clinker.formats.flat.parts import FilePart, scout_lines
from clinker.formats.reading import BODY, EXTRAS, ConvertRows, Input, Reader, Receiver, Rehearsal, Table
from clinker.formats.schema.binding import bound_fields, hidden_names, refuse_envelope, refuse_hidden
from clinker.formats.schema.by_column import ColumnConverter
from clinker.formats.schema.declarations import Declaration
from clinker.formats.schema.names import columns_named, missing_column_warnings, positions_by_name, positions_in_order
from clinker.formats.settings import Conventions, ReadSettings, RecordType, SchemaMap
from clinker.values import Type

Character = Annotated[str, Meta(pattern=r"^[^\r\n]$", description="one character")]

# Short rows are padded to the header's width, so under a wide header fewer are taken at a time.
_MOST_CELLS_AT_ONCE = 1 << 19
_MOST_NAMED = 20
# The keys of `FilePart.notes`: the line of the first row of empty cells, whether that has been reported, and whether
# the header's return has.
_EMPTY_LINE, _EMPTY, _HEADER = "empty line", "empty", "header"


class CsvOptions(LineOptions, kw_only=True):
    conventions = Conventions(only_text=True, is_flat=True, escapes_values=True)

    delimiter: Character | None = None
    quote_char: Character = '"'
    has_header: bool = True
    footer_rows: list[str] = []


class DelimitedReader(LineReader):
    """The base of the plain and the multi-record CSV reader."""

    Options = CsvOptions
    options: CsvOptions

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        self.syntax = CsvSyntax(str(self.options.delimiter or ","), str(self.options.quote_char), self.skips)
        if self.syntax.delimiter == self.syntax.quote:
            report.add("E005", f"{self.label}: `delimiter` and `quote_char` must differ", self.options.at())
        check_labels(self.options.footer_rows, self.label, report)

    def above_footer(self, batches: Iterator[NumberedRecords], receiver: Receiver) -> Iterator[NumberedRecords]:
        labels = self.options.footer_rows
        return without_footer(batches, labels, partial(receiver.tally, FOOTERS)) if labels else batches

    def closing_warnings(self, tallies: Mapping[str, Counter[str]], report: Report) -> None:
        warn_of_footers(tallies, self.label, report)


class CsvDialect(Dialect, frozen=True):
    format = "csv"
    columns: list[str]

    def column_names(self) -> list[str]:
        return self.columns


class CsvReader(DelimitedReader):
    unknown_section = None
    finds_columns = True

    @classmethod
    def create(cls, settings: ReadSettings, report: Report) -> Reader:
        if is_multi_record(settings):
            return TaggedCsvReader(settings, report)
        return cls(settings, report)

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        refuse_envelope(settings, report)
        columns = self.columns or []
        self.fields = [column.field for column in columns]
        if self.columns is None:
            every_field = "dict(zip(envelope.constants, row))"
            self.tables[BODY] = Table([], every_field, open=Type.STRING | Type.NULL, all_named=True)
        else:
            extras = f"(dict(zip(envelope.constants, row[{len(columns)}:])) if envelope.constants else None)"
            self.tables[BODY] = Table(bound_fields(columns, lambda index, _: f"row[{index}]"), extras, by_column=True)

    def converter(self, table: str) -> ConvertRows:
        converters = [ColumnConverter(column, self.settings) for column in self.columns or []]
        names, width = [str(column.name) for column in self.columns or []], len(converters)

        def convert(rows: Column, envelopes: Shared) -> dict[str, Column]:
            columns = {name: each(rows, slot) for slot, (name, each) in enumerate(zip(names, converters, strict=True))}
            if not any(envelope.constants for envelope in envelopes.source):
                return columns | {EXTRAS: Shared([None], Runs([len(rows)]))}
            pairs = zip(envelopes, rows, strict=True)
            extras = (
                dict(zip(each.constants, row[width:], strict=False)) if each.constants else None for each, row in pairs
            )
            return columns | {EXTRAS: Lazy(len(rows), lambda: extras)}

        return convert

    def kept_whole(self) -> tuple[Whole, str]:
        if self.options.footer_rows:
            return Whole.FILES, "`footer_rows` are only known at a file's end"
        return super().kept_whole()

    def scout(self, source: Input, whole: Whole) -> Bookmark | None:
        return scout_lines(source, self.syntax.quote.encode() * self.syntax.quote.isascii(), self.options.has_header)

    def read_text(self, text: TextFile, part: FilePart) -> None:
        if found := self._start(text, part):
            layout, rest = found
            records = layout.in_parts(self.above_footer(rest, part.receiver))
            envelope = Envelope(DOCUMENT, part.location, constants=layout.extras)
            if self.columns is None:
                envelope.dialect = CsvDialect(list(dict.fromkeys(layout.names[: layout.named])))
            push_document(envelope, map(layout.arrange, records), part.receiver)

    def columns_in(self, source: Input) -> dict[str, Declaration]:
        with source.open() as file:
            found = self._start(TextFile(source, file, self.options.encoding), FilePart(source, Rehearsal()))
        return dict.fromkeys(found[0].names[: found[0].named], Declaration("string")) if found else {}

    def _start(self, text: TextFile, part: FilePart) -> "tuple[_ColumnPositions, Iterator[NumberedRecords]] | None":
        """A file's columns, and the part's rows below the header. None if it is blank."""
        has_header, limit, is_resumed = self.options.has_header, self.options.max_record_bytes, part.source.resumed
        found = self._find_start(text.head)
        splitter = RowSplitter(text, found.syntax, limit, None if is_resumed else part)
        batches = splitter.rows(found.header_line if has_header else found.first_line)
        for numbers, rows in batches:
            start = next((index for index, row in enumerate(rows) if self._may_be_first(row)), None)
            if start is None:
                continue
            layout = _ColumnPositions(self, rows[start], part, numbers[start])
            if has_header:
                layout.allow_padding(padded_widths(text.head, found.syntax, numbers[start], layout.width))
            if is_resumed:
                splitter = RowSplitter(text, found.syntax, limit, part)
            if self.projection.optimise and layout.named == layout.width > 1 and not self.options.footer_rows:
                splitter.width, splitter.is_ordinary = layout.width, layout.is_ordinary
            rest = numbers[start + has_header :], rows[start + has_header :]
            return layout, splitter.rows(1) if is_resumed else chain([rest], batches)
        return None

    def _may_be_first(self, row: list[str]) -> bool:
        return not is_blank(row) or (row == [""] and not self.options.has_header and len(self.fields) <= 1)

    def _find_start(self, head: str) -> FileStart:
        guess = self.options.delimiter is None
        if self.options.has_header:
            return find_start(head, self.syntax, self._header_fit if self.fields else None, guess=guess)
        return find_start(head, self.syntax, self._width_fit, guess=guess and len(self.fields) > 1, rows=1)

    def _width_fit(self, row: list[str]) -> int:
        """Without a header, only the number of cells shows whether `;` or `,` delimits `a;1,5;b`."""
        return min(len(row), max(positions_in_order(self.fields), default=0) + 1)

    def _header_fit(self, row: list[str]) -> int:
        return columns_named(self.columns or [], [cell.strip() for cell in row])


class _ColumnPositions:
    """Where one file keeps each column, going by its first row."""

    def __init__(self, reader: CsvReader, first: list[str], part: FilePart, line: int) -> None:
        self.reader, self.line, self.warn = reader, line, partial(warn, part.receiver, source := part.source)
        self.notes = part.notes
        # Kept to warn, once, if the header comes again, as in files joined end to end. A single cell could be data.
        self.header = first if reader.options.has_header and len(first) > 1 and _HEADER not in self.notes else None
        self.width = self.named = len(first)
        # The length of this file's rows, if they end in more delimiters than its header does.
        self.padded_width = 0
        self.positions: list[int | None]
        if reader.options.has_header:
            self.names = [cell.strip() or f"col_{position}" for position, cell in enumerate(first)]
            self.positions = positions_by_name(reader.fields, self.names)
            # Spreadsheets save unnamed trailing columns that were once in use. These exist only in rows that fill them.
            while not first[self.named - 1].strip() and self.named - 1 not in self.positions:
                self.named -= 1
        else:
            self.names = [f"col_{position}" for position in range(self.width)]
            self.positions = [at if at < self.width else None for at in positions_in_order(reader.fields)]
        bound = {self.names[at] for at in self.positions if at is not None}
        others = [at for at, name in enumerate(self.names) if name not in bound]
        self.extras = [self.names[at] for at in others]
        refuse_hidden(hidden_names(reader.columns or []), self.extras, source, f"line {line}")
        # A missing column reads a None that is put at the end of the row.
        self.picks = [*(-1 if at is None else at for at in self.positions), *others]
        self._check_names()

    def _check_names(self) -> None:
        if repeated := [name for name, times in Counter(self.names).items() if times > 1]:
            names = ", ".join(map(shown, repeated[:_MOST_NAMED])) + ", ..." * (len(repeated) > _MOST_NAMED)
            hint = "rename them, or read by position with `has_header: false` and a `skip_pattern` for the header"
            self.warn(self.line, f"the header repeats {names}, and only the last column of a name is read", hint)
        hint = "check `source_name`, `options.delimiter` and `options.has_header`"
        for warning in missing_column_warnings(self.reader.columns or [], self.positions, self.extras, hint):
            self.warn(self.line, *warning)

    def allow_padding(self, widths: list[int]) -> None:
        self.padded_width = max(widths, key=widths.count, default=0)
        if len(widths) == 1:
            message = "the first record has more cells than the header, but they are empty, so it is read"
            self.warn(self.line, message, "check that no cell holds the delimiter without quotes")

    def is_ordinary(self, rows: DelimitedRows) -> bool:
        """Whether some rows of the right width need none of the checks below."""
        separator, terminator, _ = rows.delimiters
        odd = [separator * (self.width - 1), *[separator.join(self.header or ())] * bool(self.header)]
        text, awaits_warning = rows.text + terminator, self._unreported_line
        return not awaits_warning and not any(f"{terminator}{row}{terminator}" in text for row in odd)

    @property
    def _unreported_line(self) -> int:
        return 0 if _EMPTY in self.notes else int(self.notes.get(_EMPTY_LINE, 0))

    def in_parts(self, batches: Iterable[NumberedRecords]) -> Iterator[NumberedRecords]:
        step = _MOST_CELLS_AT_ONCE // self.width
        for batch in batches:
            if type(batch[1]) is not list:
                yield batch
                continue
            lines, rows = self._without_empty_rows(batch)
            self._warn_of_oddities(lines, rows)
            yield from (
                (lines[start : start + step], rows[start : start + step]) for start in range(0, len(rows), step)
            )

    def _without_empty_rows(self, batch: NumberedRecords) -> NumberedRecords:
        """Without the rows whose cells are all empty. Where there is one column, `""` is how a null is written."""
        lines, rows = batch
        if not all(map(any, rows)):
            kept = [any(row) or len(row) == self.width == 1 for row in rows]
            if not all(kept):
                self.notes.setdefault(_EMPTY_LINE, lines[kept.index(False)])
            lines, rows = list(compress(lines, kept)), list(compress(rows, kept))
        return lines, rows

    def _warn_of_oddities(self, lines: Sequence[int], rows: list[list[str]]) -> None:
        """In the order of their lines, so that it does not depend on the batches."""
        found: list[tuple[int, str, str]] = []
        # Empty rows at the end are a spreadsheet's unused rows. One between records may be data, so it gets a warning.
        if (line := self._unreported_line) and not all(map(is_blank, rows[bisect(lines, line) :])):
            found.append((line, "this row has only empty cells, and all such rows are skipped", ""))
            self.notes[_EMPTY] = True
        if self.header and self.header in rows:
            hint = "split the file, or filter such rows out"
            found.append((lines[rows.index(self.header)], "the header comes again, and is read as a record", hint))
            self.header, self.notes[_HEADER] = None, True
        for warning in sorted(found):
            self.warn(*warning)

    def arrange(self, batch: NumberedRecords) -> tuple[list[Row], list[Rejection]]:
        rows = batch[1]
        if isinstance(rows, DelimitedRows):
            return self._picked(rows), []
        rejections: list[Rejection] = []
        if set(map(len, rows)) != {self.width}:
            rows, rejections = self._padded_to_width(batch)
        if self.picks != list(range(self.width)):
            if -1 in self.picks:
                rows = [[*row, None] for row in rows]
            pick = itemgetter(*self.picks)
            rows = list(map(pick, rows)) if len(self.picks) > 1 else [(pick(row),) for row in rows]
        if self.named < self.width:
            rows = list(map(self._without_unused, rows))
        return rows, rejections

    def _picked(self, rows: DelimitedRows) -> Any:
        if self.picks == list(range(self.width)):
            return rows
        return list(zip(*([None] * rows.size if at < 0 else rows.cells(at, "") for at in self.picks), strict=True))

    def _padded_to_width(self, batch: NumberedRecords) -> tuple[list[Row], list[Rejection]]:
        rows: list[Row] = []
        rejections: list[Rejection] = []
        for line, row in zip(*batch, strict=True):
            if len(row) != self.width and is_blank(row):
                continue
            is_padded = len(row) == self.padded_width and is_blank(row[self.width :])
            if not (self.named <= len(row) <= self.width or is_padded):
                rejections.append(self._ragged(len(rows), line, row))
            rows.append(row if len(row) == self.width else (row + [""] * self.width)[: self.width])
        return rows, rejections

    def _ragged(self, index: int, line: int, row: list[str]) -> Rejection:
        first = "header" if self.reader.options.has_header else "first row"
        message = f"line {line} has {len(row)} cell{'s' * (len(row) != 1)}, but the {first} has {self.width}"
        hint = (
            "a cell that holds the delimiter needs quotes; `options.skip_pattern` passes over lines that are not data"
        )
        names = chain(self.names, (f"col_{position}" for position in range(self.width, len(row))))
        return index, malformed(message, hint), dict(zip(names, row, strict=False))

    def _without_unused(self, row: Row) -> Row:
        end, least = len(row), len(row) - (self.width - self.named)
        while end > least and not row[end - 1]:
            end -= 1
        return row[:end]


def _cell(position: int) -> str:
    return f"(row[{position}] if len(row) > {position} else '')"


class TaggedCsvReader(DelimitedReader):
    """Reads multi-record CSV, in which one cell of each row, its tag, gives the row's type."""

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        assert isinstance(settings.schema, SchemaMap)
        self.tag_at = self._find_discriminator(settings.schema, report)
        access = {str(record.id): self._field_access(record, report) for record in settings.schema.records}
        self.schema = RecordSchema(settings, f"{_cell(self.tag_at)}.strip()", access, report)
        self.tables[BODY], self.sections = self.schema.table(), self.schema.sections

    def _find_discriminator(self, schema: SchemaMap, report: Report) -> int:
        given = schema.discriminator
        if given is None or given.field is None or given.has("start") or given.has("width"):
            message = f"{self.label}: multi-record CSV needs `discriminator: {{field: NAME}}`"
            report.add("E005", message, schema.at("discriminator"))
            return 0
        shared = None
        for record in schema.records:
            position = next((at for at, column in enumerate(record.columns) if column.field == given.field), None)
            shared = position if shared is None else shared
            if position is None or position != shared:
                message = f"{self.label}: `{given.field}` must stand at the same position in every record type"
                report.add("E005", message, record.at("columns"))
        return shared or 0

    def _field_access(self, record: RecordType, report: Report) -> FieldAccess:
        for column in record.columns:
            for key in filter(column.has, ("start", "width", "end")):
                report.add("E005", f"{self.label}: `{key}` is for fixed-width columns", column.at(key))
        return FieldAccess({str(column.name): unpadded(_cell(at), column) for at, column in enumerate(record.columns)})

    def read_text(self, text: TextFile, part: FilePart) -> None:
        receiver = part.receiver
        start = find_start(text.head, self.syntax, self._is_tagged, guess=self.options.delimiter is None)
        batches = read_rows(text, start.syntax, self.options.max_record_bytes, start.first_line)
        records = self._records(self.above_footer(batches, receiver))
        records = self._watching_widths(records, partial(warn, receiver, text.source))
        RecordFile(self.schema, self.projection, text.source, receiver).read(records)

    def _is_tagged(self, row: list[str]) -> bool:
        return len(row) > self.tag_at and row[self.tag_at].strip() in self.schema.by_tag

    def _records(self, batches: Iterator[NumberedRecords]) -> Iterator[NumberedRecords]:
        """Leave out blank rows, and a first row that has no tag and so names the columns."""
        may_be_names = self.options.has_header
        for lines, rows in batches:
            filled = list(map(str.strip, map("".join, rows)))
            lines, rows = list(compress(lines, filled)), list(compress(rows, filled))
            if rows and may_be_names:
                may_be_names = False
                if not self._is_tagged(rows[0]):
                    lines, rows = lines[1:], rows[1:]
            if rows:
                yield lines, rows

    def _watching_widths(
        self, batches: Iterator[NumberedRecords], warn: Callable[[int, str, str], None]
    ) -> Iterator[NumberedRecords]:
        """A type may leave its last cells undeclared. But if only some rows have more, their cells may have shifted."""
        widths = {tag: len(record.columns) for tag, record in self.schema.by_tag.items()}
        at, fitting, overlong = self.tag_at, set[str](), dict[str, int]()
        for batch in batches:
            for line, row in zip(*batch, strict=True):
                if len(row) > at and (width := widths.get(tag := row[at].strip())):
                    if len(row) > width and not is_blank(row[width:]):
                        overlong.setdefault(tag, line)
                    else:
                        fitting.add(tag)
            yield batch
        for tag, line in overlong.items():
            if tag in fitting:
                message = f"this `{tag}` row has more than the {widths[tag]} cells declared, and the rest are ignored"
                warn(line, message, "a cell that holds the delimiter needs quotes")
