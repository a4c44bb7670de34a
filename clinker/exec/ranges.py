"""The coordinator's knowledge of where each range of a file starts.

A range starts at the bookmark where the one before it stops. That is first known as a forecast, on which the next task
is dispatched, and then for certain. A task that started from any other bookmark is *stale*, and is redone.
"""

from collections import Counter

from msgspec import structs

from clinker.exec.tasks import InputSplit, Task
from clinker.formats.bookmarks import Bookmark

# A file's first lines and first oddities each mislead a scout once. After more misses, tasks rehearse their reading.
_MOST_MISSES = 3


class RangeChain:
    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = tasks
        # By task number. None is the file's end.
        self.starts: dict[int, Bookmark | None] = {}
        self.misses = Counter[tuple[int, int]]()
        # Set whenever a task that has ended may have become stale.
        self.may_have_stale = False

    def follows(self, number: int) -> bool:
        """Whether a task reads on from the one before it."""
        return number < len(self.tasks) and any(split.start for split in self.tasks[number].splits[:1])

    def is_known(self, task: Task) -> bool:
        return task.number in self.starts or not self.follows(task.number)

    def started(self, task: Task) -> Task:
        """A task as it is to be dispatched."""
        if not task.range:
            return task
        rehearses = self.misses[task.stage, task.range.number] > _MOST_MISSES
        return _with(task, resumed=self.starts.get(task.number), rehearses=rehearses)

    def is_empty(self, task: Task) -> bool:
        """Whether the task before a started one has read past all its range."""
        split = task.range
        if not (split and split.start and split.stop):
            return False
        return split.resumed is None or (split.stop < split.file.size and split.stop <= split.resumed.offset)

    def is_stale(self, task: Task) -> bool:
        if not (task.range and task.range.start):
            return False
        return task.number not in self.starts or self.starts[task.number] != task.range.resumed

    def stops_at(self, task: Task, bookmark: Bookmark | None) -> None:
        """Note a task's forecast, or where it really stopped."""
        following = task.number + 1
        if task.range and self.follows(following) and not self.is_stale(task):
            if self.starts.get(following, bookmark) != bookmark:
                self.misses[task.stage, task.range.number] += 1
                self.forget_after(task)
            self.starts[following] = bookmark

    def forget_after(self, task: Task) -> None:
        number, self.may_have_stale = task.number + 1, True
        while self.follows(number) and number in self.starts:
            del self.starts[number]
            number += 1


def undivided(first: Task, last: InputSplit) -> Task:
    """In place of the first of some tasks: one that reads whole what they divided."""
    return _with(first, stop=last.file.size if last.unit == "file" else last.stop, divides=False)


def _with(task: Task, **changes: object) -> Task:
    return structs.replace(task, splits=[structs.replace(task.splits[0], **changes)])
