"""Reading a shard's files into a stage: the engine's side of `reading.Receiver`."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, count
from typing import Any

from msgspec import structs

from clinker.batch import CLOSES, OPENS, Batch, Spans
from clinker.columns import Column, Lazy, concatenate
from clinker.diagnostics import DataError, RecordError
from clinker.documents import DOCUMENT, SET, Envelope, Location
from clinker.exec.context import TaskContext
from clinker.exec.failures import Failure
from clinker.exec.memory.buffers import SpillFile
from clinker.exec.message_filter import MessageFilter
from clinker.exec.operators.registry import build_operators
from clinker.exec.scouting import forecast, numbered
from clinker.exec.tasks import InputSplit, SplitContent
from clinker.formats.bookmarks import Bookmark, LoopContext
from clinker.formats.identity import Messages
from clinker.formats.reading import BODY, POSITIONS, ROWS, Input, Receiver
from clinker.formats.validating import CheckListener, Invalid
from clinker.plan.physical import Site
from clinker.plan.specs import Read, Validate
from clinker.storage.hashing import file_hash, hash_of
from clinker.storage.opening import open_input

# An envelope takes as much of the processor's cache as this many rows do.
_ROWS_FOR_A_SPAN = 10
# A batch ends once this much has been read for it, however few its rows.
_BATCH_BYTES = 2 << 20


def _if_small(split: InputSplit, source: Input) -> bytes | None:
    """A small file's bytes, so that several passes need only open or download it once."""
    if split.stop is None and split.size < _BATCH_BYTES:
        with suppress(DataError), source.open() as file:
            data = file.read(_BATCH_BYTES)
            return data if len(data) < _BATCH_BYTES else None
    return None


class PendingRows:
    """The rows of one table, or of one section's port, that wait for the next batch."""

    def __init__(self, read: Read) -> None:
        self.read = read
        self.clear()

    def clear(self) -> None:
        self.rows: list[Column] = []
        self.positions: list[Any] = []
        # The offset after the last row of each span that has any.
        self.ends: dict[int, int] = {}
        self.size = 0


