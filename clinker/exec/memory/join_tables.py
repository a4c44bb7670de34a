"""The hash table that holds the build side of a join.

`find(key)` gives the matching rows in build order, without their keys, or None. If only the first is wanted, it gives
that row. While the table fits in memory, it is a dict's own `get`. A larger table is written to disk in order of key
hash and probed there. For a join with range conditions (*bounds*), `find(key, values)` gives whole rows that may match,
from a search tree over the rows, sorted by hash and then by first bound.
"""

import heapq
import operator
from array import array
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from operator import itemgetter
from typing import Any

from clinker.columns import Column, Taker, deal
from clinker.documents import Row
from clinker.exec.exchange import codec
from clinker.exec.memory.arbitrator import Arbitrator, size_of_rows
from clinker.exec.memory.buffers import Buffer, SpillFile
from clinker.exec.memory.column_buffer import size_of_columns
from clinker.exec.memory.groups import keys_of
from clinker.exec.memory.sorter import Sorter, batched
from clinker.plan.specs import JoinTable

_ENTRY_BYTES = 80
_PARTITION_ROWS = 48
# Up to this many rows with one key are quicker to test one by one than to search.
_MOST_ROWS_TO_SCAN = 24
_BRANCHES = 12
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def size_of_table(columns: list[Column]) -> int:
    """Estimate the memory that rows take in a table."""
    return size_of_columns(columns) + _ENTRY_BYTES * len(columns[0]) if columns else 0


def without_null_keys(columns: list[Column], keys: int) -> list[Column]:
    """Null matches nothing. There are no columns if no row is left."""
    if not any(None in list(column) for column in columns[:keys]):
        return columns
    kept = [index for index, key in enumerate(zip(*columns[:keys], strict=True)) if None not in key]
    return list(map(Taker(kept).take, columns)) if kept else []


def index_rows(index: Any, keys: Iterable[Any], rows: Iterable[Any], *, is_unique: bool) -> None:
    """Give each key its first row or, in a `defaultdict`, the list of all its rows."""
    if is_unique:
        deque(map(index.setdefault, keys, rows), maxlen=0)
    else:
        deal(rows, keys, index)


class HashTable:
    def __init__(self, arbitrator: Arbitrator, spec: JoinTable) -> None:
        self.arbitrator, self.spec = arbitrator, spec
        self.held = self._count = 0
        self._by_key = defaultdict[Any, Any](list)
        self._sorter: Sorter | None = None
        self._index: _Partitions | _RangeTree | None = None
        self._is_sealed = False
        self.find: Callable[..., Any] = self._by_key.get
        arbitrator.holders[self] = None

    def add(self, size: int, columns: list[Column]) -> None:
        spec = self.spec
        if size and columns:
            columns = without_null_keys(columns, spec.keys + len(spec.bounds))
            size = len(columns[0]) if columns else 0
        if not size:
            return None
        values = columns if spec.bounds else columns[spec.keys :]
        keys: Iterable[Any] = keys_of(columns[: spec.keys], size)
        rows: Iterable[Row] = zip(*values, strict=True) if values else [()] * size
        if spec.bounds:  # Nor does NaN match anything.
            kept = [
                all(value == value for value in row)
                for row in zip(*(columns[at] for at, _ in spec.bounds), strict=True)
            ]
            keys, rows = compress(keys, kept), compress(rows, kept)
        if self._sorter:
            return self._sort(self._sorter, zip(keys, rows, strict=True))
        index_rows(self._by_key, keys, rows, is_unique=spec.is_unique)
        # The arbitrator's budget leaves room for memory that is freed and reused, which a table's is not.
        added = size_of_table(columns or [range(size)]) * 3 // 5
        self.held += added
        return self.arbitrator.charge(added)

    def seal(self) -> None:
        """Make the table ready to probe. Call it after the last `add`."""
        has_large_group = self.spec.bounds and any(len(rows) > _MOST_ROWS_TO_SCAN for rows in self._by_key.values())
        if has_large_group or self.held * 4 > self.arbitrator.budget * 3:
            self.spill()
        self._is_sealed = True
        if self._sorter:
            self._build_index(self._sorter)
        elif self.spec.bounds:
            by_key = self._by_key
            self.find = lambda key, _: by_key.get(key)

    def spill(self) -> None:
        if self._sorter:
            return
        # A generated loop may be probing the dict at this moment, so it is replaced and not cleared.
        by_key, self._by_key, self.held = self._by_key, defaultdict(list), 0
        order = itemgetter(0, 2 + self.spec.keys) if self.spec.bounds else itemgetter(0)
        self._sorter = Sorter(self.arbitrator, order)
        pairs = by_key.items() if self.spec.is_unique else ((key, row) for key, rows in by_key.items() for row in rows)
        for some in batched(pairs, 512):
            self._sort(self._sorter, some)
        if self._is_sealed:
            self._build_index(self._sorter)

    def _sort(self, sorter: Sorter, pairs: Iterable[tuple[Any, Row]]) -> None:
        rows: list[Row]
        if self.spec.bounds:
            rows = [(hash(key), age, *row) for age, (key, row) in enumerate(pairs, self._count)]
        else:
            rows = [(hash(key), codec.pack([key, row])) for key, row in pairs]
        sorter.add(rows)
        self._count += len(rows)

    def _build_index(self, sorter: Sorter) -> None:
        self._index = _RangeTree(self, self._count) if self.spec.bounds else _Partitions(self)
        self._index.fill(sorter.drain())
        find: Callable[..., Iterator[Row]] = self._index.find
        self.find = (lambda key: next(find(key), None)) if self.spec.is_unique else find

    def close(self) -> None:
        self.arbitrator.holders.pop(self, None)
        for part in filter(None, (self._sorter, self._index)):
            part.close()


