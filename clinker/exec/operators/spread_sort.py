"""Sorting the whole run in many tasks, each of which gets a range of the keys.

The rows wait in their shards while one task chooses the ranges from a sample. Equal keys fall in one range, and arrive
there in the order of the input, so the sort is stable.
"""

from bisect import bisect_right
from functools import partial

from msgspec import structs

from clinker.batch import CLOSES, OPENS, Batch, BatchOperator
from clinker.columns import Shared, Taker
from clinker.documents import NOWHERE, Envelope, Row
from clinker.exec.context import TaskContext
from clinker.exec.exchange import codec
from clinker.exec.exchange.operators import BatchSender, received_batches
from clinker.exec.exchange.partitions import SliceSender, is_round_full, partition, slices
from clinker.exec.memory.column_buffer import ColumnBuffer
from clinker.exec.memory.column_sorter import ColumnSorter, sort_key, sort_keys
from clinker.exec.operators.base import Root
from clinker.exec.operators.sort import sorted_batches
from clinker.plan.specs import ChooseRanges, DealRanges, SampleKeys, SortRange

_ROWS_FOR_A_SAMPLE = 256
_MOST_SAMPLES = 50_000


class Sampler:
    """Sends some of the keys that pass through it, in its first document."""

    def __init__(self, task: TaskContext, spec: SampleKeys, downstream: BatchOperator) -> None:
        self.keys, self.sender, self.downstream = spec.keys, BatchSender(task, spec.channel), downstream
        self.document: Envelope | None = None
        self.count = 0

    def push(self, batch: Batch) -> None:
        picks = range(-self.count % _ROWS_FOR_A_SAMPLE, batch.size, _ROWS_FOR_A_SAMPLE)
        is_first = self.document is None
        self.document, self.count = self.document or next(batch.documents(), None), self.count + batch.size
        if self.document and (picks or is_first):
            keys = [list(column) for column in map(Taker(list(picks)).take, batch.columns[: self.keys] * bool(picks))]
            self.sender.push(Batch([self.document], [0], [len(picks)], list(keys)))
        self.downstream.push(batch)

    def finish(self) -> None:
        self.sender.finish()
        self.downstream.finish()


class RangeChooser(Root):
    """Sends the keys at which the ranges begin, in the run's first document."""

    def __init__(self, task: TaskContext, spec: ChooseRanges, _: BatchOperator) -> None:
        self.task, self.spec = task, spec

    def finish(self) -> None:
        document, samples, step, count = None, list[Row](), 1, 0
        for batch in received_batches(self.task, self.spec.samples_channel, whole=True):
            document = document or structs.replace(batch.envelopes[0], location=NOWHERE)
            samples += batch.rows()[-count % step :: step]
            count += batch.size
            if len(samples) > _MOST_SAMPLES:
                samples, step = samples[::2], 2 * step
        if document:
            samples.sort(key=sort_key(self.spec.sort.orders))
            ranges = min(self.task.job.partitions, len(samples))
            bounds = [samples[len(samples) * number // ranges] for number in range(1, ranges)]
            self.task.send(self.spec.channel, codec.pack_batch(Batch.of_rows(document, bounds)))


class RangeDealer:
    def __init__(self, task: TaskContext, spec: DealRanges, _: BatchOperator) -> None:
        self.task, self.sort, self.sender = task, spec.sort, SliceSender(task, spec.channel)
        chosen = received_batches(task, spec.ranges_channel, whole=True)
        self.bounds = [key for batch in chosen if batch.size for key in sort_keys(self.sort.orders, batch.columns)]
        self.rows = ColumnBuffer()

    def push(self, batch: Batch) -> None:
        if batch.size:
            envelopes = batch.row_envelopes()
            locations = Shared([envelope.location for envelope in envelopes.source], envelopes.picks)
            self.rows.add([*batch.columns, *[locations] * self.sort.keeps_locations])
        if is_round_full(self.task, self.rows):
            self._deal()

    def _deal(self) -> None:
        if self.rows.size:
            columns = self.rows.take()
            keys = sort_keys(self.sort.orders, columns) if self.bounds else columns[0]
            self.sender.deal(map(partial(bisect_right, self.bounds), keys), None, columns)

    def finish(self) -> None:
        self._deal()
        self.sender.flush()


class RangeSorter(Root):
    def __init__(self, task: TaskContext, spec: SortRange, downstream: BatchOperator) -> None:
        self.task, self.dealt, self.downstream = task, spec.dealt, downstream

    def finish(self) -> None:
        task, dealt, downstream = self.task, self.dealt, self.downstream
        for chosen in received_batches(task, dealt.ranges_channel, whole=True):
            document, sorter = chosen.envelopes[0], task.own(ColumnSorter(task.arbitrator, dealt.sort.orders))
            for _, columns in slices(task, dealt.channel, partition(task.task.shard)):
                sorter.add(columns)
            downstream.push(Batch([document], [OPENS], [0], []))
            for batch in sorted_batches(sorter, dealt.sort, document):
                downstream.push(batch)
            downstream.push(Batch([document], [CLOSES], [0], []))
        downstream.finish()
