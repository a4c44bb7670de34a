"""Writing X12. It has no escapes, so a value that holds a delimiter is refused. The ISA has fixed widths."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, ClassVar

from msgspec import structs

from clinker.diagnostics import RecordError, Report, shown
from clinker.formats.edi.formatting import formatter_for
from clinker.formats.edi.interchange_encoder import InterchangeEncoder
from clinker.formats.edi.interchange_writer import InterchangeWriteOptions, InterchangeWriter, Opening
from clinker.formats.edi.syntax import SegmentDialect, element_at
from clinker.formats.edi.x12.naming import X12Naming
from clinker.formats.edi.x12.syntax import BINARY_TAGS, NESTING, X12Dialect, repetition_of
from clinker.formats.settings import WriteSettings
from clinker.formats.writing import Fragments, IncomingDocuments, Layout, RowEncoder
from clinker.values import to_text

_ISA_WIDTHS = (3, 2, 10, 2, 10, 2, 15, 2, 15, 6, 4, 1, 5, 9, 1, 1, 1)
_DATE, _TIME, _REPETITION, _CONTROL, _COMPONENT = 9, 10, 11, 13, 16
# The ISA's codes and numbers, where an int stands for digits with leading zeros.
_DIGITS = (1, 3, 5, 7, _DATE, _TIME, 12, _CONTROL)
_DATE_FORMATS = {("ISA", _DATE): "%y%m%d", ("ISA", _TIME): "%H%M", ("GS", 5): "%H%M"}


class X12WriteOptions(InterchangeWriteOptions, kw_only=True):
    group_header: list[str] | None = None
    set_type: str | None = None
    application_sender: str | None = None
    application_receiver: str | None = None
    functional_id: str | None = None
    request_ta1: bool = False
    replace_delimiters: str | None = None


class X12Writer(InterchangeWriter):
    Options = X12WriteOptions
    refuses_split = "E338"
    format = "x12"
    section_headers: ClassVar = {"functional_group": "GS", "transaction_set": "ST"}
    section_options: ClassVar = {"ISA": "interchange_from_doc"}
    nesting = NESTING
    named_columns = ("seg_id", "set_ref", "set_type", "group_ref")
    type_option = "set_type"
    tag = re.compile("[A-Z][A-Z0-9]{1,2}")
    parties = slice(5, 9)
    forbids_empties = True
    reference_width = 4
    binary_tags = BINARY_TAGS
    naming_class = X12Naming
    template_options = ("replace_delimiters",)

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        super().__init__(settings, layout, incoming, report)
        if self.naming:
            self.group_header, self.replaced["GS"] = [], self.replaced["ISA"]
        elif (elements := self.literal_header("GS", "group_header", report)) is not None:
            self.group_header = list(map(str, elements))
            if element_at(self.group_header, 5).strip().lstrip("0") not in ("", "1"):
                message = f"{self.label} numbers its groups from 1, and does not write the GS06 of `group_header`"
                report.add("W346", message, self.options.at("group_header"), "give it in the column `group_ref`")

    def encoder(self, fragments: Fragments) -> RowEncoder:
        encoder = InterchangeEncoder(self, fragments)
        return RowEncoder(encoder, encoder.columns.rows)

    def opening(self, values: list[Any], wire: Sequence[str], own: SegmentDialect | None) -> Opening:
        if len(values) != len(_ISA_WIDTHS):
            raise RecordError(f"an ISA has 16 elements, but this one would have {len(values) - 1}")
        texts, own = list(map(to_text, values)), own or X12Dialect()
        component, repetition = texts[_COMPONENT], repetition_of(texts)
        # Some partners use one character for both of these, so that is allowed.
        taken = own.element, own.terminator, "\r", "\n"
        if len(component) != 1 or component in taken or repetition in taken:
            raise RecordError("ISA11 and ISA16 must each be one character, and neither of the other delimiters")
        # The ISA has no composites, so only the element separator and the terminator are special in it.
        outer = structs.replace(own, component="", repetition="", encoding=self.options.encoding or own.encoding)
        header = []
        for position, text in enumerate(formatter_for(outer, outer).elements(values)):
            width = _ISA_WIDTHS[position]
            text = text.strip().zfill(width) if position == _CONTROL and text.strip() else text.rstrip()
            if len(text) > width and values[position] not in wire[position : position + 1]:
                raise RecordError(f"{shown(text)} is wider than the {width} characters of ISA{position:02d}")
            header.append(text.ljust(width))
        header[_COMPONENT], header[_REPETITION] = component, repetition or texts[_REPETITION].strip(" ") or " "
        return structs.replace(outer, component=component, repetition=repetition), header

    def wire_form(self, header: list[Any], position: int, value: Any, own: SegmentDialect | None) -> Any:
        tag = header[0]
        if isinstance(value, date):
            moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
            is_short = tag == "GS" and len(header[position]) == 6  # As versions before 4010 have it.
            return moment.strftime(_DATE_FORMATS.get((tag, position), "%y%m%d" if is_short else "%Y%m%d"))
        if type(value) is bool:
            return str(int(value))
        if type(value) is int and tag == "ISA" and position in _DIGITS:
            return str(value).zfill(_ISA_WIDTHS[position])
        return value

    def identity(self, wire: Sequence[str]) -> Mapping[int, str]:
        varying = (_DATE, _TIME, _REPETITION, _CONTROL, _COMPONENT)
        return {position: element.strip() for position, element in enumerate(wire) if position not in varying}
