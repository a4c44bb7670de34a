"""What passes between the coordinator and a worker. All of it is plain data."""

from collections import Counter
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from clinker.diagnostics import ClinkerError, Diagnostic
from clinker.exec.memory.arbitrator import Allowance
from clinker.formats.bookmarks import Bookmark
from clinker.formats.reading import Access
from clinker.plan.physical import Plan
from clinker.storage.opening import InputFile
from clinker.storage.state.counters import Draw, Drawn

MOST_WARNINGS = 100

# An origin, and the number of one of its shards.
Partition = tuple[str, int]


class Job(Struct):
    """What all of a run's tasks share. It is sent to each worker once."""

    plan: Plan
    vars: dict[str, Any]
    pipeline: dict[str, Any]
    allowance: Allowance
    # The effective level of the caller's `clinker` logger.
    log_level: int
    access: Access
    # How many tasks an exchange deals its rows out to.
    partitions: int


class InputSplit(Struct, gc=False):
    """A file, or a range of it. A range's bounds are only about where reading is to be cut."""

    file: InputFile
    number: int
    start: int = 0
    stop: int | None = None
    # Whether it may end inside a document, or inside the `unit` that is rejected whole.
    divides: bool = False
    unit: Literal["", "document", "file"] = ""
    # Set when it is dispatched: where the range before it stops, and whether a scout's guess will not do.
    resumed: Bookmark | None = None
    rehearses: bool = False

    def leaves_unit_open(self, end: Bookmark | None) -> bool:
        return end is not None and (self.unit == "file" or (self.unit == "document" and end.document is not None))

    @property
    def size(self) -> int:
        return self.file.size if self.stop is None else max(0, min(self.stop, self.file.size) - self.start)


class LargeTable(Struct, frozen=True):
    """A join's build side that is dealt out, and not sent to every worker."""

    partitions: int
    row_bytes: int


class Task(Struct):
    """One stage on one shard. It can be run again, with the same result."""

    number: int
    stage: int
    shard: int
    splits: list[InputSplit] = []
    # If its origin mirrors others: the shard of those that it stands for.
    home: Partition | None = None
    # By the number of the table.
    large_tables: dict[int, LargeTable] = {}
    # For dead letters: how many documents precede each range, by source, file number and the range's start.
    documents_before: dict[tuple[str, int, int], int] = {}
    # By file number, a flag for each message of its split: whether it is a duplicate, and to be left out.
    skipped: dict[int, bytes] = {}
    # Whether every earlier task had been accepted when it was dispatched.
    is_oldest: bool = False
    # See `passes.py`.
    pass_number: int = 0

    @property
    def range(self) -> InputSplit | None:
        return self.splits[0] if self.splits and self.splits[0].stop is not None else None


class SplitContent(Struct, gc=False):
    """What a task found in one input split, for a source that is incremental or skips duplicates."""

    file: int
    # Those of its messages, end to end.
    identities: bytes
    # The whole file's, if this is its first split and the source is incremental.
    hash: str = ""
    # Whether any of it was rejected whole, and if so a flag for each message.
    has_rejects: bool = False
    rejected: bytes = b""


class Block(Struct, gc=False):
    """One message on a channel: packed batches, or encoded output. `note` is plain data for whatever receives it."""

    channel: int
    partition: Partition
    data: bytes
    note: Any = None


class Status(Struct):
    """A worker's progress in its task, and its use of memory and disk."""

    # A random id of the process. `bytes_read` is for the current task, and the figures after it for the whole process.
    worker: str = ""
    bytes_read: int = 0
    spilled: int = 0
    on_disk: int = 0
    peak_memory: int = 0


class Outcome(Struct):
    """The result of a task, apart from its blocks. Those are discarded if it has an error."""

    error: ClinkerError | None = None
    # `Failure.order`, if a later task of the stage may have a failure that comes before it.
    error_order: tuple[int, ...] | None = None
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[Diagnostic] = []
    tallies: dict[tuple[str, str], Counter[str]] = {}
    # By output, the notes for `ControlNumberLog`.
    control_numbers: dict[str, list[tuple[str, str, str, str]]] = {}
    # The names of `Plan.expected_fields` that some record had.
    seen: set[str] = set()
    # For a range: where it stopped, unless that was the file's end.
    end: Bookmark | None = None
    # Whether it found a fault in a unit that other tasks share, which must then be read again whole.
    spoils_others: bool = False
    # Whether it needs the results of earlier tasks, and must be redone once they are accepted.
    is_early: bool = False
    contents: list[SplitContent] = []
    status: Status = field(default_factory=Status)


class TooEarlyError(Exception):
    """Ends a task that turns out to be `Outcome.is_early`."""


class Link(Protocol):
    """A running task's connection to the coordinator."""

    def send(self, block: Block) -> None: ...

    def fetch(self, channel: int, partition: Partition | None, index: int) -> Block | None:
        """The nth block of a partition, or of the whole channel if that is None. Returns None after the last."""

    def restart(self) -> None:
        """Discard every block that this task has sent so far."""

    def forecast(self, end: Bookmark) -> None:
        """Say where this task's range will probably stop, so that the next can start."""

    def draw(self, draws: list[Draw]) -> list[Drawn]:
        """Take control numbers. They are used up, even if the task is redone."""

    def report(self, status: Status) -> None: ...

    def log(self, level: int, message: str) -> None: ...
