"""Surveying JSON and XML: finding the list of records, and proposing a schema and sections."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, ClassVar

from clinker.diagnostics import DataError
from clinker.documents import DOCUMENT, Envelope, Row
from clinker.formats.decoding.text import HEAD_BYTES, TextFile, Utf8File
from clinker.formats.flat.parts import FilePart
from clinker.formats.nested.dotted import TEXT
from clinker.formats.nested.flattening import Element, Repeats
from clinker.formats.nested.reader import BadRecord, NestedReader
from clinker.formats.reading import BODY, Input
from clinker.formats.schema.inference import MOST_FIELDS, SAMPLED_REMARK, Sample, with_null_values
from clinker.formats.settings import ReadSettings
from clinker.formats.surveying import (
    BARELY,
    ConfigKeys,
    FileFacts,
    Inline,
    Listener,
    SectionDraft,
    SourceDraft,
    Surveyor,
    TypeChoice,
    head_of,
    with_options,
)

REPEATS_KEPT = 3
NAMES_KEPT = 1000
# A list deeper than this is taken for part of a record, and not for the list of records. A guess.
DEEPEST_PATH = 8
# How much of a file is parsed to choose between sources that have the same names.
_OUTLINED_BYTES = 1 << 20

# The keys, or the element names below the root, that lead to a value.
Steps = tuple[str, ...]


class Outline(ABC):
    """The tree of a file of any size, with only the first few items of each list."""

    def __init__(self, source: Input, encoding: str | None) -> None:
        # The top object or the root element; None if the file is just a list of records.
        self.value: Any = None
        self.root = ""
        # How many items of each list were left out.
        self.dropped = Counter[Steps]()
        file = Utf8File(source, encoding)
        with source.open() as opened:
            self.encoding = TextFile(source, opened, file.encoding).codec
        with suppress(DataError):  # The reader will meet it too, and report it.
            self.read(file)

    @abstractmethod
    def read(self, file: Utf8File) -> None: ...

    def can_be_step(self, name: str) -> bool:
        """Whether a `record_path` can hold this name."""
        return True

    def record_steps(self) -> Steps:
        """The path to the longest list of objects that is inside no other list."""
        lengths = dict(self._lists(self.value, ()))
        return max(lengths, key=lengths.__getitem__, default=())

    def _lists(self, value: Any, steps: Steps) -> Iterator[tuple[Steps, int]]:
        if isinstance(value, list) and all(map(_is_object, value)):
            yield steps, len(value) + self.dropped[steps]
        elif isinstance(value, dict) and len(steps) < DEEPEST_PATH:
            for name in filter(self.can_be_step, value):
                yield from self._lists(value[name], (*steps, name))


class NestedSurveyor(Surveyor, ABC):
    outline: ClassVar[type[Outline]]
    # What separates the steps of a `record_path`.
    path_separator: ClassVar[str]
    # The key under a section's `extract`.
    extract_key: ClassVar[str]
    # Whether the first of a file's `names` is the root's, with which a `record_path` starts.
    has_root: ClassVar[bool] = False

    @abstractmethod
    def names(self, text: str) -> list[str]:
        """The keys, or the names of elements, in text that need not be whole."""

    def section_fields(self, parts: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
        return parts.items()

    def describe(self, source: Input, facts: FileFacts) -> bool:
        outline = self.outline(source, facts.option("encoding"))
        facts.encoding, facts.root = outline.encoding, outline.root
        if steps := outline.record_steps():
            path = self.path_separator.join((outline.root, *steps) if outline.root else steps)
            facts.config = with_options(facts.config, record_path=path)
        return True

    def count(self, source: Input, facts: FileFacts) -> Listener:
        def note_fields(_envelope: Envelope, rows: Sequence[Row], _positions: Sequence[int]) -> None:
            if rows and not facts.fields:
                facts.fields = list(islice(rows[0], MOST_FIELDS))

        listener = self.listen(facts.config, Listener(source, push=note_fields))
        facts.counts = {"record": listener.records}
        return listener

    def read(self, config: ConfigKeys, listener: Listener) -> None:
        """Records stay nested: without a schema, flattening would take an element that repeats for a fault."""
        reader, envelope = self.make_reader(config, True), Envelope(DOCUMENT, listener.source.location())
        assert isinstance(reader, NestedReader)
        reader.flattens = False
        for batch in reader.contents(
            Utf8File(listener.source, reader.options.encoding), FilePart(listener.source, listener)
        )[1]:
            for position, record in enumerate(batch, listener.records + 1):
                if type(record) is BadRecord:
                    listener.reject(envelope, position, *record)
            listener.records += len(batch)
            sound: list[Any] = [record for record in batch if type(record) is not BadRecord]
            listener.tables[BODY](envelope, sound, ())

    def declares_encoding(self, source: Input) -> bool:
        return Utf8File(head_of(source, HEAD_BYTES)[0], None).encoding is not None

    def fits(self, source: Input, sources: Sequence[ReadSettings]) -> list[float]:
        """By the names in the file's first bytes. They are only parsed if several sources have those names."""
        head, is_whole = head_of(source, HEAD_BYTES)
        names = {}
        for encoding in {settings.options.encoding for settings in sources}:
            with head.open() as file:
                names[encoding] = self.names(TextFile(head, file, Utf8File(head, encoding).encoding).head)
        fits = [self._fit(names[settings.options.encoding], settings, is_whole) for settings in sources]
        if sum(fit > BARELY for fit in fits) < 2:
            return fits
        facts = FileFacts(source.name, config=with_options({}, encoding=sources[0].options.encoding))
        self.describe(self.safe_head(source, _OUTLINED_BYTES), facts)
        is_its_path = (settings.options.record_path == facts.option("record_path") for settings in sources)
        return [fit and (fit + has_path) / 2 for fit, has_path in zip(fits, is_its_path, strict=True)]

    def safe_head(self, source: Input, size: int) -> Input:
        """The start of a file, fit to be parsed in the caller's own process."""
        return head_of(source, size)[0]

    def _fit(self, names: list[str], settings: ReadSettings, is_whole: bool) -> float:
        path = [step for step in (settings.options.record_path or "").split(self.path_separator) if step]
        texts = [column.field for column in settings.schema] if isinstance(settings.schema, list) else []
        for section in settings.declared_sections.values():
            texts += [*section.fields, getattr(section.extract, self.extract_key) or ""]
        wanted = {*path, *(step for text in texts for step in _steps(text))}
        found = {step for name in set(names) for step in _steps(name)}
        if not found:  # It may be an empty list, which is sound unless the source looks for a path in it.
            return BARELY if path else 2 * BARELY
        if not wanted:
            return BARELY
        share = len(wanted & found) / len(wanted | found)
        if self.has_root and path:
            return max(share, 2 * BARELY) * (names[0] == path[0].rpartition(":")[2])
        if is_whole and not found.issuperset(step for text in path for step in _steps(text)):
            return BARELY * (found <= wanted)  # It may be cut short.
        return share * (2 * len(wanted & found) > min(len(wanted), len(found)))

    def draft(self, config: ConfigKeys, samples: Sequence[Input]) -> SourceDraft:
        body, options = Sample(nulls={}), config.get("options", {})
        for source in samples:
            for record in self.first_rows(config, source):
                _add_fields(body, dotted_fields(record))
        sections = self._sections(options, samples) if "record_path" in options else []
        config = {**with_null_values(config, [body]), "schema": body.schema()} if body.shapes else config
        return SourceDraft(config, SAMPLED_REMARK, columns=body.choices(), sections=sections)

    def draft_output(self, stem: str, columns: Mapping[str, TypeChoice]) -> ConfigKeys:
        return nested_output(stem, columns) or super().draft_output(stem, columns)

    def _sections(self, options: Mapping[str, str], samples: Sequence[Input]) -> list[SectionDraft]:
        """At each step of the record path: a section for its plain values, and one for each object beside the path."""
        path, found = tuple(options["record_path"].split(self.path_separator)), dict[Steps, Sample]()
        # An XML element that repeats in any file is an array of its parent. As a section, it would show only the last.
        repeating: set[Steps] = set()
        for source in samples:
            outline = self.outline(source, options.get("encoding"))
            value = outline.value
            for depth in range(bool(outline.root), len(path)):
                if not isinstance(value, dict):
                    break
                steps, beside = path[:depth], {name: part for name, part in value.items() if name != path[depth]}
                objects = {name: part for name, part in beside.items() if part and _is_object(part)}
                plain = type(value)((name, part) for name, part in beside.items() if name not in objects)
                _add_fields(found.setdefault(steps, Sample()), self.section_fields(plain))
                for name, part in objects.items():
                    _add_fields(found.setdefault((*steps, name), Sample()), self.section_fields(part))
                repeating.update((*steps, name) for name in beside if type(beside[name]) is Repeats)
                value = value.get(path[depth])
        return [
            SectionDraft(steps[-1] if steps else "document", {self.extract_key: _pointer(steps)}, sample.choices())
            for steps, sample in found.items()
            if steps not in repeating
        ]


