"""Filling the tables from one file: the receiver that stands between a segment reader and the engine."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from inspect import getgeneratorlocals
from types import GeneratorType
from typing import Any

from msgspec import Struct

from clinker.diagnostics import DataError, RecordError
from clinker.documents import DOCUMENT, GROUP, SET, Envelope, Location
from clinker.formats.bookmarks import LoopContext
from clinker.formats.edi.loops.backlog import Backlog
from clinker.formats.edi.loops.entries import EntryStore
from clinker.formats.edi.loops.message_dates import MessageDates
from clinker.formats.edi.loops.model import Match, Position
from clinker.formats.edi.loops.runtime import (
    CELL_SEPARATOR,
    END,
    STAND_IN,
    Batch,
    Choose,
    Mark,
    StructureError,
    Values,
    Walk,
    marked,
    position_at,
)
from clinker.formats.edi.loops.standards import Standard
from clinker.formats.edi.loops.syntax import Segment, Syntax, syntax_of
from clinker.formats.edi.loops.unmapped import Coverages, UnmappedFinder
from clinker.formats.edi.syntax import SegmentDialect
from clinker.formats.keys import key_prefix
from clinker.formats.reading import BODY, Input, PushRows, Receiver, Rehearsal, Spill

MOST_SKIPPED_TYPES = 50
_LONGEST_TYPE = 20
_LAST = [(0, [END])]
# A qualifier, and then a character that X12 senders commonly choose to separate components.
_COMPOSITE = re.compile(r"[A-Z0-9]{1,3}[:><\\|@]")


class Compiled(Struct):
    """A source's maps, ready to run."""

    standard: Standard
    choose: Choose
    columns: list[Values]
    # How many of those, from the first, the pipeline reads. The others cannot fail.
    read_columns: int
    coverages: Coverages
    # The types of message that some top loop takes, if it has the right guide.
    guided_types: frozenset[str]
    # The table for the segments of the messages that no map takes, if it is read.
    segments_table: str
    # As in `MapProgram`.
    open_loops: dict[str, dict[str, tuple[list[str], str]]]


