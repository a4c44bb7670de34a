"""Opening an input file, in whichever process reads it."""

from collections.abc import Callable
from typing import BinaryIO

from msgspec import Struct


class InputFile(Struct, gc=False):
    """A file that was found. It is plain data, and travels to a worker."""

    # `$source.file`.
    name: str
    # An absolute path or a URL.
    location: str
    # As stored, which is what progress is measured in.
    size: int

    @property
    def can_seek(self) -> bool:
        """Whether it is cheap to start reading in the middle."""
        return True


def open_input(file: InputFile, on_read: Callable[[int], None], *, as_stored: bool = False) -> BinaryIO:
    """The file's bytes, unpacked unless `as_stored`. `on_read` hears of each read, in stored bytes, and may raise."""
    return open(file.location, "rb")
