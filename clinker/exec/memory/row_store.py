"""Rows that are gone through several times, and may be too many to hold."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from clinker.batch import BATCH_ROWS
from clinker.documents import Row
from clinker.exec.exchange import codec
from clinker.exec.memory.arbitrator import Arbitrator, size_of_rows
from clinker.exec.memory.buffers import SpillFile
from clinker.exec.memory.sorter import Sorter, batched


class RowStore:
    """It is filled, and then `sealed`. `pause` is called between the blocks that it reads back."""

    def __init__(self, arbitrator: Arbitrator, pause: Callable[[], None] = lambda: None) -> None:
        self.arbitrator, self.pause = arbitrator, pause
        self.held = self._size = 0
        self._rows: list[Row] = []
        self._file = SpillFile(arbitrator)
        self._blocks: list[tuple[int, int]] = []
        arbitrator.holders[self] = None

    def add(self, rows: list[Row]) -> None:
        self._rows += rows
        self._size, size = self._size + len(rows), size_of_rows(rows)
        self.held += size
        self.arbitrator.charge(size)

    def spill(self) -> None:
        for rows in batched(self._rows, BATCH_ROWS):
            data = codec.pack_rows(rows)
            self._blocks.append((self._file.append(data), len(data)))
        self._rows, self.held = [], 0

    def sealed(self) -> "list[Row] | RowStore":
        """A plain list if the rows leave room for the work on them. They can then no longer spill."""
        self.arbitrator.holders.pop(self, None)
        if not self._blocks and (self.held * 3 <= self.arbitrator.budget or self._size < 2):
            return self._rows
        self.spill()
        return self

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Row]:
        for block in self._blocks:
            yield from codec.unpack_rows(self._file.read(*block))
            self.pause()

    def like(self, rows: Iterable[Row]) -> "list[Row] | RowStore":
        """Another, of these rows."""
        store = RowStore(self.arbitrator, self.pause)
        try:
            for some in batched(rows, BATCH_ROWS):
                store.add(some)
            return store.sealed()
        finally:
            self.arbitrator.holders.pop(store, None)

    def in_order(self, rows: Iterable[Row], key: Callable[[Row], Any]) -> Iterator[Row]:
        sorter = Sorter(self.arbitrator, key)
        try:
            for some in batched(rows, BATCH_ROWS):
                sorter.add(some)
            yield from sorter.drain()
        finally:
            sorter.close()

    def groups(self, key: Callable[[Row], Any]) -> Iterator["list[Row] | RowStore"]:
        """The rows of each `key`, which must be comparable, in the order that the keys were first seen."""

        def aged() -> Iterator[Row]:
            numbered = ((*row, number) for number, row in enumerate(self))
            for _, same in groupby(self.in_order(numbered, key), key):
                age = None
                for *row, number in same:
                    yield *row, (age := number if age is None else age)

        for _, same in groupby(self.in_order(aged(), itemgetter(-1)), itemgetter(-1)):
            yield self.like(row[:-1] for row in same)
            self.pause()

    def close(self) -> None:
        self.arbitrator.holders.pop(self, None)
        self._rows = []
        self._file.close()

    def __del__(self) -> None:
        self._file.close()
