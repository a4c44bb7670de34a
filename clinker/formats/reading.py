"""What a reader is, and what it may ask of the engine.

A `Reader` is made when the pipeline compiles, and is then pickled to the workers, where `read` runs once for each
input split. It pushes rows in whatever shape is cheapest, and the engine collects them into batches. Each `Field` says
how to get its value: by a Python expression on the row, which the planner fuses into its loop, or as a whole column.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Protocol

from msgspec import Struct, field

from clinker.columns import Column as Values
from clinker.columns import Shared
from clinker.diagnostics import DataError, RecordError, Report
from clinker.documents import DOCUMENT, Envelope, Location
from clinker.formats.bookmarks import Bookmark, LoopContext, Whole, before_document
from clinker.formats.schema.declarations import Declaration
from clinker.formats.searching import ByteStream
from clinker.formats.settings import Column, ReadOptions, ReadSettings
from clinker.values import Type

# The name of a source's one table, unless it has a loop map.
BODY = ""
# These stand beside the names of fields: a table's rows as they were pushed, their positions, and the two of `Table`.
ROWS, POSITIONS, EXTRAS, WIRE = "$rows", "$positions", "$extras", "$wire"


class Field(Struct):
    """A column, and how to get it from a row as the reader pushed it."""

    name: str
    # An expression on `row`, `envelope` and `reader`, which cannot fail. With `per_envelope`, it does not read `row`.
    code: str
    type: Type
    # If set, the engine converts the value to this column's type, and rejects the row if it cannot.
    column: Column | None = None
    per_envelope: bool = False
    # The type of an array's elements.
    items: Type = Type.ANY
    # If set, the reader's `ColumnMaker` gives the field as a whole column, and knows what this number means.
    slot: int | None = None
    description: str = ""


class Table(Struct):
    """The rows of one port of a source."""

    fields: list[Field]
    # Code for a dict of the row's other fields, or None when it has none. "" if the `ColumnMaker` gives that.
    extras: str | None = None
    # A pattern for the names that extras can have.
    extra_names: str = "(?s:.*)"
    # Without a schema, `extras` gives every field, and a pipeline may name any. This is the type that they have.
    open: Type | None = None
    # Whether all those fields count as columns, as a CSV header's do, or only those that the pipeline names.
    all_named: bool = False
    # Code for what the format's own writer needs to keep a row's escapes. Plain data; None for most rows.
    wire: str | None = None
    # The field whose values `Projection.tags` selects by.
    tag: str | None = None
    # Whether it then gives no row with another tag.
    selects_exactly: bool = True
    # Whether `Reader.converter` can convert its rows a whole batch at a time.
    by_column: bool = False


class SectionShape(Struct, frozen=True):
    """A `$doc` section that documents may carry."""

    # In the order that outputs write them.
    fields: dict[str, Type]
    # Named under `envelope.sections`, as opposed to supplied by the reader.
    declared: bool = True
    # The tag of the wire header that it shows, such as `ISA`.
    segment: str | None = None
    # The widths of fields that come from a fixed-width column.
    widths: dict[str, int] = {}
    # The fields that an Envelope node's `footer` made, if one did. Any others are those of its `header`.
    footer: frozenset[str] | None = None
    # Whether a `concat` has since joined the documents that this footer counted.
    is_stale: bool = False


class Projection(Struct):
    """What the pipeline reads of a source. A reader may skip the rest, but still checks every envelope."""

    # Fields by table. A table that is absent is not read at all.
    tables: dict[str, set[str]] = field(default_factory=dict)
    # Fields by section. Others must be neither converted nor charged to any cap.
    sections: dict[str, set[str]] = field(default_factory=dict)
    # The only values of `Table.tag` that matter; None for all.
    tags: frozenset[str] | None = None
    extras: bool = False
    wire: bool = False
    # For a reader that wraps a segment reader: rows keep their escapes, and may have tags that are not in `tags`.
    wire_rows: bool = False
    # The segments outside any message that such a reader takes, so that they are no cause for a warning.
    service_tags: frozenset[str] = frozenset()
    # For such a reader, by type of message: the tags down to each loop at which a set can be cut, likeliest first.
    loop_paths: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)
    # The names that the pipeline uses on an open table.
    named: set[str] = field(default_factory=set)
    # Whether no other undeclared field can affect the run, except by showing in a dead letter. Unlike `extras`, it does
    # not depend on `optimise`, so a reader may leave out fields whose reading could fail.
    only_named: bool = False
    # False asks for the plainest way of reading, with every fast path off.
    optimise: bool = True


class Spill(Protocol):
    """A temporary file in the run's spill folder. `append` returns the offset that it wrote at."""

    def append(self, data: bytes) -> int: ...
    def read(self, offset: int, size: int) -> bytes: ...
    def close(self) -> None: ...


