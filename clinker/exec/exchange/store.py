"""The coordinator's spillable store of blocks, which wait here for a later stage or for their turn in an output."""

from array import array
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from clinker.exec.memory.arbitrator import Arbitrator
from clinker.exec.memory.buffers import Buffer
from clinker.exec.tasks import Block, Partition

_BUNDLE_BYTES = 1 << 20


class SliceIndex(list[tuple[Partition, int]]):
    """The note of a block that has slices for many targets: each one's target, and the offset of its end."""


class _Bundle:
    """Some slices for one target, which it fetches as one block."""

    __slots__ = ("size", "slices")

    def __init__(self) -> None:
        # For each: the number of its block, its start and its end.
        self.slices, self.size = array("q"), 0


class StoredBlock(NamedTuple):
    """A handle on a block in the store. `block` is its number in the buffer."""

    channel: int
    partition: Partition
    note: Any
    block: int
    size: int


class BlockStore:
    def __init__(self, arbitrator: Arbitrator, channels: Mapping[int, list[str]]) -> None:
        self._buffer = Buffer[bytes](arbitrator, bytes, bytes)
        self._origins = channels
        # The blocks of accepted tasks, by channel and partition. Partitions arrive in shard order.
        self._kept: dict[int, dict[Partition, list[StoredBlock]]] = {}
        # A cache of each channel's blocks as one list, ordered by origin and then by shard.
        self._whole: dict[int, list[StoredBlock]] = {}
        # The slices in those blocks, by channel, target and origin.
        self._bundles: dict[int, dict[Partition, dict[str, list[_Bundle]]]] = {}

    def add(self, block: Block) -> StoredBlock:
        """Store a block's bytes. It is not part of its channel until `keep` is called."""
        return StoredBlock(
            block.channel, block.partition, block.note, self._buffer.add(block.data, len(block.data)), len(block.data)
        )

    def read(self, stored: StoredBlock) -> Block:
        return Block(stored.channel, stored.partition, self._buffer.get(stored.block), stored.note)

    def take(self, stored: StoredBlock) -> Block:
        block = self.read(stored)
        self.discard(stored)
        return block

    def discard(self, stored: StoredBlock) -> None:
        self._buffer.drop(stored.block)

    def keep(self, stored: StoredBlock) -> None:
        if type(stored.note) is SliceIndex:
            self._index(stored)
            stored = stored._replace(note=None)
        self._kept.setdefault(stored.channel, {}).setdefault(stored.partition, []).append(stored)

    def _index(self, stored: StoredBlock) -> None:
        targets, origin, start = self._bundles.setdefault(stored.channel, {}), stored.partition[0], 0
        for target, end in stored.note:
            bundles = targets.setdefault(target, {}).setdefault(origin, [])
            if not bundles or bundles[-1].size >= _BUNDLE_BYTES:
                bundles.append(_Bundle())
            bundles[-1].slices.extend((stored.block, start, end))
            bundles[-1].size += end - start
            start = end

    def has(self, channel: int) -> bool:
        return bool(self._kept.get(channel))

    def notes(self, channel: int) -> Iterator[Any]:
        return (stored.note for blocks in self._kept.get(channel, {}).values() for stored in blocks)

    def _bundle(self, channel: int, target: Partition, index: int) -> Block | None:
        by_origin = self._bundles[channel].get(target, {})
        bundles = [bundle for origin in self._origins[channel] for bundle in by_origin.get(origin, ())]
        if index >= len(bundles):
            return None
        slices = bundles[index].slices
        return Block(channel, target, b"".join(map(self._buffer.get_bytes, slices[::3], slices[1::3], slices[2::3])))

    def block(self, channel: int, partition: Partition | None, index: int) -> Block | None:
        """A partition's nth block, or the channel's if `partition` is None. The channel must be complete."""
        if partition and channel in self._bundles:
            return self._bundle(channel, partition, index)
        if partition is None and channel not in self._whole:
            ranks = {origin: rank for rank, origin in enumerate(self._origins.get(channel, ()))}
            partitions = sorted(self._kept.get(channel, {}).items(), key=lambda item: ranks.get(item[0][0], 0))
            self._whole[channel] = [stored for _, blocks in partitions for stored in blocks]
        blocks = self._whole[channel] if partition is None else self._kept.get(channel, {}).get(partition, [])
        return self.read(blocks[index]) if index < len(blocks) else None

    def take_origin(self, channel: int, origin: str) -> Iterator[Block]:
        partitions = self._kept.get(channel, {})
        for partition in [partition for partition in partitions if partition[0] == origin]:
            yield from map(self.take, partitions.pop(partition))

    def release(self, channel: int) -> None:
        self._whole.pop(channel, None)
        self._bundles.pop(channel, None)
        for blocks in self._kept.pop(channel, {}).values():
            for stored in blocks:
                self.discard(stored)

    def start_again(self, lasting: list[StoredBlock]) -> None:
        """Keep only these blocks."""
        numbers = {stored.block for stored in lasting}
        kept = (stored for partitions in self._kept.values() for blocks in partitions.values() for stored in blocks)
        for stored in (stored for stored in kept if stored.block not in numbers):
            self.discard(stored)
        self._kept, self._whole, self._bundles = {}, {}, {}
        for stored in lasting:
            self.keep(stored)

    def close(self) -> None:
        self._buffer.close()
