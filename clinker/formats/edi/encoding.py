"""Turning the text of EDI outputs into bytes, in fragments that carry no byte order mark of their own."""

from typing import Any

from clinker.diagnostics import RecordError, shown
from clinker.formats.writing import Assembler, File

FRAGMENT_BYTES = 512 * 1024


class MarkingAssembler(Assembler):
    """Starts a file with the byte order mark of an encoding that has one."""

    def __init__(self, encoding: str | None) -> None:
        self.mark = "".encode(encoding or "ascii")

    def start(self, file: File) -> None:
        if self.mark:
            file.write(self.mark)
            self.mark = b""

    def add(self, file: File, fragment: bytes, note: Any) -> None:
        self.start(file)
        file.append(fragment)


def unmarked_bytes(text: str, encoding: str) -> bytes:
    """Raises `RecordError` for a character that the encoding lacks."""
    try:
        return text.encode(encoding).removeprefix("".encode(encoding))
    except UnicodeEncodeError as error:
        hint = "replace it in a transform, or write another character set (see `options.encoding`)"
        raise RecordError(f"{shown(text[error.start])} cannot be written in {encoding}", hint=hint) from None
