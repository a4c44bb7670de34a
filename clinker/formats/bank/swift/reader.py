"""The reader of a SWIFT source with `loops`. The format's own reader finds the messages and their fields."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

from msgspec import structs

from clinker.diagnostics import DataError, RecordError, Report
from clinker.documents import Envelope, Location
from clinker.formats.bank.catalog import SWIFT_MAPS
from clinker.formats.bank.reading import SKIPPED, BankReader
from clinker.formats.bank.swift.mt103 import MT103, read_payment
from clinker.formats.bank.swift.mt940 import MT940, read_statements
from clinker.formats.bookmarks import Bookmark
from clinker.formats.maps import SEGMENTS, Loops
from clinker.formats.reading import BODY, Field, Input, Projection, PushRows, Reader, Receiver, Table
from clinker.values import Type

# Without blocks, these tell one statement from another: reference, account, number and opening balance.
_IDENTIFYING_FIELDS = 5


class SwiftTableReader(BankReader):
    maps = {"mt940": MT940, "mt103": MT103}

    def __init__(self, inner: Reader, loops: Loops, report: Report) -> None:
        super().__init__(settings := inner.settings, report, loops)
        self.inner, self.sections, self.unknown_section = inner, inner.sections, inner.unknown_section
        self.document_start = inner.document_start  # type: ignore[misc]
        if not self.options.has("max_fields"):  # A busy account has many entries. `max_message_bytes` still holds.
            self.options.max_fields = sys.maxsize
        if loops.is_list:
            self.segments_table = loops.prefix(settings, SEGMENTS) + SEGMENTS
            file = Field("source_file", "envelope.location.file", Type.STRING, per_envelope=True)
            self.tables[self.segments_table] = Table([*inner.tables[BODY].fields, file])

    @property
    def message_reader(self) -> Reader:
        return self.inner

    def can_cut(self, head: bytes) -> bool:
        return self.inner.can_cut(head)

    def open(self, source: Input) -> BinaryIO:
        return self.inner.open(source)

    def prepare(self, projection: Projection) -> None:
        super().prepare(projection)
        self.inner.prepare(structs.replace(projection, tables={BODY: set()}, tags=None))

    def read(self, source: Input, receiver: Receiver) -> Bookmark | None:
        mapper = _MessageMapper(self, source, receiver)
        try:
            return self.inner.read(source, mapper)
        finally:
            receiver.tally(SKIPPED, mapper.skipped)


def _lacks_its_end(kind: str, fields: Sequence[tuple[str, str]]) -> bool:
    balances = [tag[:2] for tag, _ in fields if tag[:2] in ("60", "62")]
    return kind.endswith(("940", "950")) and balances[-1:] != ["62"]


class _MessageMapper(Receiver):
    """Gives each message to its map. `SwiftReader` pushes all the fields of a message at once."""

    def __init__(self, reader: SwiftTableReader, source: Input, receiver: Receiver) -> None:
        self.receiver, self.warns = receiver, reader.options.check_trailers != "off"
        self.tables: Mapping[str, PushRows] = {BODY: self._push}
        self.sinks = {name: reader.sink(name, source, receiver) for name in reader.prefixes}
        for rows in self.sinks.values():
            rows.where = self._where
        self.push_fields = receiver.tables.get(reader.segments_table) if reader.segments_table else None
        self.skipped = Counter[str]()
        self._offset = 0
        # What an incremental source has loaded of a half-uploaded statement could not be taken back.
        self.wants_whole = reader.settings.incremental and reader.options.check_trailers == "error"
        self._is_given_up = False

    def _where(self, position: int) -> str:
        """A worker that starts in the middle of a file does not know its line."""
        return f"field {position} of the message at byte {self._offset}"

    def open(self, envelope: Envelope) -> None:
        self.receiver.open(envelope)
        if not envelope.location.records:
            self.skipped[envelope.constants[0]] += 1

    def _push(self, envelope: Envelope, fields: Sequence[tuple[str, str]], positions: Sequence[int]) -> None:
        name = SWIFT_MAPS.get(kind := envelope.constants[0], "")
        if (rows := self.sinks.get(name)) is None:
            self.skipped[kind] += 1
            if self.push_fields:
                self.push_fields(envelope, fields, positions)
            return
        rows.envelope, self._offset = envelope, envelope.location.offset
        if self.wants_whole and _lacks_its_end(kind, fields):
            hint = "it may be truncated; if this bank leaves them out, set `options.check_trailers: warn`"
            error = rows.source.error(self._where(len(fields)), "the statement has no closing balance", hint, "E401")
            self._is_given_up = True
            self.receiver.fault(error, envelope.location)
            return
        rows.identify(envelope.header, fields[:_IDENTIFYING_FIELDS])
        if name == "mt103":
            read_payment(rows, fields)
        else:
            read_statements(rows, kind, fields, self.warns)
        rows.flush()

    def close(self, envelope: Envelope) -> None:
        if not self._is_given_up:
            self.receiver.close(envelope)
        self._is_given_up = False

    def reject(
        self, envelope: Envelope, position: int, error: RecordError, record: dict[str, Any], table: str = BODY
    ) -> None:
        self.receiver.reject(envelope, position, error, record, table)

    def fault(self, error: DataError, location: Location) -> None:
        self.receiver.fault(error, location)

    def warn(self, code: str, message: str, hint: str = "") -> None:
        self.receiver.warn(code, message, hint)
