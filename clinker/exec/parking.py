"""Where frames wait in the coordinator. It never looks inside them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from clinker.exec.arbitrator import Arbitrator
from clinker.exec.buffers import Buffer
from clinker.exec.tasks import Frame, Part


class Parked(NamedTuple):
    channel: int
    part: Part
    note: Any
    block: int
    size: int


class Parking:
    def __init__(self, arbitrator: Arbitrator, channels: Mapping[int, list[str]]) -> None:
        self._buffer = Buffer[bytes](arbitrator, bytes, bytes)
        self._origins = channels
        # The frames of finished tasks, by channel and part. Parts arrive in the order of their shards.
        self._kept: dict[int, dict[Part, list[Parked]]] = {}
        self._whole: dict[int, list[Parked]] = {}

    def park(self, frame: Frame) -> Parked:
        return Parked(
            frame.channel, frame.part, frame.note, self._buffer.add(frame.data, len(frame.data)), len(frame.data)
        )

    def read(self, parked: Parked) -> Frame:
        return Frame(parked.channel, parked.part, self._buffer.get(parked.block), parked.note)

    def take(self, parked: Parked) -> Frame:
        frame = self.read(parked)
        self.discard(parked)
        return frame

    def discard(self, parked: Parked) -> None:
        self._buffer.drop(parked.block)

    def keep(self, parked: Parked) -> None:
        self._kept.setdefault(parked.channel, {}).setdefault(parked.part, []).append(parked)

    def has(self, channel: int) -> bool:
        return bool(self._kept.get(channel))

    def frame(self, channel: int, part: Part | None, index: int) -> Frame | None:
        """Only for a channel that is complete."""
        if part is None and channel not in self._whole:
            ranks = {origin: rank for rank, origin in enumerate(self._origins.get(channel, ()))}
            parts = sorted(self._kept.get(channel, {}).items(), key=lambda item: ranks.get(item[0][0], 0))
            self._whole[channel] = [parked for _, frames in parts for parked in frames]
        frames = self._whole[channel] if part is None else self._kept.get(channel, {}).get(part, [])
        return self.read(frames[index]) if index < len(frames) else None

    def take_origin(self, channel: int, origin: str) -> Iterator[Frame]:
        parts = self._kept.get(channel, {})
        for part in [part for part in parts if part[0] == origin]:
            yield from map(self.take, parts.pop(part))

    def release(self, channel: int) -> None:
        self._whole.pop(channel, None)
        for frames in self._kept.pop(channel, {}).values():
            for parked in frames:
                self.discard(parked)

    def close(self) -> None:
        self._buffer.close()
