"""What the X12, EDIFACT, HL7 and SWIFT writers share: each puts a document back into an envelope of its format."""

from collections.abc import Collection, Iterable
from typing import Any, ClassVar

from clinker.diagnostics import DataError, RecordError, Report, did_you_mean, shown
from clinker.documents import Level
from clinker.formats.edi.segment_columns import position_of
from clinker.formats.settings import WriteOptions, WriteSettings
from clinker.formats.text import Encoding, check_encoding
from clinker.formats.writing import Arriving, Assembler, File, Fragments, Layout, Writer
from clinker.values import Type

FRAGMENT_BYTES = 512 * 1024


class EdiWriteOptions(WriteOptions, kw_only=True):
    encoding: Encoding | None = None


class EdiWriter(Writer):
    framed = True

    format: ClassVar[str]
    # The letter of its positional names.
    letter: ClassVar[str] = "e"

    def __init__(self, settings: WriteSettings, layout: Layout, arriving: Arriving, report: Report) -> None:
        super().__init__(settings, layout, arriving, report)
        check_encoding(settings, report)
        self.label = f"output '{settings.name}'"
        for name, kinds in layout.columns:
            if kinds.present == Type.ARRAY:
                message = f"{self.label}: {self.format} cannot hold the multi-value column `{name}`"
                report.add("E359", message, settings.at("type"), "join its items in a transform, or `exclude` it")

    def check_sections(self, keys: list[str], headers: Collection[str], report: Report) -> None:
        """Check the options `keys`, which name sections, and that what an Envelope made is one of the `headers`."""
        options, known = self.options, self.arriving.sections
        hint = f"name a section with {' or '.join(f'`{key}`' for key in keys)}"
        if options.has("envelope"):
            message = f"{self.label}: {self.format} has its own envelope, so there is no `options.envelope`"
            report.add("E005", message, options.at("envelope"), hint)
        named = [name for key in keys if (name := getattr(options, key)) is not None]
        for name in named:
            if name not in known:
                report.add("E346", f"{self.label}: no section `{name}` reaches it", name, did_you_mean(name, known))
        for name in self.arriving.header:
            if name not in named and name in known and known[name].segment not in headers:
                report.add("W346", f"{self.label} does not write the section `{name}`", self.settings.at("type"), hint)

    def assembler(self) -> Assembler:
        return MarkingAssembler(self.options.encoding)

    def own_dialect(self, level: Level) -> dict[str, Any] | None:
        """The level's dialect, if it was read in this format."""
        return level.dialect if level.dialect and level.dialect.get("format") == self.format else None

    def made_sections(self, document: Level, header: str) -> list[str]:
        """The sections that an Envelope made in place of those that show a header."""
        made, shapes = document.frame.made if document.frame else [], self.arriving.sections
        return [name for name in made if name in shapes and shapes[name].segment == header]

    def overlaid(self, document: Level, names: Iterable[str], header: str, fragments: Fragments) -> dict[int, Any]:
        """The values, by position, that some sections lay over a header. A null leaves its element alone."""
        values: dict[int, Any] = {}
        for name in names:
            fields = [
                (field, position_of(field, self.letter), value) for field, value in document.section(name).items()
            ]
            values |= {at: value for _, at, value in fields if at and value is not None}
            if others := ", ".join(f"`{field}`" for field, at, _ in fields if not at):
                message = f"{self.label}: the {header} has no place for {others} of the section `{name}`"
                fragments.warn("W346", message, f"its places are `{self.letter}01`, `{self.letter}02` and so on")
        return values

    def unwritable(self, level: Level, error: RecordError) -> DataError:
        field = f"column `{error.field}`: " if error.field else ""
        return self.error(level, field + error.message, error.hint)

    def conflict(self, document: Level, part: str, field: str, other_file: str, values: tuple[str, str]) -> DataError:
        """After `concat`, no record may travel under a name that is not its own, unless the pipeline says so."""
        message = (
            f"{self.label}: concat joined documents whose {part} differ: "
            f"{shown(values[0])} in {document.place.file} and {shown(values[1])} in {other_file}"
        )
        return DataError("E350", message, f"keep them apart, or set `{field}` in the Envelope's `header:`")


class MarkingAssembler(Assembler):
    """Starts a file with the byte order mark of an encoding that has one."""

    def __init__(self, encoding: str | None) -> None:
        self.mark = "".encode(encoding or "ascii")

    def start(self, file: File) -> None:
        if self.mark:
            file.write(self.mark)
            self.mark = b""

    def add(self, file: File, fragment: bytes, note: Any) -> None:
        self.start(file)
        file.append(fragment)


def unmarked_bytes(text: str, encoding: str) -> bytes:
    """Raises `RecordError` for a character that the encoding lacks."""
    try:
        return text.encode(encoding).removeprefix("".encode(encoding))
    except UnicodeEncodeError as error:
        hint = "replace it in a transform, or write another character set (see `options.encoding`)"
        raise RecordError(f"{shown(text[error.start])} cannot be written in {encoding}", hint=hint) from None
