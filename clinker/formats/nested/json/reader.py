"""Reading JSON and NDJSON.

A small, valid file is decoded whole. Any other is streamed: once for its sections, if any are read, and once for its
records. So errors always come from the stream, and do not depend on a file's size.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from operator import eq
from typing import Any, Literal

from msgspec import Raw

from clinker.diagnostics import Report, shown
from clinker.formats.bookmarks import Bookmark, Whole
from clinker.formats.decoding.bytestream import wide_encoding
from clinker.formats.decoding.text import Utf8File
from clinker.formats.flat.parts import FilePart, scout_lines
from clinker.formats.nested.columns import Batch, Columns
from clinker.formats.nested.flattening import Fields, Flattener, check_splits
from clinker.formats.nested.json.decoding import check_limits, decode_checked, members_of, not_an_object
from clinker.formats.nested.json.events import Events
from clinker.formats.nested.json.records import StreamedRecords, has_lines, line_records
from clinker.formats.nested.json.sections import (
    Pointer,
    PreScan,
    WantedKeys,
    differing_fields,
    parse_pointer,
    sections_of,
)
from clinker.formats.nested.json.templates import RecordDecoder
from clinker.formats.nested.limits import VALUE_BYTES, NestedOptions
from clinker.formats.nested.reader import BadRecord, Contents, NestedReader
from clinker.formats.reading import Input, Receiver
from clinker.formats.schema import sections
from clinker.formats.settings import ReadSettings
from clinker.values import Type, json_text

Shape = Literal["array", "ndjson", "object"]


class JsonOptions(NestedOptions, kw_only=True):
    format: Shape | None = None


class JsonReader(NestedReader):
    Options = JsonOptions
    options: JsonOptions
    open_type = Type.ANY

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        check_splits(settings, self.columns, report, may_nest=True)
        path = self.options.record_path
        self.path = [] if path is None else str(path).split(".")
        if path is not None and ("" in self.path or path.startswith(("$.", "/"))):
            hint = "write the keys that lead to the array, with dots between, as in `data.rows`"
            report.add("E363", f"{self.label}: `{path}` is not a JSON `record_path`", path, hint)
        self.pointers: dict[str, Pointer] = {}
        for name, text, section in sections.declared(settings, "json_pointer", report):
            if (pointer := parse_pointer(text)) is None:
                hint = "a pointer is empty or starts with `/`, as in `/Head`; in a key, `~` is `~0` and `/` is `~1`"
                report.add("E222", f"{self.label}: section `{name}`: `{text}` is not a `json_pointer`", text, hint)
            self.pointers[name], self.sections[name] = pointer or (), sections.shape_of(section.fields)

    def flattener(self) -> Flattener:
        whole = {column.field for column in self.columns if Type.MAP in column.kinds}
        gathered = {column.field for column in self.columns if column.multiple}
        return Flattener(
            self.settings.split_to_rows, whole if self.columns else self.projection.named, gathered, self.known
        )

    @cached_property
    def decoder(self) -> RecordDecoder:
        """One for all files, so that its template is reused."""
        return RecordDecoder(self.flattener(), self._only_columns_matter)

    @cached_property
    def _wanted(self) -> WantedKeys:
        fields = self.needed_sections()
        return WantedKeys.of({name: self.pointers[name] for name in fields}, fields)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "decoder"}

    def _only_columns_matter(self, fields: Collection[str]) -> bool:
        """Whether all that matters of a record with these fields is the values of the declared ones."""
        if not (self.projection.optimise and self.has_schema):
            return False
        if self.settings.split_to_rows or not self.hidden.isdisjoint(fields):
            return False
        # `_comparing_sections` needs whole records, if they have a section's keys.
        if not self.path and any(f"{field}.".startswith(f"{key}.") for key in self._wanted for field in fields):
            return False
        return not self.projection.extras or self.known.issuperset(fields)

    def kept_whole(self) -> tuple[Whole, str]:
        if self.path or self.options.format in ("array", "object"):
            return Whole.FILES, "only NDJSON can be read from the middle"
        if self.settings.split_to_rows:
            return Whole.FILES, "under `split_to_rows`, a row's number depends on the records before it"
        if self.needed_sections():
            return Whole.FILES, "a section may stand anywhere in its file"
        return Whole.RECORDS, ""

    def can_cut(self, head: bytes) -> bool:
        is_array = self.options.format is None and head.lstrip().startswith(b"[")
        return not is_array and 0 not in head[:4] and wide_encoding(head, self.options.encoding) is None

    def scout(self, source: Input, whole: Whole) -> Bookmark | None:
        is_lines = source.resumed or self._shape(Utf8File(source, self.options.encoding)) == "ndjson"
        return scout_lines(source) if is_lines else None

    def contents(self, file: Utf8File, part: FilePart) -> Contents:
        shape = self._shape(file)
        pointers = {name: self.pointers[name] for name in self.needed_sections()}
        whole = None if shape == "ndjson" else self._whole(file, shape)
        if whole:
            document, records = whole
            return sections_of(document, pointers, file.source), _objects([records])
        if shape == "ndjson" and not pointers:
            return {}, line_records(file, self.options, self.decoder, part)
        return self._streamed(file, shape, pointers, part)

    def _shape(self, file: Utf8File) -> Shape:
        given: Shape | None = "array" if self.path else self.options.format
        if given:
            return given
        start = next(filter(None, map(bytes.lstrip, file.chunks())), b"[")
        if start.startswith(b"["):
            return "array"
        if has_lines(file):
            return "ndjson"
        if start.startswith(b"{"):
            return "object"
        message = f"JSON records start with `[` or `{{`, not {shown(start.decode(errors='replace')[0])}"
        raise file.source.error("", message, "if this is NDJSON with bad first lines, set `options.format: ndjson`")

    def _whole(self, file: Utf8File, shape: Shape) -> tuple[Any, Batch] | None:
        """The document and its records, if the file is small and streaming would certainly give the same. Else None."""
        data = file.whole()
        if data is None or len(data) * VALUE_BYTES > min(self.options.max_index_bytes, self.options.max_record_bytes):
            return None
        try:
            check_limits(data)
            if self._wanted.is_repeated_in(Raw(data)):
                return None
            if shape == "object":
                document = decode_checked(data)
                return document, [document]
            return self._divided(Raw(data), self.path)
        except ValueError:
            return None

    def _divided(self, text: Raw, path: Sequence[str]) -> tuple[Any, Batch]:
        """The document, without its records unless a section reads them, and the records. Raises `ValueError`."""
        if not path:
            return decode_checked(text) if self._sections_read_records() else [], self.decoder.checked_array(text)
        members = members_of(text)
        (inner,) = (value for key, value in members if key == path[0])
        rest, records = self._divided(inner, path[1:])
        return {key: rest if key == path[0] else decode_checked(value) for key, value in members}, records

    def _sections_read_records(self) -> bool:
        # Even a section of which no field is read must be an object.
        ways = [(*self.pointers[name], key) for name, keys in self.needed_sections().items() for key in keys or [""]]
        return any(all(map(eq, way, self.path)) for way in ways)

    def _streamed(self, file: Utf8File, shape: Shape, pointers: dict[str, Pointer], part: FilePart) -> Contents:
        found, receiver = {}, part.receiver
        if pointers:
            scan = PreScan(Events(file, self.options), self._wanted)
            found = sections_of(scan.document(), pointers, file.source)
            self.warn_of_conflicts(scan.conflicts, file.source, receiver)
        if shape == "ndjson":
            batches = line_records(file, self.options, self.decoder, part)
        else:
            path = self.path if shape == "array" else None
            batches = _objects(StreamedRecords(Events(file, self.options), self.decoder, path).batches())
        if pointers and shape != "array":
            batches = self._comparing_sections(batches, found, file.source, receiver)
        return found, batches

    def _comparing_sections(
        self, batches: Iterable[Batch], found: dict[str, Fields], source: Input, receiver: Receiver
    ) -> Iterator[Batch]:
        """In a file of several top-level values, the sections are those of the first. Warn if a later one differs."""
        unreported, keys = self.needed_sections(), self._wanted.keys()
        for batch in batches:
            for record in batch if unreported and not isinstance(batch, Columns) else ():
                for name in list(unreported) if type(record) is dict and not keys.isdisjoint(record) else ():
                    if fields := differing_fields(record, self.pointers[name], found.get(name, {}), unreported[name]):
                        cause = f"is read from the file's first value only, but a later one has another `{fields[0]}`"
                        self.warn_of_conflicts({name: cause}, source, receiver)
                        del unreported[name]
            yield batch


def _objects(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The same batches, with a `BadRecord` for each value that is not an object."""
    for batch in batches:
        if isinstance(batch, Columns) or set(map(type, batch)) <= {dict}:
            yield batch
        else:
            yield [v if type(v) is dict else BadRecord(not_an_object(v), {"value": json_text(v)}) for v in batch]
