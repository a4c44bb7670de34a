"""What the writers of templates share. Their rows are finished text: a document's, in one or more pieces."""

from abc import abstractmethod
from typing import Any, ClassVar

from clinker.diagnostics import DataError, RecordError, Report
from clinker.documents import DOCUMENT, Envelope, Row
from clinker.formats.decoding.text import check_encoding
from clinker.formats.edi.writer import EdiAssembler
from clinker.formats.settings import WriteSettings
from clinker.formats.templates.model import Part, Repeat, walk_parts
from clinker.formats.templates.parsing import TemplateError, TemplateParser
from clinker.formats.writing import Assembler, File, Fragments, IncomingDocuments, Layout, RowEncoder, Writer

_FRAGMENT_BYTES = 512 * 1024


class TemplateWriter(Writer):
    """A row is a piece of text, and its document's numbers of messages and of lines."""

    framed = True
    refuses_split = "E370"
    # The keys of the format's options that apply to a template.
    takes: ClassVar[frozenset[str]]
    # Whether `serial()` and `lines()` count in each message, and not through the document.
    counts_by_message = False
    # Whether each `Line` is a segment or a record, so that `lines()` means something.
    has_lines = True
    # The fewest digits of a message's control number.
    reference_width = 1

    parts: list[Part]
    encoding = "utf-8"

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        super().__init__(settings, layout, incoming, report)
        self.label = f"output '{settings.name}'"
        check_encoding(settings, report)
        for key in filter(self.options.has, sorted({*self.options.__struct_fields__} - self.takes - {"encoding"})):
            report.add("E370", f"{self.label}: `{key}` does not apply to a `template`", self.options.at(key))
        self.encoding = self.options.encoding or self.encoding
        parser = self.parser(report)
        self.parts = parser.parts(settings.template)
        try:
            self.parts = self.completed(self.parts)
        except TemplateError as error:
            parser.fail(error)

    @abstractmethod
    def parser(self, report: Report) -> TemplateParser: ...

    def completed(self, parts: list[Part]) -> list[Part]:
        """Settle which loop gives the messages, and add what the format writes around each."""
        repeats = [part for part in walk_parts(parts) if isinstance(part, Repeat)]
        marked = [each for each in repeats if each.is_message]
        if len(marked) > 1:
            raise TemplateError("only one `for each` can be `as message`", marked[1].line)
        if repeats and not marked:
            repeats[0].is_message = True
        return parts

    def opening(self, document: Envelope) -> str:
        """What stands before a document's text. May raise `RecordError`."""
        return ""

    def closing(self, document: Envelope, messages: int, lines: int) -> str:
        return ""

    def encoder(self, fragments: Fragments) -> RowEncoder:
        return RowEncoder(_DocumentEncoder(self, fragments))

    def assembler(self) -> Assembler:
        return EdiAssembler(self.encoding)


class _DocumentEncoder:
    def __init__(self, writer: TemplateWriter, fragments: Fragments) -> None:
        self.writer, self.fragments, self.mark = writer, fragments, "".encode(writer.encoding)
        self.encoded, self.documents = bytearray(), 0
        self.last: Row | None = None

    def open(self, envelope: Envelope) -> None:
        pass

    def push(self, envelope: Envelope, rows: list[Row]) -> None:
        if self.last is None:
            try:
                self._add(self.writer.opening(envelope))
            except RecordError as error:
                raise self.writer.unwritable(envelope, error) from None
            self.documents += 1
        self.last = rows[-1]
        for row in rows:
            self._add(row[0])

    def close(self, envelope: Envelope) -> None:
        if self.last and envelope.kind == DOCUMENT:
            self._add(self.writer.closing(envelope, *self.last[1:3]))
            self.last = None

    def _add(self, text: str) -> None:
        self.encoded += text.encode(self.writer.encoding).removeprefix(self.mark)
        if len(self.encoded) >= _FRAGMENT_BYTES:
            self.finish()

    def finish(self) -> None:
        """A fragment's note is the number of documents that began in it."""
        if self.encoded:
            self.fragments.emit(bytes(self.encoded), self.documents)
            self.encoded, self.documents = bytearray(), 0


class OneDocumentAssembler(EdiAssembler):
    """For a format whose file is one document."""

    def __init__(self, writer: TemplateWriter) -> None:
        super().__init__(writer.encoding)
        self.label, self.documents = writer.label, 0

    def add(self, file: File, fragment: bytes, note: Any) -> None:
        self.documents += note
        if self.documents > 1:
            hint = "join them with an Envelope's `strategy: concat`, or give each a path of its own"
            raise DataError(
                "E420", f"{self.label}: several documents would go into one file, which can hold only one", hint
            )
        super().add(file, fragment, note)
