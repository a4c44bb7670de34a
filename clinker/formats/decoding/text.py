"""Bytes to text, for every reader.

`codec_for` chooses the codec from what is declared: a byte order mark, else `options.encoding`, else the format's own
header, else UTF-8. `decode` then makes the one `codecs` call. The rest of this module looks at bytes only to word an
error or a warning.
"""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import BinaryIO

from clinker.diagnostics import DataError, Report, shown
from clinker.formats.reading import Input, Receiver
from clinker.formats.settings import ReadSettings, WriteSettings

Encoding = str

ENCODING_HINT = "set `options.encoding` to the file's encoding, such as `cp1252` or `latin-1`"
# About a batch of ordinary rows.
CHUNK_BYTES = 1 << 16
HEAD_BYTES = 1 << 16
# A JSON or XML file up to this size is parsed whole, in one pass. Its tree can take some 30 times as much.
SMALL_BYTES = 2 << 20

# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_XML_DECLARATION = re.compile(rb"""\s{0,999}<\?xml\s[^>]{0,999}?encoding\s*=\s*["']([-.\w]+)""")
# What DOS tools and block devices leave at the end of a file.
_PADDING = b"\x1a\0"
# How the EDI formats and XML begin. None of these is valid UTF-8.
_EBCDIC_STARTS = tuple(
    start.encode("cp037") for start in ("ISA", "UNA", "UNB", "MSH", "FHS", "BHS", "{1:", ":20:", "<?xml")
)
# Bytes 0x80 to 0x9F are no text in ISO 8859. They are a sign of these code pages, which also move some letters.
_CODE_PAGES = {"iso8859-2": "cp1250", "iso8859-5": "cp1251", "iso8859-7": "cp1253", "iso8859-15": "cp1252"}


def codec_name(encoding: str) -> str | None:
    """Python's name for a text encoding, however it is spelled; None if there is no such codec."""
    squeezed = "".join(filter(str.isalnum, encoding)).lower()
    for spelling in (encoding, squeezed, squeezed.replace("iso8859", "iso8859-")):
        try:
            b"a\0\0\0".decode(spelling, "replace")
        except (LookupError, ValueError):
            continue
        return codecs.lookup(spelling).name
    return None


def check_encoding(settings: ReadSettings | WriteSettings, report: Report) -> None:
    """Replace `options.encoding`, if given, with Python's name for it."""
    options = settings.options
    if options.encoding is not None:
        if (name := codec_name(options.encoding)) is None:
            report.add("E005", f"unknown encoding `{options.encoding}`", options.encoding, "name any Python codec")
        options.encoding = name


def codec_for(head: bytes, encoding: str | None) -> tuple[str, int]:
    """The codec, and the size of the byte order mark. The mark outranks `encoding`, so a folder may mix files."""
    for mark, codec in _WIDE_MARKS.items():
        if head.startswith(mark):
            return codec, len(mark)
    codec = "utf-8" if encoding in (None, "utf-8-sig") else str(encoding)
    if head.startswith(codecs.BOM_UTF8):
        # Some tools put this mark in front of text that is not UTF-8. Then `encoding` holds.
        is_utf8 = "\ufffd" not in head[:HEAD_BYTES].decode(errors="replace")[:-1]
        return "utf-8" if is_utf8 else codec, len(codecs.BOM_UTF8)
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-{'be' if head.startswith(bytes(1)) else 'le'}", 0
    return codec, 0


class UndecodableError(UnicodeError):
    def __init__(self, offset: int) -> None:
        self.offset = offset


def decode(pieces: Iterable[bytes], codec: str, errors: str = "strict") -> Iterator[str]:
    """The text of some pieces, none of them empty. All the text before a bad byte comes before `UndecodableError`."""
    decoder, offset = codecs.getincrementaldecoder(codec)(errors), 0
    for data in chain(pieces, [b""]):
        state = decoder.getstate()
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            good = len(data) - len(error.object) + error.start
            decoder.setstate(state)
            yield decoder.decode(data[: max(good, 0)])
            raise UndecodableError(offset + good) from None
        except UnicodeError:
            raise UndecodableError(offset) from None
        yield text
        offset += len(data)


@cache
def is_single_byte(codec: str) -> bool:
    return codec != "utf-8" and len(bytes(range(256)).decode(codec, "replace")) == 256


def read_head(file: BinaryIO, size: int = HEAD_BYTES) -> bytes:
    """That many bytes, or all that are left. One `read` of a packed or remote file may give fewer."""
    head = b""
    while len(head) < size and (more := file.read(size - len(head))):
        head += more
    return head


