"""Writing EDIFACT, in each interchange's own delimiters and in the character set that its UNB declares."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, ClassVar

from msgspec import structs

from clinker.formats.edi.edifact.naming import EdifactNaming
from clinker.formats.edi.edifact.syntax import (
    NESTING,
    EdifactDialect,
    character_set,
    default_advice,
    reference_position,
)
from clinker.formats.edi.formatting import formatter_for
from clinker.formats.edi.interchange_encoder import InterchangeEncoder
from clinker.formats.edi.interchange_writer import InterchangeWriteOptions, InterchangeWriter, Opening
from clinker.formats.edi.syntax import SegmentDialect, element_at
from clinker.formats.writing import Fragments, RowEncoder
from clinker.values import to_text

# The position of the date and time of preparation, in both UNB and UNG.
_PREPARED = 4


class EdifactWriteOptions(InterchangeWriteOptions, kw_only=True):
    message_type: str | None = None
    # If this is left out, an interchange has a UNA if it was read with one.
    write_una: bool | None = None
    syntax: str = "UNOC:3"


class EdifactWriter(InterchangeWriter):
    Options = EdifactWriteOptions
    refuses_split = "E323"
    takes_wire = True
    format = "edifact"
    section_headers: ClassVar = {"functional_group": "UNG", "transaction_set": "UNH"}
    section_options: ClassVar = {"UNB": "interchange_from_doc"}
    nesting = NESTING
    named_columns = ("seg_id", "msg_ref", "msg_type")
    type_option = "message_type"
    # Nesting indicators may follow the tag, though never on an envelope's segment.
    tag = re.compile("(?!UN[ABGHTEZ].)[A-Z0-9]{3}(?::[0-9]{0,3}){0,9}")
    parties = slice(2, 4)
    service_tags = ("UNA",)
    naming_class = EdifactNaming

    def encoder(self, fragments: Fragments) -> RowEncoder:
        encoder = InterchangeEncoder(self, fragments)
        return RowEncoder(encoder, encoder.columns.rows)

    def opening(self, values: list[Any], wire: Sequence[str], own: SegmentDialect | None) -> Opening:
        syntax, una = to_text(element_at(values, 1)), self.options.write_una
        advice = default_advice("" if una and own is None else syntax)
        # Without a UNA, a reader can only assume the defaults.
        dialect = EdifactDialect().with_advice(advice, syntax)
        if isinstance(own, EdifactDialect) and (una is not False if own.has_una else own.element != dialect.element):
            dialect = own.with_advice(own.advice, syntax)  # An override may have changed the syntax version.
        encoding = self.options.encoding or character_set(syntax) or (own or dialect).encoding
        dialect = structs.replace(dialect, has_una=dialect.has_una if una is None else una, encoding=encoding)
        return dialect, formatter_for(own or dialect, dialect).elements(values, wire)

    def preamble(self, dialect: SegmentDialect) -> str:
        assert isinstance(dialect, EdifactDialect)
        return "UNA" + dialect.advice[:-1] if dialect.has_una else ""

    def control_position(self, header: list[str]) -> int:
        return reference_position(header)

    def wire_form(self, header: list[Any], position: int, value: Any, own: SegmentDialect | None) -> Any:
        if not isinstance(value, date):
            return str(int(value)) if type(value) is bool else value
        if position != _PREPARED:
            return value.strftime("%Y%m%d")
        component = own.component if own else ":"
        old_day, _, old_time = header[position].partition(component)
        is_long = len(old_day) == 8 if old_day else to_text(header[1]).strip()[5:6] == "4"
        day = value.strftime("%Y%m%d" if is_long else "%y%m%d")
        if old_day and not old_time:  # The time is an element of its own.
            return day
        return day + component + (value.strftime("%H%M") if isinstance(value, datetime) else old_time or "0000")

    def identity(self, wire: Sequence[str]) -> Mapping[int, str]:
        # The syntax identifier has four letters, so what follows it is this header's component separator.
        component = element_at(wire, 1).strip()[4:5] or ":"
        varying = range(_PREPARED, reference_position(list(wire)) + 1)
        elements = {position: element for position, element in enumerate(wire) if position not in varying}
        return {position: element.replace(component, ":").rstrip(": ") for position, element in elements.items()}
