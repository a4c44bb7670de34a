"""Analytic windows: each row gets values that are computed from all the rows with its key.

The rows wait in their shards while their keys and arguments are dealt out. Each partition sorts those, computes, and
answers in the order that it was asked. So rows keep their order and their documents.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, count, pairwise
from operator import itemgetter, ne
from typing import Any

from clinker.batch import BATCH_ROWS, Batch, BatchOperator
from clinker.columns import Column, Taker, columns_of
from clinker.cxl.emitter import FAILURES
from clinker.cxl.runtime import as_record_error
from clinker.diagnostics import DataError
from clinker.documents import Row
from clinker.exec.context import TaskContext
from clinker.exec.exchange.partitions import SliceSender, answers_in_order, partition, slices
from clinker.exec.memory.column_buffer import ColumnBuffer
from clinker.exec.memory.column_sorter import ColumnSorter, sort_keys
from clinker.exec.memory.groups import keys_of
from clinker.exec.memory.row_store import RowStore
from clinker.exec.memory.sorter import batched
from clinker.exec.operators.base import Root
from clinker.exec.operators.window_functions import GroupValues, window_function
from clinker.exec.tasks import Partition
from clinker.plan.specs import AddWindows, ComputeWindows, Order
from clinker.values import Type

_RANKS = ("rank", "dense_rank")


class _Rows:
    """Hands out the rows of some batches of columns, any number at a time."""

    def __init__(self, parts: Iterator[list[Column]]) -> None:
        self.parts, self.columns, self.next = parts, list[Column](), 0

    def take(self, size: int) -> list[Column]:
        pieces = []
        while size:
            if not self.columns or self.next == len(self.columns[0]):
                self.columns, self.next = next(self.parts), 0
            rows = range(len(self.columns[0]))[self.next : self.next + size]
            pieces.append(list(map(Taker(rows).take, self.columns)))
            self.next, size = rows.stop, size - len(rows)
        if len(pieces) == 1:
            return pieces[0]
        joined = ColumnBuffer()
        for piece in pieces:
            joined.add(piece)
        return joined.take()


class _StoredValues:
    """One slot of a group whose rows may be on disk. With no slot, the rows' sort keys."""

    def __init__(self, rows: list[Row] | RowStore, slot: int | None, spec: ComputeWindows) -> None:
        self.rows, self.slot, self.spec = rows, slot, spec

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Any]:
        if self.slot is not None:
            return map(itemgetter(self.slot), self.rows)
        return (key for rows in batched(self.rows, BATCH_ROWS) for key in _sort_keys(self.spec, columns_of(rows)))


def _sort_keys(spec: ComputeWindows, columns: list[Column]) -> list[Any]:
    keys = spec.dealt.keys
    return list(sort_keys(spec.orders[keys:], columns[keys:])) or [()] * len(columns[-1])


class WindowComputer(Root):
    def __init__(self, task: TaskContext, spec: ComputeWindows, _: BatchOperator) -> None:
        self.task, self.spec = task, spec
        self.functions = list(map(window_function, spec.folds))
        # A function without an argument needs only its group's length, which any column has.
        self.slots = [fold.slot if fold.slot is not None or fold.name in _RANKS else -1 for fold in spec.folds]

    def finish(self) -> None:
        task, spec = self.task, self.spec
        asked, rounds, arrived = task.own(ColumnSorter(task.arbitrator, spec.orders)), list[tuple[Partition, int]](), 0
        for label, (*columns, numbers) in slices(task, spec.dealt.channel, partition(task.task.shard)):
            rounds.append((tuple(label), len(numbers)))
            asked.add([*columns, numbers, range(arrived, arrived := arrived + len(numbers))])
        answers = task.own(ColumnSorter(task.arbitrator, [Order(Type.INT, False, False)]))
        try:
            for columns in self._answers(asked.drain()):
                answers.add(columns)
                task.tick()
        except FAILURES as error:
            raise DataError("E410", f"a window of '{spec.node}' failed: {as_record_error(error).message}") from None
        sender, in_order = SliceSender(task, spec.channel), _Rows(answers.drain())
        for ticket, size in rounds:
            sender.add(ticket, None, in_order.take(size)[1:])
        sender.flush()

    def _answers(self, batches: Iterator[list[Column]]) -> Iterator[list[Column]]:
        """From sorted rows that end with their number and their order of arrival: that order, results and number."""
        # The last group so far, which may go on in the next batch.
        unfinished, last_key = RowStore(self.task.arbitrator, self.task.tick), None
        try:
            for lazy in batches:
                columns = [list(column) for column in lazy]
                keys = list(keys_of(columns[: self.spec.dealt.keys], len(columns[-1])))
                starts = [0] * (not len(unfinished) or keys[0] != last_key)
                starts += compress(count(1), map(ne, keys[1:], keys))
                if starts:
                    unfinished.add(_rows(columns, slice(starts[0])))
                    yield from self._of_stored(unfinished.sealed())
                    unfinished.close()
                    unfinished = RowStore(self.task.arbitrator, self.task.tick)
                    yield from self._of_groups(columns, starts)
                unfinished.add(_rows(columns, slice(starts[-1] if starts else 0, None)))
                last_key = keys[-1]
            yield from self._of_stored(unfinished.sealed())
        finally:
            unfinished.close()

    def _of_groups(self, columns: Sequence[list[Any]], starts: list[int]) -> Iterator[list[Column]]:
        """The groups that lie between some starts."""
        if len(starts) < 2:
            return
        groups, results = [slice(*ends) for ends in pairwise(starts)], list[Column]()
        for function, slot in zip(self.functions, self.slots, strict=True):
            values = _sort_keys(self.spec, [*columns]) if slot is None else columns[slot]
            results.append(list(function(list[GroupValues](map(values.__getitem__, groups)))))
        yield [columns[-1][starts[0] : starts[-1]], *results, columns[-2][starts[0] : starts[-1]]]

    def _of_stored(self, rows: list[Row] | RowStore) -> Iterator[list[Column]]:
        if not len(rows):
            return
        arrivals, numbers, *arguments = (_StoredValues(rows, slot, self.spec) for slot in (-1, -2, *self.slots))
        results = (function([values]) for function, values in zip(self.functions, arguments, strict=True))
        yield from map(columns_of, batched(zip(arrivals, *results, numbers, strict=True), BATCH_ROWS))


def _rows(columns: list[list[Any]], some: slice) -> list[Row]:
    return list(zip(*(column[some] for column in columns), strict=True))


class WindowAdder:
    """Puts the answers for this shard before its rows' own columns."""

    def __init__(self, task: TaskContext, spec: AddWindows, downstream: BatchOperator) -> None:
        self.downstream, self.finish = downstream, downstream.finish
        self.answers = _Rows(columns[:-1] for columns in answers_in_order(task, spec.channel, task.partition))

    def push(self, batch: Batch) -> None:
        self.downstream.push(
            batch.with_columns([*self.answers.take(batch.size), *batch.columns]) if batch.size else batch
        )
