"""Grouping over the whole run, in many tasks: an Aggregate with keys, and `distinct`.

Each shard deals its rows out by key. Each partition merges the rows of a key, and sends the group to the shard that has
its first row. So the groups come out in the order that they were first seen, and what follows runs on every shard.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby

from clinker.batch import CLOSES, OPENS, Batch, BatchOperator
from clinker.columns import Column, Shared, Taker, constant
from clinker.documents import DOCUMENT, NOWHERE, Envelope
from clinker.exec.context import TaskContext
from clinker.exec.exchange.partitions import (
    SliceSender,
    answers_in_order,
    is_round_full,
    partition,
    partitions_of,
    slices,
    ticket,
)
from clinker.exec.memory.column_buffer import ColumnBuffer
from clinker.exec.memory.groups import Folding, Groups, keys_of, merged
from clinker.exec.operators.aggregate import batches_of, states_of
from clinker.exec.operators.base import Root
from clinker.exec.tasks import Partition
from clinker.plan.specs import DealGroups, FinishGroups, KeepFirsts, MergeGroups

# Rows are merged before they are dealt out only if a sample has at most this many keys for each row.
_MOST_KEYS_TO_MERGE = 0.7
_SAMPLE = 4096


class GroupDealer:
    """Deals out keys, states and other values, and lastly each row's number in its shard."""

    def __init__(self, task: TaskContext, spec: DealGroups, _: BatchOperator) -> None:
        self.task, self.spec, self.sender = task, spec, SliceSender(task, spec.channel)
        self.folding = Folding(spec.aggregate.folds if spec.aggregate else [])
        self.rows = ColumnBuffer()
        self.count = self.rounds = 0

    def push(self, batch: Batch) -> None:
        if not batch.size:
            return
        columns = batch.columns
        if self.spec.aggregate:
            envelopes = batch.row_envelopes()
            locations = Shared([envelope.location for envelope in envelopes.source], envelopes.picks)
            columns = states_of(self.spec.aggregate, self.folding, columns, locations)
        self.rows.add([*columns, range(self.count, self.count + batch.size)])
        self.count += batch.size
        if is_round_full(self.task, self.rows):
            self._deal()

    def _deal(self) -> None:
        size, columns, keys = self.rows.size, self.rows.take(), self.spec.keys
        sample = keys_of([column[:_SAMPLE] for column in columns[:keys]], min(size, _SAMPLE))
        if not self.spec.keeps_all and len(set(sample)) <= _MOST_KEYS_TO_MERGE * len(sample):
            columns = merged(columns, keys, self.folding)
        numbers = partitions_of(columns[:keys], self.task.job.partitions)
        self.sender.deal(numbers, ticket(self.task.partition, self.rounds), columns)
        self.rounds += 1

    def finish(self) -> None:
        if self.rows.size:
            self._deal()
        self.sender.flush()


class GroupMerger(Root):
    def __init__(self, task: TaskContext, spec: MergeGroups, _: BatchOperator) -> None:
        self.task, self.spec = task, spec

    def finish(self) -> None:
        task, dealt = self.task, self.spec.dealt
        groups = task.own(Groups(task.arbitrator, dealt.keys, dealt.aggregate.folds if dealt.aggregate else []))
        tickets: list[Partition] = []
        for label, columns in slices(task, dealt.channel, partition(task.task.shard)):
            tickets.append(tuple(label))
            is_crowded = groups.held * 3 > task.arbitrator.budget
            groups.add([*columns, constant(len(tickets) - 1, len(columns[0]))], may_merge=is_crowded)
        sender, unanswered = SliceSender(task, self.spec.channel), dict.fromkeys(tickets)
        for *columns, senders in groups.drain():
            start = 0
            for number, same in groupby(senders):
                rows = range(start, start := start + len(list(same)))
                answer = columns if dealt.aggregate else columns[-1:]
                sender.add(tickets[number], None, list(map(Taker(rows).take, answer)))
                unanswered.pop(tickets[number], None)
        for each in unanswered:  # A round with no answer at all would pass for the last.
            sender.add(each, None, [])
        sender.flush()


class GroupFinisher(Root):
    """Gives the groups whose first rows are in its shard, as its part of the run's one document."""

    def __init__(self, task: TaskContext, spec: FinishGroups, downstream: BatchOperator) -> None:
        self.task, self.spec, self.downstream = task, spec, downstream

    def finish(self) -> None:
        document = Envelope(DOCUMENT, NOWHERE, grounded=False)
        self.downstream.push(Batch([document], [OPENS], [0], []))
        assert self.task.task.home
        for *groups, _ in answers_in_order(self.task, self.spec.channel, self.task.task.home):
            for batch in batches_of(self.task, self.spec.aggregate, document, groups):
                self.downstream.push(batch)
        self.downstream.push(Batch([document], [CLOSES], [0], []))
        self.downstream.finish()


class FirstKeeper:
    """Keeps the rows of this shard that are the first with their key."""

    def __init__(self, task: TaskContext, spec: KeepFirsts, downstream: BatchOperator) -> None:
        self.downstream, self.finish = downstream, downstream.finish
        answers = answers_in_order(task, spec.channel, task.partition)
        self.rounds: Iterator[Column] = (columns[-1] for columns in answers)
        # The numbers of one round, and the index of the first that is still to come.
        self.numbers: Column = []
        self.next = self.count = 0

    def push(self, batch: Batch) -> None:
        start, self.count, kept = self.count, self.count + batch.size, list[int]()
        while batch.size:
            stop = bisect_left(self.numbers, self.count, self.next)
            kept += map(start.__rsub__, self.numbers[self.next : stop])
            self.next = stop
            if stop < len(self.numbers) or not (later := next(self.rounds, None)):
                break
            self.numbers, self.next = later, 0
        self.downstream.push(batch.filter(kept))