class _Partitions:
    """The on-disk index for an equality join: small partitions of rows, in order of key hash.

    Memory holds only each partition's last hash and its offset.
    """

    def __init__(self, table: HashTable) -> None:
        self.file = SpillFile(table.arbitrator)
        self.last_hashes, self.offsets = array("q"), array("q", [0])

    def fill(self, entries: Iterable[Row]) -> None:
        for partition in batched(entries, _PARTITION_ROWS):
            self.file.append(codec.pack([list(column) for column in zip(*partition, strict=True)]))
            self.last_hashes.append(partition[-1][0])
            self.offsets.append(self.file.size)

    def find(self, key: Any) -> Iterator[Row]:
        wanted, offsets, packed_key = hash(key), self.offsets, list(key) if type(key) is tuple else key
        for number in range(bisect_left(self.last_hashes, wanted), len(self.last_hashes)):
            hashes, rows = codec.unpack(self.file.read(offsets[number], offsets[number + 1] - offsets[number]))
            for index in range(bisect_left(hashes, wanted), len(hashes)):
                if hashes[index] != wanted:
                    return
                own_key, row = codec.unpack(rows[index])
                if own_key == packed_key:
                    yield row

    def close(self) -> None:
        self.file.close()


class _RangeTree:
    """The index for a join with range conditions.

    A node is a tuple of: the lowest build position (*age*) of the rows under it, their lowest and highest key hash, the
    value of each bound that is likeliest to match, and its children or the number of its leaf. A search skips the nodes
    that cannot match and visits the rest oldest first. So rows come in build order, and `match: first` can stop early.
    """

    def __init__(self, table: HashTable, count: int) -> None:
        self.key_of = itemgetter(*range(table.spec.keys)) if table.spec.keys else lambda _: ()
        self.bounds = table.spec.bounds
        self.tests = [_TESTS[sign] for _, sign in self.bounds]
        self.leaves = Buffer[list[Row]](table.arbitrator, codec.pack_rows, codec.unpack_rows)
        # The nodes stay in memory, so a large table has larger leaves.
        self.leaf_rows = max(_BRANCHES, count * 500 // max(table.arbitrator.budget, 1 << 20) * 4)
        self.top: list[Any] = []

    def fill(self, entries: Iterable[Row]) -> None:
        nodes: list[Any] = []
        for leaf in batched(entries, self.leaf_rows):
            extremes = self._extremes([[row[2 + slot] for slot, _ in self.bounds] for row in leaf])
            nodes.append(
                (
                    min(row[1] for row in leaf),
                    leaf[0][0],
                    leaf[-1][0],
                    extremes,
                    self.leaves.add(leaf, size_of_rows(leaf)),
                )
            )
        while len(nodes) > _BRANCHES:
            nodes = [
                (
                    min(node[0] for node in some),
                    some[0][1],
                    some[-1][2],
                    self._extremes([node[3] for node in some]),
                    some,
                )
                for some in batched(nodes, _BRANCHES)
            ]
        self.top = nodes

    def _extremes(self, values: list[list[Any]]) -> list[Any]:
        """For each bound, the value that matches most probes: the least for `<` and `<=`, else the greatest."""
        columns = zip(self.bounds, zip(*values, strict=True), strict=True)
        return [(min if sign[0] == "<" else max)(column) for (_, sign), column in columns]

    def find(self, key: Any, values: Sequence[Any]) -> Iterator[Row]:
        if None in values:
            return
        wanted, tests = hash(key), self.tests
        checks = [(2 + slot, test, value) for (slot, _), test, value in zip(self.bounds, tests, values, strict=True)]
        heap: list[tuple[int, Any]] = [(0, self.top)]
        while heap:
            # An entry is a matching row (a tuple), a node's children (a list), or the number of a leaf.
            _, below = heapq.heappop(heap)
            if type(below) is tuple:
                yield below
            elif type(below) is list:
                for age, lowest, highest, extremes, inner in below:
                    if lowest <= wanted <= highest and all(map(operator.call, tests, extremes, values)):
                        heapq.heappush(heap, (age, inner))
            else:
                rows = self.leaves.get(below)
                for slot, test, value in checks:
                    rows = [row for row in rows if test(row[slot], value)]
                for row in rows:
                    if row[0] == wanted and self.key_of(found := tuple(row[2:])) == key:
                        heapq.heappush(heap, (row[1], found))

    def close(self) -> None:
        self.leaves.close()
