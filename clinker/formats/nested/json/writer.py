"""Writing JSON and NDJSON.

msgspec encodes. It would write NaN as null, and has other forms than ours for decimals and date-times, so values of
those types are put in their final form first.
"""

import math
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache
from itertools import chain, starmap
from operator import itemgetter
from typing import Any, Literal

import msgspec

from clinker.batch import Batch
from clinker.columns import Column, Text, TextRows
from clinker.diagnostics import RecordError, Report, shown
from clinker.formats.nested import dotted
from clinker.formats.records.charsets import encoded
from clinker.formats.records.framing import Sections
from clinker.formats.records.pieces import ColumnFormatter, Piece, concatenated
from clinker.formats.records.writer import FlatWriter, RecordEncoder
from clinker.formats.settings import WriteOptions, WriteSettings
from clinker.formats.writing import Fragments, IncomingDocuments, Layout
from clinker.values import JsonNumber, Type, cell_text, cell_texts

_READY_CLASSES = frozenset({type(None), bool, int, str, date})
_READY_TYPES = Type.NULL | Type.BOOL | Type.INT | Type.STRING | Type.DATE


class JsonWriteOptions(WriteOptions, kw_only=True):
    format: Literal["array", "ndjson"] = "array"
    pretty: bool = False


class JsonWriter(FlatWriter):
    Options = JsonWriteOptions
    takes_text = True
    inner_separator = ","

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        super().__init__(settings, layout, incoming, report)
        self.is_array = self.options.format == "array"
        self.separator = "," if self.is_array else ""
        self.part_extension = "" if self.is_array else ".ndjson"
        dotted.check_names(self, report)
        if self.options.pretty and not self.is_array:
            message = f"output '{settings.name}': `pretty` has no effect on NDJSON, which has one line for each record"
            report.add("W005", message, self.options.at("pretty"))

    def record_encoder(self, fragments: Fragments | None) -> RecordEncoder:
        return _JsonEncoder(self)

    def prefix(self, extra_columns: tuple[str, ...], *, repeated: bool) -> str:
        return "[" if self.is_array else ""

    def suffix(self, *, empty: bool) -> str:
        return "" if not self.is_array else "]\n" if empty else "\n]\n"


