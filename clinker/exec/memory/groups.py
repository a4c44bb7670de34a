"""Hash aggregation by column, which can spill. Groups come out in the order that they were first seen."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby
from operator import itemgetter
from typing import Any

from clinker.batch import BATCH_ROWS
from clinker.columns import Column, Taker, columns_of, constant, is_constant
from clinker.cxl.accumulators import accumulator
from clinker.documents import Row
from clinker.exec.memory.arbitrator import Arbitrator
from clinker.exec.memory.column_buffer import ColumnBuffer
from clinker.exec.memory.sorter import Sorter, batched
from clinker.plan.specs import Fold

_LEAST_WAITING = 8192
# What merging takes for each row, for as long as it lasts.
_ROW_BYTES = 120


def keys_of(columns: Sequence[Column], size: int) -> Column:
    """Each row's key: its one value, or a tuple."""
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True)) if columns else constant((), size)


class Folding:
    """Runs a list of accumulators: `fold` turns rows into partial states, and `merge` combines such states."""

    def __init__(self, folds: Sequence[Fold]) -> None:
        self.accumulators = [accumulator(fold.name, fold.parameter) for fold in folds]
        self.slots = [fold.slot for fold in folds]

    def fold(self, rows: Sequence[Row]) -> list[Any]:
        pairs = zip(self.accumulators, self.slots, strict=True)
        return [each.fold(rows if slot is None else [row[slot] for row in rows]) for each, slot in pairs]

    def fold_columns(self, columns: list[Column], size: int) -> list[Any]:
        pairs = zip(self.accumulators, self.slots, strict=True)
        return [each.fold(range(size) if slot is None else columns[slot]) for each, slot in pairs]

    def merge(self, states: Sequence[Sequence[Any]]) -> Sequence[Any]:
        if len(states) == 1:
            return states[0]
        return [each.merge(column) for each, column in zip(self.accumulators, zip(*states, strict=True), strict=True)]

    def singly(self, columns: list[Column], size: int) -> list[Column]:
        """The states of each row alone."""
        pairs = zip(self.accumulators, self.slots, strict=True)
        return [each.singly(range(size) if slot is None else columns[slot]) for each, slot in pairs]


class Groups:
    """Merges the rows that have the same keys.

    A row is `keys` values, a state for each fold, and at least one more value. A group has those of its first row.
    Rows wait, and are merged in bulk. After a spill, `drain` takes two external sorts: by hash to bring a group's parts
    together, and then back into first-seen order.
    """

    def __init__(self, arbitrator: Arbitrator, keys: int, folds: Sequence[Fold]) -> None:
        self.arbitrator, self.keys, self.folding = arbitrator, keys, Folding(folds)
        self._rows = ColumnBuffer()
        # How many of those have been merged, and how many groups have been spilled.
        self._merged = self._spilled = 0
        self._parts = Sorter(arbitrator, itemgetter(0))
        self._by_age = Sorter(arbitrator, itemgetter(0))
        arbitrator.holders[self] = None

    @property
    def held(self) -> int:
        return self._rows.held + _ROW_BYTES * self._rows.size

    def add(self, columns: list[Column], *, may_merge: bool = True) -> None:
        added = self._rows.add(columns)
        if may_merge and self._rows.size > max(_LEAST_WAITING, 4 * self._merged):
            self._merge()
        self.arbitrator.charge(added)

    def _merge(self) -> None:
        self._rows.add(merged(self._rows.take(), self.keys, self.folding))
        self._merged = self._rows.size

    def _take(self) -> list[Column]:
        self._merged = 0
        return merged(self._rows.take(), self.keys, self.folding) if self._rows.size else []

    def spill(self) -> None:
        if columns := self._take():
            hashes = map(hash, keys_of(columns[: self.keys], len(columns[0])))
            for rows in batched(zip(hashes, count(self._spilled), *columns, strict=False), BATCH_ROWS):
                self._spilled += len(rows)
                self._parts.add(rows)
            self._parts.spill()

    def drain(self) -> Iterator[list[Column]]:
        """Yield the groups, in one or more parts, and leave this empty and ready for reuse."""
        if not self._spilled:
            yield from filter(None, [self._take()])
            return
        self.spill()
        self._spilled = 0
        for rows in self._whole_groups():
            self._by_age.add(rows)
        for rows in batched(self._by_age.drain(), BATCH_ROWS):
            yield columns_of(rows)[1:]

    def _whole_groups(self) -> Iterator[list[Row]]:
        """Merge the spilled parts of each group. A spilled row is its hash, its age, and then the row."""
        rows: list[Row] = []
        for _, same_hash in groupby(self._parts.drain(), itemgetter(0)):
            rows += same_hash
            if len(rows) >= BATCH_ROWS:
                yield self._aged(rows)
                rows = []
        if rows:
            yield self._aged(rows)

    def _aged(self, rows: list[Row]) -> list[Row]:
        _, ages, *columns = zip(*rows, strict=True)
        *groups, first_ages = merged([*columns, ages], self.keys, self.folding)
        return list(zip(first_ages, *groups, strict=True))

    def close(self) -> None:
        self.arbitrator.holders.pop(self, None)
        self._rows = ColumnBuffer()
        self._parts.close()
        self._by_age.close()


def merged(columns: list[Column], keys: int, folding: Folding) -> list[Column]:
    """One row for each key, as `Groups` describes."""
    size, others = len(columns[0]), keys + len(folding.accumulators)
    # A key such as a `$doc` value is often the same in every row, and one value hashes faster than a tuple.
    varying = [column for column in columns[:keys] if not is_constant(column)]
    index: dict[Any, int] = {}
    groups = list(map(index.setdefault, keys_of(varying, size), count()))
    firsts = list(index.values())
    take = Taker(firsts).take if len(firsts) < size else lambda column: column
    pairs = zip(folding.accumulators, columns[keys:others], strict=True)
    states = [accumulator.merge_groups(column, groups, firsts) for accumulator, column in pairs]
    return [*map(take, columns[:keys]), *states, *map(take, columns[others:])]
