"""An external merge sort. Whatever does not fit in one task's memory spills through it."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import Any

from clinker.documents import Row
from clinker.exec.exchange import codec
from clinker.exec.memory.arbitrator import Arbitrator, size_of_rows
from clinker.exec.memory.buffers import SpillFile

# A merge holds one block of each run, so small blocks let it take many runs in one pass.
_BLOCK_BYTES = 32 * 1024
_KEY_BYTES = 64
# Python handles no signals during a call of `sort`. This many rows take well under a second, so Ctrl-C stays prompt.
MOST_SORTED_AT_ONCE = 200_000


def batched(rows: Iterable[Any], size: int) -> Iterator[list[Any]]:
    rows = iter(rows)
    while batch := list(islice(rows, size)):
        yield batch


class Sorter:
    """A stable sort that spills sorted runs to disk and merges them. Spilling never changes the result."""

    def __init__(self, arbitrator: Arbitrator, key: Callable[[Any], Any]) -> None:
        self.arbitrator, self.key = arbitrator, key
        self.held = 0
        self._rows: list[Row] = []
        self._block_rows = 1024
        self._file = SpillFile(arbitrator)
        # For each sorted run on disk, the offset of each of its blocks, and of its end.
        self._runs: list[list[int]] = []
        arbitrator.holders[self] = None

    def add(self, rows: list[Row]) -> None:
        size = size_of_rows(rows) + _KEY_BYTES * len(rows)
        self._rows += rows
        self.held += size
        self.arbitrator.charge(size)

    def spill(self) -> None:
        if self._rows:
            rows, row_bytes, self._rows, self.held = self._rows, self.held // len(self._rows), [], 0
            self.add_run(self._sorted(rows), row_bytes)

    def add_run(self, rows: Iterable[Row], row_bytes: int) -> None:
        """Write rows that are in order straight to disk."""
        self._block_rows = max(4, _BLOCK_BYTES // row_bytes)
        self._runs.append(self._write(rows))

    def drain(self) -> Iterator[Row]:
        """Yield all the rows in order, and leave the sorter empty and ready for reuse."""
        # Rows cannot spill while they are being drained, so spill first unless they leave room for the operators
        # downstream.
        if self._runs or self.held * 3 > self.arbitrator.budget:
            self.spill()
        rows, runs, self._rows, self._runs, self.held = self._rows, self._runs, [], [], 0
        yield from self._sorted(rows)
        fan_in = max(8, self.arbitrator.budget // 2 // _BLOCK_BYTES)
        while len(runs) > fan_in:
            runs = [self._write(self._merge(some)) for some in batched(runs, fan_in)]
        if runs:
            yield from self._merge(runs)
            self._file.close()

    def _sorted(self, rows: list[Row]) -> Iterable[Row]:
        if len(rows) > MOST_SORTED_AT_ONCE:
            return heapq.merge(*map(self._sorted, batched(rows, MOST_SORTED_AT_ONCE)), key=self.key)
        rows.sort(key=self.key)
        return rows

    def _write(self, rows: Iterable[Row]) -> list[int]:
        offsets = [self._file.append(codec.pack_rows(block)) for block in batched(rows, self._block_rows)]
        return [*offsets, self._file.size]

    def _merge(self, runs: list[list[int]]) -> Iterable[Row]:
        return heapq.merge(*map(self._read, runs), key=self.key)

    def _read(self, offsets: list[int]) -> Iterator[Row]:
        for start, end in pairwise(offsets):
            yield from codec.unpack_rows(self._file.read(start, end - start))

    def close(self) -> None:
        self.arbitrator.holders.pop(self, None)
        self._rows = []
        self._file.close()
