"""Reading X12.

The ISA declares the delimiters by using them. Partners wrap it, trim its padding and pad it with odd blanks, so they
are found by counting elements and never by position. There is no escape character; only BIN and BDS, which state their
length, can hold a delimiter.
"""

import re
from collections.abc import Iterable, Iterator

from clinker.dates import SHORT_FORM
from clinker.diagnostics import Report
from clinker.formats.edi.errors import MalformedError, over_limit, undecodable, unexpected_start
from clinker.formats.edi.interchange_syntax import InterchangeOptions
from clinker.formats.edi.interchanges import InterchangeReader
from clinker.formats.edi.syntax import SegmentDialect
from clinker.formats.edi.tokenizer import Tokenizer
from clinker.formats.edi.x12.syntax import BINARY_TAGS, NESTING, SERVICE_TAGS, X12Dialect, repetition_of
from clinker.formats.searching import ByteStream
from clinker.formats.settings import Conventions, ReadSettings, TypeName
from clinker.model import Model

_LONGEST_ISA = 512
_BREAKS = r"[\r\n]*"
# The groups are the element separator, ISA16, and either the terminator or some padding and a line break. A line break
# is the terminator only if no punctuation follows it.
_ISA = re.compile(
    rf"I{_BREAKS}S{_BREAKS}A{_BREAKS}([^A-Za-z0-9 \r\n])(?:(?:(?!\1).)*+\1){{15}}"
    rf"{_BREAKS}(.)(?:{_BREAKS}([^A-Za-z0-9 \t\r\n])|([ \t]*)([\r\n]))",
    re.DOTALL,
)
# Maps what `surrogateescape` gives for a byte that does not decode to that byte's Latin-1 character.
_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


class InnerSection(Model, kw_only=True):
    name: str
    fields: dict[str, TypeName] = {}


class X12Options(InterchangeOptions, kw_only=True):
    conventions = Conventions(only_text=True, date_form=SHORT_FORM)

    group_section: InnerSection | None = None
    set_section: InnerSection | None = None


class LineTokenizer(Tokenizer):
    """For an interchange whose terminator is a line break: the one, CR or LF, that follows the ISA.

    Line ends may be mixed. The other kind also ends a segment if it follows the IEA or a tag clearly comes next.
    Anywhere else it is dropped, as in any X12 file. If the ISA's line is padded with blanks, every line is trimmed.
    """

    def __init__(self, dialect: X12Dialect, controls: Iterable[str], wanted: frozenset[str] | None) -> None:
        super().__init__(dialect, controls, wanted)
        self._is_padded = dialect.is_padded
        alone = rb"\n(?<=[^\r]\n)" if self.terminator == "\r" else rb"\r(?!\n)"
        separator = re.escape(self.decoder.raw(self.separator))
        self._find_other_break = re.compile(alone).search
        iea = rb"(?<![^\r\n])([ \t]*+IEA%s[^\r\n]*+)" % separator
        self._other_end = re.compile(rb"%s%s|%s(?=\s{0,200}+[A-Z][A-Z0-9]{1,2}%s)" % (iea, alone, alone, separator))

    def _with_terminators(self, data: bytes) -> bytes:
        """Bytes of the same length, with the terminator at every segment's end."""
        if not self._find_other_break(data):
            return data
        return self._other_end.sub(lambda found: (found[1] or b"") + self.raw_terminator, data)

    def _terminated_window(self, window: bytes) -> bytes:
        """A line break at the end of a window always ends a segment, though the tag after it cannot be seen."""
        if window.endswith(self.line_breaks[0]):
            window = window[:-1] + self.raw_terminator
        return self._with_terminators(window)

    def window_end(self, data: bytes, start: int, stop: int) -> int:
        if (end := super().window_end(data, start, stop)) >= 0:
            return end
        # A CR at the very end may be half of a CRLF.
        end = self._with_terminators(data[start:stop].removesuffix(b"\r")).rfind(self.raw_terminator)
        return start + end + 1 if end >= 0 else -1

    def segment_ends(self, window: bytes) -> Iterator[int]:
        return super().segment_ends(self._terminated_window(window))

    def normalise(self, window: bytes) -> str:
        text = super().normalise(self._terminated_window(window))
        if not self._is_padded:
            return text
        return self.terminator.join([line.rstrip(" \t") for line in text.split(self.terminator)])


