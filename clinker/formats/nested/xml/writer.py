"""Writing XML. Flat records of scalars are written a column at a time; any others, one by one."""

import re
from typing import Any, NamedTuple

from clinker.batch import Batch
from clinker.columns import Column, Text
from clinker.diagnostics import RecordError, Report, shown
from clinker.formats.decoding.text import Encoding
from clinker.formats.nested import dotted
from clinker.formats.nested.xml.names import is_name
from clinker.formats.records.framing import Sections
from clinker.formats.records.pieces import ColumnFormatter, Piece
from clinker.formats.records.writer import FlatWriter, RecordEncoder
from clinker.formats.settings import JoinValues, WriteOptions, WriteSettings
from clinker.formats.writing import Fragments, IncomingDocuments, Layout
from clinker.values import Type, cell_text, cell_texts

_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SPECIAL = re.compile("[\0-\x1f&<>\"'\ufffe\uffff]")
# A parser would turn a bare CR into LF, and in an attribute, any white space into a blank.
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;", "\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({"\t": "&#9;", "\n": "&#10;"})


class XmlWriteOptions(WriteOptions, kw_only=True):
    attribute_prefix: str = "@"
    root_element: str = "Root"
    record_element: str = "Record"
    root_attributes: dict[str, str] = {}
    declaration: bool = True
    encoding: Encoding | None = None


class XmlWriter(FlatWriter):
    Options = XmlWriteOptions
    takes_text = True
    template_options = ("declaration", "encoding")
    honours = frozenset({"join_values"})

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        super().__init__(settings, layout, incoming, report)
        self.joins: dict[str, JoinValues] = {}
        for join in settings.join_values:
            if fault := self._fault_of(join):
                report.add("E362", f"output '{settings.name}': `join_values` for `{join.field}` {fault}", join.at())
            self.joins[join.field] = join
        for key in ("root_element", "record_element"):
            if not is_name(getattr(self.options, key)):
                report.add("E005", f"output '{settings.name}': `{key}` is not a valid XML name", self.options.at(key))
        self.root_attributes = ""
        for name, value in self.options.root_attributes.items():
            try:
                self.root_attributes += f' {_checked(name)}="{_escaped(value, name, _IN_ATTRIBUTE)}"'
            except RecordError as error:
                report.add("E005", f"output '{settings.name}': in `root_attributes`, {error.message}", name)
        dotted.check_names(self, report)

    def _fault_of(self, join: JoinValues) -> str | None:
        if join.field in self.joins:
            return "is listed twice"
        if key := next(filter(join.has, ("delimiter", "on_conflict", "escape")), None):
            return f"has `{key}`, which only CSV takes"
        if not all(is_name(name) for name in (join.repeat_as, join.wrap_in) if name is not None):
            return "needs XML names in `repeat_as` and `wrap_in`"
        return None

    def record_encoder(self, fragments: Fragments | None) -> RecordEncoder:
        return _XmlEncoder(self)

    def prefix(self, extra_columns: tuple[str, ...], *, repeated: bool) -> str:
        return f"<{self.options.root_element}{self.root_attributes}>"

    def suffix(self, *, empty: bool) -> str:
        return f"</{self.options.root_element}>"


class _Joined(NamedTuple):
    """The value of a field that `join_values` names."""

    value: Any
    join: JoinValues


