"""Between a reader and the engine: leaves out duplicate messages, and gives the others their identities."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

from clinker.columns import Column
from clinker.diagnostics import DataError, RecordError
from clinker.documents import DOCUMENT, Envelope, Location
from clinker.formats.bookmarks import LoopContext
from clinker.formats.identity import Messages
from clinker.formats.reading import BODY, Input, PushRows, Reader, Receiver


class Skipping(Protocol):
    """What the engine must still learn of the messages that it does not get."""

    def skip_set(self, envelope: Envelope) -> None: ...

    def skip_records(self, document: Location, records: int, *, is_whole: bool) -> None:
        """Called at the end of the document."""


class MessageFilter(Receiver):
    def __init__(
        self,
        receiver: Receiver,
        engine: Skipping,
        reader: Reader,
        source: Input,
        messages: Messages,
        skipped: bytes,
        names: bool,
    ) -> None:
        """`skipped` has a flag for each of the `messages`, or is empty. `names` asks for `message_identity`."""
        self.receiver, self.engine, self.reader = receiver, engine, reader.message_reader
        self.messages, self.skipped, self.names = messages, skipped, names
        # The offsets of the documents of which the range has only a part.
        self._divided = {each.document.offset for each in (source.resumed, source.forecast) if each and each.document}
        self.column_maker = receiver.column_maker
        self.tables: Mapping[str, PushRows] = receiver.tables
        if skipped:
            self.tables = {name: partial(self._push, push) for name, push in receiver.tables.items()}
        # The indexes of the document's messages that are still to come.
        self._coming = iter(range(0))
        # The document or set that is being left out, and the records of the document's sets that were.
        self._skipping: Envelope | None = None
        self._records = 0

    def open(self, envelope: Envelope) -> None:
        if envelope.kind == DOCUMENT:
            own = self.messages.of_document(envelope.location.offset if self.reader.document_start else 0)
            self._coming, self._records = iter(own), 0
            flags = self.skipped[own.start : own.stop]
            is_divided = self.reader.has_sets and envelope.location.offset in self._divided
            self._skipping = envelope if flags and all(flags) and not is_divided else None
        if self.reader.is_message(envelope):
            # A message that was not found before is malformed, and will be rejected.
            index = next(self._coming, None)
            if self.names:
                self.message_identity = "0" if index is None else self.messages.identity(index)
            if index is not None and self.skipped and self.skipped[index] and not self._skipping:
                self._skipping, self._records = envelope, self._records + self.messages.records[index]
                self.engine.skip_set(envelope)
        if not self._skipping:
            self.receiver.open(envelope)

    def _push(self, push: PushRows, envelope: Envelope, rows: Column, positions: Sequence[int]) -> None:
        if not self._skipping:
            push(envelope, rows, positions)

    def close(self, envelope: Envelope) -> None:
        is_whole = envelope is self._skipping
        if envelope.kind == DOCUMENT and (is_whole or self._records):
            location = envelope.location
            self.engine.skip_records(location, location.records if is_whole else self._records, is_whole=is_whole)
        if not self._skipping:
            self.receiver.close(envelope)
        elif is_whole:
            self._skipping = None

    def may_stop(self, context: LoopContext = ()) -> bool:
        return self.receiver.may_stop(context)

    def pause(self) -> None:
        self.receiver.pause()

    def reject(
        self, envelope: Envelope, position: int, error: RecordError, record: dict[str, Any], table: str = BODY
    ) -> None:
        if not self._skipping:
            self.receiver.reject(envelope, position, error, record, table)

    def reject_set(self, envelope: Envelope, error: DataError) -> bool:
        return bool(self._skipping) or self.receiver.reject_set(envelope, error)

    def fault(self, error: DataError, location: Location) -> None:
        self._skipping = None
        self.receiver.fault(error, location)

    def warn(self, code: str, message: str, hint: str = "") -> None:
        self.receiver.warn(code, message, hint)

    def tally(self, topic: str, names: Iterable[str]) -> None:
        self.receiver.tally(topic, names)
