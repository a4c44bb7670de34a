"""Control numbers for an Envelope's header. One task draws them all, in the order of the documents."""

from collections.abc import Iterator
from itertools import groupby, islice

from clinker.batch import Batch, BatchOperator
from clinker.cxl.emitter import FAILURES
from clinker.documents import Envelope
from clinker.exec.context import TaskContext
from clinker.exec.exchange.partitions import SliceSender, partition, slices
from clinker.exec.memory.sorter import batched
from clinker.exec.operators.base import Root
from clinker.plan.specs import AskNumbers, GiveNumbers, Numbering
from clinker.storage.state.counters import Draw
from clinker.values import to_text

_AT_ONCE = 20_000


def counter_keys(task: TaskContext, numbering: Numbering, document: Envelope) -> list[str]:
    try:
        return list(map(to_text, task.functions[numbering.keys](document)))
    except FAILURES:  # The header computes the same keys, and reports it.
        return [""] * len(numbering.counters)


def drawn(task: TaskContext, numbering: Numbering, keys: list[list[str]]) -> Iterator[list[int]]:
    """For each document, from its `counter_keys`: a number of each counter."""
    draws = [
        Draw(name, key, "", 1, start, wrap)
        for own in keys
        for (name, start, wrap), key in zip(numbering.counters, own, strict=True)
    ]
    return batched((each.number for each in task.link.draw(draws)), len(numbering.counters))


def given_numbers(task: TaskContext, channel: int) -> Iterator[list[int]]:
    return (numbers for label, _ in slices(task, channel, task.partition) for numbers in label)


class NumberAsker:
    def __init__(self, task: TaskContext, spec: AskNumbers, _: BatchOperator) -> None:
        self.task, self.numbering, self.sender = task, spec.numbering, SliceSender(task, spec.channel)

    def push(self, batch: Batch) -> None:
        if keys := [counter_keys(self.task, self.numbering, document) for document in batch.documents()]:
            self.sender.add(partition(0), [self.task.partition, keys], [])

    def finish(self) -> None:
        self.sender.flush()


class NumberGiver(Root):
    def __init__(self, task: TaskContext, spec: GiveNumbers, _: BatchOperator) -> None:
        self.task, self.spec = task, spec

    def finish(self) -> None:
        task, asked = self.task, self.spec.asked
        sender = SliceSender(task, self.spec.channel)
        documents = (
            (tuple(shard), own) for (shard, keys), _ in slices(task, asked.channel, partition(0)) for own in keys
        )
        for some in batched(documents, _AT_ONCE):
            numbers = drawn(task, asked.numbering, [keys for _, keys in some])
            for shard, same in groupby(shard for shard, _ in some):
                sender.add(shard, list(islice(numbers, len(list(same)))), [])
        sender.flush()
