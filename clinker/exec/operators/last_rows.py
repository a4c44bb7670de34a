"""Thins out the writes of a declared variable, of which only the last for each key counts."""

from itertools import compress
from operator import ne

from clinker.batch import Batch, BatchOperator
from clinker.documents import DOCUMENT, NOWHERE, Envelope, Row
from clinker.exec.context import TaskContext
from clinker.plan.specs import KeepLasts


class LastKeeper:
    def __init__(self, task: TaskContext, spec: KeepLasts, downstream: BatchOperator) -> None:
        self.downstream = downstream
        self.latest: list[Row] = []

    def push(self, batch: Batch) -> None:
        if batch.size:
            rows = [*self.latest, *batch.rows()]
            keys, self.latest = [row[0] for row in rows], rows[-1:]
            self._send(list(compress(rows, map(ne, keys, keys[1:]))))

    def finish(self) -> None:
        self._send(self.latest)
        self.downstream.finish()

    def _send(self, rows: list[Row]) -> None:
        if rows:
            columns = [list(column) for column in zip(*rows, strict=True)]
            self.downstream.push(Batch([Envelope(DOCUMENT, NOWHERE)], [0], [len(rows)], [*columns]))