class Filler(Receiver):
    """A `Receiver` to the segment reader, and the `Host` of the generated code. `path` names the file in keys."""

    def __init__(self, compiled: Compiled, source: Input, path: str, receiver: Receiver) -> None:
        self.compiled, self.source, self.path, self.receiver = compiled, source, path, receiver
        self.tables: Mapping[str, PushRows] = {BODY: self._push}
        assert isinstance(receiver.column_maker, EntryStore)
        self.store = receiver.column_maker
        self.entries, self.rows, self.seen = self.store.entries, self.store.rows, self.store.seen
        self.file_name = source.name.replace(CELL_SEPARATOR, STAND_IN)
        self.unmapped = UnmappedFinder(compiled.coverages, self.key_start)
        self.skipped = Counter[str]()
        self.syntax = Syntax(SegmentDialect())
        # By column: the latest element of this message that lacked its component, and where that was.
        self._lacking: dict[int, tuple[str, Mark]] = {}
        self._spills: list[Spill] = []
        # The message in hand: its envelope, and its generator unless it is not read.
        self._envelope: Envelope | None = None
        self._walk: Walk | None = None
        self._has_no_map = False
        # The path of the loop that is reading.
        self._path = ""
        self._key_start: tuple[str, int] | None = None
        # How many messages and service segments the document has had.
        self._number = self._services = 0
        # Why the document in hand is given up. The engine hears of it at the document's end, so that the segment
        # reader, which alone can find that end, reads on as if nothing had happened.
        self._error: DataError | None = None

    @cached_property
    def dates(self) -> MessageDates:
        """Those of the message in hand."""
        assert self._envelope
        return MessageDates(self.compiled.standard, self._envelope, self._header)

    def open(self, envelope: Envelope) -> None:
        if envelope.kind == DOCUMENT:
            start = self.source.start_in(envelope.location.offset)
            self._number, self._services = (start.sets, start.services) if start else (0, 0)
            if envelope.dialect and envelope.dialect is not self.syntax.dialect:
                self.syntax = self.unmapped.syntax = syntax_of(envelope.dialect)
        if self._error:
            return
        self.receiver.open(envelope)
        if envelope.kind == GROUP and envelope.header and envelope.header[0] in self.compiled.standard.service_tags:
            self._services += 1
            self._begin_message(envelope, iter([(envelope.location.records + 1, envelope.header)]))

    def close(self, envelope: Envelope) -> None:
        if envelope is self._envelope:
            if self._walk:
                self._advance(self._walk, iter(_LAST))
            self._end_message()
        if not self._error:
            self.receiver.close(envelope)
        elif envelope.kind == DOCUMENT:
            self.fault(self._error, envelope.location)

    def resume_set(self, envelope: Envelope, context: LoopContext) -> None:
        """Follow the segments that an earlier task has given rows for, and drop those rows."""
        receiver, self.receiver = self.receiver, Rehearsal(self.receiver.tables)
        segments = context or [(envelope.rows_before + 1, envelope.header or [])]
        self._has_no_map = not self._begin_message(envelope, iter(segments))
        self._flush()
        self.receiver = receiver

    def may_stop(self, context: LoopContext = ()) -> bool:
        """Inside a set: only if following the context alone leads to the very state that the whole set has led to."""
        if self._error:
            return False
        if self._envelope and not self._has_no_map:
            rehearsal = Rehearsal(self.receiver.tables)
            rehearsal.column_maker = EntryStore(self.store.layout, rehearsal)
            rehearsal.message_identity = self.receiver.message_identity
            other = Filler(self.compiled, self.source, self.path, rehearsal)
            other.syntax = other.unmapped.syntax = self.syntax
            other._number = self._number
            other.resume_set(self._envelope, context)
            other.close_spills()
            state = self._state(context[-1][0]) if context else None
            if state is None or state != other._state(context[-1][0]):
                return False
        self._flush()
        if may_stop := self.receiver.may_stop():
            self._walk = None
        return may_stop

    def _state(self, position: int) -> list[Any] | None:
        """All that the rest of the message depends on. None unless a named loop has begun at this very position."""
        walk = self._walk
        if not isinstance(walk, GeneratorType) or self._path not in self.compiled.open_loops[walk.__name__]:
            return None
        lasting, start = self.compiled.open_loops[walk.__name__][self._path]
        variables = getgeneratorlocals(walk)
        if position_at(variables.get(start, position)) != position:
            return None
        values = (position_at(value) if type(value) is tuple else value for value in map(variables.get, lasting))
        return [walk.gi_frame and walk.gi_frame.f_lasti, self.dates.has_utc_times, self.dates.has_local_times, *values]

    def fault(self, error: DataError, location: Location) -> None:
        self._end_message()
        error, self._error = self._error or error, None
        self.receiver.fault(error, location)

    def reject(
        self, envelope: Envelope, position: int, error: RecordError, record: dict[str, Any], table: str = BODY
    ) -> None:
        self.receiver.reject(envelope, position, error, record, table)

    def reject_set(self, envelope: Envelope, error: DataError) -> bool:
        return not self._error and self.receiver.reject_set(envelope, error)

    def warn(self, code: str, message: str, hint: str = "") -> None:
        self.receiver.warn(code, message, hint)

    def _push(self, envelope: Envelope, rows: Sequence[Segment], positions: Sequence[int]) -> None:
        if self._walk:
            # Not before, so that the rows of a message that is one batch go on together.
            self._flush()
            self._advance(self._walk, marked(rows, positions))
            return
        if envelope is not self._envelope and not self._error:
            self._number += 1
            self._has_no_map = not self._begin_message(envelope, marked(rows, positions))
            if self._has_no_map:
                self._count_skipped(envelope)
        if self._has_no_map and self.compiled.segments_table and not self._error:
            segments = list(map(self.syntax.decode_segment, rows))
            self.receiver.tables[self.compiled.segments_table](envelope, segments, positions)
            self.receiver.pause()

    def _begin_message(self, envelope: Envelope, batch: Batch) -> bool:
        """Returns whether a map takes it."""
        self._start, header = next(batch)
        self._envelope, self._header = envelope, self.syntax.header(header)
        self.unmapped.gathered.clear()
        function = self.compiled.choose(self._header, self.syntax, self.compiled.standard.guide_of(envelope))
        if function:
            self._walk = function(self, self._start, self._header, batch)
            self._advance(self._walk, None)
        return bool(function)

    def _advance(self, walk: Walk, batch: Any) -> None:
        try:
            self._path = walk.send(batch)
        except StructureError as error:
            assert self._envelope
            fault = self.source.error(self._where(error.mark), error.message, error.hint, "E385")
            is_set_aside = self._envelope.kind == SET and self.receiver.reject_set(self._envelope, fault)
            self._error, self._walk = None if is_set_aside else fault, None

    def _count_skipped(self, envelope: Envelope) -> None:
        standard = self.compiled.standard
        types = self.syntax.values(self._header, Match(standard.header), Position(standard.type_element, 1))
        name = self.syntax.decode(next(types, [""])[0])
        name += f" {standard.guide_of(envelope)}" * (name in self.compiled.guided_types)
        self.skipped[name[:_LONGEST_TYPE]] += 1
        if len(self.skipped) > MOST_SKIPPED_TYPES:
            del self.skipped[max(self.skipped)]

    def _end_message(self) -> None:
        self._flush()
        dates = vars(self).pop("dates", None)
        if dates and dates.has_utc_times and dates.has_local_times:
            message = f"{self.source.name}: a message gives some times with an offset from UTC, and others without one"
            self.warn("W405", message, "the first are now in UTC and the others are as written, so do not compare them")
        self._envelope = self._walk = self._key_start = None
        if self._lacking or self._spills:
            self._lacking.clear()
            self.close_spills()

    def close_spills(self) -> None:
        while self._spills:
            self._spills.pop().close()

    def _flush(self) -> None:
        for table, held in zip(self.store.layout.fields, self.rows, strict=True):
            if held and self._envelope:
                self.receiver.tables[table](self._envelope, held.copy(), ())
                held.clear()
        if (unmapped := self.unmapped).rows and self._envelope:
            self.receiver.tables[unmapped.table](self._envelope, unmapped.rows, unmapped.positions)
            unmapped.rows, unmapped.positions = [], []
        self.receiver.pause()

    def headers(self) -> Iterator[Segment]:
        envelope = self._envelope
        while envelope := envelope and envelope.parent:
            if envelope.header:  # An ISA's elements are padded.
                yield self.syntax.header([element.strip(" ") for element in envelope.header])

    def gather(self, numbers: tuple[int, ...], segment: Segment, mark: Mark, fault: Any, *held: Any) -> list[Any]:
        results: list[Any] = list(held or [""] * len(numbers))
        for index, number in enumerate(numbers):
            values = self.compiled.columns[number]
            column, element = values.column, values.column.position.element
            if element >= len(segment) or not segment[element]:
                if column.pick == "lines" and results[index]:
                    results[index].append("")
                continue
            dropped = self.unmapped.gathered.setdefault(column, []) if self.store.layout.unmapped else []
            try:
                results[index] = values.add(results[index], segment, self.syntax, self.dates, dropped)
            except RecordError as error:
                self.seen[number] = True
                fault = fault or (self._placed(error, mark) if number < self.compiled.read_columns else None)
                continue
            if results[index]:
                self.seen[number] = True
            elif column.watches_separator(self.compiled.standard):
                self.lacks(number, segment[element], mark)
        return [*results, fault]

    def lacks(self, number: int, element: str, mark: Mark) -> None:
        if self.syntax.component in element:
            return
        self._lacking[number] = element, mark
        if self.compiled.standard.name == "x12" and (found := _COMPOSITE.match(element)):
            column, declared, used = self.compiled.columns[number].column, self.syntax.component, found[0][-1]
            if used != self.syntax.repetition:
                message = f"ISA16 separates components with {declared!r}, but `{column.text}` finds {used!r} instead"
                self.warn("W380", f"{self.source.name}: {message}", "the column gets no value there; mend the ISA")

    def missing(self, number: int, mark: Mark) -> RecordError:
        element, at = self._lacking.pop(number, ("", mark))
        is_in_loop = position_at(at) >= position_at(mark)
        return self._placed(self.compiled.columns[number].missing(element * is_in_loop), mark)

    def spill(self, waiting: list[Any]) -> list[Any]:
        if self.source.new_spill is None:
            return waiting
        if not isinstance(waiting, Backlog):
            self._spills.append(self.source.new_spill())
            items, waiting = waiting, Backlog(self._spills[-1], self._flush)
            waiting += items
        waiting.spill()
        return waiting

    def give_up(self, table: str, fault: RecordError, mark: Mark, row: int) -> None:
        assert self._envelope
        self.receiver.reject(self._envelope, position_at(mark), fault, self.store.record(table, row), table)

    def key_start(self) -> tuple[str, int]:
        assert self._envelope
        if self._key_start is None:
            # An interchange's offset and a message's number in it say where the message is.
            offset, document = self._envelope.location.offset, self._envelope.document
            number = -self._services if self._envelope.kind == GROUP else self._number
            identity = self.receiver.message_identity
            prefix = (
                f"{identity}-" if identity else key_prefix(self.path, offset, number, document.header, self._header)
            )
            self._key_start = prefix, position_at(self._start) - 1
        return self._key_start

    def _placed(self, error: RecordError, mark: Mark) -> RecordError:
        error.message = f"{self._where(mark)}: {error.message}"
        return error.with_traceback(None)

    def _where(self, mark: Mark) -> str:
        """Segments count from their message's header, as they do in keys and in acknowledgements."""
        assert self._envelope
        segment, offset = f"segment {position_at(mark) - position_at(self._start) + 1}", self._envelope.location.offset
        if self._envelope.kind == DOCUMENT:
            return segment + f" of the message at byte {offset}" * (offset > 3)
        return f"{segment} of message {self._number}" + f" of the interchange at byte {offset}" * (offset > 3)
