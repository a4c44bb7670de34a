"""What a writer is.

A `Writer` is made when the pipeline compiles, and is pickled to the workers. There its encoder turns a stream into
fragments. In the coordinator its assembler joins the fragments of one file, in order, without looking inside them.
The file's bytes must not depend on where the stream was cut into batches, fragments or tasks.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Protocol

from msgspec import Struct

from clinker.batch import Batch, BatchOperator
from clinker.diagnostics import DataError, RecordError, Report
from clinker.documents import Envelope, Row, RowOperator
from clinker.formats.reading import SectionShape
from clinker.formats.settings import WriteOptions, WriteSettings
from clinker.storage.databases.loading import TableTarget
from clinker.values import Type

# The categories of `RecordError` for which `Fragments.refuse` may dead-letter a row: a list's item holds the text that
# joins the list, and a value does not fit its column's type.
COLLISION, MISFIT = "multi_value_join_collision", "value_does_not_fit"
# The section in which a document brings the values of its output's `Addressing`, its numbers, and the `time`.
ADDRESS = "$address"


class Addressing(Struct):
    """What an output needs for each document: options with holes to fill, and a number from each of some counters."""

    texts: dict[str, str]
    counters: tuple[str, ...]


class Layout(Struct):
    """The batches that a writer gets: its `columns`, then one each for extras and wire, if those are set.

    The engine may add columns of its own after those.
    """

    columns: list[tuple[str, Type]]
    # For each row, a dict of further fields, or None. No key of it is a column.
    extras: bool = False
    # For each row, the `Table.wire` of its source row, or None.
    wire: bool = False
    # Without a schema there are no columns and every field is an extra. These are the ones that are sure to come,
    # and those of the input's own header that will not.
    emitted: list[str] | None = None
    excluded: list[str] = []
    # What the items of each array column can be.
    items: dict[str, Type] = {}
    # The columns that do not simply hold the source's field of the same name.
    rewritten: set[str] = set()
    # What a map or a schema says of the columns that do.
    descriptions: dict[str, str] = {}
    # The precision and scale of the decimals that come straight from a column that was found before the run.
    digits: dict[str, tuple[int, int]] = {}


class IncomingDocuments(Struct):
    """What the plan knows of the documents that reach an output."""

    # Every section that some document may carry.
    sections: Mapping[str, SectionShape]
    # The first declared section of each source, by source name: the header of a document without a `Frame`.
    first_sections: Mapping[str, str]
    # The sections that the nearest Envelope puts in its `Frame`.
    header: list[str]
    footer: list[str]
    # The formats of the sources.
    formats: set[str]
    # The sections of groups and sets, of which one document may have many.
    inner: set[str] = set()
    # Whether a run gives only those that are new.
    are_incremental: bool = False
    # Whether their columns are yet to be found. No rows come while that is so.
    await_columns: bool = False


class Fragments(Protocol):
    """The engine, as an encoder sees it."""

    def emit(self, data: bytes, note: Any = None) -> None:
        """Send a fragment, best of 100 kB to a few MB. `note` is plain data for the assembler."""

    def refuse(self, envelope: Envelope, row: Row, error: RecordError) -> None:
        """A row, with all its batch's columns, cannot be written. This raises, unless the row can be dead-lettered."""

    def warn(self, code: str, message: str, hint: str = "") -> None: ...

    def note_control_number(self, element: str, number: str, parties: str, batch: str = "") -> None:
        """The run warns if a number repeats between the same `parties`. The notes of one `batch` count as one."""


class KeyedFragments(Fragments, Protocol):
    def emit_each(self, fragments: Iterable[tuple[str, bytes]], note: Any = None) -> None:
        """Send a fragment for each of some keys. They all have this note, which must not depend on earlier ones."""


class KeyedEncoder(BatchOperator, Protocol):
    """Encodes rows for many files at once. A column of texts has each row's key, which stands for its file.

    It encodes a batch whole, and only then deals out the rows, so thousands of files cost little more than one.
    """

    # The bytes that `flush` would free.
    held: int

    def flush(self) -> None:
        """Emit what it holds. The engine calls this as late as memory allows, so that fragments are large."""


class File(Protocol):
    """An output file, as an assembler sees it."""

    def write(self, data: bytes) -> None:
        """Add bytes of the assembler's own."""

    def append(self, fragment: bytes) -> None:
        """Add a fragment as it arrived. The workers have compressed it, if the file is compressed."""


class Meter(Protocol):
    """Measures the records of a `split` output's parts."""

    def start_part(self, *, repeated: bool) -> None:
        """`repeated` is set for a part that is to have no header row."""

    def size(self, batch: Batch, row: int) -> int:
        """How many bytes a row adds to the part."""


