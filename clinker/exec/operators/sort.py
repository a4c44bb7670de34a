"""Stable sorting: an output's `sort_order`, and the check of a source's."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from msgspec import structs

from clinker.batch import Batch, BatchBuilder
from clinker.columns import Column
from clinker.diagnostics import RecordError
from clinker.documents import DOCUMENT, NOWHERE, Envelope
from clinker.exec.context import TaskContext
from clinker.exec.failures import STRUCTURAL, Failure
from clinker.exec.memory.column_sorter import ColumnSorter, sort_keys
from clinker.exec.operators.aggregate import in_one_file, located
from clinker.plan.physical import Site
from clinker.plan.specs import Sort


class SortOperator:
    def __init__(self, task: TaskContext, spec: Sort, downstream: BatchBuilder) -> None:
        self.task, self.spec, self.downstream = task, spec, downstream
        self.sorter = task.own(ColumnSorter(task.arbitrator, spec.orders))
        # The envelope in which the rows being sorted will be emitted.
        self.unit: Envelope | None = None
        self.last_keys: list[Any] = []

    def open(self, envelope: Envelope) -> None:
        unit = self.spec.unit
        if unit == "level":
            self._flush()
            self.downstream.open(envelope)
        elif envelope.kind == DOCUMENT:
            if unit == "file" and self.unit and not in_one_file(self.unit, envelope):
                self._end()
            if self.unit is None:
                self.unit = structs.replace(envelope, location=NOWHERE) if unit == "run" else envelope
                self.downstream.open(self.unit)

    def push_columns(self, envelope: Envelope, size: int, columns: list[Column]) -> None:
        if self.spec.unit == "level":
            self.unit = envelope
        if self.spec.claim:
            self._check_declared_order(envelope, columns, *self.spec.claim)
        self.sorter.add([*columns, [envelope.location] * size] if self.spec.keeps_locations else columns)

    def _check_declared_order(self, envelope: Envelope, columns: list[Column], source: str, on_unsorted: str) -> None:
        keys = [*self.last_keys, *sort_keys(self.spec.orders, columns)]
        self.last_keys = keys[-1:]
        if any(later < earlier for earlier, later in pairwise(keys)):
            message = f"{envelope.location.file} is not in the order that `sort_order` claims"
            if on_unsorted == "warn":
                return self.task.warn("W307", f"{message}, so it was sorted")
            error = RecordError(message, code="E366", category=STRUCTURAL, hint="`on_unsorted: warn` sorts it")
            self.task.fail(Failure(envelope.location, None, Site(source, "", STRUCTURAL), error), spoils_document=True)
        return None

    def close(self, envelope: Envelope) -> None:
        if self.spec.unit == "level":
            self._flush()
            self.downstream.close(envelope)
        elif self.spec.unit == "document" and envelope.kind == DOCUMENT:
            self._end()

    def finish(self) -> None:
        if self.spec.unit != "level":
            self._end()
        self.downstream.finish()

    def _end(self) -> None:
        if unit := self.unit:
            self._flush()
            self.downstream.close(unit)

    def _flush(self) -> None:
        unit, self.unit, self.last_keys = self.unit, None, []
        for batch in sorted_batches(self.sorter, self.spec, unit) if unit else ():
            self.downstream.push_batch(batch)


def sorted_batches(sorter: ColumnSorter, spec: Sort, unit: Envelope) -> Iterator[Batch]:
    for columns in sorter.drain():
        if spec.keeps_locations:
            yield located(unit, columns[-1], columns[:-1])
        else:
            yield Batch([unit], [0], [len(columns[0])], columns)
