"""Reading and searching a file by byte offset."""

import re
from typing import BinaryIO

# Small enough that a chunk is still in the processor's cache when it is worked on.
CHUNK_BYTES = 1 << 18
# The longest match that `search` is sure to find across two chunks.
_OVERLAP = 1024
# Bytes kept before the offset asked for. They let a pattern look behind, and a short step back need no seek, which is
# slow in a compressed file.
_HISTORY = 4096


class ByteStream:
    """A buffered window on a file: `data` holds its bytes from offset `base`. An offset outside it causes a seek."""

    def __init__(self, file: BinaryIO, chunk_bytes: int | None = None) -> None:
        self.file = file
        self.chunk_bytes = chunk_bytes or CHUNK_BYTES
        self.data = b""
        self.base = 0
        self.at_end = False

    def hold(self, offset: int, size: int) -> int:
        """Make `data` hold `size` bytes from `offset`, or all that are left. Returns the offset's index in it."""
        index = offset - self.base
        if not 0 <= index <= len(self.data):
            self.file.seek(offset)
            self.data, self.base, self.at_end, index = b"", offset, False, 0
        if len(self.data) - index < size and not self.at_end:
            kept = min(index, _HISTORY)
            pieces = [self.data[index - kept :]] if self.data else []  # A lone piece is joined without a copy.
            missing = size - len(self.data) + index
            while missing > 0 and (piece := self.file.read(max(missing, self.chunk_bytes))):
                pieces.append(piece)
                missing -= len(piece)
            self.data, self.base, self.at_end, index = b"".join(pieces), offset - kept, missing > 0, kept
        return index

    def peek(self, offset: int, size: int) -> bytes:
        index = self.hold(offset, size)
        return self.data[index : index + size]

    def search(self, pattern: re.Pattern[bytes], offset: int, before: int | None = None) -> int | None:
        """The offset of group 1 of the first match from `offset` on, if it is before `before`."""
        while before is None or offset < before:
            index = self.hold(offset, 2 * _OVERLAP)
            found = pattern.search(self.data, index)
            safe = len(self.data) if self.at_end else len(self.data) - _OVERLAP
            if found and found.start() <= safe:
                start = self.base + found.start(1)
                return start if before is None or start < before else None
            if self.at_end:
                break
            offset = self.base + safe
        return None

    @property
    def end(self) -> int:
        """The offset after the bytes held: once `at_end`, the file's size."""
        return self.base + len(self.data)
