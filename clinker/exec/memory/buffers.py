"""Spill files, a general spillable buffer, and a queue of documents built on that buffer.

Spill files hold patient and payment data. They are opened without a name and with mode 0600, so no other user can
find them, and the system removes them however the process ends.
"""

import errno
import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, pairwise
from typing import IO, Generic, TypeVar

from clinker.batch import Batch
from clinker.columns import Column
from clinker.diagnostics import ResourceError
from clinker.documents import Envelope, Row, RowOperator
from clinker.exec.exchange import codec
from clinker.exec.memory.arbitrator import Arbitrator, size_of_rows

Item = TypeVar("Item")

# An event is a recorded call of a `RowOperator`: its kind, its envelope, and for PUSH the rows.
OPEN, PUSH, CLOSE = range(3)
Event = tuple[int, Envelope, list[Row]]
# The estimated memory of an event with its envelope, and the size at which queued events become one buffer item.
_EVENT_BYTES = 400
_BLOCK_BYTES = 1 << 20


class SpillFile:
    """An append-only temporary file, which is created on the first write and counts towards `spill_cap`."""

    def __init__(self, arbitrator: Arbitrator) -> None:
        self.arbitrator = arbitrator
        self.size = 0
        self._file: IO[bytes] | None = None

    def append(self, data: bytes) -> int:
        folder, offset = self.arbitrator.allowance.spill_dir, self.size
        self.size += len(data)
        self.arbitrator.wrote(len(data))
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="clinker-spill-", dir=folder, buffering=0)  # noqa: SIM115
            rest = memoryview(data)
            while rest:
                rest = rest[os.pwrite(self._file.fileno(), rest, self.size - len(rest)) :]
        except OSError as error:
            code = "E321" if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else "E430"
            message = f"cannot spill to {folder or tempfile.gettempdir()}: {error.strerror}"
            raise ResourceError(code, message, "free some space, or choose another `--spill-dir`") from None
        return offset

    def read(self, offset: int, size: int) -> bytes:
        assert self._file
        return os.pread(self._file.fileno(), size, offset)

    def close(self) -> None:
        """Delete the file. A later `append` starts a new one."""
        if self._file:
            self._file.close()
        self.arbitrator.on_disk -= self.size
        self._file, self.size = None, 0


class Buffer(Generic[Item]):
    """Stores items under the numbers that `add` returns. They stay in memory until the arbitrator has them spilled."""

    def __init__(self, arbitrator: Arbitrator, pack: Callable[[Item], bytes], unpack: Callable[[bytes], Item]) -> None:
        self.arbitrator, self.pack, self.unpack = arbitrator, pack, unpack
        self.held = 0
        self._in_memory: dict[int, tuple[Item, int]] = {}
        self._on_disk: dict[int, tuple[int, int]] = {}
        self._file = SpillFile(arbitrator)
        self._count = 0
        arbitrator.holders[self] = None

    def add(self, item: Item, size: int) -> int:
        self._count += 1
        number = self._count
        self._in_memory[number] = item, size
        self.held += size
        self.arbitrator.charge(size)
        return number

    def get(self, number: int) -> Item:
        if number in self._in_memory:
            return self._in_memory[number][0]
        return self.unpack(self._file.read(*self._on_disk[number]))

    def get_bytes(self: "Buffer[bytes]", number: int, start: int, stop: int) -> bytes:
        """A part of an item that is its own packed form."""
        if number in self._in_memory:
            return self._in_memory[number][0][start:stop]
        return self._file.read(self._on_disk[number][0] + start, stop - start)

    def drop(self, number: int) -> None:
        if number in self._in_memory:
            self.held -= self._in_memory.pop(number)[1]
        elif self._on_disk.pop(number, None) and not self._on_disk:
            self._file.close()

    def take(self, number: int) -> Item:
        item = self.get(number)
        self.drop(number)
        return item

    def spill(self) -> None:
        for number in list(self._in_memory):
            data = self.pack(self._in_memory.pop(number)[0])
            self._on_disk[number] = self._file.append(data), len(data)
        self.held = 0

    def close(self) -> None:
        self.arbitrator.holders.pop(self, None)
        self._in_memory.clear()
        self._file.close()


def play(events: Iterable[Event], operator: RowOperator) -> None:
    """Replay recorded events as calls of an operator."""
    for what, envelope, rows in events:
        if what == PUSH:
            operator.push(envelope, rows)
        else:
            (operator.open if what == OPEN else operator.close)(envelope)


def _pack_events(events: list[Event]) -> bytes:
    """Serialise events as a batch with one span for each. The span's mark holds the event's kind."""
    kinds, envelopes, rows = zip(*events, strict=True)
    columns: list[Column] = list(zip(*chain.from_iterable(rows), strict=True))
    return codec.pack_batch(Batch(list(envelopes), list(kinds), list(accumulate(map(len, rows))), columns))


def _unpack_events(data: bytes) -> list[Event]:
    (batch,) = codec.unpack_batches(data)
    rows = batch.rows()
    parts = [rows[start:end] for start, end in pairwise([0, *batch.ends])]
    return list(zip(batch.marks, batch.envelopes, parts, strict=True))


class DocumentQueue:
    """A spillable first-in, first-out queue of events, which is read one document at a time."""

    def __init__(self, arbitrator: Arbitrator) -> None:
        self._buffer = Buffer[list[Event]](arbitrator, _pack_events, _unpack_events)
        self._block_bytes = min(_BLOCK_BYTES, arbitrator.budget // 8)
        self._blocks: deque[int] = deque()
        self._oldest: deque[Event] = deque()
        self._newest: list[Event] = []
        self._newest_bytes = 0

    def add(self, what: int, envelope: Envelope, rows: list[Row]) -> None:
        self._newest.append((what, envelope, rows))
        self._newest_bytes += _EVENT_BYTES + size_of_rows(rows)
        if self._newest_bytes >= self._block_bytes:
            block, size, self._newest, self._newest_bytes = self._newest, self._newest_bytes, [], 0
            self._blocks.append(self._buffer.add(block, size))

    def take_document(self) -> Iterator[Event]:
        """The events of the oldest document, which must be complete."""
        depth = 0
        while True:
            if not self._oldest and self._blocks:
                self._oldest.extend(self._buffer.take(self._blocks.popleft()))
            elif not self._oldest:
                self._oldest, self._newest, self._newest_bytes = deque(self._newest), [], 0
            event = self._oldest.popleft()
            # OPEN adds one, and CLOSE takes one away.
            depth += PUSH - event[0]
            yield event
            if not depth:
                return

    def close(self) -> None:
        self._buffer.close()
