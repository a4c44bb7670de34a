"""Surveying the formats of tagged segments in envelopes. Each adds a table of its headers."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

from msgspec import structs

from clinker.diagnostics import DataError
from clinker.documents import DOCUMENT, SET, Dialect, Envelope, Location, Row
from clinker.formats.edi.loops.catalog import fitting_map, format_of
from clinker.formats.edi.loops.tracing import LoopTracer
from clinker.formats.maps import ReadyMap
from clinker.formats.reading import Input
from clinker.formats.searching import ByteStream
from clinker.formats.surveying import (
    ConfigKeys,
    EnvelopeFacts,
    Fault,
    FileFacts,
    Listener,
    MessageType,
    OnFinding,
    SegmentFacts,
    SourceDraft,
    Surveyor,
    count_type,
    ignore,
    with_options,
)

_DELIMITERS = ("element", "component", "subcomponent", "repetition", "release", "escape", "terminator")
_LONGEST_VALUE = 40


class HeaderLayout(NamedTuple):
    """The kind of envelope that a header opens, and the positions of its values. 0 means that it has none."""

    noun: str
    type: int = 0
    control: int = 0
    sender: int = 0
    receiver: int = 0


def header_value(envelope: Envelope | None, position: int) -> str:
    header = (envelope and envelope.header) or []
    return header[position].strip()[:_LONGEST_VALUE] if 0 < position < len(header) else ""


def _tag(envelope: Envelope) -> str:
    return envelope.header[0] if envelope.header else ""


class SegmentSurveyor(Surveyor):
    document_noun = "interchange or message"
    # By tag.
    headers: ClassVar[Mapping[str, HeaderLayout]]
    row_noun = "segment"
    column_prefix = "e"
    has_trailers = True
    has_segments = True

    def message_type(self, envelope: Envelope) -> tuple[str, str]:
        """A message's type as loop maps test it (`ORU`, not `ORU^R01`), and its version if maps depend on that."""
        component = getattr(envelope.dialect, "component", "") or None
        return [*header_value(envelope, self.headers[_tag(envelope)].type).split(component), ""][0], ""

    def type_of(self, envelope: Envelope) -> tuple[str, str] | None:
        """As `message_type`, for any envelope. A service segment that a map takes, a TA1, counts as a message."""
        if self.is_message(envelope):
            return self.message_type(envelope)
        tag = _tag(envelope)
        return (tag, "") if tag in self.service_tags and self.ready_map(tag, "") else None

    def envelope_facts(self, envelope: Envelope, depth: int) -> EnvelopeFacts:
        noun, *positions = self.headers[_tag(envelope)]
        kind, control, sender, receiver = (header_value(envelope, position) for position in positions)
        return EnvelopeFacts(depth, _tag(envelope), noun, kind, control, sender, receiver)

    def values_by_column(self, row: Row) -> dict[str, str]:
        return {f"{self.column_prefix}{index:02d}": value for index, value in enumerate(row) if index and value}

    def is_message(self, envelope: Envelope) -> bool:
        return envelope.kind == SET or (envelope.kind == DOCUMENT and self.headers[_tag(envelope)].noun == "message")

    @cached_property
    def tracer(self) -> LoopTracer | None:
        loops = self.request.loops
        return LoopTracer(loops) if loops and format_of(loops) == self.name else None

    def read(self, config: ConfigKeys, listener: Listener) -> None:
        config = with_options(config, check_trailers="warn") if self.has_trailers else config
        self.make_reader(config, self.request.segments or self.tracer is not None).read(listener.source, listener)

    def count(self, source: Input, facts: FileFacts) -> Listener:
        listener = _EnvelopeListener(source, self)
        self.listen(facts.config, listener)
        dialect = listener.dialect
        facts.encoding = getattr(dialect, "encoding", None)
        facts.delimiters = {name: mark for name in _DELIMITERS if (mark := getattr(dialect, name, ""))}
        facts.counts = {**listener.counts, self.row_noun: listener.records}
        facts.message_types = [MessageType(*name, count) for name, count in listener.types.items()]
        facts.envelopes, facts.more_envelopes = listener.tree, listener.counts.total() - len(listener.tree)
        return listener

    def report(self, source: Input, facts: FileFacts, on_finding: OnFinding) -> None:
        if self.request.segments:
            self.listen(facts.config, _SegmentListener(source, self, on_segment=on_finding))
        if facts.fault_count:
            self.listen(facts.config, _SegmentListener(source, self, on_fault=on_finding))

    def message_types(self, source: Input, config: ConfigKeys) -> set[tuple[str, str]]:
        """The reader is asked for no rows, and so only looks at headers and trailers."""
        if source.start and (pattern := self.make_reader(config, False).document_start):
            with source.open() as file:
                start = ByteStream(file, 1 << 16).search(pattern, source.start, source.stop)
            if start is None:
                return set()
            source = structs.replace(source, start=start)
        self.listen(config, listener := _TypeListener(source, self))
        return set(listener.types.values())

    def can_cut(self, head: bytes) -> bool:
        reader = self.make_reader({}, False)
        return reader.document_start is not None and reader.can_cut(head)

    def declares_encoding(self, source: Input) -> bool:
        return "E402" not in self.listen({}, Listener(source)).faults

    def ready_map(self, message_type: str, version: str) -> ReadyMap | None:
        return fitting_map(self.name, message_type, version)

    def draft(self, config: ConfigKeys, samples: Sequence[Input]) -> SourceDraft:
        remark = "No ready loop map fits these messages, so each segment of their files is a row."
        return SourceDraft(config, remark, table="segments", adds_file_name=True)


