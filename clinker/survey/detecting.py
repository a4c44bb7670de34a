"""Recognising a file's format by the formats' signatures, and guessing an encoding for a file that does not decode."""

import codecs
import io
import re
from functools import partial

from clinker.formats.decoding.bytestream import ascii_compatible, next_content
from clinker.formats.decoding.text import undeclared_encoding
from clinker.formats.reading import Input
from clinker.formats.registry import signatures
from clinker.formats.searching import CHUNK_BYTES, ByteStream
from clinker.storage.compression import unpacked_name
from clinker.storage.opening import BinaryFormatError

# Stands for text that only a closer look can place.
PLAIN_TEXT = "text"

_HEAD_BYTES = 1 << 16
_PADDING = b"\xef\xbb\xbf \t\r\n\x00\x01\x03\x0b\x0c\x1a\x1c"
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19]|\A%PDF-")


def format_of(source: Input) -> str | None:
    """A format's name or `PLAIN_TEXT`; None for a blank file. Raises `DataError` if it has no known format."""
    try:
        with ascii_compatible(source.open(), None) as file:
            head = ByteStream(file, _HEAD_BYTES).peek(0, _HEAD_BYTES)
    except BinaryFormatError as error:
        return error.format_name
    if b"\0" in head[:2] and head[:4].count(0) < 4:  # UTF-16 or UTF-32 without a mark.
        head = head.replace(b"\0", b"") if re.match(rb"\0*[<\[{]", head) else head
    known, named = signatures(), format_by_suffix(source.name)
    if not (text := head.strip(_PADDING)):
        return None if len(head) < _HEAD_BYTES else named or PLAIN_TEXT
    start = re.sub(rb"[\r\n]", b"", text[:256])
    found = next((name for name in known if re.match(known[name].start, start)), None)
    if found is None and not (named and known[named].is_plain_text):  # A cell may quote a message.
        body = text[next_content(ByteStream(io.BytesIO(text)), 0) :][:2048]
        carriers_first = sorted(known, key=lambda name: not known[name].is_carrier)
        found = next((name for name in carriers_first if re.search(known[name].further_in, body)), None)
    if found is None and not _BINARY.search(head[:64].replace(b"\0", b"")) and (cause := undeclared_encoding(head)):
        raise source.error("byte 0", *cause, "E402")
    if not (found or named) and _BINARY.search(text):
        *others, last = (signature.name for signature in known.values())
        hint = f"clinker reads {', '.join(others)} and {last}"
        raise source.error("byte 0", "this is not a format that clinker reads", hint)
    return found or named or PLAIN_TEXT


def format_by_suffix(file_name: str) -> str | None:
    """This decides for content that matches no format, so that a ruined data file is a fault and not plain text."""
    suffix = unpacked_name(file_name.lower()).rpartition(".")[2]
    return next((name for name, signature in signatures().items() if re.fullmatch(signature.suffix, suffix)), None)


def plain_text_formats() -> list[str]:
    return [name for name, signature in signatures().items() if signature.is_plain_text]


def is_ascii(source: Input) -> bool:
    with source.open() as file:
        return all(map(bytes.isascii, iter(partial(file.read, CHUNK_BYTES), b"")))


def single_byte_encoding(source: Input) -> str | None:
    """A guess for a file that does not decode. None if it has real UTF-8 too, which any guess would garble."""
    decoder, encoding = codecs.getincrementaldecoder("utf-8")("ignore"), "cp1252"
    with source.open() as file:
        for chunk in iter(partial(file.read, CHUNK_BYTES), b""):
            if not decoder.decode(chunk).isascii() or b"\0" in chunk[:4]:
                return None
            if "\ufffd" in chunk.decode(encoding, "replace"):
                encoding = "latin-1"
    return encoding