def nested_output(stem: str, columns: Mapping[str, TypeChoice]) -> ConfigKeys | None:
    """An NDJSON output, if a column may hold nested values."""
    if all(choice.type not in ("array", "map", "any") for choice in columns.values()):
        return None
    renamed = [Inline({new: name}) for name in columns if (new := _json_name(name, columns)) != name]
    config = {"type": "json", "path": f"{stem}.ndjson", "options": Inline({"format": "ndjson"})}
    return {**config, "mapping": renamed} if renamed else config


def dotted_fields(parts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A record's values, by the dotted names that the reader gives them."""
    for key, value in parts.items():
        if type(parts) is Element and key == TEXT:
            yield prefix[:-1] or TEXT, value
        elif isinstance(value, dict):
            yield from dotted_fields(value, f"{prefix}{key}.") if value else [(prefix + key, None)]
        else:
            yield prefix + key, value


def _steps(text: str) -> list[str]:
    """The names in a dotted name or a path, without those of XML's attributes and text."""
    return [step for step in re.split(r"[./\\]", text) if step and step[0] not in "@#"]


def _add_fields(sample: Sample, fields: Iterable[tuple[str, Any]]) -> None:
    sample.add(fields := list(fields))
    sample.repeating.update(name for name, value in fields if type(value) is Repeats and name in sample.shapes)


def _json_name(name: str, names: Iterable[str]) -> str:
    """JSON output nests by dots, so beside `amount.@currency`, `amount` must become `amount.#text`."""
    has_parts = any(other.startswith(f"{name}.") for other in names)
    return name.replace("\\", "\\\\") + f".{TEXT}" * has_parts


def _pointer(steps: Steps) -> str:
    return "".join(f"/{step.replace('~', '~0').replace('/', '~1')}" for step in steps)


def _is_object(item: Any) -> bool:
    """An XML element with text of its own is a value, whatever attributes it has."""
    return isinstance(item, dict) and not (type(item) is Element and TEXT in item)
