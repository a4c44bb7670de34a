"""The identities of a file's messages, by which duplicates are found and content keys are made.

A message's keys are needed before its end has been read, so this is a pass of its own. It only splits and hashes.
Identities are stored in ledgers and in tables: what goes into one must never change.
"""

import codecs
import io
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import file_digest, sha256
from typing import BinaryIO, cast

from clinker.columns import Column
from clinker.diagnostics import DataError, Report
from clinker.documents import DOCUMENT, SET, Envelope, Location
from clinker.formats.decoding.bytestream import ascii_compatible
from clinker.formats.reading import BODY, Input, Projection, Reader, Rehearsal

# As many as the start of a key has.
IDENTITY_BYTES = 12
_CHUNK = 1 << 18


class Messages:
    """Those of one input split, in order. The arrays have an item for each."""

    def __init__(self) -> None:
        self.identities = bytearray()
        # The offset of its document; its number there if it is a set, and otherwise 0; and its number of records.
        self.offsets, self.set_numbers, self.records = array("q"), array("q"), array("q")

    def add(self, identity: bytes, offset: int = 0, set_number: int = 0, records: int = 0) -> None:
        self.identities += identity[:IDENTITY_BYTES]
        self.offsets.append(offset)
        self.set_numbers.append(set_number)
        self.records.append(records)

    def of_document(self, offset: int) -> range:
        return range(bisect_left(self.offsets, offset), bisect_left(self.offsets, offset + 1))

    def identity(self, index: int) -> str:
        return self.identities[index * IDENTITY_BYTES : (index + 1) * IDENTITY_BYTES].hex()


class Identifier:
    """Finds the messages that a source's reader will meet. It leaves faults for that reader to report."""

    def __init__(self, reader: Reader) -> None:
        self.outer, self.reader = reader, reader.message_reader
        if self.reader.document_start:
            self.reader = type(self.reader)(self.reader.settings, Report())
            self.reader.prepare(Projection({BODY: set()}, wire_rows=True))

    def messages(self, source: Input) -> Messages:
        found = Messages()
        with suppress(DataError):
            if self.reader.document_start:
                self.reader.read(source, _Hasher(self.reader, source, found))
            elif not source.resumed and (identity := self._of_file(source)):
                found.add(identity)
        return found

    def _of_file(self, source: Input) -> bytes | None:
        """A text file counts without its encoding's marks, and the padding at its ends. None if it has nothing else."""
        if self.outer.is_binary:
            with source.open(binary=self.outer.settings.type) as file:
                return file_digest(cast(io.BufferedReader, file), sha256).digest() if file.read(1) else None
        digest, pending, is_blank, outer = sha256(), b"", True, self.outer
        with ascii_compatible(source.open(), getattr(outer.options, "encoding", None)) as file:
            for chunk in _with_line_feeds(file):
                data = pending + chunk.replace(b"\n", outer.line_end)
                data = data.removeprefix(codecs.BOM_UTF8).lstrip(b"\n") if is_blank else data
                digest.update(content := data.rstrip(outer.padding))
                pending, is_blank = data[len(content) :][:_CHUNK], is_blank and not content
        return None if is_blank else digest.digest()


def _with_line_feeds(file: BinaryIO) -> Iterator[bytes]:
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    for chunk in iter(partial(file.read, _CHUNK), b""):
        yield line_ends.decode(chunk.decode("latin-1")).encode("latin-1")


class _Hasher(Rehearsal):
    def __init__(self, reader: Reader, source: Input, found: Messages) -> None:
        self.reader, self.source, self.found = reader, source, found
        self.tables = {BODY: self._push}
        self._message: Envelope | None = None
        self._digest = sha256()
        self._sets = self._records = 0

    def open(self, envelope: Envelope) -> None:
        if envelope.kind == DOCUMENT:
            start = self.source.start_in(envelope.location.offset)
            self._sets = start.sets if start else 0
        self._sets += envelope.kind == SET
        if self.reader.is_message(envelope):
            self._message, self._records = envelope, 0
            self._digest = sha256(_encoded("\x1f".join(self.reader.message_context(envelope))))

    def _push(self, envelope: Envelope, rows: Column, positions: Sequence[int]) -> None:
        self._digest.update(_encoded(self.reader.message_text(envelope, rows)))
        self._records += len(rows)

    def close(self, envelope: Envelope) -> None:
        if envelope is self._message:
            self._message = None
            number = self._sets * (envelope.kind == SET)
            self.found.add(self._digest.digest(), envelope.location.offset, number, self._records)

    def fault(self, error: DataError, location: Location) -> None:
        self._message = None


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