class X12Reader(InterchangeReader):
    Options = X12Options
    is_sortable = False
    envelope_columns = ("set_ref", "set_type")
    nesting = NESTING
    service_tags = SERVICE_TAGS
    binary_tags = BINARY_TAGS
    document_start = re.compile(rb"(?s)(I[\r\n]*S[\r\n]*A)[\r\n]*([^A-Za-z0-9 \r\n])(?:(?:(?!\2).){0,40}+\2){15}")

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        self.bind_schema(report)
        self.declare_sections("ISA", report)
        group, inner = self.options.group_section, self.options.set_section
        for default_name, tag, section in (("functional_group", "GS", group), ("transaction_set", "ST", inner)):
            if section:
                self.declare_section(str(section.name), tag, section.fields, report, declared=False)
            else:
                self.supply_section(default_name, tag)

    def new_tokenizer(self, dialect: SegmentDialect) -> Tokenizer:
        assert isinstance(dialect, X12Dialect)
        kind = LineTokenizer if dialect.terminator in "\r\n" else Tokenizer
        return kind(dialect, self.control_tags, self.projection.tags)

    def read_header(self, stream: ByteStream, offset: int, encoding: str | None) -> tuple[Tokenizer, str, int]:
        encoding, raw = encoding or "utf-8", stream.peek(offset, _LONGEST_ISA)
        head = raw.decode(encoding, "surrogateescape")
        found = _ISA.match(head)
        if found is None and raw.startswith(b"ISA"):
            raise MalformedError("the ISA does not have 16 elements and a terminator", "it is damaged or truncated")
        if found is None:
            raise unexpected_start("an ISA", raw)
        separator, component, terminator = found[1], found[2], found[3] or found[5]
        header = re.sub(r"[\r\n]", "", found[0][: found.end(2)])
        if separator == component or terminator in header:
            raise MalformedError("the ISA does not have 16 elements and three distinct delimiters")
        isa = header.split(separator)
        marks = {"element": separator, "component": component, "terminator": terminator}
        marks["repetition"], single_bytes = repetition_of(isa), ""
        if encoding == "utf-8" and not found[0].isascii():  # A delimiter may be a byte that is not UTF-8.
            candidates = (separator, component, terminator, isa[11].strip(" ")[:1])
            single_bytes = "".join(mark for mark in candidates if "\udc80" <= mark <= "\udcff").translate(_AS_LATIN_1)
            marks = {name: mark.translate(_AS_LATIN_1) for name, mark in marks.items()}
        elif re.search("[\udc80-\udcff]", found[0]):
            raise undecodable(raw, offset, encoding)
        dialect = X12Dialect(**marks, encoding=encoding, is_padded=bool(found[4]), single_bytes=single_bytes)
        tokenizer, raw = self.tokenizer_for(dialect), found[0].encode(encoding, "surrogateescape")
        try:
            tokenizer.decoder.decode(raw)
        except UnicodeDecodeError:
            raise undecodable(raw, offset, encoding, tokenizer.decoder.decode) from None
        return tokenizer, header.translate(_AS_LATIN_1) if single_bytes else header, offset + len(raw)

    def read_binary(self, stream: ByteStream, offset: int, tokenizer: Tokenizer) -> tuple[list[str], int] | None:
        head = stream.peek(offset, 256)
        if not head.lstrip(b" \t\r\n" + tokenizer.raw_terminator).startswith((b"BIN", b"BDS")):
            return None
        separator, end = re.escape(tokenizer.decoder.raw(tokenizer.separator)), re.escape(tokenizer.raw_terminator)
        found = re.match(
            rb"(?:\s|%s)*((?:BIN|BDS%s\w*)%s([0-9]{1,15}))%s" % (end, separator, separator, separator), head
        )
        if found is None:
            return None
        size, start = int(found[2]), offset + found.end()
        if size > self.options.max_segment_bytes:
            raise over_limit(f"the next segment holds more than {self.options.max_segment_bytes:,} bytes")
        payload = stream.peek(start, size)
        ending = rb"[\r\n]" if isinstance(tokenizer, LineTokenizer) else rb"[\r\n]*?" + end
        after = re.match(ending, stream.peek(start + size, 16))
        if after is None:
            hint = "the file is truncated, or its line ends were converted"
            raise MalformedError(f"the binary segment that follows does not end after its {size:,} bytes", hint)
        try:
            text = payload.decode(tokenizer.encoding)
        except UnicodeDecodeError:
            text = payload.decode("latin-1")
        return [*tokenizer.elements(tokenizer.decoder.decode(found[1])), text], start + size + after.end()
