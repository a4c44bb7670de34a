"""Writing SWIFT MT: one message for each document, with nothing between them.

A block starts as the document's own. A section that an Envelope made, or that an option names, replaces it, and a
literal option replaces either. SWIFT has no escapes, so a value that would not read back as itself is refused.
"""

import re
from typing import Any

from clinker.diagnostics import RecordError, Report, shown
from clinker.documents import DOCUMENT, Level, Operator, Row
from clinker.formats.edi.envelopes import EnvelopeError
from clinker.formats.edi.writer import FRAGMENT_BYTES, EdiWriteOptions, EdiWriter, unmarked_bytes
from clinker.formats.settings import WriteSettings
from clinker.formats.swift.syntax import BARE_END, BLOCK_BODY, BLOCK_NAMES, TEXT_END, fields_of, is_tag, line_feeds
from clinker.formats.writing import Arriving, Fragments, Layout
from clinker.values import to_text

_IS_BODY = re.compile(BLOCK_BODY).fullmatch
_ENDS = {"lines": re.compile(f"{TEXT_END}|[\x01\x03]"), "bare": re.compile(BARE_END)}
_NEEDS_CARE = re.compile("[\r\n{\x01\x03]")
# By style: what opens and what closes block 4.
_TEXT_MARKS = {"lines": ("{4:\r\n", "-}"), "tagged": ("{4:", "}"), "bare": ("", "-\r\n")}
# What differs between any two messages of one sender: session and sequence numbers, times and references.
_INCIDENTAL = {
    1: re.compile(r"(?<=^.{15})[0-9]{10}$"),
    2: re.compile(r"(?<=^O[0-9]{3})[0-9]{10}|(?<=^O.{25})[0-9]{20}"),
    3: re.compile(r"\{(?:108|121):[^{}]*\}"),
}


class SwiftWriteOptions(EdiWriteOptions, kw_only=True):
    basic_header: str | None = None
    basic_header_from_doc: str | None = None
    app_header: str | None = None
    app_header_from_doc: str | None = None
    user_header: str | None = None
    user_header_from_doc: str | None = None
    trailer: str | None = None
    trailer_from_doc: str | None = None


class SwiftWriter(EdiWriter):
    Options = SwiftWriteOptions
    format = "swift"
    refuses_split = "E342"

    def __init__(self, settings: WriteSettings, layout: Layout, arriving: Arriving, report: Report) -> None:
        super().__init__(settings, layout, arriving, report)
        self.check_sections([f"{key}_from_doc" for key in BLOCK_NAMES.values()], BLOCK_NAMES, report)
        # By block number: its literal body, or else the section that an option names for it.
        self.literals: dict[str, str] = {}
        self.named: dict[str, str] = {}
        for number, key in BLOCK_NAMES.items():
            literal, name = getattr(self.options, key), getattr(self.options, f"{key}_from_doc")
            if literal is not None:
                self.literals[number] = str(literal)
                if not _IS_BODY(literal):
                    message = f"{self.label}: `{key}` must be what stands inside block {number}, with balanced braces"
                    report.add("E005", message, self.options.at(key))
            elif name in arriving.sections:
                self.named[number] = str(name)
                if arriving.sections[name].fields and "body" not in arriving.sections[name].fields:
                    report.add("E346", f"{self.label}: the section `{name}` has no field `body`", name)

    def sections_read(self) -> list[str]:
        return list(self.named.values())

    def encoder(self, fragments: Fragments) -> Operator:
        return _Encoder(self, fragments)

    def blocks(self, document: Level, fragments: Fragments) -> dict[str, str]:
        """The bodies of the blocks around a document's text, by number. Raises `RecordError`."""
        dialect = self.own_dialect(document)
        own = dict(zip("123", document.header[1:], strict=True)) if dialect and document.header else {}
        given = {}
        for number in BLOCK_NAMES if document.frame or self.named else ():
            for name in [self.named[number]] if number in self.named else self.made_sections(document, number):
                if (body := self._body(document, name, number, fragments)) is not None:
                    given[number] = body
        given |= self.literals
        if own and document.frame:
            self._check_other_headers(document, own, given)
        blocks = {**own, **(dialect["trailers"] if dialect else {}), **given}
        return {number: body for number, body in sorted(blocks.items()) if body}

    def _body(self, document: Level, name: str, number: str, fragments: Fragments) -> str | None:
        section = document.section(name)
        if others := ", ".join(f"`{field}`" for field in section if field != "body"):
            message = f"{self.label}: block {number} has no place for {others} of the section `{name}`"
            fragments.warn("W346", message, "its one field is `body`")
        if section.get("body") is None:
            return None
        if not _IS_BODY(body := _text(section["body"], "body")):
            raise RecordError(f"{shown(body)}, from the section `{name}`, would break out of block {number}")
        return body

    def _check_other_headers(self, document: Level, own: dict[str, str], given: dict[str, str]) -> None:
        assert document.frame
        for file, header in document.frame.other_headers:
            for number, incidental in _INCIDENTAL.items() if not header[0] else ():
                one, other = own[str(number)], header[number]
                if str(number) not in given and incidental.sub("", one) != incidental.sub("", other):
                    field = f"{BLOCK_NAMES[str(number)]}.body"
                    raise self.conflict(document, f"blocks {number}", field, file, (one, other))


