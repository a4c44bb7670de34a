"""What the acknowledgements of every standard share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from clinker.formats.validating import Opened, Violation


class Judged(Struct, gc=False):
    """An envelope that has closed."""

    opened: Opened
    # The first of its own errors.
    errors: list[Violation] = []
    # As in `Closed`.
    claimed: str = ""
    # The messages in it at any depth, and how many of those have no error.
    messages: int = 0
    valid: int = 0
    groups: list["Judged"] = []
    # For a document: the types of its messages, or two of them if there are more.
    types: set[str] = set()
    # For a document: whether any header in it holds a character that it may not.
    has_odd_header: bool = False

    @property
    def header(self) -> list[str]:
        return self.opened.header

    @property
    def is_valid(self) -> bool:
        return not self.errors and self.valid == self.messages and all(group.is_valid for group in self.groups)


class Reply(ABC):
    """The answer to one document."""

    # As in `Acknowledgement`. The kind is "" if the document is not to be answered.
    kind = ""
    partner: str
    encoding = "ascii"
    # The counters that it draws from, with how many numbers it needs of each. The first gives its own.
    needs: dict[str, int]

    def __init__(self, document: Judged) -> None:
        self.document = document

    @abstractmethod
    def segments(self, messages: Iterator[Judged], numbers: list[int], time: datetime) -> Iterator[str]:
        """Each with its terminator. `messages` are the document's sets, in order."""


def trimmed(separator: str, *values: object) -> str:
    """Values joined, without the empty ones at their end."""
    texts = list(map(str, values))
    while texts and not texts[-1]:
        texts.pop()
    return separator.join(texts)