class Access(Struct, frozen=True):
    """What a reader that has no files needs to know of the run, to open its own input."""

    # Where a relative path starts.
    base: Path = Path()
    # Whether to wait for an input that something else holds.
    waits: bool = False
    # This process's share of the memory in bytes, and the folder for what does not fit.
    memory: int = 0
    scratch: str | None = None


class Input(Struct):
    """A file, or a byte range of one."""

    source: str
    name: str
    number: int
    # Gives the file's bytes from the beginning, unpacked, and seekable. Call it again for a second pass.
    # It refuses a binary format, unless that is named as in `open(binary="parquet")`.
    open: Callable[..., BinaryIO]
    start: int = 0
    stop: int | None = None
    # For a reader that never calls `open`: lets the engine look at its memory, and stop the reading by raising.
    pulse: Callable[[], None] = lambda: None
    # Makes a file for what a reader cannot hold in memory. None outside a run.
    new_spill: Callable[[], Spill] | None = None
    access: Access = Access()
    # For a range: the bookmark at `start`, unless that is 0, and the one that `Reader.scout` expects at `stop`.
    resumed: Bookmark | None = None
    forecast: Bookmark | None = None

    @property
    def records_before(self) -> int:
        return self.resumed.records_before if self.resumed else 0

    def location(self, offset: int = 0, ordinal: int = 1, records_before: int = 0) -> Location:
        """`ordinal` counts from the range's start or, if that is inside a document, goes on from that document's."""
        start = self.resumed.document.range_start if self.resumed and self.resumed.document else self.start
        return Location(self.source, self.name, self.number, offset, ordinal, records_before, start)

    def start_in(self, document: int) -> Bookmark | None:
        """The bookmark from which it resumes, if that is inside the document at this offset."""
        resumed = self.resumed
        return resumed if resumed and resumed.document and resumed.document.offset == document else None

    def error(self, where: str, message: str, hint: str = "", code: str = "E400") -> DataError:
        """A malformed file. `where` is a position such as `line 7`, and must not depend on how the file was cut."""
        return DataError(code, f"{self.name}{', ' * bool(where)}{where}: {message}", hint)


PushRows = Callable[[Envelope, Values, Sequence[int]], None]


# From a batch's rows and each one's envelope: a column for each field, converted to its type, and one for `EXTRAS`. It
# raises `RecordError` if any value is wrong. The batch then goes through the generated loop, which finds the rows.
ConvertRows = Callable[[Values, Shared], dict[str, Values]]


class ColumnMaker:
    """Makes a batch's columns from the rows that were pushed for it. One lasts for a whole task."""

    # A batch ends when it has more rows than this. Each batch has a cost, but a large one does not stay in the cache.
    batch_rows = 1024

    def columns(self, table: str, rows: Values, positions: Values) -> dict[str, Values]:
        """`ROWS`, `POSITIONS`, and each field that is read and has a `slot`."""
        return {ROWS: rows, POSITIONS: positions}

    def end_batch(self) -> None:
        """All the rows that were pushed so far have been sent on."""