class _XmlEncoder(RecordEncoder, ColumnFormatter):
    def __init__(self, writer: XmlWriter) -> None:
        self.layout, self.joins = writer.layout, writer.joins
        self.keep_nulls = writer.settings.preserve_nulls
        self.attribute_prefix = str(writer.options.attribute_prefix)
        self.record = str(writer.options.record_element)
        super().__init__([name for name, _ in self.layout.columns], ("xml", self.keep_nulls))
        self.is_flat = bool(self.layout.columns) and all(self._is_flat(*column) for column in self.layout.columns)

    def _is_flat(self, name: str, kinds: Type) -> bool:
        is_element = is_name(name) and not self._is_attribute(name)
        return is_element and dotted.is_plain(name) and name not in self.joins and kinds in Type.SCALAR | Type.NULL

    def _is_attribute(self, key: str) -> bool:
        return bool(self.attribute_prefix) and key.startswith(self.attribute_prefix)

    def records(self, batch: Batch) -> list[Piece]:
        if self.is_flat and not dotted.has_extras(batch, self.layout):
            return [f"<{self.record}>", *self.pieces(batch.columns[: len(self.names)]), f"</{self.record}>"]
        return [[self._whole(self.record, self._nested(fields)) for fields in dotted.records_of(batch, self.layout)]]

    def values(self, first: int, columns: list[Column]) -> list[Piece]:
        return [self._column(*self.layout.columns[number], column) for number, column in enumerate(columns, first)]

    def _column(self, name: str, kinds: Type, values: Column) -> list[str]:
        texts = values.texts() if type(values) is Text else cell_texts(values, kinds)
        if _SPECIAL.search("".join(texts)):
            texts = [_escaped(text, name, _IN_TEXT) for text in texts]
        start, end = f"<{name}>", f"</{name}>"
        empty, null = self._elements(name, ""), self._elements(name, None)
        if type(values) is Text or empty == null:
            return [f"{start}{text}{end}" if text else null for text in texts]
        pairs = zip(texts, values, strict=True)
        return [f"{start}{text}{end}" if text else null if value is None else empty for text, value in pairs]

    def _nested(self, fields: dict[str, Any]) -> dotted.Group:
        joined = {name: _Joined(fields[name], j) for name, j in self.joins.items() if fields.get(name) is not None}
        return dotted.nest((fields | joined).items(), self.keep_nulls, self.attribute_prefix)

    def _whole(self, name: str, fields: dotted.Group) -> str:
        """An element that is written in full even when it is empty."""
        attributes, content = self._parts(name, fields)
        return f"<{name}{attributes}>{content}</{name}>"

    def _parts(self, name: str, entries: dict[str, Any]) -> tuple[str, str]:
        """The attributes and the content of the element for a group or a map."""
        attributes, content = "", ""
        for key, value in entries.items():
            if self._is_attribute(key):
                if value is not None:
                    attribute = _checked(key.removeprefix(self.attribute_prefix))
                    attributes += f' {attribute}="{_scalar(value, key, _IN_ATTRIBUTE)}"'
            elif key == dotted.TEXT:
                content += _scalar(value, name, _IN_TEXT)
            else:
                content += self._elements(dotted.map_key(key) if type(entries) is dict else key, value)
        return attributes, content

    def _elements(self, name: str, value: Any) -> str:
        kind = type(value)
        if kind is _Joined:
            items, wrapper = self._elements(value.join.repeat_as or name, value.value), value.join.wrap_in
            return f"<{wrapper}>{items}</{wrapper}>" if wrapper and items else items
        if kind is list:
            if list in map(type, value):
                raise RecordError("XML has no form for an array directly inside an array", field=name)
            # A null item is written, so that the others keep their positions.
            return "".join([self._elements(name, "" if item is None else item) for item in value])
        if value is None and not self.keep_nulls:
            return ""
        attributes, content = self._parts(name, value) if isinstance(value, dict) else ("", _scalar(value, name))
        if content:
            return f"<{_checked(name)}{attributes}>{content}</{name}>"
        return f"<{_checked(name)}{attributes}/>" if attributes or kind is not dotted.Group else ""

    def _section(self, name: str, sections: Sections) -> str:
        return self._whole(name, self._nested(dotted.fields_of(sections))) if sections else ""

    def open_frame(self, header: Sections) -> str:
        return "<Document>" + self._section("header", header)

    def close_frame(self, footer: Sections) -> str:
        return self._section("footer", footer) + "</Document>"


def _checked(name: str) -> str:
    if not is_name(name):
        raise RecordError(f"{shown(name)} is not a valid XML name", hint="rename the field with `mapping`")
    return name


def _scalar(value: Any, name: str, escapes: dict[int, str] = _IN_TEXT) -> str:
    if isinstance(value, list | dict | _Joined):
        raise RecordError("an attribute, or the text beside one, cannot be an array or a map", field=name)
    return _escaped(cell_text(value), name, escapes)


def _escaped(text: str, name: str, escapes: dict[int, str]) -> str:
    if not _SPECIAL.search(text):
        return text
    if found := _FORBIDDEN.search(text):
        raise RecordError(f"XML cannot hold the character U+{ord(found[0]):04X}, in {shown(text)}", field=name)
    return text.translate(escapes)
