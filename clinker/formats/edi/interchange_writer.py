"""Writing X12 and EDIFACT: what an output is, and which header each interchange gets.

A header starts as the document's own, as it stood on the wire. Sections that an Envelope made are laid over it, and a
literal option replaces it whole.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from clinker.diagnostics import DataError, RecordError, Report, did_you_mean, shown
from clinker.documents import Level, Operator
from clinker.formats.edi.envelopes import Tier
from clinker.formats.edi.interchange_encoder import InterchangeEncoder
from clinker.formats.edi.segment_columns import position_of
from clinker.formats.edi.spelling import Delimiters, Speller, unreleased
from clinker.formats.settings import WriteOptions, WriteSettings
from clinker.formats.text import Encoding, check_encoding
from clinker.formats.writing import Arriving, Assembler, File, Fragments, Layout, Writer
from clinker.values import Type


class InterchangeWriteOptions(WriteOptions, kw_only=True):
    interchange: list[str] | None = None
    interchange_from_doc: str | None = None
    segment_newline: bool = True
    encoding: Encoding | None = None


class InterchangeWriter(Writer):
    """Its methods that take a level raise `RecordError` for what cannot be written."""

    takes_run = True
    framed = True

    format: ClassVar[str]
    tiers: ClassVar[tuple[Tier, ...]]
    # The columns for a segment's tag, its set's reference and type, and perhaps its group's reference.
    named_columns: ClassVar[tuple[str, ...]]
    # Where a set's header has its type, and the option that gives a default.
    type_position: ClassVar[int]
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
        check_encoding(settings, report)
        self.label = f"output '{settings.name}'"
        self._check(report)

    def _check(self, report: Report) -> None:
        options, known = self.options, self.arriving.sections
        if options.has("envelope"):
            message = f"{self.label}: {self.format} has its own envelope, so there is no `options.envelope`"
            report.add("E005", message, options.at("envelope"), "name a section with `interchange_from_doc`")
        if (name := options.interchange_from_doc) is not None and name not in known:
            report.add("E346", f"{self.label}: no section `{name}` reaches it", name, did_you_mean(name, known))
        if options.interchange is not None:
            try:
                self._literal_opening()
            except RecordError as error:
                report.add("E005", f"{self.label}: {error.message}", options.at("interchange"))
        for name, kinds in self.layout.columns:
            if kinds.present == Type.ARRAY:
                message = f"{self.label}: {self.format} cannot hold the multi-value column `{name}`"
                report.add("E359", message, self.settings.at("type"), "join its items in a transform, or `exclude` it")
        tags = [tier.header for tier in self.tiers]
        for name in self.arriving.header:
            if name != options.interchange_from_doc and name in known and known[name].segment not in tags:
                hint = f"to lay it over the {tags[0]}, name it with `interchange_from_doc`"
                report.add("W346", f"{self.label} does not write the section `{name}`", self.settings.at("type"), hint)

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

    def assembler(self) -> Assembler:
        return _MarkingAssembler("".encode(self.options.encoding or "ascii"))

    def own_dialect(self, level: Level) -> Delimiters | None:
        """The level's dialect, if it was read in this format."""
        return level.dialect if level.dialect and level.dialect.get("format") == self.format else None

    def own_header(self, level: Level | None, tier: Tier) -> list[str]:
        """The wire header of a level that was read as this tier; else nothing."""
        return (level.header or []) if level and level.kind == tier.kind and self.own_dialect(level) else []

    def overlay(self, document: Level, tier: Tier, fragments: Fragments) -> dict[int, Any]:
        """The values, by position, that sections lay over a tier's headers. A null leaves its element alone."""
        made, shapes = document.frame.made if document.frame else [], self.arriving.sections
        names = [name for name in made if name in shapes and shapes[name].segment == tier.header]
        if tier is self.tiers[0] and (named := self.options.interchange_from_doc):
            is_own = named not in made and shapes[named].segment == tier.header and self.own_header(document, tier)
            names = [] if is_own else [named]
        values: dict[int, Any] = {}
        for name in names:
            section = document.section(name)
            values |= {
                at: value for field, value in section.items() if (at := position_of(field)) and value is not None
            }
            if others := ", ".join(f"`{field}`" for field in section if not position_of(field)):
                message = f"{self.label}: the {tier.header} has no place for {others} of the section `{name}`"
                fragments.warn("W346", message, "its elements are `e01`, `e02` and so on")
        return values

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
        return delimiters, self.interchange_header(values, wire, Speller(own or delimiters, delimiters))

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
                    message = (
                        f"{self.label}: concat joined interchanges whose {wire[0]}{position:02d} differ: "
                        f"{shown(one)} in {document.place.file} and {shown(two)} in {file}"
                    )
                    hint = f"keep them apart, or set `e{position:02d}` in the Envelope's `header:`"
                    raise DataError("E350", message, hint)


class _MarkingAssembler(Assembler):
    """Starts a file with the byte order mark of an encoding that has one."""

    def __init__(self, mark: bytes) -> None:
        self.mark = mark

    def add(self, file: File, fragment: bytes, note: Any) -> None:
        if self.mark:
            file.write(self.mark)
            self.mark = b""
        file.append(fragment)