class TaskInput(Receiver):
    """Collects what a reader pushes into batches. It is for a source that rejects single records."""

    def __init__(self, task: TaskContext) -> None:
        self.task, self.name = task, task.stage.origin
        self.source = task.plan.sources[self.name]
        self.column_maker = self.source.reader.column_maker(self)
        self._ports = [PendingRows(vertex.spec) for vertex in task.stage.vertices if isinstance(vertex.spec, Read)]
        self._sections = [port for port in self._ports if port.read.section_fields is not None]
        self._tables = {port.read.port: port for port in self._ports if port.read.section_fields is None}
        self.tables = {name: partial(self._push, port) for name, port in self._tables.items()}
        self._has_one_table = BODY in self.source.reader.tables
        # A web service is not asked for another page until the last one has been dealt with.
        collects = task.plan.optimise and self.source.reader.reads_files
        self._most_rows = self.column_maker.batch_rows if collects else 0
        self._spans = Spans()
        self._invalid: Invalid | None = None
        self._rows = self._bytes = self.documents = self.records = 0
        self._connect()

    def _connect(self) -> None:
        self.task.resources.close()
        self._operators = build_operators(self.task)

    def run(self) -> None:
        for split in self.task.task.splits:
            source, before = self._input(split), self.documents
            end = self._validate_and_read(split, source) if self.source.validator else self._read(split, source)
            if self.documents == before and not source.start and end is None:
                self.warn("W402", f"{source.name} is empty, so it has no documents")
            self.task.outcome.end = numbered(self.source, source, end, self.records)
        self._send()
        self._finish()
        self.task.counts.update({"documents": self.documents, f"read:{self.name}": self.records})

    def _input(self, split: InputSplit) -> Input:
        opener, pulse = partial(open_input, split.file, self._on_read), partial(self._on_read, 0)
        spill, access = partial(SpillFile, self.task.arbitrator), self.task.job.access
        source = Input(self.name, split.file.name, split.number, opener, 0, None, pulse, spill, access, split.resumed)
        source.start = split.resumed.offset if split.resumed else 0
        is_duplicate_file = split.number in self.task.task.skipped and not self.source.reader.document_start
        if split.stop is not None and split.stop < split.file.size and not is_duplicate_file:
            source.stop = split.stop
            source.forecast = forecast(self.source, split, self._unmetered(split, source))
        if source.forecast:
            source.stop = source.forecast.offset
            self.task.link.forecast(source.forecast)
        return source

    @staticmethod
    def _unmetered(split: InputSplit, source: Input) -> Input:
        """For a pass that does not count as progress."""
        return structs.replace(source, open=partial(open_input, split.file, lambda _: source.pulse()))

    def _on_read(self, size: int) -> None:
        self._bytes += size
        self.task.tick(size)

    def _validate_and_read(self, split: InputSplit, source: Input) -> Bookmark | None:
        """Validating comes first, so that no row of an invalid message is ever passed on."""
        from clinker.exec.operators.findings import FindingSender

        assert self.source.validator
        task, is_loaded = self.task, self.source.is_loaded
        sender = FindingSender(
            task, next((spec.channel for spec in task.stage.specs if isinstance(spec, Validate)), None)
        )
        own, warn = (self._unmetered(split, source), lambda *_: None) if is_loaded else (source, self.warn)
        self._invalid = None
        checked = self.source.validator.check(own, CheckListener(sender.add, warn, self._refuse if is_loaded else None))
        sender.flush()
        if not is_loaded:
            if self.source.identifier:
                self._report(split, Messages())
            self.documents, self.records = self.documents + checked.documents, self.records + checked.records
            return checked.end
        end = self._read(split, source)
        # A fault may carry only one of the two past a cut. The findings would then leave a gap.
        task.outcome.spoils_others |= split.divides and (end and end.offset) != (checked.end and checked.end.offset)
        return end

    def _refuse(self, invalid: Invalid) -> None:
        """The first stops the run, but only once reading has come to it, since an earlier row may fail too."""
        self._invalid = self._invalid or invalid

    def _stop_if_invalid(self, envelope: Envelope, records: int) -> None:
        assert self._invalid
        if (envelope.location.offset, records) >= (self._invalid.location.offset, self._invalid.records_before):
            raise self._invalid.error

    def _read(self, split: InputSplit, source: Input) -> Bookmark | None:
        source, receiver = self._filtered(split, source) if self.source.identifier else (source, self)
        try:
            return self.source.reader.read(source, receiver)
        except DataError:
            self._send()  # One of the rows before the fault may fail too, and it comes first.
            raise

    def _filtered(self, split: InputSplit, source: Input) -> tuple[Input, Receiver]:
        """Find a split's messages. Returns what the reader is then to read, and to push to."""
        assert self.source.identifier
        unmetered = self._unmetered(split, source)
        if (data := _if_small(split, unmetered)) is not None:
            self._on_read(split.size)
            source = unmetered = structs.replace(source, open=lambda **_: io.BufferedReader(io.BytesIO(data)))
        messages, skipped = self.source.identifier.messages(unmetered), self.task.task.skipped.get(split.number, b"")
        self._report(split, messages, data)
        names = self.source.config.keys == "content"
        if not (skipped or names):
            return source, self
        return source, MessageFilter(self, self, self.source.reader, source, messages, skipped, names)

    def _report(self, split: InputSplit, messages: Messages, data: bytes | None = None) -> SplitContent:
        """`data` is the whole file, if that is at hand."""
        content = SplitContent(split.number, bytes(messages.identities))
        if self.source.config.incremental and not split.start:
            content.hash = (
                file_hash(split.file, lambda _: self._on_read(0)) if data is None else hash_of(io.BytesIO(data))
            )
        self.task.outcome.contents.append(content)
        return content

    def skip_set(self, envelope: Envelope) -> None:
        pass

    def skip_records(self, document: Location, records: int, *, is_whole: bool) -> None:
        self.task.counts[f"repeated:{self.name}"] += records
        if is_whole:
            self._count(document)

    def _finish(self) -> None:
        self.task.stop_if_failed()
        for operator in self._operators:
            operator.finish()

    def open(self, envelope: Envelope) -> None:
        if self._invalid:
            self._stop_if_invalid(envelope, envelope.rows_before)
        self.pause()
        self._spans.open(envelope)
        if self._sections and envelope.kind == DOCUMENT and not envelope.location.is_resumed:
            sections = envelope.visible_sections()
            for port in self._sections:
                if (section := sections.get(port.read.port)) is not None:
                    self._add(port, envelope, [tuple(map(section.get, port.read.section_fields or ()))], (1,))

    def _push(self, port: PendingRows, envelope: Envelope, rows: Column, positions: Sequence[int]) -> None:
        self._add(port, envelope, rows, positions)
        if self._has_one_table:
            self.pause()

    def _add(self, port: PendingRows, envelope: Envelope, rows: Column, positions: Sequence[int]) -> None:
        size = len(rows)
        port.rows.append(rows)
        port.positions.append(positions)
        port.ends[self._spans.current(envelope)] = port.size = port.size + size
        self._rows += size

    def close(self, envelope: Envelope) -> None:
        if self._invalid and envelope.kind != SET:
            self._stop_if_invalid(envelope, envelope.location.records)
        self._spans.close(envelope)
        if envelope.kind == DOCUMENT:
            self._count(envelope.location)
        if self.task.fatal_failure:
            self._send()
            self._stop_if_first(envelope)

    @property
    def _takes_whole(self) -> bool:
        """Whether many small envelopes can be added at once."""
        return BODY in self._tables and not (self._sections or self.task.fatal_failure or self._invalid)

    def push_whole(self, envelopes: list[Envelope], rows: Column, ends: list[int], positions: Column) -> None:
        if not self._takes_whole:
            return super().push_whole(envelopes, rows, ends, positions)
        spans, port = self._spans, self._tables[BODY]
        port.ends.update(zip(count(len(spans.marks)), map(port.size.__add__, ends)))
        spans.envelopes += envelopes
        spans.marks += [OPENS | CLOSES] * len(envelopes)
        if size := ends[-1]:
            port.rows.append(rows)
            port.positions.append(Lazy(size, partial(chain.from_iterable, positions)))
            port.size, self._rows = port.size + size, self._rows + size
        if envelopes[0].kind == DOCUMENT:
            self.documents += len(envelopes)
            self.records += sum([envelope.location.records for envelope in envelopes])
        return self.pause()

    def _count(self, document: Location) -> None:
        if not document.is_unfinished:
            self.documents += 1
            self.records += document.records

    def may_stop(self, context: LoopContext = ()) -> bool:
        """After a failure, the rest of the document may yet show an earlier one."""
        self._send()
        self._stop_if_first(None)
        return not self.task.fatal_failure

    def pause(self) -> None:
        is_full = self._rows + len(self._spans.marks) * _ROWS_FOR_A_SPAN > self._most_rows
        if is_full or self._bytes >= _BATCH_BYTES:
            self._send()
            self._stop_if_first(None)

    def _send(self) -> None:
        """Push a batch to each port. They all have the same spans."""
        spans, self._spans, self._rows, self._bytes = self._spans, Spans(), 0, 0
        for port, operator in zip(self._ports, self._operators, strict=True) if spans.marks else ():
            batch = Batch(spans.envelopes, spans.marks, spans.ends(port.ends), self._columns(port) if port.size else [])
            port.clear()
            operator.push(batch if self.task.plan.optimise else batch.plain())
        self.column_maker.end_batch()

    def _columns(self, port: PendingRows) -> list[Column]:
        rows, positions = concatenate(port.rows), Lazy(port.size, partial(chain.from_iterable, port.positions))
        if port.read.section_fields is None:
            columns = self.column_maker.columns(port.read.port, rows, positions)
        else:
            columns = {ROWS: rows, POSITIONS: positions}
        return [columns[name] for name in port.read.columns]

    def _stop_if_first(self, closed: Envelope | None) -> None:
        """Stop the run at a failure once no earlier one can turn up. So batching never decides which is reported."""
        if fatal_failure := self.task.fatal_failure:
            needs_document = fatal_failure.position is None or self.task.stage.holds_documents
            ends = (DOCUMENT,) if needs_document else (DOCUMENT, SET)
            # A loop map gives a parent's row when its loop ends, which may be long after its position.
            if (closed and closed.kind in ends) or (self._has_one_table and not needs_document):
                self.task.stop_if_failed()

    def reject(
        self, envelope: Envelope, position: int, error: RecordError, record: dict[str, Any], table: str = BODY
    ) -> None:
        site = Site(self.name, f"source '{self.name}'", "source", takes_input=table == BODY)
        self.task.fail(Failure.of_row(envelope, position, site, error, record))

    def fault(self, error: DataError, location: Location) -> None:
        raise error

    def warn(self, code: str, message: str, hint: str = "") -> None:
        self.task.warn(code, message, hint)

    def tally(self, topic: str, names: Iterable[str]) -> None:
        self.task.outcome.tallies.setdefault((self.name, topic), Counter()).update(names)


class AskingInput(TaskInput):
    """For a stage that only asks for a join's keys. It passes over every fault, which the real run will meet."""

    def _validate_and_read(self, split: InputSplit, source: Input) -> Bookmark | None:
        return self._read(split, source)

    def _read(self, split: InputSplit, source: Input) -> Bookmark | None:
        try:
            return super()._read(split, source)
        except DataError as error:
            self.fault(error, source.location())
            return None

    def reject_set(self, envelope: Envelope, error: DataError) -> bool:
        return True

    def fault(self, error: DataError, location: Location) -> None:
        self._send()
        self._finish()
        self._connect()  # The operators are in the middle of a document that will never close.
