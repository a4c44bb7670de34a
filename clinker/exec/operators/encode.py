"""The workers' end of an output: an encoder for each file, whose fragments go to the coordinator."""

import re
from collections.abc import Iterable
from itertools import repeat
from typing import Any

from clinker.batch import OPENS, Batch, BatchOperator, SpanError
from clinker.diagnostics import DataError, RecordError, shown
from clinker.documents import DOCUMENT, NOWHERE, Envelope, Row
from clinker.exec.context import TaskContext
from clinker.exec.failures import Failure
from clinker.exec.outputs.checking import WrittenCopy
from clinker.exec.outputs.collectors import ONE_FILE, Target, gzip_member
from clinker.exec.outputs.control_numbers import MOST_COMPARED
from clinker.exec.outputs.datasets import too_many_partitions
from clinker.formats.writing import COLLISION, MISFIT, KeyedEncoder
from clinker.plan.hive import MOST_PARTITIONS, has_empty_value
from clinker.plan.physical import Site
from clinker.plan.specs import Encode
from clinker.values import to_text

# A dataset's rows are held until they take this much memory, which is more than most shards give.
_MOST_HELD = 24 << 20
_BLOCK_BYTES = 1 << 19
_UNFIT_FOR_A_PATH = re.compile(r"^[/\\\s]*$|^[.-]|[\x00-\x1f\x7f]")


def encoder_for(task: TaskContext, spec: Encode, _: BatchOperator) -> BatchOperator:
    output = task.plan.outputs[spec.output]
    if output.path.is_dataset:
        return task.own(_DatasetOutput(task, spec))
    return (_SplitOutput if output.config.split else _Output)(task, spec)


class _Output:
    """Encodes an output's batches, with a new encoder for each file. It is also the `Fragments` that they emit to."""

    def __init__(self, task: TaskContext, spec: Encode) -> None:
        self.task, self.spec = task, spec
        self.output = task.plan.outputs[spec.output]
        self.target = ONE_FILE
        self.encoder: BatchOperator | None = None
        self.copy = WrittenCopy(task, self.output) if self.output.validator else None

    def push(self, batch: Batch) -> None:
        """Encode a batch. If the path depends on the input, cut the batch wherever a new output file starts."""
        first, path = 0, self.output.path
        if not path.varies and self.encoder is None:
            self._start_file(ONE_FILE)
        for span, envelope in enumerate(batch.envelopes) if path.by_value else ():
            if envelope.kind == DOCUMENT and batch.marks[span] & OPENS:
                if span > first:
                    self._write(batch.spans(first, span))
                first = span
                self._start_file(("", envelope.location.offset, self._keys_of(envelope), 0, 0))
        for span, envelope in enumerate(batch.envelopes) if path.per_file else ():
            is_new = envelope.kind == DOCUMENT and batch.marks[span] & OPENS
            target = _target_of(envelope, path.per_document) if is_new else self.target
            has_rows = batch.ends[span] > (span and batch.ends[span - 1])
            if target[:4] != self.target[:4] or not target[2] or (has_rows and envelope.location.file != target[2]):
                if span > first:
                    self._write(batch.spans(first, span))
                first = span
                self._check_file(envelope, target)
                self._start_file(target)
        self._write(batch.spans(first, len(batch.envelopes)))

    def _keys_of(self, document: Envelope) -> str:
        texts = list(map(to_text, document.constants))
        if (odd := next((text for text in texts if _UNFIT_FOR_A_PATH.search(text)), None)) is not None:
            message = f"output '{self.spec.output}': the key {shown(odd)} cannot stand in a path"
            hint = "one must not be empty, start with `.` or `-`, or hold control characters: change it in a transform"
            raise SpanError(DataError("E420", message, hint), document)
        return "\0".join(texts)

    def _check_file(self, envelope: Envelope, target: Target) -> None:
        """Refuse rows that come from no single input file, since the output's path is named after one."""
        if not target[2] or envelope.location.file != target[2]:
            message = f"output '{self.spec.output}': its path names an input file, but these rows come from no one file"
            remedy = "do not `concat` several files" if target[2] else "roll up with `scope: file`"
            raise SpanError(DataError("E420", message, f"take the token out of the path, or {remedy}"), envelope)

    def _start_file(self, target: Target) -> None:
        self.finish()
        self.target, self.encoder = target, self._new_encoder()
        if target != ONE_FILE:
            self.task.send(self.output.channel, b"", [target])  # So that a file without rows is made too.

    def _new_encoder(self) -> BatchOperator:
        writer = self.output.writer
        return (writer.body_encoder if self.output.is_body_only else writer.encoder)(self)

    def _write(self, batch: Batch) -> None:
        assert self.encoder
        self.encoder.push(batch)

    def finish(self) -> None:
        if self.encoder:
            self.encoder.finish()
        if self.copy and not self.task.fatal_failure:
            try:
                self.copy.check()
            except DataError as error:
                raise SpanError(error, Envelope(DOCUMENT, NOWHERE)) from None

    def emit(self, data: bytes, note: Any = None) -> None:
        if self.copy:
            self.copy.add(data)
        data = gzip_member(data) if self.output.path.compressed else data
        self.task.send(self.output.channel, data, [self.target, note])

    def refuse(self, envelope: Envelope, row: Row, error: RecordError) -> None:
        name, writer, slot = self.spec.output, self.output.writer, self.spec.position_slot
        position = None if slot is None else row[slot]
        if error.category not in (COLLISION, MISFIT) or not writer.rejects_rows:
            raise SpanError(writer.unwritable(envelope, error), envelope, position)
        record = {column: value for (column, _), value in zip(writer.layout.columns, row, strict=False)}
        site = Site(name, f"output '{name}'", f"output:{name}")
        self.task.fail(Failure.of_row(envelope, position, site, error, record))

    def warn(self, code: str, message: str, hint: str = "") -> None:
        self.task.warn(code, message, hint)

    def note_control_number(self, element: str, number: str, parties: str, batch: str = "") -> None:
        notes = self.task.outcome.control_numbers.setdefault(self.spec.output, [])
        if number.strip() and len(notes) < MOST_COMPARED:
            notes.append((element, number, parties, batch and f"{self.target}{batch}"))


