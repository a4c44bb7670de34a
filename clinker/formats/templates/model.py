"""A template, parsed."""

from collections.abc import Iterator
from enum import Enum, auto

from msgspec import Struct

from clinker.formats.templates.spelling import HoleForm, Spelling


class Expression(Struct, frozen=True):
    """The CXL that stands in a line of the pipeline, from `start` to `end`."""

    line: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.line[self.start : self.end].strip()


class Hole(Struct, eq=False):
    # None for one that is only blanks.
    expression: Expression | None
    form: HoleForm
    spelling: Spelling


class Tally(Enum):
    """A number that is worked out."""

    MESSAGE = auto()
    # Of the message so far, this one included.
    SEGMENTS = auto()
    LEVEL = auto()
    PARENT_LEVEL = auto()


class Line(Struct):
    """A segment, a record or a piece of XML. Its literal text is ready to write."""

    pieces: list[str | Hole | Tally]
    # If set, this takes the separators off the empty values at the ends of the segment and its elements.
    trims: Spelling | None = None
    ending: str = ""


class Omissible(Struct):
    """Left out if it has holes, and they are all empty."""

    body: list["Part"]


class Branch(Struct):
    condition: Expression
    body: list["Part"]


class Repeat(Struct):
    """A `for each`. Without keys, it takes each row."""

    line: str
    keys: list[Expression]
    # Each with whether it descends.
    order: list[tuple[Expression, bool]]
    body: list["Part"]
    # Whether each of its groups is what a bad value sets aside.
    is_message: bool = False


Part = Line | Omissible | Branch | Repeat


def walk_parts(parts: list[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        if not isinstance(part, Line):
            yield from walk_parts(part.body)


def has_message(parts: list[Part]) -> bool:
    return any(isinstance(part, Repeat) and part.is_message for part in walk_parts(parts))


def holes_in(parts: list[Part]) -> list[Hole]:
    lines = (part for part in walk_parts(parts) if isinstance(part, Line))
    return [piece for line in lines for piece in line.pieces if isinstance(piece, Hole)]
