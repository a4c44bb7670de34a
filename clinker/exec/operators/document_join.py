"""Combine with `scope: document`. The hash tables are built anew for each document, from its own rows."""

from contextlib import ExitStack

from clinker.batch import BatchBuilder
from clinker.exec.context import TaskContext
from clinker.exec.memory.buffers import play
from clinker.exec.memory.join_tables import HashTable
from clinker.exec.operators.aligner import Aligner, Share
from clinker.plan.specs import DocumentJoin


class DocumentJoiner(Aligner):
    def __init__(self, task: TaskContext, spec: DocumentJoin, downstream: BatchBuilder) -> None:
        super().__init__(task, downstream)
        self.specs, self.flush = spec.tables, downstream.flush

    def document(self, shares: dict[int, Share]) -> None:
        with ExitStack() as tables:
            for port, spec in enumerate(self.specs, 1):
                table = self.task.tables[spec.number] = HashTable(self.task.arbitrator, spec)
                tables.callback(table.close)
                for _, _, rows in shares[port].events if port in shares else ():
                    table.add(len(rows), list(zip(*rows, strict=True)))
                table.seal()
            if 0 in shares:
                play(shares[0].events, self.downstream)
                self.flush()  # The probe is downstream, and must run before this document's tables are closed.
