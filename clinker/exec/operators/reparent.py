"""Replacing a document's envelope as its rows pass through, for the nodes that change headers and footers."""

from msgspec import structs

from clinker.documents import (
    DOCUMENT,
    WHOLE_HEADER,
    Envelope,
    Frame,
    Overrides,
    Row,
    RowOperator,
    Section,
    is_header_field,
)


class Reparenter:
    """Replaces each document's envelope with `self.document`, which the caller sets before the document opens.

    Rows keep their own location, and groups and sets keep their own sections.
    """

    def __init__(self, downstream: RowOperator) -> None:
        self.downstream = downstream
        self.document: Envelope | None = None
        self.envelopes: list[Envelope] = []

    def open(self, envelope: Envelope) -> None:
        assert self.document
        if envelope.kind == DOCUMENT:
            self.envelopes.append(self.document)
        else:
            # A group's or set's section would hide one of the same name that an Envelope node made, so it is dropped.
            made = self.document.frame.made if self.document.frame else ()
            sections = {name: section for name, section in envelope.sections.items() if name not in made}
            self.envelopes.append(structs.replace(envelope, sections=sections, parent=self.envelopes[-1]))
        self.downstream.open(self.envelopes[-1])

    def push(self, envelope: Envelope, rows: list[Row]) -> None:
        innermost = self.envelopes[-1]
        if envelope.row_overrides is not None:
            innermost = structs.replace(innermost, row_overrides=envelope.row_overrides)
        if innermost.location is not envelope.location:
            dialect = innermost.dialect if innermost.grounded else envelope.dialect
            innermost = structs.replace(innermost, location=envelope.location, dialect=dialect)
        self.downstream.push(innermost, rows)

    def close(self, envelope: Envelope) -> None:
        self.downstream.close(self.envelopes.pop())

    def finish(self) -> None:
        self.downstream.finish()


def with_sections(document: Envelope, header: dict[str, Section], footer: dict[str, Section]) -> Envelope:
    """A copy of a document with these sections, replacing any of the same name, as its header and footer."""
    old = document.frame or Frame()
    made = {name: {**header.get(name, {}), **footer.get(name, {})} for name in {**header, **footer}}
    frame = structs.replace(
        old,
        header=header or {name: section for name, section in old.header.items() if name not in made},
        footer=footer or {name: section for name, section in old.footer.items() if name not in made},
        made=list({**dict.fromkeys(old.made), **made}),
        overrides=layered(old.overrides, _overrides_in(header, footer)),
    )
    return structs.replace(document, sections={**document.sections, **made}, frame=frame)


def _overrides_in(header: dict[str, Section], footer: dict[str, Section]) -> Overrides:
    """The header overrides that these sections set.

    A footer can override only a header's whole text. Its numbered fields, such as `e01`, are not header elements.
    """
    wholes = {name: {WHOLE_HEADER: section.get(WHOLE_HEADER)} for name, section in footer.items()}
    overrides: Overrides = {}
    for name, section in (*wholes.items(), *header.items()):
        for field, value in section.items():
            if value is not None and is_header_field(field):
                overrides.setdefault(name, {})[field] = value
    return overrides


def layered(below: Overrides, above: Overrides) -> Overrides:
    """Both sets of overrides. Where both give a field, `above` wins."""
    if not below:
        return above
    return {name: below.get(name, {}) | above.get(name, {}) for name in below | above}
