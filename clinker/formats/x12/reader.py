"""Reading X12.

The ISA declares the delimiters by using them. Partners wrap it, trim its padding and pad it with odd blanks, so they
are found by counting elements and never by position. There is no escape character; only BIN and BDS, which state their
length, can hold a delimiter.
"""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta

from clinker.diagnostics import Report, shown
from clinker.documents import DOCUMENT, GROUP, SET
from clinker.formats.bytestream import ByteStream
from clinker.formats.edi.dialect import Dialect
from clinker.formats.edi.envelopes import EnvelopeError, Tier
from clinker.formats.edi.interchanges import InterchangeReader
from clinker.formats.edi.positional import SegmentOptions
from clinker.formats.settings import ReadSettings, TypeName
from clinker.formats.text import ENCODING_HINT
from clinker.model import Model

_LONGEST_ISA = 512
_BREAKS = r"[\r\n]*"
# The groups are the element separator, ISA16 and the terminator. A line break is the terminator only if no
# punctuation follows it.
_ISA = re.compile(
    rf"I{_BREAKS}S{_BREAKS}A{_BREAKS}([^\w \r\n])(?:(?:(?!\1).)*+\1){{15}}{_BREAKS}(.)(?:{_BREAKS}([^\w \t\r\n])|([\r\n]))",
    re.DOTALL | re.ASCII,
)


class LevelSection(Model, kw_only=True):
    name: str
    fields: dict[str, TypeName] = {}


class X12Options(SegmentOptions, kw_only=True):
    max_elements: Annotated[int, Meta(ge=1, le=999)] = 32
    group_section: LevelSection | None = None
    set_section: LevelSection | None = None


class X12Reader(InterchangeReader):
    Options = X12Options
    level_columns = ("set_ref", "set_type")
    tiers = (
        Tier(DOCUMENT, "ISA", "IEA", "interchange", control=13),
        Tier(GROUP, "GS", "GE", "functional group", control=6),
        Tier(SET, "ST", "SE", "transaction set", control=2),
    )
    service_tags = ("TA1", "TA3", "ISB", "ISE", "ISX")
    binary_tags = ("BIN", "BDS")
    markers = (b"ISA",)
    document_start = re.compile(
        rb"(I[\r\n]*S[\r\n]*A)[\r\n]*([^\w \r\n])(?:(?:(?!\2).){0,40}+\2){15}", re.DOTALL | re.ASCII
    )

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report, settings.options.max_elements)
        self.bind_schema(report)
        self.declare_sections("ISA", report)
        levels = (
            ("functional_group", "GS", self.options.group_section),
            ("transaction_set", "ST", self.options.set_section),
        )
        for default_name, tag, section in levels:
            if section:
                self.declare_section(str(section.name), tag, section.fields, report, declared=False)
            else:
                self.supply_section(default_name, tag)
        self._dialects: dict[tuple[Any, ...], Dialect] = {}

    def constants(self, header: list[str]) -> Sequence[str | None]:
        _, set_type, reference = [*header, "", ""][:3]
        return reference or None, set_type or None

    def read_header(self, stream: ByteStream, offset: int, encoding: str | None) -> tuple[Dialect, str, int]:
        encoding = "utf-8" if encoding in (None, "utf-8-sig") else encoding
        assert encoding
        head = stream.peek(offset, _LONGEST_ISA).decode(encoding, "surrogateescape")
        found = _ISA.match(head)
        if found is None:
            raise _not_an_isa(head)
        separator, component, terminator = found[1], found[2], found[3] or found[4]
        if undecodable := re.search("[\udc80-\udcff]", found[0]):
            at = offset + len(head[: undecodable.start()].encode(encoding))
            raise EnvelopeError(f"byte {at} is not valid {encoding}", ENCODING_HINT, "E402")
        header = re.sub(r"[\r\n]", "", found[0][: found.end(2)])
        if separator == component or terminator in header:
            raise EnvelopeError("the ISA does not have 16 elements and three distinct delimiters")
        repetition = header.split(separator)[11]
        wire = {"format": "x12", "element": separator, "component": component, "terminator": terminator}
        wire |= {"repetition": "" if repetition.strip().isalnum() else repetition.strip()[:1], "encoding": encoding}
        key = tuple(wire.values())
        if key not in self._dialects:
            self._dialects[key] = Dialect(wire, self.control_tags, self.needs.tags)
        return self._dialects[key], header, offset + len(found[0].encode(encoding))

    def read_binary(self, stream: ByteStream, offset: int, dialect: Dialect) -> tuple[list[str], int] | None:
        head = stream.peek(offset, 256)
        if not head.lstrip(b" \t\r\n" + dialect.raw_terminator).startswith((b"BIN", b"BDS")):
            return None
        separator, end = re.escape(dialect.separator.encode(dialect.encoding)), re.escape(dialect.raw_terminator)
        found = re.match(
            rb"(?:\s|%s)*((?:BIN|BDS%s\w*)%s([0-9]{1,15}))%s" % (end, separator, separator, separator), head
        )
        if found is None:
            return None
        size, start = int(found[2]), offset + found.end()
        if size > self.options.max_segment_bytes:
            hint = "`options.max_segment_bytes` raises the limit"
            raise EnvelopeError(
                f"the next segment holds more than {self.options.max_segment_bytes:,} bytes", hint, "E403"
            )
        payload = stream.peek(start, size)
        after = re.match(rb"[\r\n]*?" + end, stream.peek(start + size, 16))
        if after is None:
            hint = "the file is truncated, or its line ends were converted"
            raise EnvelopeError(f"the binary segment that follows does not end after its {size:,} bytes", hint)
        try:
            text = payload.decode(dialect.encoding)
        except UnicodeDecodeError:
            text = payload.decode("latin-1")
        return [*dialect.elements(found[1].decode(dialect.encoding)), text], start + size + after.end()


def _not_an_isa(head: str) -> EnvelopeError:
    if head.startswith("ISA"):
        return EnvelopeError("the ISA does not have 16 elements and a terminator", "it is damaged or truncated")
    others = {"UNA": "edifact", "UNB": "edifact", "MSH": "hl7", "FHS": "hl7", "BHS": "hl7", "{1:": "swift"}
    hint = f"this looks like `type: {others[head[:3]]}`" if head[:3] in others else ""
    return EnvelopeError(f"expected an ISA segment, found {shown(head[:20])}", hint)
