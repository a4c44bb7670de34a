"""Bringing the rows of each key together, in the order that the keys were first seen.

The rows wait in their shards while one task ranks the keys. A key's rank is the number of rows that will stand before
its own, so equal ranges of ranks give the partitions equal work. Each partition then sorts its rows by rank.
"""

import pickle
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, count, groupby
from typing import Any

from msgspec import structs

from clinker.batch import CLOSES, OPENS, Batch, BatchOperator
from clinker.columns import Column, Shared, columns_of, constant
from clinker.documents import DOCUMENT, NOWHERE, Envelope, Location
from clinker.exec.context import TaskContext
from clinker.exec.exchange.partitions import SliceSender, is_round_full, partition, slices, ticket
from clinker.exec.memory.column_buffer import ColumnBuffer
from clinker.exec.memory.column_sorter import ColumnSorter
from clinker.exec.memory.groups import Groups, keys_of
from clinker.exec.operators.base import Root
from clinker.plan.specs import DealRanks, Fold, GatherRanks, ListKeys, Order, RankKeys
from clinker.values import Type

_KEY_BYTES, _MOST_KEYS = 400, 50_000


class KeyLister:
    """Sends each key with its number of rows, in rounds of as many keys as it can hold."""

    def __init__(self, task: TaskContext, spec: ListKeys, _: BatchOperator) -> None:
        self.task, self.keys, self.sender = task, spec.keys, SliceSender(task, spec.channel)
        self.counts, self.rounds = Counter[Any](), 0

    def push(self, batch: Batch) -> None:
        if batch.size:
            self.counts.update(keys_of(batch.columns[: self.keys], batch.size))
            if len(self.counts) >= min(_MOST_KEYS, self.task.arbitrator.budget // 3 // _KEY_BYTES):
                self._send()

    def _send(self) -> None:
        keys = [list(self.counts)] if self.keys == 1 else columns_of(list(self.counts))
        self.sender.add(partition(0), ticket(self.task.partition, self.rounds), [*keys, list(self.counts.values())])
        self.counts, self.rounds = Counter(), self.rounds + 1

    def finish(self) -> None:
        if self.counts:
            self._send()
        self.sender.flush()


class KeyRanker(Root):
    """Tells each round the ranks of its keys. The label of an answer is the round's rows, and the whole run's."""

    def __init__(self, task: TaskContext, spec: RankKeys, _: BatchOperator) -> None:
        self.task, self.spec = task, spec

    def finish(self) -> None:
        task, rounds = self.task, list[tuple[Any, int]]()
        groups = task.own(Groups(task.arbitrator, self.spec.listed.keys, [Fold("rows", None), Fold("collect", None)]))
        for label, columns in slices(task, self.spec.listed.channel, partition(0)):
            size = len(columns[-1])
            groups.add([*columns, [[len(rounds)]] * size, constant(None, size)])
            rounds.append((tuple(label), sum(columns[-1])))
        sender, total, before = SliceSender(task, self.spec.channel), sum(rows for _, rows in rounds), 0
        for *keys, sizes, askers, _ in groups.drain():
            *ranks, before = accumulate(sizes, initial=before)
            answers: dict[int, list[Any]] = {}
            for own, answer in zip(askers, zip(*keys, ranks, strict=True), strict=True):
                for asker in own:
                    answers.setdefault(asker, []).append(answer)
            for asker, rows in answers.items():
                sender.add(rounds[asker][0], [rounds[asker][1], total], columns_of(rows))
        sender.flush()


class RankDealer:
    """Deals out each row after its rank, and before a token of where it was read."""

    def __init__(self, task: TaskContext, spec: DealRanks, _: BatchOperator) -> None:
        self.task, self.spec, self.sender, self.rows = task, spec, SliceSender(task, spec.channel), ColumnBuffer()
        self.rounds = self._rounds()
        # Of the round in hand.
        self.ranks: dict[Any, int] = {}
        self.left = self.total = 0
        self.token = b""

    def _rounds(self) -> Iterator[tuple[dict[Any, int], int, int]]:
        for number in count():
            ranks, label = dict[Any, int](), (0, 0)
            for label, (*keys, own) in slices(self.task, self.spec.ranked.channel, ticket(self.task.partition, number)):  # noqa: B007
                ranks.update(zip(keys_of(keys, len(own)), own, strict=True))
            yield ranks, *label

    def push(self, batch: Batch) -> None:
        if not batch.size:
            return
        keys, ranks = keys_of(batch.columns[: self.spec.ranked.listed.keys], batch.size), list[int]()
        while len(ranks) < batch.size:
            if not self.left:
                self.ranks, self.left, self.total = next(self.rounds)
            size = min(self.left, batch.size - len(ranks))
            ranks += map(self.ranks.__getitem__, keys if size == batch.size else keys[len(ranks) : len(ranks) + size])
            self.left -= size
        envelopes = batch.row_envelopes()
        tokens = list(map(self._token_of, envelopes.source))
        column = constant(tokens[0], batch.size) if len(set(tokens)) == 1 else Shared(tokens, envelopes.picks)
        self.rows.add([ranks, *batch.columns, column])
        if is_round_full(self.task, self.rows):
            self._deal()

    def _token_of(self, envelope: Envelope) -> bytes:
        """Equal ones in a row are the same object, which keeps a column of them small."""
        location = structs.replace(envelope.location, records=0, end=None)
        token = pickle.dumps(
            (location, envelope.dialect, envelope.visible_sections() if self.spec.keeps_sections else {})
        )
        self.token = self.token if token == self.token else token
        return self.token

    def _deal(self) -> None:
        if self.rows.size:
            columns, share = self.rows.take(), -(-self.total // self.task.job.partitions)
            self.sender.deal(map(share.__rfloordiv__, columns[0]), None, columns)

    def finish(self) -> None:
        self._deal()
        self.sender.flush()


class RankGatherer(Root):
    def __init__(self, task: TaskContext, spec: GatherRanks, downstream: BatchOperator) -> None:
        self.task, self.spec, self.downstream = task, spec, downstream
        self.document: Envelope | None = None
        self.rank = -1

    def finish(self) -> None:
        task, spec = self.task, self.spec
        keys, is_spread = spec.dealt.ranked.listed.keys, task.stage.origin in task.plan.partitioned
        sorter = task.own(ColumnSorter(task.arbitrator, [Order(Type.INT, False, False), *spec.orders]))
        if spec.values is None:
            self.document = Envelope(DOCUMENT, NOWHERE, grounded=False)
            self.downstream.push(Batch([self.document], [OPENS], [0], []))
        for number in [task.task.shard] if is_spread else range(task.job.partitions):
            for _, (ranks, *columns) in slices(task, spec.dealt.channel, partition(number)):
                sorter.add([ranks, *columns[keys:]])
            for ranks, *columns, tokens in sorter.drain():
                self.downstream.push(self._batch(ranks, columns, tokens))
        if self.document:
            self.downstream.push(Batch([self.document], [CLOSES], [0], []))
        self.downstream.finish()

    def _batch(self, ranks: Column, columns: list[Column], tokens: Column) -> Batch:
        batch, values, end = Batch([], [], [], columns), self.spec.values, 0

        def add(envelope: Envelope, mark: int) -> None:
            batch.envelopes.append(envelope)
            batch.marks.append(mark)
            batch.ends.append(end)

        runs = zip(constant(-1, len(ranks)) if values is None else ranks, tokens, strict=True)
        for (rank, token), same in groupby(runs):
            if values is not None and rank != self.rank:
                if self.document:
                    add(self.document, CLOSES)
                self.rank, constants = rank, [column[end] for column in columns[len(self.spec.orders) :][:values]]
                self.document = Envelope(
                    DOCUMENT, Location(self.spec.node, "", 0, rank), {}, None, constants, grounded=False
                )
                add(self.document, OPENS)
            assert self.document
            location, dialect, sections = pickle.loads(token)
            end += len(list(same))
            add(structs.replace(self.document, location=location, dialect=dialect, sections=sections), 0)
        return batch
