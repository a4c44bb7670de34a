"""The reader of a source with `loops:`. The format's own reader finds the segments and checks the envelopes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, BinaryIO

from msgspec import structs

from clinker.diagnostics import Report, shown
from clinker.formats.bookmarks import Bookmark, Whole
from clinker.formats.edi.loops.codegen import compile_map
from clinker.formats.edi.loops.entries import SEEN, EntryStore
from clinker.formats.edi.loops.filling import MOST_SKIPPED_TYPES, Compiled, Filler
from clinker.formats.edi.loops.layout import EntryLayout, ParsedMap
from clinker.formats.edi.loops.map_files import ready_tree
from clinker.formats.edi.loops.model import Loop
from clinker.formats.edi.loops.runtime import Values
from clinker.formats.edi.loops.standards import STANDARDS
from clinker.formats.edi.loops.tables import lay_out, load_map, paths
from clinker.formats.edi.loops.unmapped import UNMAPPED, Coverages, unmapped_table
from clinker.formats.keys import fixed_folder
from clinker.formats.maps import SEGMENTS, LoopMap, Loops
from clinker.formats.reading import BODY, ColumnMaker, Field, Input, Projection, Reader, Receiver, Table
from clinker.values import Type

_SKIPPED = "skipped messages"
# These shape the columns of segment rows, which such a source does not have.
_USELESS_OPTIONS = ("split_fields", "decimal_mark", "thousands_mark")


class LoopReader(Reader):
    """A column is only evaluated, and so can only fail, if the pipeline reads it."""

    def __init__(self, inner: Reader, loops: Loops, report: Report) -> None:
        super().__init__(settings := inner.settings, report)
        self.inner, self.standard = inner, STANDARDS[settings.type]
        self.sections, self.has_sets, self.unknown_section = inner.sections, inner.has_sets, inner.unknown_section
        self.document_start = inner.document_start  # type: ignore[misc]
        if settings.schema is not None:
            message = f"{settings.label}: `loops` takes the place of `schema`"
            report.add("E380", message, settings.at("loops"), "leave one of them out")
        for option in _USELESS_OPTIONS:
            if getattr(inner.options, option, None):
                report.add("E380", f"{settings.label}: `{option}` does not apply to `loops`", inner.options.at(option))
        self.maps = [self._add_map(each, loops.prefix(settings, each.name), report) for each in loops.maps]
        self.segments_table = loops.prefix(settings, SEGMENTS) + SEGMENTS if loops.is_list else ""
        if self.segments_table and BODY in inner.tables:
            self.tables.setdefault(self.segments_table, _segments_table(inner.tables[BODY]))

    def _add_map(self, loop_map: LoopMap, prefix: str, report: Report) -> ParsedMap:
        settings, tree = self.settings, loop_map.tree
        if tree == {}:
            report.add("E380", f"{settings.label}: `loops` is empty", settings.at("loops"))
        tops = load_map(ready_tree(settings.type, loop_map.name) if tree is None else tree, self.standard, report)
        for *_, loop in paths(tops):
            loop.table, loop.keys_only = prefix + loop.name, loop.keys_only or settings.inherit == "keys"
        tables, unmapped = lay_out(tops, report), prefix + UNMAPPED
        for name in tables.keys() & self.tables.keys():
            report.add("E381", f"{settings.label}: two maps give the table `{name}`", settings.at("loops"))
        is_free = bool(tops) and unmapped not in tables and unmapped not in self.sections
        self.tables |= tables | ({unmapped: unmapped_table()} if is_free else {})
        return ParsedMap(tops, unmapped * is_free, is_ready=tree is None)

    def inner_sections(self) -> set[str]:
        return self.inner.inner_sections()

    @property
    def message_reader(self) -> Reader:
        return self.inner

    def can_cut(self, head: bytes) -> bool:
        return self.inner.can_cut(head)

    def kept_whole(self) -> tuple[Whole, str]:
        return self.inner.kept_whole()

    def scout(self, source: Input, whole: Whole) -> Bookmark | None:
        return self.inner.scout(source, whole)

    def may_spoil_whole(self, file: BinaryIO) -> bool:
        return self.inner.may_spoil_whole(file)

    def open(self, source: Input) -> BinaryIO:
        return self.inner.open(source)

    def copy_sets(self, source: Input, sets: Mapping[int, Sequence[int]]) -> Iterator[tuple[int, int, bytes]]:
        return self.inner.copy_sets(source, sets)

    def prepare(self, projection: Projection) -> None:
        super().prepare(projection)
        self.layout = EntryLayout(self.maps, self.tables, projection.tables)
        self.program = compile_map(self.standard, self.layout, projection.optimise)
        self.generated_code = self.program.source
        # Keys need every position, and counting the segments that were skipped costs more than splitting them.
        needs_all = self.layout.keyed or self.layout.unmapped or self.segments_table in projection.tables
        tags = self.program.tags if projection.optimise and not needs_all else None
        services = self.standard.service_tags & {top.match.tag for each in self.maps for top in each.tops}
        inner = structs.replace(projection, tables={BODY: set()}, tags=tags, wire_rows=True, service_tags=services)
        self.inner.prepare(structs.replace(inner, loop_paths=self._loop_paths()))

    def _loop_paths(self) -> dict[str, list[tuple[str, ...]]]:
        """Outer loops come first, and among those the later ones: a message's details follow its heading."""
        found: dict[str, list[tuple[str, ...]]] = {}
        for top in (top for each in self.maps for top in each.tops):
            tags = sorted(_tag_paths(top), key=len)
            for name in top.message_types(self.standard) or [""]:
                found[str(name)] = list(dict.fromkeys([*found.get(name, ()), *tags]))
        return found

    def column_maker(self, receiver: Receiver) -> ColumnMaker:
        return EntryStore(self.layout, receiver)

    @cached_property
    def compiled(self) -> Compiled:
        standard, tops = self.standard, [top for each in self.maps for top in each.tops]
        return Compiled(
            standard,
            self.program.load(),
            [Values(column, standard) for column in self.layout.columns],
            len(self.layout.read),
            Coverages(self.program.takings, standard),
            frozenset(name for top in tops if top.guides for name in top.message_types(standard)),
            self.segments_table * (self.segments_table in self.projection.tables),
            self.program.open_loops,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "compiled"}

    @cached_property
    def fixed_folder(self) -> str:
        return fixed_folder(self.settings)

    def read(self, source: Input, receiver: Receiver) -> Bookmark | None:
        filler = Filler(self.compiled, source, source.name.removeprefix(self.fixed_folder), receiver)
        try:
            return self.inner.read(source, filler)
        finally:
            filler.close_spills()
            for held in filler.rows:  # After a fault, these were never pushed.
                held.clear()
            receiver.tally(_SKIPPED, filler.skipped)

    def closing_warnings(self, tallies: Mapping[str, Counter[str]], report: Report) -> None:
        self.inner.closing_warnings(tallies, report)
        label, skipped = self.settings.label, sorted(tallies.get(_SKIPPED, Counter()).items())[:MOST_SKIPPED_TYPES]
        types = ", ".join(f"{shown(name)} ({count:,})" for name, count in skipped)
        if skipped and self.segments_table in self.projection.tables:
            message = (
                f"{label}: no map takes messages of type {types}, so their segments are in `{self.segments_table}`"
            )
            report.add("W380", message)
        elif skipped:
            report.add("W380", f"{label} skipped messages that no top loop takes, of type {types}")
        if empty := [name for name in dict.fromkeys(self.layout.watched.values()) if name not in tallies.get(SEEN, ())]:
            message = f"{label}: these columns never had a value: {', '.join(empty)}"
            report.add("W380", message, hint="if the files do hold them, check each one's loop, test and position")


def _tag_paths(loop: Loop) -> Iterator[tuple[str, ...]]:
    for child in (child for child in reversed(loop.children) if child.name):
        yield (tag := str(child.tags[0]),)
        yield from ((tag, *inner) for inner in _tag_paths(child))


def _segments_table(body: Table) -> Table:
    """The columns that the source has without `loops`, and the file's name."""
    fields = [structs.replace(field, slot=None) for field in body.fields]
    fields.append(Field("source_file", "envelope.location.file", Type.STRING, per_envelope=True))
    return Table(fields, "(reader.inner.overflow(row) or None)", body.extra_names)
