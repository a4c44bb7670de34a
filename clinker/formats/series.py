"""Many small levels, side by side, that a reader has checked whole.

Opening, pushing and closing a message of a few segments costs as much as its rows do. Where nothing downstream cares
where one ends, one generated loop takes them all, reads their headers itself, and makes a `Level` only if a row fails.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, cast

from clinker.documents import Level
from clinker.formats.reading import BODY, Needs, Receiver

# A level's header as its tag and values, its rows, and then whatever its series needs to `unfold` it.
Item = tuple[Any, ...]


class Series(ABC):
    # The level that came just before, which has the same file and parent.
    model: Level
    # How many documents it has given so far, and their records.
    documents = records = 0

    @abstractmethod
    def __iter__(self) -> Iterator[Item]:
        """Each item counts as read once it is given."""

    @abstractmethod
    def unfold(self, item: Item) -> tuple[Level, Sequence[int]]:
        """The level of the latest item, and the positions of its rows."""

    def send_to(self, receiver: Receiver, needs: Needs) -> None:
        if needs.series:
            cast(SeriesReceiver, receiver).push_series(self)
        else:
            self.send_each(receiver)

    def send_each(self, receiver: Receiver) -> None:
        open_level, push, close_level, unfold = receiver.open, receiver.tables.get(BODY), receiver.close, self.unfold
        for item in self:
            level, positions = unfold(item)
            open_level(level)
            if push and item[1]:
                push(level, item[1], positions)
            close_level(level)


class SeriesReceiver(Protocol):
    def push_series(self, series: Series) -> None: ...
