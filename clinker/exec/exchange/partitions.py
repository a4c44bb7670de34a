"""The partitioned exchange: rows are dealt out to many tasks, which may answer the tasks that they came from.

A task *asks* in rounds, each as large as its memory allows. It deals a round's rows to partitions by their keys. A
partition's task sends its answers back under each round's *ticket*. In a later stage, the task for the same shard takes
the answers round by round, and can put them in the order of its rows.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from itertools import count, islice, repeat
from typing import Any
from zlib import crc32

from clinker.columns import Column, Taker, deal, gather
from clinker.exec.context import TaskContext
from clinker.exec.exchange import codec
from clinker.exec.exchange.store import SliceIndex
from clinker.exec.memory.column_buffer import ColumnBuffer
from clinker.exec.tasks import Partition

_BLOCK_BYTES = 1 << 20
_LEAST_ROUND, _SLICE_ROWS = 8192, 256


def partition(number: int) -> Partition:
    return "", number


def is_round_full(task: TaskContext, rows: ColumnBuffer) -> bool:
    """A small round stays in the processor's cache, but each of its slices has a cost."""
    return rows.size >= max(_LEAST_ROUND, _SLICE_ROWS * task.job.partitions) or rows.held * 3 > task.arbitrator.budget


def ticket(shard: Partition, round_number: int) -> Partition:
    return f"{shard[0]}/{round_number}", shard[1]


def _stable_hash(value: Any) -> int:
    """Equal for equal values, in any process. Python's own hash of a string, a date or None is not."""
    if isinstance(value, str):
        return crc32(value.encode("utf-8", "surrogatepass"))
    if isinstance(value, date):
        return crc32(value.isoformat().encode()) if isinstance(value, datetime) else value.toordinal()
    return 0 if value is None or isinstance(value, list | dict) else hash((value,))


def _stable_hashes(column: Column) -> Iterable[int]:
    try:
        return list(map(crc32, map(str.encode, column)))
    except (TypeError, UnicodeEncodeError):
        return map(hash, zip(column)) if set(map(type, column)) == {int} else map(_stable_hash, column)


def partitions_of(keys: list[Column], partitions: int) -> Iterable[int]:
    if partitions == 1 or not keys:
        return repeat(0)
    hashes = _stable_hashes(keys[0]) if len(keys) == 1 else map(hash, zip(*map(_stable_hashes, keys), strict=True))
    return map(partitions.__rmod__, hashes)


class SliceSender:
    """Sends slices, each of some rows for one partition or ticket, many to a block."""

    def __init__(self, task: TaskContext, channel: int) -> None:
        self.task, self.channel = task, channel
        self.packed, self.index = bytearray(), SliceIndex()

    def add(self, target: Partition, label: Any, columns: list[Column]) -> None:
        self.packed += codec.pack_slice(label, columns)
        self.index.append((target, len(self.packed)))
        if len(self.packed) >= _BLOCK_BYTES:
            self.flush()

    def deal(self, numbers: Iterable[int], label: Any, columns: list[Column]) -> None:
        """Send each row to the partition of its number."""
        picks = defaultdict[int, list[int]](list)
        deal(range(size := len(columns[0])), islice(numbers, size), picks)
        for number, own in picks.items():
            self.add(partition(number), label, columns if len(picks) == 1 else list(map(Taker(own).take, columns)))

    def flush(self) -> None:
        if self.index:
            self.task.send(self.channel, bytes(self.packed), self.index)
            self.packed, self.index = bytearray(), SliceIndex()


def slices(task: TaskContext, channel: int, target: Partition) -> Iterator[tuple[Any, list[Column]]]:
    """The label and columns of each slice that was sent to a target, in the order of their senders."""
    for block in task.blocks(channel, target):
        yield from codec.unpack_slices(block.data)


def answers_in_order(task: TaskContext, channel: int, shard: Partition) -> Iterator[list[Column]]:
    """A round at a time, the answers to a shard. Their last column is a row's number, and orders them."""
    for round_number in count():
        rows, is_answered = ColumnBuffer(), False
        for _, columns in slices(task, channel, ticket(shard, round_number)):
            is_answered = True
            if columns:
                rows.add(columns)
        if not is_answered:
            return
        if size := rows.size:
            *columns, numbers = rows.take()
            order = sorted(range(size), key=list(numbers).__getitem__)
            yield [*map(Taker(order).take, columns), gather(numbers, order)]
