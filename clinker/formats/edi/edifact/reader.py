"""Reading EDIFACT.

Each interchange has its own delimiters, from a UNA or by default, and its own character set, from its UNB. Both are
found in the raw bytes, since nothing can be decoded before that.
"""

import re
from functools import lru_cache

from clinker.dates import UNB_FORM
from clinker.diagnostics import Report
from clinker.documents import DOCUMENT, Section
from clinker.formats.decoding.text import ENCODING_HINT
from clinker.formats.edi.edifact.syntax import (
    NESTING,
    WINDOWS_SUPERSETS,
    EdifactDialect,
    character_set,
    default_advice,
    reference_position,
)
from clinker.formats.edi.edifact.tokenizer import EdifactTokenizer, ReleasingTokenizer
from clinker.formats.edi.envelopes import EnvelopeRule
from clinker.formats.edi.errors import MalformedError, undecodable, unexpected_start
from clinker.formats.edi.interchange_syntax import InterchangeOptions
from clinker.formats.edi.interchanges import InterchangeReader
from clinker.formats.edi.positional import ReadSections
from clinker.formats.edi.syntax import SegmentDialect, element_at
from clinker.formats.edi.tokenizer import Tokenizer
from clinker.formats.reading import Input
from clinker.formats.searching import ByteStream
from clinker.formats.settings import Conventions, ReadSettings
from clinker.values import Type

_LONGEST_HEADER = 2048
# Level B of the syntax separates with ASCII's own information separators.
_LEVEL_B_ADVICE = "\x1f\x1d.  \x1c"
_BREAKS = rb"[\r\n]*+"
_UN = b"U%sN%s" % (_BREAKS, _BREAKS)
# Group 1 is what follows the tag of a UNA, 2 the UNB's tag, and 3 the start of its elements.
_OPENING = re.compile(rb"(?s)(?:%sA(.{5,40}?))?(%sB)(?=%s([^A-Za-z0-9 \r\n].{0,24}))" % (_UN, _UN, _BREAKS))


class EdifactOptions(InterchangeOptions, kw_only=True):
    conventions = Conventions(only_text=True, decimal_comma=True, date_form=UNB_FORM)


class EdifactReader(InterchangeReader):
    Options = EdifactOptions
    envelope_columns = ("msg_ref", "msg_type")
    nesting = NESTING
    document_start = re.compile(
        rb"(?s)(%s)(?:A.{5,40}?%s)?B%s[^A-Za-z0-9 \r\n](?:\s*+[A-Za-z]){4}%s[^A-Za-z0-9\r\n]"
        % (_UN, _UN, _BREAKS, _BREAKS)
    )

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report)
        self.bind_schema(report, wire='getattr(row, "wire", None)')
        self.declare_sections("UNB", report)
        self.supply_section("functional_group", "UNG")
        self.supply_section("transaction_set", "UNH")

    def section_reader(self, tag: str, source: Input) -> ReadSections | None:
        """Some UNBs send the date and the time as two elements. A `date_time` field at `e04` still gets both."""
        read = super().section_reader(tag, source)
        timed = {name for name, shape in self.shown_by if shape.fields.get("e04") == Type.DATE_TIME | Type.NULL}
        if read is None or tag != "UNB" or not timed:
            return read

        def read_with_time(unb: list[str], where: str) -> dict[str, Section]:
            sections = read(unb, where)
            if reference_position(unb) > 5 and unb[4].isdecimal() and unb[5]:
                joined = read([*unb[:4], f"{unb[4]}:{unb[5]}", *unb[5:]], where)
                sections |= {name: joined[name] for name in joined if name in timed}
            return sections

        return read_with_time

    def control_of(self, rule: EnvelopeRule, header: list[str]) -> str:
        if rule.kind == DOCUMENT:
            return element_at(header, reference_position(header))
        return super().control_of(rule, header)

    def header_offset(self, stream: ByteStream, offset: int) -> int:
        found = _OPENING.match(stream.peek(offset, _LONGEST_HEADER))
        return offset + found.start(2) if found and b"UN" not in (found[1] or b"") else offset

    def new_tokenizer(self, dialect: SegmentDialect) -> Tokenizer:
        kind = ReleasingTokenizer if dialect.release else EdifactTokenizer
        return kind(dialect, self.control_tags, self.projection.tags)

    def read_header(self, stream: ByteStream, offset: int, encoding: str | None) -> tuple[Tokenizer, str, int]:
        head = stream.peek(offset, _LONGEST_HEADER)
        found = _OPENING.match(head)
        if found is None:
            if head.startswith((b"UNA", b"UNB")):
                raise MalformedError("the interchange does not start with a whole UNB", "it is damaged or truncated")
            raise unexpected_start("a UNA or UNB", head)
        start = found.start(2)
        tokenizer = self.tokenizer_for(_dialect(found[1], re.sub("[\r\n]", "", found[3].decode("latin-1")), encoding))
        unb, size = next(tokenizer.raw_segments(head[start:]), (b"", 0))
        if not unb:
            raise MalformedError("the UNB has no terminator", "it is truncated, or a UNA is missing")
        try:
            return tokenizer, tokenizer.normalise(unb)[:-1], offset + start + size
        except UnicodeDecodeError:
            raise undecodable(unb, offset + start, tokenizer.encoding, tokenizer.decoder.decode) from None


