"""Documents and their levels: what a stream carries beside its rows.

A stream is a sequence of whole documents. Each opens, holds batches of rows and inner levels, and closes.
Levels are plain data and cross processes, so two are never compared by identity.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from msgspec import Struct

Row = Sequence[Any]
Section = dict[str, Any]

# The kinds of level. One that is AROUND a document (an HL7 batch) is only ever a parent: it never opens or closes.
AROUND, DOCUMENT, GROUP, SET = range(4)

_ABSENT: Section = {}


class Place(Struct, gc=False):
    """Where a document was read. Its source, file number and offset are its identity."""

    source: str
    file: str
    file_number: int
    offset: int = 0
    # These two count from `range_start`, which is 0 unless the file was cut into ranges.
    ordinal: int = 1
    records_before: int = 0
    range_start: int = 0
    # A reader keeps these up to date; they are final when the document closes or is found faulty.
    records: int = 0
    end: int | None = None


NOWHERE = Place("", "", 0)


class Frame(Struct):
    """What the nearest Envelope node chose to write around a document, by section name."""

    header: dict[str, Section] = {}
    footer: dict[str, Section] = {}
    # Every section that an Envelope made or replaced, the nearest or not.
    made: list[str] = []
    # After `concat`: (file, wire header) of contributing documents whose header differs from the one kept.
    other_headers: list[tuple[str, list[str]]] = []


class Level(Struct, gc=False):
    """One envelope around some rows."""

    kind: int
    # Where the rows were read. Below `concat` it differs from batch to batch of one document.
    place: Place
    sections: dict[str, Section] = {}
    parent: "Level | None" = None
    # The values of the columns that a reader takes from the envelope, such as `set_ref`.
    constants: Row = ()
    # For writing the envelope back: its header as it stood on the wire, and the `format`, delimiters and so on.
    header: list[str] | None = None
    dialect: dict[str, Any] | None = None
    frame: Frame | None = None
    # False for a document that no file stands behind, such as a roll-up of the whole run.
    grounded: bool = True

    def section(self, name: str) -> Section:
        """The innermost section of that name; empty if there is none. Never change it."""
        level: Level | None = self
        while level is not None:
            if name in level.sections:
                return level.sections[name]
            level = level.parent
        return _ABSENT

    def visible_sections(self) -> dict[str, Section]:
        return {**self.parent.visible_sections(), **self.sections} if self.parent else self.sections

    @property
    def document(self) -> "Level":
        level = self
        while level.kind > DOCUMENT and level.parent:
            level = level.parent
        return level


Push = Callable[[Level, list[Row]], None]


class Operator(Protocol):
    """Anything that a stream is pushed into."""

    def open(self, level: Level) -> None: ...

    def push(self, level: Level, rows: list[Row]) -> None:
        """Take a batch, never empty, of the innermost open level. Others may hold the list too: never change it."""

    def close(self, level: Level) -> None: ...

    def finish(self) -> None:
        """The stream, or this task's share of it, has ended."""
