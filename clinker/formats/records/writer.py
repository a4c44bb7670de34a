"""What CSV, JSON, XML and fixed-width outputs share: a file is a prefix, items with a separator, and a suffix.

An item is a record or, in a framed output, a whole document.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from clinker.batch import CLOSES, OPENS, Batch, SpanError
from clinker.columns import Column, deal
from clinker.diagnostics import DataError, RecordError, Report
from clinker.documents import DOCUMENT, Envelope
from clinker.formats.records.charsets import Charset
from clinker.formats.records.framing import Framer, Sections
from clinker.formats.records.pieces import Piece, concatenated, interleaved
from clinker.formats.settings import WriteSettings
from clinker.formats.writing import Assembler, File, Fragments, IncomingDocuments, KeyedFragments, Layout, Writer

FRAGMENT_BYTES = 512 * 1024
# The memory that a text in a list takes, besides its characters.
_TEXT_BYTES = 64


class RecordEncoder(ABC):
    """One format's text for records, headers and footers. It raises `RecordError` for what it cannot write."""

    # For a format that gives every record the same cells: the extras that it has met so far, in order.
    extra_columns: tuple[str, ...] = ()

    @abstractmethod
    def records(self, batch: Batch) -> list[Piece]:
        """The text of each row of a non-empty batch, without the writer's `separator`.

        A row's text is its pieces end to end, so `[texts, "\\n"]` ends each of a list of texts with a line feed.
        """

    def rows_at_once(self, batch: Batch) -> int:
        """How many of a batch's rows to format together, where their text may be far larger than they are."""
        return batch.size

    def open_frame(self, header: Sections) -> str:
        """What comes before a document's records, under `reconstruct_envelope`. `header` is empty if it has none."""
        raise RecordError("this format has no header or footer", hint="take out `reconstruct_envelope`")

    def close_frame(self, footer: Sections) -> str:
        """What comes after them. A format that overrides `open_frame` must override this too."""
        raise NotImplementedError


class FlatWriter(Writer):
    writes_records = True
    # What goes between the items of a file, and between the records of a framed document.
    separator = inner_separator = ""
    # Whether it writes the names of the columns: at the start of the file or, if it is framed, of each frame.
    names_rows = False
    most_extra_columns: int | None = None
    charset = Charset()

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        super().__init__(settings, layout, incoming, report)
        self.framer = Framer(settings, incoming, report)
        self.framed = settings.reconstruct_envelope and bool(self.framer.sections())

    @abstractmethod
    def record_encoder(self, fragments: Fragments | None) -> RecordEncoder:
        """`fragments` takes warnings. It is None in the coordinator, which only asks for headers and footers."""

    def prefix(self, extra_columns: tuple[str, ...], *, repeated: bool) -> str:
        """What a file starts with. `repeated` is set for a `split` part that is to have no header row."""
        return ""

    def suffix(self, *, empty: bool) -> str:
        return ""

    def widen(self, fragment: bytes, note: Any, had: tuple[str, ...], wanted: tuple[str, ...]) -> Iterator[str]:
        """The text of a fragment with the extra columns `wanted`, in pieces. Only for encoders with `extra_columns`."""
        raise NotImplementedError

    def sections_read(self) -> list[str]:
        return self.framer.sections() if self.framed else []

    def why_unwritten(self, section: str, as_footer: bool) -> str | None:
        return self.framer.why_unwritten(section, as_footer)

    def encoder(self, fragments: Fragments) -> "FlatEncoder":
        return FlatEncoder(self, fragments, self.framed)

    def body_encoder(self, fragments: Fragments) -> "FlatEncoder":
        return FlatEncoder(self, fragments, writes_frames=False)

    def keyed_encoder(self, fragments: KeyedFragments, key_slot: int) -> "KeyedFlatEncoder":
        return KeyedFlatEncoder(self, fragments, key_slot)

    def record_assembler(self, around: Envelope | None, *, repeated: bool) -> "FlatAssembler":
        return FlatAssembler(self, around if self.framed else None, repeated)

    def meter(self) -> "FlatMeter":
        return FlatMeter(self)