@lru_cache(maxsize=64)
def _dialect(una: bytes | None, unb: str, encoding: str | None) -> EdifactDialect:
    """An interchange's dialect, from what follows the tags of its UNA and UNB."""
    separator, syntax = unb[0], unb[1:]
    declared = character_set(syntax)
    # Many files that declare ASCII are UTF-8, and reading them so changes nothing for those that are not.
    codec = encoding or (declared if declared and declared != "ascii" else "utf-8")
    code_page, single_bytes = "" if encoding else WINDOWS_SUPERSETS.get(codec, ""), ""
    if una is not None:
        text, single_bytes = _decoded_una(una, codec)
        advice = _advice(text)
    else:
        advice = _LEVEL_B_ADVICE if separator == _LEVEL_B_ADVICE[1] else default_advice(syntax)
    if advice[1].encode("latin-1" if advice[1] in single_bytes else codec)[:1] != separator.encode("latin-1"):
        hint = "delimiters other than `:+.? '` need a UNA that names them"
        raise MalformedError("the UNB does not use the interchange's element separator", hint)
    dialect = EdifactDialect(encoding=codec, has_una=una is not None, single_bytes=single_bytes, code_page=code_page)
    return dialect.with_advice(advice, syntax)


def _decoded_una(una: bytes, codec: str) -> tuple[str, str]:
    """The text of a UNA, and its `SegmentDialect.single_bytes`."""
    try:
        text = una.decode(codec)
    except UnicodeDecodeError:
        if codec != "utf-8":
            raise MalformedError(f"the UNA is not valid {codec}", ENCODING_HINT, "E402") from None
        text = una.decode("latin-1")
        return text, "".join(re.findall("[\x80-\xff]", text))
    return text, "" if codec == "utf-8" else "".join(re.findall("[\x80-\x9f]", text))


def _advice(text: str) -> str:
    """The six characters of a UNA. A line break only counts if there is no other terminator."""
    advice = re.sub("[\r\n]", "", text)
    advice = advice[:5] + advice[5:].strip(" \t")
    if len(advice) == 5 and advice[4] == "'":  # An editor or a typist dropped the blank.
        advice = advice[:4] + " '"
    elif len(advice) == 5 and ("\n" in text or "\r" in text):
        advice += "\n" if "\n" in text else "\r"
    if len(advice) != 6:
        raise MalformedError("the UNA does not have six characters")
    used = advice[:2] + advice[3:5].replace(" ", "") + advice[5]
    if len(set(used)) < len(used) or " " in used or re.search("[A-Za-z0-9]", used):
        raise MalformedError("the delimiters in the UNA are not distinct marks")
    return advice