class _TypeListener(Listener):
    """Keeps one type of message for each map that is needed, and one for those that no map takes."""

    def __init__(self, source: Input, surveyor: SegmentSurveyor) -> None:
        super().__init__(source)
        self.surveyor, self.tables = surveyor, {}
        self.types: dict[ReadyMap | None, tuple[str, str]] = {}

    def open(self, envelope: Envelope) -> None:
        if found := self.surveyor.type_of(envelope):
            self.types[self.surveyor.ready_map(*found)] = found


class _SegmentListener(Listener):
    """Follows each segment through the loop map, if there is one, and passes it to `on_segment`."""

    def __init__(
        self,
        source: Input,
        surveyor: SegmentSurveyor,
        on_fault: OnFinding = ignore,
        on_segment: OnFinding | None = None,
    ) -> None:
        super().__init__(source, on_fault, self._push)
        self.surveyor, self.tracer, self.on_segment = surveyor, surveyor.tracer, on_segment
        # The tracer takes one row from `_waiting` for each answer that it gives in `_loops`.
        self._waiting = deque[Row]()
        self._loops: Iterator[str] | None = None

    def open(self, envelope: Envelope) -> None:
        super().open(envelope)
        if self.on_segment and (header := envelope.header) and header[0] in self.surveyor.service_tags:
            self.on_segment(
                SegmentFacts(0, header[0], self.surveyor.values_by_column(header), "" if self.tracer else None)
            )
        if self.tracer and self.surveyor.is_message(envelope):
            self._waiting.clear()
            self._loops = self.tracer.trace(envelope, iter(self._waiting.popleft, None))

    def _push(self, envelope: Envelope, rows: Sequence[Row], positions: Sequence[int]) -> None:
        for row, position in zip(rows, positions, strict=True):
            number = envelope.location.records_before + position
            loop = self._loop_of(row, number) if self.tracer else None
            if self.on_segment:
                self.on_segment(SegmentFacts(number, row[0], self.surveyor.values_by_column(row), loop))

    def _loop_of(self, row: Row, number: int) -> str:
        if self._loops is None:
            return ""
        self._waiting.append(row)
        try:
            return next(self._loops)
        except DataError as error:
            self._loops, cause = None, error.diagnostics[0]
            self.add_fault(Fault(cause.code, f"{self.source.name}, row {number}: {cause.message}", cause.help))
            return ""


class _EnvelopeListener(_SegmentListener):
    """Counts envelopes and message types, and builds the first nodes of the envelope tree."""

    def __init__(self, source: Input, surveyor: SegmentSurveyor) -> None:
        super().__init__(source, surveyor)
        self.dialect: Dialect | None = None
        self.counts = Counter[str]()
        self.types = Counter[tuple[str, str]]()
        self.tree: list[EnvelopeFacts] = []
        # The open envelopes, outermost first, each with its node if it got one.
        self._path: list[tuple[Envelope, EnvelopeFacts | None]] = []
        # How many rows of the open document have been added to those nodes.
        self._counted = 0

    def open(self, envelope: Envelope) -> None:
        super().open(envelope)
        self.dialect = self.dialect or envelope.dialect
        self._enter(envelope)
        if found := self.surveyor.type_of(envelope):
            count_type(self.types, found)
        if envelope.kind == DOCUMENT:
            self._counted = 0

    def _enter(self, envelope: Envelope) -> None:
        """An HL7 batch never opens, and a faulty envelope never closes, so the path is rebuilt from `parent`."""
        path, parent = self._path, envelope.parent
        if parent and not (path and path[-1][0] is parent) and all(known is not parent for known, _ in path):
            self._enter(parent)
        while path and path[-1][0] is not parent:
            path.pop()
        self.counts[self.surveyor.headers[_tag(envelope)].noun] += 1
        node = None
        if len(self.tree) < self.surveyor.request.envelopes:
            self.tree.append(node := self.surveyor.envelope_facts(envelope, len(path)))
        path.append((envelope, node))

    def close(self, envelope: Envelope) -> None:
        super().close(envelope)
        if self._path[0][1] and self.surveyor.is_message(envelope):
            self._count_segments(envelope.location)
        self._path.pop()

    def fault(self, error: DataError, location: Location) -> None:
        if self._path and self._path[-1][0].location is location and self.surveyor.is_message(self._path[-1][0]):
            self._count_segments(location)
        super().fault(error, location)

    def _count_segments(self, location: Location) -> None:
        for _, node in self._path:
            if node:
                node.segments += location.records - self._counted
        self._counted = location.records