def _columns_of(note: Any, before: tuple[str, ...]) -> tuple[str, ...]:
    """A fragment's extra columns, given those of the one before it. Its note names only the new ones."""
    return (*before[: note["old_columns"]], *note["new_columns"])


class FlatEncoder:
    """Its notes are plain dicts: see `_flush`."""

    def __init__(self, writer: FlatWriter, fragments: Fragments, writes_frames: bool) -> None:
        self.writer, self.fragments, self.writes_frames = writer, fragments, writes_frames
        self.records, self.encode = writer.record_encoder(fragments), writer.charset.encode
        self.between = writer.inner_separator if writer.framed else writer.separator
        # The current fragment: its bytes, its number of records, and where its frames' own text stands.
        self.parts: list[bytes] = []
        self.size = self.count = 0
        self.frames: list[tuple[int, int, bool]] = []
        self.in_document = 0
        self.started = self.continues = False
        # The extra columns of that fragment, and how many of them earlier notes have named.
        self.columns: tuple[str, ...] = ()
        self.columns_sent = 0
        self.input_columns: list[str] | None = None

    def push(self, batch: Batch) -> None:
        if self.input_columns is None and self.writer.layout.emitted is not None:
            named = (document.dialect.column_names() for document in batch.documents() if document.dialect)
            self.input_columns = next(filter(None, named), None)
        step = self.records.rows_at_once(batch) if batch.size else 1
        for part in batch.cut_at_rows(range(step, batch.size, step)):
            if self._try(part):
                self._find_faults(part.plain())

    def _find_faults(self, batch: Batch) -> None:
        """Write a batch in halves, and those in halves, until each row that cannot be written stands alone."""
        if not (error := self._try(batch)):
            return
        if batch.size > 1:
            for half in batch.cut_at_rows([batch.size // 2]):
                self._find_faults(half)
        else:
            self._try(batch.select([], until=0))
            self.fragments.refuse(batch.envelope_of(0), batch.rows()[0], error)
            self._try(batch.select([], after=0))

    def _try(self, batch: Batch) -> RecordError | None:
        """Write all of a batch, or else none of it."""
        try:
            texts = interleaved([self.between, *self.records.records(batch)], batch.size) if batch.size else []
            step = len(texts) // max(batch.size, 1)
            spans = pairwise([0, *batch.ends]) if self.writes_frames else ()
            bodies = [self.encode("".join(texts[start * step : end * step])) for start, end in spans]
            bodies = bodies or [self.encode("".join(texts))]
        except RecordError as error:
            self.records.extra_columns = self.columns
            return error
        if self.records.extra_columns != self.columns:
            if self.parts:
                self._flush()
            self.columns = self.records.extra_columns
        if self.writes_frames:
            self._add_framed(batch, bodies)
        elif batch.size:
            self._add_records(bodies[0], batch.size)
        return None

    def _add_framed(self, batch: Batch, bodies: list[bytes]) -> None:
        start = 0
        for envelope, mark, end, body in zip(batch.envelopes, batch.marks, batch.ends, bodies, strict=True):
            if mark & OPENS and envelope.kind == DOCUMENT:
                self.in_document = 0
                self.writer.framer.warn_of_absent(envelope, self.fragments)
                self._add_frame(envelope, opening=True)
            if end > start:
                self._add_records(body, end - start)
                start = end
            if mark & CLOSES and envelope.kind == DOCUMENT:
                self._add_frame(envelope, opening=False)

    def finish(self) -> None:
        if self.parts or self.input_columns:
            self._flush()

    def _add_frame(self, document: Envelope, opening: bool) -> None:
        framer = self.writer.framer
        try:
            if opening:
                data = self.encode(
                    self.writer.separator * self.started + self.records.open_frame(framer.header(document))
                )
            else:
                data = self.encode(self.records.close_frame(framer.footer(document, self.in_document)))
        except RecordError as error:
            raise SpanError(self.writer.error(document, error.message, error.hint), document) from None
        self.frames.append((self.size, self.size + len(data), opening))
        self._add(data)

    def _add_records(self, data: bytes, count: int) -> None:
        """Every record comes with a separator before it, which the first of a document or file must lose."""
        is_first, self.in_document, self.count = not self.in_document, self.in_document + count, self.count + count
        self._add(data[len(self.between) :] if is_first else data)

    def _add(self, data: bytes) -> None:
        self.parts.append(data)
        self.size += len(data)
        self.started = True
        if self.size >= FRAGMENT_BYTES:
            self._flush()

    def _flush(self) -> None:
        note: dict[str, Any] = {"records": self.count, "old_columns": self.columns_sent}
        note["new_columns"], self.columns_sent = self.columns[self.columns_sent :], len(self.columns)
        # Whether it starts an item, and so needs a separator after what another task wrote.
        note["starts"] = bool(self.parts) and not self.continues
        if self.writer.layout.extras:
            note |= {"frames": self.frames, "input_columns": self.input_columns}
            note["shows_columns"] = bool(self.count or (self.frames and self.writer.names_rows))
        self.fragments.emit(b"".join(self.parts), note)
        self.parts, self.frames, self.size, self.count, self.continues = [], [], 0, 0, True


class KeyedFlatEncoder(FlatEncoder):
    """A `KeyedEncoder`, for a format without frames or separators."""

    def __init__(self, writer: FlatWriter, fragments: KeyedFragments, key_slot: int) -> None:
        super().__init__(writer, fragments, writes_frames=False)
        self.emit_each, self.key_slot = fragments.emit_each, key_slot
        self.texts = defaultdict[str, list[str]](list)
        self.held = 0

    def _try(self, batch: Batch) -> RecordError | None:
        if not batch.size:
            return None
        try:
            texts = concatenated(self.records.records(batch), batch.size)
            size = len(self.encode("".join(texts)))
        except RecordError as error:
            self.records.extra_columns = self.columns
            return error
        if self.records.extra_columns != self.columns:
            self.flush()
            self.columns = self.records.extra_columns
        deal(texts, batch.columns[self.key_slot], self.texts)
        self.held += size + _TEXT_BYTES * batch.size
        return None

    def flush(self) -> None:
        texts, self.texts, self.held = self.texts, defaultdict(list), 0
        note: dict[str, Any] = {"records": 0, "frames": []}  # Only a frame needs the count.
        note |= {"old_columns": 0, "new_columns": self.columns, "starts": True, "shows_columns": True}
        self.emit_each(((key, self.encode("".join(texts.pop(key)))) for key in list(texts)), note)

    def finish(self) -> None:
        self.flush()


class FlatMeter:
    """Measures records by formatting them a second time."""

    def __init__(self, writer: FlatWriter) -> None:
        self.writer, self.records = writer, writer.record_encoder(None)
        self._batch: Batch | None = None
        self._texts: Column | None = None

    def start_part(self, *, repeated: bool) -> None:
        self.records.extra_columns, self.repeated, self.is_first = (), repeated, True

    def size(self, batch: Batch, row: int) -> int:
        if batch is not self._batch:
            # A record's size may depend on the extra columns that its part has so far. Then each is formatted alone.
            has_extras = self.writer.layout.extras and any(batch.columns[len(self.writer.layout.columns)])
            self._batch, self._texts = batch, None if has_extras or self.records.extra_columns else self._format(batch)
        text = self._texts[row] if self._texts else "".join(self._format(batch.select([row]).plain()) or ())
        before, charset = self.writer.separator, self.writer.charset
        mark = len(charset.mark) * self.is_first
        if self.is_first:
            before, self.is_first = self.writer.prefix(self.records.extra_columns, repeated=self.repeated), False
        return mark + charset.size(before + text)

    def _format(self, batch: Batch) -> Column | None:
        try:
            return concatenated(self.records.records(batch), batch.size)
        except RecordError:  # The encoder will say so.
            return None


class FlatAssembler(Assembler):
    def __init__(self, writer: FlatWriter, around: Envelope | None, repeated: bool) -> None:
        self.writer, self.around, self.repeated = writer, around, repeated
        self.started = False
        self.records = 0
        self.input_columns: list[str] | None = None
        # The extra columns of the latest fragment, and those of all fragments so far.
        self._latest: tuple[str, ...] = ()
        self._columns: tuple[str, ...] | None = None
        # If some fragments lack columns that others have, the file must be written again.
        self.may_rewrite = writer.layout.extras

    def add(self, file: File, fragment: bytes, note: Any) -> None:
        self.input_columns = self.input_columns or note.get("input_columns")
        self._latest = _columns_of(note, self._latest)
        if note.get("shows_columns") and self._latest != self._columns:
            self._add_columns()
        if not self.started and note["starts"]:
            self._start(file, self._latest)
        elif note["starts"]:
            file.write((self.writer.inner_separator if self.around else self.writer.separator).encode())
        self.records += note["records"]
        file.append(fragment)

    def _add_columns(self) -> None:
        self.must_rewrite = self._columns is not None
        self._columns = tuple(dict.fromkeys((self._columns or ()) + self._latest))
        if (most := self.writer.most_extra_columns) and len(self._columns) > most:
            message = (
                f"output '{self.writer.settings.name}': the records have over {most:,} different undeclared fields"
            )
            hint = "each would be a column; write JSON, or declare the columns and set `on_unmapped: drop`"
            raise DataError("E403", message, hint)

    def rewrite(self, fragments: Iterable[tuple[bytes, Any]], assembler: Assembler, file: File) -> None:
        had, wanted = tuple[str, ...](), self._columns or ()
        for fragment, note in fragments:
            had = _columns_of(note, had)
            assembler.add(file, b"", {**note, "old_columns": 0, "new_columns": wanted})
            if note["shows_columns"] and had != wanted:
                for piece in self.writer.widen(fragment, note, had, wanted):
                    file.write(self._encoded(piece))
            else:
                file.write(fragment)

    def finish(self, file: File) -> None:
        empty = not self.started and not self.around
        if not self.started:
            layout = self.writer.layout
            from_input = (self.input_columns or []) if layout.emitted is not None else []
            names = [name for name in (*from_input, *(layout.emitted or ())) if name not in layout.excluded]
            self._start(file, tuple(dict.fromkeys(names)))
        if self.around:
            self._write_frame(file, self.around, opening=False)
        file.write(self.writer.suffix(empty=empty).encode())

    def _start(self, file: File, extra_columns: tuple[str, ...]) -> None:
        self.started = True
        file.write(self.writer.charset.mark + self._encoded(self.writer.prefix(extra_columns, repeated=self.repeated)))
        if self.around:
            self._write_frame(file, self.around, opening=True, extra_columns=extra_columns)

    def _encoded(self, text: str) -> bytes:
        """For text in which only the names of the columns have not been encoded before."""
        try:
            return self.writer.charset.encode(text)
        except RecordError as error:
            message = f"output '{self.writer.settings.name}': in the name of a column, {error.message}"
            raise DataError("E420", message, "rename it with `mapping`, or choose another `encoding`") from None

    def _write_frame(self, file: File, envelope: Envelope, opening: bool, extra_columns: tuple[str, ...] = ()) -> None:
        encoder, framer = self.writer.record_encoder(None), self.writer.framer
        encoder.extra_columns = extra_columns
        try:
            if opening:
                file.write(self.writer.charset.encode(encoder.open_frame(framer.header(envelope))))
            else:
                file.write(self.writer.charset.encode(encoder.close_frame(framer.footer(envelope, self.records))))
        except RecordError as error:
            raise self.writer.error(envelope, error.message, error.hint) from None
