"""What the readers of CSV and fixed-width files share: their options, lines, and pushing a file as one document."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from clinker.diagnostics import DataError, RecordError, Report
from clinker.documents import DOCUMENT, Envelope, Row
from clinker.formats.bookmarks import Bookmark, Whole
from clinker.formats.decoding.bytestream import wide_encoding
from clinker.formats.decoding.text import Encoding, TextFile, check_encoding
from clinker.formats.edi.envelopes import CheckTrailers
from clinker.formats.flat.parts import FilePart
from clinker.formats.reading import BODY, Input, Reader, Receiver
from clinker.formats.schema.binding import declared_columns
from clinker.formats.settings import ReadOptions, ReadSettings, SchemaMap
from clinker.model import Size

# Raw records, none of them blank, and the line on which each starts.
NumberedRecords = tuple[Sequence[int], list[Any]]
# A rejected row: its index in its batch, why, and what its dead letter shows.
Rejection = tuple[int, RecordError, dict[str, Any]]
# What `cat` or `copy` leaves at the start of a line where two files were joined: a byte order mark, or Ctrl-Z.
JOIN_MARKS = "\ufeff\x1a"


class LineOptions(ReadOptions, kw_only=True):
    encoding: Encoding | None = None
    skip_pattern: str | None = None
    max_record_bytes: Size = Size(64_000_000)
    check_trailers: CheckTrailers = "error"


class LineReader(Reader):
    options: LineOptions

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        check_encoding(settings, report)
        self.label = settings.label
        self.columns = declared_columns(settings, report)
        pattern = self.options.skip_pattern
        self.skips: Callable[[str], object] | None = None
        try:
            self.skips = None if pattern is None else re.compile(str(pattern)).search
        except (re.error, OverflowError) as error:
            report.add("E005", f"{self.label}: `skip_pattern` is not a regular expression: {error}", pattern)
        if self.options.has("check_trailers") and not is_multi_record(settings):
            message = f"{self.label}: `check_trailers` needs a multi-record schema"
            report.add("E005", message, self.options.at("check_trailers"))

    def kept_whole(self) -> tuple[Whole, str]:
        if is_multi_record(self.settings):
            return Whole.FILES, "a multi-record file's rows depend on the records before them"
        return Whole.RECORDS, ""

    def can_cut(self, head: bytes) -> bool:
        return wide_encoding(head, self.options.encoding) is None

    def read(self, source: Input, receiver: Receiver) -> Bookmark | None:
        with source.open() as file:
            text = TextFile(source, file, self.options.encoding)
            if text.is_mislabelled_utf8:
                message = f"the file looks like UTF-8, but is read as {text.codec}, which garbles all but ASCII"
                warn(receiver, source, 1, message, "check `options.encoding`")
            self.read_text(text, part := FilePart(source, receiver))
        return part.end

    @abstractmethod
    def read_text(self, text: TextFile, part: FilePart) -> None: ...


def is_multi_record(settings: ReadSettings) -> bool:
    return isinstance(settings.schema, SchemaMap) and settings.schema.generated is None


def warn(receiver: Receiver, source: Input, line: int, message: str, hint: str = "") -> None:
    """W400: the file can be read, but perhaps not as its author meant."""
    receiver.warn("W400", f"{source.name}, line {line}: {message}", hint)


def too_long(source: Input, line: int, limit: int, hint: str) -> DataError:
    message = f"the record is longer than the limit of {limit:,} bytes"
    return source.error(f"line {line}", message, f"{hint}, or raise `options.max_record_bytes`", "E403")


def malformed(message: str, hint: str = "") -> RecordError:
    return RecordError(message, code="E404", category="malformed_record", hint=hint)


def whole_lines(chunks: Iterable[str], limit: int, too_long: Callable[[], DataError], *, at_cr: bool) -> Iterator[str]:
    """Regroup text into blocks that end at a line's end. With `at_cr`, a lone CR ends a line too.

    An LF is added to a last line that has none. A line that grows past `limit` raises `too_long()`.
    """
    held: list[str] = []
    size = 0
    for chunk in filter(None, chunks):
        # A CR at the very end may be half of a CRLF.
        end = max(chunk.rfind("\n"), chunk.rfind("\r", 0, -1) if at_cr else -1) + 1
        if end or (at_cr and held and held[-1].endswith("\r")):
            yield "".join([*held, chunk[:end]])
            held, size = [], 0
        held.append(chunk[end:])
        size += len(held[-1])
        if size > limit + 1:
            raise too_long()
    # DOS marks the end of a file with Ctrl-Z.
    if last := "".join(held).rstrip("\x1a"):
        yield last + "\n"


def push_document(envelope: Envelope, batches: Iterator[tuple[list[Row], list[Rejection]]], receiver: Receiver) -> None:
    """Push a file as one document. A batch has a placeholder for each rejected row, so that rows keep their numbers."""
    assert envelope.kind == DOCUMENT
    push, location = receiver.tables.get(BODY), envelope.location
    receiver.open(envelope)
    for rows, rejections in batches:
        positions: Sequence[int] = range(location.records + 1, location.records + len(rows) + 1)
        location.records += len(rows)
        if push and rejections:
            for index, error, record in rejections:
                receiver.reject(envelope, positions[index], error, record)
            kept = sorted(set(range(len(rows))).difference(index for index, _, _ in rejections))
            rows, positions = [rows[index] for index in kept], [positions[index] for index in kept]
        if push and rows:
            push(envelope, rows, positions)
    receiver.close(envelope)
