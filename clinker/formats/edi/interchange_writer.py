"""Writing X12 and EDIFACT: what an output is, and which header each interchange gets.

A header starts as the document's own, as it stood on the wire. Sections that an Envelope made are laid over it, and a
literal option replaces it whole.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from clinker.diagnostics import RecordError, Report
from clinker.documents import Level, Operator
from clinker.formats.edi.envelopes import Tier
from clinker.formats.edi.interchange_encoder import InterchangeEncoder
from clinker.formats.edi.spelling import Delimiters, Speller, unreleased
from clinker.formats.edi.writer import EdiWriteOptions, EdiWriter
from clinker.formats.settings import WriteSettings
from clinker.formats.writing import Arriving, Fragments, Layout


class InterchangeWriteOptions(EdiWriteOptions, kw_only=True):
    interchange: list[str] | None = None
    interchange_from_doc: str | None = None
    segment_newline: bool = True


class InterchangeWriter(EdiWriter):
    """Its methods that take a level raise `RecordError` for what cannot be written."""

    takes_run = True

    tiers: ClassVar[tuple[Tier, ...]]
    # The columns for a segment's tag, its set's reference and type, and perhaps its group's reference.
    named_columns: ClassVar[tuple[str, ...]]
    # The option that gives a set's type where its records do not.
    type_option: ClassVar[str]
    # The width of the reference of a set that is given none.
    reference_width: ClassVar[int] = 1
    binary_tags: ClassVar[tuple[str, ...]] = ()
    # Tags that belong to the envelope, beside those of `tiers`.
    service_tags: ClassVar[tuple[str, ...]] = ()

    # The elements of the one header for all groups, if the options give it.
    group_header: list[str] | None = None

    def __init__(self, settings: WriteSettings, layout: Layout, arriving: Arriving, report: Report) -> None:
        super().__init__(settings, layout, arriving, report)
        self._spellers: dict[tuple[Any, ...], Speller] = {}
        self.check_sections(["interchange_from_doc"], [tier.header for tier in self.tiers], report)
        if self.options.interchange is not None:
            try:
                self._literal_opening()
            except RecordError as error:
                report.add("E005", f"{self.label}: {error.message}", self.options.at("interchange"))

    @abstractmethod
    def delimiters(self, header: list[Any], own: Delimiters | None) -> Delimiters:
        """Those of an interchange, from its header's values and the dialect that it was read in, if that is kept."""

    @abstractmethod
    def interchange_header(self, values: list[Any], wire: Sequence[str], speller: Speller) -> list[str]:
        """Spell the tag and elements of an interchange's header."""

    @abstractmethod
    def wire_form(self, header: list[Any], position: int, value: Any, delimiters: Delimiters | None) -> Any:
        """A section's value in the form that this element of a header takes, where that is not its plain text."""

    @abstractmethod
    def identity(self, header: list[str]) -> Mapping[int, str]:
        """The elements of a wire header that say whose interchange it is, in a form that can be compared."""

    def control_position(self, header: list[str]) -> int:
        return self.tiers[0].control or 0

    def preamble(self, delimiters: Delimiters) -> str:
        """What comes before an interchange's header, without its terminator."""
        return ""

    def sections_read(self) -> list[str]:
        name = self.options.interchange_from_doc
        return [name] if name and self.options.interchange is None else []

    def encoder(self, fragments: Fragments) -> Operator:
        return InterchangeEncoder(self, fragments)

    def speller(self, source: Delimiters, target: Delimiters) -> Speller:
        key = (*source.values(), *target.values())
        if key not in self._spellers:
            self._spellers[key] = Speller(source, target)
        return self._spellers[key]

    def own_header(self, level: Level | None, tier: Tier) -> list[str]:
        """The wire header of a level that was read as this tier; else nothing."""
        return (level.header or []) if level and level.kind == tier.kind and self.own_dialect(level) else []

    def overlay(self, document: Level, tier: Tier, fragments: Fragments) -> dict[int, Any]:
        """The values, by position, that sections lay over a tier's headers. A null leaves its element alone."""
        names, shapes = self.made_sections(document, tier.header), self.arriving.sections
        if tier is self.tiers[0] and (named := self.options.interchange_from_doc):
            is_own = named not in names and shapes[named].segment == tier.header and self.own_header(document, tier)
            names = [] if is_own else [named]
        return self.overlaid(document, names, tier.header, fragments)

    def header_values(
        self, tier: Tier, wire: Sequence[str], overlay: Mapping[int, Any], delimiters: Delimiters | None
    ) -> list[Any]:
        """The tag and values of a wire header, which may be empty, under an overlay."""
        release = delimiters.get("release", "") if delimiters else ""
        values: list[Any] = [unreleased(element, release) for element in wire] or [tier.header]
        for position, value in sorted(overlay.items()):
            values += [""] * (position + 1 - len(values))
            # A number that was read from this very element keeps its leading zeros.
            if type(value) is not int or values[position].strip().lstrip("0") != str(value):
                values[position] = self.wire_form(values, position, value, delimiters)
        return values

    def opening(self, document: Level, fragments: Fragments) -> tuple[Delimiters, list[str]] | None:
        """The delimiters and the spelled header of a document's interchange; None if nothing gives it a header."""
        if self.options.interchange is not None:
            return self._literal_opening()
        tier, own = self.tiers[0], self.own_dialect(document)
        wire, overlay = self.own_header(document, tier), self.overlay(document, tier, fragments)
        if not wire and not overlay:
            return None
        self._check_other_headers(document, wire, overlay)
        return self._spelled(self.header_values(tier, wire, overlay, own), wire, own)

    def _literal_opening(self) -> tuple[Delimiters, list[str]]:
        return self._spelled([self.tiers[0].header, *map(str, self.options.interchange)], [], None)

    def _spelled(self, values: list[Any], wire: list[str], own: Delimiters | None) -> tuple[Delimiters, list[str]]:
        delimiters = self.delimiters(values, own)
        return delimiters, self.interchange_header(values, wire, self.speller(own or delimiters, delimiters))

    def no_header(self) -> RecordError:
        hint = "give `options.interchange`, or name a section with `options.interchange_from_doc`"
        return RecordError(f"the records have no {self.tiers[0].header} to go under", hint=hint)

    def _check_other_headers(self, document: Level, wire: list[str], overlay: Mapping[int, Any]) -> None:
        """After `concat`, no record may travel under a name that is not its own, unless the pipeline says so."""
        others = document.frame.other_headers if document.frame and wire else []
        for file, header in others:
            if header[:1] != wire[:1]:
                continue
            kept, other = self.identity(wire), self.identity(header)
            for position in sorted({*kept, *other} - overlay.keys()):
                if (one := kept.get(position, "")) != (two := other.get(position, "")):
                    raise self.conflict(document, f"{wire[0]}{position:02d}", f"e{position:02d}", file, (one, two))
