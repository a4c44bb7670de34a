"""Reading XML.

A small, valid file is parsed once. Any other is streamed: once for its sections, if any are read, and once for its
records. Each pass reads runs of similar records by a template, without the parser. After an error it is redone as an
exact pass, without runs, so that the error and the records before it do not depend on how the file was read.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Literal

from clinker.diagnostics import DataError, RecordError, Report, shown
from clinker.formats.decoding.text import Utf8File
from clinker.formats.edi.envelopes import CheckTrailers, refuse_idle_check
from clinker.formats.flat.parts import FilePart
from clinker.formats.nested.columns import Batch
from clinker.formats.nested.dotted import TEXT
from clinker.formats.nested.flattening import Fields, Flattener, check_splits
from clinker.formats.nested.limits import NestedOptions, record_too_large
from clinker.formats.nested.reader import Contents, NestedReader
from clinker.formats.nested.xml.ancestors import outer_fields
from clinker.formats.nested.xml.elements import Elements
from clinker.formats.nested.xml.names import is_name
from clinker.formats.nested.xml.records import ANY, LONGEST_RUN, SHORTEST_FILE, Records, RunReader, TemplateCache
from clinker.formats.nested.xml.sections import SectionCollector, targets_of
from clinker.formats.nested.xml.tree import FEWEST_BYTES, MANY_NODES, Lookahead, Node, Tree, has_many_nodes
from clinker.formats.reading import Receiver
from clinker.formats.schema import sections
from clinker.formats.settings import ReadSettings
from clinker.values import Type


class XmlOptions(NestedOptions, kw_only=True):
    attribute_prefix: str = "@"
    namespace_handling: Literal["strip", "qualify"] = "strip"
    check_trailers: CheckTrailers = "error"


class XmlReader(NestedReader):
    Options = XmlOptions
    options: XmlOptions
    open_type = Type.STRING | Type.NULL

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        check_splits(settings, self.columns, report, may_nest=False)
        refuse_idle_check(settings, report)
        self.qualify = self.options.namespace_handling == "qualify"
        self.templates = TemplateCache()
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
        self.outer = outer_fields(self.columns, self.path, self.label, report) if self.path else []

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

    def contents(self, file: Utf8File, part: FilePart) -> Contents:
        receiver = part.receiver
        data = file.whole()
        # Where the root is the record, `record_path` may have been forgotten, and only streaming finds that cheaply.
        most = FEWEST_BYTES if len(self.path) == 1 else self.options.max_record_bytes
        if data and len(data) <= min(self.options.max_index_bytes, self.options.max_record_bytes, most):
            with suppress(DataError):
                return self._in_one_pass(data, Tree(file.source), receiver)
        found: dict[str, Fields] = {}
        if self.needed_sections():
            try:
                found = self._pre_scan(file, Tree(file.source), receiver)
            except DataError:
                found = self._pre_scan(file, Tree(file.source, is_exact=True), receiver)
        return found, self._streamed(file, receiver)

    def _in_one_pass(self, data: bytes, tree: Tree, receiver: Receiver) -> Contents:
        records, collector = self._records(tree), self._sections(tree)
        if len(data) > SHORTEST_FILE and (runs := self._runs(records, collector)):
            deque(runs.grow(iter([data])), maxlen=0)
        else:
            tree.parse(data)
        collector.take(is_complete=True)
        batches = list(records.take(is_complete=True))
        self.warn_of_conflicts(collector.conflicts, tree.source, receiver)
        self._warn_of_losses(records, receiver)
        tree.close()
        return collector.found, batches

    def _pre_scan(self, file: Utf8File, tree: Tree, receiver: Receiver) -> dict[str, Fields]:
        records, collector = self._records(tree), self._sections(tree)
        ahead = Lookahead(file, self.options.max_index_bytes, lambda other: self._sections(other).is_held)
        with closing(tree):
            for is_complete in (self._runs(records, collector) or tree).grow(file.chunks()):
                records.runs.clear()
                collector.take(is_complete)
                if not collector.check_held(self._held_size(tree, tree.trim(collector.is_held), ahead)):
                    self._check_size(tree, tree.held)
        self.warn_of_conflicts(collector.conflicts, tree.source, receiver)
        return collector.found

    def _streamed(self, file: Utf8File, receiver: Receiver) -> Iterator[Batch]:
        given = 0
        with suppress(DataError):
            for batch in self._record_pass(file, Tree(file.source), receiver):
                given += len(batch)
                yield batch
            return
        yield from self._record_pass(file, Tree(file.source, is_exact=True), receiver, skipped=given)

    def _record_pass(self, file: Utf8File, tree: Tree, receiver: Receiver, skipped: int = 0) -> Iterator[Batch]:
        records = self._records(tree)
        records.skipped, checked = skipped, None
        ahead = Lookahead(file, self.options.max_record_bytes, lambda other: self._records(other).is_held)
        with closing(tree):
            for is_complete in (self._runs(records) or tree).grow(file.chunks()):
                yield from records.take(is_complete)
                record = tree.trim(records.is_held)
                if record is not checked and self.flattens and has_many_nodes(tree, record):
                    self._check_many_nodes(checked := record, records)
                self._check_size(tree, self._held_size(tree, record, ahead))
            self._warn_of_losses(records, receiver)

    def _runs(self, records: Records, collector: SectionCollector | None = None) -> RunReader | None:
        # The records of a run are not measured, and a character takes up to four bytes.
        are_within_limit = self.options.max_record_bytes >= 4 * LONGEST_RUN
        fits_template = are_within_limit and records.are_flat and len(self.path) > 1
        if fits_template and self.projection.optimise and not records.elements.tree.parser.is_exact:
            return RunReader(records, self.templates, collector)
        return None

    def _check_many_nodes(self, record: Node, records: Records) -> None:
        """Refuse an unfinished record that cannot become rows, before the rest of it is held."""
        tree, hint = records.elements.tree, "check `record_path`, or list what repeats in `split_to_rows`"
        if records.are_flat:  # No column takes repeats, so each would have to be a field with a name of its own.
            message = f"one record has more than {MANY_NODES:,} elements and attributes"
            raise tree.source.error(tree.where, message, hint, "E403")
        try:
            self.flattener().rows(records.elements.record(record))
        except RecordError as error:
            raise tree.source.error(tree.line_of(record), error.message, error.hint) from None

    def _held_size(self, tree: Tree, node: Node | None, ahead: Lookahead) -> int:
        """Runs skip the parser, so only an exact pass can be compared with `ahead`."""
        if not tree.parser.is_exact and has_many_nodes(tree, node):
            raise record_too_large(tree.source, tree.where, self.options)  # This only starts the exact pass.
        return ahead.size(tree, node) if tree.parser.is_exact else tree.held

    def _check_size(self, tree: Tree, size: int) -> None:
        if size > self.options.max_record_bytes:
            raise record_too_large(tree.source, tree.where, self.options)

    def _warn_of_losses(self, records: Records, receiver: Receiver) -> None:
        elements = records.elements
        if records.ancestors and (late := records.ancestors.late):
            message = f"{elements.tree.source.name}: `{late}` comes after some of its records, and is null in those"
            receiver.warn("W400", message, "a record reads only what comes before it; a section can be anywhere")
        if elements.has_dropped_text:
            message = f"{elements.tree.source.name}: a record has text beside its child elements, which is not read"
            receiver.warn("W400", message, f"to read it, name the field `{TEXT}` in the schema or an expression")
        # A path that matches nothing is no error, but one that misses the root is surely a mistake.
        if self.path[0] not in (ANY, root := elements.name(elements.tree.root)):
            message = f"{self.label}: `record_path` starts with `{self.path[0]}`, but a file's root is {shown(root)}"
            receiver.warn("W400", message, "that file gave no records; the path must start at the root element")

    def _elements(self, tree: Tree) -> Elements:
        keeps = TEXT in self.known or TEXT in self.projection.named or not self.flattens
        return Elements(tree, str(self.options.attribute_prefix), qualify=self.qualify, keeps_mixed_text=keeps)

    def _sections(self, tree: Tree) -> SectionCollector:
        targets = []
        for name, fields in self.needed_sections().items():
            kinds = self.sections[name].fields
            targets += targets_of(name, self.section_paths[name], {field: kinds[field] for field in fields}, self.path)
        return SectionCollector(self._elements(tree), targets, self.options)

    def _records(self, tree: Tree) -> Records:
        claimed = {path[1] for path in self.section_paths.values() if len(path) > 1}
        are_flat = not (self._whole_fields() or self._gathered() or self.settings.split_to_rows)
        return Records(self._elements(tree), self.path, claimed, self.outer, are_flat=are_flat)
