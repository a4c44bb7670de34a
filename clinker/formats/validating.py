"""What a validator is.

A task has its source's validator check each input split, and sends the *findings* on in order. One later task takes
them all, since an acknowledgement covers a whole document, which many tasks may have shared.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from clinker.diagnostics import DataError
from clinker.documents import Dialect, Location
from clinker.formats.bookmarks import Bookmark
from clinker.formats.reading import Input
from clinker.storage.state.counters import DrawNumbers
from clinker.values import Type

# A guide's file, as YAML gives it.
GuideTree = Mapping[str, Any]

# The ports that `validate` gives a source.
VIOLATIONS, ACKNOWLEDGEMENTS = "violations", "acknowledgements"
_TEXT = Type.STRING | Type.NULL
PORTS = {
    VIOLATIONS: {
        "file": Type.STRING,
        **dict.fromkeys(("interchange", "functional_group", "message", "message_type"), _TEXT),
        "segment": Type.INT | Type.NULL,
        **dict.fromkeys(("tag", "loop", "element", "subject"), _TEXT),
        "severity": Type.STRING,
        "rule": Type.STRING,
        "code": _TEXT,
        "value": _TEXT,
        "description": Type.STRING,
    },
    ACKNOWLEDGEMENTS: {
        **dict.fromkeys(("file", "kind", "partner"), Type.STRING),
        "control": Type.INT,
        "accepted": Type.BOOL,
        **dict.fromkeys(("text", "encoding"), Type.STRING),
    },
}
# The rule of the warning that some messages were not checked against a guide.
NO_GUIDE = "no_guide"


class Opened(Struct, gc=False):
    """An envelope begins. Its header is in wire form, with the elements numbered as the standard does."""

    location: Location
    kind: int
    header: list[str]
    dialect: Dialect | None


class Closed(Struct, gc=False):
    """The innermost envelope ends."""

    # The count that its trailer gave, if that was not the true one.
    claimed: str = ""


class Violation(Struct, gc=False):
    """A fault of the innermost open envelope, or of the file if none is open."""

    location: Location
    rule: str
    # The standard's own code. A warning has none.
    code: str
    # It has its values as `shown` marks them.
    description: str
    tag: str = ""
    # The segment's number in its message. None for a fault of an envelope.
    segment: int | None = None
    # The element, component and repetition, from 1. Those that it is not about are 0.
    position: tuple[int, int, int] = (0, 0, 0)
    # The same as a guide writes it, and the element's number in the standard's dictionary.
    element: str = ""
    reference: str = ""
    value: str = ""
    loop: str = ""
    # The claim or order that it lies in: the position that identifies it, and its value there.
    subject: tuple[str, str] = ("", "")
    # In HL7, which segment of its tag it is. 0 if that is not known.
    occurrence: int = 0
    # The control numbers of the interchange, the group and the message; and the message's type.
    envelopes: tuple[str, str, str, str] = ("", "", "", "")
    is_error: bool = True
    # Whether a source that is loaded loses the whole file by it.
    costs_file: bool = False


Finding = Opened | Closed | Violation


class Invalid(NamedTuple):
    """A set or a document that has errors, with the first."""

    location: Location
    # From 1 in its document, or 0 for the whole document.
    set_number: int
    records_before: int
    error: DataError


class Checked(Struct):
    """The result of checking one input split."""

    end: Bookmark | None = None
    documents: int = 0
    records: int = 0


class Listener(NamedTuple):
    """Where a check sends what it finds, as it finds it."""

    emit: Callable[[Finding], None]
    # Takes what a reader would warn of.
    warn: Callable[[str, str, str], None]
    # Not told of those that are too damaged to read, which the source's own reader reports.
    refuse: Callable[[Invalid], None] | None


class Acknowledgement(NamedTuple):
    """One document's, or a piece of a long one. After the location come the columns of the port."""

    location: Location
    # `999`, `997`, `ta1`, `contrl` or `ack`.
    kind: str
    partner: str
    control: int
    accepted: bool
    text: str
    encoding: str


class Validator(ABC):
    """It is made when the pipeline compiles, and is pickled to the workers."""

    @abstractmethod
    def check(self, source: Input, listener: Listener) -> Checked:
        """Read as far as `Reader.read` would."""

    @abstractmethod
    def completed(self, findings: Iterable[Finding], *, are_loaded: bool) -> Iterator[Finding]:
        """All of a run's findings, with those that no one task could make.

        If the messages `are_loaded`, it is too late to reject one, so what it adds are warnings.
        """

    @abstractmethod
    def acknowledge(
        self, findings: Callable[[], Iterator[Finding]], draw: DrawNumbers, *, are_loaded: bool
    ) -> Iterator[Acknowledgement]:
        """`findings` gives all those that are `completed`, and is called several times."""
