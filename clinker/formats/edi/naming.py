"""An interchange's envelope from named options. The output fills in the dates and the control numbers."""

import re
from abc import ABC, abstractmethod
from datetime import datetime
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from clinker.diagnostics import RecordError, Report, shown
from clinker.documents import Envelope
from clinker.formats.edi.envelopes import EnvelopeRule
from clinker.formats.edi.syntax import SegmentDialect
from clinker.formats.settings import WriteSettings
from clinker.formats.writing import ADDRESS, Addressing
from clinker.model import Model

Delimiter = Annotated[str, Meta(pattern=r"^[^A-Za-z0-9 \x80-\U0010ffff]$", description="one ASCII mark")]


class NamedDelimiters(Model, kw_only=True):
    element: Delimiter | None = None
    component: Delimiter | None = None
    repetition: Delimiter | None = None
    terminator: Delimiter | None = None
    # EDIFACT only.
    release: Delimiter | None = None
    decimal: Annotated[str, Meta(pattern="^[.,]$", description="`.` or `,`")] | None = None


class Naming(ABC):
    nesting: ClassVar[tuple[EnvelopeRule, ...]]
    type_option: ClassVar[str]
    # The options that may have holes, and so differ from one document to the next; and all of its options.
    varying: ClassVar[tuple[str, ...]] = ("sender", "receiver", "sender_qualifier", "receiver_qualifier")
    keys: ClassVar[tuple[str, ...]] = (*varying, "version", "test", "delimiters")
    counters: ClassVar[tuple[str, ...]]

    dialect: SegmentDialect
    # The elements of a message's header, with None for its control number. Empty if the options give no type.
    message_header: list[str | None]
    # What stands before the interchange's header, without its terminator.
    preamble = ""

    def __init__(self, settings: WriteSettings, report: Report) -> None:
        self.options: Any = settings.options
        self.label, self.at = f"output '{settings.name}'", settings.at("type")
        if missing := [key for key in ("sender", "receiver") if getattr(self.options, key) is None]:
            self.refuse(report, missing[0], f"the envelope needs `options.{missing[0]}`")

    def refuse(self, report: Report, key: str, message: str) -> None:
        report.add("E371", f"{self.label}: {message}", self.options.at(key) or self.at)

    def delimiters(self, report: Report, **usual: str) -> dict[str, str]:
        given = self.options.delimiters
        for key in filter(given.has, NamedDelimiters.__struct_fields__):
            if key not in usual:
                self.refuse(report, "delimiters", f"this format has no `{key}`")
        marks = {key: str(getattr(given, key) or mark) for key, mark in usual.items()}
        if len(set(marks.values())) < len(marks) or re.search(
            "[\r\n]", "".join(marks[key] for key in marks if key != "terminator")
        ):
            self.refuse(report, "delimiters", "the delimiters must differ, and only the terminator can be a line break")
        return marks

    @property
    def addressing(self) -> Addressing:
        return Addressing(
            {key: text for key in self.varying if (text := getattr(self.options, key)) is not None}, self.counters
        )

    def headers(self, document: Envelope) -> list[list[str]]:
        """The tag and elements of the interchange's header and of any group's, ready to write. Raises `RecordError`."""
        address = document.section(ADDRESS)
        return self.filled(address, address["time"])

    @abstractmethod
    def filled(self, address: dict[str, Any], time: datetime) -> list[list[str]]: ...

    def sized(self, key: str, text: str, least: int, most: int) -> str:
        if not least <= len(text) <= most or text != text.strip() or not text.isprintable():
            size = f"{least} to {most}" if least < most else least
            raise RecordError(f"`{key}` is {shown(text)}, but must be {size} characters with no blanks at its ends")
        return text
