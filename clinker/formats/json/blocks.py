"""Cutting a stream of JSON into blocks of whole tokens, by counting quotes and with no parsing."""

import re
from collections.abc import Iterator

from clinker.formats.json.decoding import MAX_DIGITS, without_escapes

_WORD = b"+-.0123456789Eaeflnrstu"
_OBJECT_START = re.compile(rb'\s{0,999}\{\s{0,999}"[^"]{0,999}"')
_STRING_BODY = re.compile(rb'(?:[^"\\\0-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_LONGEST_ESCAPE = len(rb"\u0000")


class Blocks:
    """Knows the line and column at which the latest block starts."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = self._block = self._seam = b""
        self._line, self._column = 1, 0

    def where(self, index: int | None = None) -> str:
        """The position of a byte of the latest block, or of its end."""
        line, column = self._after(self._block[:index])
        return f"line {line}, column {column + 1}"

    def _after(self, data: bytes) -> tuple[int, int]:
        """The line, and the bytes so far on it, after the start of the latest block and then `data`."""
        if b"\n" not in data:
            return self._line, self._column + len(data)
        return self._line + data.count(b"\n"), len(data) - data.rindex(b"\n") - 1

    def _take(self, size: int) -> bytes:
        self._line, self._column = self._after(self._block)
        self._block, self._rest = self._rest[:size], self._rest[size:]
        return self._block

    def _read(self) -> bool:
        chunk = next(self._chunks, b"")
        self._rest += chunk
        return bool(chunk)

    def next(self, at_item: bool) -> bytes | None:
        """The next block: empty at the end of the file, and None if `string` must be called first.

        `at_item` says that an array's item starts here. Blocks then tend to end where a later one does.
        """
        if len(self._rest) <= MAX_DIGITS:
            self._read()
        if at_item and (start := _OBJECT_START.match(self._rest)):
            self._seam = b"," + start[0]
        while not (size := self._cut()):
            if self._rest.startswith(b'"'):
                return None
            if len(self._rest) > 3 * MAX_DIGITS or not self._read():
                return self._take(len(self._rest))
        return self._take(size)

    def _cut(self) -> int:
        data = self._rest
        for mark in filter(None, (self._seam, b"},", b"],", b",")):
            if (found := data.rfind(mark)) >= 0:
                size = found + mark.index(b",") + 1
                break
        else:
            size = len(data) if b'"' in data[-1:] else len(data.rstrip(_WORD))
        quoting = without_escapes(data[:size])
        return quoting.rindex(b'"') if quoting.count(b'"') % 2 else size

    def string(self, longest: int) -> bytes | None:
        """Take a string that may span any number of chunks, with its quotes. None if it is over `longest` bytes.

        Raises `ValueError` if it is malformed.
        """
        kept: bytearray | None = bytearray(self._take(1))
        while True:
            body = _STRING_BODY.match(self._rest)
            assert body
            is_closed = self._rest.startswith(b'"', body.end())
            piece = self._take(body.end() + is_closed)
            if kept is not None:
                kept += piece
                kept = kept if len(kept) <= longest else None
            if is_closed:
                return None if kept is None else bytes(kept)
            if len(self._rest) >= _LONGEST_ESCAPE or self._rest[:1] not in b"\\":
                raise ValueError("a string holds a control character or a bad escape")
            if not self._read():
                raise ValueError("the file ends inside a string")