class _Encoder:
    def __init__(self, writer: SwiftWriter, fragments: Fragments) -> None:
        self.writer, self.fragments = writer, fragments
        names = [name for name, _ in writer.layout.columns]
        self.slots = {name: names.index(name) if name in names else None for name in ("block", "tag", "value")}
        self.extras_slot = len(names) if writer.layout.extras else None
        self.encoded = bytearray()
        # What will end the open message; None if none is open.
        self.closing: str | None = None

    def open(self, level: Level) -> None:
        if level.kind == DOCUMENT:
            self.document, self.previous = level, ""

    def push(self, level: Level, rows: list[Row]) -> None:
        try:
            blocks, tags, values = (self._column(rows, name) for name in self.slots)
            if other := next((block for block in blocks if block not in ("", "4")), None):
                raise RecordError(f"only block 4 has fields, and not {shown(other)}", field="block")
            opening = self._opening(tags[0]) if self.closing is None else ""
            self._add(opening + "".join(map(self._field, tags, values)))
        except RecordError as error:
            raise self.writer.unwritable(level, error) from None

    def close(self, level: Level) -> None:
        if level.kind == DOCUMENT and (self.closing is not None or self.writer.settings.reconstruct_envelope):
            try:
                opening = self._opening("") if self.closing is None else ""
                self._add(f"{opening}{self.closing}")
            except RecordError as error:
                raise self.writer.unwritable(level, error) from None
            self.closing = None

    def finish(self) -> None:
        if self.encoded:
            self.fragments.emit(bytes(self.encoded))
            self.encoded.clear()

    def _column(self, rows: list[Row], name: str) -> list[str]:
        if (slot := self.slots[name]) is not None:
            values = [row[slot] for row in rows]
        elif (slot := self.extras_slot) is not None:
            values = [row[slot].get(name) if row[slot] else None for row in rows]
        else:
            values = [None] * len(rows)
        return [value if type(value) is str else _text(value, name) for value in values]

    def _opening(self, first_tag: str) -> str:
        """All that comes before a message's first field. This settles its style, encoding and closing."""
        blocks, dialect = (
            self.writer.blocks(self.document, self.fragments),
            self.writer.own_dialect(self.document) or {},
        )
        self.encoding: str = self.writer.options.encoding or dialect.get("encoding", "utf-8")
        self.style: str = dialect.get("style", "lines")
        acknowledgement = "" if first_tag else dialect.get("acknowledgement", "")
        # Bare text is only a message from its field 20 on, and tagged pairs are told by the digits of the first.
        if (self.style == "bare" and (blocks or first_tag != "20")) or not (first_tag[:1].isdigit() or acknowledgement):
            self.style = "lines"
        before = "".join(f"{{{number}:{body}}}" for number, body in blocks.items() if number < "4")
        after = "".join(f"{{{number}:{body}}}" for number, body in blocks.items() if number > "4")
        opening, closing = _TEXT_MARKS[self.style]
        self.closing = closing + after
        return f"{dialect.get('prefix', '')}{before}{opening}{acknowledgement}"

    def _field(self, tag: str, value: str) -> str:
        if not is_tag(tag, self.previous):
            raise RecordError(f"{shown(tag)} is no field tag" + " here" * is_tag(tag, ""), field="tag")
        self.previous = tag
        if self.style == "tagged":
            if not _IS_BODY(value) or len(tag) == 1:
                raise _breaks_out(tag, value)
            return f"{{{tag}:{value}}}"
        if _NEEDS_CARE.search(value):
            value = line_feeds(value)
            if _ENDS[self.style].search(f"{value}\n".replace("\n", "\r\n")) or not _is_one_field(tag, value):
                raise _breaks_out(tag, value)
            value = value.replace("\n", "\r\n")
        return f":{tag}:{value}\r\n"

    def _add(self, text: str) -> None:
        self.encoded += unmarked_bytes(text, self.encoding)
        if len(self.encoded) >= FRAGMENT_BYTES:
            self.finish()


def _text(value: Any, column: str) -> str:
    if isinstance(value, list | dict):
        raise RecordError("an array or a map cannot be written", field=column, hint="join its items into a string")
    return to_text(value)


def _is_one_field(tag: str, value: str) -> bool:
    try:
        return len(fields_of(f":{tag}:{value}")) == 1
    except EnvelopeError:
        return False


def _breaks_out(tag: str, value: str) -> RecordError:
    hint = "SWIFT has no escapes: no line of a value may start with `:` or `-}`, so change it in a transform"
    return RecordError(f"{shown(value)} would break out of the field {shown(tag)}", field="value", hint=hint)
