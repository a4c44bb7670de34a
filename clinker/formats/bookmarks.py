"""Where a file can be cut, and what a reader needs to go on from there.

A task first *scouts* its range: it counts bytes, and so forecasts the bookmark at which it will stop. The next task
starts from that forecast at once. Reading then gives the true bookmark. If the two differ, the next task is redone, so
a scout may guess.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from msgspec import Struct, structs

from clinker.documents import Location

# The segments of the loops that are open at a cut inside a set, each with its position.
LoopContext = Sequence[tuple[int, list[str]]]


class Whole(IntEnum):
    """The largest thing that is never divided among tasks."""

    RECORDS = 0
    SETS = 1
    DOCUMENTS = 2
    FILES = 3


class Bookmark(Struct, frozen=True):
    """A place at which reading stops, and can resume. It is plain data, and is compared by value."""

    offset: int
    # Inside a document: that document so far, how many sets and service segments it has begun, and whether the last of
    # those sets is open.
    document: Location | None = None
    sets: int = 0
    services: int = 0
    in_set: bool = False
    # Whatever else the format needs.
    state: Any = None
    # Between documents: the file's records so far. It is only counted for a pipeline that reads `$source.row`.
    records_before: int = 0


def so_far(document: Location) -> Location:
    """A copy of an open document's location, for a bookmark or for the task that resumes from one."""
    return structs.replace(document, is_resumed=True, is_unfinished=False)


def before_document(offset: int | None) -> Bookmark | None:
    return None if offset is None else Bookmark(offset)
