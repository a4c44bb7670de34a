"""Writing X12 and EDIFACT: an output's settings, and what each of the two formats must define."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from msgspec import field

from clinker.diagnostics import RecordError, Report
from clinker.formats.edi.envelopes import EnvelopeRule
from clinker.formats.edi.naming import NamedDelimiters, Naming
from clinker.formats.edi.syntax import SegmentDialect, padded, unreleased
from clinker.formats.edi.writer import EdiWriteOptions, EdiWriter
from clinker.formats.settings import WriteSettings
from clinker.formats.writing import IncomingDocuments, Layout

# An interchange's dialect, and the formatted tag and elements of its header.
Opening = tuple[SegmentDialect, list[str]]


class InterchangeWriteOptions(EdiWriteOptions, kw_only=True):
    interchange: list[str] | None = None
    interchange_from_doc: str | None = None
    segment_newline: bool = True
    # The envelope by name.
    sender: str | None = None
    receiver: str | None = None
    sender_qualifier: str | None = None
    receiver_qualifier: str | None = None
    version: str | None = None
    test: bool = False
    delimiters: NamedDelimiters = field(default_factory=NamedDelimiters)


class InterchangeWriter(EdiWriter[SegmentDialect]):
    nesting: ClassVar[tuple[EnvelopeRule, ...]]
    # The columns for a segment's tag, its set's reference and type, and perhaps its group's reference.
    named_columns: ClassVar[tuple[str, ...]]
    # The option that gives a set's type where its records do not.
    type_option: ClassVar[str]
    # What a segment's tag must match, unless it is written just as it was read.
    tag: ClassVar[re.Pattern[str]]
    # The elements of an interchange's header that name its sender and receiver.
    parties: ClassVar[slice]
    # Whether the standard forbids a segment without elements, and empty components at the end of an element.
    forbids_empties: ClassVar[bool] = False
    # The width of the control number that is made up for a set that has none.
    reference_width: ClassVar[int] = 1
    # The segments whose last element is a payload, with its length before it.
    binary_tags: ClassVar[tuple[str, ...]] = ()
    # Tags that belong to the envelope, beside those of `nesting`.
    service_tags: ClassVar[tuple[str, ...]] = ()

    naming_class: ClassVar[type[Naming]]

    # Set if the options name the envelope.
    naming: Naming | None = None
    # The elements of the one header for all groups, if the options give it.
    group_header: list[str] | None = None

    def __init__(self, settings: WriteSettings, layout: Layout, incoming: IncomingDocuments, report: Report) -> None:
        super().__init__(settings, layout, incoming, report)
        self.literal_opening: Opening | None = None
        tag = self.nesting[0].header
        if named := next(filter(self.options.has, self.naming_class.keys), None):
            self.naming = self.naming_class(settings, report)
            self.addressing, self.replaced[tag] = self.naming.addressing, named
            for key in filter(self.options.has, ("interchange", "interchange_from_doc", "group_header")):
                report.add("E371", f"{self.label}: `{key}` and `{named}` both give the envelope", self.options.at(key))
        if (elements := self.literal_header(tag, "interchange", report)) is not None:
            try:
                self.literal_opening = self.opening([tag, *map(str, elements)], [], None)
            except RecordError as error:
                report.add("E005", f"{self.label}: {error.message}", self.options.at("interchange"))

    @abstractmethod
    def opening(self, values: list[Any], wire: Sequence[str], own: SegmentDialect | None) -> Opening:
        """From the tag and values of an interchange's header, and the wire header and dialect that it was read with."""

    @abstractmethod
    def wire_form(self, header: list[Any], position: int, value: Any, own: SegmentDialect | None) -> Any:
        """Convert an override, such as a date, to the form that this element of a header takes."""

    def control_position(self, header: list[str]) -> int:
        """Where an interchange's header has its control number."""
        return self.nesting[0].control or 0

    def preamble(self, dialect: SegmentDialect) -> str:
        """What comes before an interchange's header, without its terminator."""
        return ""

    def header_values(
        self, tag: str, wire: Sequence[str], overrides: Mapping[int, Any], own: SegmentDialect | None
    ) -> list[Any]:
        """The tag and values of a wire header, which may be empty, with overrides applied."""
        values: list[Any] = [unreleased(element, own.release if own else "") for element in wire] or [tag]
        for position, value in sorted(overrides.items()):
            values = padded(values, position)
            # A number that was read from this very element keeps its leading zeros.
            if type(value) is not int or values[position].strip().lstrip("0") != str(value):
                values[position] = self.wire_form(values, position, value, own)
        return values
