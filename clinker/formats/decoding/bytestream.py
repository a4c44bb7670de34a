"""Preparing a file for the EDI readers, which search its bytes, and decode only what they need."""

import codecs
import io
import re
from functools import partial
from typing import BinaryIO, cast

from clinker.formats.decoding.text import codec_for, decode, is_single_byte, read_head
from clinker.formats.searching import CHUNK_BYTES, ByteStream

# Finds the first byte that is no padding. Files are padded and joined with blanks, NULs, Ctrl-Z and byte order marks.
CONTENT = re.compile(rb"(?!\xef\xbb\xbf|(?<=\xef)\xbb\xbf|(?<=\xef\xbb)\xbf)([^ \t\r\n\x00\x1a\x0c])")

_LONGEST_MIME_HEADER = 1 << 14
# `Name: value` lines, which may be folded, and a blank line. `UNA:` and the like start a segment, not such a line.
_MIME_HEADER = re.compile(rb"(?:(?![A-Z]{3}:)[A-Za-z][\w-]*+:[^\r\n]*+\r?\n(?:[ \t]++\S[^\r\n]*+\r?\n)*+)++[ \t]*\r?\n")
_MIME_FIELD = re.compile(rb"(?im)^(?:content-[a-z-]+|mime-version):")
_TRANSFER_ENCODING = re.compile(rb"(?im)^content-transfer-encoding:\s*(base64|quoted-printable)")


def next_content(stream: ByteStream, offset: int, content: re.Pattern[bytes] = CONTENT) -> int | None:
    """The offset of the next `content`, past any MIME header that mail or AS2 software left in front of it.

    A header whose body is still in base64 or quoted-printable is not passed over, since the values would be wrong.
    """
    while (start := stream.search(content, offset)) is not None:
        index = stream.hold(start, _LONGEST_MIME_HEADER)
        header = _MIME_HEADER.match(stream.data, index, index + _LONGEST_MIME_HEADER)
        if not header or not _MIME_FIELD.search(header[0]) or _TRANSFER_ENCODING.search(header[0]):
            break
        offset = start + len(header[0])
    return start


def transfer_encoding(head: bytes) -> str | None:
    """`base64` or `quoted-printable`, if these bytes start with a MIME header that declares it."""
    header = _MIME_HEADER.match(head)
    found = _TRANSFER_ENCODING.search(header[0]) if header else None
    return found[1].decode().lower() if found else None


def wide_encoding(head: bytes, encoding: str | None) -> str | None:
    """The codec of a file in which ASCII's bytes do not always stand for ASCII; None for any other file."""
    name = codecs.lookup(codec_for(head, encoding)[0]).name
    low = bytes(range(128))
    keeps_ascii = name == "utf-8" or (low.decode(name, "replace") == low.decode() and is_single_byte(name))
    return None if keeps_ascii else name


def ascii_compatible(file: BinaryIO, encoding: str | None) -> BinaryIO:
    """The file itself, or a UTF-8 view of it if its encoding is not ASCII-compatible, as UTF-16 and EBCDIC are not."""
    head = _head(file)
    wide = wide_encoding(head, encoding)
    return cast(BinaryIO, Transcoded(file, wide, codec_for(head, encoding)[1])) if wide else file


def known_encoding(file: BinaryIO, encoding: str | None) -> str | None:
    """The codec of an `ascii_compatible` file, if a byte order mark or the options give one.

    It takes precedence over the character set that an EDI header declares.
    """
    if isinstance(file, Transcoded):
        return "utf-8"
    codec, mark_size = codec_for(_head(file), encoding)
    return codec if encoding or mark_size else None


def mark_for_copy(stream: ByteStream, offset: int, is_file_marked: bool) -> bytes:
    """What a copy of the document at an offset must start with, to be decoded as it was in its file.

    A file is marked if it has a byte order mark, or is read through `Transcoded`.
    """
    mark = codecs.BOM_UTF8
    return mark if is_file_marked or stream.peek(max(offset - len(mark), 0), len(mark)) == mark else b""


def _head(file: BinaryIO) -> bytes:
    """As much of a file's start as `codec_for` looks at."""
    head = read_head(file, 4)
    if head.startswith(codecs.BOM_UTF8):
        head += read_head(file)
    file.seek(0)
    return head


class Transcoded(io.RawIOBase):
    """A file in a `wide_encoding`, read as UTF-8.

    Bytes that do not decode become 0xFF. That is invalid UTF-8, so the reader reports the error where it occurs.
    """

    def __init__(self, file: BinaryIO, encoding: str, mark_size: int) -> None:
        self.file, self.encoding, self.mark_size = file, encoding, mark_size
        self._rewind()

    def _rewind(self) -> None:
        self.file.seek(self.mark_size)
        self.texts = filter(None, decode(iter(partial(self.file.read, CHUNK_BYTES), b""), self.encoding, "replace"))
        self.ready, self.position = b"", 0

    def read(self, size: int | None = -1) -> bytes:
        try:
            self.ready = self.ready or next(self.texts, "").encode().replace("\ufffd".encode(), b"\xff")
        except UnicodeError:  # Some codecs fail even with `replace`.
            self.ready = b"\xff"
        size = len(self.ready) if size is None or size < 0 else size
        data, self.ready = self.ready[:size], self.ready[size:]
        self.position += len(data)
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        if offset < self.position:
            self._rewind()
        while self.position < offset and self.read(offset - self.position):
            pass
        return self.position

    def close(self) -> None:
        self.file.close()
        super().close()
