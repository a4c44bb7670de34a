"""Passing a document on under another level."""

from msgspec import structs

from clinker.documents import DOCUMENT, Frame, Level, Operator, Row, Section
from clinker.formats.edi.stamps import own_stamps, stamped, with_own_stamps


class Reparenter:
    """Set `document` before each document opens. Rows keep their own place, and groups and sets their own sections."""

    def __init__(self, downstream: Operator) -> None:
        self.downstream = downstream
        self.document: Level | None = None
        self.levels: list[Level] = []

    def open(self, level: Level) -> None:
        assert self.document
        if level.kind == DOCUMENT:
            self.levels.append(self.document)
        else:
            # What an Envelope made replaces a group's or set's section too, which would otherwise hide it.
            made = self.document.frame.made if self.document.frame else ()
            sections = {name: section for name, section in level.sections.items() if name not in made}
            self.levels.append(structs.replace(level, sections=sections, parent=self.levels[-1]))
        self.downstream.open(self.levels[-1])

    def push(self, level: Level, rows: list[Row]) -> None:
        innermost = self.levels[-1]
        if level.dialect and (stamps := own_stamps(level)) is not None:
            innermost = structs.replace(innermost, dialect=with_own_stamps(innermost.dialect, stamps))
        self.downstream.push(
            innermost if innermost.place is level.place else structs.replace(innermost, place=level.place), rows
        )

    def close(self, level: Level) -> None:
        self.downstream.close(self.levels.pop())

    def finish(self) -> None:
        self.downstream.finish()


def with_sections(document: Level, header: dict[str, Section], footer: dict[str, Section]) -> Level:
    """A document whose sections of these names are replaced whole, and whose frame says to write them."""
    old = document.frame or Frame()
    made = {name: {**header.get(name, {}), **footer.get(name, {})} for name in {**header, **footer}}
    frame = Frame(
        header or {name: section for name, section in old.header.items() if name not in made},
        footer or {name: section for name, section in old.footer.items() if name not in made},
        list({**dict.fromkeys(old.made), **made}),
        old.other_headers,
    )
    dialect = stamped(document, header, footer)
    return structs.replace(document, sections={**document.sections, **made}, dialect=dialect, frame=frame)
