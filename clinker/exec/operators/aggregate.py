"""The Aggregate operator for what one task sees, and the last step of every aggregate.

A scope that spans shards takes two of them: one computes partial states in each task, and one merges those states.
`spread_groups.py` does the same in many tasks.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from msgspec import structs

from clinker.batch import BATCH_ROWS, Batch, BatchBuilder
from clinker.columns import Column, Taker, all_but, constant, is_constant
from clinker.cxl.accumulators import accumulator
from clinker.cxl.emitter import FAILURES
from clinker.cxl.runtime import as_record_error, key_value
from clinker.documents import DOCUMENT, NOWHERE, SET, Envelope, Location
from clinker.exec.context import TaskContext
from clinker.exec.exchange import codec
from clinker.exec.failures import Failure
from clinker.exec.memory.groups import Folding, Groups
from clinker.exec.tasks import TooEarlyError
from clinker.plan.physical import Site
from clinker.plan.specs import Aggregate


def states_of(spec: Aggregate, folding: Folding, columns: list[Column], locations: Column) -> list[Column]:
    """Input rows as `Groups` takes them, with their locations last."""
    keys = len(spec.keys)
    states = columns[keys : keys + spec.width] if spec.takes_states else folding.singly(columns, len(locations))
    return [*columns[:keys], *states, *columns[keys + spec.width :], locations]


class Aggregator:
    def __init__(self, task: TaskContext, spec: Aggregate, downstream: BatchBuilder) -> None:
        self.task, self.spec, self.downstream = task, spec, downstream
        self.groups = task.own(Groups(task.arbitrator, len(spec.keys), spec.folds))
        # The output document for the current scope (a document, a file or the run), while that is open.
        self.unit: Envelope | None = None
        self.has_rows = False
        self.ignores_sets = spec.scope != "level" and task.plan.optimise
        if spec.scope == "file":
            task.after_file += downstream.flush, self._end

    def open(self, envelope: Envelope) -> None:
        scope = self.spec.scope
        if scope == "level":
            self._flush_outside_sets(envelope.parent)
            self.downstream.open(envelope)
        elif envelope.kind == DOCUMENT:
            self._begin(envelope)

    def _begin(self, document: Envelope) -> None:
        if self.spec.scope == "file" and self.unit and not in_one_file(self.unit, document):
            self._end()
        if self.unit is None:
            ungrounded = Envelope(DOCUMENT, document.location if self.spec.scope == "file" else NOWHERE, grounded=False)
            self.unit = ungrounded if self.spec.scope in ("file", "run") else document
            self.downstream.open(self.unit)

    def push_columns(self, envelope: Envelope, size: int, columns: list[Column]) -> None:
        if self.spec.scope == "file" and envelope.grounded:
            self._begin(envelope)  # Below `concat`, the file changes inside the one document.
        self.has_rows = True
        self.groups.add(states_of(self.spec, self.groups.folding, columns, constant(envelope.location, size)))
        # Partial groups can be sent on at any time, which is cheaper than spilling them.
        if self.spec.gives_states and self.unit and self.groups.held * 4 > self.task.arbitrator.budget:
            self._flush(self.unit)

    def close(self, envelope: Envelope) -> None:
        if self.spec.scope == "level":
            if envelope.kind == SET:
                self._flush(envelope)
            else:
                self._flush_outside_sets(envelope)
            self.downstream.close(envelope)
        elif self.spec.scope == "document" and envelope.kind == DOCUMENT:
            location = envelope.location
            if self.spec.parts_channel is not None and (location.is_unfinished or location.is_resumed):
                self._end_part(envelope, self.spec.parts_channel)
            else:
                self._end()

    def _end_part(self, document: Envelope, channel: int) -> None:
        """Leave a part's states for the task with the document's end or, in that task, take those of all the parts."""
        task, location = self.task, document.location
        target = f"{location.source}/{location.file_number}", location.offset
        if location.is_unfinished:
            for columns in self.groups.drain():
                task.send(channel, codec.pack_slice(None, columns), partition=target)
            self.downstream.close(document)
            self.unit, self.has_rows = None, False
            return
        if not task.task.is_oldest:
            raise TooEarlyError
        own, self.groups = self.groups, task.own(Groups(task.arbitrator, len(self.spec.keys), self.spec.folds))
        earlier = (columns for block in task.blocks(channel, target) for _, columns in codec.unpack_slices(block.data))
        for parts in (earlier, own.drain()):
            for *columns, locations in parts:
                self.has_rows = True
                self.groups.add([*columns, constant(location, len(locations))])
        self._end()

    def _flush_outside_sets(self, envelope: Envelope | None) -> None:
        """Under `scope: level`, emit the groups of rows that stand directly in a document or group, not in a set."""
        if self.has_rows and envelope:
            self._flush(envelope)

    def finish(self) -> None:
        if self.spec.scope == "run" and not self.spec.gives_states:
            self._begin(Envelope(DOCUMENT, NOWHERE))
        self._end()
        self.downstream.finish()

    def _end(self) -> None:
        if self.unit:
            self._flush(self.unit)
            self.downstream.close(self.unit)
        self.unit = None

    def _flush(self, envelope: Envelope) -> None:
        spec = self.spec
        parts: Iterable[list[Column]] = self.groups.drain()
        # As in SQL, an aggregate without keys gives one row even if it had no input.
        if not (self.has_rows or spec.keys or spec.gives_states):
            parts = [[[value] for value in (*self.groups.folding.fold([]), *[None] * spec.carried, envelope.location)]]
        self.has_rows = False
        for columns in parts:
            for batch in batches_of(self.task, spec, envelope, columns):
                self.downstream.push_batch(batch)


def batches_of(task: TaskContext, spec: Aggregate, unit: Envelope, groups: list[Column]) -> Iterator[Batch]:
    """The output rows for some groups. Each stands in a copy of `unit` that has the location of its first row."""
    size = len(groups[0])
    for start in range(0, size, BATCH_ROWS):
        part = groups if size <= BATCH_ROWS else list(map(Taker(range(size)[start : start + BATCH_ROWS]).take, groups))
        *columns, locations = part if spec.gives_states else _results(task, spec, part)
        if locations:
            yield located(unit, locations, columns)


def located(unit: Envelope, locations: Column, columns: list[Column]) -> Batch:
    envelopes, ends = list[Envelope](), [0]
    runs = [(locations[0], locations)] if is_constant(locations) else ((key, [*run]) for key, run in groupby(locations))
    for location, rows in runs:
        envelopes.append(unit if location is unit.location else structs.replace(unit, location=location))
        ends.append(ends[-1] + len(rows))
    return Batch(envelopes, [0] * len(envelopes), ends[1:], columns)


def _results(task: TaskContext, spec: Aggregate, groups: list[Column]) -> list[Column]:
    """Turn the groups' states into final values. A group for which that fails is reported and left out."""
    columns, failed = list(groups), dict[int, Failure]()
    for slot, fold in enumerate(spec.folds, len(spec.keys)):
        if (result := accumulator(fold.name, fold.parameter).result) is None:
            continue
        values: list[Any] = []
        states = iter(groups[slot])
        while len(values) < len(groups[slot]):
            try:
                values.extend(map(result, states))
            except FAILURES as error:
                failed.setdefault(len(values), _failure(spec, fold.field, groups, len(values), error))
                values.append(None)
        columns[slot] = values
    for index in sorted(failed):
        task.fail(failed[index])
    return list(map(Taker(all_but(list(failed), len(columns[0]))).take, columns)) if failed else columns


def _failure(spec: Aggregate, field: str, groups: list[Column], index: int, error: Exception) -> Failure:
    site = Site(spec.node, f"aggregate '{spec.node}'", f"aggregate:{spec.node}", field, takes_input=False)
    record = {name: key_value(column[index]) for name, column in zip(spec.keys, groups, strict=False)}
    location: Location = groups[-1][index]
    return Failure(location, None, site, as_record_error(error), record)


def in_one_file(one: Envelope, other: Envelope) -> bool:
    """Whether two envelopes come from the same file. It compares numbers, since a source may list a name twice."""
    return (one.location.source, one.location.file_number) == (other.location.source, other.location.file_number)
