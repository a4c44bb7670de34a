"""`distinct`: workers drop the repeats that they can see, and one task finds the firsts among the keys of the rest."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from clinker.documents import Level, Operator, Row
from clinker.exec import codec
from clinker.exec.arbitrator import size_of_rows
from clinker.exec.context import TaskContext
from clinker.exec.groups import Groups, key_getter
from clinker.exec.operators.rowwise import Passing
from clinker.exec.sorter import batched
from clinker.exec.tasks import Part
from clinker.plan.model import Dedupe, FindFirsts, KeepFirsts

_NUMBERS_IN_A_FRAME = 16_384


class Deduper(Passing):
    """Forgetting a key is harmless, so it forgets them all when they take too much room."""

    def __init__(self, task: TaskContext, spec: Dedupe, downstream: Operator) -> None:
        super().__init__(downstream)
        self.key_of = key_getter(spec.keys)
        self.room = task.arbitrator.budget // 4
        self.seen: set[object] = set()

    def push(self, level: Level, rows: list[Row]) -> None:
        seen, key_of, kept = self.seen, self.key_of, []
        for row in rows:
            if (key := key_of(row)) not in seen:
                seen.add(key)
                kept.append(row)
        if kept:
            if len(seen) * (size_of_rows(kept) // len(kept) + 64) > self.room:
                seen.clear()
            self.downstream.push(level, kept)


class FirstFinder(Passing):
    """Sends each shard the numbers of its rows that are to be kept."""

    def __init__(self, task: TaskContext, spec: FindFirsts, downstream: Operator) -> None:
        super().__init__(downstream)
        self.task, self.spec = task, spec

    def finish(self) -> None:
        task, groups, count = self.task, None, 0
        parts: list[Part] = []
        for frame in task.frames(self.spec.keys_channel, whole=True):
            if parts[-1:] != [frame.part]:
                parts.append(frame.part)
                count = 0
            if keys := [row for _, _, rows in codec.unpack_events(frame.data) for row in rows]:
                groups = groups or task.own(Groups(task.arbitrator, len(keys[0]), 0, [], of_states=True))
                groups.add(len(parts) - 1, [(*key, number) for number, key in enumerate(keys, count)])
                count += len(keys)
        for part, firsts in groupby(groups.drain() if groups else (), itemgetter(0)):
            for numbers in batched((row[-1] for _, row in firsts), _NUMBERS_IN_A_FRAME):
                task.send(self.spec.channel, codec.pack(numbers), part=parts[part])


class FirstKeeper(Passing):
    def __init__(self, task: TaskContext, spec: KeepFirsts, downstream: Operator) -> None:
        super().__init__(downstream)
        self.numbers: Iterator[int] = (
            number for frame in task.frames(spec.channel, whole=False) for number in codec.unpack(frame.data)
        )
        self.wanted = next(self.numbers, None)
        self.count = 0

    def push(self, level: Level, rows: list[Row]) -> None:
        start, wanted, kept = self.count, self.wanted, []
        self.count += len(rows)
        while wanted is not None and wanted < self.count:
            kept.append(rows[wanted - start])
            wanted = next(self.numbers, None)
        self.wanted = wanted
        if kept:
            self.downstream.push(level, kept)