class Assembler:
    """Joins the fragments of one file. This one just appends them.

    To undo a task, the engine goes back to a `copy.copy` of the assembler, so keep only immutable state in it.
    """

    # Whether later fragments may show that earlier ones must be changed, and whether they have.
    may_rewrite = must_rewrite = False

    def add(self, file: File, fragment: bytes, note: Any) -> None:
        file.append(fragment)

    def rewrite(self, fragments: Iterable[tuple[bytes, Any]], assembler: "Assembler", file: File) -> None:
        """If `must_rewrite`: give this file's fragments, which come uncompressed with their notes, to a new one."""

    def rest(self, file: File) -> None:
        """Write what it holds in memory, since other files are to be written before its next fragment."""

    def finish(self, file: File) -> None:
        """Called once, even if no fragment came."""


class Writer(ABC):
    """Subclasses check their settings in `__init__`."""

    Options: ClassVar[type[WriteOptions]] = WriteOptions
    # The keys of `WriteSettings` that only some formats honour, and that this one does.
    honours: ClassVar[frozenset[str]] = frozenset()
    # The keys of its options that only apply to a `template`.
    template_options: ClassVar[tuple[str, ...]] = ()
    # Whether it writes a list as one text, so that an item could hold the delimiter.
    joins_lists: ClassVar[bool] = False
    # The code for `split` on a format that cannot be split.
    refuses_split: ClassVar[str | None] = None
    # Whether it wants `Layout.wire`.
    takes_wire: ClassVar[bool] = False
    # Whether it copies the text of a `columns.Text`. If not, the planner does not keep decimals as text for it.
    takes_text: ClassVar[bool] = False
    # Whether its file is a list of records, with at most a header and a footer around each document's. Then it has a
    # `meter` and a `body_encoder`, and it takes those sections as values rather than from the wire.
    writes_records: ClassVar[bool] = False
    # Whether its assembler can go back to a copy of itself. If not, it only gets the fragments of finished tasks.
    rewindable: ClassVar[bool] = True
    # Whether decimals come rounded to the `scale` of the output's schema.
    rounds_to_scale: ClassVar[bool] = True
    # Whether inputs should stay uncut when each has an output file of its own, so that `has_whole_files` holds.
    wants_whole_files: ClassVar[bool] = False

    # Whether several workers can each encode some of a file's documents. If not, one encoder sees them all.
    is_divisible = True
    # Whether it writes anything around each document, so that a sort must stay inside one.
    framed = False
    # Whether it may refuse a row for a reason that dead-letters it.
    rejects_rows = False
    # Set by the plan if it `wants_whole_files`, and each encoder sees all the rows of its file.
    has_whole_files = False
    # If it can write the parts of a Hive dataset, their extension. Then it has a `keyed_encoder`.
    part_extension = ""
    # For a database: the table that its fragments are loaded into. The output then has no file.
    table: TableTarget | None = None
    addressing: Addressing | None = None

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        self.settings = settings
        self.options: Any = settings.options
        self.layout = layout
        self.incoming = incoming

    def fixed_columns(self) -> list[str] | None:
        """If it must know its columns before the run, their names. It cannot write any other field."""
        return None

    def sections_read(self) -> list[str]:
        """The sections that it may write. All their fields are then read."""
        return []

    def why_unwritten(self, section: str, as_footer: bool) -> str | None:
        """For a header or footer that an Envelope made and that this output leaves out, a help line; else None."""
        return f"a {self.settings.type} output has no header or footer: emit the section's fields as columns"

    def error(self, envelope: Envelope, message: str, hint: str = "") -> DataError:
        """A value that cannot be written, which stops the run."""
        origin = f" (from {envelope.location.file})" if envelope.location.file else ""
        return DataError("E420", f"output '{self.settings.name}': {message}{origin}", hint)

    def unwritable(self, envelope: Envelope, error: RecordError) -> DataError:
        field = f"column `{error.field}`: " if error.field else ""
        return self.error(envelope, field + error.message, error.hint)

    @abstractmethod
    def encoder(self, fragments: Fragments) -> BatchOperator:
        """An operator for some whole documents of one file. By its `finish` it has emitted everything.

        For a value that stops the run, it calls `Fragments.refuse`, or raises `SpanError`.
        """

    def assembler(self) -> Assembler:
        return Assembler()

    def body_encoder(self, fragments: Fragments) -> BatchOperator:
        """As `encoder`, for a part of the one document that `concat` makes. It leaves out the header and footer."""
        raise NotImplementedError

    def record_assembler(self, around: Envelope | None, *, repeated: bool) -> Assembler:
        """As `assembler`. It writes the header and footer of `around`, and if `repeated`, no header row."""
        return self.assembler()

    def meter(self) -> Meter:
        raise NotImplementedError

    def keyed_encoder(self, fragments: KeyedFragments, key_slot: int) -> KeyedEncoder:
        raise NotImplementedError


class RowEncoder:
    """Makes an encoder of a `RowOperator`, which takes the `rows` of one envelope at a time."""

    def __init__(self, operator: RowOperator, rows: Callable[[Batch], list[Row]] = Batch.rows) -> None:
        self.operator, self.rows, self.finish = operator, rows, operator.finish

    def push(self, batch: Batch) -> None:
        batch.play(self.operator, self.rows(batch) if batch.size else [])
