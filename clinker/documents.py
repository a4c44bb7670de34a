"""Documents and their envelopes: what a stream carries beside its rows.

A stream is a sequence of documents. Each one opens, holds batches of rows and inner envelopes (groups and sets),
and closes. Envelopes are plain data and cross processes, so never compare two by identity.
"""

import re
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

from msgspec import Struct

Row = Sequence[Any]
# The fields of one `$doc` section.
Section = dict[str, Any]

# Header overrides: the values that Envelope nodes have set in a document's wire headers, by section. None is null.
Overrides = dict[str, Section]
# The overrides on which the documents that `concat` joined disagree, by section and field. Each has a sample of files
# with their values (None where a file has no override). The first document's comes first.
Conflicts = dict[str, dict[str, list[tuple[str, Any]]]]

# The section fields that can override a wire header: an element by its position, or the header's whole text.
WHOLE_HEADER = "body"
is_header_field = re.compile(f"[ef][0-9]+|{WHOLE_HEADER}").fullmatch

# A section that only a header's own expressions see: the control numbers that were drawn for it.
NUMBERS = "$numbers"

# The kinds of envelope. One that is AROUND a document (an HL7 batch) is only ever a parent: it never opens or closes.
AROUND, DOCUMENT, GROUP, SET = range(4)

_ABSENT: Section = {}


class Location(Struct, gc=False):
    """Where a document was read."""

    source: str
    file: str
    file_number: int
    offset: int = 0
    # These two count from `range_start`, the start of the input split. That is 0 unless the file was split.
    ordinal: int = 1
    records_before: int = 0
    range_start: int = 0
    # A reader keeps these up to date; they are final when the document closes or is found faulty.
    records: int = 0
    end: int | None = None
    # For a document that is divided among tasks: whether an earlier task began it, and whether a later one ends it.
    # Each part opens and closes its envelopes as a whole document does.
    is_resumed: bool = False
    is_unfinished: bool = False

    @property
    def identity(self) -> tuple[str, int, int]:
        return self.source, self.file_number, self.offset


NOWHERE = Location("", "", 0)


class Dialect(Struct, frozen=True):
    """How a document was written in its format: its delimiters, encoding and so on.

    A format that needs these to write a document back defines a subclass, whose fields must be plain data. The engine
    only uses the members below.
    """

    format: ClassVar[str] = ""
    # Whether a section that shows a wire header always holds all of it, and not only the fields that a pipeline reads.
    has_whole_sections: ClassVar[bool] = False

    def column_names(self) -> list[str] | None:
        """The columns that the file itself names, in order."""
        return None

    def comparable_header(self, header: list[str]) -> list[str]:
        """A wire header in the form that `concat` compares, element by element, with those of other documents."""
        return header

    def header_without(self, header: list[str], segment: str) -> list[str]:
        """What is left of a wire header once the section that shows `segment` has been replaced."""
        return [] if header[:1] == [segment] else header


class Frame(Struct):
    """What Envelope nodes have done to a document."""

    # The sections that the nearest Envelope node chose to write before and after the document.
    header: dict[str, Section] = {}
    footer: dict[str, Section] = {}
    # Every section that any Envelope node made or replaced.
    made: list[str] = []
    # These are kept apart from the sections, which a later node may replace or drop. If an override were lost with its
    # section, the element would silently go back to what the partner sent.
    overrides: Overrides = {}

    # Whether `concat` made the document. Only then are the fields below set.
    is_joined: bool = False
    conflicts: Conflicts = {}
    # A sample of the joined documents whose wire header differs from the one kept, as (file, comparable header).
    other_headers: list[tuple[str, list[str]]] = []


class Envelope(Struct, gc=False):
    """One envelope around some rows."""

    kind: int
    # Where the rows were read. Below `concat` it differs from batch to batch of one document.
    location: Location
    sections: dict[str, Section] = {}
    parent: "Envelope | None" = None
    # The values of the columns that a reader takes from the envelope, such as `set_ref`; or a group's keys.
    constants: Row = ()
    # The wire header: the tag and elements of the envelope's header segment as they were read, escapes included.
    header: list[str] | None = None
    dialect: Dialect | None = None
    # For a set, as its reader gives it: how many rows of its document stand before it.
    rows_before: int = 0
    frame: Frame | None = None
    # False for a document that no file stands behind, such as a roll-up of the whole run.
    grounded: bool = True
    # In a document with `Frame.conflicts`: the overrides that these rows had before `concat`. None if not known.
    row_overrides: Overrides | None = None

    def section(self, name: str) -> Section:
        """The innermost section of that name; empty if there is none. Never change it."""
        envelope: Envelope | None = self
        while envelope is not None:
            if name in envelope.sections:
                return envelope.sections[name]
            envelope = envelope.parent
        return _ABSENT

    def visible_sections(self) -> dict[str, Section]:
        return {**self.parent.visible_sections(), **self.sections} if self.parent else self.sections

    @property
    def document(self) -> "Envelope":
        envelope = self
        while envelope.kind > DOCUMENT and envelope.parent:
            envelope = envelope.parent
        return envelope

    @property
    def is_joined(self) -> bool:
        return self.frame is not None and self.frame.is_joined


class RowOperator(Protocol):
    """Anything that a stream is pushed into an envelope at a time, as rows."""

    def open(self, envelope: Envelope) -> None: ...

    def push(self, envelope: Envelope, rows: list[Row]) -> None:
        """Take some rows, never none, of the innermost open envelope. Others may hold the list too: never change it."""

    def close(self, envelope: Envelope) -> None: ...

    def finish(self) -> None:
        """The stream, or this task's share of it, has ended."""
