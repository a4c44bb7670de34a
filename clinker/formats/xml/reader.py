"""Reading XML.

A small, sound file is parsed whole. Any other is streamed: once for its sections, if any are read, and once for its
records. The same code takes both from either tree, and syntax errors always come from the stream.
"""

from collections.abc import Iterator
from typing import Any, Literal

from clinker.diagnostics import DataError, Report, shown
from clinker.formats import sections
from clinker.formats.nested.flattening import Fields, Flattener, check_splits
from clinker.formats.nested.limits import NestedOptions, record_too_large
from clinker.formats.nested.reader import Contents, NestedReader
from clinker.formats.nested.utf8 import Utf8File
from clinker.formats.reading import Receiver
from clinker.formats.settings import ReadSettings
from clinker.formats.xml.elements import Elements
from clinker.formats.xml.names import is_name
from clinker.formats.xml.records import ANY, Records
from clinker.formats.xml.sections import Sections, goals_of
from clinker.formats.xml.tree import Tree
from clinker.values import Type


class XmlOptions(NestedOptions, kw_only=True):
    attribute_prefix: str = "@"
    namespace_handling: Literal["strip", "qualify"] = "strip"


class XmlReader(NestedReader):
    Options = XmlOptions
    open_type = Type.STRING | Type.NULL

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        check_splits(settings, self.columns, report, may_nest=False)
        self.qualify = self.options.namespace_handling == "qualify"
        self.section_paths: dict[str, list[str]] = {}
        for name, text, section in sections.declared(settings, "xml_path", report):
            self.sections[name] = sections.shape_of(section.fields)
            self.section_paths[name] = self._steps(text.removeprefix("/"))
            if not self.section_paths[name]:
                hint = "write the element names from the root, with `/` between, as in `/doc/Head`"
                report.add("E005", f"{self.label}: section `{name}`: `{text}` is not an `xml_path`", text, hint)
        path = self.options.record_path
        self.path = [ANY] * (2 if self.sections else 1) if path is None else self._steps(path)
        if not self.path:
            hint = "write the element names from the root, with `/` between and none before, as in `shop/items/item`"
            report.add("E363", f"{self.label}: `{path}` is not an XML `record_path`", path, hint)

    def _steps(self, path: str) -> list[str]:
        """The element names of a path, as `Elements.name` gives them; none if it is not a plain path."""
        steps = str(path).split("/")
        if "::" in path or not all(map(is_name, steps)):
            return []
        return steps if self.qualify else [step.rpartition(":")[2] for step in steps]

    def flattener(self) -> Flattener:
        return Flattener(self.settings.split_to_rows, self._whole_fields(), self._gathered(), self.known)

    def _whole_fields(self) -> set[str]:
        return {column.field for column in self.columns if column.kinds & (Type.MAP | Type.ARRAY)}

    def _gathered(self) -> set[str]:
        return {column.field for column in self.columns if column.multiple or column.kinds.present == Type.ARRAY}

    def contents(self, file: Utf8File, receiver: Receiver) -> Contents:
        if tree := self._whole(file):
            taker = self._sections(tree)
            taker.take(is_complete=True)
            return taker.found, self._root_checked(self._records(tree).take(is_complete=True), tree, receiver)
        tree = Tree(file.source)
        found = self._pre_scan(file) if self.needed_sections() else {}
        return found, self._root_checked(self._streamed(file, tree), tree, receiver)

    def _whole(self, file: Utf8File) -> Tree | None:
        data, tree = file.whole(), Tree(file.source)
        if data is None or len(data) > min(self.options.max_index_bytes, self.options.max_record_bytes):
            return None
        try:
            tree.parse(data)
        except DataError:
            return None
        return tree

    def _pre_scan(self, file: Utf8File) -> dict[str, Fields]:
        tree = Tree(file.source)
        taker = self._sections(tree)
        for is_complete in tree.grow(file.chunks()):
            taker.take(is_complete)
            tree.trim(taker.is_held)
            if not taker.check_held(tree.held):
                self._check_held(tree)
        return taker.found

    def _streamed(self, file: Utf8File, tree: Tree) -> Iterator[list[Any]]:
        records = self._records(tree)
        for is_complete in tree.grow(file.chunks()):
            yield from records.take(is_complete)
            tree.trim(records.is_held)
            self._check_held(tree)

    def _check_held(self, tree: Tree) -> None:
        if tree.held > self.options.max_record_bytes:
            raise record_too_large(tree.source, tree.where, self.options)

    def _root_checked(self, batches: Iterator[list[Any]], tree: Tree, receiver: Receiver) -> Iterator[list[Any]]:
        """A path that matches nothing is no error, but one that misses the root is surely a mistake."""
        yield from batches
        if self.path[0] not in (ANY, root := self._elements(tree).name(tree.root)):
            message = f"{self.label}: `record_path` starts with `{self.path[0]}`, but a file's root is {shown(root)}"
            receiver.warn("W400", message, "that file gave no records; the path must start at the root element")

    def _elements(self, tree: Tree) -> Elements:
        return Elements(tree, str(self.options.attribute_prefix), qualify=self.qualify)

    def _sections(self, tree: Tree) -> Sections:
        goals = []
        for name, fields in self.needed_sections().items():
            kinds = self.sections[name].fields
            goals += goals_of(name, self.section_paths[name], {field: kinds[field] for field in fields})
        return Sections(self._elements(tree), goals, self.options)

    def _records(self, tree: Tree) -> Records:
        claimed = {path[1] for path in self.section_paths.values() if len(path) > 1}
        may_be_flat = not (self._whole_fields() or self._gathered() or self.settings.split_to_rows)
        return Records(self._elements(tree), self.path, claimed, may_be_flat=may_be_flat)