class Receiver(ABC):
    """The engine, as a reader sees it."""

    # For each table of `Projection.tables`: takes an envelope, some rows (never none), and each row's `row_index`.
    # The positions may be lazy: unless the pipeline reads them, they are only looked at when a row fails.
    tables: Mapping[str, PushRows]
    column_maker = ColumnMaker()
    # Under `keys: content`, what the keys of the message that is open are made from.
    message_identity = ""

    @abstractmethod
    def open(self, envelope: Envelope) -> None: ...

    @abstractmethod
    def close(self, envelope: Envelope) -> None:
        """Before a document closes, its location must have its `records`, and in a file of several, its `end`."""

    def push_whole(self, envelopes: list[Envelope], rows: Values, ends: list[int], positions: Values) -> None:
        """Open, push to `BODY` and close each of many small envelopes, in one call.

        For each envelope, `ends` has the offset after its rows, and `positions` a sequence of their positions.
        """
        start = 0
        for envelope, end, own_positions in zip(envelopes, ends, positions, strict=True):
            self.open(envelope)
            if end > start and BODY in self.tables:
                self.tables[BODY](envelope, rows[start:end], own_positions)
            self.close(envelope)
            start = end

    def pause(self) -> None:  # noqa: B027
        """A reader of several tables calls this when it has pushed all that it holds. A batch may then end."""

    def may_stop(self, context: LoopContext = ()) -> bool:
        """Asked at a cut inside a document, when all before it is pushed. If not, the reader goes on to its end."""
        return True

    def resume_set(self, envelope: Envelope, context: LoopContext) -> None:  # noqa: B027
        """The set that has just opened was begun by an earlier task, which has pushed these segments."""

    @abstractmethod
    def reject(
        self, envelope: Envelope, position: int, error: RecordError, record: dict[str, Any], table: str = BODY
    ) -> None:
        """Give up one row, which still counts in `Location.records`. `record` is what its dead letter shows."""

    def trailer(self, elements: list[str], count: int) -> None:  # noqa: B027
        """A trailer of X12 or EDIFACT, and the count that it should give. One that is plainly right may be left out."""

    def reject_set(self, envelope: Envelope, error: DataError) -> bool:
        """Give up the set that is open, which must still be closed. False if a set cannot be given up alone."""
        return False

    @abstractmethod
    def fault(self, error: DataError, location: Location) -> None:
        """Give up one document of a file of several, or the junk between two. `location.end` is where reading resumes.

        Envelopes left open need no closing. This raises `error` unless the run may go on. For a fault that spoils the
        whole file, raise the error yourself.
        """

    @abstractmethod
    def warn(self, code: str, message: str, hint: str = "") -> None: ...

    def tally(self, topic: str, names: Iterable[str]) -> None:  # noqa: B027
        """Count names, as `Counter.update` does. At the end of the run, `Reader.closing_warnings` gets the sums."""


class Rehearsal(Receiver):
    """Takes no rows, and only counts the records of the documents that end."""

    def __init__(self, tables: Iterable[str] = ()) -> None:
        self.tables, self.records = dict.fromkeys(tables, lambda *_: None), 0

    def open(self, envelope: Envelope) -> None:
        pass

    def close(self, envelope: Envelope) -> None:
        self.records += envelope.location.records * (envelope.kind == DOCUMENT)

    def reject(
        self, envelope: Envelope, position: int, error: RecordError, record: dict[str, Any], table: str = BODY
    ) -> None:
        pass

    def reject_set(self, envelope: Envelope, error: DataError) -> bool:
        return True

    def fault(self, error: DataError, location: Location) -> None:
        self.records += location.records

    def warn(self, code: str, message: str, hint: str = "") -> None:
        pass