def _target_of(document: Envelope, per_document: bool) -> Target:
    location = document.location
    return location.source, location.file_number, location.file, location.ordinal * per_document, 0


class _SplitOutput(_Output):
    """An output with `split`, which starts a new part when the current one is full.

    A part may start in the middle of a document, since the formats that can be split write nothing around documents.
    """

    def __init__(self, task: TaskContext, spec: Encode) -> None:
        super().__init__(task, spec)
        assert self.output.config.split
        self.split = self.output.config.split
        self.meter = self.output.writer.meter() if self.split.max_bytes else None
        # The current part's records and bytes, and the group key of its last row.
        self.records = self.size = 0
        self.group: Any = None

    def _start_file(self, target: Target) -> None:
        super()._start_file((*target[:4], target[4] + 1))
        self.records = self.size = 0
        if self.meter:
            self.meter.start_part(repeated=self.target[4] > 1 and not self.split.repeat_header)

    def _write(self, batch: Batch) -> None:
        slot, start = self.spec.group_slot, 0
        most_records, most_bytes = self.split.max_records or float("inf"), self.split.max_bytes or float("inf")
        for row, group in enumerate(
            repeat(None, batch.size) if slot is None or not batch.size else batch.columns[slot]
        ):
            if self.records >= most_records or self.size >= most_bytes:
                in_one_group = slot is not None and group == self.group
                if not in_one_group or self.split.oversize_group == "error":
                    super()._write(batch.select(range(start, row), start if start else None, row))
                    start = row
                self._oversize(group, batch.envelope_of(row)) if in_one_group else self._start_file(self.target)
            self.size += self.meter.size(batch, row) if self.meter else 0
            self.records, self.group = self.records + 1, group
        super()._write(batch.select(range(start, batch.size), start) if start else batch)

    def _oversize(self, group: Any, envelope: Envelope) -> None:
        message = f"output '{self.spec.output}': the group {shown(to_text(group))} does not fit in one `split` part"
        if self.split.oversize_group == "error":
            raise SpanError(DataError("E422", message, "raise the limit, or set `oversize_group: allow`"), envelope)
        if self.split.oversize_group == "warn":
            self.warn("W422", message)


class _DatasetOutput(_Output):
    """An output with `partition_by`. Its blocks hold fragments for many partitions: see `DatasetCollector.add`.

    It is a `Holder`, which spills by sending what its encoder holds.
    """

    encoder: KeyedEncoder | None

    def __init__(self, task: TaskContext, spec: Encode) -> None:
        super().__init__(task, spec)
        assert spec.group_slot is not None
        self.slot = spec.group_slot
        self.folders: set[str] = set()
        self.held = 0
        task.arbitrator.holders[self] = None

    def _new_encoder(self) -> KeyedEncoder:
        return self.output.writer.keyed_encoder(self, self.slot)

    def _write(self, batch: Batch) -> None:
        assert self.encoder
        self.folders.update(batch.columns[self.slot] if batch.size else ())
        if len(self.folders) > MOST_PARTITIONS:
            raise SpanError(too_many_partitions(self.spec.output), batch.envelopes[-1])
        self.encoder.push(batch)
        before, self.held = self.held, self.encoder.held
        self.task.arbitrator.charge(max(0, self.held - before))
        if self.held >= _MOST_HELD:
            self.spill()

    def spill(self) -> None:
        if self.encoder and self.held:
            self.encoder.flush()

    def emit_each(self, fragments: Iterable[tuple[str, bytes]], note: Any = None) -> None:
        self.held = size = 0
        block: dict[str, bytes] = {}
        for folders, data in fragments:
            if has_empty_value(folders):
                message = f"output '{self.spec.output}': a partition's value is empty text, which Spark cannot read"
                self.warn("W429", message, "DuckDB and pyarrow can; for Spark, make it null in a transform")
            block[folders] = gzip_member(data) if self.output.path.compressed else data
            if (size := size + len(block[folders])) >= _BLOCK_BYTES:
                self._send(block, note)
                block, size = {}, 0
        if block:
            self._send(block, note)

    def _send(self, block: dict[str, bytes], note: Any) -> None:
        index = [list(block), list(map(len, block.values()))]
        self.task.send(self.output.channel, b"".join(block.values()), [self.target, note, *index])

    def close(self) -> None:
        self.task.arbitrator.holders.pop(self, None)