class TextFile:
    """A file as text without its byte order mark. `head` is its beginning, for finding its delimiter or line end."""

    def __init__(self, source: Input, file: BinaryIO, encoding: str | None) -> None:
        self.source, self.file = source, file
        head = read_head(file)
        self.codec, self.mark_size = codec_for(head, encoding)
        self._head_bytes = head[self.mark_size :]
        try:
            self.head = self._head_bytes.decode(self.codec, "replace")
        except UnicodeError:
            raise self._undecodable(self.mark_size) from None
        if encoding is None and not self.mark_size and (cause := undeclared_encoding(head)):
            raise source.error("byte 0", *cause, "E402")

    def chunks(self) -> Iterator[str]:
        """The whole text. Call it only once."""
        parts = (iter(partial(part.read, CHUNK_BYTES), b"") for part in (io.BytesIO(self._head_bytes), self.file))
        return self.decoded(chain(*parts), self.mark_size)

    def decoded(self, pieces: Iterable[bytes], start: int) -> Iterator[str]:
        """The text of the file's bytes from an offset on."""
        try:
            yield from decode(pieces, self.codec)
        except UndecodableError as error:
            raise self._undecodable(start + error.offset) from None

    @property
    def is_mislabelled_utf8(self) -> bool:
        """Text in another encoding is hardly ever valid UTF-8 by chance, unless it is all ASCII."""
        if self.codec.startswith("utf"):
            return False
        try:
            return not codecs.getincrementaldecoder("utf-8")().decode(self._head_bytes).isascii()
        except UnicodeError:
            return False

    def _undecodable(self, offset: int) -> DataError:
        return self.source.error(f"byte {offset}", f"the text is not valid {self.codec}", ENCODING_HINT, "E402")


class Utf8File:
    """A JSON or XML file in any encoding, as chunks of valid UTF-8, which is all that their parsers ever see."""

    def __init__(self, source: Input, encoding: str | None) -> None:
        self.source = source
        with source.open() as file:
            head = read_head(file, SMALL_BYTES + 1)
        self._small = head if len(head) <= SMALL_BYTES else None
        self.encoding = encoding or self._declared(head)

    def _declared(self, head: bytes) -> str | None:
        # Both standards have a file start with ASCII, so that the NULs in its first bytes declare UTF-16 or UTF-32.
        if 0 in head[:2] and any(head[:4]):
            return json.detect_encoding(head)
        if not (declaration := _XML_DECLARATION.match(head)):
            return None
        if (name := codec_name(declaration[1].decode())) is None:
            message = f"the declared encoding {shown(declaration[1].decode())} is unknown"
            raise self.source.error("line 1", message, ENCODING_HINT, "E402")
        # The declaration was readable as ASCII, so a file that claims a wide encoding has been converted since.
        return None if name.startswith(("utf-16", "utf-32")) else name

    def whole(self) -> bytes | None:
        """All of a small file. None for a large one, or one that does not decode: streaming reports that in order."""
        if self._small is None:
            return None
        if self.encoding in (None, "utf-8") and self._small.isascii():
            return self._small.rstrip(_PADDING)
        try:
            return b"".join(self.chunks())
        except DataError:
            return None

    def is_blank(self) -> bool:
        return all(map(bytes.isspace, self.chunks()))

    def chunks(self, texts_of: Callable[[TextFile], Iterator[str]] = TextFile.chunks) -> Iterator[bytes]:
        """One pass over the file, or a part of it, without its byte order mark or padding. No chunk is empty."""
        padding = b""
        with self.source.open() if self._small is None else io.BytesIO(self._small) as file:
            for text in texts_of(TextFile(self.source, file, self.encoding)):
                padded = padding + text.encode(errors="surrogatepass")
                chunk = padded.rstrip(_PADDING)
                # Padding in front of more text is a syntax error, and one byte of it is enough to cause that.
                padding = padded[len(chunk) : len(chunk) + 1]
                if chunk:
                    yield chunk


def undeclared_encoding(head: bytes) -> tuple[str, str] | None:
    """An error's message and hint, if a file's first bytes show that it needs `options.encoding`."""
    if head.startswith(_EBCDIC_STARTS):
        return "this looks like EBCDIC", "set `options.encoding` to its code page, such as `cp037` or `cp500`"
    if bytes(2) in (head[0:4:2], head[1:4:2]) and len(head[:16].replace(b"\0", b"")) > 1:
        name = "utf-32" if re.match(rb"[^\0]\0{3}|\0{3}[^\0]", head) else "utf-16"
        return f"this looks like {name.upper()} with no byte order mark", f"set `options.encoding` to `{name}`"
    return None


class Utf8Watch:
    """Checks an EDI document against the encoding that its header declares. Give it whole segments at a time."""

    def __init__(self, declared: str | None) -> None:
        self.declared = declared
        self.may_be_utf8 = declared is not None and not declared.startswith("utf")
        self.is_ascii = True
        self.code_page = _CODE_PAGES.get(declared or "")
        self.has_controls = False

    def see(self, data: bytes) -> "Utf8Watch":
        if self.code_page and not self.has_controls and not data.isascii():
            self.has_controls = bool(re.search(rb"[\x80-\x9f]", data))
        if self.may_be_utf8 and not data.isascii():
            self.is_ascii = False
            try:
                data.decode()
            except UnicodeDecodeError:
                self.may_be_utf8 = False
        return self

    @property
    def is_watching(self) -> bool:
        return self.may_be_utf8 or bool(self.code_page)

    @property
    def is_mislabelled(self) -> bool:
        return self.may_be_utf8 and not self.is_ascii

    def report(self, source: Input, receiver: Receiver) -> None:
        if self.is_mislabelled or self.has_controls:
            likely = "UTF-8" if self.is_mislabelled else str(self.code_page)
            message = f"{source.name} declares {self.declared} but looks like {likely}, so its letters may be garbled"
            hint = f"set `options.encoding` to `{likely.lower()}`, or to `{self.declared}` if it is right"
            receiver.warn("W400", message, hint)