class Reader(ABC):
    """Subclasses check their settings in `__init__`, and set `tables` and `sections`."""

    Options: ClassVar[type[ReadOptions]] = ReadOptions

    # The code for a `$doc` path that `sections` lacks; None if such a path just reads as null.
    unknown_section: str | None = "E341"
    # Whether records stand in inner envelopes of kind `SET`.
    has_sets = False
    # Whether a source of this format may have a `sort_order`.
    is_sortable = True
    # Whether it reads files. If not, `read` is called once, with an input that cannot be opened.
    reads_files = True
    # Whether, without a schema, it has `columns_in`.
    finds_columns = False
    # Python source of its own, for `--explain code`.
    generated_code = ""
    # For formats of many documents a file: its group 1 starts where a document probably does. It is only a guess.
    document_start: ClassVar[re.Pattern[bytes] | None] = None

    # For the identity of a file that is one message: whether it is not text, what a line end counts as, and the bytes
    # that count for nothing at its end.
    is_binary: ClassVar[bool] = False
    line_end: ClassVar[bytes] = b"\n"
    padding: ClassVar[bytes] = b"\n\x1a\0"

    tables: dict[str, Table]
    # The declared ones first, in order. A `Envelope` holds those that are needed, with None for a missing field.
    sections: dict[str, SectionShape]

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        self.settings = settings
        self.options: Any = settings.options
        self.tables = {}
        self.sections = {}
        self.projection = Projection()
        schema = settings.schema
        if self.options.null_values and (schema is None or getattr(schema, "generated", None) is not None):
            message = f"{settings.label}: `null_values` is for the columns that a `schema` lists"
            report.add("E005", message, self.options.at("null_values"))

    @classmethod
    def create(cls, settings: ReadSettings, report: Report) -> "Reader":
        """The reader for these settings, which may be of another class."""
        return cls(settings, report)

    def inner_sections(self) -> set[str]:
        """The sections that only groups and sets carry."""
        return {name for name, shape in self.sections.items() if self.has_sets and not shape.declared}

    def prepare(self, projection: Projection) -> None:
        """Called once the whole pipeline is planned."""
        self.projection = projection

    def columns_in(self, source: Input) -> dict[str, Declaration]:
        """The columns that an input says it has, such as those of its header. This does not read its rows."""
        raise NotImplementedError

    def column_maker(self, receiver: Receiver) -> ColumnMaker:
        return ColumnMaker()

    def converter(self, table: str) -> ConvertRows:
        raise NotImplementedError

    def can_cut(self, head: bytes) -> bool:
        """Whether a file that starts with these bytes can be read in ranges."""
        return False

    def kept_whole(self) -> tuple[Whole, str]:
        """What it cannot divide, and why."""
        if self.document_start:
            return Whole.DOCUMENTS, "each is one message"
        return Whole.FILES, f"a {self.settings.type} file is read from its start"

    def scout(self, source: Input, whole: Whole) -> Bookmark | None:
        """Forecast a cut at about `source.stop`, far faster than reading. None if there is none, or it cannot tell."""
        assert self.document_start and source.stop is not None
        with self.open(source) as file:
            stream, size = ByteStream(file, 1 << 16), max(source.stop - source.start, 1 << 16)
            return before_document(stream.search(self.document_start, source.stop, source.stop + size))

    def may_spoil_whole(self, file: BinaryIO) -> bool:
        """Whether reading a file that can be cut may raise a fault of the whole file, and not of one document."""
        return False

    def open(self, source: Input) -> BinaryIO:
        """The bytes that the offsets of a `Location` refer to."""
        return source.open()

    @abstractmethod
    def read(self, source: Input, receiver: Receiver) -> Bookmark | None:
        """Push the documents that start before `source.stop`, or as far as a `source.forecast` inside one.

        Returns where it stopped, or None at the end of the file. A blank file has no documents.
        """

    def copy_sets(self, source: Input, sets: Mapping[int, Sequence[int]]) -> Iterator[tuple[int, int, bytes]]:
        """For a reader that `has_sets`: some of them, each as a file of its own.

        `sets` has their numbers, from 1, by their documents' offsets. Each piece of a copy comes after those two.
        """
        return iter(())

    @property
    def message_reader(self) -> "Reader":
        """The reader that finds the messages, and of which the three methods below are asked."""
        return self

    def is_message(self, envelope: Envelope) -> bool:
        """Whether an envelope is the unit that `duplicates` compares. None stands inside another."""
        return envelope.kind == DOCUMENT

    def message_context(self, message: Envelope) -> list[str]:
        """If it has a `document_start`: what a message's identity covers beside its rows."""
        return []

    def message_text(self, message: Envelope, rows: Values) -> str:
        """Likewise: some of its `wire_rows`, each after a line feed."""
        return "".join(["\n" + "\x1f".join(row) for row in rows])

    def closing_warnings(self, tallies: Mapping[str, Counter[str]], report: Report) -> None:  # noqa: B027
        """Report what could only be known once every file was read."""


MakeReader = Callable[[ReadSettings, Report], Reader]
