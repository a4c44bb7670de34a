"""Turning a stream into X12 or EDIFACT interchanges, one for each document.

An envelope's header is only written when the first record inside it comes, which is how empty ones are left out.
Nothing is held but the open envelopes' counts and control numbers.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from clinker.diagnostics import RecordError, shown
from clinker.documents import DOCUMENT, GROUP, SET, Envelope, Row
from clinker.formats.edi.charsets import encode, windows_characters
from clinker.formats.edi.control_numbers import ControlNumbers
from clinker.formats.edi.encoder import EdiEncoder, ElementOverrides
from clinker.formats.edi.envelopes import EnvelopeRule
from clinker.formats.edi.formatting import Formatter, formatter_for
from clinker.formats.edi.interchange_writer import InterchangeWriter, Opening
from clinker.formats.edi.segment_columns import Leaves, SegmentColumns
from clinker.formats.edi.syntax import SegmentDialect, element_at, padded
from clinker.formats.writing import Fragments
from clinker.values import to_text


class _OpenEnvelope:
    """An interchange, group or set whose header has been written."""

    def __init__(self, rule: EnvelopeRule, control: str, reference: Any = None) -> None:
        self.rule, self.control = rule, control
        # What the records call it in `set_ref` or `group_ref`. It differs from `control` after renumbering.
        self.reference = to_text(reference) or control
        self.count = 0
        # The control numbers written inside it, and those of them that were copied unchanged from the input.
        self.numbers, self.copied_numbers = ControlNumbers(), ControlNumbers()


class InterchangeEncoder(EdiEncoder):
    writer: InterchangeWriter
    # Of the open interchange.
    dialect: SegmentDialect

    def __init__(self, writer: InterchangeWriter, fragments: Fragments) -> None:
        super().__init__(writer, fragments)
        self.columns = SegmentColumns(writer.layout, writer.named_columns)
        self.interchange_rule, self.group_rule, self.set_rule = writer.nesting
        tags = {tag for rule in writer.nesting for tag in (rule.header, rule.trailer)}
        self.envelope_tags = {*tags, *writer.service_tags} - {self.set_rule.header}
        self.checked_tags: set[str] = set()
        self.default_type = str(getattr(writer.options, writer.type_option) or "")
        if writer.naming and writer.naming.message_header:
            self.default_type = next(filter(None, writer.naming.message_header))
        self.interchange: _OpenEnvelope | None = None
        self.group: _OpenEnvelope | None = None
        self.set: _OpenEnvelope | None = None
        # The kinds of envelope that have opened in the stream, and whose header has not been written yet.
        self.unwritten: set[int] = set()
        # Whether the open set began without its ST or UNH record, which a sort may have moved further down.
        self.awaits_header = False
        # The overrides of group and set headers: for the whole document, and for the current batch.
        self.document_overrides: dict[EnvelopeRule, ElementOverrides] = {}
        self.overrides: dict[EnvelopeRule, ElementOverrides] = {}
        # The segments that are yet to be encoded, and the dialect that they were read in, if it is of this format.
        self.lines: list[str] = []
        self.source: SegmentDialect | None = None

    def open(self, envelope: Envelope) -> None:
        self.unwritten.add(envelope.kind)
        if envelope.kind == DOCUMENT:
            self.document, self.source = envelope, self.writer.own_dialect(envelope)
        elif envelope.kind == SET:
            self._close_set()
        elif envelope.header and envelope.header[0] != self.group_rule.header and self.writer.own_dialect(envelope):
            try:
                self._write_service_segment(envelope, envelope.header)
            except RecordError as error:
                raise self.writer.unwritable(envelope, error) from None

    def close(self, envelope: Envelope) -> None:
        if envelope.kind == SET:
            self._close_set()
        elif envelope.kind == GROUP and self.writer.group_header is None:
            self._close_group()
        else:
            super().close(envelope)

    def _write_service_segment(self, envelope: Envelope, segment: list[str]) -> None:
        """A TA1 or the like comes from the sender of its interchange, so it is only written under that same header."""
        if (
            not (self.writer.literal_opening or self.writer.naming)
            and self._is_native(envelope)
            and self._open_interchange()
        ):
            self._close_group()
            self.lines.append(self._formatter(envelope).segment(segment[0], segment[1:]))
            self._encode_lines()
        else:
            self._warn("W403", f"leaves out a {segment[0]}, since it does not write that interchange's own header")

    def _write_rows(self, envelope: Envelope, rows: list[Row]) -> None:
        self.source = self.writer.own_dialect(envelope)
        if not self._open_interchange():
            hint = "give `options.interchange`, or name a section with `options.interchange_from_doc`"
            raise RecordError(f"the records have no {self.interchange_rule.header} to go under", hint=hint)
        if self.document.frame and self.document.frame.conflicts:
            self._take_row_overrides(envelope)
        formatter, split, wire_slot = self._formatter(envelope), self.columns.split, self.columns.wire_slot
        set_tag, binary_tags, lines = self.set_rule.header, self.writer.binary_tags, self.lines
        is_read, checked_tags = self.source is not None, self.checked_tags
        trims = self.writer.forbids_empties and (not is_read or self.columns.is_edited)
        # A value is not wire text, so a release character in it does not escape a separator, as its author may think.
        false_escape = not is_read and self.dialect.release and self.dialect.release + self.dialect.component
        for row in rows:
            (tag, reference, kind, *more), values = split(row)
            if (type(tag) is not str or tag not in checked_tags) and not self._check_tag(tag):
                continue
            group = more[0] if more else None
            if group is not None and _differs(group, self.group):
                self._close_group()
            current = self.set
            if current is None or (reference != current.reference and _differs(reference, current)):
                current = self._open_set(envelope, group, reference, kind, values if tag == set_tag else None)
            elif tag == set_tag and not self.awaits_header:
                current = self._open_set(envelope, group, reference, kind, values)
            if tag == set_tag:
                self.awaits_header = False
                continue
            if tag in binary_tags:
                self._write_binary(tag, values, formatter)
            else:
                line = formatter.segment(tag, values, None if wire_slot is None else row[wire_slot])
                if trims and not (line := self._without_empties(line)):
                    continue
                if false_escape and false_escape in line and any(type(v) is str and false_escape in v for v in values):
                    hint = "give text that holds a separator as a component, as in `e03_c4`"
                    self._warn("W421", f": in a value, {false_escape!r} is text and then a component separator", hint)
                lines.append(line)
            current.count += 1
        if formatter.foreign_number and any(map(formatter.foreign_number.search, lines)):
            marks = f"{formatter.source.decimal!r}, but their interchange has {formatter.target.decimal!r}"
            hint = "replace it in a transform, in the elements that are numbers"
            self._warn("W421", f": numbers keep the decimal mark {marks}", hint)
        # Encoding now lets an error name this batch's file.
        self._encode_lines()

    def _check_tag(self, tag: Any) -> bool:
        """Whether a record with this tag is written. Raises `RecordError` if it is not a tag at all."""
        writer = self.writer
        if type(tag) is str:
            if tag in self.envelope_tags:
                if all(tag != rule.trailer for rule in writer.nesting):  # Trailers are recomputed, so nothing is lost.
                    self._warn_of_envelope_record(tag)
                return False
            if writer.tag.fullmatch(tag):
                if tag.isalnum():  # These are few enough to remember.
                    self.checked_tags.add(tag)
                return True
            if tag[:1].strip() and self.source and "seg_id" not in writer.layout.rewritten:
                return True
        hint = "a tag is three capital letters or digits, or in X12 also two"
        raise RecordError(f"{shown(to_text(tag))} is no segment tag", field="seg_id", hint=hint)

    def _without_empties(self, line: str) -> str:
        """Drop the trailing empty components and repeats of the elements that the pipeline built or changed.

        Returns "" for a segment that has no elements left.
        """
        separator, component, repetition = self.dialect.element, self.dialect.component, self.dialect.repetition
        if component in line or (repetition and repetition in line):
            elements = line.split(separator)
            for at, element in enumerate(elements):
                if not self.source or at in self.columns.rewritten:
                    repeats = element.split(repetition) if repetition else [element]
                    elements[at] = repetition.join([each.rstrip(component) for each in repeats]).rstrip(repetition)
                    if elements[at] != element and " " in element:  # With a blank, it is text and not codes.
                        hint = "replace it in a transform"
                        self._warn("W421", "drops a separator from the end of a text, where X12 forbids it", hint)
            line = separator.join(elements).rstrip(separator)
        if separator in line:
            return line
        hint = "filter them out, if that is meant"
        self._warn("W424", f"leaves out {shown(line)} records that have no elements, since X12 forbids them", hint)
        return ""

    def _take_row_overrides(self, envelope: Envelope) -> None:
        """After `concat`, start a new group or set where the rows' overrides of its header change."""
        overrides = {
            rule: self._row_overrides(envelope, rule.header, own) for rule, own in self.document_overrides.items()
        }
        if overrides[self.group_rule] != self.overrides[self.group_rule] and self.writer.group_header is None:
            self._close_group()
        elif overrides[self.set_rule] != self.overrides[self.set_rule]:
            self._close_set()
        self.overrides = overrides

    def _formatter(self, envelope: Envelope) -> Formatter:
        return formatter_for(self.writer.own_dialect(envelope) or self.dialect, self.dialect)

    def _wire_header(self, envelope: Envelope | None, rule: EnvelopeRule) -> list[str]:
        """The wire header of an envelope, if it is of this format and kind. Otherwise empty."""
        is_own = envelope and envelope.kind == rule.kind and self.writer.own_dialect(envelope)
        return (envelope.header or []) if envelope and is_own else []

    def _is_native(self, envelope: Envelope) -> bool:
        """Whether an envelope was read inside the document that it is in now, and not moved there by `concat`."""
        return envelope.location.identity == self.document.location.identity

    def _document_opening(self) -> Opening | None:
        if naming := self.writer.naming:
            return naming.dialect, naming.headers(self.document)[0]
        tag, own = self.interchange_rule.header, self.writer.own_dialect(self.document)
        wire = self._wire_header(self.document, self.interchange_rule)
        overrides = self._shared_overrides(wire or [tag], self._overrides(tag, has_own=bool(wire)))
        if not wire and not overrides:
            return None
        return self.writer.opening(self.writer.header_values(tag, wire, overrides, own), wire, own)

    def _open_interchange(self) -> bool:
        """Write the interchange's header, unless that is done. False if nothing gives the document one."""
        if self.interchange:
            return True
        writer = self.writer
        if not (opening := writer.literal_opening or self._document_opening()):
            return False
        self.dialect, header = opening
        terminator, at = self.dialect.terminator, writer.control_position(header)
        self.line_end = terminator + "\n" * (writer.options.segment_newline and terminator != "\n")
        self.document_overrides = self.overrides = {rule: self._overrides(rule.header) for rule in writer.nesting[1:]}
        self.interchange = _OpenEnvelope(self.interchange_rule, element_at(header, at))
        parties = "*".join(header[writer.parties])
        self.fragments.note_control_number(writer.element_name(header[0], at), self.interchange.control, parties)
        self.is_grouped: bool | None = None
        if preamble := writer.preamble(self.dialect):
            self.lines.append(preamble)
        self.lines.append(self.dialect.element.join(header))
        return True

    def _open_group(self, envelope: Envelope, reference: Any) -> None:
        """Open the group for the next set. In EDIFACT there may be none."""
        writer, rule, wire = self.writer, self.group_rule, []
        if writer.group_header is None:
            wire = self._wire_header(envelope.parent if envelope.kind == SET else envelope, rule)
            values = writer.header_values(rule.header, wire, self.overrides[rule], self.source)
        elif writer.naming:
            values = list(writer.naming.headers(self.document)[1])
        else:
            values = ["" if at == rule.control else text for at, text in enumerate([rule.header, *writer.group_header])]
        is_grouped = len(values) > 1
        if not is_grouped and not rule.optional:
            raise RecordError(f"the records have no {rule.header} to go under", hint="give `options.group_header`")
        if self.is_grouped not in (None, is_grouped) and not self._is_native(envelope):
            raise RecordError(f"an interchange cannot hold messages both inside and outside a {rule.header}")
        self.is_grouped = is_grouped
        if is_grouped:
            self.group = self._write_header(rule, envelope, values, wire, reference)

    def _open_set(
        self, envelope: Envelope, group: Any, reference: Any, kind: Any, record: Sequence[Any] | None
    ) -> _OpenEnvelope:
        """`record` has the elements of the record that opens the set, if that is an ST or UNH."""
        self._close_set()
        if not self.group:
            self._open_group(envelope, group)
        writer, rule = self.writer, self.set_rule
        wire = self._wire_header(envelope, rule)
        values = padded(writer.header_values(rule.header, wire, {}, self.source), 2)
        at, read = rule.type_position, values[1:3]
        if record is not None:
            values[at] = values[at] or element_at(record, at - 1)
            if len(record) > 2 or (3 in self.columns.given and any(values[3:])):
                values[3:] = record[2:]
        values[at] = to_text(kind) or self.default_type or values[at]
        for position, value in self.overrides[rule].items():
            values = padded(values, position)
            values[position] = value
        if values[at] in (None, "") and not wire:
            hint = f"give the column `{writer.named_columns[2]}`, or `options.{writer.type_option}`"
            raise RecordError(f"the {rule.noun} has no type", hint=hint)
        self.set = self._write_header(rule, envelope, values, wire, reference)
        if record is not None and record[:2] != read:
            self._check_header_record(record, read, {at: values[at], rule.control or 0: self.set.reference})
        self.set.count = 2
        self.awaits_header = bool(wire) and record is None
        return self.set

    def _check_header_record(self, record: Sequence[Any], read: list[Any], written: dict[int, Any]) -> None:
        """Warn if the pipeline changed a set's type or reference in `e01` or `e02`. Both come from other columns."""
        rule, (_, reference, kind, *_) = self.set_rule, self.writer.named_columns
        for position, (value, old) in enumerate(zip(record, read, strict=False), 1):
            is_kept = value == written[position] or _text(value) in ("", old, _text(written[position]))
            if not is_kept and position not in self.overrides[rule]:
                hint = f"set `{reference if position == rule.control else kind}` instead"
                self._warn("W421", f"does not write `e{position:02d}` of {rule.header} records", hint)

    def _write_header(
        self, rule: EnvelopeRule, envelope: Envelope, values: list[Any], wire: list[str], reference: Any
    ) -> _OpenEnvelope:
        """Open a group or set. The record's `reference` is its control number, unless that is overridden or used."""
        at, parent = rule.control or 0, self.group or self.interchange
        assert parent
        values, is_overridden = padded(values, at), at in self.overrides[rule]
        if reference not in (None, "") and not is_overridden:
            values[at] = reference
        parent.count += 1
        header = self._formatter(envelope).elements(values, wire)
        given, read = header[at], wire[at : at + 1]
        is_unchanged = rule.kind in self.unwritten and [given] == read
        self.unwritten.discard(rule.kind)
        is_copied = is_unchanged and self._is_native(envelope) and self.writer.group_header is None
        # A number that the input itself repeats is kept. Any other repeat is renumbered.
        if not is_copied or (parent.copied_numbers.add(given) and not parent.numbers.add(given)):
            ordinal = str(parent.count).zfill(self.writer.reference_width if rule.kind == SET else 1)
            header[at] = (parent.numbers.next_unused if is_overridden else parent.numbers.lowest_unused)(
                given or ordinal
            )
            if given not in ("", header[at], *read) and not (is_overridden and given.isdecimal()):
                self._warn_of_renumbering(rule.header, at)
        self.lines.append(self.dialect.element.join(header))
        return _OpenEnvelope(rule, header[at], reference or values[at])

    def _write_trailer(self, envelope: _OpenEnvelope | None) -> None:
        if envelope:
            self.lines.append(self.dialect.element.join((envelope.rule.trailer, str(envelope.count), envelope.control)))

    def _close_set(self) -> None:
        self._write_trailer(self.set)
        self.set = None

    def _close_group(self) -> None:
        self._close_set()
        self._write_trailer(self.group)
        self.group = None

    def _close_document(self) -> None:
        if self.interchange or (self.writer.settings.reconstruct_envelope and self._open_interchange()):
            self._close_group()
            self._write_trailer(self.interchange)
            self.interchange = None
            self._encode_lines()

    def _write_binary(self, tag: str, values: Sequence[Any], formatter: Formatter) -> None:
        """The payload may hold any bytes, since the element before it gives its length."""
        at = self.writer.binary_tags.index(tag)
        *before, length, payload = padded(values, at + 1)[: at + 2]
        if any(values[at + 2 :]) or Leaves in (type(length), type(payload)):
            raise RecordError(f"a {tag} segment ends with its payload, element {at + 2}")
        text = to_text(payload)
        data = _original_payload(text, to_text(length), formatter.source.encoding) or self._bytes(text)
        self._encode_lines()
        head = formatter.segment(tag, [*before, str(len(data))]) + formatter.separator
        self._add(self._bytes(head) + data + self._bytes(self.line_end))

    def _encode_lines(self) -> None:
        if self.lines:
            self._add(self._bytes(self.line_end.join(self.lines) + self.line_end))
            self.lines.clear()

    def _bytes(self, text: str) -> bytes:
        """Characters that were read by a Windows code page are written back as the same bytes."""
        encoding, single_bytes = self.dialect.encoding, self.dialect.single_bytes
        code_page = self.source and self.source.encoding == encoding and self.source.code_page
        if code_page and not text.isascii():
            for byte, character in windows_characters(code_page, single_bytes).items():
                if character in text:
                    text = text.replace(character, chr(byte))
                    hint = "replace them in a transform, if the partner keeps to the standard"
                    self._warn(
                        "W421", f"writes characters that {encoding} lacks, such as `€`, as {code_page} does", hint
                    )
        return encode(text, encoding, single_bytes)


def _text(value: Any) -> str:
    return ":".join(map(to_text, value.values())) if isinstance(value, Leaves) else to_text(value)


def _differs(reference: Any, envelope: _OpenEnvelope | None) -> bool:
    return envelope is not None and to_text(reference) not in ("", envelope.reference)


def _original_payload(payload: str, length: str, encoding: str) -> bytes | None:
    """The bytes that a payload was read from, if it still has its length. One that was not text was read as Latin-1."""
    for codec in (encoding, "latin-1"):
        with suppress(UnicodeEncodeError):
            if str(len(data := payload.encode(codec))) == length.lstrip("0"):
                return data
    return None