class _JsonEncoder(RecordEncoder, ColumnFormatter):
    """Each field's text starts with a comma, which the first one that a record has then loses."""

    def __init__(self, writer: JsonWriter) -> None:
        self.writer, self.layout = writer, writer.layout
        self.keep_nulls = writer.settings.preserve_nulls
        self.pretty = writer.options.pretty and writer.is_array
        # An array's items start their lines, so that an empty one is `[]`; those of NDJSON end theirs.
        self.before, self.after = ("\n", "") if writer.is_array else ("", "\n")
        self.json = msgspec.json.Encoder()
        super().__init__([name for name, _ in self.layout.columns], ("json", self.keep_nulls))
        is_simple = all(dotted.is_plain(name) and name.isprintable() and '"' not in name for name in self.names)
        self.by_column = is_simple and bool(self.names) and not self.pretty

    def records(self, batch: Batch) -> list[Piece]:
        before, after = ("", "") if self.writer.framed else (self.before, self.after)
        if not self.by_column or dotted.has_extras(batch, self.layout):
            return [before, self._texts(self._objects(batch)), after]
        first, *others = pieces = self.pieces(batch.columns[: len(self.names)])
        if not all(first):
            first, others = concatenated(pieces, batch.size), []
        return [before + "{", list(map(itemgetter(slice(1, None)), first)), *others, "}" + after]

    def values(self, first: int, columns: list[Column]) -> list[Piece]:
        described = self.layout.columns[first : first + len(columns)]
        ready = (_ready_column(name, kinds, column) for (name, kinds), column in zip(described, columns, strict=True))
        return [self._fields(map(_struct(tuple(name for name, _ in described), None, self.keep_nulls), *ready))]

    def cells(self, first: int, columns: list[Any], rows: TextRows) -> list[Piece]:
        if self.keep_nulls or any(Type.INT in kinds for _, kinds in self.layout.columns[first:][: len(columns)]):
            return self.values(first, columns)
        struct = _struct(tuple(self.names[first : first + len(columns)]), "", keep_nulls=False)
        return [self._fields(starmap(struct, map(itemgetter(slice(columns[0].slot, columns[-1].slot + 1)), rows)))]

    def _fields(self, objects: Iterable[Any]) -> list[str]:
        """The text of each object without its braces, and after a comma unless it is empty."""
        lines = self._lines(objects).replace("{}\n", "\0}\n")
        return ("}\n" + lines).replace("}\n{", "\n,").replace("}\n\0", "\n").removesuffix("}\n").split("\n")[1:]

    def _objects(self, batch: Batch) -> Iterable[Any]:
        records = dotted.records_of(batch, self.layout)
        if not all(map(dotted.is_plain, set().union(*records))):
            return [dotted.nest(_ready_fields(record), self.keep_nulls) for record in records]
        classes = set(map(type, chain.from_iterable(map(dict.values, records))))
        if not classes <= _READY_CLASSES:
            records = [dict(_ready_fields(record)) for record in records]
        if type(None) in classes and not self.keep_nulls:
            return [{name: value for name, value in record.items() if value is not None} for record in records]
        return records

    def _lines(self, objects: Iterable[Any]) -> str:
        objects = list(objects)
        try:
            return self.json.encode_lines(objects).decode()
        except UnicodeEncodeError as error:
            return encoded(error.object).decode()  # It raises the error that every format gives.
        except ValueError:  # An int is past the host process's limit on digits.
            return self._lines(map(_with_raw_ints, objects))

    def _texts(self, objects: Iterable[Any]) -> list[str]:
        lines = self._lines(objects).split("\n")[:-1]
        return list(map(msgspec.json.format, lines)) if self.pretty else lines

    def _section(self, sections: Sections) -> str:
        return self._texts([dotted.nest(_ready_fields(dotted.fields_of(sections)), keep_nulls=True)])[0]

    def open_frame(self, header: Sections) -> str:
        return self.before + "{" + (f'"header":{self._section(header)},' if header else "") + '"body":['

    def close_frame(self, footer: Sections) -> str:
        return "]" + (f',"footer":{self._section(footer)}' if footer else "") + "}" + self.after


def _with_raw_ints(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        return type(value)(*map(_with_raw_ints, msgspec.structs.astuple(value)))
    if type(value) is dict:
        return {key: _with_raw_ints(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(_with_raw_ints, value))
    return msgspec.Raw(cell_text(value)) if type(value) is int else value


@lru_cache(maxsize=256)
def _struct(names: tuple[str, ...], null: str | None, keep_nulls: bool) -> Callable[..., Any]:
    """A class that encodes as an object with these keys, much faster than a dict does."""
    keys = {f"column_{index}": name for index, name in enumerate(names)}
    fields = [(field, Any, null) for field in keys]
    return msgspec.defstruct("Record", fields, rename=keys, omit_defaults=not keep_nulls, gc=False)


def _ready_column(name: str, kinds: Type, values: Column) -> Column:
    if type(values) is Text:
        return values if Type.INT in kinds else values.texts(None)
    if kinds in _READY_TYPES or set(map(type, values)) <= _READY_CLASSES:
        return values
    if kinds.present == Type.DECIMAL:
        return [text or None for text in cell_texts(values, kinds)]
    return [_ready(value, name) for value in values]


def _ready_fields(fields: dict[str, Any]) -> list[tuple[str, Any]]:
    return [(name, value if type(value) in _READY_CLASSES else _ready(value, name)) for name, value in fields.items()]


def _ready(value: Any, name: str) -> Any:
    """A value in a form that msgspec writes as we would."""
    kind = type(value)
    if kind in _READY_CLASSES:
        return value
    if kind is JsonNumber:
        return msgspec.Raw(value.digits)
    if kind is float:
        if not math.isfinite(value):
            raise RecordError(f"JSON has no number {shown(cell_text(value))}", field=name)
        return value if abs(value) < 1e16 else msgspec.Raw(repr(value))
    if kind is list:
        return [_ready(item, name) for item in value]
    if kind is dict:
        entries = {dotted.map_key(key): _ready(item, name) for key, item in value.items()}
        if len(entries) < len(value):
            raise RecordError("two keys of a map are the same without their backslashes", field=name)
        return entries
    return cell_text(value)
