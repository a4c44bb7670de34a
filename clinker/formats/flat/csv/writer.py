"""Writing CSV.

Most cells need no quotes and no escape. So a whole column's text is searched at once, and only if that finds something
are its cells looked at one by one.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from typing import Annotated, Any, Literal

from msgspec import Meta

from clinker.batch import Batch
from clinker.columns import Column, DelimitedRows, Shared, Text, TextRows, Verbatim
from clinker.diagnostics import RecordError, Report
from clinker.formats.decoding.text import check_encoding
from clinker.formats.flat.csv.cells import CellRules
from clinker.formats.flat.csv.widening import Widener
from clinker.formats.records.charsets import NOT_CHARSETS, Charset
from clinker.formats.records.framing import Sections
from clinker.formats.records.pieces import ColumnFormatter, Piece, concatenated
from clinker.formats.records.writer import FRAGMENT_BYTES, FlatWriter, RecordEncoder
from clinker.formats.settings import WriteOptions, WriteSettings
from clinker.formats.writing import Fragments, IncomingDocuments, Layout
from clinker.values import FORMULA_STARTS, Type, cell_texts, escape_formula

# More than a spreadsheet or a database table can have. Past this, the keys of JSON or XML records are data, not names.
_MOST_EXTRA_COLUMNS = 20_000
# Rows are sparse if they have more extra columns than the first number, and fill fewer than one in the second.
_FEW_COLUMNS, _SPARSENESS = 64, 16
# Fewer neighbouring cells than this are cheaper to take from their rows one column at a time.
_FEW_CELLS = 3
_LINE_ENDS = {"lf": "\n", "crlf": "\r\n", "cr": "\r"}


class CsvWriteOptions(WriteOptions, kw_only=True):
    delimiter: Annotated[str, Meta(pattern=r'^[^"\r\n]$', description="one character")] = ","
    line_end: Literal["lf", "crlf", "cr"] = "lf"
    encoding: str | None = None


class CsvWriter(FlatWriter):
    Options = CsvWriteOptions
    honours = frozenset({"escape_formulas", "join_values"})
    joins_lists = True
    takes_text = True
    part_extension = ".csv"

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        super().__init__(settings, layout, incoming, report)
        self.delimiter, self.line_end = str(self.options.delimiter), _LINE_ENDS[self.options.line_end]
        self.rules = CellRules(settings, report)
        # Extras have no type. They can be arrays if a source nests its values, or the pipeline emitted them.
        has_arrays = layout.extras and bool(layout.emitted or incoming.formats & {"json", "xml"})
        self.rejects_rows = not self.framed and (has_arrays or any(Type.ARRAY in kinds for _, kinds in layout.columns))
        if self.options.encoding is not None:
            self._choose_charset(report)
            # Rows then bring their positions through a sort or a `split`, for the error to name.
            self.rejects_rows |= not (self.framed or self.charset.name.startswith("utf"))
        self.most_extra_columns = _MOST_EXTRA_COLUMNS if incoming.formats & {"json", "xml"} else None
        self.names_rows = settings.include_header and (not self.framed or settings.has("include_header"))
        self._special = re.compile(f'[{re.escape(self.delimiter)}"\r\n]')

    def _choose_charset(self, report: Report) -> None:
        check_encoding(self.settings, report)
        name, at, label = self.options.encoding, self.options.at("encoding"), f"output '{self.settings.name}'"
        if name in NOT_CHARSETS:
            report.add("E005", f"{label}: `{name}` is not a character set", at, "name one, such as `cp1252`")
        elif name:
            self.charset = Charset(name)
            try:
                self.charset.encode(self.delimiter)
            except RecordError as error:
                report.add("E005", f"{label}: for the delimiter, {error.message}", at)

    def record_encoder(self, fragments: Fragments | None) -> RecordEncoder:
        return _CsvEncoder(self)

    def prefix(self, extra_columns: tuple[str, ...], *, repeated: bool) -> str:
        return "" if self.framed or repeated else self.names_row(extra_columns)

    def names_row(self, extra_columns: Iterable[str]) -> str:
        names = [*(name for name, _ in self.layout.columns), *extra_columns]
        if not names or not self.names_rows:
            return ""
        return self.line(map(escape_formula, names) if self.settings.escape_formulas else names)

    def quoted(self, cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"' if self._special.search(cell) else cell

    def line(self, cells: Iterable[str]) -> str:
        return (self.delimiter.join(map(self.quoted, cells)) or '""') + self.line_end

    def widen(self, fragment: bytes, note: Any, had: tuple[str, ...], wanted: tuple[str, ...]) -> Iterator[str]:
        widener, position = Widener(self.delimiter, self.line_end, len(self.layout.columns), had, wanted), 0
        decode = self.charset.decode
        for start, end, opening in note["frames"]:
            yield from widener.pieces(decode(fragment[position:start]))
            frame, position = decode(fragment[start:end]), end
            yield frame.removesuffix(self.names_row(had)) + self.names_row(wanted) if opening else frame
        yield from widener.pieces(decode(fragment[position:]))


class _CsvEncoder(RecordEncoder, ColumnFormatter):
    """Each column's text starts with the delimiter, unless it is the first."""

    text_forms = Text, Verbatim

    def __init__(self, writer: CsvWriter) -> None:
        self.writer, self.delimiter, self.escapes = writer, writer.delimiter, writer.settings.escape_formulas
        self.columns = writer.layout.columns
        style = "csv", self.delimiter, self.escapes, repr(writer.settings.join_values)
        super().__init__([name for name, _ in self.columns], style)

    def rows_at_once(self, batch: Batch) -> int:
        return FRAGMENT_BYTES // (len(self.columns) + len(self._with_new_columns(self._extras(batch))) + 1) + 1

    def _extras(self, batch: Batch) -> list[dict[str, Any]]:
        extras = batch.columns[len(self.columns)] if self.writer.layout.extras else ()
        return [] if type(extras) is Shared and not any(extras.source) else list(filter(None, extras))

    def _with_new_columns(self, extras: list[dict[str, Any]]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(chain(self.extra_columns, *extras))) if extras else self.extra_columns

    def records(self, batch: Batch) -> list[Piece]:
        fixed, filled = len(self.columns), self._extras(batch)
        pieces, names = self._declared(batch.columns[:fixed]), self._with_new_columns(filled)
        if len(names) > _FEW_COLUMNS and sum(map(len, filled)) * _SPARSENESS < batch.size * len(names):
            pieces.append(self._sparse(batch.columns[fixed], names))
        else:
            for number, name in enumerate(names, fixed):
                values = [fields.get(name) if fields else None for fields in batch.columns[fixed]]
                pieces += self.delimiter * bool(number), self._texts(name, Type.ANY, values)
        self.extra_columns = names
        if fixed + len(names) <= 1:  # An empty line would be no record.
            pieces = [[text or '""' for text in concatenated(pieces, batch.size)]]
        return [*pieces, self.writer.line_end]

    def _declared(self, columns: list[Any]) -> list[Piece]:
        """Other columns usually stand between a segment's tag and its elements. They are spliced into its text."""
        slots = [column.slot if type(column) is Text else None for column in columns]
        tag, first = (slots.index(slot) if slot in slots else len(slots) for slot in (0, 1))
        rows = columns[tag].source if tag < first - 1 < len(slots) - 1 else None
        cells = [columns[tag]] if type(rows) is DelimitedRows and all(rows.separators) else []
        for column in columns[first:] if cells else ():
            if type(column) is not Text or column.source is not rows or column.slot != len(cells):
                break
            cells.append(column)
        if rows is None or len(cells) < max(rows.width, _FEW_CELLS):
            return self.pieces(columns)
        between = concatenated([*self.pieces(columns[tag + 1 : first], tag + 1), self.delimiter], rows.size)
        if not (spliced := self._joined_cells(0, len(cells), rows, between)):
            return self.pieces(columns)
        stop = first + len(cells) - 1
        return [*self.pieces(columns[:tag]), self.delimiter * bool(tag), *spliced, *self.pieces(columns[stop:], stop)]

    def _sparse(self, extras: Column, names: tuple[str, ...]) -> list[str]:
        """The extra columns of each row, looking only at the cells that it fills."""
        writer = self.writer
        # How many delimiters stand before each cell.
        places = {name: place for place, name in enumerate(names, bool(self.columns))}

        def line(fields: dict[str, Any]) -> str:
            cells = sorted((places[name], writer.quoted(writer.rules.text(name, fields[name]))) for name in fields)
            texts, before = list[str](), 0
            for place, text in [*cells, (places[names[-1]], "")]:
                texts += self.delimiter * (place - before), text
                before = place
            return "".join(texts)

        return [line(fields or {}) for fields in extras]

    def values(self, first: int, columns: list[Column]) -> list[Piece]:
        pieces: list[Piece] = []
        for number, column in enumerate(columns, first):
            pieces += self.delimiter * bool(number), self._texts(*self.columns[number], column)
        return pieces

    def _texts(self, name: str, kinds: Type, column: Column) -> Piece:
        if isinstance(column, Text):
            rows = column.source
            if type(rows) is DelimitedRows and not rows.is_split and (column.slot or 0) >= rows.width:
                return ""
            texts = column.texts()
        elif kinds == Type.ANY and set(map(type, column)) <= {str, type(None)}:
            texts = cell_texts(column, Type.STRING | Type.NULL)
        elif kinds & (Type.ARRAY | Type.MAP) or (
            self.escapes and Type.STRING in kinds and kinds.present != Type.STRING
        ):
            return [self.writer.quoted(self.writer.rules.text(name, value)) for value in column]
        else:
            texts = cell_texts(column, kinds)
        together = "".join(texts)
        if self.escapes and Type.STRING in kinds and _formula_starts("\n".join(["", *texts]), "\n"):
            texts = list(map(escape_formula, texts))
            together = "".join(texts)
        return list(map(self.writer.quoted, texts)) if _holds_any(together, f'{self.delimiter}"\r\n') else texts

    def cells(self, first: int, columns: list[Any], rows: TextRows) -> list[Piece]:
        start = columns[0].slot
        is_worth_joining = len(columns) >= _FEW_CELLS or (not start and len(columns) >= rows.width)
        joined = self._joined_cells(start, start + len(columns), rows) if is_worth_joining else None
        return [self.delimiter * bool(first), *joined] if joined else self.values(first, columns)

    def _joined_cells(self, start: int, stop: int, rows: TextRows, between: Column = ()) -> list[Piece] | None:
        """Each row's cells as one text, and then the delimiters of the cells that it lacks.

        `between` takes the place of each row's first delimiter. None in the rare case that the rows cannot be joined.
        """
        if not (joined := rows.joined(start, stop)):
            return None
        delimiter, (text, (separator, terminator, _)) = self.delimiter, joined
        lines = text[1:].replace(separator, delimiter).split(terminator)
        if len(lines) != rows.size or delimiter == terminator:
            return None
        if between:
            lines = list(map(str.replace, lines, repeat(delimiter), between, repeat(1)))
        marks = [mark for mark in f'{delimiter}"\r\n' if mark not in (separator, terminator) and mark in text]
        marks += _formula_starts(text, separator + terminator) if self.escapes else []
        for row, line in _lines_with(marks, text, terminator):
            cells = map(escape_formula, line.split(separator)) if self.escapes else line.split(separator)
            head, *others = map(self.writer.quoted, cells)
            lines[row] = head + (between[row] if between else delimiter * bool(others)) + delimiter.join(others)
        padding = [delimiter * (stop - min(max(width, start + 1), stop)) for width in range(1, rows.width + 1)]
        return [lines, padding[rows.width - 1] if rows.is_even else Shared(padding, rows.separators)]

    def open_frame(self, header: Sections) -> str:
        return self._section_rows(header) + self.writer.names_row(self.extra_columns)

    def close_frame(self, footer: Sections) -> str:
        return self._section_rows(footer)

    def _section_rows(self, sections: Sections) -> str:
        rows: list[list[str]] = []
        for name, section in sections.items():
            cells = [self.writer.rules.text(field, value) for field, value in section.items()]
            if name or not rows:
                rows.append(cells)
            else:  # The record count, which joins the last section.
                rows[-1] += cells
        return "".join(self.writer.line(cells) for cells in rows if cells)


def _formula_starts(text: str, cell_starts: str) -> list[str]:
    """What shows, in some joined cells, that one may be a formula. One character is found faster, so it comes first."""
    marks = [mark for mark in FORMULA_STARTS if mark not in cell_starts and mark in text]
    return [start + mark for mark in marks for start in cell_starts if start + mark in text]


def _lines_with(marks: list[str], text: str, terminator: str) -> Iterator[tuple[int, str]]:
    """The numbers and texts of the rows that hold any of the marks."""
    row, counted = -1, 0
    for found in (
        re.finditer(f"(?:{'|'.join(map(re.escape, marks))})[^{re.escape(terminator)}]*", text) if marks else ()
    ):
        start = text.rindex(terminator, 0, found.start() + 1) + 1
        row, counted = row + text.count(terminator, counted, start), start
        yield row, text[start : found.end()]


def _holds_any(text: str, characters: str) -> bool:
    return any(map(text.__contains__, characters))
