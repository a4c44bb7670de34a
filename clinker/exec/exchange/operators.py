"""The two ends of an exchange: batches go to the coordinator as msgpack, and from there to a later stage."""

from collections.abc import Iterator

from clinker.batch import CLOSES, OPENS, Batch, BatchOperator
from clinker.documents import DOCUMENT
from clinker.exec.context import TaskContext
from clinker.exec.exchange import codec
from clinker.exec.memory.join_tables import size_of_table
from clinker.exec.operators.base import Root
from clinker.plan.specs import Scan

_BLOCK_BYTES = 1 << 18


class BatchSender:
    """Sends batches to a channel, several to a block.

    For a join's build side, a block's note is its number of rows, and the memory that they would take in a table.
    """

    def __init__(self, task: TaskContext, channel: int, *, is_build: bool = False) -> None:
        self.task, self.channel, self.is_build = task, channel, is_build
        self.packed = bytearray()
        self.rows = self.size = 0

    def push(self, batch: Batch) -> None:
        self.packed += codec.pack_batch(batch)
        if self.is_build:
            self.rows, self.size = self.rows + batch.size, self.size + size_of_table(batch.columns)
        if len(self.packed) >= _BLOCK_BYTES:
            self.finish()

    def finish(self) -> None:
        if self.packed:
            self.task.send(self.channel, bytes(self.packed), (self.rows, self.size))
            self.packed, self.rows, self.size = bytearray(), 0, 0


def received_batches(task: TaskContext, channel: int, *, whole: bool) -> Iterator[Batch]:
    for block in task.blocks(channel, None if whole else task.partition):
        yield from codec.unpack_batches(block.data)
        # A shard is read to its end, since another channel of its stage may have an earlier failure.
        if whole and task.fatal_failure and task.fatal_failure.position is not None:
            task.stop_if_failed()


class Scanner(Root):
    """Reads a channel that an earlier stage wrote, and pushes its batches downstream."""

    def __init__(self, task: TaskContext, spec: Scan, downstream: BatchOperator) -> None:
        self.task, self.spec, self.downstream = task, spec, downstream

    def finish(self) -> None:
        batches = received_batches(self.task, self.spec.channel, whole=self.spec.gathers)
        for batch in _joined(batches) if self.spec.joins else batches:
            self.downstream.push(batch)
        self.downstream.finish()


def _joined(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Join the shards' parts of a `concat` document into one.

    Each shard opened and closed its own part, so only the first opening and the last closing are kept.
    """
    document = None
    for batch in batches:
        for span, envelope in enumerate(batch.envelopes):
            if envelope.kind == DOCUMENT:
                batch.marks[span] = 0 if document else OPENS
                document = document or envelope
        yield batch
    if document:
        yield Batch([document], [CLOSES], [0], [])
