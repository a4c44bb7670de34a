"""Joining with a build side that is too large to send to every worker.

The build side is dealt out by key. Each shard of the driver is run once only to *ask*: its keys are dealt out too, and
the partitions answer with the rows that match. The real run then finds those at hand. So rows, failures and rejected
documents come just as they do with a small table. A key that has no answer is looked up in the whole table, on disk.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import chain, compress, count
from operator import not_
from types import SimpleNamespace
from typing import Any

from clinker.batch import BatchOperator
from clinker.columns import Column, Taker
from clinker.exec.context import TaskContext
from clinker.exec.exchange import codec
from clinker.exec.exchange.partitions import SliceSender, is_round_full, partition, partitions_of, slices, ticket
from clinker.exec.memory.column_buffer import ColumnBuffer
from clinker.exec.memory.groups import keys_of
from clinker.exec.memory.join_tables import HashTable, index_rows, size_of_table, without_null_keys
from clinker.exec.operators.base import Root
from clinker.plan.specs import AnswerKeys, AskKeys, DealBuild, JoinTable

_MOST_KEYS = 1 << 17
_NO_ROWS = SimpleNamespace(find=lambda *_: None)


class BuildDealer(Root):
    def __init__(self, task: TaskContext, spec: DealBuild, _: BatchOperator) -> None:
        self.task, self.table, self.sender = task, spec.table, SliceSender(task, spec.channel)
        self.rows = ColumnBuffer()

    def finish(self) -> None:
        task, table = self.task, self.table
        assert table.channel is not None
        for block in task.blocks(table.channel, task.task.home):
            for batch in codec.unpack_batches(block.data):
                if batch.size and (columns := without_null_keys(batch.columns, table.keys)):
                    self.rows.add(columns)
                if is_round_full(self.task, self.rows):
                    self._deal()
        self._deal()
        self.sender.flush()

    def _deal(self) -> None:
        if self.rows.size:
            columns, partitions = self.rows.take(), self.task.task.large_tables[self.table.number].partitions
            self.sender.deal(partitions_of(columns[: self.table.keys], partitions), None, columns)


class KeyAsker:
    """Stands in for a table while a shard only asks. It notes each key, and finds nothing."""

    def __init__(self, task: TaskContext, spec: AskKeys, _: BatchOperator) -> None:
        self.task, self.table, self.sender = task, spec.table, SliceSender(task, spec.channel)
        self.keys: dict[Any, None] = {}
        self.find = self.keys.setdefault
        self.large = task.task.large_tables[spec.table.number]
        # A task's operators are built anew after a fault, and its rounds go on.
        self.rounds: int = getattr(task.tables.get(spec.table.number), "rounds", 0)
        task.tables |= dict.fromkeys(spec.later, _NO_ROWS) | {spec.table.number: self}

    def push(self, _: object) -> None:
        """Called after each batch. A round's answers must fit in memory."""
        if len(self.keys) * self.large.row_bytes * 2 > self.task.arbitrator.budget or len(self.keys) > _MOST_KEYS:
            self._ask()

    def _ask(self) -> None:
        if self.keys:
            keys: list[Column] = [list(self.keys)] if self.table.keys == 1 else list(zip(*self.keys, strict=True))
            self.sender.deal(partitions_of(keys, self.large.partitions), ticket(self.task.partition, self.rounds), keys)
            self.keys.clear()
            self.rounds += 1

    def finish(self) -> None:
        self._ask()
        self.sender.flush()


class KeyAnswerer(Root):
    """An answer is the rows that match, under a label that says so, or else the keys that match nothing."""

    def __init__(self, task: TaskContext, spec: AnswerKeys, _: BatchOperator) -> None:
        self.task, self.spec = task, spec

    def finish(self) -> None:
        task, spec, own = self.task, self.spec, partition(self.task.task.shard)
        rows, table, budget = ColumnBuffer(), spec.table, task.arbitrator.budget
        for _, columns in slices(task, spec.build_channel, own):
            rows.add(columns)
            if rows.held > max(budget, 1 << 20):  # One key has most of the rows.
                return
        most_rows, size, build = max(budget, 1 << 20) * rows.size // max(rows.held, 1), rows.size, rows.take()
        # By key: the numbers of its rows, from 1.
        index = defaultdict[Any, Any](list)
        keys = keys_of(build[: table.keys], size) if size else ()
        index_rows(index, keys, range(1, size + 1), is_unique=table.is_unique)
        build = [[None, *column] for column in build]
        sender = SliceSender(task, spec.channel)
        for label, asked in slices(task, spec.keys_channel, own):
            found = list(map(index.get, keys_of(asked, len(asked[0]))))
            matches = list(filter(None, found))
            if not table.is_unique and sum(map(len, matches)) > most_rows:
                continue
            if picks := matches if table.is_unique else list(chain.from_iterable(matches)):
                sender.add(tuple(label), True, list(map(Taker(picks).take, build)))
            if len(matches) < len(found):
                sender.add(tuple(label), False, [list(compress(column, map(not_, found))) for column in asked])
        sender.flush()


class Answers(dict[Any, Any]):
    """Stands in for a table in the real run. It holds one round, and takes the next when it lacks a key."""

    def __init__(self, task: TaskContext, table: JoinTable, channel: int, whole: Callable[[], HashTable]) -> None:
        self.task, self.table, self.channel, self.whole = task, table, channel, whole
        self.find: Callable[[Any], Any] = self.__getitem__
        self.rounds = count()
        self.has_more = True

    def __missing__(self, key: Any) -> Any:
        while self.has_more:
            self._load(next(self.rounds))
            if key in self:
                return self[key]
        return self.whole().find(key)

    def _load(self, round_number: int) -> None:
        task, keys, size = self.task, self.table.keys, 0
        self.clear()
        for is_match, columns in slices(task, self.channel, ticket(task.partition, round_number)):
            asked, size = keys_of(columns[:keys], len(columns[0])), size + size_of_table(columns)
            if size > max(task.arbitrator.budget, 1 << 20):
                self.clear()
                break
            if is_match:
                found = defaultdict[Any, Any](list)
                rows = zip(*columns[keys:], strict=True) if columns[keys:] else [()] * len(asked)
                index_rows(self if self.table.is_unique else found, asked, rows, is_unique=self.table.is_unique)
                self.update(found)
            else:
                self.update(dict.fromkeys(asked))
        self.has_more = bool(self)
